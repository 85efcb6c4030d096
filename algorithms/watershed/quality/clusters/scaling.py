"""Indicators as z-scores, of their logarithms where they are skewed."""

from dataclasses import dataclass

import numpy as np
from sklearn.impute import KNNImputer

from ....learning.scaling import Scaler, log_offset, logged, skewness

MIN_SKEWNESS = 0.5
MAX_SCORE = 3.0  # standard deviations; beyond this one station would make a class of its own


@dataclass(frozen=True)
class IndicatorScaling:
    offset: np.ndarray  # added before taking logarithms; NaN where none are taken
    scaler: Scaler

    @property
    def logged(self) -> np.ndarray:
        return np.isfinite(self.offset)

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        values = scores * self.scaler.spread + self.scaler.centre
        return np.where(self.logged, np.exp(values * self.logged) - self.offset, values)


def standardise(values: np.ndarray, published: bool) -> tuple[IndicatorScaling, np.ndarray]:
    """The scaling and the z-scores, with each gap filled from the five stations most alike."""
    offset = np.array([np.nan if published else _offset(column) for column in values.T])
    values = logged(values, offset)
    scaler, limit = Scaler.standard(values), np.inf if published else MAX_SCORE
    scores = np.clip(scaler.transform(values), -limit, limit)
    return IndicatorScaling(offset, scaler), KNNImputer().fit_transform(scores)


def _offset(column: np.ndarray) -> float:
    """What to add before taking logarithms, or NaN if they would not make the column more even."""
    known = column[np.isfinite(column)]
    if known.min() < 0 or skewness(known) < MIN_SKEWNESS:
        return np.nan
    return log_offset(known, 0.0 if known.min() > 0 else known[known > 0].min() / 2)
