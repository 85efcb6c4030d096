"""A class for every basin, with the forest's confidence and whether it applies there."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import sentences, tr
from ...progress import SILENT, Progress
from ...reports.page import Report
from ...results import Result, public
from ...tables.options import DEFAULTS, ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.table import Table
from ...vectors.places import global_places, has_places, own_areas
from ...vectors.writing import beside_input
from ..network import basin_areas
from .cases.labels import OUR_HEADERS, ObservedClasses, observed_classes
from .cases.matching import check_gaps, match_features
from .legend import hatching_note, trust_note
from .model import BasinModel


@dataclass(frozen=True, repr=False)
class BasinPrediction(Result):
    """A water-quality class for every basin.

    Attributes
    ----------
    basins : DataFrame or GeoDataFrame
        The input's rows with `wq_class`, `wq_name` and whether they are `measured`, and with the
        model's `pred_class`, `confidence` and whether it is `applicable`.
    model : BasinModel
    table : Table
        The basins as they were read.
    values : DataFrame
        The model's features in each basin.
    """

    basins: pd.DataFrame
    model: BasinModel
    table: Table
    values: pd.DataFrame

    def report(self) -> Report:
        from .reports.prediction import prediction_report

        return prediction_report(self)

    @property
    def hatched(self) -> pd.Series:
        """The basins that have a class, which is neither measured nor within the model's reach."""
        return (
            ~self.basins["measured"] & ~self.basins["applicable"] & self.basins["wq_class"].notna()
        )

    @property
    def caption(self) -> str:
        """For a lay reader. The report has the statistics."""
        model = self.model
        method = tr(
            "Each basin shows the water that leaves it, as estimated from its land by a random "
            "forest that learnt from {stations:,} stations.",
            stations=model.stations,
        )
        return sentences(
            method,
            tr("Outlined basins were measured.") if self.basins["measured"].any() else "",
            trust_note(model.scores["accuracy"], model.evaluation),
            hatching_note(self.hatched),
        )

    @cached_property
    def areas(self) -> np.ndarray | None:
        """The square kilometres that each basin has on the map, if polygons or a field say."""
        basins = self.basins
        areas = own_areas(basins) / 1e6 if has_places(basins) else basin_areas(basins)
        areas = np.where(np.isfinite(areas), areas, 0)
        return areas if areas.sum() > 0 else None


@public(INPUT="basins")
def predict_basins(
    basins: TableSource,
    model: BasinModel | Path | str,
    stations: TableSource | None = None,
    *,
    class_field: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BasinPrediction:
    """Give every basin a class, with the forest's confidence and whether it applies there.

    Parameters
    ----------
    basins : path, DataFrame or Table
        Basins with the model's features, under the same names and in the same units. One that
        lacks most of them, weighted by importance, gets no class.
    model : BasinModel or path
        From `train_forest` or `map_water_quality`.
    stations : path, DataFrame or Table, optional
        The classed stations. Their basins then show the class that was measured.
    class_field : str, optional
        Their column of classes. By default `wq_class`, or else the grade.
    options : ReadOptions
        How to read the table, where it leaves a question open.
    progress : Progress

    Returns
    -------
    BasinPrediction

    Raises
    ------
    InputError
        If a feature is missing or in another unit, or the file is not a forest.
    """
    if not isinstance(model, BasinModel):
        model = BasinModel.load(model)
    model.evaluation.log(progress)
    table, observed = read_table(basins, options, progress.part(0, 0)), None
    if stations is not None:
        source = read_table(stations, options, progress.part(0, 0))
        observed = observed_classes(table, source, class_field)
    return classify(table, model, observed, progress)


def classify(
    table: Table, model: BasinModel, observed: ObservedClasses | None, progress: Progress
) -> BasinPrediction:
    """`predict_basins` as a step of a run that has read the basins already."""
    values = match_features(table, model.variables)
    shares, familiar = model.predict(values.to_numpy(), global_places(table.frame), progress)
    known, complete = check_gaps(table, values, model.domain.weights)
    classes = pd.DataFrame(model.classes)
    predicted = classes["value"].iloc[shares.argmax(1)].reset_index(drop=True).where(known)
    measured = _measured(observed, model, table.true_rows("cut_off")).reindex(predicted.index)
    shown = measured.fillna(predicted)
    ours = pd.DataFrame(
        {
            "wq_class": shown.astype("Int64"),
            "wq_name": shown.map(classes.set_index("value")["name"]),
            "measured": measured.notna(),
            "pred_class": predicted.astype("Int64"),
            "confidence": np.where(known, shares.max(1).round(3), np.nan),
            "applicable": familiar & complete,
        }
    )
    return BasinPrediction(beside_input(table.frame, ours), model, table, values)


def _measured(
    observed: ObservedClasses | None, model: BasinModel, cut_off: np.ndarray
) -> pd.Series:
    """The value of the measured class, by the basin's row."""
    if observed is None:
        return pd.Series(dtype=float)
    ours = {each.short: each for each in model.classes}
    # The model may lack a class that only stations with cut-off catchments have.
    for each in observed.of(observed.stations[~cut_off[observed.stations["row"]]]).classes:
        # A letter means something only within one clustering, whose descriptions identify it.
        descriptions = {each.name, ours.get(each.short, each).name} - {each.short}
        is_other_clustering = len(descriptions) > 1 and observed.header.lower() in OUR_HEADERS
        if each.short not in ours or is_other_clustering:
            raise InputError(
                tr(
                    "{table} has the class “{name}”, which the model does not know. Give the "
                    "stations that it was trained on, or leave Stations (STATIONS) empty.",
                    table=observed.source.name,
                    name=each.name,
                )
            )
    return (
        observed.by_basin().map({short: each.value for short, each in ours.items()}).astype(float)
    )
