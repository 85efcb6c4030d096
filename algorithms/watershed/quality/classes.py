"""Water-quality classes of stations (Wang, Wang and Yu 2020), ordered from clean to polluted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, mark, tr
from ...progress import SILENT, Progress
from ...reports.page import Report
from ...results import Result, public
from ...standards.limits import INDICATORS, direction_of
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.values.variables import Variable
from ...tables.water_body import UNSTATED, WaterBodies
from ...vectors.writing import beside_input
from .clusters.partition import Clustering, cluster, smallest_class, stability
from .clusters.scaling import IndicatorScaling, standardise
from .legend import MAX_CLASSES, SOURCES, WaterClass, describe, lettered
from .summary import StationSummary, summarize, water_indicators

MIN_STATIONS = 8
DESCRIBED = 3  # indicators in a class's name
# For legends, where the full name is long, or leaves open what a figure is a mass of.
SHORT_LABELS = {
    "no3n": mark("Nitrate-N"),
    "no2n": mark("Nitrite-N"),
    "srp": mark("Phosphate-P"),
    "doc": mark("DOC"),
}


@dataclass(frozen=True, repr=False)
class StationClasses(Result):
    """The stations in classes of similar water.

    Attributes
    ----------
    stations : DataFrame or GeoDataFrame
        A row for each station, with `wq_class`, from 1 for the cleanest, and `wq_name`.
    classes : list of WaterClass
        The classes' values, names and colours.
    summary : StationSummary
        The stations' medians.
    variables : list of Variable
        The indicators that made the classes.
    classed : ndarray of bool
        Whether each station has enough values for a class.
    scaling, clustering
        How the medians were scaled, and the self-organising map of the classed stations.
    published : bool
        Whether the method is the published one.
    stability : dict
        With `rivals`, each method's class sizes and stability, by whether it is the published one.
    water : WaterBodies
        As given.
    """

    stations: pd.DataFrame
    classes: list[WaterClass]
    summary: StationSummary
    variables: list[Variable]
    classed: np.ndarray
    scaling: IndicatorScaling
    clustering: Clustering
    published: bool
    stability: dict[bool, tuple[np.ndarray, float]]
    water: WaterBodies

    def report(self) -> Report:
        from .reports.classes import classes_report

        return classes_report(self)

    @property
    def medians(self) -> pd.DataFrame:
        return self.summary.medians.loc[self.classed, [v.key for v in self.variables]]

    @property
    def caption(self) -> str:
        return tr(
            "The classes rank {count:,} stations against each other by their medians of "
            "{indicators}, and are not GB 3838 grades.",
            indicators=listing(map(short_label, self.variables)),
            count=self.classed.sum(),
        )


@public(INPUT="records", WATER_BODY="water.lake", WATER_BODY_FIELD="water.field")
def cluster_stations(
    records: TableSource,
    *,
    station_field: str | None = None,
    fields: Sequence[str] | None = None,
    classes: int = 0,
    published: bool = False,
    rivals: bool = False,
    seed: int = 0,
    water: WaterBodies = UNSTATED,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> StationClasses:
    """Group stations into classes of similar water, by a self-organising map of their medians.

    Parameters
    ----------
    records : path, DataFrame or Table
        Samples, or a row for each station.
    station_field : str, optional
        The column that names the stations, if it is not recognised.
    fields : list of str, optional
        The indicators. By default, every recognised water indicator but temperature.
    classes : int
        The number of classes, or 0 to have it chosen: three or more, where the stations allow.
    published : bool
        Follow Wang, Wang and Yu (2020) instead of the recommended method.
    rivals : bool
        Also run the other method, and measure the stability of both, for the report.
    seed : int
        The random start of the published method.
    water : WaterBodies
        Which stations are on lakes, for the report's comparison with GB 3838.
    stations : path, DataFrame or Table, optional
        The stations' locations, if the records have none.
    options : ReadOptions
        Units, date order and the like, where the table leaves them open.
    progress : Progress

    Returns
    -------
    StationClasses

    Raises
    ------
    InputError
        If there are fewer than eight stations, or they are too alike to form classes.
    """
    if classes and not 2 <= classes <= MAX_CLASSES:
        raise InputError(
            tr("Number of classes must be 0, to choose it, or from 2 to {most}.", most=MAX_CLASSES)
        )
    table = read_table(records, options, progress.part(0, 0.3), stations)
    summary = summarize(table, station_field, fields or water_indicators(table))
    progress.step(0.5)
    variables, classed = _usable(summary)
    values = summary.medians.loc[classed, [v.key for v in variables]].to_numpy(float)
    scaling, scores = standardise(values, published)
    found = cluster(scores, classes, published, seed, progress)
    found, legend = _clean_to_polluted(found, values, scores, variables)
    if np.bincount(found.labels).min() < smallest_class(len(scores)):
        table.warn(tr("A class has very few stations. Try fewer classes or other indicators."))

    ours = pd.DataFrame(index=range(len(classed)))
    ours["wq_class"] = pd.Series(found.labels + 1, np.flatnonzero(classed), "Int64")
    ours["wq_name"] = ours["wq_class"].astype(float).map({c.value: c.name for c in legend})
    ours[SOURCES] = "; ".join(variable.key for variable in variables)
    frame = summary.stations
    if len(frame) == len(table):  # already a row for each station, so the user's columns stay
        frame = table.frame.iloc[summary.first_rows].reset_index(drop=True)
        if "station" not in frame:
            ours.insert(0, "station", summary.medians.index)
    frame = beside_input(frame, ours)
    compared = _compare_methods(values, classes, published, seed, progress) if rivals else {}
    progress.step(1)
    return StationClasses(
        frame, legend, summary, variables, classed, scaling, found, published, compared, water
    )


def _compare_methods(
    values: np.ndarray, classes: int, published: bool, seed: int, progress: Progress
) -> dict[bool, tuple[np.ndarray, float]]:
    """The chosen method comes first. The other is left out if it finds no classes."""
    compared = {}
    for method in (published, not published):
        scores = standardise(values, method)[1]
        with suppress(InputError):
            labels = cluster(scores, classes, method, seed, progress).labels
            compared[method] = np.bincount(labels), stability(scores, labels, method, progress)
    return compared


def short_label(variable: Variable) -> str:
    if variable.key in SHORT_LABELS:
        return tr(SHORT_LABELS[variable.key])
    return INDICATORS[variable.key].name if variable.key in INDICATORS else variable.label


def _usable(summary: StationSummary) -> tuple[list[Variable], np.ndarray]:
    """Indicators that vary and that most stations have, and stations with most of those."""
    medians, table = summary.medians, summary.table
    shares = medians.dropna(how="all").notna().mean()
    kept = medians.columns[(shares >= 0.5) & (medians.nunique() > 1)]
    classed = (medians[kept].notna().mean(axis=1) >= 0.5).to_numpy()
    count = classed.sum() if len(kept) else len(medians)
    if count < MIN_STATIONS:
        raise InputError(
            tr(
                "Classes need at least {fewest} stations with measurements, and {name} has "
                "{count}. Check the station field, or add stations.",
                fewest=MIN_STATIONS,
                name=table.name,
                count=count,
            )
        )
    kept = kept[medians.loc[classed, kept].nunique() > 1]
    if kept.empty:
        raise InputError(
            tr("No indicator is measured at half of the stations and differs between them.")
        )
    if dropped := [v.label for v in summary.variables if v.key not in kept]:
        table.warn(
            tr(
                "Left out, being the same everywhere or measured at under half of the stations: "
                "{indicators}.",
                indicators=listing(dropped),
            )
        )
    if not classed.all():
        table.warn(
            tr(
                "These stations lack most indicators and have no class: {stations}.",
                stations=listing(medians.index[~classed]),
            )
        )
    gaps = medians.index[classed & medians[kept].isna().any(axis=1)]
    if len(gaps):
        table.note(
            tr(
                "To class these stations, a missing indicator was estimated from similar "
                "stations: {stations}.",
                stations=listing(gaps),
            )
        )
    return [variable for variable in summary.variables if variable.key in kept], classed


def _clean_to_polluted(
    found: Clustering, values: np.ndarray, scores: np.ndarray, variables: list[Variable]
) -> tuple[Clustering, list[WaterClass]]:
    means = np.array(pd.DataFrame(scores).groupby(found.labels).mean())
    directions = np.array([direction_of(variable.key) for variable in variables])
    order = np.argsort(means @ directions, kind="stable")
    if directions.any():
        means[:, directions == 0] = 0  # so that pH does not describe a class
    # Every class is described by the same indicators: those in which the classes differ most,
    # and first those whose unit is known.
    spreads = means.std(0)
    ranked = np.lexsort((-spreads, np.array([not variable.unit for variable in variables])))
    telling = ranked[spreads[ranked] > 0][:DESCRIBED]
    medians, names = pd.DataFrame(values).groupby(found.labels).median().to_numpy(), {}
    for position, row in enumerate(medians[order]):
        known = [k for k in sorted(telling) if np.isfinite(row[k])]
        typical = [(short_label(variables[k]), row[k], variables[k].unit) for k in known]
        names[position + 1] = describe(position, len(order), typical)
    return replace(found, unit_labels=np.argsort(order)[found.unit_labels]), lettered(names)
