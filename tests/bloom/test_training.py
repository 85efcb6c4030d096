"""Training: calendar alignment, honest scores, the published recipe, and plain refusals."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, spearmanr
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, brier_score_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from envirogauge.algorithms.bloom.methods.anomalies import recent_means
from envirogauge.algorithms.bloom.methods.climatology import fit_climatologies
from envirogauge.algorithms.bloom.methods.ridge import PENALTY, fit_ridges
from envirogauge.algorithms.bloom.methods.uncertainty import Uncertainty
from envirogauge.algorithms.bloom.series.cases import make_cases
from envirogauge.algorithms.bloom.series.event import Event
from envirogauge.algorithms.bloom.series.records import KeyColumns, read_records
from envirogauge.algorithms.bloom.training import train_bloom
from envirogauge.algorithms.bloom.warning import warn_bloom
from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.bloom.lake import make_lake


@pytest.mark.parametrize(
    ("lead", "outcome", "latest"),
    [
        (0, [1, 2, 4, 8], [np.nan, 1, np.nan, np.nan]),
        (1, [2, np.nan, np.nan, np.nan], [1, 2, 4, 8]),
    ],
)
def test_periods_follow_the_calendar_within_a_station(lead, outcome, latest):
    dates = ["2020-12-31", "2021-01-01", "2021-03-15", "2021-04-01"]
    table = read_table(pd.DataFrame({"station": list("aaab"), "date": dates, "chla": [1, 2, 4, 8]}))
    records = read_records(table, [table.variable("chla")], KeyColumns(), "M", "chla", "mean")
    cases = make_cases(records, "chla", Event("algae", 3, "M", lead))
    np.testing.assert_array_equal(cases.outcome, outcome)
    np.testing.assert_array_equal(cases.latest, latest)


def test_recent_means_decay_by_the_calendar_and_average_a_group():
    groups, numbers = np.array(list("aaab")), np.array([0, 0, 2, 2])
    last, decayed = recent_means(groups, numbers, np.array([1.0, 3, 4, 7]), [1], lag=0)
    assert list(last) == [2, 2, 4, 7]
    assert decayed[2] == pytest.approx((2 / 4 + 4) / (1 / 4 + 1 + 1 / 6))
    last, decayed = recent_means(groups, numbers, np.array([1.0, 3, 4, 7]), [1], lag=1)
    assert np.isnan(last).all()
    assert decayed == pytest.approx([0, 0, (2 / 2) / (1 / 2 + 1 / 6), 0])


def test_the_climatology_finds_each_stations_level_and_season():
    months, stations = np.tile(np.arange(2400), 2), np.repeat(["a", "b"], 2400)
    values = np.where(stations == "a", 1, -1) * (1 + np.cos(2 * np.pi * (months + 0.5) / 12))
    *_, fitted = fit_climatologies(values[:, None], stations, months, "M")
    assert fitted.at(stations, months, "M")[:, 0] == pytest.approx(values, abs=0.05)
    assert fitted.at(np.array(["new"] * 12), months[:12], "M") == pytest.approx(0, abs=0.01)


def test_probabilities_and_ranges_are_those_of_the_errors():
    rng = np.random.default_rng(0)
    forecasts = rng.uniform(-1, 1, 20_000)
    found = Uncertainty.of(forecasts, rng.normal(0, np.exp(0.5 * forecasts)))
    asked = np.array([-0.5, 0, 0.8])
    truth = norm(asked, np.exp(0.5 * asked))
    assert found.chance_of(1, asked) == pytest.approx(truth.sf(1), abs=0.02)
    assert found.quantile(0.9, asked) == pytest.approx(truth.ppf(0.9), abs=0.1)


def test_an_error_larger_than_any_seen_is_unlikely_but_not_ruled_out():
    rng = np.random.default_rng(0)
    found = Uncertainty.of(rng.normal(size=200), rng.uniform(-1, 1, 200))
    far = found.chance_of(0, np.array([-3.0, -6, -12]))  # 5, 10 and 20 standard deviations
    assert (np.diff(far) < 0).all() and 1e-4 < far[0] < 1e-3 and far[2] > 1e-6
    assert found.chance_of(0, np.array([3.0]))[0] < 1 - 1e-4


def test_the_ridge_and_its_held_out_errors_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    rows, folds, weights = rng.normal(size=(90, 3)), np.arange(90) % 4, np.array([1, 0.3, 0])
    outcomes = rows.sum(1) + rng.normal(2, 1, 90)
    [fit] = fit_ridges(rows, outcomes, folds, [weights])
    peer = Ridge(PENALTY).fit(rows * weights, outcomes)
    assert [*fit.coefficients, fit.bias] == pytest.approx([*peer.coef_ * weights, peer.intercept_])
    held_out = cross_val_predict(peer, rows * weights, outcomes, cv=PredefinedSplit(folds))
    assert fit.errors == pytest.approx(outcomes - held_out, abs=1e-6)


@pytest.mark.parametrize("lag", [0, 1])
def test_a_groups_recent_means_do_not_depend_on_the_other_groups(lag):
    rng = np.random.default_rng(0)
    groups, numbers = rng.integers(5, size=200), rng.integers(-30, 30, 200)
    values = np.where(rng.random(200) < 0.2, np.nan, rng.normal(5, 1, 200))
    together = recent_means(groups, numbers, values, [3, 24], lag)
    for rows in (groups == group for group in range(5)):
        alone = recent_means(groups[rows], numbers[rows], values[rows], [3, 24], lag)
        np.testing.assert_allclose(together[:, rows], alone, atol=1e-12)


@pytest.mark.parametrize(("step", "period"), [("D", "D"), ("7D", "W"), ("14D", "M"), ("MS", "M")])
def test_the_period_follows_the_sampling(step, period):
    result = train_bloom(make_lake(periods=90, step=step), "chla", 12)
    assert result.model.event.period == period


def test_the_headline_comes_from_later_periods_and_beats_the_baselines():
    lake = make_lake()
    result = train_bloom(lake, "chla", 30, lead=0)
    rows = result.validation.merge(
        lake, left_on=["station", "valid_for"], right_on=["station", "date"]
    )
    assert len(rows) == len(result.validation) == len(lake) / 2
    assert (rows["observed"] == (rows["chla"] >= 30)).all()
    assert result.balanced_accuracy == pytest.approx(
        balanced_accuracy_score(rows["observed"], rows["predicted"])
    )
    assert result.evaluation.skill == 1
    assert result.evaluation.verdict in result.notes
    assert rows["prob"].mean() == pytest.approx(rows["observed"].mean(), abs=0.05)
    scores = result.model.scores
    ours, theirs = (brier_score_loss(rows["observed"], rows[p]) for p in ("prob", "cal_prob"))
    assert result.evaluation.score == pytest.approx(ours)
    assert scores["brier_skill"] == pytest.approx(1 - ours / theirs)
    assert scores["coverage"] == rows["chla"].between(rows["low"], rows["high"]).mean()
    assert scores["coverage"] == pytest.approx(0.8, abs=0.08)
    assert scores["came_true_at_3"] == rows.loc[rows["risk"] == 3, "observed"].mean()


@pytest.mark.parametrize("published", [False, True])
def test_a_tested_span_has_no_say_in_its_own_model(published):
    lake = make_lake(periods=36)
    before = train_bloom(lake, "chla", 30, lead=0, published=published).validation
    last = lake["date"] == lake["date"].max()
    lake.loc[last, ["chla", "temp"]] = 500, 1
    after = train_bloom(lake, "chla", 30, lead=0, published=published).validation
    np.testing.assert_array_equal(before["prob"][:-4], after["prob"][:-4])


def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets():
    results = []
    for seed in range(20):
        lake = make_lake(seed, periods=48)
        lake["chla"] = np.random.default_rng(seed).permutation(lake["chla"])
        result = train_bloom(lake, "chla", 30, lead=seed % 2, published=seed == 0)
        results.append(result)
    assert sum(each.evaluation.skill == 1 for each in results) <= 1
    assert np.mean([each.balanced_accuracy for each in results]) == pytest.approx(0.5, abs=0.05)


def test_knowing_which_station_blooms_in_which_month_is_not_skill():
    lake = make_lake()
    in_season = (lake["date"].dt.month + 3 * lake["station"].str[1].astype(int)) % 12 < 3
    lake["chla"] = np.where(in_season, 50, 10) + lake["ph"]
    warnings = []
    result = train_bloom(lake, "chla", 30, progress=Progress(warn=warnings.append))
    assert result.evaluation.baselines["station_calendar"] == 0
    assert result.evaluation.skill < 1
    assert result.report().verdict in warnings
    assert len(repr(result)) < 400


def test_smoothing_a_noisy_calendar_is_not_skill():
    skills = []
    for seed in range(10):
        lake = make_lake(seed, stations=6)  # its weather and phosphorus last no longer than a month
        skills.append(train_bloom(lake, "chla", 30).evaluation.skill)
    assert skills.count(1) <= 1


def test_a_measurement_that_drives_next_months_algae_is_given_its_weight():
    lake = make_lake()
    expected = 17 * (lake.groupby("station")["TP (mg/L)"].shift(1) / 0.05) ** 1.5
    lake["chla"] = expected * np.random.default_rng(0).lognormal(0, 0.3, len(lake))
    result = train_bloom(lake, "chla", 30)
    assert result.evaluation.skill == 1
    assert result.model.scores["brier_skill"] > 0.55


def test_the_published_model_is_the_papers_pipeline():
    lake = make_lake(periods=48)
    lake["warmth"] = lake["temp"] + np.random.default_rng(1).normal(size=len(lake))
    result = train_bloom(lake, "chla", 30, lead=0, published=True)
    names = ["temp", "TP (mg/L)", "ph", "warmth"]
    tests = {name: spearmanr(lake[name], lake["chla"]) for name in names}
    kept = [name for name, (rho, p) in tests.items() if abs(rho) > 0.3 and p < 0.05]
    assert [m.header for m in result.model.used] == kept == ["temp", "TP (mg/L)", "warmth"]
    fit = result.final.fits[""]
    cost, gamma = 2 ** max(fit.search.trials_, key=lambda trials: round(trials.best_score, 9)).best
    pipeline = make_pipeline(StandardScaler(), PCA(0.9), SVC(C=cost, gamma=gamma))
    lake["theirs"] = pipeline.fit(lake[kept], lake["chla"] >= 30).predict(lake[kept])
    assert fit.components.shape[1] == pipeline[1].n_components_ == 2
    ours = warn_bloom(lake.drop(columns=["chla", "ph"]), result.model).rows
    assert list(ours["warning"]) == list(lake.sort_values(["date", "station"])["theirs"])


def test_blooms_with_an_optimum_are_learned():
    lake = make_lake(stations=8)
    noise = np.random.default_rng(2).lognormal(0, 0.1, len(lake))
    lake["chla"] = 45 * np.exp(-(((lake["ph"] - 8) / 0.3) ** 2)) * noise
    result = train_bloom(lake, "chla", 30, lead=0)
    assert result.balanced_accuracy > 0.7  # no straight line does better than chance


def test_each_reach_learns_its_own_relation_and_a_small_one_borrows():
    lake = make_lake(stations=5)
    east = lake["reach"] == "east"
    lake.loc[east, "chla"] = 400 / lake["chla"]
    lake.loc[lake["station"] == "S4", ["reach", "chla"]] = "spring", 1
    apart = train_bloom(lake, "chla", 30, lead=0, group_field="reach")
    assert set(apart.model.forecasters) == {"east", "west", ""}
    assert apart.balanced_accuracy > 0.8


def test_a_dearer_miss_brings_more_warnings():
    cheap, dear = (train_bloom(make_lake(), "chla", 30, miss_cost=c).validation for c in (1, 9))
    assert (cheap["predicted"] == (cheap["prob"] >= 0.5)).all()
    assert (dear["predicted"] == (dear["prob"] >= 0.1)).all()


def test_the_maximum_finds_blooms_that_the_mean_hides():
    lake = make_lake(periods=200, step="7D")
    by_month = lake.groupby(["station", lake["date"].dt.to_period("M").dt.start_time])["chla"]
    blooms = {}
    for statistic in "mean", "max":
        result = train_bloom(lake, "chla", 30, period="M", statistic=statistic)
        rows = result.validation.set_index(["station", "valid_for"])
        np.testing.assert_allclose(rows["value"], by_month.agg(statistic)[rows.index])
        latest = warn_bloom(lake, result.model).rows.set_index(["station", "issued"])["latest"]
        np.testing.assert_allclose(latest, by_month.agg(statistic)[latest.index])
        blooms[statistic] = rows["observed"].sum()
    assert blooms["max"] > 1.3 * blooms["mean"]


def test_further_thresholds_are_nested_calibrated_and_leave_the_main_one_alone(tmp_path):
    lake = make_lake(stations=8)
    result = train_bloom(lake, "chla", 30, lead=0, thresholds="60； 10 30")
    rows = result.validation
    pd.testing.assert_frame_equal(
        rows[["prob", "warning"]],
        train_bloom(lake, "chla", 30, lead=0).validation[["prob", "warning"]],
    )
    for name in "prob", "warning":
        assert ((rows[f"{name}_2"] >= rows[name]) & (rows[name] >= rows[f"{name}_3"])).all()
    assert rows["prob_2"].mean() == pytest.approx((rows["value"] >= 10).mean(), abs=0.04)
    assert rows["prob_3"].mean() == pytest.approx((rows["value"] >= 60).mean(), abs=0.04)
    assert "60 µg/L" in result.report().html()
    result.model.save(tmp_path / "m.egmodel")
    assert "Chance of ≥ 60<" in warn_bloom(lake, tmp_path / "m.egmodel").report().html()


def test_the_threshold_is_in_the_columns_own_unit():
    lake = make_lake()
    plain = train_bloom(lake, "chla", 30).validation
    lake["叶绿素a(mg/L)"] = lake.pop("chla") / 1000
    other = train_bloom(lake, "叶绿素a(mg/L)", 0.03).validation
    np.testing.assert_allclose(other["prob"], plain["prob"], atol=1e-6)
    np.testing.assert_allclose(other["value"], plain["value"] / 1000)


def test_columns_that_restate_the_target_or_are_sparse_are_left_out():
    lake = make_lake()
    lake["bloomed"], lake["logged"] = (lake["chla"] >= 30).astype(int), np.log(lake["chla"])
    lake["Station_depth"] = lake["ph"] - 3
    lake["seldom"] = lake["temp"].where(lake.index % 3 == 0)
    result = train_bloom(lake, "chla", 30, lead=0)
    assert [v.key for v in result.predictors] == ["temp", "tp", "ph"]
    named = train_bloom(lake, "chla", 30, lead=0, fields=["chla", "temp"])
    assert [v.key for v in named.predictors] == ["temp"]


def test_a_column_that_began_late_does_not_leave_the_early_years_unknown():
    lake = make_lake()
    lake["turbidity"] = (lake["temp"] + lake["ph"]).where(lake["date"] > "2018")
    lake.loc[lake.index % 5 == 0, ["temp", "ph", "turbidity"]] = np.nan  # visits for algae alone
    lake.loc[(lake.index % 5 == 0) & (lake["date"] > "2018"), "chla"] = np.nan
    result = train_bloom(lake, "chla", 30)
    assert [v.key for v in result.predictors] == ["temp", "tp", "ph"]
    assert warn_bloom(lake.dropna(subset="temp"), result.model).rows["warning"][:-4].notna().all()


def test_one_unnamed_station_with_only_the_target_is_enough():
    lake = make_lake(stations=1, periods=120)[["date", "chla"]]
    result = train_bloom(lake, "chla", 20)
    assert result.balanced_accuracy > 0.7
    assert "Persistence" in result.report().html()


def test_a_model_that_could_not_be_tested_says_so():
    lake = make_lake(periods=36)
    lake["chla"] = lake["chla"].clip(upper=np.where(lake["date"] > "2016-06", 29, 1000))
    result = train_bloom(lake, "chla", 30)
    assert np.isnan(result.balanced_accuracy)
    assert result.evaluation.skill == 0
    assert "This model could not be tested" in result.report().html()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"threshold": 1e5}, "no blooms in the training records"),
        (None, {"threshold": 0.01}, "Nearly all"),
        (None, {"threshold": None}, r"Enter the bloom threshold \(threshold\)"),
        (None, {"threshold": 0}, "above zero"),
        (None, {"thresholds": "10,000"}, "no commas"),
        (None, {"thresholds": [10, -1]}, "above zero"),
        (None, {"thresholds": [10], "published": True}, "learns one threshold"),
        (None, {"statistic": "median"}, "mean or max"),
        (None, {"target": None}, r"\(target\)"),
        (None, {"fields": ["temp", "salinity"]}, "salinity"),
        (None, {"period": "W"}, "sampled every 4 periods"),
        (lambda lake: lake[lake["date"].dt.month % 3 == 1], {}, r"ahead \(lead\) to 3"),
        (None, {"group_field": "temp"}, "group_field"),
        (lambda lake: lake[lake["date"] < "2015-10"], {}, "too short"),
        (lambda lake: lake.assign(chla=np.nan), {}, "too short"),
        (lambda lake: lake[["station", "date", "chla"]], {"lead": 0}, "no usable measurement"),
        (
            lambda lake: lake.assign(chla=np.where(lake["date"] > "2020-09", 50, 1)),
            {},
            "no blooms, or too few, in the training years",
        ),
    ],
)
def test_plain_refusals(change, options, message):
    lake = change(make_lake()) if change else make_lake()
    with pytest.raises(InputError, match=message):
        train_bloom(lake, **{"target": "chla", "threshold": 30} | options)
