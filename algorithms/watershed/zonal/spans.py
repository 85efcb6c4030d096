"""Polygons as weighted runs of cells, which serve every raster on a grid and may overlap."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from rasterio.windows import Window

from ...compiled import kernel
from ...i18n import tr
from ...limits import require_memory
from ...progress import Progress
from ...rasters.grid import Grid
from ...rasters.reading import Raster
from ...threads import in_threads

# Cell centres decide, unless a polygon is so few cells that the ones on its border matter.
FEW_CELLS = 25
COARSE_METRES, FEW_COARSE_CELLS = 200, 1000
BYTES_PER_BORDER_CELL = 64
BATCH_POINTS = 2**16  # so many fit in a core's cache
AROUND_THE_GLOBE = 300  # degrees of longitude
NEGLIGIBLE = 1e-9  # of a cell: rounding

Block = tuple[Window, slice]  # a window to read, and the spans that lie in it


@dataclass(frozen=True)
class Spans:
    """Runs along rows, in the order of the rows."""

    zone: np.ndarray
    runs: np.ndarray  # the row, the first column and the one past the last
    share: np.ndarray  # how much of each of its cells the zone covers
    weight: np.ndarray  # the same in square metres
    zone_areas: np.ndarray  # square metres by zone, including what lies off the grid
    _blocks: dict[int, list[Block]] = field(default_factory=dict)  # by their height

    @cached_property
    def width(self) -> int:
        return int(self.runs[:, 2].max() - self.runs[:, 1].min()) if self.zone.size else 1

    def blocks(self, raster: Raster) -> list[Block]:
        """In bands of as many rows as the raster reads at once."""
        rows = raster.rows_at_once(self.width)
        if rows not in self._blocks:
            cuts = np.flatnonzero(np.diff(self.runs[:, 0] // rows, prepend=-1, append=-1))
            parts = [slice(*ends) for ends in pairwise(cuts.tolist())]
            self._blocks[rows] = [(_window_around(self.runs[part]), part) for part in parts]
        return self._blocks[rows]


def _window_around(runs: np.ndarray) -> Window:
    top, left = int(runs[0, 0]), int(runs[:, 1].min())
    return Window(left, top, int(runs[:, 2].max()) - left, int(runs[-1, 0]) + 1 - top)


def find_spans(zones: gpd.GeoSeries, grid: Grid, progress: Progress) -> Spans:
    shapes, on_grid = _clipped(_in_crs_of(grid, zones), grid)
    cell_areas, cell = grid.cell_areas(), abs(grid.transform.determinant)
    min_cells = FEW_COARSE_CELLS if cell_areas.max() >= COARSE_METRES**2 else FEW_CELLS
    require_memory(
        BYTES_PER_BORDER_CELL * np.nansum(shapely.length(shapes)) / cell**0.5,
        tr("Use fewer polygons at a time, or larger cells."),
    )

    def rasterise(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        by_area = shapely.area(shapes[batch]) / cell < min_cells - NEGLIGIBLE
        zone, runs, share = _rasterise(shapes[batch], by_area, grid)
        centreless = ~by_area & (np.bincount(zone, minlength=batch.size) == 0)
        if (centreless & (on_grid[batch] > 0)).any():
            zone, runs, share = _rasterise(shapes[batch], by_area | centreless, grid)
        return batch[zone], runs, share

    cuts = np.flatnonzero(np.diff(shapely.get_num_coordinates(shapes).cumsum() // BATCH_POINTS))
    batches = np.split(np.arange(shapes.size, dtype=np.int32), cuts + 1)
    found = in_threads(rasterise, batches, progress.without_fractions())
    zone, runs, share = map(np.concatenate, zip(*found, strict=True))
    by_row = np.argsort(runs[:, 0], kind="stable")
    zone, runs, share = (values.take(by_row, axis=0) for values in (zone, runs, share))
    weight = share * cell_areas[runs[:, 0]]
    areas = np.bincount(zone, weight * (runs[:, 2] - runs[:, 1]), shapes.size)
    with np.errstate(invalid="ignore", divide="ignore"):
        return Spans(zone, runs, share, weight, areas / on_grid)


def _in_crs_of(grid: Grid, zones: gpd.GeoSeries) -> np.ndarray:
    """Those that cannot be reprojected, and so are infinite, become None."""
    crs, shapes = pyproj.CRS(grid.crs), zones.to_numpy().copy()
    if not zones.crs.equals(crs, ignore_axis_order=True):
        if zones.crs.is_geographic:
            _unwrap(shapes)
        # A straight side is a curve in another CRS.
        sides = np.nan_to_num(shapely.length(shapes)) / 64
        sparse = (shapely.get_num_coordinates(shapes) < 64) & (sides > 0)
        shapes[sparse] = shapely.segmentize(shapes[sparse], sides[sparse])
        shapes = gpd.GeoSeries(shapes, crs=zones.crs).to_crs(crs).to_numpy().copy()
    if crs.is_geographic:
        _unwrap(shapes)
        corners = grid.on_map(np.array([0, grid.width]), np.array([0, grid.height]))
        _wrap(shapes, *np.sort(corners[:, 0]))
    shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = None
    return shapes


def _unwrap(shapes: np.ndarray) -> None:
    """Let shapes that cross 180° run on past it, and not back around the globe."""
    west, _, east, _ = shapely.bounds(shapes).T
    for row in np.flatnonzero(np.isfinite(east - west) & (east - west > AROUND_THE_GLOBE)):
        joined = shapely.transform(shapes[row], lambda xy: xy + (xy[:, :1] < 0) * [360, 0])
        if 0 < np.ptp(joined.bounds[::2]) < 360 - AROUND_THE_GLOBE:
            shapes[row] = joined


def _wrap(shapes: np.ndarray, west: float, east: float) -> None:
    """Move the parts that meet the grid a turn away onto it. Climate grids count from 0 to 360."""
    for turn, beyond in ((360, (-720, west)), (-360, (east, 720))):
        left, _, right, _ = shapely.bounds(shapes).T
        meets = np.isfinite(right - left) & (right + turn > west) & (left + turn < east)
        whole, side = shapely.make_valid(shapes[meets]), shapely.box(beyond[0], -91, beyond[1], 91)
        moved = gpd.GeoSeries(shapely.intersection(whole, side)).translate(turn).to_numpy()
        shapes[meets] = shapely.union(shapely.difference(whole, side), moved)


def _clipped(shapes: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The parts of the shapes that lie on the grid, and their share of each."""
    shapes, shares = shapes.copy(), (~shapely.is_missing(shapes)).astype(float)
    edge, rounding = grid.outline(), 1e-6 * abs(grid.transform.determinant) ** 0.5
    inside = shapely.covers(edge.buffer(rounding, join_style="mitre"), shapely.envelope(shapes))
    crossing = ~inside & (shares > 0)
    whole = shapely.make_valid(shapes[crossing])
    shapes[crossing] = shapely.intersection(whole, edge)
    shares[crossing] = shapely.area(shapes[crossing]) / np.maximum(shapely.area(whole), 1e-300)
    return shapes, shares


