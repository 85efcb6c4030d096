"""Every kind of frame, in every format, read back through GDAL or pandas."""

import datetime
import sqlite3
import subprocess
import sys
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsRectangle, QgsVectorLayer
from shapely import MultiPolygon, Point, box

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.vectors import writing
from envirogauge.algorithms.vectors.reading import read_layer
from envirogauge.algorithms.vectors.writing import write_layer

SPATIAL = ["gpkg", "shp", "geojson", "fgb", "kml"]
FORMATS = [*SPATIAL, "csv", "xlsx"]


def every_kind():
    times = pd.to_datetime(["2021-04-01 08:30", None, "2021-04-02 00:00"])
    columns = {
        "whole": pd.array([1, None, 2**40], dtype="Int64"),
        "small": pd.array([1, None, 6], dtype="Int8"),
        "unsigned": np.array([1, 2, 3], "u8"),
        "real": [0.1, np.nan, 3.0],
        "single": np.array([0.5, np.nan, 3], "f4"),
        "flag": [True, False, True],
        "maybe": pd.array([True, None, False], dtype="boolean"),
        "objects": pd.Series([1, None, 3], dtype=object),
        "mixed": [0.5, None, "<0.01"],
        "text": ["太湖", None, "{=A1}"],
        "TEXT": ["a", "b", 'say "c", d'],
        "words": pd.Categorical(["Ⅲ", None, "Ⅳ"]),
        "numbers": pd.Categorical([3, None, 4]),
        "time": times,
        "zoned": times.tz_localize("UTC"),
        "day": [datetime.date(2021, 4, 1), None, datetime.date(2021, 4, 2)],
        "nothing": [None, None, None],
        "fid": [7, 7, 7],
        'a "b"': [1, 2, 3],
        2021: [1, 2, 3],
    }
    frame = gpd.GeoDataFrame(columns, geometry=[Point(120, 31), None, Point(121, 32)], crs=4326)
    return frame.set_axis([5, 5, 2])


def read(path):
    readers = {".csv": pd.read_csv, ".xlsx": lambda p: pd.read_excel(p, engine="calamine")}
    return readers.get(path.suffix, read_layer)(path)


@pytest.mark.parametrize("extension", FORMATS)
def test_every_kind_of_column_comes_back(tmp_path, extension):
    write_layer(every_kind(), path := tmp_path / f"结果.{extension}")
    back = read(path)
    assert len(back) == 3
    expected = {
        "whole": [1, 2**40],
        "small": [1, 6],
        "real": [0.1, 3],
        "maybe": [1, 0],
        "objects": [1, 3],
        "numbers": [3, 4],
        "mixed": ["0.5", "<0.01"],
        "text": ["太湖", "{=A1}"],
        "words": ["Ⅲ", "Ⅳ"],
    }
    if extension == "kml":  # it keeps long integers as text
        back = back.astype(dict.fromkeys(["whole", "objects", "numbers"], float))
    for name, values in expected.items():
        assert back[name].iloc[[0, 2]].tolist() == values, name
        assert pd.isna(back[name][1]) or back[name][1] == "", name
    assert back["TEXT_2"][2] == 'say "c", d'
    assert pd.Timestamp(back["time"][0]) == pd.Timestamp("2021-04-01 08:30")
    assert (back.geometry.x if extension in SPATIAL else back["lon"])[2] == 121


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_frame_gives_an_empty_file(tmp_path, extension):
    write_layer(every_kind().iloc[:0], path := tmp_path / f"a.{extension}")
    assert path.exists()
    assert extension == "kml" or len(read(path)) == 0  # KML has no empty layers


@pytest.mark.parametrize("extension", SPATIAL)
def test_single_and_multiple_parts_make_one_polygon_layer(tmp_path, extension):
    shapes = [box(0, 0, 1, 1), MultiPolygon([box(2, 0, 3, 1), box(4, 0, 5, 1)])]
    frame = gpd.GeoDataFrame({"n": [1, 2]}, geometry=shapes, crs=4326)
    write_layer(frame, path := tmp_path / f"a.{extension}")
    layer = QgsVectorLayer(str(path))
    assert layer.geometryType().name == "Polygon"
    assert [feature.geometry().area() for feature in layer.getFeatures()] == [1, 2]


