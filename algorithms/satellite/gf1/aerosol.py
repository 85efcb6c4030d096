"""Aerosol optical depth from the darkest targets.

After the dark spectrum fitting of the ACOLITE processor: each band's darkest pixels set an
upper limit to the haze, and the lowest limit is kept.
"""

import numpy as np
from rasterio.windows import Window

from ...progress import Progress
from .atmosphere import MOST_AOT, Atmosphere
from .geometry import angles_at
from .product import Product
from .radiometry import Radiometry
from .terrain import Flat

# What the darkest ground is taken to reflect. Nothing is black: clear water and shade come closest.
DARKEST = np.array([0.01, 0.01, 0.005, 0.002])
SHARE = 0.002  # of the pixels, which may be darker still
RUN = 4  # neighbours averaged, so that noise does not pass for darkness
_ROWS, _RUNS_IN_A_ROW = 192, 1000
_TRIED = np.linspace(0, 1, 9) ** 1.5 * MOST_AOT


def sample_counts(
    product: Product, window: Window, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Counts (n x 4) of runs of valid pixels spread over a window, and their columns and rows."""
    run = min(RUN, window.width)
    starts = np.arange(0, window.width - run + 1, max(run, window.width // _RUNS_IN_A_ROW))
    rows = window.row_off + np.unique(np.linspace(0, window.height - 1, _ROWS).astype(int))
    counts = np.empty((len(rows), window.width, 4), np.uint16)
    for k, row in enumerate(rows):
        progress.step(k / len(rows))
        product.read(row, window.col_off, counts[k : k + 1])
    runs = [counts[:, starts + k] for k in range(run)]
    valid = np.minimum.reduce(runs).all(axis=-1)
    places = np.array(np.meshgrid(window.col_off + starts + (run - 1) / 2, rows))
    return np.mean(runs, axis=0, dtype=np.float32)[valid], places[:, valid]


def aerosol_limits(
    product: Product,
    counts: np.ndarray,
    places: np.ndarray,
    terrain: Flat,
    radiometry: Radiometry,
) -> np.ndarray:
    """The most aerosol that each band's darkest targets allow, at their angles and heights."""
    rank = int(SHARE * len(counts))
    enough = min(len(counts) - 1, 3 * rank)
    darkest = np.unique([np.argpartition(band, enough)[: enough + 1] for band in counts.T])
    columns, rows = places[:, darkest]
    lon, lat = product.rpc.ground(columns, rows, np.mean(terrain.range))
    angles, heights = angles_at(product, lon, lat), terrain.heights(lon, lat)
    atmosphere = Atmosphere(radiometry.camera, angles, radiometry.profiles)
    seen = radiometry.toa(counts[darkest].T, angles.sun)
    expected = np.array([atmosphere.terms(aot, heights).toa(DARKEST[:, None]) for aot in _TRIED])
    # The share of each step in depth that it takes to brighten a dark target to what was seen.
    steps = np.clip((seen - expected[:-1]) / np.maximum(np.diff(expected, axis=0), 1e-9), 0, 1)
    return np.sort(np.tensordot(np.diff(_TRIED), steps, 1), axis=1)[:, rank]
