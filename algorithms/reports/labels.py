"""Names beside a chart's points, placed so that none covers another."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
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
    placed = np.isfinite(pixels).all(1)
    others = [each for each in (*axes.texts, axes.get_legend()) if each is not None]
    # Boxes, as rows of left, bottom, right and top.
    taken = np.vstack(
        [
            np.c_[pixels[placed] - scale, pixels[placed] + scale],
            *(other.get_window_extent().extents for other in others),
        ]
    )
    frame, names = axes.get_window_extent(), np.asarray(names, object)
    for row in np.flatnonzero(pd.notna(names) & placed)[:limit]:
        probe = axes.text(0, 0, names[row], size=8, transform=None)
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        shifts = np.vstack([np.multiply(SIDES, half + gap * scale) for gap in GAPS])
        low, high = (pixels[row] + shifts + sign * (half + PADDING * scale) for sign in (-1, 1))
        inside = ((low >= frame.min) & (high <= frame.max)).all(1)
        covers = ((low[:, None] < taken[:, 2:]) & (high[:, None] > taken[:, :2])).all(2).any(1)
        for best in np.flatnonzero(inside & ~covers)[:1]:
            taken = np.vstack([taken, np.r_[low[best], high[best]]])
            _write(axes, names[row], points[row], shifts[best] / scale)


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
