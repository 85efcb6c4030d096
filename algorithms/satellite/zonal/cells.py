"""Polygons on a scene's grid, block by block."""

import geopandas as gpd
import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize
from rasterio.windows import Window

from ...rasters.grid import Grid
from ...rasters.writing import TILE
from ...vectors.reading import Layer, read_polygons


def blocks(grid: Grid) -> list[Window]:
    """Whole tiles, and few enough cells that a thread's arrays stay small."""
    return list(grid.blocks(TILE, 8 * TILE))


def widened(window: Window, margin: int, shape: tuple[int, int]) -> Window:
    """A window with a margin of cells around it, as far as a raster of this shape reaches."""
    left, top = window.col_off - margin, window.row_off - margin
    return Window(left, top, window.width + 2 * margin, window.height + 2 * margin).crop(*shape)


def window_around(shape: shapely.Geometry, grid: Grid) -> Window:
    """The grid's cells within the bounds of a shape in its CRS. It may be empty."""
    bounds = np.nan_to_num(shapely.bounds(grid.in_cells(np.array([shape]))[0])).round(6)
    size = grid.width, grid.height
    left, top = np.floor(bounds[:2]).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(bounds[2:]).clip(0, size).astype(int).tolist()
    return Window(left, top, right - left, bottom - top)


def blocks_in(window: Window) -> list[Window]:
    """The parts of a window that lie in each of its grid's `blocks`."""
    (top, bottom), (left, right) = window.toranges()
    return [
        Window(column, row, 8 * TILE, TILE).intersection(window)
        for row in range(top - top % TILE, bottom, TILE)
        for column in range(left - left % (8 * TILE), right, 8 * TILE)
    ]


def read_water(layer: Layer | None) -> gpd.GeoSeries | None:
    return None if layer is None else read_polygons(layer).geometry


def valid_areas(shapes: gpd.GeoSeries, crs: object) -> np.ndarray:
    """Each shape as valid polygons in a CRS; empty if it has none, or lies beyond the CRS."""
    moved = shapes.to_crs(crs).to_numpy().copy()
    moved[~np.isfinite(shapely.bounds(moved)).all(axis=1)] = shapely.Polygon()
    return only_areas(shapely.make_valid(moved))


def only_areas(shapes: np.ndarray) -> np.ndarray:
    """Without the lines and points that repairs and overlays leave."""
    kinds = shapely.GeometryType
    mixed = ~np.isin(shapely.get_type_id(shapes), [kinds.POLYGON, kinds.MULTIPOLYGON])
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return shapes


def dissolve(shapes: gpd.GeoSeries | None, grid: Grid) -> shapely.Geometry | None:
    return None if shapes is None else shapely.union_all(valid_areas(shapes, grid.crs))


def footprint(grid: Grid, on: Grid) -> shapely.Geometry:
    """A grid's edge in the cells of another."""
    edge = grid.outline()
    if grid.crs != on.crs:
        edge = gpd.GeoSeries([edge], crs=grid.crs).to_crs(on.crs)[0]
    return on.in_cells(np.array([edge]))[0]


def burn(shape: shapely.Geometry, window: Window) -> np.ndarray:
    """The window's cells whose centres lie in a shape that is given in cells."""
    (top, bottom), (left, right) = window.toranges()
    size = bottom - top, right - left
    part = shapely.clip_by_rect(shape, left - 1, top - 1, right + 1, bottom + 1)
    if part.is_empty:
        return np.zeros(size, bool)
    # Half-cell offsets keep the transform from being the identity, of which GDAL warns.
    moved = shapely.transform(part, lambda xy: xy - (left - 0.5, top - 0.5))
    burnt = rasterize([moved], size, transform=Affine.translation(0.5, 0.5), dtype="uint8")
    return np.asarray(burnt).view(bool)
