"""Cover rasters on different grids, brought together: a date's map, and the frequency."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from ...progress import Progress
from ...rasters.grid import Grid
from ...rasters.reading import Raster
from ...rasters.writing import TILE, create_raster
from ...threads import in_threads
from ..maps.method import Block
from ..masks.cover import FLAGGED, NODATA, observed
from ..zonal.cells import footprint

# Scenes far apart would make a grid that is huge and all but empty. Its cells are enlarged.
MAX_CELLS = 2e9


@dataclass(frozen=True)
class _Placed:
    path: Path
    shift: tuple[int, int] | None  # the column and row of its corner, if its cells line up
    bounds: tuple[float, float, float, float]  # in the mosaic's cells


class Mosaic:
    """Rasters of cover codes as one. Where they overlap, the first that saw the water counts."""

    def __init__(self, paths: Sequence[Path], grid: Grid | None = None) -> None:
        grids = [grid_of(path) for path in paths]
        self.grid = grid or common_grid(grids)
        self._parts = [
            _Placed(path, _shift(own, self.grid), footprint(own, self.grid).bounds)
            for path, own in zip(paths, grids, strict=True)
        ]

    def read(self, window: Window) -> Block:
        (top, bottom), (left, right) = window.toranges()
        cover = np.full((bottom - top, right - left), NODATA, np.uint8)
        values = None
        for part in self._parts:
            west, north, east, south = (round(edge) for edge in part.bounds)
            rows, columns = (
                (max(top, north), min(bottom, south)),
                (max(left, west), min(right, east)),
            )
            if rows[0] < rows[1] and columns[0] < columns[1]:
                layers = self._read_part(part, Window.from_slices(rows, columns))
                cells = np.s_[rows[0] - top : rows[1] - top, columns[0] - left : columns[1] - left]
                old, new = cover[cells], layers[0].astype(np.uint8, copy=False)
                is_better = ~observed(old) & (observed(new) | (new > old))
                np.copyto(old, new, where=is_better)
                if len(layers) > 1:
                    values = np.full(cover.shape, np.nan, "f4") if values is None else values
                    np.copyto(values[cells], layers[1], where=is_better)
        return Block(cover, values)

    def _read_part(self, part: _Placed, window: Window) -> np.ndarray:
        with rasterio.open(part.path) as dataset:
            if part.shift is not None:
                corner = window.col_off - part.shift[0], window.row_off - part.shift[1]
                own = Window(*corner, window.width, window.height)
                return np.asarray(dataset.read(window=own))
            grid = self.grid.part(window)
            size = {"width": grid.width, "height": grid.height}
            with WarpedVRT(dataset, crs=grid.crs, transform=grid.transform, **size) as warped:
                return np.asarray(warped.read())


def as_layers(block: Block, with_values: bool) -> np.ndarray:
    """A block as the bands that a mosaic reads."""
    if not with_values:
        return block.cover[None]
    values = np.full(block.cover.shape, np.nan) if block.values is None else block.values
    return np.array([block.cover, values], np.float32)


def grid_of(path: Path) -> Grid:
    with Raster(path) as raster:
        return raster.grid


def common_grid(grids: Sequence[Grid], within: gpd.GeoSeries | None = None) -> Grid:
    """The finest grid's cells, extended over all grids. If they differ, `within` crops it."""
    if len(set(grids)) == 1:
        return grids[0]
    base = min(grids, key=lambda grid: round(float(grid.cell_areas().mean())))
    bounds = shapely.total_bounds([footprint(grid, base) for grid in set(grids)])
    if within is not None:
        wanted = shapely.total_bounds(base.in_cells(within.to_crs(base.crs).to_numpy()))
        inner = np.r_[np.maximum(bounds, wanted)[:2], np.minimum(bounds, wanted)[2:]]
        bounds = inner if (inner[:2] < inner[2:]).all() else bounds
    corner = np.floor(bounds[:2].round(3))
    size = np.ceil(bounds[2:].round(3)) - corner
    step = math.ceil(math.sqrt(size.prod() / MAX_CELLS))
    width, height = (math.ceil(side / step) for side in size)
    (x, y), t = base.on_map(*corner)[0], base.transform
    transform = Affine(step * t.a, step * t.b, x, step * t.d, step * t.e, y)
    return Grid(height, width, transform, base.crs)


def _shift(grid: Grid, on: Grid) -> tuple[int, int] | None:
    corners = np.array([(0, 0), (grid.width, 0), (0, grid.height)])
    there = shapely.get_coordinates(on.in_cells(shapely.points(grid.on_map(*corners.T))))
    column, row = map(round, there[0])
    lines_up = grid.crs == on.crs and np.allclose(there - corners, (column, row), 0, 1e-3)
    return (column, row) if lines_up else None


def write_frequency(
    dates: Sequence[Sequence[Path]],
    path: str | Path,
    within: gpd.GeoSeries | None,
    name: str,
    progress: Progress,
) -> None:
    """Band 1 is the per cent of observed dates that were flagged, or the mean of their values.

    Band 2 is the number of those dates.
    """
    grid = common_grid([grid_of(cover) for covers in dates for cover in covers], within)
    mosaics = [Mosaic(covers, grid) for covers in dates]
    windows = list(grid.blocks(4 * TILE, 4 * TILE))

    def work(window: Window) -> np.ndarray:
        total, seen = np.zeros((2, window.height, window.width), np.float32)
        for mosaic in mosaics:
            progress.check()
            cover, values, _ = mosaic.read(window)
            total += np.uint8(100) * (cover == FLAGGED) if values is None else np.nan_to_num(values)
            seen += observed(cover)
        counts = np.where(seen > 0, seen, np.float32(np.nan))
        return np.array([total / counts, counts])

    with (
        create_raster(path, grid, "float32", np.nan, 2, interleave="band") as dataset,
        closing(in_threads(work, windows, progress)) as results,
    ):
        dataset.descriptions = name, "dates_observed"
        for window, values in zip(windows, results, strict=True):
            dataset.write(values, window=window)
