"""The page: title, map with graticule, legend, north arrow, scale bar and a line on the method."""

from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutMeasurement,
    QgsLayoutObject,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLineSymbol,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsProperty,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QRectF, QSizeF, Qt
from qgis.PyQt.QtGui import QColor

from ...algorithms.colours import INK
from ...algorithms.i18n import text_width, tr
from ..groups import icon_path
from ..styling.labels import escape_expressions, has_chinese, text_format
from .content import DEGREES
from .legend import add_legend, wrap

PAPERS = {"A4": (297, 210), "A3": (420, 297)}  # millimetres, landscape
MARGIN = 12
RIM = 5  # around the map, for the graticule's labels
LEGEND_WIDTH, LEGEND_HEIGHT = 58, 56  # beside the map, or below it
NOTE_LETTER = 1.45  # the width of an average letter under the map
MUTED = "#5b6877"

# The first round number of arcseconds (31 m each) that gives at most four lines along the shorter
# side. As an expression, it follows the map when an atlas or the user zooms it.
INTERVAL = """coalesce(array_first(array_filter(
  array(2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 18000, 36000, 72000),
  @element * 31 * 4.5 >= @map_scale * {side_mm:.0f} / 1000)), 162000) / 3600"""
# The longest of 1, 2, 5, 10, 20... metres that is under 25 mm on the page.
SEGMENT = """with_variable('longest', 0.025 * map_get(item_variables('map'), 'map_scale'),
  with_variable('unit', 10 ^ floor(log10(@longest)),
    @unit * array_last(array_filter(array(1, 2, 5), @element * @unit <= @longest))))"""
Property = QgsLayoutObject.DataDefinedProperty
if hasattr(Qgis, "MapGridBorderSide"):  # QGIS 4
    GridSide, GridDisplay = Qgis.MapGridBorderSide, Qgis.MapGridComponentVisibility
    GridFormat, GridDirection = Qgis.MapGridAnnotationFormat, Qgis.MapGridAnnotationDirection
else:
    GridSide, GridDisplay = QgsLayoutItemMapGrid.BorderSide, QgsLayoutItemMapGrid.DisplayMode
    GridFormat = QgsLayoutItemMapGrid.AnnotationFormat
    GridDirection = QgsLayoutItemMapGrid.AnnotationDirection


@dataclass(frozen=True)
class MapSheet:
    title: str
    subtitle: str
    imprint: str  # the approval number and the issuing unit
    note: str
    layers: list[QgsMapLayer]
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    paper: str
    portrait: bool


