"""A repaired series as a table: row by row, or averaged over longer periods."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import tr
from ..results import public
from ..tables.schema.units import rounded
from ..tables.stations.sites import at_stations
from ..tables.table import Table
from ..tables.values.cells import Flag
from ..tables.values.variables import Basis, Variable
from .cleaning.faults import RepairedColumn, State, flag_columns, flag_name
from .series.clock import DAY, MINUTE, period_means, times_of
from .series.stations import UNNAMED, Timeline, Timelines, public_frame
from .series.variables import is_amount

if TYPE_CHECKING:
    from .repair import SeriesRepair

MIN_SHARE = 0.75  # of a period's readings: the 45 minutes in an hour that GB 3095-2012 asks for
_CENSORED = (Flag.BELOW, Flag.NOT_DETECTED, Flag.ABOVE)
_WORDS = np.array([kind.name.lower() for kind in (*State, *_CENSORED)] + ["partial"], object)
_PARTIAL = len(_WORDS) - 1


@public(RESAMPLE="minutes")
def repaired_table(repair: "SeriesRepair", minutes: int | None = None) -> pd.DataFrame:
    """The rows of a repair or, with `minutes`, their averages over periods of that length."""
    if not minutes:
        return repair.rows
    return tabulate(repair.table, repair.timelines, repair.columns, minutes, repair.station_field)


def tabulate(
    table: Table,
    timelines: Timelines,
    columns: list[RepairedColumn],
    minutes: int | None,
    station_field: str | None,
) -> pd.DataFrame:
    """With `minutes`, a row is a period of one station, named for its start."""
    if minutes:
        return at_stations(
            table, _resampled(table, timelines, columns, minutes * MINUTE), station_field
        )
    frame = public_frame(table)
    for column in columns:
        variable, states = column.variable, column.states.copy()
        for code, flag in enumerate(_CENSORED, len(State)):
            states[(variable.flags == flag) & (states == State.OK)] = code
        fields = _fields(table, variable, column.values, states)
        old = {*flag_columns(table, variable), *fields} - {variable.header}
        frame = frame.drop(columns=list(old & set(frame.columns)))
        frame[variable.header] = fields.pop(variable.header)
        for place, name in enumerate(fields, frame.columns.get_loc(variable.header) + 1):
            frame.insert(place, name, fields[name])
    return frame


def _fields(
    table: Table, variable: Variable, values: np.ndarray, states: np.ndarray
) -> dict[str, object]:
    own, standard = variable.own_unit, variable.standard_unit
    in_header = table.columns.meanings[variable.header].unit
    has_column = (variable.header, "unit") in table.columns.companions
    fields = {
        variable.header: standard.convert(values, own) if own and standard else values,
        flag_name(variable): pd.Categorical.from_codes(states, _WORDS),
    }
    if own and variable.basis is Basis.STATED and (has_column or not in_header):
        fields[f"{variable.header}_unit"] = pd.Categorical.from_codes(0 * states, [own.symbol])
    return fields


def _resampled(
    table: Table, timelines: Timelines, columns: list[RepairedColumn], size: int
) -> pd.DataFrame:
    step = max(timelines.values(), key=lambda timeline: len(timeline.rows)).step
    if size < step or DAY % size:
        raise InputError(
            tr(
                "The period (RESAMPLE) must divide a day, as 30 and 60 minutes do, and cannot be "
                "shorter than the {minutes:g} minutes between rows.",
                minutes=step / MINUTE,
            )
        )
    parts = []
    for name, timeline in timelines.items():
        starts, periods = np.unique(timeline.seconds // size, return_inverse=True)
        fields: dict[str, object] = {} if name == UNNAMED else {"station": name}
        fields["time"] = times_of(starts * size)
        for column in columns:
            means = _means(
                column, timeline, periods, max(size / timeline.step, 1), table.in_service
            )
            fields |= _fields(table, column.variable, *means)
        parts.append(pd.DataFrame(fields))
    return pd.concat(parts, ignore_index=True)


def _means(
    column: RepairedColumn,
    timeline: Timeline,
    periods: np.ndarray,
    expected: float,
    in_service: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Where enough was measured, estimates stay out of the mean, so that it can count as truth."""
    values, states = column.values[timeline.rows], column.states[timeline.rows]
    count, circular = periods[-1] + 1, column.variable.key == "wd"
    moments = np.unique(timeline.seconds, return_inverse=True)[1]

    def mean_of(wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = 1 / np.maximum(np.bincount(moments, wanted), 1)[moments]  # a time counts once
        return period_means(periods, np.where(wanted, values, np.nan), count, circular, shares)

    is_measured = (states == State.OK) & in_service[timeline.rows]
    measured, enough = mean_of(is_measured)
    everything, number = mean_of(is_measured | (states == State.REPAIRED))
    is_enough = enough >= MIN_SHARE * expected - 1e-9
    flags = np.select(
        [is_enough, number > enough + 1e-9, number > 0],
        [State.OK, State.REPAIRED, _PARTIAL],
        State.MISSING,
    )
    scale = expected if is_amount(column.variable) else 1
    return rounded(np.where(is_enough, measured, everything) * scale), flags
