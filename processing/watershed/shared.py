"""Parameters and styles that the watershed algorithms have in common."""

import math
from typing import TYPE_CHECKING, Any

from ...algorithms.colours import BLUES
from ...algorithms.i18n import tr
from .. import parameters as p
from .. import tables
from ..job import Job
from ..parameters import Definition
from ..styling.style import Style
from ..styling.vectors import Class, Classes

if TYPE_CHECKING:
    import pandas as pd

# Pale, so that streams show on it, and without red, which stands for pollution on our other maps.
LAND = ("#f7f4e4", "#dcecc4", "#b2d8b0", "#7fc0a9", "#55a39c")


def dem(optional: bool = False) -> Definition:
    help = tr("Ground heights, in a projected or a geographic coordinate reference system.")
    return p.raster("DEM", tr("Elevation (DEM)"), help, optional=optional)


def drainage_parameters(outlets: bool = True) -> list[Definition]:
    definitions = [
        p.features(
            "RIVERS",
            tr("Rivers to burn in"),
            tr(
                "Mapped rivers that the water must follow, drawn in either direction. They matter "
                "most on plains, where a DEM says little about the way the water takes."
            ),
            p.LINES,
            optional=True,
        ),
        tables.table(
            "OUTLETS",
            tr("Outlets or stations"),
            tr(
                "Points, or a table with longitude and latitude. A basin ends at each, after it is "
                "moved to its stream. If a column names their rivers, and the rivers to burn in "
                "have names too, each goes to its own river."
            ),
            optional=True,
        ),
        p.field(
            "AREA_FIELD",
            tr("Known drainage area"),
            tr(
                "The stations' column of drainage areas in km², which may have blanks. It is the "
                "surest way to put each station on the right stream."
            ),
            "OUTLETS" if outlets else "INPUT",
        ),
        p.number(
            "MIN_AREA",
            tr("Minimum basin area (km²)"),
            tr(
                "A stream begins where this much land drains to it, and smaller basins are merged. "
                "Give this or the number of basins."
            ),
            low=0,
        ),
        p.number(
            "BASIN_COUNT",
            tr("Number of basins"),
            tr(
                "About how many basins to make. With this and the minimum area empty, about 300, "
                "or three for each station if that is more."
            ),
            low=0,
            whole=True,
        ),
        p.number(
            "SNAP_DISTANCE",
            tr("Snapping distance (m)"),
            tr(
                "How far a point may move to reach a stream. If empty, 500 m or three cells, "
                "whichever is more; 2 km or four cells if its area or its river is known."
            ),
            low=0,
        ),
        p.flag(
            "ONLY_UPSTREAM",
            tr("Keep only what drains to the outlets"),
            tr("Leaves out the land whose water passes none of the points."),
            advanced=not outlets,
        ),
        p.number(
            "BURN_DEPTH",
            tr("Burn depth (m)"),
            tr(
                "How far the rivers are lowered into the DEM. Raise it if streams leave the mapped "
                "rivers in steep country."
            ),
            20,
            low=0,
            high=10_000,
            advanced=True,
        ),
        p.flag(
            "WHOLE_LAKES",
            tr("Keep lakes whole"),
            tr(
                "A large level patch of the DEM with higher ground around it becomes one basin. "
                "Otherwise the streams that cross it cut it into strips."
            ),
            True,
            advanced=True,
        ),
        p.features(
            "SINKS",
            tr("Sinks"),
            tr(
                "Points or polygons at which water ends, such as terminal lakes and swallow holes. "
                "The land that drains to each becomes a closed basin."
            ),
            optional=True,
            advanced=True,
        ),
        p.flag(
            "KEEP_CLOSED",
            tr("Keep closed basins closed"),
            tr(
                "A large, deep depression with a broad rim gets no outlet. Otherwise all but the "
                "sinks are made to drain."
            ),
            True,
            advanced=True,
        ),
        p.choice(
            "CLIPPED",
            tr("The DEM is clipped to a watershed"),
            tr("If so, its rivers are kept from leaking over the edge before the outlet."),
            [tr("Recognise"), tr("Yes"), tr("No")],
            0,
            advanced=True,
        ),
    ]
    return [found for found in definitions if outlets or found.name() != "OUTLETS"]


def drainage_options(job: Job) -> dict[str, Any]:
    """Keywords for `delineate`."""
    keys = ["RIVERS", "MIN_AREA", "BASIN_COUNT", "SNAP_DISTANCE", "ONLY_UPSTREAM", "BURN_DEPTH"]
    keys += "WHOLE_LAKES", "AREA_FIELD", "SINKS", "KEEP_CLOSED"
    return {key.lower(): job[key] for key in keys} | {
        "clipped": (None, True, False)[job["CLIPPED"]]
    }


def cover_parameters() -> list[Definition]:
    return [
        p.rasters(
            "RASTERS",
            tr("Other rasters"),
            tr(
                "Continuous values such as rainfall, NDVI, soil properties or population, on any "
                "grid. Each gives its mean, in a field named after it."
            ),
            optional=True,
        ),
        p.raster(
            "LANDCOVER",
            tr("Land cover"),
            tr("A raster of class codes. It gives each class's share and the Shannon diversity."),
            optional=True,
        ),
        tables.table(
            "LEGEND",
            tr("Land-cover legend"),
            tr("A table with a column of codes and a column of names, which label the shares."),
            optional=True,
        ),
    ]


def cover_options(job: Job) -> dict[str, Any]:
    """Keywords for `basin_statistics`."""
    return {"rasters": job["RASTERS"] or (), "landcover": job["LANDCOVER"], "legend": job["LEGEND"]}


def streams_output() -> Definition:
    help = tr("The streams that the DEM gives, drawn downstream, with their Strahler order.")
    return p.layer_output("STREAMS", tr("Streams"), help, p.LINES)


def streams_style(streams: "pd.DataFrame", caption: str) -> Style:
    """In three sizes, so that the main river stands out on a map of any region."""
    quarter = max(streams["up_km2"], default=1) / 4
    decade = 10.0 ** math.floor(math.log10(quarter))
    large = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= quarter)
    small = large / 10
    between = tr("{small:,.10g} to {large:,.10g} km²", small=small, large=large)
    classes = [
        Class(3, tr("Over {area:,.10g} km²", area=large), BLUES[4], 0.9),
        Class(2, between, BLUES[4], 0.42),
        Class(1, tr("Under {area:,.10g} km²", area=small), BLUES[3], 0.13),
    ]
    if streams["in_lake"].any():
        classes.append(Class(0, tr("Across a lake"), BLUES[2], 0.25, dashed=True))
    size = f'if("in_lake", 0, 1 + ("up_km2" > {small:g}) + ("up_km2" > {large:g}))'
    aliases = {"length_km": tr("Length (km)"), "in_lake": tr("Across a lake")}
    title = tr("Rivers by drainage area")
    return Classes(size, classes, title=title, caption=caption, aliases=aliases)
