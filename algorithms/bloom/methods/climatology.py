"""Each station's usual course through the year, from which anomalies are measured."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...periods import period_starts
from ..series.cases import harmonics
from ..series.event import PERIODS

HARMONICS = 4
TERMS = 1 + 2 * HARMONICS
YEAR_FOLDS = 4
_ORDERS = np.tile(np.arange(1, HARMONICS + 1), 2)
# Ridge penalties, in months of data, on the mean and then on each sine and cosine.
COMMON_PENALTIES = np.r_[0.01, 0.5 * _ORDERS**2]
STATION_PENALTIES = np.r_[8, 25 * _ORDERS]  # on a station's departure from the common course


@dataclass(frozen=True)
class Climatology:
    stations: list[str]
    # Stations x columns x TERMS. An extra last row, the common course, serves any other station.
    coefficients: np.ndarray

    def at(self, stations: np.ndarray, numbers: np.ndarray, period: str) -> np.ndarray:
        """Rows x columns: what is usual at each row's station in its period."""
        rows = pd.Index(self.stations).get_indexer(stations)
        return _course(self.coefficients, rows, numbers, period)


def from_other_years(
    partial: list[Climatology], stations: np.ndarray, numbers: np.ndarray, period: str
) -> np.ndarray:
    """What is usual, by the climatology without each row's fold of years.

    One that had seen a case would make its anomaly look too small.
    """
    rows = pd.Index(partial[0].stations).get_indexer(stations)
    rows += year_folds(numbers, period) * len(partial[0].coefficients)
    return _course(np.concatenate([each.coefficients for each in partial]), rows, numbers, period)


def _course(
    coefficients: np.ndarray, rows: np.ndarray, numbers: np.ndarray, period: str
) -> np.ndarray:
    terms, columns = _terms(numbers, period), coefficients.swapaxes(0, 1)
    return np.transpose([np.einsum("rk,rk->r", each[rows], terms) for each in columns])


def year_folds(numbers: np.ndarray, period: str) -> np.ndarray:
    return np.asarray(period_starts(numbers, period).year % YEAR_FOLDS)


def fit_climatologies(
    values: np.ndarray, stations: np.ndarray, numbers: np.ndarray, period: str
) -> list[Climatology]:
    """One without each fold of years, and then one from all years. `values` are centred."""
    days = PERIODS[period].days
    terms, known = _terms(numbers, period), np.isfinite(values)
    if np.ptp(numbers) * days <= 365:  # within a year, the season cannot be told from a trend
        terms[:, 1:] = 0
    codes, names = pd.factorize(stations, sort=True)
    # The normal equations of each fold, station and column.
    grams = np.zeros((YEAR_FOLDS, len(names), values.shape[1], TERMS, TERMS))
    moments = np.zeros(grams.shape[:-1])
    cells = year_folds(numbers, period) * len(names) + codes
    weighted, values = terms * days / 31, np.nan_to_num(values)
    for cell, rows in pd.Series(cells).groupby(cells).indices.items():
        place = divmod(cell, len(names))
        grams[place] = (known[rows].T[:, None] * weighted[rows].T) @ terms[rows]
        moments[place] = values[rows].T @ weighted[rows]
    gram, moment = grams.sum(0), moments.sum(0)
    solved = [*map(_solve, gram - grams, moment - moments), _solve(gram, moment)]
    return [Climatology(list(names), coefficients) for coefficients in solved]


def _solve(grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
    moments = moments[..., None]
    common = np.linalg.solve(grams.sum(0) + np.diag(COMMON_PENALTIES), moments.sum(0))
    own = np.linalg.solve(grams + np.diag(STATION_PENALTIES), moments - grams @ common)
    return np.asarray(np.r_[common + own, common[None]][..., 0])


def _terms(numbers: np.ndarray, period: str) -> np.ndarray:
    return np.asarray(np.c_[np.ones(len(numbers)), harmonics(numbers, period, HARMONICS)])
