"""QGIS vector sources as plain `LayerSource`s."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QTime, QUrl, QUrlQuery, QVariant

from ..algorithms.errors import InputError
from ..algorithms.i18n import tr
from ..algorithms.progress import Progress
from ..algorithms.sources import LayerSource, table_file
from ..algorithms.vectors.shapefile import require_whole
from .styling.style import SYNTHETIC
from .tables import TableParameter

# Invalid polygons are repaired where they matter, so they need not stop a run.
UNCHECKED = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
_QT_VALUES = QVariant, QDateTime, QDate, QTime
_DETECTED_ENCODINGS = ("utf", "system", "gb", "iso-8859-1", "windows-1252")
# QGIS 3.40 deadlocks when two tasks open the same GeoPackage at the same moment.
_opening = threading.Lock()


@contextmanager
def quiet_gdal() -> Iterator[None]:
    """QGIS stretches a raster as it opens it, and GDAL prints an error for a band of one value."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        yield
    finally:
        gdal.PopErrorHandler()


def wkt(crs: QgsCoordinateReferenceSystem) -> str | None:
    if not crs.isValid():
        return None
    # A CRS that a task was the first to use loses its definition when that task's thread ends.
    if not crs.toWkt(Qgis.CrsWktVariant.Preferred):
        QgsCoordinateReferenceSystem.invalidateCache()
        crs = QgsCoordinateReferenceSystem(crs.authid())
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) or None


def to_python(value: Any) -> Any:
    """A Qt value as a Python one."""
    if isinstance(value, _QT_VALUES) and value.isNull():
        return None
    if isinstance(value, QDateTime):
        return value.toPyDateTime()
    if isinstance(value, QDate):
        return value.toPyDate()
    return value.toString() if isinstance(value, QTime) else value


def layer_source(
    definition: QgsProcessingParameterDefinition,
    values: dict[str, Any],
    context: QgsProcessingContext,
    progress: Progress,
) -> LayerSource:
    """Files are read later, in bulk and in their true encoding; other layers are copied now."""
    value = values[definition.name()]
    is_subset = isinstance(value, QgsProcessingFeatureSourceDefinition)
    address = value.source if is_subset else value
    if isinstance(address, QgsProperty):
        address = address.valueAsString(context.expressionContext())[0]
    is_table = isinstance(definition, TableParameter)
    file = table_file(address) if is_table else None
    is_subset = is_subset and bool(
        value.selectedFeaturesOnly or value.filterExpression or value.featureLimit >= 0
    )
    # Opening a large file in QGIS is slow, and is needed only for a subset or its field names.
    loaded = file and QgsProcessingUtils.mapLayerFromString(address, context, False)
    is_folder = file and file.path and file.path.is_dir()  # of which QGIS would show one table
    if file and (is_folder or not (is_subset or loaded or _has_chosen_fields(definition, values))):
        return file
    with _opening:
        source = QgsProcessingParameters.parameterAsSource(definition, values, context)
    if source is None:
        if file and not is_subset:
            return file
        raise InputError(tr("{name} cannot be opened as a layer.", name=address))
    layer = QgsProcessingParameters.parameterAsVectorLayer(
        definition, {definition.name(): address}, context
    )
    header = LayerSource(
        source.sourceName(), wkt(source.sourceCrs()), tuple(source.fields().names())
    )
    if layer is None:
        return _copy_features(source, header, progress)
    require_whole(Path(layer.source().partition("|")[0]))
    header = replace(header, synthetic=bool(layer.customProperty(SYNTHETIC)))
    is_subset = is_subset or bool(layer.subsetString())
    edited = layer.isModified() or layer.fields().count() != layer.dataProvider().fields().count()
    if is_table and (found := _table_file_of(layer, header)):
        if not (is_subset or edited):
            return found
        return replace(_copy_features(source, found, progress), edited=edited)
    parts = _file_of(layer)
    if edited or parts is None or table_file(parts["path"]):
        return _copy_features(source, header, progress)
    ids = None
    if is_subset:
        ids = sorted(_feature_ids(source))
    return replace(header, path=Path(parts["path"]), layer=_layer_in_file(parts), ids=ids)


