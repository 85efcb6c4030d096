"""Where rows lie, in metres."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj.crs import CRS, ProjectedCRS, coordinate_operation

EARTH_RADIUS = 6371  # km


def has_places(frame: pd.DataFrame | None) -> bool:
    if not isinstance(frame, gpd.GeoDataFrame) or frame.crs is None:
        return False
    return bool(np.isfinite(frame.total_bounds).all())


def metric_crs(frame: gpd.GeoDataFrame) -> CRS:
    """An equal-area projection centred on the layer, so that blocks and areas suit any CRS."""
    west, south, east, north = frame.total_bounds
    middle = gpd.GeoSeries([shapely.Point((west + east) / 2, (south + north) / 2)], crs=frame.crs)
    if frame.crs.is_engineering:
        return frame.crs
    lon, lat = middle.to_crs(frame.crs.geodetic_crs).get_coordinates().iloc[0]
    projection = coordinate_operation.LambertAzimuthalEqualAreaConversion(lat, lon)
    return ProjectedCRS(projection, geodetic_crs=frame.crs.geodetic_crs)


def centres(frame: gpd.GeoDataFrame, crs: Any = None) -> np.ndarray:
    """Each row's centroid as x and y in metres; NaN where it has no geometry."""
    points = gpd.GeoSeries(shapely.centroid(frame.geometry.array), crs=frame.crs)
    bounds = points.to_crs(crs or metric_crs(frame)).bounds.to_numpy()[:, :2]
    return np.where(np.isfinite(bounds), bounds, np.nan)


def global_places(frame: pd.DataFrame) -> np.ndarray:
    """Each row's centroid as x, y and z in kilometres from the Earth's centre; NaN if unknown.

    Distances between them hold between layers of any CRS, and across the date line.
    """
    if not has_places(frame) or frame.crs.is_engineering:
        return np.full((len(frame), 3), np.nan)
    lon, lat = np.radians(centres(frame, "EPSG:4326").T)
    directions = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    return np.asarray(EARTH_RADIUS * np.column_stack(directions))


def own_areas(frame: gpd.GeoDataFrame) -> np.ndarray:
    """Square metres, less the smaller shapes nested in each, so that no land counts twice."""
    shapes = np.array(frame.geometry.to_crs(metric_crs(frame)))
    shapes[~np.isfinite(shapely.bounds(shapes)).all(1)] = None
    areas = np.nan_to_num(shapely.area(shapes))
    rank = np.argsort(np.argsort(areas, kind="stable"))
    outer, inner = shapely.STRtree(shapely.point_on_surface(shapes)).query(shapes, "intersects")
    nested = rank[inner] < rank[outer]
    for row, members in pd.Series(inner[nested]).groupby(outer[nested]):
        covered = shapely.union_all(shapely.make_valid(shapes[members]))
        areas[row] = shapely.make_valid(shapes[row]).difference(covered).area
    return areas
