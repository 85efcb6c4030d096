"""Where each row was taken: from the layer's geometry or from coordinate columns."""

import math
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

from ...errors import InputError
from ...i18n import listing, tr
from ..options import Coordinates
from ..schema.columns import Columns
from ..schema.spelling import plain
from ..values.cells import is_missing, mapped, signed, spread
from .datums import to_wgs84

# Degrees outside its area of use. A zone is often used beyond its bounds.
_MARGIN, _MAX_OUTSIDE = 6, 45
_SIDES = {"东经": "e", "西经": "w", "北纬": "n", "南纬": "s"}
_PART = r"(\d{1,3}(?:\.\d+)?)"
_ANGLE = re.compile(
    rf"([nsew+-]?)\s*{_PART}\s*(?:[°o度d:\s-]\s*(?:{_PART}\s*(?:['′’‘分:\s-]\s*"
    rf"(?:{_PART}\s*(?:[\"”“秒]|['′’]{{2}})?)?)?)?)?\s*([nsew]?)"
)


def degrees_of(text: str) -> float:
    """From 119.913, 119,913 or 119°54′47″E. Plain numbers of any size pass, for metres."""
    text = signed(plain(text))[:60].replace(",", ".")
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        for word, letter in _SIDES.items():
            text = text.replace(word, letter)
    if not (found := _ANGLE.fullmatch(text)):
        return math.nan
    degrees, minutes, seconds = (float(part or 0) for part in found.groups()[1:4])
    if minutes >= 60 or seconds > 60:
        return math.nan
    sign = -1 if {found[1], found[5]} & {"-", "s", "w"} else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


def coordinate_headers(columns: Columns) -> tuple[str, str] | None:
    if columns.sheet.xy:
        return columns.sheet.xy[:2]
    for pair in (("lon", "lat"), ("x", "y")):
        across, up = map(columns.holding, pair)
        if across and up:
            return across[0], up[0]
    return None


def read_places(columns: Columns) -> gpd.GeoSeries | None:
    """None if the table says nothing of places. The CRS of a layer may be None."""
    shapes, system = columns.sheet.geometry, columns.options.coordinates
    if shapes is not None and shapes.notna().any():
        if system == Coordinates.WGS84 or not (
            shapes.crs and shapes.crs.is_geographic and _all_points(shapes)
        ):
            return shapes
        return _points(shapes.x.to_numpy(), shapes.y.to_numpy(), shapes.crs, columns)
    if (headers := coordinate_headers(columns)) is None:
        return shapes
    x, y = (_coordinates(columns, header) for header in headers)
    void = np.isnan(x + y) | ((x == 0) & (y == 0)) | (np.minimum(x, y) == -9999)
    if void.all():
        return None
    x[void] = y[void] = np.nan
    stated = (columns.sheet.xy and columns.sheet.xy[2]) or columns.options.crs
    crs = _crs(stated)
    is_degrees = max(np.nanmedian(np.abs(x)), np.nanmedian(np.abs(y))) <= 360
    if is_degrees and not crs.is_geographic and columns.key(headers[0]) == "lon":
        crs = _crs(None)
    if crs.is_geographic and not is_degrees:
        raise InputError(
            tr(
                "{table}: the coordinates in {x} and {y} are not degrees, and may be metres. "
                "Give their system in CRS of the coordinates (TABLE_CRS).",
                table=columns.name,
                x=headers[0],
                y=headers[1],
            )
        )
    x, y = _in_axis_order(x, y, crs, columns)
    if crs.is_geographic:
        void |= (np.abs(y) > 90) | (x < -180) | (x > 360)
        x = np.where(void, np.nan, np.where(x > 180, x - 360, x))
    if void.any():
        rows = listing(columns.sheet.rows[void])
        columns.notes.warn(tr("These rows have no usable coordinates: {rows}.", rows=rows))
    return _points(x, y, crs, columns)


def with_places(frame: pd.DataFrame, places: gpd.GeoSeries | None, name: str) -> pd.DataFrame:
    """The frame under this name, as a GeoDataFrame if there are places."""
    if places is not None:
        frame = gpd.GeoDataFrame(
            frame.rename(columns={"geometry": "geometry_in"}), geometry=places, copy=False
        )
    frame.attrs["name"] = name
    return frame


