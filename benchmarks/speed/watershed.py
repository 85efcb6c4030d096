"""`delineate` beside whitebox-workflows and pyflwdir, and its memory and growth.

The real DEMs run if ENVIROGAUGE_DATA names the folder of validation data.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pyproj
import rasterio
import rasterio.features
from affine import Affine

from ...algorithms.rasters.grid import Grid
from ...algorithms.rasters.reading import Raster
from ...algorithms.rasters.writing import create_raster
from ...algorithms.samples.noise import smooth_noise
from ...algorithms.vectors.reading import read_features
from ...scripts.headless import run
from ..process import as_process
from ..timing import Measure, Race, rounded, timed

SIZE, CELL, BASINS = 4000, 30, 1000
STREAM_CELLS = 8000  # gives the peers about as many basins
GRID = Grid(SIZE, SIZE, Affine(CELL, 0, 400_000, 0, -CELL, 3_500_000), pyproj.CRS(32650).to_wkt())
SMALL, GROWTH = 2000, 5  # the side of the smaller DEM, and how many times the larger's is that
# Each is repeated to fill the grid. Mirroring would enclose the sea, so those with one are tiled.
REAL = {
    "North Carolina's real 30 m DEM, mirrored": ("north-carolina/elev_ned_30m.tif", "symmetric"),
    "the Rhine's real 30″ DEM, tiled": ("rhine/rhine_elv0.tif", "wrap"),
    "Britain's real 1 km DEM, tiled": ("britain/dem.tif", "wrap"),
}


def save(path: Path, values: np.ndarray, nodata: float) -> str:
    grid = replace(GRID, height=values.shape[0], width=values.shape[1])
    with create_raster(path, grid, values.dtype, nodata, compress=None) as raster:
        raster.write(values, 1)
    return str(path)


def mountains(rng: np.random.Generator) -> np.ndarray:
    tilt = np.linspace(1200, 0, SIZE, dtype=np.float32)[:, None]
    return np.asarray(tilt + 200 * smooth_noise(GRID.shape, 500, rng, 1.05))


def races(folder: Path) -> Iterator[Race | Measure]:
    rng = np.random.default_rng(0)
    heights = mountains(rng)
    plain, foot = np.quantile(heights[::10, ::10], [0.15, 0.5]).astype(np.float32)
    terraces = np.round(foot + (heights - foot) / 40 + rng.normal(0, 0.4, GRID.shape).astype("f4"))
    pitted = np.where(heights > foot, heights, terraces)
    yield drainage_race("mountains above a terraced, pitted plain", pitted, folder)
    yield drainage_race("mountains above a flat plain", np.maximum(heights, plain), folder, True)
    if "ENVIROGAUGE_DATA" in os.environ:
        for name, (file, mode) in REAL.items():
            real = read(Path(os.environ["ENVIROGAUGE_DATA"], "basins", file))
            yield drainage_race(name, repeated(real, SIZE, mode), folder, real=True)
    middle = slice((SIZE - SMALL) // 2, (SIZE + SMALL) // 2)
    yield from growth(pitted[middle, middle], folder)


def repeated(heights: np.ndarray, side: int, mode: Any) -> np.ndarray:
    return np.asarray(np.pad(heights, [(0, side - size) for size in heights.shape], mode))


def drainage_race(
    name: str, heights: np.ndarray, folder: Path, smooth: bool = False, real: bool = False
) -> Race:
    """With our defaults, which keep closed basins, breach and fill. The peers only fill."""
    dem = save(folder / "dem.tif", np.nan_to_num(heights, nan=-9999), -9999)
    inputs = {"DEM": dem, "BASIN_COUNT": BASINS, "OUTPUT": folder / "basins.gpkg"}
    peers = {"whitebox-workflows": lambda: with_whitebox(dem, smooth, folder)}
    if smooth:  # it is always the slower, so one terrain is enough
        peers["pyflwdir"] = lambda: with_pyflwdir(dem, folder)
    return Race(
        f"`delineate`, {SIZE}² cells of {name}, {BASINS:,} basins",
        8,
        lambda: run("delineate", **inputs),
        peers,
        lambda _, found: same_drainage(inputs, found["whitebox-workflows"], real, folder),
    )


def growth(heights: np.ndarray, folder: Path) -> Iterator[Measure]:
    """With basins of the same size as in the races."""
    seconds, megabytes, sides = [], [], (SMALL, GROWTH * SMALL)
    for side in sides:
        inputs = {
            "DEM": save(folder / "dem.tif", repeated(heights, side, "symmetric"), -9999),
            "BASIN_COUNT": BASINS * side**2 // SIZE**2,
            "OUTPUT": folder / f"basins-{side}.gpkg",
        }
        seconds.append(timed(partial(run, "delineate", **inputs), enough=10)[0])
        megabytes.append(as_process("delineate", inputs).megabytes)
    job = f"`delineate`, the pitted terrain mirrored from {sides[0]:,}² to {sides[1]:,}² cells"
    yield Measure(
        f"{job}: memory",
        (megabytes[1] - megabytes[0]) * 1e6 / (sides[1] ** 2 - sides[0] ** 2),
        12,
        "bytes for each further cell",
        f"`qgis_process` peaks at {megabytes[0]:,.0f} and {megabytes[1]:,.0f} MB",
    )
    yield Measure(
        f"{job}: time",
        seconds[1] / seconds[0],
        GROWTH**2,
        "times as long",
        f"{rounded(seconds[0])} s and {rounded(seconds[1])} s",
    )


def with_whitebox(dem: str, smooth: bool, folder: Path) -> Any:
    from whitebox_workflows import WbEnvironment

    tools = WbEnvironment()
    tools.verbose = False
    water = tools.hydrology
    heights = tools.read_raster(dem)
    if smooth:
        filled = water.fill_depressions(dem=heights, flat_resolution="natural")
    else:  # among many pits its usual tool does not finish in minutes
        filled = water.fill_depressions_wang_and_liu(dem=heights)
    ways = water.d8_pointer(dem=filled)
    cells = water.d8_flow_accum(input=ways, out_type="cells", input_is_pointer=True)
    streams = tools.streams.extract_streams(flow_accumulation=cells, threshold=STREAM_CELLS)
    # Its tracer reads only from a file.
    labels = str(folder / "whitebox.tif")
    water.subbasins(d8_pntr=ways, streams=streams, output=labels)
    tools.conversion.raster_to_vector_polygons(input=labels, output=str(folder / "whitebox.shp"))
    return filled, cells


def with_pyflwdir(dem: str, folder: Path) -> None:
    import pyflwdir

    with rasterio.open(dem) as raster:
        flow = pyflwdir.from_dem(raster.read(1), raster.nodata, transform=raster.transform)
    labels, _ = flow.subbasins_area(2 * STREAM_CELLS, flow.upstream_area("cell"))
    shapes = rasterio.features.shapes(labels.astype(np.int32), labels > 0, transform=GRID.transform)
    rows = [{"geometry": shape, "properties": {"basin": label}} for shape, label in shapes]
    gpd.GeoDataFrame.from_features(rows, GRID.crs).to_file(folder / "pyflwdir.gpkg")


def same_drainage(inputs: dict[str, Any], theirs: Any, real: bool, folder: Path) -> str:
    """Each tool crosses flats and pits in its own way, so areas are compared on the slopes.

    A real DEM has flats and pits all over, and a few more of its slopes lie below them.
    """
    rasters = {"FILLED": folder / "filled.tif", "ACCUMULATION": folder / "drained.tif"}
    run("delineate", **inputs, **rasters)
    heights, filled, drained = map(read, [Path(inputs["DEM"]), *rasters.values()])
    their_filled, cells = (raster.to_numpy() for raster in theirs)
    untouched = (filled == heights) & (their_filled == heights)
    slopes = untouched if real else untouched & (heights > heights.min()) & (heights % 1 > 0)
    share = np.isclose(drained * 1e6 / CELL**2, cells, rtol=1e-5)[slopes].mean()
    basins = read_features(inputs["OUTPUT"])
    land = np.isfinite(heights).sum() * CELL**2
    if share < (0.9 if real else 0.95) or not np.isclose(basins.area.sum(), land):
        raise ValueError(f"drained areas equal whitebox's in only {share:.1%} of cells")
    kind = "the cells that neither alters" if real else "sloping cells"
    return f"{len(basins):,} basins; drained area equals whitebox's in {share:.1%} of {kind}"


def read(path: Path) -> np.ndarray:
    with Raster(path) as raster:
        return raster.read()
