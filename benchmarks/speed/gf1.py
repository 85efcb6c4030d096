"""preparegf1, with all its corrections, beside gdalwarp doing the geometry alone, and packed."""

import datetime
import filecmp
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...algorithms.samples.products import Pass
from ...algorithms.satellite.gf1.metadata import BEIJING
from ...scripts.headless import run
from ..gf1_products import (
    displacement,
    gdalwarp,
    noisy_water,
    pack,
    ramps,
    write_hills,
    write_product,
)
from ..timing import Race


def races(folder: Path) -> Iterator[Race]:
    time = datetime.datetime(2021, 7, 28, 11, tzinfo=BEIJING)
    look = Pass("WFV4", time, 117.5, 30.2, 1500, (6000, 6000), 25)
    image = write_product(folder, look.name, ramps(look.shape), look.xml(0), look.rpb())
    dem = write_hills(folder / "dem.tif", look.lon, look.lat, 1.3)
    # Radiance is proportional to the counts, so it shows where each cell was taken from.
    radiance = folder / "radiance.tif"
    run("preparegf1", INPUT=image, DEM=dem, LEVEL=2, OUTPUT=radiance)

    def agreement(_: Any, peers: dict[str, Any]) -> str:
        shift, uncovered = displacement(radiance, *peers.values())
        if shift > 0.1 or uncovered > 1e-4:
            raise ValueError(f"{shift:.3f} pixel apart, and {uncovered:.3%} in only one")
        return f"within {shift:.2f} pixel"

    yield Race(
        "`preparegf1`, 6000² x 4 with a DEM, all corrections",
        5,
        lambda: run("preparegf1", INPUT=image, DEM=dem, OUTPUT=folder / "ours.tif"),
        {
            "exact gdalwarp on all cores, geometry alone": lambda: gdalwarp(
                image, radiance, folder / "gdal.tif", f"RPC_DEM={dem}"
            )
        },
        agreement,
    )

    # Ramps would inflate far faster than a real image.
    noisy = write_product(
        folder / "noisy", look.name, noisy_water(look.shape), look.xml(0), look.rpb()
    )
    archive = pack(noisy.parent, folder / f"{look.name}.tar.gz")

    def sameness(ours: Any, peers: dict[str, Any]) -> str:
        if not all(filecmp.cmp(ours["OUTPUT"], peer["OUTPUT"], False) for peer in peers.values()):
            raise ValueError("the scenes differ")
        return "the same file"

    yield Race(
        "`preparegf1` from .tar.gz, in at most 1.3 times the unpacked product's time",
        round(1 / 1.3, 2),
        lambda: run("preparegf1", INPUT=archive, DEM=dem, OUTPUT=folder / "packed.tif"),
        {"unpacked": lambda: run("preparegf1", INPUT=noisy, DEM=dem, OUTPUT=folder / "ours.tif")},
        sameness,
    )
