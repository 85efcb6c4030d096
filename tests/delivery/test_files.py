"""Files that are shared, open, oddly named, damaged or left by a killed run."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.files import staged
from envirogauge.algorithms.rasters.reading import Raster
from envirogauge.algorithms.vectors.reading import read_layer
from envirogauge.algorithms.vectors.writing import write_layer
from envirogauge.scripts.headless import as_qgis, run, run_as_tasks
from envirogauge.tests.delivery import trial
from envirogauge.tests.helpers import files_in, make_raster


def test_a_rerun_keeps_a_project_and_styles_stored_in_the_geopackage(points, tmp_path):
    out = tmp_path / "out.gpkg"
    address = f"geopackage:{out}?projectName=mine"
    run("trial:copy", INPUT=points, OUTPUT=out)
    (stored := QgsProject()).setTitle("My project")
    assert stored.write(address)
    run("trial:copy", INPUT=points, OUTPUT=out)
    assert (again := QgsProject()).read(address) and again.title() == "My project"

    run("trial:copy", INPUT=points, OUTPUT=(styled := tmp_path / "styled.gpkg"))
    with closing(sqlite3.connect(styled)) as database, database:
        database.execute("UPDATE layer_styles SET styleName = 'Mine'")
    run("trial:copy", INPUT=points, OUTPUT=styled)
    assert set(gpd.read_file(styled, layer="layer_styles")["styleName"]) == {"Mine", "EnviroGauge"}


def test_the_library_keeps_a_geopackages_other_layers(points):
    frame = gpd.read_file(points)
    for rows in 1, 2:
        write_layer(frame.head(rows), points, "added")
    assert [len(gpd.read_file(points, layer=name)) for name in (points.stem, "added")] == [3, 2]


@pytest.mark.parametrize("turn", range(3))
def test_runs_at_once_share_a_new_geopackage(points, tmp_path, turn):
    book, names = tmp_path / "book.gpkg", "abcd"
    values = [{"INPUT": points, "OUTPUT": f"{book}|layername={name}"} for name in names]
    run_as_tasks(*(("trial:copy", value, QgsProcessingFeedback()) for value in values))
    for name in names:
        layer = QgsVectorLayer(f"{book}|layername={name}")
        assert (layer.featureCount(), layer.renderer().type()) == (3, "categorizedSymbol")


def test_separate_processes_share_a_new_geopackage(tmp_path):
    records, book = tmp_path / "records.csv", tmp_path / "book.gpkg"
    records.write_text("station,lon,lat,TP\nA,120.1,31.2,0.05\nB,120.2,31.3,0.25\n")
    command = ["qgis_process", "run", "envirogauge:gradewater", "--", f"INPUT={records}"]
    runs = [
        subprocess.Popen([*command, "WATER_BODY=0", f"OUTPUT={book}|layername={name}"])
        for name in "ab"
    ]
    assert [process.wait() for process in runs] == [0, 0]
    for name in "ab":
        layer = QgsVectorLayer(f"{book}|layername={name}")
        assert (layer.featureCount(), layer.renderer().type()) == (2, "categorizedSymbol")


@pytest.fixture
def like_windows(monkeypatch):
    """A file that this process has open cannot be renamed."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("lists open files by Linux's means")

    def refusing(move):
        def refuse_if_open(source, target):
            if str(source) in map(os.path.realpath, Path("/proc/self/fd").iterdir()):
                raise PermissionError(13, "The file is in use")
            return move(source, target)

        return refuse_if_open

    for name in "rename", "replace":
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))


