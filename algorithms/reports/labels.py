"""Names beside a chart's points, placed so that none covers another."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from ..colours import GREY

GAPS = 6, 14, 26, 40, 56  # from a point to its name, in typographic points
SIDES = (1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0)
PADDING = 2.5


def label_points(
    axes: Axes, names: ArrayLike, x: ArrayLike, y: ArrayLike, limit: int | None = None
) -> None:
    """Call it last, since it measures the finished chart.

    Each name takes the nearest free place, with a line to its point. One with no room is left
    out, so the important ones should come first; only the first `limit` are tried. Points
    without a name are avoided.
    """
    figure, points = axes.figure, np.column_stack([x, y])
    figure.draw_without_rendering()  # type: ignore[union-attr]
    scale, pixels = figure.dpi / 72, axes.transData.transform(points)
    taken = [Bbox([pixel, pixel]).padded(scale) for pixel in pixels[np.isfinite(pixels).all(1)]]
    others = [*axes.texts, axes.get_legend()]
    taken += [other.get_window_extent() for other in others if other is not None]
    frame = axes.get_window_extent()
    names = np.asarray(names, object)
    for row in np.flatnonzero(pd.notna(names) & np.isfinite(pixels).all(1))[:limit]:
        name, point, pixel = names[row], points[row], pixels[row]
        probe = axes.text(0, 0, name, size=8, transform=None)
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        for gap, side in ((gap, np.array(side)) for gap in GAPS for side in SIDES):
            shift = side * (half + gap * scale)
            room = Bbox([pixel + shift - half, pixel + shift + half]).padded(PADDING * scale)
            if all(
                frame.contains(*corner) for corner in room.get_points()
            ) and not room.count_overlaps(taken):
                taken.append(room)
                _write(axes, name, point, shift / scale)
                break


def _write(axes: Axes, name: str, point: np.ndarray, shift: np.ndarray) -> None:
    line = {"arrowstyle": "-", "color": GREY, "lw": 0.6, "shrinkA": 0, "shrinkB": 3}
    label = axes.annotate(
        name,
        tuple(point),
        tuple(shift),
        textcoords="offset points",
        ha="center",
        va="center",
        size=8,
        zorder=5,
        bbox={"boxstyle": "round,pad=0.1", "fc": "white", "alpha": 0.75, "lw": 0},
        arrowprops=line,
    )
    label.set_in_layout(False)
