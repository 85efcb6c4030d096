"""Models that learn what the bands miss in each region, and the campaigns of one date."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from affine import Affine
from pyproj import CRS
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import envirogauge as eg
from envirogauge.algorithms.learning.evaluation import Skill
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.rasters.grid import Grid
from envirogauge.algorithms.satellite.elm import ELMEnsembleRegressor
from envirogauge.algorithms.satellite.methods import regression
from envirogauge.algorithms.satellite.methods.regions import REACH, RegionalBias
from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.algorithms.vectors.places import global_places
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import UTM, make_zip, unzipped
from envirogauge.tests.satellite import lake
from envirogauge.tests.satellite.turbidity import TARGET, matchups, spectrum

X0, Y0 = 504_000, 3_397_000  # the middle of the synthetic lake


def placed(table, x, y):
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(x, y), crs=UTM)


def six_lakes():
    """400 km apart. One colour is twice the usual turbidity in every other, and else half."""
    table = matchups(12, 12)
    number = table.index % 6
    table[TARGET] *= np.where(number % 2, 0.5, 2)
    return placed(table, np.full(len(table), X0), Y0 + 400_000 * number)


def test_the_regressor_equals_kriging_with_an_error_for_each_date():
    table = six_lakes()[:60]
    X, y, places = table[list(BANDS)].to_numpy(), np.log(table[TARGET]), global_places(table)
    dates, known = table.date.to_numpy()[:48], slice(48)
    elm = ELMEnsembleRegressor(ridge=0.2).fit(X[known], y[known], dates, places=places[known])
    logs = elm.network_.inputs(X)
    z = np.column_stack([logs, *(logs[:, a] - logs[:, b] for a in range(4) for b in range(a))])
    z = (z - z[known].mean(0)) / z[known].std(0) / 10**0.5
    prior = 1e6 - regression.CURVES * cdist(z, z) + regression.TREND * z @ z.T
    prior += regression.REGIONS * np.exp(-cdist(places, places) / REACH)
    errors = 0.2 * (np.eye(48) + regression.DATES * (dates[:, None] == dates))
    expected = prior[:, known] @ np.linalg.solve(prior[known, known] + errors, y[known])
    np.testing.assert_allclose(elm.predict(X, places), expected, atol=1e-4)


def test_a_bias_through_residuals_is_a_gaussian_process():
    rng = np.random.default_rng(0)
    places = 6000 + 60.0 * np.array(np.meshgrid(range(3), range(3), [0])).reshape(3, -1).T
    residuals, others = rng.normal(size=9), rng.uniform(5900, 6200, (20, 3))
    bias = RegionalBias.around(places).fitted(places, residuals, np.ones(9), np.arange(9))
    peer = GaussianProcessRegressor(Matern(REACH, nu=0.5), alpha=1, optimizer=None)
    np.testing.assert_allclose(bias.at(others), peer.fit(places, residuals).predict(others))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [(32650, Affine(30, 0, X0, 0, -30, Y0)), (4326, Affine(0.003, 0, 116.9, 0, -0.003, 30.8))],
)
def test_a_scene_gets_each_cells_own_bias_whatever_its_blocks(crs, transform):
    centres = global_places(placed({}, X0 + 30_000 * np.arange(-2, 3), np.full(5, Y0 + 20_000)))
    bias, grid = (
        RegionalBias(centres, np.arange(5.0) - 2),
        Grid(90, 70, transform, CRS(crs).to_wkt()),
    )
    whole = bias.over(grid, next(grid.blocks(90)))
    points = grid.on_map(*(each.ravel() + 0.5 for each in np.meshgrid(range(70), range(90))))
    cells = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*points.T), crs=crs)
    np.testing.assert_allclose(whole.ravel(), bias.at(global_places(cells)), atol=2e-3)
    for window in grid.blocks(37, 41):
        np.testing.assert_allclose(bias.over(grid, window), whole[window.toslices()], atol=1e-6)


def test_a_map_has_its_own_lakes_bias_and_other_waters_have_none(tmp_path):
    table, path = six_lakes(), tmp_path / "m.egmodel"
    table.loc[0, "geometry"] = None
    training = eg.train_retrieval(table, TARGET, folds=3)
    assert training.evaluation.score > 0.95 and training.rivals["bands"] < 0.7
    training.report().save(tmp_path / "r.html")
    assert "each of 6 regions" in (tmp_path / "r.html").read_text("utf-8")
    training.model.save(path)
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint((lake.LAKE, spectrum(20))))
    run("retrievescene", INPUT=scene, MODEL=path, OUTPUT=tmp_path / "t.tif")
    assert lake.read(tmp_path / "t.tif")[30, 40] == pytest.approx(40, rel=0.07)
    far = placed(pd.DataFrame([spectrum(20)], columns=BANDS), [X0], [Y0 - 1e6])
    assert eg.load_model(path).predict(far) == pytest.approx([20], rel=0.07)
    files = unzipped(path)
    del files["region_centres.npy"]
    with pytest.raises(eg.InputError, match="damaged"):
        eg.load_model(make_zip(tmp_path / "edited.egmodel", files))


@pytest.mark.parametrize(("north", "warned"), [(0, []), (60_000, []), (300_000, ["about 300 km"])])
def test_a_map_far_from_every_region_does_not_claim_their_score(tmp_path, north, warned):
    table = six_lakes()
    model = eg.train_retrieval(table.set_geometry(table.translate(0, north)), TARGET, folds=2).model
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint((lake.LAKE, spectrum(20))))
    found = eg.retrieve_scene(scene, model, tmp_path / "t.tif")
    assert "holds for the regions of its samples" in found.caption
    assert re.findall(r"about \d+ km", " ".join(found.notes)) == warned


def test_a_class_map_has_its_own_lakes_bias(tmp_path):
    table, path = six_lakes(), tmp_path / "m.egmodel"
    table.assign(polluted=table.pop(TARGET) > 16).to_file(tmp_path / "in.gpkg")
    scene = lake.make_scene(tmp_path / "s.tif", lake.paint((lake.LAKE, spectrum(13))))
    found = {}
    for regional in (True, False):
        given = {"INPUT": tmp_path / "in.gpkg", "FOLDS": 3, "REGIONAL": regional}
        score = run("trainelm", **given, MODEL=path)["BALANCED_ACCURACY"]
        run("classifyscene", INPUT=scene, MODEL=path, OUTPUT=tmp_path / f"{regional}.tif")
        found[regional] = score, lake.read(tmp_path / f"{regional}.tif")[30, 40]
    assert found[True][0] > found[False][0] + 0.05
    assert (found[True][1], found[False][1]) == (2, 1)  # it is 26 NTU in this lake


def test_knowing_only_the_regions_is_no_skill():
    table = six_lakes()
    table[TARGET] = 3.0 ** (table.index % 6) * np.random.default_rng(0).lognormal(0, 0.5, 144)
    evaluation = eg.train_retrieval(table, TARGET, folds=4).evaluation
    assert evaluation.score > 0.8 and evaluation.best_baseline == "region"
    assert evaluation.is_doubtful


def campaign(dates=1, seed=0):
    table = matchups(dates, 36, seed)
    return placed(table, X0 + 500 * (table.index % 6), Y0 + 500 * (table.index % 36 // 6))


def test_the_places_in_one_lake_change_nothing():
    table = campaign(3)
    one, other = (eg.train_retrieval(table, TARGET, regional=r).predicted for r in (True, False))
    np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("dates", [1, 2])
def test_a_campaign_is_tested_on_blocks_of_stations_and_holds_for_its_date(tmp_path, dates):
    campaign(dates).to_file(tmp_path / "in.gpkg")
    outputs = {"MODEL": "m.egmodel", "VALIDATION": "v.gpkg", "REPORT": "r.html"}
    paths = {key: tmp_path / name for key, name in outputs.items()}
    result = run("trainretrieval", INPUT=tmp_path / "in.gpkg", TARGET_FIELD=TARGET, **paths)
    assert result["R2"] > 0.95 and result["SKILL"] == 1
    blocks = gpd.read_file(paths["VALIDATION"], layer=0).dissolve("fold").convex_hull
    assert len(blocks) == 8 and all(blocks.intersects(block).sum() == 1 for block in blocks)
    assert "holds only for 2021-04-25" in paths["REPORT"].read_text("utf-8")
    for date, is_other in (("2021-04-26", False), ("2021-04-05", True)):
        scene, warnings = lake.make_scene(tmp_path / f"{date}.tif", lake.paint(), date), []
        progress = Progress(warn=warnings.append)
        found = eg.retrieve_scene(scene, paths["MODEL"], tmp_path / "t.tif", progress=progress)
        assert "holds only for 2021-04-25" in found.caption
        assert any("campaign of 2021-04-25" in warning for warning in warnings) == is_other


def test_a_campaign_claims_skill_on_at_most_one_of_twenty_noise_targets():
    def skill(seed):
        noise = np.random.default_rng(100 + seed).lognormal(2, 1, 36)
        table = campaign(seed=seed).assign(**{TARGET: noise})
        return eg.train_retrieval(table, TARGET).evaluation.skill

    assert sum(skill(seed) is Skill.BETTER for seed in range(20)) <= 1
