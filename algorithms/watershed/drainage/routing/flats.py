"""Draining flats towards lower and away from higher ground.

A flat cell's `gradient` is twice its distance from the outlet less that from higher ground,
so it always has a lower neighbour (Barnes et al. 2014). Flats that touch have one height, and need
no labels. Distance along a burned river is zero, so the river keeps to its bed and drains the flat
even where its trench was filled.

That gradient leads water along the shortest ways, side by side. So a level valley floor or lake
without a burned river is drained along its middle instead, where its streams join.
"""

import numpy as np

from ....compiled import kernel
from ....progress import Progress
from ....threads import in_threads
from .cells import FLAT, PIT, REACHED, RIVER, TERMINAL, cleared, in_bands
from .d8 import inverse_distances
from .lakes import MIN_CELLS, OPEN_SHORE
from .pits import Pits
from .spills import Spills
from .terrain import Terrain

CHUNK = 2**16
NO_OUTLET, BESIDE_HIGHER, UNLISTED = 8, 16, 32  # bits of `rims`, above the direction of an outlet
# Sets of directions are bits, with which loops need fewer branches. This gives a set's first.
FIRST = np.array([NO_OUTLET] + [(bits & -bits).bit_length() - 1 for bits in range(1, 256)])
STRAIGHT = 0b01010101


def _survey_flats(
    terrain: Terrain, directions: np.ndarray, pits: Pits, spills: Spills
) -> tuple[np.ndarray, np.ndarray]:
    """For the cells of the pits: what lies beside each, and which neighbours are of its own pit."""
    steps, inv_distance = terrain.steps, inverse_distances(terrain.grid)
    rims, kin = np.zeros(directions.size, np.uint8), np.zeros(directions.size, np.uint8)
    nearest = (inv_distance == inv_distance.max(axis=1, keepdims=True)) @ (1 << np.arange(8))
    order = spills.level, spills.hops

    def survey(top: int, bottom: int) -> None:
        part = slice((top - 1) * steps[2], (bottom + 1) * steps[2])
        grids = (a.ravel()[part] for a in (terrain.z, terrain.flags, directions, rims, kin))
        cells = np.flatnonzero(terrain.flags[top:bottom] & PIT > 0) + steps[2]
        labels = pits.labels.around(top, bottom)
        _survey(*grids, labels, steps, nearest[top - 1 :], *order, cells)

    in_bands(survey, terrain.grid)
    return rims, kin


