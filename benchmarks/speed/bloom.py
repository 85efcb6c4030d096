"""The search for an SVM's C and gamma, beside scikit-learn's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from ...algorithms.learning.estimators.svm import POWERS, SVCSearchCV
from ..timing import Race


def races(folder: Path) -> Iterator[Race]:
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 6))
    labels = rows[:, 0] + 0.5 * rows[:, 1] ** 2 + rng.normal(0, 0.8, len(rows)) > 1.2
    folds = list(StratifiedKFold(5).split(rows, labels))
    grid = {"C": np.exp2(POWERS), "gamma": np.exp2(POWERS)}

    def agreement(ours: SVCSearchCV, peers: dict[str, Any]) -> str:
        theirs = peers["GridSearchCV"]
        if ours.best_params_ != theirs.best_params_:
            raise RuntimeError("The searches chose different settings.")
        gap = abs(ours.trials_[0].scores - theirs.cv_results_["mean_test_score"]).max()
        return f"the same best setting; all scores within {gap:.3f}"

    yield Race(
        "SVM search, 300 x 6, 441 settings, 5 folds",
        2,
        lambda: SVCSearchCV(cv=folds).fit(rows, labels),
        {"GridSearchCV": lambda: GridSearchCV(SVC(), grid, cv=folds).fit(rows, labels)},
        agreement,
    )
