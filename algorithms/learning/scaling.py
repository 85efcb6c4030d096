"""Bringing columns to a common scale, as two arrays that a model file can hold."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaler:
    """A constant column keeps a spread of 1. Missing values are passed over, and stay missing."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def standard(cls, rows: np.ndarray, ddof: int = 0) -> "Scaler":
        """To a mean of 0 and a standard deviation of 1."""
        varies = np.nanmax(rows, 0) > np.nanmin(rows, 0)
        return cls(np.nanmean(rows, 0), np.where(varies, np.nanstd(rows, 0, ddof=ddof), 1.0))

    @classmethod
    def min_max(cls, rows: np.ndarray) -> "Scaler":
        """To the range from -1 to 1."""
        low, high = np.nanmin(rows, 0), np.nanmax(rows, 0)
        return cls((high + low) / 2, np.where(high > low, (high - low) / 2, 1.0))

    def transform(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray((rows - self.centre) / self.spread)


def skewness(values: np.ndarray) -> float:
    """Positive where the long tail is the upper one; 0 if the values do not vary."""
    if np.ptp(values) == 0:
        return 0.0
    scores = (values - values.mean()) / values.std()
    return float(np.mean(scores * scores * scores))


def log_offset(values: np.ndarray, offset: float) -> float:
    """The offset, if the logarithms of the values plus it are less skewed than they; else NaN."""
    return offset if abs(skewness(np.log(values + offset))) < abs(skewness(values)) else np.nan


def logged(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The logarithms of the columns that have a `log_offset`, and the others as they are."""
    return np.where(np.isnan(offsets), rows, np.log(np.maximum(rows, 0) + offsets))
