"""The ranges and colours in which concentrations and their changes are mapped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...colours import CLEAN_TO_POLLUTED, LOW_TO_HIGH, spread
from ...ranges import UNBOUNDED, range_labels

NO_CHANGE = 5  # percent, either way
CHANGES = (-50, -20, -NO_CHANGE, NO_CHANGE, 20, 50)
FALL_TO_RISE = ("#2166ac", "#67a9cf", "#b9d9ea", "#e3e3e0", "#fbc9ab", "#ef8a62", "#b2182b")


@dataclass(frozen=True)
class ValueRange:
    """Holds the values above `low`, up to and including `high`."""

    low: float
    high: float
    label: str
    colour: str


def concentration_ranges(values: pd.Series, direction: int) -> list[ValueRange]:
    """About five even ranges with round edges. `direction` is 1 if more is worse, -1 if better."""
    quantiles = values.quantile([0.1, 0.35, 0.65, 0.9])
    for digits in (1, 2, 3):
        edges = sorted({float(f"{edge:.{digits}g}") for edge in quantiles})
        if len(edges) == len(quantiles) and np.allclose(edges, quantiles, rtol=0.15):
            break
    ramp = {1: CLEAN_TO_POLLUTED, -1: CLEAN_TO_POLLUTED[::-1], 0: LOW_TO_HIGH}[direction]
    return _between(edges, spread(ramp, len(edges) + 1), "{:g}")


def change_ranges(direction: int) -> list[ValueRange]:
    colours = FALL_TO_RISE[::-1] if direction < 0 else FALL_TO_RISE
    return _between(CHANGES, colours, "{:+g}")


def _between(edges: Sequence[float], colours: Sequence[str], form: str) -> list[ValueRange]:
    edges = [-UNBOUNDED, *edges, UNBOUNDED]
    return list(map(ValueRange, edges, edges[1:], range_labels(edges, form.format), colours))
