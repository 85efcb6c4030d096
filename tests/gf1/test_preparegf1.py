"""preparegf1 from product to scene."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine
from qgis.core import QgsProcessingException, QgsRasterLayer
from rasterio.env import get_gdal_config

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import SILENT, Progress
from envirogauge.algorithms.samples import scenes
from envirogauge.algorithms.samples.region import make_region
from envirogauge.algorithms.satellite.extents import NoOverlapError
from envirogauge.algorithms.satellite.gf1.prepare import Options, prepare_gf1
from envirogauge.algorithms.satellite.gf1.rpc import read_rpc
from envirogauge.algorithms.satellite.scene import NODATA, Scene
from envirogauge.algorithms.sources import Extent
from envirogauge.benchmarks import gf1_products as products
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.gf1.helpers import TIME, make_product, members_of, pack
from envirogauge.tests.helpers import files_in, make_raster, stored

DEGREES = {"crs": "EPSG:4326", "cell": 0.001, "corner": (117.4, 31.3)}


@pytest.fixture(scope="module")
def hills(tmp_path_factory, data):
    """The real scene's most oblique corner, in several strips and tiles, and a DEM for it."""
    folder, shape = tmp_path_factory.mktemp("hills"), (1100, 600)
    xml, rpb = products.real_part(data, 12_500, 11_400, shape)
    image = products.write_product(folder, "hills", products.ramps(shape), xml, rpb)
    return image, products.write_hills(
        folder / "dem.tif", *read_rpc(rpb, "").ground(300, 550, 0), 0.25
    )


@pytest.mark.parametrize("with_dem", [True, False])
def test_positions_equal_exact_gdalwarp(tmp_path, hills, with_dem):
    image, dem = hills
    heights = {"DEM": dem} if with_dem else {"ELEVATION": 3200}
    run("preparegf1", INPUT=image, LEVEL=2, OUTPUT=(ours := tmp_path / "ours.tif"), **heights)
    option = f"RPC_DEM={dem}" if with_dem else "RPC_HEIGHT=3200"
    shift, uncovered = products.displacement(
        ours, products.gdalwarp(image, ours, tmp_path / "g.tif", option)
    )
    assert shift < 0.1 and uncovered < 1e-3
    assert (stored(ours)[0] > 0).sum() > 1100 * 600  # pixels here are wider than 16 m


def test_a_crop_and_any_thread_count_equal_the_whole(tmp_path, hills, monkeypatch):
    image, dem = hills
    whole = prepare_gf1(image, tmp_path / "whole.tif", Options(dem, aot=0.2)).grid
    monkeypatch.setenv("ENVIROGAUGE_THREADS", "1")
    prepare_gf1(image, tmp_path / "one.tif", Options(dem, aot=0.2, compress=True))
    assert (stored(tmp_path / "one.tif") == stored(tmp_path / "whole.tif")).all()
    (west, north), (east, south) = whole.on_map(np.array([301, 450]), np.array([703, 1001]))
    extent = f"{west},{east},{south},{north} [EPSG:32645]"
    run("preparegf1", INPUT=image, DEM=dem, AOT=0.2, EXTENT=extent, OUTPUT=tmp_path / "crop.tif")
    expected = stored(tmp_path / "whole.tif")[:, 703:1001, 301:450]
    np.testing.assert_allclose(stored(tmp_path / "crop.tif"), expected, atol=1)


@pytest.mark.parametrize("number", [0, 3, 4, 5, 6, 20])
def test_reflectance_and_aerosol_come_back_from_counts(tmp_path, data, number):
    case = pd.read_csv(data / "gf1/sixs_reference.csv").query(f"case == {number}")
    water, crops, ground = (
        [0.02, 0.025, 0.008, 0.002],
        [0.03, 0.06, 0.04, 0.3],
        np.empty((4, 64, 64)),
    )
    ground.T[:], ground.T[:32] = crops, water
    image = products.sixs_product(data, tmp_path, case, products.through_sixs(case, ground))
    scene = prepare_gf1(image, tmp_path / "out.tif", Options(elevation=0, nearest=True))
    assert scene.aot == pytest.approx(case.aot550.iloc[0], abs=0.02, rel=0.05)
    wet = scene.pixels[3] < 0.1
    np.testing.assert_allclose(scene.pixels[:, wet].mean(1), water, atol=0.005)
    np.testing.assert_allclose(scene.pixels[:, ~wet].mean(1), crops, atol=0.005, rtol=0.01)


