"""The recommended method: a plain forest, averaged with classes from regressed concentrations."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from ....learning.estimators.forest import ForestClassifier
from ....learning.estimators.kernel import KernelRegression
from ....progress import Progress
from .classifier import Classifier, ClassifierFit, TrainingSet
from .preparation import Preparation

ABSENT = -50.0  # the logit of a class that no training row has


def fit_recommended(data: TrainingSet, seed: int, progress: Progress) -> ClassifierFit:
    preparation = Preparation.of(data.rows, data.compressible)
    rows = preparation.transform(data.rows)
    forest = ForestClassifier(data.final_trees, classes=range(data.classes), random_state=seed)
    forest.fit(rows, data.labels, data.groups, progress)
    # A forest leans to the common classes. The square root takes away half of that.
    weights = np.bincount(data.labels, minlength=data.classes).clip(1) ** -0.5
    classifier = Classifier(preparation, forest.forest_, _class_logits(rows, data), weights)
    columns, importance = np.arange(rows.shape[1]), forest.feature_importances_
    return ClassifierFit(classifier, columns, data.oob_accuracy(forest), importance, importance)


def _class_logits(rows: np.ndarray, data: TrainingSet) -> KernelRegression | None:
    """Regress the indicators on the features, and the classes on those estimates.

    Concentrations tell how far a station lies from its class's borders, which a class does not.
    The second step learns from left-out estimates, so that it knows how uncertain they are. Both
    steps are linear in the kernel, so they fold into one regression.
    """
    present = np.unique(data.labels)
    if len(present) < 2:
        return None
    targets = np.eye(data.classes)[data.labels] if data.indicators is None else data.indicators
    regression = KernelRegression.fit(rows, data.places, targets)
    logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
    logistic.fit(regression.left_out(rows, data.places, targets), data.labels)
    slopes, intercepts = np.zeros((data.classes, targets.shape[1])), np.full(data.classes, ABSENT)
    intercepts[present] = 0
    fitted = present[-len(logistic.coef_) :]  # of two classes, scikit-learn fits only the second
    slopes[fitted], intercepts[fitted] = logistic.coef_, logistic.intercept_
    weights, intercept = regression.weights @ slopes.T, regression.intercept @ slopes.T + intercepts
    return replace(regression, weights=weights, intercept=intercept)
