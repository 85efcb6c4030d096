"""What the ways of mapping water share. They hold no scene, so they can be sent to Dask workers."""

import datetime
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

import geopandas as gpd
import numpy as np
from rasterio.windows import Window

from ...i18n import tr
from ...learning.inputs import check_months
from ..masks.cover import CLEAR, DOUBTFUL, FLAGGED
from ..masks.water import WaterMask
from ..methods.regions import REACH
from ..model import BandModel
from ..scene import Scene
from ..sensors.catalog import BANDS
from ..zonal.zones import ZoneAreas

MAX_UNFAMILIAR = 0.25  # of the water, before it is warned of
Model = TypeVar("Model", bound=BandModel)


class Block(NamedTuple):
    """The map of one window."""

    cover: np.ndarray
    values: np.ndarray | None = None  # scores, an index or concentrations
    unfamiliar: float = 0  # how many cells of water are unlike the model's training


@dataclass
class Totals:
    """The cells of water in clear view, and how many of them were unlike the training."""

    water: float = 0
    unfamiliar: float = 0

    def add(self, block: Block) -> None:
        seen = sum(np.count_nonzero(block.cover == code) for code in (CLEAR, FLAGGED, DOUBTFUL))
        self.water, self.unfamiliar = self.water + seen, self.unfamiliar + block.unfamiliar


class MapMethod(ABC):
    MAPS_VALUES: ClassVar[bool] = False  # the map is of the values, rather than of the cover

    @property
    @abstractmethod
    def prefix(self) -> str:
        """Starts the names of an archive's maps."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """The method and its accuracy in a line."""

    @abstractmethod
    def map_block(self, mask: WaterMask, window: Window) -> Block:
        """Safe on any thread."""

    @abstractmethod
    def values_name(self, scene: Scene) -> str:
        """The name of the band of values."""

    @abstractmethod
    def summary(self, areas: ZoneAreas, date: datetime.date | None) -> gpd.GeoDataFrame: ...

    def fingerprint(self) -> list[object]:
        """Everything of the method that decides a map."""
        return [self]

    def check(self, scene: Scene) -> None:  # noqa: B027 (any scene will do)
        """Refuse a scene that the method cannot map."""

    def scene_warnings(self, totals: Totals, mask: WaterMask) -> list[str]:
        name = mask.scene.name
        return [] if totals.water else [tr("{name} shows no water clear of cloud.", name=name)]

    def run_warnings(self, lacks_polygons: bool, dates: list[datetime.date]) -> list[str]:
        """The warnings that hold for every scene of a run."""
        return []


@dataclass(frozen=True)
class ModelMethod(MapMethod, Generic[Model]):
    model: Model

    def __post_init__(self) -> None:
        self.model.require_reflectance()

    @property
    def caption(self) -> str:
        return self.model.verdict

    def fingerprint(self) -> list[object]:
        file = self.model.to_file()
        return [file.variables, file.settings, *(array.tobytes() for array in file.arrays.values())]

    def check(self, scene: Scene) -> None:
        scene.require(self.model.names, self.model.level)

    def read_water(self, mask: WaterMask, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        """The cover, and the model's bands x the clear cells of water, if there are any."""
        names = list(dict.fromkeys([*BANDS, *self.model.names]))
        bands, cover = mask.read(window, names)
        water = cover == CLEAR
        if bands is None or not water.any():
            return cover, None
        if self.model.names != names:
            bands = bands[[names.index(name) for name in self.model.names]]
        pixels = bands.reshape(len(bands), -1)
        return cover, pixels if water.all() else pixels.compress(water.ravel(), axis=1)

    def regional_bias(
        self, mask: WaterMask, window: Window, water: np.ndarray
    ) -> np.ndarray | float:
        """What their region adds to the scores of the cells of water."""
        return (
            self.model.regions.over(mask.scene.grid, window)[water] if self.model.regions else 0.0
        )

    def scene_warnings(self, totals: Totals, mask: WaterMask) -> list[str]:
        found, scene, regions = super().scene_warnings(totals, mask), mask.scene, self.model.regions
        if totals.unfamiliar > MAX_UNFAMILIAR * totals.water:
            share = min(totals.unfamiliar / totals.water, 1)
            found.append(self.unfamiliar_warning(share, scene.name))
        if regions and (distance := regions.distance_from(scene.grid, mask.window)) > REACH:
            found.append(
                tr(
                    "The water in {name} lies about {distance:,.0f} km from the model's nearest "
                    "samples, so its score does not hold here. Expect at best the score from the "
                    "bands alone in its training report, or add samples of this water.",
                    name=scene.name,
                    distance=round(distance, -1),
                )
            )
        return found

    @abstractmethod
    def unfamiliar_warning(self, share: float, name: str) -> str: ...

    def run_warnings(self, lacks_polygons: bool, dates: list[datetime.date]) -> list[str]:
        found = []
        if lacks_polygons:
            found.append(
                tr(
                    "No water polygons were given, so thick scum along a shore may be taken for "
                    "land."
                )
            )
        if self.model.level is None:
            found.append(
                tr(
                    "The model's table had no level column, so the scenes could not be checked "
                    "against it. Both must hold the same kind of reflectance: multiply "
                    "remote-sensing reflectance (Rrs) by π before training."
                )
            )
        check_months([date.month for date in dates], self.model.months, found.append)
        return found


def spread_over(water: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values of the cells of water, on their window."""
    if len(values) == water.size:
        return values.reshape(water.shape)
    cells = np.full(water.shape, np.nan, np.float32)
    cells[water] = values
    return cells
