"""The map of basins, each class's share of the area, and what its basins are like."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ....i18n import sentences, tr
from ....reports.page import Report
from ..legend import hatching_note, swatches
from ..prediction import BasinPrediction
from .maps import add_class_map
from .training import add_notes, score_cards

MAX_HATCHED = 0.25  # of the basins; beyond it the map as a whole is in doubt


def prediction_report(found: BasinPrediction) -> Report:
    report = open_report(tr("Water quality by basin"), found)
    add_class_map(report, found.caption, found.model.classes, basins_to_draw(found))
    add_shares(report, found)
    add_means(report, found, found.values, dict(zip(found.values, found.model.labels, strict=True)))
    add_notes(report, found.table)
    return report


def open_report(title: str, found: BasinPrediction) -> Report:
    """The verdict and the headline figures."""
    model, basins, areas = found.model, found.basins, found.areas
    is_guesswork = bool(found.hatched.mean() > MAX_HATCHED)
    verdict = sentences(model.evaluation.verdict, hatching_note(found.hatched))
    report = Report(title, verdict, model.evaluation.is_doubtful or is_guesswork)
    measured, guessed = (np.average(x, weights=areas) for x in (basins["measured"], found.hatched))
    report.numbers(
        *score_cards(model),
        (tr("Measured"), f"{measured:.0%}", tr("of the map")),
        (tr("Beyond the model's data"), f"{guessed:.0%}", tr("of the map")),
    )
    return report


def basins_to_draw(found: BasinPrediction) -> pd.DataFrame:
    return found.basins.assign(hatched=found.hatched)


def _members(found: BasinPrediction) -> list[np.ndarray]:
    values = found.basins["wq_class"].astype(float).to_numpy()
    return [values == each.value for each in found.model.classes]


def add_shares(report: Report, found: BasinPrediction) -> None:
    basins, areas, rows = found.basins, found.areas, []
    groups = dict(zip((each.name for each in found.model.classes), _members(found), strict=True))
    unknown = basins["wq_class"].isna().to_numpy()
    if unknown.any():
        groups[tr("No data")] = unknown
    for name, members in groups.items():
        rows.append(
            {
                tr("Quality class"): name,
                tr("Basins"): members.sum(),
                tr("Area (km²)"): np.nan if areas is None else areas[members].sum(),
                tr("Share"): np.average(members, weights=areas),
                tr("Measured"): basins["measured"][members].sum(),
                tr("Mean confidence"): basins["confidence"][members & ~basins["measured"]].mean(),
                tr("Hatched"): found.hatched[members].sum(),
            }
        )
    caption = tr(
        "A monitored basin shows the class that was measured. Confidence is the model's share of "
        "votes for the class of the others. A basin is hatched if it lacks a feature, is poorly "
        "covered by a raster, has its catchment cut off by the DEM's edge or is unlike any "
        "monitored basin: its class is then a guess."
    )
    report.section(tr("Share of each class"))
    formats = dict.fromkeys([tr("Share"), tr("Mean confidence")], ".0%")
    report.table(pd.DataFrame(rows), caption, formats, swatches(found.model.classes))


def add_means(
    report: Report, found: BasinPrediction, values: pd.DataFrame, labels: Mapping[str, str]
) -> None:
    """`values` has a row for each basin."""
    means = pd.concat([values[members].mean() for members in _members(found)], axis=1)
    short = [each.short for each in found.model.classes]
    table = means.set_axis([tr("Class {name}", name=name) for name in short], axis=1)
    table.insert(0, tr("All basins"), values.mean())
    table.insert(0, tr("Feature"), [labels[name] for name in values])
    table[tr("Highest in")] = [short[k] for k in means.fillna(-np.inf).to_numpy().argmax(1)]
    report.section(tr("What the basins of each class are like"))
    caption = tr("The mean of each feature over the basins of each class.")
    report.table(table, caption, colours=swatches(found.model.classes))
