"""The rows of a text file as columns, parsed in blocks on every core."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...errors import InputError
from ...i18n import tr
from ...threads import in_threads
from ..notes import Notes
from ..options import DecimalMark
from ..schema.headers import is_identifier
from ..values.cells import categorical, mark_shown_by
from .sheet import no_rows, too_many_cells

BLOCK_BYTES = 4 * 2**20
SAMPLE_ROWS = 10_000  # these show whether the cells of a longer column repeat
_BLANKS = pa.array(["--", "-", "*", "/", "NA", "NaN", "nan", "N/A", "null", "NULL", ""])

Block = tuple[list[pa.Array], np.ndarray]  # its columns of text, and how many cells each row has


def parse_columns(
    content: bytes, start: int, separator: str, names: list[str], notes: Notes
) -> tuple[list[pd.Series], np.ndarray]:
    """The columns from the byte `start` on, and how many cells each row has."""

    def parse(span: tuple[int, int]) -> Block:
        regular = _parse_regular(content[span[0] : span[1]], separator, len(names))
        return regular or _parse_ragged(content, span, separator, len(names), notes.name)

    def column(place: int) -> pd.Series:
        pieces = [
            cells[place] if place < len(cells) else pa.nulls(len(own), pa.string())
            for cells, own in blocks
        ]
        return _column(pa.chunked_array(pieces), names[place] if place < len(names) else "")

    spans = list(_spans(content, start))
    # On the short columns of a small file, threads would only wait for each other.
    each: Any = partial(in_threads, progress=notes.progress) if len(spans) > 1 else map
    blocks = list(each(parse, spans))
    widths = np.concatenate([own for _, own in blocks])
    if len(widths) == 0:
        raise no_rows(notes.name)
    places = range(max(len(cells) for cells, _ in blocks))
    columns = list(each(column, places))
    blocks.clear()
    pa.default_memory_pool().release_unused()  # or Arrow keeps the size of the file for itself
    return columns, widths


def _spans(content: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Blocks that end with a line, outside quotes."""
    has_quotes = b'"' in content
    while True:
        end = content.find(b"\n", start + BLOCK_BYTES) + 1 or len(content)
        quotes = content.count(b'"', start, end) if has_quotes else 0
        while quotes % 2 and end < len(content):
            further = content.find(b"\n", end) + 1 or len(content)
            quotes, end = quotes + content.count(b'"', end, further), further
        yield start, end
        if end == len(content):
            return
        start = end


def _parse_regular(block: bytes, separator: str, width: int) -> Block | None:
    """Arrow is faster than pandas, but takes only full rows. None for any other block."""
    is_quoted = b'"' in block
    # Arrow sees no quote behind a space, and lets one stay open.
    if separator == " " or (is_quoted and (b' "' in block or block.count(b'"') % 2)):
        return None
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if is_quoted and len(table) != block.count(b"\n", 0, -1) + 1:
        return None
    return [column.combine_chunks() for column in table.columns], np.full(len(table), width)


def _parse_ragged(
    content: bytes, span: tuple[int, int], separator: str, named: int, name: str
) -> Block:
    """Rows of any width. The header names `named` columns."""
    block, width = content[span[0] : span[1]], named
    while True:
        # A first line of the full width keeps pandas from guessing the width.
        lead = (separator.join(['""'] * width) + "\n").encode()
        try:
            parsed = pd.read_csv(
                io.BytesIO(lead + block),
                sep=r"\s+" if separator == " " else separator,
                header=None,
                dtype=object,
                na_values=[""],
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            ).iloc[1:]
        except pd.errors.ParserError as error:
            # Footnotes can be wider than the table. Rows of data that are get refused later.
            wider = re.search(r"line (\d+), saw (\d+)", str(error))
            if wider is None:
                raise _open_quote(name) from error
            if (width := int(wider[2])) > named + 100:
                above = content.count(b"\n", 0, span[0])
                raise too_many_cells(name, above + int(wider[1]) - 1) from error
        else:
            cells = [pa.array(column, pa.string()) for _, column in parsed.items()]
            return cells, _widths(block, separator, parsed.iloc[:, :named])


def _widths(block: bytes, separator: str, parsed: pd.DataFrame) -> np.ndarray:
    """How many cells each row has. pandas fills a short row with blanks, and does not tell."""
    widths = np.full(len(parsed), parsed.shape[1])
    if parsed.iloc[:, -1].notna().all():
        return widths
    lines: Iterable[str] = io.StringIO(block.decode(), newline="")
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    with suppress(csv.Error):  # a cell of over 128 kB
        found = list(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        widths[: len(found)] = found[: len(widths)]
    return widths


def _column(cells: pa.ChunkedArray, name: str) -> pd.Series:
    """Categories, so that each distinct cell is cleaned once.

    Decimals that hardly repeat would gain nothing by that, and are read as numbers at once.
    """
    if len(cells) > SAMPLE_ROWS and _are_decimals(cells[:SAMPLE_ROWS]) and not is_identifier(name):
        trimmed = pc.ascii_trim_whitespace(cells)
        with suppress(pa.ArrowInvalid):  # such as <0.01
            numbers = pc.if_else(pc.is_in(trimmed, _BLANKS), None, trimmed).cast(pa.float64())
            return pd.Series(numbers.to_numpy())
    coded = cells.dictionary_encode("encode").chunks  # the last has the whole dictionary
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded])
    return categorical(codes, map(_unescaped, coded[-1].dictionary.to_numpy(False)))


def _are_decimals(cells: pa.ChunkedArray) -> bool:
    """Whether most of the cells differ, and some prove a decimal point."""
    distinct = cells.drop_null().unique()
    if len(distinct) < 0.6 * (len(cells) - cells.null_count):
        return False
    return mark_shown_by(distinct[:: len(distinct) // 50 + 1].to_pylist()) == {DecimalMark.POINT}


def _unescaped(cell: str | None) -> str | None:
    """Trimmed, and without the marks that keep a spreadsheet from changing a cell."""
    cell = (cell or "").strip()
    if cell.startswith(("'=", "'+", "'-", "'@")):
        return cell[1:]
    return (cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell) or None


def _open_quote(name: str) -> InputError:
    return InputError(
        tr(
            "{name} has a quotation mark that is never closed. The file may be cut short.",
            name=name,
        )
    )
