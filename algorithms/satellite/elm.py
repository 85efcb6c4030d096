"""The extreme learning machine and its ensemble, as scikit-learn estimators.

Huang, Zhu and Siew (2006) give the ELM: a random hidden layer with a least-squares output.
Zhu (GF-1 water pollution monitoring with an ELM ensemble) trains several, keeps the most
accurate, and averages them weighted by accuracy.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, validation
from sklearn.utils.multiclass import check_classification_targets

from ..learning.folds import Fold, leave_out
from ..progress import SILENT, Progress
from .methods.fitting import (
    Members,
    class_weights,
    fit_published,
    fit_recommended,
    predicted_classes,
)
from .methods.regions import RegionalBias
from .methods.regression import fit_regression

METHODS = ("recommended", "published")
INNER_FOLDS = 5
OVERSHOOT = 0.1  # of the range of the targets, by which a prediction may leave it


class _BaseELM(BaseEstimator):
    n_hidden: int | None
    ridge: float | None

    def _member_counts(self) -> tuple[int, int]:
        """How many are trained, and how many kept."""
        return 1, 1

    def _check_settings(self) -> None:
        counts = [*self._member_counts(), 1 if self.n_hidden is None else self.n_hidden]
        if not all(isinstance(count, Integral) and int(count) > 0 for count in counts):
            raise ValueError("The numbers of hidden units and members must be positive integers.")
        if not (self.ridge is None or (isinstance(self.ridge, Real) and self.ridge >= 0)):
            raise ValueError("ridge must be None, zero or positive.")

    def _rows(self, X: ArrayLike) -> np.ndarray:
        validation.check_is_fitted(self, "network_")
        return np.asarray(_validated(self, X, reset=False))


class ELMClassifier(ClassifierMixin, _BaseELM):
    """One ELM.

    `method` is "published" (sigmoid units on scaled inputs, pseudo-inverse) or "recommended"
    (log bands and their ratios, ridge, classes weighted equally). Left at None, `n_hidden` and
    `ridge` are 20 and 0 as published, and are otherwise chosen on folds of the training rows.

    After `fit`: `classes_`, `n_hidden_`, `ridge_`, and the arrays in `network_` and `regions_`.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        ridge: float | None = None,
        method: str = "recommended",
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.ridge = ridge
        self.method = method
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        progress: Progress = SILENT,
        places: np.ndarray | None = None,
    ) -> "ELMClassifier":
        """Rows with equal `groups`, such as the pixels of one date, are held out together.

        With `places`, in kilometres from the Earth's centre, the recommended method also learns
        each region's bias between two classes.
        """
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}.")
        self._check_settings()
        rows, y = _validated(self, X, y)
        check_classification_targets(y)
        check_consistent_length(rows, groups, places)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("An ELM needs two or more classes, but y holds only one class.")
        targets = np.where(codes[:, None] == np.arange(len(self.classes_)), 1.0, -1.0)
        if len(self.classes_) == 2:
            targets = targets[:, 1:]
        rng = check_random_state(self.random_state)
        settings = self._member_counts()[0], self.n_hidden, self.ridge, rng, progress
        dates = _group_codes(groups, len(rows))
        if self.method == "published":
            members = fit_published(rows, targets, *settings)
        else:
            members = fit_recommended(
                rows, targets, dates, _inner_folds(codes, dates, rng, codes), *settings
            )
        self._keep_best(members)
        self.regions_ = RegionalBias()
        is_regional = self.method == "recommended" and len(self.classes_) == 2
        if is_regional and places is not None and (regions := RegionalBias.around(places)):
            residuals = (targets - self.network_.scores(rows).clip(-1, 1))[:, 0]
            weights = len(rows) * class_weights(targets, np.ones(len(rows)))
            self.regions_ = regions.fitted(places, residuals, weights, dates)
        return self

    def _keep_best(self, members: Members) -> None:
        self.accuracies_ = members.accuracies
        self.kept_ = np.argsort(-members.accuracies.round(12), kind="stable")[
            : self._member_counts()[1]
        ]
        votes = np.maximum(members.accuracies[self.kept_], 1e-12)
        self.votes_ = votes / votes.sum()
        self.members_ = members.networks
        self.network_ = members.merged(self.kept_, self.votes_)
        self.n_hidden_, self.ridge_ = len(self.members_[0].biases), members.ridge

    def _scores(self, X: ArrayLike, places: np.ndarray | None) -> np.ndarray:
        rows = self._rows(X)
        scores = self.network_.scores(rows)
        scores[:, 0] += self.regions_.at(places)
        return scores

    def decision_function(self, X: ArrayLike, places: np.ndarray | None = None) -> np.ndarray:
        """For two classes one score, positive for `classes_[1]`; else a score for each class."""
        scores = self._scores(X, places)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike, places: np.ndarray | None = None) -> np.ndarray:
        positions = predicted_classes(self._scores(X, places))
        return self.classes_[positions]


