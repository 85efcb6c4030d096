"""A whole archive to a map for each date, a frequency map and a time series by zone."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from ..errors import InputError
from ..files import unwritable
from ..i18n import language, listing, sentences, tr
from ..learning.evaluation import Evaluation
from ..progress import SILENT, Progress
from ..rasters.cache import small_cache
from ..results import Result, public
from ..vectors.reading import Layer, read_polygons
from .archives.cluster import on_cluster
from .archives.listing import Scenes, list_scenes
from .archives.mosaic import Mosaic, common_grid, grid_of, write_frequency
from .archives.scene_task import (
    CoverSettings,
    SceneCover,
    SceneTask,
    digest,
    process_scene,
    tags_if_complete,
)
from .archives.scenes import cancel_only, cropped, each_note_once, for_each_scene, left_out
from .gf1.prepare import DEFAULT_OPTIONS, Options
from .maps.concentration import ConcentrationMethod
from .maps.method import MapMethod, ModelMethod
from .maps.pollution import PollutionMethod
from .maps.scum import ScumMethod, needs_water
from .maps.writing import date_tags, write_map
from .model import BandModel, PollutionModel, RetrievalModel, load_band_model
from .sensors.layout import SURFACE
from .zonal.cells import read_water
from .zonal.zones import ZoneAreas, Zones

if TYPE_CHECKING:
    from ..reports.page import Report

COVERS = ".scenes"  # in the output folder: what lets a run resume
_MAP_NAME = re.compile(r"[a-z_\d]+_\d{4}-\d\d-\d\d\.tif")


@dataclass(frozen=True)
class SceneOutcome:
    """What became of one scene: either `result` or `failure` is None."""

    scene: Path
    result: SceneCover | None = None
    failure: str | None = None
    reused: bool = False


@dataclass(frozen=True, repr=False)
class SceneMonitoring(Result):
    """What `monitor_scenes` returns.

    Attributes
    ----------
    outcomes : list of SceneOutcome
        What became of each scene.
    maps : dict
        The map of each date.
    summary : GeoDataFrame or None
        A row for each date and zone, in that order. The report needs it.
    method : MapMethod
        What was mapped: pollution, a concentration or scum.
    evaluation : Evaluation or None
        Of the model, if there was one.
    cautions : list of str
        The warnings that hold for the whole run.
    scene_notes : list of str
        What was assumed about the scenes that were used, or found in them.
    """

    outcomes: list[SceneOutcome]
    maps: dict[datetime.date, Path]
    summary: gpd.GeoDataFrame | None
    method: MapMethod
    evaluation: Evaluation | None
    cautions: list[str]
    scene_notes: list[str]

    def report(self) -> "Report":
        from .reports.monitoring import monitoring_report

        return monitoring_report(self)


@public("frequency", SCENE_FOLDER="scenes", OUTPUT="folder")
@small_cache()
def monitor_scenes(
    scenes: Scenes,
    model: BandModel | str | Path | None,
    folder: str | Path,
    *,
    frequency: str | Path | None = None,
    water: Layer | None = None,
    zones: Layer | None = None,
    mask_water: bool = True,
    ndvi_threshold: float = 0.2,
    shore_cells: int = 2,
    preparation: Options = DEFAULT_OPTIONS,
    scheduler: str | None = None,
    summarize: bool = True,
    progress: Progress = SILENT,
) -> SceneMonitoring:
    """Turn an archive of scenes into a map for each date: of pollution, a concentration or scum.

    Scenes that an earlier run finished are kept, unless they, the model or the settings changed.

    Parameters
    ----------
    scenes : path or iterable of paths
        GF-1, Sentinel-2 or Landsat products, prepared scenes, or folders of them.
    model : model, path or None
        From `train_elm` or `train_retrieval`. With None, algal scum is mapped.
    folder : path
        Receives a map for each date, such as polluted_2021-05-01.tif, scum_… or chla_….
    frequency : path, optional
        A GeoTIFF of the per cent of dates on which each cell was polluted or had scum, or of its
        mean concentration; and of the number of those dates.
    water, zones, mask_water, summarize
        As for `classify_scene`.
    ndvi_threshold, shore_cells
        As for `bloom_extent`.
    preparation : Options
        For raw products, which are prepared at the model's level.
    scheduler : str, optional
        The address of a Dask cluster whose workers see the same files.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    SceneMonitoring

    Raises
    ------
    InputError
        If no scene can be used, or the cluster cannot do the work.
    """
    folder, method = Path(folder).resolve(), _method(model, ndvi_threshold, shore_cells)
    level, evaluation = SURFACE, None
    if isinstance(method, ModelMethod):
        level, evaluation = method.model.level or SURFACE, method.model.evaluation
        method.model.log(progress)
    elif water is None:
        raise needs_water()
    polygons, zones = read_water(water), None if zones is None else read_polygons(zones)
    area = zones.geometry if polygons is None and zones is not None else polygons
    options = cropped(replace(preparation, level=level), area)
    paths = list_scenes(scenes, skip=lambda path: path.parent == folder and _is_map(path))
    settings = CoverSettings(method, polygons, mask_water, options)
    address = (scheduler or "").strip()
    outcomes = _process(paths, settings, folder / COVERS, address, progress.part(0, 0.8))

    by_date: dict[datetime.date, list[SceneCover]] = defaultdict(list)
    for result in sorted(filter(None, (o.result for o in outcomes)), key=lambda r: r.date):
        by_date[result.date].append(result)
    covers = [[result.cover for result in results] for results in by_date.values()]
    grids = [grid_of(cover) for of_date in covers for cover in of_date]
    parts = Zones.of(zones, polygons, common_grid(grids)) if summarize else None
    maps = {date: folder / f"{method.prefix}_{date}.tif" for date in by_date}

    def map_date(date: datetime.date) -> pd.DataFrame | None:
        return _map_date(by_date[date], method, maps[date], parts, cancel_only(progress))

    tables = list(for_each_scene(map_date, maps, progress.part(0.8, 0.9)))
    if frequency:
        name = method.prefix + ("_mean" if method.MAPS_VALUES else "_pct")
        write_frequency(covers, frequency, area, name, progress.part(0.9, 1))
    summary = pd.concat(tables, ignore_index=True) if parts else None
    cautions = method.run_warnings(water is None and mask_water, list(maps))
    cautions += _leftovers(folder, method.prefix, set(maps.values()))
    notes = each_note_once((o.scene, o.result.notes) for o in outcomes if o.result)
    for warning in notes + cautions:
        progress.warn(warning)
    return SceneMonitoring(outcomes, maps, summary, method, evaluation, cautions, notes)


def _method(model: BandModel | str | Path | None, threshold: float, shore: int) -> MapMethod:
    loaded = None if model is None else load_band_model(model)
    if isinstance(loaded, RetrievalModel):
        return ConcentrationMethod(loaded)
    if isinstance(loaded, PollutionModel):
        return PollutionMethod(loaded)
    return ScumMethod(threshold, shore)


def _process(
    paths: list[Path],
    settings: CoverSettings,
    folder: Path,
    address: str,
    progress: Progress,
) -> list[SceneOutcome]:
    outcomes, tasks = {}, []
    for path in paths:
        progress.check()
        cover = folder / f"{digest(str(path))}.cover.tif"
        task = SceneTask(path, cover, settings.fingerprint(path), settings, language())
        result = task.finished()
        if result:
            outcomes[path] = SceneOutcome(path, result, reused=True)
        else:
            tasks.append(task)
    progress.info(
        tr("Scenes: {count}. Already finished: {done}.", count=len(paths), done=len(outcomes))
    )
    if tasks and address:
        ended = on_cluster(address, tasks, folder, progress)
    else:
        ended = for_each_scene(lambda t: (t, process_scene(t, cancel_only(progress))), tasks)
    with _new_folder(folder), closing(ended):
        for task, reason in ended:
            outcomes[task.scene] = _outcome(task, reason, progress)
            progress.step(len(outcomes) / len(paths))
    if not any(outcome.result for outcome in outcomes.values()):
        reasons = each_note_once((path, [str(outcomes[path].failure)]) for path in paths)
        raise InputError(sentences(tr("None of the scenes could be processed."), *reasons[:3]))
    return [outcomes[path] for path in paths]


@contextmanager
def _new_folder(folder: Path) -> Iterator[None]:
    """Make the folder, and remove it again if it stays empty."""
    new = [path for path in (folder, folder.parent) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder.parent, error) from error
    try:
        yield
    finally:
        with suppress(OSError):
            for path in new:
                path.rmdir()


def _outcome(task: SceneTask, reason: str | None, progress: Progress) -> SceneOutcome:
    name = task.scene.name
    result = None if reason else task.finished()
    if result:
        progress.info(tr("Finished {name}.", name=name))
        return SceneOutcome(task.scene, result)
    reason = reason or tr("Its result did not reach the output folder.")
    progress.warn(left_out(name, reason))
    return SceneOutcome(task.scene, failure=reason)


def _map_date(
    results: list[SceneCover],
    method: MapMethod,
    path: Path,
    zones: Zones | None,
    progress: Progress,
) -> pd.DataFrame | None:
    """Write a date's map unless it is current, and return its rows of the summary."""
    date, fingerprint = results[0].date, digest([result.fingerprint for result in results])
    output = None if tags_if_complete(path).get("FINGERPRINT") == fingerprint else path
    mosaic = Mosaic([result.cover for result in results])
    areas = ZoneAreas(zones, mosaic.grid, method.MAPS_VALUES) if zones else None
    if output or areas:
        tags = date_tags(date) | {"FINGERPRINT": fingerprint}
        outputs = (None, output) if method.MAPS_VALUES else (output, None)
        write_map(mosaic.read, mosaic.grid, outputs, method.prefix, tags, progress, areas)
    return method.summary(areas, date) if areas else None


def _is_map(path: Path) -> bool:
    """Whether a run wrote this file, which is then no scene."""
    return bool(_MAP_NAME.fullmatch(path.name)) and (
        path.name.startswith("polluted_") or "FINGERPRINT" in tags_if_complete(path)
    )


def _leftovers(folder: Path, prefix: str, current: set[Path]) -> list[str]:
    """Maps of other dates are never deleted, but must not pass for this run's."""
    names = sorted(p.name for p in set(folder.glob(f"{prefix}_*")) - current if _is_map(p))
    if not names:
        return []
    caution = tr(
        "The folder also holds maps from earlier runs, which this run did not check or use: "
        "{names}.",
        names=listing(names),
    )
    return [caution]
