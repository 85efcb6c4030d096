"""Dates and clock times as people write them."""

import datetime
import re
import unicodedata
import zoneinfo
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ..options import DateOrder
from ..schema.spelling import plain

NAT = np.datetime64("NaT", "ms")
DAY = 86_400
LEAP_YEAR = 2000  # stands in for a missing year, since every day exists in it
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAY = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|\(?(?:星期|周)[一二三四五六日天]\)?"
)
_CLOCK_AT_END = re.compile(
    r"(?:(?<=\d)t|[\s_,]+(?:at )?|(?<=[日号]))"
    r"((?:[上下中]午|凌晨|晚上)?\s*\d{1,2}(?:[:.时点h]|\s*[ap]\.?m|$).*)"
)
_CLOCK = re.compile(
    r"(?P<before>[上下中]午|凌晨|晚上)?\s*(?P<h>\d{1,2})(?:[:.时点h](?:(?P<m>\d{1,2})"
    r"(?:[:.分](?:(?P<s>\d{1,2}(?:[.,]\d+)?)秒?)?)?)?)?\s*(?P<after>[ap]\.?m\.?|[上下]午)?\s*(?P<zone>.*)"
)
_OFFSET = re.compile(r"(?:utc|gmt)?\s*(?:([-+]?)(\d{1,2})(?::?(\d\d))?)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})[t _]?(\d\d)(\d\d)?(\d\d)?(z|[-+][\d:]+)?")
_DOTTED_MONTH = re.compile(r"(?:19|20)\d\d\.\d\d?")
_QUARTER = re.compile(r"(\d{4})[\s年./_-]*(?:q([1-4])|第?\s*([1-4一二三四])\s*季度?)")
_QUARTER_FIRST = re.compile(r"q([1-4])[\s,./_-]+(\d{4})")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")


class Day(NamedTuple):
    """Three numbers as written, or year, month and day if `settled`. The year may be None."""

    parts: tuple[int | None, int, int]
    settled: bool = True
    short_year: bool = False


def offset_of(text: str) -> float | None:
    """Seconds east of Greenwich."""
    if text in ("z", "北京时间"):
        return 0 if text == "z" else 8 * 3600
    found = _OFFSET.fullmatch(text) if text else None
    if not found or int(found[2] or 0) > 14:
        return None
    return (-1 if found[1] == "-" else 1) * (int(found[2] or 0) * 3600 + int(found[3] or 0) * 60)


def zone_named(text: str) -> datetime.tzinfo:
    if (seconds := offset_of(plain(text))) is not None:
        return datetime.timezone(datetime.timedelta(seconds=seconds))
    try:
        return zoneinfo.ZoneInfo(text.strip())
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            tr(
                "Time zone (TIME_ZONE) cannot be read from “{text}”. Write it like +08:00 or "
                "Asia/Shanghai.",
                text=text,
            )
        ) from error


def clock_of(text: str) -> tuple[float, float] | None:
    """Seconds since midnight, and the offset or NaN. 24:00 is the end of the day."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute = int(found["h"]), int(found["m"] or 0)
    second = float((found["s"] or "0").replace(",", "."))
    half = found["before"] or found["after"]
    if half and hour <= 12:
        late = half[0] in "p下晚" or (half == "中午" and hour != 11)
        hour = 24 if (half, hour) == ("晚上", 12) else hour % 12 + (12 if late else 0)
    zone = found["zone"]
    offset = offset_of(zone) if not zone[:1].isdigit() else None
    seconds = hour * 3600 + minute * 60 + second
    if minute > 59 or second >= 61 or seconds > DAY or (zone and offset is None):
        return None
    return seconds, np.nan if offset is None else offset


def clock_alone(text: str) -> tuple[float, float] | None:
    """A cell of a column of clock times: also 1430, or a spreadsheet's fraction of a day."""
    text = re.sub(r"^(?:1899-12-3[01]|1900-01-0[01]|1970-01-01)[ t]", "", plain(text))
    if re.fullmatch(r"0\.(?:5|25|75|\d{3,})", text):
        return round(float(text) * DAY), np.nan
    if found := re.fullmatch(r"(\d\d?)(\d\d)(\d\d)?", text):
        text = ":".join(filter(None, found.groups()))
    return clock_of(text)


def restore_clocks(texts: list[str], counts: np.ndarray) -> list[str]:
    """A column of clock times, with the zeros that numbers lose: 30 is 00:30, and 8.3 is 8:30."""
    is_compact = [text.isdecimal() and int(text[:9]) > 24 for text in texts]
    if 3 * counts[is_compact].sum() >= counts.sum():  # a stray 99 among hours is no such column
        return [text.zfill(4) if text.isdecimal() else text for text in texts]
    found = [re.fullmatch(r"(\d\d?)(?:\.(\d\d?))?", text) for text in texts]
    if not any(int(match[1]) for match in found if match):  # fractions of a day
        return texts
    fractions = {match[2] for match in found if match and match[2]}
    in_hours = "5" in fractions and fractions <= {"0", "25", "5", "75"}  # 1.5 is then 1:30

    def clock(hour: str, fraction: str) -> str:
        hundredths = int(fraction.ljust(2, "0"))
        return f"{hour}:{hundredths * 60 // 100 if in_hours else hundredths}"

    pairs = zip(texts, found, strict=True)
    return [clock(*match.groups("")) if match else text for text, match in pairs]


