"""Polluted water by a model, and each zone's verdict."""

import datetime

import geopandas as gpd
import pandas as pd
from rasterio.windows import Window

from ...i18n import mark, tr
from ..masks.cover import CLEAR
from ..masks.water import WaterMask
from ..model import PollutionModel
from ..scene import Scene
from ..zonal.zones import MIN_OBSERVED, ZoneAreas
from .method import Block, ModelMethod, spread_over

POLLUTED_ABOVE = 60  # per cent of the observed water, as published
VERDICTS = {0: mark("normal"), 1: mark("polluted"), None: mark("unknown")}
CHECK_EVERY = 17  # pixels, for whether the water is like that of the training


class PollutionMethod(ModelMethod[PollutionModel]):
    prefix = "polluted"

    def values_name(self, scene: Scene) -> str:
        return "score"

    def map_block(self, mask: WaterMask, window: Window) -> Block:
        cover, pixels = self.read_water(mask, window)
        if pixels is None:
            return Block(cover)
        unfamiliar = self.model.unfamiliar(pixels[:, ::CHECK_EVERY]).mean() * pixels.shape[1]
        water, scores = cover == CLEAR, self.model.network.pixel_scores(pixels)
        scores += self.regional_bias(mask, window, water)
        scores = spread_over(water, scores.clip(-1, 1))
        cover += scores > 0  # from CLEAR to FLAGGED
        return Block(cover, scores, unfamiliar)

    def summary(self, areas: ZoneAreas, date: datetime.date | None) -> gpd.GeoDataFrame:
        """With `polluted` (1, 0 or null) and `verdict` in words."""
        table = areas.shares("pol")
        polluted = (table.pol_pct > POLLUTED_ABOVE).astype("Int32")
        polluted = polluted.where(table.obs_pct >= MIN_OBSERVED)
        words = [tr(VERDICTS[None if pd.isna(value) else value]) for value in polluted]
        return areas.summary(table.assign(polluted=polluted, verdict=words), date)

    def unfamiliar_warning(self, share: float, name: str) -> str:
        return tr(
            "{share:.0%} of the water in {name} is brighter or darker than any that the model was "
            "trained on, so its classes are unreliable. Check the scene's level and scale, or add "
            "scenes like it to the training.",
            share=share,
            name=name,
        )
