"""Columns that give another's flags or units, such as tp_flag and `TP Units`."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import pandas as pd

from ...vectors.field_names import SHAPEFILE_BYTES, is_truncation
from ..values.cells import as_text, distinct
from ..values.variables import FLAG_WORDS, NO_UNIT, conversion
from .answers import Answer
from .headers import Meaning, meaning_of
from .spelling import plain
from .units import unit_named

Companions = dict[tuple[str, str], str]  # by their owner and their role, "flag" or "unit"

_UNIT_OR_STATUS = re.compile(r"unit|status|单位")
_NUMBER = re.compile(r"[-<>\d.,]*\d")
_UNITS_OF = re.compile(r"[\s_.-]*(?:units?|单位|單位)$", re.IGNORECASE)


def named_companions(cells: pd.DataFrame, decide: Callable[[], Mapping[str, Answer]]) -> Companions:
    """Those that are named after their owner's header or key. `decide` gives the meanings."""
    found, meanings = {}, cache(decide)
    for header in cells:
        role = header[-4:] if header.endswith(("_flag", "_unit")) else None
        if role is None and len(header) == SHAPEFILE_BYTES:  # its name may have been cut
            role = _role_shown_by(cells[header])
        for owner in cells if role else ():
            key = (meanings()[owner] or meaning_of(owner)).key
            names = (f"{owner}_{role}", f"{key or owner}_{role}")
            is_cut = header != owner and any(is_truncation(header, name) for name in names)
            if header in names or is_cut:
                found[owner, str(role)] = header
        owner = _UNITS_OF.sub("", header)
        is_owned = owner != header and owner in cells and meaning_of(owner).is_measurement
        if is_owned and not any(map(_NUMBER.fullmatch, _first_words(cells[header]))):
            found.setdefault((owner, "unit"), header)
    return found


def unit_columns(
    cells: pd.DataFrame, meanings: Mapping[str, Meaning], named: Companions
) -> list[tuple[str, str]]:
    """Measurements, each with a column whose cells are its units.

    That column follows it, perhaps after one of its status. If the table has only one measurement,
    it may stand anywhere.
    """
    measured = [header for header, meaning in meanings.items() if meaning.is_measurement]
    sole = measured[0] if len(measured) == 1 else None
    found: dict[str, str] = {}
    owner = sole
    for header, meaning in meanings.items():
        if meaning.is_measurement:
            owner = header
        elif owner and meaning.key != "unit" and _UNIT_OR_STATUS.search(plain(header)):
            words, term = _first_words(cells[header]), meanings[owner].term
            fitting = sum(bool(unit_named(word) and conversion(word, term)) for word in words)
            if 2 * fitting > len(words) and (owner, "unit") not in named:
                found.setdefault(owner, header)
        else:
            owner = sole
    return list(found.items())


def _first_words(column: pd.Series) -> set[str]:
    return set(map(as_text, distinct(column)[1][:50])) - {""}


def _role_shown_by(column: pd.Series) -> str | None:
    if pd.api.types.is_numeric_dtype(column.dtype):
        return None
    words = _first_words(column)
    if words & {"ok", *FLAG_WORDS}:
        return "flag"
    return "unit" if words and all(word == NO_UNIT or unit_named(word) for word in words) else None
