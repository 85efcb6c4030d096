"""Labelling each cell with what its water runs to, and keeping such labels in little memory."""

import numpy as np

from ....compiled import kernel
from ....rasters.grid import Grid
from .cells import TERMINAL, in_bands, neighbour_steps


def label_upstream(grid: Grid, directions: np.ndarray, labels: np.ndarray) -> None:
    """Give each cell of the flattened `labels` that is 0 the first label that its water meets.

    A negative value points to the cell of that number, and gets its label.
    """
    width = directions.shape[1]
    arrays = directions.ravel(), neighbour_steps(width), labels
    in_bands(lambda top, bottom: _point_down(*arrays, top * width, bottom * width), grid)
    in_bands(lambda top, bottom: _follow(labels, top * width, bottom * width), grid)


class PackedLabels:
    """The labels of a grid as runs, in a quarter of the memory or less. They are read by bands."""

    def __init__(self, grid: Grid, labels: np.ndarray) -> None:
        self._width = width = grid.width + 2

        def pack(top: int, bottom: int) -> tuple[int, tuple[np.ndarray, np.ndarray]]:
            band = labels[(top - 1) * width : (bottom + 1) * width]
            is_last = np.append(band[:-1] != band[1:], True)
            return top, (np.packbits(is_last), band[np.flatnonzero(is_last)])

        self._bands = dict(in_bands(pack, grid))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for band in self._bands.values() for part in band)

    def around(self, top: int, bottom: int) -> np.ndarray:
        """The labels of a band and of the row on each side of it, flattened."""
        is_last, runs = self._bands[top]
        labels = np.empty((bottom - top + 2) * self._width, np.int32)
        _unpack(np.unpackbits(is_last), runs, labels)
        return labels


@kernel
def _point_down(
    directions: np.ndarray, steps: np.ndarray, labels: np.ndarray, first: int, last: int
) -> None:
    """Point each cell to the next one, or pass on what that holds if the sweep has been there."""
    for cell in range(np.uint64(first), np.uint64(last)):
        if directions[cell] < TERMINAL and labels[cell] == 0:
            below = np.int64(cell) + steps[directions[cell]]
            ahead = labels[np.uint64(below)]
            labels[cell] = ahead if ahead else -below


@kernel
def _follow(labels: np.ndarray, first: int, last: int) -> None:
    """Sweep back. Threads may write one cell at once, but only ever with the same label."""
    for start in range(last - 1, first - 1, -1):
        cell = np.uint64(start)
        pointer = labels[cell]
        if pointer == 0:  # no data
            continue
        label = labels[np.uint64(-pointer if pointer < 0 else start)]
        if label < 0:
            while label < 0:
                label = labels[np.uint64(-label)]
            while pointer < 0:
                labels[np.uint64(-pointer)], pointer = label, labels[np.uint64(-pointer)]
        labels[cell] = label


@kernel
def _unpack(is_last: np.ndarray, runs: np.ndarray, labels: np.ndarray) -> None:
    run = np.uint64(0)
    for cell in range(labels.size):
        labels[cell] = runs[run]
        run += is_last[cell]
