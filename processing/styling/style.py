"""Styles for outputs. They are plain descriptions until `apply`, so the worker can make them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsExpression,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProperty,
    QgsRenderContext,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from .labels import add_labels
from .stacking import IS_PICKED

# Layer properties that a printed map reads.
TITLE, CAPTION, TIME = "envirogauge/title", "envirogauge/caption", "envirogauge/time"
DRAWN = "envirogauge/drawn"  # the expression for the features that are drawn, if not all
CURRENT = "envirogauge/current"  # the fields that mark the current period and end it
SYNTHETIC = "envirogauge/synthetic"  # set on a temporary layer that was made from the sample data
BORDERS = "60,70,82,130"


# Each method that a dataclass writes for itself adds to the plugin's loading time.
@dataclass(eq=False, repr=False, kw_only=True)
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
        from .files import save_style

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
