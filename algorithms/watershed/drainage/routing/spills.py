"""Where each pit overflows: the minimum spanning tree of the passes, rooted at the outside."""

from dataclasses import dataclass

import numpy as np

from ....compiled import kernel
from ....threads import in_threads
from .cells import FLAT, TERMINAL, bands
from .pits import Passes, Pits
from .terrain import Terrain

NO_KEY = 2**63 - 1


@dataclass(frozen=True)
class Spills:
    """The arrays have an entry for each pit."""

    over: np.ndarray  # the pass that it overflows by
    level: np.ndarray  # the height to which its water must rise to reach the outside
    depression: np.ndarray  # the last pit on that way whose water stands at the same level
    hops: np.ndarray  # how many passes lie between it and that pit

    def close(self, pits: Pits, passes: Passes, bottoms: np.ndarray) -> np.ndarray:
        """Let water end at these pits, and tell which pits change: those of their depressions."""
        is_inside = np.isin(self.depression, self.depression[bottoms])
        sinks = passes.cells.size + np.arange(bottoms.size, dtype=np.int32)
        passes.extend(Passes.sinks(bottoms, pits.cells[bottoms]))
        self.connect(passes, np.append(self.over[is_inside], sinks), is_inside)
        return is_inside

    def connect(self, passes: Passes, live: np.ndarray, is_loose: np.ndarray) -> None:
        """Join the loose pits to the rest of the tree by the lowest of the `live` passes."""
        group = np.arange(is_loose.size, dtype=np.int32) * is_loose
        # A pit that keeps its way out never becomes a leaf.
        towards, degree = np.zeros_like(group), np.int32(2) * ~is_loose
        self.over[is_loose] = 0
        keys = passes.heights.view(np.int32), passes.distances, passes.cells.size.bit_length()
        roots = np.insert(group[is_loose], 0, 0)
        groups = passes.pits.take(live, axis=0), roots, group, np.full(group.size, NO_KEY)
        _span(passes.pits, *keys, live, *groups, self.over, towards, degree)
        del roots, group, groups
        found = self.level, self.depression, self.hops
        _root(passes.heights, self.over, towards, degree, np.empty_like(towards), *found)


