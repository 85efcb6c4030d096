"""Sub-basins and streams from a DEM."""

from typing import TYPE_CHECKING, Any

from ...algorithms.colours import BLUE, BLUES, ORANGE, RED, SERIES, UNKNOWN, spread
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterClasses, RasterRamp
from ..styling.style import Style
from ..styling.vectors import Class, Classes
from . import shared

if TYPE_CHECKING:
    from ...algorithms.watershed.drainage.result import Delineation

HEIGHTS = ("#4d9a6a", "#e8e3a0", "#b9814a", "#f5f0eb")


class Delineate(Algorithm):
    title = mark("Delineate sub-basins")
    summary = mark("Divides a DEM into sub-basins and traces their streams.")
    help = mark(
        "Rivers are burned in, depressions are breached or filled, and each cell drains to its "
        "steepest neighbour. Basins end at confluences and at your outlets, and cover the land "
        "without gaps. The sea is left out, and closed basins stay closed."
        "\n\n"
        "Each basin has its number (basin_id), the basin it drains to (next_down, 0 for none), its "
        "own area and its upstream area in km², and its Strahler order. It is marked as truncated "
        "if its upstream area touches the edge of the DEM, so that part of it may be missing, and "
        "as cut_off if much of it probably is."
        "\n\n"
        "Outlets that may be on the wrong stream are marked as doubtful, and head the report's "
        "table. Known drainage areas or river names settle most of them."
    )
    keywords = mark("watershed,catchment,sub-basin,DEM,drainage,stream,flow,outlet,hydrology")

    def declare(self) -> list[Any]:
        return [
            shared.dem(),
            *shared.drainage_parameters(),
            *tables.reading(),
            p.layer_output(
                "OUTPUT", tr("Sub-basins"), tr("One polygon for each basin."), p.POLYGONS
            ),
            shared.streams_output(),
            p.layer_output(
                "SNAPPED",
                tr("Snapped outlets"),
                tr(
                    "The outlets on their streams, with their basin, their upstream area, how "
                    "far they moved, and whether the placement is doubtful."
                ),
                p.POINTS,
            ),
            p.raster_output(
                "FILLED",
                tr("Filled DEM"),
                tr("The DEM after burning, breaching and filling."),
                False,
            ),
            p.raster_output(
                "DIRECTION",
                tr("Flow direction"),
                tr("1 is east, 2 south-east, and so on to 128; 0 is where water leaves the DEM."),
                False,
            ),
            p.raster_output(
                "ACCUMULATION",
                tr("Flow accumulation"),
                tr("The area in km² that drains through each cell."),
                False,
            ),
            p.report_output(tr("What was assumed of the DEM, and where each outlet was placed.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.drainage.delineation import delineate

        progress = job.progress
        options = shared.drainage_options(job)
        options |= {"keep_filled": job.wants("FILLED"), "options": tables.read_options(job)}
        result = delineate(
            job["DEM"], outlets=job["OUTLETS"], progress=progress.part(0, 0.85), **options
        )
        job.save_layer("OUTPUT", result.basins, _basins_style(result))
        if job.wants("STREAMS"):
            streams = result.streams()
            job.save_layer("STREAMS", streams, shared.streams_style(streams, result.caption))
        if result.snapped is not None:
            job.save_layer("SNAPPED", result.snapped, _outlets_style(result))
        if job.wants("FILLED"):
            title = tr("Filled DEM")
            style = RasterRamp(*result.height_range(), HEIGHTS, title=title, caption=result.caption)
            result.write_filled(job.path("FILLED", style), progress.part(0.85, 0.9))
        if path := job.path("DIRECTION", _directions_style(result.caption)):
            result.write_directions(path, progress.part(0.9, 0.95))
        title, top = tr("Flow accumulation"), 2 * result.min_area
        ramp = RasterRamp(0, top, BLUES, " km²", title=title, caption=result.caption)
        if path := job.path("ACCUMULATION", ramp):
            result.write_accumulation(path, progress.part(0.95, 1))
        job.save_report(result.report)


def _basins_style(result: "Delineation") -> Style:
    orders = result.basins["strahler"]
    classes = [
        Class(order, tr("Basin of order {order}", order=order), colour)
        for order, colour in enumerate(spread(shared.LAND, int(orders.max())), 1)
    ]
    if orders.min() == 0:
        classes.append(Class(0, tr("Drains off the map"), "#e6e8eb"))
    title = tr("Sub-basins")
    return Classes("strahler", classes, title=title, caption=result.caption)


def _outlets_style(result: "Delineation") -> Style:
    classes = [Class(0, tr("Outlet"), BLUE, 2.2), Class(1, tr("Doubtful placement"), ORANGE, 3)]
    if result.unsnapped:
        classes.append(Class(2, tr("Off the DEM, or no stream in reach"), RED, 3.4))
    state = 'if("basin_id" IS NULL, 2, if("doubtful", 1, 0))'
    return Classes(state, classes, title=tr("Outlets"), caption=result.caption)


def _directions_style(caption: str) -> Style:
    arrows = zip("→↘↓↙←↖↑↗", (*SERIES, UNKNOWN), strict=True)
    classes = [Class(2**k, arrow, colour) for k, (arrow, colour) in enumerate(arrows)]
    classes.append(Class(0, tr("Drains off the map"), "#000000"))
    return RasterClasses(classes, title=tr("Flow direction"), caption=caption)
