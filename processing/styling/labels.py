"""Text on maps."""

import re

from qgis.core import (
    Qgis,
    QgsExpression,
    QgsFeatureRequest,
    QgsFontUtils,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRenderContext,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor, QFont

from ...algorithms.colours import INK
from ...algorithms.i18n import CHINESE_FONTS, language

MAX_LABELS = 300  # more would hide the map
MAX_ROWS = 100_000  # more would slow it
_NEAR_RIGHT_EDGE = (  # where a name to the right would not fit on the map
    "x(centroid(transform($geometry, @layer_crs, @map_crs)))"
    " > x_max(@map_extent) - 0.2 * @map_extent_width"
)


def has_chinese(text: str) -> bool:
    return re.search(r"[\u2e80-\u9fff]", text) is not None


def escape_expressions(text: str) -> str:
    """A layout would run whatever stands between [% and %] as an expression."""
    return text.replace("[%", "[\N{WORD JOINER}%").replace("%]", "%\N{WORD JOINER}]")


def text_format(
    points: float, colour: str = INK, bold: bool = False, words: str = ""
) -> QgsTextFormat:
    """A format for the text `words`. Qt's own fallback font for Chinese can be hairline thin."""
    text = QgsTextFormat()
    if language() == "zh" or has_chinese(words):
        installed = [x for x in CHINESE_FONTS if QgsFontUtils.fontFamilyMatchOnSystem(x)[0]]
        text.setFamilies(CHINESE_FONTS)  # for a project opened on another system
        text.setFont(QFont(installed[0]) if installed else QFont())
    text.setSize(points)
    text.setColor(QColor(colour))
    text.setForcedBold(bold)
    return text


def add_labels(
    layer: QgsVectorLayer,
    field: str,
    dated: bool = False,
    only: str | None = None,
    detail: str | None = None,
) -> None:
    """Name each place once. On a crowded layer the labels are set up but switched off.

    `only` is an expression for the features to name, and `detail` a field for a second line.
    """
    places = one_row_of_each(layer, field, only)
    ids = list(places.values())
    text = text_format(9 if detail else 7, bold=bool(detail), words="".join(places))
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.6)
    settings = QgsPalLayerSettings()
    radius = _marker_radius(layer)
    settings.fieldName, settings.dist = field, radius
    if detail:
        name, second = map(QgsExpression.quotedColumnRef, (field, detail))
        settings.fieldName, settings.isExpression = f"concat({name}, '\\n' || {second})", True
        settings.placement, settings.priority = Qgis.LabelPlacement.Horizontal, 8
        settings.multilineAlign = Qgis.LabelMultiLineAlignment.Center
    settings.setFormat(text)
    few = 0 < len(ids) <= MAX_LABELS
    visible = [f"coalesce({only}, false)"] if only else []
    if few and len(layer.uniqueValues(layer.fields().indexOf(field))) < layer.featureCount():
        # Placing a label for each of a station's thousand rows would take a minute.
        firsts = f"$id IN ({','.join(map(str, ids))})"
        visible.append(f"({firsts} OR @map_start_time IS NOT NULL)" if dated else firsts)
        if dated and layer.geometryType() == Qgis.GeometryType.Point:
            # In one fixed place, the labels of the rows in a span of time collide and one is drawn.
            settings.placement = Qgis.LabelPlacement.OverPoint
            keys = QgsPalLayerSettings.Property
            for key, expression in (
                (keys.OffsetQuad, f"if({_NEAR_RIGHT_EDGE}, 0, 2)"),  # above left, or above right
                (
                    keys.OffsetXY,
                    f"array(if({_NEAR_RIGHT_EDGE}, -1, 1) * {radius}, -0.8 * {radius})",
                ),
            ):
                place = QgsProperty.fromExpression(expression)
                settings.dataDefinedProperties().setProperty(key, place)
    if visible:
        show = QgsProperty.fromExpression(" AND ".join(visible))
        settings.dataDefinedProperties().setProperty(QgsPalLayerSettings.Property.Show, show)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(few)


def _marker_radius(layer: QgsVectorLayer) -> float:
    """In millimetres, and no less than a name should stand off from a point or a line."""
    symbols = layer.renderer().symbols(QgsRenderContext()) if layer.renderer() else []
    markers = [each for each in symbols if isinstance(each, QgsMarkerSymbol)]
    sizes = [each.size() for each in markers if each.sizeUnit() == Qgis.RenderUnit.Millimeters]
    return float(max([3, *sizes]) / 2)


def one_row_of_each(layer: QgsVectorLayer, field: str, only: str | None = None) -> dict[str, int]:
    """The id of the first row of each name. It stops once there are too many to label."""
    if layer.featureCount() > MAX_ROWS:
        return {}
    request = QgsFeatureRequest().setSubsetOfAttributes([field], layer.fields())
    request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
    if only:
        request.setFilterExpression(only)
    ids: dict[str, int] = {}
    wanted = len(layer.uniqueValues(layer.fields().indexOf(field), MAX_LABELS + 1))
    for feature in layer.getFeatures(request):
        ids.setdefault(str(feature[field]), feature.id())
        if len(ids) > MAX_LABELS or len(ids) == wanted:
            break
    return ids