class ELMEnsembleClassifier(ELMClassifier):
    """The `n_kept` most accurate of `n_members` ELMs, averaged with weights by accuracy.

    As published, that accuracy is on the training rows; as recommended, it is the balanced
    accuracy on held-out folds. After `fit`, also: `members_` and their `accuracies_`, the
    positions `kept_` and their weights `votes_`.
    """

    def __init__(
        self,
        n_members: int = 15,
        n_kept: int = 7,
        *,
        n_hidden: int | None = None,
        ridge: float | None = None,
        method: str = "recommended",
        random_state: Any = None,
    ) -> None:
        super().__init__(n_hidden, ridge=ridge, method=method, random_state=random_state)
        self.n_members = n_members
        self.n_kept = n_kept

    def _member_counts(self) -> tuple[int, int]:
        return self.n_members, self.n_kept


class ELMEnsembleRegressor(RegressorMixin, _BaseELM):
    """The mean of `n_members` ELMs, for a number such as the logarithm of a concentration.

    Each has a log-linear trend and up to `n_hidden` radial units. Left at None, `ridge` is chosen
    on folds of the training rows. After `fit`: `network_`, `regions_`, `ridge_`, and the `bounds_`
    of its answers.
    """

    n_hidden: int

    def __init__(
        self,
        n_members: int = 2,
        *,
        n_hidden: int = 144,
        ridge: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_members = n_members
        self.n_hidden = n_hidden
        self.ridge = ridge
        self.random_state = random_state

    def _member_counts(self) -> tuple[int, int]:
        return self.n_members, self.n_members

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        progress: Progress = SILENT,
        places: np.ndarray | None = None,
    ) -> "ELMEnsembleRegressor":
        """Rows with equal `groups`, such as the samples of one date, share a part of their error.

        With `places`, in kilometres from the Earth's centre, it also learns each region's bias.
        """
        self._check_settings()
        rows, y = _validated(self, X, y)
        check_consistent_length(rows, groups, places)
        y, rng = np.asarray(y, float), check_random_state(self.random_state)
        dates = _group_codes(groups, len(y))
        held_together = dates if dates.max() >= 2 else np.arange(len(y))
        folds = _inner_folds(y, held_together, rng, np.zeros(len(y)))
        settings = self.n_members, self.n_hidden, self.ridge, rng, progress
        fitted = fit_regression(rows, y, dates, places, folds, *settings)
        self.network_, self.regions_, self.ridge_ = fitted.network, fitted.regions, fitted.ridge
        self.bounds_ = np.array([y.min(), y.max()]) + OVERSHOOT * np.ptp(y) * np.array([-1, 1])
        return self

    def predict(self, X: ArrayLike, places: np.ndarray | None = None) -> np.ndarray:
        rows = self._rows(X)
        return np.asarray(
            (self.network_.scores(rows) + self.regions_.at(places)).clip(*self.bounds_)
        )


def _validated(estimator: BaseEstimator, *data: ArrayLike, reset: bool = True) -> Any:
    # A method until scikit-learn 1.6, and a function since.
    validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
    return validate(estimator, *data, reset=reset, dtype=np.float64)


def _group_codes(groups: ArrayLike | None, count: int) -> np.ndarray:
    if groups is None:
        return np.arange(count)
    return np.asarray(pd.factorize(np.asarray(groups), use_na_sentinel=False)[0])


def _inner_folds(
    targets: np.ndarray, members: np.ndarray, rng: np.random.RandomState, classes: np.ndarray
) -> list[Fold]:
    """Whole groups dealt out in order of their mean target, so that the folds are alike.

    There are none if a class lies in one group alone, since holding that out tells nothing.
    """
    if pd.Series(members).groupby(classes).nunique().min() < 2:
        return []
    means = pd.Series(targets).groupby(members).mean()
    order = np.lexsort((rng.permutation(len(means)), means.to_numpy()))
    folds = pd.Series(np.arange(len(means)) % INNER_FOLDS, means.index[order])
    return leave_out(folds[members])
