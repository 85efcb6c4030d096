"""Hourly forecasts as daily values, with the index and levels of HJ 633."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...i18n import tr
from ...standards import air
from .limits import Pollutant

PARTICLES = ("pm25", "pm10")


@dataclass(frozen=True)
class DayMap:
    """Which field of the daily values a map shows."""

    field: str
    title: str
    note: str  # why a level need not be the one that the title suggests
    is_hourly: bool = True  # whether it is on the scale of an hour, or else of a day


def daily_values(hours: pd.DataFrame, pollutant: Pollutant) -> pd.DataFrame:
    """A row for each station and day. Only a day with 20 hours has a daily value and its index."""
    days = pd.concat(
        _days(own, pollutant).assign(station=name) for name, own in hours.groupby("station")
    )
    days = days.rename_axis("date").reset_index().sort_values("date", kind="stable")
    dates = days["date"]
    index = pollutant.iaqi(days["value"], dates, hourly=False)
    if pollutant.key == "o3":  # until 2026 the daily report also has the highest hour
        index = np.where(air.is_revised(dates), index, np.maximum(index, days["peak_iaqi"]))
    days = days.assign(
        limit=pollutant.limits(dates, hourly=False),
        iaqi=index,
        level=air.level_of(index),
        peak_level=air.level_of(days["peak_iaqi"]),
    )
    days = days.astype(dict.fromkeys(["iaqi", "level", "peak_iaqi", "peak_level"], "Int64"))
    fields = "station date kind hours value observed limit iaqi level"
    peak_fields = "peak peak_time peak_iaqi peak_level exceed"
    return days[[*fields.split(), *peak_fields.split()]].reset_index(drop=True)


def peak_note(pollutant: Pollutant, date: pd.Timestamp) -> str:
    """Why the level of the peak need not be that of the highest hour, where that is so."""
    if pollutant.key not in PARTICLES or air.is_revised(date):
        return ""
    return tr(
        "The level of the peak is that of the running 24-hour mean, which reaches into the day "
        "before."
    )


def day_map(pollutant: Pollutant, date: pd.Timestamp) -> DayMap:
    """The level of the day's peak or, where there is no index, the peak itself."""
    title = tr("{name}, the day's peak", name=pollutant.title)
    if not pollutant.has_index:
        return DayMap("peak", title, "")
    if pollutant.key != "o3":
        return DayMap("peak_level", title, peak_note(pollutant, date))
    # Ozone's peak is its highest 8-hour mean, which sets the level of the day.
    title = tr("{name}, the highest 8-hour mean", name=pollutant.title)
    note = tr("Where the highest hour has a worse level, that counts.")
    return DayMap("level", title, "" if air.is_revised(date) else note, is_hourly=False)


def _days(rows: pd.DataFrame, pollutant: Pollutant) -> pd.DataFrame:
    rows = rows.set_index("time")
    first, last = rows.index[0].normalize(), rows.index[-1].normalize() + pd.Timedelta(hours=23)
    rows = rows.reindex(pd.date_range(first, last, freq="h"))
    dates = rows.index.normalize()
    is_forecast = (rows["kind"] == "forecast").groupby(dates).transform("any")
    # On the day of issue, the hours that have passed count as they were measured.
    is_past = is_forecast & (rows["kind"] != "forecast")
    values = rows["nox_pred"].mask(is_past & rows["nox_obs"].notna(), rows["nox_obs"])
    indexed = values
    if pollutant.key in PARTICLES:  # until 2026, an hour's index is that of the last 24
        running = values.rolling(24, air.MIN_DAY_HOURS).mean()
        indexed = values.where(air.is_revised(dates), running)
    by_day = values.dropna().groupby(dates[values.notna()])
    is_fitted = (rows["kind"] == "fitted").groupby(dates).transform("any")
    kinds = np.select([is_forecast, is_fitted], ["forecast", "fitted"], "hindcast")
    days = {
        "kind": pd.Series(kinds[::24], dates[::24]),
        "hours": by_day.size(),
        "value": _daily(values, pollutant.key),
        "observed": _daily(rows["nox_obs"], pollutant.key),
        "peak": by_day.max(),
        "peak_time": by_day.idxmax(),
        "peak_iaqi": pd.Series(pollutant.iaqi(indexed, dates, hourly=True)).groupby(dates).max(),
        "exceed": rows["exceed"].mask(is_past).groupby(dates).max(),
    }
    return pd.concat(days, axis=1, join="inner")


def _daily(values: pd.Series, key: str) -> pd.Series:
    """From whole days of hours: the mean or, for ozone, the highest 8-hour mean."""
    if key != "o3":
        by_day = values.groupby(values.index.normalize())
        return by_day.mean().where(by_day.count() >= air.MIN_DAY_HOURS)
    means = values.rolling(8, air.MIN_OZONE_HOURS).mean()[values.index.hour >= 7]
    by_day = means.groupby(means.index.normalize())
    return by_day.max().where(by_day.count() >= air.MIN_OZONE_MEANS)
