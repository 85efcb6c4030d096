"""The five algorithms through Processing."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer
from shapely import Point

import envirogauge as eg
from envirogauge.benchmarks.accuracy.quality import INDICATORS, write_mersey
from envirogauge.processing.styling.style import CAPTION
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.helpers import files_in, make_layer, make_raster


@pytest.fixture
def inputs(land, tmp_path):
    names = {"000": "<b>=1+1 $x$"}
    land.records.replace(names).to_csv(tmp_path / "records.csv", index=False)
    land.stations[["station", "geometry"]].replace(names).to_file(tmp_path / "stations.gpkg")
    land.basins.to_file(tmp_path / "basins.gpkg")
    return tmp_path


def read(path):
    return gpd.read_file(path, layer=0)


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_the_steps_equal_the_one_dialog(land, inputs, ending):
    records, stations, basins = (
        inputs / n for n in ("records.csv", "stations.gpkg", "basins.gpkg")
    )
    medians, classed, steps, whole, checked = (inputs / f"{name}.{ending}" for name in "abcde")
    model, report = (
        inputs / "forest.egmodel",
        {"REPORT": inputs / "r.html"} if ending == "shp" else {},
    )
    run("summarizestations", INPUT=records, STATIONS=stations, OUTPUT=medians, **report)
    run("clusterstations", INPUT=medians, OUTPUT=classed, **report)
    scores = run(
        "trainforest", INPUT=basins, STATIONS=classed, MODEL=model, VALIDATION=checked, **report
    )
    run("predictbasins", INPUT=basins, MODEL=model, STATIONS=classed, OUTPUT=steps, **report)
    once = run_as_task(
        "mapwaterquality",
        INPUT=records,
        STATIONS=stations,
        BASINS=basins,
        OUTPUT=whole,
        MODEL=model,
    )
    assert read(steps).equals(read(whole)) and once["KAPPA"] == scores["KAPPA"] > 0.9
    assert (read(steps)["wq_class"] == land.truth).mean() > 0.97
    assert scores["ACCURACY"] == (read(checked)["observed"] == read(checked)["predicted"]).mean()
    assert read(classed)["station"][1] == "001"
    layer = QgsVectorLayer(str(steps))
    assert layer.renderer().legendSymbolItems()[0].label().startswith("A, cleanest")
    assert "clearly better than simple guesses" in layer.customProperty(CAPTION)
    assert once["SKILL"] == scores["SKILL"] == 1


def test_from_a_dem_with_a_station_far_from_any_stream(tmp_path):
    """Twelve valleys drain south. The western six are wooded, and clean."""
    rows, columns = np.mgrid[:60, :120]
    dem = (abs(columns % 10 - 5) * 3 + (60 - rows) * 0.5).astype("float32")
    x = 500_015 + 30 * np.r_[np.arange(5, 120, 10).repeat(2), 2]
    y = 3_400_000 - 30 * np.r_[[28.5, 55.5] * 12, 3.5]
    towns = (x > 501_800) + np.random.default_rng(0).uniform(0.1, 0.2, len(x))
    names = ["<i>", *map(str, range(1, len(x)))]
    samples = make_layer(tmp_path / "s.gpkg", map(Point, x, y), station=names, TP=towns / 4)
    found = run(
        "mapwaterquality",
        INPUT=samples,
        DEM=make_raster(tmp_path / "dem.tif", dem),
        LANDCOVER=make_raster(tmp_path / "cover.tif", (1 + (columns >= 60)).astype("uint8")),
        MIN_AREA=0.1,
        SNAP_DISTANCE=60,
        CLASSES=2,
        RIVALS=True,
        MODEL=tmp_path / "m.egmodel",
        REPORT=tmp_path / "r.html",
        **{key: tmp_path / f"{key}.gpkg" for key in ("OUTPUT", "STATIONS_OUT", "STREAMS")},
    )
    basins, stations = read(found["OUTPUT"]), read(found["STATIONS_OUT"])
    assert ((basins["wq_class"] == 2) == (basins.centroid.x > 501_800)).all()
    lost = stations.iloc[-1]
    assert np.isnan(lost["basin_id"]) and lost["doubtful"]
    assert len(read(found["STREAMS"])) >= 12
    page = (tmp_path / "r.html").read_text("utf-8")
    parts = "Component planes|Pareto|Spearman|as lakes|As published|Highest in"
    parts += "|were placed|were left out (No stream in reach)"
    assert all(part in page for part in parts.split("|")) and "<i>" not in page


def test_tables_without_places_still_work_and_say_so(land, tmp_path):
    table = pd.DataFrame(land.basins.drop(columns="geometry")).assign(wq_class=land.truth)
    table.to_csv(source := tmp_path / "basins.csv", index=False)
    model, report = tmp_path / "m.egmodel", tmp_path / "r.html"
    run("trainforest", INPUT=source, METHOD=1, FOLDS=2, MODEL=model, REPORT=report)
    assert "may be too good" in report.read_text("utf-8")
    run("predictbasins", INPUT=source, MODEL=model, OUTPUT=tmp_path / "o.csv", REPORT=report)
    found = pd.read_csv(tmp_path / "o.csv")
    assert found["wq_class"].tolist() == found["wq_class_in"].tolist()


def test_an_error_leaves_nothing(inputs):
    before, outputs = files_in(inputs), {"OUTPUT": inputs / "o.gpkg", "MODEL": inputs / "m.egmodel"}
    with pytest.raises(QgsProcessingException, match="Give a DEM"):
        run("mapwaterquality", INPUT=inputs / "records.csv", **outputs)
    with pytest.raises(QgsProcessingException, match="no locations"):
        run(
            "mapwaterquality",
            INPUT=inputs / "records.csv",
            BASINS=inputs / "basins.gpkg",
            **outputs,
        )
    assert files_in(inputs) == before


def test_the_mersey_is_predicted_far_better_than_by_chance(data, tmp_path):
    stations, basins = write_mersey(data, tmp_path)
    outputs = {"OUTPUT": tmp_path / "o.gpkg", "MODEL": tmp_path / "m.egmodel"}
    found = run(
        "mapwaterquality", INPUT=stations, BASINS=basins, FIELDS=INDICATORS, CLASSES=3, **outputs
    )
    urban = read(found["OUTPUT"]).groupby("wq_class")["Urban_percent"].mean()
    assert found["KAPPA"] > 0.5 and urban.idxmin() == 1


def test_stations_in_one_corner_of_the_dem_are_told_to_clip_it(tmp_path):
    rows, columns = np.mgrid[:60, :1200]
    heights = (abs(columns % 10 - 5) * 3 + (60 - rows) * 0.5).astype("float32")
    x = 500_015 + 30 * np.arange(5, 120, 10).repeat(2)
    y = 3_400_000 - 30 * np.array([28.5, 55.5] * 12)
    tp = np.tile([0.05, 0.4], 12) * np.random.default_rng(0).uniform(0.9, 1.1, 24)
    samples = make_layer(tmp_path / "s.gpkg", map(Point, x, y), station=range(24), TP=tp)
    for width, is_told in (1200, True), (120, False):
        ground, log = make_raster(tmp_path / f"{width}.tif", heights[:, :width]), []
        options = {"classes": 2, "folds": 2, "drainage": {"min_area": 0.1, "snap_distance": 60}}
        eg.map_water_quality(samples, ground, progress=eg.Progress(warn=log.append), **options)
        assert any("clip the DEM" in line for line in log) == is_told
