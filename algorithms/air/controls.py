"""What traffic controls or a lockdown did, against what weather and calendar would have given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import sentences, tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import check_months
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.schema.vocabulary import Kind
from ..tables.stations.sites import at_stations
from ..tables.table import Table
from .assessment.limits import Pollutant
from .methods.calendars import with_calendar
from .methods.cases import HourlyCases, warn_of_left_out
from .methods.placebos import MIN_HOURS_BEFORE, effect_of, expected_hours
from .methods.validation import evaluate_hours
from .series.clock import months_of
from .series.hours import Hours, Roles
from .series.source import SeriesSource, read_series
from .series.spans import Span, When, span_of
from .series.stations import hourly_timelines, labelled
from .series.variables import choose_predictors, station_hours, training_target

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class ControlsEffect(Result):
    """What `evaluate_controls` returns.

    Attributes
    ----------
    effect, low, high : float
        The change of the mean concentration in percent, and its 95% interval.
    rows : DataFrame or GeoDataFrame
        For each `station` and `time` of the period: `observed`, `expected`, and the station's
        `effect` with its interval from `low` to `high`. `first_hour` picks one row of each station.
    stations : DataFrame
        Each station's `effect`, `low` and `high`.
    placebos : DataFrame
        The hours of the placebo periods, numbered by `period`.
    evaluation : Evaluation
        Of the expected values in the placebo periods, beside the naive baselines.
    cautions : list of str
        Why the effect may be less certain than its interval says.
    """

    effect: float
    low: float
    high: float
    rows: pd.DataFrame
    stations: pd.DataFrame
    placebos: pd.DataFrame
    evaluation: Evaluation
    cautions: list[str]
    pollutant: Pollutant
    holidays: str
    table: Table

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def verdict(self) -> str:
        figures = tr(
            "From {first:%Y-%m-%d} to {last:%Y-%m-%d}, {name} differed by {effect:+.0f}% from what "
            "the weather and the calendar would have given (95% interval {low:+.0f}% to "
            "{high:+.0f}%).",
            first=self.rows["time"].min(),
            last=self.rows["time"].max(),
            name=self.pollutant.name,
            effect=self.effect,
            low=self.low,
            high=self.high,
        )
        if self.is_clear:
            return sentences(figures, tr("That is more than ordinary periods differ."))
        return sentences(figures, tr("Ordinary periods differ as much, so no effect is shown."))

    def report(self) -> "Report":
        from .reports.controls import controls_report

        return controls_report(self)


@public(INPUT="source")
def evaluate_controls(
    source: SeriesSource,
    start: When,
    end: When,
    *,
    target_field: str | None = None,
    time_field: str | None = None,
    station_field: str | None = None,
    known_fields: Sequence[str] | None = None,
    holidays: str | None = None,
    seed: int = 0,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> ControlsEffect:
    """Estimate how much a period of controls changed a pollutant's mean concentration.

    A model is trained on the hours before the period. It reads no concentration and no traffic,
    since the controls change those. The same test on earlier periods gives the interval.

    Parameters
    ----------
    source : path, DataFrame, or the result of `repair_series` or `count_traffic`
        Hourly or finer readings with their weather, from four weeks or more before the period.
    start, end : str or date
        The first and last day of the controls, such as "2020-03-16".
    target_field : str, optional
        The pollutant. By default NOx, or else NO plus NO2, NO2, or the only pollutant.
    time_field, station_field : str, optional
        The columns of times and stations, where they are not recognised.
    known_fields : list of str, optional
        The weather columns. By default, all that are recognised.
    holidays : str, optional
        The country of the public holidays, such as "CN", or "none". By default, the one that the
        record confirms.
    seed : int
        The same seed gives the same result.
    stations : path or DataFrame, optional
        The stations' locations, if the series has none.
    options : ReadOptions
        Answers to what a table leaves open, such as its units.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    ControlsEffect

    Raises
    ------
    InputError
        If the record has no weather, no hours in the period, or too few before it.
    """
    remedy = tr("Give the first day (START) and the last day (END) of the controls, in that order.")
    span = span_of(start, end, remedy)
    table = read_series(source, options, progress.part(0, 0.1), stations)
    timelines = hourly_timelines(table, station_field, time_field)
    target = training_target(table, timelines, target_field)
    weather = known_fields or table.keys(Kind.WEATHER)
    roles, variables = choose_predictors(table, timelines, target, weather, [], lead=0)
    if "traffic" in roles.known or not roles.known:
        raise InputError(
            tr(
                "The expected values need the weather, and must not use traffic, which the "
                "controls change. Choose only weather columns in Weather fields (KNOWN_FIELDS)."
            )
        )
    records = station_hours(timelines, variables, roles)
    records, roles = with_calendar(holidays, records, roles, span[0], progress)
    cases = _usable_cases(records, roles, span, table)

    progress.step(0.15, tr("Training a model for the period and for each placebo period."))
    hours = labelled(expected_hours(cases, span, seed, progress.part(0.15, 0.95)), table)
    placebos, during = hours[hours["period"] > 0], hours[hours["period"] == 0]
    by_station = pd.DataFrame({name: effect_of(own) for name, own in hours.groupby("station")}).T
    rows = during[["station", "time", "observed"]].assign(expected=during["predicted"])
    rows = rows.join(by_station[["effect", "low", "high"]].round(1), on="station")
    rows["first_hour"] = ~rows["station"].duplicated()
    distinct = placebos.drop_duplicates(["station", "time"], keep="last").drop(columns="persist")
    evaluation = evaluate_hours(distinct, target.unit)
    cautions: list[str] = []
    check_months(
        months_of(rows["time"]), months_of(cases.hour[cases.hour < span[0]]), cautions.append
    )
    result = ControlsEffect(
        **effect_of(hours),
        rows=at_stations(
            table, rows.sort_values("time", kind="stable", ignore_index=True), station_field
        ),
        stations=by_station,
        placebos=placebos.reset_index(drop=True),
        evaluation=evaluation,
        cautions=cautions,
        pollutant=Pollutant(target.key, target.unit),
        holidays=roles.holidays,
        table=table,
    )
    evaluation.log(progress)
    for caution in cautions:
        progress.warn(caution)
    progress.info(result.verdict)
    return result


def _usable_cases(stations: list[Hours], roles: Roles, span: Span, table: Table) -> HourlyCases:
    """Of the stations that have hours in the period, and enough before it."""
    cases = HourlyCases(stations, roles, span)
    before, during = (
        np.bincount(cases.station, chosen, len(stations))
        for chosen in (cases.hour < span[0], ~cases.is_ordinary)
    )
    is_usable = (before >= MIN_HOURS_BEFORE) & (during > 0)
    if not is_usable.any():
        raise InputError(
            tr(
                "{table}: no station has readings with weather both in the period and for four "
                "weeks before it. Check the first day (START) and the last day (END).",
                table=table.name,
            )
        )
    if is_usable.all():
        return cases
    warn_of_left_out(table, [stations[number].station for number in np.flatnonzero(~is_usable)])
    return HourlyCases([stations[number] for number in np.flatnonzero(is_usable)], roles, span)
