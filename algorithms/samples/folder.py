"""The sample folder: everything that the five workflows need. All of it is synthetic."""

from pathlib import Path

import numpy as np

from ..files import staged
from ..i18n import tr
from ..progress import SILENT, Progress
from . import air, bloom, land, records, scenes
from .notice import write_notice
from .region import make_region


def write_samples(folder: str | Path, seed: int = 0, progress: Progress = SILENT) -> None:
    # Each part has its own stream, so a change to one leaves the others as they were.
    streams = iter(np.random.default_rng(seed).spawn(8))
    progress.step(0, tr("Making the synthetic region"))
    region = make_region(next(streams))
    with staged(folder) as target:
        target.mkdir()
        progress.step(0.15)
        cover = land.make_land_cover(region, next(streams))
        land.write(region, cover, target, next(streams))
        progress.step(0.3)
        records.write(region, cover, target, next(streams))
        bloom.write(region, target, next(streams), progress.part(0.3, 0.35))
        air.write(region, target, next(streams), progress.part(0.35, 0.5))
        scenes.write(region, target, next(streams), progress.part(0.5, 1))
        write_notice(target)
