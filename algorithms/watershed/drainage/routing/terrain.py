"""A DEM made ready for routing: its edge, gaps, sea and lakes marked, and rivers burned in."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from rasterio.windows import Window

from ....compiled import kernel
from ....errors import InputError
from ....i18n import tr
from ....limits import memory_limit, require_memory
from ....progress import Progress
from ....rasters.cache import small_cache
from ....rasters.grid import Grid
from ....rasters.reading import Raster, RasterLike
from ....threads import in_threads
from ....vectors.reading import name_of, read_features
from .cells import EDGE, OUTSIDE, RIVER, VOID, cells_where, neighbour_steps
from .lakes import has_sea, mark_lakes

BYTES_PER_CELL, FILLED_BYTES = 12, 4  # the filled DEM is a copy
MAX_CELLS = 2**30  # cell numbers and the gradients of flats are 32-bit


@dataclass(frozen=True)
class Terrain:
    """The arrays have a ring of cells around the `grid`. A cell's number indexes them flattened."""

    grid: Grid
    z: np.ndarray  # NaN outside, and minus infinity in voids
    flags: np.ndarray
    edge: np.ndarray  # the cells beside the outside
    voids: np.ndarray
    metre: float  # in the unit of `z`
    burn_depth: float  # likewise
    assumptions: list[str]  # what was inferred, in sentences

    @property
    def steps(self) -> np.ndarray:
        return neighbour_steps(self.z.shape[1])


def read_terrain(
    dem: RasterLike,
    rivers: gpd.GeoDataFrame | None,
    burn_depth: float,
    whole_lakes: bool,
    keep_filled: bool,
    progress: Progress,
) -> Terrain:
    with small_cache(), Raster(dem) as raster:
        _check_memory(raster, BYTES_PER_CELL + FILLED_BYTES * keep_filled)
        progress.step(0, tr("Reading {name}", name=raster.name))
        grid, z = _read(raster, progress)
        name, metre = raster.name, 1 / raster.height_unit()
    flags, edge, voids = _find_edge(z, grid, np.nan)
    assumptions = []
    if has_sea(z.ravel(), flags.ravel(), neighbour_steps(z.shape[1]), edge):
        flags, edge, voids = _find_edge(z, grid, 0.0)
        assumptions.append(
            tr(
                "The level area at height 0 along the edge of {name} is the sea or no data, and "
                "belongs to no basin.",
                name=name,
            )
        )
    if not edge.size:
        raise InputError(tr("{name} holds no elevations: every cell is no data.", name=name))
    if voids.size:
        assumptions.append(
            tr(
                "{name} has {count:,} {count:cell|cells} without data inside it. Water is led "
                "through {count:it|them}, and {count:it belongs|they belong} to no basin.",
                name=name,
                count=voids.size,
            )
        )
    heights, marks = z.ravel(), flags.ravel()
    if whole_lakes:
        mark_lakes(heights, marks, neighbour_steps(z.shape[1]))
    depth = 0 if rivers is None else burn_depth * metre
    if rivers is not None:
        bed = np.unique(river_cells(rivers, grid)[0])
        bed = bed[marks[bed] & OUTSIDE == 0]
        if not bed.size:
            raise InputError(
                tr(
                    "{rivers} has no lines on {dem}. Check the coordinate reference system of "
                    "both.",
                    rivers=name_of(rivers),
                    dem=name,
                )
            )
        marks[bed] |= RIVER
        heights[bed] -= depth
    heights[voids] = -np.inf
    return Terrain(grid, z, flags, edge, voids, metre, depth, assumptions)


def _check_memory(raster: Raster, cell_bytes: int) -> None:
    cells = (raster.grid.height + 2) * (raster.grid.width + 2)
    remedy = tr(
        "{name} has {cells:,.0f} million cells, and {limit:,.0f} million would fit. "
        "Clip it to the watershed, or resample it to larger cells.",
        name=raster.name,
        cells=cells / 1e6,
        limit=min(MAX_CELLS, memory_limit() / cell_bytes) / 1e6,
    )
    require_memory(cells * cell_bytes, remedy)
    if cells > MAX_CELLS:
        raise InputError(remedy)


