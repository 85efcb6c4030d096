"""Which station, where, and counting each sample once."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.tables.options import Coordinates
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.algorithms.tables.stations.datums import to_wgs84, wgs84_to_bd09, wgs84_to_gcj02
from envirogauge.algorithms.tables.stations.sites import sites_of
from envirogauge.tests.tables.making import listed, read, told


def place(table, row=0):
    point = table.located().geometry[row]
    return point and (round(point.x, 5), round(point.y, 5))


def test_namesakes_are_separate_stations(tmp_path):
    table = read(tmp_path, "省份,断面\n湖南,江口\n福建,江口\n湖南,闸口(国)\n湖南, 闸口（国）\n")
    assert listed(table.stations()) == ["江口 (湖南)", "江口 (福建)", "闸口(国)", "闸口(国)"]
    assert sites_of(table).省份.to_dict() == {
        "江口 (湖南)": "湖南",
        "江口 (福建)": "福建",
        "闸口(国)": "湖南",
    }


def test_any_column_can_tell_namesakes_apart(tmp_path):
    table = read(tmp_path, "片区,断面\n东,湖心\n西,湖心\n")
    assert listed(table.stations()) == ["湖心", "湖心"]
    table = table.split_by("片区")
    assert listed(table.stations()) == ["湖心 (东)", "湖心 (西)"]


def test_samples_count_once(tmp_path):
    table = read(
        tmp_path,
        "site,date,TP,DO,status\nA,2021-04-01,0.1,,正常\nA,2021/4/1,0.1,,正常\nA,2021-04-01,0.4,8,正常\n"
        "B,2021-04-01,0.2,7,正常\nB,2021-04-01,9,1,维护\nB,,0.3,6,正常\nB,,0.3,6,正常\n",
    )
    samples = table.samples(table.variables(["tp", "do"]))
    assert samples.index.tolist() == [0, 3, 5, 6]
    assert samples.to_numpy().tolist() == [["A", 0.25, 8], ["B", 0.2, 7], *[["B", 0.3, 6]] * 2]
    assert "disagree (1 in all): A 2021-04-01 (rows 2/4)" in told(table)
    assert len(table.samples([], dated=True)) == 2


def test_degrees_minutes_and_seconds(tmp_path):
    table = read(
        tmp_path, "经度\t纬度\n119°54′47″\t31°13'30\"N\n东经119度54.5分\t31,5\n83°30′W\t\n"
    )
    assert [place(table, row) for row in range(3)] == [(119.91306, 31.225), (119.90833, 31.5), None]
    assert "taken to be in WGS 84" in told(table)


def test_swapped_coordinates_are_put_right_and_told(tmp_path):
    table = read(tmp_path, "site,lon,lat\nA,31.2,120.1\n")
    assert place(table) == (120.1, 31.2)
    assert "swapped" in told(table)


def test_metres_are_asked_only_where_places_are_needed(tmp_path):
    text = "site,x,y,TP\nA,500000,3400000,0.1\n"
    table = read(tmp_path, text)
    assert not isinstance(table.frame, gpd.GeoDataFrame)
    assert "metres" in told(table)
    with pytest.raises(InputError, match="TABLE_CRS"):
        table.located()
    assert read(tmp_path, text, crs="EPSG:32650").located().to_crs(4326).geometry[
        0
    ].x == pytest.approx(117)


def test_web_map_coordinates(tmp_path):
    # The worked example that goes with the published formulas.
    lon, lat = np.array([116.404]), np.array([39.915])
    assert np.ravel(wgs84_to_gcj02(lon, lat)) == pytest.approx([116.4102445, 39.9164043], abs=1e-7)
    assert np.ravel(to_wgs84(*wgs84_to_bd09(lon, lat), Coordinates.BD09)) == pytest.approx(
        [116.404, 39.915], abs=1e-8
    )
    taihu = read(tmp_path, "lon,lat\n120.2,31.2\n", coordinates=Coordinates.GCJ02)
    assert pyproj.Geod(ellps="WGS84").inv(120.2, 31.2, *place(taihu))[2] == pytest.approx(
        470, abs=40
    )
    assert "GCJ-02" in told(taihu)


def test_ids_join_however_they_were_saved():
    samples = pd.DataFrame({"site": [1940214.0, 1, 5], "TP": [0.1, 0.2, 0.3]})
    sites = pd.DataFrame(
        {
            "站点编号": [" 1940214", "001"],
            "水体类型": ["湖库", "河流"],
            "lon": [120, 121],
            "lat": 31,
        }
    )
    table = read_table(samples, stations=sites)
    assert listed(table.lakes()) == [1, 0, None]
    assert [place(table, row) for row in range(3)] == [(120, 31), (121, 31), None]
    assert "These stations are not in The table: 5." in told(table)


def test_namesakes_join_by_province_or_not_at_all(tmp_path):
    sites = "断面名称,省份,经度,纬度\n江口,湖南省,112,27\n江口,福建省,119,25\n甲,湖南省,111,26\n"
    table = read(tmp_path, "省份,断面名称,pH\n福建,江口,7\n湖南,江口,8\n浙江,甲,7\n", sites)
    assert [place(table, row) for row in range(3)] == [(119, 25), (112, 27), None]
    table = read(tmp_path, "断面名称,pH\n江口,7\n甲,7\n", sites)
    assert [place(table, row) for row in range(2)] == [None, (111, 26)]
    assert "several places" in told(table)
    with pytest.raises(InputError, match="No station"):
        read(tmp_path, "断面名称,pH\n乙,7\n", sites)


@pytest.mark.parametrize(("crs", "easting"), [("EPSG:4549", 519_000), ("EPSG:4528", 40_519_000)])
def test_x_as_the_northing(tmp_path, crs, easting):
    table = read(tmp_path, f"点位,X,Y\n甲,3453000,{easting}\n乙,{easting},3453000\n", crs=crs)
    points = table.located().to_crs(4326).geometry
    # 19 km east of the meridian of 120°, and 3,453 km north of the equator.
    assert points.x.tolist() == pytest.approx([120.2] * 2, abs=0.01)
    assert points.y.tolist() == pytest.approx([31.2] * 2, abs=0.01)
    assert "coordinates of 1 row were swapped" in told(table)


def test_eastings_with_a_zone_number_that_the_crs_lacks_are_asked(tmp_path):
    with pytest.raises(InputError, match="TABLE_CRS"):
        read(tmp_path, "点位,X,Y\n甲,3453000,40519000\n", crs="EPSG:4549").located()


def test_rows_of_statistics_are_no_stations(tmp_path):
    table = read(tmp_path, "站位,总磷\n甲,0.1\n乙,0.3\n平均数,0.2\n,0.1\n,0.3\n")
    assert listed(table.stations()) == ["甲", "乙"]


def test_a_missing_code_merges_no_stations(tmp_path):
    table = read(tmp_path, "Station code,Location,DO\n7,Weir,8\nNULL,Mill,7\nNULL,Ford,2\n")
    assert listed(table.stations()) == ["7", "Mill", "Ford"]


def test_the_id_of_a_measurement_is_no_station(tmp_path):
    table = read(tmp_path, "Beach Name,Measurement ID,pH\nNorth,n1,7\nNorth,n2,8\n")
    assert listed(table.stations()) == ["North", "North"]


def test_an_empty_column_of_stations_is_asked_unless_the_rows_are_one_series(tmp_path):
    text = "site,date,pH\n,2022-06-09,7\n,2022-06-{},8\n"
    assert len(read(tmp_path, text.format(10)).samples([])) == 2
    with pytest.raises(InputError, match="STATION_FIELD"):
        read(tmp_path, text.format("09")).samples([])


@pytest.mark.parametrize(
    "depths",
    [("Depth", "Surface Water", "Bottom Water"), ("层次", "表", "底"), ("深度(m)", 0.5, 6)],
)
def test_surface_and_deep_samples(tmp_path, depths):
    text = "site,date,{},DO,TP\nA,2022-06-09,{},8,0.02\nA,2022-06-09,{},2,0.1\n".format(*depths)
    table = read(tmp_path, text)
    variables = table.variables(["do", "tp"])
    assert table.samples(variables, surface=True).to_numpy().tolist() == [["A", 8, 0.02]]
    assert table.samples(variables, graded=True).to_numpy().tolist() == [["A", 8, 0.06]]
    assert "disagree" not in told(table)


def test_the_depth_of_the_water_or_of_a_fixed_sensor_leaves_no_row_out(tmp_path):
    lines = [f"A,2022-06-09 {hour:02}:00,{1 + hour % 4},7\n" for hour in range(24)]
    text = "site,time,depth,DO\n" + "".join(lines) + "B,2022-06-09,9,7\nB,2022-07-09,14,7\n"
    assert read(tmp_path, text).at_surface.all()
