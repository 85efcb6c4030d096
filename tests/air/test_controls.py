import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer
from scipy.signal import lfilter

import envirogauge as eg
from envirogauge.scripts.headless import run
from envirogauge.tests.air.streets import saved, street, town

FIRST, LAST = "2021-04-20", "2021-04-26"


def with_controls(frame, share):
    """The controls cut the traffic and every pollutant alike."""
    inside = frame["time"].dt.normalize().between(FIRST, LAST)
    cut = ["nox", "no2", "co", "traffic"]
    return frame.assign(**{name: frame[name].mask(inside, share * frame[name]) for name in cut})


def with_usual_traffic(frame):
    """By chance the town has 5% less traffic in this week, which would be an effect of its own."""
    inside = frame["time"].dt.normalize().between(FIRST, LAST)
    share = frame["traffic"][inside].mean() / frame["traffic"][frame["time"] < FIRST].mean()
    return frame.assign(nox=frame["nox"].mask(inside, 20 + (frame["nox"] - 20) / share))


def test_a_known_cut_is_found_and_does_not_reach_the_expected_values(tmp_path):
    frame = with_usual_traffic(town(60))
    outputs = {"OUTPUT": tmp_path / "out.csv", "REPORT": tmp_path / "r.html"}
    source = saved(with_controls(frame, 0.6), tmp_path / "in.csv")
    results = run("evaluatecontrols", INPUT=source, START=FIRST, END=LAST, **outputs)
    assert results["EFFECT"] == pytest.approx(-40, abs=3) and results["SKILL"] == 1
    assert results["EFFECT_LOW"] < -40 < results["EFFECT_HIGH"] < -20
    rows = pd.read_csv(outputs["OUTPUT"])
    assert len(rows) == 2 * 7 * 24
    assert results["EFFECT"] == pytest.approx(
        100 * (rows["observed"].sum() / rows["expected"].sum() - 1)
    )
    page = outputs["REPORT"].read_text("utf-8")
    assert "more than ordinary periods differ" in page and "<b>=" not in page

    ordinary = eg.evaluate_controls(frame, FIRST, LAST)
    assert ordinary.rows["expected"].to_numpy() == pytest.approx(rows["expected"])
    assert ordinary.low < 0 < ordinary.high and ordinary.report().doubtful


def test_most_of_a_week_windier_than_any_before_is_put_down_to_the_wind():
    frame = street(60)
    inside = frame["time"].dt.normalize().between(FIRST, LAST)
    windier = frame["ws"].mask(inside, frame["ws"] + 2)
    nox = 20 + (frame["nox"] - 20) * (1 + 0.5 * frame["ws"]) / (1 + 0.5 * windier)
    drop = 100 * (nox[inside].mean() / nox[~inside].mean() - 1)
    effect = eg.evaluate_controls(frame.assign(ws=windier, nox=nox), FIRST, LAST).effect
    assert drop < -20 and abs(effect) < abs(drop) / 2


def test_drift_that_no_weather_explains_is_seldom_an_effect():
    frame, rng = street(60)[["time", "ws", "nox"]], np.random.default_rng(0)
    drifts = np.exp(lfilter([0.03], [1, -0.98], rng.normal(size=(10, len(frame)))))
    found = [eg.evaluate_controls(frame.assign(nox=frame["nox"] * d), FIRST, LAST) for d in drifts]
    assert sum(result.is_clear for result in found) <= 1


def test_a_station_that_opened_too_late_is_named():
    frame = town(60)
    result = eg.evaluate_controls(
        frame[(frame["station"] == "东路") | (frame["time"] > "2021-04-10")], FIRST, LAST
    )
    assert list(result.stations.index) == ["东路"]
    assert any("left out: <b>=West" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"START": "2021-03-10"}, "four weeks before"),
        ({"START": "2022-01-01", "END": "2022-01-05"}, "both in the period"),
        ({"END": "2021-04-01"}, "in that order"),
        ({"START": "20/04/2021"}, "is not a date"),
        ({"KNOWN_FIELDS": ["ws", "traffic"]}, "must not use traffic"),
        ({"KNOWN_FIELDS": ["ws", "co"]}, "cannot be known ahead"),
    ],
)
def test_plain_messages(options, words, tmp_path):
    values = {"INPUT": saved(street(60), tmp_path / "in.csv"), "START": FIRST, "END": LAST}
    with pytest.raises(QgsProcessingException, match=words):
        run("evaluatecontrols", OUTPUT="memory:", **values | options)


def test_the_map_crosses_only_the_station_without_a_clear_effect(tmp_path):
    frame = town(60)
    is_cut = frame["station"] == "东路"
    frame = pd.concat([with_controls(frame[is_cut], 0.6), frame[~is_cut]])
    places = saved(frame[["station", "lon", "lat"]].drop_duplicates(), tmp_path / "places.csv")
    source = saved(frame.drop(columns=["lon", "lat"]), tmp_path / "in.csv")
    path = tmp_path / "out.gpkg"
    run("evaluatecontrols", INPUT=source, STATIONS=places, START=FIRST, END=LAST, OUTPUT=path)
    layer = QgsVectorLayer(str(path))
    cross = layer.renderer().rootRule().children()[-1]
    assert {row["station"] for row in layer.getFeatures(cross.filterExpression())} == {"<b>=West"}
    drawn = layer.getFeatures(layer.customProperty("envirogauge/drawn"))
    assert sorted(row["station"] for row in drawn) == ["<b>=West", "东路"]
