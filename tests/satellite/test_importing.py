"""importscene: products as delivered, and stacks that say too little."""

import datetime
import gzip
import shutil
import tarfile

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from qgis.core import QgsProcessingException
from rasterio.enums import ColorInterp
from rasterio.windows import Window

import envirogauge as eg
from envirogauge.algorithms.satellite.archives.listing import list_scenes
from envirogauge.algorithms.satellite.gf1.prepare import Options
from envirogauge.algorithms.satellite.masks.cover import CLOUD, MASKED, SHADOW
from envirogauge.algorithms.satellite.scene import Scene
from envirogauge.algorithms.sources import Extent
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import UTM, files_in, make_layer, make_raster
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.products import make_landsat, make_safe, zipped

BANDS = lake.paint((lake.WEST, lake.DIRTY), (np.s_[:, :4], lake.NOTHING))
SWIR = np.linspace(0, 0.3, 30 * 40).reshape(30, 40).round(4)
CLASSES = np.full((30, 40), 6)
CLASSES[5:8], CLASSES[10:12], CLASSES[15] = 9, 3, 10
WHOLE = Window(0, 0, 80, 60)
FILLER = np.full((60, 80), 0.5, np.float32)


def assert_holds_the_lake(path):
    with Scene(path) as scene:
        np.testing.assert_allclose(scene.read(), BANDS, atol=1e-4)


def stack(path, order, names=None, values=BANDS, **band_tags):
    """`order` has a letter for each band: b, g, r, n, or x for any other."""
    bands = np.array([FILLER if c == "x" else values["bgrn".index(c)] for c in order])
    with rasterio.open(make_raster(path, bands, 100), "r+") as dataset:
        dataset.descriptions = names.split("|") if names else [None] * len(order)
        for key, each in band_tags.items():
            for index, value in enumerate(each, 1):
                dataset.update_tags(index, **{key: value})
    return path


def test_a_sentinel2_product_is_read_in_every_form(tmp_path):
    (folder := tmp_path / "影像 1").mkdir()
    safe = make_safe(folder, BANDS, SWIR, CLASSES)
    archive = shutil.move(zipped(safe, "太湖"), tmp_path)
    for source in (safe, safe / "MTD_MSIL2A.xml", archive, folder):
        run("importscene", INPUT=source, OUTPUT=tmp_path / "s.tif")
        assert_holds_the_lake(tmp_path / "s.tif")
    with Scene(tmp_path / "s.tif") as scene:
        assert (scene.level, scene.date, scene.notes) == ("surface", datetime.date(2022, 5, 2), [])
        assert scene.names == ["blue", "green", "red", "nir", "swir1"]
        swir, quality = scene.read(WHOLE, ["swir1"])[0], scene.read_quality(WHOLE)
    np.testing.assert_allclose(swir[2:, 4:], SWIR.repeat(2, 0).repeat(2, 1)[2:, 4:], atol=1e-6)
    assert list(quality[[9, 10, 15, 16, 20, 30], 40]) == [0, CLOUD, CLOUD, 0, SHADOW, CLOUD]


def test_an_old_level_1c_product_has_no_offset_and_its_date_is_local(tmp_path):
    safe = make_safe(tmp_path, BANDS, SWIR, added=0, time="2019-05-01T23:50:00.024Z")
    scene = eg.import_scene(safe, tmp_path / "s.tif")
    assert (scene.level, scene.date, scene.quality) == ("toa", datetime.date(2019, 5, 2), None)
    assert_holds_the_lake(tmp_path / "s.tif")
    assert (lake.read(tmp_path / "s.tif")[:, :4] == -32768).all()


