"""What the grading algorithms share."""

from typing import TYPE_CHECKING, Any

from ...algorithms.i18n import tr
from ...algorithms.standards.scale import GRADES, LEVELS, grade_name
from .. import parameters as p
from .. import tables
from ..job import Job
from ..water import grade_style, water_bodies, water_parameters

if TYPE_CHECKING:
    from ...algorithms.grading.inputs.records import Output


def records(or_folder: bool = False) -> list[p.Definition]:
    help = tr("A table or layer of samples: a CSV file, a workbook, or an imported table.")
    return [
        tables.table("INPUT", tr("Monitoring records"), help, optional=or_folder),
        *([tables.folder()] if or_folder else []),
        tables.stations(),
        *water_parameters(),
    ]


def group_field(typed: bool = False) -> p.Definition:
    """A list offers only the columns of one layer, so those of a folder or register are typed."""
    help = tr(
        "The lake, river, city or district of each station. Leave it empty to have it recognised."
    )
    return (p.text if typed else p.field)("GROUP_FIELD", tr("Group field"), help)


def zones() -> p.Definition:
    help = tr(
        "Polygons of the cities or districts. They are matched to the groups by name, or else "
        "group the stations that lie in them."
    )
    return p.features("ZONES", tr("Zones"), help, p.POLYGONS, optional=True)


def targets(parent: str = "INPUT", advanced: bool = False) -> list[p.Definition]:
    return [
        p.choice(
            "TARGET",
            tr("Target class"),
            tr("The class that all stations should meet, unless the target field gives one."),
            [tr("None"), *map(grade_name, GRADES[:-1])],
            0,
            advanced=advanced,
        ),
        p.field(
            "TARGET_FIELD",
            tr("Target class field"),
            tr("A column with the class that each station should meet."),
            parent,
            advanced=True,
        ),
    ]


def bulletin_period(advanced: bool = False) -> p.Definition:
    help = tr(
        "Such as 2021-04, 2021-Q2, 2021, or 2021-01~09 for January to September. Leave it empty "
        "for the latest."
    )
    return p.text("BULLETIN_PERIOD", tr("Period of the bulletin"), help, advanced=advanced)


def periods() -> list[p.Definition]:
    return [
        bulletin_period(),
        p.text(
            "BASE_PERIOD",
            tr("Base period"),
            tr("The period to compare with. Leave it empty for the same one a year earlier."),
        ),
        p.choice(
            "LEVELS",
            tr("Network levels"),
            tr("Uses only these stations, by a column named 断面级别 or “section level”."),
            [tr(name) for name, _ in LEVELS.values()],
            many=True,
            advanced=True,
        ),
    ]


def period_options(job: Job) -> dict[str, Any]:
    return {
        "bulletin_period": job["BULLETIN_PERIOD"],
        "base_period": job["BASE_PERIOD"],
        "levels": [list(LEVELS)[position] for position in job["LEVELS"] or ()],
        "target": job["TARGET"] or None,
        "target_field": job["TARGET_FIELD"],
    }


def reading() -> list[p.Definition]:
    fields = [tables.station_field(advanced=True), tables.time_field(advanced=True)]
    return [*fields, *tables.reading()]


def reading_options(job: Job) -> dict[str, Any]:
    return {
        "water": water_bodies(job),
        "stations": job["STATIONS"],
        "station_field": job["STATION_FIELD"],
        "time_field": job["TIME_FIELD"],
        "options": tables.read_options(job),
        "progress": job.progress.part(0, 0.5),
    }


def save_grades(job: Job, output: "Output", field: str, **options: Any) -> None:
    dates = {"time": output.time, "until": output.until}
    style = grade_style(field, labels=output.station, **dates, **options)
    job.progress.step(0.6)
    job.save_layer("OUTPUT", output.frame, style)
    job.progress.step(0.85)
