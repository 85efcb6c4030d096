"""Through Processing: importtable, and tables as QGIS hands them over."""

import pandas as pd
import pyogrio
import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.progress import SILENT
from envirogauge.algorithms.tables.importing import import_tables
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.processing import tables
from envirogauge.processing.layers import layer_source
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.helpers import files_in
from envirogauge.tests.tables.making import content, listed, saved, workbook

MESSY = (
    "省份,断面名称,监测时间,水质类别,总磷(μg/L),氨氮(mg/L),Zn,浊度,粪大肠菌群,Urea,站点情况,经度,纬度\n"
    "湖南,江口,2021-04-13 08:00+08:00,Ⅲ,<10,40,50,x,>24000,bdl,正常,112,27\n"
    "福建,江口,2021-04-13 08:00+08:00,劣Ⅴ,未检出,70765,20,3,200,4,维护,119,25\n"
    "福建,=1+1,*,,30,55,ND,4,,6,正常,,\n"
    "福建,001,2021-04-14 08:00+08:00,2,40,--,30,5,,8,正常,119.5,25\n"
)


@pytest.mark.parametrize("suffix", ["gpkg", "csv", "xlsx", "shp"])
def test_an_imported_table_reads_back_the_same(tmp_path, suffix):
    source = saved(tmp_path, MESSY, encoding="gbk")
    first, second = (tmp_path / f"{name}.{suffix}" for name in ("first", "second"))
    run("importtable", INPUT=[source], OUTPUT=first)
    run("importtable", INPUT=[first], OUTPUT=second)
    expected = content(read_table(source))
    assert expected["tp"] == ([0.005, 0.015, 0.03, 0.04], [2, 3, 0, 0], "mg/L")
    assert content(read_table(first)) == expected
    assert content(read_table(second)) == expected


def test_units_given_twice_convert_once(tmp_path):
    options = ReadOptions(units="TP=µg/L")
    once = import_tables([saved(tmp_path, "site,TP\nA,50\n")], options).frame
    assert import_tables([once], options).frame.tp.tolist() == [0.05]


def test_files_and_sheets_merge_with_their_stations(tmp_path):
    header = ["站点", "日期", "总磷(mg/L)"]
    book = workbook(
        tmp_path / "b.xlsx",
        april=[header, [1, "2021年4月1日", 0.1]],
        may=[header, ["<b>", "2021年5月1日", "0.02L"]],
        notes=[["说明"], ["内部资料"]],
    )
    text = saved(tmp_path, "site;date;TP (µg/L);DO\n2;13.06.2021;52,5;7,5\n")
    sites = saved(
        tmp_path, "site\tlon\tlat\ttype\n001\t120\t31\ta\n002\t121\t32\tb\n", "s.txt", "utf-16"
    )
    output, report = tmp_path / "out.gpkg", tmp_path / "out.html"
    run_as_task("importtable", INPUT=[book, text], STATIONS=sites, OUTPUT=output, REPORT=report)
    frame = pyogrio.read_dataframe(output, layer="out")
    assert listed(frame.station) == ["1", "<b>", "2"]
    assert frame.time.dt.month.tolist() == [4, 5, 6]
    assert listed(frame.tp) == [0.1, 0.01, 0.0525]
    assert listed(frame.tp_flag.fillna("")) == ["", "below", ""]
    assert listed(frame.geometry.x) == [120, None, 121]
    assert listed(frame.source) == ["b.xlsx [april]", "b.xlsx [may]", "t.csv"]
    page = report.read_text("utf-8")
    assert "&lt;b&gt;" in page
    assert "converted from µg/L to mg/L" in page


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ("site,TP\nA,50", "site,TP\nB,0.1", "UNITS"),
        ("site,NOx (ppb)\nA,50", "site,NOx (µg/m3)\nB,90", "cannot be merged"),
        ("time,TP\n2021-04-01T08:00Z,1", "time,TP\n2021-04-01 08:00,1", "TIME_ZONE"),
        ("time,TP\n2021-04-01,1", "time,TP\n04-02 08:00,1", "YEAR"),
    ],
)
def test_tables_that_cannot_merge_leave_nothing(tmp_path, one, other, message):
    files = [saved(tmp_path, one, "a.csv"), saved(tmp_path, other, "b.csv")]
    before = files_in(tmp_path)
    with pytest.raises(QgsProcessingException, match=message):
        run("importtable", INPUT=files, OUTPUT=tmp_path / "out.gpkg")
    assert files_in(tmp_path) == before


def test_plates_become_numbers(tmp_path):
    text = "time,车牌号\n2021-04-01 08:00,苏B1\n2021-04-01 08:01,苏B2\n2021-04-01 08:02,苏B1\n"
    assert import_tables([saved(tmp_path, text)]).frame.plate.tolist() == [1, 2, 1]


