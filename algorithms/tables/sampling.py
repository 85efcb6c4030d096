"""The rows that enter statistics and training, with each sample counted once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from ..i18n import tr
from .schema.headers import is_identifier
from .stations.identity import first_rows, groups_of, merge_duplicates
from .values.cells import distinct
from .values.depths import SURFACE_ONLY
from .values.variables import Variable

if TYPE_CHECKING:
    from .table import Table


def usable_rows(table: "Table", labels: dict[str, pd.Series], surface: bool) -> np.ndarray:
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
    values = {variable.key: variable.graded() for variable in variables}
    if not table.at_surface.all():
        table.note(
            tr("Oxygen and petroleum were taken at the surface, and the rest at all depths.")
        )
        for key in values.keys() & SURFACE_ONLY:
            values[key] = np.where(table.at_surface, values[key], np.nan)
    return values


def once_per_visit(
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
    samples = merge_duplicates(samples, points, columns, list(map(table.header, naming)))
    if len(samples) == visits.max() + 1:
        return samples
    # Rounding keeps the mean of values on a limit from slipping over it.
    means = samples.groupby(visits[first_rows(points)]).mean().round(12)
    return means.set_axis(rows[first_rows(visits)])
