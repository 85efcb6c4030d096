"""From a DEM to flow directions and upstream areas: the steps in their order."""

from dataclasses import dataclass, replace
from functools import cached_property

import geopandas as gpd
import numpy as np

from ....compiled import kernel
from ....i18n import mark, tr
from ....limits import release_memory, require_memory
from ....progress import SILENT, Progress
from ....rasters.grid import Grid
from ....rasters.reading import RasterLike
from ....threads import thread_count
from .breaching import breach
from .cells import EDGE, TERMINAL, cells_where, in_bands, neighbour_steps
from .d8 import steepest_descent, upstream_area
from .exits import edge_exits, survey_edge
from .flats import drain_flats
from .pits import Passes, Pits, find_passes, find_pits
from .sinks import closed_basins, place_sinks
from .spills import Flooding, Spills, find_spills, lead_out
from .terrain import FILLED_BYTES, Terrain, read_terrain

BURN_DEPTH = 20.0
# With its passes, and more in each thread. A noisy DEM can have a pit in every nine cells.
PIT_BYTES, THREAD_BYTES = 150, 8
CLIPPED = mark(
    "The DEM's edge is a divide, so the DEM was taken to be clipped to a watershed (CLIPPED). Its "
    "water is kept from leaking over the edge on the way to the outlet."
)
CLOSED = mark(
    "Closed basins have no outlet (KEEP_CLOSED, SINKS). There are {count:,}, of {area:,.1f} km² in "
    "all; the largest ends at x {x:.8g}, y {y:.8g}."
)


@dataclass(frozen=True)
class Flow:
    """The arrays have a ring of cells around the `grid`. A `cell` indexes them flattened."""

    grid: Grid
    filled: np.ndarray | None  # the heights that the water follows
    flags: np.ndarray
    directions: np.ndarray
    area: np.ndarray  # the square metres that drain through each cell, in 32 bits
    edge: np.ndarray  # the cells beside the outside
    voids: np.ndarray
    sinks: np.ndarray  # the cells at which closed basins end
    cut: np.ndarray  # the cells of the edge where it is neither divide nor coast
    assumptions: tuple[str, ...] = ()  # what was inferred from the DEM, in sentences

    @property
    def steps(self) -> np.ndarray:
        return neighbour_steps(self.directions.shape[1])

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if isinstance(part, np.ndarray))

    @cached_property
    def mouths(self) -> np.ndarray:
        """The cells at which the water leaves the DEM or ends."""
        return cells_where(lambda rows: self.directions[rows] == TERMINAL, self.grid)

    @property
    def inlets(self) -> np.ndarray:
        """The cells of the edge over which water from beyond the DEM would run into it."""
        below = self.below(self.edge)
        turns_in = self.flags.take(below) & EDGE == 0
        # Water may first run along the edge. Each pass follows it twice as far.
        last = np.searchsorted(self.edge, np.where(turns_in, self.edge, below))
        while not np.array_equal(further := last[last], last):
            last = further
        return np.asarray(self.cut[turns_in[last[np.searchsorted(self.edge, self.cut)]]])

    @property
    def total_area(self) -> float:
        return float(self.area.ravel()[self.mouths].sum(dtype=float))

    def below(self, cells: np.ndarray) -> np.ndarray:
        """The cells that these drain into; themselves at a mouth."""
        return np.asarray(cells + self.steps[self.directions.ravel()[cells]])

    def locate(self, cells: np.ndarray, within: float = 0.5) -> np.ndarray:
        """The x and y of the cells' centres, or with `within=0` of their first corners."""
        rows, columns = np.divmod(cells, self.directions.shape[1])
        return self.grid.on_map(columns - 1 + within, rows - 1 + within)


