"""Hindcasts: each span of time is forecast by a model that saw only what came before."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...errors import InputError
from ...i18n import tr
from ...learning.baselines import group_means
from ...learning.evaluation import Evaluation, evaluate
from ...learning.folds import Fold, HeldOut, forward_folds, out_of_fold
from ...learning.metrics import confusion
from ...periods import period_numbers
from ...progress import Progress
from ..series.cases import PeriodCases, validity
from ..series.event import RISKS, Event
from .climatology import fit_climatologies
from .fitting import MIN_OF_EACH, Fitted, Trainer, has_enough_cases

SPANS = 3


def validation_folds(cases: PeriodCases, trainer: Trainer) -> list[Fold]:
    """Successive spans of the record's later half, or of its end if the blooms began late."""
    rows, blooms = np.flatnonzero(cases.labelled), trainer.blooms(cases)
    for spans, first in (SPANS, 0.5), (1, 0.9):
        folds = forward_folds(cases.valid[rows], spans, trainer.untrained.event.lead, first)
        usable = [
            (rows[past], rows[test]) for past, test in folds if has_enough_cases(blooms[past])
        ]
        if usable:
            return usable
    raise InputError(
        tr(
            "There are no blooms, or too few, in the training years. The end of the record is kept "
            "for testing, and the part before it needs at least {each} cases with a bloom and "
            "{each} without. Add earlier records, or change the bloom threshold (THRESHOLD).",
            each=MIN_OF_EACH,
        )
    )


def hindcast(
    cases: PeriodCases, folds: list[Fold], trainer: Trainer, progress: Progress
) -> HeldOut[Fitted]:
    return out_of_fold(
        lambda training: trainer.fit(_known(cases, training), progress.without_fractions()),
        lambda fitted, test: fitted.model.forecast(cases[np.arange(test[-1] + 1)]).iloc[test],
        folds,
        progress,
    )


def _known(cases: PeriodCases, training: np.ndarray) -> PeriodCases:
    return cases.until(cases.valid[training].max())


def warnings_of(held_out: HeldOut[Fitted]) -> np.ndarray:
    """An unknown answer counts as no warning."""
    return np.asarray(held_out.predicted["warning"].fillna(0).to_numpy(int))


def baseline_chances(cases: PeriodCases, folds: list[Fold], event: Event) -> dict[str, np.ndarray]:
    """Each naive baseline's probabilities for the held-out cases, from the training years."""
    blooms, months = cases.outcome >= event.threshold, pd.DatetimeIndex(cases.start).month

    def share(*keys: ArrayLike) -> np.ndarray:
        return np.concatenate([group_means(blooms, keys, *fold) for fold in folds])

    def smoothed(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        """A few years' shares are so rough that any model would beat them just by smoothing."""
        mean, known = blooms[training].mean(), cases[training]
        *_, usual = fit_climatologies(
            blooms[training, None] - mean, known.station, known.valid, event.period
        )
        return np.asarray(
            mean + usual.at(cases.station[test], cases.valid[test], event.period)[:, 0]
        )

    return {
        "constant": share(),
        "calendar": share(months),
        "station_calendar": share(months, cases.station),
        "smooth_calendar": np.concatenate([smoothed(*fold) for fold in folds]).clip(0, 1),
        "persistence": share(cases.latest >= event.threshold),
    }


def validation_table(
    cases: PeriodCases,
    folds: list[Fold],
    trainer: Trainer,
    held_out: HeldOut[Fitted],
    baselines: dict[str, np.ndarray],
) -> pd.DataFrame:
    tested, event = cases[held_out.rows], trainer.untrained.event
    cuts = np.array([trainer.cuts(_known(cases, training))[0] for training, _ in folds])
    cut = cuts[held_out.folds - 1]
    table = pd.DataFrame(
        {
            "station": tested.station,
            **({"reach": tested.reach} if trainer.untrained.columns.reach else {}),
            **validity(tested.valid, event.period),
            "value": tested.outcome / event.factor,
            **{
                field: (tested.outcome >= threshold).astype(int)
                for field, threshold in zip(event.fields("observed"), event.thresholds, strict=True)
            },
            "predicted": warnings_of(held_out),
            **held_out.predicted.drop(columns="note"),
            "calendar": (baselines["calendar"] > cut).astype(int),
            "own_cal": (baselines["station_calendar"] > cut).astype(int),
            "cal_prob": baselines["station_calendar"],
            "persist": (tested.latest >= event.threshold).astype(int),
            "onset": (tested.latest < event.threshold).astype(int),
        }
    )
    # 0 rightly quiet, 1 false alarm, 2 missed, 3 caught; null for an unknown without a bloom.
    result = 2 * table["observed"] + table["warning"]
    return table.assign(result=result.mask(result.isna() & (table["observed"] == 1), 2))


def evaluate_chances(
    table: pd.DataFrame, chances: pd.Series, baselines: Mapping[str, ArrayLike]
) -> Evaluation:
    """The Brier score of probabilities for the cases of a validation table.

    An unknown case is given the probability of its station's calendar. Whole months are resampled,
    since stations bloom together.
    """
    observed, months = table["observed"], period_numbers(table["valid_for"], "M")
    found = evaluate(
        "brier", observed, chances.fillna(table["cal_prob"]), baselines, months, "months"
    )
    if observed.nunique() == 1:  # a test without both outcomes shows nothing
        return replace(found, gain_low=np.nan, gain_high=np.nan)
    return found


def held_out_scores(table: pd.DataFrame, event: Event) -> dict[str, float]:
    """What a model keeps of its validation table, to repeat in every bulletin."""
    scores = _brier_skill(table)
    for suffix in event.suffixes:
        found = warning_scores(table[f"observed{suffix}"], table[f"warning{suffix}"].fillna(0))
        scores |= {name + suffix: score for name, score in found.items()}
    for risk in range(len(RISKS)):
        observed = table.loc[table["risk"].eq(risk).fillna(False), "observed"]
        scores |= {f"cases_at_{risk}": len(observed), f"came_true_at_{risk}": observed.mean()}
    if "low" in table:
        known = table.dropna(subset="low")
        scores["coverage"] = known["value"].between(known["low"], known["high"]).mean()
    return {name: float(score) for name, score in scores.items()}


def _brier_skill(table: pd.DataFrame) -> dict[str, float]:
    """The share of the squared error of each station's calendar that the model removes."""
    brier = evaluate_chances(table, table["prob"], {"station_calendar": table["cal_prob"]})
    theirs = brier.baselines["station_calendar"] or np.nan
    return {
        "brier_skill": 1 - brier.score / theirs,
        "brier_skill_low": brier.gain_low / theirs,
        "brier_skill_high": brier.gain_high / theirs,
    }


def warning_scores(observed: ArrayLike, warned: ArrayLike) -> dict[str, float]:
    """Scores of yes-or-no warnings. One without the cases that it needs is NaN."""
    matrix = confusion(np.asarray(observed, int), np.asarray(warned, int), [0, 1])
    return {
        "recall": matrix.recalls[1],
        "false_alarms": 1 - matrix.recalls[0],
        "precision": matrix.precisions[1],
        "accuracy": matrix.accuracy,
        "balanced_accuracy": matrix.recalls.mean(),
    }
