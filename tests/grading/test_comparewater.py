"""Change at stations and in groups, and the trend test."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy.stats import spearmanr

import envirogauge as eg
from envirogauge.algorithms.grading.bulletins.wording import cautions, paragraphs
from envirogauge.algorithms.grading.methods.change import change_by_shares
from envirogauge.algorithms.grading.methods.trend import critical_value

AMMONIA = {1: 0.1, 2: 0.4, 3: 0.9, 4: 1.4, 5: 1.9, 6: 3}  # a value of each class

RECORDS = """
    station,date,lon,lat,水质目标,DO,NH3-N,TP
    worse,2020-04-05,120.1,31,Ⅲ,8,0.8,0.1
    worse,2021-04-05,120.1,31,Ⅲ,4,2.4,0.25
    better,2020-04-05,120.2,31,Ⅲ,8,1.1,0.29
    better,2021-04-05,120.2,31,Ⅲ,8,0.9,0.029
    same,2020-04-05,120.3,31,Ⅱ,5.5,0.1,0.01
    same,2021-04-05,120.3,31,Ⅱ,5.0,0.1,0.01
    untested,2020-04-05,120.4,31,Ⅲ,8,0.1,0.35
    untested,2021-04-05,120.4,31,Ⅲ,8,0.1,
    new,2021-04-05,120.5,31,Ⅲ,1,9,1
    same,2021-03-05,120.3,31,Ⅱ,8,0.1,0.01
