"""Calendar periods: their numbers, starts, codes and titles.

Periods are numbered from 1970, so "the period before" is a subtraction and never depends on which
rows exist. A `unit` is pandas's letter for it: "D", "W", "M", "Q" or "Y". Weeks are ISO weeks,
which start on Monday.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .i18n import mark, tr

WEEK_HOURS = 168

_CODES = {"D": "%Y-%m-%d", "W": "%G-W%V", "M": "%Y-%m", "Q": "%Y-Q{quarter}", "Y": "%Y"}
# In days or months: how long a period is, and how long after the start of 1970 number 0 starts.
_SPANS = {
    "D": ("D", 1, 0),
    "W": ("D", 7, -10),
    "M": ("M", 1, 0),
    "Q": ("M", 3, 0),
    "Y": ("M", 12, 0),
}
_PER_YEAR = {"W": 52, "M": 12, "Q": 4, "Y": 1}
_MONTHS = (
    mark("January"),
    mark("February"),
    mark("March"),
    mark("April"),
    mark("May"),
    mark("June"),
    mark("July"),
    mark("August"),
    mark("September"),
    mark("October"),
    mark("November"),
    mark("December"),
)


def period_numbers(times: ArrayLike, unit: str) -> np.ndarray:
    """The period of each time. None may be missing."""
    # A long record has few distinct days, and only those are converted.
    codes, days = pd.factorize(np.asarray(times, "datetime64[D]").view("i8"))
    return np.asarray(pd.DatetimeIndex(days.view("datetime64[D]")).to_period(unit).asi8[codes])


def period_starts(numbers: ArrayLike, unit: str) -> pd.DatetimeIndex:
    # pandas's start_time takes as long for a few periods as this does for thousands.
    kind, length, shift = _SPANS[unit]
    starts = (np.asarray(numbers, np.int64) * length + shift).view(f"datetime64[{kind}]")
    return pd.DatetimeIndex(starts.astype("datetime64[s]")).as_unit("ns")


def period_start(number: int, unit: str) -> pd.Timestamp:
    return pd.Period(ordinal=int(number), freq=unit).start_time


def period_code(number: int, unit: str) -> str:
    """A label that sorts, and reads the same in every language: 2021-04, 2021-W14, 2021-Q2."""
    start = period_start(number, unit)
    return str(start.strftime(_CODES[unit].format(quarter=start.quarter)))


def period_title(number: int, unit: str) -> str:
    """The period as a bulletin names it: April 2021."""
    start = period_start(number, unit)
    if unit == "W":
        year, week, _ = start.isocalendar()
        return tr("week {week} of {year}", week=week, year=year)
    if unit == "M":
        return tr("{month} {year}", month=month_name(start.month), year=start.year)
    if unit == "Q":
        return tr("quarter {quarter} of {year}", quarter=start.quarter, year=start.year)
    if unit == "Y":
        return tr("the year {year}", year=start.year)
    return period_code(number, unit)


def day_title(day: pd.Timestamp) -> str:
    """A day without its year: 5 April."""
    return tr("{day} {month}", day=day.day, month=month_name(day.month))


def month_name(month: int) -> str:
    return tr(_MONTHS[month - 1])


def year_earlier(number: int, unit: str) -> int:
    """The same week, month or quarter of the year before. Week 53 gives week 52."""
    earlier = number - _PER_YEAR[unit]
    if unit == "W" and period_start(earlier, unit).week != period_start(number, unit).week:
        return earlier - 1  # one of the two years has 53 weeks
    return earlier


def day_of_week(days: np.ndarray) -> np.ndarray:
    """0 is Monday. Days are counted from 1970, which began on a Thursday."""
    return (days + 3) % 7


def hour_of_week(hours: np.ndarray) -> np.ndarray:
    return 24 * day_of_week(hours // 24) + hours % 24
