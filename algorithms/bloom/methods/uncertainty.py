"""How far outcomes fall from forecasts. Probabilities and ranges both come from this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, stdtr

QUANTILES = 50
BANDWIDTH = 0.15  # of the kernel that smooths the errors, in their standard deviations
GROWTH_PENALTY = 100  # in cases
# A record has not shown its worst error yet, so this share follows Student's t, with heavy tails.
SURPRISES, DEGREES_OF_FREEDOM = 0.05, 3


@dataclass(frozen=True)
class Uncertainty:
    """An outcome is its forecast plus an error, whose spread changes with the forecast."""

    errors: np.ndarray  # evenly spaced quantiles, at a spread of 1
    growth: float  # of the spread's logarithm with the forecast
    bounds: np.ndarray  # beyond these forecasts the spread changes no more

    @classmethod
    def of(cls, forecasts: np.ndarray, errors: np.ndarray) -> "Uncertainty":
        bounds, unit = np.quantile(forecasts, [0.01, 0.99]), max(forecasts.std(), 1e-6)
        held = forecasts.clip(*bounds)
        scores, sizes = (held - held.mean()) / unit, abs(errors) + 1e-6

        def deviance(slope: float) -> float:
            """Of a gamma regression of the sizes on the scores, at its best intercept."""
            misfit = len(sizes) * np.log(np.mean(sizes * np.exp(-slope * scores)))
            return float(misfit + GROWTH_PENALTY * slope**2 / 2)

        growth = float(minimize_scalar(deviance, bounds=(-2, 2)).x / unit)
        shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
        return cls(np.quantile(errors / np.exp(growth * held), shares), growth, bounds)

    def chance_of(self, outcome: float, forecasts: np.ndarray) -> np.ndarray:
        """The probability of reaching an outcome."""
        needed = (outcome - forecasts) / self._spread(forecasts)
        return np.asarray(1 - np.interp(needed, *self._distribution))

    def quantile(self, share: float, forecasts: np.ndarray) -> np.ndarray:
        errors, shares = self._distribution
        return np.asarray(forecasts + self._spread(forecasts) * np.interp(share, shares, errors))

    def _spread(self, forecasts: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(self.growth * forecasts.clip(*self.bounds)))

    @cached_property
    def _distribution(self) -> tuple[np.ndarray, np.ndarray]:
        """A fine grid of errors, and the share of errors below each."""
        centre, spread = self.errors.mean(), max(self.errors.std(), 1e-6)
        grid = np.sinh(np.linspace(-5, 5, 400))  # in standard deviations, finest in the middle
        seen = ndtr((grid[:, None] - (self.errors - centre) / spread) / BANDWIDTH).mean(1)
        shares = (1 - SURPRISES) * seen + SURPRISES * stdtr(DEGREES_OF_FREEDOM, grid)
        return centre + spread * grid, shares
