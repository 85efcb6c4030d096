"""Level lakes, which flow routing alone would cut into strips."""

import numpy as np
import pytest
import shapely
from scipy import ndimage

from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.tests.drainage.terrain import at, dem, lines, points
from envirogauge.tests.helpers import stored

WATER = shapely.Point(at(40, 40)).buffer(1800)


def bowl(sill=0.0):
    """A round lake among gullied slopes, with a gorge to the east. Filling raises it to `sill`."""
    rows, columns = np.indices((81, 101)) - 40
    rise = np.maximum(np.hypot(rows, columns) - 20, 0)
    z = rise * (1 + 0.2 * np.cos(14 * np.arctan2(rows, columns)))
    z[40, 61:] = sill - 0.01 * np.arange(40)
    z[40, 60] = 0
    return z


def on_water(layer):
    return layer[layer.intersects(WATER)]


@pytest.mark.parametrize("sill", [0, 3])
@pytest.mark.parametrize("rivers", [None, lines([(40, 5), (40, 101)])])
def test_a_lake_is_one_basin_into_which_its_streams_drain(tmp_path, sill, rivers):
    path = dem(tmp_path, bowl(sill))
    result = delineate(path, rivers, min_area=0.5)
    [lake] = on_water(result.basins).itertuples()
    assert (result.basins.next_down == lake.basin_id).sum() >= 10
    assert result.basins.area_km2.sum() == pytest.approx(81.81)
    streams = result.streams()
    assert on_water(streams).in_lake.all()
    assert not streams[streams.intersects(shapely.Point(at(40, 90)))].in_lake.any()
    assert len(on_water(delineate(path, rivers, min_area=0.5, whole_lakes=False).basins)) > 5


def test_a_station_on_a_lake_keeps_its_upstream_area(tmp_path):
    path, site = dem(tmp_path, bowl()), points((40, 45))
    whole, cut = (delineate(path, None, site, min_area=0.5, whole_lakes=w) for w in (True, False))
    assert whole.snapped.up_km2[0] == cut.snapped.up_km2[0] > 0.5


@pytest.mark.parametrize("z", [np.zeros((60, 60)), np.indices((60, 60))[0] // 10])
def test_plains_and_terraces_are_no_lakes(tmp_path, z):
    assert not delineate(dem(tmp_path, z), basin_count=30).streams().in_lake.any()


@pytest.mark.parametrize("filled", [True, False])
def test_a_branching_flat_is_a_reservoir_unless_the_dem_was_filled(tmp_path, filled):
    rows, columns = np.indices((80, 61))
    water = (rows > 8) & (
        (np.abs(columns - 30) < 2) | ((rows % 10 < 2) & (np.abs(columns - 30) < 25))
    )
    water[72:, :30] = water[72:, 31:] = False
    z = 100 + 5 * ndimage.distance_transform_edt(~water)
    if not filled:
        z[2:6:3, 2::4] -= 20  # the pits that every unfilled DEM has
    assert delineate(dem(tmp_path, z), min_area=0.5).streams().in_lake.any() != filled


def test_streams_join_along_the_middle_of_a_level_valley_floor(tmp_path):
    rows, columns = np.indices((120, 150))
    floor = (np.abs(columns - rows - 15) < 12) & (rows > 5) & (rows < 112)
    floor[112:, 126] = True  # the gorge by which it drains
    z = 100 + 5 * ndimage.distance_transform_edt(~floor)
    delineate(dem(tmp_path, z)).write_accumulation(tmp_path / "km2.tif")
    [km2] = stored(tmp_path / "km2.tif")
    for row in range(40, 95, 5):
        across = km2[row] * floor[row]
        assert abs(across.argmax() - row - 15) <= 1
        assert across[np.abs(columns[0] - row - 15) > 1].max() < 0.1 * across.max()
