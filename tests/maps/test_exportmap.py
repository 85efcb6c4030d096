from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import rasterio
from qgis.core import (
    QgsLayoutExporter,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor, QImage
from shapely import Point, box

from envirogauge.algorithms.i18n import CHINESE_FONTS
from envirogauge.processing.layouts import dates
from envirogauge.processing.layouts.legend import wrap
from envirogauge.processing.styling.labels import text_format
from envirogauge.processing.styling.rasters import RasterClasses
from envirogauge.processing.styling.vectors import Class, Classes, Plain
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import files_in, make_layer, make_raster

RED, GREEN = "#ff0000", "#00ff00"

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def stations(tmp_path):
    """Two stations, sampled on different days: red in January and green in February."""
    places = [Point(500_000, 3_400_000), Point(520_000, 3_410_000)]
    times = pd.to_datetime(["2021-01-03", "2021-01-31", "2021-02-01", "2021-02-09"])
    path = make_layer(
        tmp_path / "s.gpkg", places * 2, station=["甲", "S2"] * 2, time=times, kind=[1, 1, 2, 2]
    )
    classes = [Class(1, "First", RED, 8), Class(2, "Second", GREEN, 8)]
    style = Classes(
        "kind", classes, title="Kinds", caption="Right 83% of the time.", time="time", days=31
    )
    style.apply(QgsVectorLayer(str(path)))
    return path


def colours_on_the_map(picture):
    """The left 70% of the page, which leaves out the legend."""
    image = QImage(str(picture))
    points = [
        (x, y) for x in range(0, int(0.7 * image.width()), 3) for y in range(0, image.height(), 3)
    ]
    return {QColor(image.pixel(*point)).name() for point in points} & {RED, GREEN}


def test_the_page_has_every_part_as_text(stations, tmp_path):
    title = "<b>[% 6*7 %]"
    run("exportmap", LAYERS=[stations], TITLE=title, OUTPUT=tmp_path / "map.svg")
    page = (tmp_path / "map.svg").read_text(encoding="utf-8")
    for text in "6*7", "&lt;b", "Kinds", "Second", "2021-02", "Right 83%", "km", "117°", "甲":
        assert text in page


def test_a_class_name_stays_text_in_the_legend(stations, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(stations), "mine"))
    layer.renderer().updateCategoryLabel(0, "[% 7*191 %]")
    run("exportmap", LAYERS=[layer], OUTPUT=tmp_path / "map.svg")
    page = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert "7*191" in page and ">1337<" not in page
    assert "[%" not in Class(1, "[% 7*191 %]", RED).label  # for the user's own layouts


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_an_atlas_replaces_its_own_pages_and_no_other_file(stations, tmp_path, kind):
    values = {"LAYERS": [stations], "DPI": 50, "OUTPUT": tmp_path / f"map.{kind}"}
    second = tmp_path / f"map_2.{kind}"
    run("exportmap", ATLAS=1, **values)
    assert second.exists()
    run("exportmap", ATLAS=1, LAST_DATE="2021-01-31", **values)
    assert not second.exists()
    second.write_text("Mine.")
    with pytest.raises(QgsProcessingException, match=r"map_2\.... is already there"):
        run("exportmap", ATLAS=1, **values)
    run("exportmap", **values)
    assert second.read_text() == "Mine."


@pytest.mark.parametrize(
    ("paper", "orientation", "size"), [(0, 0, (1169, 826)), (1, 2, (1169, 1653))]
)
def test_paper_sizes(stations, tmp_path, paper, orientation, size):
    picture = tmp_path / "map.png"
    run(
        "exportmap",
        LAYERS=[stations],
        PAPER=paper,
        ORIENTATION=orientation,
        DPI=100,
        OUTPUT=picture,
    )
    assert (QImage(str(picture)).width(), QImage(str(picture)).height()) == pytest.approx(
        size, abs=1
    )


@pytest.mark.parametrize(("last", "colour"), [(None, GREEN), ("2021-01-31", RED)])
def test_one_page_shows_the_latest_round_alone(stations, tmp_path, last, colour):
    run("exportmap", LAYERS=[stations], LAST_DATE=last, DPI=60, OUTPUT=tmp_path / "map.png")
    assert colours_on_the_map(tmp_path / "map.png") == {colour}


