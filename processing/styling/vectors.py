"""Styles for points, lines and areas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsRendererRange,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ...algorithms.colours import BLUE, GREY, INK, UNKNOWN
from ...algorithms.ranges import range_labels
from .labels import escape_expressions
from .style import BORDERS, Style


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


@dataclass(eq=False, repr=False)
class Plain(Style):
    colour: str = BLUE
    size: float | None = None

    def renderer(self, layer: QgsVectorLayer) -> Any:
        return QgsSingleSymbolRenderer(symbol(layer, self.colour, self.size))


@dataclass(eq=False, repr=False)
class Class:
    value: Any  # for `Ranges`, the pair (low, high)
    label: str
    colour: str
    size: float | None = None
    dashed: bool = False  # for lines

    def __post_init__(self) -> None:  # the label can be a user's text, and reach any layout
        self.label = escape_expressions(self.label)

    def symbol(self, layer: QgsVectorLayer, borders: str) -> QgsSymbol:
        drawn = symbol(layer, self.colour, self.size, borders)
        if self.dashed:
            drawn.symbolLayer(0).setPenStyle(Qt.PenStyle.DashLine)
        return drawn


@dataclass(eq=False, repr=False)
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


@dataclass(eq=False, repr=False)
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


@dataclass(eq=False, repr=False)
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


def ranges_between(
    edges: Sequence[float],
    colours: Sequence[str],
    show: Callable[[float], str] = "{:g}".format,
    size: float | None = None,
) -> list[Class]:
    ranges = zip(pairwise(edges), range_labels(edges, show), colours, strict=False)
    return [Class(span, label, colour, size) for span, label, colour in ranges]
