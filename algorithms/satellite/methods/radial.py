"""A fitted ELM of radial units, as plain arrays that predict without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...compiled import kernel
from ...learning.modelfile import ModelFile, require
from .network import CHUNK, logarithms


@dataclass(frozen=True)
class RadialNetwork:
    """A log-linear trend, and units that each give a spectrum's distance from their own.

    A few samples of rare water can bend it near themselves, and leave it as it is elsewhere.
    """

    method: ClassVar[str] = "radial"

    floor: np.ndarray  # inputs
    offset: np.ndarray  # inputs
    scaling: np.ndarray  # inputs x inputs: from logarithms to the axes on which distances count
    centres: np.ndarray  # units x axes
    outputs: np.ndarray  # units
    slopes: np.ndarray  # axes
    intercept: np.ndarray  # one

    @classmethod
    def from_file(cls, file: ModelFile, inputs: int) -> "RadialNetwork":
        units = len(file.arrays["outputs"])
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("floor", "offset", "slopes"), (inputs,))
        shapes |= {"scaling": (inputs, inputs), "centres": (units, inputs)}
        shapes |= {"outputs": (units,), "intercept": (1,)}
        network = cls(**{name: file.array(name, *shape) for name, shape in shapes.items()})
        require(inputs, units, (network.offset > 0).all())
        return network

    @classmethod
    def mean_of(cls, parts: Sequence["RadialNetwork"]) -> "RadialNetwork":
        """Of networks on the same axes. Units with one centre become one."""
        centres, unit = np.unique(np.vstack([p.centres for p in parts]), False, True, axis=0)
        return replace(
            parts[0],
            centres=centres,
            outputs=np.bincount(unit.ravel(), np.hstack([p.outputs for p in parts])) / len(parts),
            slopes=np.mean([part.slopes for part in parts], axis=0),
            intercept=np.mean([part.intercept for part in parts], axis=0),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    def inputs(self, X: np.ndarray) -> np.ndarray:
        return logarithms(X, self.floor.astype(X.dtype), self.offset.astype(X.dtype))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """For each row, in float64. This defines the model."""
        points = self.inputs(np.asarray(X, float)) @ self.scaling
        parts = np.array_split(points, len(points) // CHUNK + 1)
        curves = np.concatenate([distances(part, self.centres) @ self.outputs for part in parts])
        return np.asarray(curves + points @ self.slopes + self.intercept)

    def input_scores(self, bands: np.ndarray) -> np.ndarray:
        """`scores` of bands x pixels that have been through `inputs`, for whole scenes."""
        spare = (0, 0), (0, -len(bands) % 4)  # the kernel takes four axes at a time
        scaling, centres = np.pad(self.scaling, spare), np.pad(self.centres, spare)
        arrays = bands, scaling, self.scaling @ self.slopes, centres, self.outputs
        sums = np.full(bands.shape[1], self.intercept[0], np.float32)
        _add_scores(*(np.ascontiguousarray(array, np.float32) for array in arrays), sums)
        return sums


def distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist  # slow to import, and maps do without it

    return np.asarray(cdist(points, centres))


@kernel(fastmath={"contract"})
def _add_scores(
    bands: np.ndarray,
    scaling: np.ndarray,
    trend: np.ndarray,
    centres: np.ndarray,
    outputs: np.ndarray,
    sums: np.ndarray,
) -> None:
    axes = scaling.shape[1]
    points = np.empty((axes, CHUNK), np.float32)
    rest = np.zeros(CHUNK, np.float32)  # the squared distance on the axes after the first four
    for start in range(0, len(sums), CHUNK):
        part = sums[start : start + CHUNK]
        points[:] = 0
        for band in range(len(bands)):
            values, slope = bands[band, start : start + CHUNK], trend[band]
            for i in range(len(part)):
                part[i] += slope * values[i]
            for axis in range(axes):
                line, factor = points[axis], scaling[band, axis]
                for i in range(len(part)):
                    line[i] += factor * values[i]
        for k in range(len(centres)):
            output = outputs[k]
            for first in range(axes - 4, -1, -4):
                a, b, c, d = points[first], points[first + 1], points[first + 2], points[first + 3]
                ca, cb, cc, cd = centres[k, first : first + 4]
                if first:
                    kept = np.float32(first < axes - 4)
                    for i in range(len(part)):
                        p, q, r, s = a[i] - ca, b[i] - cb, c[i] - cc, d[i] - cd
                        rest[i] = kept * rest[i] + p * p + q * q + r * r + s * s
                else:
                    for i in range(len(part)):
                        p, q, r, s = a[i] - ca, b[i] - cb, c[i] - cc, d[i] - cd
                        part[i] += output * np.sqrt(rest[i] + p * p + q * q + r * r + s * s)
