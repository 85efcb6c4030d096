"""monitorscenes on this computer: its results, resuming, bad scenes and differing grids."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from qgis.core import QgsProcessingException
from rasterio.vrt import WarpedVRT

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import SILENT, Progress
from envirogauge.algorithms.samples import scenes as sample_scenes
from envirogauge.algorithms.samples.region import make_region
from envirogauge.algorithms.satellite.archives.scenes import cropped
from envirogauge.algorithms.satellite.extraction import extract_bands
from envirogauge.algorithms.satellite.gf1.prepare import Options, prepare_gf1
from envirogauge.algorithms.satellite.mapping import classify_scene
from envirogauge.algorithms.satellite.monitoring import COVERS, monitor_scenes
from envirogauge.algorithms.satellite.training import train_elm
from envirogauge.scripts.headless import run
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.lake import DIRTY, EAST, WEST, make_scene, paint, read
from envirogauge.tests.satellite.products import make_landsat, make_safe, zipped


def test_maps_frequency_and_series(archive, model, tmp_path):
    (archive / "cut.tar.gz").write_bytes(b"\x1f\x8b\x08")
    make_scene(archive / "toa.tif", paint(), "2021-06-01", "toa")
    water = lake.make_water(tmp_path)
    result = run(
        "monitorscenes",
        SCENE_FOLDER=archive,
        MODEL=model,
        WATER=water,
        ZONES=lake.make_zones(tmp_path),
        OUTPUT=tmp_path / "maps",
        FREQUENCY=tmp_path / "frequency.tif",
        SUMMARY=tmp_path / "series.gpkg",
        REPORT=tmp_path / "report.html",
    )
    maps = sorted((tmp_path / "maps").glob("*.tif"))
    assert [path.name for path in maps] == [f"polluted_2021-05-0{day}.tif" for day in "1234"]
    for day, path in enumerate(maps, 1):
        classify_scene(archive / f"{day}.tif", model, tmp_path / "one.tif", water=water)
        np.testing.assert_array_equal(read(path), read(tmp_path / "one.tif"))
        assert path.with_suffix(".qml").exists()
    frequency, dates = read(result["FREQUENCY"], [1, 2])
    assert (frequency[WEST] == 75).all() and (dates[WEST] == 4).all()
    np.testing.assert_allclose(frequency[EAST], 100 / 3, rtol=1e-6)
    assert np.isnan(frequency).sum() == 60 * 80 - 40 * 60
    series = gpd.read_file(result["SUMMARY"], layer=0).groupby("zone").verdict.agg(" ".join)
    assert series["西湖"] == "polluted polluted normal polluted"
    assert series["<b>East"] == "normal polluted normal unknown"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "2 of 6 scenes were left out" in page and "<b>East" not in page
    assert "cut.tar.gz" in page and "holds top-of-atmosphere reflectance" in page


def reused(*given, **options):
    return [outcome.reused for outcome in monitor_scenes(*given, **options).outcomes]


def test_a_run_resumes_and_redoes_only_what_changed(archive, model, tmp_path):
    folder = archive / "maps"  # even among the scenes
    with pytest.raises(CancelledError):
        stop = Progress(is_cancelled=lambda: any(folder.glob(f"{COVERS}/*.cover.tif")))
        monitor_scenes(archive, model, folder, progress=stop)
    assert 0 < sum(reused(archive, model, folder)) < 4
    written = {path: path.stat().st_mtime_ns for path in folder.glob("*.tif")}
    assert reused(archive, model, folder, zones=lake.make_zones(tmp_path)) == [True] * 4
    assert written == {path: path.stat().st_mtime_ns for path in written}

    make_scene(archive / "3.tif", paint((EAST, DIRTY)), "2021-05-03")
    (folder / "polluted_2021-05-01.tif").unlink()
    assert reused(archive, model, folder) == [True, True, False, True]
    assert (read(folder / "polluted_2021-05-03.tif")[EAST] == 2).all()
    assert (read(folder / "polluted_2021-05-01.tif")[WEST] == 2).all()

    cover = next(folder.glob(f"{COVERS}/*.cover.tif"))
    cover.write_bytes(cover.read_bytes()[:-60])
    assert sum(reused(archive, model, folder)) == 3

    water, table = lake.make_water(tmp_path), lake.pixel_table(4)
    assert reused(archive, model, folder, water=water) == [False] * 4
    opposite = train_elm(table.assign(grade=8 - table.grade), folds=2).model
    assert reused(archive, opposite, folder, water=water) == [False] * 4
    assert (read(folder / "polluted_2021-05-01.tif")[WEST] == 1).all()


def test_maps_of_other_runs_are_kept_and_named(archive, model, tmp_path):
    monitor_scenes(archive, model, tmp_path / "maps")
    result = monitor_scenes([archive / "1.tif"], model, tmp_path / "maps")
    assert len(result.summary) == 1 and "polluted_2021-05-04.tif" in " ".join(result.cautions)
    assert len(list((tmp_path / "maps").glob("*.tif"))) == 4


def test_scenes_of_one_date_are_joined_and_other_grids_are_warped(model, tmp_path):
    (scenes := tmp_path / "scenes").mkdir()
    dirty = paint((WEST, DIRTY))
    make_scene(scenes / "left.tif", paint((WEST, DIRTY), (np.s_[:, 30:], lake.CLOUD))[:, :, :45])
    make_scene(scenes / "right.tif", dirty[:, :, 25:], corner=(502_500, 3_400_000))
    make_scene(scenes / "coarse.tif", paint()[:, ::2, ::2], "2021-05-02", cell=200)
    with rasterio.open(make_scene(tmp_path / "utm.tif", dirty)) as source:
        warped = WarpedVRT(source, crs="EPSG:4326")
        bands, grid = warped.read(masked=True) / 1e4, {"crs": 4326, "transform": warped.transform}
    make_scene(scenes / "degrees.tif", bands.filled(np.nan), "2021-05-03", **grid)
    frequency = tmp_path / "frequency.tif"
    result = monitor_scenes(
        scenes, model, tmp_path / "maps", frequency=frequency, water=lake.make_water(tmp_path)
    )
    np.testing.assert_allclose(result.summary.obs_km2, 24, rtol=0.03)
    np.testing.assert_allclose(result.summary.pol_km2, [12, 0, 12], rtol=0.03)
    assert np.bincount(read(next(iter(result.maps.values()))).ravel()).tolist()[1:] == [1200, 1200]
    with rasterio.open(frequency) as dataset:
        points = gpd.GeoSeries.from_xy([502_750, 505_500], [3_397_000] * 2, crs=32650)
        found = list(dataset.sample(points.to_crs(dataset.crs.to_wkt()).get_coordinates().values))
    np.testing.assert_allclose(found, [[200 / 3, 3], [0, 3]], rtol=1e-6)


def test_raw_archives_give_what_their_prepared_scenes_give(model, tmp_path):
    region = make_region(np.random.default_rng(0))
    sample_scenes.write(region, tmp_path, np.random.default_rng(0), SILENT)
    raw, water = sorted(tmp_path.glob("gf1/*.tar.gz"))[0], region.zones
    options = cropped(Options(elevation=12), water.geometry)
    prepare_gf1(raw, tmp_path / "ready.tif", options)
    series, pixels = [], []
    for scene in (raw, tmp_path / "ready.tif"):
        given = {"water": water, "preparation": options}
        series.append(monitor_scenes(scene, model, tmp_path / "maps", **given).summary)
        pixels.append(extract_bands(scene, tmp_path / "lake_stations.gpkg", **given).pixels)
    assert series[0].equals(series[1]) and series[0].obs_pct[0] > 50
    assert pixels[0].nir.equals(pixels[1].nir) and len(pixels[0]) > 500


def test_maps_of_products_frame_the_water_and_a_shared_note_is_told_once(model, tmp_path):
    region = make_region(np.random.default_rng(0))
    sample_scenes.write(region, tmp_path, np.random.default_rng(0), SILENT)
    raws, water, warnings = sorted(tmp_path.glob("gf1/*.tar.gz"))[:2], region.zones[:1], []
    progress = Progress(warn=warnings.append)
    result = monitor_scenes(raws, model, tmp_path / "maps", water=water, progress=progress)
    with rasterio.open(min(result.maps.values())) as first:
        np.testing.assert_allclose(first.bounds, water.to_crs(first.crs).total_bounds, 0, 32)
    [note] = [warning for warning in warnings if "Without a DEM" in warning]
    assert all(raw.name in note for raw in raws)
    assert result.report().html().count("Without a DEM") == 1


def test_a_run_without_any_usable_scene_fails_and_leaves_nothing(model, tmp_path):
    scene = make_scene(tmp_path / "toa.tif", paint(), level="toa")
    with pytest.raises(InputError, match=r"None of the scenes.*top-of-atmosphere"):
        monitor_scenes([scene], model, tmp_path / "maps")
    assert list(tmp_path.iterdir()) == [scene]


def test_without_a_model_scum_is_followed_through_products_and_scenes(tmp_path):
    (scenes := tmp_path / "scenes").mkdir()
    make_landsat(scenes, paint((WEST, lake.SCUM)))
    make_scene(scenes / "b.tif", paint((np.s_[10:20, 10:40], lake.SCUM)), "2021-05-02")
    safe = make_safe(scenes, paint(), np.zeros((30, 40)), np.full((30, 40), 6))
    zipped(safe, safe.stem)  # the same product once more
    given = {"SCENE_FOLDER": scenes, "OUTPUT": scenes / "maps", "SUMMARY": tmp_path / "z.gpkg"}
    with pytest.raises(QgsProcessingException, match=r"Water polygons \(WATER\)"):
        run("monitorscenes", **given)
    given |= {"WATER": lake.make_water(tmp_path), "REPORT": tmp_path / "r.html"}
    for _ in range(2):  # its own maps are not taken for scenes
        run("monitorscenes", **given, FREQUENCY=tmp_path / "f.tif")
    series = gpd.read_file(given["SUMMARY"], layer=0)
    assert series[["scum_pct", "grade"]].to_numpy().tolist() == [[50, 4], [12.5, 3], [0, 1]]
    water_and_rim = np.pad(np.tile(np.repeat([2, 1], 30), (40, 1)), 1)
    np.testing.assert_array_equal(read(scenes / "maps" / "scum_2021-05-01.tif"), water_and_rim)
    frequency = read(tmp_path / "f.tif")  # of the water alone
    np.testing.assert_allclose(frequency[[5, 20], 10], [200 / 3, 100 / 3], rtol=1e-6)
    page = given["REPORT"].read_text("utf-8")
    assert "2022-05-02, no scum was seen" in page and "left out" not in page


def test_a_frequency_of_one_value_is_styled_and_printed_in_silence(tmp_path, capfd):
    scene, frequency = make_scene(tmp_path / "1.tif", paint()), tmp_path / "frequency.tif"
    water = lake.make_water(tmp_path)
    run("monitorscenes", SCENES=[scene], WATER=water, OUTPUT=tmp_path / "maps", FREQUENCY=frequency)
    run("exportmap", LAYERS=[frequency], DPI=60, OUTPUT=tmp_path / "map.png")
    assert np.nanmax(read(frequency)) == 0 and "ERROR" not in capfd.readouterr().err


def test_a_single_zone_is_not_called_the_worst(tmp_path):
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint((lake.WEST, lake.SCUM)))
    water = lake.make_water(tmp_path)
    monitor_scenes(scene, None, tmp_path / "maps", water=water).report().save(tmp_path / "r.html")
    assert "grade was IV" in (tmp_path / "r.html").read_text("utf-8")


def test_a_zone_without_water_is_not_called_unobserved(tmp_path):
    scene, water = make_scene(tmp_path / "s.tif", paint()), lake.make_water(tmp_path)
    shore = gpd.read_file(water).dissolve().geometry
    inland = shore.translate(50_000)
    zones = gpd.GeoDataFrame({"name": ["Lake", "Hills"]}, geometry=[*shore, *inland], crs=shore.crs)
    page = monitor_scenes(scene, None, tmp_path / "maps", water=water, zones=zones).report().html()
    assert "no scum was seen" in page and "Too little water" not in page
