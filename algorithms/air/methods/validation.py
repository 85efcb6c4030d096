"""Backtests: each model is trained on hours before those that it is scored on."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...learning.baselines import group_means
from ...learning.evaluation import Evaluation, evaluate
from ...learning.folds import Fold, out_of_fold
from ...periods import hour_of_week, period_numbers
from ...progress import Progress
from ...threads import in_threads, side_by_side
from ..series.clock import HOUR, shifted, times_of
from ..series.hours import TARGET, Roles, Selection
from ..series.spans import ENDLESS, Span
from .boosting import MAX_ROWS, fit_boosted
from .cases import HourlyCases, too_short
from .intervals import (
    ForecastBasis,
    Predictor,
    basis_of,
    limits_of,
    stretch,
    with_interval,
    withheld,
)
from .published import Cart, fit_cart, fit_rival, published_keys
from .updating import HORIZONS, MEMORY, Forecasts, fit_updates

# The column of each naive baseline in the held-out hours.
BASELINE_COLUMNS = {"persistence": "persist", "station_calendar": "profile", "station": "median"}
BOUNDS = ["predicted", "nox_low", "nox_high"]
RUN_IN = 3000  # hours before a test, beyond which the past no longer tells
CALIBRATION_ROWS = 10_000  # for the model that only sizes errors, which a rough one does as well
MIN_GROUPS = 8  # for the bootstrap to draw months or weeks rather than dates


@dataclass(frozen=True)
class Backtest:
    fold: Fold
    predictor: Predictor  # as it was scored
    rows: pd.DataFrame  # station, time, observed, predicted, its interval, and the baselines
    errors: list[np.ndarray]  # scaled, of the span that set the interval and of the test
    final: Predictor  # trained on the whole record, if that was asked for
    updates: np.ndarray | None  # for the final predictor
    horizons: pd.DataFrame  # by hours ahead: the updated forecasts' scores
    cart: Cart | None


def backtest(
    cases: HourlyCases,
    span: Span,
    published: bool,
    refit: bool,
    rivals: bool,
    seed: int,
    progress: Progress,
) -> Backtest:
    """Score a span. Its interval is set on still earlier hours, by a model of its own."""
    fold = cases.fold(span)
    calibration = cases.fold((cases.last_fifth(span[0]), span[0]))
    folds = [fold, calibration]
    if refit:  # with nothing to test; last, since its trees and network can share idle cores
        folds.append((cases.training(ENDLESS), fold[0][:1]))

    def fit(rows: np.ndarray) -> Predictor:
        max_rows = CALIBRATION_ROWS if rows is calibration[0] else MAX_ROWS
        return _fit(cases.by_station(rows), cases.roles, published, seed, progress, max_rows)

    held_out, (other, columns) = side_by_side(
        partial(out_of_fold, fit, partial(_predict, cases), folds, progress),
        partial(_rivals, cases, fold, published, seed, progress.without_fractions())
        if rivals and published_keys(cases.roles)
        else lambda: (None, {}),
    )
    found = held_out.predicted.assign(case=held_out.rows, ordinary=cases.is_ordinary[held_out.rows])
    tested, earlier = (found[held_out.folds == n] for n in (1, 2))
    ordinary = [part[part["ordinary"]] for part in (earlier, tested)]
    if ordinary[0].empty:
        raise too_short(span[0])
    errors = [part[list(ForecastBasis.__members__)].to_numpy() for part in ordinary]
    limits, lead = limits_of(errors[0]), cases.roles.lead
    if lead and not published:
        tested = tested.assign(spread=tested["spread"] * _stretch(cases, tested, limits))
    bounds = with_interval(
        tested["root"].to_numpy(), tested["spread"].to_numpy(), limits[tested["basis"]]
    )
    rows = hours_frame(cases, fold)
    for place, name in enumerate(BOUNDS):
        rows.insert(rows.columns.get_loc("persist"), name, bounds[:, place])

    updates, horizons = None, pd.DataFrame()
    if refit and lead:
        updates = fit_updates(_forecasts(cases, ordinary[0]), lead)
        horizons = _score_horizons(_forecasts(cases, tested), updates, limits[0], lead)
        updates = fit_updates(_forecasts(cases, pd.concat(ordinary)), lead)
    scored, final = held_out.models[0], held_out.models[-1 if refit else 0]
    cart = next((model for model in (scored, other) if isinstance(model, Cart)), None)
    return Backtest(fold, scored, rows.assign(**columns), errors, final, updates, horizons, cart)


def _fit(
    training: Selection, roles: Roles, published: bool, seed: int, progress: Progress, max_rows: int
) -> Predictor:
    if published:
        return fit_cart(training, roles, seed)
    return fit_boosted(training, roles, seed, progress, max_rows)


def _rivals(
    cases: HourlyCases, fold: Fold, published: bool, seed: int, progress: Progress
) -> tuple[Predictor, dict[str, np.ndarray]]:
    """The other tree model, and the forecasts of it, an SVR and a BP network."""
    training, tests = map(cases.by_station, fold)
    other, svr, bp = side_by_side(
        partial(_fit, training, cases.roles, not published, seed, progress, MAX_ROWS),
        *(partial(fit_rival, kind, training, cases.roles, seed) for kind in ("svr", "bp")),
        progress=progress,
    )
    methods = {
        "boosted" if published else "cart": lambda *test: other.predict(*test)[0] ** 2,
        "svr": svr,
        "bp": bp,
    }

    def forecasts(name: str) -> np.ndarray:
        return np.concatenate([methods[name](*test) for test in tests])

    columns = in_threads(forecasts, methods, progress)
    return other, dict(zip(methods, columns, strict=True))


def _stretch(cases: HourlyCases, tested: pd.DataFrame, limits: np.ndarray) -> np.ndarray:
    """Of each tested hour's interval, by the errors that were known at its issue time."""
    rows = tested["case"].to_numpy()
    errors = np.sqrt(np.maximum(cases.observed[rows], 0)) - tested["root"]
    found = np.column_stack([errors / tested["spread"], limits[tested["basis"]]])
    factors = []
    for hours, chosen in cases.by_station(rows):
        own, found = np.split(found, [chosen.sum()])
        series = np.full((len(hours), 3), np.nan)
        series[chosen] = own
        factors.append(stretch(series[:, 0], series[:, 1:], hours.lag(cases.roles.lead))[chosen])
    return np.concatenate(factors)