def _read(raster: Raster, progress: Progress) -> tuple[Grid, np.ndarray]:
    """The heights in a ring of NaN. South-up grids are turned over, so that ties break alike."""
    grid = raster.grid
    z = np.empty((grid.height + 2, grid.width + 2), np.float32)
    z[[0, -1]] = z[:, [0, -1]] = np.nan
    inner = z[1:-1, 1:-1]
    if grid.transform.e > 0:
        inner = inner[::-1]
        grid = grid.turned_over()

    def read(window: Window) -> None:
        inner[window.toslices()] = raster.read(window)

    list(in_threads(read, grid.blocks(raster.rows_at_once(grid.width)), progress))
    return grid, z


def _find_edge(z: np.ndarray, grid: Grid, sea: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The flags, the cells on the DEM's outer edge, and the cells of the gaps that it encloses.

    Cells at the height of the `sea` that are connected to the outside become part of it.
    """
    flags = np.zeros(z.shape, np.uint8)
    _mark_outside(z.ravel(), flags.ravel(), z.shape[1], sea, np.empty(z.size // 2 + 1, "2i4"))
    voids = cells_where(lambda rows: np.isnan(z[rows]) & (flags[rows] == 0), grid)
    flags.ravel()[voids] = VOID
    return flags, cells_where(lambda rows: flags[rows] == EDGE, grid).astype(int), voids


def river_cells(rivers: gpd.GeoDataFrame, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The cells that the lines run through, whichever way they were drawn, and each one's row."""
    parts, rows = shapely.get_parts(
        read_features(rivers, grid.crs).geometry.to_numpy(), return_index=True
    )
    parts, within = shapely.get_parts(parts, return_index=True)  # a collection may hold multiparts
    lines, size = grid.in_cells(parts), np.array([grid.width, grid.height]) + 2
    lines[(shapely.get_dimensions(lines) != 1) | ~(shapely.length(lines) > 0)] = None
    lines = shapely.segmentize(shapely.normalize(shapely.clip_by_rect(lines, -1, -1, *size)), 0.999)
    points, line_of = shapely.get_coordinates(lines, return_index=True)
    cells = np.minimum(np.floor(points).astype(int) + 1, size - 1) @ [1, size[0]]
    return cells, rows[within][line_of]


@kernel
def _mark_outside(
    z: np.ndarray, flags: np.ndarray, width: int, sea: float, runs: np.ndarray
) -> None:
    """Spread OUTSIDE from the ring through runs of blank cells, and mark the EDGE beside them."""

    def is_blank(cell: int) -> bool:
        return bool(np.isnan(z[np.uint64(cell)]) | (z[np.uint64(cell)] == sea))

    def claim(start: int) -> tuple[int, int]:
        """Mark the run at `start`, and give its first cell and the one after its last."""
        first = end = start
        while first > 0 and is_blank(first - 1):
            first -= 1
        while end < z.size and is_blank(end):
            end += 1
        flags[max(first - 1, 0)] = flags[min(end, z.size - 1)] = EDGE
        for cell in range(np.uint64(first), np.uint64(end)):
            flags[cell], z[cell] = OUTSIDE, np.nan
        return first, end

    runs[0, 0], runs[0, 1] = claim(0)
    waiting = 1
    while waiting:
        waiting -= 1
        first, end = runs[waiting, 0], runs[waiting, 1]
        for shift in (-width, width):
            near, stop = max(first - 1 + shift, 0), min(end + 1 + shift, z.size)
            while near < stop:
                if flags[np.uint64(near)] == OUTSIDE:
                    near += 1
                elif is_blank(near):
                    runs[waiting, 0], runs[waiting, 1] = _, near = claim(near)
                    waiting += 1
                else:
                    flags[np.uint64(near)] = EDGE
                    near += 1
