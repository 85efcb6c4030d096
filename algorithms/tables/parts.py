"""The tables within a run's sources: a folder's files, a workbook's sheets, a sheet's blocks."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..limits import require_memory
from ..progress import SILENT, Progress
from ..sources import LayerSource, tables_in
from ..vectors.reading import Layer
from .formats.data_rows import SUMMARY
from .formats.files import memory_needed, read_sheets
from .formats.sheet import Sheet
from .layouts.preamble import stated_fields
from .layouts.roles import arrange
from .notes import Notes
from .options import ReadOptions
from .schema.columns import Columns
from .schema.headers import meaning_of
from .schema.spelling import plain
from .stations.identity import station_header
from .table import UNNAMED_TABLE, Table
from .values.cells import joined

TableSource: TypeAlias = Layer | Table

_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_.年]?(0[1-9]|1[0-2]|\d(?=月))\d{0,8})?(?![\da-z])")
_SUMMARY_SHEET = re.compile(
    r"汇总|统计|标准|限值|均值|最[大小高低]|透视|summar|statistic|stats|pivot"
)
_MERGED_CELL_BYTES = 50  # each is cleaned in its own table, and again in the merged one
_LOST_SIGN = re.compile(r"[\ufffd鈧]|\?[^?]|\?\?|^NO\?")


def read_parts(
    sources: Sequence[TableSource], options: ReadOptions, progress: Progress
) -> list[Table]:
    """Every table in the sources. Of a folder or a workbook, those that hold measurements."""
    groups = [_files_of(source) for source in sources]
    files = [file for group in groups for file in group if isinstance(file, LayerSource)]
    room = _Room(files)
    years = {period[0] for file in files if (period := _named_period(_file_name(file)))}
    parts: list[Table] = []
    for done, group in enumerate(groups):
        if isinstance(group[0], Table):
            parts.append(group[0].view(progress))
            continue
        found = []
        for place, source in enumerate(group):
            progress.step((done + place / len(group)) / len(groups))
            own = _columns_in(source, options, len(years) > 1, progress)
            room.add(source, sum(columns.cells.size for columns in own))
            found += own
        measuring = [columns for columns in found if columns.holds_values] or found
        if len(measuring) < len(found):
            _warn_unused(measuring[0], [c.name for c in found if c not in measuring])
        parts += [_table(columns, progress) for columns in measuring]
    return parts


class _Room:
    """Refuses files that do not fit in memory together: by their size, and then by their cells."""

    def __init__(self, files: list[LayerSource]) -> None:
        self.total, self.read, self.cells = sum(map(memory_needed, files)), 0, 0
        self.is_merged = len(files) > 1
        self.remedy = tr("Split the table, by year or by region.")
        require_memory(self.total, self.remedy)

    def add(self, source: object, cells: int) -> None:
        self.read, self.cells = self.read + memory_needed(source), self.cells + cells
        if self.is_merged and 20 * self.read > self.total:  # enough to stand for the rest
            so_far = _MERGED_CELL_BYTES * self.cells
            require_memory(so_far * self.total / self.read, self.remedy, so_far)


def _files_of(source: TableSource) -> list[LayerSource | pd.DataFrame | Table]:
    if isinstance(source, str | Path):
        source = LayerSource.at(source)
    if not (isinstance(source, LayerSource) and source.path and source.path.is_dir()):
        return [source]
    return [LayerSource.at(path) for path in tables_in(source.path)] or [source]


def _file_name(source: LayerSource | pd.DataFrame) -> str:
    return source.path.stem if isinstance(source, LayerSource) and source.path else ""


def _named_period(name: str) -> tuple[int, int | None] | None:
    """The year in a name such as 江苏202104, with its month. None unless there is just one."""
    latest = datetime.date.today().year
    found = [pair for pair in _YEAR.findall(plain(name)) if int(pair[0]) <= latest]
    if len({year for year, _ in found}) != 1:
        return None
    return int(found[0][0]), int(found[0][1]) if len(found) == 1 and found[0][1] else None


def _columns_in(
    source: LayerSource | pd.DataFrame, options: ReadOptions, years_differ: bool, progress: Progress
) -> list[Columns]:
    """Their notes are not yet logged, since not all of them may be used."""
    if isinstance(source, LayerSource):
        name, folder = source.name, source.path.parent if source.path else None
    else:
        name, folder = source.attrs.get("name") or tr(UNNAMED_TABLE), None
    quiet = replace(SILENT, is_cancelled=progress.is_cancelled)
    sheets = _joined_pages(read_sheets(source, options, Notes(name, quiet)))
    found: list[Columns] = []
    questions: list[InputError] = []
    for is_summary in (False, True):  # a sheet named like a summary is the last resort
        if any(columns.holds_values for columns in found):
            break
        for sheet, notes in sheets:
            if _is_summary(sheet.label) == is_summary:
                period = _named_period(sheet.label) or _named_period(_file_name(source))
                own = replace(options, year=None) if period and years_differ else options
                try:
                    found.append(arrange(replace(sheet, named_period=period), own, notes, folder))
                except InputError as question:
                    questions.append(question)
    if questions and not any(columns.holds_values for columns in found):
        raise questions[0]
    kept = _of_samples(found)
    for unanswered in questions:
        kept[0].notes.warn(unanswered.message)
    used = {columns.name for columns in kept}
    unused = [s.label for s, notes in sheets if notes.name not in used and _has_known_headers(s)]
    if unused:
        _warn_unused(kept[0], unused)
    return kept


def _of_samples(found: list[Columns]) -> list[Columns]:
    """Those with measurements, or else the best known. Statistics have no stations or times."""
    measuring = [columns for columns in found if columns.holds_values]
    samples = [c for c in measuring if station_header(c) or c.holding("date") + c.holding("time")]
    best = max(found, key=lambda columns: len(columns.recognised))
    return samples or measuring or [c for c in found if c.cells.columns.equals(best.cells.columns)]


def _has_known_headers(sheet: Sheet) -> bool:
    return sum(bool(meaning_of(header).key) for header in sheet.cells) > 1


def _is_summary(label: str) -> bool:
    return bool(_SUMMARY_SHEET.search(plain(label)) or SUMMARY.fullmatch(plain(label)))


def _warn_unused(columns: Columns, names: list[str]) -> None:
    message = tr(
        "These sheets or files were not read, since they seem to hold no samples: {names}. To read "
        "one, choose it on its own.",
        names=listing(names),
    )
    columns.notes.warn(message)


def _joined_pages(sheets: list[tuple[Sheet, Notes]]) -> list[tuple[Sheet, Notes]]:
    """A laboratory's report on one sample may go on over several sheets."""
    pages = sheets[:1]
    for sheet, notes in sheets[1:]:
        last, last_notes = pages[-1]
        if _continues(last, sheet):
            cells = {h: joined([last.cells[h], sheet.cells[h]], lambda c: c) for h in last.cells}
            rows = np.concatenate([last.rows, sheet.rows])
            pages[-1] = replace(last, cells=pd.DataFrame(cells), rows=rows), last_notes
        else:
            pages.append((sheet, notes))
    return pages


def _continues(first: Sheet, second: Sheet) -> bool:
    """Whether the second lists other variables under the same header, for no other sample."""
    naming = [header for header in first.cells if meaning_of(header).key == "parameter"]
    if not naming or list(first.cells) != list(second.cells):
        return False
    names = [set(sheet.cells[naming[0]].dropna()) for sheet in (first, second)]
    is_same_sample = stated_fields(second.title).items() <= stated_fields(first.title).items()
    return is_same_sample and names[0].isdisjoint(names[1])


def _table(columns: Columns, progress: Progress) -> Table:
    notes = columns.notes = columns.notes.copy(progress)
    known = [f"{header} → {m.key}" for header, m in columns.meanings.items() if m.key]
    notes.log(
        tr(
            "{table}: {count:,} {count:row|rows}. Recognised: {columns}.",
            table=notes.name,
            count=len(columns.cells),
            columns=listing(known, 60) or "–",
        )
    )
    if lost := [h for h, m in columns.meanings.items() if not m.key and _LOST_SIGN.search(h)]:
        message = tr(
            "These headers have lost characters, and were not recognised: {columns}. Choose the "
            "original file, or type them again.",
            columns=columns.shown(lost),
        )
        notes.warn(message)
    return Table(columns)
