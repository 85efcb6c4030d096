"""Writing a frame as a layer, a CSV file or a workbook."""

import errno
import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import InputError
from ..files import LAYER_SUFFIXES, require_format, staged, unwritable, with_companions
from ..i18n import tr
from ..progress import SILENT, Progress
from . import contents, shapefile, sheets
from .access import writable
from .arrow import write_features
from .field_names import claim_name, shapefile_names

_FAILURES = OSError, DataLayerError, DataSourceError
_DRIVERS = {
    ".geojson": {"driver": "GeoJSON"},
    ".kml": {"driver": "LIBKML"},
    # Its index would reorder the rows, and refuse those without geometry.
    ".fgb": {"driver": "FlatGeobuf", "SPATIAL_INDEX": "NO"},
}
# The types for columns of Python objects, by what pandas finds in them.
_TYPES = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "Float64",
    "mixed-integer-float": "Float64",
    "decimal": "Float64",
    "date": "datetime64[ms]",
}


def beside_input(inputs: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The input's rows with our columns added. An input column that clashes gets `_in`."""
    renamed = _free_names(inputs.columns, results.columns)
    joined = pd.concat([inputs.rename(columns=renamed), results.set_axis(inputs.index)], axis=1)
    joined.attrs = inputs.attrs
    return joined


def _free_names(names: Iterable[str], reserved: Iterable[str]) -> dict[str, str]:
    """New names for those that are reserved. GeoPackages and shapefiles ignore case."""
    clashing = {name.lower() for name in reserved}
    taken = clashing | {name.lower() for name in names}
    renamed = {}
    for name in names:
        if name.lower() in clashing:
            free = name
            while free.lower() in taken:
                free += "_in"
            taken.add(free.lower())
            renamed[name] = free
    return renamed


def write_layer(
    frame: pd.DataFrame, path: str | Path, layer: str | None = None, progress: Progress = SILENT
) -> None:
    """Write in the format that the extension names. A GeoPackage keeps all else that it holds."""
    path = Path(path)
    require_format(path, LAYER_SUFFIXES)
    suffix = path.suffix.lower()
    if suffix in (".shp", ".kml", ".fgb") and not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(
            tr(
                "The result has no locations, so it cannot be saved as {file}. "
                "Save it as a GeoPackage, a CSV file or a workbook.",
                file=path.name,
            )
        )
    frame = _storable(frame)
    if suffix == ".gpkg":
        layer = layer or contents.default_layer_name(path)
    with staged(path) as target:
        try:
            if suffix == ".csv":
                sheets.write_csv(_without_geometry(frame), target, progress)
            elif suffix == ".xlsx":
                sheets.write_workbook(_without_geometry(frame), target, progress)
            elif suffix == ".gpkg":
                _copy_other_contents(path, target, str(layer))
                _write_geopackage(frame, target, str(layer), progress)
            elif suffix == ".shp":
                _write_shapefile(frame, target, progress)
            else:
                _write_through_memory(frame, target, layer or target.stem, progress)
        except _FAILURES as error:
            raise unwritable(path, error) from error


def _copy_other_contents(path: Path, target: Path, layer: str) -> None:
    contents.require_layer_replaceable(path, layer)
    if contents.is_database(path) and contents.is_open(path):
        raise unwritable(path, tr("the file is in use"))
    if contents.holds_more_than(path, layer):
        shutil.copyfile(path, target)


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Make column names unique without regard to case, and convert to types that files have."""
    table, taken = pd.DataFrame(frame.copy(deep=False)), set[str]()
    table.index = pd.RangeIndex(len(table))
    table.columns = [claim_name(str(x) or f"field_{k}", taken) for k, x in enumerate(frame, 1)]
    for name, dtype in table.dtypes.items():
        if dtype != "geometry" and dtype.kind not in "bifM":
            table[name] = _storable_column(table[name])
    if not isinstance(frame, gpd.GeoDataFrame):
        return table
    geometry = table.columns[frame.columns.get_loc(frame.geometry.name)]
    return gpd.GeoDataFrame(table, geometry=geometry, copy=False)


def _storable_column(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        if pd.api.types.infer_dtype(values.cat.categories) == "string":
            return values
        values = values.astype(object)
    if values.dtype.kind == "u":
        return values.astype("Int64")
    found = pd.api.types.infer_dtype(values)
    if found == "string":
        return values
    if found in _TYPES:
        return values.astype(_TYPES[found])
    if found == "datetime":
        return pd.to_datetime(values, utc=any(moment.tzinfo for moment in values.dropna()))
    return values.astype(object).map(str).astype(object).where(values.notna(), None)


def _write_geopackage(frame: pd.DataFrame, path: Path, layer: str, progress: Progress) -> None:
    # An input's own `fid` or `geom` is an ordinary column here: its values may repeat.
    defaults = {"FID": "fid", "GEOMETRY_NAME": "geom"}
    free = _free_names(list(defaults.values()), frame.columns)
    options = {option: free.get(name, name) for option, name in defaults.items()}
    with writable(path) as target, _larger_page_cache():
        write_features(frame, target, layer, progress, driver="GPKG", layer_options=options)
        # GDAL adds the spatial index on closing, where pyogrio raises nothing for a full disk.
        written = pyogrio.read_info(target, layer)
    if written["geometry_type"] and not written["capabilities"]["fast_spatial_filter"]:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def _larger_page_cache() -> Iterator[None]:
    """A spatial index is written in random order, which thrashes SQLite's usual 2 MB of pages."""
    if pyogrio.get_gdal_config_option("OGR_SQLITE_CACHE") is not None:  # by the user or another run
        yield
        return
    pyogrio.set_gdal_config_options({"OGR_SQLITE_CACHE": 128})  # megabytes
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({"OGR_SQLITE_CACHE": None})


def _write_through_memory(frame: pd.DataFrame, path: Path, layer: str, progress: Progress) -> None:
    """For the drivers that do not notice a full disk."""
    suffix, content = path.suffix.lower(), io.BytesIO()
    if suffix == ".kml":  # GDAL does not escape the names of fields
        frame = _storable(frame.rename(columns=lambda name: re.sub('["<>&]', "_", name)))
    write_features(frame, content, layer, progress, **_DRIVERS[suffix])
    path.write_bytes(content.getbuffer())


def _write_shapefile(frame: pd.DataFrame, path: Path, progress: Progress) -> None:
    # A shapefile holds times as text.
    times = frame.select_dtypes(["datetime", "datetimetz"])
    texts = {name: times[name].map(pd.Timestamp.isoformat, na_action="ignore") for name in times}
    frame = frame.assign(**texts).astype(dict.fromkeys(texts, object))
    frame = frame.rename(columns=shapefile_names(frame.columns))
    shapes = path.with_suffix(".shp")  # GDAL writes lower case, whatever it is asked
    with writable(shapes) as target:
        write_features(frame, target, target.stem, progress, driver="ESRI Shapefile")
    if not shapefile.is_whole(shapes):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if path.suffix.isupper():
        for part in list(filter(Path.exists, with_companions(shapes))):
            part.rename(part.with_suffix(part.suffix.upper()))


def _without_geometry(frame: pd.DataFrame) -> pd.DataFrame:
    """Points keep their place as longitude and latitude."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return frame
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if frame.crs and "lon" not in table and set(frame.geom_type.dropna()) == {"Point"}:
        points = frame.geometry.to_crs(4326)
        table = table.assign(lon=points.x.round(7), lat=points.y.round(7))
    return table
