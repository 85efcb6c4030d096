"""What the boosted trees and the network read of each hour.

The order of the columns is part of the model file. Trees of format 1 read only the first ones, so
new columns go at the end.
"""

from dataclasses import dataclass

import numpy as np

from ...learning.scaling import Scaler
from ...periods import WEEK_HOURS
from ..series.clock import YEAR_HOURS, ewma, shifted, time_of_day
from ..series.hours import TARGET, Roles
from .regression import FORTNIGHT, Conditions, StationRegression, columns, earlier_wind, recent_wind
from .weather import history_width, mixing

MAX_SCORE = 4  # standard deviations
BLOCK = 500  # hours, which stay in the processor's cache while they are transposed


@dataclass(frozen=True)
class Predictors:
    """For some hours of a station. Concentrations are square roots, in units of its mean."""

    level: np.ndarray  # how high the station has run lately
    base: np.ndarray  # the regression's forecast at that level
    last_residual: np.ndarray  # of the base, at the issue time
    volatility: np.ndarray  # the size of the recent residuals, shrunk to that of the training
    columns: np.ndarray  # predictors x hours


@dataclass(frozen=True)
class Encoding:
    """The predictors as smooth models need them: as z-scores, which never extrapolate."""

    ranges: np.ndarray  # (mean, deviation, lowest score, highest score) x predictors
    stations: int

    @classmethod
    def of(cls, columns: np.ndarray, stations: int) -> "Encoding":
        scaler = Scaler.standard(columns.T)
        # A constant that differs by rounding alone must not be blown up.
        scaler = Scaler(scaler.centre, np.maximum(scaler.spread, 1e-6))
        ends = scaler.transform(np.array([columns.min(axis=1), columns.max(axis=1)]))
        ends = ends.clip(-MAX_SCORE, MAX_SCORE)
        return cls(np.array([scaler.centre, scaler.spread, *ends]), stations)

    @property
    def width(self) -> int:
        return int(self.ranges.shape[1] + 4 + self.stations)

    def rows(self, columns: np.ndarray) -> np.ndarray:
        """Hours x inputs: the scores, the time of day as harmonics, and a flag for each station."""
        rows = np.empty((columns.shape[1], self.width), np.float32)
        mean, deviation, low, high = self.ranges.astype(np.float32)[..., None]
        for first in range(0, len(rows), BLOCK):
            part = columns[:, first : first + BLOCK].astype(np.float32)
            station, hour = part[:2].astype(int)
            scores = ((part - mean) / deviation).clip(low, high)
            flags = 2 * (station == np.arange(self.stations)[:, None])
            inputs = np.concatenate([scores, time_of_day(hour), flags], dtype=np.float32)
            rows[first : first + BLOCK] = inputs.T
        return rows


def predictor_count(roles: Roles) -> int:
    history = 18 + 2 * len(roles.past) if roles.lead else 0
    return 42 + 3 * len(roles.present) + 6 * history_width(roles) + history


