"""From a DEM to sub-basins and streams."""
