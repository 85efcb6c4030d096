"""A random forest that tells a basin's water-quality class from its features."""

from typing import Any

from ...algorithms.colours import BLUE, RED
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class, Classes
from . import quality


class TrainForest(Algorithm):
    title = mark("Train water-quality forest")
    summary = mark("Learns the stations' classes from the features of their basins.")
    help = mark(
        "Stations join basins by basin_id or another identifier that both have, and otherwise by "
        "where they lie. A random forest learns the classes, helped by a regression of the "
        "concentrations. Identifiers, coordinates, water-quality measurements and classes are "
        "never used as features."
        "\n\n"
        "Accuracy and kappa come from blocks of neighbouring stations that were held out from all "
        "of this, as unmonitored basins will be. The out-of-bag score is given too, but flatters."
    )
    keywords = mark("random forest,SOM-RF,machine learning,water quality,spatial validation,train")

    def declare(self) -> list[Any]:
        return [
            quality.described_basins(),
            tables.table(
                "STATIONS",
                tr("Classed stations"),
                tr("Stations with a class or a grade. If empty, the basins hold the classes."),
                optional=True,
            ),
            # Text, since the field may be of either layer.
            p.text(
                "CLASS_FIELD",
                tr("Class field"),
                tr("The name of the field to learn. If empty, wq_class or else grade."),
            ),
            quality.features("FIELDS"),
            p.method(
                tr(
                    "Recommended also uses upstream features and the stations' concentrations. "
                    "As published tunes the forest and drops features. The report scores both."
                )
            ),
            quality.legend(),
            quality.folds(),
            p.rivals(),
            p.seed(),
            *tables.reading(),
            p.model_output(tr("The trained forest, for Predict basin water quality.")),
            p.layer_output(
                "VALIDATION",
                tr("Held-out stations"),
                tr("Each station's observed class, and the class predicted while it was held out."),
                p.TABLE,
            ),
            p.report_output(tr("Accuracy beside baselines, and the features that matter.")),
            *quality.score_outputs(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.quality.training import train_forest

        keywords = quality.keywords(job, "STATIONS", "CLASS_FIELD", "FIELDS", "FOLDS", "LEGEND")
        found = train_forest(job["INPUT"], **keywords)
        style = Classes(
            "correct",
            [Class(1, tr("Class predicted rightly"), BLUE), Class(0, tr("Class missed"), RED)],
            title=tr("Held-out stations"),
            caption=found.model.caption,
            labels="station",
        )
        quality.save_model(job, found.model)
        job.save_layer("VALIDATION", found.validation, style)
        job.save_report(found.report)
