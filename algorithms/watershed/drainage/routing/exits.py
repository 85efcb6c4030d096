"""Where water may leave the DEM, and whether the DEM was clipped to a watershed."""

import numpy as np

from ....compiled import kernel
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


def survey_edge(terrain: Terrain) -> tuple[bool, np.ndarray]:
    """Whether the edge is mostly a divide, and its cells that are neither divide nor coast.

    The sides of a rectangle are always among those.
    """
    edge = terrain.edge
    rows, columns = np.divmod(edge, terrain.z.shape[1])
    on_sides = np.isin(rows, rows[[0, -1]]) | np.isin(columns, (columns.min(), columns.max()))
    rises = np.zeros(edge.size, np.float32)
    _rises(terrain.z.ravel(), terrain.flags.ravel(), terrain.steps, edge, rises)
    is_divide = bool(on_sides.mean() < 0.5 and _rim_share(rises) > MIN_RIM)
    is_arbitrary = CUT_RIM[0] < _rim_share(rises[~on_sides]) < CUT_RIM[1]
    return is_divide, edge if is_arbitrary else edge[on_sides]


def _rim_share(rises: np.ndarray) -> float:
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


@kernel
def _rises(
    z: np.ndarray, flags: np.ndarray, steps: np.ndarray, edge: np.ndarray, rises: np.ndarray
) -> None:
    """How far each cell of the edge stands above its inland neighbours, in all."""
    for i, cell in enumerate(edge):
        for k in range(8):
            near = np.uint64(cell + steps[k])
            rises[i] += 0 if flags[near] & (OUTSIDE | EDGE | VOID) else z[cell] - z[near]
