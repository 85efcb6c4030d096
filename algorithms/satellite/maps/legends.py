"""The classes and colours that a map has in QGIS and in its report alike."""

from collections.abc import Collection

import numpy as np

from ...colours import BLUE, BLUES, LOW_TO_HIGH, RED, SKY, spread
from ...i18n import tr
from ...learning.inputs import ModelInput
from ...standards.blooms import bloom_grade_label
from ..masks.cover import CLEAR, CLOUD, FLAGGED, HIDDEN, SHADOW

Legend = list[tuple[int, str, str]]  # a cover's code, label and colour

SCUM_COLOUR = "#1b7837"
GRADE_COLOURS = {1: "#2c7bb6", 2: "#5aae61", 3: "#fed976", 4: "#fd8d3c", 5: "#d7191c"}
INDEX_COLOURS = ("#2166ac", "#92c5de", "#f7f7c8", "#7fbc41", "#00441b")
INDEX_RANGES = {"NDVI": (-0.6, 0.6), "FAI": (-0.06, 0.06)}
STEPS = 8


def hidden_legend(found: Collection[float]) -> Legend:
    """Cloud and shadow, and the other ways of hiding that are among the codes found."""
    shown = {CLOUD, SHADOW, *found}
    return [
        (code, tr(label), colour) for code, (_, label, colour) in HIDDEN.items() if code in shown
    ]


def pollution_legend() -> Legend:
    return [(CLEAR, tr("Normal"), BLUE), (FLAGGED, tr("Polluted"), RED)]


def scum_legend() -> Legend:
    return [(CLEAR, tr("Open water"), SKY), (FLAGGED, tr("Algal scum"), SCUM_COLOUR)]


def grade_colours() -> dict[str, str]:
    """By a bloom grade's label, for the tables of a report."""
    return {bloom_grade_label(grade): colour for grade, colour in GRADE_COLOURS.items()}


def concentration_steps(target: ModelInput) -> tuple[list[float], list[str]]:
    """The edges between classes of equal ratio over the training's range, and their colours.

    They depend on the model alone, so that the maps of all dates compare.
    """
    edges = np.geomspace(target.floor or target.low, target.high, STEPS + 1)[1:-1]
    rounded = sorted({float(f"{edge:.2g}") for edge in edges})
    ramp = BLUES[1:] if target.name == "secchi" else LOW_TO_HIGH  # the palest blue is like cloud
    return rounded, spread(ramp, len(rounded) + 1)
