"""Count traffic from camera records."""

from typing import Any

from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain


class CountTraffic(Algorithm):
    title = mark("Count traffic from camera records")
    summary = mark("Counts vehicles in each period, and can add the counts to a station series.")
    help = mark(
        "The records have a row for each capture, with its time and, if possible, the number plate "
        "and the station. Plates serve only to drop repeated captures: none is written to the "
        "output or the log.\n\n"
        "With a station series, each of its rows gets the vehicles of the period that starts at "
        "its time. Cameras are matched to stations by name. If the series has a single station, "
        "and no camera bears its name, all cameras count for it."
    )
    keywords = mark("vehicles, traffic flow, ANPR, checkpoint, number plate, merge")

    def declare(self) -> list[Any]:
        recognised = tr("Leave it empty to have it recognised.")
        return [
            tables.table("INPUT", tr("Camera records"), tr("A row for each capture.")),
            tables.time_field(),
            tables.station_field(),
            p.field("PLATE_FIELD", tr("Number plate field"), recognised),
            tables.table(
                "SERIES",
                tr("Station series"),
                tr("The series to add the counts to."),
                optional=True,
            ),
            p.number(
                "PERIOD",
                tr("Period (minutes)"),
                tr("Used without a station series, which sets the period itself."),
                1,
                1,
                1440,
                whole=True,
            ),
            p.number(
                "REPEAT_SECONDS",
                tr("Repeated capture within (seconds)"),
                tr(
                    "A plate seen again this soon at the same station counts once. 0 counts every "
                    "row."
                ),
                60,
                0,
                advanced=True,
            ),
            p.number(
                "OUTAGE_HOURS",
                tr("Camera outage after (hours)"),
                tr(
                    "Periods in a longer silence are left empty, rather than counted as no traffic."
                ),
                6,
                0,
                advanced=True,
            ),
            p.field(
                "SERIES_TIME_FIELD",
                tr("Time field of the series"),
                recognised,
                "SERIES",
                advanced=True,
            ),
            p.field(
                "SERIES_STATION_FIELD",
                tr("Station field of the series"),
                recognised,
                "SERIES",
                advanced=True,
            ),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Traffic counts"),
                tr("The fields time and traffic, beside those of the series if one is given."),
                p.TABLE,
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.air.traffic import count_traffic

        counts = count_traffic(
            job["INPUT"],
            job["SERIES"],
            time_field=job["TIME_FIELD"],
            station_field=job["STATION_FIELD"],
            plate_field=job["PLATE_FIELD"],
            series_time_field=job["SERIES_TIME_FIELD"],
            series_station_field=job["SERIES_STATION_FIELD"],
            minutes=job["PERIOD"],
            repeat_seconds=job["REPEAT_SECONDS"],
            outage_hours=job["OUTAGE_HOURS"],
            options=tables.read_options(job),
            progress=job.progress,
        )
        caption = tr("Vehicles counted from camera records.")
        job.save_layer("OUTPUT", counts.rows, Plain(title=tr("Roadside stations"), caption=caption))
