"""The parts of a figure. The browser sets bars and matrices: it wraps long names, and is quick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..colours import BLUE, RED
from ..i18n import tr


@dataclass(frozen=True)
class Drawing:
    """The one panel that is not escaped: its maker must escape any text in the SVG."""

    kind: ClassVar = "drawing"
    svg: str


@dataclass(frozen=True)
class BarColumn:
    """`reach` is a value that must fit too, to put several columns on one scale."""

    values: ArrayLike
    spec: str
    colours: Any = BLUE  # one, or one for each value
    title: str = ""
    reach: float = 0

    def cells(self) -> Iterator[tuple[float, str, str, float, float]]:
        """Each value, its format, its colour, and its bar's start and length as shares."""
        values = np.asarray(self.values, float)
        ends = np.where(np.isfinite(values), values, 0)
        low, high = ends.min(initial=0), ends.max(initial=self.reach)
        span = high - low or 1
        colours = np.broadcast_to(self.colours, len(values))
        for value, end, colour in zip(values, ends, colours, strict=True):
            yield value, self.spec, colour, (min(end, 0) - low) / span, abs(end) / span


class Bars:
    """Labelled horizontal bars, the first on top."""

    kind = "bars"

    def __init__(self, names: Sequence[str], *columns: BarColumn) -> None:
        self.titles = [column.title for column in columns]
        self.rows = list(zip(names, *(column.cells() for column in columns), strict=True))


@dataclass(frozen=True)
class Matrix:
    """A table of numbers, each shaded by its share of `full`."""

    kind: ClassVar = "matrix"
    values: np.ndarray
    rows: Sequence[str]
    columns: Sequence[str]
    spec: str
    full: float
    colours: tuple[str, str]  # above and below zero
    down: str = ""
    across: str = ""
    title: str = ""

    def cells(self, row: int) -> Iterator[tuple[float, str, float]]:
        """Each value, its colour, and the strength of that from 0 to 1."""
        for value in self.values[row]:
            colour = self.colours[1] if value < 0 else self.colours[0]
            yield value, colour, abs(np.nan_to_num(value)) / self.full


Panel = Drawing | Bars | Matrix


def confusion_matrix(
    counts: np.ndarray, names: Sequence[str], down: str = "", across: str = "", title: str = ""
) -> Matrix:
    headings = down or tr("Observed"), across or tr("Predicted")
    return Matrix(counts, names, names, ",d", max(counts.max(), 1), (BLUE, BLUE), *headings, title)


def correlation_matrix(values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Matrix:
    return Matrix(values, rows, columns, ".2f", 1, (RED, BLUE))
