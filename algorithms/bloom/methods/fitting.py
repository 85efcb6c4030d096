"""Fitting either method to the cases of each reach."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...learning.inputs import ModelInput
from ...periods import period_starts
from ...progress import Progress
from ..model import ANY_REACH, BloomModel
from ..series.cases import PeriodCases
from ..series.predictors import Screening, screen_predictors
from .published import PublishedFit, fit_published
from .recommended import RecommendedFit, fit_recommended

MIN_CASES, MIN_OF_EACH = 24, 4


@dataclass(frozen=True)
class Fitted:
    model: BloomModel
    fits: dict[str, RecommendedFit | PublishedFit]  # by reach


def has_enough_cases(blooms: np.ndarray) -> bool:
    return len(blooms) >= MIN_CASES and min(blooms.sum(), (~blooms).sum()) >= MIN_OF_EACH


@dataclass(frozen=True)
class Trainer:
    """All that is learned from data is learned in `fit`, so that a fold can hold it out."""

    untrained: BloomModel  # has its event and method, and every candidate among its inputs
    named: bool  # the user chose the predictors
    miss_cost: float | None
    seed: int

    def blooms(self, cases: PeriodCases) -> np.ndarray:
        """Of the labelled cases."""
        return np.asarray(cases.outcome[cases.labelled] >= self.untrained.event.threshold)

    def cuts(self, cases: PeriodCases) -> np.ndarray:
        """For each threshold, the probability at which to warn (Elkan 2001).

        Warning above the share of blooms gives the best balanced accuracy. A rarer threshold is
        not warned of more readily than the main one.
        """
        thresholds = self.untrained.event.thresholds
        if self.miss_cost:
            return np.full(len(thresholds), 1 / (1 + self.miss_cost))
        shares = (cases.outcome[cases.labelled, None] >= thresholds).mean(0)
        return np.asarray(np.maximum(shares, shares[0]))

    def screen(self, cases: PeriodCases) -> Screening:
        return screen_predictors(cases, self.named)

    def fit(self, cases: PeriodCases, progress: Progress) -> Fitted:
        """A reach with too few blooms for a model of its own gets the one for all reaches."""
        event, published = self.untrained.event, self.untrained.published
        kept, cuts = self.screen(cases).kept, self.cuts(cases)
        if kept or not published:  # the published recipe cannot do without predictors
            cases = replace(cases, measured=cases.measured[kept])
        parts = {str(reach): cases[cases.reach == reach] for reach in np.unique(cases.reach)}
        own = {r: part for r, part in parts.items() if r and has_enough_cases(self.blooms(part))}
        if len(own) < len(parts):
            own[ANY_REACH] = cases
        fits: dict[str, RecommendedFit | PublishedFit] = {}
        for done, (reach, part) in enumerate(own.items()):
            progress.step(done / len(own))
            rng, quiet = np.random.default_rng(self.seed), progress.without_fractions()
            fits[reach] = (
                fit_published(part[part.labelled], event.threshold, rng, quiet)
                if published
                else fit_recommended(part, event, cuts)
            )
        values = cases.measured.assign(**{self.untrained.inputs[-1].name: cases.target})
        months = period_starts(cases.issued, event.period).month
        normals = pd.Series(cases.target).groupby([cases.station, months]).median().unstack()
        model = replace(
            self.untrained,
            inputs=[
                _described(m, values[m.name]) for m in self.untrained.inputs if m.name in values
            ],
            forecasters={reach: fit.forecaster for reach, fit in fits.items()},
            months=sorted(set(pd.DatetimeIndex(cases.start[cases.labelled]).month.tolist())),
            normals=normals.reindex(columns=range(1, 13)),
        )
        return Fitted(model, fits)


def _described(named: ModelInput, values: pd.Series) -> ModelInput:
    if values.isna().all():
        return named
    return ModelInput.of(named.name, values.to_numpy(), named.unit, named.header)
