"""What Train ELM ensemble and Train retrieval model share."""

from typing import TYPE_CHECKING, Any

from ...algorithms.i18n import tr
from .. import parameters as p
from .. import tables
from ..job import Job

if TYPE_CHECKING:
    from ...algorithms.satellite.retrieval import RetrievalTraining
    from ...algorithms.satellite.training import ElmTraining


def parameters(model_help: str, validation_help: str) -> list[p.Definition]:
    """From the folds to the report."""
    return [
        p.number(
            "FOLDS",
            tr("Folds of dates"),
            tr("Left empty, each of up to 20 dates is left out in turn; more make 10 folds."),
            None,
            2,
            1000,
            whole=True,
            advanced=True,
        ),
        p.flag(
            "REGIONAL",
            tr("Learn the differences between regions"),
            tr(
                "If the samples lie in five or more regions, over 20 km apart, the model also "
                "learns what the bands miss in each. Turn it off for a model of the bands alone."
            ),
            True,
            advanced=True,
        ),
        p.rivals(),
        p.seed(),
        *tables.reading(),
        p.model_output(model_help),
        p.layer_output("VALIDATION", tr("Validation"), validation_help, p.TABLE, by_default=False),
        p.report_output(tr("Accuracy on held-out dates, beside other models.")),
    ]


def arguments(job: Job) -> dict[str, Any]:
    return {
        "folds": job["FOLDS"],
        "regional": job["REGIONAL"],
        "rivals": job.wants_rivals,
        "seed": job["SEED"],
        "options": tables.read_options(job),
        "progress": job.progress,
    }


def save(job: Job, training: "ElmTraining | RetrievalTraining", score_key: str) -> None:
    training.model.save(job.path("MODEL"))
    job.numbers |= {score_key: training.evaluation.score, "SKILL": training.evaluation.skill}
    job.save_report(training.report)
