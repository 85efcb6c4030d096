"""One scene through one method: its maps, its summary, and small copies for a report."""

import datetime
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
from rasterio.windows import Window

from ...progress import Progress
from ...rasters.grid import Grid
from ...rasters.reading import RasterLike
from ...results import Result
from ...vectors.reading import Layer
from ..archives.scenes import open_prepared
from ..masks.overview import Overview
from ..masks.own import MaskSource
from ..masks.water import WaterMask
from ..zonal.cells import read_water, widened
from ..zonal.zones import ZoneAreas, Zones
from .method import Block, MapMethod, ModelMethod
from .writing import Outputs, date_tags, write_map

PREVIEW_CELLS = 600_000


@dataclass(frozen=True)
class Preview:
    """Thinned copies of the water's surroundings."""

    grid: Grid
    level: str
    bands: Overview | None  # None if land and cloud were not masked
    map: Overview  # the cover, and the values
    values_name: str

    @property
    def codes(self) -> list[float]:
        """The covers that occur."""
        return list(np.unique(self.map.values[0]))


@dataclass(frozen=True, repr=False)
class SceneMap(Result):
    """The map of one scene.

    Attributes
    ----------
    name : str
        Of the scene.
    date : datetime.date or None
        Of the scene.
    summary, total : GeoDataFrame or None
        A row for each zone, and one for all the water, unless no summary was wanted.
    caption : str
        The method and its accuracy in a line.
    preview : Preview
        For the report's pictures.
    """

    name: str
    date: datetime.date | None
    summary: gpd.GeoDataFrame | None
    total: gpd.GeoDataFrame | None
    caption: str
    preview: Preview


def map_scene(
    source: RasterLike,
    method: MapMethod,
    outputs: Outputs,
    water: Layer | None,
    zones: Layer | None,
    own_mask: MaskSource | None,
    mask_water: bool,
    summarize: bool,
    progress: Progress,
) -> SceneMap:
    if isinstance(method, ModelMethod):
        method.model.log(progress)
    polygons = read_water(water)
    with open_prepared(source) as scene:
        method.check(scene)
        grid, date, name = scene.grid, scene.date, method.values_name(scene)
        mask = WaterMask(scene, polygons, mask_water, own_mask)
        mask.require_water()
        parts = Zones.of(zones, polygons, grid) if summarize else None
        areas = ZoneAreas(parts, grid, method.MAPS_VALUES, with_total=True) if parts else None
        margin = max(mask.window.width, mask.window.height) // 25
        small = Overview(widened(mask.window, margin, grid.shape), PREVIEW_CELLS, 2, "f4", np.nan)

        def map_block(window: Window) -> Block:
            block = method.map_block(mask, window)
            small.add(window, block.cover[None], slice(1))
            if block.values is not None:
                small.add(window, block.values[None], slice(1, 2))
            return block

        remaining = mask.survey(progress)
        totals = write_map(map_block, grid, outputs, name, date_tags(date), remaining, areas)
    of_run = method.run_warnings(water is None and mask_water, [date] if date else [])
    for note in [*scene.notes, *method.scene_warnings(totals, mask), *of_run]:
        progress.warn(note)
    summary = method.summary(areas, date) if areas else None
    total = method.summary(areas.total, date) if areas else None
    preview = Preview(grid, scene.level, mask.overview, small, name)
    return SceneMap(scene.name, date, summary, total, method.caption, preview)
