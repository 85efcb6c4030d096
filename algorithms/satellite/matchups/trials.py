"""How a retrieval is tested: on other dates, or else on other parts of the water."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...i18n import tr
from ...learning.baselines import nearest_station
from ...learning.evaluation import Evaluation, evaluate
from ...learning.folds import Fold, spatial_folds
from .pixels import TrainingPixels

MIN_DATES = 3  # with fewer, the samples are a campaign
BLOCKS, MIN_PLACES = 8, 6
FAR = 1e5  # km, further than any place on Earth


@dataclass(frozen=True)
class Trial:
    """The folds of a set of match-ups, and what can be said of them without imagery."""

    observed: np.ndarray  # logarithms
    folds: list[Fold]
    groups: np.ndarray  # what the bootstrap draws whole
    baselines: dict[str, np.ndarray]
    campaign: list[str]  # the dates, if there are too few to hold any out

    @classmethod
    def of(cls, matchups: TrainingPixels, count: int | None, seed: int) -> "Trial":
        logs = np.log(matchups.targets)
        baselines = {"constant": np.full(len(logs), logs.mean())}
        days, day = np.unique(matchups.dates, return_inverse=True)
        if len(days) >= MIN_DATES:
            folds = matchups.date_folds(count, seed)
            baselines |= matchups.usual_values(logs, folds)
            return cls(logs, folds, matchups.dates, baselines, [])
        _require_places(matchups)
        # Whatever the seed, so that no seed can be shopped for an easier test.
        folds, blocks = spatial_folds(matchups.places, count or BLOCKS, 0), np.zeros(len(logs), int)
        for number, (_, test) in enumerate(folds):
            blocks[test] = number
        on_its_day = np.column_stack([matchups.places, FAR * day])
        baselines["nearest_station"] = nearest_station(logs, on_its_day, folds)
        return cls(logs, folds, blocks, baselines, np.datetime_as_string(days, "D").tolist())

    def evaluate(self, predicted: np.ndarray) -> Evaluation:
        grouped_by = "blocks" if self.campaign else "dates"
        cases = self.observed, predicted, self.baselines, self.groups
        return evaluate("log_r2", *cases, grouped_by, cross_validated=True)


def _require_places(matchups: TrainingPixels) -> None:
    places = matchups.places
    if not np.isfinite(places).all() or len(np.unique(places, axis=0)) < MIN_PLACES:
        raise InputError(
            tr(
                "{table} has samples of fewer than {dates} dates, so a model must be tested on "
                "other parts of the water. Give every sample its longitude and latitude, at "
                "{count} or more stations, or add the samples and scenes of other dates.",
                table=matchups.table.name,
                dates=MIN_DATES,
                count=MIN_PLACES,
            )
        )
