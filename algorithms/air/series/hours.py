"""A station's readings on an unbroken grid of hours, as the models take them."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...i18n import tr
from ...limits import require_memory
from .clock import HOUR, MINUTE, bearing, period_means, shifted
from .workdays import day_kinds

TARGET = "<target>"  # the key of whatever is forecast; NOx can itself be a predictor of NO2
CALM = 0.5  # m/s; below it, vanes give no direction
FRESH_HOURS = 12
MAX_WEATHER_STEP = 6 * HOUR  # between rows of weather that still say something of the hours between
BYTES_PER_HOUR = 7000  # the regression's terms, the predictors and their copies, in three fits


@dataclass(frozen=True)
class Roles:
    """What each variable is to a model."""

    known: tuple[str, ...]  # at the hour that is forecast: weather and traffic
    pollutants: tuple[str, ...]  # up to the issue time only
    lead: int  # hours
    holidays: str = ""  # the code of their calendar

    @property
    def present(self) -> tuple[str, ...]:
        """All that is read at the hour itself, but for the wind."""
        keys = self.known + (() if self.lead else self.pollutants)
        return tuple(key for key in keys if key not in ("ws", "wd"))

    @property
    def past(self) -> tuple[str, ...]:
        return self.pollutants if self.lead else ()

    @property
    def weather(self) -> tuple[str, ...]:
        return tuple(key for key in self.known if key != "traffic")


@dataclass(frozen=True)
class Readings:
    """One station's measured values in time order. Amounts are per hour."""

    seconds: np.ndarray
    step: int
    values: dict[str, np.ndarray]


@dataclass(frozen=True)
class Hours:
    station: str
    numbers: np.ndarray  # consecutive hours since 1970, each named for its start
    values: dict[str, np.ndarray]
    halves: dict[str, np.ndarray]  # hours x 2; empty for hourly readings
    holidays: str = ""

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def day_kinds(self) -> np.ndarray:
        return day_kinds(self.numbers // 24, self.holidays)

    @cached_property
    def week_hours(self) -> np.ndarray:
        """From Monday's first. A holiday counts as a Sunday."""
        return np.asarray(24 * self.day_kinds[:, 0] + self.numbers % 24)

    def lag(self, lead: int) -> int:
        """How far back the last complete hour lies at the issue time.

        An hour that is averaged from shorter readings is complete only once it has ended.
        """
        return lead + bool(self.halves) if lead else 0

    def with_weather(self, roles: Roles) -> np.ndarray:
        """The hours that can be forecast: those with their wind, or else with any weather."""
        found = {key: ~np.isnan(self.values[key]) for key in roles.weather}
        if "ws" in found:
            return found["ws"] & (found.get("wd", True) | (self.values["ws"] <= CALM))
        return np.any(list(found.values()), axis=0) if found else np.ones(len(self), bool)

    def has_fresh_readings(self, keys: Sequence[str], lead: int) -> np.ndarray:
        """The hours at whose issue time any of these had been measured lately."""
        if not keys:
            return np.ones(len(self), bool)
        seen = np.cumsum(np.any([~np.isnan(self.values[key]) for key in keys], axis=0))
        lag, fresh = self.lag(lead), FRESH_HOURS if lead else 1
        return np.asarray(shifted(seen, lag, 0) > shifted(seen, lag + fresh, 0))

    def map(self, change: Callable[[np.ndarray], np.ndarray], keys: Container[str]) -> "Hours":
        """With the arrays of these variables changed."""
        values, halves = (
            {key: change(part) if key in keys else part for key, part in parts.items()}
            for parts in (self.values, self.halves)
        )
        return replace(self, values=values, halves=halves)

    def without(self, keys: Container[str]) -> "Hours":
        return self.map(lambda values: values * np.nan, keys)

    def part(self, rows: slice) -> "Hours":
        return replace(self.map(lambda v: v[rows], self.values), numbers=self.numbers[rows])

    def up_to(self, rows: np.ndarray) -> tuple["Hours", np.ndarray]:
        """Without the hours after the last chosen one, and the positions of the chosen."""
        positions = np.arange(len(self))[rows]
        return self.part(slice(positions.max(initial=0) + 1)), positions


Selection = Sequence[tuple[Hours, np.ndarray]]  # each station's hours, and which are chosen


def require_room(records: Iterable[Readings]) -> None:
    hours = sum(int(np.ptp(record.seconds)) // HOUR for record in records)
    remedy = tr("Check the table for mistyped dates, or use fewer stations or years.")
    require_memory(hours * BYTES_PER_HOUR, remedy)


def hourly(station: str, record: Readings, roles: Roles, ahead: Readings | None = None) -> Hours:
    """Weather and traffic in `ahead` come before the record's. Lags can reach past its end."""
    sources = [record] if ahead is None else [ahead, record]
    first = min(source.seconds[0] for source in sources) // HOUR
    last = max(record.seconds[-1] // HOUR + roles.lead, sources[0].seconds[-1] // HOUR)
    count = int(last - first + 1)
    is_fine = bool((record.seconds % HOUR >= MINUTE).any())
    values, halves = {}, {}
    for key in (TARGET, *roles.known, *roles.pollutants):
        # A concentration stands for its period only if half of its readings are there.
        used, min_share = (sources, 0.0) if key in roles.known else ([record], 0.5)
        values[key] = _means(used, key, first * HOUR, count, HOUR, min_share)
        if is_fine:
            half = _means(used, key, first * HOUR, 2 * count, HOUR // 2, min_share).reshape(-1, 2)
            halves[key] = np.where(np.isnan(half), values[key][:, None], half)
    return Hours(station, np.arange(first, last + 1), values, halves, roles.holidays)


def interpolated(record: Readings) -> Readings:
    """Weather that is given every few hours, for each hour between. Wind turns the short way."""
    seconds = np.arange(-(-record.seconds[0] // HOUR), record.seconds[-1] // HOUR + 1) * HOUR
    before = record.seconds[np.searchsorted(record.seconds, seconds, "right") - 1]
    after = record.seconds[np.searchsorted(record.seconds, seconds)]
    seconds = seconds[after - before <= MAX_WEATHER_STEP]

    def between(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(seconds, record.seconds, values))

    values = {key: between(given) for key, given in record.values.items()}
    if "wd" in values:
        angles = np.radians(record.values["wd"])
        values["wd"] = bearing(between(np.sin(angles)), between(np.cos(angles)))
    return Readings(seconds, HOUR, values)


def _means(
    sources: Sequence[Readings], key: str, start: int, count: int, size: int, min_share: float
) -> np.ndarray:
    """Each source fills the share of a period that those before it leave open."""
    means, shares, covered = [], [], np.zeros(count)
    for source in (source for source in sources if key in source.values):
        span = HOUR if source.step > size else size  # an hourly value holds for both halves
        periods, repeats = (source.seconds - start) // span, span // size
        mean, number = period_means(periods, source.values[key], count // repeats, key == "wd")
        mean, share = mean.repeat(repeats), number.repeat(repeats) * source.step / span
        means.append(mean)
        shares.append(np.minimum(share, 1 - covered))
        covered += shares[-1]
    if not means:
        return np.full(count, np.nan)
    periods = np.tile(np.arange(count), len(means))
    merged, _ = period_means(
        periods, np.concatenate(means), count, key == "wd", np.concatenate(shares)
    )
    return np.where(covered >= min_share, merged, np.nan)
