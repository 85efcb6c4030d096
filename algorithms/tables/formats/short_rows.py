"""Rows of a text file that have fewer cells than the header.

Some programs leave out the empty cells at the end of a row, which does no harm. But a cell lost in
the middle puts all that follow under the wrong headers. The row's last value tells the two apart:
it is either like the others of its column, or like those of a column further right.
"""

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..notes import Notes
from ..values.cells import Flag, as_text, read_number
from .header_rows import Header

_MIN_HABITUAL = 5  # so many short rows are how the file was written, unless their values deny it
_DECISIVE = 1.5  # a difference in misfit that decides
_MAX_MISFIT = 5.0  # the misfit of a word among numbers, and the most that counts
_MAX_COMPARED = 200  # rows


def check_short_rows(
    columns: list[pd.Series], widths: np.ndarray, rows: np.ndarray, header: Header, notes: Notes
) -> None:
    """Stop at rows that may be shifted. `rows` are the file's numbers of those that hold data."""
    places = rows - header.end - 1
    widths = widths[places]
    short = widths < min(len(columns), widths.max())
    if not short.any():
        return
    needed = -_DECISIVE if short.sum() >= _MIN_HABITUAL else _DECISIVE
    for width in np.unique(widths[short]):
        notes.progress.check()
        own, wider = (_subsample(places[chosen]) for chosen in (widths == width, widths > width))
        known = [_Column(column.iloc[wider]) for column in columns]
        cells = pd.concat([column.iloc[own].astype(object) for column in columns], axis=1)
        shifts = range(1, min(len(columns), widths.max()) - width + 1)
        leads = []
        for row in cells.to_numpy():
            last = np.flatnonzero(pd.notna(row))[-1]
            misfits = [known[last + shift].misfit(as_text(row[last])) for shift in (0, *shifts)]
            leads.append(
                np.subtract(misfits[1:], misfits[0]) if last else [_MAX_MISFIT] * len(shifts)
            )
        if np.mean(leads, axis=0).min() < needed:
            raise InputError(
                tr(
                    "{name}: row {row} has fewer cells than the header, so its values may stand "
                    "under the wrong columns. Give it a separator for each empty cell.",
                    name=notes.name,
                    row=own[np.min(leads, axis=1).argmin()] + header.end + 1,
                )
            )
    message = tr(
        "These rows end early, and their last cells were taken to be empty: {rows}.",
        rows=listing(rows[short]),
    )
    notes.warn(message)


def _subsample(places: np.ndarray) -> np.ndarray:
    return places[:: len(places) // _MAX_COMPARED + 1]


def _size(cell: str) -> float:
    """Nearly the logarithm of a number, and NaN for anything else."""
    value, flag, rest = read_number(cell)
    return np.nan if rest or flag == Flag.TEXT else float(np.arcsinh(1000 * value))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


class _Column:
    """What the cells of a column are like."""

    def __init__(self, column: pd.Series) -> None:
        cells = [as_text(cell) for cell in column.dropna()]
        sizes = np.array([_size(cell) for cell in cells], float)
        self.sizes = sizes[np.isfinite(sizes)]
        self.words = {_shape(c) for c, size in zip(cells, sizes, strict=True) if np.isnan(size)}

    def misfit(self, cell: str) -> float:
        size = _size(cell)
        if not np.isfinite(size):
            if _shape(cell) in self.words:
                return 0
            return _MAX_MISFIT / 2 if len(self.words) > len(self.sizes) else _MAX_MISFIT
        if not len(self.sizes):
            return _MAX_MISFIT
        return float(min(abs(size - self.sizes.mean()) / (self.sizes.std() + 0.2), _MAX_MISFIT))
