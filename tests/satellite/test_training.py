"""trainelm: labels as users write them, honest scores, and the model file."""

import json

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from sklearn.metrics import balanced_accuracy_score

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.learning.evaluation import Skill
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.satellite.matchups.labels import read_pixels
from envirogauge.algorithms.satellite.model import PollutionModel
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.algorithms.satellite.training import train_elm
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import make_zip, unzipped
from envirogauge.tests.satellite.lake import CLEAN, pixel_table


@pytest.mark.parametrize("method", [0, 1])
def test_the_headline_comes_from_the_validation_rows(tmp_path, method):
    table = pixel_table(dirty=np.multiply(CLEAN, (1, 1.04, 1.04, 1)))
    table.to_csv(tmp_path / "像元.csv", index=False)
    outputs = {"MODEL": "m.egmodel", "VALIDATION": "v.csv", "REPORT": "r.html"}
    paths = {key: tmp_path / name for key, name in outputs.items()}
    result = run("trainelm", INPUT=tmp_path / "像元.csv", METHOD=method, **paths)
    rows = pd.read_csv(paths["VALIDATION"])
    assert list(rows.observed) == list(table.grade > 3)
    assert (rows.groupby("date").fold.nunique() == 1).all() and rows.fold.nunique() == 8
    score = balanced_accuracy_score(rows.observed, rows.predicted)
    assert 0.5 < result["BALANCED_ACCURACY"] == pytest.approx(score) and score < 1
    page = paths["REPORT"].read_text("utf-8")
    assert all(
        text in page for text in (f"{score:.2f}", "One ELM", "SVM", "four random folds of pixels")
    )


def test_the_report_does_not_call_the_label_or_the_level_unrecognised():
    table = pixel_table(4).assign(level="surface", dirty=lambda rows: rows.grade > 3, boat="A")
    page = train_elm(table, label_field="dirty", folds=2).report().html()
    assert "Not recognised: boat." in page


def test_a_held_out_date_has_no_say_in_its_own_model():
    table = pixel_table()
    first = (table.date == table.date[0]).to_numpy()
    flipped = table.assign(grade=np.where(first, 8 - table.grade, table.grade))
    np.testing.assert_array_equal(train_elm(table).scores[first], train_elm(flipped).scores[first])


def test_labels_without_meaning_fall_to_chance_by_date_but_not_by_pixel():
    training = train_elm(pixel_table(dates=24, dirty=CLEAN), published=True, rivals=True)
    score = training.evaluation.score
    assert score == pytest.approx(0.5, abs=0.15) and training.rivals["pixel_folds"] > score + 0.15


def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets():
    tables = (pixel_table(12, 5, seed, dirty=CLEAN) for seed in range(20))
    trainings = (train_elm(table, members=3, kept=2, hidden=16, folds=4) for table in tables)
    assert sum(training.evaluation.skill is Skill.BETTER for training in trainings) <= 1


def test_a_model_that_only_knows_the_stations_says_so(tmp_path):
    table, warnings = pixel_table(dates=4), []
    table["station"] = np.where(table.grade > 3, "outfall", "intake")
    training = train_elm(table, progress=Progress(warn=warnings.append))
    assert training.evaluation.baselines == {"commonest": 0.5, "station": 1}
    assert training.report().doubtful and warnings == [training.verdict] and not training.rivals
    training.model.save(tmp_path / "m.egmodel")
    assert PollutionModel.load(tmp_path / "m.egmodel").evaluation == training.evaluation
    assert len(repr(training)) < 400


def test_the_same_seed_gives_the_same_file_at_any_thread_count(tmp_path, monkeypatch):
    def trained(threads, seed):
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        train_elm(pixel_table(4), seed=seed).model.save(tmp_path / "m.egmodel")
        return (tmp_path / "m.egmodel").read_bytes()

    assert trained("1", 0) == trained("3", 0) != trained("3", 1)


def labelled(normal, polluted, value=None):
    table = pixel_table(4, 2)
    table["state"] = [polluted if grade > 3 else normal for grade in table.grade]
    pixels = read_pixels(read_table(table), label_field="state", polluted_value=value)
    return list(pixels.targets) == list(table.grade > 3)


