"""Tracing a section upstream, on a river of squares that can be worked by hand."""

from itertools import combinations

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from shapely import Point, box

import envirogauge as eg
from envirogauge.algorithms.reports import charts
from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.scripts.headless import run
from envirogauge.tests.drainage.terrain import dem, points, valley
from envirogauge.tests.helpers import UTM

# Squares of 1 km². 1 to 6 run east; 7 is a tributary of 4, and 8 drains elsewhere.
CORNERS = [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (3, 1), (0, 1)]
BASINS = gpd.GeoDataFrame(
    {"basin_id": range(1, 9), "next_down": [2, 3, 4, 5, 6, 0, 4, 0], "area_km2": 1.0},
    geometry=[
        box(5e5 + 1e3 * x, 3e6 + 1e3 * y, 5e5 + 1e3 * (x + 1), 3e6 + 1e3 * (y + 1))
        for x, y in CORNERS
    ],
    crs=UTM,
)
HOMES = {"top": 1, "mill": 3, "town": 4, "brook": 7, "bridge": 5, "mouth": 6, "other": 8}
SITES = gpd.GeoDataFrame(
    {"station": list(HOMES), "basin_id": list(HOMES.values())},
    geometry=BASINS.centroid[[basin - 1 for basin in HOMES.values()]].array,
)


def records(column="TP (mg/L)", **levels):
    """A year of samples with a season that all stations share."""
    season = 1 + 0.5 * np.sin(np.arange(12) * np.pi / 6)
    dates = pd.date_range("2021-01-01", periods=12, freq="MS")
    return pd.concat(
        pd.DataFrame({"station": name, "date": dates, column: levels.get(name, 0.1) * season})
        for name in HOMES
    )


def test_the_stations_above_in_order_and_the_reach_of_the_jump():
    outfalls = gpd.GeoDataFrame(
        {"name": ["<dye>", "farm", "far"]}, geometry=BASINS.centroid[[1, 4, 5]].array
    ).to_crs(4326)
    table = records(mill=0.5, town=0.4, bridge=0.35, mouth=9, other=9)
    trace = eg.trace_upstream(table, BASINS, "bridge", stations=SITES, sources=outfalls)
    stations, reaches = trace.stations, trace.reaches.set_index("station")
    assert stations.station[0] == "bridge"
    assert dict(zip(stations.station[1:], stations.next_down[1:], strict=True)) == {
        "town": "bridge",
        "mill": "town",
        "brook": "town",
        "top": "mill",
    }
    assert stations.dist_km.tolist() == pytest.approx([0, 1, 2, 2, 4], abs=0.01)
    assert set(stations.station[stations.main_stem]) == {"bridge", "town", "mill", "top"}
    mill = reaches.loc["mill"]
    assert (mill["rank"], mill.above, mill.area_km2, mill.sources) == (1, "top", 2, "<dye>")
    assert (mill.jump, mill.effect) == pytest.approx((0.4, 0.4 * 3 / 6))
    assert reaches.loc["town", "jump"] == pytest.approx(0)  # (3 x 0.5 + 0.1) / 4 flows in
    assert trace.sources["name"].tolist() == ["<dye>", "farm"]
    assert "from top down to mill" in trace.verdict and "12 of 12 months" in trace.verdict
    assert "&lt;dye&gt;" in trace.report().html()


def test_yearly_records_are_compared_in_years():
    table = records(mill=0.5)
    table["year"] = 2000 + table.pop("date").dt.month
    assert "12 of 12 years" in eg.trace_upstream(table, BASINS, "town", stations=SITES).verdict


def test_a_dirty_tributary_is_blamed_and_not_the_reach_that_it_joins():
    table = records(brook=1.3, town=0.4, bridge=0.4)
    assert "land above brook" in eg.trace_upstream(table, BASINS, "bridge", stations=SITES).verdict


def test_the_worst_indicator_is_traced_and_less_oxygen_is_worse():
    table = records()
    table["DO (mg/L)"] = np.where(table.station.isin(["town", "bridge"]), 3, 8)
    trace = eg.trace_upstream(table, BASINS, " Bridge", stations=SITES)
    assert (trace.variable.key, trace.limit) == ("do", 5)
    assert trace.reaches.loc[0, ["station", "jump"]].tolist() == ["town", -5]


@pytest.mark.parametrize("stated", [np.nan, 0, "1,0", [1, None, 1, None, 1, 1, 1, 1]])
def test_a_basin_without_a_usable_area_has_that_of_its_polygon(stated):
    basins = BASINS.assign(area_km2=stated)
    first = eg.trace_upstream(records(mill=0.5), basins, "bridge", stations=SITES).reaches.iloc[0]
    assert first.station == "mill"
    assert (first.area_km2, first.effect) == pytest.approx((2, 0.4 * 3 / 6), rel=0.01)


def test_less_transparency_is_worse():
    table = records("Secchi depth (m)", top=2, mill=2, brook=2, town=0.5, bridge=0.6)
    assert eg.trace_upstream(table, BASINS, "bridge", stations=SITES).reaches.station[0] == "town"


