"""The chance of passing a limit, and daily values by HJ 633."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from sklearn.metrics import brier_score_loss

import envirogauge as eg
from envirogauge.algorithms.air.assessment.daily import daily_values, peak_note
from envirogauge.algorithms.air.assessment.episodes import score_episodes
from envirogauge.algorithms.air.assessment.limits import Pollutant
from envirogauge.algorithms.standards import air
from envirogauge.scripts.headless import run
from envirogauge.tests.air.streets import saved, street, town

OLD, NEW = "2026-02-28", "2026-03-01"


@pytest.mark.parametrize(
    ("key", "value", "hourly", "date", "index"),
    [
        ("pm25", 75, False, OLD, 100),
        ("pm25", 75, False, NEW, 114),  # 100 + 50 × 15 / 55, rounded up
        ("pm25", 60.5, False, NEW, 100),  # half to even
        ("pm25", 75.1, False, OLD, 101),
        ("pm10", 150, False, NEW, 112),
        ("no2", 250, True, OLD, 105),
        ("no2", 44, False, OLD, 55),
        ("no2", 0, False, NEW, 1),
        ("no2", 9999, True, NEW, 500),
        ("o3", 187.5, False, OLD, 125),
        ("so2", 900, True, NEW, 200),
        ("co", 2.26, False, NEW, 58),
    ],
)
def test_indexes_worked_by_hand(key, value, hourly, date, index):
    assert air.iaqi(key, [value], [date], hourly).tolist() == [index]


def test_levels_and_the_limits_of_each_date():
    assert air.level_of([50, 51, 100, 101, 200, 300, 301]).tolist() == [1, 2, 2, 3, 4, 5, 6]
    dates = [OLD, NEW, "2030-12-31T23", "2031-01-01"]
    assert Pollutant("pm25", "µg/m³").limits(dates).tolist() == [75, 60, 60, 50]
    assert Pollutant("so2", "µg/m³").limits(dates).tolist() == [500, 500, 500, 150]
    assert Pollutant("no2", "ppb").limits(dates) == pytest.approx(106.4, abs=0.1)
    assert Pollutant("co", "ppm").limits(dates) == pytest.approx(8.73, abs=0.01)
    assert np.isnan(Pollutant("no2", "").limits(dates)).all()


def days_of(values, key, start=OLD, **columns):
    times = pd.date_range(start, periods=len(values), freq="h")
    fields = {"nox_pred": values, "nox_obs": np.nan, "kind": "forecast", "exceed": 0.2} | columns
    rows = pd.DataFrame({"station": "A", "time": times, **fields}).dropna(subset="nox_pred")
    return daily_values(rows, Pollutant(key, "µg/m³"))


def test_a_day_has_its_own_edition_and_needs_twenty_hours():
    days = days_of([75.0] * 67, "pm25")
    assert days["iaqi"].isna().tolist() == [False, False, True]
    assert days[["iaqi", "level", "limit"]][:2].to_numpy().tolist() == [[100, 2, 75], [114, 3, 60]]


def test_an_hour_of_particles_is_indexed_on_its_last_24_until_2026():
    day = [40.0] * 23 + [280.0]
    assert days_of(day * 2, "pm25")["peak_iaqi"].tolist() == [69, 330]  # of 50, and of 280


def test_ozones_day_is_its_highest_eight_hours():
    day = [40.0] * 10 + [120.0] * 7 + [280.0] + [40.0] * 6
    days = days_of(day * 2, "o3")
    assert days["value"].tolist() == [140, 140]
    assert days["iaqi"].tolist() == [140, 84]  # the highest hour counts only in the old edition
    assert days["peak_time"].dt.hour.tolist() == [17, 17]


def test_the_hours_that_have_passed_count_as_measured_on_the_day_of_issue():
    kinds, observed = ["hindcast"] * 36 + ["forecast"] * 12, [130.0] * 36 + [np.nan] * 12
    days = days_of([30.0] * 48, "no2", kind=kinds, nox_obs=observed)
    assert days[["kind", "value", "peak"]].to_numpy().tolist() == [
        ["hindcast", 30, 30],
        ["forecast", 80, 130],
    ]
    assert days["observed"][0] == 130


def test_episodes_counted_by_hand():
    times = pd.date_range("2021-01-01", periods=6, freq="12h")
    rows = pd.DataFrame({"station": "A", "time": times, "observed": [9, 11, 12, 13, 1, 10]})
    chances = [0.6, 0.2, 0.0, 0.05, 0.3, 0.0]
    found = score_episodes(rows, chances, 10)
    assert (found.hours, found.days) == (3, 2)
    assert found.warnings.loc[0.3].tolist() == [2, 1, 0]
    brier = brier_score_loss(rows["observed"] > 10, chances)
    assert found.brier_skill == pytest.approx(1 - brier / 0.25)


def test_chances_come_true_as_often_as_they_say():
    frame = street(240)
    model, limit = eg.train_nox(frame[:2880]).model, frame["nox"].quantile(0.8)
    rows = eg.forecast_nox(frame, model, limit=limit).rows[2880:]
    passed = (rows["nox_obs"] > limit).groupby(np.digitize(rows["exceed"], [0.05, 0.3, 0.7]))
    said = rows["exceed"].groupby(np.digitize(rows["exceed"], [0.05, 0.3, 0.7]))
    assert passed.mean().to_numpy() == pytest.approx(said.mean().to_numpy(), abs=0.08)
    assert ((rows["exceed"] > 0.5) == (rows["nox_pred"] > limit)).mean() > 0.995
    assert ((rows["exceed"] > 0.1) == (rows["nox_high"] > limit)).mean() > 0.99


def test_without_a_unit_no_standard_is_applied():
    frame = street(12)
    forecast = eg.forecast_nox(frame, eg.train_nox(frame, target_field="no2").model)
    assert forecast.rows["exceed"].isna().all() and forecast.daily["iaqi"].isna().all()
    assert "unit of NO2 is not known" in forecast.report().html()


@pytest.mark.parametrize(
    ("key", "unit", "factor", "limit"),
    [
        ("co", "µg/m³", 1000, 10_000),
        ("co", "ppb", 1000, 8734),
        ("no2", "mg/m³", 0.001, 0.2),
        ("no2", "ppm", 0.001, 0.1064),
    ],
)
def test_a_unit_given_only_at_the_forecast_is_that_of_the_values(key, unit, factor, limit):
    frame = street(12)
    frame[key] *= factor
    options = eg.ReadOptions(units=f"{key}={unit}")
    late = eg.forecast_nox(frame, eg.train_nox(frame, target_field=key).model, options=options)
    assert late.pollutant.unit == unit
    assert late.rows["limit"].to_numpy() == pytest.approx(limit, rel=1e-3)
    model = eg.train_nox(frame, target_field=key, options=options).model
    early = eg.forecast_nox(frame, model, options=options)
    assert late.daily["iaqi"].tolist() == pytest.approx(
        early.daily["iaqi"].tolist(), abs=3, nan_ok=True
    )


@pytest.mark.parametrize(("target", "limit"), [("no2", 200), ("nox", 250)])
def test_the_daily_layer_shows_the_peak_of_the_last_whole_day(target, limit, tmp_path):
    frame = town(14).rename(columns={target: f"{target} (µg/m³)"})
    past = saved(frame[frame["time"] < "2021-03-13"], tmp_path / "past.csv")
    ahead = saved(frame.loc[288:317, ["time", "ws", "wd"]], tmp_path / "ahead.csv")
    eg.train_nox(past, target_field=target).model.save(model := tmp_path / "m.egmodel")
    outputs = {"OUTPUT": "hours.csv", "DAILY": "days.gpkg", "REPORT": "r.html"}
    outputs = {key: tmp_path / name for key, name in outputs.items()}
    run("forecastnox", INPUT=past, MODEL=model, FUTURE=ahead, HINDCAST=False, **outputs)
    hours = pd.read_csv(outputs["OUTPUT"], parse_dates=["time"])
    days = gpd.read_file(outputs["DAILY"], layer="days").set_index("station")
    assert set(hours["limit"]) == {limit} and len(hours) == 60 and len(days) == 2
    first = hours[hours["time"] < "2021-03-14"].groupby("station")["nox_pred"]
    assert days["peak"].to_dict() == pytest.approx(first.max().to_dict())
    assert days["value"].to_dict() == pytest.approx(first.mean().to_dict())
    assert (
        "Fitted"
        not in outputs["REPORT"].read_text("utf-8").partition("<svg")[2].partition("</svg>")[0]
    )
    assert "daily limit of GB 3095 is passed at &lt;b&gt;=West" in outputs["REPORT"].read_text(
        "utf-8"
    )
    layer = QgsVectorLayer(str(outputs["DAILY"]))
    if target == "nox":
        assert days["iaqi"].isna().all() and layer.renderer().classAttribute() == "peak"
    else:
        index = np.interp(days["value"], [40, 80, 180], [50, 100, 150])
        assert days["iaqi"].tolist() == np.ceil(index).tolist()
        *levels, ring = layer.renderer().rootRule().children()
        assert levels[2].filterExpression() == '"peak_level" = 3'
        assert levels[2].symbol().color().getRgb()[:3] == (255, 126, 0)
        ringed = {day["station"] for day in layer.getFeatures(ring.filterExpression())}
        assert ringed and ringed == set(days.index[days["value"] > 80])


def test_ozone_is_mapped_by_its_8_hour_mean(tmp_path):
    frame = town(14)[["station", "time", "lon", "lat", "ws", "wd"]]
    # 180 for hours on end is level 2 of the hourly index, and level 3 of the daily one.
    frame["O3 (µg/m³)"] = np.random.default_rng(0).normal(180, 2, len(frame))
    past = saved(frame[frame["time"] < "2021-03-13"], tmp_path / "past.csv")
    ahead = saved(frame.loc[288:311, ["time", "ws", "wd"]], tmp_path / "ahead.csv")
    eg.train_nox(past).model.save(model := tmp_path / "m.egmodel")
    outputs = {"OUTPUT": tmp_path / "hours.csv", "DAILY": tmp_path / "days.gpkg"}
    run("forecastnox", INPUT=past, MODEL=model, FUTURE=ahead, HINDCAST=False, **outputs)
    layer = QgsVectorLayer(str(outputs["DAILY"]))
    renderer = layer.renderer()
    shown = [(day["peak_level"], day[renderer.classAttribute()]) for day in layer.getFeatures()]
    assert shown == [(2, 3), (2, 3)]
    assert "160 to 215" in renderer.categories()[2].label()


@pytest.mark.parametrize(
    ("key", "year", "said"), [("pm10", 2013, True), ("pm10", 2027, False), ("no2", 2013, False)]
)
def test_a_level_of_the_running_mean_is_explained(key, year, said):
    note = peak_note(Pollutant(key, "µg/m³"), pd.Timestamp(year, 7, 1))
    assert ("running 24-hour mean" in note) == said
