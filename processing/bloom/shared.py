"""The look of both bloom layers."""

from collections.abc import Sequence
from dataclasses import replace

from ...algorithms.colours import UNKNOWN
from ...algorithms.i18n import tr
from ..styles import Class, Classes

MARKER = 4.5  # millimetres


def dated_classes(field: str, classes: Sequence[Class], title: str, caption: str) -> Classes:
    """Markers are of one size, so that a station's newest row hides its older ones."""
    unknown = Class(None, tr("Unknown: inputs stale or missing"), UNKNOWN)
    return Classes(
        field,
        [replace(each, size=MARKER) for each in (*classes, unknown)],
        title=title,
        caption=caption,
        labels="station",
        time="valid_for",
        until="valid_end",
    )
