"""Decision trees as plain arrays, which predict without the scikit-learn that grew them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

import numpy as np

from ...compiled import kernel


@dataclass(frozen=True)
class Trees:
    """The nodes of all the trees, end to end. A leaf has -1 for `left`."""

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # values up to this go left
    missing_left: np.ndarray
    value: np.ndarray  # nodes x outputs

    @classmethod
    def joined(cls, trees: Sequence[tuple[np.ndarray, ...]]) -> "Trees":
        """From each tree's (left, right, feature, threshold, missing_left, value)."""
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int64)
        left, right, feature, threshold, missing, value = map(
            np.concatenate, zip(*trees, strict=True)
        )
        shift = np.repeat(roots, sizes)
        left, right = (np.where(left < 0, -1, child + shift) for child in (left, right))
        return cls(roots, left, right, feature.astype(np.int64), threshold, missing > 0, value)

    @classmethod
    def of_estimators(cls, estimators: Sequence[Any]) -> "Trees":
        """From scikit-learn's trees. They compare in float32, so pass `sum` rows of that type."""
        parts = attrgetter(
            "children_left", "children_right", "feature", "threshold", "missing_go_to_left"
        )
        return cls.joined([(*parts(each.tree_), each.tree_.value[:, 0]) for each in estimators])

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {f"{prefix}_{part.name}": getattr(self, part.name) for part in fields(self)}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str, features: int) -> "Trees":
        """Checked, since compiled code would follow a damaged tree out of bounds or for ever."""
        trees = cls(*(arrays[f"{prefix}_{part.name}"] for part in fields(cls)))
        count, outputs = trees.value.shape
        indexes = trees.roots, trees.left, trees.right, trees.feature
        per_node = *indexes[1:], trees.threshold, trees.missing_left
        inner = np.flatnonzero(trees.left >= 0)
        if not (
            all(index.dtype == np.int64 for index in indexes)
            and trees.threshold.dtype == trees.value.dtype == np.float64
            and trees.missing_left.dtype == bool
            and all(part.shape == (count,) for part in per_node)
            and outputs > 0
            and trees.roots.ndim == 1
            and 0 <= trees.roots.min() <= trees.roots.max() < count
            and all(np.all((inner < c[inner]) & (c[inner] < count)) for c in indexes[1:3])
            and np.all((trees.feature[inner] >= 0) & (trees.feature[inner] < features))
        ):
            raise ValueError("not trees")
        return trees

    def sum(self, rows: np.ndarray) -> np.ndarray:
        """The sum over the trees of each row's leaf values: rows x outputs."""
        parts = (getattr(self, part.name) for part in fields(self))
        return np.asarray(_sum_leaves(np.ascontiguousarray(rows, np.float64), *parts))


@dataclass(frozen=True)
class Forest:
    """Classification trees, whose leaves hold class shares."""

    trees: Trees
    # Only in forests first saved in format 1: rows of weights, whose sums follow the features.
    gradients: np.ndarray

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """The mean over the trees of the class shares in each row's leaf."""
        return self.trees.sum(np.hstack([rows, rows @ self.gradients.T])) / len(self.trees.roots)


@kernel
def _sum_leaves(
    rows: np.ndarray,
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    total = np.zeros((len(rows), value.shape[1]))
    nodes, walking = np.empty(256, np.uint64), np.empty(256, np.uint64)
    for first in range(0, len(rows), 256):  # a block of rows stays in cache for all the trees
        block = rows[first : first + 256]
        for root in roots:
            for place in range(len(block)):
                nodes[place], walking[place] = root, place
            count = len(block) * (left[root] >= 0)
            while count:  # level by level and without branches, so that no row waits for another
                for place in range(count):
                    row = walking[place]
                    node = nodes[row]
                    x = block[row, np.uint64(feature[node])]
                    goes_left = (x <= threshold[node]) | (np.isnan(x) & missing_left[node])
                    nodes[row] = right[node] ^ ((left[node] ^ right[node]) & -np.int64(goes_left))
                kept = np.uint64(0)
                for place in range(count):
                    walking[kept] = row = walking[place]
                    kept += np.uint64(left[nodes[row]] >= 0)
                count = np.int64(kept)
            for output in range(value.shape[1]):
                for place in range(len(block)):
                    total[first + place, output] += value[nodes[place], output]
    return total
