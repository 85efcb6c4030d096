"""A fitted support vector classifier as plain arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit

from ...learning.modelfile import ModelFile, check_reproduces, require
from ...learning.scaling import Scaler, logged
from ...progress import Progress
from ...threads import in_threads
from ..series.cases import PeriodCases, is_usable
from ..series.event import Event

if TYPE_CHECKING:
    from sklearn.svm import SVC

BLOCK = 500  # rows whose kernel values are held at once


@dataclass(frozen=True)
class Features:
    """From inputs to features: logarithms, z-scores, then a projection. A gap counts as average."""

    offset: np.ndarray  # added before taking the logarithm; NaN where none is taken
    scaler: Scaler
    limit: np.ndarray  # z-scores are held within plus and minus this
    projection: np.ndarray  # inputs x features

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        scores = self.scaler.transform(logged(inputs, self.offset))
        return np.asarray(np.nan_to_num(scores.clip(-self.limit, self.limit)) @ self.projection)


def usable_scaler(inputs: np.ndarray) -> Scaler:
    """Columns that are too sparse or constant are left unscaled."""
    return Scaler.standard(np.where(is_usable(inputs), inputs, 0))


@dataclass(frozen=True)
class Scorer:
    """A linear term plus an RBF support vector machine."""

    weights: np.ndarray
    vectors: np.ndarray
    duals: np.ndarray
    gamma: float
    bias: float

    @classmethod
    def of_svm(cls, machine: "SVC", rows: np.ndarray) -> "Scorer":
        """`rows` serve to check the copy."""
        vectors, duals = machine.support_vectors_, machine.dual_coef_[0]
        scorer = cls(np.zeros(rows.shape[1]), vectors, duals, machine.gamma, machine.intercept_[0])
        check_reproduces(scorer(rows[:100]), machine.decision_function(rows[:100]))
        return scorer

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.gamma * cdist(rows, self.vectors, "sqeuclidean"))
        return np.asarray(rows @ self.weights + kernel @ self.duals + self.bias)


@dataclass(frozen=True)
class SvmClassifier:
    features: Features
    scorer: Scorer
    needs: np.ndarray  # the inputs without which a station is never called safe
    slope: float  # with `intercept`, from the score to the log odds of a bloom
    intercept: float
    cut: float  # warn from this probability

    @property
    def cuts(self) -> np.ndarray:
        return np.array([self.cut])

    @property
    def reads(self) -> np.ndarray:
        return self.needs

    @staticmethod
    def width(inputs: int, event: Event) -> int:
        """How many columns `inputs` gives."""
        return inputs

    def inputs(self, cases: PeriodCases, event: Event) -> np.ndarray:
        return cases.inputs

    def predict(
        self, cases: PeriodCases, event: Event, progress: Progress
    ) -> dict[str, np.ndarray]:
        blocks = np.split(self.inputs(cases, event), range(BLOCK, len(cases), BLOCK))
        scores = in_threads(lambda block: self.scorer(self.features(block)), blocks, progress)
        return {"prob": expit(self.slope * np.concatenate(list(scores)) + self.intercept)}

    def arrays(self, stations: pd.Index) -> dict[str, np.ndarray]:
        parts = vars(self.features) | vars(self.scorer) | vars(self)
        parts |= {"mean": self.features.scaler.centre, "spread": self.features.scaler.spread}
        stored = {name: np.asarray(part) for name, part in parts.items()}
        return {name: array for name, array in stored.items() if array.dtype != object}

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, event: Event) -> "SvmClassifier":
        def array(name: str, *shape: int | None) -> np.ndarray:
            return file.array(prefix + name, *shape)

        inputs, vectors = cls.width(len(file.variables), event), array("vectors", None, None)
        count, width = vectors.shape
        mean, spread = array("mean", inputs), array("spread", inputs)
        gamma, bias, slope, intercept, cut = (
            float(array(name)) for name in ("gamma", "bias", "slope", "intercept", "cut")
        )
        # These two need not be finite.
        offset, limit = (file.arrays[prefix + name].astype(float) for name in ("offset", "limit"))
        require(offset.shape == limit.shape == (inputs,), not (offset <= 0).any(), cut < 1)
        require((np.r_[spread, limit, gamma, slope, cut] > 0).all(), not event.other_thresholds)
        features = Features(offset, Scaler(mean, spread), limit, array("projection", inputs, width))
        scorer = Scorer(array("weights", width), vectors, array("duals", count), gamma, bias)
        return cls(features, scorer, array("needs", len(file.variables)) > 0, slope, intercept, cut)


def platt(scores: np.ndarray, blooms: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of the log odds on held-out scores (Platt 1999).

    The slope stays positive, so that a higher score never means a lower risk.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import, and not needed to warn

    spread = max(scores.std(), 1e-3)
    fitted = LogisticRegression().fit(((scores - scores.mean()) / spread)[:, None], blooms)
    slope = max(fitted.coef_[0, 0], 0.05) / spread
    return float(slope), float(fitted.intercept_[0] - slope * scores.mean())
