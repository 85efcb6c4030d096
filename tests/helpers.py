"""Small inputs for tests, and ways to look at what a run left."""

import subprocess
import sys
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
from affine import Affine

ROOT = Path(__file__).resolve().parents[1]
UTM = "EPSG:32650"


def make_raster(path, values, cell=30, corner=(500_000, 3_400_000), crs=UTM, **profile):
    """A north-up GeoTIFF, unless `transform` is given."""
    values = np.asarray(values)
    bands = values.reshape(-1, *values.shape[-2:])
    profile.setdefault("transform", Affine(cell, 0, corner[0], 0, -cell, corner[1]))
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, dtype=values.dtype, **profile
    ) as dataset:
        dataset.write(bands)
    return path


def stored(path):
    """All bands of a raster, without its scale or mask."""
    with rasterio.open(path) as dataset:
        return dataset.read()


def make_layer(path, shapes, crs=UTM, **columns):
    gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs).to_file(path)
    return path


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def make_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def files_in(folder):
    """Every file below a folder with its content, to show that a failed run changed nothing."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def run_python(code, *arguments, cwd=ROOT / "tests"):
    """What the code prints in a process of its own, which must end without an error."""
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.strip()
