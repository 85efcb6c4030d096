"""Windows of pixels at stations over many scenes, labelled from the stations' records."""

import math
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window, union

from ..errors import InputError
from ..i18n import mark, sentences, tr
from ..limits import require_memory
from ..progress import SILENT, Progress
from ..rasters.cache import small_cache
from ..rasters.grid import Grid
from ..results import Result, public
from ..standards.scale import GOOD
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.table import Table
from ..tables.water_body import UNSTATED, WaterBodies
from ..vectors.reading import Layer
from ..vectors.writing import beside_input
from .archives.listing import Scenes, list_scenes
from .archives.scenes import (
    cancel_only,
    cropped,
    date_of,
    each_note_once,
    failure_reason,
    for_each_scene,
    left_out,
    open_scene,
)
from .extents import NoOverlapError
from .gf1.prepare import DEFAULT_OPTIONS, Options
from .gf1.product import is_product, named_date
from .masks.cover import CLEAR, CLOUD, LAND, MASKED, NODATA, SHADOW
from .masks.water import WaterMask
from .matchups.records import StationRecords, read_stations
from .sensors.catalog import BANDS, WAVELENGTHS
from .zonal.cells import read_water

if TYPE_CHECKING:
    from ..reports.page import Report


class PairStatus(Enum):
    """What became of a station in a scene."""

    USED = mark("Used")
    CLOUD = mark("Cloud")
    SHADOW = mark("Cloud shadow")
    MASKED = mark("Your mask")
    LAND = mark("No water in the window")
    NODATA = mark("No data in the window")
    OUTSIDE = mark("Outside the scene")
    NO_RECORD = mark("No record near the date")
    REPEATED = mark("Taken from another scene of that date")
    UNREADABLE = mark("The scene could not be used")


_EMPTY_WINDOWS = {
    NODATA: PairStatus.NODATA,
    CLOUD: PairStatus.CLOUD,
    SHADOW: PairStatus.SHADOW,
    MASKED: PairStatus.MASKED,
    LAND: PairStatus.LAND,
}


@dataclass
class _SceneSample:
    """What one scene gave: a status for each station, and the pixels of those that were used."""

    statuses: list[PairStatus]
    pixels: pd.DataFrame | None = None
    date: pd.Timestamp | None = None
    level: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class BandExtraction(Result):
    """What `extract_bands` returns.

    Attributes
    ----------
    pixels : GeoDataFrame
        A point for each pixel, with its bands, its grade and the matched record's columns.
    pairs : DataFrame
        The scene, date, station, status and number of pixels of every scene and station.
    scene_notes : list of str
        What was assumed about the scenes, and why any could not be used.
    tables : list of Table
        The stations and the records, as they were read.
    """

    pixels: gpd.GeoDataFrame
    pairs: pd.DataFrame
    scene_notes: list[str]
    tables: list[Table]

    def report(self) -> "Report":
        from .reports.extraction import extraction_report

        return extraction_report(self)


