"""The look of every chart that matplotlib draws."""

import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import dates, font_manager, rcsetup, ticker
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ..colours import GREY, INK, SERIES
from ..i18n import CHINESE_FONTS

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
        "text.hinting": "no_hinting",  # slow for Chinese, and of no use in print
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
    text = io.StringIO()
    FigureCanvasSVG(figure).print_svg(text, metadata=metadata)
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


def scale_bar_length(width: float) -> float:
    """The longest of 1, 2, 5, 10, 20 and so on that fits five times into a map's width."""
    decade = 10.0 ** math.floor(math.log10(width / 5))
    return max(step * decade for step in (1, 2, 5) if step * decade <= width / 5)
