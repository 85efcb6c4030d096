"""Columns of words as values."""

from collections.abc import Callable

import numpy as np

from ...i18n import listing, tr
from ..schema.columns import Columns
from .cells import is_missing, mapped
from .words import out_of_service


def in_service(columns: Columns) -> np.ndarray:
    out = np.zeros(len(columns.cells), bool)
    for header in columns.holding("status"):
        out |= mapped(columns.cells[header], out_of_service) == 1
    for header in columns.holding("remark"):  # but not a word within a longer remark
        out |= mapped(columns.cells[header], lambda t: len(t) < 12 and out_of_service(t)) == 1
    for header in columns.holding("in_service"):  # as grading writes it
        out |= mapped(columns.cells[header], lambda t: t.lower() in ("0", "false")) == 1
    return ~out


def parse_words(columns: Columns, name: str, read: Callable[[str], float]) -> np.ndarray:
    header = columns.header(name)
    values = mapped(columns.cells[header], read)
    unread = np.isnan(values) & (mapped(columns.cells[header], is_missing) == 0)
    if unread.any():
        columns.notes.warn(
            tr(
                "{column}: {count:,} {count:cell was|cells were} not understood: {examples}.",
                column=header,
                count=unread.sum(),
                examples=listing(columns.examples(header, unread)),
            )
        )
    return values
