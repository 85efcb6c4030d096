"""Public holidays and make-up working days, from the package `holidays`."""

from functools import lru_cache

import holidays
import numpy as np

from ...errors import InputError
from ...i18n import tr
from ...periods import day_of_week

WEDNESDAY, SUNDAY = 2, 6
LONG_BREAK = 5  # days off in a row, as at the Spring Festival
FAR = 21  # days from a long break, beyond which it has no effect


def calendar_named(code: str) -> str:
    """The checked form of a code such as CN or GB-ENG. It is empty for "none"."""
    code = code.strip().upper()
    if code in ("NONE", "无"):
        return ""
    try:
        _holidays(code, range(0))
    except (NotImplementedError, TypeError):
        raise InputError(
            tr(
                "There is no calendar of holidays for “{code}”. In Public holidays (HOLIDAYS), "
                "give an ISO 3166 code such as CN, US or GB-ENG, or write none.",
                code=code,
            )
        ) from None
    return code


def day_kinds(days: np.ndarray, code: str) -> np.ndarray:
    """Three columns for these days since 1970.

    They are the weekday that each resembles, the length of the holiday break that it lies in, and
    its distance from the start of the nearest long break.
    """
    if not code:
        return np.column_stack([day_of_week(days), 0 * days, FAR + 0 * days])
    years = days[[0, -1]].astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    first, kinds = _years(code, int(years[0]) - 1, int(years[1]) + 1)
    return np.asarray(kinds[days - first])


@lru_cache(32)
def _years(code: str, first: int, last: int) -> tuple[int, np.ndarray]:
    calendar = _holidays(code, range(first, last + 1))
    dates = np.arange(str(first), str(last + 1), dtype="datetime64[D]")
    days = dates.astype(int)
    is_holiday = np.isin(dates, np.array(list(calendar), "datetime64[D]"))
    is_made_up = np.isin(dates, np.array(list(calendar.weekend_workdays), "datetime64[D]"))
    weekday = day_of_week(days)
    is_off = is_holiday | (np.isin(weekday, list(calendar.weekend)) & ~is_made_up)
    starts = np.r_[True, is_off[1:] != is_off[:-1]]
    runs = np.cumsum(starts) - 1
    length = np.where(np.bincount(runs, is_holiday) > 0, np.bincount(runs), 0)[runs]
    distance = np.full(len(days), FAR)
    for start in days[starts & (length >= LONG_BREAK)]:
        distance = np.where(np.abs(days - start) < np.abs(distance), days - start, distance)
    weekday = np.select([length > 0, is_made_up], [SUNDAY, WEDNESDAY], weekday)
    return int(days[0]), np.column_stack([weekday, length, distance])


def _holidays(code: str, years: range) -> holidays.HolidayBase:
    country, _, region = code.partition("-")
    return holidays.country_holidays(country, region or None, years=years)
