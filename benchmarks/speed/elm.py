"""classifyscene beside a scikit-learn forest, on a synthetic scene that is all water."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from pyproj import CRS
from sklearn.ensemble import RandomForestClassifier

from ...algorithms.rasters.grid import Grid
from ...algorithms.rasters.writing import create_raster
from ...algorithms.satellite.scene import NODATA, Scene
from ...algorithms.satellite.sensors.catalog import BANDS
from ...algorithms.satellite.training import train_elm
from ...scripts.headless import run
from ..timing import Race

SIZE = 6000
CLEAN, DIRTY = np.array([[0.045, 0.06, 0.04, 0.015], [0.06, 0.095, 0.08, 0.04]])


def spectra(load: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bands last: water between clean (0) and dirty (1), with noise."""
    mean = CLEAN + load[..., None] * (DIRTY - CLEAN)
    return np.asarray(mean * (1 + 0.05 * rng.standard_normal(mean.shape, np.float32)))


def make_pixels(rng: np.random.Generator) -> pd.DataFrame:
    """As in the paper: 13 dates with 100 pixels each."""
    days = np.repeat(np.arange(13), 100)
    load = (days + 0.5) / 13
    pixels = pd.DataFrame(spectra(load + rng.normal(0, 0.1, len(days)), rng), columns=BANDS)
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(20 * days, "D")
    return pixels.assign(date=dates, polluted=(days >= 6).astype(int))


def make_scene(path: Path, rng: np.random.Generator, size: int = SIZE) -> Grid:
    grid = Grid(size, size, Affine(16, 0, 500_000, 0, -16, 3_500_000), CRS(32650).to_wkt())
    with create_raster(path, grid, "int16", NODATA, 4, compress=None, interleave="band") as dataset:
        dataset.scales = [1e-4] * 4
        dataset.update_tags(LEVEL="surface")
        for window in grid.blocks(256):
            rows, columns = np.ogrid[window.toslices()]
            load = 0.5 + 0.5 * np.sin(rows / 170) * np.cos(columns / 230)
            bands = np.moveaxis(spectra(load, rng), -1, 0)
            dataset.write((bands * 1e4).astype(np.int16), window=window)
    return grid


def races(folder: Path) -> Iterator[Race]:
    rng, scene = np.random.default_rng(0), folder / "scene.tif"
    pixels, grid = make_pixels(rng), make_scene(scene, rng)
    model = train_elm(pixels).model
    model.save(folder / "elm.egmodel")
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    forest.fit(pixels[list(BANDS)].to_numpy(), pixels.polluted)

    def ours() -> Path:
        given = {"INPUT": scene, "MODEL": folder / "elm.egmodel", "MASK_WATER": False}
        return Path(run("classifyscene", **given, OUTPUT=folder / "ours.tif")["OUTPUT"])

    def peer() -> Path:
        path = folder / "forest.tif"
        with rasterio.open(scene) as source, create_raster(path, grid, "uint8", 0) as target:
            for window in grid.blocks(256):
                values = source.read(window=window).reshape(4, -1).T * np.float32(1e-4)
                labels = forest.predict(values).astype(np.uint8) + 1
                target.write(labels.reshape(window.height, -1), 1, window=window)
        return path

    def agreement(found: Path, peers: dict[str, Path]) -> str:
        with rasterio.open(found) as first, rasterio.open(*peers.values()) as second:
            labels = first.read(1)
            alike = np.mean(labels == second.read(1))
        with Scene(scene) as opened:
            rows = list(grid.blocks(1))[::20]
            values = np.hstack([opened.read(row)[:, 0] for row in rows])
        exact = model.scores(pd.DataFrame(values.T, columns=BANDS)) > 0
        equal = np.mean(labels[::20].ravel() == 1 + exact)
        if equal < 0.9999 or alike < 0.9:
            raise ValueError(f"{equal} of the labels equal float64's, and {alike} the forest's")
        return (
            f"{equal:.4%} of {len(exact):,} labels equal float64's; {alike:.1%} equal the forest's"
        )

    job = f"`classifyscene`, {SIZE}² x 4, every pixel ({len(model.network.biases)} hidden units)"
    yield Race(job, 20, ours, {"scikit-learn forest, 100 trees": peer}, agreement)
