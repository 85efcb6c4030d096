"""A river network, grown uphill from a lake's shore as a rapidly exploring random tree."""

from dataclasses import dataclass

import numpy as np
import shapely

STEP = 450  # metres between nodes


@dataclass(frozen=True)
class Network:
    """Nodes come after the node that they flow to, and a mouth flows to -1."""

    places: np.ndarray
    below: np.ndarray

    def upstream_sum(self, values: np.ndarray, kept: float = 1) -> np.ndarray:
        """Each node's value with those above it, of which the share `kept` survives each step."""
        total = np.array(values, float)
        for node in np.flatnonzero(self.below >= 0)[::-1]:
            total[self.below[node]] += kept * total[node]
        return total

    def downstream_sum(self, values: np.ndarray) -> np.ndarray:
        total = np.array(values, float)
        for node in np.flatnonzero(self.below >= 0):
            total[node] += total[self.below[node]]
        return total

    @property
    def sizes(self) -> np.ndarray:
        return self.upstream_sum(np.ones(len(self.below)))

    def lines(self, smallest: int) -> np.ndarray:
        """The steps below nodes that drain at least `smallest` nodes."""
        nodes = np.flatnonzero((self.sizes >= smallest) & (self.below >= 0))
        return np.asarray(shapely.linestrings(self.places[np.c_[nodes, self.below[nodes]]]))


def grow(
    mouths: np.ndarray, land: shapely.Polygon, count: int, rng: np.random.Generator
) -> Network:
    west, south, east, north = land.bounds
    aims = rng.uniform((west, south), (east, north), (4 * count, 2))
    aims = aims[shapely.contains_xy(land, *aims.T)] @ [1, 1j]
    places, below = np.zeros(count, complex), np.full(count, -1)
    size = len(mouths)
    places[:size] = mouths @ [1, 1j]
    shapely.prepare(land)
    for aim, bend in zip(aims, rng.normal(0, 0.3, len(aims)), strict=True):
        nearest = np.abs(places[:size] - aim).argmin()
        way = aim - places[nearest]
        place = places[nearest] + STEP * way / abs(way) * np.exp(1j * bend)
        if abs(way) > 1.6 * STEP and shapely.contains_xy(land, place.real, place.imag):
            places[size], below[size] = place, nearest
            size += 1
            if size == count:
                break
    return Network(np.c_[places.real, places.imag][:size], below[:size])
