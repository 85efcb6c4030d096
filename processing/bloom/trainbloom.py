"""Train a bloom-warning model."""

from ...algorithms.bloom.series.event import MAX_LEAD, PERIODS, STATISTICS
from ...algorithms.colours import BLUE, GREEN, ORANGE, RED
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class
from .shared import dated_classes


class TrainBloom(Algorithm):
    title = mark("Train bloom-warning model")
    summary = mark("Learns from past monitoring records when algal blooms are likely.")
    help = mark(
        "Give a few years of records with a station, a date, a measure of algae (cell density, "
        "chlorophyll or a toxin) and other measurements, and say from what value you call it a "
        "bloom. Samples are averaged by station and day, week or month.\n\n"
        "The model is tested on later periods that it never saw, beside naive baselines such as "
        "each station's own calendar and its last reading. Read the report's first sentence "
        "before you rely on it. Then pass the model to Warn of blooms."
    )
    keywords = mark("algae,bloom,cyanobacteria,chlorophyll,early warning,forecast,SVM,PCA,lake")

    def declare(self) -> list[p.Definition]:
        return [
            tables.table(
                "INPUT",
                tr("Monitoring records"),
                tr("Dated samples from one or more stations, covering at least two bloom seasons."),
            ),
            p.field(
                "TARGET_FIELD",
                tr("Measure of algae"),
                tr("The column that defines a bloom: cell density, chlorophyll or a toxin."),
                optional=False,
            ),
            p.number(
                "THRESHOLD",
                tr("Bloom threshold, in that column's unit"),
                tr(
                    "A period that reaches this value is a bloom: for example 10000000 for "
                    "cells per litre, or 20 for chlorophyll a in µg/L."
                ),
                optional=False,
            ),
            p.number(
                "LEAD",
                tr("Periods ahead"),
                tr(
                    "1 warns of the next day, week or month. 0 judges the present period from the "
                    "other measurements, before the algae have been counted."
                ),
                1,
                0,
                MAX_LEAD,
                whole=True,
            ),
            p.choice(
                "PERIOD",
                tr("Period"),
                tr("Samples are averaged over this. Weeks start on Monday."),
                [tr("As often as sampled"), *(tr(period.name) for period in PERIODS.values())],
                0,
            ),
            p.choice(
                "STATISTIC",
                tr("Value of a period"),
                tr(
                    "With the maximum, one sample at the threshold makes its period a bloom. A "
                    "mean can hide it."
                ),
                [tr(name) for name in STATISTICS.values()],
                0,
            ),
            p.text(
                "THRESHOLDS",
                tr("Further thresholds"),
                tr(
                    "Other alert levels in the same unit, such as 10; 60. Each also gets a "
                    "probability and a warning."
                ),
            ),
            p.field(
                "FIELDS",
                tr("Predictors"),
                tr(
                    "Leave empty to use every column that is regularly measured. The recommended "
                    "method adds the season and the algae of earlier periods by itself."
                ),
                many=True,
            ),
            p.field(
                "GROUP_FIELD",
                tr("Reach field"),
                tr("Trains a model for each reach or lake. Leave empty for one model."),
            ),
            p.method(
                tr(
                    "Recommended adds recent anomalies to each station's usual year. As "
                    "published is the Spearman screen, PCA and SVM of Liu et al. The report scores "
                    "both."
                )
            ),
            p.number(
                "MISS_COST",
                tr("Cost of a missed bloom, in false alarms"),
                tr(
                    "With 4, the recommended method warns from a probability of 1 in 5. Leave "
                    "empty for the best balanced accuracy."
                ),
                low=0.01,
                high=1000,
                advanced=True,
            ),
            tables.station_field(),
            tables.time_field("DATE_FIELD"),
            tables.stations(),
            *tables.reading(),
            p.rivals(),
            p.seed(),
            p.model_output(tr("The trained model, for Warn of blooms.")),
            p.layer_output(
                "VALIDATION",
                tr("Held-out warnings"),
                tr("Each tested station and period, with what was predicted and what happened."),
                p.TABLE,
            ),
            p.report_output(
                tr("Scores beside the baselines, and the published recipe step by step.")
            ),
            p.number_output("BALANCED_ACCURACY", tr("Held-out balanced accuracy")),
            p.number_output("BRIER_SKILL", tr("Brier skill over each station's own calendar")),
            p.skill_output(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.bloom.training import train_bloom

        result = train_bloom(
            job["INPUT"],
            job["TARGET_FIELD"],
            job["THRESHOLD"],
            fields=job["FIELDS"],
            station_field=job["STATION_FIELD"],
            date_field=job["DATE_FIELD"],
            group_field=job["GROUP_FIELD"],
            lead=job["LEAD"],
            period=[None, *PERIODS][job["PERIOD"]],
            statistic=list(STATISTICS)[job["STATISTIC"]],
            thresholds=job["THRESHOLDS"] or (),
            published=bool(job["METHOD"]),
            miss_cost=job["MISS_COST"],
            rivals=job.wants_rivals,
            seed=job["SEED"],
            stations=job["STATIONS"],
            options=tables.read_options(job),
            progress=job.progress,
        )
        result.model.save(job.path("MODEL"))
        outcomes = [
            Class(3, tr("Bloom caught"), GREEN),
            Class(2, tr("Bloom missed"), RED),
            Class(1, tr("False alarm"), ORANGE),
            Class(0, tr("Rightly no warning"), BLUE),
        ]
        style = dated_classes("result", outcomes, tr("Held-out warnings"), result.model)
        job.save_layer("VALIDATION", result.validation, style)
        job.save_report(result.report)
        job.numbers["BRIER_SKILL"] = result.model.scores["brier_skill"]
        job.numbers["SKILL"] = result.evaluation.skill
        job.numbers["BALANCED_ACCURACY"] = result.balanced_accuracy
