"""The two ways to fit a set of ELMs to classes. Targets have a column of ±1 for each score."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...learning.folds import Fold
from ...learning.scaling import Scaler
from ...progress import Progress
from .network import ElmNetwork, logarithms, sigmoid, softsign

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
    scaler = Scaler.min_max(X)
    networks, accuracies = [], []
    for _ in range(count):
        progress.check()
        weights = rng.uniform(-1, 1, (X.shape[1], size)) / scaler.spread[:, None]
        biases = rng.uniform(0, 1, size) - scaler.centre @ weights
        hidden = sigmoid(X @ weights + biases)
        if ridge:
            gram = hidden.T @ hidden + ridge * len(X) * np.eye(size)
            outputs = np.linalg.solve(gram, hidden.T @ targets)
        else:  # the Moore-Penrose solution
            outputs = np.linalg.lstsq(hidden, targets, rcond=None)[0]
        networks.append(ElmNetwork(weights, biases, outputs, np.zeros(targets.shape[1])))
        accuracies.append(
            np.mean(predicted_classes(hidden @ outputs) == predicted_classes(targets))
        )
    return Members(networks, np.array(accuracies), ridge)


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
        weights, biases = weights[:, :size], biases[:size]
        solution, accuracy = problem.fit(weights, biases, ridge)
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


HiddenLayer = tuple[np.ndarray, np.ndarray]  # weights and biases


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
        self.parts = [(inputs[rows], targets[rows], weights[rows, None]) for rows in held]

    def _equations(self, layer: HiddenLayer) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """Each fold's hidden units, and the normal equations without each fold and with all."""
        units, grams, moments = [], [], []
        for inputs, targets, weights in self.parts:
            hidden = np.ones((len(inputs), len(layer[1]) + 1))
            hidden[:, 1:] = softsign(inputs @ layer[0] + layer[1])
            units.append(hidden)
            rooted = hidden * np.sqrt(weights)
            grams.append(rooted.T @ rooted)
            moments.append(hidden.T @ (weights * targets))

        def without_each(sides: list[np.ndarray]) -> np.ndarray:
            total = np.sum(sides, axis=0)
            return np.array([*(total - s if len(sides) > 1 else s for s in sides), total])

        return units, without_each(grams), without_each(moments)

    def tune(
        self, layers: list[HiddenLayer], sizes: list[int], ridges: list[float], progress: Progress
    ) -> tuple[int, float]:
        """The setting whose mean of members has the least held-out error.

        Squared error varies less by chance than accuracy. Class scores beyond +-1 count as right.
        """
        settings = [(size, ridge) for size in sizes for ridge in ridges]
        if len(settings) == 1:
            return settings[0]
        means = [np.zeros((len(settings), *targets.shape)) for _, targets, _ in self.parts]
        for layer in layers:
            progress.check()
            units, grams, moments = self._equations(layer)
            for k, (size, ridge) in enumerate(settings):
                end = size + 1
                solutions = _solve(grams[:-1, :end, :end], moments[:-1, :end], ridge)
                for mean, hidden, solution in zip(means, units, solutions, strict=True):
                    mean[k] += hidden[:, :end] @ solution / len(layers)
        errors = [
            (weights * (mean.clip(-1, 1) - targets) ** 2).sum((1, 2))
            for mean, (_, targets, weights) in zip(means, self.parts, strict=True)
        ]
        usual = [
            (len(sizes) == 1 or size == USUAL_SIZE) and (len(ridges) == 1 or ridge == USUAL_RIDGE)
            for size, ridge in settings
        ]
        return settings[int((np.sum(errors, axis=0) * np.where(usual, 1 - MIN_GAIN, 1)).argmin())]

    def fit(
        self, weights: np.ndarray, biases: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, float]:
        """The intercept and output weights from all rows, and the held-out accuracy."""
        units, grams, moments = self._equations((weights, biases))
        *solutions, whole = _solve(grams, moments, ridge)
        accuracy = 0.0
        for hidden, solution, (_, targets, shares) in zip(
            units, solutions, self.parts, strict=True
        ):
            scores = hidden @ solution
            accuracy += shares[predicted_classes(scores) == predicted_classes(targets)].sum()
        return whole, accuracy


def _solve(grams: np.ndarray, moments: np.ndarray, ridge: float) -> np.ndarray:
    # The intercept is all but unpenalised. The tiny term keeps a ridge of zero solvable.
    penalty = np.r_[0, np.full(grams.shape[-1] - 1, ridge)] + 1e-10
    return np.linalg.solve(grams + np.diag(penalty), moments)


def _nonzero(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 0, scales, 1.0)
