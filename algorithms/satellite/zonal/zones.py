"""Areas and shares of a map by zone."""

import datetime
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ...i18n import tr
from ...rasters.grid import Grid
from ...tables.schema.name_fields import name_field
from ...vectors.reading import Layer, read_polygons
from ...vectors.writing import beside_input
from ..masks.cover import CLEAR, FLAGGED, HIDDEN, LAND, NODATA
from .cells import burn, dissolve, only_areas, valid_areas

MIN_OBSERVED = 50  # per cent of the water that must be observed for a verdict
_SUM, _LEAST, _MOST = range(LAND, LAND + 3)  # columns of the sums, after those of the covers
_NAME_FIELDS = ("zone", "name", "分区", "湖区")


@dataclass(frozen=True)
class Zones:
    """The rows of a summary: the user's zones, or else all the water, or else the whole scene."""

    frame: gpd.GeoDataFrame
    names: list[str]
    water: gpd.GeoSeries | None
    is_scene: bool = False
    is_given: bool = False

    @classmethod
    def of(cls, layer: Layer | None, water: gpd.GeoSeries | None, grid: Grid) -> "Zones":
        if layer is not None:
            frame = read_polygons(layer)
            return cls(frame, _names(frame), water, is_given=True)
        shape = grid.outline() if water is None else dissolve(water, grid)
        frame = gpd.GeoDataFrame(geometry=[shape], crs=grid.crs)
        return cls(frame, [tr("All water")], None, is_scene=water is None)


def _names(frame: gpd.GeoDataFrame) -> list[str]:
    """From a field that is called a name, else the first field of text, else the row numbers."""
    texts = frame.select_dtypes(exclude=["number", "bool", "datetime", "geometry"]).columns
    field = name_field(frame.columns, _NAME_FIELDS) or next(iter(texts), None)
    values = [None] * len(frame) if field is None else frame[field]
    return [str(k) if pd.isna(value) else str(value) for k, value in enumerate(values, 1)]


class ZoneAreas:
    """Adds up the cover of one grid by zone. Zones may overlap, and may leave the grid.

    `with_values` also gathers the statistics of a map's values. `with_total` also keeps the areas
    of all the water as one zone, in `total`.
    """

    def __init__(
        self, zones: Zones, grid: Grid, with_values: bool = False, with_total: bool = False
    ) -> None:
        shapes = valid_areas(zones.frame.geometry, grid.crs)
        if zones.water is not None:
            shapes = only_areas(shapely.intersection(shapes, dissolve(zones.water, grid)))
        self._zones, self._with_values = zones, with_values
        self._shapes = grid.in_cells(shapes)  # an empty one becomes None
        self._bounds = np.nan_to_num(shapely.bounds(self._shapes))
        self._row_areas = grid.cell_areas() / 1e6
        self._sums = self._nothing()
        if not zones.is_scene:
            beyond = shapely.difference(self._shapes, shapely.box(0, 0, grid.width, grid.height))
            self._sums[:, NODATA] = np.nan_to_num(shapely.area(beyond)) * self._row_areas.mean()
        self.total = self
        if with_total and zones.is_given:
            self.total = ZoneAreas(Zones.of(None, zones.water, grid), grid, with_values)

    def _nothing(self) -> np.ndarray:
        """For each zone, its km² of each cover, and the sum, least and most of its values."""
        sums = np.zeros((len(self._shapes), _MOST + 1))
        sums[:, [_LEAST, _MOST]] = np.nan
        return sums

    def count(self, window: Window, cover: np.ndarray, values: np.ndarray | None) -> Any:
        """A block's part of the sums, to pass to `add`. Safe on any thread."""
        (top, bottom), (left, right) = window.toranges()
        starts = np.maximum(np.floor(self._bounds[:, :2]), (left, top)).astype(int)
        ends = np.minimum(np.ceil(self._bounds[:, 2:]), (right, bottom)).astype(int)
        sums = self._nothing()
        for k in np.flatnonzero((starts < ends).all(axis=1)):
            (x0, y0), (x1, y1) = starts[k], ends[k]
            cells, row_areas = (
                np.s_[y0 - top : y1 - top, x0 - left : x1 - left],
                self._row_areas[y0:y1],
            )
            if self._zones.is_scene:  # a scene's own empty margin is not water that was missed
                inside = cover[cells] != NODATA
            else:
                inside = burn(self._shapes[k], Window(x0, y0, x1 - x0, y1 - y0))
            part = np.where(inside, cover[cells], np.uint8(LAND))
            for code in range(LAND):
                found = part == code
                if found.any():
                    sums[k, code] = found.sum(1, np.int32) @ row_areas
            if self._with_values and values is not None and sums[k, CLEAR]:
                known, there = part == CLEAR, values[cells]
                sums[k, _SUM] = there.sum(1, float, where=known) @ row_areas
                sums[k, _LEAST] = there.min(where=known, initial=np.inf)
                sums[k, _MOST] = there.max(where=known, initial=-np.inf)
        return sums, None if self.total is self else self.total.count(window, cover, values)

    def add(self, counted: Any) -> None:
        sums, of_total = counted
        self._sums[:, :_LEAST] += sums[:, :_LEAST]
        self._sums[:, _LEAST] = np.fmin(self._sums[:, _LEAST], sums[:, _LEAST])
        self._sums[:, _MOST] = np.fmax(self._sums[:, _MOST], sums[:, _MOST])
        if of_total:
            self.total.add(of_total)

    def shares(self, prefix: str) -> pd.DataFrame:
        """Each zone's water, its observed part, and the flagged part under `prefix`."""
        table, flagged = self._observed(), self._sums[:, FLAGGED]
        observed = self._sums[:, CLEAR] + flagged
        table[f"{prefix}_km2"] = np.where(observed > 0, flagged, np.nan)
        with np.errstate(invalid="ignore"):
            table[f"{prefix}_pct"] = 100 * flagged / observed
        return table.round(6)

    def statistics(self) -> pd.DataFrame:
        """Each zone's water, its observed part, and the mean, least and most of its values."""
        sums = self._sums
        with np.errstate(invalid="ignore"):
            mean = sums[:, _SUM] / sums[:, CLEAR]
        return self._observed().round(6).assign(mean=mean, min=sums[:, _LEAST], max=sums[:, _MOST])

    def _observed(self) -> pd.DataFrame:
        water, observed = self._sums[:, :LAND].sum(1), self._sums[:, [CLEAR, FLAGGED]].sum(1)
        with np.errstate(invalid="ignore"):
            share = np.nan_to_num(100 * observed / water)
        return pd.DataFrame({"water_km2": water, "obs_km2": observed, "obs_pct": share})

    def summary(self, results: pd.DataFrame, date: datetime.date | None) -> gpd.GeoDataFrame:
        """The zones, with their names, the date, these results and what was hidden."""
        results.insert(0, "date", np.full(len(results), date, "datetime64[ms]"))
        results.insert(0, "zone", self._zones.names)
        for code, (field, _, _) in HIDDEN.items():
            results[field] = self._sums[:, code].round(6)
        rows = self._zones.frame.drop(columns="zone", errors="ignore")  # ours repeats it
        return beside_input(rows.reset_index(drop=True), results)
