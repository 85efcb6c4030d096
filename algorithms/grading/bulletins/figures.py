"""The bulletin's charts and maps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from ...colours import BLUE, GREY, INK, UNKNOWN
from ...i18n import text_width, tr
from ...reports.charts import scale_bar_length
from ...reports.labels import label_points
from ...reports.page import Report
from ...standards.scale import COLOURS, GRADES, STATUS_COLOURS, STATUSES, grade_name
from ..methods.status import COUNTS
from .wording import shares

WIDTH = 6.3  # inches, between the margins of an A4 page
MAX_BARS = 40
_ROW = 0.17  # inches for each bar
MAX_LABELS = 30
_HALO = [withStroke(linewidth=2, foreground="white")]


@contextmanager
def _chart(report: Report, caption: str, height: float) -> Iterator[Figure]:
    """A figure whose parts are placed by hand."""
    with report.chart(caption, WIDTH, height) as figure:
        figure.set_layout_engine(None)
        yield figure


def add_pie(report: Report, counts: np.ndarray, caption: str) -> None:
    """`counts` are the stations of each class."""
    present = np.flatnonzero(counts)
    with _chart(report, caption, 2.2) as figure:
        axes = figure.add_axes((0.12, 0, 0.4, 1))
        colours = [COLOURS[GRADES[k]] for k in present]
        look = {"edgecolor": "white", "width": 0.5}
        wedges = axes.pie(
            counts[present], colors=colours, startangle=90, counterclock=False, wedgeprops=look
        )[0]
        parts = shares(counts / counts.sum())
        labels = [f"{grade_name(GRADES[k])}  {parts[k]:.1%} ({counts[k]})" for k in present]
        figure.legend(wedges, labels, loc="center left", bbox_to_anchor=(0.55, 0.5))


def _bar_axes(figure: Figure, names: Sequence[str], margin: float) -> Axes:
    """Axes with a named row for each bar, and `margin` inches above and below.

    Ticks and an automatic layout would take several times as long as all the rest of a chart.
    """
    left = min(0.45, (0.2 + 0.075 * max(map(text_width, names))) / WIDTH)
    margin /= figure.get_figheight()
    axes = figure.add_axes((left, margin, 0.96 - left, 1 - 2 * margin))
    axes.set_axis_off()
    axes.set_ylim(len(names) - 0.5, -0.5)
    for row, name in enumerate(names):
        axes.text(-0.01, row, name, ha="right", va="center", transform=axes.get_yaxis_transform())
    return axes


def add_stacked_bars(report: Report, verdicts: pd.DataFrame, caption: str) -> None:
    """The share of each class in each group, the cleanest on top."""
    if not 2 <= len(verdicts) <= MAX_BARS:
        return
    rows = verdicts.sort_values(["good", "worst"], ascending=[False, True], kind="stable")
    ends = (100 * rows[COUNTS].to_numpy() / rows[["stations"]].to_numpy()).cumsum(axis=1)
    with _chart(report, caption, 0.6 + _ROW * len(rows)) as figure:
        axes = _bar_axes(figure, list(rows["group"]), margin=0.3)
        axes.set_xlim(0, 100)
        for grade in reversed(GRADES):
            axes.hlines(range(len(rows)), 0, ends[:, grade - 1], COLOURS[grade], lw=9)
        for share in range(0, 101, 25):
            axes.text(share, len(rows), f"{share}%", ha="center", va="center")
        figure.legend(handles=_class_keys(), loc="upper center", ncols=len(GRADES), borderpad=0)


def add_bars(
    report: Report, names: Sequence[str], values: Sequence[float], spec: str, caption: str
) -> None:
    if 2 <= len(names) <= MAX_BARS:
        with _chart(report, caption, 0.1 + _ROW * len(names)) as figure:
            axes = _bar_axes(figure, names, margin=0.05)
            axes.set_xlim(0, 1.12 * max(values) or 1)
            axes.hlines(range(len(names)), 0, values, BLUE, lw=9)
            for row, value in enumerate(values):
                axes.text(value, row, f" {value:{spec}}", va="center")


def _class_keys() -> list[Patch]:
    return [Patch(color=colour, label=grade_name(grade)) for grade, colour in COLOURS.items()]


def add_map(
    report: Report, stations: gpd.GeoDataFrame | None, zones: gpd.GeoDataFrame | None, caption: str
) -> None:
    """Zones by `status` and stations by `grade`. The worst `failing` stations are named."""
    layers = [layer.to_crs(4326) for layer in (zones, stations) if layer is not None]
    bounds = np.array([layer.total_bounds for layer in layers])
    lon, lat = (np.nanmin(bounds[:, :2], 0) + np.nanmax(bounds[:, 2:], 0)) / 2
    crs = f"+proj=laea +lat_0={lat:.2f} +lon_0={lon:.2f} +datum=WGS84 +units=km"
    with _chart(report, caption, 4.2) as figure:
        axes = figure.add_axes((0.01, 0.01, 0.72, 0.98), xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
        if zones is not None:
            keys = _draw_zones(axes, zones.to_crs(crs))
            figure.legend(
                handles=keys,
                title=tr("Water status"),
                loc="upper left",
                bbox_to_anchor=(0.73, 0.5),
                alignment="left",
                fontsize=8,
            )
        if stations is not None:
            stations = stations.to_crs(crs)
            _draw_stations(axes, stations)
            figure.legend(
                handles=_class_keys(),
                title=tr("Stations"),
                loc="upper left",
                bbox_to_anchor=(0.73, 0.98),
                alignment="left",
                fontsize=8,
            )
        axes.margins(0.06)
        axes.set_aspect("equal", "datalim")
        axes.autoscale_view()
        axes.apply_aspect()
        _draw_scale_and_north(axes)
        if stations is not None:
            _name_failing(axes, stations)


def _draw_zones(axes: Axes, zones: gpd.GeoDataFrame) -> list[Patch]:
    zones = zones[zones.geometry.notna()]
    detail = max(np.ptp(zones.total_bounds.reshape(2, 2), axis=0)) / 1500
    shapes = shapely.normalize(zones.geometry.simplify(detail).to_numpy())
    for name, status, shape in zip(zones["group"], zones["status"], shapes, strict=True):
        rings = shapely.get_rings(shapely.get_parts(shape))
        outline = Path.make_compound_path(*(Path(shapely.get_coordinates(ring)) for ring in rings))
        colour = UNKNOWN if pd.isna(status) else STATUS_COLOURS[status - 1]
        axes.add_patch(PathPatch(outline, facecolor=(colour, 0.45), edgecolor=GREY, lw=0.5))
        if len(zones) <= MAX_BARS and not shape.is_empty:
            x, y = shape.representative_point().coords[0]
            axes.text(x, y, name, ha="center", size=9, path_effects=_HALO, zorder=4)
    names = [*map(tr, STATUSES), tr("No data")]
    colours = [*STATUS_COLOURS, UNKNOWN]
    return [Patch(facecolor=(c, 0.45), label=name) for name, c in zip(names, colours, strict=True)]


def _draw_stations(axes: Axes, stations: gpd.GeoDataFrame) -> None:
    stations = stations[stations.geometry.notna()].sort_values("grade", kind="stable")
    points = stations.geometry.representative_point()
    size = np.clip(4000 / len(stations), 5, 26)
    colours = stations["grade"].map(COLOURS)
    axes.scatter(points.x, points.y, size, colours, edgecolors=INK, linewidths=0.3, zorder=3)


def _name_failing(axes: Axes, stations: gpd.GeoDataFrame) -> None:
    worst_first = stations[stations.geometry.notna()].sort_values("grade", kind="stable")[::-1]
    points = worst_first.geometry.representative_point()
    names = worst_first["station"].where(worst_first["failing"])
    label_points(axes, names, points.x, points.y, MAX_LABELS)


def _draw_scale_and_north(axes: Axes) -> None:
    width = np.ptp(axes.get_xlim())
    length = scale_bar_length(width)
    look: dict[str, Any] = {"transform": axes.transAxes}
    axes.plot([0.04, 0.04 + length / width], [0.04, 0.04], color=INK, lw=2, **look)
    axes.text(0.04, 0.055, f"{length:g} {tr('km')}", size=8, **look)
    axes.text(0.95, 0.97, "N\n↑", ha="center", va="top", **look)
