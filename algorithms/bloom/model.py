"""A trained bloom model: a forecaster for each reach, its answers, and its file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..i18n import listing, sentences, tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import ModelInput
from ..learning.modelfile import ModelFile, load_model, require
from ..progress import SILENT, Progress
from ..reports.page import show
from ..results import Brief
from .methods.classifier import SvmClassifier
from .methods.format1 import WindowClassifier, migrate
from .methods.recommended import AnomalyRegression
from .series.cases import PeriodCases
from .series.event import MAX_LEAD, PERIODS, STATISTICS, Event
from .series.records import KeyColumns

ANY_REACH = ""  # the forecaster trained on all reaches together
FORECASTERS: dict[str, type[AnomalyRegression | SvmClassifier]] = {
    "anomalies": AnomalyRegression,
    "svm": SvmClassifier,
    "windows": WindowClassifier,
}


@dataclass(frozen=True, repr=False)
class BloomModel(Brief):
    """A model for `warn_bloom`.

    Attributes
    ----------
    event : Event
        The target, its thresholds, the period and the lead.
    inputs : list of ModelInput
        The predictors, then the target.
    published : bool
        Whether it follows the published recipe.
    months : list of int
        The months of the year for which training had outcomes.
    normals : DataFrame
        The target's median in training, by station and month of the year.
    evaluation : Evaluation
        Its held-out score beside the naive baselines.
    scores : dict
        Its other held-out scores, such as `recall`, `precision` and `brier_skill`.
    """

    event: Event
    inputs: list[ModelInput]
    columns: KeyColumns
    published: bool
    forecasters: Mapping[str, AnomalyRegression | SvmClassifier] = field(default_factory=dict)
    months: list[int] = field(default_factory=list)
    normals: pd.DataFrame = field(default_factory=pd.DataFrame)
    evaluation: Evaluation = field(default_factory=lambda: Evaluation("accuracy", np.nan, {}))
    scores: Mapping[str, float] = field(default_factory=dict)

    @property
    def caption(self) -> str:
        """The method, the event and the verdict, for maps and bulletins."""
        method = (
            tr("PCA and SVM, as published")
            if self.published
            else tr("Regression on recent records")
        )
        facts = {"method": method, "bloom": self.event.bloom, "horizon": self.event.horizon}
        parts = [tr("{method}. Bloom: {bloom}, {horizon}.", **facts), self.evaluation.verdict]
        if self.evaluation.metric != "balanced_accuracy":
            score = show(self.scores.get("balanced_accuracy"), ".2f")
            parts.append(tr("Its warnings have a balanced accuracy of {score}.", score=score))
        return sentences(*parts)

    @property
    def used(self) -> list[ModelInput]:
        """What a table must hold. The published recipe reads only what passed its screen."""
        return list(compress(self.inputs, np.any([f.reads for f in self.forecasters.values()], 0)))

    def reaches(self, cases: PeriodCases) -> np.ndarray:
        """The key of the forecaster that answers for each case."""
        return np.where(pd.Series(cases.reach).isin(list(self.forecasters)), cases.reach, ANY_REACH)

    def select(self, cases: PeriodCases) -> PeriodCases:
        """The cases with this model's predictors, in its order."""
        names = [each.name for each in self.inputs[:-1]]
        return replace(cases, measured=cases.measured.reindex(columns=names))

    def forecast(
        self, cases: PeriodCases, gaps: int = 0, progress: Progress = SILENT
    ) -> pd.DataFrame:
        """`prob`, `warning`, `risk` and any range, null where unknown, and a `note` on what lacks.

        Half of its inputs are enough to warn of a station. To be called safe, it may lack no more
        than `gaps`.
        """
        cases, reaches = self.select(cases), self.reaches(cases)
        answers: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(cases), np.nan))
        notes = np.full(len(cases), tr("No model for this reach"), object)
        for reach, forecaster in self.forecasters.items():
            rows = np.flatnonzero(reaches == reach)
            own = cases[rows]
            found = forecaster.predict(own, self.event, progress)
            found |= self._levels(found, forecaster.cuts)
            lacking = np.isnan(own.inputs) & forecaster.needs
            count = lacking.sum(1)
            enough = forecaster.needs.sum() - count >= np.maximum(count, 1)
            known = enough & ((found["prob"] >= forecaster.cuts[0]) | (count <= gaps))
            for name, values in found.items():
                answers[name][rows[known]] = values[known]
            notes[rows] = self._notes(lacking)
        whole = {name: pd.array(answers[name], "Int32") for name in self._level_fields}
        return pd.DataFrame({**answers, **whole, "note": notes})

    @property
    def _level_fields(self) -> list[str]:
        return [*self.event.fields("warning"), "risk"]

    def _levels(self, found: dict[str, np.ndarray], cuts: np.ndarray) -> dict[str, np.ndarray]:
        """The warning of each threshold, and the risk."""
        thresholds, cut = np.array(self.event.thresholds), cuts[0]
        passed = np.transpose([found[field] for field in self.event.fields("prob")]) >= cuts
        # A warning of one threshold is also a warning of every lower one.
        warnings = [passed[:, thresholds >= threshold].any(1) for threshold in thresholds]
        risk = np.digitize(found["prob"], [cut / 2, cut, (1 + cut) / 2])
        return dict(zip(self._level_fields, [*warnings, risk], strict=True))

    def _notes(self, lacking: np.ndarray) -> np.ndarray:
        headers = np.array([each.header for each in self.inputs], object)
        notes, rows = np.full(len(lacking), "", object), lacking.any(1)
        patterns, which = np.unique(lacking[rows], axis=0, return_inverse=True)
        texts = [tr("Missing: {names}", names=listing(headers[gone], 3)) for gone in patterns]
        notes[rows] = np.array(texts, object)[which.ravel()]
        return notes

    def normal(self, cases: PeriodCases) -> np.ndarray:
        """Each station's median in the month warned of, in the target column's own unit."""
        stations = self.normals.index.get_indexer(cases.station)  # -1 for one not in training
        table = np.r_[self.normals.to_numpy(float), np.full((1, 12), np.nan)]
        months = pd.DatetimeIndex(cases.start).month
        return np.asarray(table[stations, months - 1] / self.event.factor)

    def save(self, path: str | Path) -> None:
        kind = type(next(iter(self.forecasters.values())))
        settings = {
            "event": asdict(self.event),
            "columns": asdict(self.columns),
            "published": self.published,
            "forecaster": next(name for name, each in FORECASTERS.items() if each is kind),
            "reaches": list(self.forecasters),
            "stations": list(self.normals.index),
            "months": self.months,
        }
        arrays = {"normals": self.normals.to_numpy(float)}
        for number, forecaster in enumerate(self.forecasters.values()):
            for name, array in forecaster.arrays(self.normals.index).items():
                arrays[f"reach{number}_{name}"] = array
        file = ModelFile("bloom", self.inputs, settings, dict(self.scores), arrays, self.evaluation)
        file.save(path)

    @classmethod
    def load(cls, path: str | Path) -> "BloomModel":
        return load_model(path, "bloom", cls.from_file)

    @classmethod
    def from_file(cls, file: ModelFile) -> "BloomModel":
        if file.format == 1:
            file = migrate(file)
        settings, inputs = file.settings, file.variables
        event, columns = Event(**settings["event"]), KeyColumns(**settings["columns"])
        reaches, stations = settings["reaches"], settings["stations"]
        headers = [header for header in asdict(columns).values() if header is not None]
        texts = [*headers, event.target, event.unit, *reaches, *stations]
        require(
            all(isinstance(text, str) for text in texts),
            len({each.name for each in inputs}) == len(inputs) > 0,
            len(set(stations)) == len(stations),
            isinstance(event.lead, int) and 0 <= event.lead <= MAX_LEAD,
            event.period in PERIODS and event.statistic in STATISTICS,
            all(0 < number < np.inf for number in (*event.thresholds, event.factor)),
            reaches if columns.reach else reaches == [ANY_REACH],
            file.evaluation,
        )
        kind = FORECASTERS[settings["forecaster"]]
        return cls(
            event,
            inputs,
            columns,
            bool(settings["published"]),
            {reach: kind.from_file(file, f"reach{k}_", event) for k, reach in enumerate(reaches)},
            [int(month) for month in settings["months"]],
            pd.DataFrame(file.arrays["normals"].astype(float), stations, range(1, 13)),
            cast(Evaluation, file.evaluation),
            file.scores,
        )
