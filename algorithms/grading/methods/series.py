"""Each station's monthly values, from which quarters, years and cumulative periods are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ...periods import period_numbers
from ...standards.limits import COUNTED
from ...standards.scale import LEVELS
from ...tables.values.cells import Flag
from ...tables.values.depths import SURFACE_ONLY
from ..inputs.records import Records
from ..periods import Period, Span
from .means import MIN_AUTOMATIC, Means, average
from .suspects import describe_suspects, find_suspects

MIN_SHARE_OF_DAYS = 0.6
MIN_SHARE_OF_MONTHS = 2 / 3  # two months of a quarter, eight of a year


@dataclass(frozen=True)
class StationSeries:
    """The frames share their rows: one for each station and step, which is a month or a week."""

    records: Records
    attributes: pd.DataFrame  # as in `Means`, with the number of the `step` in place of a span
    values: pd.DataFrame
    detected: pd.DataFrame  # the highest value of each indicator that is sometimes not detected
    floors: pd.DataFrame  # as in `Means`
    suspects: pd.DataFrame
    stations: pd.Index  # all of the chosen levels, with values or without

    @cached_property
    def steps(self) -> np.ndarray:
        """The step of each row that has values."""
        return np.asarray(self.attributes["step"][self.attributes["n_samples"] > 0])

    def over(self, spans: Sequence[Span], round_singles: bool = True) -> Means:
        """Each station's mean of its monthly values in each period: every month weighs alike."""
        order = np.argsort(self.attributes["step"].to_numpy(), kind="stable")
        steps = self.attributes["step"].to_numpy()[order]
        parts = [order[slice(*np.searchsorted(steps, [s.first, s.last + 1]))] for s in spans]
        rows = np.concatenate(parts)
        positions = np.repeat(np.arange(len(spans)), [*map(len, parts)])
        cells = pd.factorize(self.attributes["station"])[0][rows] * len(spans) + positions

        values = self.values.iloc[rows].groupby(cells).mean()
        # What was never detected in a period stays undetected, whatever other stations found.
        for key in self.detected:
            values[key] = values[key].mask(
                self.detected[key].iloc[rows].groupby(cells).max() == 0, 0
            )

        months = self.attributes.iloc[rows].assign(span=positions)
        # A row that is dated by its year or quarter alone stands for all of those months.
        lengths = np.array([span.steps for span in spans])
        covered = np.minimum(self.records.resolution.containing(0).steps, lengths[positions])
        months["n_months"] = np.where(months["n_samples"] > 0, covered, 0)
        months["complete"] = months["n_months"].mask(months["thin"], 0)
        ways = {"station": "first", "span": "first", "lake": "any", "first": "min", "last": "max"}
        ways |= dict.fromkeys(["n_samples", "n_months", "complete"], "sum")
        if "target" in months:
            ways["target"] = "last"
        attributes = months.groupby(cells).agg(ways).reset_index(drop=True)
        needed = (MIN_SHARE_OF_MONTHS * lengths).round(9)
        too_few = attributes.pop("complete") < needed[attributes["span"]]
        attributes["thin"] = too_few & (attributes["n_samples"] > 0)
        floors = self.floors.iloc[rows].groupby(cells).mean().reset_index(drop=True)
        return Means(tuple(spans), attributes, values.reset_index(drop=True), floors, round_singles)

    def warn_of_thin_means(self, means: Means, span: Span | None = None) -> None:
        thin = means.attributes["thin"].iloc[means.rows_of(span) if span else slice(None)]
        if thin.any():
            self.records.table.warn(
                tr(
                    "{count:,} of {total:,} {total:mean|means} {count:rests|rest} on too few days "
                    "or months for {count:its|their} period. {count:It is|They are} graded all "
                    "the same, and marked thin.",
                    count=thin.sum(),
                    total=len(thin),
                )
            )


