"""The rounding of Chinese monitoring reports (GB/T 8170-2008, 环办监测函〔2020〕82号)."""

import numpy as np


def rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    """Half to even, keeping one significant digit where the result would otherwise be zero."""
    result = _half_even(values, np.float64(decimals))
    if (vanished := (result == 0) & (values > 1e-12)).any():
        small = values[vanished]
        result[vanished] = _half_even(small, -np.floor(np.log10(small)))
    return result


def _half_even(values: np.ndarray, decimals: np.ndarray | np.float64) -> np.ndarray:
    scale = 10.0**decimals
    # A decimal half is seldom a binary one, so the noise of the arithmetic goes first.
    return np.asarray(np.rint(np.round(values * scale, 7)) / scale)
