"""The searches, and the SVM solver that they tune, against known optima and scikit-learn."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from envirogauge.algorithms.learning.estimators.svm import CrossValidation, SVCSearchCV
from envirogauge.algorithms.learning.search.free_search import free_search
from envirogauge.algorithms.learning.search.strategies import (
    genetic_search,
    grid_search,
    swarm_search,
)


def hill(settings):
    return -((settings - [3, -4]) ** 2).sum(1)


def problem(seed, count=90):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, 4))
    labels = rows[:, 0] + rows[:, 1] ** 2 + rng.normal(size=count) > 1.3
    return rows, labels, list(StratifiedKFold(3).split(rows, labels))


def test_a_grid_takes_the_first_of_equal_settings():
    assert list(grid_search(hill, [[2, 4, 6], [-5, -3]]).best) == [2, -5]


@pytest.mark.parametrize("search", [genetic_search, swarm_search])
@pytest.mark.parametrize("seed", range(3))
def test_a_search_climbs_to_the_top_within_its_bounds(search, seed):
    trials = search(hill, [(-10, 10), (-10, -5)], np.random.default_rng(seed), 20, 40)
    assert trials.best == pytest.approx([3, -5], abs=0.05)
    assert trials.settings[:, 1].max() <= -5


@pytest.mark.parametrize("seed", range(5))
def test_free_search_leaves_local_peaks(seed):
    def rastrigin(positions):
        shifted = positions - 1.5
        return -(shifted**2 - 10 * np.cos(2 * np.pi * shifted) + 10).sum(axis=1)

    found = free_search(rastrigin, [-5, -5], [5, 5], np.random.default_rng(seed), animals=30)
    np.testing.assert_allclose(found.position, 1.5, atol=1e-4)
    assert (np.diff(found.history) >= 0).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("weighted", [False, True])
def test_decision_values_are_scikit_learns_from_any_start(kernel, weighted):
    rows, labels, folds = problem(0)
    weights = np.where(labels, 1.7, 0.6) if weighted else np.ones(len(rows))
    validation = CrossValidation(rows, labels, folds, kernel, weights)
    for settings in [[2, -2], [-1, -2]], [[0.3, -3.4]], [[3, -2.5]]:
        for (c, g), ours in zip(settings, validation.held_out(np.array(settings)), strict=True):
            for training, test in folds:
                machine = SVC(C=2**c, gamma=2**g, kernel=kernel, tol=1e-6)
                machine.fit(rows[training], labels[training], weights[training])
                assert ours[test] == pytest.approx(machine.decision_function(rows[test]), abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_setting_is_that_of_grid_search_cv(seed):
    rows, labels, folds = problem(seed)
    powers = np.arange(-8, 11, 3.0)
    ours = clone(SVCSearchCV(grid=[powers, powers], cv=folds)).fit(rows, labels)
    theirs = GridSearchCV(SVC(), {"C": 2**powers, "gamma": 2**powers}, cv=folds).fit(rows, labels)
    assert ours.best_params_ == theirs.best_params_
    assert ours.score(rows, labels) == theirs.score(rows, labels)
    scores = theirs.cv_results_["mean_test_score"]
    assert ours.trials_[0].scores == pytest.approx(scores, abs=0.012)


def test_searches_do_not_depend_on_the_number_of_threads(monkeypatch):
    found = []
    for threads in "13":
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        searches = SVCSearchCV(heuristics=True, random_state=0).fit(*problem(1)[:2]).trials_
        found.append(np.vstack([np.c_[trials.settings, trials.scores] for trials in searches]))
    assert np.array_equal(*found)
