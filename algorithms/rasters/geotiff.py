"""Whether a GeoTIFF is whole, and opening one so that it reads quickly."""

import os
from itertools import product
from math import ceil
from pathlib import Path

import rasterio
from rasterio.enums import Interleaving
from rasterio.io import DatasetReader


def is_whole(dataset: DatasetReader) -> bool:
    """Whether every block was written, and lies within the file."""
    size, (height, width) = Path(dataset.name).stat().st_size, dataset.block_shapes[0]
    bands = dataset.indexes if dataset.interleaving is Interleaving.band else [1]
    rows, columns = range(ceil(dataset.height / height)), range(ceil(dataset.width / width))
    for band, row, column in product(bands, rows, columns):
        start = int(dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", band) or 0)
        length = int(dataset.get_tag_item(f"BLOCK_SIZE_{column}_{row}", "TIFF", band) or 0)
        if not 0 < start < start + length <= size:
            return False
    return True


def open_dataset(address: str) -> DatasetReader:
    """An uncompressed GeoTIFF on disk bypasses GDAL's block cache, and reads thrice as fast."""
    if os.path.isfile(address):  # noqa: PTH113  pathlib raises for a long address
        with rasterio.Env(GTIFF_DIRECT_IO=True):
            dataset = rasterio.open(address)
        # Read that way, a missing tile gives an error, but a missing strip gives zeros.
        has_strips = dataset.driver == "GTiff" and dataset.block_shapes[0][1] == dataset.width
        if not has_strips or dataset.compression or is_whole(dataset):
            return dataset
        dataset.close()
    return rasterio.open(address)
