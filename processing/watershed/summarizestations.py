"""Station records as one row per station."""

from typing import Any

from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain
from . import quality


class SummarizeStations(Algorithm):
    title = mark("Summarise stations")
    summary = mark(
        "Turns monitoring records into one row per station, with each indicator's median."
    )
    help = mark(
        "Medians are used because water-quality samples are skewed by floods and spills; the "
        "report tests this. Rows from stations out of service are left out, repeated rows count "
        "once, and values below detection count as half the limit."
        "\n\n"
        "The output has station, a median for each indicator in its standard unit, n_samples, and "
        "the columns that never change within a station. With coordinates it is a point layer."
    )
    keywords = mark("median,aggregate,summarize,monitoring section,water quality,Shapiro-Wilk")

    def declare(self) -> list[Any]:
        return [
            *quality.samples(),
            tables.station_field(),
            p.field(
                "FIELDS",
                tr("Indicators"),
                tr("The measurements to summarise. If empty, all of them."),
                many=True,
            ),
            *tables.reading(),
            p.layer_output("OUTPUT", tr("Station medians"), tr("A row for each station."), p.TABLE),
            p.report_output(tr("The range of each indicator, and what was read and dropped.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.quality.summary import summarize_stations

        found = summarize_stations(
            job["INPUT"],
            station_field=job["STATION_FIELD"],
            fields=job["FIELDS"],
            stations=job["STATIONS"],
            options=tables.read_options(job),
            progress=job.progress.part(0, 0.8),
        )
        style = Plain(
            title=tr("Stations"),
            caption=tr("The median of each indicator at each station."),
            labels="station",
            aliases={v.key: v.title for v in found.variables},
        )
        job.save_layer("OUTPUT", found.stations, style)
        job.save_report(found.report)
