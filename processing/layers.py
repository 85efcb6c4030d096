"""QGIS vector sources as plain `LayerSource`s."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameters,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QTime, QVariant

from ..algorithms.errors import InputError
from ..algorithms.i18n import tr
from ..algorithms.progress import Progress
from ..algorithms.sources import LayerSource

# Invalid polygons are repaired where they matter, so they need not stop a run.
UNCHECKED = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks


def wkt(crs: QgsCoordinateReferenceSystem) -> str | None:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else None


def plain(value: Any) -> Any:
    """A Qt value as a Python one."""
    if isinstance(value, QVariant | QDateTime | QDate | QTime) and value.isNull():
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
    source = QgsProcessingParameters.parameterAsSource(definition, values, context)
    if source is None:
        raise InputError(tr("{name} cannot be opened as a layer.", name=value))
    narrowed = isinstance(value, QgsProcessingFeatureSourceDefinition)
    layer = QgsProcessingParameters.parameterAsVectorLayer(
        definition, {definition.name(): value.source if narrowed else value}, context
    )
    described = LayerSource(
        source.sourceName(), wkt(source.sourceCrs()), tuple(source.fields().names())
    )
    if layer is None or (parts := _file_behind(layer)) is None:
        return _copied(source, described, progress)
    ids = None
    if narrowed or layer.subsetString():
        request = QgsFeatureRequest().setNoAttributes().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        ids = sorted(feature.id() for feature in source.getFeatures(request, UNCHECKED))
    within = parts.get("layerName") or plain(parts.get("layerId"))
    return replace(described, path=Path(parts["path"]), layer=within, ids=ids)


def _file_behind(layer: QgsVectorLayer) -> dict[str, Any] | None:
    """The parts of the layer's address, if it shows just what a file holds."""
    if layer.providerType() != "ogr" or layer.isModified():
        return None
    if layer.fields().count() != layer.dataProvider().fields().count():  # joined or virtual fields
        return None
    parts: dict[str, Any] = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    special = any(parts.get(part) for part in ("vsiPrefix", "geometryType", "openOptions"))
    return parts if Path(parts["path"]).is_file() and not special else None


def _copied(
    source: QgsProcessingFeatureSource, described: LayerSource, progress: Progress
) -> LayerSource:
    rows, shapes = [], []
    spatial = source.wkbType() != Qgis.WkbType.NoGeometry
    for feature in source.getFeatures(QgsFeatureRequest(), UNCHECKED):
        progress.check()
        rows.append(feature.attributes())
        if spatial:
            geometry = feature.geometry()
            geometry.convertToStraightSegment()  # shapely has no curves
            shapes.append(bytes(geometry.asWkb()) or None)
    columns = {
        name: [plain(row[position]) for row in rows]
        for position, name in enumerate(described.shown_fields)
    }
    return replace(described, columns=columns, wkb=shapes if spatial else None)
