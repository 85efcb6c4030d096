"""Infer a type for each column that passes through to an output, without losing values."""

import datetime
from contextlib import suppress

import pandas as pd

from ...errors import InputError
from ..schema.columns import Columns
from ..schema.vocabulary import Kind
from .cells import Flag, as_text, distinct, recoded
from .clock import Clock

_COUNTED = ("serial", "year", "quarter", "month", "day", "hour", "minute", "lon", "lat", "x", "y")


def typed_frame(columns: Columns, clock: Clock) -> pd.DataFrame:
    """Every column. Dates that leave a question open, or that have an offset, stay text."""
    dates = {}
    if not columns.sheet.typed and list(clock.headers) in (["date"], ["date", "year"]):
        with suppress(InputError):
            times = clock.read()
            if times.zone is None and not any(times.notes.lines.values()):
                dates[clock.headers["date"]] = pd.Series(times.local)
    typed = {h: dates[h] if h in dates else typed_column(columns, h) for h in columns.cells}
    return pd.DataFrame(typed, range(len(columns.cells)), copy=False)


def typed_column(columns: Columns, header: str) -> pd.Series:
    """Numbers if every cell is one or is blank; otherwise text, which keeps 001 and <0.01."""
    column = columns.cells[header]
    if columns.sheet.typed and not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    term = columns.meanings[header].term if header in columns.meanings else None
    measured = term is not None and term.kind is not Kind.ROLE
    if measured or (term.key in _COUNTED if term else columns.is_numeric(header)):
        try:
            read = columns.numbers(header)
        except InputError:  # the decimal mark is asked only of columns that are used
            return as_strings(column)
        words = columns.key(header) == "wd" and not columns.is_numeric(header)
        if read.suffixes is None and not words and (read.flags <= Flag.MISSING).all():
            values = pd.Series(read.values)
            whole = (
                not measured and ((values % 1 == 0) & (values.abs() < 2**53) | values.isna()).all()
            )
            return values.astype("Int64") if whole else values
    cells = column.dropna() if column.dtype == object else ()  # a workbook's, with its own dates
    if len(cells) and all(isinstance(cell, datetime.date) for cell in cells):
        return pd.to_datetime(column, errors="coerce")
    return as_strings(column)


def as_strings(column: pd.Series) -> pd.Series:
    if (
        isinstance(column.dtype, pd.CategoricalDtype)
        and column.cat.categories.inferred_type == "string"
    ):
        return column
    codes, cells = distinct(column)
    return recoded(codes, map(as_text, cells))
