"""classifyscene and bloomextent, on a lake whose areas are counted by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from affine import Affine
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsRasterLayer

import envirogauge as eg
from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.satellite.mapping import bloom_extent, classify_scene
from envirogauge.algorithms.satellite.model import PollutionModel
from envirogauge.algorithms.satellite.monitoring import monitor_scenes
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.algorithms.satellite.training import train_elm
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.helpers import UTM, files_in, make_raster
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.lake import CLOUD, DIRTY, LAKE, SCUM, area, paint, read
from envirogauge.tests.satellite.products import make_landsat


def polygons(*shapes):
    return gpd.GeoDataFrame(geometry=list(shapes), crs=UTM)


@pytest.mark.parametrize("with_water", [True, False])
def test_the_map_the_score_and_the_zones_agree(model, tmp_path, with_water):
    dirty, cloud = np.s_[10:38, 10:40], np.s_[10:34, 40:70]
    scene = lake.make_scene(tmp_path / "湖 1.tif", paint((dirty, DIRTY), (cloud, CLOUD)))
    result = run_as_task(
        "classifyscene",
        INPUT=scene,
        MODEL=model,
        WATER=lake.make_water(tmp_path) if with_water else None,
        ZONES=lake.make_zones(tmp_path),
        OUTPUT=tmp_path / "map.tif",
        SCORE=tmp_path / "score.tif",
        SUMMARY=tmp_path / "summary.gpkg",
    )
    expected = np.zeros((60, 80))
    expected[LAKE], expected[dirty], expected[cloud] = 1, 2, 0
    np.testing.assert_array_equal(read(result["OUTPUT"]), expected)
    scores = read(result["SCORE"])
    assert ((scores > 0) == (expected == 2)).all() and (np.isnan(scores) == (expected == 0)).all()
    summary = gpd.read_file(result["SUMMARY"], layer=0)
    numbers = summary[["water_km2", "obs_km2", "obs_pct", "pol_km2", "pol_pct"]]
    np.testing.assert_allclose(numbers, [[12, 12, 100, 8.4, 70], [12, 4.8, 40, 0, 0]])
    assert list(summary.verdict) == ["polluted", "unknown"] and summary.polluted.isna()[1]
    assert list(summary.zone) == ["西湖", "<b>East"] and summary.date[0] == pd.Timestamp(2021, 5, 1)
    layer = QgsRasterLayer(result["OUTPUT"])
    labels = [entry.label for entry in layer.renderer().classes()]
    assert labels == ["Normal", "Polluted", "Cloud or ice", "Cloud shadow"]
    expected[cloud] = 3
    np.testing.assert_array_equal(read(result["OUTPUT"], layer.renderer().inputBand()), expected)
    assert list(summary.cloud_km2) == [0, 7.2]


def test_verdicts_at_the_limits_and_for_awkward_zones(model, tmp_path):
    bands = paint((np.s_[10:34, 10:40], DIRTY), (np.s_[10:30, 40:70], CLOUD))
    scene = lake.make_scene(tmp_path / "s.tif", bands)
    bow_tie = shapely.Polygon(np.array(area(np.s_[12:20, 12:20]).exterior.coords)[[0, 2, 1, 3]])
    cases = [
        (area(lake.WEST), "normal"),  # exactly 60%
        (area(np.s_[10:49, 10:40]), "polluted"),  # overlaps the first
        (area(np.s_[0:36, 0:40]), "polluted"),  # its land does not count
        (area(lake.EAST), "normal"),  # exactly half is observed
        (area(np.s_[10:49, 40:70]), "unknown"),
        (area(np.s_[0:8, 0:8]), "unknown"),  # no water
        (area(np.s_[200:300, 0:50]), "unknown"),  # off the scene
        (bow_tie, "polluted"),
        (None, "unknown"),
    ]
    zones = polygons(*(shape for shape, _ in cases)).assign(verdict="theirs").to_crs(4326)
    summary = classify_scene(scene, model, tmp_path / "map.tif", zones=zones).summary
    assert list(summary.verdict) == [verdict for _, verdict in cases]
    assert set(summary.verdict_in) == {"theirs"} and summary.crs == zones.crs


def test_water_beyond_the_scene_or_without_data_is_unobserved(model, tmp_path):
    bands = paint((np.s_[:, 25:30], lake.NOTHING))[:, :, :30]
    scene, water = lake.make_scene(tmp_path / "s.tif", bands), polygons(area(LAKE))
    row = classify_scene(scene, model, tmp_path / "map.tif", water=water).summary.iloc[0]
    assert (row.water_km2, row.obs_pct, row.verdict) == (24, 25, "unknown")


@pytest.mark.parametrize("published", [False, True])
def test_every_pixel_of_many_blocks_equals_float64(tmp_path, monkeypatch, published):
    model = train_elm(lake.pixel_table(4), folds=2, published=published).model
    mix = np.random.default_rng(0).uniform(0.6, 1.4, (4, 270, 2100)).astype(np.float32)
    bands = mix * np.float32([0.05, 0.07, 0.05, 0.02])[:, None, None]
    scene = make_raster(tmp_path / "plain_sr.tif", bands)
    for threads in "13":
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        classify_scene(scene, model, tmp_path / f"{threads}.tif", mask_water=False)
    found = read(tmp_path / "1.tif")
    np.testing.assert_array_equal(found, read(tmp_path / "3.tif"))
    exact = model.scores(pd.DataFrame(bands.reshape(4, -1).T[::11], columns=BANDS)) > 0
    assert np.mean(found.ravel()[::11] == 1 + exact) >= 0.9999 and 0.05 < exact.mean() < 0.95


def test_scenes_from_elsewhere_give_the_same_areas(model, tmp_path):
    bands, south_up = paint((lake.WEST, DIRTY)), Affine(100, 0, 500_000, 0, 100, 3_394_000)
    scenes = [
        make_raster(tmp_path / "unit.tif", bands, 100),
        make_raster(tmp_path / "envi.tif", np.round(bands * 1e4).astype(np.uint16), 100),
        make_raster(tmp_path / "flipped.tif", bands[:, ::-1], transform=south_up),
    ]
    zones = polygons(area(np.s_[0:20, 0:80]))
    for scene in scenes:
        row = classify_scene(scene, model, tmp_path / "map.tif", zones=zones).summary.iloc[0]
        assert (row.obs_km2, row.pol_km2) == (6, 3)


def test_a_scene_or_model_that_does_not_fit_gets_a_plain_message(model, tmp_path):
    table = lake.pixel_table(4)
    scaled = table.assign(**{band: table[band] * 1e4 for band in BANDS})
    train_elm(scaled, folds=2).model.save(tmp_path / "scaled.egmodel")
    wider = train_elm(table.assign(wind=table.red), ["blue", "wind"], folds=2)
    wider.model.save(tmp_path / "wind.egmodel")
    good = lake.make_scene(tmp_path / "good.tif", paint())
    toa = lake.make_scene(tmp_path / "high.tif", paint(), level="toa")
    raw = tmp_path / "GF1_WFV1_E117.8_N31.2_20210503_L1A0000210503.tiff"
    make_raster(raw, np.full((4, 9, 9), 300, np.uint16), crs=None)
    percent = make_raster(tmp_path / "percent.tif", paint() * 100)
    polygons(area(np.s_[500:600, 0:9])).to_file(tmp_path / "far.gpkg")
    (tmp_path / "map.tif").write_bytes(b"an earlier result")
    before = files_in(tmp_path)
    for values, message in [
        ({"INPUT": toa}, "holds top-of-atmosphere reflectance, but the model"),
        ({"INPUT": raw}, "raw product. Run Prepare GF-1 scene"),
        ({"INPUT": percent}, "do not look like reflectance"),
        ({"MODEL": tmp_path / "scaled.egmodel"}, "another scale"),
        ({"MODEL": tmp_path / "wind.egmodel"}, "wind, which a scene does not hold"),
        ({"WATER": tmp_path / "far.gpkg"}, "lie outside"),
    ]:
        usual = {"INPUT": good, "MODEL": model, "OUTPUT": tmp_path / "map.tif"}
        with pytest.raises(QgsProcessingException, match=message):
            run("classifyscene", **usual | values)
    assert files_in(tmp_path) == before


def test_water_unlike_the_training_is_warned_of(model, tmp_path):
    scene = lake.make_scene(tmp_path / "s.tif", paint((LAKE, (0.12, 0.19, 0.22, 0.16))))
    feedback = QgsProcessingFeedback()
    run("classifyscene", feedback, INPUT=scene, MODEL=model, OUTPUT=tmp_path / "map.tif")
    assert "100% of the water in s" in feedback.textLog()


def test_a_cancel_leaves_nothing(model, tmp_path):
    scene = lake.make_scene(tmp_path / "s.tif", paint())
    with pytest.raises(CancelledError):
        classify_scene(
            scene,
            PollutionModel.load(model),
            tmp_path / "map.tif",
            mask_water=False,
            progress=Progress(is_cancelled=lambda: True),
        )
    assert list(tmp_path.iterdir()) == [scene]


def test_scum_is_measured_by_zone(tmp_path):
    thick, thin, bank = np.s_[10:20, 10:40], np.s_[30:40, 50:60], np.s_[49:50, 40:70]
    patches = (thick, SCUM), (thin, (0.05, 0.09, 0.06, 0.11)), (bank, lake.WOODS)
    dark = np.s_[40:45, 20:30], (0.01, 0.01, 0.002, 0.008)
    inputs = {
        "INPUT": lake.make_scene(tmp_path / "s.tif", paint(*patches, dark)),
        "WATER": lake.make_water(tmp_path),
        "ZONES": lake.make_zones(tmp_path),
        "OUTPUT": tmp_path / "scum.tif",
        "SUMMARY": tmp_path / "summary.gpkg",
    }

    def measured(**values):
        summary = gpd.read_file(run("bloomextent", **inputs, **values)["SUMMARY"], layer=0)
        return summary[["obs_km2", "scum_km2"]].to_numpy().tolist()

    assert measured() == [[12, 3], [11.7, 1]]
    assert np.bincount(read(inputs["OUTPUT"]).ravel()).tolist() == [2430, 1970, 400]
    assert measured(NDVI_THRESHOLD=0.4) == [[12, 3], [11.7, 0]]
    assert measured(SHORE_CELLS=0) == [[12, 3], [12, 1.3]]


def test_specks_make_no_bloom_but_a_thin_streak_does(tmp_path):
    def row(*patches):
        scene = lake.make_scene(tmp_path / "s.tif", paint(*((cells, SCUM) for cells in patches)))
        return bloom_extent(scene, polygons(area(LAKE)), tmp_path / "scum.tif").summary.iloc[0]

    rock, islet, bank = np.s_[20, 20], np.s_[30:32, 30:34], np.s_[10:12, 10:70]
    specks = row(rock, islet, bank, np.s_[12, 40:43])  # the last juts out from the bank
    assert (specks.grade, specks.scum_km2, specks.doubt_km2) == (1, 0, pytest.approx(1.32))
    streak = row(rock, (np.arange(30, 39), np.arange(50, 59)))
    assert (streak.grade, streak.scum_km2) == (2, pytest.approx(0.09))


def test_scum_has_no_seams_between_blocks(tmp_path):
    rng = np.random.default_rng(0)
    pattern = np.where(rng.random((60, 80)) < 0.3, *np.reshape([SCUM, DIRTY], (2, 4, 1, 1)))
    maps = []
    for top in (0, 245, 226):  # the others put the shore, and open water, at a block's edge
        bands = np.pad(pattern, ((0, 0), (top, 0), (0, 0)), "edge")
        scene = lake.make_scene(tmp_path / "s.tif", bands, corner=(500_000, 3_400_000 + 100 * top))
        bloom_extent(scene, polygons(area(LAKE)), tmp_path / "scum.tif")
        maps.append(read(tmp_path / "scum.tif")[top:])
    np.testing.assert_array_equal(maps[1:], maps[:1] * 2)


def test_water_must_be_polygons(tmp_path):
    scene = lake.make_scene(tmp_path / "s.tif", paint())
    with pytest.raises(InputError, match="holds no polygons"):
        bloom_extent(scene, polygons(area(LAKE).boundary), tmp_path / "scum.tif")


def test_a_model_of_unknown_level_is_used_with_a_caution(tmp_path):
    model = train_elm(lake.pixel_table().drop(columns="level"), folds=2).model
    scene, messages = lake.make_scene(tmp_path / "s.tif", lake.paint(), "2021-02-01"), []
    options = {"water": lake.make_water(tmp_path), "progress": Progress(warn=messages.append)}
    classify_scene(scene, model, tmp_path / "map.tif", **options)
    assert len(messages) == 1 and "no level column" in messages[0]


def test_a_doubtful_model_and_an_unseen_season_are_warned_of(tmp_path):
    table = lake.pixel_table()
    model = train_elm(table.assign(station=table.grade), folds=2).model  # known without imagery
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint(), "2021-08-01")
    for function, output in ((classify_scene, "map.tif"), (monitor_scenes, "maps")):
        warnings = []
        result = function(scene, model, tmp_path / output, progress=Progress(warn=warnings.append))
        assert model.evaluation.verdict in warnings
        assert any("months of the year: 8" in warning for warning in warnings)
        assert "cannot be told apart" in result.report().html()


@pytest.mark.parametrize(
    ("rows", "cloudy_rows", "grade"),
    [
        (0, 0, 1),
        (3, 0, 2),
        (4, 0, 3),
        (11, 0, 3),
        (12, 0, 4),
        (24, 0, 5),
        (2, 20, 3),
        (2, 21, None),
    ],
)
def test_a_bloom_is_graded_by_its_share_of_the_observed_water(tmp_path, rows, cloudy_rows, grade):
    bands = paint(
        (np.s_[10 : 10 + rows, 10:70], SCUM), (np.s_[50 - cloudy_rows : 50, 10:70], CLOUD)
    )
    scene = lake.make_scene(tmp_path / "s.tif", bands)
    result = bloom_extent(scene, polygons(area(LAKE)), tmp_path / "scum.tif", shore_cells=0)
    assert result.summary.grade.fillna(0)[0] == (grade or 0)
    assert result.report().doubtful == (grade is None)


def test_the_index_is_fai_with_short_wave_infrared_and_otherwise_ndvi(tmp_path):
    bands = paint((lake.WEST, SCUM))
    product = make_landsat(tmp_path, np.array([*bands, np.full((60, 80), 0.02)]))
    eg.import_scene(product, tmp_path / "landsat.tif")
    fai = 0.30 - (0.05 + (0.02 - 0.05) * (865 - 655) / (1609 - 655))
    four = lake.make_scene(tmp_path / "four.tif", bands)
    for scene, expected in ((tmp_path / "landsat.tif", fai), (four, 0.25 / 0.35)):
        outputs = {"OUTPUT": tmp_path / "scum.tif", "INDEX": tmp_path / "index.tif"}
        run("bloomextent", INPUT=scene, WATER=lake.make_water(tmp_path), **outputs)
        index = read(outputs["INDEX"])
        np.testing.assert_allclose(index[lake.WEST], expected, atol=1e-4)
        assert np.isfinite(index).sum() == 40 * 60


@pytest.mark.parametrize("threshold", [0.001, 0, -0.1])
def test_dark_water_is_no_scum_at_any_threshold(tmp_path, threshold):
    scene = lake.make_scene(tmp_path / "s.tif", paint((LAKE, (0.02, 0.03, 0.02, 0.025))))
    result = bloom_extent(scene, polygons(area(LAKE)), tmp_path / "m.tif", ndvi_threshold=threshold)
    assert (result.summary.scum_km2[0], result.summary.obs_pct[0]) == (0, 100)
