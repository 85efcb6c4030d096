"""The stations that a model learns from, each with its basin, and their validation blocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from ....errors import InputError
from ....i18n import listing, tr
from ....learning.folds import Fold, group_folds, spatial_folds
from ....tables.table import Table
from ....vectors.places import centres, has_places
from ...joining import BASIN_ID, basin_rows
from .features import feature_values, is_local

MIN_BASINS, MAX_STATIONS = 10, 20_000
LARGE_RIVER = 2  # times the median upstream area of the stations
BOOTSTRAP_BLOCKS = 20


@dataclass(frozen=True)
class StationCases:
    frame: pd.DataFrame  # station, basin_id where known, and the stations' geometry
    rows: np.ndarray  # each case's row among the basins
    groups: np.ndarray  # cases of one basin share a group
    places: np.ndarray | None  # x and y in metres
    cut_off: bool  # whether the DEM's edge cuts off the catchment of any

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Blocks of neighbours, or random ones where there are no places. Groups stay whole."""
        if count < 2:
            raise InputError(tr("Validation blocks (FOLDS) must be at least 2."))
        return self._split(np.arange(len(self.rows)), count, seed)

    def bootstrap_blocks(self, folds: list[Fold]) -> np.ndarray:
        """Each case's block when the folds are divided further, into about twenty in all.

        A bootstrap over only five blocks cannot tell even a good model from its baseline.
        """
        blocks, parts = np.zeros(len(self.rows), int), math.ceil(BOOTSTRAP_BLOCKS / len(folds))
        for number, (_, test) in enumerate(folds):
            for part, (_, members) in enumerate(self._split(test, parts, 0)):
                blocks[test[members]] = number * parts + part
        return blocks

    def _split(self, cases: np.ndarray, count: int, seed: int) -> list[Fold]:
        groups = self.groups[cases]
        if self.places is None:
            return group_folds(groups, count, seed)
        shared = pd.DataFrame(self.places[cases]).groupby(groups).transform("mean").to_numpy()
        # Whatever the seed, so that no seed can be shopped for an easier test.
        return spatial_folds(shared, count, 0)


def stations_in_basins(basins: Table, source: Table, observed: np.ndarray) -> pd.DataFrame:
    """The `station` and the basin's `row` for each `observed` row of the source that can be used.

    The source is the stations, or the basins themselves.
    """
    numbers = pd.Series(np.arange(len(source)) + 1)
    names = source.stations().astype(object) if source.has("station") else numbers
    rows = np.arange(len(basins)) if source is basins else basin_rows(basins, source)
    found = pd.DataFrame({"station": names.where(names.notna(), numbers).astype(str), "row": rows})
    if source is not basins and "doubtful" in source.frame:
        unplaced, on_large_river = _misleading(basins, source, rows)
        _warn_of_misleading(
            source, found["station"], observed & unplaced, observed & on_large_river
        )
        observed = observed & ~unplaced & ~on_large_river
    found = found[observed & source.in_service]
    lost = found["station"][found["row"] < 0].unique()
    if len(lost):
        source.warn(
            tr("These stations lie in no basin and were left out: {names}.", names=listing(lost))
        )
    return found[found["row"] >= 0]


def fit_to_train(
    basins: Table, source: Table, found: pd.DataFrame, features: Sequence[str] | None
) -> pd.DataFrame:
    """The stations of `found`, less those whose upstream features leave out land beyond the DEM.

    If those are most of them, all stay, and `choose_features` leaves out such features instead.
    """
    cut_off = basins.true_rows("cut_off")[found["row"].to_numpy()]
    if not cut_off.any() or all(map(is_local, features or basins.frame)):
        return found
    if found["row"][~cut_off].nunique() < max(MIN_BASINS, found["row"].nunique() / 2):
        source.warn(
            tr(
                "The DEM's edge cuts off the catchments of too many stations, so the model uses "
                "only each basin's own land. A DEM that reaches the divide would give a better one."
            )
        )
        return found
    source.warn(
        tr(
            "These stations do not train the model, because the DEM's edge cuts off their "
            "catchments: {names}.",
            names=listing(found["station"][cut_off].unique(), 30),
        )
    )
    return found[~cut_off]


