"""What holds on any DEM, however rough, flat or full of gaps."""

import heapq

import numpy as np
import pytest
import rasterio.features
import shapely
from scipy import ndimage

from envirogauge.algorithms.watershed.drainage.delineation import delineate
from envirogauge.algorithms.watershed.drainage.outlines import outline, trace_rings
from envirogauge.algorithms.watershed.drainage.routing import breaching, d8
from envirogauge.algorithms.watershed.drainage.routing import cells as layout
from envirogauge.algorithms.watershed.drainage.routing.cells import TERMINAL
from envirogauge.algorithms.watershed.drainage.routing.flow import route
from envirogauge.tests.drainage.terrain import dem, hills, lines, points


def landscape(seed):
    """Heights, and for every other seed rivers."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1 if seed % 7 == 0 else 12, 45, 2))
    z = [
        hills(seed, shape) - 200,
        rng.normal(size=shape),
        rng.integers(0, 3, shape),
        np.round(hills(seed, shape) / 15),
        np.zeros(shape),
    ][seed % 5].astype("float32")
    z += 0.5  # a level patch at 0 would be the sea
    z[rng.random(shape) < [0, 0.03, 0.35][seed % 3]] = np.nan
    z[0, 0] = 1
    paths = [[(0, 0), *rng.uniform(-3, 45, (3, 2))], rng.uniform(0, 30, (3, 2))]
    return z, lines(*paths) if seed % 2 else None


def flooded(z):
    """The textbook priority-flood, in which gaps inside the DEM are bottomless."""
    z = np.pad(z, 1, constant_values=np.nan)
    gaps, _ = ndimage.label(np.isnan(z), np.ones((3, 3)))
    seen = gaps == gaps[0, 0]
    z[np.isnan(z) & ~seen] = -np.inf
    edge = ndimage.binary_dilation(seen, np.ones((3, 3))) & ~seen
    heap = sorted((z[cell], cell) for cell in zip(*np.nonzero(edge), strict=True))
    seen |= edge
    while heap:
        level, (row, column) = heapq.heappop(heap)
        for near in ((row + i, column + j) for i in (-1, 0, 1) for j in (-1, 0, 1)):
            if not seen[near]:
                seen[near], z[near] = True, max(z[near], level)
                heapq.heappush(heap, (z[near], near))
    return z


@pytest.mark.parametrize("seed", range(60))
def test_without_breaching_the_dem_is_filled_as_by_priority_flood(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(breaching, "MAX_DIG_TO_FILL", 0)
    z, rivers = landscape(seed)
    options = {"burn_depth": 0, "keep_closed": False, "clipped": False, "keep_filled": True}
    np.testing.assert_equal(route(dem(tmp_path, z), rivers, **options).filled, flooded(z))


@pytest.mark.parametrize("seed", range(60))
def test_every_cell_drains_downhill_to_the_edge_or_a_sink(tmp_path, seed):
    z, rivers = landscape(seed)
    sinks = points((0, 0), (7, 9), (11, 3)) if seed % 4 == 0 else None
    options = {"burn_depth": 0 if seed % 4 == 1 else 20, "clipped": seed % 11 < 3 or None}
    flow = route(dem(tmp_path, z), rivers, sinks, keep_filled=True, **options)
    filled = flow.filled.ravel()
    cells = np.flatnonzero(~np.isnan(filled))
    assert (filled[flow.below(cells)] <= filled[cells]).all()
    drained = np.zeros(filled.size)
    cells = np.flatnonzero(np.pad(~np.isnan(z), 1))
    for _ in range(filled.size):
        np.add.at(drained, cells, 1e4)
        leaving = flow.directions.ravel()[cells] == TERMINAL
        assert np.isin(cells[leaving], [*flow.edge, *flow.sinks]).all()
        if not (cells := flow.below(cells[~leaving])).size:
            break
    assert not cells.size
    np.testing.assert_allclose(flow.area.ravel(), drained, atol=10)


@pytest.mark.parametrize("seed", range(60))
def test_areas_add_up_and_polygons_tile(tmp_path, seed):
    z, rivers = landscape(seed)
    outlets = points(*np.random.default_rng(seed).uniform(-2, 30, (seed % 4 * 2, 2)))
    size = [{"min_area": 0.15}, {"basin_count": 12}, {}, {"min_area": 0.01}][seed // 5 % 4]
    result = delineate(dem(tmp_path, z), rivers, outlets, keep_closed=False, **size)
    basins, land = result.basins.set_index("basin_id"), np.isfinite(z).sum() * 1e4

    assert basins.is_valid.all()
    assert basins.area.sum() == shapely.union_all(basins.geometry).area == land
    np.testing.assert_allclose(basins.area_km2, basins.area / 1e6, atol=1e-5)
    inflow = basins.groupby("next_down").up_km2.sum().reindex(basins.index, fill_value=0)
    np.testing.assert_allclose(basins.up_km2, basins.area_km2 + inflow)
    inland = basins[basins.next_down > 0]
    below = basins.loc[inland.next_down]
    assert (inland.next_down > inland.index).all()
    assert (below.strahler.to_numpy() >= inland.strahler).all()
    assert (below.truncated.to_numpy() >= inland.truncated).all()
    assert basins.truncated[basins.next_down == 0].all()

    snapped = result.snapped.dropna(subset="basin_id")
    assert basins.loc[snapped.basin_id].contains(snapped, align=False).all()
    ungauged = inland.drop(snapped.basin_id, errors="ignore")
    assert (ungauged.area_km2 >= result.min_area - 1e-5).all()
    streams = result.streams()
    np.testing.assert_allclose(streams.length_km, streams.length / 1000)
    assert (streams.up_km2.to_numpy() <= basins.up_km2[streams.basin_id] + 1e-8).all()
    assert set(inland.index) <= set(streams.basin_id)


@pytest.mark.parametrize("seed", range(30))
def test_outlines_of_noise_are_valid_and_give_their_cells_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    flow = route(dem(tmp_path, np.zeros((24, 30))))
    labels = rng.choice(
        4, (24, 30), p=[[0.25] * 4, [0.1, 0.7, 0.1, 0.1], [0, 0.5, 0.5, 0]][seed % 3]
    )
    labels[5:16, 5:16] = 1 + np.abs(np.indices((11, 11)) - 5).max(axis=0) % 2  # islands in holes
    labels[0, 0] = 3
    padded = np.pad(labels, 1).astype("int32").ravel()
    shapes = outline(flow, trace_rings(flow, padded, np.arange(4, dtype="int32")))
    assert shapely.is_valid(shapes).all()
    pairs = zip(shapes, (1, 2, 3), strict=True)
    drawn = rasterio.features.rasterize(pairs, labels.shape, transform=flow.grid.transform)
    np.testing.assert_equal(drawn, labels)


def test_threads_and_bands_change_nothing(tmp_path, monkeypatch):
    path, result = dem(tmp_path, np.round(hills(1, (150, 120)))), []
    for threads, cells in (("1", 2**20), ("4", 500)):
        monkeypatch.setenv("ENVIROGAUGE_THREADS", threads)
        monkeypatch.setattr(layout, "BAND_CELLS", cells)
        monkeypatch.setattr(d8, "AREA_CELLS", cells)
        monkeypatch.setattr(d8, "AREA_ROWS", 7)
        result.append(delineate(path).basins.to_wkb())
    assert result[0].equals(result[1])


@pytest.mark.parametrize("count", [5, 40, 400])
def test_the_wanted_count_is_met(tmp_path, count):
    basins = delineate(dem(tmp_path, hills(2, (150, 150))), basin_count=count).basins
    assert len(basins) == pytest.approx(count, abs=1, rel=0.03)