@pytest.mark.parametrize("number", [0, 3, 4])
@pytest.mark.parametrize(
    "darkest",
    [[0.02, 0.05, 0.02, 0.45], [0.05, 0.09, 0.10, 0.01]],
    ids=["lush crops", "muddy water"],
)
def test_the_light_of_crops_and_mud_is_not_taken_for_haze(tmp_path, data, number, darkest):
    case = pd.read_csv(data / "gf1/sixs_reference.csv").query(f"case == {number}")
    ground = np.empty((4, 64, 64))
    ground.T[:], ground.T[:16] = [0.08, 0.11, 0.13, 0.2], darkest
    image = products.sixs_product(data, tmp_path, case, products.through_sixs(case, ground))
    scene = prepare_gf1(image, tmp_path / "out.tif", Options(elevation=0))
    assert scene.aot == pytest.approx(case.aot550.iloc[0], abs=0.03, rel=0.05)


def test_the_sun_varies_across_the_real_scene(tmp_path, data):
    for top, left, zenith in ((0, 0, 14.54), (13_700, 11_980, 12.95)):
        xml, rpb = products.real_part(data, top, left, (19, 20))
        image = products.write_product(tmp_path, "a", np.full((4, 19, 20), 500, "u2"), xml, rpb)
        scene = prepare_gf1(image, tmp_path / "out.tif", Options(level="toa", gains=".2 .2 .2 .2"))
        assert scene.angles.sun.mean() == pytest.approx(zenith, abs=0.15)
        by_hand = np.pi * 100 * 1.01250**2 / (1956.62 * np.cos(np.radians(zenith)))
        np.testing.assert_allclose(scene.pixels[0], by_hand, atol=2e-4)


def test_each_cell_is_corrected_for_its_own_height(tmp_path):
    image = make_product(tmp_path, np.full((4, 60, 400), 400, "u2"))
    heights = np.where(np.arange(200) < 100, 0, 3000).astype("i2")[None].repeat(200, 0)
    dem = make_raster(tmp_path / "dem.tif", heights, **DEGREES)
    both = prepare_gf1(image, tmp_path / "a.tif", Options(dem, aot=0.2)).pixels[0]
    low, high = (
        prepare_gf1(image, tmp_path / "b.tif", Options(elevation=h, aot=0.2)).pixels[0].mean()
        for h in (0, 3000)
    )
    assert high - low > 0.01  # less air, so less of the same signal is haze
    assert (both.min(), both.max()) == pytest.approx((low, high), abs=3e-4)


def test_the_scene_describes_itself_and_arrives_styled(tmp_path):
    archive = pack(tmp_path / "高分 一号.tar.gz", members_of(make_product(tmp_path / "raw")))
    for _ in range(2):
        output, report = tmp_path / "反射率.tif", tmp_path / "report.html"
        run_as_task("preparegf1", INPUT=archive, CRS="EPSG:4548", OUTPUT=output, REPORT=report)
    with Scene(output) as scene:
        assert (scene.date, scene.level) == (TIME.date(), "surface")
        assert "CGCS2000" in scene.grid.crs or "China" in scene.grid.crs
        assert scene.notes == [] and 0 < np.nanmean(scene.read()) < 0.1
    assert QgsRasterLayer(str(output)).renderer().usesBands() == [3, 2, 1]
    assert "Without a DEM, all ground was placed at 20 m" in report.read_text("utf-8")


def test_missing_pixels_never_darken_their_neighbours(tmp_path):
    counts = np.full((4, 60, 80), 500, "u2")
    counts[:, 20:30], counts[2, :, 40], counts[:, 50] = 0, 0, 65535
    image = make_product(tmp_path, counts, layout={"nodata": 65535})
    prepare_gf1(image, tmp_path / "a.tif", Options(level="radiance", gains=".2 .2 .2 .2"))
    values = stored(tmp_path / "a.tif")
    assert set(np.unique(values)) == {NODATA, 10_000}
    assert (values[0] > 0).sum() == pytest.approx(49 * 79, rel=0.02)


