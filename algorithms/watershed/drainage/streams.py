"""Streams as lines."""

import geopandas as gpd
import numpy as np
import shapely

from ...compiled import kernel
from .flow import Flow, cells_where
from .links import Links
from .partition import Partition


def stream_lines(
    flow: Flow, links: Links, found: Partition, basin_of: np.ndarray
) -> gpd.GeoDataFrame:
    """One line, drawn downstream, for each reach between confluences and outlets."""
    is_stream = (found.order > 0) & (basin_of > 0)
    streams_in = np.bincount(links.below[is_stream], minlength=is_stream.size)
    is_last = is_stream & (links.pinned | (links.below == 0) | (streams_in[links.below] > 1))
    heads = links.cells[is_stream & (streams_in == 0)]
    last_links = np.flatnonzero(is_last)
    ends = links.cells[last_links]
    firsts = np.unique(flow.below(ends[is_stream[links.below[last_links]]]))

    ways, area = flow.ways.ravel(), flow.area.ravel()
    is_end = np.zeros(ways.size, bool)
    is_end[ends] = True
    _climb(ways, flow.steps, area, found.threshold, heads)
    starts = np.concatenate([heads, firsts])
    least = area[starts].min(initial=np.inf)
    room = cells_where(lambda rows: flow.area[rows] >= least, flow.grid).size + 2 * starts.size
    cells, lengths = np.empty(room, np.int64), np.zeros(starts.size, np.int64)
    _descend(ways, flow.steps, is_end, starts, cells, lengths)

    cells, line_of = cells[: lengths.sum()], np.repeat(np.arange(starts.size), lengths)
    link = last_links[np.argsort(ends)][np.searchsorted(np.sort(ends), cells[lengths.cumsum() - 2])]
    rows, columns = np.divmod(cells, flow.ways.shape[1])
    widths, heights = (sizes[rows[1:] - 1] for sizes in flow.grid.cell_sizes())
    metres = np.hypot(np.diff(columns) * widths, np.diff(rows) * heights) * (np.diff(line_of) == 0)
    kilometres = np.bincount(line_of[1:], metres, starts.size) / 1000
    # Only the bends need a vertex.
    bends = np.ones(cells.size, bool)
    bends[1:-1] = (np.diff(cells, 2) != 0) | (line_of[2:] != line_of[:-2])
    lines = gpd.GeoDataFrame(
        {
            "basin_id": basin_of[link],
            "strahler": found.order[link],
            "up_km2": links.area[link] / 1e6,
            "length_km": kilometres,
        },
        geometry=shapely.linestrings(flow.locate(cells[bends]), indices=line_of[bends]),
        crs=flow.grid.crs,
    )
    return lines[kilometres > 0].sort_values(["basin_id", "up_km2"], ignore_index=True)


@kernel
def _climb(
    ways: np.ndarray, steps: np.ndarray, area: np.ndarray, threshold: float, cells: np.ndarray
) -> None:
    """Move cells of unbranched streams up to where those begin."""
    for i in range(cells.size):
        k = 0
        while k < 8:
            above = cells[i] - steps[k]
            if ways[above] == k and area[above] >= threshold:
                cells[i], k = above, 0
            else:
                k += 1


@kernel
def _descend(
    ways: np.ndarray,
    steps: np.ndarray,
    is_end: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """List the cells from each start to the next end, and then the one that this drains into."""
    used = 0
    for i in range(starts.size):
        cell, before, ended = starts[i], used, False
        while True:
            cells[used] = cell
            used += 1
            if ended:
                break
            ended = is_end[cell]
            cell += steps[ways[cell]]
        lengths[i] = used - before
