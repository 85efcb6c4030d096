"""A ridge regression, with the errors that it makes on folds that it has not seen."""

from dataclasses import dataclass

import numpy as np

PENALTY = 40.0


@dataclass(frozen=True)
class RidgeFit:
    coefficients: np.ndarray
    bias: float
    errors: np.ndarray  # of each case, by the fit without its fold


def fit_ridges(
    rows: np.ndarray, outcomes: np.ndarray, folds: np.ndarray, weightings: list[np.ndarray]
) -> list[RidgeFit]:
    """One for each weighting of the columns: the lower a weight, the more its column is shrunk.

    The rows are summed once for all of these fits, which scikit-learn would do for each.
    """
    rows = np.c_[rows, np.ones(len(rows))]
    parts = [folds == fold for fold in np.unique(folds)]
    grams = np.array([rows[part].T @ rows[part] for part in parts])
    moments = np.array([outcomes[part] @ rows[part] for part in parts])
    grams, moments = (np.r_[each.sum(0) - each, each.sum(0)[None]] for each in (grams, moments))
    fits = []
    for weights in weightings:
        scale, penalties = np.r_[weights, 1], np.diag([*[PENALTY] * len(weights), 1e-6])
        solved = np.linalg.solve(
            grams * np.outer(scale, scale) + penalties, (moments * scale)[..., None]
        )
        *partial, whole = solved[..., 0] * scale
        held_out = np.select(parts, [rows @ each for each in partial])
        fits.append(RidgeFit(whole[:-1], whole[-1], outcomes - held_out))
    return fits
