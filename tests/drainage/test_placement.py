"""Stations on the right stream, or marked as doubtful."""

import numpy as np
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.scripts.headless import run
from envirogauge.tests.drainage.terrain import dem, hills, lines, points, valley

BETWEEN = 59, 41.6  # 160 m from the river, and 240 m from the brook


@pytest.fixture
def pair(tmp_path):
    """A river down column 40 and a brook down column 44, with 25.8 and 3 km² on row 59."""
    rows, columns = np.indices((80, 48))
    across = np.minimum(np.abs(columns - 40), np.abs(columns - 44) + 0.1)
    return dem(tmp_path, 200 + 10 * across - 0.5 * rows)


def test_a_station_between_two_streams_is_doubtful_and_heads_the_table(pair):
    result = delineate(pair, outlets=points((20, 39.7), BETWEEN, name=["clear", "<between>"]))
    assert result.snapped.doubtful.tolist() == [False, True]
    assert result.snapped.doubt[1] == "Another stream is close"
    assert result.placements.table.rival_km2[1] == pytest.approx(3, rel=0.05)
    page = result.report().html()
    assert page.index("&lt;between&gt;") < page.index(">clear<")


@pytest.mark.parametrize(
    ("field", "areas"), [("area", [3.1, 26, None]), ("面积(ha)", ["310", "2,600", "--"])]
)
def test_a_known_area_chooses_the_stream(pair, field, areas):
    sites = points(*[BETWEEN] * 3, **{field: areas})
    snapped = delineate(pair, outlets=sites, area_field=field).snapped
    assert snapped.up_km2.tolist() == pytest.approx([3, 25.8, 25.8])
    assert snapped.doubtful.tolist() == [False, False, True]


def test_areas_that_fit_no_stream_are_doubtful(pair):
    result = delineate(pair, outlets=points(BETWEEN, km2=[2580]), area_field="km2")
    assert result.snapped.doubt[0] == "Differs from the known area"
    assert any("Check that they are in km²" in note for note in result.notes)
    with pytest.raises(InputError, match=r"no areas in name.*\(area_field\)"):
        delineate(pair, outlets=points(BETWEEN, name=["A"]), area_field="name")


@pytest.mark.parametrize(
    ("header", "ours", "theirs"),
    [
        ("所在河流", ["苕溪干流", "小溪 ", "运河"], ["苕溪", "小溪"]),
        ("river", ["River Ash", "mill brook", "Canal"], ["ASH", "Mill Brook"]),
    ],
)
def test_a_river_name_chooses_the_stream(pair, header, ours, theirs):
    rivers = lines([(0, 40), (79, 40)], [(0, 44), (79, 44)]).assign(kind="river", NAME=theirs)
    sites = points((59, 43), (59, 41), BETWEEN, **{header: ours})
    snapped = delineate(pair, rivers, sites).snapped
    assert snapped.up_km2.tolist() == pytest.approx([25.8, 3, 25.8])
    assert snapped.doubtful.tolist() == [False, False, True]


def test_placements_depend_neither_on_the_extent_nor_on_the_basin_count(tmp_path):
    sites = points(*np.random.default_rng(0).uniform(5, 55, (30, 2)))
    wide = np.full((600, 700), np.nan)
    wide[:60, :70], wide[100:, 100:] = hills(0), valley(500, 600) + 900
    small, large = dem(tmp_path, hills(0)), dem(tmp_path, wide, "wide.tif")
    results = [
        delineate(path, outlets=sites, basin_count=count, keep_closed=False).snapped
        for path, count in ((small, None), (small, 3), (large, None), (large, 3000))
    ]
    assert len({tuple(result.geometry.to_wkb()) for result in results}) == 1
    assert results[0].basin_id.count() > 20


