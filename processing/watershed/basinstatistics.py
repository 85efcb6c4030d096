"""Terrain, rasters and land cover by basin."""

from typing import TYPE_CHECKING, Any

from ...algorithms.colours import spread
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.style import Style
from ..styling.vectors import Ranges, ranges_between
from . import shared

if TYPE_CHECKING:
    from ...algorithms.watershed.zonal.statistics import BasinStatistics

EXTRAS = {
    "sum": mark("Sum"),
    "min": mark("Minimum"),
    "max": mark("Maximum"),
    "std": mark("Standard deviation"),
}


class DescribeBasins(Algorithm):
    title = mark("Describe basins")
    summary = mark("Adds elevation, slope, raster means and land-cover shares to each basin.")
    help = mark(
        "The polygons may overlap, and the rasters may have any grid and coordinate reference "
        "system. Cell centres decide which cells count; where a basin is only a few cells large, "
        "cells are weighted by the area that it covers."
        "\n\n"
        "The new fields are elev, slope in degrees, a mean named after each raster, lc_ and a code "
        "for each class's percentage, and shannon. Fields that begin with cov_ give the percentage "
        "of the basin that has data. If the basins have basin_id and next_down, fields that begin "
        "with up_ describe each basin together with everything upstream."
    )
    keywords = mark("zonal statistics,watershed,land use,land cover,slope,Shannon,upstream")

    def declare(self) -> list[Any]:
        return [
            p.features("INPUT", tr("Basins"), tr("Sub-basins, or any other polygons."), p.POLYGONS),
            shared.dem(optional=True),
            *shared.cover_parameters(),
            p.choice(
                "STATISTICS",
                tr("Statistics besides the mean"),
                tr("For the DEM and the other rasters. The sum suits counts, such as population."),
                [tr(name) for name in EXTRAS.values()],
                many=True,
            ),
            p.flag(
                "UPSTREAM",
                tr("Add upstream values"),
                tr("They are empty for a basin if some of those above it are not in the input."),
                True,
                advanced=True,
            ),
            p.layer_output(
                "OUTPUT", tr("Described basins"), tr("The basins with the new fields."), p.POLYGONS
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.zonal.statistics import basin_statistics

        result = basin_statistics(
            job["INPUT"],
            job["DEM"],
            extras=[list(EXTRAS)[number] for number in job["STATISTICS"] or ()],
            upstream=job["UPSTREAM"],
            progress=job.progress.part(0, 0.9),
            **shared.cover_options(job),
        )
        job.save_layer("OUTPUT", result.basins, _style(result))


def _style(result: "BasinStatistics") -> Style:
    field, edges = result.overview()
    classes = ranges_between(edges, spread(shared.LAND, len(edges) - 1), "{:,.10g}".format)
    return Ranges(
        field,
        classes,
        title=result.labels[field],
        caption=tr("Area-weighted statistics of each basin."),
        aliases=result.labels,
    )
