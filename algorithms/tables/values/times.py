"""When each row was taken: from one column or several, on one clock."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..notes import Notes
from ..schema.columns import Columns
from .cells import as_text, distinct, is_missing, mapped, read_number, spread
from .dates import (
    DAY,
    LEAP_YEAR,
    NAT,
    Written,
    as_duration,
    clock_alone,
    iso_moments,
    quarter_month,
    restore_clocks,
    restore_octobers,
    zone_named,
)


@dataclass(frozen=True)
class Times:
    local: np.ndarray  # datetime64[ns]
    zone: datetime.tzinfo | None  # of that clock, if known
    notes: Notes  # which join the table's own once the times are used


def read_times(columns: Columns, parts: dict[str, str], guess: bool = False) -> Times:
    """`guess` takes any year and order that fit, which is enough to tell equal times."""
    notes = Notes(columns.name)
    whole = {
        key: mapped(columns.cells[header], lambda text: read_number(text)[0])
        for key, header in parts.items()
        if key in ("year", "month", "day", "minute")
    }
    if "quarter" in parts:
        whole["month"] = mapped(columns.cells[parts["quarter"]], quarter_month)
    if "date" in parts:
        local, offsets, clocks = _dates(columns, parts["date"], whole.get("year"), guess, notes)
    else:
        if "year" not in whole:
            example = as_text(columns.cells[parts["month"]].iloc[0])
            whole["year"] = np.array(_missing_year(columns, parts["month"], example, guess, notes))
        local = _assembled(whole)
        offsets, clocks = np.full(len(local), np.nan), np.zeros(1)
    if header := parts.get("time") or parts.get("hour"):
        codes, cells = distinct(columns.cells[header])
        counts = np.bincount(codes[codes >= 0], minlength=len(cells))
        texts = restore_clocks([as_text(cell) for cell in cells], counts)
        blank = (0.0, np.nan)
        read = [blank if is_missing(t) else clock_alone(t) or (np.nan, np.nan) for t in texts]
        seconds, zones = np.array([*read, blank])[codes].T
        _check_readable(columns, header, np.isnan(seconds), codes >= 0, notes)
        local = local + as_duration(seconds + 60 * np.nan_to_num(whole.get("minute", 0)))
        offsets = np.where(np.isnan(zones), offsets, zones)
        clocks = (seconds + 60 * np.nan_to_num(whole.get("minute", 0)))[codes >= 0]
    if step := _ending_step(clocks, columns.sheet.hour_ending):
        local = local - as_duration(np.array(step))
        notes.add(tr("Each time marks the end of its interval, and was moved to the start."))
    local = local.astype("M8[ns]")
    for header in columns.holding("time_zone")[:1]:
        offsets = np.where(np.isnan(offsets), _offsets_in(columns.text(header), local), offsets)
    return _on_one_clock(local, offsets, columns.options.time_zone, notes)


def _ending_step(clocks: np.ndarray, is_stated: bool) -> float:
    """The seconds that each reading covers if its time marks their end, and otherwise 0.

    Such a day runs from 01:00 to 24:00, and has no 00:00.
    """
    if not (is_stated or (clocks == DAY).any()):
        return 0
    seconds = np.unique(clocks[np.isfinite(clocks)]).astype(int)
    step = int(np.gcd.reduce([3600, *seconds]))
    if is_stated:
        return step if seconds.any() else 0
    return step if seconds[0] == step else 0


def _offsets_in(zones: pd.Series, local: np.ndarray) -> np.ndarray:
    """Each row's offset, from a column that names its zone."""
    offsets = np.full(len(local), np.nan)
    for name in zones.cat.categories[:100]:
        with suppress(InputError):  # such as CST, which is three zones
            rows = (zones == name).to_numpy()
            clock = pd.DatetimeIndex(local[rows])
            placed = clock.tz_localize(zone_named(name), np.zeros(len(clock), bool), "NaT")
            offsets[rows] = (clock - placed.tz_convert(None)).total_seconds()
    return offsets


def _assembled(parts: Mapping[str, object]) -> np.ndarray:
    frame = pd.DataFrame({"month": 1, "day": 1, **parts})[["year", "month", "day"]]
    usable = frame.year.between(1800, 2200) & frame.month.between(1, 12) & frame.day.between(1, 31)
    dates = pd.to_datetime(frame[usable].astype(int), errors="coerce")
    return dates.reindex(frame.index).to_numpy("M8[ms]")


