"""Finding a sheet's header among its titles, and completing it from the rows around it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..schema.headers import meaning_of
from ..schema.units import looks_like_unit, unit_named
from ..values.cells import Flag, as_text, is_missing, read_number
from .mojibake import repaired

HEAD_ROWS = 200  # the header is sought in these, and footnotes in as many at the end
_HEAD_CELLS = 40_000  # or in fewer rows, of a very wide sheet
_FIELD_WIDTH = re.compile(r"\d*[sdn]")  # the second row of the USGS's RDB format
DATED = re.compile(r"\d+[-/.:年月]\d+")


@dataclass(frozen=True)
class Header:
    names: list[str]  # blank where a column has none
    written: list[str]  # the row itself, without units or other rows merged into it
    start: int  # the number of rows above it
    end: int  # and above the data
    known: int  # how many of the names are in the vocabulary
    title: str  # the text above it


def is_value(text: str) -> bool:
    _, flag, rest = read_number(text)
    return bool(DATED.match(text)) or (flag not in (Flag.TEXT, Flag.MISSING) and not rest)


def _known(row: Iterable[str]) -> int:
    """How many headers a row names, apart from words that are as common in rows of data."""
    return len({meaning_of(cell).key for cell in row if cell} - {None, "river", "x", "y"})


def find_header(head: Sequence[Sequence[Any]]) -> Header | None:
    """The wordy row that names most of what we know, or else the first row as wide as the table."""
    head = head[: max(_HEAD_CELLS // max([1, *map(len, head)]), 20)]
    rows = [[repaired(as_text(cell)) for cell in row] for row in head]
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        return None
    usual = np.median([width for width in widths if width > 1] or [1])
    scores: dict[int, tuple[int, bool, bool]] = {}
    data_rows = 0
    for place, row in enumerate(rows):
        if data_rows > 2:
            break
        values = sum(is_value(cell) for cell in row if cell)
        wide = widths[place] >= 0.75 * usual
        if widths[place] and 2 * values < widths[place]:
            known = _known(row)
            # A row of data can name variables too, and a later block repeats the header.
            above = [other for other in scores if widths[other] >= max(usual, widths[place])]
            is_below = any(rows[a][:2] == row[:2] or (values and scores[a][1]) for a in above)
            if not is_below and (known > 1 or (wide and not data_rows)):
                scores[place] = (known if known > 1 else 0, not values, widths[place] >= usual)
        data_rows += bool(wide and values)
    first_wide = next(place for place, width in enumerate(widths) if width >= 0.75 * usual)
    return header_at(head, max(scores, key=scores.__getitem__, default=first_wide))


def header_at(head: Sequence[Sequence[Any]], start: int) -> Header:
    """The header in this row, completed by the rows of names or units around it."""
    written = [[as_text(cell) for cell in row] for row in head[: start + 4]]
    rows = [list(map(repaired, row)) for row in written]
    widths = [sum(map(bool, row)) for row in rows]
    names, end = [" ".join(cell.split()) for cell in rows[start]], start + 1
    if start and widths[start - 1] > 1:  # a header in two tiers
        names = [name or _cell(rows[start - 1], place) for place, name in enumerate(names)]
    for place in range(start + 1, min(start + 4, len(rows))):
        if widths[place]:
            if (merged := _with_second_row(names, rows[place])) is None:
                break
            names, end = merged, place + 1
    title = "\n".join("\t".join(row).rstrip() for row in rows[:start])
    return Header(names, written[start], start, end, _known(names), title)


def _cell(row: Sequence[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def _with_second_row(names: list[str], row: list[str]) -> list[str] | None:
    """The names completed by a row of units or of further names. None if the row holds data."""
    below = [_cell(row, place) for place in range(len(names))]
    if all(_FIELD_WIDTH.fullmatch(cell) for cell in row):
        return names
    if any(is_value(cell) and cell != "1" for cell in below if cell):
        return None
    bare = [re.sub(r"^[(（\[]|[)）\]]$", "", cell) for cell in below]
    sure = [c for c in bare if len(c) > 1 or c in "℃%°m" if c and unit_named(c) and c != "none"]
    filled = [c for name, c in zip(names, bare, strict=True) if not is_missing(c) and c != name]
    if (
        sure
        and 2 * sum(map(looks_like_unit, filled)) >= len(filled) - 2
        and _units_fit(names, bare)
    ):
        return [
            f"{name} ({unit})"
            if name and looks_like_unit(unit) and not is_missing(unit) and unit != name
            else name
            for name, unit in zip(names, bare, strict=True)
        ]
    if _known(below) > 1 and "1" not in below:
        return [
            cell if cell and meaning_of(name).key in (None, "parameter", "value") else name
            for name, cell in zip(names, below, strict=True)
        ]
    return None


def _units_fit(names: list[str], row: list[str]) -> bool:
    """A column of units, as a long table has, is no row of units."""
    return not any(
        cell and (meaning_of(name).key == "unit" or name.endswith("_unit"))
        for name, cell in zip(names, row, strict=True)
    )
