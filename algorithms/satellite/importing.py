"""Sentinel-2 and Landsat products, and stacks of any sensor's bands, as prepared scenes."""

import datetime
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..compiled import kernel
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..rasters.cache import small_cache
from ..rasters.grid import Grid
from ..rasters.reading import RasterLike
from ..results import Result, public
from ..sources import Extent
from ..threads import in_threads
from ..vectors.reading import Layer
from .archives.listing import list_scenes
from .archives.scenes import open_prepared
from .extents import as_extent
from .gf1.product import protect_products
from .masks.cover import MASKED
from .masks.overview import Overview
from .masks.own import MaskSource, OwnMask
from .scene import NODATA, Scene, create_scene, describe_scene, path_of, scaled
from .sensors.catalog import SENSORS
from .sensors.deliveries import Delivery
from .sensors.layout import LEVEL_NAMES, SURFACE, TOA, Band
from .sensors.stacks import Declared, date_in

if TYPE_CHECKING:
    from ..reports.page import Report

BLOCK = 1024  # cells along a tile of Sentinel-2's files
PREVIEW_CELLS = 500_000


@dataclass(frozen=True, repr=False)
class ImportedScene(Result):
    """What `import_scene` returns.

    Attributes
    ----------
    name, sensor : str
        Of the product or stack. The sensor is empty if it is not known.
    date : datetime.date or None
        The local date.
    level : str
        "surface" or "toa".
    bands : dict
        By name and in their order, the bands that were written, with where each was read.
    grid : Grid
        The size, place and coordinate system of the result.
    preview, quality : numpy.ndarray
        Thinned copies of the first four bands, and of the quality band or None.
    """

    name: str
    sensor: str
    date: datetime.date | None
    level: str
    bands: dict[str, Band]
    grid: Grid
    preview: np.ndarray
    quality: np.ndarray | None

    @property
    def caption(self) -> str:
        return tr(
            "{name}: {level}.", name=self.sensor or self.name, level=tr(LEVEL_NAMES[self.level])
        )

    def report(self) -> "Report":
        from .reports.importing import import_report

        return import_report(self)


@public("output", INPUT="source")
@small_cache()
def import_scene(
    source: RasterLike,
    output: str | Path,
    *,
    sensor: str | None = None,
    bands: str | None = None,
    scale: float | None = None,
    offset: float | None = None,
    level: str | None = None,
    date: datetime.date | str | None = None,
    mask: MaskSource | None = None,
    extent: Extent | Layer | None = None,
    compress: bool = False,
    progress: Progress = SILENT,
) -> ImportedScene:
    """Turn a Sentinel-2 or Landsat product, or a stack of bands, into a prepared scene.

    A product states all that is needed. For a stack, give whatever its file does not state.

    Parameters
    ----------
    source : path
        A SAFE folder, its zip or its XML; a Landsat MTL file or tar; or a raster of several bands.
    output : path
        The GeoTIFF to write.
    sensor : str, optional
        "sentinel2", "landsat8" (also 9), "landsat7" (also 4 and 5), "gf1" or "gf6".
    bands : str, optional
        Positions, as in "blue=2, green=3, red=4, nir=8", or a name for each band in order.
    scale, offset : float, optional
        Reflectance is the stored value x scale + offset. A scale above 1 is a divisor, and an
        offset beyond 1 is in stored units, so 10000 and -1000 equal 0.0001 and -0.1.
    level : str, optional
        "surface" or "toa".
    date : datetime.date or str, optional
        Of the scene, year first.
    mask : path or GeoDataFrame, optional
        Polygons to hide, or a raster that is not zero where cells are to be hidden.
    extent : Extent, path or GeoDataFrame, optional
        Only this area is written, as in `eg.Extent((119.8, 30.9, 120.7, 31.6), "EPSG:4326")`.
        Polygons stand for their bounds.
    compress : bool
        Shrink the file, which is then slower to write and read.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    ImportedScene

    Raises
    ------
    InputError
        If the product is damaged, or a stack leaves its bands, scale or offset in doubt.
    """
    declared = _declared(sensor, bands, scale, offset, level, date)
    protect_products(output)
    source = scene_in(source, output)
    if Delivery.around(path_of(source)) and declared != Declared():
        progress.warn(
            tr("A product states its own bands, scale, level and date, so yours were not used.")
        )
    with open_prepared(source, as_extent(extent), declared) as scene:
        own = None if mask is None else OwnMask(mask, scene.grid)
        has_quality, grid = bool(own or scene.layout.quality), scene.grid
        count = len(scene.names) + (1 if has_quality else 0)
        with create_scene(output, grid, count, compress) as out:
            _describe(out, scene)
            stored = _copy(scene, own, out, progress)
            if (stored[0] == NODATA).all():
                raise InputError(tr("{name} holds no valid pixels.", name=scene.name))
    for note in scene.notes:
        progress.warn(note)
    if scene.date is None:
        progress.warn(tr("{name} does not state its date. Give Date (DATE).", name=scene.name))
    preview = scaled(stored[:4], scene.level)
    written = {name: scene.layout.bands[name] for name in scene.names}
    quality = stored[4].astype(np.uint8) if has_quality else None
    return ImportedScene(
        scene.name, scene.layout.sensor, scene.date, scene.level, written, grid, preview, quality
    )


