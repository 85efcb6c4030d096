"""From samples and terrain to a class for every basin, by the single steps' own functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from ...errors import InputError
from ...i18n import sentences, tr
from ...learning.evaluation import Evaluation
from ...progress import SILENT, Progress
from ...rasters.reading import RasterLike
from ...reports.page import Report
from ...results import Result, public
from ...standards.scale import GOOD
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource
from ...tables.table import Table
from ...tables.water_body import UNSTATED, WaterBodies
from ...vectors.places import metric_crs
from ...vectors.reading import Layer, name_of
from ...vectors.writing import beside_input
from ..drainage.delineation import delineate
from ..drainage.result import Delineation
from ..zonal.landcover import Legend
from ..zonal.statistics import BasinStatistics, basin_statistics
from .cases.features import is_land_cover
from .classes import StationClasses, cluster_stations
from .concentrations import BasinConcentrations, basin_concentrations
from .prediction import BasinPrediction, classify
from .training import ForestTraining, train_forest

MIN_SPREAD = 0.1  # of the basins' area: stations within less are in one corner of the DEM


@dataclass(frozen=True, repr=False)
class QualityMap(Result):
    """The water quality of every basin, with the result of each step.

    Attributes
    ----------
    prediction : BasinPrediction
        Its `basins` are the map.
    stations : DataFrame or GeoDataFrame
        The stations with `wq_class`, and with `basin_id` if basins were delineated.
    classes : StationClasses
    training : ForestTraining
        Its `model` can be saved and applied to other basins.
    delineation : Delineation or None
        None for basins that were given.
    labels : dict
        Readable names of the basins' new fields.
    concentrations : BasinConcentrations or None
        If they or a scenario were asked for.
    """

    prediction: BasinPrediction
    stations: pd.DataFrame
    classes: StationClasses
    training: ForestTraining
    delineation: Delineation | None
    labels: dict[str, str]
    concentrations: BasinConcentrations | None

    @property
    def evaluation(self) -> Evaluation:
        return self.training.evaluation

    @property
    def caption(self) -> str:
        return sentences(self.classes.caption, self.prediction.caption)

    def report(self) -> Report:
        from .reports.workflow import map_report

        return map_report(self)

    @cached_property
    def streams(self) -> gpd.GeoDataFrame | None:
        return self.delineation.streams() if self.delineation else None


@public(
    **{
        key: f'drainage["{key.lower()}"]'
        for key in ("AREA_FIELD", "SINKS", "SNAP_DISTANCE", "RIVERS", "CLIPPED")
    },
    INPUT="records",
    WATER_BODY="water.lake",
    WATER_BODY_FIELD="water.field",
)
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
    concentrations: bool = False,
    scenario: TableSource | None = None,
    scenario_landcover: RasterLike | None = None,
    target: int = GOOD,
    published: bool = False,
    rivals: bool = False,
    folds: int = 5,
    seed: int = 0,
    water: WaterBodies = UNSTATED,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> QualityMap:
    """Class the stations, describe the basins, train a forest and label every basin.

    Parameters
    ----------
    records : path, DataFrame or Table
        A row for each sample.
    dem : path, optional
        Elevations, from which basins are delineated to end at the stations.
    basins : path or GeoDataFrame, optional
        Basins to use instead. Their numeric columns serve as features too.
    stations : path, DataFrame or Table, optional
        The stations' locations, if the records have none.
    station_field : str, optional
        The column that names the stations, if it is not recognised.
    fields : list of str, optional
        The indicators. By default, every recognised water indicator but temperature.
    features : list of str, optional
        The basins' columns to learn from. By default, all that describe them.
    rasters, landcover, legend
        What describes the basins, as in `basin_statistics`.
    drainage : dict, optional
        Keywords for `delineate`, such as `rivers` or `basin_count`.
    classes, water
        As in `cluster_stations`.
    concentrations : bool
        Also estimate each indicator's concentration in every basin. A scenario implies it.
    scenario, target
        As in `basin_concentrations`.
    scenario_landcover : path, optional
        Another land cover, with the same codes, as the scenario.
    published, rivals, folds, seed
        As in `train_forest`.
    options : ReadOptions
        Units, date order and the like, where the records leave them open.
    progress : Progress

    Returns
    -------
    QualityMap

    Raises
    ------
    InputError
        If neither a DEM nor basins are given, or too few stations lie in the basins.
    """
    if dem is None and basins is None:
        raise InputError(tr("Give a DEM to delineate basins from, or your own basins (BASINS)."))
    if scenario_landcover is not None and (landcover is None or scenario is not None):
        raise InputError(
            tr(
                "The Scenario's land cover (SCENARIO_LANDCOVER) needs the present Land cover "
                "(LANDCOVER), and no other Scenario (SCENARIO)."
            )
        )
    classed = cluster_stations(
        records,
        station_field=station_field,
        fields=fields,
        classes=classes,
        published=published,
        rivals=rivals,
        seed=seed,
        water=water,
        stations=stations,
        options=options,
        progress=progress.part(0, 0.1),
    )
    table = classed.summary.table
    sites, delineation = classed.stations, None
    sites.attrs["name"] = table.name
    if basins is None and dem is not None:
        table.located()  # which says what is lacking
        part, drainage = progress.part(0.1, 0.5), dict(drainage or {})
        if drainage.get("area_field"):  # QGIS may show its name garbled
            drainage["area_field"] = table.header(drainage["area_field"])
        delineation = delineate(dem, outlets=sites, progress=part, **drainage)
        delineation.basins.attrs["name"] = tr("Basins")
        sites, basins = _placed(sites, delineation), delineation.basins
        _warn_of_wide_dem(table, sites, basins)
    labels: dict[str, str] = {}
    present = None
    if dem is not None or rasters or landcover is not None:
        part = progress.part(0.5, 0.7)
        described = basin_statistics(basins, dem, rasters, landcover, legend, progress=part)
        if scenario_landcover is not None:
            part = progress.without_fractions()
            other = basin_statistics(basins, None, (), scenario_landcover, legend, progress=part)
            present, scenario = _land_cover_pair(described, other)
        basins, labels = described.basins, described.labels
    measured = _with_clean_medians(sites, classed)
    training = train_forest(
        basins,
        measured,
        fields=features,
        published=published,
        rivals=rivals,
        folds=folds,
        seed=seed,
        legend=legend,
        labels=labels,
        progress=progress.part(0.7, 0.85),
    )
    part = progress.part(0.85, 0.9)
    prediction = classify(training.tables[0], training.model, training.measured, part)
    estimated = None
    if concentrations or scenario is not None:
        estimated = basin_concentrations(
            basins if present is None else present,
            measured,
            fields=[variable.key for variable in classed.variables],
            features=features,
            scenario=scenario,
            target=target,
            water=replace(water, field=None),  # which is a column of the records
            rivals=rivals,
            folds=folds,
            seed=seed,
            legend=legend,
            labels=labels,
            progress=progress.part(0.9, 1),
        )
    return QualityMap(prediction, sites, classed, training, delineation, labels, estimated)


def _with_clean_medians(sites: pd.DataFrame, classed: StationClasses) -> pd.DataFrame:
    """For the later steps, which read the stations again without the records' options."""
    summary = classed.summary
    raw = [name for v in summary.variables for name in (v.header, v.key)]
    clean = sites.drop(columns=[*raw, *summary.table.columns.companions.values()], errors="ignore")
    for variable in classed.variables:
        header = (
            f"{variable.key} ({variable.unit})" if variable.term and variable.unit else variable.key
        )
        clean[header] = summary.medians[variable.key].to_numpy()
    return clean


