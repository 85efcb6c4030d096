"""Cells under their headers, before any cleaning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...vectors.field_names import claim_name
from ..options import DecimalMark
from ..schema.answers import Answer, Answers
from ..values.cells import without_unused


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame
    rows: np.ndarray  # each row's number in the file, for messages
    typed: bool = False  # a layer or frame, whose columns already have their types
    aliases: dict[str, str] = field(default_factory=dict)  # QGIS's names for the headers
    mark: DecimalMark = DecimalMark.DETECT  # that the separator suggests
    title: str = ""  # the text above the header, with tabs between its cells
    footnotes: str = ""
    geometry: Any = None  # a GeoSeries
    xy: tuple[str, str, str | None] | None = None  # coordinate headers and their CRS
    label: str = ""  # the name of the sheet or block, if its file has several
    named_period: tuple[int, int | None] | None = None  # the year and month in that or the file's
    hour_ending: bool = False  # each time is said to mark the end of its hour
    declared: Answers = field(default_factory=Answers)  # by the publisher's layout
    meanings: Mapping[str, Answer] = field(default_factory=dict)  # that are already decided
    attributes: frozenset[str] = frozenset()  # describe the station or sample, and measure nothing
    vouched: frozenset[str] = frozenset()  # when merged: added by us, or of a unit the parts state

    def take(self, rows: np.ndarray, cells: pd.DataFrame | None = None) -> "Sheet":
        """These rows, by position. `cells` replace theirs, where a table is reshaped."""
        if cells is None:
            cells = self.cells.iloc[rows].reset_index(drop=True)
        kept = {name: without_unused(column) for name, column in cells.items()}
        cells = pd.DataFrame(kept, cells.index, copy=False)
        shapes = None if self.geometry is None else self.geometry.iloc[rows].reset_index(drop=True)
        return replace(self, cells=cells, rows=self.rows[rows], geometry=shapes)


def unique_names(names: Iterable[str]) -> list[str]:
    taken: set[str] = set()
    numbered = enumerate(names, 1)
    return [claim_name(name or f"field_{place}", taken, " #") for place, name in numbered]


class NoRowsError(InputError):
    """A sheet or block that holds no data. Others of its file may."""


def no_rows(name: str) -> InputError:
    return NoRowsError(tr("{name} has no rows of data.", name=name))


def too_many_cells(name: str, row: int) -> InputError:
    return InputError(
        tr(
            "{name}: row {row} has more cells than the header. A name or number in it may hold "
            "the separator: put it in quotes, or save the table as a workbook.",
            name=name,
            row=row,
        )
    )
