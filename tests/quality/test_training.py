"""Features, nested validation, the model file and prediction."""

import io

import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn.metrics import cohen_kappa_score

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.learning.folds import spatial_folds
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.watershed.quality.cases.features import compressible
from envirogauge.algorithms.watershed.quality.classes import cluster_stations
from envirogauge.algorithms.watershed.quality.methods.classifier import TrainingSet
from envirogauge.algorithms.watershed.quality.methods.published import fit_published
from envirogauge.algorithms.watershed.quality.methods.validation import validate
from envirogauge.algorithms.watershed.quality.model import BasinModel
from envirogauge.algorithms.watershed.quality.prediction import predict_basins
from envirogauge.algorithms.watershed.quality.training import train_forest
from envirogauge.algorithms.watershed.quality.workflow import map_water_quality
from envirogauge.tests.helpers import make_zip, unzipped
from envirogauge.tests.quality.landscape import FEATURES


def test_unmonitored_basins_get_their_class(land, trained):
    found = predict_basins(land.basins, trained.model).basins
    assert (found["wq_class"] == land.truth).mean() > 0.97
    assert found["confidence"].between(1 / 3, 1).all() and found["applicable"].mean() > 0.8


@pytest.mark.parametrize("published", [False, True])
def test_shuffled_labels_score_at_chance(published):
    kappas, flattered = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        labels, groups = rng.permutation(60) % 3, np.arange(60)
        sample = TrainingSet(rng.normal(size=(60, 12)), rng.random((60, 3)), labels, groups, 3)
        found = validate(sample, spatial_folds(rng.random((60, 2)), 4, 0), published, seed)
        kappas.append(found.confusion.kappa)
        flattered.append(found.fit.oob - found.confusion.accuracy)
    # A little below 0 is due: a class that is common in a block is rarer in what is left.
    assert -0.2 < np.mean(kappas) < 0.1
    assert not published or np.mean(flattered) > 0.05


def test_a_block_is_predicted_without_its_labels():
    rng = np.random.default_rng(0)
    rows, labels, groups = rng.normal(size=(30, 4)), np.arange(30) % 2, np.arange(30)
    folds = spatial_folds(rng.random((30, 2)), 3, 0)
    flipped = np.where(np.isin(groups, folds[0][1]), 1 - labels, labels)
    one, other = (
        validate(
            TrainingSet(rows, rows[:, :3], y, groups, 2, y[:, None] + rows[:, :1]), folds, False, 0
        )
        for y in (labels, flipped)
    )
    assert np.array_equal(one.shares[folds[0][1]], other.shares[folds[0][1]])


def test_published_elimination_keeps_the_signal_and_drops_its_copy():
    rows = np.random.default_rng(0).normal(size=(80, 6))
    rows[:, 5] = np.exp(rows[:, 2])
    found = fit_published(
        TrainingSet(rows, rows[:, :3], (rows[:, 2] > 0) * 1, np.arange(80), 2), 0, Progress()
    )
    assert list(found.elimination) == [1, 2, 3, 4, 5, 6]
    assert len({2, 5} & set(found.columns)) == 1 and found.oob > 0.95


def test_scores_come_from_the_validation_rows_and_basins_stay_whole(land):
    twins = land.stations.assign(
        station=land.stations["station"] + "b", geometry=land.stations.translate(450, 450)
    )
    stations = pd.concat([land.stations, twins], ignore_index=True)
    found = train_forest(land.basins, stations, fields=["slope"])
    rows, scores = found.validation, found.model.scores
    assert rows.groupby("basin_id")["fold"].nunique().max() == 1 and rows["fold"].nunique() == 5
    assert scores["kappa"] == pytest.approx(cohen_kappa_score(rows["observed"], rows["predicted"]))
    assert scores["accuracy"] == (rows["observed"] == rows["predicted"]).mean() < 0.55
    assert found.evaluation.score == scores["kappa"] and found.evaluation.is_doubtful
    assert found.evaluation.baselines.keys() == {"commonest", "nearest_station"}