def _land_cover_pair(
    now: BasinStatistics, then: BasinStatistics
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The described basins, and the same with the columns of another land cover.

    Shares that came with the basins are left out: they would not change, and so dampen the effect.
    """
    covers = list(filter(is_land_cover, now.basins))
    present = now.basins.drop(columns=[name for name in covers if name not in now.labels])
    changed = {name: then.basins[name].to_numpy() for name in then.labels}
    scenario = now.basins.drop(columns=covers).assign(**changed)
    scenario.attrs["name"] = tr("Scenario")
    return present, scenario


def _warn_of_wide_dem(table: Table, sites: gpd.GeoDataFrame, basins: gpd.GeoDataFrame) -> None:
    placed = sites[sites["up_km2"].notna()]
    if len(placed) < 3:
        return
    hull = shapely.union_all(placed.to_crs(metric_crs(placed)).geometry).convex_hull
    watched, whole = max(hull.area / 1e6, placed["up_km2"].max()), basins["area_km2"].sum()
    if watched < MIN_SPREAD * whole:
        table.warn(
            tr(
                "The stations span {watched:,.0f} km² of the DEM's {whole:,.0f} km², so most of "
                "the map is far from them. For finer basins around them, clip the DEM to their "
                "region.",
                watched=watched,
                whole=whole,
            )
        )


def _placed(sites: gpd.GeoDataFrame, delineation: Delineation) -> gpd.GeoDataFrame:
    """The stations with the basins that end at them."""
    ours = delineation.snapped[["basin_id", "up_km2", "snap_m", "doubtful", "doubt"]]  # type: ignore[index]
    placed = beside_input(sites, ours)
    placed.attrs["name"] = name_of(sites)
    return placed
