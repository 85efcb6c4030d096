"""Concentrations from reflectance: learning them from match-ups, and mapping them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..i18n import tr
from ..learning.evaluation import Evaluation
from ..learning.folds import HeldOut, out_of_fold
from ..learning.inputs import ModelInput
from ..learning.metrics import errors
from ..limits import require_memory
from ..progress import SILENT, Progress
from ..rasters.cache import small_cache
from ..rasters.reading import RasterLike
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..threads import thread_count
from ..vectors.reading import Layer
from .maps.concentration import ConcentrationMethod
from .maps.one_scene import SceneMap, map_scene
from .masks.own import MaskSource
from .matchups.pixels import TrainingPixels
from .matchups.samples import read_matchups
from .matchups.trials import Trial
from .methods.spectra import SpectralRange, without_glint
from .model import RetrievalModel

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class RetrievalTraining(Result):
    """What `train_retrieval` returns.

    Attributes
    ----------
    model : RetrievalModel
        To `save`, or to pass to `retrieve_scene` and `monitor_scenes`.
    evaluation : Evaluation
        The R² of the logarithms on held-out dates, or on held-out blocks of a campaign's stations.
    matchups : TrainingPixels
        A row for each sample.
    predicted, folds : numpy.ndarray
        Each sample's value from the model that did not see it, and the number of that fold.
    rivals : dict
        The R² of "log_linear" on the same folds, and of "trees" if rivals were asked for. Both
        read the bands alone; if this model knows regions, its own R² without them is "bands".
    """

    model: RetrievalModel
    evaluation: Evaluation
    matchups: TrainingPixels
    predicted: np.ndarray
    folds: np.ndarray
    rivals: dict[str, float]

    @property
    def verdict(self) -> str:
        return self.model.verdict

    def validation(self) -> pd.DataFrame:
        """Each sample's first row of the input, with `observed`, `predicted` and `fold`."""
        return self.matchups.beside(predicted=self.predicted, fold=self.folds)

    def report(self) -> "Report":
        from .reports.retrieval import retrieval_report

        return retrieval_report(self)


@dataclass(frozen=True, repr=False)
class ConcentrationMap(SceneMap):
    """What `retrieve_scene` returns. It has the attributes of `SceneMap`, and:

    Attributes
    ----------
    model : RetrievalModel
        The model that was applied, with its `evaluation`.
    """

    model: RetrievalModel

    def report(self) -> "Report":
        from .reports.maps import concentration_report

        return concentration_report(self)


@public(INPUT="source")
def train_retrieval(
    source: TableSource,
    target_field: str,
    fields: Sequence[str] | None = None,
    date_field: str | None = None,
    *,
    level: str | None = None,
    folds: int | None = None,
    regional: bool = True,
    rivals: bool = False,
    seed: int = 0,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> RetrievalTraining:
    """Learn chlorophyll, turbidity, solids or the Secchi depth from reflectance.

    Parameters
    ----------
    source : path, DataFrame or Table
        Pixels from `extract_bands`, or match-ups: bands, dates and the measured values.
    target_field : str
        The measured value.
    fields : sequence of str, optional
        The bands. By default blue, green, red and nir, with rededge1 and swir1 if there are any.
        swir1 is subtracted from the others, to remove glint.
    date_field : str, optional
        By default it is recognised from the headers.
    level : str, optional
        What the bands hold, if no `level` column says: "surface", "toa", or "rrs" for
        remote-sensing reflectance, which is then multiplied by pi.
    folds : int, optional
        By default each of up to 20 dates is left out in turn, and more make 10 folds. With
        one or two dates, 8 blocks of stations are left out, and the model holds for those dates.
    regional : bool
        If the samples lie in five or more regions, also learn what the bands miss in each.
    rivals : bool
        Also score extra trees, for the report. A log-linear fit is always scored.
    seed : int
        The same seed gives the same model.
    options : ReadOptions
        Answers to the table reader's questions.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    RetrievalTraining

    Raises
    ------
    InputError
        If bands or dates are missing, there are fewer than 12 samples, or one or two dates have
        no coordinates.
    """
    from .elm import ELMEnsembleRegressor  # scikit-learn is slow to import, and maps need none
    from .methods.rivals import score_regressors

    table = read_table(source, options, progress.part(0, 0.1))
    target = table.variable(target_field)
    matchups = read_matchups(table, target, fields, date_field, level)
    X = without_glint(matchups.values.to_numpy().T, list(matchups.values)).T
    require_memory(len(X) * 16384 * thread_count(), tr("Extract smaller windows or fewer scenes."))
    trial, no_places = Trial.of(matchups, folds, seed), matchups.without_places().places
    logs, places = trial.observed, matchups.places if regional else no_places

    def fit(rows: np.ndarray, places: np.ndarray) -> ELMEnsembleRegressor:
        elm = ELMEnsembleRegressor(random_state=seed)
        return elm.fit(X[rows], logs[rows], matchups.dates[rows], progress, places[rows])

    def held_out(places: np.ndarray, part: Progress) -> HeldOut[ELMEnsembleRegressor]:
        return out_of_fold(
            lambda train: fit(train, places),
            lambda elm, test: elm.predict(X[test], places[test]),
            trial.folds,
            part,
        )

    held, elm = held_out(places, progress.part(0.1, 0.5)), fit(np.arange(len(X)), places)
    model = RetrievalModel(
        elm.network_,
        elm.regions_,
        matchups.inputs(),
        matchups.level,
        matchups.months,
        trial.evaluate(held.predicted),
        ModelInput.of(target.key, matchups.targets, target.unit),
        elm.bounds_,
        SpectralRange.of(elm.network_.inputs(X).T),
        trial.campaign,
    )
    model.log(progress)
    model.warn_if_unusable(progress)
    others = score_regressors(X, logs, trial.folds, rivals, seed, progress.part(0.5, 0.8))
    if elm.regions_:
        others["bands"] = float(
            errors(logs, held_out(no_places, progress.part(0.8, 1)).predicted).r2
        )
    return RetrievalTraining(
        model, model.evaluation, matchups, np.exp(held.predicted), held.folds, others
    )


@public("output", "hidden", INPUT="scene")
@small_cache()
def retrieve_scene(
    scene: RasterLike,
    model: RetrievalModel | str | Path,
    output: str | Path,
    *,
    hidden: str | Path | None = None,
    water: Layer | None = None,
    zones: Layer | None = None,
    mask: MaskSource | None = None,
    mask_water: bool = True,
    summarize: bool = True,
    progress: Progress = SILENT,
) -> ConcentrationMap:
    """Map a concentration in a scene. Water unlike that of the model's training is hidden.

    Parameters
    ----------
    scene : path
        A prepared scene, a Sentinel-2 or Landsat product, or another raster of reflectance.
    model : RetrievalModel or path
        From `train_retrieval`.
    output : path
        The GeoTIFF to write, in the unit of the model's target.
    hidden : path, optional
        A GeoTIFF that says why each cell of water has no value.
    water, zones, mask, mask_water, summarize
        As for `classify_scene`.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    ConcentrationMap

    Raises
    ------
    InputError
        If the scene lacks the model's bands or level, or the polygons miss it.
    """
    model = RetrievalModel.load(model)
    method, outputs = ConcentrationMethod(model), (hidden, output)
    found = map_scene(scene, method, outputs, water, zones, mask, mask_water, summarize, progress)
    return ConcentrationMap(**vars(found), model=model)
