"""A forecast's 80% interval and its chance of passing a limit, from held-out errors."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..series.hours import TARGET, Hours, Roles
from .boosting import Boosted
from .published import Cart

Predictor = Boosted | Cart
TAILS = (0.1, 0.9)  # the chances of lying below the interval's two bounds
# The shape of the errors is their quantiles at these chances, with the bounds at -1 and 1.
LOGISTIC_SHAPE = np.linspace(-3.2, 3.2, 33)
CHANCES = 1 / (1 + 9.0**-LOGISTIC_SHAPE)
# The interval follows the errors of this many hours, beside which the held-out ones count as these.
RECENT_HOURS, PRIOR_HOURS = 28 * 24, 72
MIN_STRETCH, MAX_STRETCH = 0.25, 4


class ForecastBasis(IntEnum):
    """Which inputs a forecast had. Each case has an interval of its own."""

    FULL = 0
    USUAL_TRAFFIC = 1  # from the hour-of-week profile
    WEATHER_ONLY = 2  # no fresh concentrations


def basis_of(predictor: Predictor, hours: Hours, roles: Roles) -> np.ndarray:
    uncounted = np.isnan(hours.values["traffic"]) if "traffic" in roles.known else False
    basis = np.where(uncounted, ForecastBasis.USUAL_TRAFFIC, ForecastBasis.FULL)
    return np.where(predictor.has_fresh_readings(hours), basis, ForecastBasis.WEATHER_ONLY)


def withheld(basis: ForecastBasis, roles: Roles) -> tuple[str, ...]:
    """The variables that a forecast on this basis lacks."""
    traffic = ("traffic",) if "traffic" in roles.known else ()
    if basis == ForecastBasis.WEATHER_ONLY:
        return (*traffic, TARGET, *roles.pollutants)
    return traffic if basis == ForecastBasis.USUAL_TRAFFIC else ()


def limits_of(errors: np.ndarray) -> np.ndarray:
    """Split conformal limits for each basis, from scaled errors as hours x bases.

    The limits always hold the forecast, and fewer inputs never narrow them.
    """
    reach = np.maximum(np.quantile(errors, TAILS, axis=0).T * [-1, 1], 0)
    widths = reach.sum(axis=1, keepdims=True) + 1e-12
    return np.asarray(reach * [-1, 1] * np.maximum(widths[0] / widths, 1))


def saved_limits(spans: Sequence[np.ndarray], lead: int) -> np.ndarray:
    """The limits from the scaled errors of several held-out spans.

    At a lead of 0 no past reading corrects a drift, so a span's errors lean one way together, and
    pooled quantiles would be too narrow for the next span. Each side then takes its widest limit.
    """
    if lead:
        return limits_of(np.concatenate(spans))
    return np.asarray(np.abs([limits_of(errors) for errors in spans]).max(axis=0) * [-1, 1])


def stretch(errors: np.ndarray, limits: np.ndarray, lag: int) -> np.ndarray:
    """For consecutive hours, the factor with which the limits would have held four in five lately.

    `errors` are scaled, and NaN where the model has learned from the hour. Each forecast knows
    those up to `lag` hours before it.
    """
    reach = np.abs(np.where(errors < 0, *limits.T))
    recent = pd.Series(np.abs(errors) / (reach + 1e-12)).shift(lag).rolling(RECENT_HOURS, 0)
    needed = recent.quantile(TAILS[1] - TAILS[0]).clip(MIN_STRETCH, MAX_STRETCH).fillna(1)
    count = recent.count()
    return np.asarray((count * needed + PRIOR_HOURS) / (count + PRIOR_HOURS))


def with_interval(roots: np.ndarray, spreads: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Rows of the forecast and its lower and upper bounds."""
    return np.column_stack([roots, np.maximum(roots[:, None] + spreads[:, None] * limits, 0)]) ** 2


def shape_of(errors: np.ndarray) -> np.ndarray:
    """The errors' own shape, blended with the logistic where too few lie so far out to tell."""
    centred = errors - np.median(errors)
    low, high = np.abs(np.quantile(centred, TAILS)) + 1e-12
    shape = np.quantile(centred, CHANCES) / np.where(CHANCES < 0.5, low, high)
    beyond = len(errors) * np.minimum(CHANCES, 1 - CHANCES)
    return np.sort((beyond * shape + 10 * LOGISTIC_SHAPE) / (beyond + 10))


def chance_above(limits: ArrayLike, bounds: ArrayLike, shape: np.ndarray) -> np.ndarray:
    """For rows from `with_interval`. It is 50% at the forecast, and 10% at the upper bound."""
    forecast, low, high = np.sqrt(np.asarray(bounds, float)).T
    distance = np.sqrt(limits) - forecast
    reach = np.where(distance < 0, forecast - low, high - forecast)
    return np.asarray(1 - np.interp(distance / (reach + 1e-12), shape, CHANCES, 0, 1)).round(3)
