import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from threadpoolctl import threadpool_limits

from envirogauge.algorithms.learning.estimators.boosting import fit_boosting
from envirogauge.algorithms.learning.estimators.trees import Trees


def test_stored_trees_predict_as_the_forest_and_refuse_a_loop():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((80, 3)) < 0.1, np.nan, rng.normal(size=(80, 3))).astype("float32")
    forest = RandomForestClassifier(10, random_state=0).fit(rows[:50], rng.integers(3, size=50))
    arrays = Trees.of_estimators(forest.estimators_).arrays("t")
    assert Trees.of_arrays(arrays, "t", 3).sum(rows) / 10 == pytest.approx(
        forest.predict_proba(rows)
    )
    arrays["t_right"][0] = 0
    with pytest.raises(ValueError, match="not trees"):
        Trees.of_arrays(arrays, "t", 3)


def test_boosting_is_as_accurate_as_scikit_learns_and_ignores_outliers():
    rows, truth = make_friedman1(6000, random_state=0)
    rng, centre = np.random.default_rng(0), np.median(truth)
    targets = (truth + rng.normal(size=6000) + 500 * (rng.random(6000) < 0.02))[:4000]
    trees = fit_boosting(rows[:4000].T, targets - centre, np.ones(4000), 400, 0.1, seed=0)
    ours = centre + Trees.of_arrays(trees.arrays("t"), "t", 10).sum(rows[4000:])[:, 0]
    peer = HistGradientBoostingRegressor(loss="absolute_error", max_iter=200, random_state=0)
    with threadpool_limits(1):
        theirs = peer.fit(rows[:4000], targets).predict(rows[4000:])
    assert np.abs(ours - truth[4000:]).mean() < 1.1 * np.abs(theirs - truth[4000:]).mean()


@pytest.mark.parametrize("count", [1, 17, 300])
def test_boosting_without_a_usable_split_gives_one_value(count):
    trees = fit_boosting(np.ones((3, count)), np.full(count, 2.0), np.ones(count), 300, 0.5, seed=0)
    assert trees.sum(np.array([[0.0, 1, 9], [1, 1, 1]]))[:, 0] == pytest.approx([2, 2])
