"""Where a raster's cells lie, and how large they are on the ground."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from affine import Affine
from rasterio.windows import Window

from ..errors import InputError
from ..i18n import tr


@dataclass(frozen=True)
class Grid:
    height: int
    width: int
    transform: Affine
    crs: str  # WKT

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def blocks(self, rows: int, columns: int | None = None) -> Iterator[Window]:
        """Windows that tile the grid; whole rows unless `columns` is given."""
        columns = columns or self.width
        for top in range(0, self.height, rows):
            for left in range(0, self.width, columns):
                yield Window(
                    left, top, min(columns, self.width - left), min(rows, self.height - top)
                )

    def part(self, window: Window) -> "Grid":
        t, (x, y) = self.transform, self._corner(window.col_off, window.row_off)
        moved = Affine(t.a, t.b, x, t.d, t.e, y)
        return Grid(int(window.height), int(window.width), moved, self.crs)

    def turned_over(self) -> "Grid":
        """The same cells, with the last row first."""
        t, (x, y) = self.transform, self._corner(0, self.height)
        return Grid(self.height, self.width, Affine(t.a, -t.b, x, t.d, -t.e, y), self.crs)

    def _corner(self, column: float, row: float) -> list[float]:
        return list(map(float, self.on_map(np.array(column), np.array(row))[0]))

    def in_cells(self, shapes: np.ndarray) -> np.ndarray:
        """Geometries in the grid's CRS, with columns and rows for their coordinates.

        Those that could not be reprojected, and so are infinite, become None.
        """
        shapes = shapes.copy()
        shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = None
        return np.asarray(shapely.transform(shapes, lambda xy: _apply(~self.transform, *xy.T)))

    def on_map(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows of x and y. A cell's centre is at its column and row plus a half."""
        return _apply(self.transform, columns, rows)

    def outline(self) -> shapely.Polygon:
        """The grid's edge in its CRS, with enough points to be reprojected."""
        edge = shapely.box(0, 0, self.width, self.height).segmentize(max(self.shape) / 16)
        return shapely.transform(edge, lambda xy: self.on_map(*xy.T))

    def cell_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The width and the height of each row's cells, in metres on the ground."""
        crs, t = pyproj.CRS(self.crs), self.transform
        unit = crs.axis_info[0].unit_conversion_factor  # to metres, or to radians
        y = t.d * self.width / 2 + t.e * (np.arange(self.height) + 0.5) + t.f
        earth = crs.get_geod() or pyproj.Geod(ellps="WGS84")
        if crs.is_geographic:
            if np.abs(y * unit).max() > np.pi / 2 + 1e-6:
                raise InputError(
                    tr(
                        "A raster is said to be in {crs}, but its coordinates are not degrees. "
                        "Set its true coordinate reference system in the layer's properties.",
                        crs=crs.name,
                    )
                )
            east, north = _radii(earth, y * unit)
        elif "Pseudo-Mercator" in crs.name or "Mercator_Auxiliary" in self.crs:
            # Web Mercator's metres are true only at the equator.
            latitude = np.arctan(np.sinh(y * unit / earth.a))
            east, north = _radii(earth, latitude) / earth.a
            north = north * np.cos(latitude)
        else:
            east = north = np.ones_like(y)
        return unit * np.hypot(t.a * east, t.d * north), unit * np.hypot(t.b * east, t.e * north)

    def cell_areas(self) -> np.ndarray:
        """The area of each row's cells, in square metres."""
        widths, heights = self.cell_sizes()
        return widths * heights


def _apply(t: Affine, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.column_stack([t.a * x + t.b * y + t.c, t.d * x + t.e * y + t.f])


def _radii(earth: pyproj.Geod, latitude: np.ndarray) -> np.ndarray:
    """Metres per radian of longitude and of latitude on the ellipsoid."""
    w = np.sqrt(1 - earth.es * np.sin(latitude) ** 2)
    return np.array([earth.a * np.cos(latitude) / w, earth.a * (1 - earth.es) / w**3])
