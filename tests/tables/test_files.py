"""A table as people really save it reads like a clean one."""

import datetime

import pandas as pd
import pyogrio
import pytest
import xlsxwriter

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.tables.formats import parsing
from envirogauge.algorithms.tables.options import DecimalMark
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.tables.making import content, listed, read, saved, told, workbook

HEADER = "断面名称,监测时间,溶解氧(mg/L),总磷(μg/L),电导率\n"
BODY = "001,2021-04-13 08:00,7.5,<10,1250\n闸口,2021-04-14 12:30,8.125,50,980\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "stations": ["001", "闸口"],
    "times": ["2021-04-13 08:00:00", "2021-04-14 12:30:00"],
    "in service": [True, True],
    "grades": None,
    "do": ([7.5, 8.125], [0, 0], "mg/L"),
    "tp": ([0.005, 0.05], [2, 0], "mg/L"),
    "conductivity": ([1250, 980], [0, 0], "µS/cm"),
}
FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands commas": CLEAN.replace("1250", '"1,250"'),
    "tabs": CLEAN.replace(",", "\t"),
    "Chinese commas": CLEAN.replace(",", "，"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \r\n"),
    "full width": HEADER.replace("(", "（").replace(")", "）") + BODY.replace("7.5", "７．５"),
    "title and footnotes": "四月水质监测结果\n填报单位：某站,,,日期：2021-05-01\n\n"
    + CLEAN
    + "\n注：L 表示低于检出限, 下同, a, b, c, d, e\n审核人 张三\n",
    "metadata": "Exported,2021-05-01\nProvince,Zhejiang\n\n" + CLEAN,
    "units row": "断面名称,监测时间,溶解氧,总磷,电导率\n单位,,mg/L,(μg/L),-\n" + BODY,
    "two tiers": "断面名称,监测时间,监测项目,,\n,,溶解氧(mg/L),总磷(μg/L),电导率\n" + BODY,
    "two languages": HEADER + "station,time,DO,TP,EC\n" + BODY,
    "limits and means": HEADER + "Ⅲ类标准,,5,200,\n" + BODY + "平均值,,7.8,27.5,1115\n",
    "blank and ruled rows": HEADER + "--,--,--,--,--\n" + BODY.replace("\n", "\n,,,,\n\n"),
    "files joined end to end": HEADER + BODY.replace("\n", "\n\ufeff" + HEADER, 1),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "guarded ids": CLEAN.replace("001", '"=""001"""'),
    "long": "站点,时间,监测项目,监测值,单位,方法\n001,2021/4/13 8:00,DO,7.5,mg/L,a\n"
    "001,2021/4/13 8:00,总磷,10L,ug/L,b\n001,2021/4/13 8:00,电导率,1.25,mS/cm,c\n"
    "闸口,2021/4/14 12:30,溶解氧,8.125,mg/L,a\n闸口,2021/4/14 12:30,TP,0.05,mg/L,b\n"
    "闸口,2021/4/14 12:30,电导率,980,uS/cm,c\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form):
    assert content(read(tmp_path, FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_encodings(tmp_path, encoding):
    assert content(read_table(saved(tmp_path, CLEAN, encoding=encoding))) == EXPECTED


def test_a_workbook_with_a_cover_sheet_title_and_real_dates(tmp_path):
    rows = [
        ["四月水质"],
        [],
        HEADER.strip().split(","),
        ["001", datetime.datetime(2021, 4, 13, 8), 7.5, "<10", 1250],
        ["闸口", 44300.520833333, "8.125", 50, 980],
    ]
    path = workbook(tmp_path / "t.xlsx", cover=[["说明"], ["内部资料"]], blank=[], data=rows)
    assert content(read_table(path)) == EXPECTED


def test_open_document_and_text_under_a_workbook_name(tmp_path):
    pyogrio.write_dataframe(pd.read_csv(saved(tmp_path, CLEAN), dtype=str), tmp_path / "t.ods")
    assert content(read_table(tmp_path / "t.ods")) == EXPECTED
    assert content(read_table(saved(tmp_path, CLEAN, "t.xls", "gbk"))) == EXPECTED


def test_merged_cells_hold_for_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 0, 1, 0, "断面")
        sheet.merge_range(0, 1, 0, 2, "监测项目")
        sheet.write_row(1, 1, ["氨氮", "总磷"])
        sheet.merge_range(2, 0, 3, 0, "甲")
        sheet.write_row(2, 1, [0.1, 0.02])
        sheet.write_row(3, 1, [0.2, 0.03])
    table = read_table(tmp_path / "t.xlsx")
    assert listed(table.stations()) == ["甲", "甲"]
    assert listed(table.variable("tp").values) == [0.02, 0.03]


def test_a_last_row_without_values_is_no_footnote(tmp_path):
    assert len(read(tmp_path, CLEAN + "江口,,,,\n")) == 3
    assert len(read(tmp_path, CLEAN + "*江口,2021-04-15,7,20,300\n")) == 3
    assert len(read(tmp_path, "site,type,note\nA,river,x\nLake Tai North,lake,\n")) == 2
    assert len(read(tmp_path, "date,ws,nox\n2021-01-01 00:00,1,2\n2021-01-01 01:00,,\n")) == 2


def test_a_comma_that_could_be_either_is_asked(tmp_path):
    text = "site\tEC\nA\t1,250\n"
    with pytest.raises(InputError, match=r"1,250.*DECIMAL_MARK"):
        read(tmp_path, text).variable("EC")
    for mark, value in [(DecimalMark.POINT, 1250), (DecimalMark.COMMA, 1.25)]:
        assert listed(read(tmp_path, text, decimal_mark=mark).variable("EC").values) == [value]
    assert listed(read(tmp_path, "site;EC;pH\nA;1,250;7,5\n").variable("EC").values) == [1.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN + "甲,2021-04-15,7,5,20,300\n", "row 4 has more cells"),
        (CLEAN + '"甲,2021-04-15,7', "never closed"),
        ("<html><table><tr><td>1", "Save it as CSV"),
        ("PK\x03\x04 cut short", "cannot be read as a workbook"),
    ],
)
def test_broken_files_name_their_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("quoted", [True, False])
def test_reading_in_blocks_changes_nothing(tmp_path, monkeypatch, quoted):
    rows = [
        f'{k % 7:03},"line\n{k % 3}",2021-01-01 {k // 60:02}:{k % 60:02},{k / 977:.6f},{k / 99:.4f}'
        for k in range(1, 900)
    ]
    rows[5] = "001,x,2021-01-01 00:06,--,1.5"
    rows[700] = "001,x,2021-01-02 00:00,*,<0.2"
    text = "site,text,time,TP,TN\n" + "\n".join(rows) + "\n\nNote: a, b, c, d, e, f, g\n"
    if not quoted:  # such blocks go through Arrow
        text = (
            text.replace('"line\n', "line").replace('",', ",").replace("\n003,line1", "\n\n003, x")
        )
    whole = read(tmp_path, text)
    monkeypatch.setattr(parsing, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 5000)
    blocks = read(tmp_path, text)
    assert len(blocks) == 899
    assert content(blocks) == content(whole)
    assert told(blocks) == told(whole)


