"""D8 flow directions, and following the water along them."""

import numpy as np

from ....compiled import kernel
from ....rasters.grid import Grid
from .cells import FLAT, NO_DATA, OUTSIDE, TERMINAL, in_bands, neighbour_steps

# Areas are summed in tall bands, since the water that crosses them waits for a single thread.
AREA_ROWS, AREA_CELLS = 512, 2**21  # at least


def inverse_distances(grid: Grid) -> np.ndarray:
    """One over the ground distance to each neighbour, by row and direction."""
    widths, heights = (np.pad(sizes, 1, "edge") for sizes in grid.cell_sizes())
    diagonals = np.hypot(widths, heights)
    return 1 / np.column_stack([widths, diagonals, heights, diagonals] * 2).astype(np.float32)


def steepest_descent(grid: Grid, z: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Each cell's direction, or FLAT where no neighbour is lower."""
    directions, inv_distance = np.full(z.shape, NO_DATA, np.uint8), inverse_distances(grid)
    in_bands(lambda top, bottom: _steepest(z, flags, inv_distance, directions, top, bottom), grid)
    return directions


def upstream_area(grid: Grid, directions: np.ndarray, voids: np.ndarray, out: np.ndarray) -> None:
    """Put the square metres that drain through each cell in `out`. The `voids` add none."""
    inflows, cell_areas = np.zeros(out.shape, np.uint8), np.pad(grid.cell_areas(), 1).astype("f4")
    width = out.shape[1]

    def prepare(top: int, bottom: int) -> None:
        _count_inflows(directions, inflows, top, bottom)
        rows = slice(top, bottom)
        np.multiply(directions[rows] != NO_DATA, cell_areas[rows, None], out[rows])

    in_bands(prepare, grid)
    out[[0, -1]] = out.ravel()[voids] = 0
    arrays = directions.ravel(), neighbour_steps(width), inflows.ravel(), out.ravel()

    def within(top: int, bottom: int) -> np.ndarray:
        is_ridge = (inflows[top:bottom] == 0) & (directions[top:bottom] < TERMINAL)
        cells = np.flatnonzero(is_ridge)
        cells += top * width
        return cells[: _accumulate(*arrays, cells, top * width, bottom * width)].copy()

    crossing = in_bands(within, grid, max(AREA_ROWS, AREA_CELLS // width))
    _accumulate(*arrays, np.concatenate(crossing), 0, out.size)


@kernel
def _steepest(
    z: np.ndarray,
    flags: np.ndarray,
    inv_distance: np.ndarray,
    directions: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    """D8 for some rows of two-dimensional grids. The first of equals wins."""
    for row in range(top, bottom):
        above, level, below = z[row - 1], z[row], z[row + 1]
        across, diagonal, along = inv_distance[row, 0], inv_distance[row, 1], inv_distance[row, 2]
        marks, out = flags[row], directions[row]
        for left in range(level.size - 2):
            here, mark = level[left + 1], marks[left + 1]
            slopes = (
                (here - level[left + 2]) * across,
                (here - below[left + 2]) * diagonal,
                (here - below[left + 1]) * along,
                (here - below[left]) * diagonal,
                (here - level[left]) * across,
                (here - above[left]) * diagonal,
                (here - above[left + 1]) * along,
                (here - above[left + 2]) * diagonal,
            )
            best = np.float32(0)
            direction = np.uint8(NO_DATA if mark & OUTSIDE else FLAT)
            for k in range(8):
                if slopes[k] > best:
                    best, direction = slopes[k], np.uint8(k)
            out[left + 1] = direction


@kernel
def _count_inflows(directions: np.ndarray, inflows: np.ndarray, top: int, bottom: int) -> None:
    """How many neighbours drain into each cell, for some rows of two-dimensional grids."""
    for row in range(top, bottom):
        above, level, below, out = (
            directions[row - 1],
            directions[row],
            directions[row + 1],
            inflows[row],
        )
        for left in range(level.size - 2):
            out[left + 1] = (
                (level[left] == 0)
                + (above[left] == 1)
                + (above[left + 1] == 2)
                + (above[left + 2] == 3)
                + (level[left + 2] == 4)
                + (below[left + 2] == 5)
                + (below[left + 1] == 6)
                + (below[left] == 7)
            )


@kernel
def _accumulate(
    directions: np.ndarray,
    steps: np.ndarray,
    inflows: np.ndarray,
    area: np.ndarray,
    cells: np.ndarray,
    first: int,
    last: int,
) -> int:
    """Turn each cell's own area into the area that drains through it.

    A walk starts at each of the `cells`, and goes on while it is the last to arrive. It carries its
    sum in 64 bits, since 32 would drop single cells from a large river. Walks that would leave the
    range from `first` to `last` are counted, and put back in `cells` to go on later.
    """
    waiting = 0
    for start in cells:
        cell, total = np.uint64(start), np.float64(area[start])
        while directions[cell] < TERMINAL:
            below = np.int64(cell) + steps[directions[cell]]
            if not first <= below < last:
                cells[waiting] = cell
                waiting += 1
                break
            cell = np.uint64(below)
            total += area[cell]
            area[cell] = total
            inflows[cell] -= 1
            if inflows[cell]:
                break
    return waiting
