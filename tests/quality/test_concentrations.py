"""Concentrations, their intervals and chances, and scenarios, on a synthetic landscape."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score

import envirogauge as eg
from envirogauge.algorithms.reports.page import Report
from envirogauge.algorithms.tables.water_body import WaterBodies
from envirogauge.algorithms.watershed.quality.methods import regression
from envirogauge.algorithms.watershed.quality.methods.intervals import chance_above, half_width
from envirogauge.algorithms.watershed.quality.methods.limits import exceeds
from envirogauge.processing.watershed.quality import concentration_style
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import make_raster
from envirogauge.tests.quality.landscape import make_landscape

NOISE = 0.2


@pytest.fixture(autouse=True, scope="module")
def few_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regression, "TREES", 20)
        yield


def phosphorus(towns):
    return 0.05 * np.exp(towns / 30)


@pytest.fixture(scope="module")
def basins():
    """Phosphorus follows the towns and oxygen the slope. Every third basin is unmonitored."""
    table, rng = make_landscape(side=18).basins.drop(columns="lc_2"), np.random.default_rng(1)
    table["TP (µg/L)"] = 1000 * phosphorus(table["lc_1"]) * rng.lognormal(0, NOISE, len(table))
    table["DO"] = (3 + table["slope"] / 4) * rng.lognormal(0, 0.05, len(table))
    table.loc[::3, ["TP (µg/L)", "DO"]] = np.nan
    table.loc[1::6, "DO"] = np.nan
    return table


@pytest.fixture(scope="module")
def found(basins):
    return eg.basin_concentrations(basins)


def test_unmonitored_basins_get_the_true_concentration_in_the_standard_unit(basins, found):
    rows = found.basins[::3]
    assert np.log(rows["tp"] / phosphorus(rows["lc_1"])).std() < NOISE  # a measurement's error
    assert not rows["measured"].any() and rows["tp_obs"].isna().all()
    assert found.basins["tp_obs"][1] == pytest.approx(basins["TP (µg/L)"][1] / 1000)
    assert (rows["driver"].mode()[0], rows["do_drv"].mode()[0]) == ("lc_1", "slope")


def test_the_interval_and_the_chance_match_the_known_noise(found):
    rows = found.basins[::3]
    assert np.log(rows["tp_hi"] / rows["tp"]).mean() == pytest.approx(1.28 * NOISE, rel=0.25)
    exact = norm.sf(np.log(0.2 / phosphorus(rows["lc_1"])) / NOISE)
    assert abs(rows["tp_p"] - exact).mean() < 0.06
    assert (
        rows["do_p"][rows["slope"] < 4].min() > 0.9 > 0.1 > rows["do_p"][rows["slope"] > 12].max()
    )


def test_lakes_and_the_target_set_the_limit(basins):
    lakes = eg.basin_concentrations(basins, fields=["TP"], water=WaterBodies(lake=True)).basins
    fifth = eg.basin_concentrations(basins, fields=["TP"], target=5).basins
    for rows, limit in (lakes, 0.05), (fifth, 0.4):
        exact = norm.sf(np.log(limit / phosphorus(basins["lc_1"])) / NOISE)
        assert abs(rows["tp_p"] - exact)[::3].mean() < 0.06
        assert (rows["tp_p"] == (rows["tp_obs"] > limit))[rows["measured"]].all()


def test_the_trees_equal_scikit_learns_ensemble():
    rows = np.random.default_rng(0).normal(size=(60, 5))
    ours = regression.ExtraTrees(rows[:40, :3], rows[:40, 3:], 7, eg.Progress())
    theirs = ExtraTreesRegressor(regression.TREES, random_state=7).fit(rows[:40, :3], rows[:40, 3:])
    assert ours.predict(rows[40:, :3]) == pytest.approx(theirs.predict(rows[40:, :3]))
    assert ours.importance == pytest.approx(theirs.feature_importances_)


def test_intervals_by_hand():
    errors = np.array([1, -2, 3, -4, 5, -6, 7, -8, 9.0])
    assert half_width(errors) == 8
    assert chance_above(np.array([0, 8.5, 99]), errors) == pytest.approx([0.5, 1.5 / 19, 0.5 / 19])


@pytest.mark.parametrize("count", [10, 15, 20])
def test_few_errors_give_an_interval_that_covers_eighty_percent(count):
    draws = np.random.default_rng(0).normal(size=(1500, count))
    covered = 2 * norm.cdf([half_width(errors) for errors in draws]) - 1
    assert covered.mean() == pytest.approx(0.8, abs=0.01)


def test_the_score_comes_from_the_validation_rows(found):
    for each in found.indicators:
        rows = found.validation.query("indicator == @each.variable.key")
        assert each.evaluation.score == pytest.approx(
            r2_score(*np.log(rows[["observed", "predicted"]].T.values))
        )
        assert each.coverage == rows["observed"].between(rows["lo"], rows["hi"]).mean()
        assert 0.7 < each.coverage < 0.9 and not each.evaluation.is_doubtful


def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets(land):
    claims = 0
    for seed in range(20):
        noise = np.random.default_rng(seed).lognormal(-2, 0.5, len(land.rows))
        found = eg.basin_concentrations(land.basins.iloc[land.rows].assign(TP=noise))
        claims += not found.evaluation.is_doubtful
    assert claims <= 1 and found.evaluation.verdict in found.notes


def test_a_scenario_gives_the_change_and_says_where_it_leaves_the_data(basins):
    scenario = basins.copy()
    rural = np.flatnonzero(basins["lc_1"] < 20)
    scenario.loc[rural[:20], "lc_1"] += 30
    scenario.loc[rural[20], "slope"] = 60
    found = eg.basin_concentrations(basins, scenario=scenario[::-1]).basins
    effect = np.log1p(found["tp_chg"][rural[:20]].median() / 100)  # truly 1
    assert 0.75 < effect < 1.05  # a regression shrinks it
    assert (found["tp_chg"].drop(rural[:21]) == 0).all()
    assert found["applicable"][rural[:20]].mean() > 0.8 and not found["applicable"][rural[20]]


def test_land_counts_in_proportion_when_it_changes_from_one_cover_to_another(basins):
    """Towns pollute twice as much as fields. Both shares are skewed, as in most regions."""
    rng = np.random.default_rng(0)
    fields, towns = np.minimum(rng.exponential(10, (2, len(basins))), 50)
    water = 0.05 * np.exp((fields + 2 * towns) / 40) * rng.lognormal(0, 0.1, len(basins))
    mixed = basins[["basin_id", "geometry"]].assign(lc_1=fields, lc_4=towns, TP=water)
    found = eg.basin_concentrations(mixed, scenario=mixed.assign(lc_1=0, lc_4=fields + towns))
    built = found.basins[(fields > 5) & found.basins["applicable"]]
    assert (built["tp_chg"] > 0).all()
    truth = 100 * np.expm1(built["lc_1"] / 40)
    assert truth.between(built["tp_clo"], built["tp_chi"]).mean() > 0.7


def test_a_change_that_the_stations_cannot_support_is_hatched(basins, tmp_path):
    """In noisy water the model finds small effects of the slope, which truly has none."""
    noisy = basins.copy()
    noisy["TP (µg/L)"] *= np.random.default_rng(0).lognormal(0, 0.5, len(basins))
    rural, towns = noisy["lc_1"] < 20, noisy["lc_1"]
    scenario = noisy.assign(slope=20 - noisy["slope"], lc_1=towns.mask(rural, towns + 35))
    found = eg.basin_concentrations(noisy, fields=["TP"], scenario=scenario)
    hatched = found.hatched | found.undecided(found.indicators[0])
    spurious = ~rural & (found.basins["tp_chg"].abs() >= 5)
    assert spurious.sum() > 50 and hatched[spurious].mean() > 0.8
    assert hatched[rural].mean() < 0.2
    assert "cannot tell a rise from a fall" in found.caption(found.indicators[0])
    found.basins.to_file(path := tmp_path / "change.gpkg")
    drawn = QgsVectorLayer(str(path)).getFeatures(concentration_style(found).overlays[0].expression)
    assert sorted(each["basin_id"] for each in drawn) == noisy["basin_id"][hatched].tolist()


def test_a_station_with_odd_water_does_not_recover_under_an_idle_change(basins):
    polluted = basins.copy()
    polluted.loc[1, "TP (µg/L)"] *= 8
    scenario = polluted.assign(slope=20 - polluted["slope"], population_density=2.0)
    found = eg.basin_concentrations(polluted, fields=["TP"], scenario=scenario).basins
    assert abs(found["tp_chg"][1]) < 25


@pytest.mark.parametrize("samples", [1, 3])
def test_the_one_step_converts_a_given_unit_once(land, samples):
    records = (
        land.records.groupby("station").head(samples).assign(TP=lambda rows: rows["TP"] * 1000)
    )
    found = eg.map_water_quality(
        records,
        basins=land.basins,
        stations=land.stations[["station", "geometry"]],
        concentrations=True,
        options=eg.ReadOptions(units="TP=µg/L"),
    ).concentrations.basins
    expected = records.groupby("station")["TP"].median() / 1000
    assert found["tp_obs"][land.rows].tolist() == pytest.approx(expected.tolist())
    assert found["tp_p"].max() > 0.9


@pytest.mark.parametrize("own", [[], ["lc_1", "lc_2"]])
def test_another_land_cover_is_a_scenario_and_gives_its_warnings(land, tmp_path, own):
    def cover(name, towns, other):
        """Each basin is 10 x 10 cells, of which `towns` have the code 1."""
        cells = np.where(np.arange(100) < towns.to_numpy()[:, None], 1, other).astype("uint8")
        image = cells.reshape(12, 12, 10, 10).transpose(1, 2, 0, 3).reshape(120, 120)
        return make_raster(tmp_path / name, image[::-1], 100, (500_000, 3_412_000))

    towns, middling = land.basins["lc_1"], land.truth == 2
    grown, fields = towns + 30 * middling, np.full((144, 100), 2)
    fields[0, -1] = 9
    result = eg.map_water_quality(
        land.records,
        basins=land.basins[["basin_id", *own, "geometry"]].set_axis(np.arange(144) % 72),
        stations=land.stations[["station", "geometry"]],
        landcover=cover("now.tif", towns, 2),
        scenario_landcover=cover("then.tif", grown, fields),
        legend={1: "Town", 2: "Field"},
    )
    change = result.concentrations.basins["tp_chg"]
    assert change[middling].median() == pytest.approx(100 * (0.35 / 0.15 - 1), rel=0.25)
    assert (change[middling] > 30).all() and (change[1:][~middling[1:]] == 0).all()
    assert "The legend has no name for these codes: 9." in result.notes


def test_units_may_name_a_column_that_only_the_stations_have(land):
    samples = gpd.GeoDataFrame(land.records.merge(land.stations[["station", "geometry"]]))
    options = eg.ReadOptions(units="TP=µg/L")
    found = eg.basin_concentrations(land.basins, samples, fields=["TP"], options=options)
    assert found.basins["tp_obs"].max() == pytest.approx(0.00035, rel=0.06)


@pytest.mark.parametrize("first_area", [1.0, np.nan])
def test_an_edit_of_a_basin_reaches_the_basins_below_it(basins, first_area):
    """Each odd basin drains to the next one, of the same size. A blank area is the polygon's."""
    ids = basins["basin_id"]
    towns = np.where(ids % 2, basins["lc_1"], basins["lc_1"].rolling(2).mean())
    chained = basins.assign(next_down=np.where(ids % 2, ids + 1, 0), area_km2=1.0, up_lc_1=towns)
    chained.loc[0, "area_km2"] = first_area
    edited = chained.assign(lc_1=chained["lc_1"] + 10 * (ids == 1))
    whole = edited.assign(up_lc_1=towns + 10 * (ids == 1) + 5 * (ids == 2))
    one, other = (eg.basin_concentrations(chained, scenario=s).basins for s in (edited, whole))
    rounding = 0 if first_area == 1 else 0.05  # a square of the UTM grid is not quite 1 km²
    assert abs(one["tp_chg"] - other["tp_chg"]).max() <= rounding and one["tp_chg"][1] != 0
    no_areas = chained.drop(columns="geometry").assign(area_km2=np.where(ids == 1, np.nan, 1))
    for lacking in (chained.drop(columns="next_down"), no_areas):
        with pytest.raises(eg.InputError, match="not their upstream values"):
            eg.basin_concentrations(lacking, scenario=edited)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda b: {"basins": b.head(12)}, "at least 10 basins"),
        (lambda b: {"basins": b.drop(columns=["TP (µg/L)", "DO"])}, r"no measured.*\(stations\)"),
        (lambda b: {"basins": b.assign(DO=5.0), "fields": ["DO"]}, "the same everywhere"),
        (lambda b: {"basins": b, "scenario": b[1:]}, "lacks 1 of the basins"),
        (lambda b: {"basins": b, "scenario": b.set_geometry(b.translate(900))}, "other places"),
        (lambda b: {"basins": b, "scenario": b.drop(columns="slope")}, "needs: slope"),
    ],
)
def test_plain_errors(basins, arguments, message):
    with pytest.raises(eg.InputError, match=message):
        eg.basin_concentrations(**arguments(basins))


