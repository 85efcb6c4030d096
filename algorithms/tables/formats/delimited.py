"""Text files with a separator: which one it is, and where the header stands."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from ...errors import InputError
from ...i18n import tr
from ..notes import Notes
from ..options import DecimalMark
from .blocks import read_blocks
from .decoding import as_utf8, check_legible
from .header_rows import HEAD_ROWS, Header, find_header
from .parsing import parse_columns
from .sheet import Sheet, no_rows
from .short_rows import check_short_rows

_HEAD_BYTES = 2**20  # the header is sought in these
_SEPARATORS = {
    ",": DecimalMark.POINT,
    ";": DecimalMark.DETECT,
    "\t": DecimalMark.DETECT,
    "|": DecimalMark.DETECT,
    "，": DecimalMark.POINT,
    " ": DecimalMark.DETECT,
}


def read_delimited(
    content: bytes, given_encoding: str | None, notes: Notes, shown: Sequence[str]
) -> list[tuple[Sheet, Notes]]:
    content, encoding = as_utf8(content, given_encoding, notes.name)
    content = content.removeprefix(b"\xef\xbb\xbf").rstrip(b"\x1a").replace(b"\0", b"")
    if b"\n" not in content[:_HEAD_BYTES]:
        content = content.replace(b"\r", b"\n")
    if re.match(rb"\s*<(?:!doctype|html|\?xml|table)", content, re.I):
        raise InputError(
            tr("{name} is not a table that can be read. Save it as CSV or .xlsx.", name=notes.name)
        )
    lines = content[:_HEAD_BYTES].splitlines(keepends=True)
    separator, header, header_lines = _layout_under_comments(lines, notes)
    if not given_encoding:
        check_legible(header.names, encoding, notes.name)
    if not encoding.startswith("utf"):
        notes.add(tr("The text was read as {encoding}.", encoding=encoding))
    start = sum(map(len, lines[:header_lines]))
    mark = _SEPARATORS[separator]
    if separator == "，":
        content, separator, start = content[start:].replace("，".encode(), b","), ",", 0
    columns, widths = parse_columns(content, start, separator, header.names, notes)
    sheets = read_blocks(header, columns, notes, shown)
    if len(sheets) == 1 and not sheets[0][0].label:
        check_short_rows(columns[: len(header.names)], widths, sheets[0][0].rows, header, notes)
    return [(replace(sheet, mark=mark), own) for sheet, own in sheets]


def _layout_under_comments(lines: list[bytes], notes: Notes) -> tuple[str, Header, int]:
    """As `_layout`. Comments may run to any length, and their last lines may be the header."""
    comments = len(list(takewhile(lambda line: line.startswith((b"#", b'"#')), lines)))
    above = max(comments - 3, 0)
    head = [line.decode(errors="ignore") for line in lines[: above + 2 * HEAD_ROWS]]
    separator, header, header_lines = _layout(head[above:], notes)
    title = "".join(head[:above]) + header.title
    header = replace(header, start=header.start + above, end=header.end + above, title=title)
    return separator, header, header_lines + above


def _layout(lines: list[str], notes: Notes) -> tuple[str, Header, int]:
    """The separator that gives a known header over even rows, and the lines down to the data."""
    best: tuple[tuple[Any, ...], str, Header, int] | None = None
    for separator in _SEPARATORS:
        if best and (
            (best[0][0] and separator in "， ") or not any(separator in ln for ln in lines)
        ):
            continue
        spaced = separator == " "
        source = (line.rstrip() + "\n" for line in lines) if spaced else lines
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
        try:
            records = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
        except csv.Error:
            continue
        if (header := find_header([row for row, _ in records])) is None:
            continue
        widths = Counter(len(row) for row, _ in records[header.end :] if row)
        even = widths[len(header.names)] / max(widths.total(), 1)
        if spaced and (even < 0.9 or header.known < 2):
            continue
        score = (len(header.names) > 1, header.known, round(even, 1), len(header.names))
        if best is None or score > best[0]:
            best = score, separator, header, records[header.end - 1][1]
    if best is None:
        raise no_rows(notes.name)
    return best[1:]
