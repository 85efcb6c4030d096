"""A table's rows by station and in time order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...tables.table import Table
from .clock import HOUR, seconds_of, step_of

UNNAMED = ""  # the one station of a table that names none


@dataclass(frozen=True)
class Timeline:
    """One station's dated rows."""

    rows: np.ndarray  # of the table, in time order
    seconds: np.ndarray
    step: int


Timelines = dict[str, Timeline]  # by station


def station_timelines(
    table: Table,
    station_field: str | None = None,
    time_field: str | None = None,
    like: Table | None = None,
    wanted: np.ndarray | None = None,
    by_station: bool = True,
) -> Timelines:
    """By station, in order of name. Times are on the clock of the table `like`.

    Without `by_station`, all rows are one station's.
    """
    times = table.times(time_field, like=like)
    if by_station and (station_field or table.has("station")):
        stations = table.stations(station_field)
        codes, names = stations.cat.codes.to_numpy(), list(map(str, stations.cat.categories))
    else:
        codes, names = np.zeros(len(table), int), [UNNAMED]
    placed = times.notna().to_numpy() & (codes >= 0)
    lost = int((~placed).sum())
    if lost:
        table.warn(
            tr(
                "{count:,} {count:row has|rows have} no time or no station and {count:was|were} "
                "not used.",
                count=lost,
            )
        )
    rows, seconds = np.flatnonzero(placed if wanted is None else placed & wanted), seconds_of(times)
    if not len(rows):
        raise InputError(tr("{table} has no usable row with a time.", table=table.name))
    rows = rows[np.lexsort((seconds[rows], codes[rows]))]
    timelines = {
        names[codes[own[0]]]: Timeline(own, seconds[own], step_of(seconds[own]))
        for own in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1)
    }
    return dict(sorted(timelines.items()))


def hourly_timelines(table: Table, station_field: str | None, time_field: str | None) -> Timelines:
    """Of the rows in service, which a model needs every hour or more often."""
    timelines = station_timelines(table, station_field, time_field, wanted=table.in_service)
    step = min(timeline.step for timeline in timelines.values())
    if step > HOUR:
        raise InputError(
            tr(
                "The rows of {table} are {hours:g} hours apart. The model needs hourly, "
                "half-hourly or minute data. If the hour is in another column, choose it in "
                "Time field (TIME_FIELD).",
                table=table.name,
                hours=step / HOUR,
            )
        )
    return timelines


def labelled(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """With a label for the one station of a table that names none."""
    return rows.replace({"station": {UNNAMED: table.sole_station}})


def offset_of(table: Table, time_field: str | None) -> str | None:
    """The UTC offset of the table's clock in January, such as +0800, if it has one."""
    zone = table.time_zone(time_field)
    return None if zone is None else str(pd.Timestamp("2021-01-15", tz=zone).strftime("%z"))


def public_frame(table: Table) -> pd.DataFrame:
    """The table's own columns to pass on, but never number plates."""
    return table.frame.drop(columns=table.columns.holding("plate"))
