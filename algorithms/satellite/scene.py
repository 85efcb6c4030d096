"""A scene's reflectance, read block by block from a product, a prepared scene or any stack.

A prepared scene is a GeoTIFF of 16-bit integers. Its bands are named and carry their scale, and
its tags give LEVEL, ACQUISITION_TIME (UTC), ACQUISITION_DATE (local), SENSOR and PROVISIONAL.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import shapely
from rasterio.enums import ColorInterp
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..errors import InputError
from ..i18n import listing, tr
from ..rasters.grid import Grid
from ..rasters.reading import Raster, RasterLike
from ..rasters.writing import create_raster
from ..sources import Extent, RasterSource
from .extents import NoOverlapError, extent_in, transformer
from .masks.cover import quality_codes
from .sensors.catalog import BANDS, WAVELENGTHS
from .sensors.deliveries import Delivery
from .sensors.layout import LEVEL_NAMES, RADIANCE, SURFACE, TOA, Band, local_date
from .sensors.products import product_layout
from .sensors.stacks import Declared, stack_layout
from .zonal.cells import window_around

SCALES = {SURFACE: 1e-4, TOA: 1e-4, RADIANCE: 0.01}  # what one stored unit of ours is worth
NODATA = -32768


def create_scene(
    path: str | Path, grid: Grid, count: int, compress: bool
) -> AbstractContextManager[DatasetWriter]:
    packing = {"predictor": 2, "num_threads": "all_cpus"} if compress else {"compress": None}
    return create_raster(path, grid, np.int16, NODATA, count, interleave="band", **packing)


def scaled(stored: np.ndarray, level: str) -> np.ndarray:
    """What a prepared scene's stored values stand for."""
    return np.where(stored == NODATA, np.nan, stored * np.float32(SCALES[level]))


def describe_scene(
    dataset: DatasetWriter,
    level: str,
    time: datetime.datetime | None,
    date: datetime.date | None,
    sensor: str,
    provisional: bool = False,
    names: Sequence[str] = BANDS,
) -> None:
    """State in a new raster all that `Scene` reads. A band after the named ones is its quality."""
    others = dataset.count - len(names)
    dataset.descriptions = [*names, *["quality"] * others]
    colours = [*BANDS[:3], *["undefined"] * (dataset.count - 3)]
    dataset.colorinterp = [ColorInterp[colour] for colour in colours]
    dataset.scales = [SCALES[level]] * len(names) + [1] * others
    unit = "W m-2 sr-1 um-1" if level == RADIANCE else "reflectance"
    dataset.units = [unit] * len(names) + [""] * others
    dataset.update_tags(LEVEL=level, SENSOR=sensor, PROVISIONAL="yes" if provisional else "no")
    if time:
        dataset.update_tags(ACQUISITION_TIME=f"{time:%Y-%m-%dT%H:%M:%SZ}")
    if date:
        dataset.update_tags(ACQUISITION_DATE=date.isoformat())


def path_of(source: RasterLike) -> Path:
    return Path(source.path if isinstance(source, RasterSource) else source)


