"""The ELM ensembles on real satellite and in-situ match-ups."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ...algorithms.satellite.matchups.pixels import TrainingPixels
from ...algorithms.satellite.retrieval import train_retrieval
from ...algorithms.satellite.sensors.catalog import BANDS
from ...algorithms.satellite.training import train_elm
from ...scripts.headless import run
from . import Check

LIMITS = {"chla": 10, "tss": 10, "secchi": 1}
TARGET, MARGIN = 0.80, 0.03
PLACE = ["lon", "lat"]
FOREST = {"n_estimators": 100, "min_samples_leaf": 3, "random_state": 0}


def checks(data: Path, folder: Path) -> Iterator[Check]:
    table = pd.read_csv(data / "gf1" / "matchups_landsat.csv")
    yield from _classes(table)
    yield from _values(table)
    yield from _harsha(data / "gf1" / "imagery", folder)


def _trees(
    forest: Any, pixels: TrainingPixels, y: np.ndarray, folds: np.ndarray, *others: np.ndarray
) -> np.ndarray:
    """Held-out answers from the bands' logarithms and ratios, and any other columns."""
    logs = np.log(pixels.values.to_numpy())
    X = np.column_stack([logs, *(a - b for a, b in combinations(logs.T, 2)), *others])
    return np.asarray(cross_val_predict(forest, X, y, cv=PredefinedSplit(folds)))


def _listed(scores: pd.Series) -> str:
    return ", ".join(f"{score:.2f}" for score in scores) + f" (mean {scores.mean():.3f})"


def _classes(table: pd.DataFrame) -> Iterator[Check]:
    scores, forest = {}, ExtraTreesClassifier(class_weight="balanced", **FOREST)
    for name, limit in LIMITS.items():
        rows = table.loc[table[name].notna(), ["date", *BANDS, *PLACE]]
        training = train_elm(rows.assign(polluted=table[name] > limit), folds=10, rivals=True)
        pixels, evaluation = training.pixels, training.evaluation
        places = rows[PLACE].to_numpy()[pixels.rows]
        trees = _trees(forest, pixels, pixels.targets, training.folds, places)
        scores[name] = {"ours": evaluation.score, **training.rivals, **evaluation.baselines}
        scores[name]["trees"] = balanced_accuracy_score(pixels.targets, trees)
    each = pd.DataFrame(scores).T
    mean = each.mean()
    yield Check(
        "Landsat match-ups, four bands alone, 10 folds of dates: balanced accuracy for "
        + ", ".join(f"{name} > {limit}" for name, limit in LIMITS.items()),
        _listed(each.bands),
        f"as published {mean.published:.3f}; one ELM {mean.single:.3f}; SVM {mean.svm:.3f}; "
        f"commoner class {mean.commonest:.3f}",
        f"{TARGET:.2f}",
        bool(mean.bands >= TARGET),
    )
    yield Check(
        "The same with the samples' places, as by default",
        _listed(each.ours),
        f"extra trees with places {_listed(each.trees)}",
        f"{TARGET:.2f}",
        bool(mean.ours >= TARGET),
    )


def _values(table: pd.DataFrame) -> Iterator[Check]:
    scores, forest = {}, ExtraTreesRegressor(**FOREST)
    for name in LIMITS:
        training = train_retrieval(table[["date", *BANDS, *PLACE, name]], name)
        matchups, y = training.matchups, np.log(training.matchups.targets)
        cases = forest, matchups, y, training.folds
        scores[name] = {
            "ours": training.evaluation.score,
            "trees": r2_score(y, _trees(*cases)),
            "placed": r2_score(y, _trees(*cases, table[PLACE].to_numpy()[matchups.rows])),
            **training.rivals,
        }
    each = pd.DataFrame(scores).T
    mean = each.mean()
    yield Check(
        "Landsat match-ups, four bands alone, 10 folds of dates: R² of logs of chlorophyll, "
        "solids, Secchi depth",
        _listed(each.bands),
        f"extra trees {_listed(each.trees)}; log-linear {_listed(each.log_linear)}",
        f"{MARGIN} above extra trees",
        bool(mean.bands >= mean.trees + MARGIN),
    )
    yield Check(
        "The same with the samples' places, as by default",
        _listed(each.ours),
        f"extra trees with places {_listed(each.placed)}",
        f"{MARGIN} above extra trees, with places or without",
        bool(mean.ours >= max(mean.trees, mean.placed) + MARGIN),
    )


def _harsha(source: Path, folder: Path) -> Iterator[Check]:
    """One campaign, from its scene and its table of stations, which needs only some date."""
    stations, scene = folder / "stations.csv", folder / "harsha_20160808.tif"
    pd.read_csv(source / "harsha_stations.csv").assign(Date="2016-08-08").to_csv(
        stations, index=False
    )
    scene.write_bytes((source / "harsha_s2_sr_bgrn.tif").read_bytes())
    given = {"SCENES": [scene], "STATIONS": stations, "WATER": source / "harsha_lake.gpkg"}
    pixels = folder / "harsha.gpkg"
    run("extractbands", **given, WINDOW_WIDTH=3, WINDOW_HEIGHT=3, OUTPUT=pixels)
    scores = {}
    for name in ("Turbid_NTU", "Chl_ugL", "BGA_PC"):
        training = train_retrieval(pixels, name, rivals=True)
        evaluation = training.evaluation
        scores[name] = {"ours": evaluation.score, **training.rivals, **evaluation.baselines}
    each = pd.DataFrame(scores).T
    yield Check(
        f"Harsha Lake, {len(training.predicted)} samples of one date, held-out blocks of stations: "
        "R² of logs of turbidity, chlorophyll, phycocyanin",
        _listed(each.ours),
        f"extra trees {_listed(each.trees)}; log-linear {_listed(each.log_linear)}; nearest "
        f"station {_listed(each.nearest_station)}",
    )
