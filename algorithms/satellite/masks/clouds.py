"""Cloud, its rim and its shadow, from four bands.

Thick cloud is white. Its rim is what joins it and is hazier than the scene's clear ground, by the
haze-optimised transform of Zhang, Guindon and Cihlar (2002). Shadow is ground darker than its
surroundings that lies where the clouds' outlines fall. How far that is depends on their height, so
the offset is found by sliding the clouds over the dark patches.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..gf1.sun import sun_position
from ..scene import Scene
from .cover import CLOUD, NODATA, SHADOW
from .growing import SQUARE, grown, swept
from .spectra import is_sunlit_green, spectral_cover

THICK = 0.16  # the least blue and near infrared of a cloud's core
MIN_CORE = 100  # metres across, which leaves out most roofs, ships and bridges
HAZE = 0.013  # above clear ground, in blue less half the red
RIM, MAX_RIM_CELLS = 1200, 60  # metres over which haze is followed from a core
MAX_BUFFERED = 75  # metres: scenes of finer cells get one more cell around cloud and shadow
DARK = 0.7  # of the surroundings' brightness, the sum of green, red and near infrared
MIN_DIMMING = 0.02  # of that sum, since dark water varies by more than a quarter on its own
MAX_OFFSET = 10_000  # metres from a cloud to its shadow
MIN_MATCH = 0.1  # how much more of the ground is dark under the clouds' outlines than beside them
# Clouds of many heights fit poorly at any one offset. Less will do where the sun gives its side.
MIN_SUN_MATCH = 0.02
MAX_MATCHED_SIDE = 600  # cells
VIEW_SPREAD = 12  # degrees by which the view may differ from what the scene states
BLOCK = 8  # cells along the blocks in which the surroundings are averaged


@dataclass(frozen=True)
class Bearing:
    """Where the sun and the view allow a shadow to lie, seen from its cloud."""

    down: float  # a direction in rows and columns
    right: float
    tolerance: float  # radians to either side

    @classmethod
    def of(cls, scene: Scene) -> "Bearing | None":
        """None if the time is unknown, or a slanted view can displace a cloud past its shadow."""
        if scene.layout.time is None:
            return None
        zenith, azimuth = np.radians(sun_position(scene.layout.time, *scene.centre))
        view = math.radians(scene.layout.view_zenith + VIEW_SPREAD)
        if not view < zenith < math.pi / 2:
            return None
        to_cells, east, north = ~scene.grid.transform, -math.sin(azimuth), -math.cos(azimuth)
        tolerance = math.asin(math.tan(view) / math.tan(zenith)) + math.radians(15)
        down, right = to_cells.d * east + to_cells.e * north, to_cells.a * east + to_cells.b * north
        return cls(down, right, tolerance)

    def allows(self, down: np.ndarray, right: np.ndarray) -> np.ndarray:
        turn = np.arctan2(down, right) - math.atan2(self.down, self.right)
        return np.asarray(np.cos(turn) >= math.cos(self.tolerance))


def find_clouds(
    surface: np.ndarray, cell: float, step: int = 1, bearing: Bearing | None = None
) -> np.ndarray:
    """CLOUD, SHADOW or 0 for bands that hold every `step`th cell, so many metres apart."""
    codes = np.zeros(surface.shape[1:], np.uint8)
    radius = min(round(MIN_CORE / cell), 9) // 2
    cores = (surface[0] > THICK) & (surface[3] > THICK)
    cores[cores] = spectral_cover(surface[:, cores]) == CLOUD
    cores = grown(~grown(~cores, radius), radius)
    if not cores.any():
        return codes
    cover = spectral_cover(surface)
    white, valid = cover == CLOUD, cover != NODATA
    blue, green, red, nir = np.nan_to_num(surface)
    # Water and land are each compared with their own kind.
    wet, plain = nir < np.maximum(green, red), is_sunlit_green(surface)
    haze, hazy = blue - red / 2, white.copy()
    for kind in (wet, ~wet):
        sample = haze[kind & valid & ~white][::7]
        if len(sample):
            hazy |= kind & valid & (haze > np.percentile(sample, 40) + HAZE)
    reach = int(np.clip(RIM / cell, 1, MAX_RIM_CELLS))
    buffer = int(cell / step < MAX_BUFFERED)
    cloud = grown(ndimage.binary_dilation(cores, SQUARE, reach, hazy & ~plain), buffer)

    ground = _Ground(green + red + nir, wet, valid & ~cloud & ~white)
    # Shaded leaves can stay as green as scum. They are not hidden, but show where shadows fall.
    dark = ground.darker_than(ground.clear)
    offset = _shadow_offset(cores, dark, ground.clear, MAX_OFFSET / cell, bearing)
    if offset is not None:
        behind = swept(grown(cloud, 2), 2 * offset)  # clouds of up to twice the usual height
        behind &= ~plain
        for _ in range(2):  # a large shadow dims its own surroundings
            dark = ground.darker_than(ground.clear & ~grown(dark & behind, 1))
        codes[grown(dark & behind, buffer)] = SHADOW
    codes[cloud] = CLOUD
    return codes


class _Ground:
    def __init__(self, brightness: np.ndarray, wet: np.ndarray, clear: np.ndarray) -> None:
        self.clear, self._brightness, self._wet = clear, brightness, wet
        # Mixed cells along a shore are darker than the land, and brighter than the water.
        self._open_water = wet & ~grown(~wet, 1)
        self._may_be_shadow = clear & (wet | ~grown(self._open_water, 2))

    def darker_than(self, reference: np.ndarray) -> np.ndarray:
        """The clear cells that are much darker than the reference cells of their kind nearby."""
        water = _local_mean(self._brightness, reference & self._open_water)
        land = _local_mean(self._brightness, reference & ~self._wet)
        around = np.where(self._wet, water, land)
        limit = np.minimum(DARK * around, around - MIN_DIMMING)
        return np.asarray(self._may_be_shadow & (self._brightness < limit))


def _local_mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Of some cells, within 7 blocks; where those are few, within 29, and then the whole's."""
    sums, counts = _block_means(values * among, BLOCK), _block_means(among, BLOCK)
    mean = np.full(sums.shape, sums.sum() / max(counts.sum(), 1e-9), np.float32)
    for size in (29, 7):
        total, share = (ndimage.uniform_filter(a, size, mode="constant") for a in (sums, counts))
        mean = (total + 0.05 * mean) / (share + 0.05)
    return mean.repeat(BLOCK, 0).repeat(BLOCK, 1)[: values.shape[0], : values.shape[1]]


