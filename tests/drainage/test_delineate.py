"""Through Processing, and on real data."""

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)

from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.benchmarks.accuracy.drainage import checks
from envirogauge.processing.styling.style import CAPTION
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.drainage.terrain import dem, hills, points, valley
from envirogauge.tests.helpers import files_in, stored


def test_every_output_twice_in_a_background_task(tmp_path):
    folder = tmp_path / "太湖 流域"
    folder.mkdir()
    outlets = points((19, 11), (5, 0), 断面=["平望", "山顶"]).to_crs(4326)
    outlets.to_file(folder / "断面.shp", encoding="GBK")
    (folder / "断面.cpg").unlink()
    outputs = {key: folder / f"{key}.gpkg" for key in ("OUTPUT", "STREAMS", "SNAPPED")}
    outputs |= {key: folder / f"{key}.tif" for key in ("FILLED", "DIRECTION", "ACCUMULATION")}
    inputs = {"DEM": dem(folder, valley(), "高程.tif"), "OUTLETS": folder / "断面.shp"}
    for _ in range(2):
        run_as_task("delineate", MIN_AREA=0.5, **inputs, **outputs)

    assert read_features(outputs["OUTPUT"]).drop(columns="geometry").to_dict("list") == {
        "basin_id": [1, 2],
        "next_down": [2, 0],
        "area_km2": [4.2, 4.2],
        "up_km2": [4.2, 8.4],
        "strahler": [1, 1],
        "truncated": [True, True],
        "cut_off": [True, True],
    }
    snapped = read_features(outputs["SNAPPED"])
    assert snapped["断面"].tolist() == ["平望", "山顶"]
    assert snapped.basin_id.isna().tolist() == [False, True]
    assert read_features(outputs["STREAMS"]).length_km.tolist() == pytest.approx([1.8, 1.9])
    directions, km2, filled = (
        stored(outputs[key])[0] for key in ("DIRECTION", "ACCUMULATION", "FILLED")
    )
    assert directions[38:, 9:12].tolist() == [[1, 4, 16], [1, 0, 16]]
    np.testing.assert_allclose(km2[:, 10], np.arange(1, 41) * 0.21, rtol=1e-6)
    np.testing.assert_equal(filled, valley())
    layer = QgsVectorLayer(str(outputs["OUTPUT"]))
    assert [category.label() for category in layer.renderer().categories()] == ["Basin of order 1"]
    assert "2 sub-basins" in layer.customProperty(CAPTION)


def test_a_minimum_area_larger_than_the_dem_gives_one_basin_and_no_streams(tmp_path):
    outputs, feedback = (
        {k: tmp_path / f"{k}.shp" for k in ("OUTPUT", "STREAMS")},
        QgsProcessingFeedback(),
    )
    run("delineate", feedback, DEM=dem(tmp_path, hills(0)), MIN_AREA=1000, **outputs)
    assert read_features(outputs["OUTPUT"]).area_km2.tolist() == [42]
    assert read_features(outputs["STREAMS"]).empty
    assert "Lower the minimum area" in feedback.textLog()


def test_a_web_raster_is_refused_by_name(tmp_path):
    tiles = QgsRasterLayer(
        f"type=xyz&url={tmp_path.as_uri()}/{{z}}/{{x}}/{{y}}.png", "Tiles", "wms"
    )
    with pytest.raises(QgsProcessingException, match="Tiles is a web"):
        run("delineate", DEM=tiles, OUTPUT=tmp_path / "out.gpkg")


def test_a_cancel_leaves_the_old_output(tmp_path):
    values = {"DEM": dem(tmp_path, hills(0)), "OUTPUT": tmp_path / "out.gpkg"}
    values["OUTPUT"].write_text("old")
    before, feedback = files_in(tmp_path), QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("delineate", feedback, **values)
    assert files_in(tmp_path) == before


def test_robit_agrees_with_swat(data):
    folder = data / "basins/robit/vub"
    result = delineate(folder / "dem.tif", outlets=folder / "outlet.shp", only_upstream=True)
    assert result.basins.area_km2.sum() == pytest.approx(17.46, rel=0.02)


def test_the_rhine_has_its_area(data):
    basins = delineate(data / "basins/rhine/rhine_elv0.tif").basins
    assert basins.area_km2.sum() == pytest.approx(196_086, rel=1e-4)
    assert basins.is_valid.all()


def test_real_data_meets_its_targets(data, tmp_path):
    assert [c for c in checks(data, tmp_path) if not c.met] == []


def test_outlets_may_be_a_table_with_coordinates(tmp_path):
    site = points((19, 11)).to_crs(4326).geometry[0]
    (tmp_path / "sites.csv").write_text(f"断面名称,经度,纬度\n平望,{site.x},{site.y}\n", "gbk")
    outputs = {key: tmp_path / f"{key}.gpkg" for key in ("OUTPUT", "SNAPPED")}
    run(
        "delineate",
        DEM=dem(tmp_path, valley()),
        OUTLETS=tmp_path / "sites.csv",
        MIN_AREA=0.5,
        **outputs,
    )
    assert read_features(outputs["SNAPPED"])[["断面名称", "up_km2"]].values.tolist() == [
        ["平望", 4.2]
    ]
