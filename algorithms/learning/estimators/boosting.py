"""Stochastic gradient boosting with Huber's loss (Friedman 2002), on histograms.

Each tree sees a small random share of the rows and of the columns. scikit-learn's histogram
boosting cannot sample rows, so each of its trees would read all the hours of a long record.
benchmarks/speed/air.py races the two.
"""

import math

import numpy as np

from ...compiled import kernel
from ...progress import SILENT, Progress
from .trees import Trees

BINS, DEPTH = 32, 6
BLOCK = 16  # rows
NODES = 2 ** (DEPTH + 1) - 1  # node k of a tree has the children 2k + 1 and 2k + 2
ROWS_PER_TREE, COLUMN_SHARE, MIN_COLUMNS = 9000, 0.2, 6
# In rows of average weight: what shrinks a leaf's value, and the least that a leaf holds.
LEAF_PENALTY, MIN_LEAF = 20.0, 15.0
HUBER = 0.7  # residuals are capped at this many times the targets' median size


def fit_boosting(
    columns: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rounds: int,
    rate: float,
    seed: int,
    progress: Progress = SILENT,
) -> Trees:
    """Trees whose sum, starting from 0, comes close to the targets' conditional median.

    `columns` is features x rows, and has no gaps.
    """
    rng = np.random.default_rng(seed)
    width, count = columns.shape
    # Rows are shuffled once, and then drawn in blocks, which keeps them in the processor's cache.
    order = np.resize(rng.permutation(count), (-(-count // BLOCK), BLOCK))
    sample = np.sort(columns[:, order.ravel()[:5000]])
    edges = np.ascontiguousarray(sample[:, np.arange(1, BINS) * sample.shape[1] // BINS])
    codes = _bin(np.ascontiguousarray(columns), edges)[order]
    residuals, weights = targets[order].astype(float), weights[order] / weights.mean()
    cap = HUBER * np.median(np.abs(targets))
    feature = np.zeros((rounds, NODES), np.uint32)
    cut, value = np.zeros((rounds, NODES), np.uint8), np.zeros((rounds, NODES))
    subtracted = np.zeros(len(order), np.int64)  # how many trees each block's residuals allow for
    for tree in range(rounds):
        progress.check()
        blocks = rng.permutation(len(order))[: min((len(order) + 1) // 2, ROWS_PER_TREE // BLOCK)]
        _subtract(codes, residuals, blocks, subtracted, feature[:tree], cut, value)
        features = np.sort(
            rng.permutation(width)[: max(math.ceil(COLUMN_SHARE * width), MIN_COLUMNS)]
        )
        # Gradients and weights as one complex number, so that both are summed in a single step.
        pairs = weights[blocks] * (residuals[blocks].clip(-cap, cap) + 1j)
        feature[tree], cut[tree], leaves = _grow(
            codes, blocks, features, pairs.astype(np.complex64).ravel()
        )
        value[tree] = rate * leaves
    is_split = cut < BINS
    left = np.where(is_split, 2 * np.arange(NODES) + 1, -1)
    thresholds = edges[feature, cut * is_split]
    return Trees.joined(
        list(zip(left, left + 1, feature, thresholds, is_split, value[..., None], strict=True))
    )


@kernel
def _bin(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Rows x features: how many of the feature's edges lie below each value."""
    width, count = columns.shape
    codes = np.empty((count, width), np.uint8)
    for first in range(0, count, 256):
        for feature in range(width):
            for row in range(first, min(first + 256, count)):
                value, below = columns[feature, row], 0
                for edge in range(BINS - 1):
                    below += edges[feature, edge] < value
                codes[row, feature] = below
    return codes


@kernel
def _grow(
    codes: np.ndarray, blocks: np.ndarray, features: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's feature, last bin that goes left, and value. A cut of BINS sends all left."""
    sample = np.empty((len(pairs), len(features)), np.uint8)
    for row in range(len(pairs)):
        whole = codes[blocks[row // BLOCK], row % BLOCK]
        for column in range(len(features)):
            sample[row, column] = whole[np.uint64(features[column])]
    chosen, cut, value = np.zeros(NODES, np.uint32), np.full(NODES, BINS, np.uint8), np.zeros(NODES)
    sums = np.zeros((NODES // 2, len(features), BINS), np.complex64)
    node = np.zeros(len(pairs), np.uint32)
    # Only the lighter of two siblings is summed. The other's sums are what its parent has more.
    is_summed = np.zeros(NODES, np.bool_)
    is_summed[0] = True
    for level in range(DEPTH):
        for row in range(len(pairs)):
            if is_summed[node[row]]:
                own, pair = sums[node[row]], pairs[row]
                for column in range(len(features)):
                    own[column, sample[row, column]] += pair
        for k in range(2**level - 1, 2 ** (level + 1) - 1):
            if not is_summed[k]:
                np.subtract(sums[(k - 1) // 2], sums[k + 1 if k % 2 else k - 1], sums[k])
            total = np.complex128(sums[k, 0].sum())
            chosen[k], cut[k], left = _best_split(sums[k], total)
            is_summed[2 * k + 1 + (2 * left.imag > total.imag)] = True
            value[k], value[2 * k + 1] = _leaf(total), _leaf(left)
            value[2 * k + 2] = _leaf(total - left)
        for row in range(len(pairs)):
            k = node[row]
            node[row] = 2 * k + 1 + (sample[row, chosen[k]] > cut[k])
    return features[chosen].astype(np.uint32), cut, value


@kernel
def _leaf(sums: complex) -> float:
    return sums.real / (sums.imag + LEAF_PENALTY)


@kernel
def _best_split(sums: np.ndarray, total: complex) -> tuple[int, int, complex]:
    """The column and the cut that lower the loss most, and the sums to the left of that cut."""
    best_gain, best = total.real * _leaf(total), (0, BINS, total)
    for column in range(len(sums)):
        left = 0j
        for cut in range(BINS - 1):
            left += sums[column, cut]
            right = total - left
            if min(left.imag, right.imag) >= MIN_LEAF:
                gain = left.real * _leaf(left) + right.real * _leaf(right)
                if gain > best_gain:
                    best_gain, best = gain, (column, cut, left)
    return best


@kernel
def _subtract(
    codes: np.ndarray,
    residuals: np.ndarray,
    blocks: np.ndarray,
    subtracted: np.ndarray,
    feature: np.ndarray,
    cut: np.ndarray,
    value: np.ndarray,
) -> None:
    """Bring these blocks' residuals up to date with the trees grown since they were last drawn."""
    node = np.empty(BLOCK, np.uint32)
    for block in blocks:
        rows = codes[block]
        for tree in range(subtracted[block], len(feature)):
            features, cuts = feature[tree], cut[tree]
            node[:] = 0
            for _ in range(DEPTH):  # level by level, so that no row waits for its last step
                for row in range(BLOCK):
                    k = node[row]
                    node[row] = 2 * k + 1 + (rows[row, features[k]] > cuts[k])
            for row in range(BLOCK):
                residuals[block, row] -= value[tree, node[row]]
        subtracted[block] = len(feature)
