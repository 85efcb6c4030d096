"""The Word bulletin."""

import re
import shutil
import zipfile
from dataclasses import replace

import docx
import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
from docx.shared import Mm, Pt
from qgis.core import QgsProcessingException, QgsVectorLayer
from shapely import box

import envirogauge as eg
from envirogauge.algorithms.progress import SILENT
from envirogauge.algorithms.reports.document import Document, _column_widths
from envirogauge.processing.styling.style import CAPTION
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import make_layer

NAMES = [f"S{number}" for number in range(12)]


def export(month, ammonia):
    """One month as a portal saves it. The last two stations are on a lake."""
    values = {"pH": 7.5, "溶解氧(mg/L)": 8, "高锰酸盐指数(mg/L)": 3.0, "氨氮(mg/L)": ammonia}
    values |= {"总磷(mg/L)": 0.04, "总氮(mg/L)": 1.2, "叶绿素a(ug/L)": 20, "透明度(m)": 0.5}
    return pd.DataFrame(
        {"断面名称": NAMES, "监测时间": f"{month}-05", **values, "站点情况": "正常"}
    )


@pytest.fixture
def centre(tmp_path):
    """A centre's folder of exports, its register and its cities."""
    folder = tmp_path / "exports"
    folder.mkdir()
    export("2020-04", 0.3).to_csv(folder / "2020-04.csv", index=False, encoding="gbk")
    export("2021-03", 0.3).to_excel(folder / "2021-03.xlsx", index=False)
    april = export("2021-04", [2.5, 1.2, 1.2] + [0.3] * 9)
    april.loc[9, "站点情况"], april.loc[8, "pH"] = "维护", 99
    april.to_csv(folder / "2021-04.csv", index=False)
    register = {
        "断面名称": [*NAMES, "never sampled"],
        "城市": ["=甲<市>"] * 6 + ["乙市"] * 7,
        "流域": ["长江流域"] * 5 + ["淮河流域"] * 8,
        "河流名称": ["江"] * 10 + ["湖"] * 3,
        "水体类型": ["河流"] * 10 + ["湖库"] * 3,
        "断面级别": ["国控", "省控"] * 6 + ["国控"],
        "水质目标": "Ⅲ",
        "经度": np.r_[np.linspace(120.1, 121.9, 11), np.nan, 121],
        "纬度": 31.5,
    }
    pd.DataFrame(register).to_csv(tmp_path / "register.csv", index=False)
    squares = [box(120, 31, 121.05, 32), box(121.05, 31, 122, 32)]
    zones = make_layer(tmp_path / "cities.gpkg", squares, 4326, name=["=甲<市>", "乙市"])
    return {"INPUT_FOLDER": folder, "STATIONS": tmp_path / "register.csv", "ZONES": zones}


def text_of(path):
    return "".join(docx.Document(path).element.xpath("//w:t/text()"))


def paragraphs_of(path):
    return [
        "".join(p.xpath(".//w:t/text()")) for p in docx.Document(path).element.xpath("w:body/w:p")
    ]


def tables_of(path):
    grids = [
        [[c.text.lstrip("■\u00a0") for c in row.cells] for row in t.rows]
        for t in docx.Document(path).tables
    ]
    return [pd.DataFrame(rows, columns=header) for header, *rows in grids]


