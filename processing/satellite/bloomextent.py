from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterRamp
from . import shared


class BloomExtent(Algorithm):
    title = mark("Map algal scum")
    summary = mark(
        "Maps floating algae, grades the bloom by its area, and writes the day's report."
    )
    help = mark(
        "Algae that float as scum reflect near infrared as leaves do. Water whose NDVI exceeds the "
        "threshold is mapped as scum (2), and other water as 1. It needs no model. Cloud and its "
        "shadow are left out, and each zone's observed share says how much of it was seen.\n\n"
        "The grade follows the scum's share of the observed water, after HJ 1098-2020: I without "
        "any, II below 10%, III below 30%, IV below 60%, and V from there.\n\n"
        "Reeds and floating plants look the same as scum, so keep them out of the water polygons "
        "or give them as the mask. Algae mixed into the water do not show."
    )
    keywords = mark("bloom extent,NDVI,FAI,algae,cyanobacteria,scum,lake,HJ 1098,GF-1,satellite")

    def declare(self) -> list[p.Definition]:
        return [
            shared.scene(),
            p.features(
                "WATER",
                tr("Water polygons"),
                tr("Outlines of the open water. Only they can tell scum from plants on land."),
                p.POLYGONS,
            ),
            shared.ndvi_threshold(),
            shared.zones(),
            shared.mask(),
            shared.shore_cells(),
            p.raster_output(
                "OUTPUT",
                tr("Algal scum"),
                tr("1 is open water, 2 is scum, and 0 is no data. Band 2 says what was hidden."),
            ),
            p.raster_output(
                "INDEX",
                tr("Algae index"),
                tr("The floating algae index (FAI) if there is short-wave infrared, or else NDVI."),
                by_default=False,
            ),
            p.layer_output(
                "SUMMARY",
                tr("Summary by zone"),
                tr("Each zone's observed share, its area and share of scum, and its grade."),
                p.POLYGONS,
            ),
            p.report_output(tr("One page, with true colour beside the map.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.mapping import bloom_extent
        from ...algorithms.satellite.maps.legends import INDEX_COLOURS, INDEX_RANGES
        from .styling import looks

        result = bloom_extent(
            job["INPUT"],
            job["WATER"],
            job.path("OUTPUT"),
            index=job.path("INDEX"),
            ndvi_threshold=job["NDVI_THRESHOLD"],
            shore_cells=job["SHORE_CELLS"],
            zones=job["ZONES"],
            mask=job["MASK"],
            summarize=job.wants("SUMMARY") or job.wants("REPORT"),
            progress=job.progress,
        )
        dated, index = looks.on_date(result.date, result.caption), result.preview.values_name
        job.styles["OUTPUT"] = looks.scum_map(result.preview.codes, **dated)
        job.styles["INDEX"] = RasterRamp(*INDEX_RANGES[index], INDEX_COLOURS, title=index, **dated)
        if result.summary is not None:
            job.save_layer("SUMMARY", result.summary, looks.scum_zones(dated["caption"]))
        job.save_report(result.report)
