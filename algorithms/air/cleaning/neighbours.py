"""Estimates of missing values from the k nearest neighbours among the rows of the same station."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..series.clock import DAY, HOUR

MAX_FEATURES = 9  # a KD-tree is no faster than a scan in many more dimensions
PROBES = 1500  # measured values that are estimated as a test, to weigh the corrections
MAX_DONORS = 30_000  # of plain neighbours, where the recommended method turns to them
REACHES = 4.0 ** np.arange(6)  # distances to the edges, in steps, at which the probes are tested
MAX_INTERPOLATED = 6 * HOUR  # of a gap in which nothing else was measured


@dataclass(frozen=True)
class ScaledSeries:
    """A station's rows as z-scores. A direction takes two columns: its sine and cosine."""

    scores: np.ndarray  # columns x rows, NaN where not measured
    owners: np.ndarray  # the variable of each column
    seconds: np.ndarray
    step: int
    correlations: np.ndarray

    @classmethod
    def of(
        cls, scores: np.ndarray, owners: np.ndarray, seconds: np.ndarray, step: int
    ) -> "ScaledSeries":
        found, filled = (~np.isnan(scores)).astype(float), np.nan_to_num(scores)
        products = filled @ filled.T / np.maximum(found @ found.T, 1)
        # Correlations over different rows need not agree with one another.
        sizes, axes = np.linalg.eigh(products)
        return cls(scores, owners, seconds, step, (axes * np.maximum(sizes, 1e-4)) @ axes.T)

    def others(self, column: int) -> np.ndarray:
        return np.flatnonzero(self.owners != self.owners[column])


def gap_widths(series: ScaledSeries, column: int, rows: np.ndarray) -> np.ndarray:
    """The seconds without a reading around each of these rows."""
    seconds, step = series.seconds, series.step
    times = np.r_[seconds[0] - step, seconds[~np.isnan(series.scores[column])], seconds[-1] + step]
    return np.asarray(np.diff(times)[np.searchsorted(times, seconds[rows]) - 1] - step)


def published_estimates(series: ScaledSeries, column: int, rows: np.ndarray, k: int) -> np.ndarray:
    """The distance-weighted mean of the k nearest rows, in the other variables that a row has."""
    donors = np.flatnonzero(~np.isnan(series.scores[column]))
    return _knn(series.scores[series.others(column)], series.scores[column], donors, rows, k)


