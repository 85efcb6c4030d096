"""Classes, concentrations and suggested stations on seven real sets of monitored basins."""

import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score, cohen_kappa_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from ...algorithms.watershed.quality.classes import cluster_stations
from ...algorithms.watershed.quality.concentrations import basin_concentrations
from ...algorithms.watershed.quality.prediction import predict_basins
from ...algorithms.watershed.quality.suggestions import suggest_stations
from ...algorithms.watershed.quality.training import ForestTraining, train_forest
from ...scripts.headless import run
from . import Check

INDICATORS = ["Ph", "SSC", "Ca", "Mg", "NH4", "NO3", "NO2", "TON", "PO4", "Zn"]
TERRAIN = ["area", "average_elevation", "average_rainfall", "average_slope"]
CATCHMENTS = {"SPARROW": "sparrow", "Wadeable Streams": "wsa", "GAGES-II": "gages"}
MERSEY = "Mersey's own catchments"
SEEDS, MAX_REPEATED = range(5), 400  # sets of more stations are run with the first seed only
START, ADDED, HELD_OUT, TRIALS = 25, 25, 250, 20  # of the test of suggestions

Basins = tuple[Any, Any]  # the described basins, and the classed stations or None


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


def regions(data: Path) -> dict[str, dict[str, Any]]:
    """The inputs of `mapwaterquality`."""
    rhine, moselle, mersey = (data / "basins" / name for name in ("rhine", "moselle", "mersey"))
    return {
        "Rhine": {"INPUT": rhine / "samples.csv", "DEM": rhine / "rhine_elv0.tif"},
        "Moselle": {
            "INPUT": moselle / "samples.csv",
            "DEM": moselle / "dem.tif",
            "LANDCOVER": moselle / "landcover.tif",
            "LEGEND": moselle / "legend.csv",
        },
        "Mersey": {
            "INPUT": mersey / "samples.csv",
            "STATIONS": mersey / "areas.csv",
            "AREA_FIELD": "published_km2",
            "FIELDS": INDICATORS,
            "DEM": mersey / "dem_1km.tif",
            "RIVERS": mersey / "rivers.gpkg",
            "LANDCOVER": mersey / "mersey_LC_reclass.tif",
            "LEGEND": mersey / "legend.csv",
        },
    }


def print_region(name: str, inputs: dict[str, Any], folder: Path) -> tuple[Check, Basins]:
    """From the DEM to a printed map, through Processing."""
    layers = {key: folder / f"{name}_{key}.gpkg" for key in ("STATIONS_OUT", "STREAMS", "OUTPUT")}
    others = {"MODEL": folder / f"{name}.egmodel", "REPORT": folder / f"{name}.html"}
    scores = run("mapwaterquality", **inputs, **layers, **others, RIVALS=False)
    page = {"TITLE": name, "LABELS": False, "DPI": 130, "KEEP_LAYOUT": False}
    run("exportmap", LAYERS=list(layers.values()), OUTPUT=folder / f"{name}.png", **page)
    basins, stations = (gpd.read_file(layers[key], layer=0) for key in ("OUTPUT", "STATIONS_OUT"))
    shares = basins.groupby("wq_class")["area_km2"].sum() / basins["area_km2"].sum()
    sure = stations[~stations["doubtful"]].drop_duplicates("basin_id", keep=False)
    alone = sure[sure["basin_id"].map(stations["basin_id"].value_counts()) == 1]
    painted = alone["basin_id"].map(basins.set_index("basin_id")["wq_class"])
    contradicted = int((painted != alone["wq_class"]).sum())
    hatched = ~basins["applicable"] & ~basins["measured"] & basins["wq_class"].notna()
    check = Check(
        f"{name}, from the DEM to a printed map: {len(stations)} stations, {len(basins)} basins",
        f"classes cover {', '.join(f'{share:.0%}' for share in shares)}; "
        f"{basins['measured'].sum()} basins measured, {contradicted} against their station, "
        f"{hatched.sum()} hatched",
        f"kappa {scores['KAPPA']:.2f}, SKILL {scores['SKILL']:.0f}",
        "3 classes; none against its station",
        len(shares) >= 3 and contradicted == 0,
    )
    return check, (layers["OUTPUT"], stations)


def _reclassed(stations: gpd.GeoDataFrame) -> pd.DataFrame:
    """In three classes, whatever number the map chose."""
    keys = stations["wq_from"][0].split("; ")
    bare = stations.drop(columns=["wq_class", "wq_name", "wq_from"])
    return cluster_stations(bare, fields=keys, classes=3).stations


def _plain_forest(training: ForestTraining, seed: int) -> float:
    rows, labels = (
        SimpleImputer(strategy="median").fit_transform(training.values),
        training.observed.labels,
    )
    forest = RandomForestClassifier(300, random_state=seed)
    blocks = {"groups": training.validated.blocks, "cv": LeaveOneGroupOut()}
    return float(cohen_kappa_score(labels, cross_val_predict(forest, rows, labels, **blocks)))


