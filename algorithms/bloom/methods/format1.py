"""Reading bloom models of format 1, whose classifiers also read window means and the season."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from ...learning.evaluation import Evaluation
from ...learning.inputs import ModelInput
from ...learning.modelfile import ModelFile
from ..series.cases import PeriodCases, harmonics, level
from ..series.event import Event
from .classifier import SvmClassifier

WINDOWS = {"D": (1, 7, 366), "W": (1, 4, 53), "M": (1, 13)}  # in periods
SEASON_TERMS = 4


class WindowClassifier(SvmClassifier):
    @property
    def reads(self) -> np.ndarray:
        read, predictors = self.features.projection.any(1), len(self.needs) - 1
        return np.asarray(np.r_[read[:predictors], read[predictors:-SEASON_TERMS].any()])

    @staticmethod
    def width(inputs: int, event: Event) -> int:
        return inputs - 1 + len(WINDOWS[event.period]) + SEASON_TERMS

    def inputs(self, cases: PeriodCases, event: Event) -> np.ndarray:
        levels, windows = level(cases.target, event.threshold), np.array(WINDOWS[event.period])
        history = np.empty((len(cases), len(windows)))
        for rows in pd.Series(levels).groupby(cases.station).indices.values():
            history[rows] = _window_means(cases.issued[rows], levels[rows], event.lag, windows)
        season = harmonics(cases.valid, event.period, SEASON_TERMS // 2)
        return np.asarray(np.c_[cases.measured.to_numpy(float), history, season])


def _window_means(
    numbers: np.ndarray, values: np.ndarray, lag: int, windows: np.ndarray
) -> np.ndarray:
    """One station's means over calendar windows that end `lag` periods before each row."""
    known = np.isfinite(values)
    sums = np.r_[0, np.cumsum(values[known])]
    last = numbers[:, None] - lag
    end, start = (np.searchsorted(numbers[known], n, "right") for n in (last, last - windows))
    return np.asarray((sums[end] - sums[start]) / np.where(end > start, end - start, np.nan))


def migrate(file: ModelFile) -> ModelFile:
    settings, scores = file.settings, file.scores
    described = zip(file.variables, settings["headers"], settings["medians"], strict=True)
    inputs = [  # their ranges were of the values above zero
        ModelInput.from_json(asdict(each) | {"header": header, "median": median, "floor": each.low})
        for each, header, median in described
    ]
    event = dict(settings["question"])
    number, _, unit = event.pop("stated").partition(" ")
    event |= {"unit": unit, "factor": event["threshold"] / float(number.replace(",", ""))}
    event["surface_only"] = False  # it was trained on the mean of all depths
    baselines = {key: scores[key] for key in ("calendar", "persistence")}
    return replace(
        file,
        variables=inputs,
        settings=settings | {"event": event, "forecaster": "windows", "stations": []},
        arrays={
            name: array[: len(inputs)] if name.endswith("_needs") else array
            for name, array in file.arrays.items()
        }
        | {"normals": np.empty((0, 12))},
        evaluation=Evaluation("balanced_accuracy", scores["balanced_accuracy"], baselines),
    )