@pytest.mark.parametrize(
    ("name", "rows"),
    {
        "stations/cnemc_2020_05_08.csv": 1901,
        "stations/cnemc_2021_04.csv": 46183,
        "stations/qiantang_hourly.csv": 8478,
        "stations/taihu_hongze_gbk.csv": 2052,
        "stations/water_info_江苏省.xlsx": 58,
        "stations/water_info_浙江省.xlsx": 47,
        "bloom/erie_samples.csv": 1668,
        "bloom/erie_monthly.csv": 378,
        "air/marylebone.csv": 65533,
        "basins/mersey/mersey_EA_chemistry.csv": 70,
        "basins/mersey/mersey_watersheds_ea.csv": 70,
    }.items(),
)
def test_real_tables_import_as_they_are(data, name, rows):
    imported = import_tables([data / name], ReadOptions(year=2021))
    assert len(imported.frame) == rows
    assert content(imported.table) == content(imported.parts[0])


def test_real_chemistry_joins_its_catchments(data):
    folder = data / "basins" / "mersey"
    table = read_table(
        folder / "mersey_EA_chemistry.csv", stations=folder / "mersey_watersheds_ea.csv"
    )
    areas = (
        pd.read_csv(folder / "mersey_watersheds_ea.csv", dtype={"EA_ID": str})
        .set_index("EA_ID")
        .area
    )
    assert table.variable("area").values == pytest.approx(areas[listed(table.stations())])


def test_real_values_equal_a_plain_reading(data):
    path = data / "stations" / "cnemc_2020_05_08.csv"
    plain, ours = pd.read_csv(path, na_values="--"), import_tables([path]).frame
    assert ours.nh3n.equals(plain["氨氮(mg/L)"])
    assert ours.chla.sum() == pytest.approx(1000 * plain["叶绿素α(mg/L)"].sum())
    assert ours.grade.count() == 1439


ROWS = (
    "断面,总磷(μg/L),东,北\n甲,<10,500000,3400000\n\n乙,50,500100,3400000\n丙,70,500200,3400000\n"
)


@pytest.fixture
def as_table():
    """Reads a parameter's value as an algorithm would. Layers stay in the project meanwhile."""
    project, context = QgsProject(), QgsProcessingContext()
    context.setProject(project)
    definition = tables.table("INPUT", "Table", "Help")

    def read(value, selected=False):
        if isinstance(value, QgsVectorLayer):
            project.addMapLayer(value)
            value = QgsProcessingFeatureSourceDefinition(value.id(), selected)
        assert definition.clone().checkValueIsAcceptable(value, context)
        return read_table(layer_source(definition, {"INPUT": value}, context, SILENT))

    yield read
    project.clear()


def pairs(table):
    return dict(zip(table.stations(), table.variable("tp").values, strict=True))


@pytest.mark.parametrize(
    ("name", "encoding"), [("t.csv", "utf-16"), ("t.txt", "gbk"), ("t.xls", "utf-8")]
)
def test_files_that_qgis_cannot_read_reach_the_reader(tmp_path, as_table, name, encoding):
    table = as_table(str(saved(tmp_path, "标题\n" + ROWS, name, encoding)))
    assert pairs(table) == {"甲": 0.005, "乙": 0.05, "丙": 0.07}


def test_a_garbled_layer_keeps_its_selection_and_its_field_list(tmp_path, as_table):
    layer = QgsVectorLayer(str(saved(tmp_path, ROWS, encoding="gbk")), "t")
    layer.selectByIds([2, 3])
    table = as_table(layer, selected=True)
    assert pairs(table) == {"乙": 0.05, "丙": 0.07}
    assert table.header(layer.fields().names()[1]) == "总磷(μg/L)"


def test_a_filtered_sheet_under_a_title(tmp_path, as_table):
    rows = [["标题"], [], *(line.split(",") for line in ROWS.splitlines())]
    path = workbook(tmp_path / "t.xlsx", other=[["断面", "总磷"], ["丁", 1]], data=rows)
    layer = QgsVectorLayer(f"{path}|layername=data", "t")
    layer.setSubsetString("Field1 = '乙'")
    assert pairs(as_table(layer)) == {"乙": 0.05}


def test_a_delimited_text_layer_brings_its_points(tmp_path, as_table):
    address = saved(tmp_path, "标题\n" + ROWS, "表 1.csv").as_uri()
    address += "?type=csv&skipLines=1&xField=东&yField=北&crs=EPSG:32650"
    layer = QgsVectorLayer(address, "t", "delimitedtext")
    layer.selectByExpression("东 <> 500100")
    table = as_table(layer, selected=True)
    assert pairs(table) == {"甲": 0.005, "丙": 0.07}
    assert (table.located().crs.to_epsg(), table.located().geometry[1].x) == (32650, 500200)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_unsaved_edits_are_used_or_refused(tmp_path, as_table, encoding):
    layer = QgsVectorLayer(str(saved(tmp_path, ROWS, encoding=encoding)), "t")
    layer.startEditing()
    layer.changeAttributeValue(2, 1, "90")
    layer.deleteFeature(3)
    if encoding == "utf-8":
        assert pairs(as_table(layer)) == {"甲": 0.005, "乙": 0.09}
    else:
        with pytest.raises(InputError, match="unsaved edits"):
            as_table(layer)
