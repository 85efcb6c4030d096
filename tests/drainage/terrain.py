"""Small landscapes, on a grid of 100 m cells: a cell is 0.01 km2."""

import geopandas as gpd
import numpy as np
import shapely

from envirogauge.tests.helpers import UTM, make_raster


def dem(folder, heights, name="dem.tif", dtype="float32", **profile):
    return make_raster(folder / name, np.asarray(heights, dtype), **{"cell": 100} | profile)


def at(row, column):
    """The centre of a cell."""
    return 500_050 + 100 * column, 3_399_950 - 100 * row


def points(*cells, **columns):
    return gpd.GeoDataFrame(columns, geometry=[shapely.Point(at(*c)) for c in cells], crs=UTM)


def lines(*paths):
    shapes = [shapely.LineString([at(*cell) for cell in path]) for path in paths]
    return gpd.GeoDataFrame(geometry=shapes, crs=UTM)


def valley(height=40, width=21):
    """Each row drains sideways to the middle column, which runs south."""
    rows, columns = np.indices((height, width))
    return 100.0 + 10 * np.abs(columns - width // 2) - 0.5 * rows


def hills(seed, shape=(60, 70)):
    rng = np.random.default_rng(seed)
    rough = rng.normal(size=shape).cumsum(axis=0).cumsum(axis=1)
    return (200 + rough + rng.normal(size=shape)).astype("float32")
