"""Values against shapely, GDAL and hand-worked cases, on a grid of 10 m cells at the origin."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from osgeo import gdal
from shapely import box

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.rasters import reading
from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.algorithms.watershed.zonal import spans
from envirogauge.algorithms.watershed.zonal.statistics import basin_statistics
from envirogauge.tests.drainage.terrain import dem, hills
from envirogauge.tests.helpers import UTM, make_raster

ALL = ["sum", "min", "max", "std"]


def raster(folder, values, name="v", cell=10, **profile):
    values = np.asarray(values)
    profile.setdefault("corner", (0, cell * values.shape[-2]))
    return make_raster(folder / f"{name}.tif", values, cell, **profile)


def zones(*shapes, crs=UTM, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def describe(*inputs, **options):
    return basin_statistics(*inputs, **options).basins


def blob(rng, size, radius):
    """Of several parts, with holes, and now and then partly off the raster."""
    centres = shapely.points(rng.uniform(0, size, 2) + rng.normal(0, radius, (5, 2)))
    discs = shapely.buffer(centres, radius * rng.uniform(0.8, 1, 5), quad_segs=2)
    return shapely.union_all(discs).difference(centres[0].buffer(radius / 3, quad_segs=1))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("cell", [10, 1000])
def test_centres_decide_on_fine_grids_and_areas_on_coarse(tmp_path, monkeypatch, cell, seed):
    monkeypatch.setattr(reading, "BLOCK_CELLS", 200)
    monkeypatch.setattr(spans, "BATCH_POINTS", 2**seed)
    rng = np.random.default_rng(seed)
    values = 1e6 + rng.normal(size=(40, 40))
    values[rng.random(values.shape) < 0.2] = np.nan
    rows, columns = np.indices(values.shape) * cell
    cells = box(columns, 39 * cell - rows, columns + cell, 40 * cell - rows)
    shapes = [blob(rng, 40 * cell, 5 * cell) for _ in range(8)]
    shapes = [
        s for s in shapes if s.intersection(box(0, 0, 40 * cell, 40 * cell)).area > 25 * cell**2
    ]
    path = raster(tmp_path, values, cell=cell, blockysize=1)
    result = describe(zones(*shapes), rasters=[path], extras=ALL)
    for shape, row in zip(shapes, result.itertuples(), strict=True):
        if cell == 10:
            weights = shapely.contains(shape, shapely.centroid(cells)) * 1.0
        else:
            weights = shapely.area(shapely.intersection(shape, cells)) / cell**2
        used = (weights > 0) & np.isfinite(values)
        v, w = values[used], weights[used]
        mean = np.average(v, weights=w)
        spread = np.average((v - mean) ** 2, weights=w) ** 0.5
        assert (row.v, row.v_min, row.v_max) == pytest.approx((mean, v.min(), v.max()), abs=1e-6)
        assert (row.v_sum, row.v_std) == pytest.approx((v @ w, spread))
        coverage = 100 * w.sum() * cell**2 / shape.area
        assert row.cov_v == pytest.approx(coverage, rel=0.1 if cell == 10 else 1e-6)


def test_slivers_overlaps_and_polygons_off_the_raster(tmp_path):
    path = raster(tmp_path, np.tile(np.arange(100.0), (100, 1)))
    shapes = {
        box(11, 11, 12, 12): (1, 100),  # no cell centre
        box(18, 0, 23, 10): (1.6, 100),
        box(6, 0, 14, 1000): (0.5, 100),  # 80 cells' worth, between the centres
        box(0, 0, 1000, 1000): (49.5, 100),
        box(900, 0, 1300, 100): (94.5, 25),
        box(1000, 0, 1100, 100): (np.nan, 0),
        shapely.Polygon([(0, 0), (200, 201), (200, 0), (0, 201)]): (9.5, 100),  # a bow tie
        shapely.Polygon(): (np.nan, 0),
        None: (np.nan, 0),
    }
    result = describe(zones(*shapes), rasters=[path])
    np.testing.assert_allclose(result[["v", "cov_v"]], list(shapes.values()))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "float64"])
def test_shares_are_of_valid_cells(tmp_path, dtype):
    codes = np.repeat([10, 10, 20, 80, 0], 20).reshape(10, 10).astype(dtype)
    legend = {10: "Cropland", 30: "Grass"}
    path = raster(tmp_path, codes, nodata=0)
    result = basin_statistics(zones(box(0, 0, 100, 100)), landcover=path, legend=legend)
    assert result.basins.drop(columns="geometry").iloc[0].to_dict() == pytest.approx(
        {
            "lc_10": 50,
            "lc_20": 25,
            "lc_30": 0,
            "lc_80": 25,
            "shannon": 1.5 * np.log(2),
            "cov_lc": 80,
        }
    )
    assert [result.labels[name] for name in result.features[:2]] == [
        "Cropland (%)",
        "Land cover 20 (%)",
    ]


def test_any_whole_numbers_can_be_codes(tmp_path):
    path = raster(tmp_path, np.array([[1, 1025, -1023, 110_000_001]], "int32"))
    result = describe(zones(box(0, 0, 40, 10)), landcover=path).filter(regex="^lc_").iloc[0]
    assert result.to_dict() == {"lc_m1023": 25, "lc_1": 25, "lc_1025": 25, "lc_110000001": 25}


@pytest.mark.parametrize("values", [np.full((30, 30), 1.5), np.arange(900.0).reshape(30, 30)])
def test_a_continuous_raster_is_no_land_cover(tmp_path, values):
    with pytest.raises(InputError, match="does not hold land-cover codes"):
        describe(zones(box(0, 0, 300, 300)), landcover=raster(tmp_path, values))


def test_slope_equals_gdal(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CELLS", 300)
    path = raster(tmp_path, hills(0), blockysize=1)
    with gdal.ExceptionMgr(useExceptions=True):
        gdal.DEMProcessing(str(tmp_path / "gdal.tif"), str(path), "slope").Close()
    result = describe(zones(box(10, 10, 690, 590)), path, [tmp_path / "gdal.tif"], extras=["max"])
    assert result.slope[0] == pytest.approx(result.gdal[0], rel=1e-5)
    assert result.slope_max[0] == pytest.approx(result.gdal_max[0], rel=1e-5)
    assert result.elev[0] == pytest.approx(hills(0)[1:-1, 1:-1].mean())


@pytest.mark.parametrize(
    ("crs", "cell", "rise"), [(UTM, 10, 10), ("EPSG:2264", 10, 10), ("EPSG:4326", 1e-4, 5.58)]
)
def test_a_plane_has_one_slope_up_to_its_edges_and_gaps(tmp_path, crs, cell, rise):
    z = np.tile(rise * np.arange(12.0), (12, 1))
    z[5, 5] = np.nan
    path = raster(tmp_path, z, cell=cell, crs=crs, corner=(0, 60))
    result = describe(zones(box(0, 60 - 12 * cell, 12 * cell, 60), crs=crs), path, extras=ALL)
    assert (result.slope_min[0], result.slope_max[0]) == pytest.approx((45, 45), abs=0.01)


def test_grids_and_storage_change_nothing(tmp_path):
    values = np.random.default_rng(0).integers(0, 99, (30, 30)).astype("int16")
    scaled = raster(tmp_path, 4 * (values - 7), "scaled", compress="deflate")
    with rasterio.open(scaled, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.25], [7]
    rasters = [
        scaled,
        raster(tmp_path, values[::-1], "south_up", transform=Affine(10, 0, 0, 0, 10, 0)),
        raster(tmp_path, values.T, "turned", transform=Affine(0, 10, 0, -10, 0, 300)),
        raster(tmp_path, values.repeat(2, 0).repeat(2, 1), "finer", cell=5),
        raster(tmp_path, np.pad(values, 3, constant_values=-32768), "padded", corner=(-30, 330)),
    ]
    for crs in (UTM, 4326):
        result = basin_statistics(zones(box(20, 50, 200, 300)).to_crs(crs), rasters=rasters)
        np.testing.assert_allclose(result.basins[result.features], values[:25, 2:20].mean())
        assert result.basins.crs == crs


def test_cells_in_degrees_weigh_by_their_area_on_either_count_of_longitude(tmp_path):
    values = np.tile([[1.0], [0.0]], 36)
    place = Affine(10, 0, 0, 0, -30, 60)
    path = raster(tmp_path, values, crs="EPSG:4326", transform=place)
    result = describe(zones(box(10, 0, 30, 60), box(-90, 0, -70, 60), crs=4326), rasters=[path])
    np.testing.assert_allclose(result.v, 1 - 0.5 / np.sin(np.pi / 3), rtol=0.01)


def test_fields_are_named_after_rasters_and_never_collide(tmp_path):
    (tmp_path / "b").mkdir()
    one = np.ones((3, 3))
    rasters = [
        raster(tmp_path, one, name) for name in ("年 降水", "slope", "ndvi", "b/NDVI", "lc_1")
    ]
    rasters.append(raster(tmp_path, [one, 2 * one], "et"))
    result = basin_statistics(zones(box(0, 0, 30, 30), ndvi=[5]), rasters[0], rasters, rasters[0])
    assert " ".join(result.features) == (
        "elev slope 年_降水 slope_2 ndvi NDVI_2 lc_1_mean et_1 et_2 lc_1 shannon"
    )
    assert (result.basins.ndvi_in[0], result.basins.et_2[0]) == (5, 2)


def test_upstream_values_are_those_of_the_merged_polygons(tmp_path, monkeypatch):
    path = dem(tmp_path, hills(1))
    cover = dem(tmp_path, np.where(hills(2) > 190, hills(3) // 10, np.nan), "cover.tif")
    basins = delineate(path, min_area=0.4).basins.query("strahler > 0")
    basins = basins.sample(frac=1, random_state=0)
    merged = basins.set_index("basin_id").geometry.to_dict()
    for basin in basins.sort_values("basin_id").query("next_down > 0").itertuples():
        merged[basin.next_down] = merged[basin.next_down].union(merged[basin.basin_id])
    result = basin_statistics(basins, path, landcover=cover, extras=ALL)
    monkeypatch.setenv("ENVIROGAUGE_THREADS", "1")
    whole = describe(zones(*merged.values()), path, landcover=cover, extras=ALL)
    np.testing.assert_allclose(
        result.basins[result.upstream_features], whole[result.features], 1e-6
    )
    np.testing.assert_allclose(result.basins.cov_uplc, whole.cov_lc, atol=1e-5)


def chain(**columns):
    return zones(*(box(10 * i, 0, 10 * i + 10, 10) for i in range(4)), **columns)


@pytest.mark.parametrize(
    "names",
    [
        ("basin_id", "next_down", "area_km2", "up_km2"),
        ("HYBAS_ID", "NEXT_DOWN", "SUB_AREA", "UP_AREA"),
    ],
)
def test_upstream_is_null_below_a_missing_basin(tmp_path, names):
    columns = [["1", "2", "3", "4"], [2.0, 3.0, 4.0, None], [1] * 4, [1, 2, 3, 4]]
    basins, path = (
        chain(**dict(zip(names, columns, strict=True))),
        raster(tmp_path, [[2.0, 4, 6, 8]]),
    )
    assert describe(basins, rasters=[path]).up_v.tolist() == [2, 3, 4, 5]
    np.testing.assert_equal(
        describe(basins.drop(1), rasters=[path]).up_v.values, [2, np.nan, np.nan]
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"basin_id": [1, 2, 3, 4], "next_down": [2, 3, 1, 0]},
        {"basin_id": [1, 1, 3, 4], "next_down": [3, 3, 4, 0]},
        {"next_down": [2, 3, 4, 0]},
    ],
)
def test_a_broken_topology_gives_a_warning(tmp_path, columns):
    warnings, path = [], raster(tmp_path, [[2.0, 4, 6, 8]])
    result = describe(chain(**columns), rasters=[path], progress=Progress(warn=warnings.append))
    assert "up_v" not in result
    assert "no upstream values" in warnings[0]


def test_bad_input_is_explained(tmp_path):
    path = raster(tmp_path, np.ones((3, 3)))
    inside, outside = zones(box(0, 0, 9, 9)), zones(box(500, 0, 600, 9))
    for basins, options, message in [
        (inside, {}, "Give a DEM"),
        (inside.iloc[:0], {"dem": path}, "no polygons"),
        (zones(shapely.Point(1, 1)), {"dem": path}, "no polygons"),
        (zones(box(0, 0, 9, 9), crs=None), {"dem": path}, "no coordinate"),
        (outside, {"dem": path}, "v.tif has no values in any basin"),
        (outside, {"landcover": path}, "v.tif has no values in any basin"),
        (zones(box(5e5, 3e6, 6e5, 4e6), crs=4326), {"rasters": [path]}, "no values in any basin"),
        (
            inside,
            {"landcover": path, "legend": pd.DataFrame({"a": [1], "b": [2]})},
            "needs a column",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            describe(basins, **options)


@pytest.mark.parametrize(
    ("description", "label"), [("Rainfall", "Rainfall (mm)"), ("Band 1", "v (mm)")]
)
def test_a_band_that_describes_itself_keeps_its_field_name(tmp_path, description, label):
    path = raster(tmp_path, np.ones((4, 4)))
    with rasterio.open(path, "r+") as dataset:
        dataset.set_band_description(1, description)
        dataset.set_band_unit(1, "mm")
    assert basin_statistics(zones(box(0, 0, 40, 40)), rasters=[path]).labels["v"] == label


@pytest.mark.parametrize(("kinds", "warned"), [(5, True), (2, False), (100, False)])
def test_the_mean_of_class_codes_gives_a_warning(tmp_path, kinds, warned):
    path, warnings = raster(tmp_path, np.arange(400.0).reshape(20, 20) % kinds), []
    describe(zones(box(0, 0, 200, 200)), rasters=[path], progress=Progress(warn=warnings.append))
    assert any("class codes" in line for line in warnings) == warned


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize(
    "zone",
    [
        zones(box(179, 0, -178, 1), crs=4326),
        zones(box(179, 0, 182, 1), crs=4326),
        zones(box(179, 0, 180, 1) | box(-180, 0, -178, 1), crs=4326),
        zones(box(179, 0, 182, 1), crs=4326).to_crs(3832),
    ],
)
def test_a_polygon_across_180_degrees(tmp_path, zone, west):
    longitudes = (west + 0.5 + np.arange(360)) % 360
    values = np.select([abs(longitudes - 179.5) < 0.1, abs(longitudes - 181) < 1], [3.0, 6.0], 100)
    path = raster(tmp_path, np.tile(values, (4, 1)), cell=1, corner=(west, 2), crs="EPSG:4326")
    found = describe(zone, rasters=[path])
    assert (found.v[0], found.cov_v[0]) == pytest.approx((5, 100))
    world = describe(zones(box(-180, 0, 180, 1), crs=4326), rasters=[path])
    assert world.v[0] == pytest.approx(values.mean())


def test_a_raster_that_names_no_datum_is_placed_as_qgis_places_it(tmp_path):
    bare = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy"
    path = raster(tmp_path, np.tile(np.arange(100.0), (100, 1)), corner=(38e4, 39e4), crs=bare)
    zone = zones(box(380_400, 389_400, 380_600, 389_600), crs=27700).to_crs(4326)
    assert describe(zone, rasters=[path]).v[0] == pytest.approx(49.5)
