"""Labelled cells as valid polygons that fit together exactly."""

from dataclasses import dataclass

import numpy as np
import shapely

from ...compiled import kernel
from ...threads import in_threads
from .routing.cells import LEVEL, PIT, in_bands
from .routing.flow import Flow

# Tracing takes over two bits of the flags. A vertex has the number of the cell whose first corner
# it is.
TOP_TRACED, ON_PATH = LEVEL, PIT
CHUNK = 2**16


@dataclass(frozen=True)
class Rings:
    vertices: np.ndarray  # of all rings, one after another
    firsts: np.ndarray
    lengths: np.ndarray
    basins: np.ndarray
    areas: np.ndarray  # in cells; negative for holes

    def closed(self, flow: Flow, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of some rings, each ending where it began, and where each one starts."""
        firsts, lengths = self.firsts[chosen], self.lengths[chosen] + 1
        offsets = np.append(0, lengths.cumsum())
        places = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], lengths)
        places[offsets[1:] - 1] = firsts
        points = np.empty((places.size, 2))

        def locate(start: int) -> None:
            part = slice(start, start + CHUNK)
            points[part] = flow.locate(self.vertices[places[part]], 0)

        list(in_threads(locate, range(0, places.size, CHUNK)))
        return points, offsets


def trace_rings(flow: Flow, labels: np.ndarray, basin_of: np.ndarray) -> Rings:
    """The borders in a flattened grid of `labels`. `basin_of` gives each label's basin, or 0."""
    width = flow.flags.shape[1]

    def top_edges(top: int, bottom: int) -> np.ndarray:
        flow.flags[top:bottom] &= 255 - TOP_TRACED - ON_PATH
        rows = labels[(top - 1) * width : bottom * width]
        cells = np.flatnonzero(rows[width:] != rows[:-width]).astype(np.int32) + top * width
        here, above = basin_of[labels[cells]], basin_of[labels[cells - width]]
        return cells[here != above]

    starts = np.concatenate(in_bands(top_edges, flow.grid))
    # Every vertex ends a level edge, and at most three rings share one such end.
    path, vertices = np.empty((2, 6 * (starts.size + width)), np.int32)
    rings = np.empty((starts.size, 3), np.int64)
    count = _trace(labels, basin_of, width, starts, flow.flags.ravel(), path, vertices, rings)
    ends, basins, areas = rings[:count].T
    return Rings(vertices, np.append(0, ends[:-1]), np.diff(ends, prepend=0), basins, areas)


def outline(flow: Flow, rings: Rings) -> np.ndarray:
    """A multipolygon for each basin from 1 up."""
    basins, areas = rings.basins, rings.areas
    order = np.lexsort((areas < 0, _shells(flow, rings), basins))
    parts = np.append(np.flatnonzero(areas[order] > 0), areas.size)
    wholes = np.append(0, np.bincount(basins[areas > 0])[1:].cumsum())
    points, offsets = rings.closed(flow, order)
    kind = shapely.GeometryType.MULTIPOLYGON
    return np.asarray(shapely.from_ragged_array(kind, points, (offsets, parts, wholes)))


def _shells(flow: Flow, rings: Rings) -> np.ndarray:
    """Each ring's shell: itself, or for a hole the smallest shell of its basin around it."""
    basins, areas, width = rings.basins, rings.areas, flow.directions.shape[1]
    shell_of, holes = np.arange(areas.size), np.flatnonzero(areas < 0)
    if not holes.size:
        return shell_of
    shells = np.flatnonzero((areas > 0) & np.isin(basins, basins[holes]))
    points, offsets = rings.closed(flow, shells)
    solid = shapely.polygons(
        shapely.linearrings(points, indices=np.repeat(np.arange(shells.size), np.diff(offsets)))
    )
    # The cell on the right of a hole's first side is land of the basin.
    first = rings.vertices[rings.firsts[holes]]
    side = rings.vertices[rings.firsts[holes] + 1] - first
    right = np.select([side >= width, side > 0, side > -width], [-1, 0, -width - 1], -width)
    land = shapely.STRtree(shapely.points(flow.locate(first + right)))
    around, inside = land.query(solid, "contains")
    around, inside = shells[around], holes[inside]
    order = np.lexsort((areas[around], basins[around] != basins[inside], inside))
    found, best = np.unique(inside[order], return_index=True)
    shell_of[found] = around[order][best]
    return shell_of


@kernel
def _trace(
    labels: np.ndarray,
    basin_of: np.ndarray,
    width: int,
    starts: np.ndarray,
    marks: np.ndarray,
    path: np.ndarray,
    vertices: np.ndarray,
    rings: np.ndarray,
) -> int:
    """Walk around each patch with it on the right, from the top edges of the cells in `starts`.

    Cells that touch only at a corner are kept apart, and a path that meets itself is cut there, so
    every ring is simple. There is a vertex wherever the neighbour changes, so that neighbours share
    theirs. Rows of `rings` get the end in `vertices`, the basin and the signed area.
    """
    moves = (1, width, -1, -width)
    ahead_right = (0, -1, -width - 1, -width)  # the cell by a vertex, for each heading
    count = used = 0
    for start in starts:
        basin = basin_of[labels[start]]
        if basin == 0 or marks[start] & TOP_TRACED:
            continue
        vertex, heading, length = np.int64(start), 0, 0
        while True:
            if heading == 0:
                marks[vertex] |= TOP_TRACED
            beside = basin_of[labels[vertex + ahead_right[(heading + 3) & 3]]]
            vertex += moves[heading]
            left = basin_of[labels[vertex + ahead_right[(heading + 3) & 3]]]
            if basin_of[labels[vertex + ahead_right[heading]]] != basin:
                heading = (heading + 1) & 3
            elif left == basin:
                heading = (heading + 3) & 3
            elif left == beside:
                continue
            finished = vertex == start and heading == 0
            if not marks[vertex] & ON_PATH:
                marks[vertex] |= ON_PATH
                path[length] = vertex
                length += 1
                loop = length
            else:
                loop = length - 1
                while path[loop] != vertex:
                    loop -= 1
            # First the loop that this vertex closes, if any; at the finish also all that is left.
            for first in (loop, 0 if finished else length):
                if first < length:
                    area, last = 0, path[length - 1]
                    for i in range(first, length):
                        area += (path[i] % width) * (path[i] // width - last // width)
                        vertices[used] = last = path[i]
                        marks[last] &= ~ON_PATH
                        used += 1
                    rings[count, 0], rings[count, 1], rings[count, 2] = used, basin, area
                    count += 1
                    length = first + 1
                    if not finished:
                        marks[vertex] |= ON_PATH
            if finished:
                break
    return count