def restore_octobers(texts: list[str]) -> tuple[list[str], str | None]:
    """A spreadsheet keeps the month 2021.10 as 2021.1. Also returns one that may be either."""
    months = set(filter(_DOTTED_MONTH.fullmatch, texts))
    cut = {text for text in months if text[5:] == "1"}
    if not cut or any(text[5:] == "10" for text in months):
        return texts, None
    if any(text[5] == "0" for text in months):  # January would be 2021.01
        return [text + "0" if text in cut else text for text in texts], None
    beside_october = {text[:4] for text in months if text[5:] in ("9", "11", "12")}
    return texts, min((text for text in cut if text[:4] in beside_october), default=None)


def quarter_in_figures(text: str) -> str:
    """2021年第四季度 and Q4 2021 as 2021-Q4. Any other text stays as it is."""
    quarter = _quarter_of(plain(text))
    return "{}-Q{}".format(*quarter) if quarter else text


def quarter_month(text: str) -> float:
    """The first month of a quarter written without its year, as 4, Q4 or 第四季度; or NaN."""
    found = re.fullmatch(r"[q第]?\s*([1-4一二三四])\s*(?:季度?)?", plain(text))
    return 3 * unicodedata.numeric(found[1]) - 2 if found else np.nan


def _quarter_of(text: str) -> tuple[int, int] | None:
    """The year and the quarter."""
    if found := _QUARTER.fullmatch(text):
        return int(found[1]), int(unicodedata.numeric(found[2] or found[3]))
    found = _QUARTER_FIRST.fullmatch(text)
    return (int(found[2]), int(found[1])) if found else None


def _day_of(text: str) -> Day | None:
    if quarter := _quarter_of(text):
        return Day((quarter[0], 3 * quarter[1] - 2, 1))
    text = _WEEKDAY.sub("", text).strip(" ,")
    words = re.findall(r"[a-z]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b", "", text))
    digits = re.findall(r"\d+", text)
    if not digits or len(text) > 40 or re.search(r"[^\w\s,./-]|[^\x00-\x7f年月日号份]|^-", text):
        return None
    n, sizes = [int(d) for d in digits], [len(d) for d in digits]
    if words:
        return _with_month_name(words, n, sizes, text)
    if sizes == [8] or (sizes == [6] and text[:2] in ("19", "20")):
        return Day((int(digits[0][:4]), int(digits[0][4:6]), int(digits[0][6:] or 1)))
    if sizes[0] == 4 and len(n) <= 3 and max(sizes[1:], default=0) <= 2:
        year, month, day = [*n, 1, 1][:3]
        return Day((year, month, day))
    if len(n) == 3 and max(sizes[:2]) <= 2 and sizes[2] <= 4:
        if "年" in text:
            return Day((_century(n[0]), n[1], n[2]))
        return Day((n[0], n[1], n[2]), settled=False, short_year=sizes[2] <= 2)
    if len(n) == 2 and sizes[1] == 4:
        return Day((n[1], n[0], 1))
    if len(n) == 2 and max(sizes) <= 2:
        if "年" in text:
            return Day((_century(n[0]), n[1], 1))
        return Day((None, n[0], n[1]), settled="月" in text)
    return None


def _with_month_name(words: list[str], n: list[int], sizes: list[int], text: str) -> Day | None:
    if len(words) > 1 or words[0][:3] not in _MONTHS or len(n) > 2:
        return None
    month = _MONTHS.index(words[0][:3]) + 1
    if len(n) == 2:
        year, day = n if sizes[0] == 4 else n[::-1]
        return Day((_century(year), month, day))
    if sizes[0] == 4 or re.match(r"[a-z]+-\d\d$", text):  # Apr-21 is how Excel shows a month
        return Day((_century(n[0]), month, 1))
    return Day((None, month, n[0]))


def _century(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 60 else 1900)


def _split(text: str) -> tuple[str, str]:
    """The date and the clock time, with serial numbers written out."""
    text = re.sub(r"(?<=^\d{8})\.0+$", "", plain(text).removeprefix("'"))
    if found := _COMPACT.fullmatch(text):
        return found[1], ":".join(filter(None, found.groups()[1:4])) + (found[5] or "")
    if re.fullmatch(r"[1-7]\d{4}(?:[.,]\d+)?", text):
        days, seconds = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
        return str(_EXCEL_EPOCH + datetime.timedelta(days)), str(datetime.timedelta(0, seconds))
    if re.fullmatch(r"1[0-8]\d{8}(?:\d{3})?", text):  # Unix time
        moment = datetime.datetime.fromtimestamp(int(text[:10]), datetime.timezone.utc)
        return str(moment.date()), f"{moment.time()}z"
    found = _CLOCK_AT_END.search(text, 3)
    if found and not (found[1].isdigit() and re.search("[a-z]{3}", text[: found.start()])):
        return text[: found.start()], found[1]
    return text, ""