def _knn(
    features: np.ndarray, target: np.ndarray, donors: np.ndarray, rows: np.ndarray, k: int
) -> np.ndarray:
    estimates = np.full(len(rows), np.nan)
    donor_values, row_values = features[:, donors], features[:, rows]
    has = ~np.isnan(donor_values)
    patterns, groups = np.unique(~np.isnan(row_values).T, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        fitting, members = has[pattern].all(axis=0), np.flatnonzero(groups == number)
        if pattern.any() and fitting.any():
            points, ranks = donor_values[pattern][:, fitting].T, _ranks(k, fitting.sum())
            # For a few rows, one scan is quicker than a tree.
            tree = _tree(points, len(points) if len(members) < 20 else 32)
            found = tree.query(row_values[pattern][:, members].T, ranks)
            estimates[members] = _weighted(found, target[donors[fitting]])
    return estimates


def recommended_estimates(
    series: ScaledSeries, column: int, rows: np.ndarray, k: int
) -> np.ndarray:
    """The same idea with three additions.

    Variables are weighted by their correlation ratio with the one to repair. The neighbours correct
    a linear estimate, which lets them differ a little from the row. And the estimate is drawn
    towards the readings on either side of the gap, as far as that helps on trial gaps.
    """
    target = series.scores[column]
    donors = np.flatnonzero(~np.isnan(target))
    probes = donors[np.linspace(0, len(donors) - 1, min(PROBES, len(donors))).astype(int)]
    others = series.others(column)
    sample = donors[:: max(1, len(donors) // 10_000)]
    ratios = np.array(
        [_correlation_ratio(series.scores[c, sample], target[sample]) for c in others]
    )
    best = np.argsort(-ratios, kind="stable")[:MAX_FEATURES]
    others, features = others[best], series.scores[others[best]]
    linear = _linear(series.correlations, features, others, column)
    linear_errors = target - linear

    angle = 2 * np.pi * (series.seconds % DAY) / DAY
    daily = _correlation_ratio(angle[sample], linear_errors[sample])
    weights = [
        0.1 * _correlation_ratio(feature[sample], target[sample])
        + _correlation_ratio(feature[sample], linear_errors[sample])
        for feature in features
    ]
    points = np.column_stack(
        [
            0.3 * linear,
            *(np.nan_to_num(f) * (0.03 + w) for f, w in zip(features, weights, strict=True)),
            *((0.01 + daily) * wave(angle) for wave in (np.sin, np.cos)),
        ]
    )
    tree, ranks = _tree(points[donors]), _ranks(k, len(donors) - 1)
    # Neighbours that are nearly the nearest serve as well, and are found many times sooner.
    estimated = linear[rows] + _weighted(
        tree.query(points[rows], ranks, eps=2), linear_errors[donors]
    )
    probed = linear[probes] + _weighted(
        tree.query(points[probes], ranks + 1, eps=2), linear_errors[donors]
    )

    share = _knn_share(features, target, donors, probes[::5], probed[::5])
    if share:
        for wanted, estimate in ((rows, estimated), (probes, probed)):
            plain = _knn(features, target, _thinned(donors, wanted, MAX_DONORS), wanted, 5)
            estimate += share * np.nan_to_num(plain - estimate)

    edges = _Edges(series.seconds, donors, target, linear)
    by_reach = np.array(
        [edges.weights_of(probes, probed, reach * series.step) for reach in REACHES]
    )
    terms, reach = edges.terms(rows, estimated, 0)
    position = np.log(np.maximum(reach / series.step, 1))
    ladder = np.log(np.append(REACHES, 4 * REACHES[-1]))
    shares = [np.interp(position, ladder, np.append(share, 0)) for share in by_reach.T]
    estimates = (estimated + (terms * shares).sum(axis=0)).clip(
        np.nanmin(target), np.nanmax(target)
    )
    unsupported = np.isnan(features[:, rows]).all(axis=0) & (
        gap_widths(series, column, rows) > MAX_INTERPOLATED
    )
    return np.where(unsupported, np.nan, estimates)


def _knn_share(
    features: np.ndarray,
    target: np.ndarray,
    donors: np.ndarray,
    probes: np.ndarray,
    probed: np.ndarray,
) -> float:
    """How far to move towards plain neighbours, which win where variables are strongly related."""
    if len(donors) < 2 * PROBES:
        return 0.0
    plain = _knn(features, target, _thinned(donors, probes, MAX_DONORS // 5), probes, 5)
    step, residuals = np.nan_to_num(plain - probed), target[probes] - probed
    share = float(np.clip(step @ residuals / (step @ step + 1e-12), 0, 1))
    remaining = np.sum((residuals - share * step) ** 2)
    return share if remaining < 0.85 * (residuals @ residuals) else 0.0


@dataclass(frozen=True)
class _Edges:
    """The readings before and after a gap."""

    seconds: np.ndarray
    donors: np.ndarray
    target: np.ndarray
    linear: np.ndarray

    def around(self, rows: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The nearest readings at least `reach` away, and how far: endless where there is none."""
        times, at = self.seconds[self.donors], self.seconds[rows]
        places = np.array(
            [np.searchsorted(times, at - reach, "right") - 1, np.searchsorted(times, at + reach)]
        )
        inside = places.clip(0, len(times) - 1)
        distances = np.where(places == inside, np.abs(times[inside] - at) + 1e-6, 1e12)
        return self.donors[inside], distances

    def terms(
        self, rows: np.ndarray, estimated: np.ndarray, reach: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Two corrections to `estimated`, and the harmonic mean of the distances to the edges.

        The first leads to a straight line across the gap. The second adds back what the other
        variables say happened meanwhile.
        """
        sides, distances = self.around(rows, reach)
        weights = distances[::-1] / distances.sum(axis=0)
        line, expected = ((part[sides] * weights).sum(0) for part in (self.target, self.linear))
        corrections = np.array([line - estimated, self.linear[rows] - expected])
        return corrections, 2 / (1 / distances).sum(0)

    def weights_of(self, probes: np.ndarray, probed: np.ndarray, reach: float) -> np.ndarray:
        """How much of each correction to take, were the probes that far inside gaps."""
        terms, distance = self.terms(probes, probed, reach)
        terms = terms * (distance < 1e9)
        residuals = self.target[probes] - probed
        penalty = 1e-9 + 5 * np.mean(residuals**2)
        return np.linalg.solve(terms @ terms.T + penalty * np.eye(2), terms @ residuals).clip(0, 1)


def _linear(
    correlations: np.ndarray, features: np.ndarray, others: np.ndarray, column: int
) -> np.ndarray:
    """The least-squares estimate of every row from whichever features it has."""
    bits = 1 << np.arange(len(others))
    codes = bits @ ~np.isnan(features)
    occurring = np.flatnonzero(np.bincount(codes))
    has = (occurring[:, None] & bits) > 0
    matrices = correlations[np.ix_(others, others)] * (has[:, :, None] & has[:, None, :])
    matrices += (1e-3 + 1 / features.shape[1]) * np.eye(len(others))
    slopes = np.zeros((len(others), occurring[-1] + 1))
    wanted = (correlations[others, column] * has)[:, :, None]
    slopes[:, occurring] = np.linalg.solve(matrices, wanted)[:, :, 0].T
    return np.asarray((slopes[:, codes] * np.nan_to_num(features)).sum(axis=0))


def _correlation_ratio(feature: np.ndarray, target: np.ndarray) -> float:
    """The correlation ratio over ten classes of the feature, which also sees curved relations."""
    found = ~np.isnan(feature)
    if found.sum() < 20:
        return 0.0
    ordered = target[found][np.argsort(feature[found])]
    means = ordered[: len(ordered) // 10 * 10].reshape(10, -1).mean(axis=1)
    return float(np.sqrt(means.var() / (ordered.var() + 1e-12) * found.mean()))


def _thinned(donors: np.ndarray, rows: np.ndarray, limit: int) -> np.ndarray:
    """At most so many donors, and none of the rows themselves."""
    return np.asarray(donors[~np.isin(donors, rows)][:: len(donors) // limit + 1])


def _tree(points: np.ndarray, leaf: int = 32) -> KDTree:
    return KDTree(points, leafsize=leaf, compact_nodes=False, balanced_tree=False)


def _ranks(k: int, available: int) -> np.ndarray:
    return np.arange(1, min(k, available) + 1)


def _weighted(found: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> np.ndarray:
    distances, nearest = found
    weights = 1 / (distances + 1e-12)
    return np.asarray((weights * values[nearest]).sum(axis=1) / weights.sum(axis=1))
