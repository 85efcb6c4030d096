"""`delineate` beside whitebox-workflows and pyflwdir."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pyproj
import rasterio
import rasterio.features
from affine import Affine

from ..algorithms.rasters.grid import Grid
from ..algorithms.rasters.reading import Raster
from ..algorithms.rasters.writing import create_raster
from ..algorithms.samples.noise import smooth_noise
from ..algorithms.vectors.reading import read_features
from ..scripts.headless import run
from .timing import Race

SIZE, CELL, BASINS = 4000, 30, 1000
STREAM_CELLS = 8000  # gives the peers about as many basins
GRID = Grid(SIZE, SIZE, Affine(CELL, 0, 400_000, 0, -CELL, 3_500_000), pyproj.CRS(32650).to_wkt())


def save(path: Path, values: np.ndarray, nodata: float) -> str:
    with create_raster(path, GRID, values.dtype, nodata, compress=None) as raster:
        raster.write(values, 1)
    return str(path)


def races(folder: Path) -> Iterator[Race]:
    rng = np.random.default_rng(0)
    tilt = np.linspace(1200, 0, SIZE, dtype=np.float32)[:, None]
    heights = tilt + 200 * smooth_noise(GRID.shape, 500, rng, 1.05)
    plain, foot = np.quantile(heights[::10, ::10], [0.15, 0.5]).astype(np.float32)
    terraces = np.round(foot + (heights - foot) / 40 + rng.normal(0, 0.4, GRID.shape).astype("f4"))
    terrains = {
        "of mountains above a terraced, pitted plain": np.where(heights > foot, heights, terraces),
        "with a flat plain": np.maximum(heights, plain),
    }
    basins = str(folder / "basins.gpkg")
    for name, terrain in terrains.items():
        yield drainage_race(name, save(folder / "dem.tif", terrain, -9999), basins, folder)


def drainage_race(name: str, dem: str, basins: str, folder: Path) -> Race:
    """We breach and fill, and the peers only fill. They know no closed basins, so ours overflow."""
    inputs = {"DEM": dem, "BASIN_COUNT": BASINS, "KEEP_CLOSED": False, "OUTPUT": basins}
    return Race(
        f"`delineate`, {SIZE}² DEM {name}, {BASINS:,} basins",
        8,
        lambda: run("delineate", **inputs)["OUTPUT"],
        {
            "whitebox-workflows": lambda: with_whitebox(dem, "pitted" in name, folder),
            "pyflwdir": lambda: with_pyflwdir(dem, folder),
        },
        lambda _, peers: same_drainage(inputs, peers["whitebox-workflows"], folder),
    )


def with_whitebox(dem: str, pitted: bool, folder: Path) -> Any:
    from whitebox_workflows import WbEnvironment

    tools = WbEnvironment()
    tools.verbose = False
    water = tools.hydrology
    heights = tools.read_raster(dem)
    if pitted:  # where its usual tool does not finish in minutes
        filled = water.fill_depressions_wang_and_liu(dem=heights)
    else:
        filled = water.fill_depressions(dem=heights, flat_resolution="natural")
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


def same_drainage(inputs: dict[str, Any], theirs: Any, folder: Path) -> str:
    """Each tool crosses flats and pits in its own way, so areas are compared on the slopes."""
    rasters = {"FILLED": folder / "filled.tif", "ACCUMULATION": folder / "drained.tif"}
    run("delineate", **inputs, **rasters)
    heights, filled, drained = map(read, [Path(inputs["DEM"]), *rasters.values()])
    their_filled, cells = (raster.to_numpy() for raster in theirs)
    untouched = (filled == heights) & (their_filled == heights)
    slopes = untouched & (heights > heights.min()) & (heights % 1 > 0)
    share = np.isclose(drained * 1e6 / CELL**2, cells, rtol=1e-5)[slopes].mean()
    basins = read_features(inputs["OUTPUT"])
    if share < 0.95 or not np.isclose(basins.area.sum(), (SIZE * CELL) ** 2):
        raise ValueError(f"drained areas equal whitebox's in only {share:.1%} of cells")
    return f"{len(basins):,} basins; drained area equals whitebox's in {share:.1%} of sloping cells"


def read(path: Path) -> np.ndarray:
    with Raster(path) as raster:
        return raster.read()
