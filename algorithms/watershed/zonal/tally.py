"""Adding up many rasters over their spans, in one run of threads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from rasterio.windows import Window

from ...progress import Progress
from ...rasters.reading import Raster
from ...threads import in_threads
from .spans import Spans


class Tally(ABC):
    """Something of a raster that is added up by zone, a block at a time."""

    def __init__(self, raster: Raster, spans: Spans) -> None:
        self.raster, self.spans = raster, spans

    @abstractmethod
    def count(self, window: Window, part: slice) -> Any:
        """What a window holds for this part of the spans, to pass to `add`. Safe on any thread."""

    @abstractmethod
    def add(self, counted: Any) -> None: ...


def run_tallies(tallies: Sequence[Tally], progress: Progress) -> None:
    """The rasters take turns, so that threads seldom wait for the same file.

    Each one's blocks are added in order, so that the result is the same on any number of threads.
    """
    jobs = []
    for tally in tallies:
        blocks = tally.spans.blocks(tally.raster)
        jobs += [(k / len(blocks), tally, block) for k, block in enumerate(blocks)]
    jobs.sort(key=lambda job: job[0])

    def count(job: tuple[float, Tally, tuple[Window, slice]]) -> tuple[Tally, Any]:
        _, tally, block = job
        return tally, tally.count(*block)

    with closing(in_threads(count, jobs, progress)) as results:
        for tally, counted in results:
            tally.add(counted)
