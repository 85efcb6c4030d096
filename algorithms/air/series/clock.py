"""Times as whole seconds and hours, a record's time step, and averages over periods."""

import numpy as np
from numpy.typing import ArrayLike

from ...compiled import kernel

MINUTE, HOUR, DAY = 60, 3600, 86_400
YEAR_HOURS = 8766
# Amounts per row, which add up over a period where other variables average.
AMOUNTS = ("traffic", "rain")


def seconds_of(times: ArrayLike) -> np.ndarray:
    return np.asarray(times, "datetime64[s]").astype(np.int64)


def times_of(seconds: ArrayLike) -> np.ndarray:
    return np.asarray(seconds, np.int64).astype("datetime64[s]").astype("datetime64[ns]")


def step_of(seconds: np.ndarray) -> int:
    """The commonest interval between rising times, or an hour if there is only one time."""
    gaps = np.diff(seconds)
    # Loggers stamp their rows a second or two early or late.
    gaps = np.where(gaps > 45, np.rint(gaps / MINUTE).astype(np.int64) * MINUTE, gaps)
    sizes, counts = np.unique(gaps[gaps > 0], return_counts=True)
    return int(sizes[counts.argmax()]) if len(sizes) else HOUR


def months_of(hours: ArrayLike) -> list[int]:
    """The months of the year, from 1, in which these hours lie."""
    months = np.asarray(hours, "datetime64[h]").astype("datetime64[M]").astype(np.int64)
    return list(np.unique(months % 12 + 1).tolist())


def period_means(
    periods: np.ndarray,
    values: np.ndarray,
    count: int,
    circular: bool = False,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the values in each of `count` periods, and the weight (number) behind it.

    Degrees are averaged as unit vectors, so that 350 and 10 give north.
    """
    found = ~np.isnan(values)
    periods, values = periods[found], values[found]
    weights = np.ones(len(values)) if weights is None else weights[found]
    totals = np.bincount(periods, weights, count)
    if circular:
        angles = np.radians(values)
        east, north = (np.bincount(periods, weights * f(angles), count) for f in (np.sin, np.cos))
        means = bearing(east, north)
    else:
        means = np.bincount(periods, weights * values, count) / np.where(totals > 0, totals, 1)
    return np.where(totals > 0, means, np.nan), totals


def bearing(east: np.ndarray, north: np.ndarray) -> np.ndarray:
    """Degrees from 0 up to 360. Rounding keeps north at 0 rather than at 359.999..."""
    return np.asarray(np.degrees(np.arctan2(east, north)).round(9) % 360)


def harmonics(hours: np.ndarray, period: int) -> np.ndarray:
    """The sine and the cosine of each hour, as two rows."""
    angles = 2 * np.pi * (hours % period) / period
    return np.array([np.sin(angles), np.cos(angles)])


def time_of_day(hours: np.ndarray) -> np.ndarray:
    """The harmonics of the day and of the half day, as four rows."""
    every = np.arange(24)
    return np.vstack([harmonics(every, 24), harmonics(every, 12)])[:, hours % 24]


def shifted(values: np.ndarray, lag: int, before: float = np.nan) -> np.ndarray:
    """For each row, the value of `lag` rows earlier."""
    result = np.full(values.shape, before)
    result[lag:] = values[: max(len(values) - lag, 0)]
    return result


def ewma(values: np.ndarray, half_life: float, prior: float) -> np.ndarray:
    """The exponentially weighted moving average down the first axis, passing over gaps.

    It is shrunk towards 0 by the weight of `prior` values, so that it fades when readings stop.
    """
    table = np.ascontiguousarray(values).reshape(len(values), values[0].size)
    return np.asarray(_ewma(table, 0.5 ** (1 / half_life), prior).reshape(values.shape))


@kernel
def _ewma(table: np.ndarray, decay: float, prior: float) -> np.ndarray:
    means = np.empty_like(table)
    totals, weights = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for row in range(len(table)):
        for column in range(table.shape[1]):
            found = not np.isnan(table[row, column])
            totals[column] = decay * totals[column] + (table[row, column] if found else 0.0)
            weights[column] = decay * weights[column] + found
            means[row, column] = totals[column] / (weights[column] + prior)
    return means
