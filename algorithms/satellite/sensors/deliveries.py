"""Sentinel-2 and Landsat products as delivered, read in their folder, zip or tar."""

import gzip
import re
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...errors import InputError
from ...i18n import tr

MAX_TEXT_BYTES = 2**22  # the real metadata files hold 60,000
SAFE_METADATA = ("MTD_MSIL2A.xml", "MTD_MSIL1C.xml")
MTL_ENDINGS = ("_MTL.txt", "_MTL.xml", "_MTL.json")
_HEAD_BYTES = 4096
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_DELIVERED = re.compile(r"S2[A-D]_MSIL|L[COTEM]0?[4-9]_?(L[12]|\d{13})")
_LANDSAT_PART = re.compile(
    r"(.+?)_(MTL|BQA|(S[RT]_)?B\d\d?(_VCID_\d)?|(SR_)?QA_[A-Z]+|SR_ATMOS_OPACITY|SR_CLOUD_QA"
    r"|ST_(ATRAN|CDIST|[DTU]RAD|EMIS|EMSD|QA)|[SV][AZ]A)\.(?i:tif|txt|xml|json)"
)
_DAMAGE = (OSError, EOFError, KeyError, zipfile.BadZipFile, tarfile.TarError, zlib.error)


@dataclass(frozen=True)
class Delivery:
    path: Path  # the archive, the SAFE folder or the MTL file

    @classmethod
    def around(cls, path: Path) -> "Delivery | None":
        """The product that this folder, archive or file is, or is part of."""
        if path.name.lower().endswith(_ARCHIVES):
            return cls(path) if _DELIVERED.match(path.name) or cls(path)._holds_product() else None
        is_safe_part = path.suffix.lower() in (".jp2", ".xml") or path.name == "manifest.safe"
        for folder in list(path.absolute().parents)[:5] if is_safe_part else [path]:
            if any((folder / name).is_file() for name in SAFE_METADATA):
                return cls(folder)
        part = _LANDSAT_PART.fullmatch(path.name)
        mtls = [path.with_name(part[1] + ending) for ending in MTL_ENDINGS] if part else []
        return next((cls(mtl) for mtl in mtls if mtl.is_file()), None)

    @property
    def name(self) -> str:
        return re.sub(r"(_MTL\.\w+|(\.(SAFE|zip|tar|gz|tgz))+)$", "", self.path.name, flags=re.I)

    @property
    def is_packed(self) -> bool:
        return self.path.name.lower().endswith(_ARCHIVES)

    def files(self) -> list[Path]:
        """Those on disk that hold the product."""
        if self.is_packed:
            return [self.path]
        if self.path.is_dir():
            return sorted(file for file in self.path.rglob("*") if file.suffix in (".jp2", ".xml"))
        parts = [(_LANDSAT_PART.fullmatch(file.name), file) for file in self.path.parent.iterdir()]
        return sorted(file for part, file in parts if part and part[1] == self.name)

    def members(self) -> list[str]:
        """The names of its files, to pass to `text` and `raster`."""
        try:
            if not self.is_packed:
                return [file.as_posix() for file in self.files()]
            if self._is_zip:
                with zipfile.ZipFile(self.path) as zipped:
                    names = zipped.namelist()
            else:
                with tarfile.open(self.path, self._tar_mode) as archive:
                    names = archive.getnames()
        except _DAMAGE as error:
            raise self.damaged() from error
        # macOS adds a hidden twin of every file.
        return [name for name in names if not name.rpartition("/")[2].startswith("._")]

    def text(self, member: str) -> str:
        try:
            if not self.is_packed:
                with Path(member).open("rb") as file:
                    content = file.read(MAX_TEXT_BYTES)
            elif self._is_zip:
                with zipfile.ZipFile(self.path) as zipped, zipped.open(member) as packed:
                    content = packed.read(MAX_TEXT_BYTES)
            else:
                with tarfile.open(self.path, self._tar_mode) as archive:
                    stream = archive.extractfile(member)
                    content = stream.read(MAX_TEXT_BYTES) if stream else b""
        except _DAMAGE as error:
            raise self.damaged() from error
        return content.decode("utf-8", "replace")

    def raster(self, member: str) -> str:
        """The path by which GDAL opens a member."""
        if not self.is_packed:
            return member
        system = "vsizip" if self._is_zip else "vsitar"
        return f"/{system}/{self.path.absolute().as_posix()}/{member.removeprefix('./')}"

    def damaged(self) -> InputError:
        return InputError(
            tr(
                "{name} is truncated or damaged, or is not a Sentinel-2 or Landsat product. "
                "Download or copy it again.",
                name=self.path.name,
            )
        )

    @property
    def _is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    @property
    def _tar_mode(self) -> Literal["r:", "r:*"]:
        return "r:" if self.path.suffix.lower() == ".tar" else "r:*"

    def _holds_product(self) -> bool:
        """For a renamed archive. Its first names tell, even if it is gzipped or cut short."""
        is_gzipped = self.path.suffix.lower() in (".gz", ".tgz")
        try:
            with (gzip.open if is_gzipped else open)(self.path, "rb") as file:
                if _DELIVERED.search(file.read(_HEAD_BYTES).decode("latin-1")):
                    return True
            names = [] if is_gzipped else self.members()  # it would have to be inflated whole
        except (InputError, *_DAMAGE):
            return False
        return any(name.endswith((*SAFE_METADATA, *MTL_ENDINGS)) for name in names)
