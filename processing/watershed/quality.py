"""Parameters and styles that the water-quality algorithms have in common."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from qgis.core import QgsExpression

from ...algorithms.i18n import mark, tr
from ...algorithms.standards.scale import GOOD, GRADES, grade_name
from .. import parameters as p
from .. import tables
from ..job import Job
from ..parameters import Definition
from ..styling.style import Style
from ..styling.vectors import Class, Classes, Overlay, Ranges
from .shared import cover_parameters

if TYPE_CHECKING:
    import pandas as pd

    from ...algorithms.watershed.quality.classes import StationClasses
    from ...algorithms.watershed.quality.concentrations import BasinConcentrations
    from ...algorithms.watershed.quality.model import BasinModel
    from ...algorithms.watershed.quality.prediction import BasinPrediction

MAX_FULL_SIZE = 120  # more stations get small markers, which leave their basins visible
BORDERS = "255,255,255,190"  # between basins, so that rivers and measured basins stand out
ENDINGS = {
    "_lo": mark("{name}, low end of the 80% interval"),
    "_hi": mark("{name}, high end of the 80% interval"),
    "_p": mark("{name}, chance of exceeding the limit"),
    "_chg": mark("{name}: change under the scenario (%)"),
    "_clo": mark("{name}, low end of the change's 80% interval (%)"),
    "_chi": mark("{name}, high end of the change's 80% interval (%)"),
    "_obs": mark("{name}, measured"),
    "_drv": mark("{name}, driver"),
}


def indicators() -> Definition:
    help = tr(
        "The measurements that make the classes. If empty, every recognised water-quality "
        "indicator except temperature."
    )
    return p.field("FIELDS", tr("Indicators"), help, many=True)


def class_count() -> Definition:
    help = tr("With 0 the number is chosen: three or more, where the stations allow it.")
    return p.number("CLASSES", tr("Number of classes"), help, 0, 0, 12, whole=True)


def folds() -> Definition:
    help = tr("How many blocks of neighbouring stations are held out in turn to test the model.")
    return p.number("FOLDS", tr("Validation blocks"), help, 5, 2, 20, whole=True, advanced=True)


def scenario(**flags: bool) -> Definition:
    help = tr(
        "The same basins, described otherwise: a copy with edited fields, or one described with "
        "another year's rasters. It gives the change in each indicator."
    )
    return tables.table("SCENARIO", tr("Scenario"), help, optional=True, **flags)


def target(**flags: bool) -> Definition:
    """Reads as the class itself, since the first option stands for the default."""
    help = tr("The GB 3838 class whose limits give each concentration's chance of exceeding.")
    options = [tr("Default ({grade})", grade=grade_name(GOOD)), *map(grade_name, GRADES[:-1])]
    return p.choice("TARGET", tr("Target class"), help, options, 0, **flags)


def legend() -> Definition:
    return next(found for found in cover_parameters() if found.name() == "LEGEND")


def described_basins() -> Definition:
    help = tr("Basins, or any other features, with numeric fields that describe them.")
    return tables.table("INPUT", tr("Described basins"), help)


def features(key: str) -> Definition:
    help = tr("The fields to learn from. If empty, all that describe the basins.")
    return p.field(key, tr("Features"), help, many=True)


def samples() -> list[Definition]:
    help = tr("A table or layer with a row for each sample or for each station.")
    return [tables.table("INPUT", tr("Samples"), help), tables.stations()]


def basins_output(kind: Any) -> Definition:
    help = tr("The basins with their classes.")
    return p.layer_output("OUTPUT", tr("Water quality by basin"), help, kind)


def keywords(job: Job, *keys: str) -> dict[str, Any]:
    """The keywords that every method takes, and those of these parameters."""
    method = {"published": bool(job["METHOD"]), "rivals": job.wants_rivals, "seed": job["SEED"]}
    run = {"options": tables.read_options(job), "progress": job.progress.part(0, 0.8)}
    return method | run | {key.lower(): job[key] for key in keys}


def score_outputs() -> list[Any]:
    return [
        p.number_output("OOB", tr("Out-of-bag score")),
        p.number_output("ACCURACY", tr("Held-out accuracy")),
        p.number_output("KAPPA", tr("Held-out kappa")),
        p.skill_output(),
    ]


def save_model(job: Job, model: "BasinModel") -> None:
    if path := job.path("MODEL"):
        model.save(path)
    job.numbers |= {key: model.scores[key.lower()] for key in ("OOB", "ACCURACY", "KAPPA")}
    job.numbers["SKILL"] = model.evaluation.skill


def station_style(found: "StationClasses", stations: "pd.DataFrame", brief: bool = False) -> Style:
    """`brief` is for stations that come with basins, whose legend describes the classes."""
    size = 1.5 if len(stations) > MAX_FULL_SIZE else 2.6
    names = [tr("Class {name}", name=c.short) if brief else c.name for c in found.classes]
    doubtful = "doubtful" in stations and stations["doubtful"].any()
    return Classes(
        "wq_class",
        [
            Class(c.value, name, c.colour, size)
            for c, name in zip(found.classes, names, strict=True)
        ],
        None if found.classed.all() else tr("No data"),
        [Overlay('"doubtful"', tr("Doubtfully placed"))] if doubtful else [],
        title=tr("Class of the station"),
        caption=found.caption,
        labels="station",
    )


def basin_style(found: "BasinPrediction", labels: Mapping[str, str] | None = None) -> Style:
    model, overlays = found.model, []
    names = {v.name: label for v, label in zip(model.variables, model.labels, strict=True)}
    if found.basins["measured"].any():
        overlays.append(Overlay('"measured"', tr("Measured"), doubt=False))
    if found.hatched.any():
        guessed = 'NOT "applicable" AND NOT "measured" AND "wq_class" IS NOT NULL'
        overlays.append(Overlay(guessed, tr("Beyond the model's data")))
    return Classes(
        "wq_class",
        [Class(each.value, each.name, each.tint) for each in model.classes],
        tr("No data") if found.basins["wq_class"].hasnans else None,
        overlays,
        title=tr("Water quality by basin"),
        caption=found.caption,
        aliases=names | dict(labels or {}),
        borders=BORDERS,
    )


def concentration_style(found: "BasinConcentrations") -> Style:
    """Shows the first indicator that the model has skill for."""
    from ...algorithms.watershed.quality.ranges import NO_CHANGE

    shown = min(found.indicators, key=lambda each: each.evaluation.is_doubtful)
    estimate, measured, change, low, high = (
        QgsExpression.quotedColumnRef(shown.variable.key + end)
        for end in ("", "_obs", "_chg", "_clo", "_chi")
    )
    overlays, guessed = [], f'NOT "applicable" AND {estimate} IS NOT NULL'
    if not found.has_scenario:
        overlays.append(Overlay(f"{measured} IS NOT NULL", tr("Measured"), doubt=False))
        guessed += ' AND NOT "measured"'
    else:
        guessed += f" OR abs({change}) >= {NO_CHANGE} AND {low} * {high} < 0"
    if (found.hatched | found.undecided(shown)).any():
        overlays.append(Overlay(guessed, found.hatching))
    names = found.labels | {"driver": tr("Driver")}
    for variable in (each.variable for each in found.indicators):
        names[variable.key] = variable.title
        for ending, alias in ENDINGS.items():
            names[variable.key + ending] = tr(alias, name=variable.label)
    return Ranges(
        change if found.has_scenario else f"coalesce({measured}, {estimate})",
        [Class((r.low, r.high), r.label, r.colour) for r in found.mapped(shown)[1]],
        overlays,
        title=found.title(shown),
        caption=found.caption(shown),
        aliases=names,
        borders=BORDERS,
    )
