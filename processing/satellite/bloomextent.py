from ...algorithms.colours import LOW_TO_HIGH, SKY
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styles import Class, RasterClasses, ranges_between
from . import shared
from .symbols import ZoneRanges

SCUM = "#1b7837"
SHARES = (0, 1, 10, 30, 60, 100)


class BloomExtent(Algorithm):
    title = mark("Map algal scum")
    summary = mark("Maps floating algae by NDVI and gives their area. It needs no model.")
    help = mark(
        "Algae that float as scum reflect near infrared as leaves do. Water whose NDVI exceeds the "
        "threshold is mapped as scum (2), and other water as 1. Cloud is left out, and each zone's "
        "observed share says how much of it was seen.\n\n"
        "Reeds and floating plants look the same as scum, so keep them out of the water polygons. "
        "Algae mixed into the water do not show."
    )
    keywords = mark("bloom extent,NDVI,algae,cyanobacteria,scum,lake,GF-1,satellite")

    def declare(self) -> list[p.Definition]:
        return [
            shared.scene(),
            p.features(
                "WATER",
                tr("Water polygons"),
                tr("Outlines of the open water. Only they can tell scum from plants on land."),
                p.POLYGONS,
            ),
            p.number(
                "NDVI_THRESHOLD",
                tr("NDVI threshold"),
                tr("Lower it to take in thinner scum, at the risk of false alarms."),
                0.2,
                -1,
                1,
            ),
            shared.zones(),
            p.number(
                "SHORE_CELLS",
                tr("Doubtful pixels along the shore"),
                tr(
                    "This near the shore a high NDVI may be the bank. It counts as scum only where "
                    "scum reaches in from further out. Use 0 on a narrow river."
                ),
                2,
                0,
                20,
                whole=True,
                advanced=True,
            ),
            p.raster_output(
                "OUTPUT", tr("Algal scum"), tr("1 is open water, 2 is scum, and 0 is no data.")
            ),
            p.layer_output(
                "SUMMARY",
                tr("Summary by zone"),
                tr("Each zone's observed share, and its area and share of scum."),
                p.POLYGONS,
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.mapping import bloom_extent

        result = bloom_extent(
            job["INPUT"],
            job["WATER"],
            job.path("OUTPUT"),
            ndvi_threshold=job["NDVI_THRESHOLD"],
            shore_cells=job["SHORE_CELLS"],
            zones=job["ZONES"],
            summarize=job.wants("SUMMARY"),
            progress=job.progress,
        )
        dated = shared.on_date(result.date, result.caption)
        classes = [Class(1, tr("Open water"), SKY), Class(2, tr("Algal scum"), SCUM)]
        job.styles["OUTPUT"] = RasterClasses(classes, title=tr("Algal scum"), **dated)
        if result.summary is not None:
            shares, options = (
                ranges_between(SHARES, LOW_TO_HIGH),
                shared.zone_options(dated["caption"]),
            )
            style = ZoneRanges("scum_pct", shares, title=tr("Scum share (%)"), **options)
            job.save_layer("SUMMARY", result.summary, style)
