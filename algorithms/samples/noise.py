"""Smooth random fields."""

import numpy as np
from scipy import fft


def smooth_noise(
    shape: tuple[int, int], size: float, rng: np.random.Generator, roughness: float = 1.5
) -> np.ndarray:
    """A field of mean 0 and deviation 1 with patches about `size` cells wide.

    A lower `roughness` exponent keeps more of the fine detail.
    """
    frequency = np.hypot(fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1]))
    spectrum = fft.rfft2(rng.standard_normal(shape, np.float32))
    field = fft.irfft2(spectrum / (1 + (2 * size * frequency) ** 2) ** roughness, shape)
    return np.asarray((field - field.mean()) / field.std(), np.float32)
