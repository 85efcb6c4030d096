"""Publishers' exports, on invented rows in their layouts and on the real files."""

import numpy as np
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.tables.importing import import_tables
from envirogauge.algorithms.tables.layouts.publishers import built_in_layouts
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.tables.making import content, listed, read, rows, saved, told

HOURS = ",".join(map(str, range(24)))
# By the layout's name: its text, and the station, time and values of each sample.
EXPORTS = {
    "China national air quality, by station or city": (
        "date,hour,type,7001A,7002A,7003A\n20220609,5,AQI,41,77,\n20220609,5,NO2,12,48,\n"
        "20220609,5,NO2_24h,15,51,\n20220609,5,CO,0.4,1.1,\n",
        [
            ("7001A", "2022-06-09 05:00", {"no2": 12, "co": 0.4}),
            ("7002A", "2022-06-09 05:00", {"no2": 48, "co": 1.1}),
        ],
    ),
    "Taiwan air quality, hourly": (
        f"測站,日期,測項,{HOURS}\n松山,2022/6/19,O3,{HOURS}\n松山,2022/6/19,RAINFALL{',NR' * 24}\n",
        [("松山", f"2022-06-19 {hour:02}:00", {"o3": hour, "rain": 0}) for hour in range(24)],
    ),
    "Taiwan air quality, current": (
        "sitename,aqi,o3,o3_8hr,wind_direc,publishtime\n松山,40,31,28,70,2022/06/19 13:00:00\n",
        [("松山", "2022-06-19 13:00", {"o3": 31, "wd": 70})],
    ),
    "Hong Kong air quality, hourly": (
        "DATE,HOUR,STATION,FSP,RSP\n9/6/2022,1,MILL,12,40\n9/6/2022,24,MILL,N.A.,30\n",
        [
            ("MILL", "2022-06-09 00:00", {"pm25": 12, "pm10": 40}),
            ("MILL", "2022-06-09 23:00", {"pm10": 30}),
        ],
    ),
    "AirKorea": (
        "측정소명,측정일시,NO2\n솔밭,2022060901,0.012\n솔밭,2022060924,0.03\n",
        [("솔밭", "2022-06-09 00:00", {"no2": 12}), ("솔밭", "2022-06-09 23:00", {"no2": 30})],
    ),
    "UK-AIR": (
        "Hourly data\nAll Data GMT hour ending\nSite Name,,Mill Lane\nDate,Time,"
        "Nitrogen oxides as nitrogen dioxide,Status,Modelled Wind Speed,Status\n"
        "09/06/2022,23:00:00,88,V ugm-3,2.5,N ms-1\n"
        "09/06/2022,24:00:00,61,P ugm-3,3,N ms-1\n\nEnd\n",
        [
            ("Mill Lane", "2022-06-09 22:00", {"nox": 88, "ws": 2.5}),
            ("Mill Lane", "2022-06-09 23:00", {"nox": 61, "ws": 3}),
        ],
    ),
    "Central Pollution Control Board of India": (
        "Station,Fort Road\nPrescribed Standards,,0-60,0-400\nFrom Date,To Date,PM2.5,NH3\n"
        "19-06-2022 23:00,20-06-2022 00:00,52,7.5\n",
        [("Fort Road", "2022-06-19 23:00", {"pm25": 52, "nh3_air": 7.5})],
    ),
    "OpenAQ": (
        "location,city,utc,local,parameter,value,unit\n"
        "Quay,Port,2022-06-09T18:30:00Z,2022-06-10T00:00:00+05:30,co,900,µg/m³\n",
        [("Quay", "2022-06-10 00:00", {"co": 0.9})],
    ),
    "OpenAQ Explorer": (
        "location_id,location_name,parameter,value,unit,datetimeUtc,datetimeLocal\n"
        "7,Quay,pm25,14,µg/m³,2022-06-09T22:00:00+00:00,2022-06-10T06:00:00+08:00\n",
        [("Quay", "2022-06-10 06:00", {"pm25": 14})],
    ),
    "US EPA Air Quality System, daily data": (
        "Date,Site ID,POC,Daily Mean PM10 Concentration,Units,Site Latitude,Site Longitude\n"
        "06/09/2022,010010099,1,0.031,mg/m3 SC,33.5,-86.8\n",
        [("010010099", "2022-06-09 00:00", {"pm10": 31})],
    ),
    "US EPA Air Quality System, prepared files": (
        "Site Num,POC,Datum,Parameter Name,Date Local,Time Local,Date GMT,Time GMT,"
        "Sample Measurement,Units of Measure\n"
        "0023,1,WGS84,Ozone,2022-06-09,21:00,2022-06-10,03:00,0.041,Parts per million\n",
        [("0023", "2022-06-09 21:00", {"o3": 41})],
    ),
    "Water Quality Portal": (
        "ActivityTypeCode,MonitoringLocationIdentifier,ActivityStartDate,ActivityStartTime/Time,"
        "CharacteristicName,ResultSampleFractionText,ResultDetectionConditionText,"
        "ResultMeasureValue,ResultMeasure/MeasureUnitCode,"
        "DetectionQuantitationLimitMeasure/MeasureValue,"
        "DetectionQuantitationLimitMeasure/MeasureUnitCode\n"
        "Sample,W-1,2022-06-09,08:30:00,Phosphorus,Total,,140,ug/l,,\n"
        "Sample,W-1,2022-06-09,08:30:00,Phosphorus,Dissolved,,0.02,mg/l as P,,\n"
        "Sample,W-1,2022-06-09,08:30:00,Copper,Total,Not Detected,,,4,ug/L\n"
        "Sample,W-2,2022-06-09,09:30:00,Copper,Total,,0.03,mg/L,4,ug/L\n"
        "Quality Control Sample-Field Blank,W-2,2022-06-09,09:30:00,Copper,Total,,0,mg/L,,\n",
        [
            ("W-1", "2022-06-09 08:30", {"tp": 0.14, "cu": 0.002}),
            ("W-2", "2022-06-09 09:30", {"cu": 0.03}),
        ],
    ),
    "Water Quality Portal, WQX 3": (
        "Location_Identifier,Activity_StartDate,Activity_Media,Result_Characteristic,"
        "Result_MethodSpeciation,Result_Measure,Result_MeasureUnit\n"
        "W-1,2022-06-09,Water,Nitrate,as NO3,62.004,mg/L\nW-1,2022-06-09,Sediment,Zinc,,80,mg/kg\n",
        [("W-1", "2022-06-09 00:00", {"no3n": 14.007}), ("W-1", "2022-06-09 00:00", {})],
    ),
    "USGS National Water Information System": (
        '# A "comment\n' * 450 + "agency_cd\tsite_no\tdatetime\t77_00300_00003\t77_00300_00003_cd\t"
        "78_00300_00001\n5s\t15s\t20d\t14n\t10s\t14n\nUSGS\t00990099\t2022-06-09\t6.5\tA\t9\n",
        [("00990099", "2022-06-09 00:00", {"do": 6.5})],
    ),
    "Environment Agency of England": (
        "@id,sample.samplingPoint.notation,sample.samplingPoint.label,sample.sampleDateTime,"
        "determinand.label,determinand.definition,resultQualifier.notation,result,"
        "determinand.unit.label\n"
        "a,N-1,MILL WEIR,2022-06-09T11:05:00,BOD ATU,BOD : 5 Day ATU,<,3,mg/l\n"
        'b,N-1,MILL WEIR,2022-06-09T11:05:00,Oxygen Diss,"Oxygen, Dissolved as O2",,9.1,mg/l\n',
        [("MILL WEIR", "2022-06-09 11:05", {"bod5": 1.5, "do": 9.1})],
    ),
    "GEMStat": (
        "GEMS Station Number;Sample Date;Sample Time;Parameter Code;Value Flags;Value;Unit\n"
        "ZZZ9;2022-06-09;12:00;O2-Dis;;5.5;mg/l\nZZZ9;2022-06-09;12:00;Pb-Tot;<;2;µg/l\n",
        [("ZZZ9", "2022-06-09 12:00", {"do": 5.5, "pb": 0.001})],
    ),
    "Environment and Climate Change Canada": (
        "SITE_NO,DATE_TIME_HEURE,FLAG_MARQUEUR,VALUE_VALEUR,SDL_LDE,UNIT_UNITÉ,VARIABLE\n"
        "ZZ01,2022-06-09 9:05,<,4,4,µG/L,ZINC TOTAL\n"
        "ZZ01,2022-06-09 9:05,,1,1,µG/L,ZINC DISSOLVED\n"
        "ZZ01,2022-06-09 9:05,,0.3,0.01,MG/L,AMMONIA DISSOLVED\n",
        [("ZZ01", "2022-06-09 09:05", {"zn": 0.002, "nh3n": 0.3})],
    ),
    "British Columbia Environmental Monitoring System": (
        "EMS_ID,MONITORING_LOCATION,COLLECTION_START,PARAMETER,RESULT_LETTER,RESULT,UNIT\n"
        "E9,FIR CREEK,20220609073000,Coliform - Fecal,>,200,CFU/100mL\n",
        [("FIR CREEK", "2022-06-09 07:30", {"fecal_coliform": 2000})],
    ),
    "National Estuarine Research Reserve System": (
        "StationCode,isSWMP,DateTimeStamp,REP,NH4F,F_NH4F\nzzznut,P,06/09/2022 8:15,1,0.04,<0>\n",
        [("zzznut", "2022-06-09 08:15", {"nh3n": 0.04})],
    ),
}


