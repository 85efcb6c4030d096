"""Folders, sheets and stacked blocks as one table; years from names; encodings."""

import random

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
from qgis.core import QgsProcessingException

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.reports.page import Report
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.tables.reports.reading import add_reading
from envirogauge.scripts.headless import run
from envirogauge.tests.tables.making import listed, read, rows, saved, told, workbook


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "月报").mkdir()
    saved(path, "断面,时间,总磷(mg/L)\n甲,04-02 08:00,0.05\n", "浙江202104.csv", "gbk")
    saved(path, "site,time,TP (µg/L)\n甲,04-02 08:00,350\n", "浙江202204.csv")
    saved(path, "site,lon,lat\n甲,120,30\n", "stations.csv")
    return path


@pytest.mark.parametrize("year", [None, 2021])
def test_a_folder_takes_each_year_from_its_file(folder, year):
    table = read_table(folder, ReadOptions(year=year))
    assert rows(table) == [
        ("甲", "2021-04-02 08:00", {"tp": 0.05}),
        ("甲", "2022-04-02 08:00", {"tp": 0.35}),
    ]
    assert "hold no samples: stations.csv" in told(table)


def test_a_folder_through_processing(folder, tmp_path):
    graded, imported = tmp_path / "graded.gpkg", tmp_path / "imported.gpkg"
    run("gradewater", INPUT=str(folder), WATER_BODY=0, STATION_FIELD="断面", OUTPUT=graded)
    assert pyogrio.read_dataframe(graded, layer="graded").grade.tolist() == [2, 5]
    run("importtable", INPUT_FOLDER=folder, OUTPUT=imported)
    assert pyogrio.read_dataframe(imported, layer="imported").tp.tolist() == [0.05, 0.35]


@pytest.mark.parametrize(
    ("name", "given", "years"),
    [
        ("2022年1月.csv", None, [2021, 2022]),
        ("data_2021-12.csv", None, [2021, 2022]),
        ("data_2021-12.csv", 2015, [2015, 2016]),
        ("2019-2021.csv", None, None),
        ("site2001A.csv", None, None),
    ],
)
def test_the_year_in_a_name(tmp_path, name, given, years):
    path = saved(tmp_path, "time,pH\n12-31 20:00,7\n01-01 00:00,7\n", name)
    table = read_table(path, ReadOptions(year=given))
    if years:
        assert table.times().dt.year.tolist() == years
    else:
        with pytest.raises(InputError, match="YEAR"):
            table.times()


def test_a_workbook_gives_its_samples_and_not_its_summaries(tmp_path):
    header = ["点位", "总磷"]
    path = workbook(
        tmp_path / "t.xlsx",
        各项最大值=[["点位", "总磷", "氨氮"], ["甲", 0.9, 3]],
        枯水期=[header, ["甲", 0.1]],
        丰水期=[header, ["甲", 0.3]],
        作图=[["时段", "总磷", "总氮"], ["枯", 0.1, 2]],
        旧表头=[header, ["位置", "磷的含量"]],
    )
    table = read_table(path)
    assert rows(table) == [("甲", None, {"tp": 0.1}), ("甲", None, {"tp": 0.3})]
    assert "各项最大值, 作图, 旧表头" in told(table)


@pytest.mark.parametrize(
    ("names", "stations"), [(["东桥", "西桥"], ["东桥", "西桥"]), (["6月", "7月"], [None, None])]
)
def test_sheets_named_after_stations_or_periods(tmp_path, names, stations):
    sheets = {name: [["日期", "总磷"], [f"2022-0{6 + k}-09", 0.1]] for k, name in enumerate(names)}
    table = read_table(workbook(tmp_path / "t.xlsx", **sheets))
    assert [station for station, *_ in rows(table)] == stations


def test_laboratory_reports_over_several_sheets(tmp_path):
    def page(title, *results):
        return [
            title,
            ["检测项目", "单位", "检测结果"],
            *([name, "mg/L", v] for name, v in results),
        ]

    path = workbook(
        tmp_path / "t.xlsx",
        Sheet1=page(["采样点位：东桥  采样日期：2022-06-09"], ("总磷", 0.1), ("氨氮", 0.4)),
        Sheet2=page(["续表"], ("锌", "0.05L"), ("溶解氧", 6)),
        Sheet3=page(["采样点位：西桥  采样日期：2022-06-10"], ("总磷", 0.3), ("氨氮", 1.2)),
    )
    assert rows(read_table(path)) == [
        ("东桥", "2022-06-09 00:00", {"tp": 0.1, "nh3n": 0.4, "zn": 0.025, "do": 6}),
        ("西桥", "2022-06-10 00:00", {"tp": 0.3, "nh3n": 1.2}),
    ]


BLOCKS = (
    "Daily report\nQuay\ndate,hour,NO2,O3\n2022-06-09,1,11,60\n\n"
    "Daily report\nRing Road\ndate,hour,O3,NO2\n2022-06-09,1,20,75\n"
)


@pytest.mark.parametrize("as_workbook", [False, True])
def test_stacked_blocks_keep_their_stations_and_their_own_headers(tmp_path, as_workbook):
    cells = [line.split(",") for line in BLOCKS.splitlines()]
    path = workbook(tmp_path / "t.xlsx", data=cells) if as_workbook else saved(tmp_path, BLOCKS)
    assert rows(read_table(path)) == [
        ("Quay", "2022-06-09 01:00", {"no2": 11, "o3": 60}),
        ("Ring Road", "2022-06-09 01:00", {"no2": 75, "o3": 20}),
    ]


