"""The report of a repair: what was found, and each variable before and after."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, ORANGE, RED
from ...i18n import sentences, tr
from ...reports import charts
from ...reports.page import Report
from ...tables.reports.reading import add_reading
from ..cleaning.faults import RepairedColumn, State, zeros_are_faults
from ..repair import SeriesRepair
from ..series.clock import times_of
from ..series.stations import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CHARTS, WINDOW = 5, 240  # variables, and rows of each
_DROPPED = (State.NEGATIVE, State.ZERO, State.IMPOSSIBLE)


def repair_report(repair: SeriesRepair) -> Report:
    counts = np.sum([np.bincount(c.states, minlength=len(State)) for c in repair.columns], axis=0)
    total, repaired = len(repair.table) * len(repair.columns), counts[State.REPAIRED]
    dropped, missing = counts[list(_DROPPED)].sum(), counts[State.MISSING]
    verdict = tr(
        "Of {total:,} values, {repaired:,} {repaired:was|were} estimated, {dropped:,} "
        "{dropped:was|were} dropped as faults and {missing:,} {missing:remains|remain} missing.",
        total=total,
        repaired=repaired,
        dropped=dropped,
        missing=missing,
    )
    report = Report(tr("Series repair"), verdict, doubtful=counts[State.OK] < 0.75 * total)
    report.numbers(
        (tr("Measured"), f"{counts[State.OK] / total:.1%}", tr("left as they were")),
        (tr("Estimated"), f"{repaired / total:.1%}", tr("flagged “repaired”")),
        (tr("Empty"), f"{(dropped + missing) / total:.1%}", tr("dropped or still missing")),
    )
    report.section(tr("Faults and repairs"), _rules(repair))
    report.table(
        pd.DataFrame([_counted(column) for column in repair.columns]),
        tr("The middle columns count what was found, and the last two what became of it."),
    )
    report.caution(
        tr(
            "An estimate is not a measurement: leave the values flagged “repaired” out of "
            "compliance figures. The air models leave them out by themselves."
        )
    )
    faulty = [column for column in repair.columns if (column.found != State.OK).any()]
    if faulty:
        report.section(tr("Before and after"))
        _before_and_after(report, repair, sorted(faulty, key=lambda c: -_chart_weights(c).sum()))
    add_reading(report, repair.table)
    return report


def _rules(repair: SeriesRepair) -> str:
    rules = repair.rules
    zeros = tr(
        "Runs of zeros of up to {minutes:g} minutes were dropped, and longer ones were estimated. "
        "Zero was taken as real for wind, rain, temperature, traffic and ozone.",
        minutes=rules.short_run,
    )
    if not any(
        zeros_are_faults(rules.zero_rule, timeline.step) for timeline in repair.timelines.values()
    ):
        zeros = tr("Zeros were kept, since a mean over a longer period can be zero.")
        if rules.zero_rule == "never":
            zeros = tr("Zeros were kept.")
    method = (
        tr(
            "An estimate is the distance-weighted mean of the {k} most alike moments at the same "
            "station.",
            k=rules.neighbours,
        )
        if rules.published
        else tr(
            "An estimate comes from the {k} most alike moments at the same station, and from the "
            "readings on either side of the gap.",
            k=rules.neighbours,
        )
    )
    return sentences(tr("Negative concentrations were dropped."), zeros, method)


def _counted(column: RepairedColumn) -> dict[str, object]:
    found = np.bincount(column.found, minlength=len(State))
    return {
        tr("Variable"): column.variable.title,
        tr("Measured"): found[State.OK],
        tr("Negative"): found[State.NEGATIVE],
        tr("Faulty zeros"): found[State.ZERO],
        tr("Impossible"): found[State.IMPOSSIBLE],
        tr("Blank"): found[State.MISSING],
        tr("Estimated"): (column.states == State.REPAIRED).sum(),
        tr("Empty"): np.isnan(column.values).sum(),
    }


def _chart_weights(column: RepairedColumn) -> np.ndarray:
    """How much each row deserves a place in the chart: a fault more than a blank."""
    return np.asarray(3 * np.isin(column.found, _DROPPED) + (column.states == State.REPAIRED))


def _before_and_after(report: Report, repair: SeriesRepair, columns: list[RepairedColumn]) -> None:
    columns = columns[:MAX_CHARTS]
    caption = tr(
        "A stretch with faults in each of the variables that had most. Left: as recorded, with "
        "faults in red. Right: as repaired, with estimates in orange."
    )
    with report.chart(caption, height=0.3 + 1.55 * len(columns)) as figure:
        panels = figure.subplots(len(columns), 2, sharey="row", squeeze=False)
        for column, (left, right) in zip(columns, panels, strict=True):
            weights = _chart_weights(column)
            name, timeline = max(
                repair.timelines.items(), key=lambda item: weights[item[1].rows].sum()
            )
            part = _stretch(column, timeline, weights[timeline.rows])
            rows, times = timeline.rows[part], times_of(timeline.seconds[part])
            values, states = column.values[rows], column.states[rows]
            # A fault of -9999 is drawn at the edge, or it would flatten the rest.
            low, high = (f(np.r_[0, values]) for f in (np.nanmin, np.nanmax))
            before = column.before[rows].clip(low - (high - low) / 5, high + (high - low) / 5)
            _trace(left, times, before, np.isin(column.found[rows], _DROPPED), GREY, RED)
            _trace(right, times, values, states == State.REPAIRED, BLUE, ORANGE)
            left.set_title(
                f"{column.variable.title} · {name or repair.table.sole_station}", loc="left"
            )
            right.set_xlim(left.set_xlim(times[0], times[-1] + np.timedelta64(timeline.step, "s")))


def _stretch(column: RepairedColumn, timeline: Timeline, weights: np.ndarray) -> slice:
    """The rows with most to show, of those that are mostly measured."""
    size = min(WINDOW, len(weights))
    sums = np.cumsum([np.r_[0, weights], np.r_[0, column.found[timeline.rows] == State.OK]], axis=1)
    faults, measured = sums[:, size:] - sums[:, :-size]
    merit = np.where(measured >= 0.6 * size, faults, 1e-3 * np.minimum(faults, measured))
    best = np.flatnonzero(merit == merit.max())
    run = np.split(best, np.flatnonzero(np.diff(best) > 1) + 1)[0]
    return slice(run[len(run) // 2], run[len(run) // 2] + size)


def _trace(
    axes: "Axes", times: np.ndarray, values: np.ndarray, marked: np.ndarray, line: str, dots: str
) -> None:
    axes.plot(times, values, color=line, lw=0.9)
    axes.plot(times[marked], values[marked], "o", color=dots, ms=2.2)
    axes.locator_params(axis="y", nbins=3)
    charts.date_labels(axes.xaxis, 6)