@pytest.mark.parametrize("name", [layout.name for layout in built_in_layouts()])
def test_every_declared_layout(tmp_path, name):
    text, expected = EXPORTS[name]
    table = read(tmp_path, text)
    assert f"layout of {name}." in told(table)
    assert rows(table) == expected
    assert rows(read_table(import_tables(table).frame)) == expected


OWN = """[Our laboratory]
known by = Probe; Stoff
columns = Probe = station; Tag = date; Stoff = parameter; Menge = value
    Sauerstoff = DO; P ges. = TP (µg/L)
skip rows = Probe = Blind*
date order = day first
"""
LABORATORY = (
    "Probe;Tag;Stoff;Menge\nWehr;01.02.2022;Sauerstoff;7,5\nWehr;01.02.2022;P ges.;80\n"
    "Blindwert;01.02.2022;P ges.;1\n"
)


def test_a_user_can_declare_a_layout_beside_their_tables(tmp_path):
    saved(tmp_path, OWN, "layouts.ini", "utf-8-sig")
    expected = [("Wehr", "2022-02-01 00:00", {"do": 7.5, "tp": 0.08})]
    assert rows(read(tmp_path, LABORATORY)) == expected
    assert rows(read(tmp_path, LABORATORY, columns="P ges.=TN"))[0][2] == {"do": 7.5, "tn": 80}


