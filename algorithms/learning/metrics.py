"""Scores of held-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Confusion:
    """Counts of observed (rows) against predicted (columns) classes.

    scikit-learn has these scores too, but spends a millisecond on checks in each call, and
    searches and intervals make many thousands. A score without the rows it needs is NaN.
    """

    classes: np.ndarray
    counts: np.ndarray

    @property
    def accuracy(self) -> float:
        return _ratio(np.trace(self.counts), self.counts.sum())

    @property
    def recalls(self) -> np.ndarray:
        return np.array([_ratio(row[k], row.sum()) for k, row in enumerate(self.counts)])

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that were observed."""
        recalls = self.recalls
        return _ratio(np.nansum(recalls), np.isfinite(recalls).sum())

    @property
    def kappa(self) -> float:
        chance = _ratio(self.counts.sum(0) @ self.counts.sum(1), self.counts.sum() ** 2)
        return _ratio(self.accuracy - chance, 1 - chance)

    @property
    def majority_share(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return _ratio(self.counts.sum(1).max(initial=0), self.counts.sum())


def confusion(
    observed: ArrayLike, predicted: ArrayLike, classes: ArrayLike | None = None
) -> Confusion:
    """`classes`, in rising order, fixes the rows and columns even where some do not occur."""
    observed, predicted = np.asarray(observed), np.asarray(predicted)
    classes = np.union1d(observed, predicted) if classes is None else np.asarray(classes)
    size = len(classes)
    cells = np.searchsorted(classes, observed) * size + np.searchsorted(classes, predicted)
    return Confusion(classes, np.bincount(cells, minlength=size * size).reshape(size, size))


@dataclass(frozen=True)
class Errors:
    mae: float
    mse: float
    r2: float


def errors(observed: ArrayLike, predicted: ArrayLike) -> Errors:
    observed = np.asarray(observed, float)
    residuals, count = observed - np.asarray(predicted, float), len(observed)
    squares = residuals @ residuals
    spread = ((observed - _ratio(observed.sum(), count)) ** 2).sum()
    return Errors(
        _ratio(abs(residuals).sum(), count), _ratio(squares, count), 1 - _ratio(squares, spread)
    )


def interval(
    score: Callable[[np.ndarray], float], groups: ArrayLike, seed: int, draws: int = 500
) -> tuple[float, float]:
    """The 95% bootstrap interval of `score(rows)`, drawing whole groups of rows."""
    members = list(pd.Series(groups).groupby(np.asarray(groups)).indices.values())
    picks = np.random.default_rng(seed).integers(len(members), size=(draws, len(members)))
    scores = np.array([score(np.concatenate([members[k] for k in pick])) for pick in picks])
    if np.isnan(scores).all():
        return np.nan, np.nan
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
