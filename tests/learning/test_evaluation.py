"""Metrics, folds, the one evaluation, its baselines, and matching inputs to a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.learning.baselines import commonest, group_means, nearest_station
from envirogauge.algorithms.learning.evaluation import Skill, evaluate
from envirogauge.algorithms.learning.folds import (
    forward_folds,
    group_folds,
    leave_out,
    out_of_fold,
    spatial_folds,
)
from envirogauge.algorithms.learning.inputs import ModelInput, match_inputs
from envirogauge.algorithms.learning.metrics import confusion, errors
from envirogauge.algorithms.learning.modelfile import ModelFile, load_model
from envirogauge.algorithms.learning.scaling import log_offset, logged, skewness
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.tables.reading import read_table

PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "kappa": metrics.cohen_kappa_score,
    "r2": metrics.r2_score,
    "mae": metrics.mean_absolute_error,
    "brier": metrics.mean_squared_error,
}


@pytest.mark.parametrize("metric", PEERS)
def test_scores_are_those_of_scikit_learn(metric):
    observed, predicted, naive, groups = np.random.default_rng(1).integers(3, size=(4, 200))
    found = evaluate(metric, observed, predicted, {"calendar": naive}, groups, "dates")
    assert found.score == pytest.approx(PEERS[metric](observed, predicted))
    assert found.baselines["calendar"] == pytest.approx(PEERS[metric](observed, naive))


def test_confusion_and_errors_are_those_of_scikit_learn():
    observed, predicted = np.random.default_rng(0).integers(1, 4, (2, 50))
    table, found = confusion(observed, predicted), errors(observed, predicted)
    for ours, theirs in [
        (table.accuracy, metrics.accuracy_score),
        (table.balanced_accuracy, metrics.balanced_accuracy_score),
        (table.kappa, metrics.cohen_kappa_score),
        (found.mae, metrics.mean_absolute_error),
        (found.mse, metrics.mean_squared_error),
        (found.r2, metrics.r2_score),
    ]:
        assert ours == pytest.approx(theirs(observed, predicted))


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(2, 5))
def test_folds_test_each_row_once_and_keep_groups_whole(groups, count):
    groups = np.array(groups)
    places = np.column_stack([groups, groups**2])
    for split in group_folds(groups, count, 0), spatial_folds(places, count, 0):
        assert sorted(np.concatenate([test for _, test in split])) == list(range(len(groups)))
        assert not any(set(groups[train]) & set(groups[test]) for train, test in split)


def test_the_gain_in_accuracy_has_the_interval_of_a_paired_t_test():
    ours, theirs = np.random.default_rng(2).integers(2, size=(2, 8, 30))
    groups, naive = np.repeat(np.arange(8), 30), {"commonest": theirs.ravel()}
    found = evaluate("accuracy", np.ones(240, int), ours.ravel(), naive, groups, "dates")
    expected = stats.ttest_rel(ours.mean(1), theirs.mean(1)).confidence_interval()
    assert [found.gain_low, found.gain_high] == pytest.approx(expected, abs=0.005)


def test_the_gain_in_an_error_has_the_interval_of_its_log_ratio_by_the_delta_method():
    ours, theirs = np.random.default_rng(2).gamma(2, size=(2, 40)) * [[1], [2]]
    found = evaluate("mae", 0 * ours, ours, {"constant": theirs}, np.arange(40), "dates")
    error = stats.sem(ours / ours.mean() - theirs / theirs.mean())
    logs = stats.t.interval(0.95, 39, np.log(ours.mean() / theirs.mean()), error)
    expected = theirs.mean() * (1 - np.exp(logs))
    assert [found.gain_high, found.gain_low] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("times", "fewest", "most"), [(1, 0, 10), (5, 150, 200)])
def test_a_baseline_that_fails_badly_in_a_few_blocks_does_not_hide_a_gain(times, fewest, most):
    """Its squared error is so many `times` the model's."""
    rng, groups, claims = np.random.default_rng(times), np.arange(80) % 20, 0
    for _ in range(200):
        observed, ours, theirs = rng.normal(size=(3, 80)) * [[10], [1], [1]]
        naive = observed + theirs * np.sqrt(times * rng.lognormal(-0.5, 1, 20))[groups]
        cases = observed, observed + ours, {"nearest_station": naive}, groups
        claims += evaluate("r2", *cases, "blocks", cross_validated=True).skill == 1
    assert fewest <= claims <= most


@pytest.mark.parametrize(("ours", "theirs", "skill"), [(0, 1, 1), (1, 0, -1), (0, 0, 0)])
def test_an_error_of_zero_is_judged_too(ours, theirs, skill):
    sizes = np.random.default_rng(0).gamma(2, size=20)
    naive = {"constant": theirs * sizes}
    found = evaluate("mae", 0 * sizes, ours * sizes, naive, np.arange(20), "dates")
    assert found.skill == skill and found.gain_high <= found.baselines["constant"]


