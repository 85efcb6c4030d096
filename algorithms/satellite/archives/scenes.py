"""Opening scenes of any kind, and taking many in turn."""

import datetime
import tempfile
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import geopandas as gpd

from ...errors import CancelledError, InputError, WriteError
from ...files import unwritable
from ...i18n import tr
from ...notes import after_names, names_by_note
from ...progress import SILENT, Progress
from ...rasters.reading import RasterLike
from ...sources import Extent, RasterSource
from ...threads import thread_count
from ..gf1.prepare import Options, prepare_gf1
from ..gf1.product import is_product
from ..scene import Scene, path_of
from ..sensors.deliveries import Delivery
from ..sensors.stacks import Declared

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each scene uses every core on its blocks. A second covers the first's unpacking and waiting.
SCENES_AT_ONCE = 2
MARGIN_DEGREES = 0.05  # which holds most clouds that shade the water


def cropped(options: Options, shapes: gpd.GeoSeries | None) -> Options:
    """Options that prepare only the surroundings of some shapes, which is far quicker."""
    if shapes is None or options.extent is not None:
        return options
    west, south, east, north = map(float, shapes.to_crs(4326).total_bounds)
    margin = MARGIN_DEGREES
    bounds = west - margin, south - margin, east + margin, north + margin
    return replace(options, extent=Extent(bounds, "EPSG:4326"))


@contextmanager
def open_scene(path: Path, options: Options, progress: Progress) -> Iterator[Scene]:
    """Products are cut to the extent. A raw one is prepared into a temporary file."""
    if not is_product(path):
        with Scene(path, options.extent if Delivery.around(path) else None) as scene:
            yield scene
        return
    try:
        scratch = tempfile.TemporaryDirectory(prefix="envirogauge-")
    except OSError as error:
        raise unwritable(path.name, error) from error
    with scratch as folder:
        target = Path(folder) / "prepared.tif"
        prepared = prepare_gf1(path, target, options, progress)
        with Scene(RasterSource(str(target), path.name)) as scene:
            scene.notes = list(dict.fromkeys([*prepared.warnings, *scene.notes]))
            yield scene


def open_prepared(
    source: RasterLike, extent: Extent | None = None, declared: Declared | None = None
) -> Scene:
    path = path_of(source)
    if is_product(path):
        raise InputError(
            tr("{name} is a raw product. Run Prepare GF-1 scene on it first.", name=path.name)
        )
    return Scene(source, extent, declared)


def date_of(scene: Scene) -> datetime.date:
    if scene.date is None:
        raise InputError(
            tr(
                "{name} does not state its date. Put the date in the file's name, as in "
                "lake_20210501.tif.",
                name=scene.name,
            )
        )
    return scene.date


def cancel_only(progress: Progress) -> Progress:
    """For work on one scene among several: it can be cancelled, and says nothing."""
    return Progress(is_cancelled=progress.is_cancelled)


def failure_reason(error: Exception) -> str:
    """Why a scene failed. Its own faults must not stop the others, but a full disk does."""
    if isinstance(error, CancelledError | WriteError):
        raise error
    if isinstance(error, InputError):
        return error.message
    return tr("The scene could not be processed: {cause}", cause=f"{type(error).__name__} {error}")


def left_out(name: str, reason: str) -> str:
    return tr("{name} was left out. {reason}", name=name, reason=reason)


def count_left_out(failed: int, count: int) -> str:
    return tr(
        "{failed} of {count} {count:scene|scenes} {failed:was|were} left out.",
        failed=failed,
        count=count,
    )


def each_note_once(notes: Iterable[tuple[Path, Iterable[str]]]) -> list[str]:
    """The notes of many scenes, each after the names of its scenes unless it holds them."""
    names = names_by_note((scene.name, own) for scene, own in notes)
    return [note if about[0] in note else after_names(about, note) for note, about in names.items()]


def for_each_scene(
    work: Callable[[Item], Result], items: Collection[Item], progress: Progress = SILENT
) -> Generator[Result, None, None]:
    """`work` for each scene, in order."""
    pool = ThreadPoolExecutor(min(SCENES_AT_ONCE, thread_count()))
    try:
        for done, result in enumerate(pool.map(work, items), 1):
            yield result
            progress.step(done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
