"""What the map shows: measured classes, doubtful stations, coverage and the number of classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import envirogauge as eg
from envirogauge.algorithms.learning.folds import spatial_folds
from envirogauge.algorithms.watershed.quality.methods.classifier import TrainingSet
from envirogauge.algorithms.watershed.quality.methods.recommended import fit_recommended
from envirogauge.algorithms.watershed.quality.methods.validation import validate
from envirogauge.tests.helpers import run_python


def test_a_gradient_gets_three_classes_and_two_clear_groups_get_two():
    rng = np.random.default_rng(0)
    pressure = rng.normal(size=(90, 1))
    gradient = np.exp(pressure + rng.normal(0, 0.4, (90, 3))) / 10
    groups = np.where(pressure > 0, 1, 0.1) * rng.uniform(0.95, 1.05, (90, 3))
    tables = (pd.DataFrame(x, columns=["TP", "TN", "NH3-N"]) for x in (gradient, groups))
    counts = [len(eg.cluster_stations(table).classes) for table in tables]
    assert counts[0] >= 3 and counts[1] == 2


def test_a_monitored_basin_shows_its_measured_class_beside_the_models(land, trained):
    stations = land.stations.copy()
    row, true = land.rows[0], stations.loc[0, "wq_class"]
    stations.loc[0, "wq_class"] = true % 3 + 1
    found = eg.predict_basins(land.basins, trained.model, stations).basins
    assert np.flatnonzero(found["measured"]).tolist() == land.rows.tolist()
    assert found.loc[row, ["wq_class", "pred_class"]].tolist() == [true % 3 + 1, true]
    assert found.loc[row, "wq_name"] == "ABC"[true % 3]
    assert not eg.predict_basins(land.basins, trained.model).basins["measured"].any()


def test_classes_of_another_clustering_are_not_shown_as_measured(land):
    places = land.stations[["station", "geometry"]]
    three, two = (eg.cluster_stations(land.records, stations=places, classes=k) for k in (3, 2))
    model = eg.train_forest(land.basins, three.stations).model
    with pytest.raises(eg.InputError, match="which the model does not know"):
        eg.predict_basins(land.basins, model, two.stations)


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_unplaced_stations_and_doubtful_ones_on_large_rivers_do_not_count(land, ending, tmp_path):
    areas = np.linspace(10, 20, len(land.basins))
    areas[land.rows[:4]] = 12, 2000, 3000, 5
    stations = land.stations.assign(basin_id=land.rows + 1.0, doubtful=False)
    stations.loc[[0, 1, 3], "doubtful"], stations.loc[0, "basin_id"] = True, np.nan
    stations.to_file(path := tmp_path / f"stations.{ending}")
    basins = land.basins.assign(up_km2=areas)
    found = eg.train_forest(basins, path)
    assert found.validation["station"].tolist() == stations["station"][2:].tolist()
    assert any("doubtfully placed on a large river: 001." in note for note in found.notes)
    assert any("left out (No basin): 000." in note for note in found.notes)
    measured = eg.predict_basins(basins, found.model, path).basins["measured"]
    assert measured[land.rows[:4]].tolist() == [False, False, True, True]


def test_the_classes_do_not_depend_on_the_layers_crs(land, trained):
    one, other = (eg.predict_basins(land.basins.to_crs(crs), trained.model) for crs in (4326, 3857))
    assert one.basins["confidence"].tolist() == pytest.approx(other.basins["confidence"], abs=0.002)


def test_poor_coverage_counts_against_applicability(land, trained):
    basins = land.basins.iloc[land.rows[:3]].assign(cov_lc=[100, 60, 1], cov_uplc=1)
    found = eg.predict_basins(basins, trained.model)
    assert found.basins["applicable"].tolist() == [True, True, False]
    assert found.caption.endswith("does not hold for the hatched basins, 1 of 3.")


def test_water_chemistry_is_no_feature_even_where_it_is_not_an_indicator(land):
    chemistry = dict.fromkeys(["Glyphosate (µg/L)", "DOC", "Sulphate"], land.truth * 1.5)
    found = eg.train_forest(land.basins.assign(**chemistry), land.stations)
    assert chemistry.keys() < found.left_out.keys()


def test_concentrations_help_to_find_the_borders_of_classes():
    gains = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(90, 8))
        level = rows.sum(1, keepdims=True) / 8**0.5 + rng.normal(0, 0.1, (90, 1))
        labels, folds = (
            np.digitize(level[:, 0], [-0.4, 0.4]),
            spatial_folds(rng.random((90, 2)), 3, 0),
        )
        sets = (
            TrainingSet(rows, rows[:, :3] * np.nan, labels, np.arange(90), 3, known)
            for known in (level, None)
        )
        helped, alone = (validate(data, folds, False, 0).confusion.kappa for data in sets)
        gains.append(helped - alone)
    assert np.mean(gains) > 0.05


def test_stations_without_a_basin_are_left_out_with_the_cause(land):
    stations = land.stations.assign(basin_id=land.rows + 1.0, doubtful=False, doubt=None)
    stations.loc[0, ["basin_id", "doubtful", "doubt"]] = np.nan, True, "Off the DEM"
    notes = eg.train_forest(land.basins, stations).notes
    assert any("left out (Off the DEM): 000." in note for note in notes)


def test_a_cut_off_catchment_counts_against_a_model_of_the_land_upstream(land, trained):
    cut_off = land.basins.index.isin(land.rows[:3])
    basins = land.basins.assign(up_slope=land.basins["slope"], cut_off=cut_off)
    training = eg.train_forest(basins, land.stations, fields=["lc_1", "up_slope"])
    assert any("cuts off their catchments: 000, 001, 002." in note for note in training.notes)
    assert training.model.stations == len(land.stations) - 3
    found = eg.predict_basins(basins, training.model)
    whole = eg.predict_basins(basins.drop(columns="cut_off"), training.model)
    assert whole.basins["applicable"][cut_off].all() and found.hatched[cut_off].all()
    assert found.hatched[~cut_off].equals(whole.hatched[~cut_off])
    assert any("3 basins are marked as not applicable" in note for note in found.notes)
    assert eg.predict_basins(basins, trained.model).basins["applicable"][cut_off].all()


def test_a_station_in_a_cut_off_basin_colours_it_without_training(land):
    cut_off = land.basins.index.isin(land.rows[:3])
    basins = land.basins.assign(up_slope=land.basins["slope"], cut_off=cut_off)
    sites = land.stations[["station", "geometry"]]
    found = eg.map_water_quality(land.records, basins=basins, stations=sites, concentrations=True)
    for result, cases in (found.prediction, found.training), (found.concentrations,) * 2:
        assert result.basins["measured"][cut_off].all()
        assert not cut_off[cases.cases.rows].any()


def test_with_most_stations_cut_off_the_model_uses_local_features(land):
    basins = land.basins.assign(up_slope=land.basins["slope"], cut_off=True)
    model = eg.train_forest(basins, land.stations).model
    assert model.stations == len(land.stations)
    assert "up_slope" not in [each.name for each in model.variables]


def test_the_verdict_does_not_count_resampled_groups_as_held_out_blocks(trained):
    assert trained.validation["fold"].nunique() == 5
    assert "On held-out stations, resampled in 20 groups," in trained.evaluation.verdict


def test_the_forest_does_not_lean_to_the_common_class():
    """Nothing tells these rows apart, so the votes are the classes' weighted shares."""
    labels = np.repeat([0, 1], [90, 10])
    data = TrainingSet(np.zeros((100, 1)), np.full((100, 3), np.nan), labels, np.arange(100), 2)
    forest = replace(fit_recommended(data, 0, eg.Progress()).classifier, regression=None)
    assert forest.shares(data.rows[:1], data.places[:1])[0] == pytest.approx([0.75, 0.25], abs=0.01)


def test_predicting_does_not_load_scikit_learn(land, trained, tmp_path):
    trained.model.save(model := tmp_path / "m.egmodel")
    land.basins.to_file(basins := tmp_path / "basins.gpkg")
    code = "import sys, envirogauge as eg; eg.predict_basins(*sys.argv[1:]); print(*sys.modules)"
    loaded = run_python(code, basins, model)
    assert "numpy" in loaded.split() and "sklearn" not in loaded.split()