def class_checks(sets: dict[str, Basins]) -> Iterator[Check]:
    kappas = []
    for name, (basins, stations) in sets.items():
        trainings = [train_forest(basins, stations, rivals=True)]
        count, scores = trainings[0].model.stations, trainings[0].model.scores
        if count <= MAX_REPEATED:
            trainings += [train_forest(basins, stations, seed=seed) for seed in SEEDS[1:]]
        ours = np.mean([each.evaluation.score for each in trainings])
        plain = np.mean([_plain_forest(each, seed) for seed, each in enumerate(trainings)])
        first = trainings[0]
        published = f"{first.rival.confusion.kappa:.2f}" if first.rival else "–"
        kappas.append((ours, plain))
        yield Check(
            f"{name}, {count:,} stations: kappa of three classes",
            f"{ours:.2f} (accuracy {scores['accuracy']:.0%}, SKILL {first.evaluation.skill:d})",
            f"plain forest {plain:.2f}; as published {published}; nearest station "
            f"{first.evaluation.baselines['nearest_station']:.2f}",
            "0.68" if name == MERSEY else "",
            bool(name != MERSEY or ours >= 0.68),
        )
    yield _mean_check("Classes: mean kappa", "plain forest", kappas)


def concentration_checks(sets: dict[str, Basins]) -> Iterator[Check]:
    r2s, coverages = [], []
    for name, (basins, stations) in sets.items():
        keys = (basins if stations is None else stations)["wq_from"].iloc[0].split("; ")
        scores = basin_concentrations(basins, stations, fields=keys, rivals=True).indicators
        ours = np.mean([each.evaluation.score for each in scores])
        nearest = np.mean([each.evaluation.baselines["nearest_station"] for each in scores])
        r2s.append((ours, np.mean([each.rival_r2 for each in scores])))
        coverages.append(np.mean([each.coverage for each in scores]))
        yield Check(
            f"{name}: R² of the logarithms, mean of {len(scores)}",
            f"{ours:.2f}; {coverages[-1]:.0%} within the 80% interval",
            f"extra trees {r2s[-1][1]:.2f}; nearest station {nearest:.2f}",
            "75-85%",
            bool(0.75 <= coverages[-1] <= 0.85),
        )
    yield _mean_check("Concentrations: mean R²", "extra trees", r2s)


def _mean_check(what: str, rival: str, pairs: list[Any]) -> Check:
    ours, theirs = np.transpose(pairs)
    return Check(
        f"{what} over the {len(pairs)} sets",
        f"{ours.mean():.3f}; ahead on {(ours > theirs).sum()}, by 0.03 or more on "
        f"{(ours - theirs >= 0.03).sum()}",
        f"{rival} {theirs.mean():.3f}",
        "0.03 above",
        bool(ours.mean() >= theirs.mean() + 0.03),
    )


def suggestion_check(name: str, sites: pd.DataFrame) -> Check:
    """Start from a few random sites, add more, and class sites that were never on offer."""
    errors = []
    for trial in range(TRIALS):
        rng = np.random.default_rng(trial)
        test, start, pool = np.split(
            rng.permutation(len(sites))[:700], [HELD_OUT, HELD_OUT + START]
        )

        def model_of(rows: np.ndarray) -> Any:
            return train_forest(sites.iloc[rows], folds=2).model

        first = model_of(start)
        suggested = pool[suggest_stations(sites.iloc[pool], first, ADDED).rows]
        models = first, model_of(np.r_[start, suggested]), model_of(np.r_[start, pool[:ADDED]])
        predicted = (predict_basins(sites.iloc[test], m).basins["wq_class"] for m in models)
        truth = sites["wq_class"].to_numpy(float)[test]
        errors.append([(each.to_numpy(float) != truth).mean() for each in predicted])
    before, ours, random = np.mean(errors, 0)
    margin = np.std(np.diff(errors)[:, 1], ddof=1) / TRIALS**0.5
    return Check(
        f"{name}: held-out sites misclassed after adding {ADDED} suggested stations to {START}",
        f"{ours:.1%}, from {before:.1%}",
        f"random stations {random:.1%}; standard error of the difference {margin:.1%}",
        "below random",
        bool(ours < random),
    )


def _agreement_check(stations: Path) -> Check:
    def agreement(published: bool) -> float:
        how: dict[str, Any] = {"fields": INDICATORS, "classes": 3, "published": published}
        runs = [cluster_stations(stations, seed=seed, **how).clustering.labels for seed in SEEDS]
        return float(np.mean([adjusted_rand_score(*pair) for pair in combinations(runs, 2)]))

    ours, what = agreement(False), "Mersey: agreement of the classes between seeds (ARI)"
    return Check(what, f"{ours:.2f}", f"as published {agreement(True):.2f}", "0.95", ours >= 0.95)


def real_sets(data: Path, folder: Path) -> tuple[list[Check], dict[str, Basins]]:
    sets: dict[str, Basins] = {}
    checks = []
    for name, inputs in regions(data).items():
        check, (basins, stations) = print_region(name, inputs, folder)
        sets[name] = basins, _reclassed(stations)
        checks.append(check)
    sites, catchments = write_mersey(data, folder)
    sets[MERSEY] = catchments, cluster_stations(sites, fields=INDICATORS, classes=3).stations
    checks.append(_agreement_check(sites))
    for name, stem in CATCHMENTS.items():
        classed = cluster_stations(data / "catchments" / f"{stem}.csv", classes=3).stations
        sets[name] = classed.dropna(subset="wq_class"), None
    return checks, sets


def checks(data: Path, folder: Path) -> Iterator[Check]:
    first, sets = real_sets(data, folder)
    yield from first
    yield from class_checks(sets)
    yield from concentration_checks(sets)
    yield from (suggestion_check(name, sets[name][0]) for name in CATCHMENTS)