def test_a_folder_and_a_register_give_the_whole_bulletin(centre, tmp_path):
    layers = {"STATIONS_OUT": tmp_path / "s.gpkg", "ZONES_OUT": tmp_path / "z.gpkg"}
    imprint = {"ISSUER": "R&D <centre>", "APPROVAL_NUMBER": "GS(2021)1"}
    run("writebulletin", **centre, **layers, **imprint, OUTPUT=tmp_path / "a.docx")
    lines = paragraphs_of(tmp_path / "a.docx")
    assert lines[:3] == ["Monthly bulletin of surface water quality", "April 2021", "R&D <centre>"]
    assert [line for line in lines if re.match(r"(Annex )?\d\. ", line)] == [
        *("1. Overview", "2. Rivers", "3. Lakes and reservoirs", "4. By city"),
        *("5. Changes at the stations", "6. Ranking", "Annex 1. Method", "Annex 2. Completeness"),
        "Annex 3. Excluded and suspect readings",
    ]
    text = "\n".join(lines)
    for expected in (
        "Overall, April 2021: the water is lightly polluted. Of 11 stations, 72.7% are in",
        "Against March 2021, at the comparable stations (11), quality is much worse",
        "Newly worse than V (1): S0. Newly off target (3): S0, S1, S2.",
        "长江流域 (rivers): the water is moderately polluted.",  # one of five is worse than V
        # The parts are 57.53, 42.09, 57.62, 64.63 and 30.32.
        "The trophic level index is 50.96: lightly eutrophic.",
        "the best is 乙市 and the worst =甲<市>.",
        "Stations not drawn, for lack of a location: 1 of 11. Map approval number: GS(2021)1",
        "Out of service, or no values (1): S9.",
        "Only in the register (1): never sampled.",
    ):
        assert expected in text
    for kind in "Figure", "Table":
        numbers = re.findall(rf"^{kind} (\d+) .*April 2021", text, re.MULTILINE)
        assert numbers == [str(n + 1) for n in range(len(numbers))] and len(numbers) >= 5
    assert tables_of(tmp_path / "a.docx")[-1].to_numpy().tolist() == [
        ["Rows out of service", "1", "1"],
        ["Impossible or unreadable values of pH", "1", "1"],
    ]
    stations = pyogrio.read_dataframe(tmp_path / "s.gpkg", layer=0)
    assert stations["station"][stations["failing"]].tolist() == ["S0", "S1", "S2"]
    zones = pyogrio.read_dataframe(tmp_path / "z.gpkg", layer=0)
    assert zones[["group", "status", "rank"]].to_numpy().tolist() == [
        ["=甲<市>", 3, 2],
        ["乙市", 1, 1],
    ]


def test_next_month_needs_only_the_new_file(centre):
    folder = centre["INPUT_FOLDER"]
    outputs = {"OUTPUT": folder / "a.docx", "BULLETIN": folder / "a.xlsx"}  # among the exports
    run("writebulletin", **centre, **outputs)
    export("2021-05", 0.3).to_csv(folder / "2021-05.csv", index=False)
    run("writebulletin", **centre, **outputs)
    text = "\n".join(paragraphs_of(folder / "a.docx"))
    assert "Overall, May 2021: the water is excellent. Of 12 stations" in text
    assert "Against April 2021, at the comparable stations (11), quality is much better" in text
    assert "Rows without a time" not in text_of(folder / "a.docx")


def assert_agreement(document, workbook):
    """Each row of the document's tables, and each paragraph on a group, is in the workbook."""
    sheets = pd.read_excel(workbook, None, header=1, engine="calamine", dtype=object).values()

    def same(shown, cell):
        if isinstance(cell, str) or pd.isna(cell):
            return shown in ("–", "") if pd.isna(cell) else shown == cell
        scale = 100 if shown.endswith("%") else 1
        return shown != "–" and float(shown.rstrip("%")) == pytest.approx(scale * cell, abs=1e-9)

    for table in tables_of(document):
        if "Stations affected" in table:  # totals of the sheet of what was left out
            left_out = next(sheet for sheet in sheets if "Count" in sheet)
            assert table["Count"].astype(int).sum() == left_out["Count"].sum()
            continue
        table = (
            table.drop(columns="Group") if "Station name" in table and "Group" in table else table
        )
        name = next(column for column in table if column != "Rank")
        rows = pd.concat(sheet for sheet in sheets if set(table) <= set(sheet))
        for _, shown in table.iterrows():
            candidates = rows[rows[name] == shown[name]][list(table)]
            assert any(all(map(same, shown, row)) for row in candidates.to_numpy()), shown
    pasted = " ".join(next(iter(sheets))["Group"].dropna())
    on_groups = [p for p in paragraphs_of(document) if re.search(": the water is|quality is", p)]
    assert on_groups and all(paragraph in pasted for paragraph in on_groups)


