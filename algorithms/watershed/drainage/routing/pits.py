"""The DEM as a graph of pits and the passes between them (Cordonnier et al. 2019).

A pit is a cell, or a patch of level cells, with no lower neighbour. It stands for all the land
that slopes down to it. Pits are far fewer than cells, so depressions are resolved among them.
"""

from dataclasses import dataclass

import numpy as np

from ....compiled import kernel
from .cells import FLAT, PIT, TERMINAL, TILE, bands, cells_where, in_bands
from .labels import PackedLabels, label_upstream
from .terrain import Terrain

SLOTS = 2**16  # of the table that finds the known pass between two pits


@dataclass
class Passes:
    """The places where water can cross from one pit's land to another's, or to the outside."""

    pits: np.ndarray  # the two that each joins; the second is 0 for the outside
    cells: np.ndarray  # on the side of the first
    directions: np.ndarray  # from there to the other side
    heights: np.ndarray
    distances: np.ndarray  # from the DEM's lowest edge, in 16 bits; of equal passes the nearer wins

    def extend(self, *others: "Passes") -> None:
        for name in vars(self):  # a column at a time, to spare memory
            setattr(self, name, np.concatenate([getattr(part, name) for part in (self, *others)]))

    @staticmethod
    def exits(pits: np.ndarray, cells: np.ndarray, heights: np.ndarray) -> "Passes":
        """Passes to the outside."""
        pairs = np.column_stack([pits, np.zeros_like(pits)])
        directions, distances = np.full(cells.size, TERMINAL, "u1"), np.zeros(cells.size, "u2")
        return Passes(pairs, cells.astype(np.int32), directions, heights, distances)

    @staticmethod
    def sinks(pits: np.ndarray, cells: np.ndarray) -> "Passes":
        """Bottomless exits, at which the water of these pits ends."""
        return Passes.exits(pits, cells, np.full(cells.size, -np.inf, np.float32))


@dataclass(frozen=True)
class Pits:
    """They are numbered from 1, and 0 is the outside."""

    cells: np.ndarray  # the first cell of each
    sizes: np.ndarray  # in cells
    floors: np.ndarray  # their heights
    labels: PackedLabels  # for each cell, the pit that it slopes down to
    of_edge: np.ndarray  # the same for the cells of the terrain's edge
    of_sinks: np.ndarray  # and for those of the named sinks


def find_pits(terrain: Terrain, directions: np.ndarray, sinks: np.ndarray) -> Pits:
    """Also flags their cells as PIT."""
    grid, width, z = terrain.grid, directions.shape[1], terrain.z.ravel()
    labels = np.zeros(directions.size, np.int32)

    def join(top: int, bottom: int) -> None:
        is_flat = directions[top:bottom] == FLAT
        terrain.flags[top:bottom] |= is_flat * np.uint8(PIT)
        cells = np.flatnonzero(is_flat) + top * width
        labels[cells] = 1
        _join_flats(z, width, cells, top * width, labels)

    in_bands(join, grid)
    seams = [np.flatnonzero(directions[top] == FLAT) + top * width for top, _ in bands(grid)]
    _join_flats(z, width, np.concatenate(seams), 0, labels)
    firsts = cells_where(lambda rows: labels.reshape(-1, width)[rows] > 0, grid)
    cells = np.insert(firsts, 0, 0)
    sizes, floors = labels.take(cells), z.take(cells)
    labels[cells], floors[0] = np.arange(cells.size), -np.inf
    label_upstream(grid, directions, labels)
    packed = PackedLabels(grid, labels)
    return Pits(cells, sizes, floors, packed, labels[terrain.edge], labels[sinks])


