"""What became of the outlets, as a table and in sentences, for the log and for reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...i18n import listing, sentences, tr
from .outlets import Outlets, feature_names
from .routing.flow import Flow
from .snapping import SMALL_CELLS, Doubt, Placement

COARSE_SHARE = 0.2  # of the catchments: if so many are too small, the DEM is too coarse
WRONG_UNIT = 3  # the median ratio of known to found areas, or its inverse, that suggests one


@dataclass(frozen=True)
class Placements:
    table: pd.DataFrame  # name, up_km2, known_km2, rival_km2, snap_m and doubt, by station
    cell_metres: float

    @classmethod
    def of(cls, flow: Flow, outlets: Outlets, placements: list[Placement]) -> "Placements":
        cells = np.array([place.cell for place in placements], int)
        table = {
            "name": feature_names(outlets.sites).to_numpy(),
            "up_km2": np.where(cells > 0, flow.area.ravel()[cells] / 1e6, np.nan),
            "known_km2": outlets.known_km2,
            "rival_km2": [place.rival_km2 for place in placements],
            "snap_m": [place.metres for place in placements],
            "doubt": pd.Series([place.doubt for place in placements], dtype=object),
        }
        side = float(np.median(flow.grid.cell_areas())) ** 0.5
        # A table of samples has each station many times.
        return cls(pd.DataFrame(table).drop_duplicates(), side)

    @property
    def summary(self) -> str:
        doubts = self.table["doubt"]
        unplaced, off_dem = (doubts == Doubt.UNPLACED).sum(), (doubts == Doubt.OFF_DEM).sum()
        on_dem = tr(
            "Of {count:,} {count:point|points}, {sure:,} {sure:is|are} clearly on "
            "{sure:its|their} stream, {doubtful:,} {doubtful:is|are} doubtful and {unplaced:,} "
            "{unplaced:has|have} no stream in reach.",
            count=len(doubts) - off_dem,
            sure=doubts.isna().sum(),
            doubtful=doubts.notna().sum() - unplaced - off_dem,
            unplaced=unplaced,
        )
        beyond = tr("Another {count:,} lie off the DEM.", count=off_dem) if off_dem else ""
        return sentences(on_dem, beyond)

    def cautions(self) -> list[str]:
        """What is wrong with the inputs as a whole."""
        cautions, table = [], self.table
        areas = table["known_km2"].fillna(table["up_km2"]).dropna()
        limit = SMALL_CELLS * self.cell_metres**2 / 1e6
        small = (areas < limit).sum()
        if small > COARSE_SHARE * len(areas):
            cautions.append(
                tr(
                    "The DEM is too coarse: with cells of {metres:,.0f} m it cannot draw a "
                    "catchment under about {area:g} km², and {small:,} of {count:,} "
                    "{small:is|are} that small. Use a finer DEM, or your own catchments.",
                    metres=self.cell_metres,
                    area=float(f"{limit:.2g}"),
                    small=small,
                    count=len(areas),
                )
            )
        ratios = (table["known_km2"] / table["up_km2"]).dropna()
        if len(ratios) and abs(np.log(ratios.median())) > np.log(WRONG_UNIT):
            cautions.append(
                tr(
                    "The known areas (AREA_FIELD) are typically {ratio:.2g} times those found. "
                    "Check that they are in km², and that the DEM covers the whole catchments.",
                    ratio=ratios.median(),
                )
            )
        return cautions

    def warnings(self) -> list[str]:
        """The cautions, and the points to check."""
        warnings, names, doubts = self.cautions(), self.table["name"], self.table["doubt"]
        unplaced, off_dem = doubts == Doubt.UNPLACED, doubts == Doubt.OFF_DEM
        if off_dem.any():
            warnings.append(
                tr(
                    "These points lie off the DEM, and so have no basin: {points}. Check their "
                    "coordinates, or use a DEM that covers them.",
                    points=listing(names[off_dem], 30),
                )
            )
        if unplaced.any():
            warnings.append(
                tr(
                    "These points have no stream in reach, and so no basin: {points}. Check their "
                    "coordinates, or raise the snapping distance (SNAP_DISTANCE).",
                    points=listing(names[unplaced], 30),
                )
            )
        doubtful = doubts.notna() & ~unplaced & ~off_dem
        has_area = self.table["known_km2"].notna()
        if (doubtful & ~has_area).any():
            warnings.append(
                tr(
                    "These points may be on the wrong stream: {points}. Known drainage areas "
                    "(AREA_FIELD), or named rivers to burn in (RIVERS), would settle most.",
                    points=listing(names[doubtful & ~has_area], 30),
                )
            )
        if (doubtful & has_area).any():
            warnings.append(
                tr(
                    "These points may be on the wrong stream, despite their known areas: {points}. "
                    "The report gives the reason for each.",
                    points=listing(names[doubtful & has_area], 30),
                )
            )
        return warnings