def test_skill_is_claimed_on_at_most_one_of_twenty_noise_targets(land):
    claims = 0
    for seed in range(20):
        noise = np.random.default_rng(seed).integers(1, 4, len(land.stations))
        found = train_forest(land.basins, land.stations.assign(wq_class=noise), seed=seed)
        claims += not found.evaluation.is_doubtful
    assert claims <= 1


def test_a_forest_without_skill_warns_in_training_and_wherever_it_is_applied(land, tmp_path):
    warnings = []
    progress = Progress(warn=warnings.append)
    found = train_forest(land.basins, land.stations, fields=["slope"], progress=progress)
    found.model.save(tmp_path / "m.egmodel")
    applied = predict_basins(land.basins, tmp_path / "m.egmodel", progress=progress)
    assert warnings == [found.evaluation.verdict] * 2
    assert applied.report().verdict.startswith(warnings[0]) and warnings[0] in applied.model.caption


def test_a_forest_that_only_matches_the_nearest_station_has_no_skill(land):
    east = land.basins.centroid.x > 506_000
    basins = land.basins.assign(rain=east * 100.0 + land.basins["slope"])
    stations = land.stations.assign(wq_class=1 + east.to_numpy()[land.rows])
    evaluation = train_forest(basins, stations, fields=["rain"], folds=10).evaluation
    assert evaluation.score == 1 and evaluation.best_baseline == "nearest_station"
    assert evaluation.is_doubtful


def test_a_feature_in_another_unit_is_refused(land):
    model = train_forest(land.basins, land.stations, fields=["population_density"], folds=2).model
    with pytest.raises(InputError, match=r"another unit.*options\.units"):
        predict_basins(land.basins[["population_density"]] * 1e4, model)


def test_a_local_feature_does_not_stand_in_for_its_upstream_twin(land):
    basins = land.basins.assign(up_rainfall=land.basins["lc_1"])
    model = train_forest(basins, land.stations, fields=["up_rainfall"], folds=2).model
    with pytest.raises(InputError, match="needs: up_rainfall"):
        predict_basins(basins.rename(columns={"up_rainfall": "rainfall"}), model)


def test_nothing_leaks_in_as_a_feature(land):
    table, rng = land.basins.copy(), np.random.default_rng(0)
    for name in ["Ph", "SSC", "mystery", "TP"]:
        table[name] = land.truth * rng.uniform(1, 1.1, len(table))
    table = cluster_stations(table, fields=["Ph", "SSC", "mystery"], classes=3).stations
    leaks = "next_down Seed_Point_ID FID X lat 氨氮 grade tli g_tp pp_class wq_class_in"
    for name in leaks.split():
        table[name] = rng.integers(1, 6, len(table))
    table["a"], table["b"] = table.centroid.x / 1000, rng.permutation(len(table))
    assert train_forest(table, folds=2).offered == FEATURES
    everything = [*leaks.split(), "wq_class", "mystery", "TP", "slope"]
    assert train_forest(table, fields=everything, folds=2).offered == ["slope"]


def test_the_published_method_is_local_and_soil_ph_is_no_indicator(land):
    basins = land.basins.assign(up_slope=land.basins["slope"] * 2, ph=land.truth, cov_ph=100)
    found = train_forest(basins, land.stations, published=True, folds=2)
    assert found.offered == [*FEATURES, "ph"] and "up_slope" in found.values


def test_land_is_not_mistaken_for_an_identifier(land):
    shares = np.random.default_rng(0).uniform(0, 30, (len(land.basins), 4))
    basins = land.basins.assign(**dict(zip(["水体", "城市", "x1", "temp"], shares.T, strict=True)))
    assert train_forest(basins, land.stations, folds=2).left_out.keys() == {"basin_id"}


def test_any_thread_count_gives_the_same_model(land, tmp_path, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        train_forest(land.basins, land.stations, seed=5).model.save(tmp_path / threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stations: stations.head(6), "at least 10 basins"),
        (lambda stations: stations.assign(wq_class=2), "one class"),
        (lambda stations: stations.drop(columns="wq_class"), "class_field"),
        (lambda stations: stations.assign(wq_class=np.arange(48) / 7), "48 different values"),
        (lambda stations: stations.assign(basin_id=np.arange(48, 0, -1)), "other basins"),
        (lambda stations: stations.assign(confidence=1, applicable=1), "not observations"),
    ],
)
def test_plain_errors(land, change, message):
    with pytest.raises(InputError, match=message):
        train_forest(land.basins, change(land.stations))


