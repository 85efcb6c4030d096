"""The SOM beside MiniSom's own training; our trees and `trainforest` beside scikit-learn."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from minisom import MiniSom
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV

from ...algorithms.learning.estimators.forest import ForestClassifier
from ...algorithms.watershed.quality.clusters.som import map_shape, new_map, train
from ...scripts.headless import run
from ..timing import Race

EPOCHS = 20
SIGMA = 1.5


def races(folder: Path) -> Iterator[Race]:
    yield _som_race()
    yield from (_trees_race(count, trees) for count, trees in ((71, 500), (5000, 100)))
    yield _forest_race(folder)


def _som_race() -> Race:
    """The paper's 8 x 5 map on as many rows as its automatic stations gave, on one schedule."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(35_000, 3)) @ rng.normal(size=(3, 6)) + rng.normal(0, 0.4, (35_000, 6))
    rows = (rows - rows.mean(0)) / rows.std(0)
    shape, decay = map_shape(71), 1 / (1 + 2 * np.arange(EPOCHS) / EPOCHS)

    def peer() -> MiniSom:
        som = MiniSom(*shape, 6, SIGMA, 1.0, topology="hexagonal", random_seed=0)
        som.pca_weights_init(rows)
        som.train_batch_offline(rows, EPOCHS)
        return som

    def agreement(ours: MiniSom, peers: dict[str, MiniSom]) -> str:
        mine, theirs = (som.quantization_error(rows) for som in (ours, *peers.values()))
        if mine > 1.03 * theirs:
            raise RuntimeError(f"quantisation error {mine:.3f} against {theirs:.3f}")
        return f"quantisation error {mine:.3f} against {theirs:.3f}"

    return Race(
        f"SOM, 35,000 x 6, 8 x 5 units, {EPOCHS} epochs",
        20,
        lambda: train(new_map(rows, shape), rows, SIGMA * decay, decay),
        {"MiniSom train_batch_offline": peer},
        agreement,
    )


def _synthetic(count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Features and classes from 0 that follow three hidden gradients."""
    hidden = rng.normal(size=(count, 3))
    rows = hidden @ rng.normal(size=(3, 19)) + rng.normal(size=(count, 19))
    pressure = hidden @ [1, 0.5, 0] + rng.normal(0, 0.2, count)
    return rows, pd.qcut(pressure, 3, labels=False)


def _trees_race(count: int, trees: int) -> Race:
    """Why the trees are our own: the same plain random forest, on one thread each."""
    rows, labels = _synthetic(count, np.random.default_rng(count))
    peer = RandomForestClassifier(trees, oob_score=True, random_state=0)

    def agreement(ours: ForestClassifier, peers: dict[str, RandomForestClassifier]) -> str:
        theirs = peers["scikit-learn"]
        votes = abs(ours.oob_decision_function_ - theirs.oob_decision_function_).mean()
        again = clone(theirs).set_params(random_state=1).fit(rows, labels)
        chance = abs(again.oob_decision_function_ - theirs.oob_decision_function_).mean()
        found = f"out-of-bag votes differ by {votes:.3f}; between two of its seeds, {chance:.3f}"
        if votes > 1.25 * chance:
            raise RuntimeError(found)
        return found

    return Race(
        f"One random forest of {trees} trees, {count:,} x 19, one thread",
        2,
        lambda: ForestClassifier(trees).fit(rows, labels),
        {"scikit-learn": lambda: peer.fit(rows, labels)},
        agreement,
    )


def write_basins(path: Path, count: int) -> Path:
    """Synthetic basins, as points."""
    rng = np.random.default_rng(count)
    rows, labels = _synthetic(count, rng)
    table = pd.DataFrame(rows).add_prefix("feature_").assign(wq_class=labels + 1)
    places = gpd.points_from_xy(*rng.uniform(4e5, 5e5, (2, count)))
    gpd.GeoDataFrame(table, geometry=places, crs=32650).to_file(path)
    return path


def _paper_recipe(path: Path) -> dict[str, float]:
    """The grid and the elimination of our published method, without any held-out validation."""
    table = gpd.read_file(path)
    rows, labels = table.filter(like="feature_"), table["wq_class"]
    grid = {"max_features": ["sqrt", 0.5, None], "min_samples_leaf": [1, 2, 4]}
    search = GridSearchCV(
        RandomForestClassifier(200, oob_score=True, random_state=0),
        grid,
        scoring=lambda fitted, *_: fitted.oob_score_,
        cv=[(np.arange(len(rows)),) * 2],
    ).fit(rows, labels)
    ranked = rows.columns[np.argsort(-search.best_estimator_.feature_importances_)]

    def oob(names: Any) -> float:
        forest = RandomForestClassifier(500, oob_score=True, random_state=0, **search.best_params_)
        return float(forest.fit(rows[names], labels).oob_score_)

    peak = max((ranked[:size] for size in range(1, len(ranked) + 1)), key=oob)
    repeats = np.triu(rows[peak].corr("spearman").abs() > 0.8, 1).any(0)
    return {"OOB": oob(peak[~repeats])}


def _forest_race(folder: Path) -> Race:
    basins = write_basins(folder / "basins.gpkg", 71)
    outputs = {
        "MODEL": folder / "forest.egmodel",
        "VALIDATION": folder / "validation.gpkg",
        "REPORT": folder / "report.html",
    }

    def agreement(ours: dict[str, Any], peers: dict[str, Any]) -> str:
        theirs = peers["scikit-learn"]["OOB"]
        if abs(ours["OOB"] - theirs) > 0.15:
            raise RuntimeError(f"out-of-bag score {ours['OOB']:.2f} against {theirs:.2f}")
        return f"out-of-bag score {ours['OOB']:.2f} against {theirs:.2f}"

    return Race(
        "`trainforest`, 71 x 19; only ours validates, both methods, and writes a report",
        2,
        lambda: run("trainforest", INPUT=basins, **outputs),
        {"scikit-learn": lambda: _paper_recipe(basins)},
        agreement,
    )
