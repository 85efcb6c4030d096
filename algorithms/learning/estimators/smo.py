"""A support vector solver for searches, which starts from the solution of a nearby setting.

scikit-learn's cannot, and a search solves thousands of nearly equal problems. The models that
are kept come from scikit-learn. The method is LIBSVM's: sequential minimal optimisation with
second-order choice of pairs (Fan, Chen and Lin 2005).
"""

import numpy as np

from ...compiled import kernel

TOLERANCE = 1e-3  # LIBSVM's
# Only a nearly singular kernel at a very high C needs more, and its decisions hardly move by then.
MAX_ROUNDS = 100


@kernel
def solve_folds(
    gram: np.ndarray, signs: np.ndarray, cost: float, limits: np.ndarray, duals: np.ndarray
) -> np.ndarray:
    """Every row's decision value in every fold. `duals` is the start, and becomes the solution.

    `limits` (folds x rows) is each row's weight, and 0 where it is held out. A dual is
    sign x alpha / cost, so that it stays feasible when the cost or the kernel changes.
    """
    folds, count = limits.shape
    decisions = np.empty((folds, count))
    low, high, errors = np.empty(count), np.empty(count), np.empty(count)
    active = np.empty(count, np.uint32)
    for fold in range(folds):
        dual = duals[fold]
        for row in range(count):
            low[row] = min(signs[row] * limits[fold, row], 0.0)
            high[row] = max(signs[row] * limits[fold, row], 0.0)
            errors[row] = signs[row]
        counted = np.zeros(count)  # the duals that `errors` takes account of
        top = bottom = 0.0
        for _ in range(MAX_ROUNDS):
            for row in range(count):
                change = cost * (dual[row] - counted[row])
                if change != 0:
                    counted[row] = dual[row]
                    for other in range(count):
                        errors[other] -= change * gram[row, other]
            top, bottom = -np.inf, np.inf
            for row in range(count):
                top = max(top, errors[row] if dual[row] < high[row] else -np.inf)
                bottom = min(bottom, errors[row] if dual[row] > low[row] else np.inf)
            if top - bottom < TOLERANCE:
                break
            # Only rows that are part of a violating pair are worked on in this round.
            size = 0
            for row in range(count):
                active[size] = row
                size += ((dual[row] < high[row]) & (errors[row] > bottom)) | (
                    (dual[row] > low[row]) & (errors[row] < top)
                )
            _improve(gram, cost, active[:size], errors, dual, low, high)
        total, free = 0.0, 0
        for row in range(count):
            if low[row] < dual[row] < high[row]:
                total, free = total + errors[row], free + 1
        bias = total / free if free else (top + bottom) / 2
        for row in range(count):
            decisions[fold, row] = signs[row] - errors[row] + bias
    return decisions


@kernel
def _improve(
    gram: np.ndarray,
    cost: float,
    rows: np.ndarray,
    all_errors: np.ndarray,
    dual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    """Take some steps on pairs among these rows."""
    size = len(rows)
    # A row that cannot rise or fall is barred by an infinite term, which saves a branch.
    no_rise, no_fall = np.empty(size), np.empty(size)
    errors, diagonal = np.empty(size), np.empty(size)
    for k, row in enumerate(rows):
        errors[k], diagonal[k] = all_errors[row], gram[row, row]
        no_rise[k] = 0.0 if dual[row] < high[row] else np.inf
        no_fall[k] = 0.0 if dual[row] > low[row] else np.inf
    for _ in range(10 + size // 2):
        i, top = 0, -np.inf
        for k in range(size):
            if errors[k] - no_rise[k] > top:
                i, top = k, errors[k]
        up = rows[i]
        j, squared, curvature, widest = -1, 0.0, 1.0, 0.0
        for k in range(size):
            gap = max(top - errors[k] - no_fall[k], 0.0)
            widest = max(widest, gap)
            bend = max(diagonal[i] + diagonal[k] - 2 * gram[up, rows[k]], 1e-12)
            if gap * gap * curvature > squared * bend:
                j, squared, curvature = k, gap * gap, bend
        if widest < TOLERANCE / 2:
            return
        down = rows[j]
        room_up, room_down = high[up] - dual[up], dual[down] - low[down]
        step = min((top - errors[j]) / (cost * curvature), room_up, room_down)
        dual[up] = high[up] if step == room_up else dual[up] + step
        dual[down] = low[down] if step == room_down else dual[down] - step
        no_rise[i], no_fall[i] = (np.inf if step == room_up else 0.0), 0.0
        no_rise[j], no_fall[j] = 0.0, (np.inf if step == room_down else 0.0)
        for k in range(size):
            errors[k] -= cost * step * (gram[up, rows[k]] - gram[down, rows[k]])
