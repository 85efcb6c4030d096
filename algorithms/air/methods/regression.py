"""What a station usually reads, given the calendar, the weather and the traffic.

A ridge regression on smooth functions of wind and time. Trees would need years of data to
approximate such a surface in steps, so the boosted trees start from it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...learning.scaling import Scaler
from ...periods import WEEK_HOURS
from ..series.clock import YEAR_HOURS, ewma, harmonics, shifted, time_of_day
from ..series.hours import TARGET, Hours, Roles
from ..series.workdays import FAR, LONG_BREAK
from .weather import HALF_LIVES, WeatherHistory, history_width

MIN_PENALTY, PENALTY_PER_VARIANCE = 2.0, 400.0
HISTORY_STRENGTH = 0.14  # the weather's history changes slowly, so it is penalised more
FOLDS, FORTNIGHT = 6, 2 * WEEK_HOURS
BLOCK = 2048  # hours of the design matrix at a time
# Wind vectors, in units of the station's mean speed, around which the response is smooth.
_RINGS = ((0.0, 1), (0.4, 8), (0.9, 12), (1.7, 12))
_KNOTS = np.concatenate([r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in _RINGS])
_WIDTHS = 0.2 + 0.15 * np.abs(_KNOTS)
# -|wind - knot|² / (2 width²), multiplied out, so that one matrix product gives it for every knot.
_EXPONENTS = np.array(
    [np.ones(len(_KNOTS)), -2 * _KNOTS.real, -2 * _KNOTS.imag, np.abs(_KNOTS) ** 2]
)
_EXPONENTS /= -2 * _WIDTHS**2


def root(values: np.ndarray) -> np.ndarray:
    """A signed square root, which evens out errors that grow with the concentration."""
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def wind_of(hours: Hours, roles: Roles, mean_speed: float) -> np.ndarray:
    """Each hour's wind as a complex number, in units of the mean speed."""
    ones = np.ones(len(hours))
    speed = hours.values["ws"] / mean_speed if "ws" in roles.known else ones
    direction = np.nan_to_num(hours.values["wd"]) if "wd" in roles.known else 0 * ones
    wind = speed * np.exp(1j * np.radians(direction))
    return np.where(hours.with_weather(roles), wind, complex(np.nan, np.nan))


def earlier_wind(wind: np.ndarray, lag: int) -> np.ndarray:
    """Where that hour has none, the present wind stands in."""
    before = shifted(wind.real, lag) + 1j * shifted(wind.imag, lag)
    return np.where(np.isnan(before), wind, before)


def recent_wind(wind: np.ndarray, half_life: float) -> np.ndarray:
    east, north = (ewma(part, half_life, 1e-9) for part in (wind.real, wind.imag))
    return np.asarray(east + 1j * north)


@dataclass(frozen=True)
class Conditions:
    """What is known at each hour itself."""

    hours: Hours
    roles: Roles
    wind: np.ndarray  # NaN for hours without their weather
    scores: np.ndarray  # the z-scores of the present variables, with the usual ones in gaps
    departures: np.ndarray  # of those from the usual ones for the hour of the week
    weather: WeatherHistory


@dataclass(frozen=True)
class TermBlock:
    """The terms of some hours, as terms x hours: the wind's basis times its factors, and others."""

    rows: np.ndarray
    winds: np.ndarray
    by_wind: np.ndarray
    others: np.ndarray

    def matrix(self) -> np.ndarray:
        winds, by_wind = self.winds.astype(np.float32), self.by_wind.astype(np.float32)
        winds[winds < 1e-9] = 0  # their products would be subnormal, which is many times slower
        return np.concatenate([_products(winds, by_wind), self.others], dtype=np.float32)

    def times(self, weights: np.ndarray) -> np.ndarray:
        crossed, plain = np.split(weights, [len(_KNOTS) * len(self.by_wind)])
        by_factor = crossed.reshape(-1, len(_KNOTS)) @ self.winds
        return np.asarray((by_factor * self.by_wind).sum(axis=0) + plain @ self.others)


