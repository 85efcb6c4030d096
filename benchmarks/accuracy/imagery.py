"""Cloud masks, delivered products and retrievals on real imagery and match-ups."""

from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS
from rasterio.features import shapes
from shapely.geometry import shape

from ...algorithms.rasters.grid import Grid
from ...algorithms.rasters.writing import create_raster
from ...algorithms.satellite.masks.cover import CLEAR, CLOUD, FLAGGED, SHADOW
from ...algorithms.satellite.masks.spectra import as_surface, is_sunlit_green, spectral_cover
from ...algorithms.satellite.retrieval import train_retrieval
from ...algorithms.satellite.scene import Scene
from ...algorithms.satellite.sensors.catalog import BANDS
from ...scripts.headless import run
from . import Check

MASK_TARGETS = 0.9, 0.7, 0.15
TURBIDITY = "Turbidity (NTU)"


def checks(data: Path, folder: Path) -> Iterator[Check]:
    yield from _chips(data, folder)
    yield from _products(data, folder)
    yield from _parana(data, folder)


def four_band_cover(bands: np.ndarray, level: str, cell: float, folder: Path) -> np.ndarray:
    """What bloomextent hides, given no time, no quality layer, and all the ground as water."""
    transform = Affine(cell, 0, 500_000, 0, -cell, 3_400_000)
    grid = Grid(bands.shape[1], bands.shape[2], transform, CRS(32650).to_wkt())
    with create_raster(folder / "four.tif", grid, "float32", np.nan, 4) as dataset:
        dataset.write(bands)
        dataset.update_tags(LEVEL=level)
    return _all_as_water(folder / "four.tif", grid, folder)


def _all_as_water(scene: Path, grid: Grid, folder: Path) -> np.ndarray:
    gpd.GeoSeries([grid.outline()], crs=grid.crs).to_file(folder / "all.gpkg")
    given = {"INPUT": scene, "WATER": folder / "all.gpkg"}
    return _cover(run("bloomextent", **given, OUTPUT=folder / "scum.tif")["OUTPUT"])


def _cover(path: str | Path) -> np.ndarray:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read([2])[0])


def _mask_check(
    what: str, bands: np.ndarray, level: str, cell: float, labels: np.ndarray, folder: Path
) -> tuple[Check, np.ndarray]:
    """`labels` are CLOUD, SHADOW or 0."""
    valid = np.isfinite(bands[0])
    hidden = np.isin(four_band_cover(bands, level, cell, folder), (CLOUD, SHADOW))
    white = spectral_cover(as_surface(bands, level)) == CLOUD
    ours, plain = (
        [m[valid & (labels == k)].mean() for k in (CLOUD, SHADOW, 0)] for m in (hidden, white)
    )
    cloud, shadow, lost = MASK_TARGETS
    check = Check(
        f"{what}: cloud hidden; shadow hidden; clear ground lost",
        "; ".join(f"{share:.0%}" for share in ours),
        "white cells alone " + "; ".join(f"{share:.0%}" for share in plain),
        "; ".join(f"{share:.0%}" for share in MASK_TARGETS),
        bool(ours[0] >= cloud and ours[1] >= shadow and ours[2] <= lost),
    )
    return check, hidden


def _chips(data: Path, folder: Path) -> Iterator[Check]:
    for name, title in (("landsat7", "Landsat 7"), ("sentinel2", "Sentinel-2")):
        chip = np.load(data / f"imagery/clouds/{name}.npz")
        bands, marks = np.moveaxis(chip["img"], -1, 0)[:4], chip["msk"][..., 0]
        labels = np.select([marks == 4, marks == 0], [CLOUD, SHADOW])
        yield _mask_check(f"Labelled {title} chip, four bands", bands, "toa", 30, labels, folder)[0]


def _products(data: Path, folder: Path) -> Iterator[Check]:
    """The products' own layers are no truth, but they are independent of ours."""
    products = {
        "Sentinel-2 tile of Ireland at 60 m": next(data.glob("imagery/sentinel2/*.SAFE")),
        "Landsat 8 level 2 at 450 m": next(data.glob("imagery/landsat-c2/*_MTL.txt")),
        "Landsat 8 level 1 at 900 m": next(data.glob("imagery/landsat-l1/*_MTL.txt")),
    }
    for title, path in products.items():
        with Scene(run("importscene", INPUT=path, OUTPUT=folder / "scene.tif")["OUTPUT"]) as scene:
            bands, labels = scene.read(), scene.read_quality(next(scene.grid.blocks(10**6)))
        what, cell = f"{title}, four bands against its own quality layer", scene.grid.transform.a
        check, hidden = _mask_check(what, bands, scene.level, cell, np.asarray(labels), folder)
        yield check
        cover = _all_as_water(folder / "scene.tif", scene.grid, folder)
        yield _as_delivered(cover, np.asarray(labels), as_surface(bands, scene.level))
        for layer in path.rglob("*SCL*.jp2") if path.is_dir() else ():
            with rasterio.open(layer) as dataset:
                water = dataset.read([1])[0] == 6
            measured = f"{1 - hidden[water].mean():.0%} observed"
            yield Check("The same tile: what its quality layer calls water", measured)
            yield _bloom_free(folder / "scene.tif", water, scene.grid, folder)


