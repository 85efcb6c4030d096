"""The label that marks sample data, and everything made from it, as synthetic.

The sample folder has a notice that lists its files. An output carries the label itself: a
GeoPackage in its layer's description, a GeoTIFF in a tag, a model in its zip comment, and any other
file in GDAL's companion file, which is removed when the output is replaced.
"""

import sqlite3
import zipfile
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from .sources import flattened, named_file

NOTICE = "SYNTHETIC.txt"
LABEL = "Made from EnviroGauge's synthetic sample data"
_TAG = "TIFFTAG_DOCUMENTNAME"
_COMPANION = f'<PAMDataset><Metadata><MDI key="ORIGIN">{LABEL}</MDI></Metadata></PAMDataset>\n'


def read_notice(folder: Path) -> dict[str, str]:
    """The digests in a folder's notice, by name."""
    notice = folder / NOTICE
    lines = notice.read_text("utf-8-sig", "replace").splitlines() if notice.is_file() else []
    return dict(line.split("\t", 1) for line in lines if "\t" in line)


def label_synthetic(file: Path) -> None:
    """Label a file that we have just written."""
    match file.suffix.lower():
        case ".gpkg":
            with closing(sqlite3.connect(file)) as database, database:
                database.execute("UPDATE gpkg_contents SET description = ?", [LABEL])
        case ".tif" | ".tiff":
            import rasterio

            with rasterio.open(file, "r+") as raster:
                raster.update_tags(**{_TAG: LABEL})
        case ".egmodel":
            with zipfile.ZipFile(file, "a") as archive:
                archive.comment = LABEL.encode()
        case _:
            _companion(file).write_text(_COMPANION, encoding="ascii")


def is_from_sample(values: Iterable[object]) -> bool:
    """Whether any of a run's inputs is sample data, or was made from it."""
    inputs = list(flattened(values))
    # A frame can have a column of that name.
    if any(getattr(value, "synthetic", False) is True for value in inputs):
        return True
    return any(is_synthetic(*file) for file in map(named_file, inputs) if file)


def is_synthetic(path: Path, layer: object = None) -> bool:
    """Whether a file, a layer of it or a folder belongs to the sample or was made from it."""
    try:
        return _is_listed(path.absolute()) or (path.is_file() and _is_labelled(path, layer))
    except (OSError, sqlite3.Error, zipfile.BadZipFile):  # its reader will name the damage
        return False


def _is_listed(path: Path) -> bool:
    for folder in path.parents:
        if listed := read_notice(folder):
            return path.relative_to(folder).as_posix() in listed
    return False


def _is_labelled(file: Path, layer: object) -> bool:
    match file.suffix.lower():
        case ".gpkg":
            query = "SELECT table_name, description FROM gpkg_contents ORDER BY rowid"
            with closing(sqlite3.connect(file)) as database:
                descriptions = dict(database.execute(query).fetchall())
            return descriptions.get(layer, next(iter(descriptions.values()), None)) == LABEL
        case ".tif" | ".tiff":
            status = file.stat()
            return _has_tag(file.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))
        case ".egmodel":
            with zipfile.ZipFile(file) as archive:
                return archive.comment == LABEL.encode()
    return LABEL.encode() in _companion(file).read_bytes()


@lru_cache(1024)
def _has_tag(file: Path, version: object) -> bool:
    """A run asks twice, and opening a raster is slow. `version` tells a changed file."""
    import rasterio

    with rasterio.open(file) as raster:
        return bool(raster.tags().get(_TAG) == LABEL)


def _companion(file: Path) -> Path:
    return file.with_name(f"{file.name}.aux.xml")
