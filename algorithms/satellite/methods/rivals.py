"""Scoring classifiers on held-out pixels, and the rivals that a report sets beside ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from ...learning.folds import Fold, HeldOut, group_folds, out_of_fold
from ...learning.metrics import confusion, errors
from ...progress import Progress
from ..elm import ELMClassifier, ELMEnsembleClassifier
from ..matchups.pixels import TrainingPixels
from .fitting import floor_and_offset, logs_and_ratios
from .network import logarithms

PIXEL_FOLDS = 4
MAX_SVM_PIXELS = 2000  # its training time grows with their square

# Takes the positions of the training rows, and returns what scores the rows at other positions.
Fit = Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]]


def held_out_scores(
    fit: Fit, pixels: TrainingPixels, folds: list[Fold], progress: Progress
) -> HeldOut[Any]:
    """Each row's score from the fold that held it out. Positive is polluted."""

    def fit_scorer(train: np.ndarray) -> Any:
        classes = np.unique(pixels.targets[train])
        if len(classes) == 1:
            return lambda test: np.full(len(test), 2.0 * classes[0] - 1)
        return fit(train)

    return out_of_fold(fit_scorer, lambda scorer, test: scorer(test), folds, progress)


def fit_elm(estimator: ELMClassifier, pixels: TrainingPixels, progress: Progress) -> Fit:
    X, y, dates, places = pixels.values.to_numpy(), pixels.targets, pixels.dates, pixels.places

    def fit(train: np.ndarray) -> Any:
        elm = clone(estimator).fit(X[train], y[train], dates[train], progress, places[train])
        return lambda test: elm.decision_function(X[test], places[test])

    return fit


def fit_svm(pixels: TrainingPixels, seed: int) -> Fit:
    """An RBF SVM on standardised bands, with classes weighted equally."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    X, y = pixels.values.to_numpy(), pixels.targets

    def fit(train: np.ndarray) -> Any:
        if len(train) > MAX_SVM_PIXELS:
            mixed = np.random.default_rng(seed).permutation(train)
            train = np.concatenate([mixed[y[mixed] == k][: MAX_SVM_PIXELS // 2] for k in (0, 1)])
        svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(X[train], y[train])
        return lambda test: svm.decision_function(X[test])

    return fit


def score_rivals(
    ours: ELMEnsembleClassifier, pixels: TrainingPixels, folds: list[Fold], progress: Progress
) -> dict[str, float]:
    """Balanced accuracies on the same folds of dates, and ours in the paper's folds of pixels.

    `ours` is fitted. The rivals read the bands alone, and so does ours as "bands".
    """
    bands = pixels.without_places()
    seed = ours.random_state
    method = "published" if ours.method == "recommended" else "recommended"
    other = clone(ours).set_params(method=method)
    single = ELMClassifier(ours.n_hidden, method=ours.method, random_state=seed)
    pixel_folds = group_folds(np.arange(len(pixels.targets)), PIXEL_FOLDS, seed)
    trials = {
        method: (fit_elm(other, bands, progress), folds),
        "single": (fit_elm(single, bands, progress), folds),
        "svm": (fit_svm(pixels, seed), folds),
        "pixel_folds": (fit_elm(ours, pixels, progress), pixel_folds),
    }
    if ours.regions_:
        trials["bands"] = fit_elm(ours, bands, progress), folds
    scores = {}
    for k, (name, (fit, splits)) in enumerate(trials.items()):
        part = progress.part(k / len(trials), (k + 1) / len(trials))
        predicted = held_out_scores(fit, pixels, splits, part).predicted > 0
        scores[name] = float(confusion(pixels.targets, predicted, [0, 1]).balanced_accuracy)
    return scores


def score_regressors(
    X: np.ndarray, y: np.ndarray, folds: list[Fold], with_trees: bool, seed: int, progress: Progress
) -> dict[str, float]:
    """The held-out R² of a log-linear fit, and perhaps of extra trees on logarithms and ratios."""
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.linear_model import RidgeCV

    features = logarithms(X, *floor_and_offset(X)) @ logs_and_ratios(X.shape[1]).T

    def score(regressor: Any) -> float:
        predicted = np.empty(len(y))
        for train, test in folds:  # in turn, since forests reset the warning filters of all threads
            progress.check()
            predicted[test] = regressor.fit(features[train], y[train]).predict(features[test])
        return float(errors(y, predicted).r2)

    scores = {"log_linear": score(RidgeCV(np.logspace(-3, 2, 11)))}
    if with_trees:
        scores["trees"] = score(ExtraTreesRegressor(100, min_samples_leaf=3, random_state=seed))
    return scores
