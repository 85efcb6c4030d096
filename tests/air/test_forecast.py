"""What a forecast may and may not depend on, and what it hands back."""

from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from scipy.signal import lfilter

from envirogauge.algorithms.air.forecast import forecast_nox
from envirogauge.algorithms.air.methods.boosting import fit_boosted
from envirogauge.algorithms.air.methods.intervals import saved_limits, stretch
from envirogauge.algorithms.air.series.hours import Readings, interpolated
from envirogauge.algorithms.air.series.spans import ENDLESS
from envirogauge.algorithms.air.training import train_nox
from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.air.streets import saved, street, town
from envirogauge.tests.helpers import ROOT

BOUNDS = ["nox_pred", "nox_low", "nox_high"]
POLLUTANTS, KNOWN = ["nox", "no2", "co", "pm10"], ["time", "ws", "wd", "traffic"]
ISSUED = pd.Timestamp("2021-03-18 09:00")


def trained(frame, **options):
    return train_nox(frame, **options).model


def bounds(*arguments, until="2100"):
    rows = forecast_nox(*arguments).rows.set_index("time")
    return rows.loc[:until, BOUNDS].to_numpy()


@pytest.fixture(scope="module")
def model():
    return trained(street())


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize(("minutes", "lead"), [(60, 24), (60, 1), (30, 6), (1, 24)])
def test_blanking_everything_after_the_issue_time_changes_nothing(minutes, lead, published):
    frame = street(20, minutes)
    model = trained(frame[frame["time"] < "2021-03-15"], lead=lead, published=published)
    later, until = frame["time"] > ISSUED, ISSUED + pd.Timedelta(hours=lead)
    full, issued = (
        bounds(frame, model, until=until),
        bounds(frame[~later], model, frame.loc[later, KNOWN], until=until),
    )
    # The hours between are forecast from fresher readings than a hindcast has.
    same = np.r_[: len(full) - lead - 1, -1]
    assert issued[same] == pytest.approx(full[same])
    frame.loc[later, POLLUTANTS] = np.nan
    assert bounds(frame, model, until=until) == pytest.approx(issued)


def test_the_next_hours_follow_the_freshest_readings():
    frame = street(41)
    drift = lfilter([0.1], [1, -0.95], np.random.default_rng(1).normal(size=len(frame)))
    frame["nox"] *= np.exp(drift)
    past, ahead = frame[:960], frame.loc[960:, KNOWN]
    training = train_nox(past)
    first = training.horizons.loc[1]
    assert first["mae"] < min(first["persistence"], 0.8 * training.evaluation.score)
    spiked = past.assign(nox=past["nox"].mask(past.index >= 948, 3 * past["nox"]))
    usual, raised = (
        forecast_nox(f, training.model, ahead, hindcast=False).rows for f in (past, spiked)
    )
    ratio = raised["nox_pred"] / usual["nox_pred"]
    assert 3.3 > ratio[0] > 2.5 > ratio[12] > 1
    widths = (usual["nox_high"] - usual["nox_low"]) / usual["nox_pred"] ** 0.75
    assert widths[0] < 0.8 * widths[23]
    whole = forecast_nox(past, training.model, ahead).rows
    assert whole[BOUNDS][-24:].to_numpy() == pytest.approx(usual[BOUNDS].to_numpy())


def test_the_recent_past_does_count(model):
    frame = street()
    dirtier = frame.assign(nox=frame["nox"].mask(frame["time"] > ISSUED, 2 * frame["nox"]))
    ratio = bounds(dirtier, model)[-100:, 0] / bounds(frame, model)[-100:, 0]
    assert 1.4 < ratio.mean() < 2.1


