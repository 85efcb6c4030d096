"""Through Processing, and on real data."""

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from shapely import box

from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.algorithms.watershed.zonal.landcover import read_legend
from envirogauge.benchmarks.accuracy.watershed import checks
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.drainage.terrain import dem, lines, valley
from envirogauge.tests.helpers import make_layer, make_raster


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("code,name\n1,耕地\n2,林地\n", "utf-8"),
        ("序号,地类名称,地类编码\n7,耕地,1\n8,林地,2\n", "gbk"),
        ("LANDUSE_ID;colour;label\n1;#ffff00;耕地\n2;#00ff00;林地\n", "utf-8-sig"),
        ("1,耕地\n2,林地\n", "utf-8"),
    ],
)
def test_legends_as_users_save_them(tmp_path, text, encoding):
    (tmp_path / "legend.csv").write_text(text, encoding)
    assert read_legend(tmp_path / "legend.csv") == {1: "耕地", 2: "林地"}


def test_from_a_dem_to_described_basins_twice_in_a_background_task(tmp_path):
    path, basins, output = dem(tmp_path, valley()), tmp_path / "b.gpkg", tmp_path / "子流域.gpkg"
    lines([(0, 10), (39, 10)]).to_file(tmp_path / "rivers.shp")
    run("delineate", DEM=path, RIVERS=tmp_path / "rivers.shp", MIN_AREA=1, OUTPUT=basins)
    (tmp_path / "legend.csv").write_text("代码,名称\n1,耕地\n2,<b>\n", "gbk")
    for _ in range(2):
        run_as_task(
            "basinstatistics",
            INPUT=basins,
            DEM=path,
            RASTERS=[make_raster(tmp_path / "降水 2020.tif", [[900.0, 1200], [900, 1200]], 2000)],
            LANDCOVER=dem(tmp_path, np.repeat([1, 2], [210, 630]).reshape(40, 21), "cover.tif"),
            LEGEND=tmp_path / "legend.csv",
            STATISTICS=[2],
            OUTPUT=output,
        )
    result = read_features(output).iloc[0]
    assert (result.elev, result.elev_max) == pytest.approx((valley().mean(), 200))  # not burned
    assert result["降水_2020"] == pytest.approx(900 + 300 / 21)
    assert (result.lc_1, result.up_lc_2) == (25, 75)
    layer = QgsVectorLayer(str(output))
    assert layer.fields().field("lc_1").alias() == "耕地 (%)"
    assert layer.renderer().rangeForValue(float(result.elev)) is not None


def test_selections_filters_edits_and_memory_layers(tmp_path):
    shapes = [box(10 * i, 0, 10 * i + 10, 10) for i in range(4)]
    path = make_layer(tmp_path / "b.gpkg", shapes, basin_id=[1, 2, 3, 4], next_down=[2, 3, 4, 0])
    values = make_raster(tmp_path / "v.tif", [[2.0, 4, 6, 8]], 10, (0, 10))
    project, context, layer = QgsProject(), QgsProcessingContext(), QgsVectorLayer(str(path))
    project.addMapLayer(layer)
    context.setProject(project)

    def upstream(source):
        given = {"INPUT": source, "RASTERS": [values], "OUTPUT": "TEMPORARY_OUTPUT"}
        output = run("basinstatistics", context=context, **given)["OUTPUT"]
        return [feature["up_v"] or None for feature in output.getFeatures()]

    layer.selectByIds([1, 3, 4])
    assert upstream(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == [2, None, None]
    layer.setSubsetString("basin_id < 3")
    assert upstream(layer) == [2, 3]
    layer.setSubsetString("")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("next_down"), 4)
    assert upstream(layer) == [2, 4, 5, 5]
    copy = run("native:savefeatures", INPUT=layer, OUTPUT=tmp_path / "copy.gpkg")["OUTPUT"]
    in_memory = run("native:fixgeometries", INPUT=copy, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    assert upstream(in_memory) == [2, 4, 5, 5]
    layer.rollBack()


def test_real_data_meets_its_targets(data, tmp_path):
    assert [c for c in checks(data, tmp_path) if not c.met] == []
