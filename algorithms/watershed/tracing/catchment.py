"""The stations above a section, and the land between each and those next above it."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...i18n import listing, sentences, tr
from ...progress import Progress
from ...tables.reading import read_table
from ...tables.stations.sites import station_places
from ...tables.table import Table
from ...vectors.places import metric_crs
from ...vectors.reading import Layer, name_of, read_features
from ..joining import BASIN_ID, EDGE_TOLERANCE, basin_rows
from ..network import basin_areas, read_network
from ..topology import sum_upstream, upstream_first


@dataclass(frozen=True)
class Catchment:
    """A reach ends at a monitored basin. Both frames start at the section, and go upstream."""

    stations: gpd.GeoDataFrame
    reaches: gpd.GeoDataFrame  # `stations` in a list, the row `below`, `area_km2` and `up_km2`


def find_catchment(
    table: Table,
    station_field: str | None,
    names: pd.Index,
    section: str,
    basins: Layer,
    progress: Progress,
) -> Catchment:
    """`names` are the stations that have values, among them the section."""
    polygons = read_features(basins).reset_index(drop=True)
    network = read_network(polygons, basins, progress)
    if network is None:
        raise InputError(
            tr(
                "{name} (BASINS) does not say how its basins drain. It needs basin_id and "
                "next_down, as Delineate sub-basins writes them.",
                name=name_of(polygons),
            )
        )
    below, metric = network.below, polygons.geometry.to_crs(metric_crs(polygons))
    sites = _place_stations(table, station_field, names, polygons, metric, below)
    sites = _without_unordered(table, sites, section)
    outlet = sites.loc[section, "row"]

    # Each basin above the outlet belongs to the first monitored basin that its water reaches.
    end_of, monitored = np.full(len(polygons), -1), set(sites["row"])
    end_of[outlet] = outlet
    for row in upstream_first(below)[::-1]:
        if row != outlet and below[row] >= 0 and end_of[below[row]] >= 0:
            end_of[row] = row if row in monitored else end_of[below[row]]
    sites = sites[end_of[sites["row"]] >= 0]
    if len(sites) < 2:
        message = tr("No station with values lies above {station}.", station=section)
        if sites.loc[section, "doubtful"]:
            advice = tr(
                "It may be on the wrong stream. Correct its position or give its drainage area, "
                "and delineate the basins again."
            )
            message = sentences(message, advice)
        raise InputError(message)

    points = sites.geometry.to_crs(metric.crs).groupby(sites["row"]).first()
    km: dict[int, float] = {outlet: 0.0}
    for row in upstream_first(below)[::-1]:
        if row != outlet and end_of[row] == row:
            down = end_of[below[row]]
            km[row] = km[down] + points[row].distance(points[down]) / 1000
    ends = pd.Index(sorted(km, key=km.__getitem__))
    areas = np.nan_to_num(basin_areas(polygons))
    shapes = shapely.make_valid(polygons.geometry.to_numpy())
    reaches = gpd.GeoDataFrame(
        {
            "stations": sites.index.to_series().groupby(sites["row"]).agg(list)[ends].to_numpy(),
            "below": np.append(-1, ends.get_indexer(end_of[below[ends[1:]]])),
            "area_km2": [areas[end_of == end].sum() for end in ends],
            "up_km2": sum_upstream(below, areas)[ends],
        },
        geometry=[shapely.union_all(shapes[end_of == end]) for end in ends],
        crs=polygons.crs,
    )
    return Catchment(_in_order(sites, reaches, [km[end] for end in ends]), reaches)


def _place_stations(
    table: Table,
    field: str | None,
    names: pd.Index,
    polygons: gpd.GeoDataFrame,
    metric: gpd.GeoSeries,
    below: np.ndarray,
) -> gpd.GeoDataFrame:
    """By station: its `row` among the basins or -1, whether it is `doubtful`, and its place."""
    labels = table.stations(field).astype(object).rename("label")
    own = pd.DataFrame(table.frame).filter([BASIN_ID, "doubtful"]).groupby(labels).first()
    own, places = own.reindex(names), station_places(table, field)
    if BASIN_ID not in own:
        table.places_with_crs()
    sites = own.rename_axis("station").reset_index()
    if places is not None:
        sites = gpd.GeoDataFrame(sites, geometry=places.reindex(names).array)
    sites.attrs["name"] = table.name
    stations = read_table(sites)
    rows = basin_rows(read_table(polygons), stations)
    points = polygons.geometry.iloc[rows].representative_point().set_axis(sites.index)
    if places is not None:
        points = sites.geometry.to_crs(polygons.crs).representative_point().fillna(points)
    if BASIN_ID in own and BASIN_ID in polygons:
        rows[own[BASIN_ID].isna()] = -1  # no stream was in reach
    else:
        rows = _at_outlets(rows, points.to_crs(metric.crs).to_numpy(), metric.to_numpy(), below)
        table.warn(
            tr(
                "Stations were put in basins by their position, which can miss at a basin's "
                "outlet. It is safer to give the snapped outlets as Stations (STATIONS)."
            )
        )
    columns = {"row": rows, "doubtful": stations.true_rows("doubtful")}
    return gpd.GeoDataFrame(columns, names.rename("station"), geometry=points.array)


def _at_outlets(
    rows: np.ndarray, points: np.ndarray, shapes: np.ndarray, below: np.ndarray
) -> np.ndarray:
    """A station within a cell or so of where one basin drains into the next ends the upper one."""
    rows, tree = rows.copy(), shapely.STRtree(shapes)
    for i in np.flatnonzero(rows >= 0):
        sides = np.hypot(*np.diff(shapely.get_coordinates(shapes[rows[i]]), axis=0).T)
        reach = max(EDGE_TOLERANCE, 1.5 * np.quantile(sides, 0.1) if sides.size > 20 else 0)
        near = tree.query(points[i], "dwithin", reach)
        near = near[np.isin(below[near], near)]
        if near.size and rows[i] not in near:
            upstream = near[below[near] == rows[i]]
            near = upstream if upstream.size else near
            rows[i] = near[shapely.distance(shapes[near], points[i]).argmin()]
    return rows


def _without_unordered(table: Table, sites: gpd.GeoDataFrame, section: str) -> gpd.GeoDataFrame:
    """Without the stations in no basin, and those that may lie above or below the section."""
    if sites.loc[section, "row"] < 0:
        raise InputError(tr("{station} lies in none of the basins (BASINS).", station=section))
    outside = sites["row"] < 0
    beside = (sites["row"] == sites.loc[section, "row"]) & (sites.index != section)
    if outside.any():
        names = listing(sites.index[outside])
        table.note(tr("These stations lie in no basin, and are left out: {names}.", names=names))
    if beside.any():
        table.warn(
            tr(
                "These stations share a basin with {station}, and are left out: {names}. Delineate "
                "basins that end at the stations.",
                station=section,
                names=listing(sites.index[beside]),
            )
        )
    return sites[~outside & ~beside]


def _in_order(
    sites: gpd.GeoDataFrame, reaches: gpd.GeoDataFrame, km: list[float]
) -> gpd.GeoDataFrame:
    below = reaches["below"].to_numpy()
    main_stem = np.arange(len(reaches)) == 0
    for reach in range(len(reaches)):  # the largest inflow of each reach on it continues it
        if main_stem[reach] and (below == reach).any():
            main_stem[reaches["up_km2"][below == reach].idxmax()] = True
    table = pd.DataFrame(
        {
            "station": reaches["stations"],
            "next_down": reaches["stations"].str[0].reindex(below).to_numpy(),
            "dist_km": np.round(km, 2),
            "up_km2": reaches["up_km2"],
            "main_stem": main_stem,
        }
    ).explode("station", ignore_index=True)
    table.insert(0, "order", np.arange(len(table)))
    sites = sites.loc[table["station"]]
    table["doubtful"] = sites["doubtful"].to_numpy()
    return gpd.GeoDataFrame(table, geometry=sites.geometry.array)
