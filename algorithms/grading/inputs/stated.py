"""The classes that a table states itself: what they say of lakes, and where they differ."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...standards.single_factor import single_factor
from ...tables.table import Table
from ...tables.water_body import WaterBodies, as_water_bodies, declared_lakes, lake_rows


def stated_grades(table: Table) -> np.ndarray | None:
    """Each row's class by the table's own column, or NaN. Our earlier results do not count."""
    if not table.has("grade") or "grade_name" in table.columns.cells:
        return None
    return table.grades()


def find_lakes(
    table: Table,
    water: WaterBodies | str,
    values: dict[str, np.ndarray],
    station_field: str | None,
    infer: bool = True,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which rows take the limits for lakes, and the stations that do so by their stated classes."""
    water = as_water_bodies(water)
    likely = (
        _lakes_by_stated_class(table, values, station_field) if infer and not water.lake else None
    )
    inferred = np.zeros(len(table), bool)
    if likely is not None and likely.any():
        inferred = likely & np.isnan(declared_lakes(table, water))
    needed = "tp" in values and ~np.isnan(values["tp"]) & ~inferred
    lake = lake_rows(table, water, needed) | inferred
    if not inferred.any():
        return lake, ()
    names = tuple(table.stations(station_field)[inferred].unique())
    table.warn(
        tr(
            "{count:,} {count:station is|stations are} graded as {count:a lake|lakes}, since the "
            "classes stated in the records fit only the limits for lakes: {stations}.",
            count=len(names),
            stations=listing(names, 200),
        )
    )
    return lake, names


def _lakes_by_stated_class(
    table: Table, values: Mapping[str, np.ndarray], station_field: str | None
) -> np.ndarray | None:
    """True for the rows of stations whose stated classes fit only the limits for lakes.

    Portals publish a few stale classes, so the rows that fit only the lake limits need not be all:
    they must be over twice those that fit only the river limits, and no fewer than those that fit
    neither.
    """
    stated = stated_grades(table)
    if stated is None or "tp" not in values or not (station_field or table.has("station")):
        return None
    as_river, as_lake = single_factor(values, lake=False), single_factor(values, lake=True)
    fits_river, fits_lake = stated == as_river, stated == as_lake
    stations = pd.factorize(table.stations(station_field))[0] + 1  # 0 is no station
    lake_only, river_only, neither = (
        np.bincount(stations, rows & (stated > 0) & (as_river > 0) & (stations > 0))
        for rows in (fits_lake & ~fits_river, fits_river & ~fits_lake, ~fits_lake & ~fits_river)
    )
    return np.asarray(((lake_only > 2 * river_only) & (lake_only >= neither))[stations])


def warn_of_stated_classes(table: Table, stated: pd.DataFrame | None) -> None:
    """`stated` is as in `Records`."""
    if stated is None or (stated["grade"] == stated["stated"]).all():
        return
    table.warn(
        tr(
            "The class differs from that stated in the records in {different:,} of {count:,} "
            "{count:row|rows}: it is better in {better:,} and worse in {worse:,}. The usual "
            "causes are the other kind of water body, rounded values, and indicators that the "
            "table lacks.",
            different=(stated["grade"] != stated["stated"]).sum(),
            count=len(stated),
            better=(stated["grade"] < stated["stated"]).sum(),
            worse=(stated["grade"] > stated["stated"]).sum(),
        )
    )