def find_passes(terrain: Terrain, pits: Pits) -> list[Passes]:
    """For each band, the lowest pass between each two pits in each of its tiles.

    So a long divide has several, and a dam is among them even if a saddle is lower.
    """
    z, steps = terrain.z.ravel(), terrain.steps
    lowest = terrain.edge[z[terrain.edge].argmin()]

    def find(top: int, bottom: int) -> Passes:
        capacity, slots = 4 * (bottom - top) * steps[2], np.full(SLOTS, -1, np.int32)
        columns = [np.empty(capacity, dtype) for dtype in ("2i4", "i4", "u1", "f4", "u2")]
        labels = pits.labels.around(top, bottom)
        count = _find_passes(z, labels, steps, top, bottom, lowest, slots, *columns)
        return Passes(*(column[:count].copy() for column in columns))

    return in_bands(find, terrain.grid)


@kernel
def _join_flats(z: np.ndarray, width: int, cells: np.ndarray, least: int, sets: np.ndarray) -> None:
    """Join flat `cells` to the level ones before them, back to cell number `least`.

    In `sets`, the first cell of a patch holds its size, and each other one points to an earlier
    cell of it by a negative number.
    """

    def is_level(cell: int, near: int) -> bool:
        there = np.uint64(near)
        return (near >= least) & (sets[there] != 0) & (z[there] == z[np.uint64(cell)])

    def first_of(cell: int) -> int:
        first = cell
        while sets[np.uint64(first)] < 0:
            first = -sets[np.uint64(first)]
        if first != cell:
            sets[np.uint64(cell)] = -first
        return first

    for cell in cells:
        # Neighbours that touch each other are joined already, so two at most are needed.
        above, left, right = cell - width, 0, 0
        left = above - 1 if is_level(cell, above - 1) else left
        left = cell - 1 if is_level(cell, cell - 1) else left
        right = above + 1 if is_level(cell, above + 1) else right
        for near in (above, 0) if is_level(cell, above) else (left, right):
            if near:
                own, other = first_of(cell), first_of(near)
                if other != own:
                    first, last = np.uint64(min(own, other)), np.uint64(max(own, other))
                    sets[first] += sets[last]
                    sets[last] = -min(own, other)


@kernel
def _find_passes(
    z: np.ndarray,
    labels: np.ndarray,
    steps: np.ndarray,
    top: int,
    bottom: int,
    lowest: int,
    slots: np.ndarray,
    pairs: np.ndarray,
    cells: np.ndarray,
    directions: np.ndarray,
    heights: np.ndarray,
    distances: np.ndarray,
) -> int:
    """`labels` start a row above `top`. Pairs that share a slot are merely listed twice."""
    count, first, width = 0, 0, steps[2]
    low_row, low_column = divmod(lowest, width)
    scale = 65535 / (width + z.size // width)
    for row in range(top, bottom):
        if (row - top) % TILE == 0:
            first = count
        here, below = labels[(row - top + 1) * width :], labels[(row - top + 2) * width :]
        for left in range(width - 2):
            pit = here[left + 1]
            others = here[left + 2], below[left + 2], below[left + 1], below[left]
            differences = (pit ^ others[0]) | (pit ^ others[1]) | (pit ^ others[2])
            if differences | (pit ^ others[3]) == 0 or pit == 0:
                continue
            cell = row * width + left + 1
            distance = int(scale * (abs(row - low_row) + abs(left + 1 - low_column)))
            for k in range(4):
                other = others[k]
                if other == pit or other == 0:
                    continue
                height = max(z[np.uint64(cell)], z[np.uint64(cell + steps[k])])
                key = min(pit, other) * 40503 + max(pit, other) * 9973 + left // TILE * 31
                slot = np.uint64(key & (SLOTS - 1))
                known = np.uint64(slots[slot])
                if slots[slot] < first or not (
                    (pairs[known, 0] + pairs[known, 1] == pit + other)
                    & ((pairs[known, 0] == pit) | (pairs[known, 0] == other))
                ):
                    slots[slot], known = count, np.uint64(count)
                    count += 1
                elif (height > heights[known]) | (
                    (height == heights[known]) & (distance >= distances[known])
                ):
                    continue
                pairs[known, 0], pairs[known, 1] = pit, other
                cells[known], directions[known], heights[known] = cell, k, height
                distances[known] = distance
    return count
