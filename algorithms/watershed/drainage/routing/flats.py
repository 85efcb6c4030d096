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
from .cells import FLAT, REACHED, RIVER, TERMINAL
from .d8 import inverse_distances
from .lakes import MIN_CELLS, OPEN_SHORE
from .pits import Pits
from .spills import Spills
from .terrain import Terrain

CHUNK = 2**16
NO_OUTLET, BESIDE_HIGHER = 8, 16  # bits of `rims`, above the direction of an outlet


def drain_flats(
    terrain: Terrain,
    directions: np.ndarray,
    pits: Pits,
    spills: Spills,
    progress: Progress,
) -> None:
    """Give the FLAT cells their `directions`. It overwrites the pits' labels."""
    z, flags, directions = terrain.z.ravel(), terrain.flags.ravel(), directions.ravel()
    steps, inv_distance = terrain.steps, inverse_distances(terrain.grid)
    firsts = np.unique(pits.starts // CHUNK, return_index=True)[1]
    chunks = np.split(pits.members, pits.starts[firsts[1:]])  # each holds whole flats

    def survey(cells: np.ndarray) -> np.ndarray:
        rims = np.empty(cells.size, np.uint8)
        order = pits.labels, spills.level, spills.hops
        _survey(z, flags, steps, inv_distance, directions, *order, cells, rims)
        return rims

    rims = list(in_threads(survey, chunks, progress.part(0, 0.3)))
    gradient = pits.labels
    gradient[:] = 0

    def drain(chunk: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
        cells, rims, starts = chunk
        queue, bounds = np.empty_like(cells), np.append(starts - starts[0], cells.size)
        _away_from_higher(steps, directions, cells, rims, gradient, queue)
        _drain_floors(flags, steps, directions, cells, rims, bounds, gradient)
        base = z.size // 2  # a positive value then marks a flat cell as reached
        _towards_lower(flags, steps, directions, cells, rims, gradient, queue, base)
        _descend(steps, inv_distance, directions, cells, gradient)

    parts = zip(chunks, rims, np.split(pits.starts, firsts[1:]), strict=True)
    list(in_threads(drain, parts, progress.part(0.3, 1)))


@kernel
def _survey(
    z: np.ndarray,
    flags: np.ndarray,
    steps: np.ndarray,
    inv_distance: np.ndarray,
    directions: np.ndarray,
    labels: np.ndarray,
    level: np.ndarray,
    hops: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
) -> None:
    """For each flat cell, the direction of an outlet beside it, and whether higher ground is.

    An outlet has the flat's height, and leads to a pit that does not overflow back into the flat.
    A river is preferred, and then the nearest.
    """
    for i in range(flats.size):
        cell, best, direction, higher = flats[i], 0.0, NO_OUTLET, False
        for k in range(8 * (directions[cell] == FLAT)):  # some have become outlets
            near = np.uint64(cell + steps[k])
            higher |= z[near] > z[np.uint64(cell)]
            if directions[near] <= TERMINAL and z[near] == z[np.uint64(cell)]:
                pit, other = labels[cell], labels[near]
                if pit == other or (level[other], hops[other]) < (level[pit], hops[pit]):
                    priority = inv_distance[np.uint32(cell) // np.uint32(steps[2]), k] + (
                        flags[near] & RIVER
                    )
                    if priority > best:
                        best, direction = priority, k
        rims[i] = direction + BESIDE_HIGHER * higher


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
        if rims[i] & BESIDE_HIGHER:
            gradient[flats[i]], queue[end] = -1, flats[i]
            end += 1
    while done < end:
        cell = queue[done]
        done += 1
        for k in range(8):
            near = np.uint64(cell + steps[k])
            if directions[near] == FLAT and gradient[near] == 0:
                gradient[near], queue[end] = gradient[cell] - 1, near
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
) -> None:
    """Drain the flats between the `bounds` that are as large and as enclosed as a lake."""
    for flat in range(bounds.size - 1):
        first, last = bounds[flat], bounds[flat + 1]
        if last - first < MIN_CELLS:
            continue
        outlets = shore = burned = 0
        for i in range(first, last):
            outlets += not rims[i] & NO_OUTLET
            shore += rims[i] >= BESIDE_HIGHER
            burned += flags[flats[i]] & RIVER
        if not burned and outlets <= max(3, OPEN_SHORE * shore) < shore:
            _along_middle(steps, directions, flats[first:last], rims[first:last], gradient)


@kernel
def _along_middle(
    steps: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    rims: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Spread from the outlets, always from the reached cell that is farthest from higher ground.

    Each distance has a queue, as a list in which a cell's `gradient` gives the next cell.
    """
    farthest = 0
    for cell in flats:
        farthest = max(farthest, -gradient[cell])
    heads, tails = np.zeros(farthest + 1, np.int32), np.zeros(farthest + 1, np.int32)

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
            reach(flats[i], rims[i] & 7)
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
                        directions[near], gradient[near], queue[end] = (
                            k ^ 4,
                            gradient[near] + rise,
                            near,
                        )
                        end += 1
        rise += 2
        for i in range(done, front):
            cell = queue[i]
            for k in range(8):
                near = np.uint64(cell + steps[k])
                if directions[near] == FLAT:
                    directions[near] = k ^ 4 if flags[near] & RIVER else REACHED
                    gradient[near], queue[end] = gradient[near] + rise, near
                    end += 1
        done = front


@kernel
def _descend(
    steps: np.ndarray,
    inv_distance: np.ndarray,
    directions: np.ndarray,
    flats: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for cell in flats:
        if directions[cell] == REACHED:
            best, direction, row = 0.0, 0, np.uint32(cell) // np.uint32(steps[2])
            for k in range(8):
                there = gradient[np.uint64(cell + steps[k])]
                fall = (gradient[cell] - there) * inv_distance[row, k]
                if there > 0 and fall > best:
                    best, direction = fall, k
            directions[cell] = direction
