"""Matching new data to a trained model: by name, by unit, and by what the model has seen."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..i18n import listing, tr
from ..tables.schema.vocabulary import TERMS
from ..tables.table import Table
from ..tables.values.variables import Basis, Variable

# Medians this many times apart are taken for different units. A stated unit is believed for
# longer, since the values may be those of a record event; but slips of a unit are by 1000.
UNIT_RATIO, STATED_UNIT_RATIO, STATED_BEYOND_RANGE = 30, 300, 20
SAME_UNIT_RATIO = 3  # and medians closer than this for the same unit


@dataclass(frozen=True)
class ModelInput:
    """A variable that a model reads, and what it was like in training."""

    name: str  # a key of the vocabulary, or else the header
    unit: str = ""
    low: float = 0.0
    high: float = 0.0
    # The median and 1st percentile of the magnitudes, without zeros, which read alike in any unit.
    median: float | None = None
    floor: float | None = None
    header: str = ""

    @classmethod
    def of(cls, name: str, values: np.ndarray, unit: str = "", header: str = "") -> "ModelInput":
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        sizes = _magnitudes(values)
        floor, median = np.percentile(sizes, [1, 50]).tolist() if len(sizes) else (None, None)
        return cls(name, unit, low, high, median, floor, header)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ModelInput":
        """Raises KeyError, TypeError or ValueError if it is not an input."""
        texts = [stored["name"], stored["unit"], stored.get("header", "")]
        numbers = [float(stored.get(key) or 0) for key in ("low", "high", "median", "floor")]
        if not (all(isinstance(text, str) for text in texts) and np.isfinite(numbers).all()):
            raise ValueError("not an input of a model")
        (name, unit, header), (low, high, median, floor) = texts, numbers
        return cls(name, unit, low, high, median or None, floor or None, header)

    @property
    def label(self) -> str:
        return f"{tr(TERMS[self.name].name)} ({self.name})" if self.name in TERMS else self.name

    def ratio_to(self, values: np.ndarray) -> float:
        """How many times larger the values typically are than in training; NaN if all are 0."""
        # Format 1 has only the range, and concentrations typically lie at a tenth of their peak.
        trained = self.median or max(abs(self.low), abs(self.high)) / 10
        sizes = _magnitudes(values)
        return float(np.median(sizes) / trained) if len(sizes) and trained else np.nan

    def resembles(self, values: np.ndarray) -> bool:
        """Whether the values are so like those of training that they must share its unit."""
        if self.median is None:  # format 1
            return bool(self.outside(values).sum() < np.isfinite(values).sum() / 2)
        return 1 / SAME_UNIT_RATIO < self.ratio_to(values) < SAME_UNIT_RATIO

    def is_on_another_scale(self, values: np.ndarray, unit_is_stated: bool = False) -> bool:
        """Whether the values lie outside the training data, and so far that the unit is wrong."""
        ratio = self.ratio_to(values)
        if np.isnan(ratio):
            return False
        typical, peak = np.median(_magnitudes(values)), max(abs(self.low), abs(self.high))
        limit = STATED_UNIT_RATIO if unit_is_stated else UNIT_RATIO
        if ratio > 1:
            reach = STATED_BEYOND_RANGE * peak if unit_is_stated else peak
            return ratio >= limit and typical > reach
        return 1 / ratio >= limit and typical < (self.floor or max(self.low, peak / 200))

    def outside(self, values: np.ndarray, margin: float = 0) -> np.ndarray:
        """Which values lie beyond the training range, widened by this share on either side."""
        slack = margin * (self.high - self.low)
        return np.asarray((values < self.low - slack) | (values > self.high + slack))


def find_column(table: Table, wanted: ModelInput) -> str | None:
    """The name under which a table has an input: its header in training, or else its key."""
    return next((name for name in (wanted.header, wanted.name) if name and table.has(name)), None)


def match_inputs(table: Table, inputs: Sequence[ModelInput]) -> list[Variable]:
    """The table's variable for each input, under the model's name and in the model's unit."""
    names = [find_column(table, wanted) for wanted in inputs]
    refuse_missing(table, [w.label for w, name in zip(inputs, names, strict=True) if name is None])
    return [
        as_trained(table.variable(name or ""), wanted, table)
        for name, wanted in zip(names, inputs, strict=True)
    ]


def refuse_missing(table: Table, missing: Sequence[str]) -> None:
    if missing:
        raise InputError(
            tr(
                "{table} lacks variables that the model needs: {names}. Add these columns, or "
                "train a model without them.",
                table=table.name,
                names=listing(missing),
            )
        )


def as_trained(variable: Variable, trained: ModelInput, table: Table) -> Variable:
    """Refuse a unit that does not convert, whether it is stated or only shows in the values."""
    variable = variable.in_unit(trained.unit)
    if variable.unit and trained.unit and variable.unit != trained.unit:
        raise InputError(
            tr(
                "{table}: {column} is in {unit}, but the model was trained on {trained}. "
                "Convert the column, or train the model again.",
                table=table.name,
                column=variable.header,
                unit=variable.unit,
                trained=trained.unit,
            )
        )
    is_doubtful = variable.basis is Basis.IMPLAUSIBLE and not trained.resembles(variable.values)
    if trained.unit and is_doubtful:
        raise variable.unit_question()
    is_stated = variable.basis is Basis.STATED
    if is_stated and not trained.unit:
        # Training had no unit. Of the column as converted and as written, take the one that fits.
        values = variable.values / variable.factor
        written = replace(variable, values=values, standard_unit=variable.own_unit)
        variable = min(variable, written, key=lambda v: abs(np.log(trained.ratio_to(v.values))))
    check_values(variable.values, trained, variable.header, table, is_stated and bool(trained.unit))
    return replace(variable, key=trained.name)


def check_values(
    values: np.ndarray, trained: ModelInput, column: str, table: Table, unit_is_stated: bool = False
) -> None:
    """Refuse values on another scale than in training, and warn if most lie outside its range."""
    known = values[np.isfinite(values)]
    if not len(known):
        return
    facts = {"column": column, "median": np.median(known), "low": trained.low, "high": trained.high}
    if trained.is_on_another_scale(known, unit_is_stated):
        raise InputError(
            tr(
                "{table}: {column} seems to be in another unit than in training. Its median is "
                "{median:.3g}, and training ran from {low:.3g} to {high:.3g}. Convert the column, "
                "or state its unit in Units (UNITS), here and in training.",
                table=table.name,
                **facts,
            )
        )
    if trained.outside(known).mean() > 0.5:
        table.warn(
            tr(
                "Most values of {column} lie outside the training range of {low:.3g} to "
                "{high:.3g} (median {median:.3g}), so the results are less certain than the "
                "model's scores say.",
                **facts,
            )
        )


def check_months(
    months: Collection[int], trained: Collection[int], warn: Callable[[str], None]
) -> None:
    """Warn when a model is applied in a season that it has not seen. Months count from 1."""
    if unseen := sorted(set(months) - set(trained)):
        warn(
            tr(
                "The model was trained on no data from these months of the year: {months}. Its "
                "results there are less certain than its scores say.",
                months=listing(unseen, 12),
            )
        )


def _magnitudes(values: np.ndarray) -> np.ndarray:
    sizes = np.abs(values)
    return np.asarray(sizes[sizes > 0])
