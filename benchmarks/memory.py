"""Measure the peak memory of the algorithms on a whole GF-1 scene, and print a Markdown table.

Each runs through Processing in a process of its own, so the figure includes QGIS itself. The
synthetic scene and the results need about 6 GB in the temporary folder. Linux and macOS only.
"""

import argparse
import datetime
import multiprocessing
import resource
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

TARGET = 1.5e9  # bytes


def make_inputs(folder: Path, width: int, height: int) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each job's algorithm and parameters, in the order in which they can run."""
    import numpy as np
    import pandas as pd

    from ..algorithms.samples.products import Pass
    from ..algorithms.satellite.gf1.metadata import BEIJING
    from ..algorithms.satellite.scene import BANDS
    from ..algorithms.satellite.training import train_elm
    from .gf1_products import write_hills, write_product

    rng = np.random.default_rng(0)
    taken = datetime.datetime(2021, 7, 28, 11, tzinfo=BEIJING)
    look = Pass("WFV4", taken, 117.5, 30.2, 1500, (height, width), 25)
    # All water, which is the most work for the classifier, and too noisy to compress well.
    counts = rng.integers(0, 30, (4, height, width), np.uint16)
    counts += np.array([330, 250, 150, 60], np.uint16)[:, None, None]
    image = write_product(folder / "product", look.name, counts, look.xml(0), look.rpb())
    with tarfile.open(archive := folder / f"{look.name}.tar.gz", "w:gz", compresslevel=1) as file:
        file.add(image.parent, "")
    dem = write_hills(folder / "dem.tif", look.lon, look.lat, 0.1 + max(width, height) / 5000)
    pixels = pd.DataFrame(rng.uniform(0, 0.1, (400, 4)), columns=BANDS).assign(
        date=pd.date_range("2021-01-01", periods=4).repeat(100), level="surface"
    )
    model = folder / "elm.egmodel"
    train_elm(pixels.assign(polluted=pixels.red > 0.02), hidden=64).model.save(model)

    scene = folder / "scene.tif"
    prepared = {"DEM": dem, "OUTPUT": scene, "REPORT": folder / "report.html"}
    maps = {key: folder / f"{key}.tif" for key in ("OUTPUT", "SCORE")}
    return {
        "`preparegf1`, unpacked, with a DEM": ("preparegf1", {"INPUT": image, **prepared}),
        "`preparegf1`, .tar.gz, with a DEM": ("preparegf1", {"INPUT": archive, **prepared}),
        "`classifyscene`, all water, with scores": (
            "classifyscene",
            {"INPUT": scene, "MODEL": model, "SUMMARY": folder / "summary.gpkg", **maps},
        ),
    }


def measure(name: str, values: dict[str, Any]) -> tuple[float, int]:
    """The seconds that an algorithm takes, and the bytes that this process has held at most."""
    from ..scripts.headless import run, start_qgis

    start_qgis()
    start = time.perf_counter()
    run(name, **values)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024)


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process. It inherits its parent's peak, so the parent imports nothing heavy."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs=2, type=int, default=(12_000, 13_700), metavar="PIXELS")
    width, height = parser.parse_args().size
    print(f"| {width:,} x {height:,} pixels | Time | Peak memory | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for job, (name, values) in apart(make_inputs, Path(folder), width, height).items():
            seconds, peak = apart(measure, name, values)
            target = f"{TARGET / 1e9:g} GB" + ("" if peak < TARGET else ", **missed**")
            print(f"| {job} | {seconds:.3g} s | {peak / 1e9:.2f} GB | {target} |", flush=True)


if __name__ == "__main__":
    main()
