"""A CSV file or workbook as QGIS shows it: with its selection, filter or unsaved edits."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...sources import LayerSource
from ..notes import Notes
from ..values.cells import as_text, read_number
from .data_rows import columns_of, sheet_under
from .header_rows import HEAD_ROWS, find_header
from .sheet import Sheet, no_rows

_CHECKED_ROWS = 100


def apply_selection(sheet: Sheet, source: LayerSource, content: bytes, notes: Notes) -> Sheet:
    """The file's own rows where they can be matched to QGIS's, else QGIS's if they are sound."""
    if source.ids is None:
        return sheet
    if not source.ids:
        raise no_rows(notes.name)
    rows = np.array(source.ids)
    if not source.edited and not source.numbered_by_line:
        filled = np.flatnonzero([bool(line) for line in content.splitlines()]) + 1
        rows = filled[np.minimum(rows, len(filled) - 1)]
    if not source.edited and _same_rows(sheet, source, rows):
        return sheet.take(np.flatnonzero(np.isin(sheet.rows, rows)))
    grid = [source.shown_fields, *zip(*source.columns.values(), strict=True)]
    header = find_header(grid[:HEAD_ROWS])
    garbled = any("\ufffd" in cell for row in grid for cell in row if isinstance(cell, str))
    if (
        garbled
        or header is None
        or 2 * sum(n in header.written for n in sheet.cells) < sheet.cells.shape[1]
    ):
        raise cannot_select(notes.name)
    shown = sheet_under(header, columns_of(header, grid, notes), notes, source.shown_fields)
    # A selection leaves the row of units behind.
    with_units = {name: sheet.aliases.get(name, name) for name in shown.cells}
    cells = shown.cells.rename(columns=with_units)
    return replace(sheet, cells=cells, rows=shown.rows)


def cannot_select(name: str) -> InputError:
    return InputError(
        tr(
            "QGIS does not show {name} as the file holds it, so its selection, filter or "
            "unsaved edits cannot be used. Use the whole file, or run Import monitoring "
            "tables first and work on its result.",
            name=name,
        )
    )


def _same_rows(sheet: Sheet, source: LayerSource, rows: np.ndarray) -> bool:
    """Whether the numbers, which no encoding garbles, agree in the rows that we take for equal."""
    places = np.minimum(np.searchsorted(sheet.rows, rows), len(sheet.rows) - 1)
    inside = sheet.rows[places] == rows
    picked = np.flatnonzero(inside)
    picked = picked[:: len(picked) // _CHECKED_ROWS + 1]
    agreeing = 0
    for name, cells in source.columns.items():
        if (header := sheet.aliases.get(name)) is None:
            continue
        ours = sheet.cells[header].iloc[places[picked]]
        for our, their in zip(map(_number, ours), (_number(cells[p]) for p in picked), strict=True):
            if not np.isnan(our + their):
                if not np.isclose(our, their):
                    return False
                agreeing += 1
    return agreeing > 0


def _number(cell: Any) -> float:
    value, _, rest = read_number("" if pd.isna(cell) else as_text(cell))
    return np.nan if rest else value
