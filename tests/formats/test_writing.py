"""Every kind of frame, in every format, read back through GDAL or pandas."""

import datetime
import re
import sqlite3
import sys
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from shapely import MultiPolygon, Point, box

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.vectors.reading import read_layer
from envirogauge.algorithms.vectors.writing import write_layer
from envirogauge.tests.helpers import run_python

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


@pytest.mark.parametrize("rows", [1, 40_000])
@pytest.mark.parametrize("zone", ["+08:00", "Asia/Shanghai"])
def test_a_time_keeps_its_zone_at_any_row_count(tmp_path, rows, zone):
    times = pd.to_datetime(["2021-04-01 08:30"] * rows).tz_localize(zone)
    write_layer(pd.DataFrame({"time": times}), path := tmp_path / "a.gpkg")
    with closing(sqlite3.connect(path)) as database:
        stored = database.execute("SELECT time, count(*) FROM a GROUP BY time").fetchall()
    assert [(text.replace(".000", ""), count) for text, count in stored] == [
        ("2021-04-01T08:30:00+08:00", rows)
    ]


@pytest.mark.parametrize("extension", ["gpkg", "shp", "geojson"])
def test_summer_time_keeps_the_clock(tmp_path, extension):
    times = pd.to_datetime(["2021-01-01 08:00", None, "2021-07-01 08:00"])
    columns = {"time": times.tz_localize("Europe/Madrid")}
    frame = gpd.GeoDataFrame(columns, geometry=[Point(0, 40)] * 3, crs=4326)
    write_layer(frame, path := tmp_path / f"a.{extension}")
    stored = path.with_suffix(".dbf" if extension == "shp" else path.suffix).read_bytes()
    assert re.search(rb"2021-01-01T08:00:00(.000)?\+01:00", stored)
    assert re.search(rb"2021-07-01T08:00:00(.000)?\+02:00", stored)


@pytest.mark.parametrize("extension", SPATIAL)
def test_names_that_gdal_reserves_are_ordinary_columns(tmp_path, extension):
    columns = {"OGC_FID": [7, 7], "geom": ["a", "b"], "Name": ["c", "d"]}
    frame = gpd.GeoDataFrame(columns, geometry=[Point(1, 2), Point(3, 4)], crs=4326)
    write_layer(frame, path := tmp_path / f"a.{extension}")
    back = read(path).rename(columns=str.lower)
    assert back["ogc_fid"].astype(int).tolist() == [7, 7]  # KML keeps long integers as text
    assert back[["geom", "name"]].to_numpy().tolist() == [["a", "c"], ["b", "d"]]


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
    printed = run_python(FULL_DISK, *names, cwd=tmp_path)
    assert printed.splitlines() == [f"{name} True" for name in names for _ in "12"]
