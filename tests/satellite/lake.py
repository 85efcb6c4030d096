"""A synthetic lake whose every area can be counted by hand.

The scene has 60 rows and 80 columns of 100 m, so a cell is 0.01 km². The lake fills rows 10 to 50
and columns 10 to 70, and its west and east halves are the zones.
"""

import datetime

import numpy as np
import pandas as pd
import rasterio
from shapely import box

from envirogauge.algorithms.satellite.scene import NODATA, describe_scene
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.tests.helpers import make_layer, make_raster, stored

CLEAN = (0.04, 0.05, 0.025, 0.01)
DIRTY = (0.06, 0.10, 0.085, 0.04)
SCUM = (0.05, 0.10, 0.05, 0.30)
WOODS = (0.02, 0.045, 0.025, 0.33)
SOIL = (0.09, 0.13, 0.17, 0.26)
CLOUD = (0.45, 0.45, 0.46, 0.48)
NOTHING = (np.nan,) * 4
LAKE = np.s_[10:50, 10:70]
WEST, EAST = np.s_[10:50, 10:40], np.s_[10:50, 40:70]


def area(cells):
    rows, columns = cells
    x, y = 500_000, 3_400_000
    return box(
        x + 100 * columns.start, y - 100 * rows.stop, x + 100 * columns.stop, y - 100 * rows.start
    )


def paint(*patches, shape=(60, 80)):
    """Woods around a clean lake, and then each patch of (cells, spectrum)."""
    bands = np.empty((*shape, 4), np.float32)
    for cells, spectrum in [(np.s_[:, :], WOODS), (LAKE, CLEAN), *patches]:
        bands[cells] = spectrum
    return bands.transpose(2, 0, 1)


def make_scene(path, bands, date="2021-05-01", level="surface", **profile):
    """A scene as preparegf1 writes it."""
    stored = np.nan_to_num(np.round(bands * 10_000), nan=NODATA).astype(np.int16)
    make_raster(path, stored, **{"cell": 100, "nodata": NODATA} | profile)
    time = datetime.datetime.fromisoformat(f"{date}T03:00")
    with rasterio.open(path, "r+") as dataset:
        describe_scene(dataset, level, time, time.date(), "GF1 WFV1")
    return path


def make_water(folder):
    return make_layer(folder / "water.gpkg", [area(LAKE)])


def make_zones(folder):
    return make_layer(folder / "zones.gpkg", [area(WEST), area(EAST)], name=["西湖", "<b>East"])


def pixel_table(dates=8, size=20, seed=0, dirty=DIRTY):
    """Windows of near copies at two stations, which take turns at being polluted."""
    rng, windows = np.random.default_rng(seed), []
    for day in range(dates):
        for station in range(2):
            polluted = (day + station) % 2
            mean = np.array(dirty if polluted else CLEAN) * rng.lognormal(0, 0.1, 4)
            window = pd.DataFrame(mean * rng.lognormal(0, 0.02, (size, 4)), columns=BANDS)
            date = pd.Timestamp("2021-01-01") + pd.Timedelta(days=9 * day)
            labels = {"station": "AB"[station], "date": date, "grade": 5 if polluted else 3}
            windows.append(window.assign(level="surface", **labels))
    return pd.concat(windows, ignore_index=True)


def read(path, band=1):
    return stored(path)[np.subtract(band, 1)]
