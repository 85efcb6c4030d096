from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy.signal import lfilter
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.tree import DecisionTreeRegressor

from envirogauge.algorithms.air.forecast import forecast_nox
from envirogauge.algorithms.air.methods.regression import fit_regression
from envirogauge.algorithms.air.methods.validation import coverage
from envirogauge.algorithms.air.model import NoxModel
from envirogauge.algorithms.air.training import train_nox
from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.learning.evaluation import Skill
from envirogauge.algorithms.learning.modelfile import load_model
from envirogauge.scripts.headless import run
from envirogauge.tests.air.streets import saved, street, town


def test_the_headline_comes_from_the_held_out_rows(tmp_path):
    outputs = {"MODEL": "m.egmodel", "VALIDATION": "v.csv", "REPORT": "r.html"}
    source = saved(town(), tmp_path / "in.csv")
    results = run("trainnox", INPUT=source, **{k: tmp_path / v for k, v in outputs.items()})
    rows = pd.read_csv(tmp_path / "v.csv", parse_dates=["time"])
    assert rows["time"].min() == pd.Timestamp("2021-04-02") and len(rows) == 2 * 8 * 24
    assert results["R2"] == pytest.approx(r2_score(rows["observed"], rows["predicted"]))
    assert results["MAE"] == pytest.approx(mean_absolute_error(rows["observed"], rows["predicted"]))
    assert results["SKILL"] == 1
    for rival in ("cart", "persist", "profile", "median"):
        assert results["MAE"] < 0.8 * mean_absolute_error(rows["observed"], rows[rival])
    page = (tmp_path / "r.html").read_text("utf-8")
    for words in (
        "better than every naive baseline",
        "BP network",
        "Support vector",
        "upper bound",
        "≤",
    ):
        assert words in page
    assert "<b>=" not in page