def _calendar_day(day: Day | None, order: DateOrder, year: int) -> np.datetime64:
    if day is None:
        return NAT
    a, b, c = day.parts
    if a is None:
        parts = (year, b, c) if day.settled or order != DateOrder.DAY_FIRST else (year, c, b)
    elif day.settled or order == DateOrder.YEAR_FIRST:
        parts = (a if day.settled else _century(a), b, c)
    else:
        parts = (_century(c), b, a) if order == DateOrder.DAY_FIRST else (_century(c), a, b)
    try:
        return np.datetime64(datetime.date(*parts), "ms") if 1800 <= parts[0] <= 2200 else NAT
    except (ValueError, OverflowError):
        return NAT


@dataclass(frozen=True)
class Written:
    """Texts taken apart, before the order of day and month and any missing year are known."""

    day_of_text: np.ndarray  # places in `days`
    days: list[Day | None]
    day_texts: list[str]
    seconds: np.ndarray  # NaN where the clock time is unreadable
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: list[str]) -> "Written":
        halves = [_split(text[:80]) for text in texts]
        places, day_texts = pd.factorize(np.array([day for day, _ in halves], object))
        read = cache(lambda clock: (clock_of(clock) or (np.nan, np.nan)) if clock else (0, np.nan))
        clocks = np.array([read(clock) for _, clock in halves], float).reshape(-1, 2)
        return cls(places, [_day_of(text) for text in day_texts], list(day_texts), *clocks.T)

    def lacks_year(self) -> str | None:
        """A date without a year, if there is one."""
        pairs = zip(self.days, self.day_texts, strict=True)
        return next((text for day, text in pairs if day and day.parts[0] is None), None)

    def orders(self) -> tuple[list[DateOrder], str]:
        """The orders that read most dates and differ in their result, and a date that shows it."""
        open_days = [
            (d, t) for d, t in zip(self.days, self.day_texts, strict=True) if d and not d.settled
        ]
        if not open_days:
            return [DateOrder.DETECT], ""
        tried = [DateOrder.MONTH_FIRST, DateOrder.DAY_FIRST]
        if all(day.short_year for day, _ in open_days):
            tried.append(DateOrder.YEAR_FIRST)
        read = {o: np.array([_calendar_day(d, o, LEAP_YEAR) for d, _ in open_days]) for o in tried}
        if len(tried) == 3:  # a day taken for a year would lie far ahead
            horizon = np.datetime64("today") + np.timedelta64(400, "D")
            fits = {order: (days < horizon).sum() for order, days in read.items()}
        else:
            fits = {order: (~np.isnat(days)).sum() for order, days in read.items()}
        first, *rest = (order for order in tried if fits[order] == max(fits.values()))
        other = tried[first == tried[0]]
        if first in tried[:2] and (np.isnat(read[first]) & ~np.isnat(read[other])).any():
            rest.append(other)  # the column has dates in both orders
        # 04-01 is an ISO date without its year.
        if all(day.parts[0] is None and "-" in text for day, text in open_days):
            return [first], ""
        differing = {o: np.flatnonzero(read[o].view("i8") != read[first].view("i8")) for o in rest}
        rivals = [order for order in rest if len(differing[order])]
        return [first, *rivals], open_days[differing[rivals[0]][0]][1] if rivals else ""

    def moments(self, order: DateOrder, year: int) -> np.ndarray:
        days = np.array([_calendar_day(day, order, year) for day in self.days], "M8[ms]")
        return days[self.day_of_text] + as_duration(self.seconds)


def as_duration(seconds: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        milliseconds = np.rint(seconds * 1000).astype("i8").view("m8[ms]")
    return np.where(np.isnan(seconds), np.timedelta64("NaT", "ms"), milliseconds)


def iso_moments(texts: list[str]) -> np.ndarray | None:
    """The quick way, for texts that are all like 2021-04-01 08:00."""
    # One length and two dashes each leave no room for an offset, which numpy would apply.
    whole = "".join(texts)
    uniform = len(set(map(len, texts))) == 1 and whole.count("-") == 2 * len(texts)
    if not (uniform and _ISO.fullmatch(texts[0])) or "+" in whole or "Z" in whole:
        return None
    try:
        moments = np.array(texts, "M8[ms]")
    except ValueError:
        return None
    usable = (moments >= np.datetime64("1800")) & (moments < np.datetime64("2201"))
    return np.where(usable, moments, NAT)
