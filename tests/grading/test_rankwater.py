"""The water quality index and the rankings."""

import geopandas as gpd
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from shapely import box

import envirogauge as eg
from envirogauge.algorithms.standards.limits import COUNTED, INDICATORS
from envirogauge.tests.helpers import make_layer

RECORDS = """
    station,城市,水体类型,断面级别,date,lon,lat,pH,DO,TP
    a1,甲市,河流,国控,2021-04-05,120.1,31.1,8.0,4,0.1
    a2,甲市,河流,省控,2021-04-05,120.2,31.1,7.0,6,0.3
    a3,甲市,湖库,省控,2021-04-05,120.3,31.1,6.5,10,0.1
    b1,乙市,河流,国控,2021-04-05,121.1,31.1,7.0,10,0.1
    c1,丙市,河流,国控,2021-04-05,122.1,31.1,7.0,5,0.1
    a1,甲市,河流,国控,2020-04-05,120.1,31.1,8.0,4,0.4
    a2,甲市,河流,省控,2020-04-05,120.2,31.1,7.0,6,0.6
    b1,乙市,河流,国控,2020-04-05,121.1,31.1,7.0,10,0.06
    c1,丙市,河流,国控,2020-04-05,122.1,31.1,7.0,5,0.05
"""


def cells(frame, *fields):
    return frame[list(fields)].astype(object).fillna("").to_numpy().tolist()


def test_the_index_and_its_change_by_hand(graded, tmp_path):
    out = graded(RECORDS, "rankwater", GROUP_FIELD="城市", REPORT=tmp_path / "a.html")
    # 甲: its rivers give 0.25 + 5/5 + 0.2/0.2 and its lake 0.5 + 5/10 + 0.1/0.05, so
    # (2 x 2.25 + 3) / 3. Its rivers alone were monitored a year ago, at 3.75.
    # 乙 was and is in class II.
    assert cells(out, "group", "cwqi", "rank", "change", "chg_rank", "n_used") == [
        ["乙市", 1.0, 1, 25.0, "", 3],
        ["丙市", 1.5, 2, 20.0, 2, 3],
        ["甲市", 2.5, 3, -40.0, 1, 3],
    ]
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "This ranking is unofficial: the index sums 3 of the 21 indicators" in page


def test_the_national_stations_can_be_ranked_alone(graded):
    assert graded(RECORDS, "rankwater", LEVELS=[0])["cwqi"].tolist() == [1, 1.5, 2.25]


def test_21_indicators_on_their_limits_give_an_official_21_and_ties_share_a_rank():
    limits = {key: INDICATORS[key].limits[2] for key in COUNTED}
    records = pd.DataFrame(
        {"station": ["A", "B"], "city": ["x", "y"], "date": "2021-04-05", **limits}
    )
    ranking = eg.rank_water(records, "river")
    assert cells(ranking.frame, "cwqi", "rank", "n_used") == [[21, 1, 21]] * 2
    assert "unofficial" not in ranking.report().html().lower()


def test_a_missing_indicator_wins_no_rank():
    columns = {"station": list("ABC"), "city": list("xyz"), "date": "2021-04-05", "DO": [10, 5, 5]}
    records = pd.DataFrame(columns).assign(TP=[0.2, 0.2, None])
    assert cells(eg.rank_water(records, "river").frame, "group", "rank", "n_used") == [
        ["x", 1, 2],
        ["y", 2, 2],
        ["z", "", 1],
    ]


@pytest.fixture
def squares():
    return [box(120 + k, 31, 121 + k, 32) for k in range(4)]


def test_zones_are_matched_by_name_and_those_without_stations_stay_on_the_map(
    graded, tmp_path, squares
):
    text = RECORDS.replace("甲市", "苏州").replace("乙市", "无锡市").replace("丙市", "常州市")
    names = ["常州市", "无锡", "苏州市", "南京市"]
    zones = make_layer(tmp_path / "z.gpkg", squares, 4326, code=[1, 2, 3, 4], name=names)
    out = graded(text, "rankwater", GROUP_FIELD="城市", ZONES=zones)
    assert cells(out, "group", "rank") == [
        ["无锡市", 1],
        ["常州市", 2],
        ["苏州", 3],
        ["南京市", ""],
    ]
    assert out.bounds["minx"].tolist() == [121, 120, 122, 123]
    with pytest.raises(QgsProcessingException, match=r"No column of .* names these groups: 甲市"):
        graded(RECORDS, "rankwater", GROUP_FIELD="城市", ZONES=zones)


def test_zones_group_the_stations_that_lie_in_them(squares):
    zones = gpd.GeoDataFrame({"name": list("wxyz")}, geometry=squares, crs=4326).to_crs(32651)
    records = pd.DataFrame({"station": list("ABC"), "lon": [120.5, 121.5, 110], "lat": 31.5})
    ranking = eg.rank_water(records.assign(date="2021-04-05", DO=[5, 10, 1]), zones=zones)
    assert cells(ranking.frame[:2], "group", "cwqi") == [["x", 0.5], ["w", 1]]
    assert "1 station is in no group" in " ".join(ranking.notes)
    with pytest.raises(eg.InputError, match=r"\(group_field\), or give Zones \(zones\)"):
        eg.rank_water(records.assign(date="2021-04-05", DO=5))


def test_a_table_of_annual_means_needs_no_dates_and_may_have_only_years(tmp_path):
    records = pd.DataFrame({"station": list("AB"), "city": list("xy"), "DO": [5, 10]})
    assert cells(eg.rank_water(records).frame, "group", "change") == [["y", ""], ["x", ""]]
    assert (
        "all records"
        in eg.write_bulletin(records, tmp_path / "a.docx", workbook=tmp_path / "a.xlsx").caption
    )
    ranking = eg.rank_water(pd.concat([records.assign(year=2021), records.assign(year=2020, DO=5)]))
    assert (ranking.period, ranking.base) == ("the year 2021", "the year 2020")
    assert ranking.frame["change"].tolist() == [-50, 0]