def _has_chosen_fields(
    definition: QgsProcessingParameterDefinition, values: dict[str, Any]
) -> bool:
    algorithm = definition.algorithm()
    return algorithm is None or any(
        to_python(values.get(other.name()))
        and definition.name() in other.dependsOnOtherParameters()
        for other in algorithm.parameterDefinitions()
    )


def _layer_in_file(parts: dict[str, Any]) -> Any:
    return parts.get("layerName") or to_python(parts.get("layerId"))


def _table_file_of(layer: QgsVectorLayer, header: LayerSource) -> LayerSource | None:
    """The CSV file or workbook that a layer shows, unless only QGIS knows how to read it."""
    if not (layer.dataProvider().encoding() or "utf").lower().startswith(_DETECTED_ENCODINGS):
        return None
    if layer.providerType() == "delimitedtext":
        url = QUrl.fromEncoded(layer.source().encode())
        query = dict(QUrlQuery(url).queryItems(QUrl.ComponentFormattingOption.FullyDecoded))
        special = "wktField" in query or query.get("type", "csv") != "csv"
        special = special or not query.get("encoding", "utf").lower().startswith(
            _DETECTED_ENCODINGS
        )
        file = table_file(url.toLocalFile())
        if special or file is None:
            return None
        xy = (query["xField"], query["yField"]) if {"xField", "yField"} <= query.keys() else None
        return replace(header, path=file.path, xy=xy, numbered_by_line=True)
    parts = _file_of(layer)
    if parts is None or layer.isSpatial() or not (file := table_file(parts["path"])):
        return None
    name = file.name if header.name == Path(file.name).stem else header.name
    is_text = layer.storageType() == "CSV"
    return replace(
        header, name=name, path=file.path, layer=_layer_in_file(parts), numbered_by_line=not is_text
    )


def _file_of(layer: QgsVectorLayer) -> dict[str, Any] | None:
    """The parts of the layer's address, if it is a plain file."""
    if layer.providerType() != "ogr":
        return None
    parts: dict[str, Any] = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    special = any(parts.get(part) for part in ("vsiPrefix", "geometryType", "openOptions"))
    return parts if Path(parts["path"]).is_file() and not special else None


def _feature_ids(source: QgsProcessingFeatureSource) -> list[int]:
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry).setNoAttributes()
    return [feature.id() for feature in source.getFeatures(request, UNCHECKED)]


def _copy_features(
    source: QgsProcessingFeatureSource, header: LayerSource, progress: Progress
) -> LayerSource:
    ids, shapes, width = [], [], len(header.shown_fields)
    cells: list[Any] = []
    spatial = source.wkbType() != Qgis.WkbType.NoGeometry and header.path is None
    for feature in source.getFeatures(QgsFeatureRequest(), UNCHECKED):
        progress.check()
        ids.append(feature.id())
        cells += [to_python(v) if isinstance(v, _QT_VALUES) else v for v in feature.attributes()]
        if spatial:
            geometry = feature.geometry()
            geometry.convertToStraightSegment()  # shapely has no curves
            shapes.append(bytes(geometry.asWkb()) or None)
    # A read that fails just ends. QGIS's count may be old or an estimate, so it is checked too.
    if len(ids) != source.featureCount() and len(ids) != len(_feature_ids(source)):
        raise InputError(
            tr(
                "Reading {name} stopped before its last row. Check its connection, see QGIS's log "
                "messages for the cause, and run again.",
                name=header.name,
            )
        )
    columns = {name: cells[at::width] for at, name in enumerate(header.shown_fields)}
    return replace(header, ids=ids, columns=columns, wkb=shapes if spatial else None)