def _rasterise(
    shapes: np.ndarray, by_area: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each side notes where along a row the cover changes; sums of those changes are the spans."""
    parts, zone_of = shapes, np.arange(shapes.size)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, within = shapely.get_parts(parts, return_index=True)
        zone_of = zone_of[within]
    rings, part_of = shapely.get_rings(parts, return_index=True)
    is_shell = np.diff(part_of, prepend=-1) > 0
    signs = np.where(shapely.is_ccw(rings) == is_shell, -1.0, 1.0)
    points = shapely.get_coordinates(rings)
    ends = shapely.get_num_coordinates(rings).cumsum(dtype=np.int64)

    # A side meets a new cell at most once for each row and each column that it crosses.
    crossed = _move_to_cells(points, np.array(~grid.transform), grid.width, grid.height)
    capacity = 2 * (crossed + len(points))
    keys, changes = np.empty(capacity, np.int64), np.empty(capacity)
    column_bits = (grid.width + 1).bit_length()
    bits = column_bits + shapes.size.bit_length(), column_bits  # below a key's row, and its zone
    count = _changes(points, ends, zone_of[part_of], signs, by_area, *bits, keys, changes)
    keys, changes = _sorted(keys[:count], changes[:count], *bits, grid.height)
    zone, runs, share = np.empty(count, np.int32), np.empty((count, 3), np.int32), np.empty(count)
    count = _sweep(keys, changes, *bits, grid.width, zone, runs, share)
    return zone[:count], runs[:count], share[:count]


@kernel
def _move_to_cells(points: np.ndarray, affine: np.ndarray, width: int, height: int) -> int:
    """Turn map coordinates into columns and rows, and count those crossed from point to point."""
    crossed = 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        points[i, 0] = min(max(affine[0] * x + affine[1] * y + affine[2], 0.0), width)
        points[i, 1] = min(max(affine[3] * x + affine[4] * y + affine[5], 0.0), height)
        for axis in range(2 if i else 0):
            crossed += abs(int(points[i, axis]) - int(points[i - 1, axis]))
    return crossed


@kernel
def _changes(
    points: np.ndarray,
    ends: np.ndarray,
    zones: np.ndarray,
    signs: np.ndarray,
    by_area: np.ndarray,
    row_shift: int,
    zone_shift: int,
    keys: np.ndarray,
    changes: np.ndarray,
) -> int:
    """List by how much the cover changes at which cell. Keys sort by row, zone and column."""
    count = first = 0
    for ring in range(ends.size):
        zone = zones[ring]
        for i in range(first, ends[ring] - 1):
            x0, y0, x1, y1 = points[i, 0], points[i, 1], points[i + 1, 0], points[i + 1, 1]
            sign = signs[ring]
            if y0 == y1:
                continue
            if y0 > y1:  # so that a side shared by two zones rounds alike for both
                x0, y0, x1, y1, sign = x1, y1, x0, y0, -sign
            dx_per_row = (x1 - x0) / (y1 - y0)
            for row in range(int(y0), int(np.ceil(y1))):
                key = (row << row_shift) + (zone << zone_shift)
                if not by_area[zone]:
                    if y0 <= row + 0.5 < y1:
                        keys[count] = key + int(x0 + (row + 0.5 - y0) * dx_per_row + 0.5)
                        changes[count] = sign
                        count += 1
                    continue
                top, bottom = max(y0, row), min(y1, row + 1)
                at_top, at_bottom = x0 + (top - y0) * dx_per_row, x0 + (bottom - y0) * dx_per_row
                left = max(min(at_top, at_bottom), min(x0, x1))
                right = max(left, min(max(at_top, at_bottom), max(x0, x1)))
                for column in range(int(left), int(right) + 1):
                    start, stop = max(left, column), min(right, column + 1)
                    rise = sign * (bottom - top)
                    if right > left:
                        rise *= (stop - start) / (right - left)
                    before = (start + stop) / 2 - column  # the share of the cell left of the side
                    keys[count], changes[count] = key + column, rise * (1 - before)
                    keys[count + 1], changes[count + 1] = key + column + 1, rise * before
                    count += 2
        first = ends[ring]
    return count


@kernel
def _sorted(
    keys: np.ndarray, changes: np.ndarray, row_shift: int, zone_shift: int, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both by key. Dealt into rows they are in the order of zones; a Shell sort does the rest."""
    ends = np.zeros(rows + 1, np.int64)
    for key in keys:
        ends[(key >> row_shift) + 1] += 1
    for row in range(rows):
        ends[row + 1] += ends[row]
    new_keys, new_changes = np.empty_like(keys), np.empty_like(changes)
    for i in range(keys.size):
        row = keys[i] >> row_shift
        new_keys[ends[row]], new_changes[ends[row]] = keys[i], changes[i]
        ends[row] += 1
    first = 0
    for end in range(1, keys.size + 1):
        if end < keys.size and new_keys[end] >> zone_shift == new_keys[first] >> zone_shift:
            continue
        gap = end - first
        while gap > 1:
            gap = gap // 7 | 1
            for i in range(first + gap, end):
                key, change, j = new_keys[i], new_changes[i], i
                while j - gap >= first and new_keys[j - gap] > key:
                    new_keys[j], new_changes[j] = new_keys[j - gap], new_changes[j - gap]
                    j -= gap
                new_keys[j], new_changes[j] = key, change
        first = end
    return new_keys, new_changes


@kernel
def _sweep(
    keys: np.ndarray,
    changes: np.ndarray,
    row_shift: int,
    zone_shift: int,
    width: int,
    zone: np.ndarray,
    runs: np.ndarray,
    share: np.ndarray,
) -> int:
    """Sum sorted changes into spans. Loops and overlapping parts of one polygon count once."""
    count, cover = 0, 0.0
    for i in range(keys.size - 1):
        cover += changes[i]
        line, row = keys[i] >> zone_shift << zone_shift, keys[i] >> row_shift
        left, right = keys[i] - line, keys[i + 1] - line
        if right >> zone_shift:  # the next change is another zone's or row's
            cover = 0.0
        elif left < min(right, width) and abs(cover) > NEGLIGIBLE:
            zone[count] = (line - (row << row_shift)) >> zone_shift
            runs[count, 0], runs[count, 1], runs[count, 2] = row, left, min(right, width)
            share[count] = min(abs(cover), 1.0)
            count += 1
    return count