def _as_delivered(cover: np.ndarray, labels: np.ndarray, surface: np.ndarray) -> Check:
    hidden, valid = np.isin(cover, (CLOUD, SHADOW)), np.isfinite(surface[0])
    every, not_green = (
        "; ".join(f"{hidden[cells & (labels == k)].mean():.0%}" for k in (CLOUD, SHADOW))
        for cells in (valid, valid & ~is_sunlit_green(surface))
    )
    lost = hidden[valid & (labels == 0)].mean()
    return Check(
        "The same as delivered, with its time and its own layer",
        f"{every}; {lost:.0%}",
        f"without cells as green as scum {not_green}",
    )


def _bloom_free(scene: Path, water: np.ndarray, grid: Grid, folder: Path) -> Check:
    found = shapes(water.view(np.uint8), water, transform=grid.transform)
    bodies = gpd.GeoSeries([shape(polygon) for polygon, _ in found], crs=grid.crs)
    bodies[bodies.area > 2e6].to_file(folder / "waters.gpkg")
    outputs = {"OUTPUT": folder / "scum.tif", "SUMMARY": folder / "grade.gpkg"}
    run("bloomextent", INPUT=scene, WATER=folder / "waters.gpkg", **outputs)
    row = gpd.read_file(outputs["SUMMARY"], layer=0).iloc[0]
    return Check(
        "The same tile: scum in its waters of over 2 km², where true colour shows none",
        f"{row.scum_pct:.2f}%, {row.verdict}",
    )


def _parana(data: Path, folder: Path) -> Iterator[Check]:
    """From Sentinel-2 crops that still hold their +1000, and one table, to turbidity maps."""
    source, scenes = data / "imagery/parana", folder / "scenes"
    scenes.mkdir()
    for crop in sorted(source.glob("sen2cor/*.tif")):
        run("importscene", INPUT=crop, SCALE=1e-4, OFFSET=-0.1, OUTPUT=scenes / crop.name)
    given = {"SCENE_FOLDER": scenes, "WATER": source / "river.gpkg"}
    window = {"WINDOW_WIDTH": 3, "WINDOW_HEIGHT": 3}
    pixels = folder / "pixels.gpkg"
    run("extractbands", **given, **window, STATIONS=source / "samples.csv", OUTPUT=pixels)
    training = train_retrieval(pixels, TURBIDITY, rivals=True)
    with_glint = train_retrieval(pixels, TURBIDITY, BANDS)
    training.model.save(folder / "turbidity.egmodel")
    yield Check(
        f"Paraná turbidity, {len(training.predicted)} samples, on held-out dates: R² of logs",
        f"{training.evaluation.score:.2f}",
        f"four bands, glint left in {with_glint.evaluation.score:.2f}; extra trees "
        f"{training.rivals['trees']:.2f}; log-linear {training.rivals['log_linear']:.2f}",
    )
    for name in ("Secchi (cm)", "TSS (mg/L)"):
        other = train_retrieval(pixels, name, rivals=True)
        yield Check(
            f"Paraná, {name}, {len(other.predicted)} samples: the same",
            f"{other.evaluation.score:.2f}",
            f"extra trees {other.rivals['trees']:.2f}; log-linear {other.rivals['log_linear']:.2f}",
        )
    outputs = {"OUTPUT": folder / "maps", "SUMMARY": folder / "series.gpkg"}
    run("monitorscenes", **given, MODEL=folder / "turbidity.egmodel", **outputs)
    series = gpd.read_file(outputs["SUMMARY"], layer=0)
    yield Check(
        f"Paraná: turbidity maps of {len(series)} dates",
        f"{series.obs_pct.min():.0f}% to {series.obs_pct.max():.0f}% of the river mapped; means "
        f"{series['mean'].min():.0f} to {series['mean'].max():.0f} NTU",
    )
    shaded = scenes / "20241216.tif"
    cover = _cover(
        run("bloomextent", INPUT=shaded, WATER=given["WATER"], OUTPUT=folder / "s.tif")["OUTPUT"]
    )
    # The plume crosses the top of this crop, with a red reflectance of about 0.25 in the sun.
    with Scene(shaded) as scene:
        shadow = (scene.read()[2] < 0.12)[:40, :110] & (cover[:40, :110] > 0)
    seen = np.isin(cover[:40, :110][shadow], (CLEAR, FLAGGED))
    yield Check(
        "Paraná, 2024-12-16: shadowed cells of the plume left in view",
        f"{seen.sum()} of {len(seen)}",
    )
