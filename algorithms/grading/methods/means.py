"""Stations' means over periods, rounded and graded as 环办〔2011〕22号 asks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...i18n import tr
from ...periods import day_title
from ...standards.limits import INDICATORS
from ...standards.single_factor import single_factor
from ..periods import Span
from .assessment import assess
from .rounding import round_half_even

# A month with this many readings, and at least two a day, comes from an automatic station.
MIN_AUTOMATIC = 6


@dataclass(frozen=True)
class Means:
    """The frames share their rows: one for each station and period.

    `attributes` has station, span (a position in `spans`), lake, target (0 for none), n_samples,
    n_months, thin (too few days or months), and first and last (the times of its samples).
    """

    spans: tuple[Span, ...]
    attributes: pd.DataFrame
    values: pd.DataFrame  # not rounded
    floors: pd.DataFrame  # the same with results below a coarse detection limit at zero
    round_singles: bool = True  # otherwise a single sample keeps its own class

    @cached_property
    def rounded(self) -> pd.DataFrame:
        """The values as they are graded."""
        return self._as_graded(self.values)

    def _as_graded(self, means: pd.DataFrame) -> pd.DataFrame:
        rounded = pd.DataFrame(round_means(means), means.index)
        if not self.round_singles:
            rounded.loc[self.attributes["n_samples"] == 1] = means.round(9)
        return rounded

    @cached_property
    def results(self) -> pd.DataFrame:
        target = self.attributes["target"].to_numpy() if "target" in self.attributes else None
        floors = None if self.floors.empty else arrays(self._as_graded(self.floors))
        lake = self.attributes["lake"].to_numpy()
        return assess(arrays(self.rounded), lake, target, floors=floors)

    @cached_property
    def grades(self) -> np.ndarray:
        """The class of each row, 0 for none."""
        return single_factor(arrays(self.rounded), self.attributes["lake"].to_numpy()).astype(int)

    def rows_of(self, span: Span) -> np.ndarray:
        """The rows of one period that have a class."""
        position = self.spans.index(span) if span in self.spans else -1
        return np.flatnonzero((self.attributes["span"].to_numpy() == position) & (self.grades > 0))

    def stations_of(self, span: Span) -> pd.Series:
        """The stations of those rows."""
        return self.attributes["station"].iloc[self.rows_of(span)]

    def take(self, rows: np.ndarray, keep: np.ndarray) -> "Means":
        """These rows, with only the values that `keep` marks, and without floors."""
        attributes = self.attributes.iloc[rows].reset_index(drop=True)
        values = self.values.iloc[rows].reset_index(drop=True).where(keep)
        return replace(self, attributes=attributes, values=values, floors=pd.DataFrame())

    def title(self, span: Span) -> str:
        """The period's name and, where most stations cover only part of it, the dates they do."""
        rows = self.attributes.iloc[self.rows_of(span)]
        if rows["first"].isna().all():
            return span.title
        # A few misdated rows must not widen the dates.
        start, end = rows["first"].quantile(0.05, "lower"), rows["last"].quantile(0.95, "higher")
        is_short = (rows["thin"] | (rows["n_months"] < span.steps)).mean() > 0.5
        # One day's samples stand for their month, but one day of automatic readings does not.
        is_automatic = end != end.normalize() or self.attributes["n_samples"].max() >= MIN_AUTOMATIC
        if start.date() == end.date() and (is_short or is_automatic):
            return tr("{period} (data of {day})", period=span.title, day=day_title(start))
        if not is_short:
            return span.title
        first, last = day_title(start), day_title(end)
        return tr("{period} (data of {first} to {last})", period=span.title, first=first, last=last)


def average(values: pd.DataFrame, by: Any) -> pd.DataFrame:
    """Arithmetic means, but pH through the concentration of hydrogen ions."""
    if "ph" not in values:
        return values.groupby(by).mean()
    means = values.assign(ph=10 ** -values["ph"]).groupby(by).mean()
    return means.assign(ph=-np.log10(means["ph"]))


def round_means(means: pd.DataFrame) -> dict[str, np.ndarray]:
    """The standard's indicators rounded to their own decimals, and any others left as they are."""
    columns = arrays(means)
    for key in columns.keys() & INDICATORS.keys():
        columns[key] = round_half_even(columns[key], INDICATORS[key].decimals)
    return columns


def arrays(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return dict(zip(frame, frame.to_numpy(float).T, strict=True))