def test_a_year_without_gains(tmp_path):
    image, output = make_product(tmp_path, time=TIME.replace(year=2024)), tmp_path / "a.tif"
    with pytest.raises(QgsProcessingException, match="no calibration gains for WFV4 in 2024"):
        run("preparegf1", INPUT=image, OUTPUT=output)
    for values, provisional in (({"LATEST_GAINS": True}, True), ({"GAINS": ".2,.2,.2,.2"}, False)):
        run("preparegf1", INPUT=image, OUTPUT=output, **values)
        with Scene(output) as scene:
            assert scene.provisional == provisional


def test_high_ground_is_never_placed_at_sea_level(tmp_path):
    with pytest.raises(InputError, match="region of high ground"):
        prepare_gf1(make_product(tmp_path, place=(100.2, 36.9, 0)), tmp_path / "a.tif")
    scene = prepare_gf1(make_product(tmp_path, place=(100.2, 36.9, 3200)), tmp_path / "a.tif")
    assert scene.heights == (3200, 3200) and "placed at 3200 m" in scene.warnings[0]


def test_gaps_in_a_dem_take_the_nearest_height_or_the_given_one(tmp_path):
    image, heights = make_product(tmp_path), np.full((200, 92), 900, "i2")
    heights[95:100] = -32768
    dem = make_raster(tmp_path / "dem.tif", heights, **DEGREES | {"corner": (117.404, 31.3)})
    prepare_gf1(image, tmp_path / "flat.tif", Options(elevation=900, aot=0.1))
    scene = prepare_gf1(image, tmp_path / "a.tif", Options(dem, aot=0.1))
    assert 0.3 < scene.dem_gaps < 1 and "The DEM lacks" in scene.warnings[0]
    np.testing.assert_allclose(stored(tmp_path / "a.tif"), stored(tmp_path / "flat.tif"), atol=1)
    assert prepare_gf1(image, tmp_path / "a.tif", Options(dem, elevation=5)).heights == (5, 900)
    far = make_raster(tmp_path / "far.tif", heights, transform=Affine(30, 0, 0, 0, -30, 0))
    with pytest.raises(InputError, match="no heights under this scene"):
        prepare_gf1(image, tmp_path / "a.tif", Options(far))


def test_extents(tmp_path):
    image, output = make_product(tmp_path), tmp_path / "a.tif"
    whole = prepare_gf1(image, output).grid
    for world in (
        Extent((-180, -90, 180, 90), "EPSG:4326"),
        Extent((-2e7, -2e7, 2e7, 2e7), "EPSG:3857"),
    ):
        assert prepare_gf1(image, output, Options(extent=world)).grid == whole
    for bounds in ((117.6, 31, 118, 32), (-70, -10, -60, 0)):
        with pytest.raises(NoOverlapError, match=r"covers longitudes 117\.49 to 117\.51"):
            prepare_gf1(image, output, Options(extent=Extent(bounds, "EPSG:4326")))


@pytest.mark.parametrize(
    ("product", "message"),
    [
        ({"SensorID": "PMS1"}, "PMS1 sensor of GF1"),
        ({"SatelliteID": "GF6", "SensorID": "WFV"}, "WFV sensor of GF6"),
        ({"ProductLevel": "LEVEL2A"}, "LEVEL2A product"),
        ({"CenterTime": ""}, "does not give CenterTime"),
        ({"CenterTime": "2020-13-01 11:00:00"}, "is not a time"),
        ({"CenterTime": "2020-07-28 03:00:00"}, "the sun is not up"),
        ({"CenterTime": "2020-07-28 06:00:00"}, "can be corrected up to"),
        ({"counts": np.ones((3, 9, 9), "u2")}, "has 3 bands"),
        ({"counts": np.ones((4, 9, 9), "f4")}, "type float32"),
        ({"counts": np.zeros((4, 9, 9), "u2")}, "has no data"),
        ({"counts": np.full((4, 9, 9), 1900, "u2")}, "no dark water"),
    ],
)
def test_plain_messages_and_nothing_lost(tmp_path, product, message):
    image = make_product(tmp_path, **product)
    (output := tmp_path / "old.tif").write_text("mine")
    before = files_in(tmp_path)
    with pytest.raises(QgsProcessingException, match=message):
        run("preparegf1", INPUT=image, OUTPUT=output, REPORT=tmp_path / "r.html")
    assert files_in(tmp_path) == before


