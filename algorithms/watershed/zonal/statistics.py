"""Terrain, rasters and land cover by basin, locally and with everything upstream."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.special import entr

from ...errors import InputError
from ...i18n import listing, mark, tr
from ...progress import SILENT, Progress
from ...rasters.cache import small_cache
from ...rasters.reading import Raster, RasterLike
from ...results import Result, public
from ...vectors.field_names import claim_name
from ...vectors.reading import Layer, read_polygons
from ...vectors.writing import beside_input
from ..network import BasinNetwork, read_network
from ..topology import sum_upstream
from .landcover import ClassAreas, Legend, looks_like_classes, read_legend
from .spans import find_spans
from .tally import Tally, run_tallies
from .values import BandSums, Sums, TerrainSums

if TYPE_CHECKING:
    from ...reports.page import Report

EXTRAS = {
    "sum": mark("{name}, sum"),
    "min": mark("{name}, minimum"),
    "max": mark("{name}, maximum"),
    "std": mark("{name}, standard deviation"),
}
LOW_COVERAGE = 50  # percent
CODES_WARNING = mark(
    "{name} holds only a few whole numbers. If they are class codes, their mean says nothing: "
    "give it as Land cover (LANDCOVER) instead."
)


@dataclass(frozen=True, repr=False)
class BasinStatistics(Result):
    """Polygons described by rasters.

    Attributes
    ----------
    basins : GeoDataFrame
        The input's rows, with the new columns.
    features : list of str
        The columns that describe a basin itself. Coverage is not among them.
    upstream_features : list of str
        The same columns for a basin together with everything upstream.
    labels : dict
        A readable name for every new column.
    """

    basins: gpd.GeoDataFrame
    features: list[str]
    upstream_features: list[str]
    labels: dict[str, str]

    def report(self) -> "Report":
        from ...reports.page import Report

        report = Report(tr("Described basins"), tr("Area-weighted statistics of each basin."))
        report.items(self.notes)
        return report

    def overview(self) -> tuple[str, list[float]]:
        """A column to map, and round numbers that divide it into about five even classes."""
        field = next(name for name in ("elev", "shannon", *self.features) if name in self.features)
        edges = np.nanquantile(self.basins[field], np.linspace(0, 1, 6))
        step = 10 ** np.floor(np.log10(np.ptp(edges) / 20 or 1))
        steps = np.r_[
            np.floor(edges[0] / step), np.round(edges[1:-1] / step), edges[-1] // step + 1
        ]
        return field, [float(f"{edge:.12g}") for edge in np.unique(steps) * step]


class _Columns:
    """The new columns as they are made, each with its upstream counterpart."""

    def __init__(
        self,
        areas: np.ndarray,
        network: BasinNetwork | None,
        extras: Sequence[str],
        progress: Progress,
    ) -> None:
        """`areas` are in any one unit, and known also for the basins that lie off a raster."""
        self.areas = areas
        self.network, self.extras, self.progress = network, extras, progress
        self.local: dict[str, np.ndarray] = {}
        self.upstream: dict[str, np.ndarray] = {}
        self.coverage: dict[str, np.ndarray] = {}
        self.labels: dict[str, str] = {}

    def add(self, name: str, label: str, local: np.ndarray, upstream: np.ndarray) -> None:
        self.local[name], self.labels[name] = local, label
        if self.network:
            self.upstream[f"up_{name}"] = np.where(self.network.incomplete, np.nan, upstream)
            self.labels[f"up_{name}"] = tr("{name}, upstream", name=label)

    def add_sums(self, name: str, label: str, sums: Sums) -> None:
        above = sums.upstream(self.network.below, bool(self.extras)) if self.network else sums
        self.add(name, label, sums.statistic("mean"), above.statistic("mean"))
        for extra in self.extras:
            both = sums.statistic(extra), above.statistic(extra)
            self.add(f"{name}_{extra}", tr(EXTRAS[extra], name=label), *both)

    def add_terrain(self, tally: TerrainSums) -> None:
        elevation, slope = tally.sums
        self.add_coverage("elev", tally, elevation.area)
        label = tr("Elevation (m)") if tally.raster.height_unit() == 1 else tr("Elevation (ft)")
        self.add_sums("elev", label, elevation)
        self.add_sums("slope", tr("Slope (°)"), slope)

    def add_band(self, tally: BandSums, taken: set[str]) -> None:
        raster, band, [sums] = tally.raster, tally.band, tally.sums
        title = _band_name(raster, band)
        name = _field_name(title, taken)
        self.add_coverage(name, tally, sums.area)
        self.add_sums(name, _band_label(raster, band, title), sums)
        if looks_like_classes(raster, band, tally.spans):
            self.progress.warn(tr(CODES_WARNING, name=title))

    def add_classes(self, tally: ClassAreas, names: dict[int, str]) -> None:
        """A code of the legend gets a column even where it is absent, so that regions compare."""
        areas, absent = tally.areas, np.zeros(self.areas.size)
        self.add_coverage("lc", tally, sum(areas.values(), absent))
        codes = sorted(areas.keys() | names.keys())
        table = np.column_stack([areas.get(code, absent) for code in codes])
        tables = [table, sum_upstream(self.network.below, table) if self.network else table]
        with np.errstate(invalid="ignore"):
            local, above = (found / found.sum(axis=1, keepdims=True) for found in tables)
        for i, code in enumerate(codes):
            label = tr("{name} (%)", name=names.get(code) or tr("Land cover {code}", code=code))
            self.add(f"lc_{code}".replace("-", "m"), label, 100 * local[:, i], 100 * above[:, i])
        self.add("shannon", tr("Shannon diversity"), entr(local).sum(1), entr(above).sum(1))
        if names and (unnamed := sorted(areas.keys() - names.keys())):
            self.progress.warn(
                tr("The legend has no name for these codes: {codes}.", codes=listing(unnamed))
            )

    def add_coverage(self, name: str, tally: Tally, valid: np.ndarray) -> None:
        """`valid` is each basin's area with values."""
        raster, areas = tally.raster, self.areas
        if not valid.any():
            raise InputError(
                tr(
                    "{name} has no values in any basin. Check that it covers them, and the "
                    "coordinate reference system of both.",
                    name=raster.name,
                )
            )
        percent = np.nan_to_num(100 * valid / tally.spans.zone_areas).round(6)
        self.coverage[f"cov_{name}"] = percent
        self.labels[f"cov_{name}"] = label = tr("Coverage of {name} (%)", name=raster.name)
        if self.network:
            sums = sum_upstream(self.network.below, np.column_stack([percent * areas, areas]))
            above = (sums[:, 0] / np.maximum(sums[:, 1], 1e-300)).round(6)
            self.coverage[f"cov_up{name}"] = np.where(self.network.incomplete, np.nan, above)
            self.labels[f"cov_up{name}"] = tr("{name}, upstream", name=label)
        if count := np.count_nonzero(percent < LOW_COVERAGE):
            self.progress.warn(
                tr(
                    "{name} covers less than half of {count:,} {count:basin|basins}; see the "
                    "field {field}.",
                    name=raster.name,
                    count=count,
                    field=f"cov_{name}",
                )
            )


