"""The layers of a printed map: its own copies, in drawing order, in a CRS fit to measure in."""

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProject,
    QgsRectangle,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from ...algorithms.errors import InputError, no_crs
from ...algorithms.i18n import tr
from ...algorithms.standards.scale import GOOD
from ...algorithms.tables.schema.name_fields import name_field
from ..styling.labels import MAX_ROWS, add_labels, escape_expressions, one_row_of_each
from ..styling.stacking import LINES, PICKED, POLYGONS, height, point_layers
from ..styling.style import CAPTION, DRAWN, TIME, TITLE

DEGREES = "EPSG:4326"
MAX_FULL_SIZE = 400  # stations that fit a page at their own size


def copy_layer(layer: QgsMapLayer, project: QgsProject) -> QgsMapLayer:
    """The map changes names, labels and dates on its copies, never on the user's layers."""
    if not layer.crs().isValid():
        raise no_crs(layer.name())
    copy, style = layer.clone(), QDomDocument()
    layer.exportNamedStyle(style)
    copy.importNamedStyle(style)  # a clone lacks the dates
    if project.mapLayer(layer.id()) is None and not layer.customProperty(TITLE):
        copy.loadDefaultStyle()  # Processing opens files without their styles
    field = copy.customProperty(TIME)
    if field:  # a layer made in a script ignores its style's dates
        copy.temporalProperties().setStartField(field)
        copy.temporalProperties().setIsActive(True)
    name = Path(layer.name()).stem if layer.name() == layer.source() else layer.name()
    copy.setName(escape_expressions(copy.customProperty(TITLE) or name))
    return copy


def in_drawing_order(layers: list[QgsMapLayer]) -> list[QgsMapLayer]:
    """Polygons and rasters keep the user's order among themselves."""
    return sorted(layers, key=lambda layer: -max(height(layer), POLYGONS))


def main_layer(layers: list[QgsMapLayer]) -> QgsMapLayer:
    """What the map is about: the first result with a caption, areas before points."""
    return min(
        layers,
        key=lambda x: (not x.customProperty(CAPTION), height(x) >= LINES, height(x) == PICKED),
    )


def label_stations(layers: list[QgsMapLayer], wanted: bool, failing_only: bool) -> None:
    """Stations that are in several layers are named by the topmost."""
    named: set[str] = set()
    for layer in point_layers(layers):
        field = name_field(layer.fields().names())
        only = _failing(layer) if failing_only else None
        if field and (only or layer.labeling() is None):
            add_labels(layer, field, layer.temporalProperties().isActive(), only)
        names = one_row_of_each(layer, field).keys() if field else set()
        if not wanted or (failing_only and not only) or (names and names <= named):
            layer.setLabelsEnabled(False)
        elif layer.labelsEnabled():
            named |= names


def _failing(layer: QgsVectorLayer) -> str | None:
    """An expression for the stations off their target or, without one, beyond class III."""
    fields = layer.fields().names()
    if "grade" not in fields:
        return None
    return f'"grade" > coalesce("target", {GOOD})' if "compliant" in fields else f'"grade" > {GOOD}'


def shrink_markers(layers: list[QgsMapLayer]) -> None:
    """Make markers smaller where so many stations would overlap."""
    for layer in point_layers(layers):
        rows = layer.getFeatures(QgsFeatureRequest().setNoAttributes().setLimit(MAX_ROWS))
        places = len({bytes(row.geometry().asWkb()) for row in rows})
        if places > MAX_FULL_SIZE and layer.renderer():
            for marker in layer.renderer().symbols(QgsRenderContext()):
                smallest = min(marker.size(), 1.6)
                marker.setSize(max(smallest, marker.size() * (MAX_FULL_SIZE / places) ** 0.5))


def only_drawn(layer: QgsVectorLayer, request: QgsFeatureRequest) -> QgsFeatureRequest:
    """Without the rows that the layer's style hides at present, such as retired stations."""
    drawn = layer.customProperty(DRAWN)
    return request.setFilterExpression(drawn) if drawn else request


def _drawn_extent(layer: QgsMapLayer) -> QgsRectangle:
    if not layer.customProperty(DRAWN):
        return layer.extent()
    rows = layer.getFeatures(only_drawn(layer, QgsFeatureRequest()))
    boxes = [row.geometry().boundingBox() for row in rows if row.hasGeometry()]
    return _union(boxes) if boxes else layer.extent()


def extent_of(
    layers: list[QgsMapLayer], crs: QgsCoordinateReferenceSystem, project: QgsProject
) -> QgsRectangle:
    """What the results cover, or else the first layer, and any features close around."""
    boxes = [
        (QgsCoordinateTransform(x.crs(), crs, project).transformBoundingBox(_drawn_extent(x)), x)
        for x in layers
        if not x.extent().isNull()
    ]
    if not boxes:
        raise InputError(tr("The layers are empty, so there is nothing to map."))
    results = [box for box, layer in boxes if layer.customProperty(CAPTION)]
    whole = _union(results or [boxes[0][0]])
    reach = whole.buffered(0.5 * max(whole.width(), whole.height()))
    features = [box for box, layer in boxes if isinstance(layer, QgsVectorLayer)]
    return _union([whole, *filter(reach.contains, features)])


def _union(boxes: list[QgsRectangle]) -> QgsRectangle:
    whole = QgsRectangle(boxes[0])
    for box in boxes:
        whole.combineExtentWith(box)
    return whole


def map_crs(layers: list[QgsMapLayer], project: QgsProject) -> QgsCoordinateReferenceSystem:
    """The main layer's, unless no scale bar holds in it: then UTM, or equal-area if too wide."""
    crs = main_layer(layers).crs()
    if not crs.isGeographic() and crs.projectionAcronym() not in ("merc", "webmerc"):
        return crs
    area = extent_of(layers, QgsCoordinateReferenceSystem(DEGREES), project)
    lon, lat = area.center().x(), area.center().y()
    if area.width() <= 6:
        zone = int((lon + 180) // 6) % 60 + 1
        return QgsCoordinateReferenceSystem(f"EPSG:{(32600 if lat >= 0 else 32700) + zone}")
    centred = f"+proj=laea +lat_0={lat:.0f} +lon_0={lon:.0f} +datum=WGS84 +units=m"
    return QgsCoordinateReferenceSystem.fromProj(centred)
