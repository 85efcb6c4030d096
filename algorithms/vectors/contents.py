"""What a GeoPackage holds, read with SQLite alone."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from ..files import not_ours, unwritable

STYLE_NAME = "EnviroGauge"
# The tables that GDAL and QGIS make along with any styled layer.
_BOOKKEEPING = {
    "gpkg_contents",
    "gpkg_extensions",
    "gpkg_geometry_columns",
    "gpkg_ogr_contents",
    "gpkg_spatial_ref_sys",
    "gpkg_tile_matrix",
    "gpkg_tile_matrix_set",
    "layer_styles",
    "sqlite_sequence",
}
_RESERVED = re.compile("gpkg|sqlite_|rtree_|layer_styles$|qgis_projects$", re.IGNORECASE)


def is_database(path: Path) -> bool:
    """It asks SQLite: opening the file by other means would drop the locks that QGIS holds."""
    if not path.is_file() or path.stat().st_size == 0:
        return False
    try:
        _query(path, "PRAGMA schema_version", timeout=0)
    except sqlite3.Error as error:
        return "not a database" not in str(error)  # a locked or damaged one still is
    return True


def is_open(path: Path) -> bool:
    """Whether a program has the file open for editing, so that its newest rows are in a log."""
    return Path(f"{path.resolve()}-wal").exists()


def default_layer_name(path: Path) -> str:
    """The file's name without what ArcGIS or GDAL reject, unless it has a layer of that name."""
    if is_database(path) and not _RESERVED.match(path.stem) and path.stem in layer_names(path):
        return path.stem
    name = re.sub(r"\W", "_", path.stem)
    return f"layer_{name}" if _RESERVED.match(name) else name


def layer_names(path: Path) -> list[str]:
    """Its layers, tables and rasters."""
    return [name for name in _data_types(path) if name != "layer_styles"]


def is_view(path: Path, layer: str) -> bool:
    return is_database(path) and _objects(path).get(layer.lower()) == "view"


def require_layer_replaceable(path: Path, layer: str) -> None:
    """Refuse a name that belongs to a raster, a view or a table that is not a layer."""
    is_taken = bool(_RESERVED.match(layer))
    if is_database(path):
        layers = {name.lower(): kind for name, kind in _data_types(path).items()}
        is_layer = layers.get(layer.lower()) in ("features", "attributes")
        kind = _objects(path).get(layer.lower())
        is_taken |= kind is not None and not (kind == "table" and is_layer)
    if is_taken:
        raise not_ours(path.with_name(f"{path.name}|layername={layer}"))


def holds_more_than(path: Path, layer: str) -> bool:
    """Whether replacing the whole file would lose other layers, a project, styles or metadata."""
    if not is_database(path):
        return False
    objects = _objects(path)
    index = re.compile(re.escape(f"rtree_{layer.lower()}_") + "geom(_in)*(_node|_parent|_rowid)?")
    if not all(map(index.fullmatch, objects.keys() - _BOOKKEEPING - {layer.lower()})):
        return True
    if "layer_styles" not in objects:
        return False
    return any(row != (STYLE_NAME,) for row in _rows(path, "SELECT styleName FROM layer_styles"))


def _objects(path: Path) -> dict[str, str]:
    query = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')"
    return {name.lower(): kind for name, kind in _rows(path, query)}


def _data_types(path: Path) -> dict[str, str]:
    return dict(_rows(path, "SELECT table_name, data_type FROM gpkg_contents ORDER BY rowid"))


def _rows(path: Path, query: str) -> list[tuple[str, str]]:
    try:
        return _query(path, query)
    except sqlite3.Error as error:
        raise unwritable(path, error) from error


def _query(path: Path, query: str, timeout: float = 5) -> list[tuple[str, str]]:
    with closing(sqlite3.connect(path, timeout)) as database:
        return database.execute(query).fetchall()
