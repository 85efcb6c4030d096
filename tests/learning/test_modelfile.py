"""The model file."""

import io
import json

import numpy as np
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.learning.inputs import ModelInput
from envirogauge.algorithms.learning.modelfile import ModelFile, load_model
from envirogauge.tests.helpers import make_zip, unzipped

MODEL = ModelFile(
    "forest", [ModelInput("总磷", "mg/L", 0, 1)], {"k": 3}, {"kappa": 0.5}, {"a": np.eye(2, 3).T}
)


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
