"""What a cell is, by its own four bands."""

import numpy as np

from ..sensors.layout import TOA
from .cover import CLEAR, CLOUD, FLAGGED, LAND, NODATA

# What a clear sky adds to dark ground, so that one set of thresholds serves both levels.
CLEAR_SKY = np.array([0.065, 0.035, 0.02, 0.015], np.float32)


def as_surface(bands: np.ndarray, level: str) -> np.ndarray:
    """Blue, green, red and near infrared, roughly as at the surface."""
    return bands[:4] - CLEAR_SKY[:, None, None] if level == TOA else bands[:4]


def spectral_cover(surface: np.ndarray) -> np.ndarray:
    """CLEAR is open water, and FLAGGED is scum or vegetation."""
    blue, green, red, nir = surface
    visible = np.maximum(green, red)
    cover = np.full(blue.shape, LAND, np.uint8)
    # Woods are darker in green than thick scum, and brighter in infrared than thin scum.
    cover[(green > red) & ((green >= 0.06) | (nir < 0.15))] = FLAGGED
    cover[(nir < 0.05) | ((nir < visible) & (nir < 0.25))] = CLEAR
    # Cloud is white. Muddy water can be as bright, but not in blue.
    cover[(blue > 0.11) & (nir > 0.1) & (blue > 0.8 * visible)] = CLOUD
    is_bright = blue > 0.25
    if is_bright.any():
        cover[is_bright & ~is_sunlit_green(surface)] = CLOUD
    cover[np.isnan(blue)] = NODATA
    return cover


def is_sunlit_green(surface: np.ndarray) -> np.ndarray:
    """Scum or leaves in plain view: cloud would whiten their green, and shadow would dim it."""
    blue, green, red, nir = surface
    is_green = (red < 0.85 * green) & (blue < 0.75 * green)
    return np.asarray(is_green & (green >= 0.035) & (nir > red))
