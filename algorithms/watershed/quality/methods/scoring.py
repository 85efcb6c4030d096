"""How well each indicator is estimated in blocks of stations that the model did not see."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....learning.baselines import nearest_station
from ....learning.evaluation import Evaluation, evaluate
from ....learning.folds import Fold, leave_out, out_of_fold
from ....learning.metrics import errors
from ....progress import Progress
from ....tables.values.variables import Variable
from ..cases.features import compressible
from ..cases.measurements import LogScale
from ..cases.stations import StationCases
from .intervals import STANDARD_ERRORS, half_width, held_out_half_widths
from .regression import Regressor, plain_extra_trees


@dataclass(frozen=True)
class IndicatorScore:
    """One indicator's held-out estimates, as z-scores on its `scale`."""

    variable: Variable
    scale: LogScale
    held_out: pd.DataFrame  # by case: observed, predicted, fold, block, half_width, baselines
    evaluation: Evaluation

    @classmethod
    def of(
        cls, variable: Variable, scale: LogScale, held_out: pd.DataFrame, places: np.ndarray | None
    ) -> "IndicatorScore":
        """`held_out` has `observed`, `predicted`, `fold`, `block` and any `rival`, by case."""
        known = held_out.dropna(subset="observed").assign(constant=0.0)
        observed, folds = known["observed"].to_numpy(), known["fold"].to_numpy()
        known["half_width"] = held_out_half_widths(observed - known["predicted"].to_numpy(), folds)
        if places is not None:
            known["nearest_station"] = nearest_station(
                observed, places[known.index], leave_out(folds)
            )
        return cls(variable, scale, known, evaluate_r2(known))

    @property
    def errors(self) -> np.ndarray:
        return np.asarray(self.held_out["observed"] - self.held_out["predicted"])

    @property
    def half_width(self) -> float:
        return half_width(self.errors)

    @property
    def coverage(self) -> float:
        """The share of held-out stations that lay within their 80% interval."""
        return float((abs(self.errors) <= self.held_out["half_width"]).mean())

    @property
    def rival_r2(self) -> float:
        return float(errors(self.held_out["observed"], self.held_out.get("rival", np.nan)).r2)


@dataclass(frozen=True)
class ValidatedRegressor:
    regressor: Regressor  # on all the cases
    fold_models: list[tuple[Regressor, np.ndarray]]  # each with the basins that it did not see
    scores: list[IndicatorScore]

    def shifts(self, before: np.ndarray, after: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The z-scores' shift and the two ends of its 80% interval: 3 x basins x indicators.

        A model remembers a station's own water, and would forget it under any change. So a
        monitored basin's shift comes from the model that never saw it.
        """
        shifts = np.empty((3, len(before), len(self.scores)))
        for model, rows in [(self.regressor, np.arange(len(before))), *self.fold_models]:
            shift, error = model.shifts(before[rows], after[rows], places[rows])
            margin = STANDARD_ERRORS * error
            shifts[:, rows] = shift, shift - margin, shift + margin
        return shifts


def validate_regressor(
    values: pd.DataFrame,
    places: np.ndarray,
    variables: list[Variable],
    medians: pd.DataFrame,
    cases: StationCases,
    blocks: list[Fold],
    rivals: bool,
    seed: int,
    progress: Progress,
) -> ValidatedRegressor:
    """The features' `values` and the `places` are those of the cases' basins."""
    rows, how = values.to_numpy(), (compressible(values), seed, progress)
    measured = [medians[variable.key].to_numpy(float) for variable in variables]
    scales = [LogScale.of(v.key, column) for v, column in zip(variables, measured, strict=True)]
    targets = np.column_stack(list(map(LogScale.transform, scales, measured)))
    held_out = out_of_fold(
        lambda train: Regressor.fit(rows[train], places[train], targets[train], *how),
        lambda regressor, test: regressor.predict(rows[test], places[test]),
        blocks,
        progress,
    )
    estimates = {"observed": targets, "predicted": held_out.predicted}
    if rivals:
        estimates["rival"] = out_of_fold(
            lambda train: train,
            lambda train, test: plain_extra_trees(
                rows[train], targets[train], rows[test], seed, progress
            ),
            blocks,
            progress.without_fractions(),
        ).predicted
    scores, bootstrap_blocks = [], cases.bootstrap_blocks(blocks)
    for k, (variable, scale) in enumerate(zip(variables, scales, strict=True)):
        frame = pd.DataFrame({name: each[:, k] for name, each in estimates.items()})
        frame["fold"], frame["block"] = held_out.folds, bootstrap_blocks
        scores.append(IndicatorScore.of(variable, scale, frame, cases.places))
    unseen = [cases.rows[test] for _, test in blocks]
    regressor = Regressor.fit(rows, places, targets, *how)
    return ValidatedRegressor(regressor, list(zip(held_out.models, unseen, strict=True)), scores)


def evaluate_r2(held_out: pd.DataFrame) -> Evaluation:
    """Of one indicator, or of several pooled: their z-scores make that the mean of their R²."""
    baselines = {key: held_out[key] for key in ("constant", "nearest_station") if key in held_out}
    scored = held_out["observed"], held_out["predicted"], baselines, held_out["block"]
    return evaluate("r2", *scored, "blocks", cross_validated=True)
