import traceback

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from envirogauge.algorithms.air.traffic import count_traffic
from envirogauge.algorithms.errors import InputError
from envirogauge.scripts.headless import run
from envirogauge.tests.air.streets import saved

CAPTURES = [
    ("08:00:05", "北", "浙A0TEST1"),
    ("08:00:07", "北", "浙A·0test1"),  # the same vehicle again
    ("08:00:30", "北", "无牌"),
    ("08:00:31", "北", "无牌"),  # another one that was not read
    ("08:00:59", "南", "浙A0TEST2"),
    ("08:01:01", "南", "浙A0TEST2"),  # again, across the minute
    ("08:03:00", "北", "浙A0TEST1"),  # it has come round the block
    ("08:03:10", "南", "浙A0TEST3"),
]
START = pd.Timestamp("2016-06-01 08:00")


@pytest.fixture
def captures():
    rows = [(f"2016-06-01 {time}", place, plate) for time, place, plate in CAPTURES]
    return pd.DataFrame(rows, columns=["抓拍时间", "卡口名称", "号牌号码"])


def series(count, step="min", **columns):
    return pd.DataFrame(
        {"time": pd.date_range(START, periods=count, freq=step), "co": 1.0, **columns}
    )


def test_a_hand_count(captures):
    result = count_traffic(captures)
    assert result.report().verdict.startswith("6 vehicles were counted and 2 repeated")
    counts = result.rows
    assert counts["station"].tolist() == ["北"] * 4 + ["南"] * 4
    assert counts["traffic"].tolist() == [3, 0, 0, 1, 1, 0, 0, 1]
    assert counts["time"][3] == pd.Timestamp("2016-06-01 08:03")
    assert count_traffic(captures, minutes=30, repeat_seconds=0).rows["traffic"].tolist() == [5, 3]


def test_cameras_find_their_stations_however_spelled_and_the_rest_are_counted(captures):
    names = ["north gate", "North Gate ", "NORTH GATE", "North Gate", *["Quay"] * 4]
    captures = captures.drop(columns="卡口名称").assign(Camera=names).drop(index=1)
    sites = pd.concat([series(2, station=name) for name in ("North Gate", "Park")])
    result = count_traffic(captures, sites)
    assert result.rows["traffic"].iloc[0] == 3
    assert any("1 camera bears the name of no station" in note for note in result.notes)


def test_both_directions_count_for_a_single_station(captures, tmp_path):
    sources = (
        saved(captures, tmp_path / "a.csv", encoding="gbk"),
        saved(series(5), tmp_path / "b.csv"),
    )
    run("counttraffic", INPUT=sources[0], SERIES=sources[1], OUTPUT=tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert list(out) == ["time", "co", "traffic"]
    np.testing.assert_equal(out["traffic"].to_numpy(), [4, 0, 0, 2, np.nan])


def test_stations_match_by_name_at_the_step_of_the_series(captures):
    both = pd.concat([series(2, "h", station=name) for name in ("南", "北", "东")])
    counts = count_traffic(captures, both).rows["traffic"]
    assert counts.fillna(-1).tolist() == [2, -1, 4, -1, -1, -1]
    with pytest.raises(InputError, match="name none of the stations"):
        count_traffic(captures.drop(columns="卡口名称"), both)
    with pytest.raises(InputError, match="no time in common"):
        count_traffic(captures, series(3).assign(time=lambda s: s["time"] + pd.Timedelta(days=9)))


def test_offsets_are_aligned(captures):
    utc = captures.assign(抓拍时间=captures["抓拍时间"].str.replace(" 08", "T00") + "Z")
    local = series(4).assign(time=lambda s: s["time"].astype(str) + "+08:00")
    assert count_traffic(utc, local).rows["traffic"].tolist() == [4, 0, 0, 2]


def test_an_outage_is_not_an_empty_road():
    times = START + pd.to_timedelta([5, 125, 720], "min")
    counts = count_traffic(pd.DataFrame({"time": times, "plate": list("abc")}), minutes=60).rows
    assert counts["traffic"].fillna(-1).tolist() == [1, 0, 1, *[-1] * 9, 1]


@given(st.lists(st.tuples(st.integers(1, 600), st.sampled_from("abc")), min_size=1, max_size=30))
def test_counts_against_a_loop(rows):
    last, expected = {}, 0
    for second, plate in sorted(rows):
        expected += second - last.get(plate, -999) > 60
        last[plate] = second
    frame = pd.DataFrame(
        [(START + pd.Timedelta(seconds=s), p) for s, p in rows], columns=["time", "plate"]
    )
    assert count_traffic(frame).rows["traffic"].sum() == expected


def slipped(frame, column):
    frame.loc[3, column] = "浙A0TEST9"
    return frame


@pytest.mark.parametrize(
    ("change", "options", "header", "works"),
    [
        (lambda f: f, {}, True, True),
        (lambda f: f.set_axis(["time", "station", "thing"], axis=1), {}, True, True),
        (lambda f: f.drop(columns="卡口名称").set_axis(["time", "car_id"], axis=1), {}, True, True),
        (lambda f: slipped(f, "抓拍时间"), {}, True, None),
        (lambda f: slipped(f, "卡口名称"), {}, True, False),
        (lambda f: f, {"STATION_FIELD": "号牌号码"}, True, False),
        (lambda f: f, {"TIME_FIELD": "号牌号码"}, True, False),
        (lambda f: f, {"PLATE_FIELD": "absent"}, False, False),
        (lambda f: f, {}, False, None),
    ],
)
def test_no_plate_reaches_an_output_a_log_or_an_error(
    captures, tmp_path, change, options, header, works
):
    source, log = (
        saved(change(captures), tmp_path / "in.csv", header=header),
        QgsProcessingFeedback(),
    )
    try:
        run("counttraffic", log, INPUT=source, OUTPUT=tmp_path / "out.csv", **options)
        said = (tmp_path / "out.csv").read_text("utf-8")
    except QgsProcessingException as error:
        said = "".join(traceback.format_exception(error, limit=0))
    assert works in (None, (tmp_path / "out.csv").exists())
    assert "0test" not in (said + log.textLog()).lower()


def test_plates_in_a_series_are_not_passed_on(captures, tmp_path):
    source = saved(series(5, 车牌="浙A0TEST1"), tmp_path / "in.csv")
    outputs = {"OUTPUT": tmp_path / "out.csv", "REPORT": tmp_path / "out.html"}
    run("repairseries", INPUT=source, **outputs)
    assert all("0TEST" not in path.read_text("utf-8") for path in outputs.values())
    assert "车牌" not in count_traffic(captures, source).rows
