from ...algorithms.colours import CLEAN_TO_POLLUTED
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterRamp
from . import shared


class ClassifyScene(Algorithm):
    title = mark("Classify scene")
    summary = mark("Maps polluted water in a scene, and gives each zone's area, share and verdict.")
    help = mark(
        "Applies a model from Train ELM ensemble to every water pixel that is clear of cloud and "
        "its shadow. The map holds 1 for normal and 2 for polluted water.\n\n"
        "A zone is polluted when more than 60% of its observed water is. When less than half of "
        "its water was observed, its verdict is unknown. The scene must be at the model's level: "
        "surface or top-of-atmosphere reflectance."
    )
    keywords = mark("GF-1,ELM,pollution,classification,water mask,lake,satellite")

    def declare(self) -> list[p.Definition]:
        return [
            shared.scene(),
            p.model(tr("A model from Train ELM ensemble.")),
            shared.water(),
            shared.zones(),
            shared.mask(),
            shared.mask_water(),
            p.raster_output(
                "OUTPUT",
                tr("Polluted water"),
                tr("1 is normal, 2 is polluted, and 0 is no data. Band 2 says what was hidden."),
            ),
            p.raster_output(
                "SCORE",
                tr("Pollution score"),
                tr("From -1, surely normal, to 1, surely polluted. Above 0 is polluted."),
                by_default=False,
            ),
            p.layer_output(
                "SUMMARY",
                tr("Summary by zone"),
                tr("Each zone's observed share, polluted area and share, and verdict."),
                p.POLYGONS,
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.mapping import classify_scene
        from .styling import looks

        result = classify_scene(
            job["INPUT"],
            job["MODEL"],
            job.path("OUTPUT"),
            score=job.path("SCORE"),
            water=job["WATER"],
            zones=job["ZONES"],
            mask=job["MASK"],
            mask_water=job["MASK_WATER"],
            summarize=job.wants("SUMMARY"),
            progress=job.progress,
        )
        dated = looks.on_date(result.date, result.caption)
        job.styles["OUTPUT"] = looks.pollution_map(result.preview.codes, **dated)
        title = tr("Pollution score (above 0 is polluted)")
        job.styles["SCORE"] = RasterRamp(-1, 1, CLEAN_TO_POLLUTED, title=title, **dated)
        if result.summary is not None:
            job.save_layer("SUMMARY", result.summary, looks.pollution_zones(dated["caption"]))
