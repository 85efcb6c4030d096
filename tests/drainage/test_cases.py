"""Hand-worked landscapes, and the geodata that has bitten users of other tools."""

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from affine import Affine

from envirogauge.algorithms.errors import CancelledError, InputError
from envirogauge.algorithms.progress import Progress
from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.algorithms.watershed.drainage.routing.flow import route
from envirogauge.tests.drainage.terrain import at, dem, hills, lines, points, valley
from envirogauge.tests.helpers import UTM


def fork():
    """Two valleys side by side. The western one turns east on row 20 and joins the other."""
    z = np.hstack([valley(40, 11), valley(40, 11) - 5])
    z[20, 5:17] = np.linspace(z[20, 5], z[20, 16], 12)
    z[21:, :11] = 160 + np.arange(11, 0, -1) * 10
    return z


def same(first, second):
    return first.basins.to_wkb().equals(second.basins.to_wkb())


def test_an_outlet_one_cell_off_the_channel(tmp_path):
    result = delineate(dem(tmp_path, valley()), outlets=points((19, 11)))
    assert result.snapped.up_km2.tolist() == [20 * 21 / 100]
    assert result.snapped.snap_m.tolist() == [100]
    assert result.snapped.geometry[0].coords[0] == at(19, 10)


@pytest.mark.parametrize("row", [39, 39.5, 40.4])
def test_an_outlet_on_the_border(tmp_path, row):
    result = delineate(dem(tmp_path, valley()), outlets=points((row, 10)), min_area=0.5)
    assert result.snapped.up_km2.tolist() == result.basins.area_km2.tolist() == [8.4]


