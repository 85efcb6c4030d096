"""Stations against their published areas, and DEMs that are clipped, filled or coastal."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window, from_bounds

from ...algorithms.rasters.reading import Raster
from ...algorithms.rasters.writing import write_raster
from ...algorithms.watershed.drainage.delineation import delineate
from ...algorithms.watershed.drainage.result import Delineation
from . import Check

KNOWN = "published_km2"
EAST_ANGLIA = -0.5, 51.5, 1.8, 53.1
RIVAL_KM2, RIVAL_CELLS = 20, 3


def checks(data: Path, folder: Path) -> Iterator[Check]:
    yield from _britain(data / "basins/britain", folder)

    mersey = data / "basins/mersey"
    inputs = mersey / "dem_1km.tif", mersey / "rivers.gpkg", _sites(mersey / "areas.csv")
    blind, informed = delineate(*inputs), delineate(*inputs, area_field=KNOWN)
    yield Check(
        "Mersey: 70 catchments of 8 km² in the median on a 1 km DEM, within 25% of their area",
        f"{_is_right(blind.snapped).mean():.0%}, with {_doubtful(blind)} doubtful",
        f"given the areas {_is_right(informed.snapped).mean():.0%}",
        "the DEM is called too coarse",
        any("too coarse" in note for note in blind.notes),
    )

    for name, dem, km2 in (("Moselle", "dem.tif", 11_636), ("Rhine", "rhine_elv0.tif", 196_086)):
        home = data / "basins" / name.lower()
        result = delineate(home / dem, outlets=_sites(home / "samples.csv"))
        area, streams = result.basins["up_km2"].max(), result.streams()
        yield Check(
            f"{name}: area above the outlet of a DEM clipped to the basin",
            f"{area:,.0f} km² ({area / km2 - 1:+.1%})",
            f"published {km2:,} km²; with `CLIPPED` off "
            f"{delineate(home / dem, clipped=False).basins['up_km2'].max():,.0f} km²",
            "within 3%",
            abs(area / km2 - 1) <= 0.03,
        )
        closed = _closed_basins(result)
        yield Check(
            f"{name}: stations, closed basins and lakes",
            f"{len(result.placements.table)} stations: {len(result.unsnapped)} unplaced, "
            f"{_doubtful(result)} doubtful; {closed} closed basins; "
            f"{streams['length_km'][streams['in_lake']].sum():,.0f} km of streams in lakes",
            "Lake Constance is real" if name == "Rhine" else "the DEM was filled beforehand",
            "no closed basin",
            closed == 0,
        )


def _britain(home: Path, folder: Path) -> Iterator[Check]:
    gauges = _sites(home / "gauges.csv").query(f"{KNOWN} >= 20 and station < 200000")
    result = delineate(home / "dem.tif", outlets=gauges)
    placed: Any = result.snapped
    result.write_accumulation(folder / "km2.tif")
    areas, distances = _around(folder / "km2.tif", gauges)
    rows, published = np.arange(len(gauges)), gauges[KNOWN].to_numpy()
    nearest = areas[rows, np.where(areas >= RIVAL_KM2, distances, np.inf).argmin(axis=1)]
    matching = areas[rows, np.abs(np.log(areas / published[:, None])).argmin(axis=1)]

    right, odd = _is_right(placed), gauges["station"] % 2 == 1
    yield Check(
        f"Britain at 1 km: {len(gauges):,} gauges within 25% of their published area",
        f"{right.mean():.1%}; odd numbers {right[odd].mean():.1%}",
        f"the nearest cell of {RIVAL_KM2} km² on our routing "
        f"{_is_right(gauges.assign(up_km2=nearest)).mean():.1%}",
        "65%",
        right.mean() >= 0.65,
    )
    informed = _is_right(delineate(home / "dem.tif", outlets=gauges, area_field=KNOWN).snapped)
    yield Check(
        "The same, given the areas",
        f"{informed.mean():.1%}",
        f"the best match within {RIVAL_CELLS} cells on our routing "
        f"{_is_right(gauges.assign(up_km2=matching)).mean():.1%}",
        "80%",
        informed.mean() >= 0.8,
    )
    wrong = ~(placed["up_km2"] / placed[KNOWN]).between(0.5, 2)
    caught, alarms = placed["doubtful"][wrong].mean(), placed["doubtful"][right].mean()
    yield Check(
        "Gauges off twofold or unplaced that are `doubtful`; right ones that are",
        f"{caught:.0%}; {alarms:.0%}",
        f"{wrong.mean():.0%} of all gauges are off twofold",
        "70%; at most 45%",
        caught >= 0.7 and alarms <= 0.45,
    )

    with Raster(home / "dem.tif") as raster:
        window = Window(*map(round, from_bounds(*EAST_ANGLIA, raster.grid.transform).flatten()))
        write_raster(folder / "cut.tif", raster.read(window), raster.grid.part(window), np.nan)
    eastern = gauges.query("lon > 0.3 and 51.8 < lat < 53")  # whose catchments the cut holds whole
    on_cut = _is_right(delineate(folder / "cut.tif", outlets=eastern).snapped).mean()
    on_whole, closed = right[eastern.index].mean(), _closed_basins(result)
    yield Check(
        f"East Anglia's {len(eastern)} gauges on a regional cut; closed basins in Britain",
        f"{on_cut:.0%}; {closed}",
        f"on the whole DEM {on_whole:.0%}",
        "within 3 points; none",
        abs(on_cut - on_whole) <= 0.03 and closed == 0,
    )


def _sites(path: Path) -> gpd.GeoDataFrame:
    table = pd.read_csv(path).drop_duplicates("station")
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)


def _is_right(placed: Any) -> pd.Series:
    return (placed["up_km2"] / placed[KNOWN]).between(0.75, 1.25)


def _doubtful(result: Delineation) -> int:
    return int(result.placements.table["doubt"].notna().sum())


def _closed_basins(result: Delineation) -> int:
    return int(result._flow.sinks.size)


def _around(path: Path, sites: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each site, the upstream areas of the cells around it and their distances in metres."""
    with Raster(path) as raster:
        km2, grid = np.nan_to_num(raster.read(), nan=1e-9), raster.grid
    x, y = shapely.get_coordinates(grid.in_cells(sites.geometry.to_numpy())).T[..., None]
    down, across = np.indices((2 * RIVAL_CELLS + 1,) * 2).reshape(2, -1) - RIVAL_CELLS
    rows, columns = y.astype(int) + down, x.astype(int) + across
    widths, heights = (sizes[rows] for sizes in grid.cell_sizes())
    return km2[rows, columns], np.hypot((columns + 0.5 - x) * widths, (rows + 0.5 - y) * heights)