@pytest.mark.parametrize("seed", range(3))
def test_any_extent_equals_that_part_of_the_whole(tmp_path, seed):
    safe = make_safe(tmp_path, BANDS, SWIR, CLASSES)
    top, left, height, width = np.random.default_rng(seed).integers(1, 30, 4).tolist()
    cells = np.s_[top : top + height, left + 4 : left + 4 + width]
    eg.import_scene(safe, tmp_path / "all.tif")
    eg.import_scene(safe, tmp_path / "part.tif", extent=Extent(lake.area(cells).bounds, UTM))
    part, whole = (lake.read(tmp_path / name, range(1, 7)) for name in ("part.tif", "all.tif"))
    np.testing.assert_array_equal(part, whole[(slice(None), *cells)])


def test_a_landsat_product_is_read_packed_or_by_any_of_its_files(tmp_path):
    cloud = np.arange(60)[:, None] + np.zeros(80) < 5
    tar = make_landsat(tmp_path, BANDS, cloud=cloud, shadow=cloud[::-1])
    with tarfile.open(tar) as archive:
        for member in archive:
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    for source in (tar, *tmp_path.glob("*_MTL.txt"), *tmp_path.glob("*_B3.TIF")):
        scene = eg.import_scene(source, tmp_path / "s.tif")
        assert_holds_the_lake(tmp_path / "s.tif")
        assert list(scene.quality[[0, 30, 59], 40]) == [CLOUD, 0, SHADOW]
    assert [path.suffix for path in list_scenes(tmp_path)] == [".txt", ".tif"]
    red = next(tmp_path.glob("*_B4.TIF"))
    with pytest.raises(QgsProcessingException, match="Choose another name"):
        run("importscene", INPUT=source, OUTPUT=red)
    with pytest.raises(eg.InputError, match="part of a raw product"):
        eg.import_scene(source, red)


def test_a_gzipped_product_is_read_and_nothing_is_left_beside_it(tmp_path):
    tar = make_landsat(tmp_path, BANDS)
    packed = tar.with_suffix(".tar.gz")
    packed.write_bytes(gzip.compress(tar.read_bytes()))
    assert_holds_the_lake(packed)
    assert sorted(tmp_path.iterdir()) == [tar, packed]


