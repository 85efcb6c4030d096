"""Closed basins, whose water reaches no outlet: those that the DEM shows, and those named."""

import geopandas as gpd
import numpy as np
import shapely

from ....errors import InputError
from ....i18n import tr
from ....progress import SILENT, Progress
from ....vectors.reading import name_of, read_features
from .breaching import breach
from .cells import EDGE, FLAT, NO_DATA, RIVER, window_around
from .pits import Passes, Pits
from .spills import Flooding, Spills
from .terrain import Terrain

# Filling a closed basin would make a lake that is at least this deep on average, and this large in
# cells and in either square metres or its share of the grid.
MIN_DEPTH, MIN_CELLS, MIN_AREA, MIN_SHARE = 10, 100, 10e6, 0.05
# A dam, or a gorge narrower than a cell, holds back no more than the relief around it. Behind those
# of Britain at 1 km the mean depth is at most a third of the relief within three cells of the pass.
MIN_DEPTH_TO_RELIEF, RELIEF_CELLS = 0.75, 3
DAM_CELLS = 12  # a barrier that is no thicker is a dam


def closed_basins(
    terrain: Terrain,
    directions: np.ndarray,
    pits: Pits,
    passes: Passes,
    spills: Spills,
    flooding: Flooding,
) -> np.ndarray:
    """The lowest pit of each depression that is too large and deep to be a fault of the DEM."""

    def depth_at(wet: np.ndarray) -> np.ndarray:
        # Burning deepens a depression, and makes one of any river that stops short of the edge.
        return np.asarray(flooding.volumes[wet] / flooding.cells[wet] - terrain.burn_depth)

    by_area = min(MIN_AREA / terrain.grid.cell_areas().mean(), MIN_SHARE * terrain.z.size)
    members = np.flatnonzero(flooding.cells >= max(MIN_CELLS, by_area))
    members = members[depth_at(members) >= MIN_DEPTH * terrain.metre]
    members = members[np.argsort(pits.floors[members], kind="stable")]
    depressions, lowest = np.unique(spills.depression[members], return_index=True)
    volumes = np.zeros(pits.cells.size, np.float32)
    for depression, pit in zip(depressions, members[lowest], strict=True):
        sill = passes.cells[spills.over[depression]]
        row, column = divmod(sill, terrain.steps[2])
        window = window_around(row, column, RELIEF_CELLS, RELIEF_CELLS)
        ground = terrain.z[window]
        is_deep = depth_at(pit) >= MIN_DEPTH_TO_RELIEF * np.ptp(ground[np.isfinite(ground)])
        if is_deep and not terrain.flags.ravel()[sill] & RIVER:
            volumes[pit] = flooding.volumes[pit]
    if volumes.any():  # a dam may be higher than the pass
        volumes[breach(terrain, directions, pits, passes, volumes, SILENT, DAM_CELLS)[:, 1]] = 0
    return np.flatnonzero(volumes).astype(np.int32)


def place_sinks(
    terrain: Terrain, directions: np.ndarray, sinks: gpd.GeoDataFrame | None, progress: Progress
) -> np.ndarray:
    """The pit that each sink slopes down to. On a slope that runs off the DEM, one is made."""
    if sinks is None:
        return np.empty(0, np.int32)
    shapes = terrain.grid.in_cells(read_features(sinks, terrain.grid.crs).geometry.to_numpy())
    points = np.floor(shapely.get_coordinates(shapely.point_on_surface(shapes))) + 1
    columns, rows = np.clip(points, 0, np.array(directions.shape[::-1]) - 1).astype(int).T
    on_land = directions[rows, columns] != NO_DATA
    if not on_land.any():
        raise InputError(
            tr(
                "No feature of {name} (SINKS) lies on the DEM. Check the coordinate reference "
                "system of both.",
                name=name_of(sinks),
            )
        )
    if on_land.sum() < len(sinks):
        message = tr(
            "{count:,} {count:feature|features} of {name} {count:lies|lie} off the DEM, and "
            "{count:makes|make} no sink.",
            count=len(sinks) - on_land.sum(),
            name=name_of(sinks),
        )
        progress.warn(message)
    cells, steps, flat = [], terrain.steps, directions.ravel()
    for start in (rows * steps[2] + columns)[on_land]:
        cell = start
        while flat[cell] != FLAT:
            cell += steps[flat[cell]]
        if terrain.flags.ravel()[cell] & EDGE:
            nearby = start + steps[:9]  # the point may be a cell off the channel
            cell = nearby[np.nanargmin(terrain.z.ravel()[nearby])]
            flat[cell] = FLAT
        cells.append(cell)
    return np.array(cells, np.int32)