def _block_means(values: np.ndarray, side: int) -> np.ndarray:
    for _ in range(2):  # down the columns, and then along the rows
        sums = values[::side].astype(np.float32)
        for k in range(1, side):
            sums[: len(values[k::side])] += values[k::side]
        values = sums.T
    return values / np.float32(side**2)


def _shadow_offset(
    cores: np.ndarray, dark: np.ndarray, clear: np.ndarray, reach: float, bearing: Bearing | None
) -> np.ndarray | None:
    """The rows and columns by which the clouds' outlines best cover the dark ground, if any."""
    side = math.ceil(max(cores.shape) / MAX_MATCHED_SIDE)
    outlines = _block_means(cores, side)
    beside = _block_means(grown(cores, 4 * side) & ~grown(cores, side), side)
    reach = min(max(math.ceil(reach / side), 3), max(outlines.shape))
    shape = [fft.next_fast_len(length + reach, True) for length in outlines.shape]
    shifts = np.arange(-reach, reach + 1)
    spectra = [fft.rfft2(_block_means(cells, side), shape) for cells in (dark, clear)]

    def under(template: np.ndarray) -> list[np.ndarray]:
        """For each shift, the dark and the clear ground under a template."""
        flipped = np.conj(fft.rfft2(template, shape))
        sums = (fft.irfft2(spectrum * flipped, shape) for spectrum in spectra)
        return [s.take(shifts, 0, mode="wrap").take(shifts, 1, mode="wrap").clip(0) for s in sums]

    (dark_in, seen_in), (dark_out, seen_out) = under(outlines), under(beside)
    usual, few = dark.sum() / max(clear.sum(), 1), 0.05 * seen_in.max() + 1
    # A shadow fills the outline and ends with it. A dark lake or wood goes on.
    expected = (usual + (dark_out + few * usual) / (seen_out + few)) / 2
    match = (dark_in - expected * seen_in) / (seen_in + few)
    evidence = match * np.sqrt(seen_in + few)
    down, right = np.meshgrid(shifts, shifts, indexing="ij")
    evidence[(abs(down) >= outlines.shape[0]) | (abs(right) >= outlines.shape[1])] = -np.inf
    if bearing:
        evidence[~bearing.allows(down, right)] = -np.inf
    best = np.unravel_index(evidence.argmax(), evidence.shape)
    is_found = match[best] > (MIN_SUN_MATCH if bearing else MIN_MATCH)
    return side * np.array([down[best], right[best]]) if is_found else None
