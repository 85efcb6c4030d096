"""Renderers for the layers that lie on top of a scene's maps."""

from typing import Any

from qgis.core import (
    Qgis,
    QgsCentroidFillSymbolLayer,
    QgsMarkerSymbol,
    QgsRenderContext,
    QgsSimpleLineSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ....algorithms.colours import INK
from ...styling.vectors import Classes, Ranges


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
