"""Which columns say when a row was taken."""

import re

import numpy as np
import pandas as pd

from ..options import DateOrder
from ..schema.columns import Columns
from ..schema.headers import is_identifier
from ..schema.spelling import plain
from .cells import as_text, is_missing, mapped
from .dates import LEAP_YEAR, Written, clock_alone, quarter_month

_DATE_WORD = re.compile(r"date|time|collect|日期|时间")
_OTHER_DATE = re.compile(
    r"end|until|verif|analy|updat|creat|modif|report|receiv|open|clos|establ|instal|scene|imag|first"
    r"|last|截止|结束|分析|审核|更新|报告|收样|建|影像"
)


def time_headers(columns: Columns, field: str | None = None) -> dict[str, str]:
    """The columns that make up the time, by their part: date, time, year, month and so on."""
    found = {key: columns.find(key) for key in ("year", "month", "day", "hour", "minute")}
    parts = {key: header for key, header in found.items() if header}
    named = [columns.header(field)] if field else []
    stamps = dict.fromkeys(named + columns.holding("time") + columns.holding("date"))
    stamps = {header: _holds(columns.cells[header]) for header in stamps}
    dated = [header for header, held in stamps.items() if held in ("date", "moment")]
    clocks = [header for header, held in stamps.items() if held == "clock"]
    quarter = columns.find("quarter")
    if named and named[0] not in [*dated, *clocks, *parts.values(), quarter]:
        return {"date": named[0]}
    for part in ("month", "day"):  # such as 2021-04 under "month"
        if not dated and part in parts and _holds(columns.cells[parts[part]]) == "date":
            dated = [parts.pop(part)]
    if quarter and not dated and "month" not in parts:
        if _holds(columns.cells[quarter]) == "date":
            dated = [quarter]
        elif "year" in parts and np.isfinite(mapped(columns.cells[quarter], quarter_month)).any():
            return {"year": parts["year"], "quarter": quarter}
    clock = (
        {"time": clocks[0]} if clocks else {k: parts[k] for k in ("hour", "minute") if k in parts}
    )
    if dated:
        # The column that was named, or else the most exact one.
        date = (
            dated[0] if dated[:1] == named else max(dated, key=lambda h: stamps.get(h) == "moment")
        )
        year = {"year": parts["year"]} if "year" in parts else {}
        return {"date": date} | year | ({} if stamps.get(date) == "moment" else clock)
    if "year" in parts or ("month" in parts and ("day" in parts or columns.year)):
        calendar = {k: parts[k] for k in ("year", "month", "day") if k in parts}
        return calendar | (clock if "day" in parts else {})
    unread = [header for header, held in stamps.items() if held == "text"]
    return {"date": unread[0]} if unread else {}


def only_dated_column(columns: Columns) -> str | None:
    """The one column of dates under a header that we do not know. Numbers never pass for dates."""
    dated = [
        header
        for header, meaning in columns.meanings.items()
        if not meaning.key
        and not (is_identifier(header) or columns.is_numeric(header))
        and _holds(columns.cells[header]) in ("date", "moment")
    ]
    return dated[0] if len(dated) == 1 else None


def sampling_date_column(columns: Columns) -> str | None:
    """If no known column has the dates, the first whose header and cells both say that it does."""
    parts = time_headers(columns)
    if "date" in parts or "day" in parts:
        return None
    for header, meaning in columns.meanings.items():
        word = plain(header)
        is_likely = not meaning.key and _DATE_WORD.search(word) and not _OTHER_DATE.search(word)
        cells = columns.cells[header].dropna().iloc[:1].map(as_text) if is_likely else ()
        # A year, or a count of days or seconds, is too short.
        if any(len(c) >= 8 for c in cells) and _holds(columns.cells[header]) in ("date", "moment"):
            return header
    return None


def _holds(column: pd.Series) -> str:
    """What a column mostly holds: date, moment (a date with its time), clock, text or nothing."""
    cells = column.iloc[:: len(column) // 211 + 1].dropna()
    cells = cells if len(cells) else column.dropna().iloc[:200]
    texts = [
        text for text in map(as_text, cells.astype(object).unique()[:60]) if not is_missing(text)
    ]
    if not texts:
        return "nothing"
    written = Written.of(texts)
    moments = [written.moments(order, LEAP_YEAR) for order in DateOrder if order]
    dates = np.any([m > np.datetime64("1900-01-02") for m in moments], axis=0).sum()
    clocks = sum(clock_alone(text) is not None for text in texts)
    # 2021 and the spreadsheet's day 44731 would also pass for 20:21 and 4:47:31.
    all_dates = dates == len(texts) and all(re.match(r"19|20|[34]\d{4}$", text) for text in texts)
    if 2 * clocks > len(texts) and clocks >= dates and not all_dates:
        return "clock"
    if 2 * dates < len(texts):
        return "text"
    return "moment" if np.nansum(written.seconds) else "date"
