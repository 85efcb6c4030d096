import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.linear_model import HuberRegressor
from sklearn.preprocessing import scale

from envirogauge.algorithms.learning.estimators.network import Network, fit_network


def test_the_network_learns_a_curved_surface_despite_lopsided_outliers():
    rows, truth = make_friedman1(12_000, random_state=0)
    rows, truth, rng = scale(rows).astype("float32"), truth - truth.mean(), np.random.default_rng(0)
    targets = (truth + rng.normal(size=12_000) + 40 * (rng.random(12_000) < 0.04))[:10_000]
    learners = fit_network(rows[:10_000], targets, 0), HuberRegressor().fit(rows[:10_000], targets)
    ours, linear = (each.predict(rows[10_000:]) - truth[10_000:] for each in learners)
    assert np.abs(ours).mean() < 0.7 * np.abs(linear).mean()
    assert abs(ours.mean()) < 0.8  # the outliers lift the mean by 1.6


def test_a_silent_network_answers_zero():
    assert Network.silent(3).predict(np.ones((2, 3))).tolist() == [0, 0]