def test_held_out_hours_reach_no_part_of_the_scored_model():
    frame = street(20)
    changed = frame.assign(nox=frame["nox"].mask(frame.index >= 384, 999.0))
    first, second = (
        train_nox(f, rivals=True).validation[:24].drop(columns="observed") for f in (frame, changed)
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize("published", [False, True])
def test_the_interval_covers_four_hours_in_five(published):
    frame = street(240)
    model = train_nox(frame[:2880], published=published).model
    assert 0.75 < coverage(forecast_nox(frame, model).rows[2880:], "nox_obs") < 0.85


@pytest.mark.parametrize("published", [False, True])
def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets(published):
    frame = street(25)[["time", "ws", "wd"]]
    noise = np.random.default_rng(0).lognormal(4, 0.6, (20, len(frame)))
    trainings = [train_nox(frame.assign(nox=nox), published=published) for nox in noise]
    assert sum(training.evaluation.skill is Skill.BETTER for training in trainings) <= 1
    assert trainings[0].evaluation.verdict in trainings[0].notes
    assert trainings[0].report().doubtful


def test_a_training_has_a_short_repr_and_errors_name_its_arguments():
    training = train_nox(street(12))
    assert len(repr(training)) < 400 and len(repr(training.model)) < 400
    with pytest.raises(InputError, match=r"\(lead\)"):
        train_nox(street(12), lead=999)


def test_the_published_tree_against_the_recipe_in_pandas():
    frame = street(12, 1)
    rows = train_nox(frame.drop(columns="wd"), published=True).validation
    half = frame.resample("30min", on="time").mean()
    issued = half[["co", "pm10"]].iloc[1::2].shift(25).set_axis(half.index[::2])
    inputs = half[["ws", "traffic"]].join(
        issued.reindex(half.index.floor("h")).set_axis(half.index)
    )
    start = rows["time"].min()
    training = half.index < start - pd.Timedelta(hours=25)
    medians = half[training].resample("h").mean().median()
    inputs = inputs.fillna(medians).assign(traffic=60 * inputs["traffic"], station=1.0)
    tree = DecisionTreeRegressor(min_samples_split=6, random_state=0).fit(
        inputs[training], half["nox"][training]
    )
    expected = tree.predict(inputs[start:]).reshape(-1, 2).mean(axis=1)
    # Rounding decides between equally good splits in a few small nodes.
    assert np.isclose(rows["predicted"], expected).mean() > 0.9


@pytest.mark.parametrize(
    ("units", "factor"),
    [
        (("ppb", "ppb"), 1),
        (("µg/m³", "µg/m³"), 46 / 30),
        (("mg/m3", "µg/m³"), 46_000 / 30),
        (("ppb", "µg/m³"), 1.88),
    ],
)
def test_no_and_no2_convert_before_they_add(units, factor):
    frame = street(8)
    parts = {f"NO ({units[0]})": 0.6 * frame["nox"] / factor, f"NO2 ({units[1]})": frame["no2"]}
    training = train_nox(frame[["time", "ws", "wd"]].assign(**parts))
    observed = training.validation["observed"].to_numpy()
    assert observed == pytest.approx(frame["nox"][-len(observed) :], rel=1e-3)
    assert training.model.target.unit == units[1]


@pytest.mark.parametrize("days", [("2021-03-15", "2021-03-16"), ("2021-03-27", "2021-03-28")])
def test_a_special_period_is_scored_apart_and_not_learned(days):
    frame = street(30)
    inside = frame["time"].dt.normalize().between(*days)
    halved = frame.assign(nox=frame["nox"].mask(inside, frame["nox"] / 2))
    usual, odd = (train_nox(f, special_start=days[0], special_end=days[1]) for f in (frame, halved))
    assert odd.special["time"].tolist() == frame["time"][inside].tolist()
    assert odd.special["predicted"][:24].tolist() == usual.special["predicted"][:24].tolist()
    assert odd.model.levels == usual.model.levels
    page = odd.report().html()
    assert "These 48 hours" in page and "Evaluate emission controls" in page


@pytest.mark.parametrize(("column", "name"), [("PM2.5", "PM2.5"), ("NO2 (ppb)", "NO2")])
def test_any_pollutant_goes_by_its_own_name(column, name):
    frame = street(12)[["time", "ws", "wd", "nox"]].rename(columns={"nox": column})
    training = train_nox(frame, rivals=True)
    for result in training, forecast_nox(frame, training.model):
        report = result.report()
        assert report.title.startswith(name) and "NOx" not in report.html()


def test_pollution_that_builds_up_is_learned_from_the_weathers_history():
    frame, rng = street(120)[["time", "ws", "wd"]], np.random.default_rng(0)
    dryness = 10 * np.exp(lfilter([0.15], [1, -0.95], rng.normal(size=len(frame))))
    haze = lfilter([0.04], [1, -0.96], 900 / (dryness + 2)) * rng.lognormal(0, 0.03, len(frame))
    training = train_nox(frame.assign(气温=20.0, 露点=20 - dryness, pm25=haze + 5))
    assert "dew_point" in training.model.roles.known and training.model.scores["r2"] > 0.8
    assert np.corrcoef(haze, 900 / (dryness + 2))[0, 1] ** 2 < 0.6  # what the hour alone tells


def test_the_regression_expects_no_hour_from_its_own_reading():
    frame = street(30)
    frame["nox"] = np.random.default_rng(0).normal(100, 10, len(frame))
    cases = train_nox(frame).cases
    hours, rows = cases.stations[0], cases.position
    regression, conditions, held_out = fit_regression(hours, cases.roles, rows)
    fitted, held_out = (
        np.corrcoef(
            (expected - regression.profile[hours.week_hours])[rows], regression.target(hours)[rows]
        )[0, 1]
        for expected in (regression.expected(conditions), held_out)
    )
    assert fitted > 0.2 and held_out < 0.08


def test_a_long_record_has_a_network_that_is_saved_with_it(tmp_path, monkeypatch):
    frame = street(130)
    for threads in "13":
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        (model := train_nox(frame).model).save(path := tmp_path / threads)
    assert model.predictor.network.layers[-1].any()
    assert (tmp_path / "1").read_bytes() == path.read_bytes()
    pd.testing.assert_frame_equal(forecast_nox(frame, path).rows, forecast_nox(frame, model).rows)


def test_nox_alone_is_forecast_from_its_past():
    frame = street(20)[["time", "nox"]]
    training = train_nox(frame)
    assert "Boosted trees" in training.report().html()
    assert (forecast_nox(frame, training.model).rows["kind"] == "forecast").sum() == 24


def test_the_same_file_at_any_thread_count(tmp_path, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        train_nox(town(10)).model.save(tmp_path / threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize(("published", "lead"), [(False, 24), (False, 0), (True, 24)])
def test_a_saved_model_predicts_the_same_and_damage_is_refused(published, lead, tmp_path):
    frame, path = town(10), tmp_path / "m.egmodel"
    model = train_nox(frame, published=published, lead=lead).model
    model.save(path)
    pd.testing.assert_frame_equal(forecast_nox(frame, path).rows, forecast_nox(frame, model).rows)
    file = load_model(path, "nox", lambda file: file)
    damaged = [
        replace(file, arrays=file.arrays | {name: array[:0]}) for name, array in file.arrays.items()
    ]
    odd = {"trees_value": file.arrays["trees_value"][:, :0]}
    odd |= {} if published else {"means": -file.arrays["means"]}
    damaged += [replace(file, arrays=file.arrays | {name: array}) for name, array in odd.items()]
    damaged += [replace(file, settings=file.settings | {name: None}) for name in file.settings]
    for broken in [*damaged, replace(file, variables=file.variables[1:])]:
        broken.save(path)
        with pytest.raises(InputError, match="damaged"):
            NoxModel.load(path)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda f: f[:100], {}, "too short: 100 hours"),
        (lambda f: f[::24], {}, "24 hours apart"),
        (lambda f: f.drop(columns=["nox", "no2"]), {}, "Choose the pollutant"),
        (lambda f: f, {"HOLIDAYS": "Narnia"}, "no calendar of holidays"),
        (lambda f: f.assign(nox=5.0), {}, "never changes"),
        (lambda f: f, {"KNOWN_FIELDS": ["ws", "no2"]}, "no2 cannot be known ahead"),
        (lambda f: f, {"KNOWN_FIELDS": ["humidity"]}, "no column for"),
        (lambda f: f, {"TEST_START": "2021-03-03"}, "too short"),
        (lambda f: f, {"TEST_START": "2022-01-01"}, "too short"),
        (lambda f: f, {"TEST_START": "03/04/2021"}, "is not a date"),
        (lambda f: f, {"SPECIAL_START": "2021-03-09"}, "Give both"),
        (
            lambda f: f,
            {"SPECIAL_START": "2022-03-09", "SPECIAL_END": "2022-03-10"},
            "special period",
        ),
        (lambda f: f[["time", "nox"]], {"METHOD": 1}, "needs weather"),
        (lambda f: f.rename(columns={"nox": "NO (ppb)"}), {}, "only one of NO and NO2"),
    ],
)
def test_plain_messages(change, options, words, tmp_path):
    source = saved(change(street(12)), tmp_path / "in.csv")
    with pytest.raises(QgsProcessingException, match=words):
        run("trainnox", INPUT=source, MODEL=tmp_path / "m.egmodel", **options)
    assert not (tmp_path / "m.egmodel").exists()


def test_a_real_street_against_its_baselines(data):
    frame = pd.read_csv(data / "air" / "marylebone.csv", nrows=8760)
    rows = train_nox(frame).validation
    ours, *naive = (
        mean_absolute_error(rows["observed"], rows[k]) for k in ("predicted", "persist", "profile")
    )
    assert ours < 0.8 * min(naive)