def test_damaged_or_incomplete_products_get_a_plain_message(tmp_path):
    safe, tar = make_safe(tmp_path, BANDS, SWIR, CLASSES), make_landsat(tmp_path, BANDS)
    archive = zipped(safe, safe.stem)
    for path in (archive, tar):
        path.write_bytes(path.read_bytes()[:3000])
    next(safe.rglob("*_B04_10m.jp2")).unlink()
    before = files_in(tmp_path)
    for source, message in [
        (archive, "truncated or damaged"),
        (tar, "truncated or damaged"),
        (safe, "lacks the files of these bands: B4"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("importscene", INPUT=source, OUTPUT=tmp_path / "s.tif")
    assert files_in(tmp_path) == before


EIGHT = "B1|B2|B3|B4|B5|B6|B7|B8"


@pytest.mark.parametrize(
    ("order", "names", "answer"),
    [
        ("bgrnxxxx", EIGHT, {"sensor": "gf6"}),
        ("xbgrnxxx", EIGHT, {"sensor": "landsat8"}),
        ("xbgrxxxn", EIGHT, {"sensor": "sentinel2"}),
        ("bgrnxxxx", None, {"sensor": "gf6"}),
        ("xnrgb", None, {"bands": "5，4，3，2"}),
        ("xnrgb", None, {"bands": "-, nir, red, green, blue"}),
        ("xbgrnxxx", EIGHT, {"bands": "blue=B2; green = 3; 红=4; NIR=5"}),
        ("rgbnx", None, {"bands": "B4 B3 B2 B8 B11"}),
    ],
)
def test_a_stack_that_does_not_say_what_it_is_gets_a_question(tmp_path, order, names, answer):
    path, output = stack(tmp_path / "a_sr.tif", order, names), tmp_path / "s.tif"
    with pytest.raises(eg.InputError, match=r"Run Import scene on it. Give Bands"):
        eg.bloom_extent(path, lake.make_water(tmp_path), output)
    with pytest.raises(eg.InputError, match=r"Bands \(bands\).*Sensor \(sensor\)"):
        eg.import_scene(path, output)
    eg.import_scene(path, output, **answer)
    assert_holds_the_lake(output)


@pytest.mark.parametrize("bands", ["1,2,3", "blue=1, green=1, red=2, nir=3", "1,2,3,9", "uv=1"])
def test_bands_that_cannot_be_right_are_refused(tmp_path, bands):
    with pytest.raises(eg.InputError, match="cannot be read at"):
        eg.import_scene(stack(tmp_path / "a.tif", "bgrnx"), tmp_path / "s.tif", bands=bands)


@pytest.mark.parametrize(
    ("order", "names", "tags"),
    [
        ("bgrn", "B1|B2|B3|B4", {}),
        ("bgrn", "SR_B2|SR_B3|SR_B4|SR_B5", {}),
        ("xbgrxnx", "B01|B02|B03|B04|B05|B8A|B12", {}),
        ("bgrnxxxx", None, {"wavelength": [0.488, 0.558, 0.659, 0.826, 0.701, 0.749, 0.43, 0.6]}),
    ],
)
def test_a_stack_that_can_be_read_only_one_way_needs_no_import(tmp_path, order, names, tags):
    assert_holds_the_lake(stack(tmp_path / "a_sr.tif", order, names, **tags))


def test_gdals_own_names_and_offset_of_sentinel2_are_followed(tmp_path):
    bands = {"B4": 665, "B3": 560, "B2": 490, "B8": 842}
    names = "|".join(f"{label}, central wavelength {nm} nm" for label, nm in bands.items())
    values = np.nan_to_num(BANDS * 1e4 + 1000)
    assert_holds_the_lake(
        stack(tmp_path / "a.tif", "rgbn", names, values, BOA_ADD_OFFSET=[-1000] * 4)
    )


@pytest.mark.parametrize("answer", [{"OFFSET": -0.1}, {"SCALE": 10_000, "OFFSET": -1000}])
def test_an_added_thousand_is_asked_about_even_with_a_few_darker_cells(tmp_path, answer):
    values = np.nan_to_num(BANDS * 1e4 + 1000)
    values[0, 0, 10:20] = 1
    path = stack(tmp_path / "a.tif", "bgrn", "B2|B3|B4|B8", values)
    for given in ({}, {"SCALE": 1e-4}):
        with pytest.raises(QgsProcessingException, match=r"Offset \(OFFSET\)"):
            run("importscene", INPUT=path, OUTPUT=tmp_path / "s.tif", **given)
    run("importscene", INPUT=path, OUTPUT=tmp_path / "s.tif", DATE="2022/5/2", **answer)
    with Scene(tmp_path / "s.tif") as scene:
        np.testing.assert_allclose(scene.read()[:, 1:], BANDS[:, 1:], atol=1e-4)
        assert scene.date == datetime.date(2022, 5, 2)


def test_a_mask_of_polygons_or_cells_is_kept_and_shown(tmp_path):
    reeds, cells = np.s_[10:20, 10:30], np.zeros((30, 40), np.uint8)
    cells[5:10, 5:15] = 1
    polygons = gpd.GeoSeries([lake.area(reeds)], crs=UTM).to_crs(4326)
    masks = (
        make_layer(tmp_path / "m.gpkg", polygons, 4326),
        make_raster(tmp_path / "m.tif", cells, 200),
    )
    scene, water = lake.make_scene(tmp_path / "a.tif", BANDS), lake.make_water(tmp_path)
    for mask in masks:
        run("importscene", INPUT=scene, MASK=mask, OUTPUT=tmp_path / "s.tif")
        for given in ({"INPUT": tmp_path / "s.tif"}, {"INPUT": scene, "MASK": mask}):
            outputs = {"OUTPUT": tmp_path / "scum.tif", "SUMMARY": tmp_path / "z.gpkg"}
            run("bloomextent", WATER=water, **given, **outputs)
            row = gpd.read_file(outputs["SUMMARY"], layer=0).iloc[0]
            assert (row.masked_km2, row.obs_km2) == (2, 22)
            assert (lake.read(outputs["OUTPUT"], 2)[reeds] == MASKED).all()


def test_the_real_sentinel2_product_equals_its_files_and_shows_its_water(data, tmp_path):
    safe = shutil.copytree(next(data.glob("imagery/sentinel2/*.SAFE")), tmp_path / "x.SAFE")
    west, north = 499_980 + 60 * 600, 5_900_040 - 60 * 250  # Lough Derg
    extent = Extent((west, north - 60 * 300, west + 60 * 300, north), "EPSG:32629")
    scene = eg.import_scene(safe, tmp_path / "s.tif", extent=extent)
    assert (str(scene.date), scene.level, scene.sensor) == ("2022-10-05", "surface", "Sentinel-2A")
    for index, label in enumerate(["B02", "B03", "B04", "B8A", "B11"], 1):
        with rasterio.open(next(safe.rglob(f"*_{label}_60m.jp2"))) as band:
            stored = band.read([1], window=Window(600, 250, 300, 300))[0].astype(int)
        np.testing.assert_array_equal(lake.read(tmp_path / "s.tif", index), stored - 1000)


@pytest.mark.parametrize(
    ("pattern", "level", "formula"),
    [
        ("landsat-c2/*_MTL.txt", "surface", lambda stored: 2.75e-5 * stored - 0.2),
        ("landsat-c2/*_MTL.xml", "surface", lambda stored: 2.75e-5 * stored - 0.2),
        ("landsat-c2/*_MTL.json", "surface", lambda stored: 2.75e-5 * stored - 0.2),
        ("landsat-l1/*_MTL.txt", "toa", lambda stored: (2e-5 * stored - 0.1) / 0.884362),
    ],
)
def test_real_landsat_products_follow_the_usgs_formulae(data, tmp_path, pattern, level, formula):
    mtl = next((data / "imagery").glob(pattern))
    for file in [mtl, *mtl.parent.glob("*.TIF")]:
        shutil.copyfile(file, tmp_path / file.name)
    stored = lake.read(next(tmp_path.glob("*_B5.TIF")))
    is_valid = (stored > 0) & (stored < 65535)  # neither fill nor saturated
    with Scene(tmp_path / mtl.name) as scene:
        nir = scene.read(names=["nir"])[0]
        assert scene.level == level and len(scene.layout.quality) == 1
    np.testing.assert_allclose(nir, np.where(is_valid, formula(stored), np.nan), atol=2e-6)


def test_four_positions_say_which_band_of_four_is_which(tmp_path):
    stack = make_raster(tmp_path / "rgbn_sr.tif", BANDS[[2, 1, 0, 3]], cell=100)
    eg.import_scene(stack, tmp_path / "out.tif", bands="3, 2, 1, 4")
    with Scene(tmp_path / "out.tif") as scene:
        np.testing.assert_allclose(scene.read(), BANDS, atol=1e-4)


def test_an_offset_left_in_values_from_0_to_1_gets_a_question(tmp_path):
    stack = make_raster(tmp_path / "divided_sr.tif", BANDS + 0.1, cell=100)
    with pytest.raises(eg.InputError, match=r"Run Import scene.* still holds an offset"):
        eg.bloom_extent(stack, lake.make_water(tmp_path), tmp_path / "scum.tif")
    eg.import_scene(stack, tmp_path / "out.tif", bands="1,2,3,4", offset=-0.1)
    with Scene(tmp_path / "out.tif") as scene:
        np.testing.assert_allclose(scene.read(), BANDS, atol=1e-4)


@pytest.mark.parametrize("form", ["gztar", "tar", "zip"])
def test_a_renamed_archive_is_read_and_one_cut_short_is_named(form, tmp_path):
    delivered, folder = make_landsat(tmp_path, BANDS), tmp_path / "product"
    shutil.unpack_archive(delivered, folder, filter="data")
    for file in folder.iterdir():
        file.touch()  # a zip holds no date before 1980
    archive = tmp_path / shutil.make_archive(str(tmp_path / "太湖"), form, folder)
    assert eg.import_scene(archive, tmp_path / "out.tif").sensor == "Landsat 8"
    cut = archive.with_name(f"cut{archive.name}")
    cut.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    assert cut in list_scenes(tmp_path)
    with pytest.raises(eg.InputError, match="truncated or damaged"):
        eg.import_scene(cut, tmp_path / "out.tif")


@pytest.mark.parametrize("order", [[2, 1, 0, 3], [3, 2, 1, 0], [3, 0, 1, 2]])
@pytest.mark.parametrize(
    "pattern",
    [
        "imagery/landsat-c2/*_MTL.txt",
        "imagery/landsat-l1/*_MTL.txt",
        "imagery/parana/acolite/*.tif",
        "gf1/imagery/harsha_s2_sr_bgrn.tif",
        "gf1/imagery/harsha_s2_toa_bgrn.tif",
    ],
)
def test_real_bands_without_names_are_read_only_in_the_usual_order(data, tmp_path, pattern, order):
    with Scene(next(data.glob(pattern))) as scene:
        bands = scene.read()
    with Scene(make_raster(tmp_path / "usual.tif", bands)) as scene:
        np.testing.assert_array_equal(scene.read(), bands)
    for names in (None, "B1|B2|B3|B4"):
        path = stack(tmp_path / "other.tif", ["bgrn"[k] for k in order], names, bands)
        with pytest.raises(eg.InputError, match=r"do not look like blue.*Run Import scene"):
            Scene(path)
    places = ", ".join(str(order.index(k) + 1) for k in range(4))
    eg.import_scene(path, tmp_path / "s.tif", bands=places)
    with Scene(tmp_path / "s.tif") as scene:
        np.testing.assert_allclose(scene.read(), bands, atol=1e-4)


@pytest.mark.parametrize("names", [None, "B1|B2|B3|B4"])
@pytest.mark.parametrize("colours", ["red green blue undefined", "gray red green blue"])
def test_a_stack_that_states_other_colours_gets_a_question(tmp_path, names, colours):
    path = stack(tmp_path / "a_sr.tif", "bgrn", names)
    with rasterio.open(path, "r+") as dataset:
        dataset.colorinterp = [ColorInterp[colour] for colour in colours.split()]
    with pytest.raises(eg.InputError, match="Give Bands"):
        Scene(path)


def test_an_extent_may_be_polygons_or_four_numbers(tmp_path):
    scene, water = lake.make_scene(tmp_path / "a.tif", BANDS), lake.make_water(tmp_path)
    for extent in (water, str(water), gpd.read_file(water), lake.area(lake.LAKE).bounds):
        assert eg.import_scene(scene, tmp_path / "s.tif", extent=extent).grid.shape == (40, 60)
        assert Options(extent=extent).extent.bounds == lake.area(lake.LAKE).bounds
    with pytest.raises(eg.InputError, match="nowhere"):
        eg.import_scene(scene, tmp_path / "s.tif", extent=tmp_path / "nowhere.gpkg")


def test_a_folder_stands_for_its_scene_though_the_result_lies_in_it(tmp_path):
    tar, landsat, own = make_landsat(tmp_path, BANDS), tmp_path / "landsat", tmp_path / "own"
    shutil.unpack_archive(tar, landsat, filter="data")
    own.mkdir()
    lake.make_scene(own / "a.tif", BANDS)
    for folder in (landsat, make_safe(tmp_path, BANDS, SWIR, CLASSES), own):
        for _ in range(2):
            run("importscene", INPUT=folder, OUTPUT=folder / f"{tar.stem}_SR_STACK.tif")
        assert_holds_the_lake(folder / f"{tar.stem}_SR_STACK.tif")
    with pytest.raises(eg.InputError, match=r"several scenes: .*a\.tif"):
        eg.import_scene(own, tmp_path / "s.tif")
