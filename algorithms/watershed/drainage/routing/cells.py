"""How the routing arrays are laid out, and working through them in threads.

Grids have a ring of OUTSIDE cells around them and are passed flattened, so that a neighbour is
one of eight `steps` away and no loop tests for the border. Nothing recurses. Work arrays are sized
for the worst case, and cost memory only as far as they are used.
"""

from collections.abc import Callable

import numpy as np

from ....rasters.grid import Grid
from ....threads import in_threads

# Bits of `flags`. EDGE cells lie beside OUTSIDE ones, and a VOID is a gap that the DEM encloses.
# LEVEL marks the patches of one height that have been looked at, and PIT the cells of the pits.
OUTSIDE, EDGE, VOID, RIVER, LEVEL, LAKE, PIT = 1, 2, 4, 8, 16, 32, 64
# Directions 0 to 7 run clockwise from the east. The other codes mark cells that have none (yet).
TERMINAL, NO_DATA, FLAT, REACHED = 8, 9, 10, 11
BAND_CELLS = 2**20
TILE = 32  # bands are whole tiles high


def neighbour_steps(width: int) -> np.ndarray:
    """How far away in the flattened grid each direction leads; the other codes stay put."""
    return np.array([1, width + 1, width, width - 1, -1, -width - 1, -width, 1 - width, 0, 0, 0])


def window_around(row: float, column: float, rows: float, columns: float) -> tuple[slice, slice]:
    """The slices of a grid that reach so many `rows` and `columns` to each side."""

    def span(centre: float, radius: float) -> slice:
        return slice(
            *(int(min(max(end, 0), 2**31)) for end in (centre - radius, centre + radius + 1))
        )

    return span(row, rows), span(column, columns)


def bands(grid: Grid, rows: int = 0) -> list[tuple[int, int]]:
    """The top and bottom of each band of the rows inside the ring."""
    blocks = grid.blocks(rows or TILE * max(1, BAND_CELLS // (TILE * grid.width)))
    return [(block.row_off + 1, block.row_off + block.height + 1) for block in blocks]


def in_bands(work: Callable[[int, int], object], grid: Grid, rows: int = 0) -> list:
    """The results of `work(top, bottom)` for each band, done in threads."""
    return list(in_threads(lambda band: work(*band), bands(grid, rows)))


def cleared(values: np.ndarray) -> np.ndarray:
    """Filled with zeros in threads, since the first touch of much memory is slow."""
    list(in_threads(lambda part: part.fill(0), np.array_split(values, values.size // 2**22 + 1)))
    return values


def cells_where(test: Callable[[slice], np.ndarray], grid: Grid) -> np.ndarray:
    """The cells for which `test(rows)` holds, found without a mask of the whole grid."""

    def find(top: int, bottom: int) -> np.ndarray:
        return np.flatnonzero(test(slice(top, bottom))).astype(np.int32) + top * (grid.width + 2)

    return np.concatenate(in_bands(find, grid))
