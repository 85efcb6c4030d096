"""From samples and terrain to a class for every basin, by the single steps' own functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import geopandas as gpd
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ...progress import SILENT, Progress
from ...rasters.reading import RasterLike
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...vectors.reading import Layer, name_of
from ...vectors.writing import beside_input
from ..drainage.delineation import Delineation, delineate
from ..zonal.landcover import Legend
from ..zonal.statistics import basin_statistics
from .classes import StationClasses, cluster_stations
from .prediction import Prediction, predict_basins
from .training import Training, train_forest


@dataclass(frozen=True)
class QualityMap:
    prediction: Prediction  # its `basins` are the map
    stations: pd.DataFrame  # where they were given, with wq_class, and basin_id if delineated
    classes: StationClasses
    training: Training
    delineation: Delineation | None  # None for the user's own basins
    labels: dict[str, str]  # readable names of the basins' new fields

    @cached_property
    def streams(self) -> gpd.GeoDataFrame | None:
        return self.delineation.streams() if self.delineation else None


def map_water_quality(
    records: TableSource,
    dem: RasterLike | None = None,
    basins: Layer | None = None,
    *,
    stations: TableSource | None = None,
    station_field: str | None = None,
    fields: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    rasters: Sequence[RasterLike] = (),
    landcover: RasterLike | None = None,
    legend: Legend | None = None,
    drainage: Mapping[str, Any] | None = None,
    classes: int = 0,
    published: bool = False,
    folds: int = 5,
    seed: int = 0,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> QualityMap:
    """Class the stations, describe the basins, train a forest and label every basin.

    Without `basins`, they are delineated from `dem` with the stations as outlets and the keywords
    in `drainage`. `fields` are the indicators, and `features` the basins' columns to learn from.
    """
    if dem is None and basins is None:
        raise InputError(tr("Give a DEM to delineate basins from, or your own basins (BASINS)."))
    table = read_table(records, options, progress.part(0, 0.05), stations)
    if basins is None:
        table.located()  # before the long part
    classed = cluster_stations(
        table,
        station_field=station_field,
        fields=fields,
        classes=classes,
        published=published,
        seed=seed,
        progress=progress.part(0.05, 0.1),
    )
    sites, delineation = classed.stations, None
    sites.attrs["name"] = table.name
    if basins is None and dem is not None:
        part = progress.part(0.1, 0.5)
        delineation = delineate(dem, outlets=sites, progress=part, **(drainage or {}))
        delineation.basins.attrs["name"] = tr("Basins")
        sites, basins = _placed(sites, delineation, classed), delineation.basins
    labels: dict[str, str] = {}
    if dem is not None or rasters or landcover is not None:
        part = progress.part(0.5, 0.7)
        described = basin_statistics(basins, dem, rasters, landcover, legend, progress=part)
        basins, labels = described.basins, described.labels
    basin_table = read_table(basins, progress=progress.part(0.7, 0.7))
    training = train_forest(
        basin_table,
        sites,
        fields=features,
        published=published,
        folds=folds,
        seed=seed,
        legend=legend,
        labels=labels,
        progress=progress.part(0.7, 0.95),
    )
    prediction = predict_basins(basin_table, training.model, progress=progress.part(0.95, 1))
    return QualityMap(prediction, sites, classed, training, delineation, labels)


def _placed(
    sites: gpd.GeoDataFrame, delineation: Delineation, classed: StationClasses
) -> gpd.GeoDataFrame:
    """The stations with the basins that end at them."""
    if delineation.unsnapped:
        classed.summary.table.note(
            tr(
                "These stations have no stream in reach, and take the basin that they lie in: "
                "{stations}.",
                stations=listing(classed.summary.medians.index[delineation.unsnapped], 50),
            )
        )
    ours = pd.DataFrame({"basin_id": delineation.outlet_basins})
    if delineation.snapped is not None:
        ours["snap_m"] = delineation.snapped["snap_m"]
    placed = beside_input(sites, ours)
    placed.attrs["name"] = name_of(sites)
    return placed
