"""Styles for outputs. They are plain descriptions until `apply`, so the worker can make them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsDateTimeRange,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsProperty,
    QgsRasterShader,
    QgsRenderContext,
    QgsRendererCategory,
    QgsRendererRange,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..algorithms.colours import BLUE, GREY, INK, UNKNOWN
from ..algorithms.i18n import tr
from .labels import add_labels, escape_expressions
from .stacking import IS_PICKED

# Layer properties that a printed map reads.
TITLE, CAPTION, TIME = "envirogauge/title", "envirogauge/caption", "envirogauge/time"
DRAWN = "envirogauge/drawn"  # the expression for the features that are drawn, if not all
CURRENT = "envirogauge/current"  # the fields that mark the current period and end it
SYNTHETIC = "envirogauge/synthetic"  # set on a temporary layer that was made from the sample data
BORDERS = "60,70,82,130"


# Each method that a dataclass writes for itself adds to the plugin's loading time.
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Style:
    """On its own it keeps QGIS's default look, which suits a table."""

    title: str  # heads the legend
    caption: str = ""  # method, accuracy and date in a line, for printed maps
    drawn: str | None = None  # an expression of ours for the features to draw, if not all
    labels: str | None = None  # the field that names features
    labelled: str | None = None  # an expression of ours for the features to name, if not all
    label_detail: str | None = None  # a field to show under the name
    time: str | None = None  # the field that the temporal controller follows
    days: float = 1  # how long each row is valid from that time
    until: str | None = None  # or the field with the end of each row's validity
    current: str | None = None  # a field that is 1 in the period to draw on top, and to print
    rank: str | None = None  # a field whose higher values are drawn on top, within a period
    picked: bool = False  # a few of a map's areas, to be drawn over that map
    taken: datetime | None = None  # the date that a raster shows
    aliases: Mapping[str, str] = field(default_factory=dict)  # where `alias_of` will not do
    borders: str = BORDERS  # the colour of the lines between areas

    def renderer(self, layer: QgsMapLayer) -> Any:
        return None

    def apply(self, layer: QgsMapLayer) -> bool:
        """Style a layer. False if the style could not be saved with the layer's file."""
        from .stylefiles import save_style

        if layer.isSpatial() and (renderer := self.renderer(layer)):
            if self.drawn:
                _draw_only(renderer, self.drawn)
            layer.setRenderer(renderer)
        layer.setCustomProperty(TITLE, self.title)
        layer.setCustomProperty(CAPTION, self.caption)
        layer.setCustomProperty(IS_PICKED, self.picked or "")
        layer.setCustomProperty(DRAWN, self.drawn or "")
        if isinstance(layer, QgsVectorLayer):
            self._describe_fields(layer)
        elif self.taken:
            day = self.taken.replace(hour=0, minute=0, second=0, microsecond=0)
            temporal = layer.temporalProperties()
            temporal.setMode(Qgis.RasterTemporalMode.FixedTemporalRange)
            temporal.setFixedTemporalRange(
                QgsDateTimeRange(day, day + timedelta(days=1, seconds=-1))
            )
            temporal.setIsActive(True)
        layer.triggerRepaint()
        return save_style(layer)

    def _describe_fields(self, layer: QgsVectorLayer) -> None:
        from .aliases import alias_of

        names = layer.fields().names()
        for position, name in enumerate(names):
            layer.setFieldAlias(position, self.aliases.get(name) or alias_of(name))
        if self.labels and self.labels in names:
            layer.setDisplayExpression(QgsExpression.quotedColumnRef(self.labels))
            if layer.isSpatial():
                add_labels(layer, self.labels, self.time in names, self.labelled, self.label_detail)
        if self.time in names:
            layer.setCustomProperty(TIME, self.time)
            temporal = layer.temporalProperties()
            temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeInstantFromField)
            temporal.setStartField(self.time)
            temporal.setDurationUnits(Qgis.TemporalUnit.Days)
            temporal.setFixedDuration(self.days)
            if self.until in names:
                temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromFields)
                temporal.setEndField(self.until)
                if self.current in names:
                    layer.setCustomProperty(CURRENT, [self.current, self.until])
            temporal.setIsActive(True)
            if renderer := layer.renderer():  # with the controller off, the newest row shows
                order = filter(None, (self.current, self.time, self.rank))
                columns = map(QgsExpression.quotedColumnRef, order)
                rising = [QgsFeatureRequest.OrderByClause(column, True, True) for column in columns]
                renderer.setOrderBy(QgsFeatureRequest.OrderBy(rising))
                renderer.setOrderByEnabled(True)


