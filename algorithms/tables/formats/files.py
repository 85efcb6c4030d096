"""A file, layer or frame as sheets of cells, each with its own notes."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...sources import TABLE_SUFFIXES, LayerSource
from ...vectors.reading import read_layer
from ..notes import Notes
from ..options import ReadOptions
from ..schema.headers import holds_measurements
from ..values.cells import as_text, joined
from .data_rows import sheet_under
from .delimited import read_delimited
from .header_rows import HEAD_ROWS, find_header
from .mojibake import repaired, repaired_cells
from .selection import apply_selection, cannot_select
from .sheet import Sheet, no_rows, unique_names
from .workbooks import SIGNATURES, read_workbook

# Peak memory for each byte of a file, through grading and writing. Workbooks are compressed.
_TEXT_GROWTH, _WORKBOOK_GROWTH = 7, 40


def read_sheets(
    source: LayerSource | pd.DataFrame, options: ReadOptions, notes: Notes
) -> list[tuple[Sheet, Notes]]:
    """One for each sheet of a workbook, and for each block that has its own header."""
    if isinstance(source, pd.DataFrame):
        return [(_from_frame(source, notes), notes)]
    if source.path is None or source.path.suffix.lower() not in TABLE_SUFFIXES:
        return [(_from_frame(read_layer(source), notes), notes)]
    content = _file_content(source.path)
    if content.startswith(SIGNATURES):  # whatever its name: portals save text as .xls
        only = source.layer if source.ids is None else source.layer or 0
        sheets = read_workbook(content, notes, source.shown_fields, only)
    else:
        sheets = read_delimited(content, options.encoding, notes, source.shown_fields)
    if len(sheets) > 1 and source.ids is not None:
        raise cannot_select(notes.name)
    return [
        (apply_selection(_with_xy(sheet, source), source, content, own), own)
        for sheet, own in sheets
    ]


def memory_needed(source: object) -> int:
    """The bytes that a file takes, up to writing the result. 0 for any other source."""
    path = source.path if isinstance(source, LayerSource) else None
    if path and path.suffix.lower() in TABLE_SUFFIXES:
        is_workbook = path.suffix.lower().startswith((".xls", ".ods"))
        with suppress(OSError):  # reading it will name the cause
            return path.stat().st_size * (_WORKBOOK_GROWTH if is_workbook else _TEXT_GROWTH)
    return 0


def _file_content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        cause = error.strerror or error
        raise InputError(tr("Cannot read {name}: {cause}", name=path.name, cause=cause)) from error


def _with_xy(sheet: Sheet, source: LayerSource) -> Sheet:
    if not (source.xy and all(name in sheet.aliases for name in source.xy)):
        return sheet
    x, y = (sheet.aliases[name] for name in source.xy)
    return replace(sheet, xy=(x, y, source.crs))


def _from_frame(frame: pd.DataFrame, notes: Notes) -> Sheet:
    if len(frame) == 0:
        raise no_rows(notes.name)
    shapes = None
    if isinstance(frame, gpd.GeoDataFrame):
        shapes = frame.geometry.reset_index(drop=True)
        frame = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    frame = frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame)
    written = list(map(str, frame.columns))
    names = unique_names(map(repaired, written))
    cells = {name: repaired_cells(frame.iloc[:, place]) for place, name in enumerate(names)}
    sheet = Sheet(
        pd.DataFrame(cells, frame.index, copy=False),
        np.arange(1, len(frame) + 1),
        typed=True,
        aliases=dict(zip(written, names, strict=True)),
        geometry=shapes,
    )
    return _without_titles(sheet, notes)


def _without_titles(sheet: Sheet, notes: Notes) -> Sheet:
    """A layer of text that was copied from a spreadsheet keeps its titles, units and footnotes."""
    cells = sheet.cells
    if cells.shape[1] < 2 or any(dtype.kind != "O" for dtype in cells.dtypes):
        return sheet
    head = cells.iloc[:HEAD_ROWS].astype(object)
    names = ["" if re.fullmatch(r"field_?\d+", name, re.I) else name for name in cells]
    header = find_header([names, *head.where(head.notna(), None).to_numpy().tolist()])
    if header is None or not holds_measurements(header.names):
        return sheet
    body = [
        joined([cells[name].iloc[header.end - 1 :]], lambda c: as_text(c) or None) for name in cells
    ]
    # A layer's rows are counted from the one under its field names.
    header = replace(header, end=header.end - 1)
    found = sheet_under(header, body, notes, list(cells))
    if not (header.end or found.footnotes):
        return sheet
    return replace(found, geometry=sheet.take(found.rows - 1).geometry)
