"""A fitted ELM, or a whole ensemble, as plain arrays that predict without scikit-learn."""

import math
from dataclasses import dataclass

import numpy as np

from ...compiled import kernel
from ...learning.modelfile import ModelFile, require

# Pixels that the kernel holds at a time: their inputs and sums stay in the fastest cache.
CHUNK = 1024


@dataclass(frozen=True)
class ElmNetwork:
    """One hidden layer. Scaling, band ratios and the members' votes are folded into its weights.

    With `floor` and `offset` it is the recommended kind, whose softsign units read logarithms.
    Without them it is the published kind, whose sigmoid units read the inputs themselves.
    """

    weights: np.ndarray  # inputs x units
    biases: np.ndarray  # units
    outputs: np.ndarray  # units x scores
    intercept: np.ndarray  # scores
    floor: np.ndarray | None = None  # inputs
    offset: np.ndarray | None = None  # inputs

    @classmethod
    def from_file(cls, file: ModelFile, inputs: int) -> "ElmNetwork":
        units = len(file.arrays["biases"])
        shapes = {"weights": (inputs, units), "biases": (units,), "outputs": (units, 1)}
        shapes["intercept"] = (1,)
        if file.settings["method"] != "published":
            shapes |= {"floor": (inputs,), "offset": (inputs,)}
        network = cls(**{name: file.array(name, *shape) for name, shape in shapes.items()})
        require(inputs, units, network.offset is None or (network.offset > 0).all())
        return network

    @property
    def method(self) -> str:
        return "published" if self.floor is None else "recommended"

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def inputs(self, X: np.ndarray) -> np.ndarray:
        if self.floor is None or self.offset is None:
            return X
        return logarithms(X, self.floor.astype(X.dtype), self.offset.astype(X.dtype))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Rows x scores, in float64 throughout. This defines the model."""
        activate = sigmoid if self.floor is None else softsign
        inputs = self.inputs(np.asarray(X, float))
        parts = np.array_split(inputs, len(inputs) // CHUNK + 1)
        hidden = (activate(part @ self.weights + self.biases) for part in parts)
        return np.concatenate([units @ self.outputs for units in hidden]) + self.intercept

    def pixel_scores(self, bands: np.ndarray) -> np.ndarray:
        """The first score of bands x pixels: the same as `scores`, for whole scenes."""
        # A pseudo-inverse gives huge weights that nearly cancel, which float32 cannot add up.
        dtype = np.float64 if self.floor is None else np.float32
        inputs = np.ascontiguousarray(self.inputs(bands.T).T, dtype)
        if len(bands) % 4:  # the kernel takes four at a time
            inputs = np.pad(inputs, ((0, -len(bands) % 4), (0, 0)))
        units = np.zeros((len(self.biases), len(inputs) + 2), dtype)
        units[:, : len(bands)] = self.weights.T
        units[:, -2], units[:, -1] = self.biases, self.outputs[:, 0]
        sums = np.full(bands.shape[1], self.intercept[0], dtype)
        _add_units(inputs, units, self.floor is None, sums)
        return sums.astype(np.float32, copy=False)


def logarithms(X: np.ndarray, floor: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The offset keeps the noise of dark water, which can be negative, from dominating."""
    values = np.maximum(X, floor)
    values += offset - floor
    values /= offset
    return np.log(values, out=values)


def softsign(sums: np.ndarray) -> np.ndarray:
    return sums / (1 + np.abs(sums))


def sigmoid(sums: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * sums)


_SERIES = tuple(1 / math.factorial(power) for power in range(8, -1, -1))


@kernel(fastmath={"contract"}, inline="always")
def _sigmoid(value: float) -> float:
    """By exp(x) = exp(x / 64) ** 64 and a series, which vectorises where a call would not."""
    small = min(max(value, -36.0), 36.0) * (-1 / 64)
    power = 0.0
    for coefficient in _SERIES:
        power = power * small + coefficient
    for _ in range(6):
        power *= power
    return 1 / (1 + power)


@kernel(fastmath={"contract"})
def hidden_units(
    inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, sigmoidal: bool
) -> np.ndarray:
    """For training on inputs x rows: a line of ones, for the intercept, and one for each unit."""
    units = np.empty((1 + len(biases), inputs.shape[1]))
    units[0] = 1
    for k in range(len(biases)):
        line, bias = units[1 + k], biases[k]
        for i in range(len(line)):
            line[i] = bias
        for band in range(len(inputs)):
            values, weight = inputs[band], weights[band, k]
            for i in range(len(line)):
                line[i] += weight * values[i]
        if sigmoidal:
            for i in range(len(line)):
                line[i] = _sigmoid(line[i])
        else:
            for i in range(len(line)):
                line[i] /= 1 + abs(line[i])
    return units


@kernel(fastmath={"contract"})
def _add_units(inputs: np.ndarray, units: np.ndarray, sigmoidal: bool, sums: np.ndarray) -> None:
    """Add each unit (its weights, a bias and an output weight) to the sum of every pixel."""
    one = np.float32(1)
    rest = np.zeros(CHUNK, sums.dtype)  # what the bands after the first four add to a unit
    for start in range(0, len(sums), CHUNK):
        end = start + CHUNK
        part = sums[start:end]
        for k in range(len(units)):
            bias, output = units[k, -2], units[k, -1]
            for first in range(len(inputs) - 4, -1, -4):
                a, b = inputs[first, start:end], inputs[first + 1, start:end]
                c, d = inputs[first + 2, start:end], inputs[first + 3, start:end]
                wa, wb = units[k, first], units[k, first + 1]
                wc, wd = units[k, first + 2], units[k, first + 3]
                if first:
                    kept = np.float32(first < len(inputs) - 4)
                    for i in range(len(part)):
                        rest[i] = kept * rest[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
                elif sigmoidal:
                    for i in range(len(part)):
                        value = bias + rest[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
                        part[i] += output * _sigmoid(value)
                else:
                    for i in range(len(part)):
                        value = bias + rest[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
                        part[i] += output * (value / (one + abs(value)))
