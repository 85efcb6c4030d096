"""The next basins to monitor."""

import numpy as np
import pandas as pd
import pytest

import envirogauge as eg
from envirogauge.algorithms.learning.estimators.kernel import covariance
from envirogauge.algorithms.watershed.quality.suggestions import NOISE, _most_informative


def test_each_choice_lowers_the_variance_most_by_brute_force():
    rng = np.random.default_rng(0)
    candidates, stations = rng.normal(size=(25, 3)), rng.normal(size=(6, 3))

    def variance(added):
        rows = np.vstack([stations, candidates[added]])
        across, among = (
            covariance(rows, candidates),
            covariance(rows, rows) + NOISE * np.eye(len(rows)),
        )
        return np.trace(
            covariance(candidates, candidates) - across.T @ np.linalg.inv(among) @ across
        )

    prior = covariance(*[np.vstack([stations, candidates])] * 2)
    chosen, gains = _most_informative(prior, 6, 3, eg.Progress())
    for turn, row in enumerate(chosen):
        assert row == np.argmin([variance([*chosen[:turn], other]) for other in range(25)])
    assert gains.sum() == pytest.approx(1 - variance(chosen) / variance([]))


def test_a_kind_of_land_without_stations_comes_first_but_does_not_take_all(land, trained):
    basins = land.basins.copy()
    steep = np.setdiff1d(basins.index, land.rows)[:25]
    basins.loc[steep, ["slope", "lc_1", "lc_2", "population_density"]] = 45, 25, 75, 2
    found = eg.suggest_stations(basins, trained.model, 12)
    assert found.basins["rank"].tolist() == list(range(1, 13))
    assert found.rows[0] in steep and np.isin(found.rows, steep).mean() < 2 / 3
    assert not np.isin(found.rows, land.rows).any()
    assert "Suggested station" in found.report().html()


def test_a_map_can_be_given_and_too_few_basins_are_said_to_be(land, trained):
    mapped = eg.predict_basins(land.basins, trained.model, land.stations).basins
    few = pd.concat([mapped[mapped["measured"]], mapped[~mapped["measured"]][:2]])
    found = eg.suggest_stations(few, trained.model)
    assert len(found.basins) == 2 and "Only 2 basins" in found.notes[-1]
    with pytest.raises(eg.InputError, match="monitored already"):
        eg.suggest_stations(few[:-2], trained.model)


def test_a_basin_without_a_stream_is_not_suggested(land, trained):
    best = eg.suggest_stations(land.basins, trained.model, 3).rows
    basins = land.basins.assign(strahler=np.where(land.basins.index.isin(best), 0, 1))
    assert not np.isin(eg.suggest_stations(basins, trained.model, 3).rows, best).any()


def test_of_two_like_basins_the_one_far_from_the_stations_comes_first(land, trained):
    twins = land.basins.drop(land.rows).iloc[[0, 0]].reset_index(drop=True)
    twins.loc[1, "geometry"] = twins.translate(50_000)[1]
    assert eg.suggest_stations(twins, trained.model, 1).rows.tolist() == [1]