def test_every_figure_agrees_with_the_workbook(centre, tmp_path):
    run("writebulletin", **centre, OUTPUT=tmp_path / "a.docx", BULLETIN=tmp_path / "a.xlsx")
    assert_agreement(tmp_path / "a.docx", tmp_path / "a.xlsx")


def test_the_national_files_agree_with_the_workbook_and_with_themselves(data, tmp_path):
    files = [data / "stations" / name for name in ("cnemc_2020_05_08.csv", "cnemc_2021_04.csv")]
    outputs = tmp_path / "a.docx", tmp_path / "a.xlsx"
    eg.write_bulletin(files, outputs[0], "river", workbook=outputs[1], base_period="2020-05")
    assert_agreement(*outputs)
    text = "\n".join(paragraphs_of(outputs[0]))
    assert "巢湖流域 (lakes): the water is lightly polluted." in text
    assert "Against May 2020 (data of 8 May), at the comparable" in text
    assert "浙闽片河流: the water" in text and "浙闽片河流 (" not in text
    assert not re.search(r"better: [^.]*I to III fell|worse: [^.]*I to III rose", text)


def test_a_class_from_half_a_detection_limit_is_marked_wherever_it_is_sent(tmp_path):
    # Mercury's classes III and IV end at 0.1 and 1 µg/L. A's mean is 0.5, or 0 with its results
    # at zero; B is worse than V by its oxygen; C's is 0.45, or still 0.2; D's is 0.27, or 0.02.
    records = pd.DataFrame(
        {
            "station": list("AABBCCDD"),
            "city": list("XXXXYYYY"),
            "date": ["2021-04-05", "2021-04-20"] * 4,
            "DO": [8, 8, 1, 1, 8, 8, 8, 8],
            "Hg (µg/L)": ["<1", "<1", "<1", "<1", "<1", "0.4", "<1", "0.04"],
        }
    )
    outputs = tmp_path / "a.docx", tmp_path / "a.xlsx"
    result = eg.write_bulletin(records, outputs[0], workbook=outputs[1])
    assert result.stations["grade"].tolist() == [4, 6, 4, 4]
    assert result.stations["undetected"].eq("mercury").tolist() == [True, False, False, True]
    caution = "Half the detection limit of mercury sets the class of 2 of the 4 stations."
    text, sheets = text_of(outputs[0]), pd.read_excel(outputs[1], None, engine="calamine")
    assert caution in text.partition("Annex 1")[0] and caution in result.caption
    assert "from half a detection limit: A, D." in text
    assert "The index counts half the detection limit of mercury" in text
    assert sheets["Bulletin"].iloc[:, 0].eq(f"{caution} Their true class may be better.").any()
    assert sheets["By station"].eq("mercury").sum().sum() == 2

    grading = eg.grade_water(records)
    assert grading.frame["undetected"].notna().tolist() == [1, 1, 0, 0, 1, 0, 1, 0]
    grading.report().save(tmp_path / "a.html")
    top = (tmp_path / "a.html").read_text("utf-8").partition("<h2")[0]
    assert caution in top and "4 of the 8 samples" in top
    eg.grade_ppfs(records).report().save(tmp_path / "b.html")
    assert "4 of the 8 samples" in (tmp_path / "b.html").read_text("utf-8").partition("<h2")[0]
    assert "undetected" not in eg.grade_water(records.replace("<1", "<0.04")).frame


def test_a_chinese_bulletin_has_no_english(centre, tmp_path, chinese):
    run("writebulletin", **centre, BULLETIN_PERIOD="2021年1-4月", OUTPUT=tmp_path / "a.docx")
    text = text_of(tmp_path / "a.docx").replace("never sampled", "")
    assert "一、概况" in text and "2021年1—4月" in text
    assert set(re.findall("[A-Za-z]+", text)) <= {"S", "pH", "mg", "L", "GB", "CWQI"}


