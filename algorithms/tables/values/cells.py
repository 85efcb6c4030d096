"""Cells as text and as numbers. The work is done on distinct values, not on every cell."""

import datetime
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from ..options import DecimalMark
from ..schema.spelling import plain
from ..schema.units import unit_named


class Flag(IntEnum):
    OK = 0
    MISSING = 1
    BELOW = 2  # a detection limit that is given
    NOT_DETECTED = 3  # with no limit given
    ABOVE = 4
    REPAIRED = 5  # an estimate that fills a gap
    IMPOSSIBLE = 6
    TEXT = 7


_MISSING = re.compile(
    r"[-*/\\_.?~\s]*|n[./]?a\.?|nan|nat|null|none|nil|n\.?[sm]\.?|missing|no ?data|<na>"
    r"|#[\w/]+[!?]?|not (?:sampled|measured|available)"
    r"|无|空|缺|缺测|缺失|未测|未监测|未检测|未采样|无数据|断流"
)
# Fewer than for numbers, since a station may be called NS, and a river Nan.
_NOTHING = {"", "NA", "N/A", "n/a", "#N/A", "NAN", "NaN", "nan", "NULL", "null", "<NA>", "<Null>"}
_NOT_DETECTED = re.compile(
    r"未检出|未检到|检不出|(?:低于|小于|<)(?:方法)?检[出测]限|n\.?d\.?|b\.?d\.?l*\.?|l|bql|blq|blod"
    r"|<\s*(?:dl|mdl|lod|loq|rl|ld)|below de\w+(?: limit)?|not detected|non-?detect(?:ed)?"
)
_NUMBER = re.compile(
    r"(?P<sign><=?|≤|>=?|≥|小于|大于|l(?=\s*\d)|nd\s*[(<]+)?\s*"
    r"(?P<digits>[-+]?(?:\d[\d.,' ’]{0,40}|[.,]\d{1,40}))"
    r"(?:(?:e|\s*[×x*]\s*10\^?)(?P<power>[-+]?\d{1,3}))?\s*(?P<low>l|\(l\))?\)?\s*(?P<rest>.*)"
)
_CODE = re.compile(r"0\d+|\d{16,}")
_ACCOUNTING = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
_SPACED = re.compile(_GROUPED % "[ '’]" + r"(?:[.,]\d+)?")
_POINT_FORM = re.compile(rf"(?:{_GROUPED % ','}|[-+]?\d*)(?:\.\d*)?")
_COMMA_FORM = re.compile(rf"(?:{_GROUPED % '[.]'}|[-+]?\d*)(?:,\d+)?")


class AmbiguousNumberError(ValueError):
    """A cell such as 1,234 with nothing to tell what its comma means. It holds the cell."""


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's place among the distinct values, and those values. Blank cells get -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.dtype.categories.to_numpy(object).tolist()
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists or maps, as GeoJSON can hold
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    return codes, values.to_numpy(object).tolist()


def spread(values: Any, codes: np.ndarray, blank: Any) -> np.ndarray:
    """One value for each cell, from one for each distinct value."""
    return np.append(values, blank).take(codes)


def as_text(value: Any) -> str:
    """A cell as it would be typed: 1940214.0 is 1940214."""
    if isinstance(value, str):
        return value.strip().strip("\ufeff\u200b")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value)


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(plain(text)))


def categorical(codes: np.ndarray, cells: Iterable[Any], sort: bool = False) -> pd.Series:
    """A column from a cell for each code. Equal cells merge, and None is blank."""
    merged, values = pd.factorize(np.array(list(cells), object), sort=sort)
    dtype = pd.CategoricalDtype(pd.Index(values, object))
    own = spread(merged.astype(np.int32), codes, np.int32(-1))
    return pd.Series(pd.Categorical.from_codes(own, dtype=dtype, validate=False), copy=False)


def recoded(codes: np.ndarray, labels: Iterable[str | None]) -> pd.Series:
    """A categorical column of text, with sorted labels. An empty label is blank."""
    return categorical(codes, (label or None for label in labels), sort=True)


