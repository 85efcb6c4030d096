"""Reading and writing rasters block by block."""

import rasterio
from rasterio import env

# rasterio's wheel has a GDAL and a PROJ of its own, which cannot use the drivers and the database
# that QGIS's variables point to. This sets only that copy right: the variables stay as they are.
if _own_database := env.PROJDataFinder().search_wheel():
    with rasterio.Env(GDAL_DRIVER_PATH="disable"):  # the first Env reads the variables again
        env.set_proj_data_search_path(_own_database)
