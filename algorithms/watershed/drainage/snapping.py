"""Placing outlets on streams, and saying which placements are in doubt.

Each cell in reach gets a weight: how likely a station there is to be recorded at the outlet's
coordinates, times how likely a stream of its size is to be monitored, or to have the known area.
The heaviest wins, whatever the DEM's extent, the number of basins or the other outlets. The weight
of streams of quite another size measures the doubt.
"""

from dataclasses import dataclass, replace
from enum import Enum

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...i18n import mark, tr
from ...progress import Progress
from ...vectors.reading import read_features
from ...vectors.writing import beside_input
from .outlets import Outlets
from .rivals import Candidates, size_preference
from .routing.cells import OUTSIDE, RIVER, VOID, window_around
from .routing.flow import Flow
from .routing.terrain import river_cells

# By default a point moves up to so many metres or cells, whichever is more; farther if its area or
# its river is known.
REACH, INFORMED_REACH = (500, 3), (2000, 4)
ERROR_METRES, ERROR_CELLS = 100, 0.8  # of a station's coordinates, and of the DEM's channel
AREA_ERROR = 0.05  # of the logarithm of a drainage area
AREA_LEEWAY = 2  # times the error of place, since a DEM joins tributaries too early or too late
# A smaller catchment, in square metres or cells, is seldom monitored and poorly drawn.
SMALL_AREA, SMALL_CELLS = 0.5e6, 40
SMALLEST = 0.2  # of that: the least that is a stream at all
MAPPED_AREA, UNMAPPED_WEIGHT = 0.2, 0.15  # a mapped river may be smaller, and is more likely
CONFLUENCE_WEIGHT = 0.05  # of a cell that the named river shares with another
# Cells whose areas differ by less lie on one reach. A known area tells them apart more finely.
SAME_REACH, SAME_AREA = 0.1, 0.03
MAX_MISMATCH = 0.25


class Doubt(Enum):
    OFF_DEM = mark("Off the DEM")
    UNPLACED = mark("No stream in reach")
    AREA = mark("Differs from the known area")
    NAME = mark("Its named river is not in reach")
    RIVAL = mark("Another stream is close")
    SMALL = mark("Catchment too small for the DEM")


@dataclass(frozen=True)
class Placement:
    cell: int = 0  # of the stream, or 0 if none is in reach
    metres: float = np.nan
    doubt: Doubt | None = Doubt.UNPLACED
    rival_km2: float = np.nan  # of the likeliest stream of quite another size, if that is the doubt
    candidates: Candidates | None = None  # unless a known area settles it

    def beside_rivals(self, preference: float) -> "Placement":
        """In doubt if another stream is likely, given the network's `size_preference`."""
        if self.candidates is None or self.doubt is Doubt.NAME:
            return self
        rival = self.candidates.rival_km2(preference)
        return self if np.isnan(rival) else replace(self, doubt=Doubt.RIVAL, rival_km2=rival)


@dataclass(frozen=True)
class _Clues:
    """What is known of one outlet."""

    point: np.ndarray  # the column and row in the flow's arrays, with fractions
    known_area: float  # square metres, or NaN
    river: int  # the number of its river's name, or -1


def place_outlets(
    flow: Flow,
    outlets: Outlets,
    rivers: gpd.GeoDataFrame | None,
    min_area: float | None,
    reach: float | None,
    progress: Progress,
) -> list[Placement]:
    """`min_area` in square metres admits smaller streams, and `reach` is in metres."""
    shapes = read_features(outlets.sites, flow.grid.crs).geometry.to_numpy()
    points = np.full((len(shapes), 2), np.nan)
    coordinates, rows = shapely.get_coordinates(flow.grid.in_cells(shapes), return_index=True)
    points[rows] = coordinates + 1
    own_rivers, names = outlets.match_rivers(rivers, progress)
    beds = np.empty((2, 0), int)
    if rivers is not None and (own_rivers >= 0).any():
        cells, lines = river_cells(rivers, flow.grid)
        beds = np.array([cells, names[lines]])[:, names[lines] >= 0]
    placer = _Placer(flow, min_area, rivers is not None, beds)
    placements = []
    for clues in map(_Clues, points, outlets.known_km2 * 1e6, own_rivers):
        progress.check()
        placements.append(placer.place(clues, reach))
    preference = size_preference([p.candidates for p in placements if p.candidates], placer.small)
    return [placement.beside_rivals(preference) for placement in placements]