@pytest.mark.parametrize("blocks", [2, 3, 5, 20])
def test_guessing_is_seldom_called_skill(blocks):
    rng, groups, claims = np.random.default_rng(blocks), np.arange(60) % blocks, 0
    for _ in range(200):
        observed, guessed = rng.integers(2, size=(2, 60))
        naive = {"commonest": commonest(observed)}
        claims += evaluate("kappa", observed, guessed, naive, groups, "blocks").skill == 1
    assert claims <= 10


def test_the_verdict_is_against_the_best_baseline_and_survives_the_model_file(tmp_path):
    rng, groups = np.random.default_rng(3), np.arange(400) % 10
    observed, noise = rng.normal(size=(2, 400))
    naive = {"constant": 0 * observed, "persistence": observed + noise / 2}
    near = observed + np.roll(noise, 1) / 2
    judged = [
        evaluate("mae", observed, predicted, naive, groups, "months", "ppb")
        for predicted in (observed + noise / 10, near, observed + noise * 0.8)
    ]
    assert [each.skill for each in judged] == [Skill.BETTER, Skill.NOT_DISTINGUISHABLE, Skill.WORSE]
    warned = []
    for each in judged:
        each.log(Progress(warn=warned.append))
    assert len(warned) == 2
    assert "ppb for the last reading" in warned[1]
    ModelFile("nox", [], evaluation=judged[2]).save(tmp_path / "m.egmodel")
    assert load_model(tmp_path / "m.egmodel", "nox", lambda file: file.evaluation) == judged[2]


def test_one_block_proves_nothing():
    labels = np.arange(50) % 2
    found = evaluate("kappa", labels, labels, {"commonest": commonest(labels)}, 0 * labels, "dates")
    assert found.skill is Skill.NOT_DISTINGUISHABLE


def test_held_out_predictions_come_in_the_order_of_the_rows():
    values = np.array([1.0, 10, 3, 20])
    held = out_of_fold(
        lambda train: values[train].mean(),
        lambda mean, test: np.full(len(test), mean),
        leave_out(["b", "a", "b", "a"]),
    )
    assert (held.predicted.tolist(), held.folds.tolist()) == ([15, 2, 15, 2], [2, 1, 2, 1])


def test_baselines_by_hand():
    places = np.array([[0, 0], [1, 0], [5, 0], [9, 0]])
    nearest = nearest_station(np.array([1, 2, 3, 4]), places, leave_out([0, 0, 1, 1]))
    assert nearest.tolist() == [3, 3, 2, 2]
    months, stations = [7, 7, 8, 7, 7, 9], list("abaacb")
    usual = group_means([2, 4, 9, 0, 0, 0], [months, stations], np.arange(3), np.arange(3, 6))
    assert usual.tolist() == [2, 3, 5]  # its own July, everyone's July, everything


def test_inputs_match_by_name_and_unit():
    def read(header, factor):
        return read_table(pd.DataFrame({"station": "a", header: trained * factor}))

    trained = np.random.default_rng(4).lognormal(4.5, 0.6, 300)
    nox = [ModelInput.of("nox", trained, "µg/m³")]
    assert match_inputs(read("NOx (mg/m3)", 0.001), nox)[0].values == pytest.approx(trained)
    for header, factor, cause in [
        ("NOx (µg/m³)", 0.001, "another unit"),
        ("NOx (ppb)", 1, "is in ppb"),
        ("NO2 (µg/m³)", 1, "lacks variables"),
    ]:
        with pytest.raises(InputError, match=cause):
            match_inputs(read(header, factor), nox)
    match_inputs(high := read("NOx (µg/m³)", 8), nox)
    assert any("outside the training range" in line for line in high.notes.lines)


@pytest.mark.parametrize("has_median", [True, False])  # format 1 has none
def test_a_model_confirms_a_doubtful_unit_only_for_values_like_its_own(has_median):
    soft = np.linspace(40, 80, 30)  # µS/cm, or hard water in mS/m
    table = read_table(pd.DataFrame({"station": "a", "conductivity": soft}))

    def trained_on(values):
        found = ModelInput.of("conductivity", values, "µS/cm")
        return [found if has_median else replace(found, median=None, floor=None)]

    assert match_inputs(table, trained_on(soft))[0].values == pytest.approx(soft)
    with pytest.raises(InputError, match="states no unit"):
        match_inputs(table, trained_on(10 * soft))


def test_forward_folds_train_before_the_gap():
    folds = forward_folds(np.arange(10), 2, gap=1)
    assert [(a.tolist(), b.tolist()) for a, b in folds] == [
        ([0, 1, 2], [4, 5, 6]),
        ([0, 1, 2, 3, 4, 5], [7, 8, 9]),
    ]


def test_skewness_is_that_of_scipy_and_only_skewed_columns_are_logged():
    rng = np.random.default_rng(5)
    rows = np.c_[rng.lognormal(size=200), rng.beta(5, 1, 200), np.full(200, 0.1)]
    assert list(map(skewness, rows.T)) == pytest.approx([*stats.skew(rows[:, :2]), 0])
    offsets = np.array([log_offset(column, 0) for column in rows.T])
    assert logged(rows, offsets) == pytest.approx(np.c_[np.log(rows[:, 0]), rows[:, 1:]])
