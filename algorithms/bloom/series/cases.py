"""What is known of each station when a warning is issued, and what then happened."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...periods import period_code, period_numbers, period_starts
from .event import PERIODS, Event
from .records import PeriodRecords

MIN_VALUES = 10  # an input with fewer is not used
# Added before taking the logarithm, as a share of the threshold: differences far below the
# threshold are mostly noise near the detection limit, and say little about a bloom.
LOG_OFFSET = 0.2


@dataclass(frozen=True)
class PeriodCases:
    """A row for each station and period of the records, in order of time."""

    station: np.ndarray
    reach: np.ndarray
    issued: np.ndarray  # the number of the period
    valid: np.ndarray  # the number of the period warned of
    start: np.ndarray  # its first day
    measured: pd.DataFrame  # the predictors, by key
    # The target in the period, and its last sample there. At lead 0 they give the outcome away.
    target: np.ndarray
    last_sample: np.ndarray
    latest: np.ndarray  # the target in the last period that may be read
    outcome: np.ndarray  # the target in the period warned of

    def __len__(self) -> int:
        return len(self.valid)

    def __getitem__(self, rows: np.ndarray) -> "PeriodCases":
        arrays = {name: part[rows] for name, part in vars(self).items() if name != "measured"}
        return PeriodCases(measured=self.measured.iloc[rows], **arrays)

    @property
    def inputs(self) -> np.ndarray:
        """The predictors, then the latest target."""
        return np.asarray(np.c_[self.measured.to_numpy(float), self.latest])

    @property
    def labelled(self) -> np.ndarray:
        """Which rows can be learned from: those with an outcome and some input."""
        return np.asarray(np.isfinite(self.outcome) & np.isfinite(self.inputs).any(1))

    def until(self, period: int) -> "PeriodCases":
        """The cases as they were known at the end of a period."""
        known = replace(self, outcome=np.where(self.valid <= period, self.outcome, np.nan))
        return known[self.issued <= period]


def make_cases(records: PeriodRecords, target: str, event: Event) -> PeriodCases:
    values = records.values
    stations, issued = (values.index.get_level_values(k).to_numpy() for k in (0, 1))
    cases = PeriodCases(
        stations,
        records.reach.to_numpy(object),
        issued,
        issued + event.lead,
        period_starts(issued + event.lead, event.period).to_numpy(),
        values.drop(columns=target),
        values[target].to_numpy(),
        records.last_sample.to_numpy(),
        shifted(values[target], -event.lag),
        shifted(values[target], event.lead),
    )
    return cases[np.argsort(issued, kind="stable")]


def shifted(values: pd.Series, periods: int) -> np.ndarray:
    """Each row's value at the same station, this many periods later by the calendar."""
    index = values.index
    stations, numbers = index.codes[0].astype(np.int64), index.levels[1].to_numpy()[index.codes[1]]
    keys = (stations << 32) + numbers  # far quicker to look up than pairs
    return np.asarray(np.append(values, np.nan)[pd.Index(keys).get_indexer(keys + periods)])


def validity(numbers: np.ndarray, period: str) -> dict[str, pd.DatetimeIndex]:
    """The fields that date a layer: each period's first day, and the first day after it."""
    return {
        "valid_for": period_starts(numbers, period),
        "valid_end": period_starts(numbers + 1, period),
    }


def period_codes(starts: pd.Series | pd.Index, period: str) -> list[str]:
    return [period_code(number, period) for number in period_numbers(starts, period)]


def harmonics(numbers: np.ndarray, period: str, count: int) -> np.ndarray:
    """The season at the middle of each period: `count` sines, then as many cosines."""
    rows, distinct = pd.factorize(numbers)
    day = period_starts(distinct, period).dayofyear.to_numpy() + PERIODS[period].days / 2
    angles = 2 * np.pi * day[:, None] / 365.25 * np.arange(1, count + 1)
    return np.asarray(np.c_[np.sin(angles), np.cos(angles)][rows])


def level(values: np.ndarray, threshold: float) -> np.ndarray:
    """The target on a logarithmic scale that is 0 at the threshold."""
    return np.asarray(np.log((np.maximum(values, 0) / threshold + LOG_OFFSET) / (1 + LOG_OFFSET)))


def value_at(levels: np.ndarray, threshold: float) -> np.ndarray:
    """The inverse of `level`."""
    return np.asarray(threshold * np.maximum((1 + LOG_OFFSET) * np.exp(levels) - LOG_OFFSET, 0))


def is_usable(columns: np.ndarray) -> np.ndarray:
    """Whether each column has enough values, and varies by more than rounding."""
    low = np.fmin.reduce(columns, initial=np.inf)
    high = np.fmax.reduce(columns, initial=-np.inf)
    return np.asarray((np.isfinite(columns).sum(0) >= MIN_VALUES) & (high - low > 1e-9 * abs(high)))