def test_a_dem_too_coarse_for_the_catchments_is_said_to_be(tmp_path):
    path, site = dem(tmp_path, valley(8, 5), cell=1000), points((14.5, 24.5))
    result = delineate(path, outlets=site)
    assert (result.snapped.up_km2[0], result.snapped.doubtful[0]) == (10, True)
    assert "too coarse: with cells of 1,000 m" in result.report().html()


def test_areas_from_a_gbk_table_through_processing(pair, tmp_path):
    site = points(BETWEEN).to_crs(4326).geometry[0]
    text = f"断面名称,经度,纬度,集水面积\n平望,{site.x},{site.y},3.1\n"
    (tmp_path / "sites.csv").write_text(text, "gbk")
    outputs = {key: tmp_path / f"{key}.gpkg" for key in ("OUTPUT", "SNAPPED")}
    inputs = {"DEM": pair, "OUTLETS": tmp_path / "sites.csv", "AREA_FIELD": "集水面积"}
    run("delineate", REPORT=tmp_path / "report.html", **inputs, **outputs)
    assert read_features(outputs["SNAPPED"])[["up_km2", "doubtful"]].values.tolist() == [[3, False]]
    assert "平望" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_stations_off_the_dem_are_named_so_and_add_no_basins(tmp_path):
    rows = np.indices((600, 600))[0]
    path = dem(tmp_path, 900 - rows + np.random.default_rng(0).uniform(0, 30, rows.shape))
    alone = delineate(path, outlets=points((100, 100)))
    result = delineate(path, outlets=points((100, 100), *[(-50, 900 + k) for k in range(400)]))
    assert set(result.snapped.doubt[1:]) == {"Off the DEM"}
    assert result.min_area == alone.min_area
    assert "Another 400 lie off the DEM." in result.placements.summary
    assert any("lie off the DEM, and so have no basin" in note for note in result.notes)
    assert not any("no stream in reach" in note for note in result.notes)


def test_a_station_on_a_diagonal_channel_is_not_drawn_to_a_nearer_cell_centre(tmp_path):
    """Two rivers run south-east a cell apart. The point is on the first, at a cell's corner."""
    rows, columns = np.indices((90, 70))
    across = columns - rows
    z = 500 - (rows + columns) + 10.0 * np.where(across > 0, across - 1, -across)
    site = points((60.45, 60.45), (60.4, 60.55))
    snapped = delineate(dem(tmp_path, z), outlets=site, keep_closed=False).snapped
    assert snapped.basin_id[0] == snapped.basin_id[1]


def test_a_brook_is_a_weaker_rival_in_a_network_of_main_rivers(pair):
    site = 59, 41.3  # 130 m from the river, and 270 m from the brook
    on_river, on_brook = ([(row, column) for row in range(25, 75, 2)] for column in (40, 44))
    among_rivers, among_brooks = (
        delineate(pair, outlets=points(site, *others)).snapped.iloc[0]
        for others in (on_river, on_brook)
    )
    assert among_rivers.up_km2 == among_brooks.up_km2 == pytest.approx(25.8)
    assert (among_rivers.doubtful, among_brooks.doubtful) == (False, True)


def test_a_table_of_samples_counts_each_station_once(tmp_path):
    ground, places, warnings = dem(tmp_path, hills(0)), [(20, 20), (30, 40)], []
    once = delineate(ground, outlets=points(*places, station=["A", "B"]))
    samples = points(*places * 200, station=["A", "B"] * 200)
    often = delineate(ground, outlets=samples, progress=Progress(warn=warnings.append))
    assert often.placements.summary == once.placements.summary
    assert len(often.basins) == len(once.basins) and len(often.snapped) == 400
    assert not any("A, A" in line or "A, B, A" in line for line in warnings)


def test_an_area_is_not_asked_of_a_station_that_has_one(pair):
    outlets = points(BETWEEN, BETWEEN, name=["with", "without"], area=[9, None])
    asked, told = delineate(pair, outlets=outlets, area_field="area").placements.warnings()[-2:]
    assert "stream: without. Known drainage areas" in asked and "known areas: with." in told
