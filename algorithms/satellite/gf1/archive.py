"""Reading a .tar or .tar.gz. No member is extracted, so their names can do no harm."""

import tarfile
import tempfile
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from ...errors import InputError
from ...files import unwritable
from ...i18n import tr
from ...progress import Progress

MAX_BYTES = 4 * 10**9  # a product holds about 1.3 GB
MAX_MEMBERS = 1000
MAX_HEADER_BYTES = 2**20
PIECE = 2**22  # bytes
_DAMAGE: tuple[Any, ...] = (  # isal's stubs call its error an instance
    tarfile.TarError,
    isal_zlib.error,
    EOFError,
    OSError,
    ValueError,
    LookupError,
    OverflowError,
    RecursionError,
)


class _Header(tarfile.TarInfo):
    """tarfile reads an extended header whole, however long it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:  # tarfile's hook for subclasses
        if self.size < 0 or (self.size > MAX_HEADER_BYTES and not self.isreg()):
            raise OverflowError
        return super()._proc_member(archive)  # type: ignore[misc]


@contextmanager
def open_archive(path: Path, progress: Progress) -> Iterator[tarfile.TarFile]:
    """An archive whose members are listed and known to be whole."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        if file.read(2) == b"\x1f\x8b":  # some browsers inflate a download and keep its name
            file = stack.enter_context(stack.enter_context(_inflated(path, progress)).open("rb"))
        with _reading(path):
            file.seek(0)
            archive = tarfile.TarFile(fileobj=file, tarinfo=_Header)
            for count, _ in enumerate(archive):
                if count > MAX_MEMBERS:
                    raise OverflowError
            file.seek(archive.offset)
            if file.read(tarfile.BLOCKSIZE).strip(b"\0"):  # tarfile stops at a bad header
                raise EOFError
        yield archive


def gdal_path(archive: tarfile.TarFile, name: str) -> str:
    member = archive.getmember(name)
    return f"/vsisubfile/{member.offset_data}_{member.size},{archive.name!s}"


@contextmanager
def _inflated(path: Path, progress: Progress) -> Iterator[Path]:
    """A temporary copy. The image is read twice, and inflating takes longer than writing."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="envirogauge-"))
            copy = Path(folder, "product.tar")
            with closing(_pieces(path, progress)) as pieces:
                _write(pieces, copy)
        except OSError as error:
            raise unwritable(tr("a temporary copy of {name}", name=path.name), error) from error
        yield copy


def _write(pieces: Iterable[bytes], path: Path) -> None:
    """Another thread writes each piece while the next is made."""
    with path.open("wb") as file, ThreadPoolExecutor(1) as writer:
        writing = writer.submit(file.write, b"")
        for piece in pieces:
            writing.result()
            writing = writer.submit(file.write, piece)
        writing.result()


def _pieces(path: Path, progress: Progress) -> Generator[bytes, None, None]:
    """The inflated content, whose checksum is compared at the end."""
    size, total = path.stat().st_size, 0
    with _reading(path), path.open("rb") as file, igzip.open(file) as content:
        while total <= MAX_BYTES and (piece := content.read(PIECE)):
            total += len(piece)
            progress.step(file.tell() / size)
            yield piece
    if total > MAX_BYTES:
        raise InputError(
            tr(
                "{name} holds more than {size:g} GB, so it is damaged or no GF-1 WFV product.",
                name=path.name,
                size=MAX_BYTES / 1e9,
            )
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            tr(
                "{name} is truncated or damaged, or is not a .tar.gz archive. Download or copy "
                "it again.",
                name=path.name,
            )
        ) from error