@public(
    SCENE_FOLDER="scenes", WATER_BODY="water_bodies.lake", WATER_BODY_FIELD="water_bodies.field"
)
@small_cache()
def extract_bands(
    scenes: Scenes,
    stations: TableSource,
    records: TableSource | None = None,
    *,
    window: int | tuple[int, int] = (10, 10),
    max_days: int = 1,
    water: Layer | None = None,
    water_bodies: WaterBodies = UNSTATED,
    preparation: Options = DEFAULT_OPTIONS,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BandExtraction:
    """Collect the clear water pixels around stations, with the records of the scenes' dates.

    Parameters
    ----------
    scenes : path or iterable of paths
        GF-1, Sentinel-2 or Landsat products, prepared scenes, or folders of them.
    stations : path, DataFrame or Table
        Points, or a table with coordinates. It may hold the records too.
    records : path, DataFrame or Table, optional
        Rows of station and date, with a grade, the indicators to grade, or other measurements.
    window : int or tuple of int
        The width and height around each station, in pixels. One number gives a square.
    max_days : int
        A pixel takes its station's nearest record within this many days.
    water : path or GeoDataFrame, optional
        Outlines of the water. Without them, water is told by its spectrum.
    water_bodies : WaterBodies
        Which stations are lakes, for grading total phosphorus.
    preparation : Options
        For raw products, which are prepared around the stations only.
    options : ReadOptions
        Answers to the table reader's questions.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    BandExtraction

    Raises
    ------
    InputError
        If the stations have no locations, or no pixel could be extracted.
    """
    window = (window, window) if isinstance(window, int) else window
    paths, polygons = list_scenes(scenes), read_water(water)
    sites = read_stations(stations, records, water_bodies, options, progress.part(0, 0.05))
    size = len(paths) * len(sites.names) * math.prod(window) * 100
    require_memory(size, tr("Extract smaller windows or fewer scenes."))
    preparation = cropped(preparation, sites.points)

    def sample(path: Path) -> _SceneSample:
        # Unpacking is most of the work, and with monthly samples most scenes match none.
        day = pd.Timestamp(named_date(path) if is_product(path) else None)
        if pd.notna(day) and sites.nearest(day, max_days + 1).empty:
            return _SceneSample([PairStatus.NO_RECORD] * len(sites.names), date=day)
        try:
            with open_scene(path, preparation, cancel_only(progress)) as scene:
                mask = WaterMask(scene, polygons)
                return _sample_scene(mask, sites, window, max_days, cancel_only(progress))
        except NoOverlapError:
            return _SceneSample([PairStatus.OUTSIDE] * len(sites.names))
        except Exception as error:
            note = left_out(path.name, failure_reason(error))
            return _SceneSample([PairStatus.UNREADABLE] * len(sites.names), notes=[note])

    samples = list(for_each_scene(sample, paths, progress.part(0.05, 0.95)))
    frames, pairs = _one_window_a_day(paths, samples, sites.names)
    notes = each_note_once(zip(paths, (found.notes for found in samples), strict=True))
    if not frames:
        raise InputError(
            sentences(tr("No pixels could be extracted."), count_pairs(pairs), *notes[:3])
        )
    pixels = _points(pd.concat(frames, ignore_index=True), sites)
    if pixels.level.nunique() > 1:
        notes.append(
            tr("Surface and top-of-atmosphere scenes are mixed. A model can learn from only one.")
        )
    for note in notes:
        progress.warn(note)
    progress.step(1, count_pairs(pairs))
    return BandExtraction(pixels, pairs, notes, sites.tables)


def _one_window_a_day(
    paths: list[Path], samples: list[_SceneSample], stations: list[str]
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """Each scene's pixels of the stations that no earlier scene of its day shows, and the pairs."""
    taken: set[object] = set()
    frames, pairs = [], []
    for path, found in zip(paths, samples, strict=True):
        day, counts = path if pd.isna(found.date) else found.date, {}
        if (rows := found.pixels) is not None:
            new = [site for site in rows.site.unique() if (site, day, found.level) not in taken]
            taken.update((site, day, found.level) for site in new)
            frames.append(rows[rows.site.isin(new)].assign(scene=path.name))
            counts = frames[-1].site.value_counts().to_dict()
        for site, status in enumerate(found.statuses):
            if status is PairStatus.USED and site not in counts:
                status = PairStatus.REPEATED
            pairs.append((path.name, found.date, stations[site], status, counts.get(site, 0)))
    return frames, pd.DataFrame(pairs, columns=["scene", "date", "station", "status", "pixels"])


def count_pairs(pairs: pd.DataFrame) -> str:
    counts = [
        tr("{status} ({count:,})", status=tr(status.value), count=count)
        for status, count in pairs.status.value_counts().items()
    ]
    return tr("Pairs of station and scene: {counts}.", counts=tr("; ").join(counts))


def _sample_scene(
    mask: WaterMask, sites: StationRecords, size: tuple[int, int], max_days: int, progress: Progress
) -> _SceneSample:
    scene = mask.scene
    date = pd.Timestamp(scene.date if sites.days is None else date_of(scene))
    found = _SceneSample([], None, date, scene.level, scene.notes)
    records, windows = sites.nearest(date, max_days), []
    points = scene.grid.in_cells(sites.points.to_crs(scene.grid.crs).to_numpy())
    places = zip(shapely.get_x(points), shapely.get_y(points), strict=True)
    around = [_window(scene.grid, *place, *size) for place in places]
    wanted = [window for site, window in enumerate(around) if window and site in records.index]
    if wanted:
        mask.survey(progress, union(*wanted))
    for site, window in enumerate(around):
        progress.check()
        if window is None:
            found.statuses.append(PairStatus.OUTSIDE)
            continue
        if site not in records.index:
            found.statuses.append(PairStatus.NO_RECORD)
            continue
        bands, cover = mask.read(window, scene.names)
        if bands is None or not (cover == CLEAR).any():
            found.statuses.append(_EMPTY_WINDOWS[int(np.bincount(cover.ravel()).argmax())])
            continue
        found.statuses.append(PairStatus.USED)
        rows, columns = np.nonzero(cover == CLEAR)
        x, y = scene.grid.on_map(window.col_off + columns + 0.5, window.row_off + rows + 0.5).T
        windows.append(np.array([np.full(len(x), site), x, y, *bands[:, rows, columns]], float))
    if windows:
        pixels = pd.DataFrame(np.hstack(windows).T, columns=["site", "x", "y", *scene.names])
        pixels = (
            pixels.round(dict.fromkeys(scene.names, 7)).astype({"site": int}).join(records, "site")
        )
        found.pixels = pixels.assign(date=date, level=scene.level, crs=scene.grid.crs)
    return found


def _window(grid: Grid, column: float, row: float, width: int, height: int) -> Window | None:
    """The cells nearest to a point, cut at the grid's edge; None if the point is off the grid."""
    if not (0 <= column < grid.width and 0 <= row < grid.height):
        return None
    # Rounded, or reprojection's last digits would decide for a point at a cell's centre.
    left, top = (math.floor(round(v + 0.5, 4)) for v in (column - width / 2, row - height / 2))
    rows = max(top, 0), min(top + height, grid.height)
    return Window.from_slices(rows, (max(left, 0), min(left + width, grid.width)))


def _points(rows: pd.DataFrame, sites: StationRecords) -> gpd.GeoDataFrame:
    """Our columns and then the records' own, in the CRS of the first scene."""
    crs = rows.crs[0]
    points = pd.concat(
        gpd.GeoSeries.from_xy(part.x, part.y, crs=own).to_crs(crs)
        for own, part in rows.groupby("crs")
    )
    grades = rows.grade.astype("Int32")
    rows["station"] = np.array(sites.names, object)[rows.site]
    ours = rows[["station", "date", "level", *BANDS]].assign(
        grade=grades,
        polluted=(grades > GOOD).astype("Int32"),
        days_off=rows.days_off.astype("Int32"),
        scene=rows.scene,
        **{name: rows[name] for name in WAVELENGTHS if name in rows and name not in BANDS},
    )
    joined = beside_input(sites.attributes.iloc[rows.row.astype(int)].reset_index(drop=True), ours)
    order = [*ours.columns, *(name for name in joined.columns if name not in ours.columns)]
    return gpd.GeoDataFrame(joined[order], geometry=points.sort_index())
