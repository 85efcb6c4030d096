"""Frames as CSV files and workbooks, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from ..errors import InputError
from ..files import staged
from ..i18n import tr
from ..limits import require_memory
from ..progress import Progress

MAX_SHEET_ROWS = 1_048_575
_CELL_BYTES = 350  # of memory, while a workbook is put together
# Cells that a spreadsheet would run as a formula. Signed numbers and the "--" of no data are safe.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![-\d.,\s]*(?:[eE][+-]?\d+)?$)")


def write_csv(table: pd.DataFrame, path: Path, progress: Progress) -> None:
    columns = []
    for _, values in table.items():
        progress.check()
        codes, distinct = pd.factorize(values)
        texts = distinct.astype(str).tolist()
        if values.dtype.kind == "O":
            texts = [_escape_formula(text) for text in texts]
        columns.append((np.array([*texts, ""], dtype=object), codes))
    # Without the byte order mark Excel garbles Chinese.
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff")
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, table.columns))
        for rows in _blocks(table, 200_000, progress):
            cells = (texts[codes[rows]].tolist() for texts, codes in columns)
            writer.writerows(zip(*cells, strict=True))


def _escape_formula(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def _blocks(table: pd.DataFrame, cells: int, progress: Progress) -> Iterator[slice]:
    step = cells // (table.shape[1] + 1) + 1
    for start in range(0, len(table), step):
        progress.step(start / len(table))
        yield slice(start, start + step)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *formats: object) -> object:
    return (sheet.write_string if text else sheet.write_blank)(row, column, text, *formats)


class _TextSheet(Worksheet):
    def __init__(self) -> None:
        super().__init__()
        # Otherwise text such as =1+1 or {=A1} would become a formula, and an address a link.
        self.add_write_handler(str, _write_text)


@contextmanager
def new_workbook(path: str | Path) -> Iterator[Workbook]:
    """A workbook in which text stays text. It is saved only if the block ends without an error."""
    options = {
        "in_memory": True,
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    content = io.BytesIO()
    book = Workbook(content, options)
    book.worksheet_class = _TextSheet
    yield book
    book.close()
    with staged(path) as target:
        target.write_bytes(content.getbuffer())


def write_workbook(table: pd.DataFrame, path: Path, progress: Progress) -> None:
    if len(table) > MAX_SHEET_ROWS:
        raise InputError(
            tr("{rows:,} rows do not fit in a workbook. Save as GeoPackage.", rows=len(table))
        )
    require_memory(_CELL_BYTES * table.size, tr("Save as GeoPackage."))
    with new_workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.shape[1] - 1, 16)
        for rows in _blocks(table, 40_000, progress):
            for number, (_, values) in enumerate(table.iloc[rows].items()):
                cells = values.astype(object).where(values.notna(), None)
                sheet.write_column(rows.start + 1, number, cells)