def test_a_table_is_refused_as_a_shapefile(tmp_path):
    with pytest.raises(InputError, match="no locations"):
        write_layer(pd.DataFrame({"a": [1]}), tmp_path / "a.shp")


@pytest.mark.parametrize("spatial", [True, False])
def test_our_filling_equals_gdals(tmp_path, monkeypatch, spatial):
    frame = pd.concat([every_kind()] * 400)
    frame = frame if spatial else pd.DataFrame(frame.drop(columns="geometry"))
    write_layer(frame, tmp_path / "ours.gpkg", 'the "layer"')
    monkeypatch.setattr(writing, "MANY_ROWS", 10**9)
    write_layer(frame, tmp_path / "gdal.gpkg", 'the "layer"')
    stored = []
    for name in ("ours", "gdal"):
        with closing(sqlite3.connect(tmp_path / f"{name}.gpkg")) as database:
            queries = [
                'SELECT * FROM "the ""layer"""',
                "SELECT type, name FROM sqlite_master ORDER BY name",
                "SELECT min_x, min_y, max_x, max_y FROM gpkg_contents",
                "SELECT * FROM gpkg_ogr_contents",
            ]
            rows = [str(row) for query in queries for row in database.execute(query)]
        # Newer versions of GDAL leave out milliseconds of zero.
        stored.append([row.replace(":00.000", ":00") for row in rows])
    assert stored[0] == stored[1]


@pytest.mark.parametrize("count", [1000, 51 * 51 + 1, 9000])
def test_the_packed_index_is_sound_and_takes_edits(tmp_path, count):
    x, y = np.random.default_rng(count).uniform(-1e6, 1e6, (2, count))
    frame = gpd.GeoDataFrame({"n": range(count)}, geometry=gpd.points_from_xy(x, y), crs=32650)
    write_layer(frame, path := tmp_path / "a.gpkg")
    layer = QgsVectorLayer(str(path))
    found = {feature["n"] for feature in layer.getFeatures(QgsRectangle(0, 0, 3e5, 5e5))}
    assert found == set(np.flatnonzero((x > 0) & (x < 3e5) & (y > 0) & (y < 5e5)))
    added = QgsFeature(layer.fields())
    added.setGeometry(QgsGeometry.fromWkt("POINT (5e6 5e6)"))
    assert layer.dataProvider().addFeatures([added])[0]
    assert layer.dataProvider().deleteFeatures(list(range(1, 200)))
    assert len(list(layer.getFeatures(QgsRectangle(4e6, 4e6, 6e6, 6e6)))) == 1
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT rtreecheck('rtree_a_geom')").fetchone() == ("ok",)


@pytest.mark.parametrize("extension", ["gpkg", "csv", "xlsx"])
def test_a_cancel_leaves_nothing(tmp_path, extension):
    with pytest.raises(CancelledError):
        frame = pd.DataFrame({"a": range(2000)})
        write_layer(
            frame, tmp_path / f"a.{extension}", progress=Progress(is_cancelled=lambda: True)
        )
    assert list(tmp_path.iterdir()) == []


FULL_DISK = """
import resource, sys, geopandas, numpy
from pathlib import Path
from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.vectors.reading import read_layer
from envirogauge.algorithms.vectors.writing import write_layer
x, y = numpy.random.default_rng(0).random((2, 3000))
frame = geopandas.GeoDataFrame({"x": x, "y": y}, geometry=geopandas.points_from_xy(x, y), crs=4326)
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
for name in sys.argv[1:]:
    write_layer(frame, name)
    whole = Path(name).read_bytes()
    for room in (len(whole) // 2, len(whole) - 50):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
        try:
            write_layer(frame, name)
        except InputError:
            print(name, Path(name).read_bytes() == whole)
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files by POSIX means")
def test_a_full_disk_is_a_plain_error_and_the_old_file_stays(tmp_path):
    names = [f"a.{extension}" for extension in FORMATS]
    command = [sys.executable, "-Wignore", "-c", FULL_DISK, *names]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{name} True" for name in names for _ in "12"], done.stderr