def station_series(records: Records, period: Period, levels: Sequence[str] = ()) -> StationSeries:
    """Weekly values for weeks, one value for all records together, and otherwise monthly ones."""
    table, fields = records.table, (records.station_field, records.time_field)
    if not records.knows_stations:
        if period.is_dated:
            table.times(records.time_field)  # raises if the dates are what is unclear
        table.stations()  # raises, and asks for the station column
    variables = [
        replace(v, values=np.where(table.at_surface, v.values, np.nan))
        if v.key in SURFACE_ONLY
        else v
        for v in table.variables(records.values)
    ]
    floors = {
        v.key: replace(v, key=f"{v.key}_floor", values=np.minimum(v.values, records.floors[v.key]))
        for v in variables
        if v.key in records.floors
    }
    samples = table.samples([*variables, *floors.values()], *fields, dated=period.is_dated)
    names = _stations_of(records, levels) if levels else records.station_names
    if levels:
        samples = samples[samples["station"].isin(names)]
    if samples.empty:
        raise InputError(
            tr(
                "{table} has no rows to average: each lacks a station or a date, or comes from a "
                "station out of service.",
                table=table.name,
            )
        )
    if period.is_dated:
        samples = samples.assign(step=period_numbers(samples["time"], period.step))
    else:
        samples = samples.assign(step=0, time=pd.NaT)
    stations = pd.factorize(samples["station"])[0]  # in the order of the table
    steps = samples["step"].to_numpy()
    cells = pd.factorize(stations * (np.ptp(steps) + 1) + steps - steps.min(), sort=True)[0]

    values = average(samples[list(records.values)], cells)
    lowest = samples[[v.key for v in floors.values()]].set_axis(list(floors), axis=1)
    absent = [v for v in variables if (v.flags == Flag.NOT_DETECTED).any()]
    detected = pd.DataFrame()
    if absent:
        graded = table.samples(absent, *fields, dated=period.is_dated, graded=True)
        detected = graded.loc[samples.index, [v.key for v in absent]].groupby(cells).max()
    attributes = _describe(records, samples, cells, period)
    suspects = find_suspects(samples, cells, attributes, values)
    if len(suspects):
        table.warn(describe_suspects(suspects))
    return StationSeries(
        records, attributes, values, detected, average(lowest, cells), suspects, names
    )


def _describe(
    records: Records, samples: pd.DataFrame, cells: np.ndarray, period: Period
) -> pd.DataFrame:
    rows = samples.index.to_numpy()
    measured = samples[[key for key in COUNTED if key in records.values]].notna().any(axis=1)
    columns = samples[["station", "step"]].assign(
        lake=records.lake[rows], measured=measured, time=samples["time"].where(measured)
    )
    grouped = columns.assign(day=columns["time"].dt.normalize()).groupby(cells)
    attributes = grouped.agg(
        station=("station", "first"),
        step=("step", "first"),
        lake=("lake", "any"),
        n_samples=("measured", "sum"),
        first=("time", "min"),
        last=("time", "max"),
        days=("day", "nunique"),
    )
    days, readings = attributes.pop("days"), attributes["n_samples"]
    automatic = (readings >= MIN_AUTOMATIC) & (readings >= 2 * days)
    few_days = days < MIN_SHARE_OF_DAYS * attributes["first"].dt.days_in_month
    attributes["thin"] = automatic & few_days & (period is not Period.WEEK)
    if records.target is not None:  # often stated only in a station's first row
        targets = pd.Series(records.target[rows]).replace(0, np.nan).groupby(cells).first()
        stated = targets.groupby(attributes["station"], observed=True).transform("first")
        attributes["target"] = targets.fillna(stated).fillna(0).astype(np.int8)
    return attributes


def _stations_of(records: Records, levels: Sequence[str]) -> pd.Index:
    if not set(levels) <= LEVELS.keys():
        message = tr("Network levels (LEVELS) must be among: {levels}.", levels=listing(LEVELS))
        raise InputError(message)
    if records.levels is None or not records.levels.isin(levels).any():
        raise InputError(
            tr(
                "No station is of the chosen network levels (LEVELS). They are read from a column "
                "named 断面级别 or “section level”, with words such as 国控 or “national”."
            )
        )
    return records.levels.index[records.levels.isin(levels)]
