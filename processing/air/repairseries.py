"""Repair station series."""

from typing import Any, get_args

from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain


class RepairSeries(Algorithm):
    title = mark("Repair station series")
    summary = mark("Drops faulty readings, estimates the gaps, and flags every value.")
    help = mark(
        "Negative concentrations are dropped. In minute data, so are runs of zeros of up to ten "
        "minutes. Longer runs, which maintenance leaves, and blanks are estimated from the most "
        "alike moments at the same station (k nearest neighbours). Zero stays a real value for "
        "wind, rain, temperature, traffic and ozone.\n\n"
        "Each column keeps its name and unit, and is followed by a flag: ok, repaired, negative, "
        "zero, impossible or missing. Keep the flags with the table: by them the air models "
        "tell estimates from measurements."
    )
    keywords = mark("air quality, missing values, gap filling, impute, KNN, clean, resample")

    def declare(self) -> list[Any]:
        return [
            tables.table(
                "INPUT",
                tr("Station series"),
                tr("A row for each station and time, with a column for each variable."),
            ),
            tables.time_field(),
            tables.station_field(),
            p.field(
                "FIELDS",
                tr("Fields to repair"),
                tr("Leave it empty to repair every measurement."),
                many=True,
            ),
            p.number(
                "RESAMPLE",
                tr("Average to periods of (minutes)"),
                tr(
                    "Such as 30 or 60; leave it empty to keep the rows. Wind direction is averaged "
                    "on the circle, and traffic and rain are totalled. A period with under three "
                    "quarters of its readings is flagged repaired or partial."
                ),
                low=0,
                high=1440,
                whole=True,
            ),
            p.method(
                tr(
                    "As published, an estimate is the distance-weighted mean of the nearest "
                    "neighbours. The recommended method also weighs the variables and uses the "
                    "readings on either side of a gap."
                )
            ),
            p.choice(
                "FILL",
                tr("Values to estimate"),
                tr("Whatever is not estimated stays empty, with a flag that says why."),
                [
                    tr("Long runs of zeros, and blanks"),
                    tr("Those, and the dropped values too"),
                    tr("Long runs of zeros only"),
                ],
                0,
                advanced=True,
            ),
            p.choice(
                "ZERO_RULE",
                tr("Zero concentrations are faults"),
                tr(
                    "Minute data has rows up to five minutes apart. An hourly mean can be a real "
                    "zero."
                ),
                [tr("In minute data"), tr("Always"), tr("Never")],
                0,
                advanced=True,
            ),
            p.number(
                "SHORT_RUN",
                tr("Longest run of zeros to drop (minutes)"),
                tr("Longer runs are estimated."),
                10,
                0,
                advanced=True,
            ),
            p.field(
                "POSITIVE_FIELDS",
                tr("Always positive fields"),
                tr("More columns in which negatives and zeros are faults, such as benzene."),
                many=True,
                advanced=True,
            ),
            p.number(
                "MAX_GAP",
                tr("Longest gap to estimate (hours)"),
                tr("Longer gaps stay empty. Leave it empty for no limit."),
                low=0,
                advanced=True,
            ),
            p.number(
                "NEIGHBOURS",
                tr("Neighbours"),
                tr("How many alike moments make one estimate."),
                10,
                1,
                100,
                whole=True,
                advanced=True,
            ),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Repaired series"),
                tr("The series, with a flag after each value."),
                p.TABLE,
            ),
            p.report_output(tr("What was found, with charts before and after.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.air.cleaning.faults import ZeroRule
        from ...algorithms.air.repair import Fill, repair_series

        repair = repair_series(
            job["INPUT"],
            time_field=job["TIME_FIELD"],
            station_field=job["STATION_FIELD"],
            fields=job["FIELDS"],
            minutes=job["RESAMPLE"],
            published=bool(job["METHOD"]),
            fill=get_args(Fill)[job["FILL"]],
            zero_rule=get_args(ZeroRule)[job["ZERO_RULE"]],
            short_run=job["SHORT_RUN"],
            positive_fields=job["POSITIVE_FIELDS"],
            max_gap=job["MAX_GAP"],
            neighbours=job["NEIGHBOURS"],
            options=tables.read_options(job),
            progress=job.progress,
        )
        caption = tr("Station series, repaired from the nearest neighbours.")
        job.save_layer("OUTPUT", repair.rows, Plain(title=tr("Roadside stations"), caption=caption))
        job.save_report(repair.report)
