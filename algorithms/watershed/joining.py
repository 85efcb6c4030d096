"""Which basin each station belongs to."""

import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..i18n import listing, tr
from ..tables.schema.headers import is_identifier, meaning_of
from ..tables.table import Table
from ..vectors.places import has_places, metric_crs

BASIN_ID = "basin_id"
EDGE_TOLERANCE = 100  # metres; an outlet may lie just outside the outline of its catchment
# A shared column is a key if this share of the stations lie this close to the basin that it names.
MIN_SHARE, MAX_DISTANCE = 0.8, 500


def basin_rows(basins: Table, stations: Table) -> np.ndarray:
    """Each station's row among the basins, or -1: by basin_id, a shared identifier, or place."""
    is_placed = has_places(basins.frame) and has_places(stations.frame)
    shapes, points = _in_metres(basins, stations) if is_placed else (np.empty(0), np.empty(0))
    if BASIN_ID in basins.frame and BASIN_ID in stations.frame:
        rows = _by_basin_id(basins, stations)
        if not is_placed:
            return rows
        _require_near(shapes[rows[rows >= 0]], points[rows >= 0], stations.name)
        return np.where(stations.text(BASIN_ID).isna(), containing(shapes, points), rows)
    for ours, theirs in _shared_identifiers(basins, stations, is_placed):
        rows = look_up(basins.text(ours), stations.text(theirs))
        fits = rows >= 0
        if is_placed:
            fits &= shapely.distance(shapes[rows], points) <= MAX_DISTANCE
        if fits.mean() >= MIN_SHARE or (fits.any() and not is_placed):
            stations.note(tr("Stations were joined to basins by {field}.", field=ours))
            return np.where(fits, rows, containing(shapes, points)) if is_placed else rows
    if not is_placed:
        basins.located(), stations.located()  # one raises, and says what it lacks
        return np.full(len(stations), -1)
    return containing(shapes, points)


def _in_metres(basins: Table, stations: Table) -> tuple[np.ndarray, np.ndarray]:
    areas, points = basins.located().geometry, stations.located().geometry
    crs = metric_crs(basins.located())
    return np.asarray(areas.to_crs(crs)), np.asarray(points.to_crs(crs).representative_point())


def look_up(ids: pd.Series, wanted: pd.Series) -> np.ndarray:
    ids = ids.astype(object).dropna().drop_duplicates()
    return np.array(wanted.astype(object).map(pd.Series(ids.index, ids)).fillna(-1), int)


def _by_basin_id(basins: Table, stations: Table) -> np.ndarray:
    ids, wanted = (table.text(BASIN_ID).astype(object) for table in (basins, stations))
    repeated = ids[ids.duplicated() & ids.isin(wanted.dropna())]
    if len(repeated):
        raise InputError(
            tr(
                "{name} has several rows with the same basin_id: {ids}. Give each basin one row.",
                name=basins.name,
                ids=listing(repeated.unique()),
            )
        )
    return look_up(ids, wanted)


def _shared_identifiers(basins: Table, stations: Table, is_placed: bool) -> list[tuple[str, str]]:
    """Pairs of headers. Any two files may have an FID, so only places can vouch for such a one."""
    shared = [name for name in basins.frame if name in stations.frame and is_identifier(name)]
    pairs = [(name, name) for name in shared] if is_placed else []
    if stations.has("station"):
        header = stations.header("station")
        names = stations.text(header).astype(object)
        ours = [name for name in shared if stations.text(name).astype(object).equals(names)]
        ours = [name for name in ours if meaning_of(name).key != "serial"]
        if basins.has("station"):
            ours.append(basins.header("station"))
        pairs = [(name, header) for name in ours] + pairs
    return [pair for pair in pairs if basins.text(pair[0]).dropna().is_unique]


def containing(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point, the smallest shape that holds it or else the nearest in reach, or -1.

    Where catchments nest, a station just outside its own lies deep inside the next one down. So
    a nested shape takes the point if its outline is the nearer.
    """
    rows, finite = np.full(len(points), -1), np.isfinite(shapely.bounds(points)).all(1)
    tree, points, areas = shapely.STRtree(shapes), points[finite], shapely.area(shapes)
    point, shape = tree.query_nearest(points, EDGE_TOLERANCE)
    order = np.lexsort((areas[shape], point))
    point, first = np.unique(point[order], return_index=True)
    found = np.full(len(points), -1)
    found[point] = shape[order][first]

    point, shape = tree.query(points, "dwithin", EDGE_TOLERANCE)
    is_smaller = (found[point] >= 0) & (areas[shape] < areas[found[point]])
    point, shape = point[is_smaller], shape[is_smaller]
    holders, gaps = shapes[found[point]], shapely.distance(shapes[shape], points[point])
    takes = shapely.intersects(holders, shapely.point_on_surface(shapes[shape]))
    takes &= gaps < shapely.distance(shapely.boundary(holders), points[point])
    for pair in np.flatnonzero(takes)[np.argsort(-gaps[takes])]:  # the nearest comes last
        found[point[pair]] = shape[pair]
    rows[finite] = found
    return rows


def _require_near(shapes: np.ndarray, points: np.ndarray, name: str) -> None:
    """Every delineation numbers its basins from 1, so ids from another would join silently."""
    reach = np.sqrt(shapely.area(shapes))
    if 2 * ((shapely.distance(shapes, points) > reach) & (reach > 0)).sum() > len(shapes):
        raise InputError(
            tr(
                "Most stations in {name} lie far from the basin with their basin_id, so those ids "
                "belong to other basins. Use the stations and basins of one delineation, or remove "
                "basin_id from the stations.",
                name=name,
            )
        )
