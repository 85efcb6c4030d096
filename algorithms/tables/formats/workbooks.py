"""Sheets of .xlsx, .xls and .ods files."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError
from ...i18n import tr
from ...limits import require_memory
from ..notes import Notes
from .blocks import read_blocks
from .data_rows import columns_of
from .header_rows import HEAD_ROWS, Header, find_header
from .sheet import NoRowsError, Sheet, no_rows

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _grids(
    content: bytes, name: str, only: str | int | None
) -> Iterator[tuple[str, Header, list[list[Any]]]]:
    """The name, header and rows of each sheet that has rows under a header."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_without_line_breaks(content)))
        for place, title in enumerate(book.sheet_names):
            is_visible = book.sheets_metadata[place].visible == SheetVisibleEnum.Visible
            if not (is_visible if only is None else only in (place, title)):
                continue
            sheet = book.get_sheet_by_name(title)
            rows = sheet.to_python(skip_empty_area=False)
            # A cell merged downwards, as a station's name often is, holds for each of its rows.
            for (top, left), (bottom, _) in getattr(sheet, "merged_cell_ranges", None) or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            header = find_header(rows[:HEAD_ROWS])
            if header and len(rows) > header.end:
                yield title, header, rows
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise InputError(
            tr(
                "{name} cannot be read as a workbook: {cause}. It may be damaged or protected by "
                "a password.",
                name=name,
                cause=error,
            )
        ) from error


def _without_line_breaks(content: bytes) -> bytes:
    """QGIS saves .ods files with a line for each tag, which calamine refuses."""
    if b"opendocument" not in content[:100]:
        return content
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in {"mimetype", "META-INF/manifest.xml", "content.xml"} & set(old.namelist()):
            require_memory(
                5 * old.getinfo(name).file_size, tr("Split the table, by year or by region.")
            )
            new.writestr(name, re.sub(rb">\r?\n\s*<", b"><", old.read(name)))
    return packed.getvalue()


def read_workbook(
    content: bytes, notes: Notes, shown: Sequence[str], only: str | int | None
) -> list[tuple[Sheet, Notes]]:
    """The sheet that is named, or else every visible one that has rows."""
    grids, sheets = list(_grids(content, notes.name, only)), []
    for title, header, rows in grids:
        own = notes.of_part(title) if len(grids) > 1 else notes
        with suppress(NoRowsError):
            blocks = read_blocks(header, columns_of(header, rows, own), own, shown)
            sheets += [(replace(sheet, label=sheet.label or title), n) for sheet, n in blocks]
    if not sheets:
        raise no_rows(notes.name)
    return sheets
