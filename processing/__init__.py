"""Everything that knows QGIS, and no science."""
