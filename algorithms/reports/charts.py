"""The look of every chart, and the charts that several reports share."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, font_manager, rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ..colours import GREY, INK, SERIES
from ..i18n import CHINESE_FONTS, tr

# matplotlib's settings are global, and other plugins use them too.
_lock = threading.RLock()


@cache
def _style() -> dict[Any, Any]:
    # Of a variable font matplotlib sees only the default weight, which can be hairline thin.
    fonts = [font for font in font_manager.fontManager.ttflist if font.name in CHINESE_FONTS]
    fonts.sort(key=lambda font: (font.weight != 400, CHINESE_FONTS.index(font.name)))
    return {
        "axes.axisbelow": True,
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.prop_cycle": rcsetup.cycler(color=SERIES),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.family": ["DejaVu Sans", *(font.name for font in fonts[:1])],
        "font.size": 9,
        "grid.color": "#e6eaef",
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "svg.fonttype": "none",  # text stays text, drawn in the browser's fonts
        "svg.hashsalt": "envirogauge",
        "text.color": INK,
        "text.parse_math": False,  # a station's name may hold a $
        "xtick.color": GREY,
        "xtick.labelcolor": INK,
        "ytick.color": GREY,
        "ytick.labelcolor": INK,
    }


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    with _lock, matplotlib.rc_context(_style()):
        # Fonts serve only to measure text here. catch_warnings is not safe beside other threads.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), dpi=144, layout="constrained")


def as_svg(figure: Figure) -> str:
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    # `savefig` would draw the figure twice, once just to lay it out.
    FigureCanvasSVG(figure).print_svg(text := io.StringIO(), metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]


def plain_log_labels(axis: Axis) -> None:
    """Label a logarithmic axis 0.1, 1, 10: the default labels need mathtext, which is off."""
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def date_labels(axis: Axis, max_ticks: int = 8) -> None:
    """Label a time axis in figures, which read the same in every language."""
    locator = dates.AutoDateLocator(minticks=3, maxticks=max_ticks)
    axis.set_major_locator(locator)
    axis.set_major_formatter(
        dates.ConciseDateFormatter(
            locator,
            formats=["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%H:%M:%S"],
            zero_formats=["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"],
            offset_formats=["", "", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d"],
        )
    )


def matrix(
    axes: Axes,
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    spec: str,
    colours: str,
    limits: tuple[float, float],
) -> None:
    """A shaded table of numbers."""
    mesh = axes.pcolormesh(values, cmap=colours, vmin=limits[0], vmax=limits[1], ec="white", lw=1)
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(columns) > 4 else {}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slanted)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(columns) > 14:  # the numbers would not fit
        return
    dark = mesh.to_rgba(values)[..., :3] @ [0.3, 0.6, 0.1] < 0.5
    for (row, column), value in np.ndenumerate(values):
        if np.isfinite(value):
            centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
            colour = "white" if dark[row, column] else INK
            axes.text(column + 0.5, row + 0.5, format(value, spec), color=colour, **centred)


def confusion_matrix(axes: Axes, counts: np.ndarray, names: Sequence[str]) -> None:
    matrix(axes, counts, names, names, "d", "Blues", (0, max(counts.max(), 1)))
    axes.set(xlabel=tr("Predicted"), ylabel=tr("Observed"))


def correlation_matrix(axes: Axes, correlations: np.ndarray, names: Sequence[str]) -> None:
    matrix(axes, correlations, names, names, ".2f", "RdBu_r", (-1, 1))


def bars(
    axes: Axes, names: Sequence[str], values: Sequence[float], spec: str, colours: Any = SERIES[0]
) -> None:
    """Labelled horizontal bars, the first on top."""
    drawn = axes.barh(range(len(names)), values, color=colours, height=0.7)
    axes.bar_label(drawn, [format(value, spec) for value in values], padding=3)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.tick_params(axis="y", length=0)
