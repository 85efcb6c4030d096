"""The drainage network as a tree of links, on which basins of any size can be tried quickly."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...compiled import kernel
from ...threads import side_by_side
from ..topology import sum_upstream
from .routing.cells import LAKE, TERMINAL, cleared, in_bands
from .routing.flow import Flow
from .routing.labels import label_upstream


@dataclass(frozen=True)
class Links:
    """Stretches of channel that end above a confluence, or at an outlet, a shore or a mouth.

    They are numbered from 1 by drained area, so each comes before the one below it. 0 is no link.
    """

    cells: np.ndarray  # where each ends
    below: np.ndarray
    area: np.ndarray  # the square metres that drain through its end
    at_outlet: np.ndarray  # whether it ends at an outlet
    in_lake: np.ndarray
    edge_pairs: np.ndarray  # links whose land meets at the DEM's edge

    @property
    def on_shore(self) -> np.ndarray:
        """Whether each link ends where its water enters or leaves a lake."""
        return np.asarray(self.in_lake != self.in_lake[self.below])


def find_links(flow: Flow, smallest: float, outlets: np.ndarray) -> tuple[Links, np.ndarray]:
    """The links of all channels that drain `smallest` square metres or more.

    Also for each cell of the flattened grid, the link that its water reaches first.
    """
    directions, area, steps = flow.directions.ravel(), flow.area.ravel(), flow.steps
    flags = flow.flags.ravel()

    def channel_ends(top: int, bottom: int) -> np.ndarray:
        cells = np.flatnonzero(flow.area[top:bottom] >= float(smallest)) + top * steps[2]
        below = flow.below(cells)
        on_shore = cells[(flags[cells] ^ flags[below]) & LAKE > 0]
        # Only where the area jumps by a channel's worth can another channel have come in.
        jumps = area[below] * np.float32(1 + 1e-6) - area[cells] >= smallest
        cells, around = cells[jumps], below[jumps, None] - steps[:8]
        channels = (directions[around] == np.arange(8)) & (area[around] >= smallest)
        return np.append(cells[channels.sum(axis=1) > 1], on_shore)

    cells = np.unique(np.concatenate([*in_bands(channel_ends, flow.grid), flow.mouths, outlets]))
    cells = np.append(0, cells[np.lexsort((-_steps_to_larger(flow, cells), area[cells]))])
    labels = cleared(np.empty(directions.size, np.int32))
    labels[cells] = np.arange(cells.size)
    label_upstream(flow.grid, flow.directions, labels)
    below = np.where(directions[cells] < TERMINAL, labels[flow.below(cells)], 0)
    labels[flow.voids] = 0
    own_areas = np.zeros(cells.size)  # exact, unlike the flow's
    grids = labels.reshape(flow.area.shape), np.pad(flow.grid.cell_areas(), 1)
    _, pairs = side_by_side(
        partial(_sum_areas, *grids, own_areas), partial(_meeting_at_edge, flow, labels)
    )
    areas = np.append(0, sum_upstream(below[1:] - 1, own_areas[1:]))
    kinds = np.isin(cells, outlets), flags[cells] & LAKE > 0
    return Links(cells, below, areas, *kinds, pairs), labels


def _meeting_at_edge(flow: Flow, labels: np.ndarray) -> np.ndarray:
    here, beside = labels[flow.edge], labels[flow.edge[:, None] + flow.steps[:8:2]]
    places = np.flatnonzero((beside != here[:, None]) & (beside > 0))
    return np.column_stack([here[places // 4], beside.take(places)])


def _steps_to_larger(flow: Flow, cells: np.ndarray) -> np.ndarray:
    """How far downstream the area stays the same, as it does in voids and by rounding."""
    steps, rows, area = np.zeros(cells.size, int), np.arange(cells.size), flow.area.ravel()
    while rows.size:
        below = flow.below(cells)
        same = (area[below] == area[cells]) & (below != cells)
        rows, cells = rows[same], below[same]
        steps[rows] += 1
    return steps


@kernel
def _sum_areas(labels: np.ndarray, cell_areas: np.ndarray, sums: np.ndarray) -> None:
    """Add up runs of one label. Each row starts and ends in the ring."""
    for row in range(labels.shape[0]):
        line, start = labels[row], 0
        for column in range(1, line.size):
            if line[column] != line[column - 1]:
                sums[line[start]] += (column - start) * cell_areas[row]
                start = column
