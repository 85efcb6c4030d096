"""Algal scum by NDVI, its index, and the grade of a bloom by its share of the water."""

import datetime
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import tr
from ...standards.blooms import area_grade, bloom_grade_label
from ..masks.cover import CLEAR, DOUBTFUL, FLAGGED, LAND, observed
from ..masks.growing import SQUARE, grown
from ..masks.spectra import as_surface
from ..masks.water import WaterMask
from ..scene import Scene
from ..zonal.cells import widened
from ..zonal.zones import MIN_OBSERVED, ZoneAreas
from .method import Block, MapMethod

# Dark water has a high NDVI by noise alone. Floating algae are brighter than this in infrared.
SCUM_NIR = 0.05
# A rock, a boat or a glint is up to two cells across, and blurs into the cells around it.
MIN_PATCH = 9  # cells


@dataclass(frozen=True)
class ScumMethod(MapMethod):
    threshold: float
    shore: int  # cells within which a high NDVI may be the bank
    with_index: bool = False

    prefix = "scum"

    @property
    def caption(self) -> str:
        return tr("Algal scum is water with an NDVI above {limit:g}.", limit=self.threshold)

    def values_name(self, scene: Scene) -> str:
        return "FAI" if "swir1" in scene.names else "NDVI"

    def map_block(self, mask: WaterMask, window: Window) -> Block:
        # The halo holds all that can bear on the window, so blocks leave no seams.
        scene = mask.scene
        halo = widened(window, 3 * self.shore + MIN_PATCH, scene.grid.shape)
        top, left = window.row_off - halo.row_off, window.col_off - halo.col_off
        inner = np.s_[top : top + window.height, left : left + window.width]
        bands, cover = mask.read(halo)
        if bands is None:
            return Block(cover[inner])
        self._mark_scum(cover, bands, scene.level)
        cover = cover[inner]
        if not self.with_index:
            return Block(cover)
        index = _index(scene, window, bands[2][inner], bands[3][inner])
        return Block(cover, np.where(observed(cover), index, np.nan))

    def _mark_scum(self, cover: np.ndarray, bands: np.ndarray, level: str) -> None:
        from scipy import ndimage

        red, nir = bands[2:]
        is_bright = as_surface(bands, level)[3] > SCUM_NIR
        scum = (cover == CLEAR) & is_bright & (nir - red > self.threshold * (nir + red))
        if not scum.any():
            return
        offshore = scum & ~grown(cover == LAND, self.shore)
        patches, _ = ndimage.label(offshore, SQUARE)
        bloom = offshore & (np.bincount(patches.ravel()) >= MIN_PATCH)[patches]
        if self.shore:
            bloom = ndimage.binary_dilation(bloom, SQUARE, 2 * self.shore, scum)
        cover[scum] = DOUBTFUL
        cover[bloom] = FLAGGED

    def summary(self, areas: ZoneAreas, date: datetime.date | None) -> gpd.GeoDataFrame:
        """With `grade` (1 to 5, or null) and `verdict` in words."""
        table = areas.shares("scum")
        grades = pd.Series(area_grade(table.scum_pct)).astype("Int32")
        grades = grades.where(table.obs_pct >= MIN_OBSERVED)
        words = [tr("unknown") if pd.isna(grade) else bloom_grade_label(grade) for grade in grades]
        return areas.summary(table.assign(grade=grades, verdict=words), date)


def needs_water() -> InputError:
    return InputError(
        tr("Give Water polygons (WATER). Only they can tell algal scum from plants on land.")
    )


def _index(scene: Scene, window: Window, red: np.ndarray, nir: np.ndarray) -> np.ndarray:
    """NDVI, or Hu's (2009) floating algae index: the infrared's rise over its neighbours."""
    if "swir1" not in scene.names:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(((nir - red) / abs(nir + red)).clip(-1, 1))
    start, middle, end = (scene.layout.bands[name].wavelength for name in ("red", "nir", "swir1"))
    [(_, swir)] = scene.read_files(window, ["swir1"])
    return np.asarray(nir - red - (swir[0] - red) * np.float32((middle - start) / (end - start)))