def _draw_only(renderer: Any, expression: str) -> None:
    enabled = QgsProperty.fromExpression(expression)
    for each in renderer.symbols(QgsRenderContext()):
        for part in each.symbolLayers():
            part.setDataDefinedProperty(QgsSymbolLayer.Property.LayerEnabled, enabled)


def _stroke(size: float) -> float:
    """The millimetres of a marker's lines, which must leave room for a small one's colour."""
    return min(0.25, size / 11)


def symbol(
    layer: QgsVectorLayer, colour: str, size: float | None = None, borders: str = BORDERS
) -> QgsSymbol:
    """A marker, line or fill, as the layer needs. `size` is in millimetres."""
    if layer.geometryType() == Qgis.GeometryType.Point:
        outline = {"outline_color": INK, "outline_width": str(_stroke(size or 3))}
        return QgsMarkerSymbol.createSimple({"color": colour, "size": str(size or 3)} | outline)
    if layer.geometryType() == Qgis.GeometryType.Line:
        ends = {"capstyle": "round", "joinstyle": "round"}
        return QgsLineSymbol.createSimple({"color": colour, "width": str(size or 0.5)} | ends)
    outline = {"outline_color": borders, "outline_width": str(size or 0.12)}
    return QgsFillSymbol.createSimple({"color": colour} | outline)


@dataclass(frozen=True, eq=False, repr=False)
class Plain(Style):
    colour: str = BLUE
    size: float | None = None

    def renderer(self, layer: QgsVectorLayer) -> Any:
        return QgsSingleSymbolRenderer(symbol(layer, self.colour, self.size))


@dataclass(frozen=True)
class Class:
    value: Any  # for `Ranges`, the pair (low, high)
    label: str
    colour: str
    size: float | None = None
    dashed: bool = False  # for lines

    def __post_init__(self) -> None:  # the label can be a user's text, and reach any layout
        object.__setattr__(self, "label", escape_expressions(self.label))

    def symbol(self, layer: QgsVectorLayer, borders: str) -> QgsSymbol:
        drawn = symbol(layer, self.colour, self.size, borders)
        if self.dashed:
            drawn.symbolLayer(0).setPenStyle(Qt.PenStyle.DashLine)
        return drawn


@dataclass(frozen=True)
class Overlay:
    """Marks the rows for which an expression of ours holds, on top of their colours."""

    expression: str
    label: str
    doubt: bool = True  # hatches an area or crosses a point; otherwise it draws a dark outline

    def symbol(self, layer: QgsVectorLayer, under: QgsSymbol) -> QgsSymbol:
        if layer.geometryType() == Qgis.GeometryType.Point:
            shape = {"name": "cross2", "size": str(0.65 * under.size())}
            if not self.doubt:
                shape = {"name": "circle", "size": str(1.25 * under.size())}
            look = {"color": "transparent", "outline_color": INK}
            look["outline_width"] = str(_stroke(under.size()))
            return QgsMarkerSymbol.createSimple(shape | look)
        if not self.doubt:
            look = {"style": "no", "outline_color": INK, "outline_width": "0.17"}
            return QgsFillSymbol.createSimple(look | {"joinstyle": "round"})
        # The white lines between the dark ones show on the darkest colours.
        return QgsFillSymbol(
            [_hatching(QColor("white"), 0.5), _hatching(QColor(GREY).darker(200), 0)]
        )


def _hatching(colour: QColor, shift: float) -> QgsLinePatternFillSymbolLayer:
    lines = QgsLinePatternFillSymbolLayer()
    lines.setDistance(1.3)
    lines.setOffset(shift * lines.distance())
    lines.setColor(colour)
    lines.setLineWidth(0.13)
    return lines


def _with_overlays(renderer: Any, overlays: Sequence[Overlay], layer: QgsVectorLayer) -> Any:
    if not overlays or layer.geometryType() == Qgis.GeometryType.Line:
        return renderer
    rules = QgsRuleBasedRenderer.convertFromRenderer(renderer, layer)
    for overlay in overlays:
        mark = overlay.symbol(layer, rules.rootRule().children()[0].symbol())
        for part in mark.symbolLayers():
            part.setRenderingPass(1)  # or a neighbour's fill would cover an outline
        rule = QgsRuleBasedRenderer.Rule(mark, filterExp=overlay.expression, label=overlay.label)
        rules.rootRule().appendChild(rule)
    return rules


