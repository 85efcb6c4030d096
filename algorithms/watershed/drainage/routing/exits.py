"""Where water may leave the DEM, and whether the DEM was clipped to a watershed."""

import numpy as np

from .cells import EDGE, OUTSIDE, RIVER, VOID
from .pits import Passes, Pits
from .terrain import Terrain

# A burned river leaves the DEM over a sill of this share of the burn depth. So one that only enters
# or brushes the edge runs on, even over bumps in its bed.
RIVER_SILL = 0.25
# The share of the edge that stands above the land beside it is about a quarter on a coast, a half
# on an arbitrary cut, and 0.7 to 0.9 on a divide.
MIN_RIM = 2 / 3
CUT_RIM = 0.375, 0.6  # halfway from an arbitrary cut to a coast, and to a divide
# The sill around a clipped DEM, as a share of the rim's height over the outlet. It stops leaks, yet
# is lower than a real divide, so a second watershed keeps its own outlet.
RIM_SILL = 0.25


def is_clipped(terrain: Terrain) -> bool:
    """Whether the edge is mostly a rim, and not the sides of a rectangle."""
    return bool(_on_sides(terrain).mean() < 0.5 and _rim_share(terrain, terrain.edge) > MIN_RIM)


def cut_edge(terrain: Terrain) -> np.ndarray:
    """The edge that is neither divide nor coast. The sides of a rectangle always count."""
    on_sides = _on_sides(terrain)
    is_arbitrary = CUT_RIM[0] < _rim_share(terrain, terrain.edge[~on_sides]) < CUT_RIM[1]
    return terrain.edge if is_arbitrary else terrain.edge[on_sides]


def _on_sides(terrain: Terrain) -> np.ndarray:
    rows, columns = np.divmod(terrain.edge, terrain.steps[2])
    return np.isin(rows, rows[[0, -1]]) | np.isin(columns, (columns.min(), columns.max()))


def _rim_share(terrain: Terrain, edge: np.ndarray) -> float:
    z, around = terrain.z.ravel(), edge[:, None] + terrain.steps[:8]
    inland = terrain.flags.ravel()[around] & (OUTSIDE | EDGE | VOID) == 0
    rises = np.where(inland, z[edge, None] - z[around], 0).sum(axis=1)
    return float((rises > 0).sum() / max((rises != 0).sum(), 1))


def edge_exits(terrain: Terrain, pits: Pits, clipped: bool) -> Passes:
    """A pass to the outside at each cell of the edge."""
    edge = terrain.edge
    ground = terrain.z.ravel()[edge]
    sills = RIVER_SILL * terrain.burn_depth * (terrain.flags.ravel()[edge] & RIVER > 0)
    if clipped:
        # Of equally low cells the outlet is the one farthest from the middle.
        cells = np.array(np.divmod(edge, terrain.steps[2]))
        distances = np.hypot(*(cells - cells.mean(axis=1, keepdims=True)))
        outlet = np.lexsort((-distances, ground))[0]
        sills += RIM_SILL * (np.median(ground) - ground[outlet])
        sills[outlet] = 0
    return Passes.exits(pits.of_edge, edge, (ground + sills).astype(np.float32))
