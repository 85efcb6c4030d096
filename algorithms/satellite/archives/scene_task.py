"""The work on one scene of an archive. A thread and a Dask worker run the same function.

Its result is a raster of cover codes, and perhaps of concentrations, whose tags say what it was
made from. The file appears only when complete, so a run resumes by looking at what is there.
"""

import datetime
import hashlib
import json
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
from rasterio.windows import Window

from ...errors import InputError
from ...progress import SILENT, Progress
from ...rasters.cache import small_cache
from ...rasters.reading import Raster
from ...rasters.writing import create_raster
from ...threads import in_threads
from ..gf1.prepare import Options
from ..gf1.product import is_product
from ..maps.method import Block, MapMethod, Totals
from ..maps.writing import date_tags
from ..masks.water import WaterMask
from ..scene import path_of
from ..sensors.deliveries import Delivery
from ..zonal.cells import blocks, widened
from .mosaic import as_layers
from .scenes import date_of, failure_reason, open_scene

# Raise this when a change of ours gives other cover from the same inputs.
REVISION = 3
# Files beside a scene that hold part of it. Styles and statistics, which viewing adds, do not.
_COMPANIONS = (".tif", ".tiff", ".xml", ".rpb", ".RPB", ".hdr", ".tfw", ".prj")


@dataclass(frozen=True)
class CoverSettings:
    """Everything that decides a scene's cover, other than the scene."""

    method: MapMethod
    water: gpd.GeoSeries | None
    mask_water: bool
    preparation: Options

    def fingerprint(self, scene: Path) -> str:
        parts: list[object] = [REVISION, self.mask_water, *self.method.fingerprint()]
        if self.water is not None:
            parts += [self.water.crs.to_wkt(), *self.water.to_wkb()]
        files = [scene, *(scene.with_suffix(ending) for ending in _COMPANIONS)]
        delivery = Delivery.around(scene)
        if delivery:
            parts.append(self.preparation.extent)
            files = delivery.files() if scene.exists() else []
        elif is_product(scene):
            dem = self.preparation.dem
            parts.append(self.preparation)
            files += [path_of(dem)] if dem else []
        stats = {file.name: file.stat() for file in files if file.is_file()}
        parts += sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items())
        return digest(parts)


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class SceneCover:
    cover: Path
    fingerprint: str
    date: datetime.date
    notes: list[str]


@dataclass(frozen=True)
class SceneTask:
    scene: Path
    cover: Path  # where the result goes
    fingerprint: str
    settings: CoverSettings
    language: str  # for a worker

    def finished(self) -> SceneCover | None:
        """The result, if a whole one is there from these very inputs."""
        tags = tags_if_complete(self.cover)
        if tags.get("FINGERPRINT") != self.fingerprint:
            return None
        date = datetime.date.fromisoformat(tags["ACQUISITION_DATE"])
        return SceneCover(self.cover, self.fingerprint, date, json.loads(tags["NOTES"]))


def tags_if_complete(path: Path) -> dict[str, str]:
    """A raster's tags; none if it is missing, or was cut short as by a power failure."""
    if path.is_file():
        with suppress(InputError), Raster(path) as raster:
            raster.read(Window(raster.grid.width - 1, raster.grid.height - 1, 1, 1))
            return dict(raster.dataset.tags())
    return {}


def process_scene(task: SceneTask, progress: Progress = SILENT) -> str | None:
    """Prepare a scene if it is raw, map it and write its cover; or return why not."""
    try:
        _write_cover(task, progress)
    except Exception as error:
        return failure_reason(error)
    return None


@small_cache()
def _write_cover(task: SceneTask, progress: Progress) -> None:
    settings, method, totals = task.settings, task.settings.method, Totals()
    with open_scene(task.scene, settings.preparation, progress) as scene:
        date = date_of(scene)
        method.check(scene)
        mask = WaterMask(scene, settings.water, settings.mask_water)
        mask.require_water()
        progress = mask.survey(progress)
        # A product was cut with wide surroundings, for its clouds. The map needs only the water.
        is_cut = is_product(task.scene) or Delivery.around(task.scene)
        area = widened(mask.window, 1, scene.grid.shape) if is_cut else scene.grid.window
        grid = scene.grid.part(area)
        windows = blocks(grid)

        def map_block(part: Window) -> Block:
            corner = area.col_off + part.col_off, area.row_off + part.row_off
            return method.map_block(mask, Window(*corner, part.width, part.height))

        dtype, count = ("float32", 2) if method.MAPS_VALUES else ("uint8", 1)
        with (
            create_raster(task.cover, grid, dtype, None, count, interleave="band") as dataset,
            closing(in_threads(map_block, windows, progress)) as results,
        ):
            for window, block in zip(windows, results, strict=True):
                dataset.write(as_layers(block, method.MAPS_VALUES), window=window)
                totals.add(block)
            notes = json.dumps([*scene.notes, *method.scene_warnings(totals, mask)])
            dataset.update_tags(FINGERPRINT=task.fingerprint, NOTES=notes, **date_tags(date))
