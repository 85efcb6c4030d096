"""A Table does not change once read: every run has its own notes and its own station labels."""

import pandas as pd

from envirogauge.algorithms.grading.water import grade_water
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.tables.stations.sites import at_stations
from envirogauge.algorithms.tables.water_body import WaterBodies

RECORDS = "station,zone,TP (µg/L),DO\nWeir,north,150,7\nWeir,south,350,-9999\nMill,south,50,8\n"
STATIONS = "station,lon,lat\nMill,120,31\nWeir,121,32\n"


def log_of_grading(source, **arguments):
    log = []
    progress = Progress(info=log.append, warn=log.append)
    grade_water(source, water=WaterBodies(lake=False), progress=progress, **arguments)
    return sorted(log)


def test_runs_on_a_table_log_what_runs_on_its_file_do_and_leave_it_alone(tmp_path):
    path, stations = tmp_path / "records.csv", tmp_path / "stations.csv"
    path.write_text(RECORDS, "utf-8")
    stations.write_text(STATIONS, "utf-8")
    table = read_table(path, stations=stations)
    notes = dict(table.notes.lines)
    for arguments in ({"group_field": "zone"}, {}):
        expected = log_of_grading(path, stations=stations, **arguments)
        assert any("-9999" in line for line in expected)
        assert log_of_grading(table, **arguments) == expected
    assert table.notes.lines == notes
    assert table.stations().tolist() == ["Weir", "Weir", "Mill"]
    assert table.station_rows.tolist() == [1, 1, 0]


def test_rows_are_placed_at_the_first_place_of_their_station():
    frame = pd.DataFrame({"station": list("aabc"), "lon": [None, 120, 121, None], "lat": 31.0})
    placed = at_stations(read_table(frame), pd.DataFrame({"station": list("bcaz")}, [7, 8, 9, 9]))
    assert placed.geometry.x.fillna(0).tolist() == [121, 0, 120, 0]

    unnamed = read_table(frame.drop(columns="station"))
    assert unnamed.stations_or_sole().tolist() == ["Station 1"] * 4
    assert at_stations(unnamed, pd.DataFrame({"tp": [1, 2]})).geometry.x.tolist() == [120, 120]
