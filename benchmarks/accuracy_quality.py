"""SOM-RF on 70 monitored catchments of the Mersey basin, England."""

import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ..scripts.headless import run
from .accuracy import Check

INDICATORS = ["Ph", "SSC", "Ca", "Mg", "NH4", "NO3", "NO2", "TON", "PO4", "Zn"]
TERRAIN = ["area", "average_elevation", "average_rainfall", "average_slope"]
SEEDS = range(5)


def write_mersey(data: Path, folder: Path) -> tuple[Path, Path]:
    """The stations with their chemistry, and the catchments with their 16 features."""
    source = data / "basins" / "mersey"
    table = pd.read_csv(source / "mersey_watersheds_ea.csv")
    table = table.rename(columns={"Seed_Point_ID": "basin_id"})
    sites = gpd.read_file(source / "mersey_EA_sites_snapped.shp")[["EA_ID", "geometry"]]
    sites = sites.astype({"EA_ID": str}).merge(table.astype({"EA_ID": str}), on="EA_ID")
    sites = sites.rename(columns={"EA_ID": "station"})
    sites[["station", "basin_id", *INDICATORS, "geometry"]].to_file(folder / "stations.gpkg")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*winding order")
        basins = gpd.read_file(source / "mersey_watersheds.shp")
    basins = basins.assign(basin_id=basins["VALUE"].astype(int)).merge(table, on="basin_id")
    features = TERRAIN + [name for name in table if name.endswith("_percent")]
    basins[["basin_id", *features, "geometry"]].to_file(folder / "basins.gpkg")
    return folder / "stations.gpkg", folder / "basins.gpkg"


def _study(stations: Path, basins: Path, method: int) -> tuple[pd.DataFrame, list[float]]:
    """The scores with each seed, and the agreement between each two seeds' classes."""
    scores, classes = [], []
    classed, model = stations.with_name("classed.gpkg"), stations.with_name("forest.egmodel")
    for seed in SEEDS:
        how = {"METHOD": method, "SEED": seed}
        run("clusterstations", INPUT=stations, FIELDS=INDICATORS, CLASSES=3, OUTPUT=classed, **how)
        classes.append(gpd.read_file(classed, layer=0)["wq_class"])
        found = run("trainforest", INPUT=basins, STATIONS=classed, MODEL=model, **how)
        scores.append(found | {"MAJORITY": classes[-1].value_counts(normalize=True).max()})
    return pd.DataFrame(scores), [adjusted_rand_score(*pair) for pair in combinations(classes, 2)]


def _spread(values: pd.Series | list[float]) -> str:
    return f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def checks(data: Path, folder: Path) -> Iterator[Check]:
    files = write_mersey(data, folder)
    (ours, agreement), (published, theirs) = (_study(*files, method) for method in (0, 1))
    rows = {
        "out-of-bag score": (ours["OOB"], published["OOB"], 0.83),
        "nested blocked kappa": (ours["KAPPA"], published["KAPPA"], 0.68),
        "agreement of the classes between seeds (ARI)": (agreement, theirs, 0.95),
    }
    for what, (measured, beside, target) in rows.items():
        yield Check(
            f"Mersey, SOM-RF, 3 classes, mean and range over {len(SEEDS)} seeds: {what}",
            _spread(measured),
            f"as published {_spread(beside)}",
            f"{target}",
            bool(np.mean(measured) >= target),
        )
    yield Check(
        "Mersey, SOM-RF: nested blocked accuracy",
        _spread(ours["ACCURACY"]),
        f"commonest class {ours['MAJORITY'].mean():.2f}; as published, on its own classes, "
        f"{_spread(published['ACCURACY'])} against {published['MAJORITY'].mean():.2f}",
    )
