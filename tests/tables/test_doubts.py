"""What could pass for a sound result: index values, codes, blanks' signs and detection limits."""

import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.grading.water import grade_water
from envirogauge.algorithms.tables.importing import import_tables
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.tables.values.cells import Flag
from envirogauge.tests.tables.making import listed, read, rows, saved


@pytest.mark.parametrize(
    "text",
    [
        "site,analyte,result_numeric\nA,DO,2.5\nA,pH,7\nA,Zink,3\n",
        "analyte,A,B\nDO,2.5,\npH,7,\nZink,3,4\n",
    ],
)
def test_ignoring_all_unknown_columns_spares_those_that_hold_the_values(tmp_path, text):
    source = saved(tmp_path, text)
    with pytest.raises(InputError, match="Zink"):
        grade_water(source, "river")
    assert grade_water(source, "river", options=ReadOptions(ignore="*")).frame.grade[0] == 5


def test_a_column_named_after_a_variables_units_gives_them(tmp_path):
    text = "site,pH,pH Units,TP,TP Code,TP Units,Zinc,Zinc Units\nA,7,SU,50,x,ug/L,,\n"
    assert rows(read(tmp_path, text + "B,8,SU,0.2,x,mg/L,,\n")) == [
        ("A", None, {"ph": 7, "tp": 0.05}),
        ("B", None, {"ph": 8, "tp": 0.2}),
    ]


def test_the_qualifier_of_a_blank_is_not_the_samples(tmp_path):
    text = "site,TP,TP Qualifier,TP Blank,TP Blank Qualifier\nA,0.3,,0.01,<\nB,0.02,<,0.01,\n"
    assert listed(read(tmp_path, text).variable("tp").values) == [0.3, 0.01]


def test_a_missing_code_of_known_columns_is_missing_in_the_others(tmp_path):
    table = read(tmp_path, "NO2,Benzene,Flux\n-200,3,-150\n-200,-200,-1\n40,5,2\n")
    assert listed(table.variable("Benzene").values) == [3, None, 5]
    assert listed(table.variable("Flux").values) == [-150, -1, 2]


def test_index_values_do_not_pass_for_concentrations(tmp_path):
    days = "".join(f"2021-01-{day:02},{100 + day},{50 + day},20\n" for day in range(1, 29))
    source = saved(tmp_path, "date,pm25,pm10,no2\n" + days)
    with pytest.raises(InputError, match="index values"):
        read_table(source).variable("no2")
    imported = import_tables(source, ReadOptions(units="PM2.5=µg/m³")).frame
    assert read_table(imported).variable("pm25").values[0] == 101
    assert read(tmp_path, "date,pm10,pm25,no2\n" + days).variable("pm25").values[0] == 51


def test_an_import_that_recognises_no_variable_says_so(tmp_path):
    source = saved(tmp_path, "site,date,Stoff\nA,2021-01-01,3\n")
    assert "No variable was recognised" in "\n".join(import_tables(source).notes)


def test_a_class_from_half_a_detection_limit_or_few_indicators_is_named(tmp_path):
    text = "site,DO,Hg (µg/L),Pb (µg/L)\nA,8,<1,<1\nB,1,<1,<1\nC,8,0.5,<1\n"
    grading = grade_water(saved(tmp_path, text), "river")
    assert grading.frame.grade.tolist() == [4, 6, 4]
    notes = "\n".join(grading.notes)
    assert "Half the detection limit of mercury sets the class of 1 of the 3 samples." in notes
    assert "no values of pH, CODMn, NH3-N, TP," in notes


def test_a_no_break_space_does_not_split_a_station(tmp_path):
    table = read(tmp_path, "river,site,DO\nLong Brook,A,7\nLong\xa0Brook,A,8\n")
    assert listed(table.stations()) == ["A", "A"]


@pytest.mark.parametrize(("median", "unit"), [(53.2, ""), (532, "µS/cm")])
def test_conductivity_that_may_be_in_millisiemens_gets_no_unit(tmp_path, median, unit):
    variable = read(tmp_path, f"station,conductivity\nA,{median}\n").variable("conductivity")
    assert (variable.unit, listed(variable.values)) == (unit, [median])


def test_a_column_of_units_serves_the_only_variable_wherever_it_stands(tmp_path):
    table = read(tmp_path, "site,TP,date,itemunit\nA,2,2021-04-01,µg/L\nB,1,2021-04-01,mg/L\n")
    assert listed(table.variable("tp").values) == [0.002, 1]


@pytest.mark.parametrize(("header", "columns"), [("TEMP", None), ("Luft", "Luft=air_temp")])
def test_flags_follow_the_key_that_their_column_has_in_its_table(tmp_path, header, columns):
    text = f"NO2,{header},air_temp_flag\n30,12,\n31,13,repaired\n"
    table = read(tmp_path, text, columns=columns)
    assert listed(table.variable("air_temp").flags) == [Flag.OK, Flag.REPAIRED]
    assert "air_temp_flag" not in table.columns.meanings
