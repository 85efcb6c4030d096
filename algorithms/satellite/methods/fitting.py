"""The two ways to fit a set of ELMs to classes. Targets have a column of ±1 for each score."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import qr

from ...learning.folds import Fold
from ...learning.scaling import Scaler
from ...progress import Progress
from .network import CHUNK, ElmNetwork, hidden_units, logarithms

PUBLISHED_SIZE = 20
SIZES = (16, 32, 64)
RIDGES = (1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4)
USUAL_SIZE, USUAL_RIDGE = 32, 0.03
# A few dates rank the settings mostly by chance, so another must cut the error by this share.
MIN_GAIN = 0.1
TUNING_MEMBERS = 3
SHARED = 0.3  # of its error, that a row has in common with the others of its date
OFFSET = 0.25  # of the bands' common median
GAIN = 5  # the spread of a unit's input, which reaches well past the bend of the softsign

HiddenLayer = tuple[np.ndarray, np.ndarray]  # weights and biases


@dataclass(frozen=True)
class Members:
    networks: list[ElmNetwork]
    accuracies: np.ndarray
    ridge: float

    def merged(self, kept: np.ndarray, votes: np.ndarray) -> ElmNetwork:
        """A weighted mean of networks is itself a network, with all their units."""
        parts = [self.networks[k] for k in kept]
        return replace(
            parts[0],
            weights=np.hstack([part.weights for part in parts]),
            biases=np.concatenate([part.biases for part in parts]),
            outputs=np.vstack([v * part.outputs for v, part in zip(votes, parts, strict=True)]),
            intercept=votes @ [part.intercept for part in parts],
        )


class _Chunk(NamedTuple):
    """So few rows that their hidden units stay in the cache, however many there are in all."""

    inputs: np.ndarray  # bands x rows
    targets: np.ndarray  # rows x scores
    weights: np.ndarray  # rows


def _chunks(
    rows: np.ndarray, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> list[_Chunk]:
    parts = np.array_split(rows, len(rows) // CHUNK + 1)
    return [_Chunk(inputs[part].T.copy(), targets[part], weights[part]) for part in parts]


def predicted_classes(scores: np.ndarray) -> np.ndarray:
    """The position of the class that each row's scores name."""
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(1)


