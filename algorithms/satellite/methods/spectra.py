"""Water's spectrum as a retrieval sees it: without glint, and within the range of its training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...compiled import kernel

GLINT_BAND = "swir1"
# A single pixel is noisier than the median of a window, and another day's air differs a little.
MARGIN, MIN_MARGIN = 0.25, 0.15  # of the range, and in logarithms


def removes_glint(names: Sequence[str]) -> bool:
    return GLINT_BAND in names and len(names) > 1


def without_glint(bands: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Bands x pixels less the short-wave infrared, if that is among them.

    Water is black there, so what is seen is glint or haze, which adds much the same to every band.
    """
    if not removes_glint(names):
        return bands
    position = list(names).index(GLINT_BAND)
    return np.asarray(np.delete(bands, position, 0) - bands[position])


@dataclass(frozen=True)
class SpectralRange:
    """Bounds on the logarithm of each band (on the diagonal) and of each ratio of two."""

    limits: np.ndarray  # low and high x bands x bands

    @classmethod
    def of(cls, logs: np.ndarray) -> "SpectralRange":
        """From the training's bands x samples."""
        features = logs[:, None] - logs[None]
        features[np.diag_indices(len(logs))] = logs
        low, high = features.min(axis=-1), features.max(axis=-1)
        margin = np.maximum(MARGIN * (high - low), MIN_MARGIN)
        return cls(np.array([low - margin, high + margin]))

    def outside(self, logs: np.ndarray) -> np.ndarray:
        found = np.zeros(logs.shape[1], bool)
        _mark_outside(np.ascontiguousarray(logs, np.float32), self.limits.astype(np.float32), found)
        return found


@kernel
def _mark_outside(logs: np.ndarray, limits: np.ndarray, found: np.ndarray) -> None:
    for a in range(len(logs)):
        for b in range(a + 1):
            low, high, share = limits[0, a, b], limits[1, a, b], np.float32(a != b)
            first, second = logs[a], logs[b]
            for i in range(len(found)):
                value = first[i] - share * second[i]
                found[i] |= (value < low) | (value > high)
