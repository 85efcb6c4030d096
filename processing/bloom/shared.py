"""The look of both bloom layers."""

from collections.abc import Sequence

from ...algorithms.i18n import tr
from ..styles import Class, Classes


def dated_classes(field: str, classes: Sequence[Class], title: str, caption: str) -> Classes:
    """Markers are of one size, so that a station's newest row hides its older ones."""
    return Classes(
        field,
        classes,
        other=tr("Unknown: inputs stale or missing"),
        title=title,
        caption=caption,
        labels="station",
        time="valid_for",
        until="valid_end",
    )
