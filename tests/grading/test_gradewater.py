"""Samples and means, through Processing."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from shapely import Point, box

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.grading.periods import Period
from envirogauge.algorithms.grading.water import grade_water
from envirogauge.algorithms.tables.water_body import WaterBodies
from envirogauge.benchmarks.accuracy.grading import official_matches
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.helpers import make_layer

MIXED = """
    station,kind,date,lon,lat,TP (mg/L),DO (mg/L)
    A,湖库,2021-01-05,120.1,31.1,0.06,8
    A,,2021-02-05,120.1,31.1,0.06,8
    B,river,2021-01-05,120.9,31.1,0.06,8
"""


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_all_doubtful_units_are_asked_at_once():
    micrograms = pd.DataFrame({"station": ["A", "B"], "NH3-N": [800, 900], "TP": [90, 120]})
    with pytest.raises(InputError, match=r"NH3-N states no unit.*these columns too: TP\."):
        grade_water(micrograms)


def test_the_official_class_is_ours_in_every_row(data, tmp_path):
    matches = official_matches(data / "stations" / "cnemc_2020_05_08.csv", tmp_path)
    assert len(matches) == matches.any(axis=1).sum() == 1439
    assert matches["river"].sum() == 1388


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stations/taihu_hongze_gbk.csv", {}),  # its dates have no year, and need none
        ("stations/qiantang_hourly.csv", {"PERIOD": 4}),
        ("stations/water_info_浙江省.xlsx", {"PERIOD": 5}),
        ("bloom/erie_samples.csv", {"PERIOD": 3, "UNITS": "µg/L"}),
    ],
)
def test_real_tables_give_every_output(data, graded, tmp_path, name, options):
    outputs = {"REPORT": tmp_path / "a.html", "BULLETIN": tmp_path / "a.xlsx"}
    assert graded(data / name, WATER_BODY=1, **options, **outputs)["grade"].notna().mean() > 0.7
    assert all(path.stat().st_size > 5000 for path in outputs.values())


def test_each_row_is_graded_and_says_what_it_lacks(graded):
    out = graded(
        """
        断面名称,grade,pH,溶解氧(mg/L),氨氮(mg/L),总磷(µg/L),总氮(mg/L),站点情况
        001,x,7,8,0.15,200,9,正常
        002,x,7,8,ND,300,9,维护
        003,x,7,8,--,--,--,正常
        004,x,--,--,--,--,9,正常
        005,x,7,4,3,<10,9,正常
        """,
        WATER_BODY=0,
    )
    assert values(out["grade"]) == [3, 4, 1, None, 6]
    assert values(out["grade_name"]) == ["III", "IV", "I", None, "worse than V"]
    assert values(out["pollutants"]) == ["", "TP (0.5)", "", None, "NH3-N (2.0), DO"]
    assert values(out["g_nh3n"]) == [1, 1, None, None, 6]
    assert out["n_used"].tolist() == [4, 4, 2, 0, 4]
    assert out["partial"].tolist() == [False, False, True, True, False]
    assert out["in_service"].tolist() == [True, False, True, True, True]
    assert out["tli"].isna().all()
    assert (out["断面名称"][0], out["grade_in"][0]) == ("001", "x")


def test_the_water_body_is_asked_for_only_with_phosphorus(graded):
    with pytest.raises(QgsProcessingException, match="WATER_BODY"):
        graded(MIXED)
    assert graded("station,DO,TP\nA,5,\n")["grade"].tolist() == [3]


def test_the_water_body_comes_from_a_choice_a_column_or_polygons(graded, tmp_path):
    assert graded(MIXED, WATER_BODY=0)["grade"].tolist() == [2, 2, 2]
    assert graded(MIXED, WATER_BODY=1)["grade"].tolist() == [4, 4, 4]
    assert graded(MIXED, WATER_BODY_FIELD="kind")["grade"].tolist() == [4, 4, 2]
    assert graded(MIXED.replace("kind", "水体类型"))["grade"].tolist() == [4, 4, 2]
    lakes = make_layer(tmp_path / "lakes.gpkg", [box(850_000, 3_400_000, 900_000, 3_500_000)])
    assert graded(MIXED, LAKES=lakes)["limits"].tolist() == ["river", "river", "lake"]
    with pytest.raises(QgsProcessingException, match="these stations: B"):
        graded(MIXED.replace("river", ""), WATER_BODY_FIELD="kind")


def test_stations_give_places_water_bodies_and_targets(graded, tmp_path):
    places = [Point(120, 31), Point(121, 31)]
    columns = {"station": ["B", "A"], "水体类型": ["河流", "水库"], "水质目标": ["Ⅰ类", None]}
    stations = make_layer(tmp_path / "s.gpkg", places, 4326, **columns)
    records = "station,date,TP\nA,2021-01-05,0.06\nB,2021-01-05,0.06\n"
    for period in (0, 1):
        out = graded(records, STATIONS=stations, PERIOD=period)
        assert out.geometry.x.tolist() == [121, 120]
        assert out["grade"].tolist() == [4, 2]
        assert values(out["target"]) == [None, 1]
        assert values(out["exceeded"]) == [None, "TP (2.0)"]
    out = graded(records, STATIONS=stations, TARGET=4, TARGET_FIELD="水质目标")
    assert out["target"].tolist() == [4, 1]
    assert out["compliant"].tolist() == [True, False]


def test_the_trophic_index_converts_chlorophyll(graded):
    header = "station,叶绿素α(mg/L),TP,TN,透明度(cm),CODMn"
    out = graded(f"{header}\nA,0.03,0.1,2,40,5\nB,0.03,0.1,2,,5\n", WATER_BODY=1)
    np.testing.assert_allclose(out["tli"], [59.76, np.nan], atol=0.011)
    assert out["trophic"][0] == "lightly eutrophic"
    assert out["g_tn"].tolist() == [5, 5]


MEANS = """
    station,date,pH,NH3-N,Hg,status
    A,2021-01-05,6.0,0.5,ND,正常
    A,2021-01-05,6.0,0.5,ND,正常
    A,2021-01-20,9.0,1.51,ND,正常
    A,2021-01-25,9.0,9,ND,维护
    A,2021-03-31,7.0,2.5,ND,正常
    A,2022-01-01,7.0,<0.02,ND,正常
    B,2021-01-05,7.0,0.1,0.0004,正常
