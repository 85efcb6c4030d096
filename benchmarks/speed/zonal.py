"""`basinstatistics` beside exactextract."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...algorithms.samples.noise import smooth_noise
from ...algorithms.vectors.reading import read_features
from ...scripts.headless import run
from ..timing import Race
from .watershed import BASINS, GRID, SIZE, mountains, save

RASTERS = 10


def races(folder: Path) -> Iterator[Race]:
    rng = np.random.default_rng(0)
    heights = mountains(rng)
    plain = np.float32(np.quantile(heights[::10, ::10], 0.15))
    dem = save(folder / "dem.tif", np.maximum(heights, plain), -9999)
    basins = str(folder / "basins.gpkg")
    run("delineate", DEM=dem, BASIN_COUNT=BASINS, KEEP_CLOSED=False, OUTPUT=basins)

    field = smooth_noise(GRID.shape, 15, rng)
    rasters = [
        save(folder / f"r{i}.tif", np.roll(field, 331 * i, axis=0) + np.float32(10 + i), -9999)
        for i in range(RASTERS)
    ]
    classes = np.digitize(field, np.linspace(-1.5, 1.5, 7)).astype(np.uint8) + 1
    cover = save(folder / "cover.tif", classes, 0)
    inputs = {"INPUT": basins, "RASTERS": rasters, "LANDCOVER": cover}
    yield Race(
        f"`basinstatistics`, {BASINS:,} basins, {RASTERS} rasters of {SIZE}² and land cover",
        20,
        lambda: run("basinstatistics", OUTPUT=folder / "described.gpkg", **inputs)["OUTPUT"],
        {"exactextract": lambda: with_exactextract(basins, rasters, cover, folder)},
        same_statistics,
    )


def with_exactextract(basins: str, rasters: list[str], cover: str, folder: Path) -> Any:
    from exactextract import exact_extract

    zones = read_features(basins)
    described = zones.join(exact_extract(rasters, zones, "mean", output="pandas"))
    found = exact_extract(cover, zones, ["unique", "frac"], output="pandas")
    for code in np.unique(np.concatenate(found["unique"])):
        pairs = zip(found["unique"], found["frac"], strict=True)
        described[f"lc_{code}"] = [100 * shares[codes == code].sum() for codes, shares in pairs]
    described.to_file(folder / "exactextract.gpkg")
    return described.rename(columns=lambda name: name.removesuffix("_mean"))


def same_statistics(ours: str, peers: dict[str, Any]) -> str:
    theirs = peers["exactextract"].filter(regex=r"^(r|lc_)\d")
    gap = float(np.abs(read_features(ours)[theirs.columns] - theirs).to_numpy().max())
    if not gap < 1e-4:
        raise ValueError(f"the statistics differ from exactextract's by {gap}")
    return f"{theirs.shape[1]} fields differ by at most {gap:.1g}"
