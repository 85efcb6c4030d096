"""Each indicator's concentration in every basin, now and under a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, sentences, tr
from ...learning.applicability import Domain
from ...learning.evaluation import Evaluation
from ...progress import SILENT, Progress
from ...reports.page import Report
from ...results import Result, public
from ...standards.limits import INDICATORS, direction_of
from ...standards.scale import GOOD
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.table import Table
from ...tables.water_body import UNSTATED, WaterBodies, lake_rows
from ...vectors.places import global_places
from ...vectors.writing import beside_input
from ..zonal.landcover import Legend
from .cases.features import choose_features, feature_labels, feature_values, model_input
from .cases.matching import check_gaps
from .cases.measurements import measured_cases, usable_indicators
from .cases.scenario import passes_range, scenario_features
from .cases.stations import StationCases
from .legend import hatching_note
from .methods.limits import chance_of_exceeding, exceeds, has_limit
from .methods.scoring import IndicatorScore, evaluate_r2, validate_regressor
from .ranges import NO_CHANGE, ValueRange, change_ranges, concentration_ranges


@dataclass(frozen=True, repr=False)
class BasinConcentrations(Result):
    """The estimated median concentration of each indicator in every basin.

    Attributes
    ----------
    basins : DataFrame or GeoDataFrame
        The input's rows. For each indicator's key, such as `tp`: the estimate, its 80% interval
        `tp_lo` to `tp_hi`, the chance `tp_p` of exceeding the limit, the change `tp_chg` in percent
        under the scenario with its 80% interval `tp_clo` to `tp_chi`, the measured `tp_obs`, and
        the driving feature `tp_drv`. Then `driver` for the first indicator, `measured` and
        `applicable`. Where `tp_obs` is known, it makes `tp_p` 0 or 1.
    indicators : list of IndicatorScore
        Each indicator's variable and its own evaluation.
    evaluation : Evaluation
        The held-out R² of the logarithms, over all the indicators.
    cases : StationCases
        The stations that the model learnt from.
    importance : Series
        Each feature's share of the trees' importance.
    labels, left_out : dict
        The features' readable names, and the other numeric columns with the reason for each.
    tables : list of Table
        The basins, then any stations and scenario, as they were read.
    target : int
        The GB 3838 class whose limits apply.
    lakes : ndarray
        Which basins take the limits for lakes.
    has_scenario : bool
    """

    basins: pd.DataFrame
    indicators: list[IndicatorScore]
    evaluation: Evaluation
    cases: StationCases
    importance: pd.Series
    labels: dict[str, str]
    left_out: dict[str, str]
    tables: list[Table]
    target: int
    lakes: np.ndarray
    has_scenario: bool

    @property
    def validation(self) -> pd.DataFrame:
        """A row for each station and indicator, with the estimate made while it was held out."""
        parts = []
        for each in self.indicators:
            rows, unscaled = each.held_out, each.scale.inverse_transform
            columns = {
                "observed": unscaled(rows["observed"]),
                "predicted": unscaled(rows["predicted"]),
                "lo": unscaled(rows["predicted"] - rows["half_width"]),
                "hi": unscaled(rows["predicted"] + rows["half_width"]),
                "fold": rows["fold"],
            }
            stations = self.cases.frame.loc[rows.index]
            parts.append(stations.assign(indicator=each.variable.key, **columns))
        return pd.concat(parts, ignore_index=True)

    @property
    def hatched(self) -> pd.Series:
        """The basins whose estimate is a guess. A measurement says nothing of a scenario."""
        guessed = ~self.basins["applicable"] & self.basins["driver"].notna()
        return guessed if self.has_scenario else guessed & ~self.basins["measured"]

    @property
    def hatching(self) -> str:
        """What the legend calls the basins that are `hatched` or `undecided`."""
        return tr("Uncertain change") if self.has_scenario else tr("Beyond the model's data")

    def undecided(self, indicator: IndicatorScore) -> pd.Series:
        """The other basins whose map shows a rise or a fall that may well be the opposite."""
        if not self.has_scenario:
            return pd.Series(False, self.basins.index)
        key = indicator.variable.key
        change, low, high = (self.basins[key + end] for end in ("_chg", "_clo", "_chi"))
        return (abs(change) >= NO_CHANGE) & (low * high < 0) & ~self.hatched

    def caption(self, indicator: IndicatorScore) -> str:
        method = tr(
            "{indicator} from {stations:,} stations, by extra trees and a Gaussian process.",
            indicator=indicator.variable.label,
            stations=len(indicator.held_out),
        )
        undecided = self.undecided(indicator)
        parts = [method, indicator.evaluation.verdict, hatching_note(self.hatched | undecided)]
        if count := undecided.sum():
            parts.append(
                tr(
                    "In {count:,} of them the stations cannot tell a rise from a fall.",
                    count=count,
                )
            )
        return sentences(*parts)

    def medians(self, indicator: IndicatorScore) -> pd.Series:
        """Each basin's measured median, or else the estimate."""
        key = indicator.variable.key
        return self.basins[f"{key}_obs"].fillna(self.basins[key])

    def mapped(self, indicator: IndicatorScore) -> tuple[pd.Series, list[ValueRange]]:
        """What an indicator's map shows: its change, or else the measurement or the estimate."""
        key = indicator.variable.key
        direction = direction_of(key)
        if self.has_scenario:
            return self.basins[f"{key}_chg"], change_ranges(direction)
        values = self.medians(indicator)
        return values, concentration_ranges(values, direction)

    def title(self, indicator: IndicatorScore) -> str:
        if self.has_scenario:
            return tr("{name}: change under the scenario (%)", name=indicator.variable.label)
        return indicator.variable.title

    def report(self) -> Report:
        from .reports.concentrations import concentrations_report

        return concentrations_report(self)


