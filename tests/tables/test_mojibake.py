"""Text that was opened in the wrong code page."""

from contextlib import suppress
from itertools import permutations

import geopandas as gpd
import pytest

from envirogauge.algorithms.tables.formats.mojibake import repaired
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.tables.schema.headers import meaning_of
from envirogauge.algorithms.tables.schema.units import unit_named
from envirogauge.algorithms.tables.schema.vocabulary import TERMS
from envirogauge.algorithms.vectors.reading import read_layer
from envirogauge.tests.tables.making import content, listed, read, saved, told

ENCODINGS = ("utf-8", "gb18030", "cp1252")
SIGNED = {
    "TP (µg/L)": ("tp", "µg/L"),
    "TP_μgL": ("tp", "µg/L"),
    "Temp (°F)": ("temp", "°F"),
    "Temp (℃)": ("temp", "°C"),
    "EC (μS/cm)": ("conductivity", "µS/cm"),
    "NH₃-N (mg·L⁻¹)": ("nh3n", "mg/L"),
    "NO₂ (µg/m³)": ("no2", "µg/m³"),
    "Chl-α (μg/L)": ("chla", "µg/L"),
    "总磷(μg/L)": ("tp", "µg/L"),
    "高锰酸盐指数(mg/L)": ("codmn", "mg/L"),
    "汞 (ug/L)": ("hg", "µg/L"),
    "DO（mg/L）": ("do", "mg/L"),
}


@pytest.mark.parametrize("header", SIGNED)
def test_a_header_opened_in_another_code_page_keeps_its_meaning(header):
    for written, opened in permutations(ENCODINGS, 2):
        with suppress(UnicodeError):
            meaning = meaning_of(repaired(header.encode(written).decode(opened)))
            assert (meaning.key, unit_named(meaning.unit).symbol) == SIGNED[header]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("rows", [1, 10, 300])
def test_a_few_signs_in_plain_text_give_the_same_values(tmp_path, encoding, rows):
    text = "site,Temp (°F),TP (µg/L)\n" + "A,50,20\n" * rows
    table = read_table(saved(tmp_path, text, encoding=encoding))
    assert [v.values[0] for v in table.variables(["temp", "tp"])] == [10, 0.02]


def test_every_garbled_chinese_header_is_recognised():
    for term in TERMS.values():
        for name in term.spellings.split():
            for written in ENCODINGS[:2]:
                with suppress(UnicodeError):
                    garbled = name.encode(written).decode("cp1252")
                    assert meaning_of(repaired(garbled)).key == term.key, name


def test_garbled_words_in_cells_keep_their_meaning(tmp_path):
    text = "site,TP,grade,status\nA,未检出,劣Ⅴ类,维护\nB,0.2,Ⅲ,\n"
    garbled = "\ufeff" + text.encode("gbk").decode("cp1252")
    assert content(read(tmp_path, garbled)) == content(read(tmp_path, "\ufeff" + text))


def test_lost_signs_are_restored_where_only_one_fits_and_else_told(tmp_path):
    table = read(tmp_path, "site,TP (?g/L),Temp (\ufffdF),NH?-N,NO? (mg/L)\n渭河,20,50,1,2\n")
    assert {v.key: v.values[0] for v in table.variables(table.keys())} == {
        "tp": 0.02,
        "temp": 10,
        "nh3n": 1,
    }
    assert listed(table.stations()) == ["渭河"]
    assert "not recognised: NO? (mg/L)" in told(table)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("rows", [2, 500])
def test_a_shapefile_without_its_code_page(tmp_path, encoding, rows):
    frame = gpd.GeoDataFrame(
        {"code": [f"S{k}" for k in range(rows)], "name": ["闸口", "太湖湖心"] * (rows // 2)},
        geometry=gpd.points_from_xy(range(rows), range(rows), crs=3857),
    )
    frame.to_file(tmp_path / "t.shp", encoding=encoding)
    (tmp_path / "t.cpg").unlink()
    assert read_layer(tmp_path / "t.shp")["name"].tolist() == frame["name"].tolist()
