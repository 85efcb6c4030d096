"""Finding level water in a DEM: the sea, and lakes.

The water that crosses either would cut it into basins of stripes. A lake is a large patch of
one height with nearly all of its shore higher. The steps of a plain in a DEM of whole metres are
level too, but about half of their rim is lower.
"""

import numpy as np

from ....compiled import kernel
from .cells import LAKE, LEVEL, OUTSIDE

MIN_CELLS = 100
MIN_SHARE = 0.001  # of the grid
OPEN_SHORE = 0.05  # the largest share of a lake's shore that is lower ground or the DEM's edge
LOW_COAST = 0.25  # the largest share of a coast that lies below the sea
SEA_CELLS_PER_SHORE = 2
# A DEM with fewer pits to a cell was filled beforehand. Its level valleys are told from lakes by
# their shores, which are many times as long as that of a square of the same area.
FILLED_PITS, MAX_SHORE_RATIO = 0.0005, 2.5


def has_sea(z: np.ndarray, flags: np.ndarray, steps: np.ndarray, edge: np.ndarray) -> bool:
    """Whether a wide patch at exactly 0 lies between the edge and higher land."""
    return bool(_has_sea(z, flags, steps, edge[z[edge] == 0], np.empty(z.size, np.int32)))


def mark_lakes(z: np.ndarray, flags: np.ndarray, steps: np.ndarray) -> None:
    """Flag the lakes of a flattened DEM that is not yet burned."""
    sample = np.arange(steps[1], z.size - steps[1], z.size // 10**5 + 1)
    sample = sample[~np.isnan(z[sample])]
    pits = sample
    for step in steps[:8]:
        pits = pits[z[pits + step] > z[pits]]
    max_ratio = MAX_SHORE_RATIO if pits.size < FILLED_PITS * sample.size else np.inf
    min_cells = max(MIN_CELLS, int(MIN_SHARE * z.size))
    # A lake is large enough to hold several points of this lattice.
    stride, width = int(min_cells**0.5 / 4), steps[2]
    starts = np.add.outer(np.arange(0, z.size, stride * width), np.arange(0, width, stride)).ravel()
    _mark_lakes(
        z,
        flags,
        steps,
        starts[~np.isnan(z[starts])],
        min_cells,
        max_ratio,
        np.empty(z.size, np.int32),
    )


@kernel
def _patch(
    z: np.ndarray, flags: np.ndarray, steps: np.ndarray, start: int, slack: float, cells: np.ndarray
) -> tuple[int, int, int, int]:
    """List the level `cells` at `start`; count them and their sides on land, lower and outside.

    A patch whose shore has `slack` more low sides than a lake's is given up, and counts as none.
    """
    flags[start] |= LEVEL
    cells[0], level, done, size, shore, lower, outside = start, z[start], 0, 1, 0, 0, 0
    while done < size:
        if lower > OPEN_SHORE * shore + slack:
            for i in range(size):
                flags[np.uint32(cells[i])] -= LEVEL
            return 0, 0, 0, 0
        cell = cells[np.uint64(done)]
        done += 1
        for k in range(0, 8, 2):
            near = np.uint64(cell + steps[k])
            marks, is_level = flags[near], z[near] == level
            outside += marks & OUTSIDE
            shore += 1 - is_level - (marks & OUTSIDE)
            lower += z[near] < level
            flags[near], cells[np.uint64(size)] = marks | LEVEL * is_level, near
            size += is_level & (marks & LEVEL == 0)
    return size, shore, lower, outside


@kernel
def _has_sea(
    z: np.ndarray, flags: np.ndarray, steps: np.ndarray, starts: np.ndarray, cells: np.ndarray
) -> bool:
    for start in starts:
        if not flags[start] & LEVEL:
            size, shore, lower, _ = _patch(z, flags, steps, start, np.inf, cells)
            if size >= max(MIN_CELLS, SEA_CELLS_PER_SHORE * shore) and lower < LOW_COAST * shore:
                return True
    return False


@kernel
def _mark_lakes(
    z: np.ndarray,
    flags: np.ndarray,
    steps: np.ndarray,
    starts: np.ndarray,
    min_cells: int,
    max_ratio: float,
    cells: np.ndarray,
) -> None:
    for start in starts:
        if flags[start] & LEVEL:
            continue
        size, shore, lower, outside = _patch(z, flags, steps, start, 10 + min_cells**0.5, cells)
        is_enclosed = lower + outside <= OPEN_SHORE * (shore + outside)
        if size >= min_cells and is_enclosed and shore <= max_ratio * 4 * size**0.5:
            for i in range(size):
                flags[cells[i]] |= LAKE