"""


def test_means_count_each_sample_once_and_are_rounded_half_to_even(graded):
    out = graded(MEANS, PERIOD=1)
    assert out["period"].tolist() == ["2021-01", "2021-03", "2022-01", "2021-01"]
    assert out["n_samples"].tolist() == [2, 1, 1, 1]
    assert out["nh3n"].tolist() == [1.0, 2.5, 0.01, 0.1]  # 1.005 stays in class III
    assert out["ph"][0] == 6  # 6.3 through the hydrogen ions, not 7.5
    assert out["grade"].tolist() == [3, 6, 1, 4]  # B's mercury does not taint A
    assert (out["time"][1], out["until"][1]) == tuple(pd.to_datetime(["2021-03", "2021-04"]))


@pytest.mark.parametrize(
    ("period", "labels", "ammonia"),
    [
        (2, ["2021-Q1", "2022-Q1"], [1.75, 0.01]),
        (3, ["2021", "2022"], [1.75, 0.01]),  # the mean of January's 1.005 and March's 2.5
        (6, ["2021-01~01", "2021-01~03", "2022-01~01"], [1.0, 1.75, 0.01]),
        (4, ["2021-W01", "2021-W03", "2021-W13", "2021-W52"], [0.5, 1.51, 2.5, 0.01]),
        (5, [], [1.13]),
    ],
)
def test_other_periods(graded, period, labels, ammonia):
    out = graded(MEANS, PERIOD=period).query("station == 'A'")
    assert list(out.get("period", [])) == labels
    assert out["nh3n"].tolist() == ammonia


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("station,TN,depth\nA,1,2\n", {}, "no values of any indicator"),
        ("station,TP\nA,45\nB,80\n", {"WATER_BODY": 1}, "UNITS"),
        ("station,DO\nA,5\n", {"PERIOD": 1}, "no column of dates"),
        ("station,time,DO\nA,04-01 08:00,5\n", {"PERIOD": 1}, "YEAR"),
        ("station,date,DO,status\nA,2021-04-01,5,维护\n", {"PERIOD": 1}, "no rows to average"),
        ("date,DO\n2021-04-01,5\n2021-04-01,8\n", {"PERIOD": 1}, "STATION_FIELD"),
        ("station,DO\nA,5\n", {"GROUP_FIELD": "nowhere"}, "no column for nowhere"),
    ],
)
def test_what_cannot_be_graded_is_refused_plainly(graded, tmp_path, text, options, cause):
    with pytest.raises(QgsProcessingException, match=cause) as error:
        graded(text, **options)
    assert "Traceback" not in str(error.value)
    assert not (tmp_path / "out.gpkg").exists()


@pytest.mark.parametrize(("period", "start"), [(0, "date"), (1, "time")])
def test_the_layer_is_styled_and_dated(graded, tmp_path, period, start):
    graded(MIXED, WATER_BODY=0)
    options = {"WATER_BODY": 0, "PERIOD": period, "OUTPUT": "memory:"}
    layer = run("gradewater", INPUT=tmp_path / "records.csv", **options)["OUTPUT"]
    labels = [category.label() for category in layer.renderer().categories()]
    assert (labels[2], labels[-1]) == ("III (good)", "No data")
    assert layer.temporalProperties().isActive()
    assert layer.temporalProperties().startField() == start


@pytest.mark.parametrize("extension", ["gpkg", "shp", "csv", "xlsx"])
def test_an_output_can_be_graded_again(graded, tmp_path, extension):
    graded(MIXED, WATER_BODY=0)
    first = tmp_path / f"first.{extension}"
    run_as_task("gradewater", INPUT=tmp_path / "records.csv", WATER_BODY=0, PERIOD=1, OUTPUT=first)
    assert graded(first, WATER_BODY=1)["grade"].tolist() == [4, 4, 4]
    assert graded(first, WATER_BODY=1, PERIOD=3)["n_samples"].tolist() == [2, 1]
    assert graded(first, "gradeppfs", WATER_BODY=1)["sf_class"].tolist() == [4, 4, 4]


def test_a_memory_layer_in_and_out(graded, tmp_path):
    graded(MIXED, WATER_BODY=0)
    first = run("gradewater", INPUT=tmp_path / "records.csv", WATER_BODY=0, OUTPUT="memory:")
    second = run("gradewater", INPUT=first["OUTPUT"], WATER_BODY=1, OUTPUT="memory:")
    assert [(f["grade_in"], f["grade"]) for f in second["OUTPUT"].getFeatures()] == [(2, 4)] * 3


def test_rows_without_station_names(graded, tmp_path):
    one_station = "date,DO\n2021-04-01,5\n2021-04-02,8\n"
    assert graded(one_station, PERIOD=1)["do"].tolist() == [6.5]
    several = "date,DO,zone\n2021-04-01,5,a\n2021-04-01,8,b\n"
    assert graded(several, PERIOD=1, GROUP_FIELD="zone")["station"].tolist() == ["a", "b"]
    graded(several, REPORT=tmp_path / "a.html")
    assert "Of 2 samples" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_times_with_an_offset_keep_their_own_month(graded):
    text = "station,time,lon,lat,DO\nA,2021-04-01T02:00+08:00,120,31,5\n"
    assert graded(text, PERIOD=1)["period"].tolist() == ["2021-04"]
    assert graded(text)["time"].tolist() == [pd.Timestamp("2021-04-01 02:00")]


def test_means_that_the_standard_does_not_round_have_three_decimals():
    frame = pd.DataFrame({"site": "A", "chla": [10, 10, 11], "secchi": [1, 1, 2]})
    frame = frame.assign(tp=0.05, tn=1.0, codmn=4.0)
    means = grade_water(frame, WaterBodies(lake=True), period=Period.WHOLE).frame
    assert means.loc[0, ["chla", "secchi"]].tolist() == [10.333, 1.333]


def test_python_callers_give_plain_values_and_read_their_own_arguments_in_errors():
    records = pd.DataFrame({"station": "A", "date": ["04-01", "04-02"], "TP": [0.06, np.nan]})
    with pytest.raises(InputError, match=r"\(water\).*\(water\.field\)"):
        grade_water(records)
    with pytest.raises(InputError, match=r"\(period\) must be one of: sample, month"):
        grade_water(records, "lake", period="fortnight")
    grading = grade_water(records, "lake", period="whole")
    assert grading.frame["grade"].tolist() == [4]
    assert len(repr(grading)) < 200
    with pytest.raises(InputError, match=r"\(bulletin_period\)"):
        grade_water(records.assign(date="2021-04-01"), "river", bulletin_period="1999").report()
    assert "1 row has no indicator" in " ".join(grade_water(records, "river").notes)