def run_in_project(values):
    """In a background task that knows the project, as the Toolbox does."""
    loop, context, feedback = QEventLoop(), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(QgsProject.instance())
    algorithm = QgsApplication.processingRegistry().algorithmById("trial:copy")
    task = QgsProcessingAlgRunnerTask(algorithm, as_qgis(values), context, feedback)
    outcomes = []
    task.executed.connect(lambda succeeded, _: (outcomes.append(succeeded), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcomes == [True], feedback.textLog()


@pytest.mark.parametrize("name", ["out.shp", "out.gpkg", "out.fgb", "out.csv"])
def test_a_rerun_onto_loaded_results_works_on_windows(
    points, dem, tmp_path, project, like_windows, name
):
    values = {"INPUT": points, "DEM": dem, "OUTPUT": tmp_path / name, "RASTER": tmp_path / "r.tif"}
    run_in_project(values)
    vector = project.addMapLayer(QgsVectorLayer(str(tmp_path / name), "vector"))
    raster = project.addMapLayer(QgsRasterLayer(str(tmp_path / "r.tif"), "raster"))
    assert len(list(vector.getFeatures())) == 3 and raster.width() == 2
    gpd.read_file(points).head(2).to_file(fewer := tmp_path / "fewer.gpkg")
    wider = make_raster(tmp_path / "wider.tif", np.ones((2, 5), "float32"))
    run_in_project(values | {"INPUT": fewer, "DEM": wider})
    assert len(list(vector.getFeatures())) == 2 and raster.width() == 5
    assert raster.renderer().type() == "singlebandpseudocolor"


def test_a_file_open_elsewhere_is_refused_before_the_work(points, tmp_path, like_windows):
    with (tmp_path / "a.xlsx").open("w"), pytest.raises(QgsProcessingException, match="in use"):
        run("trial:copy", INPUT=points, OUTPUT=tmp_path / "a.xlsx")
    assert not trial.started


def test_a_geopackage_under_edit_is_read_as_last_saved(points, project):
    layer = project.addMapLayer(QgsVectorLayer(str(points)))
    layer.startEditing()
    layer.changeAttributeValue(1, 1, 9)
    assert layer.commitChanges(False) and Path(f"{points}-wal").exists()
    assert read_layer(points)["kind"].tolist() == [9, 2, 3]
    assert Path(f"{points}-shm").exists()
    layer.rollBack()


@pytest.mark.parametrize(
    "stem",
    ["new!lake", "a;b", "50% #1?", 'it\'s "x"', "gpkg-1", pytest.param("湖" * 80, id="long")],
)
@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_any_legal_name_works(points, dem, tmp_path, monkeypatch, stem, suffix):
    monkeypatch.chdir(tmp_path)
    before, folder = files_in(tmp_path), tmp_path / stem[:10]
    outputs = {"OUTPUT": folder / f"{stem}{suffix}", "RASTER": folder / f"{stem}2.tif"}
    for _ in range(2):
        results = run("trial:copy", INPUT=points, DEM=dem, **outputs)
    copy = run("trial:copy", INPUT=results["OUTPUT"], DEM=results["RASTER"], OUTPUT="memory:")
    assert copy["ROWS"] == 3
    assert QgsVectorLayer(results["OUTPUT"]).renderer().type() == "categorizedSymbol"
    with Raster(outputs["RASTER"]) as raster:
        assert raster.read().sum() == 4
    assert {k: v for k, v in files_in(tmp_path).items() if k.parts[0] != folder.name} == before


def test_a_shapefile_in_capitals_is_found_again(points, tmp_path):
    for _ in range(2):
        result = run("trial:copy", INPUT=points, OUTPUT=tmp_path / "UP.SHP")["OUTPUT"]
    assert result == str(tmp_path / "UP.SHP") and read_layer(result)["name"][0] == "太湖"
    assert QgsVectorLayer(result).crs().authid() == "EPSG:4326"


def test_a_table_is_named_as_arcgis_wants(points, tmp_path):
    run("trial:copy", INPUT=points, OUTPUT=tmp_path / "grades 2021-04.gpkg")
    assert pyogrio.list_layers(tmp_path / "grades 2021-04.gpkg")[0, 0] == "grades_2021_04"


@pytest.mark.parametrize("part", [".shp", ".shx", ".dbf", ".gpkg", ".fgb", ".geojson"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_layer_that_is_cut_short_is_an_error(tmp_path, part, share):
    x = np.arange(3000.0)
    frame = gpd.GeoDataFrame({"kind": x}, geometry=gpd.points_from_xy(x, x), crs=32650)
    path = tmp_path / ("a.shp" if part in (".shx", ".dbf") else f"a{part}")
    write_layer(frame, path)
    os.truncate(path.with_suffix(part), int(share * path.with_suffix(part).stat().st_size))
    with pytest.raises(InputError, match=r"damaged|Cannot read"):
        read_layer(path)
    with pytest.raises(QgsProcessingException):
        run("trial:copy", INPUT=path, OUTPUT="memory:")


def test_a_raster_that_rasterio_cannot_open_gets_a_remedy(tmp_path):
    (tmp_path / "photo.ecw").write_bytes(b"e" * 100)
    with pytest.raises(InputError, match="save it as a GeoTIFF"):
        Raster(tmp_path / "photo.ecw")


def test_a_raster_in_a_geopackage_can_have_results_beside_it(points, dem, tmp_path):
    gdal.Translate(str(book := tmp_path / "book.gpkg"), str(dem), options="-co RASTER_TABLE=dem")
    run("trial:copy", INPUT=points, DEM=book, OUTPUT=book, RASTER=tmp_path / "copy.tif")
    with Raster(book) as raster:
        assert raster.read().sum() == 4


KILLED = """
import os, pathlib, sys
from envirogauge.algorithms.files import staged
move = pathlib.Path.replace
def move_and_die(source, target):
    move(source, target)
    os._exit(1)
pathlib.Path.replace = move_and_die
with staged(sys.argv[1]) as path:
    path.write_text("New.")
"""


def test_a_killed_run_is_cleared_up_by_the_next_but_a_live_one_is_not(tmp_path):
    (tmp_path / "a.txt").write_text("Old.")
    subprocess.run([sys.executable, "-c", KILLED, "a.txt"], cwd=tmp_path, check=False)
    assert not (tmp_path / "a.txt").exists()
    with staged(tmp_path / "b.txt") as first:
        first.write_text("b")
        with staged(tmp_path / "c.txt") as second:
            second.write_text("c")
    assert files_in(tmp_path) == {Path("a.txt"): b"Old.", Path("b.txt"): b"b", Path("c.txt"): b"c"}