@dataclass(frozen=True)
class StationRegression:
    """All concentrations here are square roots, in units of the station's mean."""

    means: np.ndarray  # of the target, of the wind speed, and of the regression's absolute errors
    profile: np.ndarray  # of the target, for each hour of the week
    usual: np.ndarray  # hours of the week x present variables, in their own units
    ranges: np.ndarray  # (mean, deviation, low, high) x present and past variables, as roots
    weights: np.ndarray
    seasonal: bool  # whether the station was seen through a whole year

    def target(self, hours: Hours) -> np.ndarray:
        return root(hours.values[TARGET] / self.means[0])

    def scores(self, values: np.ndarray, first: int = 0) -> np.ndarray:
        """Z-scores, held to the training range, of the variables from the `first` on."""
        mean, deviation, low, high = self.ranges[:, first : first + values.shape[1]]
        return np.asarray((root(values).clip(low, high) - mean) / deviation)

    def conditions(self, hours: Hours, roles: Roles) -> Conditions:
        values, usual = columns(hours, roles.present), self.usual[hours.week_hours]
        scores = self.scores(np.where(np.isnan(values), usual, values))
        wind = wind_of(hours, roles, self.means[1])
        weather = WeatherHistory(hours, roles, scores, wind)
        return Conditions(hours, roles, wind, scores, scores - self.scores(usual), weather)

    def expected(self, conditions: Conditions) -> np.ndarray:
        """NaN for hours without their weather."""
        blocks = self.design(conditions, np.flatnonzero(~np.isnan(conditions.wind)))
        return self.evaluated(conditions.hours, ((block, self.weights) for block in blocks))

    def evaluated(self, hours: Hours, blocks: Iterable[tuple[TermBlock, np.ndarray]]) -> np.ndarray:
        """The regression at the hours of these blocks, each with its own weights."""
        result = np.full(len(hours), np.nan)
        for block, weights in blocks:
            result[block.rows] = block.times(weights)
        return np.asarray(np.maximum(result + self.profile[hours.week_hours], 0.05))

    def design(self, conditions: Conditions, chosen: np.ndarray) -> Iterator[TermBlock]:
        hours, roles, wind = conditions.hours, conditions.roles, conditions.wind
        winds = wind, earlier_wind(wind, 1), recent_wind(wind, 2.5)
        busy = (self.profile / max(self.profile.mean(), 1e-9))[None, hours.week_hours]
        # Traffic and fellow pollutants act directly, so they are penalised less.
        strength = [1 / 3 if key in roles.weather else 1 for key in roles.present]
        is_traffic = np.array([key == "traffic" for key in roles.present], bool)
        for rows in np.split(chosen, range(BLOCK, len(chosen), BLOCK)):
            now, before, recent = (_wind_basis(wind[rows]) for wind in winds)
            time = hours.numbers[rows]
            day, year = time_of_day(time), harmonics(time, YEAR_HOURS) * self.seasonal
            load, others = busy[:, rows], (conditions.departures[rows] * strength).T
            emission = [np.ones_like(load), 3 * (load - 1), others[is_traffic]]
            by_wind = np.vstack([*emission, year / 2, day[:2] / 2])
            crossed = [_products(day, year), _products(others, day[:2])]
            plain = [load * before, load * recent, load, day, year, others, others * load]
            history = [HISTORY_STRENGTH * band.T for band in conditions.weather.bands(rows)]
            holidays = holiday_terms(hours.day_kinds[rows], time).T * load
            yield TermBlock(rows, now, by_wind, np.vstack([*crossed, *plain, *history, holidays]))


def weight_count(roles: Roles) -> int:
    by_wind = (8 + ("traffic" in roles.known)) * len(_KNOTS)
    return by_wind + 15 + 4 * len(roles.present) + added_weights(roles)


def added_weights(roles: Roles) -> int:
    """Those of the weather's history and of the holidays. They come last: format 1 has none."""
    return (len(HALF_LIVES) + 1) * history_width(roles) + 4


