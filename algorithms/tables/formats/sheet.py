"""Cells under their headers, before any cleaning, and finding them among titles and footnotes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..notes import Notes
from ..options import DecimalMark
from ..schema.answers import Answer, Answers
from ..schema.headers import meaning_of
from ..schema.spelling import plain
from ..schema.units import looks_like_unit, unit_named
from ..values.cells import Flag, as_text, distinct, is_missing, read_number, spread
from .mojibake import repaired, repaired_cells

HEAD_ROWS = 200  # the header is sought in these, and footnotes in as many at the end
_FOOTNOTE = re.compile(
    r"#\s|[*※]\s*\w|(?:注|备注|注释|说明|注意|数据来源|来源|制表人?|填表人?|审核人?|填报\w{1,2}"
    r"|notes?|sources?|remarks?|legend)\s*\d?\s*:"
)
SUMMARY = re.compile(
    r"(?:合计|总计|小计|[年月]?平?均值|平均数?|中位[数值]|最[大小高低]值?|标准[值差]|标准偏差|变异系数|(?:标准)?限值|检出限|超标率"
    r"|(?:[iv]+|[一二三四五])类(?:水质?)?(?:标准|限值|标准限值|标准值)"
    r"|(?:grand |sub)?totals?|sum|mean|average|median|max(?:imum)?|min(?:imum)?|avg|std ?dev):?"
)
_SENTENCE = re.compile(r"[:：。]|g/[lL]|克/升|\w \w+ \w|.{26}")
_FIELD_WIDTH = re.compile(r"\d*[sdn]")  # the second row of the USGS's RDB format
_DATED = re.compile(r"\d+[-/.:年月]\d+")


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame
    rows: np.ndarray  # each row's number in the file, for messages
    typed: bool = False  # a layer or frame, whose columns already have their types
    aliases: dict[str, str] = field(default_factory=dict)  # QGIS's names for the headers
    mark: DecimalMark = DecimalMark.DETECT  # that the separator suggests
    title: str = ""  # the text above the header, with tabs between its cells
    footnotes: str = ""
    geometry: Any = None  # a GeoSeries
    xy: tuple[str, str, str | None] | None = None  # coordinate headers and their CRS
    label: str = ""  # the name of the sheet or block, if its file has several
    named_period: tuple[int, int | None] | None = None  # the year and month in that or the file's
    hour_ending: bool = False  # each time is said to mark the end of its hour
    declared: Answers = field(default_factory=Answers)  # by the publisher's layout
    meanings: Mapping[str, Answer] = field(default_factory=dict)  # that are already decided
    attributes: frozenset[str] = frozenset()  # describe the station or sample, and measure nothing
    vouched: frozenset[str] = frozenset()  # when merged: added by us, or of a unit the parts state

    def take(self, rows: np.ndarray, cells: pd.DataFrame | None = None) -> "Sheet":
        """These rows, by position. `cells` replace theirs, where a table is reshaped."""
        if cells is None:
            cells = self.cells.iloc[rows].reset_index(drop=True)
        for name in cells.select_dtypes("category"):
            cells[name] = cells[name].cat.remove_unused_categories()
        shapes = None if self.geometry is None else self.geometry.iloc[rows].reset_index(drop=True)
        return replace(self, cells=cells, rows=self.rows[rows], geometry=shapes)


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
    return bool(_DATED.match(text)) or (flag not in (Flag.TEXT, Flag.MISSING) and not rest)


def _known(row: Iterable[str]) -> int:
    """How many headers a row names, apart from words that are as common in rows of data."""
    return len({meaning_of(cell).key for cell in row if cell} - {None, "river", "x", "y"})


def find_header(head: Sequence[Sequence[Any]]) -> Header | None:
    """The wordy row that names most of what we know, or else the first row as wide as the table."""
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


def unique_names(names: Iterable[str]) -> list[str]:
    taken: dict[str, str] = {}
    for place, name in enumerate(names, 1):
        base = free = name or f"field_{place}"
        count = 1
        while free.lower() in taken:
            count += 1
            free = f"{base} #{count}"
        taken[free.lower()] = free
    return list(taken.values())


def _where(column: pd.Series, test: Callable[[str], bool]) -> np.ndarray:
    """The rows whose text passes the test. Numbers and dates, which are most, are not tried."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return np.zeros(len(column), bool)
    codes, values = distinct(column)
    passed = ~np.char.isdigit(np.array(values, "U1"))
    passed[passed] = [
        isinstance(values[p], str) and test(values[p]) for p in np.flatnonzero(passed)
    ]
    return spread(passed, codes, False)