def test_a_file_too_large_for_memory_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", "0.0000001")
    with pytest.raises(InputError, match="Split the table"):
        read(tmp_path, CLEAN)


def test_files_that_fit_in_memory_only_one_by_one_are_refused(tmp_path, monkeypatch):
    path = saved(tmp_path, CLEAN)
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", str(10 * path.stat().st_size / 2**30))
    assert len(read_table(path)) > 0
    with pytest.raises(InputError, match="Split the table"):
        read_table([path, path])


def test_files_of_many_short_cells_are_refused_by_their_cells(tmp_path, monkeypatch):
    path = saved(tmp_path, "pH,DO\n" + "7,8\n" * 1000)
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", str(30 * path.stat().st_size / 2**30))
    with pytest.raises(InputError, match="Split the table"):
        read_table([path, path])


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ('"a,b",1\n"c""d",2', ["a,b", 'c"d']),
        ('"a\nb",1\n"",2\nc,3\n', ["a\nb", "c"]),
        (' "a,b", "1"\n5" pipe,2\n', ["a,b", '5" pipe']),
    ],
)
def test_quoted_cells_are_whole(tmp_path, rows, names):
    assert list(read(tmp_path, "station,TN\n" + rows).text("station").dropna()) == names


@pytest.mark.parametrize("rows", ['1,"a"\n2,"b', '1,5" pipe\n2,"b\n3,c\n'])
def test_a_quote_left_open_in_the_last_column_swallows_no_rows(tmp_path, rows):
    with pytest.raises(InputError, match="never closed"):
        read(tmp_path, "TN,station\n" + rows)


def test_cancel(tmp_path):
    with pytest.raises(CancelledError):
        read_table(saved(tmp_path, CLEAN), progress=Progress(is_cancelled=lambda: True))
