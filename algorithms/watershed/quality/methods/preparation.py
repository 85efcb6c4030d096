"""Preparing features: gaps take the median, skewed ones are compressed, and all become z-scores."""

from dataclasses import dataclass

import numpy as np

from ....learning.applicability import Domain
from ....learning.scaling import Scaler, skewness

MIN_SKEWNESS = 1
MAX_SCORE = 1e6  # standard deviations; keeps absurd values finite in every sum


@dataclass(frozen=True)
class Preparation:
    median: np.ndarray
    knee: np.ndarray  # values above it count by their logarithm; 0 leaves a feature as it is
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, compress: bool | np.ndarray) -> "Preparation":
        """`compress` says which features may be compressed: all, none, or one by one."""
        known = [column[np.isfinite(column)] for column in rows.T]
        median = np.array([np.median(column) if len(column) else 0.0 for column in known])
        knee = np.where(compress, [_knee(column) for column in known], 0.0)
        scaler = Scaler.standard(_compressed(rows, median, knee))
        return cls(median, knee, scaler.centre, scaler.spread)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        scores = Scaler(self.mean, self.spread).transform(_compressed(rows, self.median, self.knee))
        return np.clip(scores, -MAX_SCORE, MAX_SCORE)

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        rows, compressed = scores * self.spread + self.mean, self.knee > 0
        rows[:, compressed] = np.sinh(rows[:, compressed]) * self.knee[compressed]
        return np.asarray(rows)

    def within(self, domain: Domain, rows: np.ndarray) -> np.ndarray:
        """Whether each row, as it was given, lies in a domain of prepared rows."""
        return domain.contains(self.transform(rows), self.inverse_transform)

    def only(self, columns: np.ndarray) -> "Preparation":
        return Preparation(*(part[columns] for part in vars(self).values()))


def _compressed(rows: np.ndarray, median: np.ndarray, knee: np.ndarray) -> np.ndarray:
    rows = np.where(np.isfinite(rows), rows, median)
    return np.where(knee > 0, np.arcsinh(rows / np.where(knee, knee, 1)), rows)


def _knee(column: np.ndarray) -> float:
    if len(column) < 3 or column.min() < 0 or skewness(column) <= MIN_SKEWNESS:
        return 0.0
    return float(np.median(column[column > 0]) / 2)
