import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.tables.options import DateOrder, ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.tables.making import read, told


def times(*cells, **options):
    table = read_table(pd.DataFrame({"date": cells}), ReadOptions(**options))
    return [None if pd.isna(time) else str(time) for time in table.times()]


SPELLINGS = {
    "2021-04-01 00:00:00": [
        *["2021/4/1", "2021年4月1日", "20210401", 20210401, 44287, "2021.4.1", "2021-04", "202104"],
        *["2021年4月", "1 Apr 2021", "April 1st, 2021", "01-Apr-21", "2021-03-31 24:00", "Apr-21"],
        *["２０２１－０４－０１", "2021年4月1日 星期四", "2021/4/1 12:00 AM"],
        *["2021Q2", "2021-Q2", "Q2 2021", "2021年第二季度", "2021年2季度", "2021年 第 2 季度"],
    ],
    "2021-04-01 18:00:00": [
        *["2021-04-01 18.00.00", "2021-04-01T18:00", "2021-04-01 18", "2021040118", 44287.75],
        *["2021年4月1日18时", "2021/4/1 下午6:00", "Thu, 1 Apr 2021 6:00 pm", "20210401180000"],
        *["2021-04-01T18:00:00+08:00", "2021-04-01 18:00:00.000", 1617300000, "44287,75"],
    ],
}


@pytest.mark.parametrize(("time", "cell"), [(t, c) for t, cs in SPELLINGS.items() for c in cs])
def test_spellings(time, cell):
    assert times(cell) == [time]


@given(
    st.lists(st.datetimes(pd.Timestamp("1990"), pd.Timestamp("2025")), max_size=8),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H.%M", "%Y%m%d%H%M"]),
)
def test_the_column_shows_its_own_order(moments, spelling):
    moments = [pd.Timestamp("2020-01-25"), *(pd.Timestamp(m).floor("min") for m in moments)]
    assert times(*(m.strftime(spelling) for m in moments)) == list(map(str, moments))


def test_an_order_that_the_column_leaves_open_is_asked():
    with pytest.raises(InputError, match=r"01/02/2021.*DATE_ORDER"):
        times("03/03/2021", "01/02/2021")
    with pytest.raises(InputError, match="DATE_ORDER"):
        times("21/04/13")
    assert times("01/02/2021", date_order=DateOrder.DAY_FIRST) == ["2021-02-01 00:00:00"]
    assert times("21/04/13", date_order=DateOrder.YEAR_FIRST) == ["2021-04-13 00:00:00"]
    assert times("03/03/2021") == ["2021-03-03 00:00:00"]
    assert times("6/26/08") == ["2008-06-26 00:00:00"]


@pytest.mark.parametrize("header", ["date", "监测时间", "季度", "quarter"])
def test_a_quarter_is_its_first_day(header):
    cells = ["2021年第一季度", "2021年三季度", "2021Q4", "2021Q5"]
    table = read_table(pd.DataFrame({"station": "A", header: cells, "TP": 0.1}))
    assert table.times().dt.strftime("%Y-%m-%d").fillna("").tolist() == [
        *["2021-01-01", "2021-07-01", "2021-10-01", ""]
    ]


@pytest.mark.parametrize("quarters", ["1 4", "Q1 Q4", "第一季度 四季度", "2021Q1 2021Q4"])
def test_quarters_beside_a_column_of_years(quarters, tmp_path):
    rows = "".join(f"A,2021,{quarter},0.1\n" for quarter in quarters.split())
    table = read(tmp_path, "断面,年份,季度,TP\n" + rows)
    assert table.times().tolist() == [pd.Timestamp("2021-01-01"), pd.Timestamp("2021-10-01")]
    assert table.times("季度").equals(table.times())
    assert list(table.measured()) == ["tp"]


def test_a_column_in_both_orders_is_refused():
    with pytest.raises(InputError, match="DATE_ORDER"):
        times("25/01/2021", "26/01/2021", "01/27/2021", "01/02/2021")


