from ...algorithms.colours import CLEAN_TO_POLLUTED, spread
from ...algorithms.i18n import mark, tr
from ...algorithms.ranges import span_label
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class, Classes
from . import shared


class RankWater(Algorithm):
    title = mark("Rank cities by water quality")
    summary = mark(
        "Ranks cities, or any groups of stations, by the water quality index (CWQI) and its change."
    )
    help = mark(
        "The index sums each indicator's mean over its class III limit, for rivers and lakes "
        "apart, and weights the two by their stations. Lower is better. Its change is in percent, "
        "against the same stations a year earlier.\n\n"
        "The official index has 21 indicators. With fewer it is lower, and the results say that "
        "the ranking is unofficial.\n\n"
        "Give the cities' polygons as zones to get a map coloured by rank."
    )
    keywords = mark("water quality,rank,ranking,city,CWQI,index,league table,change")

    def declare(self) -> list[p.Definition]:
        return [
            *shared.records(or_folder=True),
            shared.group_field(typed=True),
            *shared.periods(),
            shared.zones(),
            *shared.targets(advanced=True),
            *shared.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Water quality ranking"),
                tr("A row for each group, the best first. Polygons if zones are given."),
                p.TABLE,
            ),
            p.report_output(tr("Both rankings, and each indicator's part of the index.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.grading.ranking import rank_water

        ranking = rank_water(
            tables.sources(job),
            group_field=job["GROUP_FIELD"],
            zones=job["ZONES"],
            **shared.period_options(job),
            **shared.reading_options(job),
        )
        style = _by_rank(int(ranking.frame["rank"].fillna(1).max()), ranking.caption)
        job.save_layer("OUTPUT", ranking.frame, style)
        job.save_report(ranking.report)


def _by_rank(last: int, caption: str) -> Classes:
    """Up to five bands of ranks."""
    size = -(-last // 5)
    firsts = range(1, last + 1, size)
    classes = []
    for band, (low, colour) in enumerate(
        zip(firsts, spread(CLEAN_TO_POLLUTED, len(firsts)), strict=True)
    ):
        high = min(low + size - 1, last)
        classes.append(Class(band, span_label(low, high), colour, 0.4))
    return Classes(
        f'("rank" - 1) // {size}',
        classes,
        tr("No rank"),
        title=tr("Rank by water quality index"),
        caption=caption,
        labels="group",
        label_detail="rank",
        aliases={"change": tr("Change of the index (%)")},
    )
