"""Folds, metrics and the model file."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.learning import folds, metrics
from envirogauge.algorithms.learning.inputs import ModelInput
from envirogauge.algorithms.learning.modelfile import ModelFile, load_model
from envirogauge.tests.helpers import make_zip, unzipped

MODEL = ModelFile(
    "forest", [ModelInput("总磷", "mg/L", 0, 1)], {"k": 3}, {"kappa": 0.5}, {"a": np.eye(2, 3).T}
)


def test_scores_equal_scikit_learns():
    observed, predicted = np.random.default_rng(0).integers(1, 4, (2, 50))
    table, errors = metrics.confusion(observed, predicted), metrics.errors(observed, predicted)
    for ours, theirs in [
        (table.accuracy, peer.accuracy_score),
        (table.balanced_accuracy, peer.balanced_accuracy_score),
        (table.kappa, peer.cohen_kappa_score),
        (errors.mae, peer.mean_absolute_error),
        (errors.mse, peer.mean_squared_error),
        (errors.r2, peer.r2_score),
    ]:
        assert ours == pytest.approx(theirs(observed, predicted))


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(2, 5))
def test_folds_test_each_row_once_and_keep_groups_whole(groups, count):
    groups = np.array(groups)
    places = np.column_stack([groups, groups**2])
    for split in folds.group_folds(groups, count, 0), folds.spatial_folds(places, count, 0):
        assert sorted(np.concatenate([test for _, test in split])) == list(range(len(groups)))
        assert not any(set(groups[train]) & set(groups[test]) for train, test in split)


def test_a_model_comes_back_as_saved(tmp_path):
    MODEL.save(tmp_path / "m.egmodel")
    loaded = load_model(tmp_path / "m.egmodel", "forest", lambda stored: stored)
    assert (loaded.variables, loaded.settings) == (MODEL.variables, MODEL.settings)
    assert loaded.arrays["a"].tolist() == [[1, 0], [0, 1], [0, 0]]


def test_a_model_of_another_kind_is_named(tmp_path):
    MODEL.save(tmp_path / "m.egmodel")
    with pytest.raises(InputError, match=r"trained by trainforest.*trainelm"):
        load_model(tmp_path / "m.egmodel", "elm", lambda stored: stored)


@pytest.mark.parametrize(("version", "message"), [(1, "damaged"), (99, "newer")])
def test_pickles_and_newer_formats_are_refused(tmp_path, version, message):
    np.save(pickled := io.BytesIO(), np.array([print], dtype=object))
    manifest = {"format": version, "kind": "elm", "variables": [], "settings": {}, "scores": {}}
    members = {"manifest.json": json.dumps(manifest), "a.npy": pickled.getvalue()}
    make_zip(tmp_path / "m.egmodel", members)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.egmodel", "elm", lambda stored: stored)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("member", [None, "manifest.json", "a.npy"])
def test_damage_anywhere_gives_a_model_or_a_plain_error(tmp_path, member):
    MODEL.save(path := tmp_path / "m.egmodel")
    members = unzipped(path)
    whole = members[member] if member else path.read_bytes()
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(damaged), size=3)] = rng.choice(list(b"\0\xff()[]{}'\",-9"), 3)
        path.write_bytes(damaged)
        if member:
            make_zip(path, members | {member: damaged.tobytes()})
        try:
            load_model(path, "forest", lambda stored: stored)
        except InputError:
            refused += 1
    assert refused > 100