def test_the_year_is_asked_only_where_the_date_is_needed(tmp_path):
    text = "site,time,TP\nA,04-01 12:00,0.1\nA,04-01 12:00,0.3\nA,*,0.5\n"
    table = read(tmp_path, text)
    assert table.samples([table.variable("tp")]).tp.tolist() == [0.2, 0.5]
    with pytest.raises(InputError, match="YEAR"):
        table.times()
    assert times("04-01 12:00", "*", year=2021) == ["2021-04-01 12:00:00", None]
    assert times("12-31", "01-01", year=2020) == ["2020-12-31 00:00:00", "2021-01-01 00:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "日期,时间,TP\n2021/4/1,18.30.00,1",
        "Time,Date,TP\n6:30 PM,1 Apr 2021,1",
        "date,time,TP\n44287,0.770833333,1",
        "date,time,TP\n20210401,1830,1",
        "年,月,日,时,分\n2021,4,1,18,30",
        "year,date,time\n2021,4月1日,18:30",
        "date,datetime\n2021-04-01,2021-04-01 18:30",
    ],
)
def test_times_in_several_columns(tmp_path, text):
    assert read(tmp_path, text).times().tolist() == [pd.Timestamp("2021-04-01 18:30")]


def test_clock_times_alone_are_no_dates(tmp_path):
    assert not read(tmp_path, "Site,Time,TP\nA,9:39,1\n").has("time")


def test_unreadable_times_are_listed_or_refused(tmp_path):
    table = read(tmp_path, "site,date\nA,2021-02-28\nB,2021-02-30\nC,2021-03-01\n")
    assert table.times().isna().tolist() == [False, True, False]
    assert "“2021-02-30” in row 3" in told(table)
    with pytest.raises(InputError, match="does not hold dates"):
        times("spring", "autumn")


def test_offsets_are_aligned():
    def table(cell, **options):
        return read_table(pd.DataFrame({"time": [cell]}), ReadOptions(**options))

    beijing, universal = table("2021-04-01 08:00+08:00"), table("2021-04-01T01:00Z")
    assert universal.times(like=beijing)[0] == pd.Timestamp("2021-04-01 09:00")
    with pytest.raises(InputError, match="TIME_ZONE"):
        universal.times(like=table("2021-04-01 08:00"))
    assert times("2021-04-01T01:00Z", time_zone="Asia/Shanghai") == ["2021-04-01 09:00:00"]
    # Summer time would repeat an hour and skip another.
    assert times("2021-10-31 01:00+01:00", "2021-10-31 01:00+00:00") == [
        "2021-10-31 00:00:00",
        "2021-10-31 01:00:00",
    ]


def test_the_only_column_of_dates_serves_whatever_its_header(tmp_path):
    table = read(tmp_path, "passed_at,load\n2021-04-01 08:30,44287\n2021-04-02 09:00,44288\n")
    assert table.times().astype(str).tolist() == ["2021-04-01 08:30:00", "2021-04-02 09:00:00"]
    assert "passed_at was taken to hold the dates" in told(table)
    for text in "DO,load\n5,44287\n", "DO,opened,closed\n5,2021-04-01,2021-05-01\n":
        with pytest.raises(InputError, match="no column of dates"):
            read(tmp_path, text).times()


def test_an_october_that_lost_its_zero_is_restored_or_refused():
    assert times(2021.01, 2021.1, 2021.11)[:2] == ["2021-01-01 00:00:00", "2021-10-01 00:00:00"]
    assert times(2021.1, 2021.2)[0] == times("2021.1", "2021.10")[0] == "2021-01-01 00:00:00"
    with pytest.raises(InputError, match="January or October"):
        times(2021.9, 2021.1, 2021.11)


@pytest.mark.parametrize(
    ("cells", "clocks"),
    [
        ([8.3, 9.05, 0.5, 10], ["08:30", "09:05", "00:50", "10:00"]),
        ([0, 0.5, 1, 1.5], ["00:00", "00:30", "01:00", "01:30"]),
        ([0, 0.25, 0.5], ["00:00", "06:00", "12:00"]),
        ([30, 130, 1430], ["00:30", "01:30", "14:30"]),
    ],
)
def test_clock_times_kept_as_numbers(cells, clocks):
    table = read_table(pd.DataFrame({"date": "2021-04-01", "time": cells}))
    assert table.times().dt.strftime("%H:%M").tolist() == clocks


def test_twelve_at_night_ends_the_day():
    assert times("2021年4月1日 晚上12点") == ["2021-04-02 00:00:00"]
