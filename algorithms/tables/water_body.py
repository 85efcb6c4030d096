"""Whether each row of a table comes from a river or from a lake, whose limits are stricter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..i18n import listing, sentences, tr
from ..vectors.reading import Layer, name_of, read_features
from .table import Table


@dataclass(frozen=True)
class WaterBodies:
    """What the user says of the water bodies. The first of these that answers for a row holds:

    `field`, `lakes`, a column that is recognised by its header, and `lake`.
    """

    lake: bool | None = None  # for all rows
    field: str | None = None  # a column that says river, lake or reservoir
    lakes: Layer | None = None  # polygons: a station in none of them is on a river


UNSTATED = WaterBodies()


def as_water_bodies(water: WaterBodies | str) -> WaterBodies:
    """Lets a caller write "river" or "lake" for all rows."""
    if isinstance(water, WaterBodies):
        return water
    if water not in ("river", "lake"):
        raise InputError(tr("The water body (WATER_BODY) must be “river” or “lake”."))
    return WaterBodies(lake=water == "lake")


def declared_lakes(table: Table, water: WaterBodies) -> np.ndarray:
    """What a column or the polygons say of each row: 1 for a lake, 0 for a river, or NaN."""
    lake = np.full(len(table), np.nan)
    if water.field:
        lake = _from_column(table, water.field)
    if water.lakes is not None:
        lake = np.where(np.isnan(lake), np.minimum(lake_numbers(table, water.lakes), 1), lake)
    if not water.field and table.has("water_body"):
        lake = np.where(np.isnan(lake), _from_column(table, None), lake)
    return lake


def lake_rows(table: Table, water: WaterBodies, needed: np.ndarray | bool) -> np.ndarray:
    """True for the rows of lakes and reservoirs. Asks if nothing answers for a `needed` row."""
    lake = declared_lakes(table, water)
    unknown = np.isnan(lake)
    if water.lake is None:
        asked = unknown & needed
        if asked.any():
            raise _question(table, asked, some_known=not unknown.all())
    else:
        if overruled := np.count_nonzero(lake == (not water.lake)):
            log = table.note if water.field or water.lakes is not None else table.warn
            log(
                tr(
                    "Water body (WATER_BODY) does not apply to {count:,} {count:row|rows}, for "
                    "which a column or the lake polygons say otherwise.",
                    count=overruled,
                )
            )
        lake[unknown] = water.lake
    return np.asarray(lake == 1)


def _from_column(table: Table, field: str | None) -> np.ndarray:
    lake = table.lakes(field)
    if np.isnan(lake).any() and table.has("station"):  # often stated only in a station's first row
        stations = table.stations().cat.codes.to_numpy()
        stated = pd.Series(lake).groupby(stations).transform("first").to_numpy()
        lake = np.where(np.isnan(lake) & (stations >= 0), stated, lake)
    return np.asarray(lake)


def lake_numbers(table: Table, lakes: Layer) -> np.ndarray:
    """Each row's lake from 1, 0 for none, or NaN without a place. Polygons that touch are one."""
    places = table.located().geometry
    polygons = read_features(lakes, places.crs)
    if not polygons.geom_type.isin(["Polygon", "MultiPolygon"]).any():
        raise InputError(tr("{name} holds no polygons of lakes.", name=name_of(polygons)))
    shapes = places.to_numpy()
    if shapely.get_type_id(shapes).max(initial=0) > 0:
        shapes = shapely.point_on_surface(shapes)
    x, y = shapely.bounds(shapes)[:, :2].T
    codes, distinct = pd.factorize(x + 1j * y)
    tree = shapely.STRtree(shapely.points(distinct.real, distinct.imag))
    outlines = shapely.make_valid(polygons.geometry.to_numpy())
    sampled = shapely.union_all(outlines[np.unique(tree.query(outlines, "intersects")[0])])
    numbers, points = tree.query(shapely.get_parts(sampled), "intersects")
    inside = np.zeros(len(distinct))
    inside[points] = numbers + 1
    if not inside.any():
        table.warn(tr("No station lies in a lake of {name}.", name=name_of(polygons)))
    return np.where(np.isnan(x), np.nan, inside[codes])


def _question(table: Table, rows: np.ndarray, some_known: bool) -> InputError:
    which = ""
    if some_known and table.has("station"):
        names = table.stations()[rows].dropna().unique()
        which = tr("Nothing says so for these stations: {stations}.", stations=listing(names))
    return InputError(
        sentences(
            tr(
                "{table} has total phosphorus, whose limits are stricter in lakes and reservoirs "
                "than in rivers. Say which the stations are on: set Water body (WATER_BODY), or "
                "give Water body field (WATER_BODY_FIELD) or Lakes (LAKES).",
                table=table.name,
            ),
            which,
        )
    )
