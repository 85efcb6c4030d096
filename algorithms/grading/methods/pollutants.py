"""The main pollutants of a sample, as 环办〔2011〕22号 names them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...standards.limits import COUNTED, INDICATORS
from ...standards.single_factor import limit_of, worst_class
from ...tables.values.groups import first_rows, groups_of
from .rounding import round_half_even

MAX_NAMED = 3
_WITHOUT_MULTIPLE = ("ph", "do")


def main_pollutants(
    values: Mapping[str, np.ndarray],
    classes: Mapping[str, np.ndarray],
    lake: np.ndarray,
    allowed: np.ndarray,
    max_named: int = MAX_NAMED,
) -> pd.Categorical:
    """The indicators beyond each row's `allowed` class, such as "TP (0.5), NH3-N (0.2)".

    Cyanide and heavy metals come first, then the worst classes, then the largest multiples
    (value - limit) / limit. The text is empty where all is within the class, and missing where
    the row has no grade or no allowed class (0).
    """
    grades = worst_class(classes)
    codes = np.where((grades > 0) & (allowed > 0), 0, -1)
    rows = np.flatnonzero((grades > allowed) & (allowed > 0))
    if len(rows) == 0:
        return pd.Categorical.from_codes(codes, [""])
    lake, allowed = lake[rows], allowed[rows]
    keys = [key for key in COUNTED if key in classes and (classes[key][rows] > allowed).any()]
    multiples, ranks = np.zeros((2, len(rows), len(keys)))
    for place, key in enumerate(keys):
        failed = np.flatnonzero(classes[key][rows] > allowed)
        if key not in _WITHOUT_MULTIPLE:
            limits = limit_of(key, allowed[failed], lake[failed])
            multiples[failed, place] = (values[key][rows[failed]] - limits) / limits
        within_class = multiples[failed, place] / (1 + multiples[failed, place])
        ranks[failed, place] = (
            10 * INDICATORS[key].toxic + classes[key][rows[failed]] + within_class.round(12)
        )
    order = np.argsort(-ranks, axis=1, kind="stable")[:, :max_named]
    named = np.where(np.take_along_axis(ranks, order, 1) > 0, order, -1)
    rounded_multiples = round_half_even(np.take_along_axis(multiples, order, 1), 1)

    # Long tables repeat a few entries in a few combinations, and each is worded once.
    entries = groups_of(named.ravel(), rounded_multiples.ravel())
    first = first_rows(entries)
    words = [
        _entry(keys[place], multiple) if place >= 0 else ""
        for place, multiple in zip(
            named.ravel()[first], rounded_multiples.ravel()[first], strict=True
        )
    ]
    entries = entries.reshape(named.shape)
    combinations = groups_of(*entries.T)
    texts = [
        listing((words[entry] for entry in row if words[entry]), max_named)
        for row in entries[first_rows(combinations)].tolist()
    ]
    codes[rows] = combinations + 1
    return pd.Categorical.from_codes(codes, ["", *texts])


def _entry(key: str, multiple: float) -> str:
    if key in _WITHOUT_MULTIPLE:
        return INDICATORS[key].name
    number = np.format_float_positional(multiple, trim="0")
    return tr("{indicator} ({multiple})", indicator=INDICATORS[key].name, multiple=number)
