from ...algorithms.colours import BLUE, GREY
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterClasses, RasterRamp
from ..styling.style import Style
from ..styling.vectors import Class, Plain


class SampleData(Algorithm):
    title = mark("Create sample data")
    summary = mark("Makes a synthetic region on which to try every workflow.")
    help = mark(
        "The region has mountains, a plain with towns, and a lake. The folder holds its terrain, "
        "rivers, land cover and other rasters, three years of samples from 71 river stations, "
        "small GF-1 and Landsat products, lake records for bloom warning, and roadside air and "
        "traffic records.\n\n"
        "All of it is made up. Scores on it say nothing about accuracy on real data."
    )
    keywords = mark("sample,example,demo,synthetic,tutorial")

    def declare(self) -> list[p.Definition]:
        return [
            p.seed(),
            p.folder_output(
                "OUTPUT",
                tr("Sample folder"),
                tr("Only unchanged sample data in it is ever replaced."),
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.samples.folder import write_samples
        from ...algorithms.samples.notice import require_only_samples_replaced

        write_samples(job.path("OUTPUT"), job["SEED"], job.progress)
        require_only_samples_replaced(job.path("OUTPUT"), job.destination("OUTPUT"))
        job.file_styles |= _styles()


def _styles() -> dict[str, Style]:
    from ...algorithms.samples.land import COVER

    cover = [Class(code, tr(name), colour) for code, (name, colour, *_) in COVER.items()]
    earth = ["#e4ecd0", "#c3cf9b", "#d8c08c", "#a9825e", "#f5f0ea"]
    return {
        "dem.tif": RasterRamp(0, 1500, earth, " " + tr("m"), title=tr("Elevation")),
        "landcover.tif": RasterClasses(cover, title=tr("Land cover")),
        "rivers.gpkg": Plain(BLUE, 0.35, title=tr("Rivers")),
        "roads.gpkg": Plain(GREY, 0.5, title=tr("Roads")),
        "lake.gpkg": Plain("#cfe8f6", title=tr("Lake")),
        "lake_zones.gpkg": Plain("#cfe8f6", 0.3, title=tr("Lake zones"), labels="name"),
        "districts.gpkg": Plain("transparent", 0.3, title=tr("Districts"), labels="district"),
        "lake_stations.gpkg": Plain("white", 2.2, title=tr("Lake stations"), labels="station"),
        "stations.gpkg": Plain("white", 2.2, title=tr("River stations"), labels="station"),
    }
