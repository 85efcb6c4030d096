"""What the weather and the calendar would have given, in a period and in placebo periods."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...learning.folds import Fold, out_of_fold
from ...progress import Progress
from ..series.clock import YEAR_HOURS
from ..series.spans import Span
from .boosting import fit_boosted
from .cases import HourlyCases
from .validation import hours_frame

PLACEBOS = 8
MIN_HOURS_BEFORE, MIN_TRAINING = 28 * 24, 14 * 24
MAX_TRAINING = 3 * YEAR_HOURS  # older years had other emissions
LEVEL_HOURS = 90 * 24  # of training, to whose mean the expected values are scaled


def expected_hours(cases: HourlyCases, span: Span, seed: int, progress: Progress) -> pd.DataFrame:
    """The hours of the span, as `period` 0, and of earlier ones, each expected from its past."""
    folds = [_fold(cases, each) for each in [span, *_placebo_spans(cases, span)]]

    def expect(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        model = fit_boosted(cases.by_station(train), cases.roles, seed, progress)
        parts = []
        for station in np.unique(cases.station[test]):
            recent = train[cases.station[train] == station][-LEVEL_HOURS:]
            rows = np.r_[recent, test[cases.station[test] == station]]
            medians = model.predict(*cases.by_station(rows)[0])[0] ** 2
            # The model gives medians, and of the whole training time. Effects are on means.
            scale = cases.observed[recent].sum() / (medians[: len(recent)].sum() + 1e-12)
            parts.append(scale * medians[len(recent) :])
        return np.concatenate(parts)

    held_out = out_of_fold(lambda train: train, expect, folds, progress)
    return pd.concat(
        hours_frame(cases, fold).assign(
            predicted=held_out.predicted[held_out.folds == n + 1], period=n
        )
        for n, fold in enumerate(folds)
    )


def _fold(cases: HourlyCases, span: Span) -> Fold:
    train, test = cases.fold(span)
    # Counted in a station's own hours, so that one with a long outage keeps some.
    later = pd.Series(train).groupby(cases.station[train]).cumcount(ascending=False)
    return train[later < MAX_TRAINING], test


def _placebo_spans(cases: HourlyCases, span: Span) -> list[Span]:
    """As long as the span where the record allows, which can make them overlap."""
    hours = np.unique(cases.hour)
    before, length = hours[hours < span[0]], int(((hours >= span[0]) & (hours < span[1])).sum())
    count = len(before)
    first = max(MIN_TRAINING, count // 3, count - PLACEBOS * max(length, MIN_TRAINING))
    starts = np.linspace(first, count - min(length, (count - first) // 4), PLACEBOS).astype(int)
    return [(before[k], before[min(k + length, count) - 1] + 1) for k in starts]


def effect_of(rows: pd.DataFrame) -> dict[str, float]:
    """The effect in period 0, in percent, with its 95% interval.

    The placebos' effects are errors, so their root mean square gives a prediction interval. It is
    taken of logarithms, with a degree of freedom for each placebo that fits in the hours tested.
    """
    totals = rows.groupby("period")[["observed", "predicted"]].sum().clip(lower=1e-9)
    logs = np.log(totals["observed"] / totals["predicted"])
    hours = rows.groupby(rows["period"] > 0)["time"].nunique()
    margin = np.nan
    if len(logs) > 3:
        freedom = np.clip(hours[True] / hours[False], 3, len(logs) - 1)
        margin = stdtrit(freedom, 0.975) * np.sqrt((logs.drop(0) ** 2).mean())
    effect, low, high = 100 * np.expm1(logs[0] + np.array([0, -margin, margin]))
    return {"effect": effect, "low": low, "high": high}