class Scene:
    """An open scene that several threads may read. Use it in a `with` block.

    `extent` crops it. `date` is None if it is unknown, and `notes` lists what was assumed.
    """

    def __init__(
        self, source: RasterLike, extent: Extent | None = None, declared: Declared | None = None
    ) -> None:
        delivery = Delivery.around(path_of(source))
        layout = product_layout(delivery) if delivery else stack_layout(source, declared)
        self.layout, self.name, self.level = layout, layout.name, layout.level
        self.provisional, self.notes = layout.provisional, list(layout.notes)
        self.names = [name for name in WAVELENGTHS if name in layout.bands]
        parts = [*layout.bands.values(), *(band for _, band in layout.quality)]
        with ExitStack() as stack:
            sources = dict.fromkeys(band.source for band in parts)
            with rasterio.Env(CPL_VSIL_GZIP_WRITE_PROPERTIES="NO"):  # no file beside a .tar.gz
                self._rasters = {each: stack.enter_context(Raster(each)) for each in sources}
            grids = [self._rasters[layout.bands[name].source].grid for name in BANDS]
            self._whole = max(grids, key=lambda grid: grid.width)
            self._check_grids()
            self._crop = self._window_of(extent)
            self.grid = self._whole.part(self._crop)
            self.date = layout.date
            if layout.time and not layout.date:
                self.date = local_date(layout.time, self.centre[0])
            self._close = stack.pop_all().close

    def __enter__(self) -> "Scene":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @cached_property
    def centre(self) -> tuple[float, float]:
        """Longitude and latitude."""
        middle = self.grid.outline().centroid
        lon, lat = transformer(self.grid.crs, 4326).transform(middle.x, middle.y)
        return lon, lat

    def read(self, window: Window | None = None, names: Sequence[str] = BANDS) -> np.ndarray:
        """Reflectance from 0 to 1 as bands x rows x columns, NaN in all where one has none."""
        window = window or self.grid.window
        values = np.empty((len(names), window.height, window.width), np.float32)
        for positions, layers in self.read_files(window, names):
            if len(positions) == len(names):
                values = layers
            else:
                values[positions] = layers
        # ENVI and Sentinel-2 fill the margins with zeros, and seldom declare it.
        absent = np.isnan(values.sum(axis=0)) | ~values.any(axis=0)
        if absent.any():
            np.copyto(values, np.nan, where=absent)
        return values

    def read_files(
        self, window: Window, names: Sequence[str]
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """File by file, its bands' positions among the names, and their reflectance."""
        bands, by_file = [self.layout.bands[name] for name in names], defaultdict(list)
        for k, band in enumerate(bands):
            by_file[band.source].append(k)
        for positions in by_file.values():
            yield positions, self._read_file([bands[k] for k in positions], window)

    def read_quality(self, window: Window) -> np.ndarray | None:
        """CLOUD, SHADOW, MASKED or 0, as the scene's quality layers say; None if it has none."""
        codes = None
        for layer, band in self.layout.quality:
            stored = np.nan_to_num(self._read_file([band], window)[0]).astype(np.uint16)
            found = quality_codes(layer)[stored]
            codes = found if codes is None else np.maximum(codes, found)
        return codes

    def require(self, names: Sequence[str], level: str | None) -> None:
        """Refuse a scene whose values cannot be compared with those of a model's training."""
        if level not in (None, self.level):
            raise InputError(
                tr(
                    "{name} holds {found}, but the model was trained on {wanted}. Prepare the "
                    "scene at the model's level, or train a model on scenes like this one.",
                    name=self.name,
                    found=tr(LEVEL_NAMES[self.level]),
                    wanted=tr(LEVEL_NAMES[level or ""]),
                )
            )
        missing = [name for name in names if name not in self.names]
        if missing:
            raise InputError(
                tr(
                    "The model uses {bands}, which {name} does not have. Train a model on the "
                    "bands that it has: {own}.",
                    bands=listing(missing),
                    name=self.name,
                    own=listing(self.names, 12),
                )
            )

    def _read_file(self, bands: list[Band], window: Window) -> np.ndarray:
        """Bands of one file. A coarser one repeats its cells."""
        raster, indexes = self._rasters[bands[0].source], [band.index for band in bands]
        top, left = window.row_off + self._crop.row_off, window.col_off + self._crop.col_off
        if raster.grid.shape == self._whole.shape:
            values = raster.read(Window(left, top, window.width, window.height), indexes)
        else:
            down, across = np.divide(raster.grid.shape, self._whole.shape)
            rows = ((top + 0.5 + np.arange(window.height)) * down).astype(int)
            columns = ((left + 0.5 + np.arange(window.width)) * across).astype(int)
            own = Window.from_slices((rows[0], rows[-1] + 1), (columns[0], columns[-1] + 1))
            values = raster.read(own, indexes).take(columns - columns[0], 2).take(rows - rows[0], 1)
        for band, layer in zip(bands, values, strict=True):
            # The raster has applied the file's own scale and offset, which the user may overrule.
            scale = raster.dataset.scales[band.index - 1]
            offset = raster.dataset.offsets[band.index - 1]
            if band.offset:  # a stored 0 is then no data
                layer[layer == np.float32(offset)] = np.nan
            if (band.scale, band.offset) != (scale, offset):
                layer *= np.float32(band.scale / scale)
                layer += np.float32(band.offset - offset * band.scale / scale)
        return values

    def _check_grids(self) -> None:
        for raster in self._rasters.values():
            edges = shapely.bounds([raster.grid.outline(), self._whole.outline()])
            if np.ptp(edges, axis=0).max() > abs(raster.grid.transform.a):
                raise InputError(
                    tr(
                        "{file} covers another area than the other bands of {name}. Use the "
                        "product as it was delivered.",
                        file=raster.name,
                        name=self.name,
                    )
                )

    def _window_of(self, extent: Extent | None) -> Window:
        whole = self._whole
        if extent is None:
            return whole.window
        degrees = transformer(whole.crs, 4326).transform_bounds(*whole.outline().bounds)
        area = extent_in(extent, pyproj.CRS(whole.crs), degrees)
        window = window_around(shapely.box(*area), whole)
        if not (window.width and window.height):
            raise NoOverlapError(tr("{name} does not overlap the extent.", name=self.name))
        return window
