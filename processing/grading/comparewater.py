from ...algorithms.colours import BLUE, ORANGE, RED, SKY
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class, Classes
from . import shared


class CompareWater(Algorithm):
    title = mark("Compare water quality between periods")
    summary = mark("Shows which stations got better or worse, and which indicator decided it.")
    help = mark(
        "Each station's class by GB 3838-2002 is set beside its class in the base period, by "
        "default a year earlier. Stations that are newly worse than V, or newly off their target, "
        "are marked, and the deciding indicator is tested for a trend by rank correlation.\n\n"
        "Only stations with a class in both periods are compared, and not those whose class is set "
        "by an indicator that one period lacks.\n\n"
        "The records must cover both periods. Give a table, a folder of exports, or both."
    )
    keywords = mark("water quality,change,compare,worse,better,year on year,trend,Spearman,GB 3838")

    def declare(self) -> list[p.Definition]:
        return [
            *shared.records(or_folder=True),
            *shared.periods(),
            shared.group_field(typed=True),
            *shared.targets(),
            *shared.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Changes of water quality"),
                tr("A row for each station with a class in both periods. Points if located."),
                p.TABLE,
            ),
            p.report_output(
                tr("The changes, and each station's concentrations against its limit.")
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.grading.comparison import compare_water

        comparison = compare_water(
            tables.sources(job),
            group_field=job["GROUP_FIELD"],
            **shared.period_options(job),
            **shared.reading_options(job),
        )
        classes = [
            Class(2, tr("Two or more classes worse"), RED, 4.2),
            Class(1, tr("One class worse"), ORANGE, 3.4),
            Class(0, tr("The same class"), "#ffffff", 2.2),
            Class(-1, tr("One class better"), SKY, 3.4),
            Class(-2, tr("Two or more classes better"), BLUE, 4.2),
        ]
        style = Classes(
            'clamp(-2, "change", 2)',
            classes,
            tr("Not comparable"),
            title=tr("Change of water quality class"),
            caption=comparison.caption,
            labels="station",
            labelled='"change" > 0',
            aliases={
                "before": tr("Class before"),
                "after": tr("Class now"),
                "indicator": tr("Deciding indicator"),
                "change": tr("Classes worse (+) or better (−)"),
            },
        )
        job.save_layer("OUTPUT", comparison.frame, style)
        job.save_report(comparison.report)
