"""Warn of blooms."""

from dataclasses import replace

from qgis.core import QgsExpression

from ...algorithms.bloom.series.event import RISKS
from ...algorithms.i18n import mark, sentences, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class
from .shared import dated_classes


class WarnBloom(Algorithm):
    title = mark("Warn of blooms")
    summary = mark("Maps each station's risk of an algal bloom, and writes a one-page bulletin.")
    help = mark(
        "Give the latest records, with the year before them if you have it, and a model from Train "
        "bloom-warning model. Each station and period gets a probability and a warning, made only "
        "from what was known by then.\n\n"
        "The map shows the latest period; the temporal controller steps through the others. A "
        "station whose inputs are stale or missing is shown as unknown, never as safe."
    )
    keywords = mark("algae,bloom,cyanobacteria,early warning,forecast,bulletin,risk,lake")

    def declare(self) -> list[p.Definition]:
        return [
            tables.table(
                "INPUT",
                tr("Monitoring records"),
                tr("Dated samples with the variables that the model was trained on."),
            ),
            p.model(tr("A model from Train bloom-warning model.")),
            p.flag(
                "LATEST_ONLY",
                tr("Only the latest period"),
                tr("Leaves all but the bulletin's period out of the layer."),
            ),
            p.text(
                "BULLETIN_PERIOD",
                tr("Period of the bulletin"),
                tr(
                    "The period warned of, such as 2021-06 or 2021-W23. Leave it empty to warn "
                    "from the last complete sampling round."
                ),
                advanced=True,
            ),
            p.number(
                "GAPS",
                tr("Inputs that a safe station may lack"),
                tr(
                    "With 0, a station that lacks any input is either warned of or unknown. Up to "
                    "this many gaps are instead filled with average values."
                ),
                0,
                0,
                whole=True,
                advanced=True,
            ),
            tables.station_field(),
            tables.time_field("DATE_FIELD"),
            tables.stations(),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Bloom warnings"),
                tr("A row for each station and period, with prob, warning and risk."),
                p.TABLE,
            ),
            p.report_output(tr("A bulletin that names every warned station.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.bloom.reports.record import warning_record
        from ...algorithms.bloom.warning import warn_bloom

        result = warn_bloom(
            job["INPUT"],
            job["MODEL"],
            station_field=job["STATION_FIELD"],
            date_field=job["DATE_FIELD"],
            gaps=job["GAPS"],
            bulletin_period=job["BULLETIN_PERIOD"],
            stations=job["STATIONS"],
            options=tables.read_options(job),
            progress=job.progress.part(0, 0.8),
        )
        risks = [Class(risk, tr(name), colour) for risk, (name, colour) in enumerate(RISKS)]
        latest = tr("Latest period warned of: {period}.", period=result.latest_period)
        style = dated_classes("risk", risks[::-1], tr("Risk of a bloom"), result.model)
        caption = sentences(style.caption, warning_record(result.model), latest)
        style = replace(style, caption=caption, current="current", rank="risk")
        if result.retired:  # they show only in the periods that they have records for
            names = ", ".join(QgsExpression.quotedString(str(name)) for name in result.retired)
            in_past = '@map_start_time IS NOT NULL AND NOT "current"'
            # The legend's symbols belong to no station.
            shown = f'coalesce("station" NOT IN ({names}), true) OR ({in_past})'
            style = replace(style, drawn=shown, labelled=shown)
        job.save_layer("OUTPUT", result.latest if job["LATEST_ONLY"] else result.rows, style)
        job.save_report(result.report)