@dataclass(frozen=True, eq=False, repr=False)
class Classes(Style):
    """One symbol for each value of a field. Rows without a value show grey, under `other`."""

    field: str
    classes: Sequence[Class]
    other: str | None = None
    overlays: Sequence[Overlay] = ()

    def renderer(self, layer: QgsVectorLayer) -> Any:
        categories = [
            QgsRendererCategory(c.value, c.symbol(layer, self.borders), c.label)
            for c in self.classes
        ]
        if self.other:
            size = min((c.size for c in self.classes if c.size), default=None)
            categories.append(
                QgsRendererCategory(None, symbol(layer, UNKNOWN, size, self.borders), self.other)
            )
        return _with_overlays(
            QgsCategorizedSymbolRenderer(self.field, categories), self.overlays, layer
        )


@dataclass(frozen=True, eq=False, repr=False)
class Ranges(Style):
    """One symbol for each range of a field. A value on a boundary takes the lower range."""

    field: str
    classes: Sequence[Class]
    overlays: Sequence[Overlay] = ()

    def renderer(self, layer: QgsVectorLayer) -> Any:
        ranges = [
            QgsRendererRange(*c.value, c.symbol(layer, self.borders), c.label) for c in self.classes
        ]
        return _with_overlays(QgsGraduatedSymbolRenderer(self.field, ranges), self.overlays, layer)


def ranges_between(edges: Sequence[float], colours: Sequence[str], spec: str = "g") -> list[Class]:
    return [
        Class(
            (low, high), tr("{low} to {high}", low=f"{low:{spec}}", high=f"{high:{spec}}"), colour
        )
        for low, high, colour in zip(edges, edges[1:], colours, strict=False)
    ]


@dataclass(frozen=True, eq=False, repr=False)
class RasterClasses(Style):
    classes: Sequence[Class]
    band: int = 1

    def renderer(self, layer: QgsMapLayer) -> Any:
        entry = QgsPalettedRasterRenderer.Class
        entries = [entry(c.value, QColor(c.colour), c.label) for c in self.classes]
        return QgsPalettedRasterRenderer(layer.dataProvider(), self.band, entries)


@dataclass(frozen=True, eq=False, repr=False)
class RasterRamp(Style):
    low: float
    high: float
    colours: Sequence[str]
    suffix: str = ""  # after the numbers in the legend

    def renderer(self, layer: QgsMapLayer) -> Any:
        colours = [QColor(colour) for colour in self.colours]
        stops = [QgsGradientStop(k / (len(colours) - 1), c) for k, c in enumerate(colours)]
        gradient = QgsGradientColorRamp(colours[0], colours[-1], False, stops[1:-1])
        ramp = QgsColorRampShader(self.low, self.high, gradient)
        item, span = QgsColorRampShader.ColorRampItem, self.high - self.low
        ramp.setColorRampItemList([item(self.low + span * s.offset, s.color) for s in stops])
        legend = QgsColorRampLegendNodeSettings()
        legend.setSuffix(self.suffix)
        ramp.setLegendSettings(legend)
        return pseudocolour(layer, ramp, self.low, self.high)


def pseudocolour(layer: QgsMapLayer, colours: QgsColorRampShader, low: float, high: float) -> Any:
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


@dataclass(frozen=True, eq=False, repr=False)
class RasterPicture(Style):
    """Three bands as red, green and blue, each stretched over its (low, high)."""

    bands: tuple[int, int, int]
    limits: Sequence[tuple[float, float]]

    def renderer(self, layer: QgsMapLayer) -> Any:
        provider = layer.dataProvider()
        # In QGIS 3.40 the constructor does not take ownership of stretches, but the setters do.
        renderer = QgsMultiBandColorRenderer(provider, *self.bands)
        colours = "Red", "Green", "Blue"
        for colour, band, (low, high) in zip(colours, self.bands, self.limits, strict=True):
            stretch = QgsContrastEnhancement(provider.dataType(band))
            stretch.setMinimumValue(low)
            stretch.setMaximumValue(high)
            stretch.setContrastEnhancementAlgorithm(
                QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
            )
            getattr(renderer, f"set{colour}ContrastEnhancement")(stretch)
        return renderer
