"""The one judgement of a trained model: its held-out score beside the naive baselines.

The log, the report, the map's caption, the number SKILL and the model file all read it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..i18n import mark, sentences, tr
from ..progress import Progress
from .metrics import METRICS, Metric

DRAWS = 1000
BASELINES = {
    "commonest": mark("the commonest class"),
    "constant": mark("the usual value"),
    "nearest_station": mark("the nearest station"),
    "station": mark("each station's usual value"),
    "region": mark("each region's usual value"),
    "calendar": mark("the calendar"),
    "station_calendar": mark("each station's own calendar"),
    "smooth_calendar": mark("each station's smoothed calendar"),
    "persistence": mark("the last reading"),
}
GROUPS = {
    "blocks": mark("held-out stations, resampled in {count} groups"),
    "dates": mark("{count} held-out dates"),
    "weeks": mark("{count} held-out weeks"),
    "months": mark("{count} held-out months"),
}


class Skill(IntEnum):
    """How a model compares with the best naive baseline."""

    WORSE = -1
    NOT_DISTINGUISHABLE = 0
    BETTER = 1


@dataclass(frozen=True)
class Evaluation:
    """A model's held-out score, its 95% interval, the naive baselines, and the verdict.

    Attributes
    ----------
    metric : str
        A key of `METRICS`, such as "kappa" or "mae".
    score, low, high : float
        The score and its interval.
    baselines : dict
        Each baseline's score on the same cases, by a key of `BASELINES`.
    gain_low, gain_high : float
        The interval of the gain over the best baseline. A positive gain favours the model.
    grouped_by : str
        What the bootstrap drew whole, by a key of `GROUPS`.
    groups : int
        How many of those there were; 0 for a model file of format 1, which has no interval.
    unit : str
        Of the score, if it is an error.
    """

    metric: str
    score: float
    baselines: dict[str, float]
    low: float = math.nan
    high: float = math.nan
    gain_low: float = math.nan
    gain_high: float = math.nan
    grouped_by: str = "blocks"
    groups: int = 0
    unit: str = ""

    @property
    def best_baseline(self) -> str:
        return _best(self.baselines, METRICS[self.metric])

    @property
    def skill(self) -> Skill:
        if self.gain_low > 0:
            return Skill.BETTER
        return Skill.WORSE if self.gain_high < 0 else Skill.NOT_DISTINGUISHABLE

    @property
    def is_doubtful(self) -> bool:
        return self.skill is not Skill.BETTER

    @property
    def verdict(self) -> str:
        """The judgement in words, then its figures: for the log, reports and captions."""
        metric = METRICS[self.metric]
        facts = {"metric": tr(metric.name), "score": self.format(self.score)}
        if not self.groups:
            return tr(
                "This model's held-out {metric} is {score}. It was not tested against chance: "
                "train it again to learn whether it beats the naive baselines.",
                **facts,
            )
        facts["baseline"] = tr(BASELINES[self.best_baseline])
        judgement = {
            Skill.BETTER: tr("The model is better than every naive baseline."),
            Skill.NOT_DISTINGUISHABLE: tr(
                "The model cannot be told apart from a naive baseline, so do not rely on it."
            ),
            Skill.WORSE: tr("The model is worse than a naive baseline, so do not use it."),
        }[self.skill]
        figures = tr(
            "On {groups}, its {metric} is {score} (95% interval {low} to {high}), against {rival} "
            "for {baseline}.",
            groups=tr(GROUPS[self.grouped_by], count=self.groups),
            low=self.format(self.low),
            high=self.format(self.high),
            rival=self.format(self.baselines[self.best_baseline]),
            **facts,
        )
        return sentences(judgement, figures)

    def format(self, score: float) -> str:
        if math.isnan(score):
            return "–"
        return f"{METRICS[self.metric].format(score)} {self.unit}".strip()

    def log(self, progress: Progress) -> None:
        """Tell the verdict, as a warning unless the model has skill."""
        (progress.warn if self.is_doubtful else progress.info)(self.verdict)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Evaluation":
        """Raises KeyError, TypeError or ValueError if it is not an evaluation."""
        figures = ("score", "low", "high", "gain_low", "gain_high")
        evaluation = cls(
            metric=stored["metric"],
            baselines={key: _number(score) for key, score in stored["baselines"].items()},
            grouped_by=stored["grouped_by"],
            groups=int(stored["groups"]),
            unit=str(stored["unit"]),
            **{name: _number(stored[name]) for name in figures},
        )
        _ = evaluation.verdict  # looks up each of its keys
        return evaluation


def evaluate(
    metric: str,
    observed: ArrayLike,
    predicted: ArrayLike,
    baselines: Mapping[str, ArrayLike],
    groups: ArrayLike,
    grouped_by: str,
    unit: str = "",
    cross_validated: bool = False,
) -> Evaluation:
    """Judge held-out predictions against the baselines' predictions of the same cases.

    Cases of one block, date or month resemble each other, so the bootstrap draws those whole. It
    is paired: each draw scores the model and the best baseline on the same cases. Include a
    constant baseline, since on pure noise a model can beat the others just by varying less.

    Say `cross_validated` where each fold also trains the others' models. A chance likeness of two
    groups then counts twice, once as each is tested, which doubles the variance of a gain on noise.
    """
    measure = METRICS[metric]
    codes, distinct = pd.factorize(np.asarray(groups), sort=True)
    count = len(distinct)
    # A fixed seed, so that no seed can be shopped for a better verdict.
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS)
    weights = np.vstack([np.ones(count), draws])  # the first row is the cases as they are

    def scores(answers: ArrayLike) -> np.ndarray:
        return measure.by_weights(np.asarray(observed), np.asarray(answers), codes, weights)

    ours, theirs = scores(predicted), {key: scores(each) for key, each in baselines.items()}
    rivals = {key: float(each[0]) for key, each in theirs.items()}
    low, high = np.clip(_interval(ours, count), *measure.bounds).tolist()
    widen = math.sqrt(2) if cross_validated else 1
    gain_low, gain_high = _gain(measure, ours, theirs[_best(rivals, measure)], count, widen)
    return Evaluation(
        metric, float(ours[0]), rivals, low, high, gain_low, gain_high, grouped_by, count, unit
    )


def _gain(
    metric: Metric, ours: np.ndarray, theirs: np.ndarray, groups: int, widen: float
) -> tuple[float, float]:
    """The 95% interval of the gain over a baseline, from both scores in each draw.

    The sizes of errors are skewed: a baseline that fails badly in a few groups would make the
    difference uncertain, and so hide the very gain. The logarithm of their ratio is nearly normal.
    """
    if metric.counts_classes:
        return _interval(ours - theirs, groups, widen)
    ours, theirs = metric.error(ours), metric.error(theirs)
    floor = (ours[0] + theirs[0]) / 2 / groups or 1  # a group's share, since an error may be 0
    lowest, highest = np.exp(_interval(np.log((ours + floor) / (theirs + floor)), groups, widen))
    whole = theirs[0] + floor
    return float(whole * (1 - highest)), float(min(whole * (1 - lowest), theirs[0]))


def _interval(scores: np.ndarray, groups: int, widen: float = 1) -> tuple[float, float]:
    """Student's 95% interval around `scores[0]`, from the spread of the draws after it.

    The draws' own percentiles are far too narrow when there are only five blocks.
    """
    draws = scores[1:][np.isfinite(scores[1:])]
    if groups < 2 or len(draws) < 2:
        return math.nan, math.nan
    margin = widen * stdtrit(groups - 1, 0.975) * draws.std() * math.sqrt(groups / (groups - 1))
    return float(scores[0] - margin), float(scores[0] + margin)


def _best(scores: Mapping[str, float], metric: Metric) -> str:
    return max(scores, key=lambda key: np.nan_to_num(metric.sign * scores[key], nan=-np.inf))


def _number(stored: Any) -> float:
    return math.nan if stored is None else float(stored)