"""


def test_each_station_gets_its_change_and_deciding_indicator(graded, tmp_path):
    out = graded(RECORDS, "comparewater", WATER_BODY=0, REPORT=tmp_path / "a.html")
    fields = [
        "station",
        "before",
        "after",
        "change",
        "indicator",
        "val_change",
        "new_worst",
        "new_fail",
    ]
    assert out[fields].astype(object).fillna("").to_numpy().tolist() == [
        ["worse", 3, 6, 3, "nh3n", 200, True, True],
        ["better", 4, 3, -1, "tp", -90, False, False],  # 45% past its limit, and ammonia 10%
        ["same", 3, 3, 0, "do", -9.1, False, False],
        ["untested", 5, 1, "", "tp", "", False, False],
    ]
    assert out.geometry.x.tolist() == [120.1, 120.2, 120.3, 120.4]
    assert out["trend"].isna().all()
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "From April 2020 to April 2021, of 3 comparable stations 1 moved to a better" in page
    assert "Newly worse than V (1): worse." in page
    assert ">worse</text>" in page  # its own chart


def test_any_earlier_period_can_be_the_base(graded):
    out = graded(RECORDS, "comparewater", WATER_BODY=0, BASE_PERIOD="2021年3月")
    assert out[["station", "change", "new_fail"]].to_numpy().tolist() == [["same", 2, True]]
    assert len(graded(RECORDS, "comparewater", WATER_BODY=0, BASE_PERIOD="2020")) == 4


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"BULLETIN_PERIOD": "2021-03"}, r"no classes for 2020-03.*\(BASE_PERIOD\).*2020-04"),
        ({"BULLETIN_PERIOD": "2019"}, r"no classes for 2019.*\(BULLETIN_PERIOD\).*2021, 2020"),
        ({"BULLETIN_PERIOD": "spring"}, "cannot be read as a period: spring"),
        ({"BASE_PERIOD": "2021-04"}, "must be earlier than 2021-04"),
        ({"BASE_PERIOD": "2020-W14"}, "a week only goes with a week"),
        ({"LEVELS": [0]}, "No station is of the chosen network levels"),
    ],
)
def test_what_cannot_be_compared_is_refused(graded, values, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        graded(RECORDS, "comparewater", WATER_BODY=0, **values)


def trend_of(values, indicator="NH3-N"):
    dates = pd.date_range(end="2021-04-01", periods=len(values), freq="MS")
    records = pd.DataFrame({"station": "A", "date": dates, indicator: values})
    row = eg.compare_water(records, base_period="2021-03").frame.iloc[0]
    return [None if pd.isna(value) else value for value in row[["trend", "trend_rs", "trend_n"]]]


def test_the_trend_test_on_worked_cases():
    # 1 - 6 x 2 / (125 - 5) is 0.9, which equals the critical value and does not pass it.
    assert trend_of([0.2, 0.1, 0.3, 0.4, 0.5]) == [0, 0.9, 5]
    assert trend_of([0.2, 0.1, 0.3, 0.4, 0.5, 0.6]) == [1, 0.943, 6]
    assert trend_of([0.5, 0.4, 0.3, 0.2, 0.1]) == [-1, -1, 5]
    assert trend_of([9, 8, 7, 6, 5], "DO") == [1, -1, 5]
    assert trend_of([0.3] * 6) == [0, 0, 6]
    assert trend_of([0.1, 0.2, 0.3, 0.4]) == [None, None, 4]
    np.testing.assert_allclose(
        critical_value(np.array([11, 30, 31])), [0.535, 0.306, 0.3], atol=4e-4
    )


def test_the_rank_correlation_equals_scipys_with_ties():
    for seed in range(5):
        values = np.random.default_rng(seed).integers(1, 8, 20) / 10
        assert trend_of(values)[1] == pytest.approx(spearmanr(range(20), values)[0], abs=6e-4)


def test_years_are_the_periods_of_the_trend_once_there_are_five():
    dates = pd.date_range("2016-01-01", "2021-12-01", freq="MS")
    records = pd.DataFrame(
        {"station": "A", "date": dates, "NH3-N": dates.month / 10 + dates.year / 1000}
    )
    row = eg.compare_water(records, bulletin_period="2021").frame.iloc[0]
    assert row[["trend", "trend_rs", "trend_n"]].tolist() == [1, 1, 6]


@pytest.mark.parametrize(
    ("good", "worst", "expected"),
    [(12, 4, 0), (13, 4, -1), (12, 2, -1), (12, 1, -2), (8, 4, 0), (9, 6, 1), (5, 4, 2)],
)
def test_the_rule_of_shares_on_each_threshold(good, worst, expected):
    """Of 20 stations, 10 were in classes I to III and 4 worse than V. A station is 5 points."""
    after = np.array([[0, good, 0, 20 - good - worst, 0, worst]])
    assert change_by_shares(np.array([[0, 10, 0, 6, 0, 4]]), after) == expected


def overall_text(before, after):
    rows = [
        (f"S{number}", date, AMMONIA[grade])
        for date, grades in (("2020-04-05", before), ("2021-04-05", after))
        for number, grade in enumerate(grades)
        if grade
    ]
    return paragraphs(
        eg.grade_water(pd.DataFrame(rows, columns=["station", "date", "NH3-N"])).bulletin
    )[0]


def test_groups_are_compared_on_the_same_stations():
    # The filthy stations closed and polluted ones opened. The six that stayed did not change.
    text = overall_text([2] * 6 + [6] * 4 + [0] * 4, [2] * 6 + [0] * 4 + [4] * 4)
    assert (
        "comparable stations (6), quality is much the same: the share in I to III stayed at 100.0%."
        in text
    )
    assert "Against" not in overall_text([2] * 4, [2] * 9)


def test_a_change_by_status_or_by_shares_counts_and_a_conflict_is_mixed():
    by_status = overall_text([2] * 18 + [4] * 2, [2] * 17 + [4] * 3)
    assert (
        "quality is worse: the status went from excellent to good; the share in I to III fell by "
        "5.0 points, from 90.0% to 85.0%" in by_status
    )
    assert "quality is much better: the share" in overall_text(
        [2] * 5 + [4] * 15, [2] * 10 + [4] * 10
    )
    assert "quality is mixed" in overall_text(
        [2] * 14 + [4] * 2 + [6] * 4, [2] * 5 + [4] * 12 + [6] * 3
    )


def test_records_of_one_period_ask_for_an_earlier_one(graded):
    records = "station,date,NH3-N\nA,2021-02-04,0.4\nB,2021-02-04,0.9"
    with pytest.raises(QgsProcessingException, match="cover only 2021-02"):
        graded(records, "comparewater", WATER_BODY=0)


def test_a_period_that_most_stations_miss_says_so():
    dates = ["2020-04-05"] * 5 + ["2021-04-05"] * 2
    records = pd.DataFrame({"station": list("ABCDEAB"), "date": dates, "NH3-N (mg/L)": 0.4})
    for period, is_said in ("2021-04", True), ("2020-04", False):
        grading = eg.grade_water(records, "river", period="month", bulletin_period=period)
        said = " ".join(cautions(grading.bulletin))
        assert ("of the records' 5 stations" in said) == is_said
