"""The estimators, against scikit-learn's checks and its own linear models."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

from envirogauge.algorithms.satellite.elm import METHODS, ELMClassifier, ELMEnsembleClassifier


def spectra(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(-3, 0.4, (count, 4))
    return X, (X[:, 1] / X[:, 0] * rng.lognormal(0, 0.2, count) > 1.5).astype(int)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("estimator", [ELMClassifier(), ELMEnsembleClassifier(4, 2)])
def test_scikit_learn_accepts_the_estimators(estimator, method):
    check_estimator(estimator.set_params(method=method))


def test_a_published_elm_is_the_pseudo_inverse_of_its_sigmoid_layer():
    X, y = spectra(200)
    elm = ELMClassifier(8, method="published", random_state=1).fit(X, y)
    random = np.random.RandomState(1)
    scaled = 2 * (X - X.min(0)) / np.ptp(X, axis=0) - 1
    hidden = expit(scaled @ random.uniform(-1, 1, (4, 8)) + random.uniform(0, 1, 8))
    expected = hidden @ np.linalg.pinv(hidden) @ (2 * y - 1)
    np.testing.assert_allclose(elm.decision_function(X), expected, atol=1e-8)


def test_the_published_ensemble_weights_its_best_members_by_training_accuracy():
    X, y = spectra(300)
    ensemble = ELMEnsembleClassifier(15, 5, method="published", random_state=0).fit(X, y)
    outputs = np.array([member.scores(X)[:, 0] for member in ensemble.members_])
    accuracies = ((outputs > 0) == y).mean(axis=1)
    best = sorted(range(15), key=lambda k: -accuracies[k])[:5]
    expected = np.average(outputs[best], axis=0, weights=accuracies[best])
    np.testing.assert_allclose(ensemble.decision_function(X), expected, atol=1e-8)


def test_a_recommended_elm_is_a_class_weighted_ridge_regression():
    X, y = spectra(300)
    elm = ELMClassifier(12, ridge=0.01, random_state=0).fit(X, y)
    sums = elm.network_.inputs(X) @ elm.network_.weights + elm.network_.biases
    hidden = sums / (1 + abs(sums))
    peer = Ridge(0.01 * len(X)).fit(hidden, 2 * y - 1, compute_sample_weight("balanced", y))
    np.testing.assert_allclose(elm.decision_function(X), peer.predict(hidden), atol=1e-6)


def test_a_date_with_many_rows_counts_for_less():
    X, y = spectra(300)
    dates = np.arange(300).clip(max=199)  # the last has 101 rows, which count as 101 / 31
    elm = ELMClassifier(12, ridge=0.01, random_state=0).fit(X, y, dates)
    sums = elm.network_.inputs(X) @ elm.network_.weights + elm.network_.biases
    hidden, weights = sums / (1 + abs(sums)), np.where(dates == 199, 1 / 31, 1)
    weights /= 2 * np.where(y, weights[y == 1].sum(), weights[y == 0].sum())
    peer = Ridge(0.01).fit(hidden, 2 * y - 1, weights)
    np.testing.assert_allclose(elm.decision_function(X), peer.predict(hidden), atol=1e-6)


def test_members_are_ranked_on_groups_that_they_did_not_see():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 20)
    X = rng.lognormal(-3, 0.4, (30, 4))[groups] * rng.lognormal(0, 0.005, (600, 4))
    y = rng.permutation(30)[groups] % 2  # nothing to learn but the groups themselves
    ensemble = ELMEnsembleClassifier(n_hidden=64, ridge=1e-6, random_state=0)
    assert ensemble.fit(X, y).accuracies_.min() > 0.95
    assert ensemble.fit(X, y, groups).accuracies_.mean() < 0.7


@pytest.mark.parametrize("method", METHODS)
def test_a_curved_boundary_is_learned(method):
    X, y = make_moons(1200, noise=0.15, random_state=0)
    ensemble = ELMEnsembleClassifier(method=method, random_state=0).fit(X[:600], y[:600])
    assert balanced_accuracy_score(y[600:], ensemble.predict(X[600:])) > 0.96


def test_the_unit_of_the_bands_does_not_matter():
    X, y = spectra(200)
    scores = [
        ELMClassifier(random_state=0).fit(X * k, y).decision_function(X * k) for k in (1, 1e4)
    ]
    np.testing.assert_allclose(*scores, atol=1e-6)


@pytest.mark.parametrize("bands", [2, 4])
@pytest.mark.parametrize("method", METHODS)
def test_the_scene_kernel_equals_float64(method, bands):
    X, y = spectra(400)
    network = ELMEnsembleClassifier(method=method, random_state=0).fit(X[:, :bands], y).network_
    pixels = np.random.default_rng(1).uniform(-0.01, 0.3, (bands, 30_001)).astype(np.float32)
    exact, fast = network.scores(pixels.T)[:, 0], network.pixel_scores(pixels)
    np.testing.assert_allclose(fast, exact, rtol=1e-4, atol=1e-4)
    assert np.mean((fast > 0) == (exact > 0)) >= 0.9999


@pytest.mark.parametrize(
    "setting", [{"method": "x"}, {"n_hidden": 0}, {"ridge": -1}, {"n_kept": 0}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ValueError, match="must be"):
        ELMEnsembleClassifier(**setting).fit(*spectra(30))
