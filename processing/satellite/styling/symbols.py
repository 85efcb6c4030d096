"""Renderers for a scene's maps, and for the layers that lie on top of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsCentroidFillSymbolLayer,
    QgsColorRampShader,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsRenderContext,
    QgsSimpleLineSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ....algorithms.colours import INK
from ...styles import Class, Classes, Ranges, Style, pseudocolour


def _hollow(renderer: Any) -> Any:
    """An outline and a badge in the class's colour, since a fill would hide the map below."""
    for symbol in renderer.symbols(QgsRenderContext()):
        ring = {"outline_color": "white", "outline_width": "0.6"}
        badge = QgsCentroidFillSymbolLayer()
        badge.setSubSymbol(
            QgsMarkerSymbol.createSimple({"color": symbol.color().name(), "size": "4"} | ring)
        )
        badge.setPointOnSurface(True)
        badge.setPointOnAllParts(False)
        symbol.changeSymbolLayer(0, QgsSimpleLineSymbolLayer(QColor(INK), 0.35))
        symbol.appendSymbolLayer(badge)
    return renderer


class ZoneClasses(Classes):
    def renderer(self, layer: QgsVectorLayer) -> Any:
        return _hollow(super().renderer(layer))


class ZoneRanges(Ranges):
    def renderer(self, layer: QgsVectorLayer) -> Any:
        return _hollow(super().renderer(layer))


class PixelClasses(Classes):
    """Points lie so close together that outlines would turn a window black."""

    def renderer(self, layer: QgsVectorLayer) -> Any:
        renderer = super().renderer(layer)
        if layer.geometryType() == Qgis.GeometryType.Point:
            for symbol in renderer.symbols(QgsRenderContext()):
                symbol.setSize(1.6)
                symbol.symbolLayer(0).setStrokeColor(symbol.color())
        return renderer


@dataclass(frozen=True)
class RasterSteps(Style):
    """A colour for each (low, high) range of values."""

    classes: Sequence[Class]

    def renderer(self, layer: QgsMapLayer) -> Any:
        low, high = self.classes[0].value[1], self.classes[-1].value[0]
        steps = QgsColorRampShader(low, high, None, Qgis.ShaderInterpolationMethod.Discrete)
        item = QgsColorRampShader.ColorRampItem
        steps.setColorRampItemList(
            [item(c.value[1], QColor(c.colour), c.label) for c in self.classes]
        )
        return pseudocolour(layer, steps, low, high)
