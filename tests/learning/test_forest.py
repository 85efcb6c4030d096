"""Our trees beside scikit-learn's, and the area of applicability by hand."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from envirogauge.algorithms.learning.applicability import Domain
from envirogauge.algorithms.learning.estimators import forest
from envirogauge.algorithms.learning.estimators.forest import ForestClassifier
from envirogauge.algorithms.learning.estimators.kernel import KernelRegression
from envirogauge.algorithms.learning.folds import leave_out

WINE, KINDS = load_wine(return_X_y=True)
SCORES = (WINE - WINE.mean(0)) / WINE.std(0)


@pytest.mark.parametrize("leaf", [1, 5])
def test_a_tree_equals_scikit_learns_on_the_same_sample(monkeypatch, leaf):
    rng = np.random.default_rng(leaf)
    rows, labels, bag = rng.normal(size=(150, 1)), rng.integers(3, size=150), rng.uniform(1, 3, 150)
    bag[::4] = 0
    monkeypatch.setattr(forest, "_bags", lambda *_: bag[None])
    ours = ForestClassifier(1, max_features=1, min_samples_leaf=leaf).fit(rows, labels)
    theirs = DecisionTreeClassifier(min_samples_leaf=leaf).fit(rows, labels, sample_weight=bag)
    assert ours.predict_proba(rows) == pytest.approx(theirs.predict_proba(rows))


def test_the_forest_votes_and_ranks_as_scikit_learns():
    ours = ForestClassifier(2000).fit(WINE, KINDS)
    theirs = RandomForestClassifier(300, oob_score=True, random_state=0).fit(WINE, KINDS)
    assert abs(ours.oob_decision_function_ - theirs.oob_decision_function_).mean() < 0.02
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=0.03)


def test_the_square_root_follows_the_features_that_elimination_leaves():
    ours = ForestClassifier(1)
    for width in (13, 9, 7, 4, 1):
        theirs = RandomForestClassifier(1).fit(WINE[:, :width], KINDS).estimators_[0]
        assert ours.fit(WINE[:, :width], KINDS).max_features_ == theirs.max_features_


def test_trees_of_every_batch_vote(monkeypatch):
    monkeypatch.setattr(forest, "CELLS_PER_BATCH", 7 * WINE.size)
    monkeypatch.setattr(forest, "_bags", lambda rows, count, rng: rng.uniform(0.1, 9, (count, 178)))
    assert ForestClassifier(30).fit(WINE, KINDS).predict_proba(WINE) == pytest.approx(
        np.eye(3)[KINDS]
    )


def test_twins_do_not_vouch_for_each_other_out_of_bag():
    rng = np.random.default_rng(0)
    twins = np.arange(200).repeat(2)
    rows, labels = rng.normal(size=(200, 8))[twins], rng.integers(2, size=200)[twins]
    grown = ForestClassifier().fit(rows, labels, groups=twins)
    assert (grown.oob_decision_function_.argmax(1) == labels).mean() == pytest.approx(0.5, abs=0.1)


def test_rows_that_cannot_be_told_apart_give_the_class_shares():
    labels = np.array([0, 0, 0, 1] * 10)
    grown = ForestClassifier(300).fit(np.zeros((40, 2)), labels)
    assert grown.predict_proba(np.ones((1, 2)))[0] == pytest.approx([0.75, 0.25], abs=0.02)


def test_scikit_learn_can_tune_the_forest_on_named_classes():
    names = np.array(["x", "y", "z"])[KINDS]
    search = GridSearchCV(ForestClassifier(30), {"min_samples_leaf": [1, 60]}).fit(WINE, names)
    assert search.best_params_ == {"min_samples_leaf": 1} and search.best_score_ > 0.9


def test_the_regression_equals_scikit_learns_gaussian_process():
    rows, targets, unknown = SCORES[::9, :4], SCORES[::9, 4:6], np.full((20, 3), np.nan)
    prior = Matern(12**0.5, nu=1.5) + 0.3 / 4 * DotProduct(1e-9)
    peer = GaussianProcessRegressor(prior, alpha=0.4, optimizer=None)
    regression, mean = KernelRegression.fit(rows, unknown, targets), targets.mean(0)
    left_out = cross_val_predict(peer, rows, targets - mean, cv=len(rows)) + mean
    assert regression.left_out(rows, unknown, targets) == pytest.approx(left_out)
    estimates = peer.fit(rows, targets - mean).predict(rows / 2) + mean
    assert regression.predict(rows / 2, unknown) == pytest.approx(estimates)


def test_the_error_of_a_shift_equals_that_of_scikit_learns_gaussian_process():
    rows, target, unknown = SCORES[::9, :4], SCORES[::9, 4], np.full((20, 3), np.nan)
    prior, target = Matern(12**0.5, nu=1.5) + 0.3 / 4 * DotProduct(1e-9), target - target.mean()
    peer = GaussianProcessRegressor(prior, alpha=0.4, optimizer=None).fit(rows, target)
    scale = target @ peer.alpha_ / len(rows)
    pair = SCORES[[1, 100], :4]
    variance = [1, -1] @ peer.predict(pair, return_cov=True)[1] @ [1, -1]
    regression = KernelRegression.fit(rows, unknown, target[:, None])
    errors = regression.shift_errors(pair, pair[[1, 1]])
    assert errors[:, 0] == pytest.approx([(scale * variance) ** 0.5, 0])


def test_what_the_features_leave_unexplained_fades_with_distance():
    places = np.repeat([[0, 0, 0], [100, 0, 0.0]], 10, 0) + np.random.default_rng(0).random((20, 3))
    regression = KernelRegression.fit(np.zeros((20, 1)), places, np.repeat([[-1.0], [1]], 10, 0))
    elsewhere = np.array([[0, 0, 0], [100, 0, 0], [9000, 0, 0], [np.nan] * 3])
    estimates = regression.predict(np.zeros((4, 1)), elsewhere)[:, 0]
    assert estimates == pytest.approx([-0.85, 0.85, 0, 0], abs=0.05)


def test_a_feature_without_weight_still_bounds_the_domain():
    rows = np.array([[0, 8], [1, -8], [3, 5], [4, 0.0]])
    domain = Domain.of(rows, np.array([1, 0.0]), leave_out([0, 0, 1, 1]))
    assert domain.contains(np.array([[2, 11], [2, 13.0]])).tolist() == [True, False]


def test_applicability_by_hand():
    rows = np.array([[0, 9], [1, -9], [3, 5], [4, 0.0]])
    domain = Domain.of(rows, np.array([1, 0.0]), leave_out([0, 0, 1, 1]))
    spacing = (1 + 3 + 4 + 2 + 3 + 1) / 6  # the second feature has no weight
    assert domain.threshold == pytest.approx(3 / spacing)
    assert domain.dissimilarity(np.array([[11, 0.0]])) == pytest.approx(7 / spacing)
