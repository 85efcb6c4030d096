"""How many stations a map does not show, and why."""

from qgis.core import (
    QgsCoordinateTransform,
    QgsMapLayer,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ...algorithms.i18n import listing, tr
from ...algorithms.tables.schema.name_fields import name_field
from ..styling.stacking import point_layers
from . import dates
from .content import only_drawn

_DRAWN, _OUTSIDE, _OTHER_DATE, _UNPLACED = range(4)


def omissions(
    layers: list[QgsMapLayer],
    extent: QgsReferencedRectangle | None,
    span: dates.PageDate | None,
    project: QgsProject,
) -> str:
    """A sentence for the page, or nothing if every station is drawn.

    `extent` and `span` are None where the pages differ in them.
    """
    fates: dict[object, int] = {}
    for layer in point_layers(layers):
        _add_fates(fates, layer, extent, span, project)
    counts = [list(fates.values()).count(fate) for fate in (_UNPLACED, _OTHER_DATE, _OUTSIDE)]
    if not any(counts):
        return ""
    reasons = (
        tr("{count:,} without a location"),
        tr("{count:,} without a value on this date"),
        tr("{count:,} outside the map"),
    )
    return tr(
        "{count:,} of {total:,} {total:station|stations} {count:is|are} not drawn: {reasons}.",
        count=sum(counts),
        total=len(fates),
        reasons=listing(r.format(count=n) for r, n in zip(reasons, counts, strict=True) if n),
    )


def _add_fates(
    fates: dict[object, int],
    layer: QgsVectorLayer,
    extent: QgsReferencedRectangle | None,
    span: dates.PageDate | None,
    project: QgsProject,
) -> None:
    """A station is drawn if any of its rows is, in any layer."""
    name = name_field(layer.fields().names())
    time_field = dates.time_field(layer) if span else None
    frame = None
    if extent is not None:
        frame = QgsCoordinateTransform(extent.crs(), layer.crs(), project).transformBoundingBox(
            extent
        )
    for feature in layer.getFeatures(only_drawn(layer, dates.request_for(layer, name, time_field))):
        shape = feature.geometry()
        if shape.isEmpty():
            fate = _UNPLACED
        elif span and time_field and not span.holds(dates.as_time(feature[time_field])):
            fate = _OTHER_DATE
        else:
            fate = _DRAWN if frame is None or frame.intersects(shape.boundingBox()) else _OUTSIDE
        station = str(feature[name]) if name else bytes(shape.asWkb()) or feature.id()
        fates[station] = min(fate, fates.get(station, _UNPLACED))