def test_the_product_is_never_overwritten(tmp_path):
    image = make_product(tmp_path)
    with pytest.raises(QgsProcessingException, match="part of a raw product"):
        run("preparegf1", INPUT=image.with_suffix(".xml"), OUTPUT=image)
    dem = make_raster(tmp_path / "dem.tif", np.zeros((9, 9)))
    for taken in (dem, image):
        with pytest.raises(InputError, match="already an input"):
            prepare_gf1(image, taken, Options(dem=dem))
    # But a scene may take its name with another ending, and be prepared again.
    for _ in range(2):
        run("preparegf1", INPUT=image, OUTPUT=image.with_suffix(".tif"))
    with pytest.raises(InputError, match="already prepared"):
        prepare_gf1(image.with_suffix(".tif"), tmp_path / "again.tif")


@pytest.mark.parametrize("at", [0.1, 0.25, 0.3])
def test_a_cancel_leaves_nothing(tmp_path, at):
    archive = pack(tmp_path / "a.tar.gz", members_of(make_product(tmp_path)))
    before, done, cache = files_in(tmp_path), [0], get_gdal_config("GDAL_CACHEMAX")
    progress = Progress(done.append, is_cancelled=lambda: max(done) > at)
    with pytest.raises(CancelledError):
        prepare_gf1(archive, tmp_path / "a.tif", progress=progress)
    assert files_in(tmp_path) == before and get_gdal_config("GDAL_CACHEMAX") == cache


def test_the_sample_lake_lies_on_its_outline(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "DAYS", scenes.DAYS[:1])
    region = make_region(np.random.default_rng(0))
    scenes.write(region, tmp_path, np.random.default_rng(0), SILENT)
    prepare_gf1(next((tmp_path / "gf1").iterdir()), tmp_path / "a.tif")
    with Scene(tmp_path / "a.tif") as scene:
        lake = rasterio.features.rasterize(
            [region.lake], scene.grid.shape, transform=scene.grid.transform
        )
        assert (scene.read()[3][lake > 0] < 0.1).mean() > 0.99
        assert set(pd.read_csv(tmp_path / "lake_records.csv").date) == {str(scene.date)}


@pytest.mark.parametrize("field", ["AGain", "AbsCeof"])
def test_gains_in_the_metadata_need_no_table(tmp_path, field):
    image = make_product(tmp_path, np.full((4, 9, 9), 200, np.uint16), TIME.replace(year=2026))
    own = f"<{field}>0.2,0.15,0.125,0.1</{field}><AOffset>0,0,1,-2</AOffset></ProductMetaData>"
    xml = image.with_suffix(".xml")
    xml.write_text(xml.read_text("utf-8").replace("</ProductMetaData>", own), "utf-8")
    scene = prepare_gf1(image, tmp_path / "a.tif", Options(level="radiance"))
    np.testing.assert_allclose(scene.pixels.mean(1), [40, 30, 26, 18], atol=0.01)
    assert not scene.provisional and "from its metadata" in scene.report().html()


@pytest.mark.parametrize("number", [0, 3, 4, 5, 6, 20])
@pytest.mark.parametrize(
    "ground",
    [[0.03, 0.05, 0.03, 0.025], [0.06, 0.10, 0.11, 0.05], [0.07, 0.11, 0.15, 0.2]],
    ids=["glinting lake", "muddy lake", "bare soil"],
)
def test_without_vegetation_the_depth_is_no_worse_than_a_fixed_one(tmp_path, data, number, ground):
    case = pd.read_csv(data / "gf1/sixs_reference.csv").query(f"case == {number}")
    toa = products.through_sixs(case, np.reshape(ground, (4, 1, 1)) + np.zeros((64, 64)))
    image, true = products.sixs_product(data, tmp_path, case, toa), case.aot550.iloc[0]
    scene = prepare_gf1(image, tmp_path / "out.tif", Options(elevation=0))
    assert abs(scene.aot - true) <= abs(0.145 - true) + 1e-9
    assert "too little vegetation" in " ".join(scene.warnings)
