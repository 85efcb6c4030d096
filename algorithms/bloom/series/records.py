"""A monitoring table as one row for each station and period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...periods import period_numbers
from ...tables.stations import sites
from ...tables.table import Table
from ...tables.values.cells import Flag
from ...tables.values.variables import Variable


@dataclass(frozen=True)
class KeyColumns:
    """Headers that say where and when. None: recognise the first two, and do without reaches."""

    station: str | None = None
    date: str | None = None
    reach: str | None = None


@dataclass(frozen=True)
class PeriodRecords:
    """The first three parts have a sorted index of (station, period number).

    The one station of a table that names none is called "", so that it is the same in every file.
    """

    values: pd.DataFrame  # by the variables' keys
    last_sample: pd.Series  # of the target
    reach: pd.Series  # empty text where there is none
    visits: pd.DataFrame  # `station`, `time` and `period` of every row, in order of time
    samples: pd.DataFrame  # the values of those that are in service
    period: str

    def with_rows(self, added: pd.MultiIndex) -> "PeriodRecords":
        """The added stations and periods have no values."""
        index = self.values.index.union(added).sort_values()
        return replace(
            self,
            values=self.values.reindex(index),
            last_sample=self.last_sample.reindex(index),
            reach=self.reach.reindex(index).groupby(level=0).ffill(),
        )


def read_records(
    table: Table,
    variables: Sequence[Variable],
    columns: KeyColumns,
    period: str | None,
    target: str,
    statistic: str,
    surface_only: bool = True,
) -> PeriodRecords:
    """Without a `period`, it is the one that the stations' usual sampling interval suits.

    The target is summed up by `statistic`, and is blank if it is not among the variables. The
    others are averaged.
    """
    # "Not detected" is 0 here: the reader's stand-in depends on the column's later rows.
    variables = [
        replace(v, values=np.where(v.flags == Flag.NOT_DETECTED, 0, v.values)) for v in variables
    ]
    samples = table.samples(
        variables, columns.station, columns.date, dated=True, surface=surface_only
    )
    # Rows under maintenance give no values, but their stations and periods are still reported.
    is_named = columns.station or table.has("station")
    rows = pd.DataFrame(
        {
            "station": table.stations(columns.station).astype(object) if is_named else "",
            "time": table.times(columns.date),
            "reach": table.text(columns.reach).astype(object) if columns.reach else None,
        }
    ).dropna(subset=["station", "time"])
    if rows.empty:
        raise InputError(tr("{table} has no row with a station and a date.", table=table.name))
    period = period or usual_period(rows)
    rows["period"] = period_numbers(rows["time"], period)
    reach = _reaches(rows)
    visits = rows.drop(columns="reach").sort_values("time", kind="stable")
    where = visits[visits.index.isin(samples.index)]
    measured = samples.reindex(
        where.index, columns=list(dict.fromkeys([*(v.key for v in variables), target]))
    )
    grouped = measured.groupby([where["station"], where["period"]])
    values = grouped.mean().assign(**{target: grouped[target].agg(statistic)})
    last_sample = grouped[target].last().reindex(reach.index)
    return PeriodRecords(values.reindex(reach.index), last_sample, reach, visits, measured, period)


def _reaches(rows: pd.DataFrame) -> pd.Series:
    """Of each station and period. A blank takes the station's reach before, or else after."""
    codes, names = pd.factorize(rows["reach"])
    numbers = pd.Series(np.where(codes < 0, np.nan, codes), rows.index)
    numbers = numbers.groupby([rows["station"], rows["period"]]).first()
    if numbers.hasnans:
        numbers = numbers.groupby(level=0).ffill().groupby(level=0).bfill().fillna(-1)
    texts = np.array([*(" ".join(str(name).split()) for name in names), ""], object)
    return pd.Series(texts[numbers.to_numpy(int)], numbers.index)


def at_stations(rows: pd.DataFrame, table: Table, columns: KeyColumns) -> pd.DataFrame:
    """Results, each under its station's label and at its place."""
    labels = rows["station"].replace("", table.sole_station)
    return sites.at_stations(table, rows.assign(station=labels), columns.station)


def usual_period(rows: pd.DataFrame) -> str:
    """The shortest period in which most samples have another at their station in the next."""
    days = rows.assign(day=period_numbers(rows["time"], "D")).sort_values("day")
    gaps = days.groupby("station")["day"].diff()
    gap = gaps[gaps > 0].median()
    return "D" if gap <= 1 else "W" if gap <= 10 else "M"