def _in_axis_order(
    x: np.ndarray, y: np.ndarray, crs: pyproj.CRS, columns: Columns
) -> tuple[np.ndarray, np.ndarray]:
    """Swap the pairs that lie in the CRS's area of use only when swapped.

    Chinese surveys call the northing X.
    """
    codes, places = pd.factorize(x + 1j * y)
    as_given = _degrees_outside(places.real, places.imag, crs)
    as_swapped = _degrees_outside(places.imag, places.real, crs)
    if not crs.is_geographic and np.minimum(as_given, as_swapped).min() > _MAX_OUTSIDE:
        raise InputError(
            tr(
                "{table}: its coordinates lie far outside the area of {system}. Check the zone in "
                "CRS of the coordinates (TABLE_CRS), and whether the eastings begin with its "
                "number.",
                table=columns.name,
                system=crs.name,
            )
        )
    swapped = spread((as_given > _MARGIN) & (as_swapped <= _MARGIN), codes, False)
    if swapped.any():
        message = tr(
            "The two coordinates of {count:,} {count:row|rows} were swapped, since they would "
            "otherwise lie outside the area of {system}.",
            count=swapped.sum(),
            system=crs.name,
        )
        columns.notes.warn(message)
    return np.where(swapped, y, x), np.where(swapped, x, y)


def _degrees_outside(x: np.ndarray, y: np.ndarray, crs: pyproj.CRS) -> np.ndarray:
    """How far each point lies outside the area of use; infinity if it is nowhere on Earth."""
    if crs.geodetic_crs is None:  # a local grid
        return np.zeros(len(x))
    if not crs.is_geographic:
        to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
        lon, lat = to_degrees.transform(x, y)
        # A northing beyond the pole wraps round, and does not come back.
        returns = np.abs(to_degrees.transform(lon, lat, direction="INVERSE")[1] - y) < 1000
        x, y = lon, np.where(returns, lat, np.inf)
    west, south, east, north = crs.area_of_use.bounds if crs.area_of_use else (-180, -90, 180, 90)
    half_span = ((east - west) % 360 or 360) / 2
    with np.errstate(invalid="ignore"):
        across = np.abs((x - west - half_span + 180) % 360 - 180) - half_span
    outside = np.maximum(across, np.maximum(south - y, y - north))
    return np.where(np.abs(y) <= 90, outside, np.inf)


def _all_points(shapes: gpd.GeoSeries) -> bool:
    return bool((shapely.get_type_id(shapes.to_numpy()) <= 0).all())


def _coordinates(columns: Columns, header: str) -> np.ndarray:
    column = columns.cells[header]
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)
    values = mapped(column, degrees_of)
    if np.isnan(values).all() and (unread := mapped(column, is_missing) == 0).any():
        raise InputError(
            tr(
                "{table}: the column {column} does not hold coordinates: {examples}. Write them "
                "like 119.913 or 119°54′47″.",
                table=columns.name,
                column=header,
                examples=listing(columns.examples(header, unread), 3),
            )
        )
    return values


def _crs(text: str | None) -> pyproj.CRS:
    try:
        return pyproj.CRS(text or "EPSG:4326")
    except pyproj.exceptions.CRSError as error:
        raise InputError(tr("{text} is not a coordinate reference system.", text=text)) from error


def _points(x: np.ndarray, y: np.ndarray, crs: pyproj.CRS, columns: Columns) -> gpd.GeoSeries:
    """Rows at one place share one point, which saves most of the time and memory."""
    codes, places = pd.factorize(x + 1j * y)
    x, y = places.real, places.imag
    system = columns.options.coordinates
    if crs.is_geographic and system != Coordinates.WGS84:
        x, y = to_wgs84(x, y, system)
        name = "GCJ-02" if system == Coordinates.GCJ02 else "BD-09"
        columns.notes.add(tr("Coordinates were converted from {system} to WGS 84.", system=name))
    else:
        columns.notes.add(tr("Coordinates were taken to be in {system}.", system=crs.name))
    points = gpd.points_from_xy(x, y, crs=crs)
    return gpd.GeoSeries(points.take(codes, allow_fill=True), crs=crs)
