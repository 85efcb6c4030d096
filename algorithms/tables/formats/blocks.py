"""Several tables on one sheet, under or beside each other, each with its own title."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from ..notes import Notes
from ..schema.headers import meaning_of
from ..values.cells import read_number, without_unused
from .data_rows import repeats_header, row_text, sheet_under
from .header_rows import HEAD_ROWS, Header, header_at, is_value
from .sheet import NoRowsError, Sheet, no_rows

Block = tuple[Header, list[pd.Series]]


def read_blocks(
    header: Header, columns: list[pd.Series], notes: Notes, shown: Sequence[str]
) -> list[tuple[Sheet, Notes]]:
    """A sheet for each block, labelled with the last line of its title that no other has."""
    blocks = [own for block in _stacked(header, columns) for own in _side_by_side(*block)]
    if len(blocks) == 1:
        return [(sheet_under(*blocks[0], notes, shown), notes)]
    titles = [[line.strip() for line in top.title.splitlines()] for top, _ in blocks]
    common = set.intersection(*map(set, titles))
    sheets = []
    for number, ((top, cells), lines) in enumerate(zip(blocks, titles, strict=True), 1):
        own = [line for line in lines if line and line not in common and "\t" not in line]
        label = own[-1][:60] if own else str(number)
        block_notes = notes.of_part(label)
        with suppress(NoRowsError):
            sheet = sheet_under(top, cells, block_notes, shown)
            sheets.append((replace(sheet, label=label), block_notes))
    if not sheets:
        raise no_rows(notes.name)
    return sheets


def _stacked(header: Header, columns: list[pd.Series]) -> list[Block]:
    """The blocks that have rows. A header that merely repeats, as in joined files, starts none."""
    starts = np.flatnonzero(repeats_header(header, columns, 2))
    if not len(starts):
        return [(header, columns)]

    row = partial(row_text, columns)
    lead = next((place for place, cell in enumerate(row(0)) if is_value(cell)), 0)
    headers, ends, begin = [header], [], 0
    for start in map(int, starts):
        top = start
        while top > max(begin, start - HEAD_ROWS) and not _holds_data(row(top - 1), lead):
            top -= 1
        rows = [row(place) for place in range(top, min(start + 4, len(columns[0])))]
        own = header_at(rows, start - top)
        if _filled(own.names) != _filled(headers[-1].names) or own.title.strip():
            above = header.end + top
            headers.append(replace(own, start=own.start + above, end=own.end + above))
            ends.append(top)
        begin = top + own.end
    if not ends:
        return [(header, columns)]
    blocks = [
        (own, [_part(column, own.end - header.end, end) for column in columns])
        for own, end in zip(headers, [*ends, len(columns[0])], strict=True)
    ]
    return [(own, cells) for own, cells in blocks if len(cells[0])] or [(header, columns)]


def _side_by_side(header: Header, columns: list[pd.Series]) -> list[Block]:
    """Where a line such as `Site Name | | Quay | | Ring Road` gives each station its columns."""
    lines = [line.split("\t") for line in header.title.splitlines()]
    named = next((line for line in lines if meaning_of(line[0]).key == "station"), [])
    starts = [place for place, cell in enumerate(named) if place and cell]
    measured = [place for place, name in enumerate(header.names) if meaning_of(name).is_measurement]
    if len(starts) < 2 or not set(starts) <= set(measured):
        return [(header, columns)]
    blocks = []
    for start, end in pairwise([*starts, len(header.names)]):
        places = [*range(starts[0]), *range(start, end)]
        own = replace(
            header,
            names=[header.names[place] for place in places],
            written=[header.written[place] for place in places],
            title="\n".join("\t".join(line[:1] + line[start : start + 1]) for line in lines),
        )
        blocks.append((own, [columns[place] for place in places]))
    return blocks


def _filled(names: list[str]) -> list[str]:
    return list(filter(None, names))


def _holds_data(row: list[str], lead: int) -> bool:
    """`lead` is the first column in which rows of data have a date or a number."""
    readings = map(read_number, row)
    numbers = sum(np.isfinite(value) and not rest for value, _, rest in readings)
    is_labelled = lead > 0 and row[0].endswith((":", "："))
    return not is_labelled and (is_value(row[lead]) or numbers > 1)


def _part(column: pd.Series, start: int, end: int) -> pd.Series:
    return without_unused(column.iloc[start:end].reset_index(drop=True))