def sheet_under(
    header: Header, columns: list[pd.Series], notes: Notes, shown: Sequence[str]
) -> Sheet:
    """The rows below a header, less blank rows, repeated headers, totals and footnotes."""
    filled = [column.notna().to_numpy() for column in columns]
    counts = np.sum(filled, axis=0, dtype=np.int16)
    rows = np.arange(len(counts)) + header.end + 1
    used = [place for place, cells in enumerate(filled) if cells.any()]
    raw, columns = columns, list(map(repaired_cells, columns))
    skipped = _footnotes(columns, counts)
    leading, totals = np.ones(len(counts), bool), np.zeros(len(counts), bool)
    for place in used[:3]:  # only the first cell of a row can make it a total or a note
        totals |= leading & _where(columns[place], partial(_matches, SUMMARY.fullmatch))
        if (sparse := leading & (counts <= len(header.names) // 2)).any():
            skipped |= sparse & _where(columns[place], partial(_matches, _FOOTNOTE.match))
        leading &= ~filled[place]
        if not leading.any():
            break
    if totals.any():
        skipped |= _with_unlabelled(totals, filled[used[0]], counts)
    below = zip(*(column[skipped].iloc[-HEAD_ROWS:] for column in columns), strict=True)
    footnotes = "\n".join(",".join(map(as_text, filter(pd.notna, row))) for row in below)
    skipped |= repeats_header(header, raw, 3)
    keep = ~(skipped | _ruled(columns, filled))
    for cells in filled[len(header.names) :]:
        if (cells & keep).any():
            raise too_many_cells(notes.name, int(rows[cells & keep][0]))
    if not keep.any():
        raise no_rows(notes.name)
    if not header.known:
        _require_header(header, row_text(columns, int(keep.argmax())), notes.name)
    if header.start:
        notes.add(tr("The header is in row {row}.", row=header.start + 1))
    if skipped.any():
        message = tr(
            "Footnotes, totals and repeated headers were skipped, in rows {rows}.",
            rows=listing(rows[skipped]),
        )
        notes.add(message)
    names = unique_names(header.names)
    places = [p for p in range(len(names)) if header.names[p] or (filled[p] & keep).any()]
    cells = pd.DataFrame({names[place]: columns[place] for place in places}, copy=False)
    aliases = {shown[place]: names[place] for place in places if place < len(shown)}
    aliases |= {header.written[place]: names[place] for place in reversed(places)}
    sheet = Sheet(cells, rows, aliases=aliases, title=header.title, footnotes=footnotes)
    return sheet if keep.all() else sheet.take(np.flatnonzero(keep))


def row_text(columns: list[pd.Series], place: int) -> list[str]:
    cells = (column.iloc[place] for column in columns)
    return ["" if pd.isna(cell) else as_text(cell) for cell in cells]


def repeats_header(header: Header, columns: list[pd.Series], compared: int) -> np.ndarray:
    """The rows whose first cells are those of the header."""
    repeats = np.full(len(columns[0]), any(header.written[:compared]))
    for column, name in list(zip(columns, header.written, strict=False))[:compared]:
        if name and repeats.any():
            repeats &= column.isin([name, "\ufeff" + name]).to_numpy()
    return repeats


def _with_unlabelled(totals: np.ndarray, labelled: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The rows of statistics, and the rows without a label that end the table after one."""
    last = np.flatnonzero(totals)[-1]
    samples = ~totals[:last] & (counts[:last] > 0)
    if labelled[last + 1 :].any() or not labelled[:last][samples].all():
        return totals
    return totals | ((np.arange(len(totals)) > last) & (counts > 0))


def _require_header(header: Header, first_row: list[str], name: str) -> None:
    """Stop if the supposed header has dates or decimals just where the next row has."""

    def kind(cell: str) -> str:
        return "date" if _DATED.match(cell) and read_number(cell)[2] else str(is_value(cell))

    pairs = [(a, b) for a, b in zip(header.written, first_row, strict=False) if a and b]
    is_telling = any(_DATED.match(cell) for cell, _ in pairs)
    if is_telling and all(kind(above) == kind(below) for above, below in pairs):
        raise InputError(
            tr(
                "{name} has no header: its first row holds values. Add a row that names the "
                "columns.",
                name=name,
            )
        )


def columns_of(header: Header, rows: Sequence[Sequence[Any]], notes: Notes) -> list[pd.Series]:
    """The trimmed cells under the header of a grid of Python values."""
    columns = []
    for _, cells in pd.DataFrame(rows[header.end :], dtype=object).items():
        notes.progress.check()
        codes, values = distinct(cells)
        trimmed = [(v.strip() or None) if isinstance(v, str) else v for v in values]
        columns.append(pd.Series(np.array([*trimmed, None], object)[codes], dtype=object))
    if not columns:
        raise no_rows(notes.name)
    return columns


def _ruled(columns: list[pd.Series], filled: list[np.ndarray]) -> np.ndarray:
    """The rows that are blank, or hold only dashes and the like."""
    ruled = np.ones(len(filled[0]), bool)
    for column, cells in zip(columns, filled, strict=True):
        ruled &= ~cells | _where(column, lambda cell: not cell.strip("-=_*/`:—－ "))
        if not ruled.any():
            break
    return ruled


class NoRowsError(InputError):
    """A sheet or block that holds no data. Others of its file may."""


def no_rows(name: str) -> InputError:
    return NoRowsError(tr("{name} has no rows of data.", name=name))


def _matches(match: Callable[[str], object], cell: str) -> bool:
    return bool(match(plain(cell)))


def _footnotes(columns: list[pd.Series], counts: np.ndarray) -> np.ndarray:
    """The last rows, if they hold no values and stand apart or read as sentences."""
    found = np.zeros(len(counts), bool)
    last = np.flatnonzero(counts)[-HEAD_ROWS:]
    for place in last[:0:-1]:
        cells = list(filter(None, row_text(columns, place))) or [""]
        values = sum(is_value(cell) or is_missing(cell) for cell in cells)
        labelled = _matches(_FOOTNOTE.match, cells[0])
        wordy = not _DATED.match(cells[0]) and bool(_SENTENCE.search(cells[0]))
        narrow = len(cells) <= counts[last].max() // 2
        if not (narrow or labelled) or (
            values and not (wordy and narrow and cells[0].endswith((":", "：")))
        ):
            break
        if labelled or wordy or not counts[place - 1]:
            found[place:] = counts[place:] > 0
    return found


def too_many_cells(name: str, row: int) -> InputError:
    return InputError(
        tr(
            "{name}: row {row} has more cells than the header. A name or number in it may hold "
            "the separator: put it in quotes, or save the table as a workbook.",
            name=name,
            row=row,
        )
    )
