"""Reading and writing layers as GeoDataFrames."""
