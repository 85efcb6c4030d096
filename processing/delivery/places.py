"""The files and tables that a layer or a parameter's value stands for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...algorithms.files import with_companions
from ...algorithms.vectors.contents import is_view
from . import postgres


@dataclass(frozen=True)
class Place:
    """A file or a database, or one table of it."""

    name: str  # for messages
    container: object  # equal for all spellings of a path, links included
    table: str | None = None

    def overlaps(self, other: "Place") -> bool:
        same_table = self.table == other.table or None in (self.table, other.table)
        return self.container == other.container and same_table


def file_place(path: Path, layer: str | None = None) -> Place:
    table = None if layer is None else layer.lower()
    with suppress(OSError):
        status = path.stat()
        if status.st_ino:  # some network drives have none
            return Place(path.name, (status.st_dev, status.st_ino), table)
    return Place(path.name, os.path.normcase(path.resolve()), table)


def table_places(uri: QgsDataSourceUri) -> list[Place]:
    """A PostgreSQL table, or any that a query might name."""
    database, schema = postgres.identify(uri)
    if not uri.table().startswith("("):
        return [Place(uri.table(), database, f"{uri.schema() or schema}.{uri.table()}")]
    words = [a or b.lower() for a, b in re.findall(r'"([^"]+)"|(\w+)', uri.table())]
    return [Place(word, database, f"{s}.{word}") for word in words for s in [schema, *words]]


def file_of(layer: QgsMapLayer) -> Path | None:
    path = _decode(layer.providerType(), layer.source()).get("path")
    return Path(path) if path and os.path.isfile(path) else None  # noqa: PTH113  it may be a URL


def own_places(layer: QgsMapLayer) -> list[Place]:
    """Where a layer's rows or cells are stored."""
    if layer.providerType() == "memory":
        return [Place(layer.name(), layer.id())]
    return list(_source_places(layer.providerType(), layer.source()))


def places_read(value: Any, context: QgsProcessingContext) -> Iterator[Place]:
    """Everything behind the value of an input, once QGIS has opened it."""
    match value:
        case list() | tuple():
            for item in value:
                yield from places_read(item, context)
        case QgsProcessingFeatureSourceDefinition():
            yield from places_read(value.source, context)
        case QgsProcessingOutputLayerDefinition():
            yield from places_read(value.sink, context)
        case QgsProperty():
            yield from places_read(value.value(context.expressionContext())[0], context)
        case QgsMapLayer():
            yield from own_places(value)
            if isinstance(value, QgsVectorLayer):  # joined layers, and those of a virtual layer
                yield from places_read([join.joinLayer() for join in value.vectorJoins()], context)
                for other in value.dependencies():
                    yield from places_read(other.layerId(), context)
        case str() | Path() if value:
            if layer := QgsProcessingUtils.mapLayerFromString(str(value), context, False):
                yield from places_read(layer, context)
            else:
                has_provider, *parts = QgsProcessingUtils.decodeProviderKeyAndUri(str(value))
                yield from _source_places(*(parts if has_provider else ("ogr", str(value))))


def _decode(provider: str, source: str) -> dict[str, Any]:
    return dict(QgsProviderRegistry.instance().decodeUri(provider, source))


def _source_places(provider: str, source: str) -> Iterator[Place]:
    if provider == "postgres":
        yield from table_places(QgsDataSourceUri(source))
    elif provider == "virtual":
        for part in QgsVirtualLayerDefinition.fromUrl(QUrl(source)).sourceLayers():
            yield from _source_places(part.provider(), part.source())
    elif (parts := _decode(provider, source)).get("path"):
        path = Path(parts["path"])
        if path.suffix.lower() == ".gpkg":
            table = _table_name(provider, parts)
            yield file_place(path, None if table and is_view(path, table) else table)
        else:
            yield from map(file_place, _dataset_files(path, set(), provider == "gdal"))


def _table_name(provider: str, parts: dict[str, Any]) -> str | None:
    """An address without a layer's name means the first layer, whatever that is called."""
    if provider == "gdal":
        return ""  # no output can take a raster's name
    if str(parts.get("subset", "")).lower().startswith("select"):
        return None
    if parts.get("layerName"):
        return str(parts["layerName"])
    with suppress(RuntimeError, AttributeError):  # GDAL raises, or returns None
        dataset = gdal.OpenEx(parts["path"], gdal.OF_VECTOR)
        return str(dataset.GetLayer(parts.get("layerId") or 0).GetName())
    return None


def _dataset_files(path: Path, seen: set[Path], is_raster: bool = False) -> Iterator[Path]:
    """A file and its companions and, for a raster or virtual layer, all that GDAL reads with it."""
    seen.add(path)
    yield from filter(os.path.isfile, with_companions(path) if path.name else [])
    if is_raster or path.suffix.lower() == ".vrt":
        with suppress(RuntimeError, AttributeError):
            for part in map(Path, gdal.OpenEx(str(path)).GetFileList()):
                if part not in seen:
                    yield from _dataset_files(part, seen)
