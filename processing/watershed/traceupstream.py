"""From a failing section up the river."""

from typing import TYPE_CHECKING, Any

from ...algorithms.colours import BLUE, GREY, INK
from ...algorithms.i18n import mark, tr
from ...algorithms.watershed.tracing.legend import REACH_CLASS, REACH_CLASSES, reach_aliases
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.style import Style
from ..styling.vectors import Class, Classes

if TYPE_CHECKING:
    from ...algorithms.watershed.tracing.trace import Trace


class TraceUpstream(Algorithm):
    title = mark("Trace upstream")
    summary = mark("Finds the reach above a failing section in which the water gets worse.")
    help = mark(
        "Give the samples, the sub-basins and the name of the section. It works best with basins "
        "that were delineated to end at the stations, and the snapped outlets as Stations."
        "\n\n"
        "Each station is compared, month by month, with the stations next above it. The reaches "
        "between them are ranked by how much their change counts at the section, and the outfalls "
        "in each are listed. The report has the map and the profile along the river."
    )
    keywords = mark("source tracing,pollution source,outfall,exceedance,profile,upstream,reach")

    def declare(self) -> list[Any]:
        when = tr("A year, a month or a day, such as 2021-04. If empty, all samples count.")
        return [
            tables.table(
                "INPUT", tr("Samples"), tr("A table or layer with a row for each sample.")
            ),
            p.features("BASINS", tr("Sub-basins"), tr("With basin_id and next_down."), p.POLYGONS),
            p.text(
                "STATION",
                tr("Section to trace"),
                tr("The name or the code of the station to start from."),
                optional=False,
            ),
            tables.stations(
                tr("Best the snapped outlets of Delineate sub-basins, which know their basins.")
            ),
            p.field(
                "FIELD",
                tr("Indicator"),
                tr("If empty, the one that is worst at the section against its class III limit."),
            ),
            p.features(
                "SOURCES",
                tr("Outfalls"),
                tr("Outfalls, factories or other sources, to list by the reach that they lie in."),
                optional=True,
            ),
            p.text("START", tr("Samples from"), when),
            p.text("END", tr("Samples until"), when),
            tables.station_field(advanced=True),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Stations upstream"),
                tr("The section and the stations above it, nearest first."),
                p.POINTS,
            ),
            p.layer_output(
                "REACHES",
                tr("Reaches"),
                tr("The land between the stations, ranked by its effect on the section."),
                p.POLYGONS,
            ),
            p.report_output(tr("Where to look first, the map, the profile and the outfalls.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.tracing.trace import trace_upstream

        keys = "STATIONS", "FIELD", "SOURCES", "START", "END", "STATION_FIELD"
        trace = trace_upstream(
            job["INPUT"],
            job["BASINS"],
            job["STATION"],
            options=tables.read_options(job),
            progress=job.progress.part(0, 0.7),
            **{key.lower(): job[key] for key in keys},
        )
        job.save_layer("OUTPUT", trace.stations, _stations_style(trace))
        job.save_layer("REACHES", trace.reaches, _reaches_style(trace))
        job.save_report(trace.report)


def _stations_style(trace: "Trace") -> Style:
    classes = [
        Class(0, tr("Section to trace"), INK, 4),
        Class(1, tr("On the main stem"), BLUE),
        Class(2, tr("On a tributary"), GREY, 2.4),
    ]
    aliases = {
        "order": tr("Order upstream"),
        "station": tr("Station"),
        "next_down": tr("Next station downstream"),
        "dist_km": tr("Distance (km)"),
        "main_stem": tr("On the main stem"),
        trace.variable.key: trace.variable.title,
    }
    kind, title = 'if("order" = 0, 0, if("main_stem", 1, 2))', tr("Stations upstream")
    return Classes(
        kind, classes, title=title, caption=trace.verdict, labels="station", aliases=aliases
    )


def _reaches_style(trace: "Trace") -> Style:
    classes = [Class(k, tr(label), colour) for k, (label, colour) in enumerate(REACH_CLASSES)]
    section, aliases = trace.stations["station"].iloc[0], reach_aliases()
    title = tr("{name} upstream of {station}", name=trace.variable.label, station=section)
    return Classes(REACH_CLASS, classes, title=title, caption=trace.verdict, aliases=aliases)
