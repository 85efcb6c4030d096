import os

import numpy as np
import pyproj
import pytest
import rasterio
from affine import Affine
from rasterio.windows import Window

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.rasters.grid import Grid
from envirogauge.algorithms.rasters.reading import Raster
from envirogauge.algorithms.synthetic import is_synthetic, label_synthetic
from envirogauge.algorithms.threads import in_threads
from envirogauge.tests.helpers import make_raster


def grid(crs, transform, shape=(1, 1)):
    return Grid(*shape, transform, pyproj.CRS(crs).to_wkt())


def test_the_cells_of_the_globe_add_up_to_the_ellipsoid():
    globe = grid(4326, Affine(360, 0, -180, 0, -0.1, 90), (1800, 1))
    assert globe.cell_areas().sum() / 1e6 == pytest.approx(510_065_622, rel=1e-6)


def test_feet_and_web_mercator_give_ground_metres():
    assert grid(2264, Affine.scale(100, -100)).cell_areas() == pytest.approx(30.48006**2)
    mercator = grid(3857, Affine(100, 0, 0, 0, -100, 8_399_738))
    lon, lat = pyproj.Transformer.from_crs(3857, 4326, always_xy=True).transform(
        [0, 100, 100, 0], [8_399_738, 8_399_738, 8_399_638, 8_399_638]
    )
    area, _ = pyproj.Geod(ellps="WGS84").polygon_area_perimeter(lon, lat)
    assert mercator.cell_areas() == pytest.approx(abs(area), rel=1e-5)


def test_fills_are_missing_and_scale_applies(tmp_path):
    stored = np.array([[0, np.nan, -32768, -3.4e38, 5]], "float32")
    path = make_raster(tmp_path / "a.tif", stored, nodata=0)
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [2], [1]
    with Raster(path) as raster:
        np.testing.assert_equal(raster.read(), [[np.nan] * 4 + [11]])


def test_a_raster_without_a_crs_is_asked_about(tmp_path):
    with pytest.raises(InputError, match=r"a\.tif has no coordinate"):
        Raster(make_raster(tmp_path / "a.tif", np.ones((2, 2)), crs=None))


@pytest.mark.parametrize(
    ("dtype", "fill"), [("int16", 32767), ("uint16", 65535), ("int32", -(2**31)), ("f4", -99999)]
)
def test_undeclared_fills_of_each_type(tmp_path, dtype, fill):
    with Raster(make_raster(tmp_path / "a.tif", np.array([[fill, 255]], dtype))) as raster:
        np.testing.assert_equal(raster.read(), [[np.nan, 255]])


@pytest.mark.parametrize(("dtype", "nodata"), [("f4", -0.1), ("f4", -1e20), ("uint8", 0)])
def test_nodata_is_found_as_it_is_stored(tmp_path, dtype, nodata):
    with Raster(
        make_raster(tmp_path / "a.tif", np.array([[nodata, 1]], dtype), nodata=nodata)
    ) as raster:
        np.testing.assert_equal(raster.read(), [[np.nan, 1]])


def test_threads_read_a_compressed_file_side_by_side(tmp_path):
    values = np.random.default_rng(0).random((300, 200), "float32")
    with Raster(make_raster(tmp_path / "a.tif", values, compress="lzw")) as raster:
        blocks = list(in_threads(raster.read, raster.grid.blocks(7)))
    np.testing.assert_equal(np.vstack(blocks), values)


LAYOUTS = [{}, {"interleave": "band"}, {"tiled": True}, {"endianness": "big"}, {"sparse_ok": True}]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_uncompressed_file_reads_alike_in_any_layout(tmp_path, layout):
    values = np.random.default_rng(0).integers(1, 999, (3, 600, 300), "int16")
    values[:, 200:400] = 0
    with Raster(make_raster(tmp_path / "a.tif", values, **layout)) as raster:
        found = raster.read(Window(7, 100, 280, 450), [3, 1])
    np.testing.assert_equal(found, values[[2, 0], 100:550, 7:287])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_that_was_cut_short_gives_no_zeros(tmp_path, layout):
    path = make_raster(tmp_path / "a.tif", np.ones((2, 512, 512), "int16"), **layout)
    os.truncate(path, path.stat().st_size - 20_000)
    with pytest.raises(InputError, match=r"Cannot read a\.tif"), Raster(path) as raster:
        raster.read(bands=[1, 2])


def test_the_ring_around_a_window_is_missing_beyond_the_grid(tmp_path):
    with Raster(make_raster(tmp_path / "a.tif", np.array([[1.0, 2, 3], [4, 5, 6]]))) as raster:
        found = raster.read_around(Window(2, 0, 1, 1))
    np.testing.assert_equal(found, [[np.nan] * 3, [2, 3, np.nan], [5, 6, np.nan]])


@pytest.mark.parametrize(
    ("crs", "unit", "metres"),
    [(4326, "", 1), (2264, "", 0.3048), (2264, "metre", 1), (32650, "ft", 0.3048)],
)
def test_the_unit_of_heights(tmp_path, crs, unit, metres):
    path = make_raster(tmp_path / "a.tif", np.ones((1, 1)), crs=f"EPSG:{crs}")
    with rasterio.open(path, "r+") as dataset:
        dataset.units = [unit]
    with Raster(path) as raster:
        assert raster.height_unit() == pytest.approx(metres, rel=1e-5)


def test_metres_labelled_as_degrees_are_refused():
    with pytest.raises(InputError, match="not degrees"):
        grid(4326, Affine(30, 0, 500_000, 0, -30, 3_400_000)).cell_sizes()


def test_a_changed_raster_is_searched_for_the_synthetic_label_again(tmp_path):
    make_raster(path := tmp_path / "a.tif", np.ones((2, 2)))
    assert not is_synthetic(path)
    label_synthetic(path)
    assert is_synthetic(path)
