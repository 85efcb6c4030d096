"""What a row reports: its value with qualifier and unit, and in a long table its variable."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ..schema.answers import Answer
from ..schema.columns import Columns
from ..schema.headers import (
    Meaning,
    key_in_fraction,
    key_in_unit,
    meaning_of,
    with_species,
    without_brackets,
)
from ..schema.spelling import plain, squeezed
from ..schema.units import unit_named
from ..schema.vocabulary import Kind
from ..values.cells import Flag, as_text, distinct, joined, mapped, read_number, recoded
from ..values.groups import first_rows, groups_of
from ..values.variables import conversion

_BELOW = re.compile(r"[<≤].*|u|lt|小于|.*(?:below|less than|not? ?detect|non-?detect|not quant).*")
_ABOVE = re.compile(r"[>≥].*|gt|大于|.*(?:above|greater than).*")
_SAYS_BELOW = re.compile(r"below|lo[dq]|censor")  # a header over true and false
_SOLID = re.compile(r"sediment|soil|tissue|biota|solid|sludge|沉积物|底泥|土壤")
_FILTERED = re.compile(r"(?<!un)(?<!non-)(?:dissolved|filtered)|suspended|particulate|溶解态|可溶")


@dataclass(frozen=True)
class LongVariable:
    name: str  # as the table first writes it
    header: str  # of its column, which reads back as the same variable and unit
    meaning: Answer
    mixes_units: bool


def _text(columns: Columns, role: str) -> pd.Series:
    """The first column with a role, or a blank one."""
    for header in columns.holding(role):
        return columns.text(header)
    return recoded(np.full(len(columns.cells), -1), [])


def _sign(cell: str, header: str) -> float:
    """-1 for a qualifier that means below a limit, 1 for above, and otherwise 0."""
    word = plain(cell)
    if word in ("1", "true", "yes", "y"):
        return -1 if _SAYS_BELOW.search(plain(header)) else 0
    if _BELOW.fullmatch(word) or read_number(word)[1] == Flag.NOT_DETECTED:
        return -1
    return 1 if _ABOVE.fullmatch(word) else 0


def written_values(columns: Columns) -> tuple[pd.Series, pd.Series]:
    """Each value as a wide table would write it, such as <0.02, and its unit."""
    values, units = columns.cells[columns.header("value")], _text(columns, "unit")
    limits = _text(columns, "detection_limit")
    signs = np.zeros(len(values))
    for header in columns.holding("qualifier"):
        own = mapped(columns.cells[header], lambda cell, header=header: _sign(cell, header))  # type: ignore[misc]
        signs = np.where(signs == 0, np.nan_to_num(own), signs)
    if limits.notna().any() and values.dtype.kind == "O":
        signs[mapped(values, lambda cell: read_number(cell)[1] == Flag.NOT_DETECTED) == 1] = -1
    rows = np.flatnonzero(signs)
    if not len(rows):
        return values, units

    has_value = mapped(values.iloc[rows], lambda cell: read_number(cell)[0] > 0) == 1
    has_limit = mapped(limits.iloc[rows], lambda cell: read_number(cell)[0] > 0) == 1
    numbers = np.where(has_value, values.iloc[rows], np.where(has_limit, limits.iloc[rows], ""))
    cells = values.to_numpy(object, copy=True)
    cells[rows] = list(map(_qualified, numbers, signs[rows]))
    limit_units = _text(columns, "detection_unit")
    in_limit_unit = np.zeros(len(values), bool)
    in_limit_unit[rows[has_limit & ~has_value]] = True
    in_limit_unit &= limit_units.notna().to_numpy()
    units = units.astype(object).mask(in_limit_unit, limit_units.astype(object))
    return joined([pd.Series(cells)], lambda cell: cell), units.astype("category")


def holds_signs(column: pd.Series) -> bool:
    if column.dtype.kind != "O" or len(first := column.iloc[:2000].dropna().unique()) > 9:
        return False
    cells = {plain(as_text(cell)) for cell in (*first, *distinct(column)[1][:9])}
    return bool(cells & {"<", ">"}) and max(map(len, cells)) <= 3


def with_signs(columns: Columns) -> Columns:
    """A wide table's qualifiers, in a column such as `TP sign`, written before their values."""
    measured = [header for header, meaning in columns.meanings.items() if meaning.is_measurement]
    names = {header: squeezed(without_brackets(plain(header))) for header in columns.cells}
    qualified = {}
    for header in columns.meanings:
        if columns.key(header) or not holds_signs(columns.cells[header]):
            continue
        # The longest name counts: `TP blank sign` belongs to `TP blank`, and not to `TP`.
        owners = [h for h in names if h != header and squeezed(header).startswith(names[h])]
        owner = max(owners, key=lambda h: (len(names[h]), h in measured), default="")
        if owner in measured:
            signs = np.nan_to_num(mapped(columns.cells[header], lambda cell: _sign(cell, "")))
            cells = columns.cells[owner].to_numpy(object, na_value=None, copy=True)
            cells[signs != 0] = list(map(_qualified, cells[signs != 0], signs[signs != 0]))
            qualified[owner] = joined([pd.Series(cells)], lambda cell: cell)
    if not qualified:
        return columns
    return columns.of(replace(columns.sheet, cells=columns.cells.assign(**qualified)))


