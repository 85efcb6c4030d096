"""The look of both bloom layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...algorithms.colours import UNKNOWN
from ...algorithms.i18n import tr
from ..styling.vectors import Class, Classes

if TYPE_CHECKING:
    from ...algorithms.bloom.model import BloomModel

MARKER = 4.5  # millimetres


def dated_classes(field: str, classes: Sequence[Class], title: str, model: "BloomModel") -> Classes:
    """Markers are of one size, so that a station's newest row hides its older ones."""
    unknown = Class(None, tr("Unknown: inputs stale or missing"), UNKNOWN)
    return Classes(
        field,
        [replace(each, size=MARKER) for each in (*classes, unknown)],
        title=title,
        caption=model.caption,
        aliases=_aliases(model),
        labels="station",
        time="valid_for",
        until="valid_end",
    )


def _aliases(model: "BloomModel") -> dict[str, str]:
    aliases = {
        "station": tr("Station"),
        "reach": tr("Reach"),
        "issued": tr("Records of"),
        "valid_for": tr("Valid from"),
        "valid_end": tr("Valid until"),
        "risk": tr("Risk"),
        "result": tr("Outcome"),
        "onset": tr("No bloom in the latest period"),
        "calendar": tr("Baseline: the calendar"),
        "own_cal": tr("Baseline: the station's calendar"),
        "cal_prob": tr("Chance by the calendar"),
        "came_true": tr("Share that bloomed"),
        "latest": tr("Latest"),
        "normal": tr("Monthly normal"),
        "expected": tr("Expected"),
        "low": tr("80% range from"),
        "high": tr("80% range to"),
        "grade_now": tr("Latest grade"),
        "grade": tr("Expected grade"),
        "current": tr("Period of the bulletin"),
        "note": tr("Note"),
    }
    event = model.event
    for suffix, threshold in zip(event.suffixes, map(event.stated, event.thresholds), strict=True):
        aliases[f"prob{suffix}"] = tr("Chance of ≥ {threshold}", threshold=threshold)
        aliases[f"warning{suffix}"] = tr("Warning of ≥ {threshold}", threshold=threshold)
    return aliases
