"""Hourly concentrations: a hindcast over the past, and a forecast over the weather ahead."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..learning.inputs import check_months
from ..progress import SILENT, Progress
from ..results import Result, public
from ..standards.air import DAILY_LIMITS, HOURLY_LIMITS, MIN_DAY_HOURS
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.stations.sites import at_stations
from ..tables.table import Table
from ..threads import in_threads
from .assessment.daily import DayMap, daily_values, day_map
from .assessment.limits import Pollutant
from .methods.intervals import ForecastBasis, basis_of, chance_above
from .model import NoxModel
from .series import matching
from .series.clock import DAY, HOUR, months_of, times_of
from .series.hours import TARGET, Readings, hourly, require_room
from .series.source import SeriesSource, read_series
from .series.spans import ENDLESS
from .series.variables import readings_of

if TYPE_CHECKING:
    from ..reports.page import Report


BOUNDS = ["nox_pred", "nox_low", "nox_high"]


@dataclass(frozen=True, repr=False)
class NoxForecast(Result):
    """What `forecast_nox` returns.

    Attributes
    ----------
    rows : DataFrame or GeoDataFrame
        For each `station` and `time`: `nox_pred`, its 80% interval `nox_low` to `nox_high`,
        `nox_obs`, `kind`, `basis`, and the chance `exceed` of passing `limit`. The fields have
        these names for every pollutant.
    daily : DataFrame or GeoDataFrame
        For each `station` and `date`: the daily `value` with its `iaqi` and `level` by HJ 633, and
        the `peak` hour with its own.
    model : NoxModel
    pollutant : Pollutant
        Its `name`, and the `unit` of the concentrations, which is empty if no table stated it.
    cautions : list of str
        What limits these forecasts, such as a season that the model has not seen.
    present : Timestamp or None
        The last hour in which any pollutant was measured. The report is about those after it.
    """

    rows: pd.DataFrame
    daily: pd.DataFrame
    model: NoxModel
    pollutant: Pollutant
    cautions: list[str]
    tables: list[Table]
    present: pd.Timestamp | None

    @property
    def day_map(self) -> DayMap:
        return day_map(self.pollutant, self.daily["date"].max())

    def report(self) -> "Report":
        from .reports.forecast import forecast_report

        return forecast_report(self)


@public(INPUT="source")
def forecast_nox(
    source: SeriesSource,
    model: NoxModel | str | Path,
    future: TableSource | None = None,
    *,
    time_field: str | None = None,
    station_field: str | None = None,
    limit: float | None = None,
    hindcast: bool = True,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> NoxForecast:
    """Forecast each station and hour that has its weather.

    Hours ahead draw on the freshest readings. A past hour is hindcast from the concentrations of
    the model's lead earlier.

    Parameters
    ----------
    source : path, DataFrame, or the result of `repair_series` or `count_traffic`
        The readings up to now: a month or more, with the variables of the training.
    model : NoxModel or path
    future : path or DataFrame, optional
        The weather and traffic ahead. Without a station column it holds for every station.
    time_field, station_field : str, optional
        The columns of times and stations, where they are not recognised.
    limit : float, optional
        For `exceed`, in the model's unit. By default, the limit of GB 3095 on each date.
    hindcast : bool
        Include the hours up to the last measurement.
    stations : path or DataFrame, optional
        The stations' locations, if the series has none.
    options : ReadOptions
        Answers to what a table leaves open, such as its units.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    NoxForecast

    Raises
    ------
    InputError
        If the stations, variables, units or clock differ from those of the training.
    """
    if limit is not None and not limit > 0:
        raise InputError(tr("The limit (LIMIT) must be above zero."))
    model = model if isinstance(model, NoxModel) else NoxModel.load(model)
    model.evaluation.log(progress)
    table = read_series(source, options, progress.part(0, 0.2), stations)
    fields = matching.model_fields(table, model, {"station": station_field, "time": time_field})
    timelines = matching.model_timelines(table, model, fields)
    trained_as = matching.match_stations(timelines, model, table)
    variables = matching.model_variables(table, timelines, model)
    records = {name: readings_of(timelines[name], variables) for name in trained_as}
    tables, ahead = [table], {}
    if future is not None:
        tables.append(read_table(future, options, progress.part(0.2, 0.3)))
        ahead = matching.weather_ahead(tables[1], table, model, fields, list(records))
        last_ahead = max(weather.seconds[-1] for weather in ahead.values())
        records = {name: _without_strays(own, last_ahead, table) for name, own in records.items()}
    require_room(
        replace(record, seconds=np.r_[record.seconds, ahead.get(name, record).seconds])
        for name, record in records.items()
    )

    end = _last_measured(records.values(), [TARGET])
    now = _last_measured(records.values(), [TARGET, *model.roles.pollutants])

    def predict(name: str) -> pd.DataFrame:
        """Always with the last two days, which the first day's values need."""
        hours = hourly(trained_as[name], records[name], model.roles, ahead.get(name))
        observed = hours.values[TARGET]
        rows = hours.with_weather(model.roles) & (hindcast | (hours.numbers > end - 48))
        numbers, bounds = hours.numbers[rows], model.predict(hours, rows, end)
        fitted = (model.span[0] <= numbers) & (numbers <= model.span[1])
        return pd.DataFrame(
            {
                "station": name or table.sole_station,
                "time": times_of(numbers * HOUR),
                **dict(zip(BOUNDS, bounds.T, strict=True)),
                "nox_obs": observed[rows],
                "kind": np.select([numbers > end, fitted], ["forecast", "fitted"], "hindcast"),
                "basis": np.array([b.name.lower() for b in ForecastBasis])[
                    basis_of(model.predictor, hours, model.roles)[rows]
                ],
            }
        )

    rows = pd.concat(in_threads(predict, records, progress.part(0.3, 0.9)))
    rows = rows.sort_values("time", kind="stable", ignore_index=True)
    is_wanted = hindcast | (rows["kind"] == "forecast")
    if not is_wanted.any():
        raise InputError(
            tr(
                "There is no hour with weather to forecast. Give the weather of the coming hours "
                "in Weather and traffic ahead (FUTURE)."
            )
        )
    forecast_at = set(rows["station"][is_wanted].unique())
    empty = [name for name in records if (name or table.sole_station) not in forecast_at]
    if empty:
        table.warn(
            tr(
                "These stations have no hour with weather to forecast: {stations}.",
                stations=listing(empty),
            )
        )
    unit = model.target.unit or (variables[TARGET].unit if TARGET in variables else "")
    pollutant = Pollutant(model.target.name, unit)
    rows["limit"] = pollutant.limits(rows["time"]) if limit is None else float(limit)
    rows["exceed"] = chance_above(rows["limit"], rows[BOUNDS], model.error_shape)
    days = daily_values(rows, pollutant)
    days = _whole_days(days[hindcast | (days["kind"] == "forecast")], progress)
    rows = rows[is_wanted].reset_index(drop=True)
    cautions = _outage(pollutant, end, now) + _gaps_in_standards(pollutant, limit)
    check_months(months_of(rows["time"]), model.months, cautions.append)
    for caution in cautions:
        progress.warn(caution)
    rows, days = (at_stations(table, frame, fields["station"]) for frame in (rows, days))
    present = None if now == -ENDLESS else pd.Timestamp(now * HOUR, unit="s")
    return NoxForecast(rows, days, model, pollutant, cautions, tables, present)


