"""What a cell of a scene shows. The second band of a map holds these codes."""

from functools import cache

import numpy as np

from ...colours import PINK
from ...i18n import mark
from ..sensors.catalog import QUALITY_LAYERS

# A map turns observed water into CLEAR or FLAGGED: polluted, or scum. DOUBTFUL is water that its
# method cannot judge. LAND is written as NODATA.
NODATA, CLEAR, FLAGGED, CLOUD, SHADOW, MASKED, DOUBTFUL, LAND = range(8)

# The field of a summary, the label and the colour of each way in which water is hidden.
HIDDEN = {
    CLOUD: ("cloud_km2", mark("Cloud or ice"), "#dfe3e8"),
    SHADOW: ("shadow_km2", mark("Cloud shadow"), "#5b6877"),
    MASKED: ("masked_km2", mark("Your mask"), "#b8a88a"),
    DOUBTFUL: ("doubt_km2", mark("Doubtful"), PINK),
}


def observed(cover: np.ndarray) -> np.ndarray:
    return np.asarray((cover == CLEAR) | (cover == FLAGGED))


@cache
def quality_codes(layer: str) -> np.ndarray:
    """For each value of a product's quality layer, CLOUD, SHADOW, MASKED or 0."""
    values, codes = np.arange(2**16), np.zeros(2**16, np.uint8)
    for kind, rule in QUALITY_LAYERS[layer].items():
        hit = np.isin(values, rule.get("values", []))
        for bits in rule.get("bits", []):
            pattern = sum(1 << bit for bit in bits)
            hit |= values & pattern == pattern
        codes[hit] = {"cloud": CLOUD, "shadow": SHADOW, "masked": MASKED}[kind]
    return codes
