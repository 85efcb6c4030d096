"""Writing tiled GeoTIFFs, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter

from ..files import RASTER_SUFFIXES, already_taken, require_format, staged, unwritable
from ..i18n import tr
from .geotiff import is_whole
from .grid import Grid
from .reading import is_being_read

TILE = 256


@contextmanager
def create_raster(
    path: str | Path, grid: Grid, dtype: Any, nodata: float | None, count: int = 1, **options: Any
) -> Iterator[DatasetWriter]:
    """A GeoTIFF to fill block by block. Options are GDAL's, such as `compress=None`."""
    require_format(Path(path), RASTER_SUFFIXES)
    if is_being_read(Path(path)):
        raise already_taken(Path(path).name)
    profile = {
        "tiled": True,
        "blockxsize": TILE,
        "blockysize": TILE,
        "compress": "deflate",
        "zlevel": 1,
        "bigtiff": "if_safer",
    } | options
    with staged(path) as target:
        try:
            shape = grid.width, grid.height, count
            with rasterio.open(
                target, "w", "GTiff", *shape, grid.crs, grid.transform, dtype, nodata, **profile
            ) as dataset:
                yield dataset
            # GDAL writes its last blocks on closing, where rasterio raises nothing for a full disk.
            with rasterio.open(target) as written:
                if not is_whole(written):
                    raise OSError(tr("the file is incomplete"))
        except (RasterioError, OSError) as error:
            raise unwritable(path, error.__cause__ or error) from error


def write_raster(path: str | Path, values: np.ndarray, grid: Grid, nodata: float | None) -> None:
    with create_raster(path, grid, values.dtype, nodata) as dataset:
        dataset.write(values, 1)
