"""Scenes as pictures."""

import numpy as np

from .sensors.layout import SURFACE

TRUE_COLOUR, FALSE_COLOUR = (3, 2, 1), (4, 3, 2)  # the bands shown as red, green and blue


def valid_pixels(bands: np.ndarray) -> np.ndarray:
    """Bands x pixels; one pixel of zeros if there are none."""
    valid = bands.reshape(len(bands), -1).compress(np.isfinite(bands).all(axis=0).ravel(), axis=1)
    return valid if valid.size else np.zeros((len(bands), 1))


def stretch(bands: np.ndarray, shown: tuple[int, ...], level: str) -> list[tuple[float, float]]:
    """Limits that show these bands, counted from 1, in their true balance despite cloud."""
    values = valid_pixels(bands[np.subtract(shown, 1)])
    lows = np.percentile(values, 0.5, axis=1)
    if level == SURFACE:
        lows[:] = min(lows.min(), 0.01)
    above = (values - lows[:, None]).max(axis=0)
    span = max(min(1.15 * np.percentile(above, 98), 4 * np.percentile(above, 25)), 0.06)
    return [(float(low), float(low + span)) for low in lows]


def picture(bands: np.ndarray, shown: tuple[int, ...], level: str) -> np.ndarray:
    """Rows x columns x 3 bytes, white where there is no data."""
    low, high = np.transpose(stretch(bands, shown, level))
    values = np.moveaxis(bands[np.subtract(shown, 1)], 0, -1)
    shades = np.nan_to_num(np.clip((values - low) / (high - low), 0, 1) ** 0.8, nan=1)
    return np.asarray(255 * shades, np.uint8)
