"""Least-cost breaching (Lindsay and Dhun 2015), searched from pit to pit instead of cell to cell.

A road, a dam or a gorge narrower than a cell blocks a valley in the DEM. Filling would send the
river over the lowest saddle, which may lead into another valley. Breaching finds the way to lower
ground that takes the least digging, and lowers the passes on it to the floor of the pit.
"""

import numpy as np

from ....compiled import kernel
from ....progress import Progress
from ....threads import in_threads
from .cells import FLAT, RIVER, TERMINAL
from .pits import Passes, Pits
from .terrain import Terrain

MAX_LENGTH = 40  # cells that one breach may cut through
MAX_DIG_TO_FILL = 3  # a breach may move this many times as much earth as filling would
MAX_PASSES = 2000  # that one search may try, so that the time stays linear
RIVER_COST = 0.1  # of digging along a mapped river, as a share of digging elsewhere
CHUNK, MAX_CHUNKS = 2**12, 32  # of pits; each chunk clears an array of all pits


def breach(
    terrain: Terrain,
    directions: np.ndarray,
    pits: Pits,
    passes: Passes,
    volumes: np.ndarray,
    progress: Progress,
    max_length: int = MAX_LENGTH,
) -> np.ndarray:
    """Rows of a pass to cut and the pit that cuts it. `volumes` are what filling would take."""
    starts, touching = np.zeros(pits.cells.size + 1, np.int32), np.empty(passes.pits.size, np.int32)
    _index(passes.pits.ravel(), starts, touching)
    ground = terrain.z.ravel(), terrain.flags.ravel(), directions.ravel(), terrain.steps
    graph = passes.pits, passes.cells, passes.directions, passes.heights, starts, touching
    landscape = ground, graph, pits.floors, pits.cells
    most = MAX_PASSES + np.diff(starts[1:]).max(initial=0) + 1  # trenches in one search
    softest = RIVER_COST if terrain.burn_depth else 1.0

    def search(sources: np.ndarray) -> np.ndarray:
        reached = np.zeros((pits.cells.size, 2), np.int32)
        cuts = np.empty((sources.size * max_length, 2), np.int32)
        starters = sources.astype(np.int64), MAX_DIG_TO_FILL * volumes[sources]
        frontier = np.empty(most, np.int64), np.empty(most), np.empty((most, 3), np.int64)
        count = _search(*landscape, *starters, max_length, softest, *frontier, reached, cuts)
        return cuts[:count].copy()

    sources = np.flatnonzero((volumes > 0) & (pits.floors > -np.inf)).astype(np.int32)
    chunks = np.array_split(sources, min(sources.size // CHUNK + 1, MAX_CHUNKS))
    return np.concatenate(list(in_threads(search, chunks, progress)))


@kernel
def _index(ends: np.ndarray, starts: np.ndarray, touching: np.ndarray) -> None:
    """List the passes by pit: those of a pit are `touching[starts[pit] : starts[pit + 1]]`."""
    for end in range(ends.size):
        starts[np.uint32(ends[end])] += 1
    for pit in range(1, starts.size):
        starts[pit] += starts[pit - 1]
    for end in range(ends.size):
        starts[np.uint32(ends[end])] = place = starts[np.uint32(ends[end])] - 1
        touching[np.uint32(place)] = end >> 1


@kernel
def _settle(
    heap: np.ndarray, costs: np.ndarray, trenches: np.ndarray, size: int, new: int, gap: int
) -> None:
    """Put a trench into a binary heap that has a `gap`. numba's heapq is slow to compile."""

    def is_before(one: int, other: int) -> bool:
        a, b = np.uint64(one), np.uint64(other)
        return (costs[a] < costs[b]) | ((costs[a] == costs[b]) & (trenches[a, 0] < trenches[b, 0]))

    while 2 * gap + 1 < size:
        left, right = 2 * gap + 1, min(2 * gap + 2, size - 1)
        child = right if is_before(heap[right], heap[left]) else left
        heap[gap] = heap[child]
        gap = child
    while gap:
        parent = (gap - 1) >> 1
        if is_before(heap[parent], new):
            break
        heap[gap] = heap[parent]
        gap = parent
    heap[gap] = new


@kernel
def _search(
    ground: tuple,
    graph: tuple,
    floors: np.ndarray,
    floor_cells: np.ndarray,
    sources: np.ndarray,
    budgets: np.ndarray,
    max_length: int,
    softest: float,
    heap: np.ndarray,
    costs: np.ndarray,
    trenches: np.ndarray,
    reached: np.ndarray,
    cuts: np.ndarray,
) -> int:
    """Dijkstra's search from each source. Rows of `cuts` get a pass and the source that cuts it.

    The `heap` orders `trenches` by their `costs`. A trench's row has the pit that it reaches and
    the pass into that, as one number, then its length and its last cell. Rows of `reached` hold the
    last source to reach a pit, and the pass by which it came.
    """
    z, flags, directions, steps = ground
    pairs, cells, crossings, heights, starts, touching = graph
    count, width = 0, steps[2]

    def is_lower(pit: int, other: int) -> bool:
        """Of two pits at one height the first counts as lower, so only the other cuts to it."""
        return (floors[pit] < floors[other]) | ((floors[pit] == floors[other]) & (pit < other))

    def hardness(cell: int) -> float:
        return RIVER_COST if flags[np.uint64(cell)] & RIVER else 1.0

    def dig(cell: int, floor: float) -> tuple[float, int, int]:
        """The cost, length and last cell of a trench at `floor`, from `cell` down the slope."""
        cost, length = 0.0, 0
        while z[np.uint64(cell)] > floor and length <= MAX_LENGTH:
            cost += (z[np.uint64(cell)] - floor) * hardness(cell)
            length += 1
            if directions[np.uint64(cell)] == FLAT:
                break
            cell += steps[directions[np.uint64(cell)]]
        return cost, length, cell

    for turn, source in enumerate(sources):
        floor, budget, tries = floors[source], budgets[turn], 0
        is_burned = flags[floor_cells[source]] & RIVER > 0
        heap[0], costs[0], trenches[0, 0], trenches[0, 1] = 0, 0.0, source << 32, 0
        made = waiting = np.int64(1)
        while waiting:
            best = heap[0]
            waiting -= 1
            _settle(heap, costs, trenches, waiting, heap[waiting], np.int64(0))
            cost, length, last = costs[best], trenches[best, 1], trenches[best, 2]
            pit, entry = trenches[best, 0] >> 32, trenches[best, 0] & 0xFFFFFFFF
            if reached[pit, 0] == source:
                continue
            reached[pit, 0], reached[pit, 1] = source, entry
            if is_lower(pit, source):
                # A sill at the edge must stay, and a burned bed says nothing of the way out.
                if pit == 0 and (heights[entry] > z[cells[entry]] or is_burned):
                    break
                while pit != source:
                    cuts[count, 0], cuts[count, 1] = reached[pit, 1], source
                    count += 1
                    pit = pairs[reached[pit, 1], 0] + pairs[reached[pit, 1], 1] - pit
                break
            if pit != source:
                if tries + starts[pit + 1] - starts[pit] > MAX_PASSES:
                    continue
                tries += starts[pit + 1] - starts[pit]
            for place in range(starts[pit], starts[pit + 1]):
                i = np.uint32(touching[place])
                other = pairs[i, 0] + pairs[i, 1] - pit
                if cost + softest * (heights[i] - floor) >= budget or reached[other, 0] == source:
                    continue
                near, far = cells[i], cells[i] + steps[crossings[i]]
                if pairs[i, 0] != pit:
                    near, far = far, near
                more, longer, first = dig(near, floor)
                if floors[pit] > floor:  # the trench crosses the pit, whose cell is counted twice
                    rows, columns = first // width - last // width, first % width - last % width
                    across = max(abs(rows), abs(columns)) - 1
                    more += across * (floors[pit] - floor) * hardness(last)
                    longer += across
                if cost + more >= budget:
                    continue
                if crossings[i] == TERMINAL:
                    beyond, further, end = max(np.float64(heights[i] - z[near]), 0.0), 0, near
                else:
                    beyond, further, end = dig(far, floor)
                total, extent = cost + more + beyond, length + max(longer + further, 1)
                if total < budget and extent <= max_length:
                    costs[made], trenches[made, 0] = total, other << 32 | i
                    trenches[made, 1], trenches[made, 2] = extent, end
                    _settle(heap, costs, trenches, waiting + 1, made, waiting)
                    made, waiting = made + 1, waiting + 1
                    if is_lower(other, source):
                        budget = total
    return count
