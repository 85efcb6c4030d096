"""Adding up many rasters over their spans, in one run of threads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from rasterio.windows import Window

from ...progress import Progress
from ...rasters.reading import Raster
from ...threads import in_threads, thread_count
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
    turns = []
    for tally in tallies:
        blocks = tally.spans.blocks(tally.raster)
        turns += [(k / len(blocks), tally, block) for k, block in enumerate(blocks)]
    turns.sort(key=lambda turn: turn[0])
    # Handing over a job takes a tenth as long as a block, so one has several if there are plenty.
    size = min(len(turns) // (8 * thread_count()) + 1, 4)

    def count(first: int) -> list[tuple[Tally, Any]]:
        return [(tally, tally.count(*block)) for _, tally, block in turns[first : first + size]]

    with closing(in_threads(count, range(0, len(turns), size), progress)) as results:
        for tally, counted in chain.from_iterable(results):
            tally.add(counted)