def test_stations_sampled_in_different_seasons_are_compared_in_the_same_months():
    table = records().query("station != 'mill' or date < '2021-06-01'")
    trace = eg.trace_upstream(table, BASINS, "mill", stations=SITES)
    assert trace.reaches.set_index("station").jump["mill"] == 0
    assert "worse in no reach" in trace.verdict


def test_a_period_and_a_single_month_that_proves_nothing():
    table = records()
    table.loc[(table.station == "town") & (table.date == "2021-07-01"), "TP (mg/L)"] = 2
    trace = eg.trace_upstream(
        table, BASINS, "town", stations=SITES, start="2021年7月", end="2021-07"
    )
    assert trace.reaches.loc[0, ["inflow", "outflow"]].tolist() == pytest.approx([0.1, 2])
    assert not trace.is_clear


def test_noise_is_seldom_called_clear():
    rng, table = np.random.default_rng(0), records()
    noisy = (table.assign(**{"TP (mg/L)": rng.lognormal(-2, 0.3, len(table))}) for _ in range(20))
    assert sum(eg.trace_upstream(t, BASINS, "bridge", stations=SITES).is_clear for t in noisy) <= 1


@pytest.mark.parametrize(
    ("station", "options", "message"),
    [
        ("brid", {}, r"no single station “brid” \(station\).*bridge"),
        ("top", {}, "No station with values lies above top"),
        ("town", {"start": "2022"}, "no usable values in this period"),
        ("town", {"start": "spring"}, "is no date"),
        ("town", {"basins": BASINS.drop(columns="next_down")}, "does not say how its basins drain"),
        ("town", {"stations": None}, "has no locations"),
        ("town", {"stations": SITES.assign(basin_id=[1, 3, None, 7, 5, 6, 8])}, "in none of the"),
    ],
)
def test_bad_input_is_explained(station, options, message):
    with pytest.raises(eg.InputError, match=message):
        eg.trace_upstream(
            records(), station=station, **{"basins": BASINS, "stations": SITES} | options
        )


@pytest.mark.parametrize("snapped", [True, False])
def test_from_delineated_basins_through_processing(tmp_path, snapped):
    sites = points((9.6, 10.4), (19.8, 10), (29, 9.6), 断面名称=["上游", "中游", "下游"])
    sites.to_file(tmp_path / "sites.gpkg")
    outputs = {"OUTPUT": tmp_path / "basins.gpkg", "SNAPPED": tmp_path / "snapped.gpkg"}
    run("delineate", DEM=dem(tmp_path, valley()), OUTLETS=tmp_path / "sites.gpkg", **outputs)
    text = "断面名称,氨氮(mg/L),总磷(mg/L)\n上游,0.2,0.1\n中游,1.8,0.1\n下游,1.5,0.1\n"
    (tmp_path / "records.csv").write_text(text, "gbk")
    found = run(
        "traceupstream",
        INPUT=tmp_path / "records.csv",
        BASINS=outputs["OUTPUT"],
        STATIONS=tmp_path / ("snapped.gpkg" if snapped else "sites.gpkg"),
        STATION="下游",
        **{key: tmp_path / f"{key}.gpkg" for key in ("OUTPUT", "REACHES")},
    )
    stations, reaches = read_features(found["OUTPUT"]), read_features(found["REACHES"])
    assert stations[["station", "nh3n"]].values.tolist() == [
        ["下游", 1.5],
        ["中游", 1.8],
        ["上游", 0.2],
    ]
    assert reaches.loc[0, ["station", "above", "area_km2"]].tolist() == ["中游", "上游", 2.1]
    assert reaches.contains(Point(501_000, 3_398_500)).tolist() == [True, False, False]


def test_the_fields_of_snapped_outlets_are_not_taken_for_indicators():
    sites = SITES.assign(up_km2=np.arange(7.0), snap_m=np.arange(7.0) * 3)
    trace = eg.trace_upstream(records("DOC (mg/L)", mill=3), BASINS, "town", stations=sites)
    assert trace.variable.key == "doc"


def test_a_doubtful_section_with_nothing_above_is_said_to_be_doubtful():
    with pytest.raises(eg.InputError, match="wrong stream"):
        eg.trace_upstream(records(), BASINS, "brook", stations=SITES.assign(doubtful=True))


def test_the_names_of_close_stations_do_not_overlap_on_the_map_or_the_profile(monkeypatch):
    charted, as_svg = [], charts.as_svg

    def measured(figure):
        figure.draw_without_rendering()
        names = [text for text in figure.axes[0].texts if text.get_text() in HOMES]
        charted.append([Text.get_window_extent(name) for name in names])
        return as_svg(figure)

    monkeypatch.setattr(charts, "as_svg", measured)
    sites = SITES.copy()
    sites.loc[1:3, "geometry"] = [Point(503_000 + x, 3_000_990) for x in (-10, 10, 20)]
    eg.trace_upstream(records(bridge=0.5), BASINS, "bridge", stations=sites).report().html()
    assert [len(boxes) for boxes in charted] == [5, 5]
    assert not any(a.overlaps(b) for boxes in charted for a, b in combinations(boxes, 2))
