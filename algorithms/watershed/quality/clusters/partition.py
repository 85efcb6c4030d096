"""Classes of rows: a SOM, then k-means on its units (Vesanto and Alhoniemi 2000)."""

import math
from dataclasses import dataclass

import numpy as np
from minisom import MiniSom
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score

from ....errors import InputError
from ....i18n import tr
from ....learning.estimators.kmeans import k_means
from ....progress import SILENT, Progress
from .som import codebook, map_shape, nearest, new_map, train

MAX_CHOSEN = {False: 6, True: 8}  # classes tried, by whether the recipe is the published one
CLEARLY_TWO = 0.25  # a Davies-Bouldin index this low shows a real gap between two groups
STARTS = 30
SUBSAMPLES = 10


@dataclass(frozen=True)
class Clustering:
    som: MiniSom
    winners: np.ndarray  # each row's unit
    unit_labels: np.ndarray  # from 0, in no order
    davies_bouldin: dict[int, float]  # by number of classes

    @property
    def labels(self) -> np.ndarray:
        return np.asarray(self.unit_labels[self.winners])


def smallest_class(count: int) -> int:
    """The forest cannot learn a class from fewer stations."""
    return max(2, min(5, count // 6), min(math.ceil(0.05 * count), 30))


def cluster(
    scores: np.ndarray,
    classes: int = 0,
    published: bool = False,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Clustering:
    """`classes` 0 goes by the Davies-Bouldin index. Only the published recipe reads `seed`."""
    som = new_map(scores, map_shape(len(scores)), seed if published else None)
    units = codebook(train(som, scores, progress=progress))
    winners = nearest(scores, units)
    hits = np.bincount(winners, minlength=len(units))
    max_classes = min(int(np.count_nonzero(hits)), len(scores) - 1)
    min_size = smallest_class(len(scores))
    found, indexes = {}, {}
    for count in [classes] if classes else range(2, MAX_CHOSEN[published] + 1):
        progress.check()
        if count > max_classes:
            break
        if published:
            labels = k_means(units, count, seed).labels_
        else:
            labels = _partition(units, hits, count, min_size, max_classes)
        sizes = np.bincount(labels, hits, count)
        if sizes.min() >= (1 if published or classes else min_size):
            scored = (units, labels) if published else (scores, labels[winners])
            found[count], indexes[count] = labels, float(davies_bouldin_score(*scored))
    if not found:
        raise InputError(
            tr(
                "The stations are too few or too alike to form {count} classes. Add stations or "
                "indicators, or set a lower Number of classes.",
                count=classes or 2,
            )
        )
    return Clustering(som, winners, found[_best_count(indexes, published)], indexes)


def _best_count(indexes: dict[int, float], published: bool) -> int:
    """The index nearly always favours two classes, which only part the hills from the lowland."""
    counts = list(indexes)
    if not published and len(counts) > 1 and indexes.get(2, 0) > CLEARLY_TWO:
        counts.remove(2)
    return min(counts, key=indexes.__getitem__)


def _partition(
    units: np.ndarray, hits: np.ndarray, count: int, min_size: int, max_classes: int
) -> np.ndarray:
    """K-means on units weighted by their rows, with `min_size` rows in each class if possible.

    When a few outliers take a class, spare centres are added for them and then left out.
    """
    tried = []
    for centres in range(count, min(count + 2, max_classes) + 1):
        means = k_means(units, centres, 0, STARTS, hits)
        largest = np.argsort(-np.bincount(means.labels_, hits, centres), kind="stable")[:count]
        labels = nearest(units, means.cluster_centers_[largest])
        if np.bincount(labels, hits, count).min() >= min_size:
            return labels
        tried.append(labels)
    return tried[0]


def stability(
    scores: np.ndarray, labels: np.ndarray, published: bool, progress: Progress = SILENT
) -> float:
    """The mean adjusted Rand index with the classes found again without a tenth of the rows."""
    count, agreements = len(np.unique(labels)), []
    for turn in range(min(SUBSAMPLES, 2 + 20_000 // len(scores))):
        kept = np.random.default_rng(turn).permutation(len(scores))[len(scores) // 10 :]
        try:
            again = cluster(scores[kept], count, published, turn, progress)
        except InputError:  # the classes cannot even be formed again
            agreements.append(0.0)
        else:
            agreements.append(adjusted_rand_score(labels[kept], again.labels))
    return float(np.mean(agreements))