def predictors_of(
    conditions: Conditions,
    base: np.ndarray,
    rows: np.ndarray,
    regression: StationRegression,
    station: int,
) -> Predictors:
    """`base` is what the regression expects at each hour."""
    hours, roles = conditions.hours, conditions.roles
    wind, scores = conditions.wind, conditions.scores
    level = volatility = np.ones(len(hours))
    last_residual = np.zeros(len(hours))
    history: list[np.ndarray] = []
    latest: list[np.ndarray] = []
    if roles.lead:
        past = _Past(conditions, regression, base)
        level, base = past.level, past.base
        volatility, last_residual = past.volatility(), past.last_residual()
        history, latest = past.history(), past.latest()
    week, speed = hours.week_hours, np.abs(wind)
    table = [
        *(np.full(len(hours), station), week % 24, week // 24, regression.profile[week], base),
        hours.numbers % YEAR_HOURS // 24 * regression.seasonal,
        *(np.angle(wind), np.sin(np.angle(wind)), np.cos(np.angle(wind))),
    ]
    for earlier in (wind, earlier_wind(wind, 1), earlier_wind(wind, 2)):
        table += [np.abs(earlier), earlier.real, earlier.imag]
    for half_life in (2.5, 9):
        recent = recent_wind(wind, half_life)
        table += [ewma(speed, half_life, 1e-9), recent.real, recent.imag]
    table += [*scores.T, *conditions.departures.T, *(scores - ewma(scores, 6, 1e-9)).T, *history]
    table += [column for part in conditions.weather.predictors() for column in part.T]
    table += [base - ewma(base, 6, 1e-9), ewma(base, 12, 1e-9), conditions.weather.depression]
    table += [*hours.day_kinds[:, 1:].T, *mixing(hours, wind), *latest]
    volatility = volatility * regression.means[2]
    chosen = np.array([column[rows] for column in table])
    return Predictors(level[rows], base[rows], last_residual[rows], volatility[rows], chosen)


class _Past:
    """The only place where concentrations enter a forecast: each passes through `issued`."""

    def __init__(
        self, conditions: Conditions, regression: StationRegression, expected: np.ndarray
    ) -> None:
        self.hours, self.roles, self.wind = conditions.hours, conditions.roles, conditions.wind
        self.regression, self.lag = regression, self.hours.lag(self.roles.lead)
        self.target = regression.target(self.hours)
        seen = np.where(np.isnan(self.target), np.nan, expected)
        drift = ewma(self.target - seen, FORTNIGHT, 24) / (1 + ewma(seen - 1, FORTNIGHT, 24))
        self.level = np.maximum(1 + self.issued(drift), 0.05)
        self.base = expected * self.level
        self.residuals = self.target - self.base

    def issued(self, values: np.ndarray) -> np.ndarray:
        """For each hour, what these were at its issue time."""
        return shifted(values, self.lag, 0.0)

    def volatility(self) -> np.ndarray:
        sizes = np.abs(self.residuals) / np.sqrt(self.base) / self.regression.means[2]
        is_fresh = self.hours.has_fresh_readings([TARGET], self.roles.lead)
        return np.asarray(1 + self.issued(ewma(sizes - 1, WEEK_HOURS, 24)) * is_fresh)

    def last_residual(self) -> np.ndarray:
        return self.issued(ewma(self.residuals, 0.3, 0.005))

    def every(self, period: int, half_life: float) -> np.ndarray:
        """The residuals at this hour of earlier days or weeks."""
        count = len(self.residuals)
        padded = np.append(self.residuals, np.full(-count % period, np.nan)).reshape(-1, period)
        means = ewma(padded, half_life, 1).ravel()[:count]
        return shifted(means, -(-self.lag // period) * period, 0.0)

    def history(self) -> list[np.ndarray]:
        issued, residuals, wind, roles = self.issued, self.residuals, self.wind, self.roles
        # A new source or a closed street shows only when the wind comes from its side.
        sectors = np.rint(np.nan_to_num(np.angle(wind)) * 4 / np.pi).astype(int) % 8
        by_sector = np.where(sectors[:, None] == np.arange(8), residuals[:, None], np.nan)
        own_sector = np.arange(len(wind)), sectors
        others = self.regression.scores(columns(self.hours, roles.past), len(roles.present))
        levels = np.column_stack([self.target - 1, others])
        unusual = levels - ewma(levels, 30 * 24, 24)
        return [
            *(issued(ewma(residuals, half_life, 0.2)) for half_life in (1, 6, 24, 96)),
            *(self.every(24, 14), self.every(WEEK_HOURS, 8)),
            *(issued(ewma(by_sector, half_life, 5))[own_sector] for half_life in (48, 672)),
            *(issued(ewma(part, 9, 0.2)) for part in (np.abs(wind) - 1, wind.real)),
            *(part for life in (0.5, 9) for part in issued(ewma(unusual, life, 0.05)).T),
        ]

    def latest(self) -> list[np.ndarray]:
        """How the last readings, and the base at their time, stand to the base now."""
        base_then = self.issued(ewma(self.base - 1, 0.3, 0.005)) + 1
        trend = self.last_residual() - shifted(self.last_residual(), 1, 0.0)
        means = [self.issued(ewma(self.target - 1, life, 0.005)) + 1 for life in (0.3, 1, 12)]
        return [self.last_residual(), trend, *(then - self.base for then in (base_then, *means))]
