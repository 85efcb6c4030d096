"""Training a forest that tells a basin's water-quality class from its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...learning.applicability import Domain
from ...learning.baselines import commonest, nearest_station
from ...learning.evaluation import Evaluation, evaluate
from ...progress import SILENT, Progress
from ...reports.page import Report
from ...results import Result, public
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.table import Table
from ...vectors.places import global_places
from ..zonal.landcover import Legend
from .cases import features
from .cases.labels import ObservedClasses, observed_classes
from .cases.stations import StationCases, cases_of, fit_to_train
from .methods.classifier import TrainingSet
from .methods.validation import ValidatedForest, validate
from .model import SCORES, BasinModel


@dataclass(frozen=True, repr=False)
class ForestTraining(Result):
    """A trained forest, and how it did on stations that it had not seen.

    Attributes
    ----------
    model : BasinModel
        To `save`, or to pass to `predict_basins`.
    validated, rival : ValidatedForest
        The chosen method's fit and held-out predictions and, with `rivals`, the other method's.
    observed, cases
        The training stations' classes, and their basins and places.
    measured : ObservedClasses
        Also with the stations whose catchments are cut off.
    tables : list of Table
        The basins, then any stations, as they were read.
    values : DataFrame
        For each case, every feature on offer to either method.
    labels : dict
        The features' readable names.
    offered : list of str
        The features on offer to the chosen method.
    left_out : dict
        The other numeric columns, each with the reason.
    """

    model: BasinModel
    validated: ValidatedForest
    rival: ValidatedForest | None
    observed: ObservedClasses
    cases: StationCases
    measured: ObservedClasses
    tables: list[Table]
    values: pd.DataFrame
    labels: dict[str, str]
    offered: list[str]
    left_out: dict[str, str]

    @property
    def evaluation(self) -> Evaluation:
        return self.model.evaluation

    @property
    def validation(self) -> pd.DataFrame:
        """Each station's observed class, and the one predicted while its block was held out."""
        values = np.array([each.value for each in self.model.classes])
        return self.cases.frame.assign(
            observed=values[self.observed.labels],
            predicted=values[self.validated.predicted],
            correct=(self.observed.labels == self.validated.predicted).astype(int),
            confidence=self.validated.shares.max(1).round(3),
            fold=self.validated.blocks,
        )

    def report(self) -> Report:
        from .reports.training import training_report

        return training_report(self)


@public(INPUT="basins")
def train_forest(
    basins: TableSource,
    stations: TableSource | None = None,
    *,
    class_field: str | None = None,
    fields: Sequence[str] | None = None,
    published: bool = False,
    rivals: bool = False,
    folds: int = 5,
    seed: int = 0,
    legend: Legend | None = None,
    labels: Mapping[str, str] | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> ForestTraining:
    """Learn the stations' classes from the features of their basins, and test on held-out blocks.

    Parameters
    ----------
    basins : path, DataFrame or Table
        Basins with numeric columns that describe them.
    stations : path, DataFrame or Table, optional
        Stations with a class or a grade. Without them, the basins hold the classes.
    class_field : str, optional
        The column to learn. By default `wq_class`, or else the grade.
    fields : list of str, optional
        The features. By default, every column that describes the basins.
    published : bool
        Follow Wang, Wang and Yu (2020) instead of the recommended method.
    rivals : bool
        Also validate the other method on the same blocks, for the report.
    folds : int
        The number of blocks of neighbouring stations that are held out in turn.
    seed : int
    legend : path, DataFrame or dict, optional
        The names of the land-cover codes among the features.
    labels : dict, optional
        Readable names of other features.
    options : ReadOptions
        How to read the tables, where they leave a question open.
    progress : Progress

    Returns
    -------
    ForestTraining

    Raises
    ------
    InputError
        If fewer than ten basins are monitored, all are in one class, or they have no features.
    """
    given = [source for source in (basins, stations) if source is not None]
    tables = [read_table(source, options, progress.part(0, 0)) for source in given]
    measured = observed_classes(tables[0], tables[-1], class_field)
    observed = measured.of(fit_to_train(tables[0], tables[-1], measured.stations, fields))
    cases = cases_of(tables[0], tables[-1], observed.stations)
    if len(observed.classes) < 2:
        raise InputError(
            tr(
                "All stations are in one class, {name}, so there is nothing to learn. A forest "
                "needs at least two classes.",
                name=observed.classes[0].short,
            )
        )
    targets = [observed.header, *observed.indicator_keys]
    values, left_out = features.choose_features(tables[0], cases, fields, targets)
    local = list(values) if fields else list(filter(features.is_local, values))
    offered, rival_offered = (local, list(values)) if published else (list(values), local)
    left_out |= {name: features.NOT_LOCAL for name in values if name not in offered}
    features.require_features(tables[0], offered, left_out)
    names = features.feature_labels(values, legend, labels)
    held_out, indicators = cases.folds(folds, seed), observed.indicator_scores()
    places = global_places(tables[0].frame)[cases.rows]

    def validated_on(columns: list[str], method: bool, part: Progress) -> ValidatedForest:
        rows, count = values[columns].to_numpy(), len(observed.classes)
        by_row = rows, places, observed.labels, cases.groups
        data = TrainingSet(*by_row, count, indicators, features.compressible(values[columns]))
        return validate(data, held_out, method, seed, part)

    progress.step(0.1, tr("Training the forest, and again without each block of stations."))
    validated = validated_on(offered, published, progress.part(0.1, 0.5 if rivals else 1))
    rival = None
    if rivals and rival_offered:
        rival = validated_on(rival_offered, not published, progress.part(0.5, 1))
    baselines = {"commonest": commonest(observed.labels)}
    if cases.places is not None:
        baselines["nearest_station"] = nearest_station(observed.labels, cases.places, held_out)
    scored = observed.labels, validated.predicted, baselines, cases.bootstrap_blocks(held_out)
    evaluation = evaluate("kappa", *scored, "blocks", cross_validated=True)
    evaluation.log(progress)

    fit, scores = validated.fit, validated.confusion
    kept = values[offered].iloc[:, fit.columns]
    prepared = fit.classifier.preparation.transform(kept.to_numpy())
    figures = fit.oob, scores.accuracy, scores.kappa, scores.majority_share
    model = BasinModel(
        [features.model_input(tables[0], name) for name in kept],
        [names[name] for name in kept],
        observed.classes,
        published,
        len(kept),
        dict(zip(SCORES, figures, strict=True)),
        evaluation,
        fit.classifier,
        Domain.of(prepared, fit.final_importance, held_out),
    )
    return ForestTraining(
        model, validated, rival, observed, cases, measured, tables, values, names, offered, left_out
    )
