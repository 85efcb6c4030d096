"""Repairing a minute series beside scikit-learn's KNNImputer, training beside LightGBM, and the
boosted trees beside scikit-learn's.

The last two run on Beijing's record, if ENVIROGAUGE_DATA names the folder of validation data.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import KNNImputer

from ...algorithms.air.methods.boosting import LEARNING_RATE, MAX_ROUNDS
from ...algorithms.learning.estimators import boosting
from ...scripts.headless import run
from .. import air_peer
from ..accuracy.air import unpacked
from ..timing import Race

# The peer's time grows with the square of the rows: at full size it takes minutes.
ROWS = int(os.environ.get("ENVIROGAUGE_REPAIR_ROWS", 160_000))
COLUMNS = ["no", "no2", "co", "o3", "so2", "pm10", "pm25", "ws", "air_temp", "humidity"]
TARGET = "NO2 (µg/m³)"  # in Beijing
LEVELS = np.array([40, 45, 0.9, 50, 8, 70, 40, 2.5, 18, 45])


def make_series(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Synthetic readings with shared causes, drift and noise; and which 3% of them are lost.

    Half of the losses are single values, and half are outages of an hour.
    """

    def wander(count: int, memory: float) -> np.ndarray:
        keep = np.exp(-1 / memory)
        return np.asarray(
            lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=(count, rows))).T
        )

    causes = np.c_[wander(3, 200), np.sin(2 * np.pi * np.arange(rows) / 1440)]
    signal = causes @ rng.normal(0, 0.5, (4, len(COLUMNS))) + 0.3 * wander(len(COLUMNS), 30)
    truth = LEVELS * (1 + np.tanh(0.4 * (signal + rng.normal(0, 0.15, signal.shape))))
    outages = (rng.random((rows // 60 + 1, len(COLUMNS))) < 0.015).repeat(60, axis=0)[:rows]
    return truth.round(3), outages | (rng.random(truth.shape) < 0.015)


def races(folder: Path) -> Iterator[Race]:
    yield repair_race(folder)
    if "ENVIROGAUGE_DATA" in os.environ:
        source = unpacked(Path(os.environ["ENVIROGAUGE_DATA"]), "beijing.csv.gz", folder)
        yield training_race(source)
        yield boosting_race(source)


def training_race(source: Path) -> Race:
    """Ours fits three times: for the interval, for the score, and on the whole record."""

    def ours() -> float:
        return float(run("trainnox", INPUT=source, MODEL=source.with_suffix(".egmodel"))["MAE"])

    def peer() -> None:
        air_peer.fit(*air_peer.cases(source, TARGET)).save_model(source.with_suffix(".txt"))

    def agreement(error: float, _: dict[str, Any]) -> str:
        observed = air_peer.cases(source, TARGET)[1]
        times = observed.index.get_level_values("time").unique().sort_values()
        predicted = air_peer.forecasts(source, TARGET, str(times[int(0.8 * len(times))]))
        theirs = (predicted - observed).abs().mean()
        if not error <= theirs:
            raise RuntimeError(f"The error is {error:.1f}, against the peer's {theirs:.1f}.")
        return f"MAE on the last fifth {error:.1f} µg/m³, against {theirs:.1f}"

    job = "`trainnox`, Beijing, 140,256 hours; only ours validates"
    return Race(job, 1, ours, {"one LightGBM fit": peer}, agreement)


def boosting_race(source: Path) -> Race:
    """Both grow as many trees, of the same depth, bins and share of columns."""
    features, observed = air_peer.cases(source, TARGET)
    times = features.index.get_level_values("time")
    is_early = times < times.sort_values()[int(0.8 * len(times))]
    table, roots = features.fillna(features.median()).to_numpy(), np.sqrt(observed.to_numpy())
    rows, targets = table[is_early], roots[is_early] - np.median(roots[is_early])
    columns = np.ascontiguousarray(rows.T)

    def ours() -> Any:
        weights = np.ones(len(targets))
        return boosting.fit_boosting(columns, targets, weights, MAX_ROUNDS, LEARNING_RATE, seed=0)

    def peer() -> Any:
        return HistGradientBoostingRegressor(
            learning_rate=LEARNING_RATE,
            max_iter=MAX_ROUNDS,
            max_depth=boosting.DEPTH,
            max_leaf_nodes=None,
            max_bins=boosting.BINS,
            max_features=boosting.COLUMN_SHARE,
            early_stopping=False,
            random_state=0,
        ).fit(rows, targets)

    def error(predicted: np.ndarray) -> float:
        concentrations = (predicted + np.median(roots[is_early])) ** 2
        return float(np.abs(concentrations - observed[~is_early]).mean())

    def agreement(trees: Any, peers: dict[str, Any]) -> str:
        own = error(trees.sum(table[~is_early])[:, 0])
        theirs = error(peers["HistGradientBoostingRegressor"].predict(table[~is_early]))
        if not own <= 1.03 * theirs:
            raise RuntimeError(f"The error is {own:.1f}, against the peer's {theirs:.1f}.")
        return f"MAE on the last fifth {own:.1f} µg/m³, against {theirs:.1f}"

    job = f"Its boosted trees alone, Beijing, {len(rows):,} x {rows.shape[1]}"
    return Race(job, 2, ours, {"HistGradientBoostingRegressor": peer}, agreement)


def repair_race(folder: Path) -> Race:
    truth, lost = make_series(ROWS, np.random.default_rng(0))
    table = pd.DataFrame(np.where(lost, np.nan, truth), columns=COLUMNS)
    table.insert(0, "time", pd.date_range("2021-06-01", periods=ROWS, freq="min"))
    table.to_csv(source := folder / "minutes.csv", index=False)

    def ours() -> Path:
        return Path(run("repairseries", INPUT=source, OUTPUT=folder / "ours.csv")["OUTPUT"])

    def imputer() -> Path:
        frame = pd.read_csv(source)
        mean, deviation = frame[COLUMNS].mean(), frame[COLUMNS].std()
        scores = KNNImputer(weights="distance").fit_transform((frame[COLUMNS] - mean) / deviation)
        estimates = pd.DataFrame(scores, columns=COLUMNS) * deviation + mean
        frame.fillna(estimates).to_csv(folder / "peer.csv", index=False)
        return folder / "peer.csv"

    def error(path: Path) -> float:
        misses = (pd.read_csv(path)[COLUMNS].to_numpy() - truth) / truth.std(axis=0)
        if np.abs(misses[~lost]).max() > 1e-9:
            raise RuntimeError("A measured value was changed.")
        return float(np.sqrt(np.mean(misses[lost] ** 2)))

    def agreement(result: Path, peers: dict[str, Any]) -> str:
        own, theirs = error(result), error(peers["KNNImputer"])
        if not own <= theirs:
            raise RuntimeError(f"The error is {own:.3f}, against the peer's {theirs:.3f}.")
        return f"RMS error {own:.2f} standard deviations, against {theirs:.2f}"

    job = f"`repairseries`, {ROWS:,} x {len(COLUMNS)}, 3% missing (synthetic)"
    return Race(job, 50, ours, {"KNNImputer": imputer}, agreement)
