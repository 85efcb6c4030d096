"""What the algorithms that grade water share: the water body's parameters and the style."""

from typing import TYPE_CHECKING, Any

from ..algorithms.i18n import tr
from ..algorithms.standards.scale import COLOURS, grade_label
from . import parameters as p
from .job import Job
from .styling.vectors import Class, Classes

if TYPE_CHECKING:
    from ..algorithms.tables.water_body import WaterBodies


def water_parameters(parent: str = "INPUT", advanced: bool = False) -> list[p.Definition]:
    """WATER_BODY, WATER_BODY_FIELD (a column of `parent`) and LAKES."""
    return [
        p.choice(
            "WATER_BODY",
            tr("Water body"),
            tr(
                "Lakes and reservoirs have stricter limits for total phosphorus. This holds for "
                "all stations for which no column or lake polygon answers."
            ),
            [tr("River"), tr("Lake or reservoir")],
            advanced=advanced,
        ),
        p.field(
            "WATER_BODY_FIELD",
            tr("Water body field"),
            tr("A column that says river, lake or reservoir, for a table that mixes them."),
            parent,
            advanced=advanced,
        ),
        p.features(
            "LAKES",
            tr("Lakes"),
            tr("Stations inside these polygons are graded as lakes, and the others as rivers."),
            p.POLYGONS,
            optional=True,
            advanced=advanced,
        ),
    ]


def water_bodies(job: Job) -> "WaterBodies":
    from ..algorithms.tables.water_body import WaterBodies

    lake = None if job["WATER_BODY"] is None else job["WATER_BODY"] == 1
    return WaterBodies(lake, job["WATER_BODY_FIELD"], job["LAKES"])


def grade_style(field: str = "grade", **options: Any) -> Classes:
    """The national colours. `options` are those of `Style`."""
    classes = [Class(grade, grade_label(grade), colour) for grade, colour in COLOURS.items()]
    options.setdefault("title", tr("Water quality class (GB 3838-2002)"))
    return Classes(field, classes, tr("No data"), **options)
