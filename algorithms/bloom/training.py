"""Training a bloom-warning model, and scoring it on periods that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import ModelInput
from ..limits import require_memory
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.table import Table
from ..tables.values.variables import Variable
from .methods.fitting import Fitted, Trainer
from .methods.requirements import check_cases, check_lead, further_thresholds
from .methods.rivals import Rivals, train_rivals
from .methods.validation import (
    baseline_chances,
    evaluate_chances,
    held_out_scores,
    hindcast,
    validation_folds,
    validation_table,
)
from .model import BloomModel
from .series.cases import PeriodCases, make_cases
from .series.event import MAX_LEAD, PERIODS, STATISTICS, Event
from .series.leaks import without_leaks
from .series.predictors import candidate_predictors
from .series.records import KeyColumns, at_stations, read_records

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class BloomTraining(Result):
    """What `train_bloom` returns.

    Attributes
    ----------
    model : BloomModel
        Trained on the whole record.
    validation : DataFrame
        The held-out cases: `observed`, `predicted` (0 where `warning` is unknown), `prob`, and
        the baselines `calendar`, `own_cal`, `cal_prob` and `persist`.
    evaluation : Evaluation
        The held-out Brier score beside the naive baselines, and the verdict.
    balanced_accuracy : float
        Of the held-out warnings.
    predictors : list of Variable
        The measurements that the model reads.
    """

    model: BloomModel
    validation: pd.DataFrame
    table: Table
    predictors: list[Variable]
    cases: PeriodCases
    final: Fitted
    rivals: Rivals | None

    @property
    def evaluation(self) -> Evaluation:
        return self.model.evaluation

    @property
    def balanced_accuracy(self) -> float:
        return self.model.scores["balanced_accuracy"]

    def report(self) -> "Report":
        from .reports.training import training_report

        return training_report(self)


@public(INPUT="records", TARGET_FIELD="target", METHOD="published")
def train_bloom(
    records: TableSource,
    target: str | None,
    threshold: float | None,
    *,
    fields: Sequence[str] | None = None,
    station_field: str | None = None,
    date_field: str | None = None,
    group_field: str | None = None,
    lead: int = 1,
    period: str | None = None,
    statistic: str = "mean",
    thresholds: Sequence[float] | str = (),
    published: bool = False,
    miss_cost: float | None = None,
    rivals: bool = False,
    seed: int = 0,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BloomTraining:
    """Learn whether a measure of algae will reach a threshold, some periods ahead.

    Parameters
    ----------
    records : path, DataFrame or Table
        Dated samples from one or more stations.
    target : str
        The column that measures algae: cell density, chlorophyll or a toxin.
    threshold : float
        The value from which a period is a bloom, in that column's own unit.
    fields : list of str, optional
        The predictors. By default, every column that is regularly measured.
    station_field, date_field : str, optional
        The columns of stations and dates, if their headers are not recognised.
    group_field : str, optional
        A column of reaches or lakes, each of which gets its own model.
    lead : int, default 1
        Periods ahead. 0 judges the present period from the other measurements.
    period : {"D", "W", "M"}, optional
        A day, week or month. By default, as often as the stations are sampled.
    statistic : {"mean", "max"}, default "mean"
        Whether a period's mean, or its highest sample, has to reach the threshold.
    thresholds : list of float, or text such as "10; 60", optional
        Further alert thresholds, each of which also gets a probability and a warning.
    published : bool, default False
        Follow the recipe of Liu et al.: a Spearman screen, PCA and an SVM.
    miss_cost : float, optional
        How many false alarms one missed bloom is worth. By default, warnings aim at the best
        balanced accuracy.
    rivals : bool, default False
        Also train the other methods, for the report.
    seed : int, default 0
        The same seed gives the same model.
    stations : path, DataFrame or Table, optional
        The stations' places, if the records lack them.
    options : ReadOptions, optional
        Units, date order and the like, where the table does not say.
    progress : Progress, optional
        Receives the progress and the log, and can cancel.

    Returns
    -------
    BloomTraining

    Raises
    ------
    InputError
        If the table cannot be read, or has too few cases or blooms.
    """
    if not target:
        raise InputError(tr("Choose the column that measures blooms (TARGET_FIELD)."))
    if threshold is None or not 0 < threshold < np.inf:
        raise InputError(
            tr(
                "Enter the bloom threshold (THRESHOLD): a value above zero, in the unit of the "
                "column {column}, from which you call it a bloom.",
                column=target,
            )
        )
    if not 0 <= lead <= MAX_LEAD:
        raise InputError(tr("Periods ahead (LEAD) must be from 0 to {limit}.", limit=MAX_LEAD))
    if statistic not in STATISTICS or period not in (None, *PERIODS):
        raise InputError(
            tr("The period (PERIOD) must be D, W or M, and its value (STATISTIC) mean or max.")
        )
    if miss_cost and not 0 < miss_cost < np.inf:
        raise InputError(tr("The cost of a missed bloom (MISS_COST) must be above zero."))
    others = further_thresholds(thresholds, threshold, published)
    table = read_table(records, options, progress.part(0, 0.1), stations)
    outcome = table.variable(target)
    columns = KeyColumns(*(f and table.header(f) for f in (station_field, date_field, group_field)))
    predictors = candidate_predictors(table, fields, outcome, columns)
    require_memory(
        200 * len(table) * (len(predictors) + 8), tr("Choose fewer predictors or fewer stations.")
    )
    found = read_records(table, [*predictors, outcome], columns, period, outcome.key, statistic)
    predictors = without_leaks(table, found, predictors, outcome.key, lead, bool(fields))
    event = Event(
        outcome.label,
        outcome.to_standard(threshold),
        found.period,
        int(lead),
        outcome.own_unit.symbol if outcome.own_unit else "",
        outcome.factor,
        statistic,
        [outcome.to_standard(value) for value in others],
    )
    inputs = [ModelInput(v.key, v.unit, header=v.header) for v in (*predictors, outcome)]
    trainer = Trainer(BloomModel(event, inputs, columns, published), bool(fields), miss_cost, seed)
    cases = trainer.untrained.select(make_cases(found, outcome.key, event))
    screening = trainer.screen(cases)
    screening.log(table, {v.key: v.header for v in predictors}, bool(fields))
    predictors = [v for v in predictors if v.key in screening.kept]
    if not predictors and (published or lead == 0):
        raise InputError(
            tr(
                "{table} has no usable measurement besides the target. Add columns such as "
                "temperature or nutrients, or choose them as predictors (FIELDS).",
                table=table.name,
            )
        )
    check_lead(cases, event)
    check_cases(cases[cases.labelled], event, outcome)

    folds = validation_folds(cases, trainer)
    own = progress.part(0, 0.4) if rivals else progress
    own.step(0.1, tr("Testing on later periods"))
    held_out = hindcast(cases, folds, trainer, own.part(0.1, 0.7))
    own.step(0.7, tr("Training on the whole record"))
    final, compared = trainer.fit(cases, own.part(0.7, 1)), None
    if rivals and predictors:
        progress.step(0.4, tr("Scoring the other method for comparison"))
        compared = train_rivals(cases, folds, trainer, held_out, final, progress.part(0.4, 1))

    baselines = baseline_chances(cases, folds, event)
    validation = validation_table(cases, folds, trainer, held_out, baselines)
    evaluation = evaluate_chances(validation, validation["prob"], baselines)
    scores = held_out_scores(validation, event)
    model = replace(final.model, evaluation=evaluation, scores=scores)
    model.evaluation.log(progress)
    validation = at_stations(validation, table, columns)
    return BloomTraining(model, validation, table, predictors, cases, final, compared)
