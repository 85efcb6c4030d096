"""A synthetic chequerboard of basins whose water follows their share of towns."""

from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from envirogauge.tests.helpers import UTM

FEATURES = ["lc_1", "lc_2", "slope", "population_density"]
# By GB 3838 these are grades I, III and V in a river; in a lake II, V and worse than V.
LEVELS = {
    "DO": [9, 5.5, 2.5],
    "CODMn": [1.5, 5, 12],
    "NH3-N": [0.1, 0.7, 1.75],
    "TP": [0.015, 0.15, 0.35],
}


def make_landscape(side=12, count=48, seed=0):
    rng = np.random.default_rng(seed)
    x, y = (axis.ravel() * 1000.0 for axis in np.mgrid[500 : 500 + side, 3400 : 3400 + side])
    truth = rng.permutation(np.arange(side * side) % 3)
    towns = 5 + 30 * truth + rng.uniform(0, 15, len(truth))
    columns = {
        "basin_id": np.arange(1, len(truth) + 1),
        "lc_1": towns,
        "lc_2": 100 - towns,
        "slope": rng.uniform(0, 20, len(truth)),
        "population_density": rng.lognormal(truth, 1),
    }
    basins = gpd.GeoDataFrame(columns, geometry=shapely.box(x, y, x + 1000, y + 1000), crs=UTM)
    rows = np.sort(rng.choice(len(truth), count, replace=False))
    stations = gpd.GeoDataFrame(
        {"station": [f"{k:03}" for k in range(count)], "wq_class": truth[rows] + 1},
        geometry=basins.centroid.array[rows],
    )
    records = pd.DataFrame(stations[["station"]]).loc[stations.index.repeat(3)]
    records["date"] = ["2021-01-15", "2021-02-15", "2021-03-15"] * count
    for name, levels in LEVELS.items():
        records[name] = np.take(levels, truth[rows].repeat(3)) * rng.uniform(0.95, 1.05, 3 * count)
    records = records.reset_index(drop=True)
    return SimpleNamespace(
        basins=basins, stations=stations, records=records, truth=truth + 1, rows=rows
    )
