"""How ranges of values are written, in legends and in reports."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from .i18n import tr

UNBOUNDED = 1e30  # the edge of an open range, since a style's rules cannot hold infinity


def span_label(low: object, high: object) -> str:
    return str(low) if low == high else tr("{low} to {high}", low=low, high=high)


def range_labels(edges: Sequence[float], show: Callable[[float], str] = "{:g}".format) -> list[str]:
    """One for each range between rising edges. A value on an edge takes the lower range."""
    labels = []
    for low, high in pairwise(edges):
        if low == -UNBOUNDED:
            labels.append(f"≤ {show(high)}")
        elif high == UNBOUNDED:
            labels.append(f"> {show(low)}")
        else:
            labels.append(span_label(show(low), show(high)))
    return labels