@public(INPUT="basins", STATISTICS="extras")
def basin_statistics(
    basins: Layer,
    dem: RasterLike | None = None,
    rasters: Sequence[RasterLike] = (),
    landcover: RasterLike | None = None,
    legend: Legend | None = None,
    *,
    extras: Sequence[str] = (),
    upstream: bool = True,
    progress: Progress = SILENT,
) -> BasinStatistics:
    """Describe polygons by a DEM, continuous rasters and land cover, on any grids and in any CRSs.

    Parameters
    ----------
    basins : path or GeoDataFrame
        Polygons, which may overlap.
    dem : path, optional
        Gives `elev` and `slope`.
    rasters : sequence of paths
        Continuous values. Each gives its mean, in a column named after it.
    landcover : path, optional
        Class codes. Gives each class's percentage as `lc_<code>`, and `shannon`.
    legend : path, DataFrame or dict, optional
        The names of the land-cover codes.
    extras : sequence of {"sum", "min", "max", "std"}
        Statistics of the DEM and `rasters` besides the mean.
    upstream : bool
        If the polygons have `basin_id` and `next_down`, add every value as `up_<column>` for the
        basin together with everything upstream.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    BasinStatistics

    Raises
    ------
    InputError
        If no raster is given, or an input cannot be read, has no CRS or misses every polygon.
    """
    if dem is None and not rasters and landcover is None:
        raise InputError(tr("Give a DEM, a land-cover raster or other rasters to describe."))
    if unknown := sorted(set(extras) - set(EXTRAS)):
        raise InputError(tr("Unknown statistics (STATISTICS): {names}.", names=listing(unknown)))
    frame = read_polygons(basins)
    names = {} if legend is None or landcover is None else read_legend(legend)
    network = read_network(frame, basins, progress) if upstream else None
    areas = np.nan_to_num(shapely.area(frame.geometry.to_numpy()))
    columns = _Columns(areas, network, extras, progress)
    taken = {"basin_id", "next_down", "area_km2", "geometry", *(("elev", "slope") if dem else ())}
    taken |= {"lc", "shannon"} if landcover else set()

    spans_on = cache(partial(find_spans, frame.geometry, progress=progress))
    with_spread = bool(extras)
    jobs = [("dem", dem), *(("values", raster) for raster in rasters), ("classes", landcover)]
    with small_cache(), ExitStack() as stack:
        # All are opened first, so that a fault in the last shows at once.
        opened = [(kind, stack.enter_context(Raster(source))) for kind, source in jobs if source]
        tallies: list[Tally] = []
        for kind, raster in opened:
            progress.step(0, tr("Reading {name}", name=raster.name))
            spans = spans_on(raster.grid)
            if kind == "dem":
                tallies.append(TerrainSums(raster, spans, with_spread))
            elif kind == "classes":
                tallies.append(ClassAreas(raster, spans))
            else:
                tallies += [BandSums(raster, spans, with_spread, k) for k in raster.dataset.indexes]
        run_tallies(tallies, progress)
        for tally in tallies:
            match tally:
                case TerrainSums():
                    columns.add_terrain(tally)
                case BandSums():
                    columns.add_band(tally, taken)
                case ClassAreas():
                    columns.add_classes(tally, names)
    results = pd.DataFrame(columns.local | columns.upstream | columns.coverage)
    described = beside_input(frame, results)
    return BasinStatistics(described, list(columns.local), list(columns.upstream), columns.labels)


def _band_name(raster: Raster, band: int) -> str:
    """The raster's name without its extension; for several bands, with each one's number."""
    name, address = raster.name, raster.dataset.name
    if address.lower().startswith("netcdf:") and (":" in name or f"{name}.nc" in address):
        name = address.rpartition(":")[2]
    elif address.endswith(name):
        name = PurePath(name).stem
    return name if raster.dataset.count == 1 else f"{name} {band}"


def _band_label(raster: Raster, band: int, name: str) -> str:
    """What the file says that the band holds, and in which unit; or else its name."""
    label, unit = raster.dataset.descriptions[band - 1] or "", raster.dataset.units[band - 1]
    if re.fullmatch(r"((band|layer|b)[ _]?\d*)?", label.strip().lower()):
        label = name
    return f"{label} ({unit})" if unit else label


def _field_name(label: str, taken: set[str]) -> str:
    """A unique field name that needs no quotes. It is added to `taken`."""
    name = re.sub(r"\W+", "_", label).strip("_") or "raster"
    if "lc" in taken and re.fullmatch(r"lc(_\d+)?", name.lower()):  # those are the classes' names
        name = f"{name}_mean"
    return claim_name(name, taken)
