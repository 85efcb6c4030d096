"""From a failing section up the river: the stations above it, and where the water gets worse."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...i18n import listing, sentences, tr
from ...periods import period_numbers
from ...progress import SILENT, Progress
from ...reports.page import Report, show
from ...results import Result, public
from ...standards.limits import COUNTED, direction_of
from ...standards.scale import GOOD
from ...standards.single_factor import limit_of
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.schema.spelling import plain
from ...tables.table import Table
from ...tables.values.variables import Variable
from ...vectors.reading import Layer, read_features
from ..drainage.outlets import feature_names
from .catchment import find_catchment
from .reaches import compare_reaches, is_consistent


@dataclass(frozen=True, repr=False)
class Trace(Result):
    """The stations above a section, and the reaches between them.

    Attributes
    ----------
    stations : GeoDataFrame
        The section and the stations above it, nearest first: `order`, `station`, `next_down`,
        `dist_km`, `up_km2`, `main_stem`, `doubtful`, `n_samples` and the indicator's mean.
    reaches : GeoDataFrame
        The land between each station and those next above it, by `rank`: `station`, `above`,
        `inflow`, `outflow`, `jump`, `effect`, `n_compared`, `n_worse`, `area_km2` and `sources`.
    sources : GeoDataFrame or None
        The outfalls above the section, with the `rank` and the `station` of their reach.
    variable : Variable
        The indicator.
    limit : float
        Its class III limit for rivers in GB 3838, or NaN.
    is_yearly : bool
        Whether each year has samples of one month only, so that years are compared, not months.
    table : Table
        The records as they were read.
    """

    stations: gpd.GeoDataFrame
    reaches: gpd.GeoDataFrame
    sources: gpd.GeoDataFrame | None
    variable: Variable
    limit: float
    is_yearly: bool
    table: Table

    @property
    def is_clear(self) -> bool:
        """Whether the first reach makes the water worse, and does so month after month."""
        reach = self.reaches.iloc[0]
        return bool(reach["effect"] > 0) and is_consistent(self.reaches)

    @property
    def verdict(self) -> str:
        reach, section = self.reaches.iloc[0], self.stations["station"].iloc[0]
        values = {
            "name": self.variable.label,
            "section": section,
            "station": reach["station"],
            "above": reach["above"],
            "inflow": show(reach["inflow"]),
            "outflow": f"{show(reach['outflow'])} {self.variable.unit}".strip(),
        }
        if reach["effect"] <= 0:
            return tr("{name} gets worse in no reach above {section}.", **values)
        if reach["above"]:
            finding = tr(
                "{name} at {section} is worsened most by the reach from {above} down to {station}, "
                "where it goes from {inflow} to {outflow}.",
                **values,
            )
        else:
            finding = tr(
                "{name} at {section} is worsened most by the land above {station}, the top station "
                "of its river. It is {outflow} there, against {inflow} at the cleanest station.",
                **values,
            )
        if not self.is_clear:
            return sentences(finding, tr("The samples are too few or too mixed to be sure of it."))
        times = {"worse": reach["n_worse"], "count": reach["n_compared"]}
        if self.is_yearly:
            return sentences(finding, tr("That held in {worse:,} of {count:,} years.", **times))
        return sentences(finding, tr("That held in {worse:,} of {count:,} months.", **times))

    def report(self) -> Report:
        from .report import trace_report

        return trace_report(self)


@public(INPUT="records")
def trace_upstream(
    records: TableSource,
    basins: Layer,
    station: str,
    *,
    stations: TableSource | None = None,
    field: str | None = None,
    sources: Layer | None = None,
    start: str | None = None,
    end: str | None = None,
    station_field: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> Trace:
    """List the stations above a section, and find the reach where its water gets worse.

    Parameters
    ----------
    records : path, DataFrame or Table
        A row for each sample.
    basins : path or GeoDataFrame
        Sub-basins with `basin_id` and `next_down`, best delineated to end at the stations.
    station : str
        The section to start from.
    stations : path, DataFrame or Table, optional
        The stations' locations. The snapped outlets of `delineate` join by their `basin_id`.
    field : str, optional
        The indicator. By default the one that is worst at the section against its class III limit.
    sources : path or GeoDataFrame, optional
        Outfalls or other sources, to list by reach.
    start, end : str, optional
        The first and the last year, month or day to use, such as "2021-04".
    station_field : str, optional
        The column that names the stations, if it is not recognised.
    options : ReadOptions
        Units, date order and the like, where the table leaves them open.
    progress : Progress

    Returns
    -------
    Trace

    Raises
    ------
    InputError
        If the section is unknown, lies in no basin, has no values, or has no station above it.
    """
    table = read_table(records, options, progress.part(0, 0.3), stations)
    section = _find_section(table, station, station_field)
    variable = table.variable(field) if field else None
    recognised = table.keys()
    keys = [key for key in recognised if key in COUNTED and key != "ph"]
    keys = keys or recognised or table.measured()
    candidates = [variable] if variable else table.variables(keys)
    samples = _samples(table, candidates, station_field, start, end)
    # As in the national assessment, each month counts once however often it was sampled.
    monthly = samples.groupby(["month", "station"]).mean()
    means = monthly.groupby("station").mean().dropna(how="all")
    if section not in means.index:
        raise InputError(tr("{station} has no usable values in this period.", station=section))
    variable = variable or _worst(table, candidates, means.loc[section])
    key = variable.key
    series = monthly[key].dropna().unstack()
    progress.step(0.4)

    catchment = find_catchment(table, station_field, series.columns, section, basins, progress)
    progress.step(0.7)
    reaches = compare_reaches(catchment, series, lower_is_worse=direction_of(key) < 0)
    counts = samples.groupby("station")[key].count()
    above = catchment.stations.join(means[key], "station").join(
        counts.rename("n_samples"), "station"
    )
    outfalls = None if sources is None else _locate_sources(sources, reaches)
    if outfalls is not None:
        names = outfalls.groupby("rank")["name"]
        reaches["n_sources"] = reaches["rank"].map(names.size()).fillna(0).astype(int)
        reaches["sources"] = reaches["rank"].map(names.agg(listing)).astype("string")
    is_yearly = (series.index // 12).is_unique
    trace = Trace(above, reaches, outfalls, variable, _limit(variable), is_yearly, table)
    progress.step(1, trace.verdict)
    return trace


def _find_section(table: Table, station: str, field: str | None) -> str:
    """Its label, from its name in any case or width, or from its code."""
    labels, wanted = table.stations(field), plain(str(station))
    names = [str(name) for name in labels.cat.categories]
    matches = [name for name in names if name == station]
    matches = matches or [name for name in names if plain(name) == wanted]
    if not matches and table.has("station_id"):
        matches = (
            labels[table.text("station_id") == str(station).strip()].dropna().unique().tolist()
        )
    if len(matches) != 1:
        alike = [name for name in names if wanted and wanted in plain(name)]
        raise InputError(
            tr(
                "{table} has no single station “{station}” (STATION). Its stations are {names}.",
                table=table.name,
                station=station,
                names=listing(alike or names),
            )
        )
    return str(matches[0])


def _samples(
    table: Table, variables: list[Variable], field: str | None, start: str | None, end: str | None
) -> pd.DataFrame:
    """With `station`, `month` and the variables. A bare year, or no date, counts as one month."""
    is_dated = bool(start or end or (table.has("time") and table.times().notna().any()))
    samples = table.samples(variables, field, dated=is_dated).astype({"station": str})
    if not is_dated:
        return samples.assign(month=0)
    if start:
        samples = samples[samples["time"] >= _period(start).start_time]
    if end:
        samples = samples[samples["time"] <= _period(end).end_time]
    return samples.assign(month=period_numbers(samples["time"], "M")).drop(columns="time")


def _period(text: str) -> pd.Period:
    spelled = plain(str(text)).translate(str.maketrans("年月/.", "----", "日")).strip("-")
    try:
        if not spelled[:4].isdigit():
            raise ValueError(text)
        return pd.Period(spelled)
    except ValueError as error:
        message = tr("“{text}” is no date. Write it like 2021, 2021-04 or 2021-04-15.", text=text)
        raise InputError(message) from error


def _limit(variable: Variable) -> float:
    has_limit = variable.key in COUNTED and variable.key != "ph" and variable.unit
    return float(limit_of(variable.key, GOOD)) if has_limit else np.nan


def _worst(table: Table, variables: list[Variable], means: pd.Series) -> Variable:
    """The indicator that is furthest past its limit, or nearest to it."""
    if len(variables) == 1:
        return variables[0]
    ratios = {}
    for variable in variables:
        if variable.key in COUNTED:
            variable.graded()  # asks for a doubtful unit
        ratio = means[variable.key] / _limit(variable)
        ratios[variable.key] = 1 / max(ratio, 1e-9) if variable.key == "do" else ratio
    known = pd.Series(ratios).dropna()
    if known.empty:
        message = tr(
            "Choose the indicator to trace (FIELD): {names}.",
            names=listing(variable.header for variable in variables),
        )
        raise InputError(message)
    worst = next(variable for variable in variables if variable.key == known.idxmax())
    table.note(
        tr("{name} is traced, since it is the worst against its class III limit.", name=worst.label)
    )
    return worst


def _locate_sources(sources: Layer, reaches: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    frame = read_features(sources, reaches.crs)
    points = shapely.point_on_surface(frame.geometry.to_numpy())
    rows, within = shapely.STRtree(points).query(reaches.geometry.to_numpy(), "intersects")
    within, first = np.unique(within, return_index=True)  # on a border, the higher rank
    found = reaches.iloc[rows[first]][["rank", "station"]].reset_index(drop=True)
    found["name"] = feature_names(frame).to_numpy()[within]
    return gpd.GeoDataFrame(found, geometry=points[within], crs=reaches.crs).sort_values("rank")
