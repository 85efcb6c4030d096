"""A table's times, read when they are first used."""

from functools import cached_property

import numpy as np

from ...errors import InputError
from ...i18n import tr
from ..schema.columns import Columns
from .time_columns import only_dated_column, time_headers
from .times import Times, read_times


class Clock:
    """A `field` of None is recognised from the headers."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._times: dict[tuple[str | None, bool], Times] = {}

    @cached_property
    def headers(self) -> dict[str, str]:
        return time_headers(self.columns)

    @property
    def is_dated(self) -> bool:
        """Whether the rows have more of a time than their year, which many samples share."""
        return list(self.headers) not in ([], ["year"])

    def read(self, field: str | None = None, guess: bool = False) -> Times:
        """`guess` takes any year and order that fit, which is enough to tell equal times."""
        times = self._times.get((field, False)) or self._times.get((field, guess))
        if times is None:
            times = self._times[field, guess] = read_times(self.columns, self._parts(field), guess)
        return times

    def in_use(self) -> Times | None:
        """The times that were read first, or else the recognised ones, if there are any."""
        if self._times:
            return next(iter(self._times.values()))
        return self.read() if self.headers else None

    def moments(self, field: str | None = None) -> np.ndarray | None:
        """Numbers that are equal for rows of one time. A row without a time equals no other."""
        if not (field or self.is_dated):
            return None
        try:
            local = self.read(field, guess=True).local
        except InputError:
            return None
        unique = np.iinfo(np.int64).max - np.arange(len(local))
        return np.where(np.isnat(local), unique, local.view("i8"))

    def _parts(self, field: str | None) -> dict[str, str]:
        parts = time_headers(self.columns, field) if field else self.headers
        if not parts and (header := only_dated_column(self.columns)):
            self.columns.notes.add(tr("{column} was taken to hold the dates.", column=header))
            parts = time_headers(self.columns, header)
        if not parts:
            raise InputError(
                tr(
                    "{table}: no column of dates was recognised. Name it “date” or “time”, or "
                    "choose it as the date or time field.",
                    table=self.columns.name,
                )
            )
        return parts