class Flooding:
    """What filling would do to the depression that each pit lies in; 0 for a pit that stays dry."""

    def __init__(self, terrain: Terrain, pits: Pits, spills: Spills) -> None:
        # How many cells it would raise, and by what height in all.
        self.cells, self.volumes = (np.zeros(pits.cells.size, np.float32) for _ in range(2))
        self.update(terrain, pits, spills, pits.cells > 0)

    def update(self, terrain: Terrain, pits: Pits, spills: Spills, is_changed: np.ndarray) -> None:
        level = np.where(is_changed, spills.level, -np.inf)

        def flood(band: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
            z = terrain.z[slice(*band)].ravel()
            labels = pits.labels.around(*band)[terrain.z.shape[1] :]
            depths = np.empty_like(z)
            count = _list_flooded(z, level, labels, depths)
            return labels[:count], depths[:count]

        cells, volumes = np.zeros(level.size, np.int32), np.zeros(level.size)
        for flooded in in_threads(flood, bands(terrain.grid)):
            _add_up(*flooded, spills.depression, cells, volumes)
        for own, totals in ((self.cells, cells), (self.volumes, volumes)):
            found = totals.astype(np.float32)[spills.depression]
            np.multiply(found, level > pits.floors, out=own, where=is_changed)


def find_spills(pits: Pits, passes: Passes, among: np.ndarray | None = None) -> Spills:
    """Adding or lowering passes brings no other into the tree, so `among` can list the few."""
    spills = Spills(*(np.zeros(pits.cells.size, dtype) for dtype in ("i4", "f4", "i4", "i4")))
    spills.level[0] = -np.inf
    live = np.arange(passes.cells.size, dtype=np.int32) if among is None else among
    spills.connect(passes, live, pits.cells > 0)
    return spills


def lead_out(
    terrain: Terrain, directions: np.ndarray, pits: Pits, passes: Passes, spills: Spills
) -> None:
    """Reverse the flow from each pit up to its pass, so that rivers keep to the valley floors.

    A flat that overflows at the DEM's edge does so all along it.
    """
    directions, edge = directions.ravel(), terrain.edge
    _reverse(directions, terrain.steps, passes.pits, passes.cells, passes.directions, spills.over)
    is_open = passes.heights[: edge.size] <= spills.level[pits.of_edge]
    directions[edge[is_open & (directions[edge] == FLAT)]] = TERMINAL


@kernel
def _span(
    pairs: np.ndarray,
    heights: np.ndarray,
    distances: np.ndarray,
    index_bits: int,
    live: np.ndarray,
    ends: np.ndarray,
    roots: np.ndarray,
    group: np.ndarray,
    lowest: np.ndarray,
    over: np.ndarray,
    towards: np.ndarray,
    degree: np.ndarray,
) -> None:
    """Borůvka's algorithm: in each round every group of pits joins another by its lowest pass.

    `live` lists the passes between groups, `ends` their groups, and `roots` the groups. Unlike
    sorting, this goes through memory in order. Of a pit's passes in the tree, `degree` gets the
    count, `over` the exclusive or, and `towards` that of the pits beyond them.
    """
    passes, groups = live.size, roots.size
    while passes:
        kept = 0
        for place in range(passes):
            i = np.uint32(live[place])
            first, second = group[np.uint32(ends[place, 0])], group[np.uint32(ends[place, 1])]
            live[kept], ends[kept, 0], ends[kept, 1] = i, first, second
            kept += first != second
        passes = kept
        for place in range(passes):
            # The key is the height's bits, made to sort as an integer, the distance and the number.
            i = np.uint32(live[place])
            bits, distance = np.int64(heights[i]), np.int64(distances[i]) << 16
            height = bits ^ ((bits >> 31) & 0x7FFFFFFF)
            key = height << 32 | distance >> index_bits << index_bits | i
            for side in range(2):
                root = np.uint32(ends[place, side])
                lowest[root] = min(lowest[root], key)
        for root in roots[: groups if passes else 0]:
            chosen = np.uint32(lowest[root] & ((1 << index_bits) - 1))
            first, second = _group_of(group, pairs[chosen, 0]), _group_of(group, pairs[chosen, 1])
            if first != second:
                group[max(first, second)] = min(first, second)
                for side in range(2):
                    over[np.uint32(pairs[chosen, side])] ^= chosen
                    towards[np.uint32(pairs[chosen, side])] ^= pairs[chosen, 1 - side]
                    degree[np.uint32(pairs[chosen, side])] += 1
        kept = 0
        for root in roots[:groups]:  # each points to an earlier one, which is up to date
            group[root] = group[np.uint32(group[root])]
            roots[kept], lowest[root] = root, NO_KEY
            kept += group[root] == root
        groups = kept


@kernel
def _group_of(group: np.ndarray, pit: int) -> int:
    while group[np.uint32(pit)] != pit:
        group[np.uint32(pit)] = group[np.uint32(group[np.uint32(pit)])]
        pit = group[np.uint32(pit)]
    return pit


@kernel
def _root(
    heights: np.ndarray,
    over: np.ndarray,
    towards: np.ndarray,
    degree: np.ndarray,
    order: np.ndarray,
    level: np.ndarray,
    depression: np.ndarray,
    hops: np.ndarray,
) -> None:
    """Peel the tree from its leaves, which leaves each pit the one pass towards the outside."""
    done = end = 0
    for leaf in range(1, over.size):
        order[end] = leaf
        end += degree[leaf] == 1
    while done < end:
        pit = np.uint32(order[done])
        done += 1
        below = np.uint32(towards[pit])
        over[below] ^= over[pit]
        towards[below] ^= pit
        degree[below] -= 1
        order[end] = below
        end += degree[below] == 1
    for place in range(end - 1, -1, -1):
        pit = np.uint32(order[place])
        below, height = np.uint32(towards[pit]), heights[np.uint32(over[pit])]
        is_drowned = (below > 0) & (height <= level[below])
        level[pit] = level[below] if is_drowned else height
        depression[pit] = depression[below] if is_drowned else order[place]
        hops[pit] = (hops[below] + 1) * is_drowned


@kernel
def _list_flooded(z: np.ndarray, level: np.ndarray, labels: np.ndarray, depths: np.ndarray) -> int:
    """Count the cells under water, and move their `labels` to the front, beside their `depths`."""
    count = np.uint64(0)
    for cell in range(z.size):
        surface = level[np.uint32(labels[cell])]
        if surface > -np.inf:
            depth = surface - z[cell]
            labels[count], depths[count] = labels[cell], depth
            count += np.uint64((depth > 0) & (depth < np.inf))
    return int(count)


@kernel
def _add_up(
    pits: np.ndarray,
    depths: np.ndarray,
    depression: np.ndarray,
    cells: np.ndarray,
    volumes: np.ndarray,
) -> None:
    for i in range(pits.size):
        whole = np.uint32(depression[np.uint32(pits[i])])
        cells[whole] += 1
        volumes[whole] += depths[i]


@kernel
def _reverse(
    directions: np.ndarray,
    steps: np.ndarray,
    pairs: np.ndarray,
    cells: np.ndarray,
    crossings: np.ndarray,
    over: np.ndarray,
) -> None:
    for pit in range(1, over.size):
        cell, direction = np.int64(cells[over[pit]]), np.int64(crossings[over[pit]])
        if pairs[over[pit], 0] != pit:
            cell, direction = cell + steps[direction], direction ^ 4
        while True:
            downhill = directions[cell]
            directions[cell] = direction
            if downhill == FLAT:
                break
            cell, direction = cell + steps[downhill], downhill ^ 4
