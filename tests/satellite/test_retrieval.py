"""trainretrieval and retrievescene, on water whose turbidity follows a known law."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import check_estimator

import envirogauge as eg
from envirogauge.algorithms.learning.evaluation import Skill
from envirogauge.algorithms.satellite.elm import ELMEnsembleRegressor
from envirogauge.algorithms.satellite.masks.cover import CLOUD, DOUBTFUL
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import make_zip, unzipped
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.products import make_landsat
from envirogauge.tests.satellite.turbidity import TARGET, matchups, spectrum


@pytest.fixture(scope="module")
def retrieval(tmp_path_factory):
    path = tmp_path_factory.mktemp("retrieval") / "turbidity.egmodel"
    eg.train_retrieval(matchups(), TARGET, folds=2).model.save(path)
    return path


def test_the_regressor_is_a_scikit_learn_estimator():
    check_estimator(ELMEnsembleRegressor(n_hidden=32))


def test_the_headline_comes_from_the_validation_rows(tmp_path):
    table = matchups()
    table.loc[0, TARGET] = 0
    table.rename(columns={TARGET: "浊度"}).to_csv(tmp_path / "in.csv", index=False, encoding="gbk")
    outputs = {"MODEL": "m.egmodel", "VALIDATION": "v.csv", "REPORT": "r.html"}
    paths = {key: tmp_path / name for key, name in outputs.items()}
    result = run("trainretrieval", INPUT=tmp_path / "in.csv", TARGET_FIELD="浊度", **paths)
    rows = pd.read_csv(paths["VALIDATION"])
    np.testing.assert_allclose(rows.observed, table[TARGET][1:])
    assert (rows.groupby("date").fold.nunique() == 1).all() and rows.fold.nunique() == 6
    score = r2_score(np.log(rows.observed), np.log(rows.predicted))
    assert 0.98 < result["R2"] == pytest.approx(score) and result["SKILL"] == 1
    page = paths["REPORT"].read_text("utf-8")
    assert all(text in page for text in ("Log-linear fit", "Extra trees", "not above zero"))
    assert eg.load_model(paths["MODEL"]).title == "Turbidity (NTU)"


def test_a_held_out_date_has_no_say_in_its_own_model():
    table = matchups(4)
    first = (table.date == table.date[0]).to_numpy()
    changed = table.assign(**{TARGET: table[TARGET].where(~first, 500 / table[TARGET])})
    one, other = (eg.train_retrieval(rows, TARGET).predicted[first] for rows in (table, changed))
    np.testing.assert_array_equal(one, other)


def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets():
    def skill(seed):
        noise = np.random.default_rng(100 + seed).lognormal(2, 1, 48)
        table = matchups(8, 6, seed).assign(**{TARGET: noise})
        return eg.train_retrieval(table, TARGET, folds=4).evaluation.skill

    assert sum(skill(seed) is Skill.BETTER for seed in range(20)) <= 1


def test_a_window_counts_once_and_a_bridge_in_it_not_at_all():
    table = matchups(4).assign(station=list("ABCDEFGHIJKL") * 4)
    pixels = table.loc[table.index.repeat(5)].reset_index(drop=True)
    pixels.loc[::5, list(BANDS)] = 0.3
    one, other = (eg.train_retrieval(rows, TARGET, folds=2) for rows in (table, pixels))
    np.testing.assert_array_equal(one.predicted, other.predicted)
    assert list(one.evaluation.baselines) == ["constant", "station"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[::8], "too few samples of .*: 9.* Add the samples"),
        (lambda t: t[:24], "fewer than 3 dates.* longitude and latitude"),
        (lambda t: t.assign(**{TARGET: 7}), "differing ones"),
        (lambda t: t.drop(columns="nir"), "nir"),
    ],
)
def test_unusable_tables_get_a_plain_message(change, message):
    with pytest.raises(eg.InputError, match=message):
        eg.train_retrieval(change(matchups()), TARGET)


def test_the_map_follows_the_law_and_hides_what_the_model_never_saw(retrieval, tmp_path):
    scum, cloud = np.s_[10:20, 10:20], np.s_[40:50, 60:70]
    patches = (lake.WEST, spectrum(40)), (lake.EAST, spectrum(8)), (scum, lake.SCUM)
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint(*patches, (cloud, lake.CLOUD)))
    names = {"OUTPUT": "t.tif", "HIDDEN": "h.tif", "SUMMARY": "z.gpkg", "REPORT": "r.html"}
    paths = {key: tmp_path / name for key, name in names.items()}
    given = {"WATER": lake.make_water(tmp_path), "ZONES": lake.make_zones(tmp_path)}
    run("retrievescene", INPUT=scene, MODEL=retrieval, **given, **paths)
    expected = np.full((60, 80), np.nan)
    expected[lake.WEST], expected[lake.EAST], expected[scum], expected[cloud] = (
        40,
        8,
        np.nan,
        np.nan,
    )
    np.testing.assert_allclose(lake.read(paths["OUTPUT"]), expected, rtol=0.05)
    cover = lake.read(paths["HIDDEN"], 2)
    assert (cover[scum] == DOUBTFUL).all() and (cover[cloud] == CLOUD).all()
    summary = gpd.read_file(paths["SUMMARY"], layer=0)
    areas = summary[["obs_km2", "doubt_km2", "cloud_km2"]].to_numpy().tolist()
    assert areas == [[11, 1, 0], [11, 0, 1]] and set(summary.unit) == {"NTU"}
    np.testing.assert_allclose(summary[["mean", "min", "max"]], [[40] * 3, [8] * 3], rtol=0.05)
    assert "<b>East" not in paths["REPORT"].read_text("utf-8")


def test_glint_is_removed_where_there_is_short_wave_infrared(tmp_path):
    table = matchups().assign(swir1=np.random.default_rng(1).uniform(0, 0.05, 72))
    table[list(BANDS)] += table[["swir1"]].to_numpy()
    model = eg.train_retrieval(table, TARGET, folds=2).model
    bands = np.array([*lake.paint((lake.LAKE, spectrum(20))), np.zeros((60, 80))])
    bands[:, :, 40:] += 0.04
    water = lake.make_water(tmp_path)
    row = eg.retrieve_scene(make_landsat(tmp_path, bands), model, tmp_path / "t.tif", water=water)
    np.testing.assert_allclose(row.summary[["obs_pct", "min", "max"]], [[100, 20, 20]], rtol=0.05)
    with pytest.raises(eg.InputError, match=r"uses swir1, which s\.tif does not have"):
        eg.retrieve_scene(lake.make_scene(tmp_path / "s.tif", bands[:4]), model, tmp_path / "t.tif")


@pytest.mark.parametrize(
    "extras", [[], ["rededge1"], ["coastal", "yellow", "rededge1", "rededge2", "rededge3", "swir1"]]
)
def test_the_compiled_answers_equal_float64(extras):
    table = matchups()
    for k, name in enumerate(extras, 1):
        table[name] = table.red * 0.1 * k
    model = eg.train_retrieval(table, TARGET, [*BANDS, *extras], folds=2).model
    many = table.sample(2500, replace=True, random_state=0)
    found = model.retrieve(many[model.names].to_numpy(np.float32).T)
    np.testing.assert_allclose(found, model.predict(many), rtol=1e-4)


def test_remote_sensing_reflectance_is_converted_when_declared():
    table = matchups(4)
    rrs = table.drop(columns="level").assign(**{band: table[band] / np.pi for band in BANDS})
    model = eg.train_retrieval(rrs, TARGET, level="rrs", folds=2).model
    np.testing.assert_allclose(model.predict(table), table[TARGET], rtol=0.15)
    assert model.level == "surface"


def test_a_model_of_the_other_kind_or_an_edited_one_is_refused(retrieval, model, tmp_path):
    files = unzipped(retrieval)
    manifest = json.loads(files["manifest.json"])
    manifest["settings"]["target"]["low"] = -1
    make_zip(tmp_path / "a.egmodel", files | {"manifest.json": json.dumps(manifest)})
    make_zip(tmp_path / "b.egmodel", files | {"spectra.npy": files["bounds.npy"]})
    given = {
        "INPUT": lake.make_scene(tmp_path / "s.tif", lake.paint()),
        "OUTPUT": tmp_path / "t.tif",
    }
    for path in (model, tmp_path / "a.egmodel", tmp_path / "b.egmodel"):
        message = "needs a model from trainretrieval" if path is model else "damaged"
        with pytest.raises(QgsProcessingException, match=message):
            run("retrievescene", MODEL=path, **given)


def test_an_archive_gives_maps_means_and_series(retrieval, tmp_path):
    (scenes := tmp_path / "scenes").mkdir()
    make_landsat(scenes, lake.paint((lake.LAKE, spectrum(10))), day=1)
    cloudy = lake.paint((lake.LAKE, spectrum(30)), (lake.EAST, lake.CLOUD))
    lake.make_scene(scenes / "second.tif", cloudy, "2021-05-02")
    names = {"OUTPUT": "maps", "FREQUENCY": "mean.tif", "SUMMARY": "z.gpkg", "REPORT": "r.html"}
    paths = {key: tmp_path / name for key, name in names.items()}
    given = {"WATER": lake.make_water(tmp_path), "ZONES": lake.make_zones(tmp_path)}
    run("monitorscenes", SCENE_FOLDER=scenes, MODEL=retrieval, **given, **paths)
    second = lake.read(tmp_path / "maps" / "turbidity_2021-05-02.tif")
    np.testing.assert_allclose(second[30, [20, 50]], [30, np.nan], rtol=0.05)
    mean_and_dates = lake.read(paths["FREQUENCY"], [1, 2])[:, 30, [20, 50]]
    np.testing.assert_allclose(mean_and_dates, [[20, 10], [2, 1]], rtol=0.05)
    series = gpd.read_file(paths["SUMMARY"], layer=0)
    np.testing.assert_allclose(series["mean"], [10, 10, 30, np.nan], rtol=0.05)
    assert "the mean was highest in 西湖" in paths["REPORT"].read_text("utf-8")
