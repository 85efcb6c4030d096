"""Runs that would destroy something are refused before the work, and change nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QMetaType

import envirogauge as eg
from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.rasters.reading import Raster
from envirogauge.algorithms.rasters.writing import write_raster
from envirogauge.algorithms.samples.folder import write_samples
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.delivery import trial
from envirogauge.tests.helpers import files_in, make_raster

CLASH = "already an input or another output"


@pytest.fixture
def refused(points, tmp_path):
    def check(message, **values):
        def lasting():  # SQLite's log comes and goes
            return {
                k: v for k, v in files_in(tmp_path).items() if k.suffix[-4:] not in ("-wal", "-shm")
            }

        trial.started.clear()
        before = lasting()
        with pytest.raises(QgsProcessingException, match=message):
            run("trial:copy", **{"INPUT": points, "OUTPUT": "memory:"} | values)
        assert not trial.started and lasting() == before

    return check


@pytest.fixture
def data(points, tmp_path):
    """A GeoPackage whose layers are not named after it."""
    for layer in "rivers", "lakes":
        gpd.read_file(points).to_file(tmp_path / "data.gpkg", layer=layer)
    return tmp_path / "data.gpkg"


@pytest.mark.parametrize(
    ("given", "layer"), [("", "rivers"), ("|layerid=1", "lakes"), ("|layername=lakes", "LAKES")]
)
def test_the_layer_that_an_address_really_means(refused, data, given, layer):
    refused(CLASH, INPUT=f"{data}{given}", OUTPUT=f"{data}|layername={layer}")
    run("trial:copy", INPUT=f"{data}{given}", OUTPUT=f"{data}|layername=other")


def test_an_input_reached_by_a_link_or_a_detour(refused, points, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    layer = f"|layername={points.stem}"
    refused(CLASH, OUTPUT=f"{tmp_path}/link/{points.name}{layer}")
    refused(CLASH, OUTPUT=f"{tmp_path}/../{tmp_path.name}/{points.name}{layer}")


@pytest.mark.parametrize("change", ["edit", "virtual field", "selection"])
def test_an_input_that_qgis_hands_over_as_rows(refused, data, project, change):
    source = layer = project.addMapLayer(QgsVectorLayer(str(data), "rivers"))
    if change == "edit":
        layer.startEditing()
        layer.deleteFeature(1)
    elif change == "virtual field":
        layer.addExpressionField("1", QgsField("one", QMetaType.Type.Int))
    else:
        layer.select(1)
        source = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    refused(CLASH, INPUT=source, OUTPUT=f"{data}|layername=rivers")
    layer.rollBack()


def test_the_layers_behind_a_join_or_a_virtual_layer(refused, data, points, project):
    lakes = project.addMapLayer(QgsVectorLayer(f"{data}|layername=lakes", "lakes"))
    joined, join = project.addMapLayer(QgsVectorLayer(str(points))), QgsVectorLayerJoinInfo()
    join.setJoinLayer(lakes)
    join.setJoinFieldName("kind")
    join.setTargetFieldName("kind")
    assert joined.addJoin(join)
    virtual = project.addMapLayer(QgsVectorLayer("?query=SELECT * FROM lakes", "v", "virtual"))
    for source in joined, virtual:
        refused(CLASH, INPUT=source, OUTPUT=f"{data}|layername=lakes")


def test_the_table_behind_a_geopackages_view(refused, points):
    with closing(sqlite3.connect(points)) as database, database:
        database.execute(f'CREATE VIEW few AS SELECT fid, kind FROM "{points.stem}"')
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('few', 'attributes')"
        )
    refused(CLASH, INPUT=f"{points}|layername=few", OUTPUT=points)


def test_a_tile_of_a_virtual_raster_at_any_depth(refused, dem, tmp_path):
    for name, source in ("inner.vrt", dem), ("outer.vrt", tmp_path / "inner.vrt"):
        gdal.BuildVRT(str(tmp_path / name), [str(source)]).FlushCache()
        refused(CLASH, DEM=tmp_path / name, RASTER=dem)


def test_the_library_does_not_replace_a_raster_that_it_reads_or_a_geopackage(dem, data):
    with Raster(dem) as raster:
        for path, message in (dem, CLASH), (data, "not of a kind"):
            with pytest.raises(InputError, match=message):
                write_raster(path, raster.read(), raster.grid, None)


def test_a_raster_of_an_input_folder_unless_it_is_this_output(refused, points, dem, tmp_path):
    other = make_raster(tmp_path / "scene.tif", np.ones((2, 2), "float32"))
    refused(CLASH, FOLDER=tmp_path, DEM=dem, RASTER=other)
    values = {"FOLDER": tmp_path, "DEM": dem, "RASTER": tmp_path / "new.tif", "OUTPUT": "memory:"}
    for _ in range(2):
        run("trial:copy", INPUT=points, **values)


@pytest.mark.parametrize("key", ["RASTER", "REPORT"])
def test_a_format_that_is_not_written(refused, data, dem, key):
    refused("not of a kind that can be written", DEM=dem, **{key: data})


def test_other_databases_and_a_workbooks_sheet(refused, tmp_path):
    refused("only GeoPackage and PostgreSQL", OUTPUT=f"ogr:dbname='{tmp_path}/a.sqlite' table=a")
    refused("not of a kind", OUTPUT=f"{tmp_path}/book.xlsx|layername=sheet")


def test_a_target_that_cannot_be_replaced(refused, data, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    refused("Cannot write folder.csv", OUTPUT=tmp_path / "folder.csv")
    (tmp_path / "kept.csv").touch(0o444)
    refused("read-only", OUTPUT=tmp_path / "kept.csv")
    (tmp_path / "grid.prj").write_text("The CRS of grid.asc.")
    refused("grid.prj is already there", OUTPUT=tmp_path / "grid.shp")
    (tmp_path / "half.gpkg").write_bytes(data.read_bytes()[:5000])
    refused("Cannot write half.gpkg", OUTPUT=tmp_path / "half.gpkg")
    with closing(sqlite3.connect(data)) as database:
        database.executescript("CREATE TABLE notes (text); CREATE VIEW few AS SELECT * FROM lakes")
        for name in "notes", "few", "gpkg_contents":
            refused("is already there", OUTPUT=f"{data}|layername={name}")


def test_a_target_that_is_being_edited(refused, data, project):
    layer = project.addMapLayer(QgsVectorLayer(f"{data}|layername=lakes", "Lakes"))
    layer.startEditing()
    refused("Lakes is being edited", OUTPUT=f"{data}|layername=lakes")
    layer.rollBack()


def test_two_outputs_do_not_share_a_style_file(refused, points, dem, tmp_path):
    refused("a.qml is already", DEM=dem, OUTPUT=tmp_path / "a.shp", RASTER=tmp_path / "a.tif")
    run("trial:copy", INPUT=points, DEM=dem, OUTPUT="memory:", RASTER=tmp_path / "a.tif")
    run("trial:copy", INPUT=points, OUTPUT=tmp_path / "a.shp")
    assert QgsRasterLayer(str(tmp_path / "a.tif")).renderer().type() == "singlebandpseudocolor"


def test_a_shipped_models_last_step_does_not_replace_what_its_first_read(tmp_path):
    (records := tmp_path / "records.csv").write_text("station,TP (mg/L)\nA,0.01\n")
    model = QgsApplication.processingRegistry().algorithmById("envirogauge:gradingworkflow")
    outputs = {d.name(): "TEMPORARY_OUTPUT" for d in model.destinationParameterDefinitions()}
    with pytest.raises(QgsProcessingException, match=CLASH):
        run_as_task(model.id(), INPUT=[records], WATER_BODY=0, **outputs | {"grades": records})
    assert records.read_text() == "station,TP (mg/L)\nA,0.01\n"


def test_a_table_of_an_input_folder(refused, points, tmp_path):
    (tmp_path / "results").mkdir()
    for name in "april.csv", "results/april.csv":
        (tmp_path / name).write_text("a\n1")
    refused(CLASH, FOLDER=tmp_path, OUTPUT=tmp_path / "april.csv")
    run("trial:copy", INPUT=points, FOLDER=tmp_path, OUTPUT=tmp_path / "results" / "april.csv")


def test_a_bulletin_replaces_its_own_workbook_but_never_the_records(tmp_path):
    records = tmp_path / "records.xlsx"
    values = {"pH": 7.5, "DO": 7.0, "CODMn": 3.0, "NH3-N": 0.2, "TP": 0.05}
    pd.DataFrame({"station": ["A", "B"], "date": "2021-04-10"} | values).to_excel(
        records, index=False, engine="xlsxwriter"
    )
    before = records.read_bytes()
    for source in records, [str(records)], tmp_path:
        with pytest.raises(InputError, match=CLASH):
            eg.write_bulletin(source, water="river", workbook=records)
    outputs = {"OUTPUT": tmp_path / "april.docx", "BULLETIN": tmp_path / "april.xlsx"}
    for _ in range(2):
        run("writebulletin", INPUT_FOLDER=tmp_path, WATER_BODY=0, **outputs)
    assert records.read_bytes() == before


def test_two_outputs_of_a_library_function_are_not_one_file(dem, points, tmp_path):
    with pytest.raises(InputError, match=CLASH):
        eg.bloom_extent(dem, points, output=tmp_path / "a.tif", index=tmp_path / "a.tif")


def test_a_map_does_not_replace_a_picture_that_it_shows(dem, tmp_path):
    picture = str(tmp_path / "photo.png")
    gdal.Translate(picture, str(dem), options="-ot Byte -co WORLDFILE=YES -a_srs EPSG:32650")
    layer = QgsRasterLayer(picture)
    with pytest.raises(QgsProcessingException, match=CLASH):
        run("exportmap", LAYERS=[layer], OUTPUT=picture)


def test_sample_data_replaces_only_unchanged_sample_data(tmp_path):
    folder = tmp_path / "sample"
    run("sampledata", OUTPUT=folder)
    run("sampledata", OUTPUT=folder, SEED=1)
    with closing(sqlite3.connect(folder / "lake_zones.gpkg")) as database:
        database.execute("CREATE TABLE notes (text)")
    before = files_in(folder)
    with pytest.raises(QgsProcessingException, match=r"lake_zones\.gpkg is already there"):
        run("sampledata", OUTPUT=folder)
    assert files_in(folder) == before
    (tmp_path / "water_records.csv").write_text("Mine.")
    with pytest.raises(InputError, match=r"water_records\.csv is already there"):
        write_samples(tmp_path)
    assert Path(tmp_path, "water_records.csv").read_text() == "Mine."