def test_the_lines_above_a_header_place_its_station(tmp_path):
    table = read(
        tmp_path, "Site Name,Quay\nLatitude,53.5\nLongitude,-3\ndate,NO2,O3\n2022-06-09,1,2\n"
    )
    assert (table.stations()[0], table.places.x[0], table.places.y[0]) == ("Quay", -3, 53.5)


def test_stations_side_by_side(tmp_path):
    text = (
        "Site Name,,Quay,,Ring Road,\nLatitude,,53.5,,53.6,\nLongitude,,-3,,-2.9,\n"
        "Date,Time,Ozone,Status,Ozone,Status\n2022-06-09,05:00,60,V ugm-3,20,V ugm-3\n"
    )
    table = read(tmp_path, text)
    assert rows(table) == [
        ("Quay", "2022-06-09 05:00", {"o3": 60}),
        ("Ring Road", "2022-06-09 05:00", {"o3": 20}),
    ]
    assert table.places.y.tolist() == [53.5, 53.6]


def test_a_file_without_a_header_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no header"):
        read(tmp_path, "Weir,2022-06-09,7.5\nMill,2022-06-10,6\n")


@pytest.mark.parametrize(
    ("encoding", "text", "station"),
    [
        ("big5", "測站名稱,pH,總磷\n關渡大橋,7,0.2\n", "關渡大橋"),
        ("cp949", "측정소명,측정일시,pH\n솔밭,20220609,7\n", "솔밭"),
        ("cp1251", "Пункт наблюдения,pH\nМост,7\n", "Мост"),
    ],
)
def test_another_encoding_is_asked_for(tmp_path, encoding, text, station):
    path = saved(tmp_path, text, encoding=encoding)
    with pytest.raises(InputError, match=r"options\.encoding"):
        read_table(path)
    options = ReadOptions(encoding=encoding, columns="Пункт наблюдения=station")
    assert listed(read_table(path, options).stations()) == [station]
    assert listed(read_table(saved(tmp_path, text), options).stations()) == [station]
    with pytest.raises(InputError, match="does not know “klingon”"):
        read_table(saved(tmp_path, text, encoding=encoding), ReadOptions(encoding="klingon"))


def test_valid_utf8_is_never_garbled(tmp_path):
    rng = random.Random(0)
    for _ in range(60):
        name = "A" + "".join(rng.choices("高河桥口湖闸村渭éñøßğΩЖ물", k=rng.randint(1, 2)))
        text = "site,pH\n" + "B,7\n" * rng.choice([0, 5, 400]) + f"{name},7\n"
        assert read(tmp_path, text).stations().iloc[-1] == name


def test_gbk_that_begins_late_in_a_long_file(tmp_path):
    path = saved(tmp_path, "site,pH\n" + "B,7\n" * 100_000 + "太湖湖心,7\n", encoding="gbk")
    assert read_table(path).stations().iloc[-1] == "太湖湖心"


def test_a_shapefile_whose_field_name_was_cut_in_mid_character(tmp_path):
    frame = gpd.GeoDataFrame(
        {"站点名x": ["东桥"], "pH": [7.0]}, geometry=gpd.points_from_xy([1], [2])
    )
    frame.set_crs(4326).to_file(tmp_path / "t.shp", encoding="utf-8")
    table = tmp_path / "t.dbf"
    table.write_bytes(table.read_bytes().replace("站点名x".encode(), "断面名称".encode()[:10]))
    assert rows(read_table(tmp_path / "t.shp")) == [("东桥", None, {"ph": 7})]


def test_the_only_sheet_of_samples_is_read_whatever_its_name(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", 说明=[["事项"], ["内部"]], 统计表=[["断面", "总磷"], ["甲", 0.1]]
    )
    assert rows(read_table(path)) == [("甲", None, {"tp": 0.1})]


def test_an_output_never_replaces_a_table_of_the_folder(folder):
    before = (target := folder / "浙江202204.csv").read_bytes()
    with pytest.raises(QgsProcessingException):
        run("importtable", INPUT_FOLDER=folder, OUTPUT=target)
    with pytest.raises(QgsProcessingException):
        run("gradewater", INPUT=str(folder), WATER_BODY=0, OUTPUT=target)
    assert target.read_bytes() == before


def test_a_merged_table_calls_only_unstated_units_assumed():
    first = pd.DataFrame({"station": ["A"], "TP (mg/L)": [0.1], "TN (mg/L)": [1.0]})
    second = pd.DataFrame({"station": ["B"], "TP (mg/L)": [0.2], "TN": [2.0]})
    table, report = read_table([first, second]), Report("Title", "Verdict")
    table.variables(["tp", "tn"])
    add_reading(report, table)
    assert report.html().count("(assumed)") == 1 and "Not recognised" not in report.html()


def test_a_note_that_many_files_share_is_told_once(tmp_path):
    for day in range(1, 7):
        unit = "µg/L" if day < 6 else "mg/L"
        text = f"station,date,TP ({unit}),pH\nA,2021-05-0{day},40,{7 if day > 1 else 77}\n"
        (tmp_path / f"{day}.csv").write_text(text, "utf-8")
    shared, own = told(read_table(tmp_path)).splitlines()
    assert shared.startswith("1.csv, 2.csv, 3.csv and 2 more: TP (µg/L) was converted")
    assert own.startswith("1.csv: pH: impossible")