@pytest.mark.parametrize(
    ("old", "new"),
    [("known by", "known"), ("= DO", "= Air"), ("day first", "any"), ("[Our laboratory]", "")],
)
def test_a_faulty_layout_is_named(tmp_path, old, new):
    saved(tmp_path, OWN.replace(old, new), "layouts.ini")
    with pytest.raises(InputError, match=r"Cannot read layouts\.ini"):
        read(tmp_path, LABORATORY)


# Samples, stations, and one variable's first value and number of values, read off each file.
REAL = {
    "PRSA_Dongsi.csv": (2999, 1, "dew_point", -21.4, 2999),
    "china_sites_20190115.csv": (35280, 1470, "pm10", 144, 30783),
    "cpcb_BWSSB.xlsx": (10051, 1, "pm25", 9.46, 7889),
    "ea_2024.csv": (1465, 1280, "bod5", 4, 58),
    "epa_aqs_daily.csv": (1499, 5, "pm25", 3.3, 1499),
    "hk_marine.csv": (386, 1, "do_sat", 114, 383),
    "nwis_rdb1.txt": (31, 1, "flow", 191, 31),
    "openaq.csv": (108, 1, "so2", 7.34, 108),
    "taiwan_fengyuan.csv": (5760, 1, "air_temp", 14, 5760),
    "ukair_dlewan.csv": (8784, 1, "no2", 15.90871, 8735),
    "ukraine_bug.csv": (2861, 22, "bod5", 2.77, 2860),
    "wqp3_results.txt": (5, 1, "conductivity", 471, 5),
    "wqp_results.txt": (5, 1, "conductivity", 1000, 5),
}


@pytest.mark.parametrize("name", REAL)
def test_real_exports(data, name):
    samples, stations, key, first, count = REAL[name]
    table = read_table(data / "exports" / name, ReadOptions(encoding="big5" * ("taiwan" in name)))
    values = table.variable(key).values
    assert (len(table), table.stations().nunique()) == (samples, stations)
    assert (values[0], np.isfinite(values).sum()) == (first, count)
    assert table.times().notna().all()
    again, once = content(read_table(import_tables(table).frame)), content(table)
    assert listed(again[key][0]) == listed(once[key][0])
    assert (again["stations"], again["times"]) == (once["stations"], once["times"])