def _qualified(number: object, sign: float) -> str | None:
    text = as_text(number).lstrip("<>≤≥＜＞= ")
    if sign > 0:
        return f">{text}" if text else None
    return f"<{text}" if text else "ND"


def variables_of(
    columns: Columns, units: pd.Series
) -> tuple[np.ndarray, list[LongVariable], pd.Series]:
    """Each row's place among the variables or -1, the variables, and each row's unit.

    The name alone does not make a variable: oxygen in % is its saturation, and zinc in sediment is
    not zinc in water.
    """
    roles = ("parameter", "speciation", "fraction", "medium")
    texts = [units, *(_text(columns, role) for role in roles)]
    kinds = groups_of(*(distinct(column)[0] for column in texts))
    first = first_rows(kinds)
    described = [column.iloc[first].astype(object).fillna("").tolist() for column in texts]
    by_name = columns.meanings_of_names([name for name in dict.fromkeys(described[1]) if name])
    general = columns.meanings[columns.header("value")].unit
    found = [
        _describe(name, by_name.get(name), unit, general, *more)
        for unit, name, *more in zip(*described, strict=True)
    ]
    found = _without_misfits(found, columns)

    members: dict[tuple[str, str], list[int]] = {}
    for place, (name, meaning) in enumerate(found):
        if name:
            members.setdefault(_identity(name, meaning), []).append(place)
    variables, codes = [], np.full(len(found), -1)
    for code, places in enumerate(members.values()):
        codes[places] = code
        variables.append(_variable([found[place] for place in places]))
    return codes[kinds], variables, recoded(kinds, (m.unit if m else None for _, m in found))


def _describe(
    name: str, meaning: Answer, unit: str, general: str, species: str, fraction: str, medium: str
) -> tuple[str, Answer]:
    if meaning is None:
        return name, None
    own = meaning_of(name).term
    if not meaning.key and own and own.kind is Kind.WATER and unit and conversion(unit, own):
        meaning = Meaning(own.key)  # a word such as lead, which needed its unit to confirm it
    unit = with_species(meaning.key, unit or meaning.unit or general, f"{name} {species}")
    known = unit_named(unit)
    key, unit = key_in_unit(meaning.key, unit), known.symbol if known else unit
    if solid := _SOLID.search(plain(f"{medium} {fraction}")):
        key, name = None, f"{name} ({solid[0]})"
    elif (part := _FILTERED.search(plain(fraction))) and key != key_in_fraction(key, part[0]):
        key, name = key_in_fraction(key, part[0]), f"{name} ({part[0]})"
    return name, Meaning(key, "" if unit == "1" else unit)


def _without_misfits(found: list[tuple[str, Answer]], columns: Columns) -> list[tuple[str, Answer]]:
    """Rows in a unit that cannot fit measure something else, if others of their name do fit."""
    fits = [bool(m and m.key and (not m.unit or conversion(m.unit, m.term))) for _, m in found]
    sound = {meaning.key for (_, meaning), ok in zip(found, fits, strict=True) if meaning and ok}
    kept: list[tuple[str, Answer]] = []
    misfits = []
    for (name, meaning), ok in zip(found, fits, strict=True):
        if meaning and meaning.key in sound and not ok:
            misfits.append(f"{name} ({meaning.unit})")
            kept.append((name, None))
        else:
            kept.append((name, meaning))
    if misfits:
        message = tr(
            "These values were not used, since their unit does not fit their variable: {names}.",
            names=listing(dict.fromkeys(misfits)),
        )
        columns.notes.warn(message)
    return kept


def _identity(name: str, meaning: Answer) -> tuple[str, str]:
    """What the rows of one variable share. An unknown one is split by the family of its unit."""
    if meaning is None:
        return plain(name), "ignored"
    if meaning.key:
        return meaning.key, ""
    unit = unit_named(meaning.unit)
    return plain(name), unit.family if unit else meaning.unit


def _variable(members: list[tuple[str, Answer]]) -> LongVariable:
    name, meaning = members[0]
    if meaning is None:
        return LongVariable(name, name, None, False)
    units = {m.unit for _, m in members if m and m.unit}
    meaning = replace(meaning, unit=units.pop() if len(units) == 1 else "")
    own = meaning_of(name)
    header = name if own.key == meaning.key or not meaning.key else meaning.key
    if own.unit and own.key == meaning.key and unit_named(own.unit) != unit_named(meaning.unit):
        header = meaning.key or name
    if meaning.unit and not meaning_of(header).unit:
        header = f"{header} ({meaning.unit})"
    return LongVariable(name, header, meaning, len(units) > 1)
