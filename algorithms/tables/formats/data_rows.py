"""The rows of data under a header, told from footnotes, totals and repeated headers."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..notes import Notes
from ..schema.spelling import plain
from ..values.cells import as_text, distinct, is_missing, read_number, spread
from .header_rows import DATED, HEAD_ROWS, Header, is_value
from .mojibake import repaired_cells
from .sheet import Sheet, no_rows, too_many_cells, unique_names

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
    filled = [pd.notna(column.array) for column in columns]
    counts = np.sum(filled, axis=0, dtype=np.int16)
    rows = np.arange(len(counts)) + header.end + 1
    used = [place for place, cells in enumerate(filled) if cells.any()]
    raw, columns = columns, list(map(repaired_cells, columns))
    skipped = _footnotes(columns, counts)
    leading, totals = np.ones(len(counts), bool), np.zeros(len(counts), bool)
    for place in used[:3]:  # only the first cell of a row can make it a total or a note
        totals |= leading & _where(columns[place], partial(_matches, SUMMARY.fullmatch))
        sparse = leading & (counts <= len(header.names) // 2)
        if sparse.any():
            skipped |= sparse & _where(columns[place], partial(_matches, _FOOTNOTE.match))
        leading &= ~filled[place]
        if not leading.any():
            break
    if totals.any():
        skipped |= _with_unlabelled(totals, filled[used[0]], counts)
    below = (row_text(columns, place) for place in np.flatnonzero(skipped)[-HEAD_ROWS:])
    footnotes = "\n".join(",".join(filter(None, row)) for row in below)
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
    cells = (column.array[place] for column in columns)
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
        return "date" if DATED.match(cell) and read_number(cell)[2] else str(is_value(cell))

    pairs = [(a, b) for a, b in zip(header.written, first_row, strict=False) if a and b]
    is_telling = any(DATED.match(cell) for cell, _ in pairs)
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
        wordy = not DATED.match(cells[0]) and bool(_SENTENCE.search(cells[0]))
        narrow = len(cells) <= counts[last].max() // 2
        if not (narrow or labelled) or (
            values and not (wordy and narrow and cells[0].endswith((":", "：")))
        ):
            break
        if labelled or wordy or not counts[place - 1]:
            found[place:] = counts[place:] > 0
    return found
