"""Station medians, the map, and the classes."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from minisom import MiniSom
from sklearn.metrics import adjusted_rand_score

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.reports.page import Report
from envirogauge.algorithms.tables.water_body import WaterBodies
from envirogauge.algorithms.watershed.quality.classes import cluster_stations
from envirogauge.algorithms.watershed.quality.clusters.som import map_shape, train
from envirogauge.algorithms.watershed.quality.legend import describe
from envirogauge.algorithms.watershed.quality.reports.classes import add_classes
from envirogauge.algorithms.watershed.quality.reports.summary import not_normal
from envirogauge.algorithms.watershed.quality.summary import summarize_stations


def test_medians_by_hand(tmp_path):
    lines = [
        "断面名称,监测时间,经度,纬度,区县,氨氮(mg/L),总磷(μg/L),站点情况",
        "乙,2021-01-01,120.1,31.1,东,<0.02,100,正常",
        "乙,2021-02-01,120.1,31.1,东,0.2,300,正常",
        "乙,2021-02-01,120.1,31.1,东,0.2,300,正常",
        "乙,2021-03-01,120.1,31.1,东,0.05,--,正常",
        "乙,2021-04-01,120.1,31.1,东,9,900,维护",
        "甲,2021-01-01,120.2,31.2,西,1,50,正常",
    ]
    (tmp_path / "r.csv").write_text("\n".join(lines), "gbk")
    found = summarize_stations(tmp_path / "r.csv").stations.set_index("station")
    assert found.loc["乙", ["nh3n", "tp", "n_samples"]].tolist() == pytest.approx([0.05, 0.2, 3])
    assert (found.loc["甲", "区县"], found.geometry["甲"].x) == ("西", pytest.approx(120.2))
    assert "监测时间" not in found


def test_shapiro_wilk_finds_the_skewed_indicator():
    rng = np.random.default_rng(0)
    columns = {"DO": rng.normal(8, 1, 1200), "TP": rng.lognormal(-3, 1, 1200)}
    shares = not_normal(summarize_stations(pd.DataFrame({"site": np.arange(1200) % 20} | columns)))
    assert shares["do"] <= 0.15 and shares["tp"] == 1


def test_the_batch_step_equals_minisoms():
    rows = np.random.default_rng(0).normal(size=(90, 4))
    ours, theirs = (MiniSom(8, 5, 4, 2, 0.7, topology="hexagonal", random_seed=1) for _ in "12")
    theirs.train_batch_offline(rows, 6)
    decay = 1 / (1 + np.arange(6) / 3)
    assert train(ours, rows, 2 * decay, 0.7 * decay).get_weights() == pytest.approx(
        theirs.get_weights()
    )


def test_the_papers_stations_get_the_papers_map():
    assert map_shape(71) == (8, 5)


def test_planted_classes_are_counted_ordered_and_described(land):
    found = cluster_stations(land.records)
    assert found.stations["wq_class"].tolist() == land.stations["wq_class"].tolist()
    phosphorus = found.medians["tp"][found.stations["wq_class"].to_numpy() == 1].median()
    assert found.classes[0].name.startswith("A, cleanest")
    assert f"TP {phosphorus:.2g} mg/L" in found.classes[0].name
    assert found.classes[2].name.startswith("C, most polluted")


def test_the_published_recipe_finds_them_too(land):
    found = cluster_stations(land.records, classes=3, published=True)
    assert found.stations["wq_class"].tolist() == land.stations["wq_class"].tolist()


def test_oxygen_counts_inversely_and_ph_not_at_all():
    noise = np.random.default_rng(0).normal(0, 0.05, (20, 2))
    table = pd.DataFrame(np.repeat([[9, 8.5], [3, 6.5]], 10, 0) + noise, columns=["DO", "pH"])
    assert cluster_stations(table).stations["wq_class"].tolist() == [1] * 10 + [2] * 10


@pytest.mark.parametrize("seed", range(3))
def test_neither_seed_nor_order_moves_a_class(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(size=(50, 4)), columns=list("pqrs"))
    table["site"] = np.arange(50)
    first = cluster_stations(table, classes=3).stations
    other = cluster_stations(table.iloc[rng.permutation(50), ::-1], classes=3, seed=9).stations
    assert first["wq_class"].tolist() == other.sort_values("site")["wq_class"].tolist()


def test_an_outlier_gets_no_class_of_its_own(land):
    records = land.records.copy()
    records.loc[:2, ["CODMn", "NH3-N", "TP"]] = 900, 400, 90
    classes = cluster_stations(records, classes=3).stations["wq_class"]
    assert classes[0] == 3 and classes.value_counts().min() >= 5


def test_gaps_are_filled_but_no_data_is_no_class(land):
    records = land.records.assign(TN=np.nan)
    records.loc[:2, "TP"] = np.nan
    records.loc[3:5, ["DO", "CODMn", "TP"]] = np.nan
    classes = cluster_stations(records).stations["wq_class"]
    assert classes[0] == land.stations["wq_class"][0] and pd.isna(classes[1])


def grade_rows(found, water):
    add_classes(report := Report("", ""), replace(found, water=water))
    return [block for kind, block in report.blocks if kind == "table"][1]["rows"]


def test_classes_against_grades(land):
    found = cluster_stations(land.records)
    rivers, lakes = (grade_rows(found, WaterBodies(lake)) for lake in (False, True))
    assert [row[2:].index("100%") + 1 for row in rivers + lakes] == [1, 3, 5, 2, 5, 6]
    assert [row[3:] for row in grade_rows(found, WaterBodies())] == [r[2:] for r in rivers + lakes]


def test_a_doubtful_unit_costs_only_the_grade_table(land):
    found = cluster_stations(land.records.assign(TP=land.records["TP"] * 1000))
    assert re.search("not compared with GB 3838.*UNITS", found.report().html())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda records: records.head(15), "at least 8 stations"),
        (lambda records: records[["station", "date"]].assign(TP=0.1), "differs between them"),
        (lambda records: records[["station", "date"]], "no column of measurements"),
        (lambda records: records.drop(columns="station"), "station_field"),
    ],
)
def test_plain_errors(land, change, message):
    with pytest.raises(InputError, match=message):
        cluster_stations(change(land.records))


def test_a_national_survey_does_not_fall_into_one_class(data):
    survey = data / "stations" / "cnemc_2020_05_08.csv"
    ours, again = (cluster_stations(survey, classes=3, seed=seed).stations for seed in (0, 1))
    classed = ours["wq_class"].notna()
    assert ours["wq_class"].value_counts(normalize=True).max() < 0.6
    assert adjusted_rand_score(ours["wq_class"][classed], again["wq_class"][classed]) == 1


def test_a_class_is_named_by_its_medians_with_their_units():
    alike = [("TP", 0.00616, "mg/L"), ("TN", 12.4, "mg/L")]
    assert describe(0, 3, alike) == "A, cleanest: typically TP 0.0062, TN 12 mg/L"
    unlike = [("TP", 0.3, "mg/L"), ("EC", 1234.0, "µS/cm"), ("Ca", 75.0, "")]
    assert describe(2, 3, unlike) == "C, most polluted: typically TP 0.3 mg/L, EC 1200 µS/cm, Ca 75"
