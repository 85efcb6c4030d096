"""Moving outlets onto streams."""

import geopandas as gpd
import numpy as np
import shapely

from ...errors import InputError
from ...i18n import tr
from ...progress import Progress
from ...vectors.reading import name_of
from .flow import Flow
from .routing import OUTSIDE, RIVER, VOID

# A mapped river is a stream from this share of the usual area, so that a station on a small
# tributary stays on it. Below that are the river cells that the water bypasses.
MAPPED_SHARE = 0.1
FEWEST_CELLS = 10


def positions(outlets: gpd.GeoDataFrame, flow: Flow) -> np.ndarray:
    """Each outlet's column and row in the flow's arrays, with fractions; NaN without a location."""
    shapes = outlets.geometry.to_numpy()
    if (shapely.get_dimensions(shapes) > 0).any() or (
        shapely.get_num_coordinates(shapes) > 1
    ).any():
        raise InputError(tr("Each feature of {name} must be one point.", name=name_of(outlets)))
    found = np.full((len(outlets), 2), np.nan)
    points, rows = shapely.get_coordinates(flow.grid.in_cells(shapes), return_index=True)
    found[rows] = points + 1
    return found


def snap(
    flow: Flow, points: np.ndarray, threshold: float, reach: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest stream cell within `reach` metres of each point, or 0, and the distance to it.

    The nearest, because the largest drained area nearby jumps confluences (Lindsay et al. 2008).
    A point that lies in a stream cell is always in reach of it.
    """
    cells, distances = np.zeros(len(points), np.int64), np.full(len(points), np.nan)
    widths, heights = flow.grid.cell_sizes()
    for i in np.flatnonzero(np.isfinite(points).all(axis=1)):
        progress.check()
        x, y = points[i]
        row = int(np.clip(y - 1, 0, flow.grid.height - 1))
        width, height = widths[row], heights[row]
        top, bottom = _span(y, reach / height, flow.ways.shape[0])
        left, right = _span(x, reach / width, flow.ways.shape[1])
        area, flags = flow.area[top:bottom, left:right], flow.flags[top:bottom, left:right]
        mapped = max(MAPPED_SHARE * threshold, FEWEST_CELLS * width * height)
        streams = (area >= threshold) | ((flags & RIVER > 0) & (area >= mapped))
        rows, columns = np.nonzero(streams & (flags & (OUTSIDE | VOID) == 0))
        if not rows.size:
            continue
        across, along = columns + left + 0.5 - x, rows + top + 0.5 - y
        metres = np.hypot(across * width, along * height)
        best = np.lexsort((-area[rows, columns], metres.round(3)))[0]  # of equals, the larger
        if metres[best] <= reach or max(abs(across[best]), abs(along[best])) <= 0.5:
            cells[i] = (rows[best] + top) * flow.ways.shape[1] + columns[best] + left
            distances[i] = metres[best]
    return cells, distances


def _span(centre: float, radius: float, size: int) -> tuple[int, int]:
    return int(np.clip(centre - radius, 0, size)), int(np.clip(centre + radius + 1, 0, size))


def labels_under(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The label of the cell that each point lies in. Points off the grid get the ring's 0."""
    columns, rows = (
        np.clip(np.nan_to_num(points), 0, np.array(labels.shape[::-1]) - 1).astype(int).T
    )
    return np.asarray(labels[rows, columns])