def test_cancel_stops_the_training(land):
    seen = []
    progress = Progress(seen.append, is_cancelled=lambda: max(seen, default=0) > 0.1)
    with pytest.raises(CancelledError):
        train_forest(land.basins, land.stations, progress=progress)


def test_features_are_matched_by_name(land):
    model = train_forest(land.basins, land.stations, fields=["population_density"], folds=2).model
    expected = predict_basins(land.basins, model).basins["confidence"]
    cut = land.basins.rename(columns={"population_density": "POPULATION"}).iloc[:, ::-1]
    assert predict_basins(cut, model).basins["confidence"].equals(expected)
    with pytest.raises(InputError, match="the model needs: population_density"):
        predict_basins(cut.assign(no_shapefile_has_this=1), model)


def test_strange_and_empty_basins_are_not_applicable(land, trained):
    basins = land.basins.iloc[land.rows[:4]].reset_index(drop=True)
    basins.loc[0, ["lc_1", "lc_2"]] = 900, -800
    basins.loc[1, ["lc_1", "lc_2"]] = -9999
    basins.loc[2, FEATURES] = np.nan
    found = predict_basins(basins, trained.model).basins
    assert found["applicable"].tolist() == [False, False, False, True]
    assert found["wq_class"].isna().tolist() == [False, True, True, False]


def test_shares_as_fractions_are_refused_and_an_absent_cover_is_zero(land):
    basins = land.basins.assign(lc_2=land.basins["slope"])
    model = train_forest(basins, land.stations, fields=["lc_1", "lc_2"], folds=2).model
    with pytest.raises(InputError, match="in percent"):
        predict_basins(basins[["lc_1", "lc_2"]] / 100, model)
    assert predict_basins(pd.DataFrame({"lc_1": [100]}), model).values["lc_2"].tolist() == [0]


def test_a_damaged_model_gives_a_plain_error(land, trained, tmp_path):
    trained.model.save(good := tmp_path / "good.egmodel")
    saved, fresh = (predict_basins(land.basins, m).basins for m in (good, trained.model))
    assert saved.equals(fresh)
    members = unzipped(good)
    for name in [name for name in members if name.endswith(".npy")]:
        array = np.load(io.BytesIO(members[name]))
        for damaged in (array[..., None], np.full(array.shape, np.nan, "float32")):
            np.save(buffer := io.BytesIO(), damaged)
            make_zip(tmp_path / "bad.egmodel", members | {name: buffer.getvalue()})
            with pytest.raises(InputError, match="damaged"):
                BasinModel.load(tmp_path / "bad.egmodel")


def test_nested_catchments_count_their_land_once(land, trained):
    shapes = [shapely.box(5e5, 34e5, 501_000, 34e5 + 1000 * km) for km in (3, 1, 6)]
    found = predict_basins(land.basins[:3].set_geometry(shapes, crs=land.basins.crs), trained.model)
    assert found.areas == pytest.approx([2, 1, 3], rel=0.002)


def test_own_basins_that_name_their_stations_need_no_locations(land):
    names = pd.Series(land.stations["station"].to_numpy(), land.rows)
    found = map_water_quality(land.records, basins=land.basins.assign(station=names), classes=3)
    assert (found.prediction.basins["wq_class"] == land.truth).mean() > 0.95
    assert not any("at random" in line for line in found.training.tables[0].notes.lines)


@pytest.mark.parametrize("whole", [100, 1])
def test_shares_are_known_by_their_sum_whatever_their_names(whole):
    rng = np.random.default_rng(0)
    land, rock = (whole * rng.dirichlet(parts, 200) for parts in ([2, 0.5, 0.3, 0.2], [1, 0.3]))
    values = pd.DataFrame(np.c_[land[:, :3], rock], columns=["PFOR", "PAGT", "PURB", "a", "b"])
    values["roads"] = whole * 0.9 * rng.random(200) ** 4
    assert compressible(values).tolist() == [False] * 5 + [True]
    assert compressible(values[["PURB", "roads"]]).all()
