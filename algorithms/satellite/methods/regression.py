"""Fitting radial ELMs to a measured value, as mixed models with a trend, regions and dates.

Much of a match-up's error belongs to its date: the haze, the glint and the crew are the same for
all of that day's samples. Least squares that knows this learns from the differences within a date,
and does not let one busy campaign outvote the others.
"""

from dataclasses import dataclass

import numpy as np

from ...learning.folds import Fold
from ...progress import Progress
from .fitting import MIN_GAIN, floor_and_offset, standard_features
from .network import logarithms
from .radial import RadialNetwork, distances
from .regions import RegionalBias

# The prior variances of the three parts, beside which the ridge is that of a sample's own error.
CURVES, TREND, REGIONS = 0.4, 0.2, 0.1
DATES = 0.2  # the variance of a date's error, as a share of a sample's own
RIDGES = (5.0, 1.5, 0.5, 0.15, 0.05, 0.01, 1e-3)
USUAL_RIDGE = 0.15
OFFSET = 0.5  # of the bands' common median


@dataclass(frozen=True)
class Regression:
    """The mean of the members."""

    network: RadialNetwork
    regions: RegionalBias
    ridge: float


def fit_regression(
    X: np.ndarray,
    y: np.ndarray,
    dates: np.ndarray,
    places: np.ndarray | None,
    folds: list[Fold],
    count: int,
    size: int,
    ridge: float | None,
    rng: np.random.RandomState,
    progress: Progress,
) -> Regression:
    """`dates` are codes from 0. Without a `ridge`, the folds choose it for the first member."""
    floor, offset = floor_and_offset(X, OFFSET)
    inputs = logarithms(X, floor, offset)
    features = standard_features(inputs)
    # Distances on these axes are the root mean square over all the logarithms and ratios.
    scaling = np.linalg.qr(features / len(features) ** 0.5, mode="r").T
    points = inputs @ scaling
    middle = points.mean(0)
    regions = RegionalBias.around(places)
    regional = np.empty((len(X), 0))
    if regions and places is not None:
        # Samples without a place are one more region, or they would speak for all other waters.
        regional = REGIONS**0.5 * np.c_[regions.features(places), np.isnan(places[:, 0])]
    trend = TREND**0.5 * (points - middle)
    networks, biases = [], []
    for _ in range(count):
        progress.check()
        centres = _draw_centres(points, size, rng)
        mixing = _mixing(centres)
        curves = distances(points, centres) @ mixing
        design = np.column_stack([np.ones(len(X)), curves, trend, regional, y])
        rows = _without_date_errors(design, dates)
        if ridge is None:
            ridge = _choose_ridge(design, rows, folds)
        ends = np.cumsum([1, curves.shape[1], trend.shape[1]])
        level, outputs, slopes, bias = np.split(_solve(rows.T @ rows, ridge), ends)
        slopes = TREND**0.5 * slopes
        networks.append(
            RadialNetwork(
                floor, offset, scaling, centres, mixing @ outputs, slopes, level - middle @ slopes
            )
        )
        biases.append(REGIONS**0.5 * bias[: len(regions)])
    regions = regions.with_weights(np.mean(biases, axis=0))
    return Regression(RadialNetwork.mean_of(networks), regions, ridge or 0.0)


def _draw_centres(points: np.ndarray, size: int, rng: np.random.RandomState) -> np.ndarray:
    """Samples, each the likelier the further it is from those drawn: rare water gets units too."""
    drawn = [rng.randint(len(points))]
    gaps = np.full(len(points), np.inf)
    for chance in rng.random_sample(size - 1):
        gaps = np.minimum(gaps, distances(points[drawn[-1:]], points)[0])
        if not gaps.any():
            break
        ends = gaps.cumsum()
        drawn.append(int(np.searchsorted(ends, chance * ends[-1], "right")))
    return np.asarray(points[drawn])


def _mixing(centres: np.ndarray) -> np.ndarray:
    """Units x columns, on which ridge regression is kriging with a linear variogram.

    Each column adds up to zero, so the units level off far from the samples.
    """
    centring = np.eye(len(centres)) - 1 / len(centres)
    variances, columns = np.linalg.eigh(-centring @ distances(centres, centres) @ centring)
    kept = variances > 1e-6
    return np.asarray(columns[:, kept] * (CURVES / variances[kept]) ** 0.5)


def _without_date_errors(rows: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Each row less a share of its date's mean, which leaves the errors independent."""
    counts = np.bincount(dates)
    sums = np.add.reduceat(rows[np.argsort(dates, kind="stable")], np.cumsum(counts) - counts)
    shares = 1 - (1 + DATES * counts) ** -0.5
    return np.asarray(rows - (sums * (shares / counts)[:, None])[dates])


def _solve(products: np.ndarray, ridge: float) -> np.ndarray:
    """From the products of a design's columns, of which the first is 1 and the last the target."""
    penalty = np.r_[0, np.full(len(products) - 2, ridge)] + 1e-10
    return np.linalg.solve(products[:-1, :-1] + np.diag(penalty), products[:-1, -1])


def _choose_ridge(design: np.ndarray, rows: np.ndarray, folds: list[Fold]) -> float:
    """`rows` is the design without its dates' errors."""
    if not folds:
        return USUAL_RIDGE
    total, errors = rows.T @ rows, np.zeros(len(RIDGES))
    for _, test in folds:
        products = total - rows[test].T @ rows[test]
        solutions = np.column_stack([_solve(products, ridge) for ridge in RIDGES])
        errors += ((design[test, :-1] @ solutions - design[test, -1:]) ** 2).sum(0)
    errors[RIDGES.index(USUAL_RIDGE)] *= 1 - MIN_GAIN
    return RIDGES[int(errors.argmin())]
