"""Where new stations would teach a model of basins the most."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import solve

from ...errors import InputError
from ...i18n import sentences, tr
from ...learning.estimators.kernel import covariance, regional_covariance, subsample
from ...progress import SILENT, Progress
from ...reports.page import Report
from ...results import Result, public
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...vectors.places import global_places
from ...vectors.writing import beside_input
from .cases.features import compressible, feature_values
from .cases.matching import check_gaps
from .methods.preparation import Preparation
from .model import BasinModel
from .prediction import BasinPrediction, classify

MAX_COUNT = 500
MAX_CANDIDATES = 4000  # their covariances take 128 MB, and up to 340 MB with the stations'
# More than a regression's, since a class says less than a concentration. With little noise the
# choice goes to odd basins, which teach nothing about the rest.
NOISE = 2.0
SAME_BASIN = 1e-6  # a dissimilarity this small is that of a training basin to itself


@dataclass(frozen=True, repr=False)
class StationSuggestions(Result):
    """The next basins to monitor.

    Attributes
    ----------
    basins : DataFrame or GeoDataFrame
        The suggested basins, best first, with `rank`, the model's `pred_class` and `confidence`,
        and `gain`: the percentage of the map's uncertainty that a station there would remove.
    prediction : BasinPrediction
        The model's map of all the basins.
    rows : ndarray
        The suggested basins' rows in that map.
    """

    basins: pd.DataFrame
    prediction: BasinPrediction
    rows: np.ndarray

    @property
    def caption(self) -> str:
        advice = tr(
            "Stations in {count:this|these} {count} {count:basin|basins} would remove about "
            "{gain:.0f}% of the model's uncertainty about the unmonitored ones.",
            count=len(self.basins),
            gain=self.basins["gain"].sum(),
        )
        return sentences(self.prediction.model.evaluation.verdict, advice)

    def report(self) -> Report:
        from .reports.suggestions import suggestions_report

        return suggestions_report(self)


@public(INPUT="basins")
def suggest_stations(
    basins: TableSource,
    model: BasinModel | Path | str,
    count: int = 10,
    *,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> StationSuggestions:
    """Choose the basins in which new stations would improve the map most.

    Each is like many unmonitored basins, and unlike the stations and the basins chosen before it.

    Parameters
    ----------
    basins : path, DataFrame or Table
        Basins with the model's features. Those that it was trained on, those marked `measured`,
        those without a stream (`strahler` 0) and those that lack a feature are not suggested.
    model : BasinModel or path
        From `train_forest` or `map_water_quality`.
    count : int
        How many to suggest, up to 500.
    options : ReadOptions
        How to read the table, where it leaves a question open.
    progress : Progress

    Returns
    -------
    StationSuggestions

    Raises
    ------
    InputError
        If a feature is missing, or every basin is monitored already.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(
            tr("The Number of stations (COUNT) must be from 1 to {count}.", count=MAX_COUNT)
        )
    if not isinstance(model, BasinModel):
        model = BasinModel.load(model)
    model.evaluation.log(progress)
    table = read_table(basins, options, progress.part(0, 0))
    prediction = classify(table, model, None, progress.part(0, 0.3))
    values = prediction.values.to_numpy()
    prepared = model.classifier.preparation.transform(values)

    monitored = model.domain.dissimilarity(prepared) < SAME_BASIN
    monitored |= table.true_rows("measured")
    complete = check_gaps(table, prediction.values, model.domain.weights)[1]
    has_stream = feature_values(table, "strahler") != 0 if "strahler" in table.frame else True
    candidates = np.flatnonzero(complete & has_stream & ~monitored)
    if not len(candidates):
        raise InputError(
            tr("Every basin of {name} is monitored already, or lacks a feature.", name=table.name)
        )
    if len(candidates) < count:
        table.warn(
            tr("Only {count:,} {count:basin|basins} can be suggested.", count=len(candidates))
        )
    if len(candidates) > MAX_CANDIDATES:
        table.note(tr("The choice was made among {count:,} random basins.", count=MAX_CANDIDATES))
        candidates = candidates[subsample(len(candidates), MAX_CANDIDATES)]

    prior = _prior(model, values[candidates], global_places(table.frame)[candidates])
    stations = len(prior) - len(candidates)
    chosen, gains = _most_informative(prior, stations, count, progress.part(0.3, 1))
    rows = candidates[chosen]
    ours = prediction.basins.iloc[rows][["pred_class", "confidence"]].reset_index(drop=True)
    ours.insert(0, "rank", np.arange(1, len(rows) + 1))
    ours["gain"] = (100 * gains).round(2)
    frame = table.frame.iloc[rows].drop(columns=["pred_class", "confidence"], errors="ignore")
    return StationSuggestions(beside_input(frame.reset_index(drop=True), ours), prediction, rows)


def _prior(model: BasinModel, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The covariance among the model's stations, followed by the basins with those `values`."""
    regression, importance = model.classifier.regression, model.domain.weights
    stations = model.domain.rows[subsample(len(model.domain.rows))]
    values = np.vstack([model.classifier.preparation.inverse_transform(stations), values])
    # The region sets the features' scales, which a few stations would give badly.
    named = pd.DataFrame(values, columns=[each.name for each in model.variables])
    preparation = Preparation.of(values, compressible(named))
    rows = preparation.transform(values)
    # Half of the relevance is spread evenly, since a few stations may have missed what matters.
    prior = covariance(rows, rows, importance + (importance.mean() or 1))
    if regression and regression.places.size:
        places = np.vstack([regression.places, places])
        prior += regional_covariance(places, places, regression.reach)
    return prior


def _most_informative(
    prior: np.ndarray, stations: int, count: int, progress: Progress
) -> tuple[list[int], np.ndarray]:
    """One by one, the candidate that most lowers the summed variance of all (Cohn 1996).

    Also the share of the variance that each removes. A Gaussian process's variance does not depend
    on what a new station would measure, so it can be known beforehand. The `prior` covariance
    starts with the rows of the `stations`, and the candidates are numbered from there.
    """
    among = prior[:stations, :stations] + NOISE * np.eye(stations)
    across, remaining = prior[:stations, stations:], prior[stations:, stations:]
    remaining = remaining - across.T @ solve(among, across, assume_a="pos")
    initial, chosen, gains = remaining.trace(), list[int](), []
    for turn in range(min(count, len(remaining))):
        progress.step(turn / count)
        spreads = remaining.diagonal() + NOISE
        reductions = np.einsum("ij,ij->j", remaining, remaining) / spreads
        reductions[chosen] = -1
        best = int(reductions.argmax())
        chosen.append(best)
        gains.append(reductions[best] / initial)
        remaining -= np.outer(remaining[best], remaining[best] / spreads[best])
    return chosen, np.array(gains)
