"""Layers as GeoDataFrames."""

import codecs
import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ..crs import identified
from ..errors import InputError, no_crs
from ..i18n import tr
from ..sources import LayerSource
from ..text import encoding_of
from . import shapefile
from .access import readable

Layer: TypeAlias = LayerSource | pd.DataFrame | Path | str


def read_layer(layer: Layer) -> pd.DataFrame:
    """Every row of a layer: a GeoDataFrame if it has geometry. `attrs["name"]` is its name."""
    if isinstance(layer, pd.DataFrame):
        return layer
    if not isinstance(layer, LayerSource):
        layer = LayerSource.at(layer)
    if layer.path is not None:
        frame = _read_file(layer.path, layer)
    else:
        frame = pd.DataFrame(layer.columns)
        if layer.wkb is not None:
            frame = gpd.GeoDataFrame(
                frame, geometry=shapely.from_wkb(layer.wkb, on_invalid="ignore")
            )
    if isinstance(frame, gpd.GeoDataFrame) and (layer.crs or frame.crs):
        frame = frame.set_crs(layer.crs or identified(frame.crs.to_wkt()), allow_override=True)
    frame.attrs["name"] = layer.name
    return frame


def read_features(layer: Layer, crs: object = None) -> gpd.GeoDataFrame:
    """A layer that must have geometry and a CRS, in two dimensions, reprojected if `crs` is given.

    Rows without geometry are kept, so that outputs can have a row for each input row.
    """
    frame = read_layer(layer)
    name = name_of(frame)
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(tr("{name} has no geometry. Choose a layer with locations.", name=name))
    if frame.crs is None:
        raise no_crs(name)
    if frame.has_z.any():
        frame = frame.set_geometry(frame.geometry.force_2d())
    if crs is not None:
        frame = frame.to_crs(crs)
    frame.attrs["name"] = name
    return frame


def read_polygons(layer: Layer) -> gpd.GeoDataFrame:
    """As `read_features`, for a layer that must have some polygon."""
    frame = read_features(layer)
    if not ((shapely.get_dimensions(frame.geometry.to_numpy()) == 2) & ~frame.is_empty).any():
        raise InputError(tr("{name} holds no polygons.", name=name_of(frame)))
    return frame


def name_of(frame: pd.DataFrame) -> str:
    return frame.attrs.get("name") or tr("The layer")


def _read_file(path: Path, source: LayerSource) -> pd.DataFrame:
    shapefile.require_whole(path)
    try:
        with readable(path) as file:
            encoding = _shapefile_encoding(file)
            frame = pyogrio.read_dataframe(
                file,
                layer=0 if path.suffix.lower() == ".shp" else source.layer or 0,
                fids=source.ids or None,
                encoding=encoding and "latin1",
                on_invalid="ignore",
            )
        frame = _decoded(frame, encoding) if encoding else frame
    except (DataSourceError, DataLayerError, UnicodeError, sqlite3.Error) as error:
        raise InputError(
            tr("Cannot read {name}: {cause}", name=source.name, cause=error)
        ) from error
    return frame.iloc[:0] if source.ids == [] else frame


def _decoded(frame: pd.DataFrame, encoding: str) -> pd.DataFrame:
    """Text that was read as its bytes. A shapefile may cut a name or a cell in mid-character."""

    @cache
    def decode(text: str) -> str:
        return codecs.getincrementaldecoder(encoding)("replace").decode(text.encode("latin1"))

    for name in frame:
        if pd.api.types.infer_dtype(frame[name]) == "string":
            frame[name] = frame[name].map(decode, na_action="ignore")
    return frame.rename(columns=decode)


def _shapefile_encoding(path: Path) -> str | None:
    """Inside QGIS, GDAL ignores the .cpg file; and Chinese shapefiles often have none."""
    if path.suffix.lower() != ".shp":
        return None
    for declared in filter(Path.exists, map(path.with_suffix, (".cpg", ".CPG"))):
        with suppress(LookupError, ValueError):
            return codecs.lookup(declared.read_text("ascii").strip()).name
    # Latin-1 gives back the bytes as they are.
    table = pyogrio.read_dataframe(path, read_geometry=False, encoding="latin1")
    cells = pd.unique(table.select_dtypes(exclude="number").to_numpy().ravel())
    words = [word for word in [*table, *cells] if isinstance(word, str)]
    return encoding_of("\n".join(words).encode("latin1")).removesuffix("-sig")
