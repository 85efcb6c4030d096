"""Whether a stream of quite another size might be a station's own.

Some networks mostly watch main rivers, which shows in where their stations lie. A brook beside the
river is then a weaker rival than in a network of headwaters.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RIVAL_RATIO, MAX_RIVAL_WEIGHT = 2, 0.08
MIN_RIVAL_AREA = 0.5e6  # square metres
MIN_NETWORK = 10  # fewer stations show no preference
EXPONENTS, USUAL_EXPONENT = np.linspace(0, 0.8, 17), 0.3  # those tried, and their prior's spread
RARITY = 0.45  # in any river network, the length of streams over an area A falls as A to this power


@dataclass(frozen=True)
class Candidates:
    """The stream cells in reach of one station."""

    areas: np.ndarray  # square metres
    weights: np.ndarray
    chosen: float  # the area of the stream that it was put on

    def rival_km2(self, preference: float) -> float:
        """The area of the likeliest other stream, or NaN if such streams are unlikely."""
        ratios = self.areas / self.chosen
        weights = self.weights * ratios**preference
        is_rival = (self.areas >= MIN_RIVAL_AREA) & (np.abs(np.log(ratios)) > np.log(RIVAL_RATIO))
        if weights[is_rival].sum() <= MAX_RIVAL_WEIGHT * weights.sum():
            return np.nan
        return float(self.areas[(weights * is_rival).argmax()] / 1e6)


def size_preference(stations: Sequence[Candidates], small: float) -> float:
    """The power of its area by which a stream's chance of being monitored grows.

    It is the one that best explains the coordinates. Streams under `small` are seldom monitored.
    """
    if len(stations) < MIN_NETWORK:
        return 0.0
    powers = EXPONENTS[:, None]
    sizes = np.geomspace(0.2, max(each.areas.max() for each in stations) / small, 100)
    everywhere = (sizes ** (powers - RARITY) / (1 + sizes**-2)).sum(1)
    fit = sum(
        np.log((each.areas / small) ** powers @ each.weights / everywhere) for each in stations
    )
    return float(EXPONENTS[np.argmax(fit - (EXPONENTS / USUAL_EXPONENT) ** 2 / 2)])