def class_weights(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows' weights, scaled so that they add up to 1, and to the same for each class."""
    classes = predicted_classes(targets)
    sums = np.bincount(classes, weights)
    return np.asarray(weights / (sums[classes] * np.count_nonzero(sums)))


def fit_published(
    X: np.ndarray,
    targets: np.ndarray,
    count: int,
    size: int | None,
    ridge: float | None,
    rng: np.random.RandomState,
    progress: Progress,
) -> Members:
    """Huang, Zhu and Siew's ELM on inputs scaled to -1..1, each scored on its training rows."""
    size, ridge = size or PUBLISHED_SIZE, ridge or 0.0
    scaler, chunks = Scaler.min_max(X), _chunks(np.arange(len(X)), X, targets, np.ones(len(X)))
    networks, accuracies = [], []
    for _ in range(count):
        progress.check()
        weights = rng.uniform(-1, 1, (X.shape[1], size)) / scaler.spread[:, None]
        biases = rng.uniform(0, 1, size) - scaler.centre @ weights
        factors = [_triangular_factor(chunk, (weights, biases)) for chunk in chunks]
        penalty = (ridge * len(X)) ** 0.5 * np.eye(size, size + targets.shape[1])
        left, right = np.hsplit(np.vstack([*factors, penalty]), [size])
        # Without a ridge, this is the Moore-Penrose solution.
        outputs = np.linalg.lstsq(left, right, np.finfo(float).eps * max(len(X), size))[0]
        networks.append(ElmNetwork(weights, biases, outputs, np.zeros(targets.shape[1])))
        solution = np.vstack([networks[-1].intercept, outputs])
        accuracies.append(_weight_right(chunks, (weights, biases), solution, True) / len(X))
    return Members(networks, np.array(accuracies), ridge)


def _triangular_factor(chunk: _Chunk, layer: HiddenLayer) -> np.ndarray:
    """Of the sigmoid units beside the targets: the same least squares, in far fewer rows."""
    columns = np.vstack([hidden_units(chunk.inputs, *layer, True)[1:], chunk.targets.T]).T
    return np.asarray(qr(columns, overwrite_a=True, mode="raw", check_finite=False)[1])


def fit_recommended(
    X: np.ndarray,
    targets: np.ndarray,
    dates: np.ndarray,
    folds: list[Fold],
    count: int,
    size: int | None,
    ridge: float | None,
    rng: np.random.RandomState,
    progress: Progress,
) -> Members:
    """Ridge ELMs on log bands and band ratios, with classes weighted equally.

    The more rows a date has, the less each counts; `dates` are codes from 0. The folds choose the
    size and the ridge, and score the members. Without folds they are the usual ones, and members
    are scored on their training rows.
    """
    floor, offset = floor_and_offset(X)
    inputs = logarithms(X, floor, offset)
    shares = 1 / (1 + SHARED * (np.bincount(dates)[dates] - 1))
    problem = _LeastSquares(inputs, targets, class_weights(targets, shares), folds)
    sizes = [size] if size else list(SIZES if folds else [USUAL_SIZE])
    ridges = [ridge] if ridge is not None else list(RIDGES if folds else [USUAL_RIDGE])
    layers = _draw_layers(inputs, count, max(sizes), rng)
    size, ridge = problem.tune(layers[:TUNING_MEMBERS], sizes, ridges, progress)
    networks, accuracies = [], []
    for weights, biases in layers:
        progress.check()
        weights, biases = weights[:, :size].copy(), biases[:size]
        solution, accuracy = problem.fit((weights, biases), ridge)
        networks.append(ElmNetwork(weights, biases, solution[1:], solution[0], floor, offset))
        accuracies.append(accuracy)
    return Members(networks, np.array(accuracies), ridge)


def floor_and_offset(X: np.ndarray, share: float = OFFSET) -> tuple[np.ndarray, np.ndarray]:
    """What `logarithms` needs for these bands."""
    floor = np.minimum(np.quantile(X, 0.01, axis=0), 0)
    # Bands share one noise level. A column on a scale far below the others keeps its own.
    typical = np.median(X - floor, axis=0)
    return floor, share * _nonzero(np.minimum(np.median(typical), 10 * (X - floor).mean(0)))


def logs_and_ratios(count: int) -> np.ndarray:
    """Features x bands: the weights that give each logarithm, and each difference of two."""
    bands = np.eye(count)
    return np.array([*bands, *(a - b for a, b in combinations(bands, 2))])


def standard_features(inputs: np.ndarray) -> np.ndarray:
    """`logs_and_ratios`, each scaled to a spread of 1 among these rows of logarithms."""
    features = logs_and_ratios(inputs.shape[1])
    centred = inputs - inputs.mean(0)
    variances = ((features @ (centred.T @ centred / len(inputs))) * features).sum(1)
    return np.asarray(features / _nonzero(np.sqrt(variances.clip(0).round(12)))[:, None])


def _draw_layers(
    inputs: np.ndarray, count: int, size: int, rng: np.random.RandomState
) -> list[HiddenLayer]:
    """Random units on the standardised logarithms and their differences, the band ratios.

    Both are linear in the logarithms, so a unit needs only one weight for each band.
    """
    features = standard_features(inputs)
    layers = []
    for _ in range(count):
        weights = features.T @ rng.normal(0, GAIN / len(features) ** 0.5, (len(features), size))
        # Each unit bends at a training row, so that none is idle.
        anchors = inputs[rng.randint(len(inputs), size=size)]
        layers.append((weights, -(anchors * weights.T).sum(1)))
    return layers


class _LeastSquares:
    """Weighted ridge regression on hidden units, with the results on held-out folds.

    A fold's normal equations are the total less its own part, so one pass serves all folds,
    and a smaller layer is a corner of a larger one's.
    """

    def __init__(
        self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, folds: list[Fold]
    ) -> None:
        held = [test for _, test in folds] or [np.arange(len(inputs))]
        self._folds = [_chunks(rows, inputs, targets, weights) for rows in held]

    def _equations(self, layer: HiddenLayer) -> tuple[np.ndarray, np.ndarray]:
        """Both sides of the normal equations: without each fold in turn, and then with all."""
        grams, moments = [], []
        for chunks in self._folds:
            gram = moment = 0
            for inputs, targets, weights in chunks:
                roots = np.sqrt(weights)
                units = hidden_units(inputs, *layer, False)
                units *= roots
                gram, moment = gram + units @ units.T, moment + units @ (roots[:, None] * targets)
            grams.append(gram)
            moments.append(moment)

        def without_each(sides: list[Any]) -> np.ndarray:
            total = np.sum(sides, axis=0)
            return np.array([*(total - s if len(sides) > 1 else s for s in sides), total])

        return without_each(grams), without_each(moments)

    def tune(
        self, layers: list[HiddenLayer], sizes: list[int], ridges: list[float], progress: Progress
    ) -> tuple[int, float]:
        """The setting whose mean of members has the least held-out error.

        Squared error varies less by chance than accuracy. Class scores beyond +-1 count as right.
        """
        settings = list(product(sizes, ridges))
        if len(settings) == 1:
            return settings[0]
        solutions = []
        for layer in layers:
            progress.check()
            solutions.append(self._solve_each(layer, sizes, ridges) / len(layers))
        errors = np.zeros(len(settings))
        for fold, chunks in enumerate(self._folds):
            for inputs, targets, weights in chunks:
                scores = sum(
                    np.tensordot(own[:, fold], hidden_units(inputs, *layer, False), (1, 0))
                    for layer, own in zip(layers, solutions, strict=True)
                )
                errors += ((np.clip(scores, -1, 1) - targets.T) ** 2 @ weights).sum(1)
        usual = [
            (len(sizes) == 1 or size == USUAL_SIZE) and (len(ridges) == 1 or ridge == USUAL_RIDGE)
            for size, ridge in settings
        ]
        return settings[int((errors * np.where(usual, 1 - MIN_GAIN, 1)).argmin())]

    def _solve_each(self, layer: HiddenLayer, sizes: list[int], ridges: list[float]) -> np.ndarray:
        """Settings x folds x units x scores. The units beyond a setting's size weigh nothing."""
        grams, moments = (side[:-1] for side in self._equations(layer))
        solutions = np.zeros((len(sizes), len(ridges), *moments.shape))
        for of_size, end in zip(solutions, np.add(sizes, 1), strict=True):
            of_size[:, :, :end] = _solve(grams[:, :end, :end], moments[:, :end], ridges)
        return np.concatenate(solutions)

    def fit(self, layer: HiddenLayer, ridge: float) -> tuple[np.ndarray, float]:
        """The intercept and output weights from all rows, and the held-out accuracy."""
        *solutions, whole = _solve(*self._equations(layer), [ridge])[0]
        held = zip(self._folds, solutions, strict=True)
        return whole, sum(_weight_right(chunks, layer, own, False) for chunks, own in held)


def _weight_right(
    chunks: list[_Chunk], layer: HiddenLayer, solution: np.ndarray, sigmoidal: bool
) -> float:
    """The weight of the rows that a layer, with this intercept and these outputs, gets right."""
    total = 0.0
    for inputs, targets, weights in chunks:
        scores = hidden_units(inputs, *layer, sigmoidal).T @ solution
        total += weights @ (predicted_classes(scores) == predicted_classes(targets))
    return total


def _solve(grams: np.ndarray, moments: np.ndarray, ridges: list[float]) -> np.ndarray:
    """Ridges x equations x units x scores."""
    # The intercept is all but unpenalised. The tiny term keeps a ridge of zero solvable.
    units = grams.shape[-1] - 1
    penalties = np.array([np.diag(np.r_[0, np.full(units, ridge)] + 1e-10) for ridge in ridges])
    return np.linalg.solve(grams + penalties[:, None], moments[None])


def _nonzero(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 0, scales, 1.0)
