"""Basins and their statistics against published areas and counts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...algorithms.rasters.reading import Raster
from ...algorithms.vectors.reading import read_features
from ...scripts.headless import run
from . import Check
from .quality import regions

MERSEY_CLASSES = ["Arable", "Heath", "Grassland", "Urban", "Wetland"]
LOWER_MERSEY_KM2 = 1500  # no other river on its DEM drains as much


def checks(data: Path, folder: Path) -> Iterator[Check]:
    def result(name: str, key: str = "OUTPUT", **inputs: Any) -> gpd.GeoDataFrame:
        outputs = {output: folder / f"{name}_{output}.gpkg" for output in ("OUTPUT", key)}
        return read_features(run(name, **inputs, **outputs)[key])

    robit, rhine, mersey, carolina, piave = (
        data / "basins" / name for name in ("robit", "rhine", "mersey", "north-carolina", "piave")
    )
    inputs = {"DEM": robit / "vub/dem.tif", "OUTLETS": robit / "vub/outlet.shp"}
    area = result("delineate", "SNAPPED", **inputs).up_km2[0]
    yield _area("Robit: area above the outlet", area, "SWAT", 17.46, 0.02)

    area = result("delineate", DEM=rhine / "rhine_elv0.tif").area_km2.sum()
    yield _area("Rhine: total area on a geographic grid", area, "pyflwdir's grid", 196_086, 0.001)

    cover = mersey / "mersey_LC_reclass.tif"
    found = result("basinstatistics", INPUT=mersey / "mersey_watersheds.shp", LANDCOVER=cover)
    published = pd.read_csv(mersey / "mersey_watersheds_ea.csv", index_col="Seed_Point_ID")
    with Raster(cover) as raster:
        valid = found.area / raster.grid.cell_areas()[0] * found.cov_lc / 100
    counts = found.filter(regex=r"^lc_\d").mul(valid / 100, axis=0).round().to_numpy()
    equal = counts == published.loc[found.VALUE, MERSEY_CLASSES].fillna(0).to_numpy()
    yield Check(
        "Mersey: land-cover cells in 70 catchments",
        f"{equal.sum()} of {equal.size} counts equal",
        "published counts",
        "exact",
        bool(equal.all()),
    )

    piave_dem = f'NETCDF:"{piave / "staticmaps.nc"}":meta_subgrid_elevation'
    sources = {
        "Robit": (
            robit,
            "DEM/srtm_30m/hdr.adf",
            "RobitStreams/robReach.shp",
            "Landuse/roblandusenew/hdr.adf",
        ),
        "North Carolina": (carolina, "elev_ned_30m.tif", "streams.shp", "landuse_r.tif"),
        "Piave": (piave, None, "staticgeoms/rivers.geojson", "glcnmo.tif"),
    }
    for name, (home, heights, rivers, landcover) in sources.items():
        dem = home / heights if heights else piave_dem
        basins = run("delineate", DEM=dem, RIVERS=home / rivers, OUTPUT=folder / "basins.gpkg")
        found = result(
            "basinstatistics", INPUT=basins["OUTPUT"], DEM=dem, LANDCOVER=home / landcover
        )
        shapes, shares = found.geometry.to_numpy(), found.filter(regex=r"^lc_").dropna().sum(axis=1)
        tiled = np.isclose(shapely.union_all(shapes).area, shapely.area(shapes).sum())
        yield Check(
            f"{name}: from DEM, rivers and land use to described basins",
            f"{len(found)} basins, {len(shares)} of them on the land-use map",
            target="valid, no overlaps, shares add up",
            met=bool(found.is_valid.all() and tiled and np.allclose(shares, 100)),
        )

    layers = {"RIVERS": "rivers.geojson", "OUTLETS": "gauges_grdc.geojson"}
    inputs = {key: piave / "staticgeoms" / name for key, name in layers.items()}
    gauges = result("delineate", "SNAPPED", DEM=piave_dem, **inputs)
    yield Check(
        "Piave: areas above three gauges, on cells of about 1.5 km",
        ", ".join(f"{area:.0f}" for area in gauges.up_km2) + " km²",
        "GRDC " + ", ".join(f"{area:.0f}" for area in gauges["area"]) + " km²",
    )

    informed = regions(data)["Mersey"]
    informed |= {"RIVALS": False, "MODEL": folder / "mersey.egmodel"}
    blind = {key: informed[key] for key in informed.keys() - {"STATIONS", "AREA_FIELD"}}
    with_areas, without = (
        result("mapwaterquality", **given).query(f"up_km2 > {LOWER_MERSEY_KM2}")
        for given in (informed, blind)
    )
    lower = pd.concat([with_areas, without])
    yield Check(
        "Mersey below Manchester, which has no station: classes of its basins",
        " ".join(with_areas["wq_name"].str[0]),
        "without the stations' areas " + " ".join(without["wq_name"].str[0]),
        "none A; none measured",
        bool(len(lower) and (lower["wq_class"] > 1).all() and not lower["measured"].any()),
    )


def _area(what: str, area: float, source: str, reference: float, tolerance: float) -> Check:
    miss = area / reference - 1
    measured, beside = f"{area:,.2f} km² ({miss:+.2%})", f"{source} {reference:,g} km²"
    return Check(what, measured, beside, f"within {100 * tolerance:g}%", abs(miss) <= tolerance)
