"""Training and validating a model of a pollutant's hourly concentrations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import mark, tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import ModelInput
from ..learning.metrics import errors
from ..periods import WEEK_HOURS
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.stations.sites import at_stations
from ..tables.table import Table
from ..tables.values.variables import Variable
from .assessment.episodes import Episodes, score_episodes
from .assessment.limits import Pollutant
from .methods.calendars import with_calendar
from .methods.cases import MIN_TRAINING_HOURS, TRAINING_SHARE, HourlyCases, warn_of_left_out
from .methods.intervals import chance_above, saved_limits, shape_of
from .methods.published import published_keys
from .methods.validation import BOUNDS, Backtest, backtest, coverage, evaluate_hours
from .model import MAX_LEAD, NoxModel
from .series.clock import months_of
from .series.source import SeriesSource, read_series
from .series.spans import ENDLESS, Span, When, hour_of, span_of, within
from .series.stations import hourly_timelines, labelled, offset_of
from .series.variables import choose_predictors, station_hours, training_target

if TYPE_CHECKING:
    from ..reports.page import Report


SPECIAL_IS_NO_EFFECT = mark(
    "Forecasts follow the latest readings, so in the special period they adapt to any controls, "
    "and their errors are not the controls' effect. For that, use Evaluate emission controls."
)


@dataclass(frozen=True, repr=False)
class NoxTraining(Result):
    """What `train_nox` returns.

    Attributes
    ----------
    model : NoxModel
        For `forecast_nox`; `model.save(path)` writes it.
    evaluation : Evaluation
        The held-out mean absolute error beside the naive baselines, and the verdict.
    validation : DataFrame
        The held-out hours, observed and as each method predicted them.
    special : DataFrame or None
        The same for the special period. Its forecasts follow the readings, so they are no estimate
        of what would have happened without it: see `evaluate_controls`.
    horizons : DataFrame
        For fewer hours ahead than the lead: the held-out `mae`, that of the last reading
        (`persistence`), and the interval's `coverage`.
    episodes : dict
        The scores of the chance of passing the "top_tenth" of the training hours, and the
        "standard" limit of GB 3095 if the pollutant has one.
    """

    model: NoxModel
    evaluation: Evaluation
    validation: pd.DataFrame
    special: pd.DataFrame | None
    episodes: dict[str, Episodes]
    table: Table
    variables: dict[str, Variable]
    cases: HourlyCases
    backtest: Backtest

    @property
    def horizons(self) -> pd.DataFrame:
        return self.backtest.horizons

    def report(self) -> "Report":
        from .reports.training import training_report

        return training_report(self)


@public(INPUT="source")
def train_nox(
    source: SeriesSource,
    *,
    time_field: str | None = None,
    station_field: str | None = None,
    target_field: str | None = None,
    known_fields: Sequence[str] | None = None,
    pollutant_fields: Sequence[str] | None = None,
    lead: int = 24,
    holidays: str | None = None,
    published: bool = False,
    test_start: When | None = None,
    special_start: When | None = None,
    special_end: When | None = None,
    rivals: bool = False,
    seed: int = 0,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> NoxTraining:
    """Train a model of hourly concentrations, and score it on the last fifth of the record.

    The recommended model is then trained again on the whole record. The published one is saved
    as it was scored.

    Parameters
    ----------
    source : path, DataFrame, or the result of `repair_series` or `count_traffic`
        Hourly or finer readings of one or more stations, with their weather.
    time_field, station_field : str, optional
        The columns of times and stations, where they are not recognised.
    target_field : str, optional
        The pollutant. By default NOx, or else NO plus NO2, NO2, or the only pollutant.
    known_fields, pollutant_fields : list of str, optional
        What is known for the hour that is forecast (weather and traffic), and what only up to
        the issue time. By default, all that are recognised.
    lead : int
        Hours ahead, up to 168. 0 estimates the present from the other instruments.
    holidays : str, optional
        The country of the public holidays, such as "CN", or "none". By default, the one that the
        record confirms.
    published : bool
        Train the paper's regression tree instead of boosted trees.
    test_start : str or date, optional
        The first day to test on, such as "2016-03-01".
    special_start, special_end : str or date, optional
        The first and last day of a period that is scored on its own and never trained on.
    rivals : bool
        Also score the other tree model, a support vector regression and a BP network.
    seed : int
        The same seed gives the same model.
    options : ReadOptions
        Answers to what a table leaves open, such as its units.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    NoxTraining

    Raises
    ------
    InputError
        If the record is too short or too coarse, or has nothing to forecast.
    """
    if not 0 <= lead <= MAX_LEAD:
        raise InputError(tr("The lead (LEAD) must be from 0 to {most} hours.", most=MAX_LEAD))
    special = _special_span(special_start, special_end)
    table = read_series(source, options, progress.part(0, 0.1))
    timelines = hourly_timelines(table, station_field, time_field)
    target = training_target(table, timelines, target_field)
    roles, variables = choose_predictors(
        table, timelines, target, known_fields or None, pollutant_fields or None, lead
    )
    if published and not published_keys(roles):
        raise InputError(
            tr(
                "The published tree needs weather, traffic or other pollutants, and {table} has "
                "none.",
                table=table.name,
            )
        )
    stations = station_hours(timelines, variables, roles)
    cases = HourlyCases(stations, roles, special)
    _require_length(cases, table)
    if special[0] < ENDLESS and cases.is_ordinary.all():
        raise InputError(
            tr("{table} has no readings with weather in the special period.", table=table.name)
        )
    start = hour_of(test_start) if test_start else cases.last_fifth(ENDLESS)
    if not published:
        stations, roles = with_calendar(holidays, stations, roles, min(start, special[0]), progress)
        cases = HourlyCases(stations, roles, special)

    progress.step(0.15, tr("Training and testing the models."))
    stage = progress.part(0.15, 0.6 if special[0] < start else 0.9)
    test = backtest(cases, (start, ENDLESS), published, not published, rivals, seed, stage)
    validation, special_rows = at_stations(table, labelled(test.rows, table), station_field), None
    validation["exceed"], episodes = _score_limits(
        validation, test, cases, Pollutant(target.key, target.unit)
    )
    if special[0] < ENDLESS:
        validation["special"] = within(cases.hour[test.fold[1]], special)
        special_rows = validation[validation["special"]]
    if special[0] < start:
        own = backtest(cases, special, published, False, rivals, seed, progress.part(0.6, 0.9))
        special_rows = labelled(own.rows, table)
    if special_rows is not None:
        progress.info(tr(SPECIAL_IS_NO_EFFECT))

    training = cases.training(start if published else ENDLESS)
    names = [hours.station for hours, _ in cases.by_station(training)]
    warn_of_left_out(table, [name or table.sole_station for name in timelines if name not in names])
    evaluation = evaluate_hours(validation, target.unit)
    evaluation.log(progress)
    found = errors(validation["observed"], validation["predicted"])
    model = NoxModel(
        roles,
        names,
        test.final,
        saved_limits(test.errors, lead),
        shape_of(np.concatenate(test.errors)[:, 0]),
        test.updates,
        {key: _model_input(v, cases.values(key)[training]) for key, v in variables.items()},
        {
            "station": station_field and table.header(station_field),
            "time": time_field and table.header(time_field),
            "target": target_field and target.header,
            "offset": offset_of(table, time_field),
        },
        (int(cases.hour[training].min()), int(cases.hour[training].max())),
        months_of(cases.hour[training]),
        np.percentile(cases.observed[training], [25, 50, 75, 95]).tolist(),
        {"mae": found.mae, "r2": found.r2, "coverage": coverage(validation)},
        evaluation,
    )
    return NoxTraining(
        model, evaluation, validation, special_rows, episodes, table, variables, cases, test
    )


def _score_limits(
    rows: pd.DataFrame, test: Backtest, cases: HourlyCases, pollutant: Pollutant
) -> tuple[np.ndarray, dict[str, Episodes]]:
    """Each hour's chance of passing the standard's limit, and the scores of such chances."""
    shape = shape_of(test.errors[0][:, 0])
    limits = {
        "standard": pollutant.limits(rows["time"]),
        "top_tenth": np.quantile(cases.observed[test.fold[0]], 0.9),
    }
    chances = {name: chance_above(limit, rows[BOUNDS], shape) for name, limit in limits.items()}
    scored = [name for name, limit in limits.items() if not np.isnan(limit).any()]
    return chances["standard"], {
        name: score_episodes(rows, chances[name], limits[name]) for name in scored
    }


def _require_length(cases: HourlyCases, table: Table) -> None:
    inner_hours = MIN_TRAINING_HOURS + cases.roles.lead + 4  # after two fifths are held out
    needed = max(WEEK_HOURS, math.ceil(inner_hours / TRAINING_SHARE**2))
    found = np.bincount(cases.station, cases.is_ordinary, 1).max()
    if found < needed:
        raise InputError(
            tr(
                "The record in {table} is too short: {found:,} {found:hour has|hours have} a "
                "reading and weather, and at least {needed:,} are needed. Two months or more give "
                "a useful model.",
                table=table.name,
                found=int(found),
                needed=needed,
            )
        )


def _special_span(start: When | None, end: When | None) -> Span:
    if not (start or end):
        return ENDLESS, ENDLESS
    remedy = tr(
        "Give both the first day (SPECIAL_START) and the last day (SPECIAL_END) of the special "
        "period, in that order."
    )
    return span_of(start, end, remedy)


def _model_input(variable: Variable, values: np.ndarray) -> ModelInput:
    return ModelInput.of(
        variable.key, values if np.isfinite(values).any() else np.zeros(1), variable.unit
    )
