"""What all algorithms share, tried on a small one that copies a layer."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from shapely import Point

from envirogauge.algorithms.errors import CancelledError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.samples.notice import write_notice
from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.processing.delivery.geopackage import put_layer
from envirogauge.processing.styling.stacking import POINTS
from envirogauge.processing.styling.style import CAPTION
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.delivery.trial import appending, release
from envirogauge.tests.helpers import files_in, make_layer


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "out.geojson"])
def test_a_file_opened_later_is_styled(points, tmp_path, name):
    run("trial:copy", INPUT=points, OUTPUT=tmp_path / name)
    layer = QgsVectorLayer(str(tmp_path / name))
    assert layer.renderer().categories()[0].label() == "<one>"
    assert layer.customProperty(CAPTION) == "How"
    assert next(layer.getFeatures())["name"] == "太湖"


def test_a_temporary_output_is_a_styled_memory_layer(points):
    results = run("trial:copy", INPUT=points, OUTPUT="TEMPORARY_OUTPUT")
    layer = results["OUTPUT"]
    assert (layer.providerType(), layer.fields().names()) == ("memory", ["kind", "name"])
    assert [feature["kind"] for feature in layer.getFeatures()] == [1, 2, 3]
    assert next(layer.getFeatures()).geometry().asPoint().x() == pytest.approx(117)
    assert layer.renderer().type() == "categorizedSymbol"
    assert results.keys() == {"OUTPUT", "ROWS"}


def test_rasters_and_reports(points, dem, tmp_path):
    outputs = {"RASTER": tmp_path / "copy.tif", "REPORT": "TEMPORARY_OUTPUT"}
    results = run("trial:copy", INPUT=points, DEM=dem, OUTPUT="memory:", **outputs)
    layer = QgsRasterLayer(results["RASTER"])
    assert layer.renderer().classificationMax() == 9
    page = Path(results["REPORT"]).read_text(encoding="utf-8")
    assert (
        "Synthetic" not in page
        and "&lt;b&gt;" in page
        and "站 点" in page
        and str(tmp_path) not in page
    )


@pytest.mark.parametrize("address", ["TEMPORARY_OUTPUT", "{}/out.gpkg", "{}/out.gpkg|layername=a"])
def test_outputs_load_into_the_project(points, tmp_path, address):
    context, project = QgsProcessingContext(), QgsProject()
    output = QgsProcessingOutputLayerDefinition(address.format(tmp_path), project)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("trial:copy")
    values = {"INPUT": str(points), "OUTPUT": output}
    results, _ = algorithm.run(values, context, QgsProcessingFeedback())
    assert list(context.layersToLoadOnCompletion()) == [results["OUTPUT"]]
    assert context.layerToLoadOnCompletionDetails(results["OUTPUT"]).layerSortKey == POINTS


@pytest.mark.parametrize("address", ["memory:", "a.gpkg", "b.gpkg|layername=c", "a.shp"])
def test_the_synthetic_label_follows_derived_layers(points, tmp_path, address):
    def is_labelled(source):
        run("trial:copy", INPUT=source, OUTPUT="memory:", REPORT=tmp_path / "report.html")
        return "Synthetic" in (tmp_path / "report.html").read_text(encoding="utf-8")

    write_notice(tmp_path)
    real = make_layer(tmp_path / "b.gpkg", [Point(500_000, 3_400_000)], kind=[1])
    output = address if address == "memory:" else tmp_path / address
    assert is_labelled(run("trial:copy", INPUT=points, OUTPUT=output)["OUTPUT"])
    assert not is_labelled(real)
    assert not is_labelled(run("trial:copy", INPUT=real, OUTPUT=tmp_path / "a.shp")["OUTPUT"])


def test_appending_keeps_the_users_rows_and_style(points, tmp_path):
    mine = QgsVectorLayer(str(path := make_layer(tmp_path / "mine.gpkg", [Point(0, 0)], kind=[7])))
    run("trial:copy", INPUT=points, OUTPUT=appending(str(path), mine))
    assert gpd.read_file(path)["kind"].tolist() == [7, 1, 2, 3]
    assert QgsVectorLayer(str(path)).renderer().type() == "singleSymbol"


@pytest.mark.parametrize("address", ["{}", "ogr:dbname='{}' table=\"book\" (geom)"])
def test_other_layers_of_a_geopackage_survive(points, tmp_path, address):
    book = tmp_path / "book.gpkg"
    gpd.read_file(points).head(1).to_file(book, layer="mine")
    for _ in range(2):
        result = run("trial:copy", INPUT=points, OUTPUT=address.format(book))["OUTPUT"]
    assert [len(gpd.read_file(book, layer=name)) for name in ("mine", "book")] == [1, 3]
    layer = QgsVectorLayer(result)
    assert layer.renderer().type() == "categorizedSymbol"


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_replacing_an_output_that_is_open_in_the_project(points, tmp_path, name):
    first = make_layer(tmp_path / "first.gpkg", [Point(500_000, 3_400_000)], old=["a"])
    run("trial:copy", INPUT=first, OUTPUT=tmp_path / name)
    shown = QgsProject.instance().addMapLayer(QgsVectorLayer(str(tmp_path / name), "shown"))
    assert len(list(shown.getFeatures())) == 1
    assert run("trial:copy", INPUT=points, OUTPUT=tmp_path / name)["OUTPUT"] == str(tmp_path / name)
    assert [feature["kind"] for feature in shown.getFeatures()] == [1, 2, 3]
    QgsProject.instance().removeMapLayer(shown)
    assert gpd.read_file(tmp_path / name, layer="out")["kind"].tolist() == [1, 2, 3]


def test_two_outputs_share_a_new_geopackage(points, tmp_path):
    book = tmp_path / "book.gpkg"
    run("trial:copy", INPUT=points, OUTPUT=f"{book}|layername=a", SECOND=f"{book}|layername=b")
    assert {"a", "b"} <= set(pyogrio.list_layers(book)[:, 0])


def test_layer_names_that_differ_only_in_case_are_one_place(points, tmp_path):
    book = tmp_path / "book.gpkg"
    with pytest.raises(QgsProcessingException, match="already an input or another output"):
        run("trial:copy", INPUT=points, OUTPUT=f"{book}|layername=a", SECOND=f"{book}|layername=A")


def test_an_error_is_plain_and_changes_nothing(points, tmp_path):
    gpd.read_file(points).to_file(tmp_path / "book.gpkg", layer="mine")
    (tmp_path / "old.html").write_text("mine")
    before = files_in(tmp_path)
    outputs = {"OUTPUT": "book.gpkg", "SECOND": "new.shp", "REPORT": "old.html"}
    with pytest.raises(QgsProcessingException, match=r"^Plain words\.$"):
        run(
            "trial:copy", INPUT=points, THEN="fail", **{k: tmp_path / v for k, v in outputs.items()}
        )
    assert files_in(tmp_path) == before


def test_an_input_is_never_replaced(points):
    with pytest.raises(QgsProcessingException, match="already an input"):
        run("trial:copy", INPUT=points, OUTPUT=points)


def test_cancel_does_not_wait_for_a_stuck_worker(points, tmp_path):
    feedback, before = QgsProcessingFeedback(), files_in(tmp_path)
    feedback.progressChanged.connect(feedback.cancel)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("trial:copy", feedback, INPUT=points, THEN="hang", OUTPUT=tmp_path / "out.gpkg")
    assert not release.is_set()
    release.set()
    assert files_in(tmp_path) == before


def test_a_cancel_while_a_memory_layer_fills_delivers_nothing(points, tmp_path, monkeypatch):
    feedback, context, before = QgsProcessingFeedback(), QgsProcessingContext(), files_in(tmp_path)

    def one_then_cancel(features, _):
        feedback.cancel()
        return [next(features)]

    monkeypatch.setattr("envirogauge.processing.delivery.destinations.islice", one_then_cancel)
    loaded = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    outputs = {"OUTPUT": f"{tmp_path / 'all.gpkg'}|layername=first", "SECOND": loaded}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("trial:copy", feedback, context, INPUT=points, **outputs)
    assert files_in(tmp_path) == before and not context.layersToLoadOnCompletion()


@pytest.mark.parametrize("rows", [3, 70_000])
def test_a_cancel_while_a_layer_is_replaced_keeps_the_old_one(tmp_path, rows):
    shared = make_layer(tmp_path / "all.gpkg", [Point(1, 2)], old=[7])
    new = make_layer(tmp_path / "new.gpkg", [Point(3, 4)] * rows)
    with pytest.raises(CancelledError):
        put_layer(new, shared, "all", Progress(is_cancelled=lambda: True))
    assert gpd.read_file(shared, bbox=(0, 0, 9, 9))["old"].tolist() == [7]


def test_background_tasks_in_a_row_reproject_without_crashing(points, tmp_path):
    for turn in range(3):
        assert (
            run_as_task("trial:copy", INPUT=points, OUTPUT=tmp_path / f"{turn}.gpkg")["ROWS"] == 3
        )


def test_selections_filters_and_edits_are_honoured(points):
    def kinds(source):
        copy = run("trial:copy", INPUT=source, OUTPUT="memory:")["OUTPUT"]
        return sorted(feature["kind"] for feature in copy.getFeatures())

    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(points), "points"))
    layer.selectByExpression("kind = 2")
    assert kinds(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == [2]
    layer.setSubsetString("kind > 1")
    assert kinds(layer) == [2, 3]
    layer.startEditing()
    added = QgsFeature(layer.fields())
    added["kind"] = 9
    added.setGeometry(QgsGeometry.fromWkt("POINT Z (500000 3400000 5)"))
    layer.addFeature(added)
    assert kinds(layer) == [2, 3, 9]
    layer.rollBack()
    QgsProject.instance().removeMapLayer(layer)


def test_a_gbk_shapefile_without_cpg(points, tmp_path):
    old = tmp_path / "old.shp"
    gpd.read_file(points).rename(columns={"name": "断面"}).to_file(old, encoding="GBK")
    old.with_suffix(".cpg").unlink()
    copy = run("trial:copy", INPUT=old, OUTPUT="memory:")["OUTPUT"]
    assert next(copy.getFeatures())["断面"] == "太湖"


def test_long_chinese_field_names_fit_a_shapefile(points, tmp_path):
    frame = gpd.read_file(points).set_axis(["水样名称", "水样名字", "geometry"], axis=1)
    frame.to_file(tmp_path / "long.gpkg")
    run("trial:copy", INPUT=tmp_path / "long.gpkg", OUTPUT=tmp_path / "short.shp")
    assert QgsVectorLayer(str(tmp_path / "short.shp")).fields().names() == ["水样名", "水样名1"]
    assert read_features(tmp_path / "short.shp")["水样名1"][0] == "太湖"


def test_text_stays_text_in_spreadsheets(points, tmp_path):
    run("trial:copy", INPUT=points, OUTPUT=tmp_path / "a.csv", SECOND=tmp_path / "a.xlsx")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "a.csv")["name"].tolist()[:2] == ["太湖", "'=1+1"]
    assert pd.read_excel(tmp_path / "a.xlsx")["name"].tolist()[:2] == ["太湖", "=1+1"]


def test_a_web_raster_is_refused_by_name(points):
    tiles = QgsRasterLayer("type=xyz&url=file:///none/{z}/{x}/{y}.png", "Street map", "wms")
    with pytest.raises(QgsProcessingException, match="Street map is a web"):
        run("trial:copy", INPUT=points, DEM=tiles, OUTPUT="memory:")