def _whole_days(days: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """Without a last day that has only begun, whose peak a map would show as the day's.

    It stays if no other day is forecast.
    """
    latest = days[days["kind"] == "forecast"] if (days["kind"] == "forecast").any() else days
    whole = latest["date"][latest["hours"] >= MIN_DAY_HOURS]
    is_begun = days["date"] > whole.max()
    if is_begun.any():
        note = tr(
            "{date:%Y-%m-%d} has under 20 hours, so it has no daily values.",
            date=days["date"].max(),
        )
        progress.info(note)
    return days[~is_begun].reset_index(drop=True)


def _outage(pollutant: Pollutant, end: int, now: int) -> list[str]:
    if end == -ENDLESS or now - end < 24:
        return []
    return [
        tr(
            "{name} was last measured on {time:%Y-%m-%d %H:%M}, {hours:,} {hours:hour|hours} "
            "before the other pollutants. The hours since then are marked as forecast, although "
            "they have passed.",
            name=pollutant.name,
            time=pd.Timestamp(end * HOUR, unit="s"),
            hours=now - end,
        )
    ]


def _gaps_in_standards(pollutant: Pollutant, limit: float | None) -> list[str]:
    name = pollutant.name
    if pollutant.key in DAILY_LIMITS and not pollutant.has_limits:
        return [
            tr(
                "The unit of {name} is not known, so the standards' limits and index cannot be "
                "applied. Give it in Units (UNITS).",
                name=name,
            )
        ]
    if limit is None and not pollutant.has_limits:
        return [tr("GB 3095 has no limit for {name}. Give one in Limit (LIMIT).", name=name)]
    if limit is None and pollutant.key not in HOURLY_LIMITS:
        return [
            tr(
                "GB 3095 has no hourly limit for {name}, so each hour is held against the daily "
                "one. Only a day's mean can breach it.",
                name=name,
            )
        ]
    return []


def _without_strays(record: Readings, last_ahead: int, table: Table) -> Readings:
    """A few mistyped dates, long after the weather ahead, would pass for the present."""
    is_stray = record.seconds > last_ahead + 7 * DAY
    if not is_stray.any() or is_stray.all() or is_stray.sum() * record.step > DAY:
        return record
    table.warn(
        tr(
            "Rows from {date:%Y-%m-%d} on lie long after the weather ahead, and were not used. "
            "Check their dates.",
            date=pd.Timestamp(record.seconds[is_stray][0], unit="s"),
        )
    )
    values = {key: column[~is_stray] for key, column in record.values.items()}
    return Readings(record.seconds[~is_stray], record.step, values)


def _last_measured(records: Iterable[Readings], keys: list[str]) -> int:
    """The last whole hour up to which any of these variables was measured at any station."""
    ends = (
        int((last + record.step) // HOUR - 1)
        for record in records
        for key in record.values.keys() & keys
        for last in record.seconds[~np.isnan(record.values[key])][-1:]
    )
    return max(ends, default=-ENDLESS)
