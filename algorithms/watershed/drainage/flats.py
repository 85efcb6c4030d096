"""Draining flats towards lower and away from higher ground.

A flat cell's `tilt` is twice its distance from the way out, less its distance from higher ground,
so some neighbour's is always lower. Flats that touch are of one height, and need no labels.
Distance along a river counts for nothing and a river keeps to its bed, so that it gathers the flat
even where its trench has been filled.
"""

import numpy as np

from ...compiled import kernel
from ...progress import Progress
from ...threads import in_threads
from .routing import FLAT, LEAVES, REACHED, RIVER, neighbour_steps

CHUNK = 2**18


def drain_flats(
    z: np.ndarray,
    flags: np.ndarray,
    nearness: np.ndarray,
    ways: np.ndarray,
    flats: np.ndarray,
    progress: Progress,
) -> None:
    """Give the cells listed in `flats` their `ways`."""
    steps = neighbour_steps(z.shape[1])
    z, flags, ways = z.ravel(), flags.ravel(), ways.ravel()
    tilt, queue = np.zeros(z.size, np.int32), np.empty_like(flats)
    _away_from_higher(z, steps, ways, flats, tilt, queue)
    progress.check()
    base = z.size // 2  # makes the tilt positive in just the flat cells that have been reached
    count = _step_off(z, flags, steps, nearness, ways, flats, tilt, queue, base)
    _towards_lower(flags, steps, ways, tilt, queue, count, base)
    chunks = np.array_split(flats, flats.size // CHUNK + 1)
    list(in_threads(lambda cells: _descend(steps, nearness, ways, cells, tilt), chunks, progress))


@kernel
def _away_from_higher(
    z: np.ndarray,
    steps: np.ndarray,
    ways: np.ndarray,
    flats: np.ndarray,
    tilt: np.ndarray,
    queue: np.ndarray,
) -> None:
    done = end = 0
    for cell in flats:
        higher = False
        for k in range(8):
            higher |= z[np.uint64(cell + steps[k])] > z[cell]
        if higher:
            tilt[cell], queue[end] = -1, cell
            end += 1
    while done < end:
        cell = queue[done]
        done += 1
        for k in range(8):
            near = np.uint64(cell + steps[k])
            if ways[near] == FLAT and tilt[near] == 0:
                tilt[near], queue[end] = tilt[cell] - 1, near
                end += 1


@kernel
def _step_off(
    z: np.ndarray,
    flags: np.ndarray,
    steps: np.ndarray,
    nearness: np.ndarray,
    ways: np.ndarray,
    flats: np.ndarray,
    tilt: np.ndarray,
    queue: np.ndarray,
    base: int,
) -> int:
    """Queue and count the flat cells beside a way out. They take a river, or else the nearest."""
    count = 0
    for cell in flats:
        best, way = 0.0, 0
        for k in range(8):
            near = np.uint64(cell + steps[k])
            if ways[near] <= LEAVES and z[near] == z[cell] and tilt[near] == 0:
                pull = nearness[cell // steps[2], k] + (flags[near] & RIVER)
                if pull > best:
                    best, way = pull, k
        if best > 0:
            ways[cell], tilt[cell], queue[count] = way, tilt[cell] + base, cell
            count += 1
    return count


@kernel
def _towards_lower(
    flags: np.ndarray,
    steps: np.ndarray,
    ways: np.ndarray,
    tilt: np.ndarray,
    queue: np.ndarray,
    end: int,
    rise: int,
) -> None:
    """Spread from the queued cells, a ring at a time. River cells point back the way they came."""
    done = 0
    while done < end:
        front = done
        while front < end:
            cell = queue[front]
            front += 1
            if flags[cell] & RIVER:
                for k in range(8):
                    near = np.uint64(cell + steps[k])
                    if ways[near] == FLAT and flags[near] & RIVER:
                        ways[near], tilt[near], queue[end] = k ^ 4, tilt[near] + rise, near
                        end += 1
        rise += 2
        for i in range(done, front):
            cell = queue[i]
            for k in range(8):
                near = np.uint64(cell + steps[k])
                if ways[near] == FLAT:
                    ways[near] = k ^ 4 if flags[near] & RIVER else REACHED
                    tilt[near], queue[end] = tilt[near] + rise, near
                    end += 1
        done = front


@kernel
def _descend(
    steps: np.ndarray, nearness: np.ndarray, ways: np.ndarray, flats: np.ndarray, tilt: np.ndarray
) -> None:
    for cell in flats:
        if ways[cell] == REACHED:
            best, way, row = 0.0, 0, cell // steps[2]
            for k in range(8):
                there = tilt[np.uint64(cell + steps[k])]
                fall = (tilt[cell] - there) * nearness[row, k]
                if there > 0 and fall > best:
                    best, way = fall, k
            ways[cell] = way
