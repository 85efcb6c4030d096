"""Small inputs for tests."""

import zipfile

import geopandas as gpd
import numpy as np
import rasterio
from affine import Affine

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
