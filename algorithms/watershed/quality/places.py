"""Where rows lie, in metres."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj.crs import CRS, ProjectedCRS, coordinate_operation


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
