"""The user's own mask: polygons, or a raster that is not zero where cells are to be hidden."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import shapely
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import tr
from ...rasters.grid import Grid
from ...rasters.reading import Raster
from ...sources import RasterSource
from ...vectors.reading import Layer, read_polygons
from ..zonal.cells import burn, dissolve, footprint

MaskSource: TypeAlias = Layer | RasterSource
_RASTERS = (".tif", ".tiff", ".img", ".dat", ".vrt", ".jp2")


class OwnMask:
    """A mask on a scene's grid, which several threads may read."""

    def __init__(self, source: MaskSource, grid: Grid) -> None:
        self._grid = grid
        if isinstance(source, str | Path) and Path(source).suffix.lower() in _RASTERS:
            source = RasterSource(str(source), Path(source).name)
        self._raster = source if isinstance(source, RasterSource) else None
        if isinstance(source, RasterSource):
            with Raster(source) as raster:
                self._shape = footprint(raster.grid, grid)
        else:
            polygons = dissolve(read_polygons(source).geometry, grid)
            self._shape = grid.in_cells(np.array([polygons]))[0]
        if not shapely.intersects(self._shape, shapely.box(0, 0, grid.width, grid.height)):
            raise InputError(tr("Mask (MASK) lies outside the scene."))

    def read(self, window: Window) -> np.ndarray:
        if self._raster is None:
            return burn(self._shape, window)
        part = self._grid.part(window)
        size = {"width": part.width, "height": part.height}
        with (
            Raster(self._raster) as raster,
            WarpedVRT(
                raster.dataset, raster.grid.crs, part.crs, transform=part.transform, **size
            ) as warped,
        ):
            values = warped.read([1], masked=True)[0].filled(0)
        return np.asarray(np.nan_to_num(values) != 0)
