"""Which columns a model learns from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...tables.schema.vocabulary import Kind
from ...tables.table import Table
from ...tables.values.variables import Variable
from .cases import PeriodCases, is_usable
from .records import KeyColumns

MIN_COMPLETE = 0.85  # the share of rows that should have every predictor
TOLERATED_GAPS = 0.05  # the share of rows that any predictor may lack


def candidate_predictors(
    table: Table, fields: Sequence[str] | None, target: Variable, columns: KeyColumns
) -> list[Variable]:
    """The named columns, or else every measured one. The target is never among them."""
    if fields:
        found = table.variables(list(fields))
    else:
        taken = {table.header(c) for c in (columns.station, columns.date, columns.reach) if c}
        found = [
            table.variable(name) for name in table.measured() if table.header(name) not in taken
        ]
        found = [v for v in found if _describes_conditions(v)]
    return list({v.key: v for v in found if v.key != target.key}.values())


def _describes_conditions(variable: Variable) -> bool:
    """A direction has no order, and a depth says where a sample was taken."""
    if variable.term is None:
        return not re.search(
            r"(station|site|water|bottom)[\W_]*depth|水深", variable.header.lower()
        )
    return variable.key != "wd" and variable.term.kind is not Kind.SITE


@dataclass(frozen=True)
class Screening:
    """The keys of the predictors, by what becomes of them."""

    kept: list[str]
    flat: list[str]
    sparse: list[str]

    def log(self, table: Table, headers: dict[str, str], named: bool) -> None:
        flat, sparse = (listing(map(headers.get, keys), 30) for keys in (self.flat, self.sparse))
        if flat:
            tell = table.warn if named else table.note
            tell(tr("Left out for having few values or only one: {names}.", names=flat))
        if sparse:
            table.note(
                tr(
                    "Left out for being often missing: {names}. To use them, choose the predictors "
                    "(FIELDS).",
                    names=sparse,
                )
            )


def screen_predictors(cases: PeriodCases, named: bool) -> Screening:
    """Leave out what cannot be learned from and, unless `named`, what is often missing."""
    keys = cases.measured.columns
    usable = keys[is_usable(cases.measured.to_numpy(float))]
    kept = usable if named else _regular(cases.measured[usable][np.isfinite(cases.target)].isna())
    return Screening(list(kept), list(keys.drop(usable)), list(usable.drop(kept)))


def _regular(gaps: pd.DataFrame) -> pd.Index:
    """The columns that are measured both lately and throughout, since any gap means unknown."""
    if gaps.empty:
        return gaps.columns
    numbers = gaps.index.get_level_values(1)
    gaps = gaps[_mostly_complete(gaps[numbers >= np.quantile(numbers, 2 / 3)])]
    # A visit that measured few columns would count as a gap in all of them.
    return _mostly_complete(gaps[gaps.mean(axis=1) <= 0.5])


def _mostly_complete(gaps: pd.DataFrame) -> pd.Index:
    missing, kept = gaps.to_numpy(bool), np.ones(gaps.shape[1], bool)
    shares = missing.sum(0) / max(len(missing), 1)
    for column in np.argsort(-shares, kind="stable"):
        if shares[column] <= TOLERATED_GAPS or missing[:, kept].any(1).mean() <= 1 - MIN_COMPLETE:
            break
        kept[column] = False
    return gaps.columns[kept]