def route(
    dem: RasterLike,
    rivers: gpd.GeoDataFrame | None = None,
    sinks: gpd.GeoDataFrame | None = None,
    *,
    burn_depth: float = BURN_DEPTH,
    whole_lakes: bool = True,
    keep_closed: bool = True,
    clipped: bool | None = None,
    keep_filled: bool = False,
    progress: Progress = SILENT,
) -> Flow:
    """Find where every cell of the DEM drains. The arguments are those of `delineate`."""
    terrain = read_terrain(
        dem, rivers, burn_depth, whole_lakes, keep_filled, progress.part(0, 0.15)
    )
    grid = terrain.grid
    progress.step(0.15, tr("Finding flow directions"))
    directions = steepest_descent(grid, terrain.z, terrain.flags)
    named = place_sinks(terrain, directions, sinks, progress)
    pits = find_pits(terrain, directions, named)
    _check_memory(terrain, pits, keep_filled)
    progress.step(0.3)
    assumptions = list(terrain.assumptions)
    is_divide, cut = survey_edge(terrain)
    if clipped is None and is_divide:
        clipped = True
        assumptions.append(tr(CLIPPED))
    cut = cut[:0] if clipped else cut
    passes = edge_exits(terrain, pits, False)
    passes.extend(Passes.sinks(pits.of_sinks, named), *find_passes(terrain, pits))
    release_memory()
    progress.step(0.4, tr("Breaching and filling depressions"))
    spills = _resolve(terrain, directions, pits, passes, keep_closed, clipped, progress)
    progress.step(0.7)

    lead_out(terrain, directions, pits, passes, spills)
    ends = np.unique(passes.cells[passes.heights == -np.inf])
    directions.ravel()[ends] = TERMINAL
    filled = _fill(terrain, pits, spills) if keep_filled else None
    del passes
    release_memory()
    drain_flats(terrain, directions, pits, spills, progress.part(0.75, 0.85))
    del pits, spills
    if filled is not None:
        _cut(filled.ravel(), directions.ravel(), terrain.steps)
    area = terrain.z  # whose memory is free now
    upstream_area(grid, directions, terrain.voids, area)
    release_memory()
    progress.step(1)
    flow = Flow(
        grid, filled, terrain.flags, directions, area, terrain.edge, terrain.voids, ends, cut
    )
    if ends.size:
        km2 = area.ravel()[ends] / 1e6
        [[x, y]] = flow.locate(ends[[km2.argmax()]])
        assumptions.append(tr(CLOSED, count=ends.size, area=km2.sum(), x=x, y=y))
    for assumption in assumptions:
        progress.warn(assumption)
    return replace(flow, assumptions=tuple(assumptions))


def _check_memory(terrain: Terrain, pits: Pits, keep_filled: bool) -> None:
    """Refuse a DEM whose pits, or whose largest flat, would not fit beside its grids."""
    cells = terrain.z.size
    held = 6 * cells + pits.labels.nbytes + terrain.voids.nbytes
    graph = (PIT_BYTES + THREAD_BYTES * thread_count()) * pits.cells.size
    flats = 2 * cells + 9 * int(pits.sizes.max())
    remedy = tr("Clip the DEM to the watershed, or resample it to larger cells.")
    require_memory(held + FILLED_BYTES * keep_filled * cells + max(graph, flats), remedy, held)


def _resolve(
    terrain: Terrain,
    directions: np.ndarray,
    pits: Pits,
    passes: Passes,
    keep_closed: bool,
    clipped: bool | None,
    progress: Progress,
) -> Spills:
    """Give every pit a way out: none for a closed basin, else by breaching, else by filling."""
    # This is where memory peaks, so each array goes as soon as it can.
    spills = find_spills(pits, passes)
    flooding = Flooding(terrain, pits, spills)
    while keep_closed:  # a closed basin may hold others
        bottoms = closed_basins(terrain, directions, pits, passes, spills, flooding)
        if not bottoms.size:
            break
        progress.check()
        is_inside = spills.close(pits, passes, bottoms)
        flooding.update(terrain, pits, spills, is_inside)
        release_memory()
    if clipped:
        del spills, flooding
        passes.heights[: terrain.edge.size] = edge_exits(terrain, pits, True).heights
        spills = find_spills(pits, passes)
        flooding = Flooding(terrain, pits, spills)
    # In a DEM of whole numbers, pits of depth 1 come from rounding, and are left to filling.
    with np.errstate(invalid="ignore"):
        is_rounding = (spills.level - pits.floors == 1) & (pits.floors % 1 == 0)
    volumes, tree = flooding.volumes * ~is_rounding, spills.over[1:]
    del spills, flooding, is_rounding
    release_memory()
    cuts = breach(terrain, directions, pits, passes, volumes, progress.part(0.5, 0.65))
    np.minimum.at(passes.heights, cuts[:, 0], pits.floors[cuts[:, 1]])
    return find_spills(pits, passes, np.append(tree, cuts[:, 0]))


def _fill(terrain: Terrain, pits: Pits, spills: Spills) -> np.ndarray:
    filled = terrain.z.copy()

    def fill(top: int, bottom: int) -> None:
        labels = pits.labels.around(top, bottom).reshape(-1, filled.shape[1])[1:-1]
        np.maximum(filled[top:bottom], spills.level[labels], out=filled[top:bottom])

    in_bands(fill, terrain.grid)
    return filled


@kernel
def _cut(z: np.ndarray, directions: np.ndarray, steps: np.ndarray) -> None:
    """Dig the breaches: lower each cell to the lowest one that drains into it."""
    for start in range(z.size):
        cell = start + steps[directions[start]]
        while z[cell] > z[start] > -np.inf:
            z[cell] = z[start]
            cell += steps[directions[cell]]
