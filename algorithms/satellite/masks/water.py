"""Which cells of a scene are observed water: not land, cloud, shadow or the user's mask.

Thick scum has the spectrum of vegetation. Water polygons therefore override the spectral test
for land. Without them, a patch like scum counts as water where open water surrounds it.
"""

import math
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ...threads import in_threads
from ..scene import Scene
from ..sensors.catalog import BANDS
from ..zonal.cells import blocks_in, burn, dissolve, widened, window_around
from .cover import CLEAR, CLOUD, FLAGGED, LAND, MASKED, NODATA, SHADOW
from .growing import SQUARE, grown
from .overview import Overview
from .own import MaskSource, OwnMask
from .spectra import as_surface, is_sunlit_green, spectral_cover

OVERVIEW_CELLS = 4_000_000
SURROUNDINGS = 6000  # metres around the water in which clouds are sought
# The share of a patch's rim that must be open water. A fringe of mixed shore cells has half.
WET_RIM = 0.6


class WaterMask:
    """The cover of a scene's cells, where all observed water is CLEAR. Call `survey` first.

    With `spectral` off, cloud and land are kept. `window` is the part of the scene with water.
    """

    def __init__(
        self,
        scene: Scene,
        water: gpd.GeoSeries | None = None,
        spectral: bool = True,
        own: MaskSource | None = None,
    ) -> None:
        self.scene, self._spectral, grid = scene, spectral, scene.grid
        self._own = None if own is None else OwnMask(own, grid)
        self.window, self._water = grid.window, None
        polygons = dissolve(water, grid)
        self.misses_water = polygons is not None and not polygons.intersects(grid.outline())
        if polygons is not None:
            self._water = grid.in_cells(np.array([polygons]))[0] or shapely.Polygon()
            self.window = window_around(polygons, grid)
        self.overview: Overview | None = None
        self._clouds = self._floating = np.zeros((1, 1), bool)

    def require_water(self) -> None:
        if self.misses_water:
            raise InputError(tr("The water polygons lie outside {name}.", name=self.scene.name))

    def survey(self, progress: Progress = SILENT, around: Window | None = None) -> Progress:
        """Find what only a wide view shows: the rims and shadows of clouds, and floating scum.

        It works on a thinned copy of the surroundings of the water, or else of `around`. Returns
        the part of the progress that is left for the map.
        """
        if not self._spectral:
            return progress
        from .clouds import Bearing, find_clouds  # scipy.ndimage is slow to import

        scene = self.scene
        margin = round(SURROUNDINGS / math.sqrt(scene.grid.cell_areas().mean()))
        region = widened(around or self.window, margin, scene.grid.shape)
        overview = Overview(region, OVERVIEW_CELLS, 4, np.float32, np.nan)

        def add(window: Window) -> None:
            overview.add(window, scene.read(window))

        list(in_threads(add, blocks_in(region), progress.part(0, 0.3)))
        surface = as_surface(overview.values, scene.level)
        cell = overview.cell_size(scene.grid)
        self._clouds = find_clouds(surface, cell, overview.step, Bearing.of(scene))
        progress.check()
        if self._water is None:
            self._floating = _floating(spectral_cover(surface))
        self.overview = overview
        return progress.part(0.4, 1)

    def read(
        self, window: Window, names: Sequence[str] = BANDS
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """The bands, which start with the usual four, and the cover.

        Where polygons leave no water, no bands are read.
        """
        inside = None if self._water is None else burn(self._water, window)
        if inside is not None and not inside.any():
            return None, np.full(inside.shape, LAND, np.uint8)
        bands, quality = self.scene.read(window, names), self.scene.read_quality(window)
        if self._spectral:
            cover = self._cover(as_surface(bands, self.scene.level), quality, window)
        else:
            cover = np.isfinite(bands[0]).astype(np.uint8)
        if quality is not None:
            cover[(quality == MASKED) & (cover != LAND) & (cover != NODATA)] = MASKED
        if self._own:
            cover[self._own.read(window) & (cover != LAND) & (cover != NODATA)] = MASKED
        if inside is not None:
            cover[~inside] = LAND
        return bands, cover

    def _cover(self, surface: np.ndarray, quality: np.ndarray | None, window: Window) -> np.ndarray:
        if self.overview is None:
            raise RuntimeError("The scene has not been surveyed.")
        cover = spectral_cover(surface)
        if self._water is not None:
            cover[(cover == FLAGGED) | (cover == LAND)] = CLEAR
        else:
            green = cover == FLAGGED
            cover[green] = LAND
            cover[green & self.overview.enlarge(self._floating, window)] = CLEAR
        sky = self.overview.enlarge(self._clouds, window)
        if quality is not None:
            sky = np.where(quality > 0, quality, sky)
        if sky.any():
            # The products' own layers take bright scum for cloud or snow at times.
            sky[is_sunlit_green(surface) | (cover == NODATA)] = 0
            cover[(sky == SHADOW) & (cover == CLEAR)] = SHADOW
            cover[sky == CLOUD] = CLOUD
        return cover


def _floating(cover: np.ndarray) -> np.ndarray:
    """Where a spectrum like scum is scum: by patches with a wet rim, and amid open water."""
    from scipy import ndimage

    patches, count = ndimage.label(np.pad(cover == FLAGGED, 1), SQUARE)
    # Fields that canals enclose are not afloat, so narrow water does not count.
    wide = np.pad(ndimage.binary_opening(cover == CLEAR, SQUARE), 1)
    rim = (patches == 0) & np.pad(cover != CLOUD, 1, constant_values=True)
    whole, wet = np.zeros((2, count + 1))
    for shift, axis in ((1, 0), (-1, 0), (1, 1), (-1, 1)):
        beside = np.roll(patches, shift, axis)
        whole += np.bincount(beside[rim], minlength=count + 1)
        wet += np.bincount(beside[wide], minlength=count + 1)
    is_scum = wet > WET_RIM * whole
    is_scum[0] = False
    scum = is_scum[patches][1:-1, 1:-1]
    open_water = ndimage.binary_erosion(scum | (cover == CLEAR), SQUARE)
    return np.asarray(grown(scum, 1) | open_water)
