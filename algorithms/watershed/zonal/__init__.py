"""What rasters hold within polygons."""
