"""Which country's public holidays a record shows, where the user names none."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...i18n import tr
from ...periods import day_of_week
from ...progress import Progress
from ..series.hours import TARGET, Hours, Roles
from ..series.workdays import calendar_named, day_kinds
from .regression import holiday_terms, root

# Each candidate is one more chance of a false match, so they are few.
CANDIDATES = ("CN", "HK", "TW", "JP", "KR", "US", "GB-ENG", "FR", "DE", "ES", "IT")
MIN_T = 3.5  # standard errors, by which the readings must fall on a calendar's holidays
TIE = 0.5  # neighbours share holidays, so of calendars this close the first is taken
MIN_DAYS, MIN_HOLIDAYS = 60, 4
_FOLLOW_TRAFFIC = ("traffic", "nox", "no2", "no")


def with_calendar(
    code: str | None, stations: list[Hours], roles: Roles, end: int, progress: Progress
) -> tuple[list[Hours], Roles]:
    """With the calendar that is named, or else the one that the hours before `end` confirm."""
    code = calendar_named(code) if code else _confirmed(stations, roles, end, progress)
    return [replace(hours, holidays=code) for hours in stations], replace(roles, holidays=code)


def _confirmed(stations: list[Hours], roles: Roles, end: int, progress: Progress) -> str:
    falls = _holiday_falls(stations, roles, end)
    needed = max(MIN_T, max(falls.values(), default=0) - TIE)
    best = next((code for code, fall in falls.items() if fall >= needed), "")
    if best:
        progress.info(
            tr(
                "The readings drop on the public holidays of {code}, so that calendar is used. "
                "Another can be given in Public holidays (HOLIDAYS).",
                code=best,
            )
        )
        return best
    progress.info(
        tr(
            "The record confirms no calendar of public holidays, so none is used. To use one, give "
            "its country, such as CN, in Public holidays (HOLIDAYS)."
        )
    )
    return ""


def _holiday_falls(stations: list[Hours], roles: Roles, end: int) -> dict[str, float]:
    """The t statistic of each candidate's holidays, in a regression of the daily means.

    The regression allows for the weekday, the weather, the day before and the surrounding month.
    """
    key = next((key for key in _FOLLOW_TRAFFIC if key in stations[0].values), TARGET)
    weather = [name for name in roles.weather if name != "wd"]
    frames = []
    for hours in stations:
        frame = pd.DataFrame({name: root(hours.values[name]) for name in (key, *weather)})
        if {"ws", "wd"} <= set(roles.weather):
            angles = np.radians(hours.values["wd"])
            frame = frame.assign(
                east=frame["ws"] * np.sin(angles), north=frame["ws"] * np.cos(angles)
            )
        if {"air_temp", "dew_point"} <= set(weather):
            frame["dew_point"] = root(hours.values["air_temp"] - hours.values["dew_point"])
        daily = frame.groupby(hours.numbers // 24).mean().loc[: end // 24 - 1]
        frames.append(daily - daily.rolling(45, 15, center=True).mean())
    anomalies = pd.concat(frames).groupby(level=0).mean()
    anomalies = anomalies.join(anomalies.set_axis(anomalies.index + 1), rsuffix=" before")
    anomalies = anomalies.dropna(subset=key).fillna(0)
    if len(anomalies) < MIN_DAYS:
        return {}
    days, observed = anomalies.index.to_numpy(), anomalies.pop(key).to_numpy()
    design = np.column_stack([anomalies, np.eye(7)[days % 7]])
    inverse = np.linalg.pinv(design)
    residuals = observed - design @ (inverse @ observed)
    falls = {}
    for code in CANDIDATES:
        terms = holiday_terms(day_kinds(days, code), 24 * days)
        terms[day_of_week(days) >= 5, 0] = 0  # a weekend is quiet anyway
        if np.count_nonzero(terms[:, 0]) >= MIN_HOLIDAYS:
            exposure = terms[:, 0] + terms[:, -1]
            unexplained = exposure - design @ (inverse @ exposure)
            error = np.linalg.norm(unexplained) * residuals.std() + 1e-12
            falls[code] = float(-(unexplained @ residuals) / error)
    return falls