def _forecasts(cases: HourlyCases, found: pd.DataFrame) -> Forecasts:
    """The stations' hours end to end, so far apart that none tells of another."""
    rows = found["case"].to_numpy()
    hours = cases.hour[rows] - cases.hour[rows].min()
    places = hours + cases.station[rows] * (hours.max() + MEMORY)
    series = np.full((3, places.max() + 1), np.nan)
    series[:, places] = np.sqrt(cases.observed[rows]), found["root"], found["spread"]
    return Forecasts(*series)


def _score_horizons(
    tested: Forecasts, updates: np.ndarray, limits: np.ndarray, lead: int
) -> pd.DataFrame:
    scores = {}
    for horizon in (horizon for horizon in HORIZONS if horizon < lead):
        issues, hours = tested.pairs(horizon)
        if len(hours):
            predicted, low, high = with_interval(*tested.updated(updates, issues, hours), limits).T
            observed, last = tested.observed[hours] ** 2, tested.observed[issues] ** 2
            scores[horizon] = {
                "mae": np.abs(observed - predicted).mean(),
                "persistence": np.abs(observed - last).mean(),
                "coverage": ((low <= observed) & (observed <= high)).mean(),
            }
    return pd.DataFrame(scores).T


def _predict(cases: HourlyCases, predictor: Predictor, rows: np.ndarray) -> pd.DataFrame:
    """For each case: the forecast's root, spread and basis, then its scaled error on each basis."""
    parts, lacking = [], [withheld(basis, cases.roles) for basis in ForecastBasis]
    for whole, wanted in cases.by_station(rows):
        run_in = slice(max(wanted.argmax() - RUN_IN, 0), None)
        hours, chosen = whole.part(run_in), wanted[run_in]
        forecasts = {keys: predictor.predict(hours.without(keys), chosen) for keys in set(lacking)}
        observed = np.sqrt(np.maximum(hours.values[TARGET][chosen], 0))
        columns = dict(zip(("root", "spread"), forecasts[()], strict=True))
        columns["basis"] = basis_of(predictor, hours, cases.roles)[chosen]
        for basis, keys in zip(ForecastBasis, lacking, strict=True):
            roots, spreads = forecasts[keys]
            columns[basis.name] = (observed - roots) / spreads
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def hours_frame(cases: HourlyCases, fold: Fold) -> pd.DataFrame:
    """The tested hours, as observed and as each naive baseline gives them."""
    train, test = fold
    profile = group_means(cases.observed, [cases.station, hour_of_week(cases.hour)], train, test)
    # An estimate of the present is held against the same hour of the day before.
    lag = cases.roles.lead or 24
    earlier = cases.gather([shifted(hours.values[TARGET], lag) for hours in cases.stations])[test]
    medians = pd.Series(cases.observed[train]).groupby(cases.station[train]).median()
    columns = {
        "station": np.array([hours.station for hours in cases.stations])[cases.station[test]],
        "time": times_of(cases.hour[test] * HOUR),
        "observed": cases.observed[test],
        "persist": np.where(np.isnan(earlier), profile, earlier),
        "profile": profile,
        "median": medians[cases.station[test]].to_numpy(),
    }
    return pd.DataFrame(columns)


def evaluate_hours(rows: pd.DataFrame, unit: str) -> Evaluation:
    """The bootstrap draws whole months, or weeks or dates where the test has too few of those."""
    for name, period in (("months", "M"), ("weeks", "W"), ("dates", "D")):
        groups, grouped_by = period_numbers(rows["time"], period), name
        if len(np.unique(groups)) >= MIN_GROUPS:
            break
    baselines = {key: rows[column] for key, column in BASELINE_COLUMNS.items() if column in rows}
    return evaluate("mae", rows["observed"], rows["predicted"], baselines, groups, grouped_by, unit)


def coverage(rows: pd.DataFrame, observed: str = "observed") -> float:
    return float(rows[observed].between(rows["nox_low"], rows["nox_high"]).mean())
