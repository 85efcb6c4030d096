"""Frames as CSV files and workbooks, in which users' text stays text."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from ..errors import InputError
from ..i18n import tr
from ..progress import Progress

SHEET_ROWS = 1_048_575
# Cells that a spreadsheet would run as a formula. Signed numbers and the "--" of no data are safe.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![-\d.,\s]*(?:[eE][+-]?\d+)?$)")


def write_csv(table: pd.DataFrame, path: Path, progress: Progress) -> None:
    columns = []
    for _, values in table.items():
        progress.check()
        codes, distinct = pd.factorize(values)
        words = distinct.astype(str).tolist()
        if values.dtype.kind == "O":
            words = [_as_text(word) for word in words]
        columns.append((np.array([*words, ""], dtype=object), codes))
    # Without the byte order mark Excel garbles Chinese.
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff")
        writer = csv.writer(file)
        writer.writerow(map(_as_text, table.columns))
        for rows in _blocks(table, 200_000, progress):
            cells = (words[codes[rows]].tolist() for words, codes in columns)
            writer.writerows(zip(*cells, strict=True))


def _as_text(word: str) -> str:
    return "'" + word if _FORMULA.match(word) else word


def _blocks(table: pd.DataFrame, cells: int, progress: Progress) -> Iterator[slice]:
    step = cells // (table.shape[1] + 1) + 1
    for start in range(0, len(table), step):
        progress.step(start / len(table))
        yield slice(start, start + step)


class _TextSheet(Worksheet):
    def __init__(self) -> None:
        super().__init__()
        # Otherwise text such as =1+1 or {=A1} would become a formula, and an address a link.
        self.add_write_handler(str, Worksheet.write_string)


def open_workbook(path: Path) -> Workbook:
    """A workbook in which text stays text."""
    options = {
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    book = Workbook(path, options)
    book.worksheet_class = _TextSheet
    return book


def check_fits_sheet(rows: int) -> None:
    if rows > SHEET_ROWS:
        raise InputError(
            tr("{rows:,} rows do not fit in a workbook. Save as GeoPackage.", rows=rows)
        )


def write_workbook(table: pd.DataFrame, path: Path, progress: Progress) -> None:
    check_fits_sheet(len(table))
    book = open_workbook(path)
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, table.shape[1] - 1, 16)
    for rows in _blocks(table, 40_000, progress):
        for number, (_, values) in enumerate(table.iloc[rows].items()):
            cells = values.astype(object).where(values.notna(), None)
            sheet.write_column(rows.start + 1, number, cells)
    book.close()
