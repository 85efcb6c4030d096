"""What both methods learn from, and the classifier that they give."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from ....learning.estimators.kernel import KernelRegression
from ....learning.estimators.trees import Forest
from .preparation import Preparation

if TYPE_CHECKING:
    from ....learning.estimators.forest import ForestClassifier

FINAL_TREES = 500
ROWS_IN_SEARCH = 40_000  # summed over trees: many rows give steady votes from fewer trees
MIN_TREES = 40


@dataclass(frozen=True)
class TrainingSet:
    rows: np.ndarray  # may hold NaN
    places: np.ndarray  # as from `global_places`
    labels: np.ndarray  # from 0
    groups: np.ndarray  # rows of one basin share a group
    classes: int
    indicators: np.ndarray | None = None  # the z-scores that made the classes, where known
    compressible: bool | np.ndarray = True  # as `Preparation.of` takes it

    def part(self, chosen: np.ndarray) -> "TrainingSet":
        by_row = self.rows[chosen], self.places[chosen], self.labels[chosen], self.groups[chosen]
        indicators = None if self.indicators is None else self.indicators[chosen]
        return TrainingSet(*by_row, self.classes, indicators, self.compressible)

    @property
    def search_trees(self) -> int:
        return max(MIN_TREES, ROWS_IN_SEARCH // len(self.rows))

    @property
    def final_trees(self) -> int:
        return min(FINAL_TREES, 6 * self.search_trees)

    def oob_accuracy(self, forest: "ForestClassifier") -> float:
        return float((forest.oob_decision_function_.argmax(1) == self.labels).mean())


@dataclass(frozen=True)
class Classifier:
    preparation: Preparation
    forest: Forest
    regression: KernelRegression | None = None  # gives the classes' logits
    class_weights: np.ndarray | None = None  # of the forest's votes

    def shares(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Each class's share of the votes. A regression has as many as the whole forest."""
        prepared = self.preparation.transform(rows)
        shares = self.forest.shares(prepared)
        if self.class_weights is not None:
            shares = shares * self.class_weights / (shares @ self.class_weights)[:, None]
        if self.regression is None:
            return shares
        logits = self.regression.predict(prepared, places)
        return np.asarray((shares + softmax(logits, axis=1)) / 2)


@dataclass(frozen=True)
class ClassifierFit:
    classifier: Classifier
    columns: np.ndarray  # the features that it reads
    oob: float  # the forest's accuracy out of bag
    final_importance: np.ndarray  # of those features
    importance: np.ndarray  # of every feature
    # Of the published method: the OOB accuracy by number of features, and the features pruned.
    elimination: dict[int, float] = field(default_factory=dict)
    redundant: list[int] = field(default_factory=list)
