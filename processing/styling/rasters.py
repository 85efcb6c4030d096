"""Styles for rasters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsMapLayer,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from .style import Style
from .vectors import Class


@dataclass(eq=False, repr=False)
class RasterClasses(Style):
    classes: Sequence[Class]
    band: int = 1

    def renderer(self, layer: QgsMapLayer) -> Any:
        entry = QgsPalettedRasterRenderer.Class
        entries = [entry(c.value, QColor(c.colour), c.label) for c in self.classes]
        return QgsPalettedRasterRenderer(layer.dataProvider(), self.band, entries)


@dataclass(eq=False, repr=False)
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
        return _pseudocolour(layer, ramp, self.low, self.high)


@dataclass(eq=False, repr=False)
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
        return _pseudocolour(layer, steps, low, high)


def _pseudocolour(layer: QgsMapLayer, colours: QgsColorRampShader, low: float, high: float) -> Any:
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


@dataclass(eq=False, repr=False)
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
