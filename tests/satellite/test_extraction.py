"""extractbands: which pixels are taken, what label they get, and what is said of the rest."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.satellite.extraction import PairStatus, extract_bands
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.algorithms.tables.water_body import WaterBodies
from envirogauge.scripts.headless import run
from envirogauge.tests.gf1.helpers import TIME, make_product
from envirogauge.tests.helpers import UTM, make_raster
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.products import make_landsat


def stations(**cells):
    """Each at the centre of a cell, given as row and column."""
    rows, columns = np.transpose(list(cells.values()))
    points = gpd.points_from_xy(500_050 + 100 * columns, 3_399_950 - 100 * rows, crs=UTM)
    return gpd.GeoDataFrame({"station": list(cells)}, geometry=points).to_crs(4326)


def records(*rows, columns=("station", "date", "grade")):
    return pd.DataFrame(rows, columns=columns)


@pytest.fixture
def scene(tmp_path):
    return lake.make_scene(tmp_path / "scene.tif", lake.paint())


def test_a_window_holds_the_cells_around_the_station(tmp_path):
    bands = lake.paint()
    bands[0] += np.arange(80) * 1e-4  # blue tells the column
    bands[1] += np.arange(60)[:, None] * 1e-4  # and green the row
    scene = lake.make_scene(tmp_path / "s.tif", bands)
    pixels = extract_bands([scene], stations(A=(20, 30)), window=(3, 5)).pixels
    columns, rows = ((pixels[["blue", "green"]] - lake.CLEAN[:2]) * 1e4).round().T.to_numpy()
    assert set(zip(rows, columns, strict=True)) == {
        (row, column) for row in range(18, 23) for column in (29, 30, 31)
    }
    np.testing.assert_allclose(pixels.geometry.x, 500_050 + 100 * columns)
    np.testing.assert_allclose(pixels.geometry.y, 3_399_950 - 100 * rows)
    assert pixels.grade.isna().all()


def test_every_pair_is_accounted_for(tmp_path):
    patches = [(np.s_[10:22, 50:70], lake.CLOUD), (np.s_[36:50, 50:70], lake.NOTHING)]
    bands = lake.paint(*patches, (np.s_[36:44, 26:34], lake.SCUM))
    lake.make_scene(tmp_path / "a.tif", bands)
    lake.make_scene(tmp_path / "b.tif", bands)
    (tmp_path / "broken.tif").write_bytes(b"II*\0")
    make_raster(tmp_path / "undated.tif", bands, 100)
    cases = {
        "open": ((20, 20), PairStatus.USED, 100),
        "scum": ((40, 30), PairStatus.USED, 100),
        "shore": ((30, 9), PairStatus.USED, 50),
        "cloudy": ((15, 60), PairStatus.CLOUD, 0),
        "gap": ((43, 60), PairStatus.NODATA, 0),
        "dry": ((2, 2), PairStatus.LAND, 0),
        "far": ((300, 2), PairStatus.OUTSIDE, 0),
        "idle": ((20, 35), PairStatus.NO_RECORD, 0),
    }
    sites = stations(**{name: case[0] for name, case in cases.items()})
    table = records(*((name, "2021-05-01", "Ⅳ") for name in list(cases)[:-1]))
    result = extract_bands(tmp_path, sites, table)
    pairs = dict(list(result.pairs.groupby("scene")))
    first = pairs["a.tif"][["status", "pixels"]].itertuples(index=False, name=None)
    assert list(first) == [case[1:] for case in cases.values()]
    assert (
        list(pairs["b.tif"].status[:3]) == [PairStatus.REPEATED] * 3 and len(result.pixels) == 250
    )
    assert {*pairs["broken.tif"].status, *pairs["undated.tif"].status} == {PairStatus.UNREADABLE}
    assert "undated.tif does not state its date" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("rows", "max_days", "grade"),
    [
        ([("2021-04-30", 2), ("2021-05-01 23:00", 5), ("2021-05-02", 3)], 1, 5),
        ([("2021-05-02", 3), ("2021-04-30", 2)], 1, 2),
        ([("2021-05-01", None), ("2021-05-04", 4), ("2021-04-20", 1)], 3, 4),
        ([("2021-05-01 04:00", 6), ("2021-05-01 08:00", 2), ("2021-05-01 12:00", 3)], 0, 3),
    ],
)
def test_the_nearest_day_gives_the_grade(scene, rows, max_days, grade):
    table = records(*(("A", *row) for row in rows))
    pixels = extract_bands(scene, stations(A=(20, 20)), table, max_days=max_days).pixels
    assert set(pixels.grade) == {grade} and set(pixels.polluted) == {int(grade > 3)}


def test_indicators_are_graded_by_their_daily_mean_and_the_water_body(scene):
    rows = [("04:00", 0.02, "正常"), ("08:00", 0.12, "正常"), ("12:00", 9, "维护")]
    table = records(
        *(("A", f"2021/5/1 {time}", *rest) for time, *rest in rows),
        columns=["断面名称", "监测时间", "总磷(mg/L)", "站点情况"],
    )
    given = scene, stations(A=(20, 20)), table
    for is_lake, grade in ((True, 4), (False, 2)):  # 0.07 mg/L
        assert set(extract_bands(*given, water_bodies=WaterBodies(is_lake)).pixels.grade) == {grade}
    with pytest.raises(InputError, match="water_bodies"):
        extract_bands(*given)


def test_one_table_can_hold_places_and_records_and_its_columns_pass_through(scene):
    table = stations(A=(20, 20), B=(30, 50)).assign(date="2021-05-01", smell=["yes", "no"])
    pixels = extract_bands(scene, table, window=(1, 1)).pixels
    assert pixels[["station", "smell"]].to_numpy().tolist() == [["A", "yes"], ["B", "no"]]


def test_from_scenes_to_a_model_through_processing(tmp_path):
    (folder := tmp_path / "影像").mkdir()
    rows = []
    for day in range(1, 5):
        dirty = lake.WEST if day % 2 else lake.EAST
        lake.make_scene(folder / f"{day}.tif", lake.paint((dirty, lake.DIRTY)), f"2021-05-0{day}")
        grades = ["劣Ⅴ", "Ⅱ"][:: 1 if day % 2 else -1]
        rows += [(s, f"2021年5月{day}日", g) for s, g in zip(["西", "<i>"], grades, strict=True)]
    table = records(*rows, columns=["断面名称", "日期", "水质类别"])
    table.to_csv(tmp_path / "records.csv", index=False, encoding="gbk")
    stations(**{"西": (30, 20), "<i>": (30, 55), "<u>": (2, 2)}).to_file(tmp_path / "sites.gpkg")
    result = run(
        "extractbands",
        SCENE_FOLDER=folder,
        STATIONS=tmp_path / "sites.gpkg",
        RECORDS=tmp_path / "records.csv",
        WINDOW_WIDTH=5,
        OUTPUT=tmp_path / "pixels.gpkg",
        REPORT=tmp_path / "report.html",
    )
    pixels = gpd.read_file(result["OUTPUT"], layer=0)
    assert list(pixels)[:9] == ["station", "date", "level", *BANDS, "grade", "polluted"]
    assert pixels.groupby("grade").size().to_dict() == {2: 200, 6: 200}
    np.testing.assert_allclose(pixels[pixels.polluted == 1][list(BANDS)].mean(), lake.DIRTY)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;u&gt;" in page and "No record near the date" in page
    trained = run("trainelm", INPUT=result["OUTPUT"], MODEL=tmp_path / "m.egmodel")
    assert trained["BALANCED_ACCURACY"] == trained["SKILL"] == 1


def test_without_records_a_scene_needs_no_date(tmp_path):
    scenes = [make_raster(tmp_path / f"{name}_sr.tif", lake.paint(), 100) for name in "ab"]
    result = extract_bands(scenes, stations(A=(20, 20)))
    assert result.pixels.groupby("scene").size().to_dict() == {"a_sr.tif": 100, "b_sr.tif": 100}
    assert result.pixels.date.isna().all()
    result.report().save(tmp_path / "report.html")
    assert "200 water pixels" in (tmp_path / "report.html").read_text("utf-8")


def test_a_note_is_given_once_and_names_its_scenes(tmp_path):
    scenes = [make_product(tmp_path, time=TIME.replace(day=day)) for day in (27, 28)]
    site = pd.DataFrame({"station": ["A"], "lon": [117.5], "lat": [31.2]})
    [note] = [note for note in extract_bands(scenes, site).notes if "Without a DEM" in note]
    assert all(scene.name in note for scene in scenes)


def test_nothing_to_extract_is_explained(scene, tmp_path):
    with pytest.raises(InputError, match=r"No record near the date \(1\)"):
        extract_bands(scene, stations(A=(20, 20)), records(("A", "2021-05-03", 2)))
    stations(A=(20, 20)).to_file(tmp_path / "sites.gpkg")
    with pytest.raises(QgsProcessingException, match="SCENE_FOLDER"):
        run("extractbands", STATIONS=tmp_path / "sites.gpkg", OUTPUT=tmp_path / "out.gpkg")


def test_a_one_file_table_without_grades_is_matched_by_date(tmp_path):
    for day in (1, 9):
        make_landsat(tmp_path, np.array([*lake.paint(), np.full((60, 80), day / 1000)]), day)
    table = stations(A=(20, 20), B=(30, 50)).assign(date=["2021-05-01", "2021-05-09"], chla=[3, 8])
    result = extract_bands(tmp_path, table, window=(1, 1))
    assert result.pixels[["station", "chla"]].to_numpy().tolist() == [["A", 3], ["B", 8]]
    np.testing.assert_allclose(result.pixels.swir1, [0.001, 0.009], atol=2e-5)
    assert not result.report().doubtful


def test_a_product_named_for_a_day_without_records_is_not_unpacked(scene, tmp_path):
    names = [f"GF1_WFV3_E117.0_N30.7_2021050{day}_L1A000000000{day}.tar.gz" for day in (3, 4)]
    names.append("fetched_20210601.tar.gz")  # which says nothing of the day that it shows
    for name in names:
        (tmp_path / name).write_bytes(b"\x1f\x8b\x08")
    result = extract_bands(tmp_path, stations(A=(20, 30)), records(("A", "2021-05-01", "Ⅳ")))
    opened, passed_over = PairStatus.UNREADABLE, PairStatus.NO_RECORD
    assert list(result.pairs.set_index("scene").status[names]) == [opened, passed_over, opened]
    assert "2 of 4 scenes were left out" in result.report().verdict
