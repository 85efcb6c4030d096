"""One date on a map, or a page for each date or zone."""

from urllib.parse import quote

from qgis.core import (
    QgsDateTimeRange,
    QgsExpression,
    QgsLayoutItemMap,
    QgsLayoutObject,
    QgsPrintLayout,
    QgsProperty,
    QgsVectorLayer,
)

from ...algorithms.errors import InputError
from ...algorithms.i18n import tr
from .dates import PageDate
from .sheet import fit_note

MAX_PAGES = 500


def show_date(layout: QgsPrintLayout, span: PageDate) -> None:
    map_item = layout.referenceMap()
    map_item.setIsTemporal(True)
    map_item.setTemporalRange(QgsDateTimeRange(span.start, span.end, True, False))
    layout.itemById("subtitle").setText(span.name)


def page_for_each_date(layout: QgsPrintLayout, spans: list[PageDate]) -> QgsVectorLayer:
    """Returns the list of pages. As a virtual layer it is stored whole in the project."""
    _check_count(len(spans))
    rows = ",".join(f"('{s.name}','{s.start.isoformat()}','{s.end.isoformat()}')" for s in spans)
    query = f"SELECT column1 page, column2 start, column3 finish FROM (VALUES {rows})"  # nosec B608
    pages = QgsVectorLayer(f"?query={quote(query)}&nogeometry", tr("Dates"), "virtual")
    map_item, keys = layout.referenceMap(), QgsLayoutObject.DataDefinedProperty
    map_item.setIsTemporal(True)
    for key, field in (keys.StartDateTime, "start"), (keys.EndDateTime, "finish"):
        time = QgsProperty.fromExpression(f"to_datetime(attribute(@atlas_feature, '{field}'))")
        map_item.dataDefinedProperties().setProperty(key, time)
    _start_atlas(layout, pages, QgsExpression.quotedColumnRef("page"))
    return pages


def note_for_each_page(layout: QgsPrintLayout, notes: dict[str, str]) -> None:
    """By the names of the pages."""
    label, quoted = layout.itemById("note"), QgsExpression.quotedString
    width = label.rect().width()
    pairs = ",\n".join(f"{quoted(page)}, {quoted(fit_note(x, width))}" for page, x in notes.items())
    label.setText(f"[% map_get(map({pairs}), @atlas_pagename) %]")


def page_for_each_zone(layout: QgsPrintLayout, zones: QgsVectorLayer, field: str | None) -> None:
    _check_count(zones.featureCount())
    map_item = layout.referenceMap()
    map_item.setAtlasDriven(True)
    map_item.setAtlasScalingMode(QgsLayoutItemMap.AtlasScalingMode.Auto)
    map_item.setAtlasMargin(0.15)
    name = QgsExpression.quotedColumnRef(field) if field else zones.displayExpression() or "$id"
    _start_atlas(layout, zones, name)
    layout.atlas().setFilterFeatures(True)
    layout.atlas().setFilterExpression("not is_empty_or_null($geometry)")


def _check_count(pages: int) -> None:
    if pages > MAX_PAGES:
        raise InputError(
            tr(
                "The atlas would have {pages:,} pages, and the limit is {most}. "
                "Choose a shorter period or fewer zones.",
                pages=pages,
                most=MAX_PAGES,
            )
        )


def _start_atlas(layout: QgsPrintLayout, pages: QgsVectorLayer, name: str) -> None:
    atlas, subtitle = layout.atlas(), layout.itemById("subtitle")
    atlas.setCoverageLayer(pages)
    atlas.setPageNameExpression(name)
    atlas.setEnabled(True)
    subtitle.setText(" · ".join(filter(None, ["[% @atlas_pagename %]", subtitle.text()])))