def _warn_of_misleading(
    stations: Table, names: pd.Series, unplaced: np.ndarray, on_large_river: np.ndarray
) -> None:
    causes = pd.Series(tr("No basin"), names.index)
    if "doubt" in stations.frame:
        causes = stations.text("doubt").astype(object).fillna(causes)
    for cause, lost in names[unplaced].groupby(causes[unplaced]):
        stations.warn(
            tr(
                "These stations were left out ({cause}): {names}.",
                cause=cause,
                names=listing(lost.unique(), 30),
            )
        )
    if on_large_river.any():
        stations.warn(
            tr(
                "These stations were left out, because they are doubtfully placed on a large "
                "river: {names}. Correct their positions, or give their drainage areas "
                "(AREA_FIELD).",
                names=listing(names[on_large_river].unique(), 30),
            )
        )


def _misleading(basins: Table, stations: Table, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The doubtful stations that are unplaced, and those on an unusually large river.

    On a small stream, a slip to the next one leaves a station among much the same land. A slip to
    the main river would give that river a tributary's water.
    """
    doubtful = stations.true_rows("doubtful")
    placed = rows >= 0
    if BASIN_ID in stations.frame:
        placed &= stations.text(BASIN_ID).notna().to_numpy()
    if "up_km2" not in basins.frame or not placed.any():
        return doubtful & ~placed, np.zeros_like(doubtful)
    areas = feature_values(basins, "up_km2")[rows]
    is_large = areas > LARGE_RIVER * np.nanmedian(areas[placed])
    return doubtful & ~placed, doubtful & placed & is_large


def cases_of(basins: Table, source: Table, found: pd.DataFrame) -> StationCases:
    """From the rows of `stations_in_basins`. Raises if they are too few or too many."""
    frame, rows = found[["station"]].reset_index(drop=True), found["row"].to_numpy()
    groups = rows
    if BASIN_ID in basins.frame:
        frame[BASIN_ID] = basins.frame[BASIN_ID].array[rows]
        codes = pd.factorize(frame[BASIN_ID])[0]
        groups = np.where(codes < 0, -1 - rows, codes)
    elif has_places(basins.frame):
        groups = pd.factorize(basins.frame.geometry.iloc[rows].to_wkb())[0]
    _require_size(len(np.unique(groups)), len(rows))
    if has_places(source.frame):
        frame = gpd.GeoDataFrame(frame, geometry=source.frame.geometry.array[found.index])
    elif has_places(basins.frame):
        frame = gpd.GeoDataFrame(frame, geometry=basins.frame.geometry.array[rows])
    places = _places(frame)
    if places is None:
        basins.warn(
            tr(
                "Without locations, stations are held out at random instead of in blocks. "
                "Neighbours resemble each other, so the scores may be too good."
            )
        )
    return StationCases(frame, rows, groups, places, bool(basins.true_rows("cut_off")[rows].any()))


def _places(frame: pd.DataFrame) -> np.ndarray | None:
    """A station without a place joins the block in the middle."""
    if not has_places(frame):
        return None
    places = centres(frame)
    places = np.where(np.isnan(places), np.nanmedian(places, 0), places)
    return places if len(np.unique(places, axis=0)) > 2 else None


def _require_size(basins: int, stations: int) -> None:
    if basins < MIN_BASINS:
        raise InputError(
            tr(
                "A model needs stations in at least {fewest} basins, and there are {count}. Check "
                "that the stations lie in the basins, or add stations.",
                fewest=MIN_BASINS,
                count=basins,
            )
        )
    if stations > MAX_STATIONS:
        raise InputError(
            tr("A model takes up to {count:,} stations. Choose fewer.", count=MAX_STATIONS)
        )