def test_a_page_for_each_date_survives_saving_the_project(stations, tmp_path, project):
    run("exportmap", LAYERS=[stations], ATLAS=1, DPI=60, OUTPUT=tmp_path / "map.png")
    assert [colours_on_the_map(p) for p in sorted(tmp_path.glob("*.png"))] == [{RED}, {GREEN}]
    assert project.write(str(tmp_path / "p.qgz")) and project.read(str(tmp_path / "p.qgz"))
    layout = project.layoutManager().layoutByName("Kinds")
    assert layout.atlas().updateFeatures() == 2
    layout.atlas().first()
    QgsLayoutExporter(layout).renderPageToImage(0, dpi=60).save(str(tmp_path / "again.png"))
    assert colours_on_the_map(tmp_path / "again.png") == {RED}


def test_dated_rasters_get_a_page_each_and_no_band_in_the_legend(tmp_path):
    maps = [make_raster(tmp_path / f"{k}.tif", np.full((90, 99), k, "uint8")) for k in (1, 2)]
    for day, path in enumerate(maps, 1):
        classes = [Class(1, "Normal", GREEN), Class(2, "Polluted", RED)]
        style = RasterClasses(
            classes,
            title="Water",
            caption=f"It's scene {day} %]",
            taken=datetime(2021, 5, day + 10, 11),
        )
        style.apply(QgsRasterLayer(str(path)))
    for name in "map.png", "map.svg":
        run("exportmap", LAYERS=maps, ATLAS=1, DPI=60, OUTPUT=tmp_path / name)
    assert [colours_on_the_map(p) for p in sorted(tmp_path.glob("*.png"))] == [{GREEN}, {RED}]
    page = (tmp_path / "map_2.svg").read_text(encoding="utf-8")
    assert page.count("Polluted") == 1 and ">2021-05-12<" in page and "Band" not in page
    assert "scene 2" in page and "scene 1" not in page
    run("exportmap", LAYERS=maps, DPI=60, OUTPUT=tmp_path / "latest.svg")
    assert "scene 2" in (tmp_path / "latest.svg").read_text(encoding="utf-8")

    days = [datetime(2021, 5, 11), datetime(2021, 5, 12)]
    with rasterio.open(maps[0]) as first:
        places, crs = [Point(first.xy(45, 50))] * 2, first.crs
    path = make_layer(tmp_path / "days.gpkg", places, crs=crs, kind=[1, 1], date=days)
    style = Classes("kind", [Class(1, "First", RED)], title="Kinds", time="date")
    style.apply(QgsVectorLayer(str(path)))
    run("exportmap", LAYERS=[maps[0], path], DPI=60, OUTPUT=tmp_path / "earlier.svg")
    assert ">2021-05-11<" in (tmp_path / "earlier.svg").read_text(encoding="utf-8")


