"""Scores of held-out predictions. A score without the cases that it needs is NaN."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..i18n import mark


@dataclass(frozen=True)
class Confusion:
    """Counts of observed (rows) against predicted (columns) classes, or a stack of such tables.

    scikit-learn has these scores too, but spends a millisecond on checks in each call, and
    searches and intervals make many thousands.
    """

    classes: np.ndarray
    counts: np.ndarray

    @property
    def accuracy(self) -> Any:
        return _ratio(self._right.sum(-1), self.counts.sum((-2, -1)))

    @property
    def recalls(self) -> Any:
        return _ratio(self._right, self.counts.sum(-1))

    @property
    def precisions(self) -> Any:
        return _ratio(self._right, self.counts.sum(-2))

    @property
    def balanced_accuracy(self) -> Any:
        """The mean recall of the classes that were observed."""
        recalls = self.recalls
        return _ratio(np.nansum(recalls, -1), np.isfinite(recalls).sum(-1))

    @property
    def kappa(self) -> Any:
        agreeing = (self.counts.sum(-2) * self.counts.sum(-1)).sum(-1)
        chance = _ratio(agreeing, self.counts.sum((-2, -1)) ** 2)
        return _ratio(self.accuracy - chance, 1 - chance)

    @property
    def majority_share(self) -> Any:
        """The accuracy of always answering with the commonest class."""
        return _ratio(self.counts.sum(-1).max(-1, initial=0), self.counts.sum((-2, -1)))

    @property
    def _right(self) -> np.ndarray:
        return np.diagonal(self.counts, axis1=-2, axis2=-1)


def confusion(
    observed: ArrayLike,
    predicted: ArrayLike,
    classes: ArrayLike | None = None,
    groups: np.ndarray | None = None,
) -> Confusion:
    """`classes`, in rising order, fixes the rows and columns even where some do not occur.

    With `groups`, numbered from 0, the result stacks a table for each group.
    """
    observed, predicted = np.asarray(observed), np.asarray(predicted)
    classes = np.union1d(observed, predicted) if classes is None else np.asarray(classes)
    size = len(classes)
    cells = np.searchsorted(classes, observed) * size + np.searchsorted(classes, predicted)
    if groups is None:
        return Confusion(classes, np.bincount(cells, minlength=size**2).reshape(size, size))
    counts = np.bincount(groups * size**2 + cells, minlength=(groups.max() + 1) * size**2)
    return Confusion(classes, counts.reshape(-1, size, size))


@dataclass(frozen=True)
class Errors:
    mae: Any
    mse: Any
    r2: Any


def errors(observed: ArrayLike, predicted: ArrayLike) -> Errors:
    return _errors(_error_terms(observed, predicted).sum(1))


def _error_terms(observed: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Five terms x cases, whose sums over any cases give those cases' errors."""
    observed = np.asarray(observed, float)
    residuals = observed - np.asarray(predicted, float)
    centred = observed - _ratio(observed.sum(), len(observed))
    return np.array([np.ones(len(observed)), abs(residuals), residuals**2, centred, centred**2])


def _errors(sums: np.ndarray) -> Errors:
    count, absolute, squares, total, total_squares = sums
    spread = total_squares - _ratio(total**2, count)
    return Errors(_ratio(absolute, count), _ratio(squares, count), 1 - _ratio(squares, spread))


@dataclass(frozen=True)
class Metric:
    name: str
    attribute: str  # of Confusion or of Errors
    bounds: tuple[float, float]
    sign: int = 1  # -1 where lower is better

    @property
    def counts_classes(self) -> bool:
        """Whether a case is just right or wrong, so that its error has no size."""
        return hasattr(Confusion, self.attribute)

    def error(self, scores: np.ndarray) -> np.ndarray:
        """How far each score is from a perfect one."""
        return self.bounds[1] - scores if self.sign > 0 else scores - self.bounds[0]

    def by_weights(
        self, observed: np.ndarray, predicted: np.ndarray, groups: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """A score for each row of `weights`, which says how often each group counts."""
        scores: Confusion | Errors
        if self.counts_classes:
            by_group = confusion(observed, predicted, groups=groups)
            scores = Confusion(by_group.classes, np.tensordot(weights, by_group.counts, 1))
        else:
            sums = [np.bincount(groups, terms) for terms in _error_terms(observed, predicted)]
            scores = _errors(np.array(sums) @ weights.T)
        return np.asarray(getattr(scores, self.attribute))

    def format(self, score: float) -> str:
        if self.sign > 0:
            return f"{round(score, 2) + 0.0:.2f}"  # never -0.00
        return np.format_float_positional(score, 3, fractional=False, trim="-")


METRICS = {
    "accuracy": Metric(mark("accuracy"), "accuracy", (0, 1)),
    "balanced_accuracy": Metric(mark("balanced accuracy"), "balanced_accuracy", (0, 1)),
    "kappa": Metric(mark("kappa"), "kappa", (-1, 1)),
    "r2": Metric(mark("R²"), "r2", (-np.inf, 1)),
    "log_r2": Metric(mark("R² of logarithms"), "r2", (-np.inf, 1)),
    "mae": Metric(mark("mean absolute error"), "mae", (0, np.inf), sign=-1),
    "brier": Metric(mark("Brier score"), "mse", (0, 1), sign=-1),
}


def _ratio(part: ArrayLike, whole: ArrayLike) -> Any:
    return (np.asarray(part) / np.where(np.equal(whole, 0), np.nan, whole))[()]
