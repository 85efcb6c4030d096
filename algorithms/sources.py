"""Plain descriptions of inputs: all that crosses from QGIS to the science.

Library users can pass a path or a frame wherever one of these is taken.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

# Files that we read ourselves, because OGR garbles many of them without an error.
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BULLETIN_CATEGORY = "EnviroGauge bulletin"  # among a workbook's properties


def tables_in(folder: Path) -> list[Path]:
    """Its CSV files and workbooks, without hidden ones, Excel's lock files and our bulletins."""
    files = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    tables = (path for path in files if path.suffix.lower() in TABLE_SUFFIXES)
    return sorted(path for path in tables if not is_bulletin(path))


def is_bulletin(path: Path) -> bool:
    """A bulletin's workbook holds stations' means, which must not be read as more samples."""
    with (
        suppress(BadZipFile, KeyError, OSError),
        ZipFile(path) as book,
        book.open("docProps/core.xml") as properties,
    ):
        return BULLETIN_CATEGORY.encode() in properties.read(10_000)
    return False


@dataclass(frozen=True)
class RasterSource:
    path: str  # anything that GDAL opens
    name: str
    crs: str | None = None  # WKT; overrides the file's, as a CRS set on a layer does


@dataclass(frozen=True)
class LayerSource:
    """A layer, as a file to read or as the rows that QGIS handed over.

    A CSV file or workbook that is narrowed or edited comes as both, since QGIS may garble it.
    """

    name: str
    crs: str | None = None  # WKT
    shown_fields: tuple[str, ...] = ()  # the names in QGIS's field pickers, which may be garbled
    path: Path | None = None
    layer: str | int | None = None  # a layer or sheet of the file
    ids: list[int] | None = None  # the features that a selection or filter leaves; None for all
    columns: dict[str, list[Any]] = field(default_factory=dict)
    wkb: list[bytes | None] | None = None
    edited: bool = False  # the rows differ from the file's: unsaved edits, or added fields
    synthetic: bool = False  # a layer without a file that was made from the sample data
    numbered_by_line: bool = False  # the ids count blank lines too
    xy: tuple[str, str] | None = None  # the shown fields that place a delimited-text layer

    @classmethod
    def at(cls, address: str | Path) -> "LayerSource":
        """A file or folder, or one layer or sheet as QGIS names it: file.xlsx|layername=Sheet."""
        name, _, layer = str(address).partition("|layername=")
        return cls(Path(name).name, path=Path(name), layer=layer or None)


@dataclass(frozen=True)
class Extent:
    """A rectangle on the map, such as the part of a scene to prepare."""

    bounds: tuple[float, float, float, float]  # west, south, east, north
    crs: str | None = None  # WKT or a code such as EPSG:4326


def flattened(values: Iterable[Any]) -> Iterator[Any]:
    """Each input among these, also from lists and from the fields of options marked `is_file`."""
    for value in values:
        if isinstance(value, list | tuple):
            yield from flattened(value)
            continue
        yield value
        if is_dataclass(value):
            yield from (getattr(value, f.name) for f in fields(value) if f.metadata.get("is_file"))


def table_file(value: Any) -> LayerSource | None:
    """The CSV file, workbook, sheet or folder of them that a parameter's value names."""
    if not isinstance(value, str):
        return None
    name, _, sheet = value.partition("|layername=")
    path = Path(name)
    if path.is_absolute() and path.is_dir() and tables_in(path):
        return LayerSource.at(path)
    if path.suffix.lower() not in TABLE_SUFFIXES or "|" in sheet or not path.is_file():
        return None
    return LayerSource.at(value)


def named_file(value: Any) -> tuple[Path, object] | None:
    """The file or folder that an address, a source or a result may stand for, and its layer."""
    if isinstance(value, str | Path) and value:
        value = LayerSource.at(value)
    if is_dataclass(value) and (path := getattr(value, "path", None)):
        return Path(path), getattr(value, "layer", None)
    return None
