"""The rows that enter statistics and training, with each sample counted once."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..i18n import listing, tr
from .schema.columns import Columns
from .schema.headers import is_identifier
from .values.cells import as_text, distinct, mapped
from .values.depths import SURFACE_ONLY, is_deep, is_deep_layer
from .values.groups import first_rows, groups_of
from .values.variables import Variable, all_graded

if TYPE_CHECKING:
    from .table import Table


def samples_of(
    table: "Table",
    values: dict[str, np.ndarray],
    station_field: str | None,
    time_field: str | None,
    dated: bool,
    surface: bool,
) -> pd.DataFrame:
    """As `Table.samples`, of these values for each row."""
    labels = {"station": table.stations_or_sole(station_field)}
    if dated:
        labels["time"] = table.times(time_field)
    rows = _usable_rows(table, labels, surface)
    samples = pd.DataFrame({key: column[rows] for key, column in values.items()}, index=rows)
    if len(rows) and (moments := table.clock.moments(time_field)) is not None:
        samples = _once_per_visit(table, samples, moments, station_field, time_field)
    for place, (what, column) in enumerate(labels.items()):
        samples.insert(place, what, column.iloc[samples.index], allow_duplicates=True)
    return samples


def deep_rows(table: "Table") -> np.ndarray:
    """Those that a layer or a depth places below the surface sample."""
    deep = np.zeros(len(table), bool)
    for header in table.columns.holding("layer"):
        deep |= mapped(table.columns.cells[header], is_deep_layer) == 1
    for header in table.columns.holding("depth")[:1]:
        with suppress(InputError):  # without stations, nothing shows a visit
            stations = distinct(table.stations_or_sole())[0]
            times = np.full(len(table), np.datetime64("NaT", "ns"))
            if table.is_dated:
                times = table.clock.read(guess=True).local
            deep |= is_deep(np.abs(table.variable(header).values), stations, times)
    return deep


def _usable_rows(table: "Table", labels: dict[str, pd.Series], surface: bool) -> np.ndarray:
    """Those in service that have each of the labels, `station` and perhaps `time`."""
    keep = table.in_service
    if count := np.count_nonzero(~keep):
        message = tr(
            "{count:,} {count:row from a station|rows from stations} out of service "
            "{count:is|are} left out of statistics.",
            count=count,
        )
        table.note(message)
    if surface:
        keep = keep & table.surface_rows()
    for name, column in labels.items():
        blank = column.isna().to_numpy()
        count, keep = np.count_nonzero(keep & blank), keep & ~blank
        if count and name == "time":
            table.warn(
                tr(
                    "{count:,} {count:row|rows} without a time {count:is|are} left out of "
                    "statistics.",
                    count=count,
                )
            )
        elif count:
            table.warn(
                tr(
                    "{count:,} {count:row|rows} without a station {count:is|are} left out of "
                    "statistics.",
                    count=count,
                )
            )
    return np.flatnonzero(keep)


def graded_values(table: "Table", variables: Sequence[Variable]) -> dict[str, np.ndarray]:
    """The values to compare with limits. Oxygen and petroleum count only at the surface."""
    values = all_graded(variables)
    if not table.at_surface.all():
        table.note(
            tr("Oxygen and petroleum were taken at the surface, and the rest at all depths.")
        )
        for key in values.keys() & SURFACE_ONLY:
            values[key] = np.where(table.at_surface, values[key], np.nan)
    return values


def _once_per_visit(
    table: "Table",
    samples: pd.DataFrame,
    moments: np.ndarray,
    station_field: str | None,
    time_field: str | None,
) -> pd.DataFrame:
    """Merge the repeated rows of each depth, and then average a visit's depths."""
    columns, rows = table.columns, samples.index.to_numpy()
    where, naming = distinct(table.stations_or_sole(station_field))[0], [time_field or "time"]
    if station_field or table.has("station"):
        naming.insert(0, station_field or "station")
    elif table.usable_places is not None:
        ids = [distinct(cells)[0] for h, cells in columns.cells.items() if is_identifier(h)]
        where = groups_of(*shapely.bounds(table.usable_places.to_numpy()).T[:2], *ids)
    visits = groups_of(where[rows], moments[rows])
    headers = columns.holding("layer") + columns.holding("depth")
    depths = [distinct(columns.cells[header])[0][rows] for header in headers]
    points = groups_of(visits, *depths) if depths else visits
    samples = _merge_duplicates(samples, points, columns, list(map(table.header, naming)))
    if len(samples) == visits.max() + 1:
        return samples
    # Rounding keeps the mean of values on a limit from slipping over it.
    means = samples.groupby(visits[first_rows(points)]).mean().round(12)
    return means.set_axis(rows[first_rows(visits)])


def _merge_duplicates(
    values: pd.DataFrame, groups: np.ndarray, columns: Columns, naming: list[str]
) -> pd.DataFrame:
    """One row for each group, under the index of its first: the mean of the rows that differ.

    `naming` are the columns that name a sample in the list of conflicts.
    """
    first = first_rows(groups)
    if len(first) == len(groups):
        return values
    repeated = np.bincount(groups)[groups] > 1
    rows = values[repeated].set_axis(range(values.shape[1]), axis=1).assign(group=groups[repeated])
    rows = rows.drop_duplicates()
    rows = rows[rows.group.duplicated(keep=False)]
    once = values.iloc[first].copy()
    columns.notes.add(
        tr(
            "{count:,} {count:row repeats|rows repeat} a station and time. Each sample counts "
            "once, as the mean of its rows that differ.",
            count=len(groups) - len(first),
        )
    )
    if len(rows):
        grouped = rows.groupby("group")
        means, lowest, highest = grouped.mean(), grouped.min(), grouped.max()
        once.iloc[means.index] = means.where(highest > lowest, lowest).to_numpy()
        if len(conflicts := means.index[(highest > lowest).any(axis=1)]):
            shown = rows[rows.group.isin(conflicts[:20])].groupby("group").groups.values()
            columns.notes.warn(
                tr(
                    "Some rows of one station and time disagree ({count:,} in all): {samples}.",
                    count=len(conflicts),
                    samples=listing((_sample_name(columns, naming, same) for same in shown), 20),
                )
            )
    return once


def _sample_name(columns: Columns, naming: list[str], rows: pd.Index) -> str:
    cells = [] if columns.options.private else [columns.cells[h].iloc[rows[0]] for h in naming]
    sample = " ".join(as_text(cell) for cell in cells if pd.notna(cell))
    numbers = "/".join(map(str, columns.sheet.rows[rows[:4]]))
    return tr("{sample} (rows {rows})", sample=sample, rows=numbers).strip()