class _Placer:
    def __init__(self, flow: Flow, min_area: float | None, mapped: bool, beds: np.ndarray) -> None:
        """`beds` has a row of the named rivers' cells, and a row of their names' numbers."""
        self.flow, self.mapped, self.beds = flow, mapped, beds
        small = max(SMALL_AREA, SMALL_CELLS * float(np.median(flow.grid.cell_areas())))
        self.small = min(small, min_area or np.inf)
        self.sizes = np.column_stack(flow.grid.cell_sizes())

    def place(self, clues: _Clues, reach: float | None) -> Placement:
        if not np.isfinite(clues.point).all():
            return Placement()
        size = self.sizes[int(np.clip(clues.point[1] - 1, 0, len(self.sizes) - 1))]
        side, has_area = size.prod() ** 0.5, np.isfinite(clues.known_area)
        usual, informed = (max(metres, cells * side) for metres, cells in (REACH, INFORMED_REACH))
        if reach is None:
            reach = informed if has_area or clues.river >= 0 else usual
        radius = reach if has_area or clues.river >= 0 else min(reach, usual)
        cells, offsets = self._streams(clues, size, radius)
        while not cells.size and radius < reach:  # so that a generous reach costs nothing
            radius = min(4 * radius, reach)
            cells, offsets = self._streams(clues, size, radius)
        if not cells.size:
            return Placement(
                doubt=Doubt.UNPLACED if self._is_on_dem(clues.point) else Doubt.OFF_DEM
            )

        areas = self.flow.area.ravel()[cells].astype(float)
        metres = np.hypot(*offsets.T)
        error = np.hypot(ERROR_METRES, ERROR_CELLS * side) * (AREA_LEEWAY if has_area else 1)
        weights = _likelihood(self._to_channel(cells, offsets, size) / error)
        if has_area:
            weights *= _likelihood(np.log(areas / clues.known_area) / AREA_ERROR)
        else:
            weights *= self._monitored(cells, areas)
        named = self._named(cells, clues.river)
        if named.any():
            weights *= named
        # Along the winning reach the nearest cell is taken, and of equals the larger.
        ratios = np.abs(np.log(areas / areas[weights.argmax()]))
        is_other = (ratios > (SAME_AREA if has_area else SAME_REACH)) | (weights == 0)
        best = np.lexsort((-areas, metres.round(3), is_other))[0]

        doubt, candidates = None, None if has_area else Candidates(areas, weights, areas[best])
        if has_area:
            doubt = Doubt.AREA if abs(areas[best] / clues.known_area - 1) > MAX_MISMATCH else None
        elif clues.river >= 0 and not named.any():
            doubt = Doubt.NAME
        elif areas[best] < max(self.small, SMALL_CELLS * side**2):
            doubt = Doubt.SMALL
        return Placement(int(cells[best]), float(metres[best]), doubt, candidates=candidates)

    def _is_on_dem(self, point: np.ndarray) -> bool:
        flags = self.flow.flags  # whose outermost cells are outside
        row, column = np.clip(point[::-1], 0, np.subtract(flags.shape, 1)).astype(int)
        return not flags[row, column] & OUTSIDE

    def _streams(
        self, clues: _Clues, size: np.ndarray, radius: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The stream cells within `radius` metres or under the point, and their x and y from it."""
        (x, y), (width, height) = clues.point, size
        window = window_around(y, x, radius / height, radius / width)
        area, flags = self.flow.area[window], self.flow.flags[window]
        smallest = np.fmin(SMALLEST * self.small, clues.known_area / 2)
        streams = area >= np.where(flags & RIVER, MAPPED_AREA * smallest, smallest)
        rows, columns = np.nonzero(streams & (flags & (OUTSIDE | VOID) == 0))
        rows, columns = rows + window[0].start, columns + window[1].start
        across, along = columns + 0.5 - x, rows + 0.5 - y
        offsets = np.column_stack([across, along]) * size
        in_reach = (np.hypot(*offsets.T) <= radius) | (np.maximum(abs(across), abs(along)) <= 0.5)
        return (rows * self.flow.area.shape[1] + columns)[in_reach], offsets[in_reach]

    def _to_channel(self, cells: np.ndarray, offsets: np.ndarray, size: np.ndarray) -> np.ndarray:
        """The metres to each cell's channel, from its centre to where the water leaves it."""
        width = self.flow.area.shape[1]
        steps = np.subtract(np.divmod(self.flow.below(cells), width), np.divmod(cells, width))
        channels = steps[::-1].T * size / 2
        shares = -(offsets * channels).sum(1) / np.maximum((channels**2).sum(1), 1e-12)
        return np.asarray(np.hypot(*(offsets + shares.clip(0, 1)[:, None] * channels).T))

    def _monitored(self, cells: np.ndarray, areas: np.ndarray) -> np.ndarray:
        """How likely a stream is to be monitored. It levels off, so a large river has no pull."""
        is_mapped = self.flow.flags.ravel()[cells] & RIVER > 0
        small = np.where(is_mapped, MAPPED_AREA * self.small, self.small)
        weights = np.where(is_mapped | (not self.mapped), 1, UNMAPPED_WEIGHT)
        return np.asarray(weights / (1 + (small / areas) ** 2))

    def _named(self, cells: np.ndarray, river: int) -> np.ndarray:
        """The weight of each cell for an outlet on this river."""
        if river < 0:
            return np.zeros(cells.size)
        beds, names = self.beds[:, (self.beds[0] >= cells[0]) & (self.beds[0] <= cells[-1])]
        shared = np.isin(cells, beds[names != river])
        return np.isin(cells, beds[names == river]) * np.where(shared, CONFLUENCE_WEIGHT, 1)


def _likelihood(errors: np.ndarray) -> np.ndarray:
    """Of errors in units of the usual one. The tails are heavy, since gross errors are common."""
    return np.asarray((1 + errors**2 / 4) ** -3.0)


def snapped_layer(
    flow: Flow, outlets: Outlets, placements: list[Placement], ids: np.ndarray, up_km2: np.ndarray
) -> gpd.GeoDataFrame:
    """The outlets on their streams, given the basin of each and the areas of all basins."""
    sites = read_features(outlets.sites, flow.grid.crs)
    results = {
        "basin_id": pd.Series(ids, dtype="Int64").mask(ids == 0),
        "up_km2": np.append(np.nan, up_km2)[ids],
        "snap_m": np.round([place.metres for place in placements], 1),
        "doubtful": np.array([place.doubt is not None for place in placements], bool),
        "doubt": pd.Series([p.doubt and tr(p.doubt.value) for p in placements], dtype="string"),
    }
    cells = np.array([place.cell for place in placements], int)
    stayed = shapely.centroid(sites.geometry.to_numpy())  # multipoints become points
    points = np.where(cells > 0, shapely.points(flow.locate(cells)), stayed)
    moved = beside_input(sites, pd.DataFrame(results))
    moved[moved.geometry.name] = gpd.GeoSeries(points, moved.index, sites.crs)
    return moved
