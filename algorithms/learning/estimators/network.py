"""A small neural network for regression, as plain arrays that predict without scikit-learn."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...progress import SILENT, Progress
from ..modelfile import ModelFile

HIDDEN = (64, 32)
EPOCHS, MIN_DRAWS, MAX_DRAWS = 4, 100_000, 200_000  # a small table is gone through more often
BATCH, BATCHES_PER_STEP = 512, 8
RATE, PENALTY = 0.006, 190.0  # the penalty falls with the root of the number of rows


@dataclass(frozen=True)
class Network:
    layers: list[np.ndarray]  # each is inputs x outputs, with the biases as a last row

    @classmethod
    def silent(cls, width: int) -> "Network":
        """One that answers 0."""
        return cls([np.zeros(shape) for shape in _shapes(width)])

    @classmethod
    def from_file(cls, file: ModelFile, width: int) -> "Network":
        return cls([file.array(f"layer_{n}", *shape) for n, shape in enumerate(_shapes(width))])

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"layer_{n}": layer for n, layer in enumerate(self.layers)}

    def times(self, factor: float) -> "Network":
        return Network([*self.layers[:-1], factor * self.layers[-1]])

    def predict(self, rows: np.ndarray) -> np.ndarray:
        *hidden, last = self.layers
        for layer in hidden:
            rows = np.maximum(rows @ layer[:-1] + layer[-1], 0)
        return np.asarray(rows @ last[:-1, 0] + last[-1, 0])


def fit_network(
    rows: np.ndarray, targets: np.ndarray, seed: int, progress: Progress = SILENT
) -> Network:
    """From rows of z-scores, with Huber's loss.

    The weights are averaged over the second half of the training, which takes out the noise of
    single batches, so that a few epochs are enough.
    """
    from sklearn.neural_network import MLPRegressor

    learner = MLPRegressor(
        hidden_layer_sizes=HIDDEN,
        alpha=PENALTY / np.sqrt(len(rows)),
        batch_size=BATCH,
        learning_rate_init=RATE,
        shuffle=False,
        random_state=seed,
    )
    scale = targets.std() + 1e-12
    scores, size = targets / scale, BATCH * BATCHES_PER_STEP
    steps = np.clip(EPOCHS * len(rows), MIN_DRAWS, MAX_DRAWS) // size
    order = np.resize(np.random.default_rng(seed).permutation(len(rows)), (steps, size))
    network, history = Network.silent(rows.shape[1]), []
    for chosen in order:
        progress.check()
        # scikit-learn has only the squared loss. Capping each residual makes it Huber's.
        batch = rows[chosen]
        before = network.predict(batch)
        capped = before + (scores[chosen] - before).clip(-1, 1)
        learner.partial_fit(batch, capped.astype(rows.dtype))
        network = Network(
            list(map(np.vstack, zip(learner.coefs_, learner.intercepts_, strict=True)))
        )
        history.append(network.layers)
    later = zip(*history[steps // 2 :], strict=True)
    return Network([np.mean(layers, axis=0, dtype=float) for layers in later]).times(scale)


def _shapes(width: int) -> list[tuple[int, int]]:
    return [(inputs + 1, outputs) for inputs, outputs in pairwise((width, *HIDDEN, 1))]