def _dates(
    columns: Columns, header: str, years: np.ndarray | None, guess: bool, notes: Notes
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's local time and its offset in seconds or NaN, and the clock times that occur."""
    column, options = columns.cells[header], columns.options
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        local = column.dt.tz_localize(None)
        offsets = np.full(len(local), np.nan)
        if column.dt.tz is not None:
            offsets = (local - column.dt.tz_convert(None)).dt.total_seconds().to_numpy()
        moments = local.where(local.dt.year.between(1800, 2200)).to_numpy("M8[ms]")
        return moments, offsets, _clocks_of(moments)
    codes, cells = distinct(column)
    texts = cells if all(type(cell) is str for cell in cells) else list(map(as_text, cells))
    if (moments := iso_moments(texts)) is not None:
        return spread(moments, codes, NAT), np.full(len(codes), np.nan), _clocks_of(moments)
    texts, either = restore_octobers(texts)
    if either and not guess:
        raise InputError(
            tr(
                "{table}: {example} in the column {column} may be January or October, since "
                "spreadsheets drop a last zero. Write months like 2021-10.",
                table=columns.name,
                example=either,
                column=header,
            )
        )
    written = Written.of(texts)
    orders, example = ([options.date_order], "") if options.date_order else written.orders()
    yearless = written.lacks_year()
    year = LEAP_YEAR
    if yearless and years is None:
        year = _missing_year(columns, header, yearless, guess, notes)
    if not guess and len(orders) > 1:
        raise InputError(
            tr(
                "{table}: dates such as {example} in the column {column} can be read in more than "
                "one order. Choose it in Date order (DATE_ORDER).",
                table=columns.name,
                example=example,
                column=header,
            )
        )
    moments = written.moments(orders[0], year)
    local = spread(moments, codes, NAT)
    blank = np.array(
        [np.isnat(m) and is_missing(t) for m, t in zip(moments, texts, strict=True)], bool
    )
    filled = ~spread(blank, codes, True)
    _check_readable(columns, header, np.isnat(local) & filled, filled, notes)
    if yearless:
        lacking = np.array([bool(day) and day.parts[0] is None for day in written.days])  # type: ignore[union-attr]
        rows = spread(lacking[written.day_of_text], codes, False) & ~np.isnat(local)
        month = None if options.year else (columns.sheet.named_period or (0, None))[1]
        is_spring = month is not None and month < 5
        local[rows] = _in_their_years(
            local[rows], None if years is None else years[rows], is_spring, notes
        )
    if orders[0] and not all(day is None or day.settled for day in written.days):
        for row in np.flatnonzero(~np.isnat(local))[:1]:
            text, date = texts[codes[row]], local[row].astype("M8[D]")
            notes.add(tr("{text} was read as {date}.", text=text, date=date))
    return local, spread(written.offsets, codes, np.nan), written.seconds


def _clocks_of(moments: np.ndarray) -> np.ndarray:
    return np.asarray((moments - moments.astype("M8[D]")) / np.timedelta64(1, "s"))


def _in_their_years(
    moments: np.ndarray, years: np.ndarray | None, is_spring: bool, notes: Notes
) -> np.ndarray:
    """Years from a column; or, for a winter that runs from December on, the next one in spring.

    `is_spring` says that the year given is that of the spring, as in a file named for January.
    """
    index = pd.DatetimeIndex(moments)
    if years is None:
        months = set(index.month)
        if not ({12, 1} <= months and months.isdisjoint(range(5, 10)) and index.month[0] > 9):
            return moments
        years = index.year + (index.month < 5) - is_spring
        notes.warn(tr("The dates run past December, into the next year."))
    days = _assembled({"year": np.asarray(years), "month": index.month, "day": index.day})
    return days + (moments - moments.astype("M8[D]"))


def _check_readable(
    columns: Columns, header: str, unread: np.ndarray, filled: np.ndarray, notes: Notes
) -> None:
    if not unread.any():
        return
    values = {"column": header, "examples": listing(columns.examples(header, unread), 3)}
    if 2 * unread.sum() > filled.sum():
        raise InputError(
            tr(
                "{table}: the column {column} does not hold dates or times: {examples}. Write "
                "them like 2021-04-01 08:00, or choose another column.",
                table=columns.name,
                **values,
            )
        )
    message = tr(
        "{column}: {count:,} {count:time|times} cannot be read: {examples}.",
        count=unread.sum(),
        **values,
    )
    notes.warn(message)


def _missing_year(columns: Columns, header: str, example: str, guess: bool, notes: Notes) -> int:
    """The year of dates that have none."""
    if columns.year and not columns.options.year:
        notes.add(tr("The year {year} was taken from the name.", year=str(columns.year)))
    if columns.year or guess:
        return columns.year or LEAP_YEAR
    raise InputError(
        tr(
            "{table}: dates such as {example} in the column {column} have no year. Give it in "
            "Year (YEAR).",
            table=columns.name,
            example=example,
            column=header,
        )
    )


def _on_one_clock(local: np.ndarray, offsets: np.ndarray, named: str | None, notes: Notes) -> Times:
    """The zone that is named; else the times' own, and of several the one without summer time."""
    zone = zone_named(named) if named else None
    stated = ~np.isnan(offsets)
    if stated.any():
        zone = zone or datetime.timezone(datetime.timedelta(seconds=_usual(offsets[stated])))
        universal = pd.DatetimeIndex(local[stated] - as_duration(offsets[stated]), tz="UTC")
        local[stated] = universal.tz_convert(zone).tz_localize(None)
        notes.add(tr("Times are given in {zone}.", zone=zone))
    return Times(local, zone, notes)


def _usual(offsets: np.ndarray) -> float:
    found, counts = np.unique(offsets, return_counts=True)
    return float(found[0] if found[-1] - found[0] == 3600 else found[counts.argmax()])


def aligned(times: Times, name: str, other: Times, other_name: str) -> np.ndarray:
    """The times on the other table's clock."""
    if times.zone == other.zone:
        return times.local
    if times.zone is None or other.zone is None:
        with_offset, without = (name, other_name) if times.zone else (other_name, name)
        raise InputError(
            tr(
                "The times of {one} have a UTC offset and those of {other} have none. Give the "
                "zone of {other} in Time zone (TIME_ZONE), such as +08:00.",
                one=with_offset,
                other=without,
            )
        )
    moved = pd.DatetimeIndex(times.local).tz_localize(times.zone).tz_convert(other.zone)
    return moved.tz_localize(None).to_numpy("M8[ns]")