@pytest.mark.parametrize(
    "labels",
    [
        ("Ⅲ类", "Ⅳ类"),
        ("II", "劣V"),
        (3.0, 4.0),
        (0, 1),
        (False, True),
        ("FALSE", "TRUE"),
        (1, -1, "-1"),
        ("+1", "-1", -1.0),
        (1, 0, "0"),
        (1, 2, "2"),
        ("正常", "污染", "污染"),
        ("无", "有", "有"),
    ],
)
def test_labels_are_read(labels):
    assert labelled(*labels)


@pytest.mark.parametrize("labels", [(1, -1), (1, 2), ("no", "yes"), ("a", "b", "c"), (0.3, 12.5)])
def test_doubtful_labels_are_asked_about(labels):
    with pytest.raises(InputError, match="POLLUTED_VALUE"):
        labelled(*labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(grade=2), "Only one class"),
        (lambda t: t[t.date == t.date[0]], "at least two dates"),
        (lambda t: t.drop(columns="date"), "no column of dates"),
        (lambda t: t.drop(columns="grade"), "LABEL_FIELD"),
        (lambda t: t.drop(columns="nir"), "nir"),
        (lambda t: t.assign(level=np.where(t.index < 9, "toa", "surface")), "levels"),
        (lambda t: t.assign(level="radiance").rename(columns=str.upper), "levels"),
        (lambda t: t.assign(red=t.red.where(t.date > t.date[0], t.red * 1e4)), "mixes scales"),
    ],
)
def test_unusable_tables_get_a_plain_message(tmp_path, change, message):
    change(pixel_table(4, 5)).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(QgsProcessingException, match=message):
        run("trainelm", INPUT=tmp_path / "in.csv", MODEL=tmp_path / "m.egmodel")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_rows_with_gaps_are_left_out():
    table = pixel_table(4, 5).astype({"grade": object})
    table.loc[0, "blue"], table.loc[1, "grade"], table.loc[2, "date"] = np.nan, "--", pd.NaT
    assert list(read_pixels(read_table(table)).rows) == list(range(3, 40))


def test_a_saved_model_predicts_as_its_estimator_with_columns_in_any_order(tmp_path):
    table = pixel_table(4)
    training = train_elm(table, ["red", "green"])
    training.model.save(tmp_path / "m.egmodel")
    expected = training.estimator.decision_function(table[["red", "green"]].to_numpy())
    np.testing.assert_allclose(PollutionModel.load(tmp_path / "m.egmodel").scores(table), expected)


@pytest.mark.parametrize(
    "edit",
    [
        lambda files, manifest: files.pop("biases.npy"),
        lambda files, manifest: files.pop("offset.npy"),
        lambda files, manifest: [files.pop("offset.npy"), files.pop("floor.npy")],
        lambda files, manifest: files.update({"biases.npy": files["floor.npy"]}),
        lambda files, manifest: files.update({"offset.npy": files["floor.npy"]}),
        lambda files, manifest: manifest["variables"].pop(),
        lambda files, manifest: manifest["variables"][0].update(low="dark"),
        lambda files, manifest: manifest["variables"][0].update(name="red"),
        lambda files, manifest: manifest["settings"].update(level="moon"),
    ],
)
def test_an_edited_model_is_refused(model, tmp_path, edit):
    files = unzipped(model)
    edit(files, manifest := json.loads(files["manifest.json"]))
    make_zip(tmp_path / "m.egmodel", files | {"manifest.json": json.dumps(manifest)})
    with pytest.raises(InputError, match="damaged"):
        PollutionModel.load(tmp_path / "m.egmodel")


@pytest.mark.parametrize("prefix", ["B", "SAMPLE_", "波段"])
def test_four_numbered_bands_are_those_of_wfv(prefix):
    table = pixel_table(dates=4)
    headers = {band: f"{prefix}{k}" for k, band in enumerate(BANDS, 1)}
    numbered = table.rename(columns=headers).iloc[:, ::-1]
    expected = train_elm(table, folds=2).model.scores(table)
    for fields in (None, list(headers.values())):
        np.testing.assert_allclose(
            train_elm(numbered, fields, folds=2).model.scores(table), expected
        )


def test_a_model_that_no_scene_can_use_says_so_at_once():
    table, messages = pixel_table(dates=4), []
    table[list(BANDS)] *= 10_000
    train_elm(table, folds=2, progress=Progress(warn=messages.append))
    assert any(
        "cannot be applied to scenes" in line and "another scale" in line for line in messages
    )
