from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job


class SampleData(Algorithm):
    title = mark("Create sample data")
    summary = mark("Makes a synthetic region on which to try every workflow.")
    help = mark(
        "The region has mountains, a plain with towns, and a lake. The folder holds its terrain, "
        "rivers, land cover and other rasters, three years of samples from 71 river stations, "
        "small GF-1 archives, lake records for bloom warning, and roadside air and traffic "
        "records.\n\n"
        "All of it is made up. Scores on it say nothing about accuracy on real data."
    )
    keywords = mark("sample,example,demo,synthetic,tutorial")

    def declare(self) -> list[p.Definition]:
        return [
            p.seed(),
            p.folder_output(
                "OUTPUT", tr("Sample folder"), tr("Files of the same names in it are replaced.")
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.samples.folder import write_samples

        write_samples(job.path("OUTPUT"), job["SEED"], job.progress)
