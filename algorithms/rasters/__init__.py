"""Reading and writing rasters block by block."""
