"""Time and memory on awkward and on very large inputs, and under a cap on memory.

Needs about 10 GB of memory and 6 GB in the temporary folder.
"""

import argparse
import datetime
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import rasterio
from affine import Affine

from ..algorithms.samples.noise import smooth_noise
from ..algorithms.samples.products import Pass
from ..algorithms.satellite.gf1.metadata import BEIJING
from ..algorithms.satellite.sensors.catalog import BANDS
from ..algorithms.satellite.training import train_elm
from .gf1_products import noisy_water, pack, write_hills, write_product
from .process import as_process
from .speed.grading import portal_table

CAP = 6 * 2**30


class Workload(NamedTuple):
    what: str
    algorithm: str
    values: dict[str, Any]
    cap: int = -1


def save(path: Path, values: np.ndarray, cell: float = 30, **profile: Any) -> Path:
    placed = {"crs": "EPSG:32650", "transform": Affine(cell, 0, 200_000, 0, -cell, 3_500_000)}
    height, width = values.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, dtype=values.dtype, **placed | profile
    ) as raster:
        raster.write(values, 1)
    return path


def terrain(folder: Path) -> Iterator[Workload]:
    rng = np.random.default_rng(1)
    heights = 900 + 250 * smooth_noise((4000, 4000), 300, rng, 1.0)
    heights += np.linspace(600, 0, 4000, dtype=np.float32)
    basins = folder / "basins.gpkg"

    def delineate(what: str, dem: Path, count: int = 1000, cap: int = -1) -> Workload:
        return Workload(
            what, "delineate", {"DEM": dem, "BASIN_COUNT": count, "OUTPUT": basins}, cap
        )

    tiled = save(folder / "tiled.tif", heights, tiled=True)
    yield delineate("4000² tiled DEM with many pits", tiled)
    yield delineate("the same in LZW strips", save(folder / "lzw.tif", heights, compress="lzw"))
    flat = save(folder / "flat.tif", (heights / 60).astype(np.int16))
    yield delineate("an integer DEM of 30 levels, nearly all flat", flat)
    yield delineate("20,000 basins", tiled, 20_000)
    degrees: dict[str, Any] = {
        "crs": "EPSG:4326",
        "transform": Affine(0.001, 0, 113.5, 0, -0.001, 32),
    }
    others = {
        "RASTERS": [
            save(folder / "coarse.tif", heights[:130, :130], 1000),
            save(folder / "degrees.tif", heights[:2000, :2000], **degrees),
        ],
        "LANDCOVER": save(folder / "cover.tif", (heights[:3000, :3000] // 200).astype("uint8"), 41),
    }
    described = {"INPUT": basins, "DEM": tiled, "OUTPUT": folder / "described.gpkg"}
    yield Workload("those basins, on four grids in two CRSs", "basinstatistics", described | others)
    yield delineate("4000² DEM under a cap of 6 GB", tiled, cap=CAP)
    huge = save(folder / "huge.tif", np.pad(heights, (0, 16_000), "reflect"), tiled=True)
    yield delineate("20,000² DEM", huge)
    yield Workload("its basins", "basinstatistics", described | {"DEM": huge})
    yield delineate("20,000² DEM under a cap of 4 GB", huge, cap=4 * 2**30)


def tables(folder: Path) -> Iterator[Workload]:
    for rows in 10**5, 10**6, 10**7:
        portal_table(rows, located=False).to_csv(table := folder / "rows.csv", index=False)
        values = {"INPUT": table, "WATER_BODY": 0, "OUTPUT": folder / "graded.gpkg"}
        yield Workload(f"{rows:,} rows", "gradewater", values)
    yield Workload("the same under a cap of 6 GB", "gradewater", values, CAP)


def scenes(folder: Path) -> Iterator[Workload]:
    width, height = 12_000, 13_700
    rng = np.random.default_rng(0)
    taken = datetime.datetime(2021, 7, 28, 11, tzinfo=BEIJING)
    look = Pass("WFV4", taken, 117.5, 30.2, 1500, (height, width), 25)
    counts = noisy_water(look.shape)  # all water is the most work for the classifier
    image = write_product(folder / "product", look.name, counts, look.xml(0), look.rpb())
    archive = pack(image.parent, folder / f"{look.name}.tar.gz")
    dem = write_hills(folder / "dem.tif", look.lon, look.lat, 0.1 + max(width, height) / 5000)
    pixels = pd.DataFrame(rng.uniform(0, 0.1, (400, 4)), columns=BANDS).assign(
        date=pd.date_range("2021-01-01", periods=4).repeat(100), level="surface"
    )
    model = folder / "elm.egmodel"
    train_elm(pixels.assign(polluted=pixels.red > 0.02), hidden=64).model.save(model)

    scene = folder / "scene.tif"
    prepared = {"DEM": dem, "OUTPUT": scene, "REPORT": folder / "report.html"}
    maps = {key: folder / f"{key}.tif" for key in ("OUTPUT", "SCORE")}
    yield Workload(
        "a whole scene, unpacked, with a DEM", "preparegf1", {"INPUT": image, **prepared}
    )
    yield Workload("the same as .tar.gz", "preparegf1", {"INPUT": archive, **prepared})
    values = {"INPUT": scene, "MODEL": model, "SUMMARY": folder / "summary.gpkg", **maps}
    yield Workload("that scene, all water, with scores", "classifyscene", values)


def main() -> None:
    kinds = {"terrain": terrain, "tables": tables, "scenes": scenes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=", ".join(kinds))
    print("| Algorithm | Input | Time | Peak memory | Refusal |\n|---|---|---|---|---|")
    for kind in parser.parse_args().kinds or kinds:
        with tempfile.TemporaryDirectory() as folder:
            for workload in kinds[kind](Path(folder)):
                done = as_process(workload.algorithm, workload.values, workload.cap)
                figures = f"{done.seconds:.1f} s | {done.megabytes / 1000:.2f} GB"
                print(
                    f"| `{workload.algorithm}` | {workload.what} | {figures} | {done.refusal} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