@public(INPUT="basins", WATER_BODY="water.lake", WATER_BODY_FIELD="water.field")
def basin_concentrations(
    basins: TableSource,
    stations: TableSource | None = None,
    *,
    fields: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    scenario: TableSource | None = None,
    target: int = GOOD,
    water: WaterBodies = UNSTATED,
    rivals: bool = False,
    folds: int = 5,
    seed: int = 0,
    legend: Legend | None = None,
    labels: Mapping[str, str] | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BasinConcentrations:
    """Estimate each indicator's median concentration in every basin, from the basins' features.

    Parameters
    ----------
    basins : path, DataFrame or Table
        Basins, or any other features, with numeric columns that describe them.
    stations : path, DataFrame or Table, optional
        Samples, or a row for each station. Without them, the basins' own columns hold the
        measurements, and are blank where a basin is not monitored.
    fields : list of str, optional
        The indicators. By default, every recognised water indicator but temperature.
    features : list of str, optional
        The basins' columns to learn from. By default, all that describe them.
    scenario : path, DataFrame or Table, optional
        The same basins, described otherwise, for the change in each indicator.
    target : int
        The GB 3838 class, from 1 to 5, whose limits give the chance of exceeding.
    water : WaterBodies
        Which basins are lakes. The others take the limits for rivers.
    rivals : bool
        Also validate plain extra trees on the same blocks, for the report.
    folds, seed, legend, labels, options
        As in `train_forest`.
    progress : Progress

    Returns
    -------
    BasinConcentrations

    Raises
    ------
    InputError
        If fewer than ten basins are monitored, they have no features, or the scenario holds other
        basins or lacks a feature.
    """
    if target not in range(1, 6):
        raise InputError(tr("The Target class (TARGET) must be from 1 to 5."))
    table = read_table(basins, options, progress.part(0, 0))
    station_table, scenario_table = (
        None if source is None else read_table(source, options, progress.part(0, 0))
        for source in (stations, scenario)
    )
    cases, variables, medians, by_basin = measured_cases(
        table, station_table, fields, features, progress
    )
    values, left_out = choose_features(table, cases, features, list(medians))
    blocks = cases.folds(folds, seed)
    variables = usable_indicators(station_table or table, variables, medians, blocks)
    present = pd.DataFrame({name: feature_values(table, name) for name in values})
    future = None
    if scenario_table is not None:
        inputs = [model_input(table, name) for name in values]
        future = scenario_features(table, scenario_table, inputs, present)
    lakes = lake_rows(table, replace(water, lake=bool(water.lake)), False)

    progress.step(0.1, tr("Fitting the model, and again without each block of stations."))
    places = global_places(table.frame)
    given = values, places[cases.rows], variables, medians, cases, blocks
    validated = validate_regressor(*given, rivals, seed, progress.part(0.1, 0.7))
    regressor, scores = validated.regressor, validated.scores
    evaluation = evaluate_r2(pd.concat([each.held_out for each in scores]))
    evaluation.log(progress)
    _warn_of_indicators(scores, progress)

    importance, preparation = regressor.trees.importance, regressor.preparation
    domain = Domain.of(preparation.transform(values.to_numpy()), importance, blocks)
    known, applicable = check_gaps(table, present, importance)
    applicable &= preparation.within(domain, present.to_numpy())
    estimates, changed = regressor.predict(present.to_numpy(), places), None
    drivers = regressor.drivers(present.to_numpy(), places, estimates, progress.part(0.7, 1))
    if scenario_table is not None and future is not None:
        described, complete = check_gaps(scenario_table, future, importance)
        applicable &= complete & preparation.within(domain, future.to_numpy())
        applicable &= ~passes_range(values, present, future)
        changed = estimates + validated.shifts(present.to_numpy(), future.to_numpy(), places)
        changed[:, ~described] = np.nan

    ours: dict[str, pd.Series] = {}
    observed = by_basin.reindex(present.index)
    for k, each in enumerate(scores):
        key, change = each.variable.key, None if changed is None else changed[..., k]
        columns = _columns(each, estimates[:, k], change, observed[key].to_numpy(), target, lakes)
        columns[f"{key}_drv"] = present.columns[drivers[:, k]].to_numpy()
        ours |= dict(pd.DataFrame(columns).where(pd.Series(known), axis=0).items())
        ours[f"{key}_obs"] = observed[key]
    ours["driver"] = ours[f"{variables[0].key}_drv"]
    ours |= {"measured": observed.notna().any(axis=1), "applicable": pd.Series(applicable)}
    return BasinConcentrations(
        beside_input(table.frame, pd.DataFrame(ours)),
        scores,
        evaluation,
        cases,
        pd.Series(importance, values.columns),
        feature_labels(values, legend, labels),
        left_out,
        [each for each in (table, station_table, scenario_table) if each is not None],
        target,
        lakes,
        scenario_table is not None,
    )


def _columns(
    indicator: IndicatorScore,
    estimates: np.ndarray,
    changed: np.ndarray | None,
    measured: np.ndarray,
    target: int,
    lakes: np.ndarray,
) -> dict[str, np.ndarray]:
    key, scale, margin = indicator.variable.key, indicator.scale, indicator.half_width
    values = scale.inverse_transform(estimates)
    columns = {
        key: values,
        f"{key}_lo": scale.inverse_transform(estimates - margin),
        f"{key}_hi": scale.inverse_transform(estimates + margin),
    }
    if has_limit(indicator.variable):
        chance = chance_of_exceeding(key, target, lakes, scale, estimates, indicator.errors)
        is_over = exceeds(key, target, lakes, measured)
        columns[f"{key}_p"] = np.where(np.isnan(measured), chance.round(3), is_over)
    if changed is not None:
        changes = 100 * (scale.inverse_transform(changed) - values) / abs(values)
        columns[f"{key}_chg"], columns[f"{key}_clo"], columns[f"{key}_chi"] = changes.round(2)
    return columns


def _warn_of_indicators(scores: list[IndicatorScore], progress: Progress) -> None:
    weak = [each.variable.label for each in scores if each.evaluation.is_doubtful]
    if weak and len(scores) > 1:
        progress.warn(
            tr(
                "These indicators are estimated no better than by a naive baseline, so do not rely "
                "on their maps: {indicators}.",
                indicators=listing(weak),
            )
        )
    for variable in (each.variable for each in scores):
        if variable.key in INDICATORS and not has_limit(variable):
            skipped = tr("{name} was not compared with its limit.", name=variable.label)
            progress.warn(sentences(skipped, variable.unit_question().message))
