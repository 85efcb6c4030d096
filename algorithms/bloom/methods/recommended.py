"""The recommended model: each station's climatology, plus a ridge regression on anomalies.

It forecasts how high the target goes, not only whether it passes the threshold. That matters
when blooms are few, and gives a range, and a probability for any threshold.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...learning.modelfile import ModelFile, require
from ...learning.scaling import Scaler
from ...progress import Progress
from ..series.cases import PeriodCases, is_usable, value_at
from ..series.event import Event
from .anomalies import (
    SEASON,
    Z_LIMIT,
    Transform,
    feature_count,
    features,
    logarithms,
    predictor_offset,
)
from .classifier import usable_scaler
from .climatology import TERMS, Climatology, fit_climatologies, from_other_years
from .ridge import fit_ridges
from .uncertainty import QUANTILES, Uncertainty

# Other measurements usually say little about later periods, so they start with a low weight. It is
# raised only where that removes MIN_GAIN of the held-out squared error.
PREDICTOR_WEIGHTS, MIN_GAIN = (0.35, 1.0), 0.15
ERROR_FOLDS = 10
RANGE = {"expected": 0.5, "low": 0.1, "high": 0.9}


@dataclass(frozen=True)
class AnomalyRegression:
    transform: Transform
    climatology: Climatology
    scaler: Scaler  # of the features
    weights: np.ndarray
    bias: float
    uncertainty: Uncertainty
    needs: np.ndarray  # the inputs without which a station is never called safe
    cuts: np.ndarray  # warn from this probability, for each threshold

    @property
    def reads(self) -> np.ndarray:
        return np.ones(len(self.needs), bool)

    def predict(
        self, cases: PeriodCases, event: Event, progress: Progress
    ) -> dict[str, np.ndarray]:
        usual = self.climatology.at(cases.station, cases.issued, event.period)
        coming = self.climatology.at(cases.station, cases.valid, event.period)[:, -1]
        rows = np.transpose(
            [f.values for f in features(cases, event, self.transform, usual, coming)]
        )
        progress.check()
        scores = coming + _standardised(rows, self.scaler) @ self.weights + self.bias
        edges = self.transform.target_score(np.array(event.thresholds), event)
        found = {
            field: self.uncertainty.chance_of(edge, scores)
            for field, edge in zip(event.fields("prob"), edges, strict=True)
        }
        for field, share in RANGE.items():
            levels = self.transform.target_level(self.uncertainty.quantile(share, scores))
            found[field] = value_at(levels, event.threshold) / event.factor
        return found

    def arrays(self, stations: pd.Index) -> dict[str, np.ndarray]:
        """Stations are stored by their place among those of the whole model."""
        return {
            "offsets": self.transform.offsets,
            "input_scaler": np.array([self.transform.scaler.centre, self.transform.scaler.spread]),
            "stations": stations.get_indexer(self.climatology.stations),
            "climatology": self.climatology.coefficients,
            "scaler": np.array([self.scaler.centre, self.scaler.spread]),
            "weights": np.r_[self.weights, self.bias],
            "errors": self.uncertainty.errors,
            "growth": np.r_[self.uncertainty.growth, self.uncertainty.bounds],
            "needs": self.needs,
            "cuts": self.cuts,
        }

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, event: Event) -> "AnomalyRegression":
        def array(name: str, *shape: int | None) -> np.ndarray:
            return file.array(prefix + name, *shape)

        inputs = len(file.variables)
        width = feature_count(inputs - 1, event.period)
        offsets = file.arrays[prefix + "offsets"].astype(float)  # may be NaN
        transform = Transform(offsets, Scaler(*array("input_scaler", 2, inputs)))
        scaler, weights = Scaler(*array("scaler", 2, width)), array("weights", width + 1)
        stations = [file.settings["stations"][int(k)] for k in array("stations", None)]
        cuts = array("cuts", len(event.thresholds))
        coefficients = array("climatology", len(stations) + 1, inputs, TERMS)
        growth = array("growth", 3)
        require(offsets.shape == (inputs - 1,), not (offsets <= 0).any(), (cuts <= 1).all())
        require((np.r_[transform.scaler.spread, scaler.spread, cuts] > 0).all())
        require(len(set(stations)) == len(stations))
        return cls(
            transform,
            Climatology(stations, coefficients),
            scaler,
            weights[:-1],
            weights[-1],
            Uncertainty(array("errors", QUANTILES), growth[0], growth[1:]),
            array("needs", inputs) > 0,
            cuts,
        )


@dataclass(frozen=True)
class RecommendedFit:
    forecaster: AnomalyRegression
    # By source: how far it typically moves the forecast's level. A predictor's has its sign.
    effects: pd.Series


def fit_recommended(cases: PeriodCases, event: Event, cuts: np.ndarray) -> RecommendedFit:
    offsets = np.array([predictor_offset(values) for values in cases.measured.to_numpy(float).T])
    transform = Transform(offsets, usable_scaler(logarithms(cases, offsets, event)))
    scores, period = transform(cases, event), event.period
    *partial, climatology = fit_climatologies(scores, cases.station, cases.issued, period)
    usual, ahead = (
        from_other_years(partial, cases.station, numbers, period)
        for numbers in (cases.issued, cases.valid)
    )
    coming, labelled = ahead[:, -1], cases.labelled
    found = features(cases, event, transform, usual, coming)
    rows = np.transpose([feature.values[labelled] for feature in found])
    sources = np.array([feature.source for feature in found])
    weights = np.array([feature.weight for feature in found]) * is_usable(rows)
    if not climatology.coefficients[..., 1:].any():  # too short a record to know the season
        weights[sources == SEASON] = 0
    scaler = usable_scaler(rows)
    rows = _standardised(rows, scaler)
    anomalies = transform.target_score(cases.outcome[labelled], event) - coming[labelled]
    is_predictor = np.isin(sources, cases.measured.columns)
    choices = PREDICTOR_WEIGHTS if event.lead else (1,)
    weightings = [weights * np.where(is_predictor, choice, 1) for choice in choices]
    priors = np.array([feature.prior for feature in found]) * scaler.spread * (weights > 0)
    # Stations bloom together, so a case's error only shows if its whole period is left out.
    folds = np.unique(cases.valid[labelled], return_inverse=True)[1] % ERROR_FOLDS
    fits = fit_ridges(rows, anomalies - rows @ priors, folds, weightings)
    losses = np.array([np.mean(fit.errors**2) for fit in fits])
    losses[0] *= 1 - MIN_GAIN
    ridge = fits[losses.argmin()]
    coefficients = priors + ridge.coefficients
    uncertainty = Uncertainty.of(coming[labelled] + anomalies - ridge.errors, ridge.errors)

    needs = np.r_[is_usable(cases.measured.to_numpy(float)[labelled]), event.lead > 0]
    forecaster = AnomalyRegression(
        transform, climatology, scaler, coefficients, ridge.bias, uncertainty, needs, cuts
    )
    names, first = np.unique(sources, return_index=True)
    parts = (rows * coefficients) @ (sources[:, None] == names)
    parts[:, names == SEASON] += coming[labelled, None]
    effects = parts.std(0) * np.sign(coefficients[first]) * transform.scaler.spread[-1]
    return RecommendedFit(forecaster, pd.Series(effects, names))


def _standardised(rows: np.ndarray, scaler: Scaler) -> np.ndarray:
    """A gap counts as average."""
    return np.asarray(np.nan_to_num(scaler.transform(rows).clip(-Z_LIMIT, Z_LIMIT)))
