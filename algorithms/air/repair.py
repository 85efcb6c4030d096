"""Repairing a station series: faults are dropped or estimated, and every value gets a flag."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..results import public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.schema.vocabulary import Kind
from ..tables.table import Table
from ..tables.values.cells import Flag
from ..tables.values.variables import Variable
from ..threads import in_threads
from .cleaning import faults
from .cleaning import neighbours as knn
from .cleaning.faults import RepairedColumn, State, ZeroRule
from .repaired_tables import tabulate
from .series.clock import HOUR, MINUTE, bearing
from .series.source import SeriesResult, SeriesSource, read_series
from .series.stations import Timeline, Timelines, station_timelines

if TYPE_CHECKING:
    from ..reports.page import Report

MIN_DONORS = 3
Fill = Literal["gaps", "all", "zeros"]


@dataclass(frozen=True)
class RepairRules:
    published: bool
    zero_rule: ZeroRule
    short_run: float
    fill: Fill
    max_gap: float | None
    neighbours: int


@dataclass(frozen=True, repr=False)
class SeriesRepair(SeriesResult):
    """What `repair_series` returns.

    Attributes
    ----------
    rows : DataFrame or GeoDataFrame
        The series. Each repaired column keeps its name and unit, and is followed by its flag.
    """

    table: Table
    station_field: str | None
    timelines: Timelines
    columns: list[RepairedColumn]
    rules: RepairRules

    def report(self) -> "Report":
        from .reports.repair import repair_report

        return repair_report(self)


@public(INPUT="source", RESAMPLE="minutes")
def repair_series(
    source: SeriesSource,
    *,
    time_field: str | None = None,
    station_field: str | None = None,
    fields: Sequence[str] | None = None,
    minutes: int | None = None,
    published: bool = False,
    fill: Fill = "gaps",
    zero_rule: ZeroRule = "minute_data",
    short_run: float = faults.SHORT_RUN,
    positive_fields: Sequence[str] | None = None,
    max_gap: float | None = None,
    neighbours: int = 10,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> SeriesRepair:
    """Drop faulty readings and estimate the gaps, for each station from its own record.

    Parameters
    ----------
    source : path or DataFrame
        A row for each station and time, with a column for each variable.
    time_field, station_field : str, optional
        The columns of times and stations, where they are not recognised.
    fields : list of str, optional
        The columns to repair. By default, every measurement.
    minutes : int, optional
        Average the repaired rows over periods of this length.
    published : bool
        Estimate by plain distance-weighted nearest neighbours.
    fill : {"gaps", "all", "zeros"}
        Estimate long runs of zeros and blanks; those and the dropped values; or the runs only.
    zero_rule : {"minute_data", "always", "never"}
        When a concentration of zero is a fault.
    short_run : float
        Runs of zeros of up to so many minutes are dropped, and longer ones estimated.
    positive_fields : list of str, optional
        More columns in which negatives and zeros are faults.
    max_gap : float, optional
        Gaps of more hours than this stay empty.
    neighbours : int
        How many neighbours make one estimate.
    options : ReadOptions
        Answers to what a table leaves open, such as its units.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    SeriesRepair

    Raises
    ------
    InputError
        If the table has no times or no measurements, or `minutes` does not fit its rows.
    """
    for name, value, choices in (("fill", fill, Fill), ("zero_rule", zero_rule, ZeroRule)):
        if value not in get_args(choices):
            raise InputError(
                tr(
                    "{name} must be one of {choices}.",
                    name=name,
                    choices=listing(get_args(choices)),
                )
            )
    if neighbours < 1:
        raise InputError(tr("Neighbours (NEIGHBOURS) must be at least 1."))
    rules = RepairRules(published, zero_rule, short_run, fill, max_gap, neighbours)
    table = read_series(source, options, progress.part(0, 0.25))
    timelines = station_timelines(table, station_field, time_field)
    labels = {table.header(name) for name in (station_field, time_field) if name}
    positive = table.variables(positive_fields or [])
    every = [name for name in fields or table.measured() if table.header(name) not in labels]
    chosen = {v.header: v for v in [*table.variables(every), *positive]}
    if not chosen:
        raise InputError(tr("{table} has no columns of measurements.", table=table.name))
    # Air and weather columns that are not to be repaired still serve to find the neighbours.
    context = (
        table.variable(key)
        for key in table.keys(Kind.AIR, Kind.WEATHER, Kind.TRAFFIC)
        if len(table.columns.holding(key)) == 1
    )
    variables = list(({v.header: v for v in context if fields} | chosen).values())
    strict = {variable.header for variable in positive}
    screened = [_screen(table, v, timelines, v.header in strict, rules) for v in variables]
    unknown = [h for h, v in chosen.items() if v.term is None and h not in strict]
    if unknown:
        table.note(
            tr(
                "Negatives and zeros were kept in {columns}, where they may be real. To treat them "
                "as faults, choose the columns in Always positive fields (POSITIVE_FIELDS).",
                columns=listing(unknown),
            )
        )

    progress.step(0.3, tr("Estimating the missing values."))
    for number, timeline in enumerate(timelines.values()):
        stage = progress.part(*(0.3 + 0.6 * np.array([number, number + 1]) / len(timelines)))
        _estimate(timeline, screened, chosen.keys(), rules, stage)
    columns = [column for column, _ in screened if column.variable.header in chosen]
    rows = tabulate(table, timelines, columns, minutes, station_field)
    return SeriesRepair(rows, table, station_field, timelines, columns, rules)


def _screen(
    table: Table, variable: Variable, timelines: Timelines, strict: bool, rules: RepairRules
) -> tuple[RepairedColumn, np.ndarray]:
    """The variable without its faults, and which of its values are to be estimated."""
    values = variable.values.copy()
    impossible = variable.flags == Flag.IMPOSSIBLE
    before = np.where(
        impossible, table.columns.numbers(variable.header).values * variable.factor, values
    )
    found = np.where(np.isnan(values), State.MISSING, State.OK).astype(np.int8)
    found[impossible] = State.IMPOSSIBLE
    can_be_negative = not strict and (variable.term is None or variable.term.possible[0] < 0)
    if not can_be_negative:
        found[before < 0] = State.NEGATIVE
    earlier = faults.earlier_states(table, variable)
    kept = np.where(
        earlier == State.REPAIRED, found == State.OK, (found == State.MISSING) & (earlier > 0)
    )
    found[kept] = earlier[kept]
    wanted = np.zeros(len(table), bool)
    for timeline in timelines.values():
        if strict or (
            faults.never_zero(variable) and faults.zeros_are_faults(rules.zero_rule, timeline.step)
        ):
            own = np.where(found[timeline.rows] == State.OK, values[timeline.rows], np.nan)
            found[timeline.rows[own == 0]] = State.ZERO
            wanted[timeline.rows] = faults.long_zeros(
                own, timeline.seconds, timeline.step, rules.short_run * MINUTE
            )
    values[(found != State.OK) & (found != State.REPAIRED)] = np.nan
    if rules.fill != "zeros":
        wanted |= np.isnan(values) if rules.fill == "all" else found == State.MISSING
    return RepairedColumn(variable, before, values, found, found.copy()), wanted


def _estimate(
    timeline: Timeline,
    screened: Sequence[tuple[RepairedColumn, np.ndarray]],
    chosen: Container[str],
    rules: RepairRules,
    progress: Progress,
) -> None:
    """Fill in one station's values and states. Estimates rest on measured values alone."""
    parts, owners = [], []
    for number, (column, _) in enumerate(screened):
        values = np.where(
            column.found[timeline.rows] == State.OK, column.values[timeline.rows], np.nan
        )
        if (~np.isnan(values)).sum() >= MIN_DONORS:
            angles = np.radians(values)
            own = [np.sin(angles), np.cos(angles)] if column.variable.key == "wd" else [values]
            parts += own
            owners += [number] * len(own)
    if not parts:
        return
    means, deviations = (f(parts, axis=1, keepdims=True) for f in (np.nanmean, np.nanstd))
    deviations[deviations == 0] = 1
    series = knn.ScaledSeries.of(
        (parts - means) / deviations, np.array(owners), timeline.seconds, timeline.step
    )
    method = knn.published_estimates if rules.published else knn.recommended_estimates

    def estimate(number: int) -> tuple[np.ndarray, np.ndarray]:
        own = np.flatnonzero(series.owners == number).tolist()
        rows = np.flatnonzero(screened[number][1][timeline.rows])
        if rules.max_gap is not None:
            rows = rows[knn.gap_widths(series, own[0], rows) <= rules.max_gap * HOUR]
        if not len(rows):
            return rows, np.empty(0)
        found = [method(series, c, rows, rules.neighbours) * deviations[c] + means[c] for c in own]
        if len(found) == 2:
            return timeline.rows[rows], bearing(*found).round(1) % 360
        return timeline.rows[rows], _rounded(found[0], deviations[own[0], 0])

    numbers = [n for n in dict.fromkeys(owners) if screened[n][0].variable.header in chosen]
    for number, (rows, values) in zip(
        numbers, in_threads(estimate, numbers, progress), strict=True
    ):
        column, filled = screened[number][0], ~np.isnan(values)
        column.values[rows] = values
        column.states[rows[filled]] = State.REPAIRED


def _rounded(estimates: np.ndarray, deviation: float) -> np.ndarray:
    """Rounded to about a thousandth of the readings' spread. Adding 0 turns -0 into 0."""
    return np.asarray(estimates.round(max(3 - int(np.floor(np.log10(deviation))), 0)) + 0.0)
