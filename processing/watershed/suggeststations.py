"""The next basins to monitor."""

from typing import Any

from ...algorithms.colours import PINK
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain


class SuggestStations(Algorithm):
    title = mark("Suggest new stations")
    summary = mark("Ranks the basins in which new stations would improve the map most.")
    help = mark(
        "Each suggested basin is like many unmonitored ones, and unlike the present "
        "stations and the basins ranked before it. Monitored basins are never suggested."
        "\n\n"
        "The output holds the suggested basins with rank, from 1, and gain: the percentage of the "
        "model's uncertainty that a station at the basin's outlet would remove."
    )
    keywords = mark("monitoring network,design,siting,new stations,sampling,optimise")

    def declare(self) -> list[Any]:
        return [
            tables.table("INPUT", tr("Described basins"), tr("Basins with the model's features.")),
            p.model(tr("A forest from Train water-quality forest or Map water quality.")),
            p.number(
                "COUNT",
                tr("Number of stations"),
                tr("How many to suggest."),
                10,
                1,
                500,
                whole=True,
            ),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Suggested stations"),
                tr("The basins to monitor, best first."),
                p.TABLE,
            ),
            p.report_output(tr("The suggestions on the map, and what each would add.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.quality.suggestions import suggest_stations

        options, progress = tables.read_options(job), job.progress.part(0, 0.8)
        found = suggest_stations(
            job["INPUT"], job["MODEL"], job["COUNT"], options=options, progress=progress
        )
        style = Plain(
            PINK,
            title=tr("Suggested stations"),
            caption=found.caption,
            labels="rank",
            picked=True,
            aliases={"gain": tr("Uncertainty removed (%)")},
        )
        job.save_layer("OUTPUT", found.basins, style)
        job.save_report(found.report)
