"""Intervals and chances from the errors that a model made on held-out blocks."""

import numpy as np
from scipy.special import ndtri

COVERAGE = 0.8
STANDARD_ERRORS = float(ndtri((1 + COVERAGE) / 2))  # on either side, for that coverage


def half_width(errors: np.ndarray) -> float:
    """The size that a new error stays under 80% of the time, however few errors are known.

    The kth smallest of n covers k / (n + 1). Rounding k up, as conformal prediction does, would
    cover too much on a small survey, so the quantile lies between two ranks.
    """
    return float(np.quantile(abs(errors), COVERAGE, method="weibull"))


def held_out_half_widths(errors: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """For each case, from the other blocks' errors alone, so that coverage can be measured."""
    widths = {block: half_width(errors[blocks != block]) for block in np.unique(blocks)}
    return np.array([widths[block] for block in blocks])


def chance_above(gaps: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The chance of an error above each gap. As in the interval, either sign is as likely."""
    both = np.sort(np.r_[errors, -errors])
    return np.asarray((len(both) - np.searchsorted(both, gaps, "right") + 0.5) / (len(both) + 1))
