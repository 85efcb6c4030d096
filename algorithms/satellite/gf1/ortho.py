"""Orthorectification, tile by tile, in the order in which the image's rows are stored."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ...i18n import tr
from ...limits import require_memory
from ...progress import Progress
from ...rasters.grid import Grid
from ...threads import in_threads
from ..masks.overview import Overview
from ..scene import NODATA
from .geometry import STEP, Lattice
from .product import Product
from .resampling import resample
from .terrain import MAX_HEIGHT, MIN_HEIGHT, Flat

TILE = 512
STRIP = 512  # image rows by which the reading advances
PREVIEW_CELLS = 500_000


@dataclass(frozen=True)
class Orthoimage:
    preview: np.ndarray  # every so many cells, as stored
    cells: int  # that have a value
    gaps: int  # of those, the cells without a height from the DEM


def quadratics(heights: np.ndarray, values: Callable[[float], np.ndarray]) -> np.ndarray:
    """On a new last axis, the coefficients of 1, h and h² that meet `values` at three heights."""
    powers = np.vander(heights, increasing=True)
    return np.asarray(np.stack([values(h) for h in heights], -1) @ np.linalg.inv(powers).T)


class Ortho:
    """The RPC is computed at a lattice's nodes for three heights, and interpolated between."""

    def __init__(self, product: Product, grid: Grid, terrain: Flat) -> None:
        self._product, self._grid, self._terrain = product, grid, terrain
        self.lattice = lattice = Lattice.over(grid)
        lon, lat, rpc = lattice.lon, lattice.lat, product.rpc
        heights = rpc.mean_height + np.clip(rpc.scales[2], 100, 3000) * np.array([-1, 0, 1])
        pixels = quadratics(heights, partial(rpc.pixels, lon, lat))
        if not np.isfinite(pixels).all():
            raise rpc.damaged()
        self._nodes = np.dstack([*pixels, *terrain.cells(lon, lat), terrain.heights(lon, lat)])
        self._reach = pixels @ np.vander([MIN_HEIGHT, MAX_HEIGHT], 3, increasing=True).T
        self.window = self._source(slice(None), slice(None))  # the part of the image in use

    def _source(self, rows: slice, columns: slice) -> Window:
        """The image's pixels that the cells between these nodes can show, at any height."""
        reach, size = self._reach[:, rows, columns].reshape(2, -1), self._product.image.shape[::-1]
        left, top = np.clip(reach.min(axis=1) - 2, 0, size).astype(int).tolist()
        right, bottom = np.clip(reach.max(axis=1) + 3, 0, size).astype(int).tolist()
        return Window(left, top, right - left, bottom - top)

    def write(
        self, dataset: DatasetWriter, radiometry: np.ndarray, nearest: bool, progress: Progress
    ) -> Orthoimage:
        """`radiometry` is as `resample` takes it, for the whole lattice."""
        grid = self._grid
        sources = [(t, self._source(*self.lattice.around(t))) for t in grid.blocks(TILE, TILE)]
        tiles = sorted(
            ((tile, source) for tile, source in sources if source.width and source.height),
            key=lambda pair: pair[1].row_off,
        )
        preview = Overview(grid.window, PREVIEW_CELLS, 4, np.int16, NODATA)
        strip = _Strip(
            self._product, self.window, STRIP + max((s.height for _, s in tiles), default=0)
        )
        done = cells = gaps = 0
        for _, pairs in groupby(tiles, lambda pair: pair[1].row_off // STRIP):
            group, needed = zip(*pairs, strict=True)
            top = needed[0].row_off
            counts = strip.rows(top, max(s.row_off + s.height for s in needed), progress)
            part = progress.part(done / len(tiles), (done + len(group)) / len(tiles))
            work = partial(self._tile, counts, top, radiometry, nearest)
            with closing(in_threads(work, group, part)) as results:
                for tile, values, (filled, unknown) in results:
                    dataset.write(values, window=tile)
                    preview.add(tile, values)
                    cells, gaps = cells + filled, gaps + unknown
            done += len(group)
        return Orthoimage(preview.values, cells, gaps)

    def _tile(
        self,
        counts: np.ndarray,
        first_row: int,
        radiometry: np.ndarray,
        nearest: bool,
        tile: Window,
    ) -> tuple[Window, np.ndarray, tuple[int, int]]:
        around = self.lattice.around(tile)
        nodes = self._nodes[around].copy()
        dem, corner = self._terrain.patch(np.moveaxis(nodes[..., 6:8], -1, 0))
        nodes[..., [0, 3, 6, 7]] -= [self.window.col_off, first_row, *corner]
        top, left = (
            (self.lattice.top + tile.row_off) % STEP,
            (self.lattice.left + tile.col_off) % STEP,
        )
        values = np.empty((4, tile.height, tile.width), np.int16)
        terms = np.ascontiguousarray(radiometry[around])
        return (
            tile,
            values,
            resample(counts, nodes, terms, dem, top, left, STEP, nearest, NODATA, values),
        )


class _Strip:
    """The image's rows that are in use. Each is read once."""

    def __init__(self, product: Product, window: Window, max_rows: int) -> None:
        self._product, self._left = product, window.col_off
        max_rows = min(max_rows, window.height)
        require_memory(8 * max_rows * window.width, tr("Choose a smaller extent."))
        self._counts = np.empty((max_rows, window.width, 4), np.uint16)
        self._top = self._bottom = 0

    def rows(self, top: int, bottom: int, progress: Progress) -> np.ndarray:
        """`top` never decreases."""
        kept = max(self._bottom - top, 0)
        self._counts[:kept] = self._counts[top - self._top :][:kept]
        for row in range(top + kept, bottom, STRIP):
            progress.check()
            count = min(STRIP, bottom - row)
            self._product.read(row, self._left, self._counts[row - top :][:count])
        self._top, self._bottom = top, max(bottom, self._bottom)
        return self._counts[: self._bottom - top]
