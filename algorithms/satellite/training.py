"""Training the ELM ensemble, and scoring it on dates that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..i18n import tr
from ..learning.baselines import commonest
from ..learning.evaluation import Evaluation, evaluate
from ..learning.folds import Fold
from ..learning.modelfile import check_reproduces
from ..limits import require_memory
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..threads import thread_count
from .elm import ELMEnsembleClassifier
from .matchups.labels import read_pixels
from .matchups.pixels import TrainingPixels
from .methods.regions import RegionalBias
from .methods.rivals import fit_elm, held_out_scores, score_rivals
from .model import PollutionModel

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class ElmTraining(Result):
    """What `train_elm` returns.

    Attributes
    ----------
    model : PollutionModel
        To `save`, or to pass to `classify_scene` and `monitor_scenes`.
    evaluation : Evaluation
        The balanced accuracy on held-out dates, beside the naive baselines.
    estimator : ELMEnsembleClassifier
        Fitted on all rows.
    pixels : TrainingPixels
        The rows that could be used.
    scores, folds : numpy.ndarray
        Each row's score from the model that did not see its date, and the number of that fold.
    rivals : dict
        The balanced accuracies of the other method, "single" and "svm", and this model's in
        "pixel_folds" and, if it knows regions, from the "bands" alone. Empty unless asked for.
    """

    model: PollutionModel
    evaluation: Evaluation
    estimator: ELMEnsembleClassifier
    pixels: TrainingPixels
    scores: np.ndarray
    folds: np.ndarray
    rivals: dict[str, float]

    @property
    def predicted(self) -> np.ndarray:
        return (self.scores > 0).astype(int)

    @property
    def verdict(self) -> str:
        return self.evaluation.verdict

    def validation(self) -> pd.DataFrame:
        """The input's rows with `observed` and `predicted` (1 is polluted), `score` and `fold`."""
        scores = self.scores.clip(-1, 1)
        return self.pixels.beside(predicted=self.predicted, score=scores, fold=self.folds)

    def report(self) -> "Report":
        from .reports.training import training_report

        return training_report(self)


@public(INPUT="source", KEEP="kept", METHOD="published")
def train_elm(
    source: TableSource,
    fields: Sequence[str] | None = None,
    label_field: str | None = None,
    polluted_value: object = None,
    date_field: str | None = None,
    *,
    published: bool = False,
    members: int = 15,
    kept: int = 7,
    hidden: int | None = None,
    folds: int | None = None,
    regional: bool = True,
    rivals: bool = False,
    seed: int = 0,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> ElmTraining:
    """Learn polluted against normal water from a table with a row for each pixel.

    Scaling, tuning and the ranking of members are done anew inside each fold of dates.

    Parameters
    ----------
    source : path, DataFrame or Table
        Bands, labels and dates, as `extract_bands` gives them.
    fields : sequence of str, optional
        The bands. By default blue, green, red and nir.
    label_field : str, optional
        GB 3838 grades, 0 and 1, or true and false. By default `polluted` or `grade`.
    polluted_value : optional
        For a label of two other values, the one that means polluted.
    date_field : str, optional
        By default it is recognised from the headers.
    published : bool
        Follow the paper's recipe instead of the recommended one.
    members, kept : int
        How many ELMs are trained, and how many of the most accurate vote.
    hidden : int, optional
        Hidden units. By default they are chosen on folds of dates, or are 20 as published.
    folds : int, optional
        By default each of up to 20 dates is left out in turn, and more make 10 folds.
    regional : bool
        If the samples lie in five or more regions, also learn what the bands miss in each.
    rivals : bool
        Also score the other method, one ELM and an SVM, for the report.
    seed : int
        The same seed gives the same model.
    options : ReadOptions
        Answers to the table reader's questions.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    ElmTraining

    Raises
    ------
    InputError
        If bands, labels or dates are missing, or a class occurs on fewer than two dates.
    """
    table = read_table(source, options, progress.part(0, 0.1))
    pixels = read_pixels(table, fields, label_field, polluted_value, date_field)
    pixels = pixels if regional else pixels.without_places()
    X = pixels.values.to_numpy()
    each = 512 + 32 * len(RegionalBias.around(pixels.places))  # bytes for a pixel and thread
    require_memory(len(X) * each * thread_count(), tr("Extract smaller windows or fewer scenes."))
    method = "published" if published else "recommended"
    estimator = ELMEnsembleClassifier(
        members, kept, n_hidden=hidden, method=method, random_state=seed
    )
    splits = pixels.date_folds(folds, seed)
    end = 0.4 if rivals else 1
    fit = fit_elm(estimator, pixels, progress)
    held = held_out_scores(fit, pixels, splits, progress.part(0.1, end))
    predicted, baselines = (held.predicted > 0).astype(int), _baselines(pixels, splits)
    evaluation = evaluate(
        "balanced_accuracy",
        pixels.targets,
        predicted,
        baselines,
        pixels.dates,
        "dates",
        cross_validated=True,
    )
    evaluation.log(progress)
    estimator.fit(X, pixels.targets, pixels.dates, progress, pixels.places)
    _check_merged_network(estimator, X[:: len(X) // 1000 + 1])
    learned = estimator.network_, estimator.regions_
    model = PollutionModel(*learned, pixels.inputs(), pixels.level, pixels.months, evaluation)
    model.warn_if_unusable(progress)
    others = score_rivals(estimator, pixels, splits, progress.part(end, 1)) if rivals else {}
    return ElmTraining(model, evaluation, estimator, pixels, held.predicted, held.folds, others)


def _baselines(pixels: TrainingPixels, folds: list[Fold]) -> dict[str, np.ndarray]:
    """What can be said without imagery: the commonest class, and each place's usual class."""
    usual = pixels.usual_values(pixels.targets, folds)
    classes = {name: (share > 0.5).astype(int) for name, share in usual.items()}
    return {"commonest": commonest(pixels.targets), **classes}


def _check_merged_network(estimator: ELMEnsembleClassifier, X: np.ndarray) -> None:
    """The one network that is saved must give the weighted vote of the kept members."""
    votes = estimator.votes_ @ [estimator.members_[k].scores(X)[:, 0] for k in estimator.kept_]
    # A pseudo-inverse's weights can be so large that the order of adding them shows.
    rounding = 1e-14 * np.abs(estimator.network_.outputs).sum()
    check_reproduces(estimator.network_.scores(X)[:, 0], votes, 1e-6 + rounding)