def test_basins_split_at_a_confluence(tmp_path):
    result = delineate(dem(tmp_path, fork()), min_area=1)
    assert result.basins.next_down.tolist() == [3, 3, 0]
    assert result.basins.strahler.tolist() == result.streams().strahler.tolist() == [1, 1, 2]
    west, east, stem = sorted(
        result.streams().geometry, key=lambda line: (-line.bounds[3] // 1000, line.bounds[0])
    )
    assert west.coords[-1] == east.coords[-1] == stem.coords[0]
    assert stem.coords[-1] == at(39, 16)


def test_snapping_does_not_jump_a_confluence(tmp_path):
    result = delineate(dem(tmp_path, fork()), outlets=points((19.6, 13)), min_area=1)
    assert result.snapped.geometry[0].coords[0] == at(20, 13)
    assert result.snapped.up_km2[0] < 3.5  # the stem, 300 m away, has over 4.6


def test_an_outlet_just_below_a_confluence_gets_no_sliver(tmp_path):
    result = delineate(dem(tmp_path, fork()), outlets=points((22, 16)), min_area=1)
    assert result.basins.area_km2.min() > 1


def test_points_out_of_reach_are_listed_and_get_no_basin(tmp_path):
    outlets = points((30, 10), (10, 1), (-50, 0), (30, 10), (0, 0), name=list("ABCDE"), up_km2=7)
    outlets.loc[4, "geometry"] = None
    outlets.index, warnings = [9, 8, 7, 6, 5], []
    path = dem(tmp_path, valley())
    result = delineate(path, outlets=outlets, min_area=0.5, progress=Progress(warn=warnings.append))
    assert result.unsnapped == [1, 2, 4]
    assert any("off the DEM, and so have no basin: C." in warning for warning in warnings)
    assert any("no stream in reach, and so no basin: B, E." in warning for warning in warnings)
    assert result.snapped.basin_id.fillna(0).tolist() == [1, 0, 0, 1, 0]
    assert result.snapped.doubtful.to_dict() == {9: False, 8: True, 7: True, 6: False, 5: True}
    assert result.snapped.up_km2_in.tolist() == [7] * 5
    assert len(result.basins) == 2


def test_a_point_on_a_brook_beside_a_river_is_pointed_out(tmp_path):
    outlets, warnings = points((30, 10), (30, 7), name=["river", "brook"]), []
    progress = Progress(warn=warnings.append)
    result = delineate(dem(tmp_path, valley()), outlets=outlets, min_area=0.05, progress=progress)
    assert result.snapped.up_km2.tolist() == [6.51, 0.08]
    assert any("wrong stream: brook." in warning for warning in warnings)


def test_a_station_stays_on_a_mapped_tributary_below_the_minimum_area(tmp_path):
    rivers = lines([(0, 5), (20, 5), (20, 16)], [(0, 16), (39, 16)])
    result = delineate(
        dem(tmp_path, fork()), rivers, points((10, 5)), min_area=4, snap_distance=2e3
    )
    assert result.snapped.snap_m[0] == 0
    assert result.streams().intersects(shapely.Point(at(15, 5))).any()


def test_only_what_drains_to_the_outlets(tmp_path):
    path = dem(tmp_path, valley())
    result = delineate(path, outlets=points((19, 10)), min_area=0.5, only_upstream=True)
    assert result.basins.geometry[0].equals(shapely.box(500_000, 3_398_000, 502_100, 3_400_000))
    assert result.basins.next_down.tolist() == [0]
    with pytest.raises(InputError, match="has a stream in reach"):
        delineate(path, outlets=points((19, 0)), min_area=0.5, only_upstream=True)


def test_only_basins_that_reach_the_edge_are_truncated(tmp_path):
    z = np.pad(valley(), [(3, 0), (3, 3)], "linear_ramp", end_values=-500)
    result = delineate(dem(tmp_path, z), outlets=points((22, 13)), min_area=0.5)
    assert result.basins.basin_id[~result.basins.truncated].tolist() == [result.snapped.basin_id[0]]


def test_a_channel_that_winds_through_the_whole_grid(tmp_path):
    z = np.full((401, 401), 50.0)
    z[1:-1:2, 1:-1] = z[2:-1:4, -2] = z[4:-1:4, 1] = z[1, 0] = 0
    flow = route(dem(tmp_path, z))
    assert flow.area[2, 1] == np.float32(z.size * 1e4)
    result = delineate(dem(tmp_path, z), min_area=1)
    assert result.streams().length_km.sum() > 0.1 * 199 * 398


def test_a_wide_flat_lake_in_float32(tmp_path):
    z = np.pad(np.full((301, 1500), 4000.0), 1, constant_values=4000.001)
    z[151, -1] = 3999
    flow = route(dem(tmp_path, z))
    assert delineate(dem(tmp_path, z)).basins.up_km2.max() == z.size / 100
    assert flow.area[152, -2] == pytest.approx(z.size * 1e4, rel=1e-5)
    assert flow.area[:, 750].argmax() == 152  # away from both shores


def test_d8_uses_ground_distances(tmp_path):
    """At 70° north a cell is a third as wide as it is high, so the smaller drop is steeper."""
    z = [[9, 9, 9], [9, 5, 4], [9, 3, 9]]
    for latitude, way in ((1, 2), (70, 0)):
        path = dem(tmp_path, z, cell=0.01, corner=(10, latitude), crs="EPSG:4326")
        assert route(path).directions[2, 2] == way


def test_areas_in_degrees_and_in_feet(tmp_path):
    basins = delineate(dem(tmp_path, hills(0), cell=0.01, corner=(120, 60), crs="EPSG:4326")).basins
    earth = pyproj.Geod(ellps="WGS84")
    areas = [abs(earth.geometry_area_perimeter(shape)[0]) for shape in basins.segmentize(0.01)]
    np.testing.assert_allclose(basins.area_km2 * 1e6, areas, rtol=1e-4)
    basins = delineate(dem(tmp_path, hills(0), crs="EPSG:2264")).basins
    assert basins.area_km2.sum() == pytest.approx(4200 * 30.48006**2 / 1e6)


@pytest.mark.parametrize(
    ("fill", "nodata"),
    [(np.nan, None), (np.nan, 0), (-32768, None), (-3.4e38, None), (-3.4e38, -9999), (0, 0)],
)
def test_a_collar_of_any_fill_is_as_if_it_were_not_there(tmp_path, fill, nodata):
    z, corner = np.pad(hills(3), 4, constant_values=fill), (499_600, 3_400_400)
    collared = delineate(dem(tmp_path, z, "collar.tif", corner=corner, nodata=nodata))
    assert same(collared, delineate(dem(tmp_path, hills(3))))


def test_a_gap_in_the_channel_does_not_swallow_the_river(tmp_path):
    z, warnings = valley(), []
    z[14:17, 9:12] = np.nan
    path = dem(tmp_path, z, nodata=0)
    result = delineate(path, outlets=points((39, 10)), progress=Progress(warn=warnings.append))
    assert result.snapped.up_km2[0] == pytest.approx(8.4 - 0.09)
    assert "9 cells without data" in warnings[0]


def test_storage_changes_nothing(tmp_path):
    z = np.round(hills(4))
    clean = delineate(dem(tmp_path, z))
    south_up = Affine(100, 0, 500_000, 0, 100, 3_394_000)
    assert same(clean, delineate(dem(tmp_path, z[::-1], transform=south_up)))
    packed = dem(tmp_path, 2 * (z - 100), dtype="int16", compress="lzw", blockysize=1)
    with rasterio.open(packed, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.5], [100]
    assert same(clean, delineate(packed))


def test_a_rotated_grid(tmp_path):
    turned = Affine.translation(500_000, 3_400_000) * Affine.rotation(30) * Affine.scale(100, -100)
    outlet = gpd.GeoDataFrame(geometry=[shapely.Point(turned * (11.5, 19.5))], crs=UTM)
    result = delineate(dem(tmp_path, valley(), transform=turned), outlets=outlet, min_area=0.5)
    assert result.snapped.up_km2[0] == pytest.approx(4.2)
    assert result.basins.area.tolist() == pytest.approx([4.2e6, 4.2e6])


MEANDER = [(0, 5), (10, 5), (10, 30), (25, 30), (25, 8), (39, 8)]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("course", [MEANDER, [(2, 5), *MEANDER[1:-1], (37, 8)]])
def test_a_burned_river_runs_downhill_across_a_plain(tmp_path, course, noise, backwards):
    z = 10 + noise * np.random.default_rng(0).normal(size=(40, 40))
    z += noise * np.linspace(20, 0, 40)[:, None]
    z[:8] += np.linspace(4, 0.5, 8)[:, None]
    z[:, [0, -1]] += 3
    z[-1] -= 1
    rivers = lines(course[::-1] if backwards else course)
    outlets = points((10, 15), (18, 30), (25, 20), (34, 8))
    result = delineate(dem(tmp_path, z), rivers, outlets, min_area=0.3)
    assert (result.snapped.snap_m == 0).all()
    assert result.snapped.up_km2.is_monotonic_increasing
    assert result.snapped.up_km2[3] > 0.01 * 25 * 25  # the land above and within its bends


def test_a_river_that_touches_nodata_runs_on_and_is_dug_no_deeper(tmp_path):
    z = np.tile(np.linspace(12, 10, 40)[:, None], 40)
    z[14:22, 31:] = np.nan
    z[23, 30] += 2
    path, rivers = dem(tmp_path, z), lines(MEANDER)
    result = delineate(path, rivers, points((10, 25), (25, 20)), min_area=0.3, keep_filled=True)
    assert result.basins.set_index("basin_id").up_km2[result.snapped.basin_id].diff().iloc[1] > 1
    assert result.height_range()[0] >= 10 - 20


def test_untidy_river_layers_give_the_same(tmp_path):
    path, tidy = dem(tmp_path, hills(5)), lines(MEANDER)
    parts = lines(MEANDER[:3], MEANDER[:1:-1]).geometry
    shapes = [None, shapely.LineString(), shapely.force_3d(shapely.MultiLineString(list(parts)), 9)]
    gpd.GeoDataFrame(geometry=shapes, crs=UTM).to_crs(4326).to_file(tmp_path / "rivers.gpkg")
    assert same(delineate(path, tidy), delineate(path, tmp_path / "rivers.gpkg"))
    assert not same(delineate(path, tidy), delineate(path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_area": 1, "basin_count": 5}, "not both"),
        ({"min_area": -1}, "negative"),
        ({"only_upstream": True}, "outlet layer"),
        ({"rivers": lines([(-90, 0), (-80, 5)])}, "no lines on dem.tif"),
        ({"rivers": points((3, 3))}, "no lines on dem.tif"),
        ({"rivers": lines()}, "no lines on dem.tif"),
        ({"outlets": lines(MEANDER)}, "must be one point"),
        ({"outlets": gpd.GeoDataFrame(geometry=[shapely.Point(0, 0)])}, "no coordinate"),
    ],
)
def test_bad_input_is_explained(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        delineate(dem(tmp_path, valley()), **options)


def test_bad_dems_are_explained(tmp_path):
    with pytest.raises(InputError, match="no elevations"):
        delineate(dem(tmp_path, np.full((5, 5), np.nan)))
    with pytest.raises(InputError, match="no coordinate"):
        delineate(dem(tmp_path, valley(), crs=None))
    path = dem(tmp_path, hills(0))
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="Cannot read"):
        delineate(path)


@pytest.mark.parametrize(("side", "error"), [(20_000, CancelledError), (30_000, InputError)])
def test_what_fits_in_8_gb_starts_and_the_rest_is_refused(tmp_path, monkeypatch, side, error):
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", str(0.9 * 8))
    shape, place = (side, side, 1, UTM), Affine.scale(30, -30)
    options = {"tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", *shape, place, "int16", **options).close()
    with pytest.raises(error) as raised:
        delineate(tmp_path / "a.tif", progress=Progress(is_cancelled=lambda: True))
    assert error is CancelledError or "644 million would fit" in str(raised.value)


def test_more_basins_than_fit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", "0.001")
    assert len(delineate(dem(tmp_path, hills(0))).basins) > 5
    with pytest.raises(InputError, match="Raise the minimum area"):
        delineate(dem(tmp_path, hills(0)), min_area=1e-6)


def test_the_result_has_a_short_repr_and_reports_its_notes(tmp_path):
    result = delineate(dem(tmp_path, valley()), outlets=points((-50, 0), name=["<far>"]))
    assert len(repr(result)) < 400
    assert "&lt;far&gt;" in result.report().html()


def test_a_catchment_is_cut_off_where_the_edge_crosses_it_and_not_where_it_is_a_divide(tmp_path):
    whole = np.pad(valley(), [(3, 0), (3, 3)], "linear_ramp", end_values=-500)
    for top, clipped, cut_off in [(0, None, False), (10, None, True), (10, True, False)]:
        path, outlet = dem(tmp_path, whole[top:]), points((22 - top, 13))
        result = delineate(path, outlets=outlet, min_area=0.5, clipped=clipped, only_upstream=True)
        assert result.basins.cut_off.iloc[-1] == cut_off
        assert any("edge cuts off" in note for note in result.notes) == cut_off


def test_a_coast_cuts_off_no_catchment(tmp_path):
    distance = np.hypot(*(np.indices((120, 120)) - 59.5))
    z = 300 - 4 * distance + np.random.default_rng(0).uniform(0, 15, distance.shape)
    z[distance > 55] = np.nan
    basins = delineate(dem(tmp_path, z), min_area=2).basins
    assert basins.truncated.any() and not basins.cut_off.any()


@pytest.mark.parametrize("noise", [0, 1])
def test_a_dem_that_is_all_flat_or_all_pits_needs_more_memory(tmp_path, monkeypatch, noise):
    monkeypatch.setenv("ENVIROGAUGE_MEMORY_GB", str(13 * 302**2 / 2**30))
    slope = np.add.outer(np.arange(300.0), np.arange(300.0))
    assert route(dem(tmp_path, slope)).total_area == pytest.approx(300**2 * 1e4, rel=1e-5)
    with pytest.raises(InputError, match="Clip the DEM"):
        route(dem(tmp_path, 5 + noise * np.random.default_rng(0).random((300, 300))))