def test_a_restyled_bulletin_is_the_next_ones_template(centre, tmp_path):
    run("writebulletin", **centre, OUTPUT=tmp_path / "a.docx")
    restyled = docx.Document(tmp_path / "a.docx")
    restyled.styles["Heading 1"].font.size = Pt(30)
    restyled.sections[0].left_margin = Mm(50)
    header = restyled.sections[0].header.paragraphs[0]
    for piece in "Ours, {", "{per", "iod}} and {{other}}":  # as Word splits what one types
        header.add_run(piece)
    restyled.save(tmp_path / "t.docx")
    march = {"BULLETIN_PERIOD": "2021-03", "TEMPLATE": tmp_path / "t.docx"}
    run("writebulletin", **centre, **march, OUTPUT=tmp_path / "b.docx")
    result = docx.Document(tmp_path / "b.docx")
    assert result.styles["Heading 1"].font.size == Pt(30)
    assert result.sections[0].header.paragraphs[0].text == "Ours, March 2021 and {{other}}"
    assert max(shape.width for shape in result.inline_shapes) < Mm(136)
    assert "April" not in text_of(tmp_path / "b.docx")
    with zipfile.ZipFile(tmp_path / "b.docx") as archive:
        assert sum("media/" in name for name in archive.namelist()) <= len(result.inline_shapes)


@pytest.mark.parametrize(
    "typed",
    [("{{issuer}}: {{title}}", "{{ bulletin }}"), ("{{Issuer}}: ｛｛title｝｝", "{{Bulletin}}")],
)
def test_a_letterhead_keeps_what_surrounds_the_bulletin(centre, tmp_path, typed):
    letterhead = docx.Document()
    for text in *typed, "Copies to the bureau.":
        letterhead.add_paragraph(text)
    letterhead.save(tmp_path / "t.docx")
    values = {"TEMPLATE": tmp_path / "t.docx", "ISSUER": "Us", "OUTPUT": tmp_path / "a.docx"}
    run("writebulletin", **centre, **values)
    lines = paragraphs_of(tmp_path / "a.docx")
    assert lines[:2] == ["Us: Monthly bulletin of surface water quality", "1. Overview"]
    assert lines[-1] == "Copies to the bureau."


def test_placeholders_that_nothing_fills_are_named(tmp_path):
    letterhead = docx.Document()
    for text in "{{title}} {{签发人}}", "{{bulletin}}":
        letterhead.add_paragraph(text)
    letterhead.sections[0].footer.paragraphs[0].add_run("{{Date}}")
    letterhead.save(tmp_path / "t.docx")
    warnings = []
    progress = replace(SILENT, warn=warnings.append)
    Document("Title", {}, tmp_path / "t.docx", progress).save(tmp_path / "a.docx")
    assert len(warnings) == 1 and "by hand: date, 签发人. Only title" in warnings[0]


def test_bad_input_is_refused_and_writes_nothing(centre, tmp_path):
    for name in "t.docx", "t.doc":
        shutil.copy(centre["STATIONS"], tmp_path / name)
    outputs = {"OUTPUT": tmp_path / "a.docx", "BULLETIN": tmp_path / "a.xlsx"}
    for values, cause in (
        (centre | {"TEMPLATE": tmp_path / "t.docx"}, "t.docx cannot be read as a template"),
        (centre | {"TEMPLATE": tmp_path / "t.doc"}, "Save it in Word as .docx"),
        (centre | {"GROUP_FIELDS": "城市; nowhere"}, "no column for nowhere"),
        ({}, r"Choose a folder of tables \(INPUT_FOLDER\)"),
    ):
        with pytest.raises(QgsProcessingException, match=cause):
            run("writebulletin", **values, **outputs)
    assert not any(path.exists() for path in outputs.values())


