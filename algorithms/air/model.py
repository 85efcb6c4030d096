"""A trained model of a pollutant with its interval, and its file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..i18n import tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import ModelInput
from ..learning.modelfile import ModelFile, load_model, require
from ..results import Brief
from .assessment.limits import Pollutant
from .methods.boosting import Boosted, trees_alone
from .methods.intervals import (
    LOGISTIC_SHAPE,
    ForecastBasis,
    Predictor,
    basis_of,
    stretch,
    with_interval,
)
from .methods.published import Cart
from .methods.regression import added_weights, root
from .methods.updating import HORIZONS, MEMORY, NO_UPDATES, Forecasts
from .series.clock import months_of
from .series.hours import TARGET, Hours, Roles
from .series.workdays import calendar_named

MAX_LEAD = 168  # hours
_METHODS: dict[str, type[Predictor]] = {"recommended": Boosted, "published": Cart}


@dataclass(frozen=True, repr=False)
class NoxModel(Brief):
    """A model for `forecast_nox`. `evaluation` holds its held-out score and the verdict on it."""

    roles: Roles
    stations: list[str]
    predictor: Predictor
    limits: np.ndarray  # for each ForecastBasis, the interval in scaled errors
    error_shape: np.ndarray  # for the chance of passing a limit
    updates: np.ndarray | None  # of the next hours; None if no error changes a forecast
    variables: dict[str, ModelInput]  # by key in the model
    fields: dict[str, str | None]  # "station", "time" and "target" as named, and the UTC "offset"
    span: tuple[int, int]  # the first and last training hour
    months: list[int]  # of the year, in which it was trained
    levels: list[float]  # the target's 25th, 50th, 75th and 95th percentiles, for legends
    scores: dict[str, float]  # held out
    evaluation: Evaluation

    @property
    def target(self) -> ModelInput:
        return self.variables[TARGET]

    @property
    def is_published(self) -> bool:
        return isinstance(self.predictor, Cart)

    @property
    def name(self) -> str:
        return tr("CART, as published") if self.is_published else tr("Boosted trees")

    @property
    def pollutant(self) -> Pollutant:
        return Pollutant(self.target.name, self.target.unit)

    def predict(self, hours: Hours, rows: np.ndarray, end: int) -> np.ndarray:
        """For these hours, rows of the forecast and its lower and upper bounds.

        Hours after the hour `end` draw on all the readings up to it. The interval follows the
        errors since the training.
        """
        has_weather, lag = hours.with_weather(self.roles), hours.lag(self.roles.lead)
        is_recent = (hours.numbers > end - MEMORY) & has_weather
        is_unseen = (hours.numbers > self.span[1]) & has_weather
        roots, spreads = np.full((2, len(hours)), np.nan)
        needed = rows | is_recent | is_unseen
        roots[needed], spreads[needed] = self.predictor.predict(hours, needed)
        limits = self.limits[basis_of(self.predictor, hours, self.roles)]
        if self.updates is not None:
            errors = (np.sqrt(np.maximum(hours.values[TARGET], 0)) - roots) / spreads
            spreads *= stretch(np.where(is_unseen, errors, np.nan), limits, lag)
        is_measured = is_recent & (hours.numbers <= end) & ~np.isnan(hours.values[TARGET])
        if self.updates is not None and is_measured.any():
            issue = np.flatnonzero(is_measured)[-1]
            near = np.flatnonzero(rows & (hours.numbers > end))
            near = near[near - issue < lag]
            observed = np.where(is_measured, root(hours.values[TARGET]), np.nan)
            recent = Forecasts(observed, np.where(is_recent, roots, np.nan), spreads)
            issues = np.full(len(near), issue)
            roots[near], spreads[near] = recent.updated(self.updates, issues, near)
        return with_interval(roots[rows], spreads[rows], limits[rows])

    def save(self, path: str | Path) -> None:
        settings = {
            "method": "published" if self.is_published else "recommended",
            **vars(self.roles),
            **{k: getattr(self, k) for k in ("stations", "fields", "span", "months", "levels")},
        }
        arrays = self.predictor.arrays() | {"limits": self.limits, "shape": self.error_shape}
        if self.updates is not None:
            arrays["updates"] = self.updates
        variables = list(self.variables.values())
        ModelFile("nox", variables, settings, self.scores, arrays, self.evaluation).save(path)

    @classmethod
    def load(cls, path: str | Path) -> "NoxModel":
        return load_model(path, "nox", cls.from_file)

    @classmethod
    def from_file(cls, file: ModelFile) -> "NoxModel":
        first, last = map(int, file.settings["span"])
        require(-(10**6) < first <= last < 2 * 10**6)
        if file.format == 1:
            file = _migrated(file, first, last)
        settings = file.settings
        roles, stations = _roles(settings), [str(name) for name in settings["stations"]]
        keys = [TARGET, *roles.known, *roles.pollutants]
        updates = (
            file.array("updates", None, NO_UPDATES.shape[1]) if "updates" in file.arrays else None
        )
        levels = [float(level) for level in settings["levels"]]
        require(
            0 <= roles.lead <= MAX_LEAD,
            0 < len(stations) == len(set(stations)),
            len(keys) == len(set(keys)),
            updates is None or 0 < len(updates) <= len(HORIZONS),
            len(levels) == 4 and np.isfinite(levels).all(),
            all(np.isfinite(array).all() for array in file.arrays.values()),
        )
        if file.evaluation is None:
            raise ValueError("no evaluation")
        fields = {key: settings["fields"][key] for key in ("station", "time", "target", "offset")}
        return cls(
            roles,
            stations,
            _METHODS[settings["method"]].from_file(file, roles, stations),
            file.array("limits", len(ForecastBasis), 2),
            file.array("shape", len(LOGISTIC_SHAPE)),
            updates,
            dict(zip(keys, file.variables, strict=True)),
            {key: str(name) if name else None for key, name in fields.items()},
            (first, last),
            [int(month) for month in settings["months"]],
            levels,
            {name: file.scores[name] for name in ("mae", "r2", "coverage")},
            file.evaluation,
        )


def _migrated(file: ModelFile, first: int, last: int) -> ModelFile:
    """A file of format 1 as one of format 2 that gives the same forecasts and intervals.

    Its span gives the months, and its legend the target's median. What it did not read gets no
    weight, and its errors are taken to be logistic.
    """
    target, *others = file.variables
    target = replace(target, median=float(file.settings["levels"][1]), floor=target.low)
    settings = file.settings | {"months": months_of(np.arange(first, last + 1)), "holidays": ""}
    arrays = file.arrays | {"shape": LOGISTIC_SHAPE}
    if "weights" in arrays:
        roles = _roles(settings)
        arrays["weights"] = np.pad(arrays["weights"], [(0, 0), (0, added_weights(roles))])
        arrays |= trees_alone(roles, len(settings["stations"]))
    evaluation = Evaluation("mae", file.scores["mae"], {}, unit=target.unit)
    return replace(
        file, variables=[target, *others], settings=settings, arrays=arrays, evaluation=evaluation
    )


def _roles(settings: dict[str, Any]) -> Roles:
    known, pollutants = (tuple(map(str, settings[part])) for part in ("known", "pollutants"))
    holidays = settings["holidays"].strip()
    return Roles(known, pollutants, int(settings["lead"]), holidays and calendar_named(holidays))
