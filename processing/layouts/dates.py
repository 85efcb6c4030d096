"""Which dates a map shows. Drawn all at once, a station's dates would hide each other."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from statistics import median

from qgis.core import Qgis, QgsExpression, QgsFeatureRequest, QgsMapLayer, QgsVectorLayer

from ..layers import to_python
from ..styling.style import CURRENT, DRAWN

# How a span is named, and a time that is sure to reach from its start into the next one.
STEPS = {
    "%Y-%m-%d %H:%M": timedelta(minutes=1),
    "%Y-%m-%d %H:00": timedelta(hours=1),
    "%Y-%m-%d": timedelta(days=1),
    "%Y-%m": timedelta(days=31),
    "%Y": timedelta(days=366),
}

Observation = tuple[datetime, object]  # a time, and the place that has a value then


@dataclass(frozen=True)
class PageDate:
    name: str
    start: datetime
    end: datetime
    places: int

    def holds(self, time: datetime | None) -> bool:
        return time is not None and self.start <= time < self.end


def observations(layers: list[QgsMapLayer]) -> set[Observation]:
    found: set[Observation] = set()
    for layer in filter(_is_dated, layers):
        temporal = layer.temporalProperties()
        if not isinstance(layer, QgsVectorLayer):
            found.add((to_python(temporal.fixedTemporalRange().begin()), None))
            continue
        field = temporal.startField()
        for feature in layer.getFeatures(request_for(layer, field)):
            time = as_time(feature[field])
            if time and feature.hasGeometry():
                found.add((time, feature.geometry().boundingBox().toString()))
    return found


def visible_in(span: PageDate, layers: list[QgsMapLayer]) -> list[QgsMapLayer]:
    """All but the rasters of other dates."""
    rasters = [layer for layer in layers if not isinstance(layer, QgsVectorLayer)]
    hidden = [x for x in rasters for time, _ in observations([x]) if not span.holds(time)]
    return [layer for layer in layers if layer not in hidden]


def with_rasters(candidates: list[PageDate], layers: list[QgsMapLayer]) -> list[PageDate]:
    """The spans in which a dated raster shows, or all if there are none such."""
    taken = observations([layer for layer in layers if not isinstance(layer, QgsVectorLayer)])
    return [span for span in candidates if any(span.holds(time) for time, _ in taken)] or candidates


def _is_dated(layer: QgsMapLayer) -> bool:
    temporal = layer.temporalProperties()
    if temporal is None or not temporal.isActive():
        return False
    if isinstance(layer, QgsVectorLayer):
        return bool(temporal.startField() in layer.fields().names())
    return bool(temporal.fixedTemporalRange().begin().isValid())


def time_field(layer: QgsVectorLayer) -> str | None:
    return layer.temporalProperties().startField() if _is_dated(layer) else None


def request_for(layer: QgsVectorLayer, *fields: str | None) -> QgsFeatureRequest:
    return QgsFeatureRequest().setSubsetOfAttributes([*filter(None, fields)], layer.fields())


def as_time(value: object) -> datetime | None:
    value = to_python(value)
    if isinstance(value, str):  # as shapefiles store times
        value = to_python(
            QgsExpression(f"to_datetime({QgsExpression.quotedString(value)})").evaluate()
        )
    if isinstance(value, datetime):
        return value
    return datetime(value.year, value.month, value.day) if isinstance(value, date) else None


def spans(observed: set[Observation]) -> list[PageDate]:
    """The shortest spans in which most stations have a value, as sampling rounds take days.

    Scenes would hide each other, so no span holds two. If that splits the stations' rounds, only
    the spans with a scene remain.
    """
    if not observed:
        return []
    counts = {form: _places_by_span(observed, form) for form in STEPS}
    enough = 0.6 * median(counts["%Y"].values())
    form = next(form for form in STEPS if median(counts[form].values()) >= enough)
    scenes = {each for each in observed if each[1] is None}
    names = counts[form]
    apart = [f for f in STEPS if len(_places_by_span(scenes, f)) == len(scenes)]
    if apart and form not in apart:
        form = apart[-1]
        names = _places_by_span(scenes, form)
    starts = {name: datetime.strptime(name, form) for name in sorted(names)}
    # Monthly values are dated on the first of the month, but are named by the month alone.
    label = next(
        short
        for short in (form if form == "%Y" else "%Y-%m", "%Y-%m-%d", form)
        if all(_truncated(start, short) == start for start in starts.values())
    )
    return [
        PageDate(
            start.strftime(label), start, _truncated(start + STEPS[form], form), counts[form][key]
        )
        for key, start in starts.items()
    ]


def _places_by_span(observed: set[Observation], form: str) -> Counter[str]:
    names = {time: time.strftime(form) for time in {time for time, _ in observed}}
    return Counter(name for name, _ in {(names[time], place) for time, place in observed})


def _truncated(time: datetime, form: str) -> datetime:
    return datetime.strptime(time.strftime(form), form)


def named_by_period(found: list[PageDate], layers: list[QgsMapLayer]) -> list[PageDate]:
    """A layer of means names its periods: one that starts in January may be 2021, or 2021-Q1."""
    names: dict[datetime | None, str] = {}
    for layer in layers:
        field = time_field(layer) if isinstance(layer, QgsVectorLayer) else None
        if field and {"period", "until"} <= set(layer.fields().names()):
            for row in layer.getFeatures(request_for(layer, field, "period")):
                if re.fullmatch(r"[\dQW~-]+", str(row["period"])):
                    names[as_time(row[field])] = row["period"]
    named = []
    for span in found:
        own = [name for time, name in names.items() if span.holds(time)]
        named.append(replace(span, name=own[0]) if len(own) == 1 else span)
    return named


def current(layers: list[QgsMapLayer]) -> PageDate | None:
    """The period that a layer itself marks as current, such as that of a bulletin."""
    for layer in (layer for layer in layers if layer.customProperty(CURRENT)):
        flag, until = layer.customProperty(CURRENT)
        field = time_field(layer)
        if not field or not {flag, until} <= set(layer.fields().names()):
            continue
        rows = [
            row for row in layer.getFeatures(request_for(layer, field, flag, until)) if row[flag]
        ]
        start, end = (as_time(rows[0][name]) if rows else None for name in (field, until))
        if start and end:
            return PageDate(_name_of_days(start, end), start, end, len(rows))
    return None


def _name_of_days(start: datetime, end: datetime) -> str:
    first, last = start.date(), (end - timedelta(days=1)).date()
    if first.day == end.day == 1 and first.month == last.month:
        return f"{first:%Y-%m}"
    return f"{first}" if first == last else f"{first} – {last}"


def latest(candidates: list[PageDate]) -> PageDate:
    """The last span with at least half the usual number of stations."""
    usual = median(span.places for span in candidates)
    return [span for span in candidates if span.places >= usual / 2][-1]


def filter_by_start(layers: list[QgsMapLayer]) -> None:
    """Make each row belong to the span that it starts in."""
    for layer in layers:
        if isinstance(layer, QgsVectorLayer) and _is_dated(layer):
            temporal = layer.temporalProperties()
            temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromExpressions)
            temporal.setLimitMode(Qgis.VectorTemporalLimitMode.IncludeBeginIncludeEnd)
            temporal.setStartExpression(_start_of_row(layer))
            temporal.setEndExpression(_start_of_row(layer))


def drawn_in(pages: list[PageDate], layers: list[QgsMapLayer]) -> None:
    """A station that is on no page must not widen the frame."""
    start, end = (f"to_datetime('{time.isoformat()}')" for time in (pages[0].start, pages[-1].end))
    for layer in layers:
        if isinstance(layer, QgsVectorLayer) and _is_dated(layer):
            time = _start_of_row(layer)
            layer.setCustomProperty(DRAWN, f"{time} >= {start} AND {time} < {end}")


def _start_of_row(layer: QgsVectorLayer) -> str:
    """An expression. Rows without a time get the year 1, or they would show on every date."""
    column = QgsExpression.quotedColumnRef(layer.temporalProperties().startField())
    return f"coalesce(to_datetime({column}), make_datetime(1, 1, 1, 0, 0, 0))"
