"""The science: arrays, frames and paths in, typed results out. Nothing here imports QGIS."""
