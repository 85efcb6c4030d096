"""Free Search, the population heuristic of Penev and Littlefair, as Sun et al. apply it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

STEPS, MAX_GENERATIONS, PRECISION = 5, 5000, 1e-7


@dataclass(frozen=True)
class Found:
    position: np.ndarray
    value: float
    history: np.ndarray  # the best value after each generation


def free_search(
    objective: Callable[[np.ndarray], np.ndarray],
    low: ArrayLike,
    high: ArrayLike,
    rng: np.random.Generator,
    animals: int = 10,
) -> Found:
    """Maximise within a box. `objective` takes positions as rows and returns a value for each.

    Every animal tries STEPS places around its start and marks the best with pheromone. It then
    draws a sensibility, and starts next from any mark whose pheromone is at least that strong.

    The method leaves the radius of the walks open. Here the first animal always ranges over the
    whole box. The others walk at radii spread around a common scale, which shrinks while nothing
    better is found. The search ends when that is PRECISION of the box.
    """
    low, high = np.asarray(low, float), np.asarray(high, float)
    span, everyone = high - low, np.arange(animals)
    starts = low + span * rng.random((animals, len(span)))
    best, best_value, scale = starts[0], -np.inf, 1.0
    history: list[float] = []
    spread = np.geomspace(2, 0.2, animals)
    while len(history) < MAX_GENERATIONS and scale > PRECISION:
        radii = np.minimum(scale * spread, 1)
        radii[0] = 1
        shape = animals, STEPS, len(span)
        reach = radii[:, None, None] * span * rng.random(shape)
        walks = np.clip(starts[:, None] - reach + 2 * reach * rng.random(shape), low, high)
        values = objective(walks.reshape(-1, len(span))).reshape(animals, STEPS)
        marks, marked = walks[everyone, values.argmax(axis=1)], values.max(axis=1)
        if marked.max() > best_value:
            best, best_value = marks[marked.argmax()].copy(), marked.max()
        else:
            scale *= 0.95
            # The best mark does not fade: it takes the place of the weakest.
            weakest = marked.argmin()
            marks[weakest], marked[weakest] = best, best_value
        history.append(best_value)
        # Pheromone is proportional to value, and sensibility spans its range, so values will do.
        sensibility = best_value - (best_value - marked.min()) * rng.random(animals)
        sensed = marked >= sensibility[:, None]
        starts = marks[np.where(sensed, rng.random(sensed.shape), -1).argmax(axis=1)]
    return Found(best, float(best_value), np.array(history))