def test_estimates_are_neither_measurements_nor_features(land, found):
    estimated = found.basins.drop(columns=["TP (µg/L)", "DO_in"])
    with pytest.raises(eg.InputError, match="no measured"):
        eg.basin_concentrations(estimated)
    offered = eg.train_forest(
        estimated.assign(kind=estimated["lc_1"] // 30), class_field="kind"
    ).offered
    assert offered == ["lc_1", "slope", "population_density"]


def test_the_fields_of_an_earlier_run_are_no_features_either(land, found):
    stations = found.basins[["basin_id"]].assign(TP=found.basins["tp_obs"]).dropna()
    again = eg.basin_concentrations(found.basins, stations).basins
    assert "tp_obs_in" in again
    assert eg.train_forest(again, land.stations).offered == list(found.importance.index)


def test_the_step_equals_the_one_dialog(land, tmp_path):
    samples = land.records.merge(land.stations[["station", "geometry"]])
    gpd.GeoDataFrame(samples).to_file(records := tmp_path / "records.gpkg")
    land.basins.to_file(basins := tmp_path / "basins.gpkg")
    land.basins.assign(slope=land.basins["slope"] * 2).to_file(scenario := tmp_path / "s.gpkg")
    step, whole, report = tmp_path / "a.gpkg", tmp_path / "b.gpkg", tmp_path / "r.html"
    shared = {"SCENARIO": scenario, "REPORT": report, "RIVALS": False}
    scores = run("basinconcentrations", INPUT=basins, STATIONS=records, OUTPUT=step, **shared)
    assert scores["R2"] > 0.9 and scores["SKILL"] == 1
    outputs = {"OUTPUT": tmp_path / "o.gpkg", "MODEL": tmp_path / "m.egmodel"}
    run("mapwaterquality", INPUT=records, BASINS=basins, CONCENTRATIONS=whole, **outputs, **shared)
    pd.testing.assert_frame_equal(*(gpd.read_file(path, layer=0) for path in (step, whole)))
    assert report.read_text("utf-8").count("change under the scenario") == 4
    layer = QgsVectorLayer(str(step))
    labels = [item.label() for item in layer.renderer().legendSymbolItems()]
    assert "-5 to +5" in labels and labels[-1] == "Uncertain change"


def test_a_skewed_feature_has_its_range_in_its_own_unit_and_a_change_must_keep_to_it(basins):
    rare = basins.assign(mines=np.random.default_rng(0).lognormal(0, 1.5, len(basins)))
    highest = rare["mines"][rare["TP (µg/L)"].notna()].max()
    rare.loc[[0, 3], "mines"] = highest * np.array([1.2, 1.3])  # these four are not monitored
    scenario = rare.copy()
    scenario.loc[[6, 9], "mines"] = highest * np.array([1.04, 1.2])
    found = eg.basin_concentrations(rare, fields=["TP"], scenario=scenario).basins
    assert found["applicable"][[0, 3, 6, 9]].tolist() == [True, False, True, False]


def test_the_report_counts_a_measured_excess_that_the_model_smooths_away(basins):
    clean = basins.assign(**{"TP (µg/L)": basins["TP (µg/L)"] / 100})
    clean.loc[1, "TP (µg/L)"] = 234
    found = eg.basin_concentrations(clean, fields=["TP"])
    assert found.basins["tp"].max() < 0.2
    assert re.search(r">0\.234</td>\s*<td[^>]*>1</td>", found.report().html())


def test_the_reports_table_leaves_out_the_guesses(basins, monkeypatch):
    tables = []
    monkeypatch.setattr(Report, "table", lambda _, *shown, **how: tables.append(shown))
    odd = basins.assign(lc_1=basins["lc_1"].mask(basins.index.isin([0, 3]), 500))  # unmonitored
    found = eg.basin_concentrations(odd, fields=["tp"])
    found.report()
    values = found.basins["tp_obs"].fillna(found.basins["tp"])
    assert found.hatched[[0, 3]].all() and (values[[0, 3]] > 0.2).all()
    table, caption, _ = tables[0]
    assert table["Highest"][0] == values[~found.hatched].max()
    assert table["Basins likely over the limit"][0] == (values[~found.hatched] > 0.2).sum()
    assert f"not counted: {found.hatched.sum()} of 324" in caption


def test_a_measured_median_settles_the_chance(found):
    tp, do = (found.basins.dropna(subset=f"{key}_obs") for key in ("tp", "do"))
    assert tp["tp_p"].tolist() == (tp["tp_obs"] > 0.2).tolist()
    assert do["do_p"].tolist() == (do["do_obs"] < 5).tolist()
    assert set(do["do_p"]) == {0, 1}


def test_a_median_on_the_limit_meets_it_in_single_precision_too():
    lakes = np.array([False, False, True])
    assert exceeds("tp", 3, lakes, np.float32([0.2, 0.201, 0.2])).tolist() == [False, True, True]
