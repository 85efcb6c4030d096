"""Growing marked cells by shifting them, many times faster than a filter."""

import math

import numpy as np

SQUARE = np.ones((3, 3), bool)  # a cell and its eight neighbours


def grown(cells: np.ndarray, by: int) -> np.ndarray:
    """The cells, and all that lie within so many rows and columns of one."""
    result, reached = cells.copy(), 0
    while reached < by:
        step = min(reached + 1, by - reached)
        for shift in (step, 0), (-step, 0), (0, step), (0, -step):
            _add_shifted(result, shift)
        reached += step
    return result


def swept(cells: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """All that the cells pass over as they move by an offset. Each pass doubles the way."""
    result = cells.copy()
    for share in 0.5 ** np.arange(math.ceil(math.log2(abs(offset).max() + 1)), 0, -1):
        _add_shifted(result, tuple(np.round(share * offset).astype(int)))
    return result


def _add_shifted(cells: np.ndarray, shift: tuple[int, ...]) -> None:
    """Mark also what lies so many rows and columns on from a marked cell."""
    axes = list(zip(shift, cells.shape, strict=True))
    source = tuple(slice(max(-k, 0), max(n - k, 0)) for k, n in axes)
    target = tuple(slice(max(k, 0), max(n + k, 0)) for k, n in axes)
    cells[target] |= cells[source]
