from ...algorithms.colours import BLUE
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain
from . import trainer

LEVELS = ("surface", "toa", "rrs")


class TrainRetrieval(Algorithm):
    title = mark("Train retrieval model")
    summary = mark("Learns chlorophyll, turbidity, solids or Secchi depth from reflectance.")
    help = mark(
        "Fits an ensemble of extreme learning machines to the logarithm of a measured value. Give "
        "the pixels from Extract bands at stations, or your own match-ups. The pixels of one "
        "sample count once, with their median.\n\n"
        "The score is the R² of the logarithms on dates that the model had not seen, beside a "
        "log-linear fit and each station's usual value. At least 12 samples are needed. The model "
        "holds only for waters and seasons like those of its samples.\n\n"
        "A campaign of one or two dates is tested on blocks of its stations instead, so it needs "
        "coordinates. Its model holds only for those dates."
    )
    keywords = mark("retrieval,inversion,chlorophyll,turbidity,suspended solids,Secchi,satellite")

    def declare(self) -> list[p.Definition]:
        return [
            tables.table(
                "INPUT",
                tr("Pixels or match-ups"),
                tr("From Extract bands at stations, or any table of bands, values and dates."),
            ),
            p.field(
                "TARGET_FIELD",
                tr("Measured value"),
                tr("The column to learn, such as chlorophyll a."),
                optional=False,
            ),
            p.field(
                "FIELDS",
                tr("Bands"),
                tr(
                    "Leave it empty for blue, green, red and nir, with rededge1 and swir1 if there "
                    "are any. swir1 is subtracted from the others, to remove glint."
                ),
                many=True,
            ),
            tables.time_field("DATE_FIELD"),
            p.choice(
                "LEVEL",
                tr("Level"),
                tr("What the bands of your own table hold. Extracted pixels say so themselves."),
                [
                    tr("Surface reflectance"),
                    tr("Top-of-atmosphere reflectance"),
                    tr("Remote-sensing reflectance (Rrs)"),
                ],
            ),
            *trainer.parameters(
                tr("For Map concentration and Monitor scenes."),
                tr("Each sample's observed value, and that predicted while it was held out."),
            ),
            p.number_output("R2", tr("R² of logarithms")),
            p.skill_output(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.retrieval import train_retrieval
        from .styling.looks import pixel_aliases

        training = train_retrieval(
            job["INPUT"],
            job["TARGET_FIELD"],
            job["FIELDS"],
            job["DATE_FIELD"],
            level=None if job["LEVEL"] is None else LEVELS[job["LEVEL"]],
            **trainer.arguments(job),
        )
        trainer.save(job, training, "R2")
        if job.wants("VALIDATION"):
            title = tr("Predicted while held out")
            style = Plain(
                BLUE, 2, title=title, caption=training.verdict, time="date", aliases=pixel_aliases()
            )
            job.save_layer("VALIDATION", training.validation(), style)
