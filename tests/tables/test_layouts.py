"""Short rows, units in remarks, and a column for each station."""

from contextlib import suppress

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.tables.making import content, listed, read, told

WIDE = "site,date,DO,CODMn,TP,note\n" + "".join(
    f"S{k},2021-04-{k + 13},{7 + k / 5},{3 + k / 4},0.0{k + 2},{'rain' * (k == 3)}\n"
    for k in range(8)
)


@pytest.mark.parametrize(
    "row", ["X,2021-04-30,7.5,0.04,", "X,7.5,3.1,0.04,", '"X,Y",7,3,0.04,rain']
)
@pytest.mark.parametrize("trimmed", [False, True])
def test_a_row_that_lacks_a_cell_in_the_middle_is_refused(tmp_path, row, trimmed):
    if trimmed and row.endswith("rain"):
        row = row.replace("7,", "")
    text = WIDE + row + "\n"
    with pytest.raises(InputError, match="row 10 has fewer cells"):
        read(tmp_path, text.replace(",\n", "\n") if trimmed else text)


def test_rows_that_only_lack_their_last_empty_cells_are_read(tmp_path):
    text = WIDE + "X,2021-04-30,7.5,,,\nY,2021-04-30,,,,\n"
    trimmed = "\n".join(line.rstrip(",") for line in text.splitlines())
    assert content(read(tmp_path, trimmed)) == content(read(tmp_path, text))
    assert "end early" in told(read(tmp_path, trimmed))
    assert "end early" not in told(read(tmp_path, text))


@pytest.mark.parametrize(
    ("remark", "tp", "arsenic"),
    [
        ("Note: As in µg/L", 0.2, 0.0001),
        ("Note: TP expressed as µg/L.", 0.0002, 0.1),
        ("Note: TP and arsenic are in ug/L", 0.0002, 0.0001),
        ("Units: mg/L except As (µg/L)", 0.2, 0.0001),
        ("Units: µg/L except total phosphorus", 0.2, 0.0001),
        ("Units: µg/L for As, mg/L for the rest", 0.2, 0.0001),
        ("注：砷的单位为μg/L，其余为mg/L", 0.2, 0.0001),
        ("注：除总磷为mg/L外，其余均为μg/L", 0.2, 0.0001),
        ("注：除总磷外，单位均为微克/升", 0.2, 0.0001),
        ("单位：mg/L（pH无量纲，汞、砷为μg/L）", 0.2, 0.0001),
        ("注：总磷未复核，砷为μg/L", 0.2, 0.0001),
        ("单位：μg/L", 0.0002, 0.0001),
        ("注：叶绿素a单位为μg/L", 0.2, 0.1),
        ("注：砷的检出限为0.3μg/L", 0.2, 0.1),
    ],
)
@pytest.mark.parametrize("form", ["{remark}\n{table}", "{table}{remark}\n"])
def test_units_in_a_title_or_footnote(tmp_path, form, remark, tp, arsenic):
    table = read(
        tmp_path, form.format(remark=remark, table="site,pH,TP,As\n" + "A,7,0.2,0.1\n" * 3)
    )
    assert [v.values[0] for v in table.variables(["ph", "tp", "as"])] == [7, tp, arsenic]


def test_a_footnote_yields_to_the_header_and_is_told_if_unclear(tmp_path):
    table = read(tmp_path, "site,pH,TP (mg/L),As\nA,7,0.2,0.1\nNote: TP in µg/L; Fe in ng/L\n")
    assert [v.values[0] for v in table.variables(["tp", "as"])] == [0.2, 0.1]
    assert "mentions ng/l" in told(table)


def test_a_layer_copied_from_a_spreadsheet_keeps_its_units_and_places():
    cells = [[None, "µg/L", None], ["A", "20", "0.1"], ["Note: As in µg/L", None, None]]
    places = gpd.points_from_xy([0, 1, 2], [0, 1, 2], crs=4326)
    frame = pd.DataFrame(cells, columns=["site", "TP", "As"])
    table = read_table(gpd.GeoDataFrame(frame, geometry=places))
    assert [listed(v.values) for v in table.variables(["tp", "as"])] == [[0.02], [0.0001]]
    assert table.places.x.tolist() == [1]


CROSSWISE = [
    "日期,项目,单位,甲,乙,Ⅲ类标准\n2021-04-13,溶解氧,mg/L,8,6,5\n2021-04-13,总磷,μg/L,<10,50,200\n",
    "断面名称,甲,乙,均值\n采样日期,2021-04-13,2021-04-13,\n溶解氧,8,6,7\n总磷(μg/L),<10,50,27\n",
    "序号,指标,检出限,甲,乙\n1,采样日期,,2021/4/13,2021/4/13\n2,DO,0.2,8,6\n3,TP,0.01,0.01L,0.05\n",
    "site,item,2021-04-13\n甲,DO,8\n甲,TP,<0.01\n乙,DO,6\n乙,TP,0.05\n",
]


@pytest.mark.parametrize("text", CROSSWISE)
def test_a_column_for_each_station_or_date(tmp_path, text):
    found = content(read(tmp_path, text))
    clean = "site,date,DO,TP\n甲,2021-04-13,8,<0.01\n乙,2021-04-13,6,0.05\n"
    assert found == content(read(tmp_path, clean))


def test_one_variable_that_the_title_names(tmp_path):
    table = read(tmp_path, "各断面总磷 (μg/L)\n日期,甲,乙\n2021-04-13,20,50\n2021-05-13,30,60\n")
    assert listed(table.stations()) == ["甲", "甲", "乙", "乙"]
    assert listed(table.variable("tp").values) == [0.02, 0.03, 0.05, 0.06]


def test_mangled_layouts_give_a_table_or_a_plain_error(tmp_path):
    rng = np.random.default_rng(0)
    texts = [
        *CROSSWISE,
        WIDE,
        "单位：mg/L（除汞为μg/L外）\n" + WIDE + "Note: µg/L for TP, except DO\n",
    ]
    read_through = 0
    for _ in range(250):
        letters = list(rng.choice(texts))
        for place in rng.integers(len(letters), size=3):
            letters[place] = rng.choice(["", "", ",", "\n", '"', "\r", "1", "?", " "])
        with suppress(InputError):
            read_through += bool(content(read(tmp_path, "".join(letters))))
    assert read_through > 25
