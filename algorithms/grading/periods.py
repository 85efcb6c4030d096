"""Calendar periods, numbered so that the one before is always one less."""

from enum import IntEnum

import numpy as np
import pandas as pd

from ..i18n import mark, tr
from ..learning.series import period_numbers

BEFORE, LAST_YEAR = "before", "last_year"


class Period(IntEnum):
    SAMPLE = 0
    MONTH = 1
    QUARTER = 2
    YEAR = 3
    WEEK = 4
    WHOLE = 5  # all of a station's records together

    @property
    def is_dated(self) -> bool:
        return self in _CALENDAR

    @property
    def comparisons(self) -> tuple[str, ...]:
        """The earlier periods that one is compared with."""
        if not self.is_dated:
            return ()
        return (LAST_YEAR,) if self is Period.YEAR else (BEFORE, LAST_YEAR)

    def earlier(self, number: int, when: str) -> int:
        """Last year's week is the ISO week of the same number, and week 52 for week 53."""
        if when == BEFORE:
            return number - 1
        back = number - _CALENDAR[self][1]
        if self is Period.WEEK and self.start(back).week != self.start(number).week:
            return back - 1  # one of the two years has 53 weeks
        return back

    def numbers(self, times: pd.Series) -> np.ndarray:
        """The period of each time. None may be missing."""
        codes, days = pd.factorize(times.to_numpy("datetime64[D]").view("i8"))
        return np.asarray(period_numbers(days.view("datetime64[D]"), _CALENDAR[self][0])[codes])

    def start(self, number: int) -> pd.Timestamp:
        return pd.Period(ordinal=int(number), freq=_CALENDAR[self][0]).start_time

    def code(self, number: int) -> str:
        """A label that sorts, and reads the same in every language."""
        if not self.is_dated:
            return tr("all records")
        start = self.start(number)
        return start.strftime(_CALENDAR[self][2].format(quarter=start.quarter))

    def title(self, number: int) -> str:
        """The period as a bulletin names it."""
        if not self.is_dated:
            return tr("all records")
        start = self.start(number)
        if self is Period.WEEK:
            year, week, _ = start.isocalendar()
            return tr("week {week} of {year}", week=week, year=year)
        if self is Period.MONTH:
            return tr("{month} {year}", month=tr(_MONTHS[start.month - 1]), year=start.year)
        if self is Period.QUARTER:
            return tr("quarter {quarter} of {year}", quarter=start.quarter, year=start.year)
        return tr("the year {year}", year=start.year)


_CALENDAR = {
    Period.MONTH: ("M", 12, "%Y-%m"),
    Period.QUARTER: ("Q", 4, "%Y-Q{quarter}"),
    Period.YEAR: ("Y", 1, "%Y"),
    Period.WEEK: ("W", 52, "%G-W%V"),
}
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
