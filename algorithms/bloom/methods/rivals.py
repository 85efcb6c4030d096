"""The other methods, trained on the same folds as the model, for the report to compare."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...i18n import tr
from ...learning.folds import Fold, HeldOut
from ...progress import Progress
from ..series.cases import PeriodCases
from .fitting import Fitted, Trainer
from .published import PublishedFit
from .validation import hindcast, warnings_of


@dataclass(frozen=True)
class Rivals:
    warnings: dict[str, np.ndarray]  # on the held-out cases, by the method's name
    chances: dict[str, pd.Series]  # the same, of those that give probabilities
    published: Fitted  # the published recipe: the saved model, or else that of the last fold
    kernels: list[list[float]]  # its accuracy by reach and kernel


def train_rivals(
    cases: PeriodCases,
    folds: list[Fold],
    trainer: Trainer,
    held_out: HeldOut[Fitted],
    final: Fitted,
    progress: Progress,
) -> Rivals:
    event = replace(final.model.event, other_thresholds=())
    untrained = replace(trainer.untrained, event=event, published=not final.model.published)
    other = hindcast(cases, folds, replace(trainer, untrained=untrained), progress)
    if final.model.published:
        name, by_fold, published = tr("Recommended"), held_out.models, final
    else:
        name, by_fold, published = tr("As published"), other.models, other.models[-1]
    network = [
        _network_warnings(fitted, cases[test], trainer.seed)
        for fitted, (_, test) in zip(by_fold, folds, strict=True)
    ]
    fits = [fit for fit in published.fits.values() if isinstance(fit, PublishedFit)]
    kernels = [fit.compare_kernels(progress.without_fractions()) for fit in fits]
    warnings = {name: warnings_of(other), tr("BP network"): np.concatenate(network)}
    return Rivals(warnings, {name: other.predicted["prob"]}, published, kernels)


def _network_warnings(published: Fitted, tested: PeriodCases, seed: int) -> np.ndarray:
    warned = np.zeros(len(tested), bool)
    for reach, fit in published.fits.items():
        rows = published.model.reaches(tested) == reach
        if rows.any() and isinstance(fit, PublishedFit):
            warned[rows] = fit.network_warnings(
                published.model.select(tested).inputs[rows], np.random.default_rng(seed)
            )
    return warned
