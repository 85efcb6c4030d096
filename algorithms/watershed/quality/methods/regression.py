"""Concentrations from features: extra trees averaged with a Gaussian process."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeRegressor

from ....learning.estimators.kernel import KernelRegression
from ....progress import Progress
from .preparation import Preparation

TREES = 100
MAX_DRIVERS = 12  # the most important features, among which a basin's driver is sought


class ExtraTrees:
    """scikit-learn's ExtraTreesRegressor, tree by tree, so that it can be cancelled.

    Its own loop also resets the process's warning filters, which is not safe beside other threads.
    """

    def __init__(
        self, rows: np.ndarray, targets: np.ndarray, seed: int, progress: Progress, **settings: Any
    ) -> None:
        self.trees, rows = [], rows.astype(np.float32)
        for state in np.random.RandomState(seed).randint(np.iinfo(np.int32).max, size=TREES):
            progress.check()
            tree = ExtraTreeRegressor(random_state=int(state), **settings)
            self.trees.append(tree.fit(rows, targets, check_input=False))

    @property
    def importance(self) -> np.ndarray:
        total = np.sum([tree.feature_importances_ for tree in self.trees], 0)
        return np.asarray(total / (total.sum() or 1))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Rows x targets."""
        rows = rows.astype(np.float32)
        total = sum(tree.predict(rows, check_input=False) for tree in self.trees)
        return np.reshape(total, (len(rows), -1)) / len(self.trees)


@dataclass(frozen=True)
class Regressor:
    preparation: Preparation
    trees: ExtraTrees  # of all the indicators at once
    kernels: list[tuple[np.ndarray, KernelRegression]]  # each with the indicators that it gives

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        places: np.ndarray,
        targets: np.ndarray,
        compressible: np.ndarray,
        seed: int,
        progress: Progress,
    ) -> "Regressor":
        """`targets` are z-scores, with NaN where an indicator was not measured."""
        preparation = Preparation.of(rows, compressible)
        prepared, filled, kernels = preparation.transform(rows), targets.copy(), []
        # Indicators that were measured at the same stations share one fit.
        patterns, pattern_of = np.unique(np.isfinite(targets.T), axis=0, return_inverse=True)
        for number, known in enumerate(patterns):
            progress.check()
            columns = np.flatnonzero(pattern_of == number)
            kernel = KernelRegression.fit(
                prepared[known], places[known], targets[np.ix_(known, columns)]
            )
            filled[np.ix_(~known, columns)] = kernel.predict(prepared[~known], places[~known])
            kernels.append((columns, kernel))
        trees = ExtraTrees(prepared, filled, seed, progress, max_features=0.5, min_samples_leaf=2)
        return cls(preparation, trees, kernels)

    def predict(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        prepared = self.preparation.transform(rows)
        total = self.trees.predict(prepared)
        for columns, kernel in self.kernels:
            total[:, columns] += kernel.predict(prepared, places)
        return np.asarray(total / 2)

    def shifts(
        self, before: np.ndarray, after: np.ndarray, places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How the estimates move when the features change, and the standard error of that.

        The error is the Gaussian process's, and more where the trees disagree with it.
        """
        before, after = map(self.preparation.transform, (before, after))
        stepped = self.trees.predict(after) - self.trees.predict(before)
        smooth, errors = np.empty((2, *stepped.shape))
        for columns, kernel in self.kernels:
            smooth[:, columns] = kernel.predict(after, places) - kernel.predict(before, places)
            errors[:, columns] = kernel.shift_errors(before, after)
        return (stepped + smooth) / 2, np.hypot(errors, (stepped - smooth) / 2)

    def drivers(
        self, rows: np.ndarray, places: np.ndarray, estimates: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """For each row and indicator, the feature whose median would change the estimate most."""
        leading = np.argsort(-self.trees.importance, kind="stable")[:MAX_DRIVERS]
        effects = []
        for done, column in enumerate(leading):
            progress.step(done / len(leading))
            typical = rows.copy()
            typical[:, column] = self.preparation.median[column]
            effects.append(abs(self.predict(typical, places) - estimates))
        return np.asarray(leading[np.argmax(effects, 0)])


def plain_extra_trees(
    rows: np.ndarray, targets: np.ndarray, others: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """The rival's estimates for `others`: scikit-learn's defaults, an indicator at a time."""
    preparation, estimates = Preparation.of(rows, compress=False), []
    for target in targets.T:
        known = np.isfinite(target)
        trees = ExtraTrees(preparation.transform(rows[known]), target[known], seed, progress)
        estimates.append(trees.predict(preparation.transform(others)))
    return np.column_stack(estimates)