def build_layout(sheet: MapSheet, project: QgsProject) -> QgsPrintLayout:
    """Its items have the ids title, subtitle, map, legend, north, scale, note and imprint."""
    width, height = PAPERS[sheet.paper]
    if sheet.portrait:
        width, height = height, width
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(width, height))
    left, inner = MARGIN + RIM, width - 2 * MARGIN - RIM

    points = max(10, min(19, 4.6 * inner / max(text_width(sheet.title), 1)))
    title = _fit(sheet.title, 4.8 * inner / points)
    _label(layout, "title", title, QRectF(left, MARGIN - 2, inner, 10), points, INK, True)
    _label(layout, "subtitle", sheet.subtitle, QRectF(left, MARGIN + 8, inner, 6), 11, MUTED)
    note = fit_note(sheet.note, inner)
    note_height = 4 * (1 + wrap(sheet.note, inner / NOTE_LETTER).count("\n"))
    bottom = height - MARGIN - note_height
    _label(layout, "note", note, QRectF(left, bottom + 1, inner, note_height + 3), 7.5, MUTED)
    if sheet.imprint:
        bottom -= 5
        imprint = escape_expressions(sheet.imprint)
        _label(layout, "imprint", imprint, QRectF(left, bottom + 1, inner, 5), 9, INK)

    frame = QRectF(left, MARGIN + 16, inner, bottom - RIM - 1 - MARGIN - 16)
    map_item = _map(layout, sheet, frame)
    # The map takes whatever room the legend leaves.
    if sheet.portrait:
        key = add_legend(map_item, QSizeF(inner, LEGEND_HEIGHT), int(inner // LEGEND_WIDTH))
        frame.setHeight(frame.height() - key.rect().height() - 3)
        corner = frame.left(), frame.bottom() + RIM + 3
    else:
        key = add_legend(map_item, QSizeF(LEGEND_WIDTH, frame.height()), 1)
        if key.model().rowCount():
            frame.setWidth(inner - LEGEND_WIDTH - RIM)
        corner = frame.right() + RIM, frame.top()
    key.attemptMove(QgsLayoutPoint(*corner))
    map_item.attemptSetSceneRect(frame)
    map_item.zoomToExtent(sheet.extent)
    _graticule(map_item)
    _north_arrow(map_item, frame)
    _scale_bar(map_item, frame)
    return layout


def fit_note(text: str, millimetres: float) -> str:
    return _fit(text, millimetres / NOTE_LETTER)


def _fit(text: str, letters: float) -> str:
    """A label breaks its own lines, but only at spaces."""
    return escape_expressions(wrap(text, letters) if has_chinese(text) else text)


def _add(layout: QgsPrintLayout, item: QgsLayoutItem, name: str, place: QRectF) -> QgsLayoutItem:
    layout.addLayoutItem(item)
    item.setId(name)
    item.attemptSetSceneRect(place)
    return item


def _label(
    layout: QgsPrintLayout,
    name: str,
    text: str,
    place: QRectF,
    points: float,
    colour: str,
    bold: bool = False,
) -> None:
    label = _add(layout, QgsLayoutItemLabel(layout), name, place)
    label.setText(text)
    label.setTextFormat(text_format(points, colour, bold, text))
    label.setHAlign(Qt.AlignmentFlag.AlignLeft)


def _map(layout: QgsPrintLayout, sheet: MapSheet, frame: QRectF) -> QgsLayoutItemMap:
    item = _add(layout, QgsLayoutItemMap(layout), "map", frame)
    item.setCrs(sheet.crs)
    item.setLayers(sheet.layers)
    item.setKeepLayerSet(True)
    item.zoomToExtent(sheet.extent)
    item.setFrameEnabled(True)
    item.setFrameStrokeColor(QColor(INK))
    item.setFrameStrokeWidth(QgsLayoutMeasurement(0.25))
    item.setLabelMargin(QgsLayoutMeasurement(1))
    layout.setReferenceMap(item)
    return item


def _graticule(map_item: QgsLayoutItemMap) -> None:
    grid = map_item.grid()
    grid.setEnabled(True)
    grid.setCrs(QgsCoordinateReferenceSystem(DEGREES))
    interval = INTERVAL.format(side_mm=min(map_item.rect().width(), map_item.rect().height()))
    for key in Property.MapGridIntervalX, Property.MapGridIntervalY:
        grid.dataDefinedProperties().setProperty(key, QgsProperty.fromExpression(interval))
    grid.setLineSymbol(QgsLineSymbol.createSimple({"color": "91,104,119,70", "width": "0.1"}))
    grid.setAnnotationEnabled(True)
    grid.setAnnotationTextFormat(text_format(7, MUTED))
    grid.setAnnotationFormat(GridFormat.CustomFormat)
    grid.setAnnotationExpression(
        "replace(to_dms(@grid_number, @grid_axis, 0, 'aligned'), '′00″', '′')"
    )
    grid.setAnnotationDisplay(GridDisplay.LatitudeOnly, GridSide.Left)
    grid.setAnnotationDirection(GridDirection.Vertical, GridSide.Left)
    grid.setAnnotationDisplay(GridDisplay.LongitudeOnly, GridSide.Bottom)
    for side in GridSide.Top, GridSide.Right:
        grid.setAnnotationDisplay(GridDisplay.HideAll, side)
    grid.setRotatedAnnotationsMarginToCorner(6)  # mm; or two labels meet in the corner
    grid.refresh()
    map_item.updateBoundingRect()


def _north_arrow(map_item: QgsLayoutItemMap, frame: QRectF) -> None:
    layout, place = map_item.layout(), QRectF(frame.right() - 12, frame.top() + 3, 9, 13)
    arrow = _add(layout, QgsLayoutItemPicture(layout), "north", place)
    arrow.setPicturePath(icon_path("north"))
    arrow.setLinkedMap(map_item)
    arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)


def _scale_bar(map_item: QgsLayoutItemMap, frame: QRectF) -> None:
    layout, place = map_item.layout(), QRectF(frame.left() + 2, frame.bottom() - 10, 50, 8)
    bar = _add(layout, QgsLayoutItemScaleBar(layout), "scale", place)
    bar.setLinkedMap(map_item)
    bar.setStyle("Single Box")
    small = map_item.scale() < 40_000
    bar.setUnits(Qgis.DistanceUnit.Meters if small else Qgis.DistanceUnit.Kilometers)
    bar.setUnitLabel(tr("m") if small else tr("km"))
    bar.setNumberOfSegments(2)
    bar.setNumberOfSegmentsLeft(0)
    segment = QgsProperty.fromExpression(SEGMENT + ("" if small else " / 1000"))
    bar.dataDefinedProperties().setProperty(Property.ScalebarSegmentWidth, segment)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setTextFormat(text_format(7.5))
    bar.setBackgroundColor(QColor(255, 255, 255, 200))
    bar.setBackgroundEnabled(True)
    bar.refresh()
    bar.attemptResize(QgsLayoutSize(1, 1))  # shrinks to its content
    map_item.addLabelBlockingItem(bar)
