"""A concentration by a model, and its mean and range in each zone."""

import datetime

import geopandas as gpd
import numpy as np
from rasterio.windows import Window

from ...i18n import listing, tr
from ...tables.schema.vocabulary import TERMS
from ..masks.cover import CLEAR, DOUBTFUL
from ..masks.water import WaterMask
from ..model import RetrievalModel
from ..scene import Scene
from ..zonal.zones import ZoneAreas
from .method import Block, ModelMethod, spread_over

CAMPAIGN_DAYS = 3  # between a sample and the scene that it is matched with


class ConcentrationMethod(ModelMethod[RetrievalModel]):
    MAPS_VALUES = True

    @property
    def prefix(self) -> str:
        name = self.model.target.name  # the user's own header may not suit a file
        return name if name in TERMS else "retrieved"

    def values_name(self, scene: Scene) -> str:
        return self.model.target.name

    def map_block(self, mask: WaterMask, window: Window) -> Block:
        cover, pixels = self.read_water(mask, window)
        if pixels is None:
            return Block(cover)
        water = cover == CLEAR
        bias = self.regional_bias(mask, window, water)
        values = spread_over(water, _rounded(self.model.retrieve(pixels, bias)))
        unfamiliar = water & np.isnan(values)
        cover[unfamiliar] = DOUBTFUL
        return Block(cover, values, int(np.count_nonzero(unfamiliar)))

    def summary(self, areas: ZoneAreas, date: datetime.date | None) -> gpd.GeoDataFrame:
        target = self.model.target
        table = areas.statistics().assign(variable=target.name, unit=target.unit)
        return areas.summary(table, date)

    def run_warnings(self, lacks_polygons: bool, dates: list[datetime.date]) -> list[str]:
        days = [datetime.date.fromisoformat(day) for day in self.model.campaign]
        if not days:
            return super().run_warnings(lacks_polygons, dates)
        found = super().run_warnings(lacks_polygons, [])
        gaps = [min(abs(date - day).days for day in days) for date in dates]
        if not gaps or max(gaps) > CAMPAIGN_DAYS:
            found.append(
                tr(
                    "The model learned from the campaign of {dates} alone. On another date the "
                    "haze and the water differ, and its values may be far off. Train it with "
                    "samples of that date too.",
                    dates=listing(self.model.campaign),
                )
            )
        return found

    def unfamiliar_warning(self, share: float, name: str) -> str:
        return tr(
            "{share:.0%} of the water in {name} is unlike any that the model was trained on, and "
            "was hidden. Check the scene's level and scale, or add samples of such water to the "
            "training.",
            share=share,
            name=name,
        )


def _rounded(values: np.ndarray) -> np.ndarray:
    """To one part in 2,000. The digits beyond are noise, which takes long to compress."""
    return ((values.view(np.uint32) + np.uint32(0x1000)) & np.uint32(0xFFFFE000)).view(np.float32)
