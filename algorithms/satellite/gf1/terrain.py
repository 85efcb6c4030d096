"""The height of the ground under a scene: from a DEM, or one figure for all of it."""

import numpy as np
import shapely
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import tr
from ...limits import require_memory
from ...progress import Progress
from ...rasters.reading import Raster
from ...threads import thread_count
from ..extents import transformer

MIN_HEIGHT, MAX_HEIGHT = -500, 9000  # metres: anything else in a DEM is a fill
_OVERVIEW_CELLS = 400  # along a side
_CLOSE_ROWS = 4

# Lies around China's plateaus and western basins, in degrees east and north.
_HIGH_CHINA = shapely.Polygon(
    [(73, 39), (78, 31), (85, 27.8), (97, 28), (97.5, 24), (101, 21.5), (106, 23.5), (109, 27),
     (110, 33), (113.5, 36), (115, 40), (119, 43), (121, 50), (87, 49)]
)  # fmt: skip
_NO_PATCH = np.empty((0, 0), np.float32), (0, 0)


def assumed_height(name: str, mean_height: float, lon: float, lat: float) -> float:
    """The RPC's mean height, unless it cannot be true: some products leave it at zero."""
    if mean_height < 200 and shapely.contains_xy(_HIGH_CHINA, lon, lat):
        raise InputError(
            tr(
                "{name} lies in a region of high ground, but its RPC does not say how high. At sea "
                "level it could be misplaced by a kilometre. Give a DEM, or Ground elevation "
                "(ELEVATION).",
                name=name,
            )
        )
    return mean_height


class Flat:
    """Ground at one height."""

    def __init__(self, height: float) -> None:
        self.range = height, height

    def heights(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Rough heights, with no gaps."""
        return np.full(np.shape(lon), self.range[0], float)

    def cells(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The DEM's columns and rows, counted from the centre of its first cell."""
        return np.zeros((2, *np.shape(lon)))

    def patch(self, cells: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        """The DEM's heights around these `cells`, with their first column and row."""
        return _NO_PATCH


class Dem(Flat):
    """The part of a DEM within an outline. Its gaps take `fill`, or else the nearest height."""

    def __init__(
        self, raster: Raster, outline: np.ndarray, fill: float | None, progress: Progress
    ) -> None:
        self._raster, self._fill, self._unit = raster, fill, raster.height_unit()
        self.name, self._grid = raster.name, raster.grid
        if (bands := raster.dataset.count) > 2:
            raise InputError(
                tr("{name} has {count} bands, so it is not a DEM.", name=self.name, count=bands)
            )
        self._to_dem = transformer(4326, self._grid.crs)
        self._overview = np.empty((0, 0), np.float32)
        if window := self._around(self.cells(outline[0], outline[1])):
            self._window = window
            self._step = max(window.width, window.height) // _OVERVIEW_CELLS + 1
            self._overview = self._read_overview(window, progress)
        gaps = np.isnan(self._overview)
        if gaps.all():
            raise InputError(
                tr(
                    "The DEM {name} has no heights under this scene. Choose one that covers it, "
                    "or give Ground elevation (ELEVATION) instead.",
                    name=self.name,
                )
            )
        if fill is not None:
            self._overview[gaps] = fill
        elif gaps.any():
            from scipy.ndimage import distance_transform_edt

            nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
            self._overview = self._overview[tuple(nearest)]
        known = np.append(self._overview, [] if fill is None else fill)
        self.range = float(known.min()), float(known.max())

    def heights(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        column, row = self.cells(lon, lat)
        at = np.array([row - self._window.row_off, column - self._window.col_off]) / self._step
        inside = [
            np.clip(np.rint(index), 0, size - 1).astype(int)
            for index, size in zip(at, self._overview.shape, strict=True)
        ]
        heights = self._overview[tuple(inside)].astype(float)
        if self._fill is not None:
            heights[np.abs(at - inside).max(axis=0) > 1] = self._fill
        return np.asarray(heights)

    def cells(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        points = self._grid.in_cells(shapely.points(*self._to_dem.transform(lon, lat)).ravel())
        cells = np.reshape([shapely.get_x(points), shapely.get_y(points)], (2, *np.shape(lon)))
        return np.nan_to_num(cells - 0.5, nan=-9)

    def patch(self, cells: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        window = self._around(cells)
        if window is None:
            return _NO_PATCH
        remedy = tr("The DEM is much finer than the scene: resample it to about 10 m.")
        size = window.width * window.height
        if size > 2**22:
            require_memory(12 * size * thread_count(), remedy)
        return self._read(window), (window.col_off, window.row_off)

    def _around(self, cells: np.ndarray) -> Window | None:
        """The window of the DEM that holds these places."""
        cells, size = cells.reshape(2, -1), (self._grid.width, self._grid.height)
        left, top = np.clip(np.floor(cells.min(axis=1)), 0, size).astype(int).tolist()
        right, bottom = np.clip(np.floor(cells.max(axis=1)) + 2, 0, size).astype(int).tolist()
        return (
            Window(left, top, right - left, bottom - top) if right > left and bottom > top else None
        )

    def _read_overview(self, window: Window, progress: Progress) -> np.ndarray:
        """Close rows are read together, and distant ones each alone."""
        step, bottom, parts = self._step, window.row_off + window.height, []
        rows = window.height if step <= _CLOSE_ROWS else 1
        for top in range(window.row_off, bottom, max(rows, step)):
            progress.check()
            heights = self._read(Window(window.col_off, top, window.width, rows))
            parts.append(heights[::step, ::step].copy())
        return np.vstack(parts)

    def _read(self, window: Window) -> np.ndarray:
        heights = self._raster.read(window) * np.float32(self._unit)
        heights[(heights < MIN_HEIGHT) | (heights > MAX_HEIGHT)] = np.nan
        return heights
