"""Cloud, its rim and its shadow are unobserved, and scum never is."""

import geopandas as gpd
import numpy as np
import pytest
from rasterio.windows import Window
from scipy import ndimage

import envirogauge as eg
from envirogauge.algorithms.satellite.masks.cover import CLEAR, CLOUD, FLAGGED, SHADOW
from envirogauge.algorithms.satellite.masks.growing import grown
from envirogauge.algorithms.satellite.masks.overview import Overview
from envirogauge.algorithms.satellite.masks.spectra import CLEAR_SKY
from envirogauge.benchmarks.accuracy.imagery import four_band_cover
from envirogauge.tests.helpers import UTM
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.products import make_landsat

ROWS, COLUMNS = np.ogrid[:300, :300]
THIN_SCUM = (0.035, 0.05, 0.03, 0.07)
# Means of field spectra at 490, 560, 665 and 865 nm: water types 6 and 1 of Bi et al. (2019),
# Optics Express 27, 34838, as their package FCMm lists them. Rrs times pi is reflectance.
FIELD_SCUM = np.pi * np.array([0.01837, 0.04962, 0.02232, 0.14478])
FIELD_WATER = np.pi * np.array([0.03249, 0.04710, 0.03760, 0.01579])


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


def sky_over(water, offset, *patches):
    """A lake under one cloud, whose rim thins out over six cells."""
    bands = np.reshape(water, (4, 1, 1)) * np.random.default_rng(0).normal(1, 0.03, (4, 300, 300))
    for cells, spectrum in patches:
        bands[:, cells] = np.reshape(spectrum, (4, 1))
    shadow = disc(150 + offset[0], 150 + offset[1], 20)
    opacity = np.clip((26 - np.hypot(ROWS - 150, COLUMNS - 150)) / 6, 0, 1) ** 2
    bands = bands * np.where(shadow, 0.4, 1) * (1 - opacity) + 0.5 * opacity
    return bands.astype(np.float32), opacity > 0.05, shadow


@pytest.mark.parametrize("water", [lake.CLEAN, lake.DIRTY, (0.12, 0.19, 0.22, 0.16)])
@pytest.mark.parametrize("offset", [(-50, -40), (70, 10), (0, -100)])
def test_a_shadow_is_found_wherever_it_falls(tmp_path, water, offset):
    bands, cloud, shadow = sky_over(water, offset)
    cover = four_band_cover(bands, "surface", 16, tmp_path)
    assert (cover[cloud] == CLOUD).all() and np.mean(cover[shadow] == SHADOW) > 0.95
    assert np.mean(cover[~cloud & ~shadow] == CLEAR) > 0.98


@pytest.mark.parametrize("scum", [lake.SCUM, THIN_SCUM, (0.12, 0.21, 0.13, 0.55)])
def test_scum_beside_cloud_and_shadow_stays_scum(tmp_path, scum):
    patch = disc(120, 120, 45)
    bands, _, shadow = sky_over(lake.DIRTY, (-50, -40), (patch, scum))
    cover = four_band_cover(bands, "surface", 16, tmp_path)
    assert (cover[patch & ~disc(150, 150, 26) & ~shadow] == FLAGGED).all()


@pytest.mark.parametrize("level", ["surface", "toa"])
@pytest.mark.parametrize(
    ("scum", "water", "white"),
    [(1, 0, 0), (0.5, 0, 0), (1.8, 0, 0), (0.5, 0.5, 0), (0.35, 0.65, 0), (1, 0, 0.2)],
    ids=["as measured", "dim", "thick", "half cover", "a third", "whitish"],
)
def test_measured_scum_stays_scum_beside_a_cloud(tmp_path, level, scum, water, white):
    patch, spectrum = disc(180, 180, 45), scum * FIELD_SCUM + water * FIELD_WATER + white
    bands, *_ = sky_over(FIELD_WATER, (-50, -40), (patch, spectrum))
    air = CLEAR_SKY[:, None, None] * (level == "toa")
    cover = four_band_cover(bands + air, level, 16, tmp_path)
    assert (cover[patch & ~disc(150, 150, 26)] == FLAGGED).all()


@pytest.mark.parametrize("by", [0, 1, 2, 5, 12, 70])
def test_growing_equals_a_maximum_filter(by):
    cells = np.random.default_rng(by).random((60, 45)) < 0.002
    cells[0, 43] = True
    np.testing.assert_equal(grown(cells, by), ndimage.maximum_filter(cells, 2 * by + 1))


def test_dark_water_is_no_shadow_without_a_cloud_or_on_the_suns_side(tmp_path):
    def shaded(bands):
        scene = lake.make_scene(tmp_path / "s.tif", bands, "2021-11-01", cell=16)
        water = gpd.GeoDataFrame(geometry=[lake.area(np.s_[0:48, 0:48])], crs=UTM)
        return eg.bloom_extent(scene, water, tmp_path / "scum.tif").summary.shadow_km2[0]

    black_water = np.reshape(lake.DIRTY, (4, 1, 1)) * np.where(disc(90, 120, 20), 0.3, 1)
    assert shaded(black_water) == shaded(sky_over(lake.DIRTY, (60, 30))[0]) == 0
    assert shaded(sky_over(lake.DIRTY, (-60, -30))[0]) == pytest.approx(0.32, rel=0.2)


def test_a_products_own_layer_hides_water_but_not_scum(tmp_path):
    rows = np.arange(60)[:, None] + np.zeros(80)
    bands = lake.paint((np.s_[15:25, 20:30], lake.SCUM))
    product = make_landsat(tmp_path, bands, cloud=rows < 20, shadow=(rows >= 20) & (rows < 25))
    result = eg.bloom_extent(product, lake.make_water(tmp_path), tmp_path / "scum.tif")
    row = result.summary.iloc[0]
    assert (row.scum_km2, row.cloud_km2, row.shadow_km2, row.obs_km2) == (1, 5.5, 2.5, 16)
    assert "Cloud shadow" in result.report().html()


@pytest.mark.parametrize("seed", range(10))
def test_an_overview_is_every_so_many_cells_whatever_the_blocks(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((1, 70, 90))
    top, left, height, width, side = rng.integers(1, 35, 5).tolist()
    overview = Overview(Window(left, top, width, height), 60, 1, float, np.nan)
    for row in range(0, 70, side):
        for column in range(0, 90, side):
            block = values[:, row : row + side, column : column + side]
            overview.add(Window(column, row, *block.shape[:0:-1]), block)
    step = overview.step
    expected = values[:, top : top + height : step, left : left + width : step]
    np.testing.assert_array_equal(overview.values, expected)


@pytest.mark.parametrize("name", ["landsat7", "sentinel2"])
def test_labelled_chips(data, tmp_path, name):
    chip = np.load(data / f"imagery/clouds/{name}.npz")
    cover = four_band_cover(np.moveaxis(chip["img"], -1, 0)[:4], "toa", 30, tmp_path)
    hidden, marks = np.isin(cover, (CLOUD, SHADOW)), chip["msk"][..., 0]
    assert hidden[marks == 4].mean() > 0.9 and hidden[marks == 0].mean() > 0.7
    assert hidden[~np.isin(marks, (0, 4))].mean() < 0.15