def drain_flats(
    terrain: Terrain, directions: np.ndarray, pits: Pits, spills: Spills, progress: Progress
) -> None:
    """Give the FLAT cells their `directions`. It overwrites the terrain's heights."""
    all_rims, kin = _survey_flats(terrain, directions, pits, spills)
    flags, directions = terrain.flags.ravel(), directions.ravel()
    steps, inv_distance = terrain.steps, inverse_distances(terrain.grid)
    # As whole numbers, exactly, since these are compared without branches.
    weights = np.ldexp(inv_distance, 30 - np.frexp(inv_distance.max())[1]).astype(np.int64)
    gradient = cleared(terrain.z.ravel().view(np.int32))

    def drain(flats: np.ndarray) -> None:
        bounds = np.append(0, pits.sizes[flats].cumsum())
        cells, queue = np.empty((2, bounds[-1]), np.int32)
        rims = np.empty(cells.size, np.uint8)
        _list_cells(steps, kin, all_rims, pits.cells[flats], cells, rims)
        _away_from_higher(steps, directions, cells, rims, gradient, queue)
        lists = np.zeros((2, pits.sizes[flats].max(initial=0) + 1), np.int32)
        _drain_floors(flags, steps, directions, cells, rims, bounds, gradient, *lists)
        base = gradient.size // 2  # a positive value then marks a flat cell as reached
        _towards_lower(flags, steps, directions, cells, rims, gradient, queue, base)
        _descend(steps, weights, directions, cells, gradient)

    flats = np.flatnonzero(pits.sizes > 1)  # a single cell has become its own outlet
    firsts = np.flatnonzero(np.diff(pits.sizes[flats].cumsum() // CHUNK)) + 1
    list(in_threads(drain, np.split(flats, firsts), progress))


@kernel
def _survey(
    z: np.ndarray,
    flags: np.ndarray,
    directions: np.ndarray,
    rims: np.ndarray,
    kin: np.ndarray,
    labels: np.ndarray,
    steps: np.ndarray,
    nearest: np.ndarray,
    level: np.ndarray,
    hops: np.ndarray,
    cells: np.ndarray,
) -> None:
    """For each flat cell, the direction of an outlet beside it, and whether higher ground is.

    An outlet has the flat's height, and leads to a pit that does not overflow back into the flat.
    A river is preferred, and then the nearest.
    """
    for cell in cells:
        here = np.uint64(cell)
        pit, level_with, own, draining, higher = np.uint32(labels[here]), 0, 0, 0, False
        for k in range(8):
            near = np.uint64(cell + steps[k])
            higher |= z[near] > z[here]
            level_with |= (z[near] == z[here]) << k
            own |= (labels[near] == labels[here]) << k
            draining |= (directions[near] <= TERMINAL) << k
        is_flat = directions[here] == FLAT  # some have become outlets
        outlets, rivers = level_with & draining * is_flat, 0
        untried = outlets
        while untried:
            k = FIRST[np.uint8(untried)]
            untried &= untried - 1
            near = np.uint64(cell + steps[k])
            other = np.uint32(labels[near])
            is_nearer = (level[other] == level[pit]) & (hops[other] < hops[pit])
            outlets ^= (1 - ((other == pit) | (level[other] < level[pit]) | is_nearer)) << k
            rivers |= (flags[near] & RIVER > 0) << k
        for preferred in (rivers, STRAIGHT, nearest[np.uint32(cell) // np.uint32(steps[2])]):
            outlets &= preferred | -np.int64(outlets & preferred == 0)
        direction = FIRST[np.uint8(outlets)]
        rims[here] = direction + BESIDE_HIGHER * (higher & is_flat) + UNLISTED
        kin[here] = level_with & own


@kernel
def _list_cells(
    steps: np.ndarray,
    kin: np.ndarray,
    all_rims: np.ndarray,
    firsts: np.ndarray,
    cells: np.ndarray,
    rims: np.ndarray,
) -> None:
    """List the `cells` of some flats and their `rims`, one flat after another."""
    done = end = 0
    for first in firsts:
        all_rims[first] -= UNLISTED
        cells[end] = first
        end += 1
        while done < end:
            cell, unlisted = cells[done], 0
            rims[done] = all_rims[np.uint32(cell)]
            done += 1
            for k in range(8):
                unlisted |= (all_rims[np.uint64(cell + steps[k])] >= UNLISTED) << k
            unlisted &= kin[np.uint32(cell)]
            while unlisted:
                cells[end] = near = cell + steps[FIRST[np.uint8(unlisted)]]
                all_rims[np.uint64(near)] -= UNLISTED
                unlisted &= unlisted - 1
                end += 1


@kernel
def _away_from_higher(
    steps: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
    gradient: np.ndarray,
    queue: np.ndarray,
) -> None:
    done = end = 0
    for i in range(flats.size):
        is_shore = rims[i] & BESIDE_HIGHER > 0
        gradient[np.uint32(flats[i])], queue[end] = -np.int32(is_shore), flats[i]
        end += is_shore
    while done < end:
        cell, ahead = queue[done], 0
        done += 1
        for k in range(8):
            near = np.uint64(cell + steps[k])
            ahead |= ((directions[near] == FLAT) & (gradient[near] == 0)) << k
        while ahead:
            queue[end] = beside = cell + steps[FIRST[ahead]]
            gradient[np.uint64(beside)] = gradient[np.uint32(cell)] - 1
            ahead &= ahead - 1
            end += 1


@kernel
def _drain_floors(
    flags: np.ndarray,
    steps: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
    bounds: np.ndarray,
    gradient: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
) -> None:
    """Drain the flats between the `bounds` that are as large and as enclosed as a lake."""
    for flat in range(bounds.size - 1):
        first, last = bounds[flat], bounds[flat + 1]
        if last - first < MIN_CELLS:
            continue
        outlets = shore = 0
        for rim in rims[first:last]:
            outlets += not rim & NO_OUTLET
            shore += rim & BESIDE_HIGHER > 0
        if not outlets <= max(3, OPEN_SHORE * shore) < shore:
            continue
        for cell in flats[first:last]:
            if flags[cell] & RIVER:
                break
        else:
            floor = flats[first:last], rims[first:last]
            _along_middle(steps, directions, *floor, gradient, heads, tails)


@kernel
def _along_middle(
    steps: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
    gradient: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
) -> None:
    """Spread from the outlets, always from the reached cell that is farthest from higher ground.

    Each distance has a queue, as a list in which a cell's `gradient` gives the next cell. The
    `heads` of the lists are 0 before and after.
    """
    farthest = 0

    def reach(cell: int, direction: int) -> int:
        distance = -gradient[cell]
        directions[cell], gradient[cell] = direction, 0
        if heads[distance]:
            gradient[tails[distance]] = -cell
        else:
            heads[distance] = cell
        tails[distance] = cell
        return int(distance)

    for i in range(flats.size):
        if not rims[i] & NO_OUTLET:
            farthest = max(farthest, reach(flats[i], rims[i] & 7))
            rims[i] = NO_OUTLET  # so that nothing spreads from it again
    while farthest >= 0:
        cell = heads[farthest]
        if cell == 0:
            farthest -= 1
            continue
        heads[farthest] = -gradient[cell]
        for k in (0, 2, 4, 6, 1, 3, 5, 7):  # straight before diagonal
            if directions[cell + steps[k]] == FLAT:
                farthest = max(farthest, reach(cell + steps[k], k ^ 4))


@kernel
def _towards_lower(
    flags: np.ndarray,
    steps: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
    gradient: np.ndarray,
    queue: np.ndarray,
    rise: int,
) -> None:
    """Spread from the outlets, a ring at a time. River cells point back the way they came."""
    done = end = 0
    for i in range(flats.size):
        if not rims[i] & NO_OUTLET:
            directions[flats[i]], queue[end] = rims[i] & 7, flats[i]
            gradient[flats[i]] += rise
            end += 1
    while done < end:
        front = done
        while front < end:
            cell = queue[front]
            front += 1
            if flags[cell] & RIVER:
                for k in range(8):
                    near = np.uint64(cell + steps[k])
                    if directions[near] == FLAT and flags[near] & RIVER:
                        directions[near], queue[end] = k ^ 4, near
                        gradient[near] += rise
                        end += 1
        rise += 2
        for i in range(done, front):
            cell, ahead = queue[i], 0
            for k in range(8):
                ahead |= (directions[np.uint64(cell + steps[k])] == FLAT) << k
            while ahead:
                near = np.uint64(cell + steps[FIRST[ahead]])
                directions[near] = FIRST[ahead] ^ 4 if flags[near] & RIVER else REACHED
                gradient[near], queue[end] = gradient[near] + rise, near
                ahead &= ahead - 1
                end += 1
        done = front


@kernel
def _descend(
    steps: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for cell in flats:
        if directions[cell] == REACHED:
            row, steepest = np.uint32(cell) // np.uint32(steps[2]), 0
            for k in range(8):
                there = gradient[np.uint64(cell + steps[k])]
                fall = (gradient[np.uint32(cell)] - there) * (there > 0) * weights[row, k]
                steepest = max(steepest, fall * 8 + 7 - k)  # the first of equals
            directions[np.uint32(cell)] = 7 - (steepest & 7)