def without_unused(column: pd.Series) -> pd.Series:
    """Part of a column, without the categories that only its other rows had."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    used = np.zeros(len(column.dtype.categories) + 1, bool)  # the last is for blank cells
    used[column.array.codes] = True
    if used[:-1].all():
        return column
    codes, cells = distinct(column)
    return categorical(codes, (cell if used[code] else None for code, cell in enumerate(cells)))


def constant(text: str, count: int) -> pd.Series:
    return recoded(np.zeros(count, np.int8), [text])


def joined(pieces: list[pd.Series], tidy: Callable[[Any], Any] = as_text) -> pd.Series:
    """Columns end to end, as one categorical column of tidied cells."""
    split = [distinct(piece) for piece in pieces]
    merged, cells = pd.factorize(np.array([cell for _, own in split for cell in own], object))
    starts = np.cumsum([0, *(len(found) for _, found in split)])
    codes = [
        spread(merged[start : start + len(found)], own, -1)
        for (own, found), start in zip(split, starts, strict=False)
    ]
    return categorical(np.concatenate(codes), map(tidy, cells))


def texts(column: pd.Series) -> pd.Series:
    """A column as trimmed text, blank where it holds only a dash or a code for nothing."""
    codes, values = distinct(column)
    words = (as_text(value).replace("\xa0", " ") for value in values)
    return recoded(codes, (None if word.strip("-*/—－") in _NOTHING else word for word in words))


def mapped(column: pd.Series, read: Callable[[str], float]) -> np.ndarray:
    codes, values = distinct(column)
    return spread(np.array([read(as_text(value)) for value in values], float), codes, np.nan)


def mark_shown_by(values: Iterable[Any]) -> set[DecimalMark]:
    """The decimal marks that these cells prove: 0,5 proves a comma, and 1,234 nothing."""
    marks = set()
    for value in values:
        found = isinstance(value, str) and _NUMBER.fullmatch(plain(value))
        if found and not found["rest"] and len(readings := _readings(found["digits"])) == 1:
            marks |= set(readings)
    return marks


def _readings(digits: str) -> dict[DecimalMark, str]:
    """The digits as Python reads them, under each decimal mark that they fit."""
    digits = digits.strip()
    if _SPACED.fullmatch(digits):
        digits = re.sub("[ '’]", "", digits)
    readings = {}
    if _POINT_FORM.fullmatch(digits):
        readings[DecimalMark.POINT] = digits.replace(",", "")
    if _COMMA_FORM.fullmatch(digits):
        readings[DecimalMark.COMMA] = digits.replace(".", "").replace(",", ".")
    return readings


def signed(text: str) -> str:
    """A negative number as some spreadsheet formats show it, (0.5) or 0.5-, with its sign first."""
    return _ACCOUNTING.sub(r"-\1\2", text) if text.endswith((")", "-")) else text


def read_number(text: str, mark: DecimalMark = DecimalMark.POINT) -> tuple[float, Flag, str]:
    """A cell's number as written, its flag, and any text after the number, such as a unit."""
    text = plain(text).removeprefix("'")
    if _MISSING.fullmatch(text):
        return math.nan, Flag.MISSING, ""
    if _NOT_DETECTED.fullmatch(text):
        return math.nan, Flag.NOT_DETECTED, ""
    found = _NUMBER.fullmatch(signed(text))
    if not found or not (readings := _readings(found["digits"])):
        return math.nan, Flag.TEXT, ""
    if mark == DecimalMark.DETECT and len(readings) == 2 and "," in found["digits"]:
        raise AmbiguousNumberError(text)
    digits = readings.get(mark) or next(iter(readings.values()))
    sign = found["sign"] or found["low"]
    flag = Flag.OK
    if sign:
        flag = Flag.ABOVE if sign[0] in ">≥大" else Flag.BELOW
    return float(f"{digits}e{found['power'] or 0}"), flag, found["rest"]


@dataclass(frozen=True)
class Numbers:
    """A column as numbers, before any rule about what it measures. Limits are not yet halved."""

    values: np.ndarray
    flags: np.ndarray
    suffixes: pd.Series | None = None  # units typed after the numbers


def numbers(column: pd.Series, mark: DecimalMark, table_mark: Callable[[], DecimalMark]) -> Numbers:
    """`table_mark` is asked only where the column's own cells leave the decimal mark open."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(float, na_value=np.nan)
        if column.dtype == np.float32:  # or a limit of 0.2 would be passed by 0.20000000298
            codes, found = pd.factorize(column.to_numpy())
            values = spread(found.astype(str).astype(float), codes, np.nan)
        return Numbers(values, np.isnan(values).astype(np.uint8))
    codes, cells = distinct(column)
    values = np.array([_as_float(cell) for cell in cells], float)
    flags, suffixes = np.zeros(len(cells), np.uint8), [""] * len(cells)
    odd = np.flatnonzero(~np.isfinite(values))
    if mark == DecimalMark.DETECT:
        marks = mark_shown_by(cells[place] for place in odd)
        if any(DecimalMark.POINT in mark_shown_by([cell]) for cell in cells[:2000]):
            marks.add(DecimalMark.POINT)
        if len(marks) == 1:
            mark = marks.pop()
        elif not marks:
            mark = table_mark()
    if mark == DecimalMark.COMMA:  # 1.234 is then no ordinary number
        odd = np.union1d(odd, np.flatnonzero([isinstance(cell, str) for cell in cells]))
    for place in odd:
        values[place], flags[place], rest = read_number(as_text(cells[place]), mark)
        if (len(rest) > 1 and unit_named(rest)) or rest in ("%", "°", "m"):
            suffixes[place] = rest
        elif rest:
            values[place], flags[place] = np.nan, Flag.TEXT
    return Numbers(
        spread(values, codes, np.nan),
        spread(flags, codes, np.uint8(Flag.MISSING)),
        recoded(codes, suffixes) if any(suffixes) else None,
    )


def holds_numbers(column: pd.Series) -> bool:
    """Whether it has more numbers than words, and no codes such as 001."""
    if column.dtype.kind in "bmM":
        return False
    if pd.api.types.is_numeric_dtype(column.dtype):
        return bool(column.notna().any())
    cells = column.iloc[:: len(column) // 2003 + 1].dropna()
    cells = (cells if len(cells) else column.dropna().iloc[:2000]).astype(object)
    if any(isinstance(cell, str) and _CODE.fullmatch(cell) for cell in distinct(cells)[1]):
        return False
    flags = numbers(cells, DecimalMark.POINT, lambda: DecimalMark.POINT).flags
    counts = np.bincount(flags, minlength=len(Flag))
    return bool(counts[[Flag.OK, Flag.BELOW, Flag.ABOVE]].sum() > counts[Flag.TEXT])


def _as_float(cell: Any) -> float:
    try:
        return math.nan if isinstance(cell, str) and "_" in cell else float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan
