"""Finding a product's image, metadata and camera model, in an archive or a folder."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import listing, tr
from ...progress import SILENT, Progress
from ...text import encoding_of
from ..sensors.deliveries import Delivery
from ..sensors.stacks import date_in
from .archive import gdal_path, open_archive
from .metadata import ROOT, Metadata, read_metadata
from .rpc import Rpc, read_rpc

ARCHIVES = (".tar.gz", ".tgz", ".tar")
IMAGES = (".tiff", ".tif")
MAX_TEXT_BYTES = 2**20  # bytes; the real files hold 3,000
_DELIVERED = re.compile(r"GF\w+_[EW][\d.]+_[NS][\d.]+_\d{8}_L[12]A\d+(-\w+)?", re.IGNORECASE)
_ENDING = re.compile(r"(_thumb)?(\.(tiff?|xml|rpb|jpg|aux|gcp|ovr|qml|tar|gz|tgz|zip))+$", re.I)

Files = Mapping[str, Callable[[], Any]]  # by name, a way to open each for reading bytes


@dataclass(frozen=True)
class Product:
    name: str
    metadata: Metadata
    rpc: Rpc
    image: DatasetReader

    def read(self, top: int, left: int, out: np.ndarray) -> None:
        """Fill `out` (rows x columns x 4) with counts, where 0 is no data."""
        with _reading(self.name):
            window = Window(left, top, out.shape[1], out.shape[0])
            self.image.read(window=window, out=out.transpose(2, 0, 1))
        if self.image.nodata:
            out[out == self.image.nodata] = 0


def _stem(name: str) -> str:
    return _ENDING.sub("", name)


def is_product(path: str | Path) -> bool:
    """Whether this is a raw GF-1 product, packed or not, rather than a scene ready to use."""
    path = Path(path)
    if Delivery.around(path):
        return False
    if path.name.lower().endswith((*ARCHIVES, ".rpb")):
        return True
    stem = _stem(path.name)
    beside = any((path.parent / (stem + end)).is_file() for end in (".rpb", ".RPB"))
    if not (beside or _DELIVERED.fullmatch(stem) or path.suffix.lower() == ".xml"):
        return False
    if path.suffix.lower() not in IMAGES or re.search(r"_L2A\d+$", stem):
        return True
    try:  # a prepared scene may have been given its product's name
        with _reading(path.name), _open_image(path) as image:
            return not (image.crs and "LEVEL" in image.tags()) and (beside or not image.crs)
    except InputError:
        return True


def named_date(path: Path) -> datetime.date | None:
    """From a name as delivered, without opening the product. It may be a day off the local one."""
    return date_in(path.name) if _DELIVERED.fullmatch(_stem(path.name)) else None


def product_key(path: Path) -> object:
    """The same for every file and form of one raw product."""
    stem = _stem(path.name)
    return stem if _DELIVERED.fullmatch(stem) else path.resolve().parent / stem


def is_zipped_product(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and bool(_DELIVERED.fullmatch(path.stem))


def protect_products(output: str | Path) -> None:
    """Refuse an output that would replace a file of any delivered product, in use or not."""
    output = Path(output).resolve()
    if output.is_file() and (Delivery.around(output) or is_product(output)):
        raise InputError(
            tr("{name} is part of a raw product. Choose another name.", name=output.name)
        )


@contextmanager
def open_product(path: str | Path, progress: Progress = SILENT) -> Iterator[Product]:
    """Open an archive, any file of an unpacked product, or its folder."""
    path = Path(path)
    if not path.exists():
        raise InputError(tr("{name} does not exist.", name=path))
    if Delivery.around(path):
        raise InputError(
            tr("{name} is a Sentinel-2 or Landsat product. Use Import scene.", name=path.name)
        )
    if path.suffix.lower() in (".zip", ".rar", ".7z"):
        raise InputError(tr("Unpack {name}, and choose the product's .tiff file.", name=path.name))
    is_packed = path.is_file() and path.name.lower().endswith((*ARCHIVES, ".gz"))
    folder = path if path.is_dir() else path.parent
    with ExitStack() as stack:
        with _reading(path.name):
            files: Files
            if is_packed:
                archive = stack.enter_context(open_archive(path, progress))
                members = [member for member in archive.getmembers() if member.isreg()]
                files = {m.name: partial(archive.extractfile, m) for m in members}
            else:
                files = {f.name: partial(f.open, "rb") for f in folder.iterdir() if f.is_file()}
            xml, text = _find_metadata(files, path, alone=is_packed or path.is_dir())
            metadata = read_metadata(text, PurePosixPath(xml).name)
            rpb = _companion(files, xml, (".rpb",), path.name)
            rpc = read_rpc(_text(files, rpb), PurePosixPath(rpb).name)
            tiff = _companion(files, xml, IMAGES, path.name)
            if is_packed:
                image = _open_image(gdal_path(archive, tiff))
            else:
                chosen = path.suffix.lower() in IMAGES and path.is_file()
                image = _open_image(path if chosen else folder / tiff)
            stack.enter_context(image)
        name = _stem(PurePosixPath(xml).name)
        if image.count != 4 or image.dtypes[0] not in ("uint16", "int16") or min(image.shape) < 2:
            raise InputError(
                tr(
                    "The image of {name} has {count} {count:band|bands} of type {type}, and "
                    "{width} x {height} pixels. A WFV product has four bands of 16-bit counts.",
                    name=name,
                    count=image.count,
                    type=image.dtypes[0],
                    width=image.width,
                    height=image.height,
                )
            )
        if "LEVEL" in image.tags():
            raise InputError(tr("{name} is already prepared, and can be used as it is.", name=name))
        yield Product(name, metadata, rpc, image)


def _open_image(path: str | Path) -> DatasetReader:
    # GDAL is to read no companion files. GTIFF_DIRECT_IO would be quicker, but misses truncation.
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        return rasterio.open(path, driver="GTiff")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (RasterioError, UnicodeError) as error:
        raise InputError(
            tr(
                "The image of {name} is truncated or damaged. Download or unpack it again.",
                name=name,
            )
        ) from error
    except OSError as error:
        raise InputError(tr("Cannot read {name}: {cause}", name=name, cause=error)) from error


def _text(files: Files, name: str) -> str:
    with files[name]() as file:
        content = file.read(MAX_TEXT_BYTES)
    return str(content.decode(encoding_of(content), "replace"))


def _find_metadata(files: Files, path: Path, alone: bool) -> tuple[str, str]:
    """The name and text of the XML file whose root element marks it as a product's."""
    names = [n for n in files if n.lower().endswith(".xml") and PurePosixPath(n).name[0] != "."]
    own = [name for name in names if _stem(PurePosixPath(name).name) == _stem(path.name)]
    # Of several products unpacked into one folder, an image must never take another's metadata.
    is_part = not alone and (
        path.suffix.lower() in (*IMAGES, ".rpb") or _DELIVERED.match(path.name)
    )
    for candidates in (own, [] if is_part else names):
        texts = {name: _text(files, name) for name in candidates}
        found = [(name, text) for name, text in texts.items() if f"<{ROOT}" in text]
        if len(found) == 1:
            return found[0]
        if found:
            for name, text in found:  # those of another sensor come in pairs
                read_metadata(text, PurePosixPath(name).name)
            raise InputError(
                tr(
                    "{name} holds several products: {products}. Unpack it if it is an archive, and "
                    "choose the .tiff file of one.",
                    name=path.name,
                    products=listing(PurePosixPath(name).stem for name, _ in found),
                )
            )
    raise InputError(
        tr(
            "No GF-1 metadata (.xml) was found for {name}. Choose the delivered .tar.gz, or keep "
            "the product's .tiff, .xml and .rpb files together under one name. A scene that is "
            "already reflectance needs no preparing.",
            name=path.name,
        )
    )


def _companion(files: Files, xml: str, endings: tuple[str, ...], product: str) -> str:
    by_name = {name.lower(): name for name in files}
    for ending in endings:
        if name := by_name.get(xml[:-4].lower() + ending):
            return name
    missing = PurePosixPath(xml).stem + endings[0]
    if endings == IMAGES:
        message = tr("The image {file} is missing from {name}.", file=missing, name=product)
    else:
        message = tr(
            "The RPB file {file} is missing from {name}. Without its RPC coefficients the image "
            "cannot be placed on the map. Download or unpack the whole product again.",
            file=missing,
            name=product,
        )
    raise InputError(message)
