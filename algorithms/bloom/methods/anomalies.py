"""The features of the recommended model: how each input departs from what is usual there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ...learning.scaling import Scaler, log_offset, logged
from ..series.cases import MIN_VALUES, PeriodCases, harmonics, level
from ..series.event import PERIODS, Event

Z_LIMIT = 3.5  # one wild reading must not decide a warning
HALF_LIVES = 91, 730  # days
PERSISTENCE = 0.3  # the share of a recent anomaly that lasts, until the record shows otherwise


@dataclass(frozen=True)
class Feature:
    values: np.ndarray
    source: str  # a predictor's key, or one of the three below
    weight: float = 1  # scales its z-score: the lower it is, the more the ridge shrinks it
    prior: float = 0  # the coefficient that it is shrunk towards


OWN_ALGAE, ALL_ALGAE, SEASON = "<own algae>", "<all algae>", "<season>"  # unlike any header


@dataclass(frozen=True)
class Transform:
    """From the predictors and the target to z-scores, of logarithms where that lessens skew."""

    offsets: np.ndarray  # added to each predictor before its logarithm; NaN where none is taken
    scaler: Scaler

    def __call__(self, cases: PeriodCases, event: Event) -> np.ndarray:
        return self.scaler.transform(logarithms(cases, self.offsets, event))

    def target_score(self, values: np.ndarray, event: Event) -> np.ndarray:
        centre, spread = self.scaler.centre[-1], self.scaler.spread[-1]
        return np.asarray((level(values, event.threshold) - centre) / spread)

    def target_level(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self.scaler.centre[-1] + scores * self.scaler.spread[-1])


def logarithms(cases: PeriodCases, offsets: np.ndarray, event: Event) -> np.ndarray:
    measured = logged(cases.measured.to_numpy(float), offsets)
    return np.asarray(np.c_[measured, level(cases.target, event.threshold)])


def predictor_offset(values: np.ndarray) -> float:
    """What to add before taking the logarithm, or NaN if that would not lessen the skew."""
    values = values[np.isfinite(values)]
    if (values > 0).sum() < MIN_VALUES or values.min() < 0:
        return np.nan
    return log_offset(values, float(np.quantile(values[values > 0], 0.05)))


def features(
    cases: PeriodCases, event: Event, transform: Transform, usual: np.ndarray, coming: np.ndarray
) -> list[Feature]:
    """`usual` is each input's climatology now, and `coming` the target's when it is warned of."""
    scores = transform(cases, event)
    anomalies = scores - usual
    half_lives = _half_lives(event.period)

    def history(groups: np.ndarray, values: np.ndarray, half_lives: list[int]) -> np.ndarray:
        return recent_means(groups, cases.issued, values, half_lives, event.lag)

    stations = pd.factorize(cases.station)[0]
    own = history(stations, anomalies[:, -1], half_lives)
    lake = history(cases.reach, anomalies[:, -1], half_lives[:1])
    [trend] = history(
        stations, transform.target_score(cases.last_sample, event) - scores[:, -1], []
    )
    found = [
        Feature(own[0], OWN_ALGAE),
        Feature(own[1], OWN_ALGAE, prior=PERSISTENCE),
        *(Feature(values, OWN_ALGAE) for values in (*own[2:], trend)),
        *(Feature(values * coming, OWN_ALGAE, 0.5) for values in own[:2]),  # by the season ahead
        *(Feature(values, ALL_ALGAE) for values in lake),
        Feature(coming, SEASON),
        *(Feature(values, SEASON, 2) for values in harmonics(cases.valid, event.period, 2).T),
    ]
    for column, key in enumerate(cases.measured):
        square = scores[:, column].clip(-Z_LIMIT, Z_LIMIT) ** 2  # algae may have an optimum
        found += [Feature(anomalies[:, column], key), Feature(square, key, 0.6)]
    return found


def feature_count(predictors: int, period: str) -> int:
    return 11 + len(_half_lives(period)) + 2 * predictors


def _half_lives(period: str) -> list[int]:
    """In periods."""
    return sorted({3, *(round(days / PERIODS[period].days) for days in HALF_LIVES)})


def recent_means(
    groups: np.ndarray, numbers: np.ndarray, values: np.ndarray, half_lives: list[int], lag: int
) -> np.ndarray:
    """For each row, its group's mean `lag` periods earlier, then its decaying means until then.

    The decaying means fall to zero, which is the usual state, where there are few recent values.
    """
    # The groups' series are laid end to end, each from its first period to its last.
    codes, distinct = pd.factorize(groups)
    first, last = (np.full(len(distinct), n) for n in (np.iinfo(int).max, np.iinfo(int).min))
    np.minimum.at(first, codes, numbers)
    np.maximum.at(last, codes, numbers)
    lengths, steps = last - first + 2 + lag, numbers - first[codes] + 1
    before = (np.cumsum(lengths) - lengths)[codes]  # an empty place ahead of each series
    places = before + steps
    counts = np.bincount(places + lag, np.isfinite(values), 1)
    series = np.bincount(places + lag, np.nan_to_num(values), 1) / np.maximum(counts, 1)
    means = [np.where(counts, series, np.nan)[places]]
    for half_life in half_lives:
        decay = 0.5 ** (1 / half_life)
        sums = lfilter([1], [1, -decay], [series, counts > 0])
        total, weight = sums[:, places] - sums[:, before] * decay**steps  # less the groups before
        means.append(total / (weight + half_life / 6))
    return np.array(means)
