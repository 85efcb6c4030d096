"""From layers and a user's choices to a finished layout."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import count

from qgis.core import (
    QgsCoordinateTransform,
    QgsFillSymbol,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsProperty,
    QgsReferencedRectangle,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from ...algorithms.colours import INK
from ...algorithms.errors import InputError
from ...algorithms.i18n import sentences, tr
from ..styling.stacking import POINTS, height
from ..styling.style import CAPTION, DRAWN
from . import atlas, content, coverage, dates
from .sheet import MapSheet, build_layout

MIN_METRES = 1000  # shown around a single station


@dataclass(frozen=True)
class MapOptions:
    title: str | None
    note: str | None
    paper: str
    portrait: bool | None  # None suits the page to the map
    extent: QgsReferencedRectangle | None
    labels: bool
    failing_only: bool
    issuer: str | None
    approval_number: str | None
    by_date: bool
    first: datetime | None
    last: datetime | None
    zones: QgsVectorLayer | None
    zone_field: str | None


@dataclass(frozen=True)
class Composition:
    layout: QgsPrintLayout
    layers: list[QgsMapLayer]  # all that the layout uses
    omissions: str  # a sentence on the stations that it does not show

    def add_to(self, project: QgsProject) -> None:
        """Into the layout manager, with its layers in a closed group of their own."""
        title, manager = self.layout.name(), project.layoutManager()
        names = (f"{title} ({number})" if number > 1 else title for number in count(1))
        self.layout.setName(next(name for name in names if manager.layoutByName(name) is None))
        group = project.layerTreeRoot().addGroup(tr("Layout: {name}", name=self.layout.name()))
        group.setItemVisibilityChecked(False)
        group.setExpanded(False)
        for layer in project.addMapLayers(self.layers, False):
            group.addLayer(layer)
        manager.addLayout(self.layout)


def compose(chosen: list[QgsMapLayer], options: MapOptions, project: QgsProject) -> Composition:
    layers = [content.copy_layer(layer, project) for layer in chosen if layer.isSpatial()]
    if not layers:
        raise InputError(
            tr("None of the layers has locations. Give the stations' coordinates to get points.")
        )
    if options.by_date or options.last:  # earlier dates also draw the stations since retired
        for layer in layers:
            layer.removeCustomProperty(DRAWN)
    spans, all_dates = _choose_dates(layers, options)
    if options.by_date:
        dates.drawn_in(spans, layers)
    main = content.main_layer(layers)
    crs = content.map_crs(layers, project)
    if options.extent is None:
        extent = content.extent_of(layers, crs, project)
        size = max(extent.width(), extent.height())
        only_points = height(main) == POINTS
        extent.grow(size * (0.1 if only_points else 0.04) or MIN_METRES)
    else:
        source = options.extent.crs() if options.extent.crs().isValid() else main.crs()
        extent = QgsCoordinateTransform(source, crs, project).transformBoundingBox(options.extent)
    omissions = coverage.omissions(
        layers,
        None if options.zones else QgsReferencedRectangle(extent, crs),
        spans[0] if len(spans) == 1 else None,
        project,
    )
    notes = {
        span.name: _note(dates.visible_in(span, layers) or layers, options, omissions)
        for span in spans
    }
    note = max(notes.values(), key=len, default=_note(layers, options, omissions))
    zones = _outlined(options.zones, project) if options.zones else None
    layers = content.in_drawing_order([zones, *layers] if zones else layers)
    content.label_stations(layers, options.labels, options.failing_only)
    content.shrink_markers(layers)
    portrait = (
        extent.height() > 1.15 * extent.width() if options.portrait is None else options.portrait
    )
    title = options.title or main.name()
    imprint = _imprint(options)
    sheet = MapSheet(title, all_dates, imprint, note, layers, crs, extent, options.paper, portrait)
    layout = build_layout(sheet, project)
    layout.setName(title)
    pages = [atlas.page_for_each_date(layout, spans)] if options.by_date else []
    if len(set(notes.values())) > 1:  # each scene has its own caption
        atlas.note_for_each_page(layout, notes)
    if spans and not options.by_date:
        atlas.show_date(layout, spans[0])
    if zones:
        atlas.page_for_each_zone(layout, zones, options.zone_field)
    return Composition(layout, [*layers, *pages], omissions)


def _note(layers: list[QgsMapLayer], options: MapOptions, omissions: str) -> str:
    method = options.note or content.main_layer(layers).customProperty(CAPTION) or ""
    return sentences(method, omissions, tr("Made with EnviroGauge on {date}.", date=date.today()))


def _imprint(options: MapOptions) -> str:
    parts = []
    if options.approval_number:
        parts.append(tr("Map approval number: {number}", number=options.approval_number))
    if options.issuer:
        parts.append(tr("Issued by: {issuer}", issuer=options.issuer))
    return "        ".join(parts)


def _outlined(zones: QgsVectorLayer, project: QgsProject) -> QgsVectorLayer:
    """Each page shows its own zone clearly and the others veiled."""
    copy = content.copy_layer(zones, project)
    copy.setName(tr("Zones"))
    fill = QgsFillSymbol.createSimple(
        {"color": "transparent", "outline_color": INK, "outline_width": "0.4"}
    )
    veil = QgsProperty.fromExpression(
        "if($id = @atlas_featureid, 'transparent', '255,255,255,150')"
    )
    fill.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.FillColor, veil)
    copy.setRenderer(QgsSingleSymbolRenderer(fill))
    return copy


def _choose_dates(
    layers: list[QgsMapLayer], options: MapOptions
) -> tuple[list[dates.PageDate], str]:
    """The time span of each page or, if the map can show all dates at once, words for those."""
    observed = dates.observations(layers)
    first, last = options.first or datetime.min, options.last or datetime.max
    spans = dates.named_by_period(dates.spans(observed), layers)
    spans = [span for span in spans if span.end > first and span.start <= last]
    repeated = len(observed) > len({place for _, place in observed})
    if not (options.by_date or repeated or (observed and (options.first or options.last))):
        ends = [spans[0], spans[-1]] if len(spans) > 1 else spans
        return [], " – ".join(span.name for span in ends)
    if not spans:
        raise InputError(tr("None of the layers has dates in the chosen period."))
    dates.filter_by_start(layers)
    if options.by_date:
        return spans, ""
    current = None if options.last else dates.current(layers)
    if current and current.end > first:
        return [current], ""
    return [dates.latest(dates.with_rasters(spans, layers))], ""
