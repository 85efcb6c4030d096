"""Reading rasters with scale and offset applied, with NaN for missing values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import pyproj
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ..crs import identified
from ..errors import InputError, no_crs
from ..i18n import sentences, tr
from ..sources import RasterSource
from ..vectors.access import snapshot_if_open
from .geotiff import open_dataset
from .grid import Grid

RasterLike = RasterSource | Path | str

# Fill values that files hold without declaring them. No measurement takes these values.
FILL_VALUES = (-2147483648, -999999, -99999, -32768, -32767, -9999)
HUGE = 1e30
BLOCK_CELLS = 2**20
FOOT = 0.3048
_GEOPACKAGE = re.compile(r"(?:GPKG:)?(.+\.gpkg)(?::.+)?", re.IGNORECASE)

_open_files: "WeakKeyDictionary[Raster, list[str]]" = WeakKeyDictionary()
_open_files_lock = Lock()


def is_being_read(path: Path) -> bool:
    """Whether an open `Raster` is this file, or is made of it as a VRT is of its tiles."""
    with _open_files_lock:
        files = [Path(file) for files in _open_files.values() for file in files]
    return path.is_file() and any(file.is_file() and file.samefile(path) for file in files)


class Raster:
    """An open raster that several threads may read. Use it in a `with` block."""

    def __init__(self, source: RasterLike) -> None:
        if not isinstance(source, RasterSource):
            source = RasterSource(str(source), Path(source).name)
        self.name = source.name
        if self.name.lower().removesuffix(".adf") in ("hdr", "w001001"):
            self.name = Path(source.path).parent.name or self.name  # an ESRI grid is a folder
        with ExitStack() as opened:
            self.dataset = dataset = self._open(source.path, opened)
            crs = source.crs or (dataset.crs and identified(dataset.crs.to_wkt()))
            if not crs:
                raise no_crs(self.name)
            self._opened = opened.pop_all()
        self.grid = Grid(dataset.height, dataset.width, dataset.transform, crs)
        self._has_mask = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        self._encodings = [*zip(dataset.nodatavals, dataset.scales, dataset.offsets, strict=True)]
        is_packed = dataset.driver == "GTiff" and dataset.compression
        self._reopens = bool(is_packed and Path(dataset.name).is_file())
        self._idle: SimpleQueue[DatasetReader] = SimpleQueue()
        self._idle.put(dataset)
        with _open_files_lock:
            _open_files[self] = dataset.files

    def _open(self, address: str, opened: ExitStack) -> DatasetReader:
        try:
            if found := _GEOPACKAGE.fullmatch(address):
                copy = opened.enter_context(snapshot_if_open(Path(found[1])))
                address = address.replace(found[1], str(copy))
            dataset = opened.enter_context(closing(open_dataset(address)))
        except RasterioError as error:
            # rasterio's wheel lacks some of QGIS's drivers, such as HDF4, ECW and MrSID.
            remedy = tr(
                "If QGIS draws it, save it as a GeoTIFF with Export > Save As, and use that."
            )
            raise self._unreadable(error, remedy) from error
        if dataset.count == 0:
            message = tr(
                "{name} holds several rasters. Add one to the map and choose it.", name=self.name
            )
            raise InputError(message)
        return dataset

    def __enter__(self) -> "Raster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()
        with _open_files_lock:
            _open_files.pop(self, None)

    @contextmanager
    def _handle(self) -> Iterator[DatasetReader]:
        """The dataset, for this thread alone. Threads decompress side by side, with one each."""
        try:
            handle = self._idle.get(block=not self._reopens)
        except Empty:
            handle = rasterio.open(self.dataset.name)
            self._opened.callback(handle.close)
        try:
            yield handle
        finally:
            self._idle.put(handle)

    def read(
        self,
        window: Window | None = None,
        bands: int | Sequence[int] = 1,
        dtype: type = np.float32,
    ) -> np.ndarray:
        """Values with scale and offset applied: rows x columns, or bands x rows x columns."""
        if isinstance(bands, int):
            return self.read(window, [bands], dtype)[0]
        # GDAL takes the fourth of four bands for transparency, but ours is near infrared.
        masked = self._has_mask and (self.dataset.count not in bands or self.dataset.count == 1)
        try:
            with self._handle() as dataset:
                stored = dataset.read(list(bands), window=window)
                hidden = dataset.read_masks(1, window=window) == 0 if masked else None
        except RasterioError as error:
            raise self._unreadable(error) from error
        with np.errstate(over="ignore"):
            values: np.ndarray = stored.astype(dtype, copy=False)
        for band, raw, layer in zip(bands, stored, values, strict=True):
            nodata, scale, offset = self._encodings[band - 1]
            for mask in _nodata_masks(raw, nodata):
                layer[mask] = np.nan
            if (scale, offset) != (1, 0):
                layer *= scale
                layer += offset
        if hidden is not None:
            values[:, hidden] = np.nan
        return values

    def read_around(self, window: Window) -> np.ndarray:
        """The first band in a window and one cell around it, which is NaN beyond the grid."""
        wider = Window(window.col_off - 1, window.row_off - 1, window.width + 2, window.height + 2)
        inside = wider.crop(*self.grid.shape)
        top, left = inside.row_off - wider.row_off, inside.col_off - wider.col_off
        margins = (
            (top, wider.height - inside.height - top),
            (left, wider.width - inside.width - left),
        )
        return np.pad(self.read(inside), margins, constant_values=np.nan)

    def exact_type(self, band: int) -> type:
        """The smallest type that `read` can give a band in without rounding."""
        return np.result_type(self.dataset.dtypes[band - 1], np.float32).type

    def rows_at_once(self, width: int) -> int:
        """How many rows of this width to read together: whole blocks of the file, if they fit."""
        stored = self.dataset.block_shapes[0][0]
        if stored * width > 16 * BLOCK_CELLS:
            return max(1, 16 * BLOCK_CELLS // width)
        return int(stored * max(1, BLOCK_CELLS // (stored * width)))

    def height_unit(self) -> float:
        """Metres per unit of a DEM's values: as the band says, or else as the CRS does."""
        unit, crs = (self.dataset.units[0] or "").lower(), pyproj.CRS(self.grid.crs)
        if unit == "m" or unit.startswith("met"):
            return 1
        if any(word in unit for word in ("ft", "foot", "feet")):
            return FOOT
        if crs.is_geographic and len(crs.axis_info) < 3:
            return 1
        return float(crs.axis_info[-1].unit_conversion_factor)

    def _unreadable(self, error: Exception, remedy: str = "") -> InputError:
        message = tr("Cannot read {name}: {cause}", name=self.name, cause=error.__cause__ or error)
        return InputError(sentences(message, remedy))


def _nodata_masks(stored: np.ndarray, nodata: float | None) -> list[np.ndarray]:
    """Masks of the cells without a value. Only fill values within the range are looked for."""
    low, high = float(np.fmin.reduce(stored, axis=None)), float(np.fmax.reduce(stored, axis=None))
    fill_values: set[float] = set(FILL_VALUES)
    is_integer = stored.dtype.kind in "iu"
    if is_integer and stored.itemsize > 1:
        fill_values.add(np.iinfo(stored.dtype).max)
    if nodata is not None and abs(nodata) < HUGE:
        fill_values.add(nodata if is_integer else float(stored.dtype.type(nodata)))
    # Compared with a Python float, integers would all be converted first.
    fills = [fill for fill in fill_values if low <= fill <= high]
    masks = [stored == (int(fill) if fill % 1 == 0 else fill) for fill in fills]
    if low < -HUGE or high > HUGE:
        masks.append(np.abs(stored) > HUGE)
    return masks