def test_one_station_without_a_place_or_a_past_gives_a_bulletin(tmp_path):
    records = pd.DataFrame({"station": ["A\x07"], "date": "2021-04-05", "DO": 8.0})
    result = eg.write_bulletin(records, tmp_path / "a.docx", workbook=tmp_path / "a.xlsx")
    assert "Its one station is in class I." in result.report().verdict
    assert "There are no records of April 2020 to compare with." in text_of(tmp_path / "a.docx")


def test_the_folder_of_exports_can_be_compared_and_ranked(centre, tmp_path):
    given = {key: centre[key] for key in ("INPUT_FOLDER", "STATIONS")}
    run("comparewater", **given, OUTPUT=tmp_path / "c.csv")
    assert pd.read_csv(tmp_path / "c.csv")["change"].tolist() == [4, 2, 2] + [0] * 8
    run("rankwater", **given, GROUP_FIELD="城市", OUTPUT=tmp_path / "r.csv")
    assert pd.read_csv(tmp_path / "r.csv")["group"][0] == "乙市"
    with pytest.raises(QgsProcessingException, match="Choose a folder"):
        run("rankwater", OUTPUT=tmp_path / "r.csv")


def test_compliance_names_its_stations_where_some_have_no_target(tmp_path):
    records = pd.DataFrame({"station": [*"ABC"], "DO": [8.0, 4, 4], "水质目标": ["Ⅲ", "Ⅲ", None]})
    eg.write_bulletin(records, tmp_path / "a.docx")
    assert "Of the stations that have a target (2), 50.0% meet it." in text_of(tmp_path / "a.docx")


def test_unnamed_lakes_of_several_cities_are_not_averaged(tmp_path):
    """Their mean, 0.22, would make all five worse than V. By shares, one in five is moderate."""
    records = pd.DataFrame(
        {"station": [*"ABCDE"], "城市": [*"甲甲乙丙丁"], "总磷(mg/L)": [0.02] * 3 + [0.06, 0.98]}
    )
    eg.write_bulletin(records, tmp_path / "a.docx", "lake")
    overview = next(line for line in paragraphs_of(tmp_path / "a.docx") if "Overall" in line)
    assert "moderately polluted" in overview and "mean of its stations" not in overview


def test_next_months_map_has_its_own_extent_and_caption(centre, project, tmp_path):
    """The first map's layout holds layers of the file that the second run replaces."""
    output = tmp_path / "s.gpkg"
    given = {"INPUT_FOLDER": centre["INPUT_FOLDER"], "OUTPUT": tmp_path / "a.docx"}
    register = pd.read_csv(centre["STATIONS"]).dropna()
    for month, east, crs in ("2021-03", 0, 4326), ("2021-04", 3, 32651):
        places = gpd.points_from_xy(register["经度"] + east, register["纬度"], crs=4326)
        stations = gpd.GeoDataFrame(register[["断面名称", "水体类型"]], geometry=places)
        stations.to_crs(crs).to_file(path := tmp_path / f"{month}.gpkg")
        given |= {"STATIONS": path, "WATER_BODY": 0, "BULLETIN_PERIOD": month}
        run("writebulletin", **given, STATIONS_OUT=output)
        if not east:
            project.addMapLayer(QgsVectorLayer(str(output), "mine"))
            run("exportmap", LAYERS=[output], DPI=50, OUTPUT=tmp_path / "map.png")
    layers = list(project.mapLayers().values())
    assert len(layers) == 2
    for layer in layers:
        assert layer.extent().xMinimum() == pytest.approx(510_000, abs=1000)  # 123.1°E
        assert "April 2021" in layer.customProperty(CAPTION)


def test_a_crowded_table_wraps_its_phrases_before_it_breaks_a_word():
    header = ["Pollutants", *["On last year"] * 8]
    first, *others = _column_widths(header, [["TP", *["much the same"] * 8]], 9000)
    assert first >= 1200 > max(others)  # twentieths of a point; ten bold letters need 60 points
