"""Keeping GDAL's block cache small while a large raster streams through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from rasterio.env import get_gdal_config, set_gdal_config

BYTES = 2**28

_lock = Lock()
_before: list[int] = []  # the size that each running job found


@contextmanager
def small_cache() -> Iterator[None]:
    """By default GDAL keeps blocks until they fill 5% of the memory, though none is read twice.

    The cache is shared with QGIS and other jobs, so the last job to leave restores its size.
    """
    with _lock:
        size = get_gdal_config("GDAL_CACHEMAX")
        _before.append(size)
        set_gdal_config("GDAL_CACHEMAX", min(size, BYTES))
    try:
        yield
    finally:
        with _lock:
            set_gdal_config("GDAL_CACHEMAX", _before.pop())