@pytest.mark.parametrize("name", ["r.csv", "r.gpkg", "r.shp"])
def test_repaired_values_are_neither_truth_nor_predictors(name, tmp_path):
    frame = street(20).assign(lon=120.1, lat=30.2)
    for number, column in enumerate([*POLLUTANTS, "ws", "traffic"]):
        frame.loc[frame.index % 97 // 6 == 2 * number, column] = np.nan
    mended = run("repairseries", INPUT=saved(frame, tmp_path / "in.csv"), OUTPUT=tmp_path / name)[
        "OUTPUT"
    ]
    raw, after = (train_nox(source) for source in (frame, mended))
    columns = ["time", "observed", "predicted"]
    pd.testing.assert_frame_equal(after.validation[columns], raw.validation[columns])
    assert bounds(mended, raw.model) == pytest.approx(bounds(frame, raw.model))


@pytest.mark.parametrize("published", [False, True])
def test_lead_zero_never_sees_nitrogen_oxides(published):
    frame = street(20).assign(no=lambda f: 0.6 * f["nox"], NO2_raw=lambda f: f["no2"])
    named = ["no", "no2", "nox", "NO2_raw", "co"]
    training = train_nox(frame, pollutant_fields=named, lead=0, published=published)
    assert training.model.roles.pollutants == ("co",)
    assert training.model.scores["r2"] > 0.85
    without = frame.drop(columns=named[:4])
    assert bounds(without, training.model) == pytest.approx(bounds(frame, training.model))


def test_traffic_that_is_not_given_is_the_usual_one(model):
    frame = street(41)
    past, ahead = street(), frame.loc[960:, KNOWN]
    week = [f["time"].dt.dayofweek * 24 + f["time"].dt.hour for f in (past, ahead)]
    usual = ahead.assign(traffic=week[1].map(past["traffic"].groupby(week[0]).mean()))
    given, assumed = (
        forecast_nox(past, model, future, hindcast=False).rows
        for future in (usual, ahead.drop(columns="traffic"))
    )
    assert assumed["nox_pred"].to_numpy() == pytest.approx(given["nox_pred"])
    assert set(assumed["basis"]) == {"usual_traffic"} and len(assumed) == 24
    widths = [(rows["nox_high"] - rows["nox_low"]).mean() for rows in (assumed, given)]
    assert widths[0] > 0.99 * widths[1]


def test_hourly_weather_serves_a_model_of_minutes():
    frame = street(15, 1)
    past, ahead = frame[:-1440], frame[-1440:][KNOWN].assign(wd=100.0)
    how = {"ws": "mean", "wd": "mean", "traffic": "sum"}
    hourly = ahead.resample("h", on="time").agg(how).reset_index()
    model = trained(past)
    assert bounds(past, model, hourly) == pytest.approx(bounds(past, model, ahead))


def test_three_hourly_weather_gives_every_hour(model):
    ahead = street(41).loc[960:972, KNOWN].assign(ws=np.linspace(1, 4, 13), wd=0.0)
    hourly = forecast_nox(street(), model, ahead.drop(columns="traffic"), hindcast=False).rows
    coarse = forecast_nox(street(), model, ahead[::3], hindcast=False).rows
    pd.testing.assert_frame_equal(coarse, hourly)


def test_interpolated_wind_turns_through_north_and_long_silences_stay():
    given = Readings(3600 * np.array([0, 2, 12]), 3600, {"wd": np.array([350.0, 10, 90])})
    found = interpolated(given)
    assert list(found.seconds // 3600) == [0, 1, 2, 12]
    assert found.values["wd"] == pytest.approx([350, 0, 10, 90])


def test_the_interval_of_the_present_spans_the_drift_between_tests():
    errors = np.linspace(-1, 1, 101)
    spans = [np.tile(errors + drift, (3, 1)).T for drift in (-0.5, 0.5)]
    assert saved_limits(spans, 0)[0] == pytest.approx([-1.3, 1.3])
    assert saved_limits(spans, 24)[0] == pytest.approx([-1.1, 1.1], abs=0.01)


def test_the_stretch_by_hand():
    # Against limits of -2 and 1, errors of -6 and 3 both need three times the reach.
    errors = np.r_[np.full(10, np.nan), np.tile([-6.0, 3.0], 36), np.full(800, np.nan)]
    factors = stretch(errors, np.tile([-2.0, 1.0], (len(errors), 1)), 24)
    assert (factors[:34] == 1).all() and factors[-1] == 1
    assert factors[[34, 105]] == pytest.approx([(3 + 72) / 73, 2])


def test_the_interval_follows_errors_that_grow_after_the_training():
    frame = street(130)
    noise = np.random.default_rng(1).lognormal(0, 0.4, len(frame))
    frame["nox"] *= np.where(frame.index >= 1200, noise, 1)
    training = train_nox(frame, test_start=frame["time"][1200])
    for rows, observed in (
        (training.validation[700:], "observed"),
        (forecast_nox(frame, trained(frame[:1200])).rows[1900:3120], "nox_obs"),
    ):
        assert 0.75 < rows[observed].between(rows["nox_low"], rows["nox_high"]).mean() < 0.85


def test_the_interval_is_wider_in_weather_that_is_harder_to_forecast():
    frame = street(200)
    is_calm = frame["ws"] < frame["ws"].median()
    noise = np.random.default_rng(1).normal(size=len(frame))
    frame["nox"] = 100 + noise * np.where(is_calm, 20, 5)
    rows = train_nox(frame).validation
    widths = (rows["nox_high"] - rows["nox_low"]).groupby(is_calm[-len(rows) :].to_numpy()).mean()
    assert widths[True] > 1.4 * widths[False]


def test_cancel_is_checked_between_trees():
    cases, calls = train_nox(street(12)).cases, []
    listener = SimpleNamespace(check=lambda: calls.append(1))
    fit_boosted(cases.by_station(cases.training(ENDLESS)), cases.roles, 0, listener)
    assert len(calls) > 30  # the fewest trees


def test_hours_far_ahead_rest_on_the_weather(model):
    frame = street(60)
    rows = forecast_nox(frame[:960], model, frame.loc[960:, KNOWN], hindcast=False).rows
    assert rows["basis"][[0, 23, 60]].tolist() == ["full", "full", "weather_only"]
    assert np.corrcoef(rows["nox_pred"], frame["nox"][960:])[0, 1] > 0.9


def test_an_hour_without_wind_has_no_row_unless_it_is_calm(model):
    frame = street(3)
    frame.loc[[5, 6], "wd"] = np.nan
    frame.loc[[5, 6, 7], "ws"] = [0, 3, np.nan]
    assert sorted(set(frame["time"]) - set(forecast_nox(frame, model).rows["time"])) == list(
        frame["time"][6:8]
    )


def test_a_dated_styled_layer_of_stations(tmp_path):
    frame = town(21)
    past = saved(frame[frame["time"] < "2021-03-21"], tmp_path / "past.csv")
    ahead = saved(frame.loc[480:503, ["time", "ws", "wd"]], tmp_path / "ahead.csv")
    model = run("trainnox", INPUT=past, MODEL=tmp_path / "m.egmodel")["MODEL"]
    outputs = {"OUTPUT": tmp_path / "out.gpkg", "REPORT": tmp_path / "out.html"}
    run_as_task("forecastnox", INPUT=past, MODEL=model, FUTURE=ahead, **outputs)
    rows = gpd.read_file(outputs["OUTPUT"], layer="out")
    assert rows["kind"].value_counts().to_dict() == {"fitted": 960, "forecast": 48}
    assert (rows["nox_low"] >= 0).all() and rows["nox_pred"].between(
        rows["nox_low"], rows["nox_high"]
    ).all()
    assert rows.geometry.x.groupby(rows["station"]).max().to_dict() == {
        "东路": 120.1,
        "<b>=West": 120.2,
    }
    layer = QgsVectorLayer(str(outputs["OUTPUT"]))
    assert layer.renderer().classAttribute() == "nox_pred"
    layer.loadDefaultStyle()
    assert layer.temporalProperties().startField() == "time"
    page = outputs["REPORT"].read_text("utf-8")
    assert "The highest hour ahead" in page and "<b>=" not in page


def test_stations_that_the_model_does_not_know():
    frame = town(12)
    model = trained(frame)
    renamed = frame.replace({"station": {"东路": "New"}})
    assert set(forecast_nox(renamed, model).rows["station"]) == {"<b>=West"}
    with pytest.raises(InputError, match="Each street needs its own training"):
        forecast_nox(renamed[renamed["station"] == "New"], model)


def test_missing_variables_and_other_units_are_named(model):
    frame = street(5)
    with pytest.raises(InputError, match=r"lacks variables that the model needs: .*\(co\)"):
        forecast_nox(frame.drop(columns="co"), model)
    with pytest.raises(InputError, match=r"lacks variables that the model needs: .*\(wd\)"):
        forecast_nox(frame, model, frame[["time", "ws"]])
    with pytest.raises(InputError, match="nox seems to be in another unit"):
        forecast_nox(frame.assign(nox=frame["nox"] / 1000), model)
    in_ppb = trained(street(10).rename(columns={"nox": "NOx (ppb)"}))
    with pytest.raises(InputError, match="is in µg/m³, but the model was trained on ppb"):
        forecast_nox(frame.rename(columns={"nox": "NOx (ug/m3)"}), in_ppb)
    in_ppm = frame.assign(nox=frame["nox"] / 1000).rename(columns={"nox": "氮氧化物(ppm)"})
    assert bounds(in_ppm.iloc[:, ::-1], in_ppb) == pytest.approx(bounds(frame, in_ppb))


def test_milligrams_under_a_header_of_micrograms_are_refused():
    frame = street(10).rename(columns={"nox": "NOx (µg/m³)"})
    model = trained(frame)
    frame["NOx (µg/m³)"] /= 1000
    with pytest.raises(InputError, match=r"another unit.*options\.units"):
        forecast_nox(frame, model)


def test_a_season_that_the_model_has_not_seen_is_a_warning(model):
    assert not any("months" in note for note in forecast_nox(street(), model).notes)
    warnings, august = [], street(9).assign(time=lambda f: f["time"] + pd.Timedelta(days=154))
    forecast = forecast_nox(august, model, progress=Progress(warn=warnings.append))
    assert "months of the year: 8." in warnings[-1] and warnings[-1] in forecast.report().html()


def test_a_frame_without_stations_is_not_named_after_the_table(model):
    forecast = forecast_nox(street(), model)
    assert set(forecast.rows["station"]) == {"Station 1"}
    assert "The table" not in forecast.report().verdict
    assert model.evaluation.verdict in forecast.notes


def test_an_unlikely_unit_is_asked_about():
    frame = street(10).assign(humidity=lambda f: 40 + f["pm10"] / 2)
    with pytest.raises(InputError, match="humidity states no unit"):
        forecast_nox(frame.assign(humidity=frame["humidity"] / 100), trained(frame))


def test_another_clock_is_not_taken_for_the_models():
    frame = street(10)
    local, utc = (
        frame.assign(time=(frame["time"] - pd.Timedelta(hours=back)).astype(str) + offset)
        for back, offset in ((0, "+08:00"), (8, "+00:00"))
    )
    model = trained(local)
    with pytest.raises(InputError, match=r"rush hours at UTC\+0800"):
        forecast_nox(utc, model)
    moved = forecast_nox(utc, model, options=ReadOptions(time_zone="+0800")).rows
    assert moved[BOUNDS].to_numpy() == pytest.approx(bounds(local, model))


def test_another_target_can_draw_on_the_past_of_nox():
    frame = street(10)
    model = trained(frame, target_field="no2")
    assert model.roles.pollutants == ("nox", "co", "pm10")
    assert forecast_nox(frame, model).rows["nox_obs"].tolist() == frame["no2"].tolist()


def test_a_model_of_format_1_also_knows_its_season_and_scale():
    folder = ROOT / "tests" / "released" / "format1"
    frame, path = (
        pd.read_csv(folder / "street.csv", parse_dates=["time"]),
        folder / "nox_recommended.egmodel",
    )
    forecast = forecast_nox(frame, path, limit=100)
    assert "months" not in "".join(forecast.cautions)
    assert forecast.rows["exceed"].between(0, 1).all()
    august = frame.assign(time=frame["time"] + pd.Timedelta(days=154))
    assert "months of the year: 8." in forecast_nox(august, path).cautions[-1]
    frame["nox"] /= 1000
    with pytest.raises(InputError, match="another unit"):
        forecast_nox(frame.rename(columns={"nox": "NOx (µg/m³)"}), path)


def test_a_mistyped_date_does_not_become_the_present(model):
    frame = street(41)
    past, ahead = frame[:960], frame.loc[960:, KNOWN]
    stray = pd.concat([past, past[-1:].assign(time=pd.Timestamp("2025-04-09"))])
    forecast = forecast_nox(stray, model, ahead)
    pd.testing.assert_frame_equal(forecast.rows, forecast_nox(past, model, ahead).rows)
    assert any("2025-04-09" in note for note in forecast.notes)


@pytest.mark.parametrize("hindcast", [False, True])
def test_a_few_hours_ahead_at_one_of_two_stations(hindcast):
    frame = town(13).rename(columns={"no2": "NO2 (ppb)"})
    past = frame[frame["time"] < "2021-03-13"]
    past = past[(past["station"] == "东路") | (past["time"] < "2021-03-09")]
    ahead = frame.loc[288:293, ["station", *KNOWN]]
    forecast = forecast_nox(past, trained(past, target_field="no2"), ahead, hindcast=hindcast)
    last = forecast.daily.iloc[-1]
    assert (last["kind"], last["hours"], last["station"]) == ("forecast", 6, "东路")
    assert pd.isna(last["iaqi"]) and last["peak_level"] >= 1
    assert "no weather ahead for &lt;b&gt;=West" in forecast.report().html()


def test_the_peak_ahead_is_not_an_hour_that_passed_while_the_analyser_was_down(model):
    frame = street(20)
    past, ahead = frame[:-24].copy(), frame[KNOWN][-24:].assign(traffic=frame["traffic"].min())
    past.loc[past.index[-120:], "nox"] = np.nan
    forecast = forecast_nox(past, model, ahead, hindcast=False)
    rows = forecast.rows.set_index("time")["nox_pred"]
    assert len(rows) == 144 and rows.idxmax() < ahead["time"].min()
    assert f"on {rows[-24:].idxmax():%Y-%m-%d %H:%M} (80%" in forecast.report().verdict
    assert "120 hours before the other pollutants" in forecast.cautions[0]
    assert not any("last measured" in c for c in forecast_nox(frame[:-24], model, ahead).cautions)
