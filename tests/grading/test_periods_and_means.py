"""Particular periods, the means over them, and what the records' own classes show."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

import envirogauge as eg
from envirogauge.algorithms.grading.bulletin_workbook import write_bulletin
from envirogauge.algorithms.grading.bulletins.wording import paragraphs, title
from envirogauge.algorithms.grading.periods import LAST_YEAR, Period, parse_span
from envirogauge.algorithms.tables.water_body import WaterBodies


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("2021-04", ["2021-4", "2021年4月", "202104", "2021/04", " ２０２１－０４ "]),
        ("2021-Q2", ["2021q2", "Q2 2021", "2021年第二季度"]),
        ("2021", ["2021年", "2021年度"]),
        ("2020-W53", ["2020w53", "2020年第53周"]),
        ("2021-01~09", ["2021年1-9月", "2021年1—9月", "2021-01..2021-09", "2021-01 to 2021-09"]),
        ("2021-01~06", ["2021年上半年", "2021H1", "2021-1-6"]),
        ("2021-06~09", ["2021年6月至9月"]),
        (
            None,
            ["", "April", "2021-13", "2021-W53", "2021-Q5", "2021-04-05", "2021年9-1月", "21-04"],
        ),
    ],
)
def test_periods_as_people_write_them(code, texts):
    spans = [parse_span(text) for text in texts]
    assert [span and span.code for span in spans] == [code] * len(texts)


@given(st.sampled_from([period for period in Period if period.is_dated]), st.integers(-500, 2500))
def test_a_code_reads_back_as_its_period(period, step):
    span = period.containing(step)
    assert parse_span(span.code) == span
    assert 360 < (span.start - span.earlier(LAST_YEAR).start).days < 372


@given(st.text("0123456789-~年月qw至 .") | st.text())
def test_any_text_is_a_period_or_none(text):
    span = parse_span(text)
    assert span is None or span.start < span.end


def test_a_cumulative_period_in_both_languages(chinese):
    span = parse_span("2021-01~09")
    assert (span.title, span.earlier(LAST_YEAR).title) == ("2021年1—9月", "2020年1—9月")
    eg.set_language("en")
    assert span.title == "January to September 2021"


def test_a_year_averages_its_months():
    months = [f"2021-{month:02}-15" for month in range(1, 13) if month != 7]
    july = list(pd.date_range("2021-07-01", "2021-07-31").astype(str))
    records = pd.DataFrame({"station": "A", "date": months + july, "TP": [0.1] * 11 + [0.35] * 31})
    year = eg.grade_water(records, "river", period="year").frame.iloc[0]
    # (11 x 0.10 + 0.35) / 12, where the mean of the samples is 0.285, in class IV.
    assert year[["tp", "grade", "n_samples", "n_months", "thin"]].tolist() == [
        0.121,
        3,
        42,
        12,
        False,
    ]


def test_ph_goes_through_hydrogen_ions_only_within_a_month():
    dates = ["2021-01-05", "2021-01-20", "2021-02-05"]
    records = pd.DataFrame({"station": "A", "date": dates, "pH": [6.0, 9.0, 9.0]})
    assert eg.grade_water(records, period="quarter").frame["ph"][0] == 8  # (6.3 + 9) / 2


def test_oxygen_is_averaged_at_the_surface_and_the_rest_at_all_depths():
    columns = {"depth": [0.5, 8], "DO": [8.0, 2.0], "NH3-N": [0.2, 0.6]}
    records = pd.DataFrame({"station": "A", "date": "2021-01-05", **columns})
    assert eg.grade_water(records, period="month").frame.loc[0, ["do", "nh3n"]].tolist() == [8, 0.4]


@pytest.mark.parametrize(
    ("period", "times", "thin"),
    [
        ("year", pd.date_range("2021-01", periods=7, freq="MS"), True),
        ("year", pd.date_range("2021-01", periods=8, freq="MS"), False),
        ("quarter", pd.date_range("2021-01", periods=1, freq="MS"), True),
        ("quarter", pd.date_range("2021-01", periods=2, freq="MS"), False),
        ("month", pd.date_range("2021-04", periods=1), False),  # sampled by hand
        ("month", pd.date_range("2021-04", periods=6 * 17, freq="4h"), True),
        ("month", pd.date_range("2021-04", periods=6 * 18, freq="4h"), False),  # 60% of 30 days
    ],
)
def test_thin_coverage_is_marked(period, times, thin):
    grading = eg.grade_water(
        pd.DataFrame({"station": "A", "time": times, "DO": 8.0}), period=period
    )
    assert grading.frame["thin"].tolist() == [thin]
    assert any("marked thin" in note for note in grading.notes) == thin


def test_five_days_are_not_titled_as_a_year():
    records = pd.DataFrame(
        {"station": "A", "date": pd.date_range("2021-04-01", periods=5), "DO": 8}
    )
    bulletin = eg.grade_water(records, period="year").bulletin
    assert title(bulletin).endswith("the year 2021 (data of 1 April to 5 April)")


@pytest.mark.parametrize(
    ("times", "ending"),
    [
        (["2021-04-08"], "April 2021"),
        (["2021-04-08 15:00"], "April 2021 (data of 8 April)"),
        ([*pd.date_range("2021-03-01", periods=30), "2021-04-08"], "April 2021 (data of 8 April)"),
    ],
)
def test_one_day_of_automatic_readings_is_not_titled_as_a_month(times, ending):
    records = pd.DataFrame({"station": "A", "time": list(map(pd.Timestamp, times)), "DO": 8})
    assert title(eg.grade_water(records, period="month").bulletin).endswith(ending)


def test_a_cumulative_period_keeps_a_station_that_missed_its_last_month():
    dates = ["2021-01-05", "2021-02-05", "2021-03-05", "2021-01-05", "2021-02-05", "2020-03-05"]
    records = pd.DataFrame({"station": list("AAABBA"), "date": dates, "DO": [8, 7, 3, 4, 5, 9]})
    grading = eg.grade_water(records, period="cumulative")
    assert grading.frame.query("period == '2021-01~03'")["do"].tolist() == [6, 4.5]
    assert grading.bulletin.span.code == "2021-01~03"
    assert grading.bulletin.earlier[LAST_YEAR].code == "2020-01~03"


def stated_classes():
    """TP of 0.06 is class II in a river and IV in a lake; 0.005 is class I in both."""
    rows = {
        "lake": ["Ⅳ"] * 5 + ["Ⅱ"],  # one is stale
        "river": ["Ⅱ"] * 5 + ["Ⅳ"],
        "other": ["Ⅳ", "Ⅴ", "Ⅴ"],  # an indicator that the table lacks sets these
    }
    return pd.DataFrame(
        [
            (station, f"2021-04-{day + 1:02}", 0.06, stated)
            for station, classes in rows.items()
            for day, stated in enumerate(classes)
        ],
        columns=["station", "date", "TP", "水质类别"],
    )


def test_stated_classes_that_fit_only_the_lake_limits_make_a_lake(tmp_path):
    grading = eg.grade_water(stated_classes(), "river", period="month")
    assert grading.frame["grade"].tolist() == [4, 2, 2]
    notes = " ".join(grading.notes)
    assert "limits for lakes: lake." in notes
    assert "in 5 of 15 rows: it is better in 4 and worse in 1" in notes
    write_bulletin(grading.bulletin, tmp_path / "a.xlsx")
    sheet = pd.read_excel(
        tmp_path / "a.xlsx", "Stated classes", header=1, index_col=0, engine="calamine"
    )
    assert sheet["Taken for a lake"].dropna().index.tolist() == ["lake"]
    assert eg.grade_ppfs(stated_classes(), "river").frame["sf_class"][0] == 4


def test_a_declared_water_body_outranks_the_stated_classes():
    declared = eg.grade_water(stated_classes().assign(水体类型="河流"), period="month")
    assert declared.frame["grade"].tolist() == [2, 2, 2]
    assert (
        eg.grade_water(stated_classes(), "lake", period="month").frame["grade"].tolist() == [4] * 3
    )
    with pytest.raises(eg.InputError, match="Say which the stations are on"):
        eg.grade_water(stated_classes())


@pytest.mark.parametrize(
    ("times", "without"),
    [
        (pd.date_range("2021-04-01", periods=30), "I"),
        (pd.date_range(end="2021-04-01", periods=30, freq="MS"), None),
    ],
)
def test_a_suspect_reading_reaches_the_workbook(tmp_path, times, without):
    records = pd.DataFrame({"station": "A", "date": times, "NH3-N": [0.1] * 29 + [168.9]})
    grading = eg.grade_water(records, period="month")
    assert grading.frame["grade"].iloc[-1] == 6  # it is named, not dropped
    write_bulletin(grading.bulletin, tmp_path / "a.xlsx")
    sheets = pd.read_excel(tmp_path / "a.xlsx", None, header=1, engine="calamine")
    suspect = sheets["Suspect readings"].iloc[0]
    assert suspect[["Reading (mg/L)", "Usual (mg/L)"]].tolist() == [168.9, 0.1]
    assert suspect.get("Without such readings") == without
    assert sheets["Bulletin"]["Group"].str.contains("NH3-N 168.9 mg/L").any()


def test_steady_pollution_is_not_suspect():
    values = np.random.default_rng(0).lognormal(1, 0.4, 30)
    records = pd.DataFrame(
        {"station": "A", "date": pd.date_range("2021-04", periods=30), "NH3-N": values}
    )
    assert eg.grade_water(records, period="month").bulletin.suspects.empty


def test_levels_are_reported_apart():
    levels = ["省控", "国控、省控", "市控", "国考", "省界"]
    records = pd.DataFrame({"station": list("ABCDE"), "date": "2021-04-01", "断面级别": levels})
    bulletin = eg.grade_water(records.assign(DO=[8, 8, 4, 1, 8])).bulletin
    assert bulletin.current[["group", "stations", "good"]].to_numpy().tolist()[1:] == [
        ["National stations", 2, 0.5],
        ["Provincial stations", 1, 1],
        ["City stations", 1, 0],
        ["Other stations", 1, 1],
    ]


def test_separate_lakes_are_not_averaged():
    records = pd.DataFrame(
        {"station": list("ABCD"), "湖库名称": list("aabb"), "date": "2021-04-01"}
    )
    bulletin = eg.grade_water(records.assign(TP=[0.01, 0.03, 0.15, 0.17]), "lake").bulletin
    assert bulletin.current["grade"].fillna(0).tolist() == [0, 2, 5]
    assert "mean of its stations" not in paragraphs(bulletin)[0]


@pytest.mark.parametrize(
    ("stations", "columns", "outlines", "grade"),
    [
        (["A", "B"], {}, None, 4),
        (["A", "B"], {"城市": "甲市", "流域": "太湖流域"}, None, 0),
        (["大溪水库", "沙河水库"], {}, None, 0),
        (["太湖东", "太湖西"], {"城市": "甲市"}, None, 4),
        (["A", "B"], {}, [box(119, 30, 120.4, 32), box(120.6, 30, 122, 32)], 0),
        (["A", "B"], {"城市": "甲市"}, [box(119, 30, 120.5, 32), box(120.5, 30, 122, 32)], 4),
    ],
)
def test_unnamed_lakes_are_averaged_only_if_shown_to_be_one(stations, columns, outlines, grade):
    """The mean of 0.01 and 0.15 is in class IV. Shares give a group no class."""
    records = pd.DataFrame({"station": stations, "TP": [0.01, 0.15], "lon": [120, 121], "lat": 31})
    lakes = outlines and gpd.GeoDataFrame(geometry=outlines, crs=4326)
    water = WaterBodies(lake=True, lakes=lakes)
    bulletin = eg.grade_water(records.assign(**columns), water).bulletin
    assert bulletin.current["grade"].fillna(0).iloc[0] == grade


def test_the_reports_first_figures_are_those_of_its_bulletin():
    dates = ["2021-03-01"] * 4 + ["2021-04-01"] * 4
    records = pd.DataFrame({"station": list("ABCD") * 2, "date": dates, "DO": [1] * 5 + [8] * 3})
    report = eg.grade_water(records).report()
    assert "April 2021" in report.verdict
    assert ("In I to III", "75.0%", "April 2021") in dict(report.blocks)["numbers"]
