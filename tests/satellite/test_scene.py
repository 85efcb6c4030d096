"""Reading scenes from elsewhere without mixing up scales, levels or bands."""

import datetime
import shutil

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.satellite.scene import Scene
from envirogauge.algorithms.satellite.sensors.stacks import date_in
from envirogauge.tests.helpers import make_raster

LAKE = np.reshape([0.03, 0.05, 0.04, 0.02], (4, 1, 1)) + np.linspace(0, 0.04, 400).reshape(20, 20)


def read(path):
    with Scene(path) as scene:
        return scene.read()


@pytest.mark.parametrize(
    ("scale", "dtype"), [(1, "f4"), (1, "f8"), (1e4, "i2"), (1e4, "u2"), (1e4, "f4")]
)
def test_every_usual_scale_gives_reflectance(tmp_path, scale, dtype):
    values = LAKE * scale
    values[:, 0] = 0  # an undeclared margin
    found = read(make_raster(tmp_path / "a.tif", values.astype(dtype)))
    assert np.isnan(found[:, 0]).all()
    np.testing.assert_allclose(found[:, 1:], LAKE[:, 1:], atol=1.01e-4)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("percent", (LAKE * 100).astype("f4")),
        ("picture", (LAKE * 2550).astype("u1")),
        ("radiance", (LAKE * 1000).astype("f4")),
        ("offset", (LAKE * 1e4 + 1000).astype("u2")),
        ("landsat", ((LAKE + 0.2) / 2.75e-5).astype("u2")),
    ],
)
def test_what_is_not_reflectance_is_refused(tmp_path, name, values):
    with pytest.raises(InputError, match="do not look like reflectance"):
        Scene(make_raster(tmp_path / f"{name}.tif", values))


def test_counts_are_not_taken_for_dark_reflectance(tmp_path):
    hazy = (np.sort(LAKE, axis=0)[::-1] * 1e4).astype("u2")
    delivered = "GF1_WFV1_E117.0_N31.0_20200101_L2A0001234567"
    for name, values in (("clip", hazy), (delivered, (LAKE * 1e4).astype("u2"))):
        with pytest.raises(InputError, match="may hold raw counts"):
            Scene(make_raster(tmp_path / f"{name}.tif", values))
        found = read(make_raster(tmp_path / f"{name}_sr.tif", values))
        np.testing.assert_allclose(found, values / 1e4, rtol=1e-6)


def test_a_stated_scale_offset_and_band_order_are_followed(tmp_path):
    path = make_raster(tmp_path / "a.tif", np.rint(LAKE[::-1] * 1e4 + 1000).astype("u2"))
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [1e-4] * 4, [-0.1] * 4
        dataset.descriptions = "B8", "B04", "B03", "B02"
    np.testing.assert_allclose(read(path), LAKE, atol=1e-4)


def test_an_envi_header_gives_scale_and_date(tmp_path):
    source = make_raster(tmp_path / "a.tif", np.rint(LAKE * 1000).astype("i2"))
    rasterio.shutil.copy(source, tmp_path / "b_flaash.dat", driver="ENVI")
    with (tmp_path / "b_flaash.hdr").open("a") as header:
        header.write("reflectance scale factor = 1000\nacquisition time = 2019-05-06T03:10:00Z\n")
    with Scene(tmp_path / "b_flaash.dat") as scene:
        assert (scene.date, scene.level) == (datetime.date(2019, 5, 6), "surface")
        assert len(scene.notes) == 1 and "in that order" in scene.notes[0]
        np.testing.assert_allclose(scene.read(), LAKE, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "level", "other"), [("sr", "surface", "toa"), ("toa", "toa", "surface")]
)
def test_the_level_of_real_imagery_is_told_from_its_values(tmp_path, data, name, level, other):
    shutil.copyfile(data / f"gf1/imagery/harsha_s2_{name}_bgrn.tif", tmp_path / "lake.tif")
    with Scene(tmp_path / "lake.tif") as scene:
        assert (scene.level, len(scene.notes)) == (level, 3)
        with pytest.raises(InputError, match="the model was trained on"):
            scene.require([], other)


def test_three_bands_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs four bands.* has 3"):
        Scene(make_raster(tmp_path / "a.tif", LAKE[:3]))


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("GF1_WFV3_E89.0_N23.9_20200523_L1A0004819525", "2020-05-23"),
        ("S2A_MSIL2A_20160808T162342_N0204", "2016-08-08"),
        ("太湖2021年4月1日", "2021-04-01"),
        ("lake_2021-4-1", "2021-04-01"),
        ("20219999_2021_04_01", "2021-04-01"),
        ("L1A0020200523", "None"),
        ("2021111", "None"),
    ],
)
def test_dates_in_names(name, date):
    assert str(date_in(name)) == date


def test_closing_a_compressed_scene_leaves_no_file_open(tmp_path, monkeypatch):
    path = make_raster(tmp_path / "a_sr.tif", np.full((4, 8, 8), 0.05), compress="deflate")
    opened, really_open = [], rasterio.open
    monkeypatch.setattr(rasterio, "open", lambda p: opened.append(really_open(p)) or opened[-1])
    with Scene(path) as scene:
        scene.read()
    assert opened and all(dataset.closed for dataset in opened)
