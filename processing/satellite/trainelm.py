from functools import partial

from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from . import trainer
from .styling.symbols import PixelClasses


class TrainElm(Algorithm):
    title = mark("Train ELM ensemble")
    summary = mark("Learns to tell polluted from normal water by its four bands.")
    help = mark(
        "Trains several extreme learning machines (ELMs) on labelled pixels, and lets the most "
        "accurate vote. The label is a GB 3838 grade, where IV and worse is polluted, or any "
        "field with two values.\n\n"
        "The headline score is the balanced accuracy on dates that the model had not seen. The "
        "report sets the pixel 4-fold, one ELM, an SVM and guessing beside it. Each class is "
        "needed on at least two dates, and a dozen or more dates give a far surer model."
    )
    keywords = mark("GF-1,ELM,extreme learning machine,ensemble,pollution,classifier,satellite")

    def declare(self) -> list[p.Definition]:
        count = partial(p.number, whole=True, advanced=True)
        return [
            tables.table(
                "INPUT",
                tr("Pixels"),
                tr("From Extract bands at stations, or any table of bands, labels and dates."),
            ),
            p.field(
                "FIELDS",
                tr("Bands"),
                tr("Leave it empty for blue, green, red and nir."),
                many=True,
            ),
            p.field(
                "LABEL_FIELD",
                tr("Label field"),
                tr(
                    "Grades; or 1 or true for polluted and 0 or false for normal. Leave it empty "
                    "to use the column polluted or grade."
                ),
            ),
            p.text(
                "POLLUTED_VALUE",
                tr("Polluted value"),
                tr("For a label of two other values, such as +1 and -1: which means polluted."),
            ),
            tables.time_field("DATE_FIELD"),
            p.method(
                tr(
                    "The recommended method adds band ratios, class weights and a ridge, and tunes "
                    "on folds of dates. The published one uses the bands and a pseudo-inverse."
                )
            ),
            count("MEMBERS", tr("ELMs to train"), tr("Each has its own random layer."), 15, 1, 200),
            count("KEEP", tr("ELMs to keep"), tr("The most accurate ones vote."), 7, 1, 200),
            count(
                "HIDDEN",
                tr("Hidden units"),
                tr("Left empty, it is chosen on folds of dates, or is 20 as published."),
                None,
                1,
                1000,
            ),
            *trainer.parameters(
                tr("For Classify scene and Monitor scenes."),
                tr("Each pixel's observed class, and that predicted while its date was held out."),
            ),
            p.number_output("BALANCED_ACCURACY", tr("Balanced accuracy")),
            p.skill_output(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.training import train_elm
        from .styling import looks

        training = train_elm(
            job["INPUT"],
            job["FIELDS"],
            job["LABEL_FIELD"],
            job["POLLUTED_VALUE"],
            job["DATE_FIELD"],
            published=bool(job["METHOD"]),
            members=job["MEMBERS"],
            kept=job["KEEP"],
            hidden=job["HIDDEN"],
            **trainer.arguments(job),
        )
        trainer.save(job, training, "BALANCED_ACCURACY")
        if job.wants("VALIDATION"):
            style = PixelClasses(
                "predicted",
                looks.pollution_classes(),
                title=tr("Predicted on held-out dates"),
                caption=training.verdict,
                time="date",
                aliases=looks.pixel_aliases(),
            )
            job.save_layer("VALIDATION", training.validation(), style)
