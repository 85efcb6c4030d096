"""What a record must hold to be learned from, and what to say when it does not."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import sentences, tr
from ...tables.values.variables import Variable
from ..series.cases import PeriodCases
from ..series.event import MAX_THRESHOLDS, PERIODS, Event
from .fitting import MIN_CASES, MIN_OF_EACH

MIN_PERIODS = 12
MAX_REACHES = 30


def further_thresholds(given: Sequence[float] | str, main: float, published: bool) -> list[float]:
    """In rising order. A comma could be a decimal point or part of 10,000, so it separates none."""
    parts = re.findall(r"[^;；、\s]+", given) if isinstance(given, str) else given
    numbers = pd.to_numeric(pd.Series(parts, dtype=object), errors="coerce").to_numpy(float)
    if not ((numbers > 0) & (numbers < np.inf)).all() or len(numbers) >= MAX_THRESHOLDS:
        raise InputError(
            tr(
                "Further thresholds (THRESHOLDS) must be at most {limit} numbers above zero, with "
                "semicolons between them and no commas, such as 10; 60.",
                limit=MAX_THRESHOLDS - 1,
            )
        )
    others = sorted(set(numbers.tolist()) - {main})
    if others and published:
        raise InputError(
            tr(
                "The published method learns one threshold. Leave Further thresholds (THRESHOLDS) "
                "empty, or use the recommended method."
            )
        )
    return others


def check_lead(cases: PeriodCases, event: Event) -> None:
    """Quarterly samples have no next month to learn from, however long the record is."""
    steps = pd.Series(cases.valid).groupby(cases.station).diff().mode()
    if len(steps) and event.lead % steps[0] and np.isfinite(cases.outcome).sum() < MIN_CASES:
        raise InputError(
            tr(
                "The stations are sampled every {step:g} periods (PERIOD, now {period}), so the "
                "period warned of ({horizon}) is seldom measured. Set the periods ahead (LEAD) to "
                "{step:g}, or choose a longer period.",
                step=steps[0],
                period=tr(PERIODS[event.period].name),
                horizon=event.horizon,
            )
        )


def check_cases(cases: PeriodCases, event: Event, target: Variable) -> None:
    periods = len(np.unique(cases.valid))
    if periods < MIN_PERIODS or len(cases) < 2 * MIN_CASES:
        raise InputError(
            tr(
                "The record is too short: it gives {cases} cases in {periods} periods, and "
                "training needs {min_cases} in {min_periods}. A case is a station's measurements "
                "with its {column} in the period warned of ({horizon}). Add records, or change the "
                "period (PERIOD, now {period}) or the periods ahead (LEAD).",
                cases=len(cases),
                periods=periods,
                min_cases=2 * MIN_CASES,
                min_periods=MIN_PERIODS,
                column=target.header,
                horizon=event.horizon,
                period=tr(PERIODS[event.period].name),
            )
        )
    blooms = int((cases.outcome >= event.threshold).sum())
    if min(blooms, len(cases) - blooms) < MIN_OF_EACH:
        if blooms == 0:
            text = tr("There are no blooms in the training records.")
        elif blooms < MIN_OF_EACH:
            text = tr("There are too few blooms in the training records.")
        else:
            text = tr("Nearly all of the training records are blooms.")
        raise InputError(
            sentences(
                text,
                tr(
                    "{blooms} of {cases} cases {blooms:reaches|reach} {stated}, and {column} runs "
                    "from {low:g} to {high:g}. A model needs at least {each} with a bloom and "
                    "{each} without. Check that the bloom threshold (THRESHOLD) is in the "
                    "column's own unit.",
                    blooms=blooms,
                    cases=len(cases),
                    stated=event.stated(event.threshold),
                    column=target.header,
                    low=cases.outcome.min() / target.factor,
                    high=cases.outcome.max() / target.factor,
                    each=MIN_OF_EACH,
                ),
            )
        )
    reaches = len(set(cases.reach))
    if reaches > MAX_REACHES:
        raise InputError(
            tr(
                "The reach field (GROUP_FIELD) has {count} different values, and at most {limit} "
                "models are trained. Choose a field that names reaches or lakes, or none.",
                count=reaches,
                limit=MAX_REACHES,
            )
        )
