"""Sub-basins, their topology and their streams, from a DEM."""

import geopandas as gpd
import numpy as np

from ...errors import InputError
from ...i18n import tr
from ...limits import require_memory
from ...progress import SILENT, Progress
from ...rasters.reading import RasterLike
from ...results import public
from ...tables.options import DEFAULTS, ReadOptions
from ...vectors.reading import Layer, name_of, read_features
from ..topology import sum_upstream
from .links import Links, find_links
from .outlets import read_outlets
from .outlines import outline, trace_rings
from .partition import Partition, partition, partition_into
from .placements import Placements
from .result import Delineation
from .routing.flow import BURN_DEPTH, Flow, route
from .snapping import place_outlets, snapped_layer

BASIN_COUNT = 300
BASINS_PER_OUTLET = 3  # by default, or the land between many stations would be a few vast basins
# A catchment is cut off if the edge that drains into it is longer than this times the root of its
# area. One that only brushes the edge lacks next to nothing.
MAX_CUT = 0.25


@public()
def delineate(
    dem: RasterLike,
    rivers: Layer | None = None,
    outlets: Layer | None = None,
    *,
    area_field: str | None = None,
    sinks: Layer | None = None,
    min_area: float | None = None,
    basin_count: int | None = None,
    snap_distance: float | None = None,
    only_upstream: bool = False,
    burn_depth: float = BURN_DEPTH,
    whole_lakes: bool = True,
    keep_closed: bool = True,
    clipped: bool | None = None,
    keep_filled: bool = False,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> Delineation:
    """Divide a DEM into sub-basins that end at confluences and at `outlets`.

    Parameters
    ----------
    dem : path
        Ground heights, in a projected or a geographic CRS.
    rivers : path or GeoDataFrame, optional
        Mapped rivers to burn into the DEM, drawn in either direction.
    outlets : path, DataFrame or GeoDataFrame, optional
        Points, or a table with longitude and latitude. A basin ends at each. If they have a
        column of river names that `rivers` has too, each goes to its own river.
    area_field : str, optional
        The outlets' column of known drainage areas in km², by which each finds its stream.
    sinks : path or GeoDataFrame, optional
        Points or polygons at which water ends, such as terminal lakes and swallow holes.
    min_area : float, optional
        The km² at which a stream begins. Smaller basins are merged.
    basin_count : int, optional
        About how many basins to make, instead of `min_area`. With neither, about 300, or three
        for each placed outlet if that is more.
    snap_distance : float, optional
        How many metres an outlet may move. By default 500, or three cells if that is more; with a
        known area or river, 2,000 or four cells.
    only_upstream : bool
        Keep only the land that drains to the outlets.
    burn_depth : float
        How many metres the rivers are lowered.
    whole_lakes : bool
        Make one basin of each level lake and its shore.
    keep_closed : bool
        Leave large, deep closed basins without an outlet.
    clipped : bool, optional
        Whether the DEM is clipped to a watershed, whose water must not leak over the edge. By
        default this is recognised from the edge.
    keep_filled : bool
        Keep the filled DEM in memory, for `Delineation.write_filled`.
    options : ReadOptions
        How to read `outlets`, if they are a table.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    Delineation

    Raises
    ------
    InputError
        If an input cannot be read, has no CRS or lies off the DEM, or if the DEM does not fit in
        memory.
    """
    if min_area and basin_count:
        raise InputError(tr("Give either the minimum area or the number of basins, not both."))
    if min(min_area or 0, basin_count or 0, snap_distance or 0, burn_depth) < 0:
        raise InputError(tr("Areas, counts, distances and depths cannot be negative."))
    if only_upstream and outlets is None:
        raise InputError(tr("To keep only what drains to the outlets, give an outlet layer."))
    # A fault in the layers should show before the slow routing.
    points = read_outlets(outlets, area_field, options, progress)
    lines = None if rivers is None else read_features(rivers)
    flow = route(
        dem,
        lines,
        None if sinks is None else read_features(sinks),
        burn_depth=burn_depth,
        whole_lakes=whole_lakes,
        keep_closed=keep_closed,
        clipped=clipped,
        keep_filled=keep_filled,
        progress=progress.part(0, 0.75),
    )
    floor = _min_threshold(flow, bool(min_area or basin_count))
    given_area = min_area and max(min_area * 1e6, floor)
    places = place_outlets(flow, points, lines, given_area, snap_distance, progress)
    cells = np.array([place.cell for place in places], int)
    if only_upstream and not cells.any():
        raise InputError(
            tr(
                "No point of {name} has a stream in reach. Check its coordinate reference system, "
                "or raise the snapping distance (SNAP_DISTANCE).",
                name=name_of(points.sites),
            )
        )
    placements = Placements.of(flow, points, places)
    for warning in placements.warnings():
        progress.warn(warning)

    progress.step(0.78, tr("Dividing into basins"))
    outlet_cells = np.unique(cells[cells > 0])
    placed = int(placements.table["up_km2"].count())
    count = basin_count or max(BASIN_COUNT, BASINS_PER_OUTLET * placed)
    outlet_areas = flow.area.ravel()[outlet_cells].astype(float)
    kept_area = float(outlet_areas.max()) if only_upstream else flow.total_area
    smallest = given_area or max(kept_area / (12 * count), floor)
    _check_memory(flow, flow.total_area / smallest, kept_area / given_area if given_area else count)
    links, labels = find_links(flow, outlet_areas.min(initial=smallest), outlet_cells)
    if given_area:
        division = partition(links, given_area, only_upstream)
    else:
        division = partition_into(links, count, smallest, only_upstream)
    progress.step(0.9)
    basin_of = division.basin_ids
    ids, on_edge, inlets = (basin_of[labels[each]] for each in (cells, flow.edge, flow.inlets))
    rings = trace_rings(flow, labels, basin_of)
    del labels  # whose memory the polygons need
    columns = _describe(flow, links, division, on_edge, inlets)
    basins = gpd.GeoDataFrame(columns, geometry=outline(flow, rings), crs=flow.grid.crs)
    if basins["cut_off"].any():
        progress.warn(
            tr(
                "The DEM's edge cuts off the catchments of {count:,} {count:basin|basins} (the "
                "field cut_off), so {count:its|their} upstream areas and features leave out the "
                "land beyond it. If they matter, use a DEM that reaches the divide.",
                count=basins["cut_off"].sum(),
            )
        )
    snapped = None
    if outlets is not None:
        snapped = snapped_layer(flow, points, places, ids, basins["up_km2"].to_numpy())
    progress.step(1)
    return Delineation(
        basins=basins,
        snapped=snapped,
        unsnapped=np.flatnonzero(ids == 0).tolist(),
        placements=placements,
        assumptions=flow.assumptions,
        min_area=division.threshold / 1e6,
        caption=_summarise(len(basins), basin_count, division, progress),
        _flow=flow,
        _links=links,
        _partition=division,
    )


def _min_threshold(flow: Flow, size_given: bool) -> float:
    """The smallest stream threshold in m². Unless the user set a size, it excludes hillslopes."""
    cell = float(flow.grid.cell_areas().max())
    sensible = min(100 * cell, max(10e6, 10 * cell), flow.total_area / 20)
    return max(1.5 * cell, 0 if size_given else sensible)


def _check_memory(flow: Flow, links: float, basins: float) -> None:
    cells = flow.directions.size
    basins = min(basins, links)
    vertices = 6 * (basins * cells) ** 0.5  # on ragged borders
    remedy = tr("Raise the minimum area, or ask for fewer basins.")
    borders = max(4 * cells + 20 * vertices, 100 * vertices)  # beside the labels, or as polygons
    require_memory(flow.nbytes + borders + 100 * links + 1000 * basins, remedy, flow.nbytes)


def _describe(
    flow: Flow, links: Links, division: Partition, on_edge: np.ndarray, inlets: np.ndarray
) -> dict[str, np.ndarray]:
    """The basins' fields, given the basin of each cell of the edge and of each inlet."""
    ends, basin_of = division.ends, division.basin_ids
    link_areas = links.area - np.bincount(links.below, links.area, links.area.size)
    areas = np.bincount(basin_of, link_areas)[1:] / 1e6
    on_edge, inlets = (np.bincount(ids, minlength=ends.size + 1)[1:] for ids in (on_edge, inlets))
    cut_km = inlets * np.median(flow.grid.cell_areas()) ** 0.5 / 1e3
    next_down = basin_of[links.below[ends]]
    upstream = sum_upstream(next_down - 1, np.column_stack([areas, on_edge, cut_km]))
    return {
        "basin_id": basin_of[ends],
        "next_down": next_down,
        "area_km2": areas.round(9),
        "up_km2": upstream[:, 0].round(9),
        "strahler": division.order[ends],
        "truncated": upstream[:, 1] > 0,
        "cut_off": upstream[:, 2] > MAX_CUT * np.sqrt(upstream[:, 0]),
    }


def _summarise(count: int, wanted: int | None, division: Partition, progress: Progress) -> str:
    area = float(f"{division.threshold / 1e6:.3g}")
    summary = tr(
        "{count:,} sub-basins by D8 flow routing; streams begin at {area:g} km².",
        count=count,
        area=area,
    )
    progress.info(summary)
    if not division.order.any():
        progress.warn(tr("No stream drains {area:g} km². Lower the minimum area.", area=area))
    elif wanted and abs(count - wanted) > max(2, 0.1 * wanted):
        progress.warn(
            tr(
                "The confluences, outlets and edges of this DEM allow {count:,} "
                "{count:basin|basins} rather than {wanted:,}.",
                count=count,
                wanted=wanted,
            )
        )
    return summary
