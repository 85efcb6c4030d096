"""Which basin each station belongs to, and which class was observed there."""

import numpy as np
import pandas as pd
import pytest
import shapely

from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.watershed.joining import containing
from envirogauge.algorithms.watershed.quality.cases.labels import observed_classes
from envirogauge.algorithms.watershed.quality.prediction import predict_basins
from envirogauge.algorithms.watershed.quality.training import train_forest
from envirogauge.tests.quality.landscape import FEATURES


def classes_of(basins, stations=None):
    table = read_table(basins)
    return observed_classes(table, table if stations is None else read_table(stations), None)


def rows_of(basins, stations):
    return classes_of(basins, stations).stations["row"].to_numpy()


@pytest.mark.parametrize("header", ["Class", "label", "类别"])
def test_a_plainly_named_class_field_is_recognised(header):
    found = classes_of(pd.DataFrame({"rain": range(12), header: ["poor", "good"] * 6}))
    assert found.labels.tolist() == [1, 0] * 6 and found.header == header


def test_spellings_of_a_class_are_one_class():
    words = ["good", "poor"] * 5 + ["GOOD", "poor.", "ｇｏｏｄ"]
    found = classes_of(pd.DataFrame({"rain": range(13), "class": words}))
    assert [each.name for each in found.classes] == ["good", "poor"]
    assert found.labels.tolist() == [0, 1] * 6 + [0]


def test_basin_id_comes_before_place_and_a_station_without_one_falls_back(land):
    ids = pd.Series(land.rows + 1, dtype=object).astype(str)
    ids[0] = None
    beside = land.stations.assign(basin_id=ids, geometry=land.stations.translate(0, 700))
    rows = rows_of(land.basins, beside.to_crs(4326))
    assert rows.tolist() == [land.rows[0] + 1, *land.rows[1:]]


def test_a_point_takes_the_smallest_catchment_or_one_at_its_edge():
    shapes = shapely.box(0, 0, [9000, 1000], [9000, 1000])
    spots = shapely.points([500, 5000, 9050, 9500], [500] * 4)
    assert containing(shapes, np.append(spots, None)).tolist() == [1, 0, 0, -1, -1]


def test_grades_and_words_can_be_learnt(land):
    stations = land.stations.drop(columns="wq_class")
    grades = stations.assign(水质类别=land.stations["wq_class"].map({1: "Ⅱ", 2: "IV类", 3: "劣Ⅴ"}))
    assert [each.value for each in classes_of(land.basins, grades).classes] == [2, 4, 6]
    words = stations.assign(kind=land.stations["wq_class"].map({1: "good", 2: "bad", 3: "fair"}))
    model = train_forest(land.basins, words, class_field="kind", folds=2).model
    names = predict_basins(land.basins, model).basins["wq_name"]
    assert (names[land.truth == 2] == "bad").mean() > 0.95


def test_a_station_just_outside_its_nested_catchment_stays_with_it():
    inner, outer = shapely.box(0, 0, 1000, 1000), shapely.box(0, 0, 1000, 3000)
    beside = shapely.box(1000, 0, 1100, 3000)
    spots = shapely.points([(500, 1030), (500, 3020), (990, 2000), (500, 2000)])
    assert containing(np.array([outer, inner, beside]), spots).tolist() == [1, 0, 0, 0]


def test_tables_without_places_join_by_station(land):
    basins = pd.DataFrame(land.basins[FEATURES].iloc[land.rows[::-1]])
    basins["断面名称"] = land.stations["station"].to_numpy()[::-1]
    found = rows_of(basins, pd.DataFrame(land.stations[["station", "wq_class"]]))
    assert found.tolist() == list(range(47, -1, -1))


def test_a_code_that_names_the_stations_joins_beside_another(land):
    codes = np.arange(48) + 1940214
    basins = pd.DataFrame({"Seed_Point_ID": np.arange(48), "EA_ID": codes[::-1], "slope": 1.5})
    stations = pd.DataFrame({"EA_ID": codes, "station": codes, "wq_class": codes % 2 + 1})
    assert rows_of(basins, stations).tolist() == list(range(47, -1, -1))


def test_a_shared_identifier_joins_only_where_the_places_agree(land):
    basins = land.basins.rename(columns={"basin_id": "EA_ID"})
    over_the_border = land.stations.set_geometry(land.stations.translate(700))
    assert (rows_of(basins, over_the_border.assign(EA_ID=land.rows + 1)) == land.rows).all()
    unrelated = land.stations.assign(EA_ID=np.arange(48) + 1)
    assert (rows_of(basins, unrelated) == land.rows).all()
