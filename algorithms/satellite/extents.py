"""A user's extent on a scene's map."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..sources import Extent
from ..vectors.reading import Layer, read_polygons


class NoOverlapError(InputError):
    """The scene does not show the area that was asked for."""


def as_extent(area: Extent | Layer | Sequence[float] | None) -> Extent | None:
    """From an extent, its four numbers alone, or polygons."""
    if area is None or isinstance(area, Extent):
        return area
    if isinstance(area, tuple | list | np.ndarray):
        bounds, crs = area, None
    else:
        polygons = read_polygons(cast(Layer, area))
        bounds, crs = polygons.total_bounds, polygons.crs.to_wkt()
    west, south, east, north = map(float, bounds)
    return Extent((west, south, east, north), crs)


def transformer(source: Any, target: Any) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def extent_in(extent: Extent, crs: pyproj.CRS, scene: tuple[float, ...]) -> tuple[float, ...]:
    """The extent in the map's coordinates; empty if it is far from the scene's degrees."""
    source = pyproj.CRS(extent.crs or (4326 if np.abs(extent.bounds).max() <= 360 else crs))
    if source == crs:
        return extent.bounds
    # A country's or the world's corners have no meaningful place in one UTM zone.
    around = transformer(4326, source).transform_bounds(*np.add(scene, [-1, -1, 1, 1]))
    near = (
        shapely.box(*extent.bounds) & shapely.box(*around)
        if np.isfinite(around).all()
        else shapely.Polygon()
    )
    return transformer(source, crs).transform_bounds(*near.bounds) if near.area else (0, 0, 0, 0)