def holiday_terms(day_kinds: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Beyond a Sunday's. Cities empty for weeks around the long break of the winter."""
    _, length, distance = day_kinds.T
    is_long, is_winter = length >= LONG_BREAK, (hours + 15 * 24) % YEAR_HOURS < 80 * 24
    nearness = np.exp(-(((distance - 3) / 6) ** 2)) * (distance < FAR)
    return np.column_stack([length > 0, is_long, is_long * is_winter, nearness * is_winter]) / 2


def fit_regression(
    hours: Hours, roles: Roles, training: np.ndarray
) -> tuple[StationRegression, Conditions, np.ndarray]:
    """From the hours at these positions alone. Also returns their conditions, and what is expected.

    Each fortnight is expected by weights that were fitted without it. The errors from which the
    next stage learns are thus as large and as lasting as those of a forecast.
    """
    regression = _unweighted(hours, roles, training)
    conditions, size = regression.conditions(hours, roles), len(regression.weights)
    departures = regression.target(hours) - regression.profile[hours.week_hours]
    residuals = np.full(len(hours), np.nan, np.float32)
    residuals[training] = departures[training]
    rows = np.flatnonzero(~np.isnan(conditions.wind))
    fold_of = np.searchsorted(training, rows) // min(FORTNIGHT, len(training) // FOLDS) % FOLDS
    folds = [list(regression.design(conditions, rows[fold_of == k])) for k in range(FOLDS)]
    grams, moments = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
    for fold, blocks in enumerate(folds):
        for block in blocks:
            design, wanted = block.matrix(), residuals[block.rows]
            design[:, np.isnan(wanted)] = 0
            grams[fold] += design @ design.T
            moments[fold] += design @ np.nan_to_num(wanted)
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)
    variance, total = 0.0, departures[training] @ departures[training]
    for _ in range(2):  # the noisier the first fit shows the station to be, the higher the penalty
        penalised = gram + max(MIN_PENALTY, PENALTY_PER_VARIANCE * variance) * np.eye(size)
        regression.weights[:] = np.linalg.solve(penalised, moment)
        variance = (total - regression.weights @ moment) / len(training)
    regression.means[2] = 0.8 * np.sqrt(max(variance, 1e-12))  # as for normal errors
    held_out = np.linalg.solve(penalised - grams, (moment - moments)[..., None])[..., 0]
    weighted = ((block, held_out[fold]) for fold in range(FOLDS) for block in folds[fold])
    return regression, conditions, regression.evaluated(hours, weighted)


def _unweighted(hours: Hours, roles: Roles, training: np.ndarray) -> StationRegression:
    """The means, profiles and ranges of the training hours, with weights of 0."""
    week = hours.week_hours[training]
    speed = hours.values["ws"][training].mean() if "ws" in roles.known else 1.0
    means = np.maximum([hours.values[TARGET][training].mean(), speed, 1], 1e-9)
    target = root(hours.values[TARGET] / means[0])
    values = columns(hours, roles.present + roles.past)[training]
    values[:, np.isnan(values).all(axis=0)] = 0  # an instrument that this station lacks
    present = pd.DataFrame(values[:, : len(roles.present)])
    usual = present.groupby(week).mean().reindex(range(WEEK_HOURS)).to_numpy()
    usual = np.where(np.isnan(usual), present.mean(), usual)
    roots = root(values)
    scaler = Scaler.standard(roots)
    ranges = np.array([scaler.centre, scaler.spread, np.nanmin(roots, 0), np.nanmax(roots, 0)])
    # Fewer months than all twelve would pass off a trend as the season.
    seasonal = len(np.unique(hours.numbers[training] % YEAR_HOURS // 731)) == 12
    profile, weights = _profile(week, target[training]), np.zeros(weight_count(roles))
    return StationRegression(means, profile, usual, ranges, weights, seasonal)


def columns(hours: Hours, keys: tuple[str, ...]) -> np.ndarray:
    return np.array([hours.values[key] for key in keys]).reshape(len(keys), len(hours)).T


def _profile(week: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Means by hour of the week, shrunk towards those by hour of working days or weekends."""
    every = np.arange(WEEK_HOURS)
    profile = np.full(WEEK_HOURS, values.mean())
    for kinds, prior in ((every % 24, 1), (every % 24 + 24 * (every >= 120), 4), (every, 8)):
        sums = np.bincount(kinds[week], values - profile[week], WEEK_HOURS)
        profile += (sums / (np.bincount(kinds[week], minlength=WEEK_HOURS) + prior))[kinds]
    return profile


def _wind_basis(wind: np.ndarray) -> np.ndarray:
    """Normalised radial basis functions of the wind. Gales are capped at three mean speeds."""
    wind = wind / np.maximum(np.abs(wind) / 3, 1)
    terms = np.array([np.abs(wind) ** 2, wind.real, wind.imag, np.ones(len(wind))])
    basis = np.exp(_EXPONENTS.T @ terms)
    basis *= 1 / basis.sum(axis=0)
    return np.asarray(basis)


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shape = len(first) * len(second), first.shape[1]
    return np.asarray((second[:, None] * first[None]).reshape(shape))
