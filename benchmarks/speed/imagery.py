"""importscene beside gdal_translate, and retrievescene beside extra trees, on synthetic scenes."""

import datetime
import subprocess  # nosec B404
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from sklearn.ensemble import ExtraTreesRegressor

from ...algorithms.rasters.grid import Grid
from ...algorithms.rasters.writing import create_raster
from ...algorithms.samples.landsat import OFFSET, SCALE, write_landsat
from ...algorithms.satellite.retrieval import train_retrieval
from ...algorithms.satellite.scene import Scene
from ...algorithms.satellite.sensors.catalog import BANDS
from ...scripts.headless import run
from ..timing import Race
from .elm import make_scene, spectra

SIZE = 4000


def races(folder: Path) -> Iterator[Race]:
    rng, scene = np.random.default_rng(0), folder / "scene.tif"
    grid = make_scene(scene, rng, SIZE)
    yield _import(folder, scene, grid)
    yield _retrieve(folder, scene, grid, rng)


def _read(path: Path, bands: list[int]) -> np.ndarray:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read(bands), float)


def _import(folder: Path, scene: Path, grid: Grid) -> Race:
    with Scene(scene) as opened:
        bands = opened.read()
    clear = np.zeros(grid.shape, bool)
    tar = write_landsat(folder, datetime.date(2021, 5, 1), grid, bands, clear, clear)
    with tarfile.open(tar) as archive:
        files = [f"/vsitar/{tar}/{name}" for name in archive.getnames() if name.endswith(".TIF")]

    def ours() -> Path:
        return Path(run("importscene", INPUT=tar, OUTPUT=folder / "ours.tif")["OUTPUT"])

    def peer() -> Path:
        stack, path = folder / "stack.vrt", folder / "gdal.tif"
        scaling = f"0 65535 {1e4 * OFFSET} {1e4 * (OFFSET + 65535 * SCALE)}"
        options = " ".join(f"-scale_{k} {scaling}" for k in range(1, 5))
        options += " -q -ot Int16 -co TILED=YES -co INTERLEAVE=BAND"
        options += " --config GDAL_NUM_THREADS ALL_CPUS"
        for command in (
            ["gdalbuildvrt", "-q", "-separate", str(stack), *files],
            ["gdal_translate", *options.split(), str(stack), str(path)],
        ):
            subprocess.run(command, check=True)  # nosec B603
        return path

    def agreement(found: Path, peers: dict[str, Path]) -> str:
        first, second = (_read(path, [1, 2, 3, 4]) for path in (found, *peers.values()))
        if abs(first - second).max() > 1:
            raise ValueError("The reflectances differ.")
        return "within 0.0001"

    job = f"`importscene`, a Landsat tar of {SIZE}² x 4 and its quality layer"
    return Race(job, 2, ours, {"gdal_translate": peer}, agreement)


def _retrieve(folder: Path, scene: Path, grid: Grid, rng: np.random.Generator) -> Race:
    load = rng.uniform(-0.1, 1.1, 600)
    table = pd.DataFrame(spectra(load, rng), columns=BANDS).assign(
        date=pd.date_range("2021-01-01", periods=30, freq="10D").repeat(20),
        turbidity=4 * 16**load * rng.lognormal(0, 0.2, len(load)),
    )
    model = train_retrieval(table, "turbidity", level="surface").model
    model.save(folder / "turbidity.egmodel")
    trees = ExtraTreesRegressor(100, min_samples_leaf=3, n_jobs=-1, random_state=0)
    trees.fit(table[list(BANDS)].to_numpy(), np.log(table.turbidity))

    def ours() -> Path:
        given = {"INPUT": scene, "MODEL": folder / "turbidity.egmodel", "MASK_WATER": False}
        return Path(run("retrievescene", **given, OUTPUT=folder / "ours.tif")["OUTPUT"])

    def peer() -> Path:
        path = folder / "trees.tif"
        with rasterio.open(scene) as source, create_raster(path, grid, "float32", np.nan) as target:
            for window in grid.blocks(256):
                values = source.read(window=window).reshape(4, -1).T * np.float32(1e-4)
                found = np.exp(trees.predict(values)).astype(np.float32)
                target.write(found.reshape(1, window.height, -1), window=window)
        return path

    def agreement(found: Path, peers: dict[str, Path]) -> str:
        ratios = _read(found, [1]) / _read(next(iter(peers.values())), [1])
        typical = np.nanmedian(abs(ratios - 1))
        if typical > 0.1 or np.isnan(ratios).mean() > 0.01:
            raise ValueError(f"The maps typically differ by {typical}.")
        return f"median difference {typical:.1%}"

    job = f"`retrievescene`, {SIZE}² x 4, every pixel ({len(model.network.outputs)} hidden units)"
    return Race(job, 20, ours, {"scikit-learn extra trees, 100 trees": peer}, agreement)
