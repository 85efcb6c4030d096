"""Gaussian-process regression on standardised features: smooth where trees make steps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist, pdist

# The variances of the noise, of a linear trend and of what neighbours have in common, beside 1 for
# the smooth part. They are fixed, since a few dozen stations cannot estimate them.
NOISE, TREND, REGIONAL = 0.4, 0.3, 0.4
MAX_SCORE = 4  # standard deviations; the trend is not carried further
MAX_ROWS = 2500  # the time grows with their cube
ROWS_PER_BLOCK = 1024


def covariance(
    rows: np.ndarray, others: np.ndarray, relevance: np.ndarray | None = None
) -> np.ndarray:
    """The prior covariance that their features give each of `rows` with each of `others`.

    The features count in proportion to their `relevance`, or else equally.
    """
    rows, others = _scaled(rows, relevance), _scaled(others, relevance)
    return _matern(cdist(rows, others)) + TREND * rows @ others.T


def _scaled(rows: np.ndarray, relevance: np.ndarray | None = None) -> np.ndarray:
    shares = 1 / rows.shape[1] if relevance is None else relevance / relevance.sum()
    return np.asarray(np.clip(rows, -MAX_SCORE, MAX_SCORE) * np.sqrt(shares))


def _matern(distances: np.ndarray) -> np.ndarray:
    """Of order 3/2."""
    return np.asarray((1 + distances) * np.exp(-distances))


def regional_covariance(places: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """What nearness adds to the covariance; nothing where a place is unknown."""
    return np.asarray(REGIONAL * np.nan_to_num(np.exp(-cdist(places, others) / reach)))


def subsample(count: int, limit: int = MAX_ROWS) -> np.ndarray:
    """All of `count` rows, or a fixed random `limit` of them."""
    return np.sort(np.random.default_rng(0).permutation(count)[:limit])


@dataclass(frozen=True)
class KernelRegression:
    """A fitted process as plain arrays, which a model file can hold.

    Besides the features it follows the places, as in regression kriging: what the features leave
    unexplained fades with distance. Places are rows of coordinates, and NaN where unknown.
    """

    rows: np.ndarray
    places: np.ndarray  # of those rows; without columns if they are not all known
    reach: float  # the median distance between them
    weights: np.ndarray  # rows x outputs
    intercept: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, places: np.ndarray, targets: np.ndarray) -> "KernelRegression":
        from sklearn.kernel_ridge import KernelRidge  # slow to import, and not needed to predict

        used, mean = subsample(len(rows)), targets.mean(0)
        rows, places = rows[used], places[used]
        reach = float(np.median(pdist(places))) if len(used) > 1 else 0.0
        if not reach > 0:
            places, reach = places[:, :0], 1.0
        prior = cls(rows, places, reach, np.empty(0), mean)
        ridge = KernelRidge(alpha=NOISE, kernel="precomputed")
        ridge.fit(prior._covariance(rows, places), targets[used] - mean)
        return replace(prior, weights=ridge.dual_coef_)

    def predict(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(rows), len(self.intercept)))
        for start in range(0, len(rows), ROWS_PER_BLOCK):
            block = slice(start, start + ROWS_PER_BLOCK)
            outputs[block] = self._covariance(rows[block], places[block]) @ self.weights
        return np.asarray(outputs + self.intercept)

    def left_out(self, rows: np.ndarray, places: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """For what it was fitted on, each row's estimate without that row, in closed form."""
        estimates, used = self.predict(rows, places), subsample(len(rows))
        precisions = np.linalg.inv(self._among()).diagonal()
        estimates[used] = targets[used] - self.weights / precisions[:, None]
        return estimates

    def shift_errors(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The standard error of each output's change, as a row's features change in one place.

        It is large where no training rows differ in that way, even if each end is like some. The
        prior is scaled to each output by maximum likelihood.
        """
        factor, steps = cholesky(self._among(), lower=True), _scaled(after) - _scaled(before)
        lengths = np.linalg.norm(steps, axis=1)
        variances = 2 * (1 - _matern(lengths)) + TREND * lengths**2
        for start in range(0, len(steps), ROWS_PER_BLOCK):
            block = slice(start, start + ROWS_PER_BLOCK)
            across = covariance(self.rows, after[block]) - covariance(self.rows, before[block])
            variances[block] -= (solve_triangular(factor, across, lower=True) ** 2).sum(0)
        scales = ((factor.T @ self.weights) ** 2).mean(0)
        return np.sqrt(np.outer(variances.clip(0), scales))

    def _among(self) -> np.ndarray:
        """The covariance of the training rows' measurements."""
        return self._covariance(self.rows, self.places) + NOISE * np.eye(len(self.rows))

    def _covariance(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        total = covariance(rows, self.rows)
        if self.places.size:
            total += regional_covariance(places, self.places, self.reach)
        return total