def scene_in(source: RasterLike, output: str | Path) -> RasterLike:
    """A folder stands for the one product in it, or else for its one stack."""
    folder = path_of(source)
    if not folder.is_dir():
        return source
    found = list_scenes(folder, skip=lambda path: path == Path(output).resolve())
    scenes = [path for path in found if Delivery.around(path)] or found
    if len(scenes) > 1:
        raise InputError(
            tr(
                "{name} holds several scenes: {scenes}. Choose one.",
                name=folder.name,
                scenes=listing(path.name for path in scenes),
            )
        )
    return scenes[0]


def _declared(
    sensor: str | None,
    bands: str | None,
    scale: float | None,
    offset: float | None,
    level: str | None,
    date: datetime.date | str | None,
) -> Declared:
    if sensor not in (None, *SENSORS):
        raise InputError(tr("Sensor (SENSOR) must be one of: {names}.", names=listing(SENSORS)))
    if level not in (None, SURFACE, TOA):
        raise InputError(tr("Level (LEVEL) must be one of: {names}.", names="surface, toa"))
    if scale is not None and not scale > 0:
        raise InputError(tr("Scale (SCALE) must be above zero, such as 0.0001."))
    day = date_in(str(date).replace("/", "-")) if date else None
    if date and day is None:
        raise InputError(tr("Date (DATE) must be written year first, like 2021-05-01."))
    return Declared(sensor, bands, scale, offset, level, day)


def _describe(dataset: DatasetWriter, scene: Scene) -> None:
    layout = scene.layout
    describe_scene(
        dataset, scene.level, layout.time, scene.date, layout.sensor, scene.provisional, scene.names
    )
    dataset.update_tags(PRODUCT=scene.name, VIEW_ZENITH=layout.view_zenith)
    for index, name in enumerate(scene.names, 1):
        dataset.update_tags(index, WAVELENGTH=layout.bands[name].wavelength)


def _copy(
    scene: Scene, own: OwnMask | None, dataset: DatasetWriter, progress: Progress
) -> np.ndarray:
    """Write the bands, and return a thinned copy of the first four and the last."""
    grid, count = scene.grid, len(scene.names)
    preview = Overview(grid.window, PREVIEW_CELLS, 5, np.int16, NODATA)

    def convert(window: Window) -> np.ndarray:
        stored = np.zeros((dataset.count, window.height, window.width), np.int16)
        for positions, values in scene.read_files(window, scene.names):
            for position, layer in zip(positions, values, strict=True):
                _store(layer.reshape(-1), stored[position].reshape(-1))
        margin = ~stored[:4].any(axis=0)  # zeros that the source did not declare as no data
        if margin.any():
            stored[:count, margin] = NODATA
        quality = scene.read_quality(window)
        if quality is not None:
            stored[count] = quality
        if own:
            stored[count, own.read(window)] = MASKED
        preview.add(window, stored[:4], slice(4))
        preview.add(window, stored[-1:], slice(4, 5))
        return stored

    windows = list(grid.blocks(BLOCK, BLOCK))
    with closing(in_threads(convert, windows, progress)) as results:
        for window, stored in zip(windows, results, strict=True):
            dataset.write(stored, window=window)
    return preview.values


@kernel
def _store(reflectance: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        value = np.rint(
            min(max(reflectance[i], np.float32(-0.9)), np.float32(3.2)) * np.float32(1e4)
        )
        out[i] = np.int16(np.int32(value)) if reflectance[i] == reflectance[i] else np.int16(NODATA)