def test_a_national_network_has_a_graticule_and_small_markers(tmp_path, project):
    places = [Point(80 + k % 50, 20 + k // 50) for k in range(1500)]
    path = make_layer(tmp_path / "n.gpkg", places, crs="EPSG:4326", kind=[1] * 1500)
    Classes("kind", [Class(1, "First", RED)], title="Kinds").apply(QgsVectorLayer(str(path)))
    run("exportmap", LAYERS=[path], OUTPUT=tmp_path / "map.svg")
    page = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert "100°" in page and "30°" in page
    (layer,) = project.mapLayers().values()
    assert [x.symbol().size() < 2 for x in layer.renderer().categories()] == [True]


def test_web_mercator_is_not_measured_in(tmp_path, project):
    places = [Point(2_300_000, 8_400_000), Point(2_350_000, 8_450_000)]  # twice too large at 60°N
    path = make_layer(tmp_path / "m.gpkg", places, crs="EPSG:3857")
    run("exportmap", LAYERS=[path], DPI=50, OUTPUT=tmp_path / "map.png")
    assert project.layoutManager().layouts()[0].referenceMap().crs().authid() == "EPSG:32634"


@pytest.mark.parametrize("header", ["监测点位", "Site name", "排污口名称", "NAME"])
def test_points_are_named_by_the_headers_that_other_algorithms_know(header, tmp_path):
    places = [Point(500_000, 3_400_000), Point(520_000, 3_410_000)]
    columns = {"owner": ["City", "County"], header: ["Weir", "Ford"]}
    points = make_layer(tmp_path / "points.gpkg", places, **columns)
    run("exportmap", LAYERS=[points], OUTPUT=tmp_path / "map.svg")
    page = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert ">Ford<" in page and ">County<" not in page


def test_a_station_in_two_layers_is_named_once(stations, tmp_path):
    places = [Point(500_000, 3_400_000), Point(520_000, 3_410_000)]
    again = make_layer(tmp_path / "again.gpkg", places, station=["甲", "S2"])
    run("exportmap", LAYERS=[stations, again], OUTPUT=tmp_path / "map.svg")
    assert (tmp_path / "map.svg").read_text(encoding="utf-8").count(">S2<") == 1


@pytest.mark.parametrize(("count", "is_cut"), [(40, False), (400, True)])
def test_a_long_legend_is_whole_or_warned_of(stations, tmp_path, count, is_cut):
    classes = [Class(k, f"Kind {k}", RED) for k in range(count)]
    Classes("kind", classes, title="Kinds").apply(QgsVectorLayer(str(stations)))
    feedback = QgsProcessingFeedback()
    run("exportmap", feedback, LAYERS=[stations], ORIENTATION=2, OUTPUT=tmp_path / "map.svg")
    assert ("legend does not fit" in feedback.textLog()) == is_cut


def test_chinese_words_get_a_chinese_font():
    assert text_format(7, words="断面 1").font().family() in CHINESE_FONTS
    assert text_format(7, words="Bridge 1").font().family() not in CHINESE_FONTS


def test_a_page_for_each_zone_in_one_pdf(stations, tmp_path):
    shapes = [box(x, 3_395_000, x + 10_000, 3_415_000) for x in (495_000, 505_000, 515_000)]
    zones = make_layer(tmp_path / "zones.gpkg", [*shapes, None], name=list("abcd"))
    run("exportmap", LAYERS=[stations], ATLAS=2, ZONES=zones, OUTPUT=tmp_path / "map.pdf")
    assert (tmp_path / "map.pdf").read_bytes().count(b"/Type /Page\n") == 3


def test_the_users_layers_and_layouts_are_left_alone(stations, tmp_path, project):
    mine = project.addMapLayer(QgsVectorLayer(str(stations), "mine"))
    for _ in range(2):
        run("exportmap", LAYERS=[mine], DPI=50, OUTPUT=tmp_path / "map.png")
    assert (mine.name(), mine.labelsEnabled()) == ("mine", False)
    assert [x.name() for x in project.layoutManager().layouts()] == ["Kinds", "Kinds (2)"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ATLAS": 2}, "Choose the zones"),
        ({"FIRST_DATE": "2030-01-01"}, "dates in the chosen period"),
        ({"LAYERS": ["memory://None?field=a:integer"]}, "None of the layers has locations"),
    ],
)
def test_plain_messages(stations, tmp_path, values, message):
    before = files_in(tmp_path).keys()
    with pytest.raises(QgsProcessingException, match=message):
        run("exportmap", **{"LAYERS": [stations], "OUTPUT": tmp_path / "map.pdf"} | values)
    assert files_in(tmp_path).keys() <= before


def test_stragglers_do_not_make_the_latest_date():
    seen = {(datetime(2021, 1, day, 8), place) for day in (1, 2, 3) for place in range(9)}
    spans = dates.spans(seen | {(datetime(2021, 1, 4, 8), 0)})
    assert dates.latest(spans).name == "2021-01-03 08:00"


def test_scenes_keep_their_own_pages_beside_monthly_samples():
    samples = {(datetime(2021, month, 1 + k, 9), k) for month in (5, 6) for k in range(9)}
    scenes = {(datetime(2021, 5, day, 11), None) for day in (3, 23)}
    assert [span.name for span in dates.spans(samples)] == ["2021-05", "2021-06"]
    assert [span.name for span in dates.spans(samples | scenes)] == ["2021-05-03", "2021-05-23"]


def test_wrapping():
    assert wrap("low in phosphorus", 8) == "low in\nphosphorus"
    assert wrap("总磷偏高，氧低", 8) == "总磷偏\n高，氧低"


def printed(tmp_path, layers, **values):
    feedback = QgsProcessingFeedback()
    run("exportmap", feedback, LAYERS=layers, OUTPUT=tmp_path / "map.svg", **values)
    return (tmp_path / "map.svg").read_text(encoding="utf-8"), feedback.textLog()


def graded_stations(tmp_path, period, *dates):
    """Of four stations, the last has no place. Only the second fails class III."""
    rows = pd.DataFrame({"station": ["Clean", "Foul", "Late", "Lost"], "DO": [8, 1, 8, 8]})
    rows = rows.assign(lon=[120, 120.1, 120.2, None], lat=[31, 31.1, 31.05, None])
    rows = pd.concat(rows.assign(date=date) for date in dates)
    if len(dates) > 1:
        rows = rows[(rows.station != "Late") | (rows.date == dates[0])]
    rows.to_csv(tmp_path / "r.csv", index=False)
    run("gradewater", INPUT=tmp_path / "r.csv", PERIOD=period, OUTPUT=tmp_path / "g.gpkg")
    return [tmp_path / "g.gpkg"]


def test_an_atlas_is_framed_by_the_stations_of_its_dates(tmp_path, project):
    layers = graded_stations(tmp_path, 1, "2021-03-05", "2021-04-05")
    for first in "2021-03-01", "2021-04-01":  # the easternmost station ends in March
        printed(tmp_path, layers, ATLAS=1, FIRST_DATE=first, ORIENTATION=2)
    both, april = (
        x.referenceMap().extent().center().x() for x in project.layoutManager().layouts()
    )
    assert both - april == pytest.approx(4770, rel=0.1)  # half of 0.1° at 31°N


def test_a_dated_station_at_the_right_edge_is_named(stations, tmp_path):
    layer = QgsVectorLayer(str(stations))
    name = "The bridge below the eastern treatment works"
    layer.dataProvider().changeAttributeValues({k: {1: name} for k in (2, 4)})
    assert f">{name}<" in printed(tmp_path, [stations])[0]


def test_a_map_says_how_many_stations_it_does_not_draw(tmp_path):
    layers = graded_stations(tmp_path, 1, "2021-03-05", "2021-04-05")
    page, log = printed(tmp_path, layers, EXTENT="119.9,120.05,30.95,31.05 [EPSG:4326]")
    assert "3 of 4 stations are not" in page
    assert "1 without a location, 1 without a value on this date, 1 outside the map" in log


@pytest.mark.parametrize(
    ("period", "name"), [(1, "2021-04"), (2, "2021-Q2"), (3, "2021"), (6, "2021-01~04")]
)
def test_a_map_of_one_period_names_it(tmp_path, period, name):
    assert f">{name}<" in printed(tmp_path, graded_stations(tmp_path, period, "2021-04-05"))[0]


def test_a_directors_map_has_its_imprint_and_names_only_failing_stations(tmp_path):
    layers = graded_stations(tmp_path, 1, "2021-03-05", "2021-04-05")
    imprint = {"ISSUER": "Centre [% 7*191 %]", "APPROVAL_NUMBER": "GS(2021)1号"}
    page, _ = printed(tmp_path, layers, FAILING_ONLY=True, **imprint)
    assert ">Foul<" in page and ">Clean<" not in page
    assert "GS(2021)1" in page and "7*191" in page


def test_picked_areas_lie_over_a_map_that_is_listed_first(tmp_path):
    whole, part = box(500_000, 3_400_000, 520_000, 3_410_000), box(505e3, 3402e3, 510e3, 3408e3)
    layers = make_layer(tmp_path / "a.gpkg", [whole]), make_layer(tmp_path / "b.gpkg", [part])
    Plain(RED, title="All").apply(QgsVectorLayer(str(layers[0])))
    Plain(GREEN, title="Few", picked=True).apply(QgsVectorLayer(str(layers[1])))
    run("exportmap", LAYERS=list(layers), DPI=72, OUTPUT=tmp_path / "map.png")
    assert colours_on_the_map(tmp_path / "map.png") == {RED, GREEN}
