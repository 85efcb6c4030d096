"""A map for reports: basins, streams and stations, with a legend and a scale bar."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from ..colours import INK, UNKNOWN
from ..i18n import tr
from ..reports.charts import scale_bar_length
from ..reports.labels import label_points
from ..reports.page import Report
from ..vectors.places import has_places, metric_crs

RIVER, LAKE = "#1b4f8a", "#dcecf7"
OUTLINED: dict[str, Any] = {"ec": INK, "lw": 0.4}
HATCHED: dict[str, Any] = {"ec": "#1d273380", "hatch": "//////", "lw": 0}
LUMA = (0.299, 0.587, 0.114)  # how bright red, green and blue look
PIXELS = 1300  # across the page; finer detail is not drawn
MAX_OUTLINED = 3000


def to_draw(frame: pd.DataFrame, fills: pd.Series, *flags: str) -> pd.DataFrame:
    """Without the user's own columns, whose names `add_map` might take for instructions."""
    return frame.filter(["geometry", *flags]).assign(fill=fills)


def add_map(
    report: Report,
    caption: str,
    legend: Mapping[str, str],
    areas: pd.DataFrame | None = None,
    stations: pd.DataFrame | None = None,
    streams: pd.DataFrame | None = None,
    lakes: pd.DataFrame | None = None,
    hatching: str = "",
) -> None:
    """Nothing is added unless the areas or the stations have places.

    Both have their colours in `fill`, which `legend` names. Areas may be `hatched` or `measured`,
    and stations may be `doubtful` and have a `label`, or a `rank` to be numbered with.
    `hatching` says what the hatched ones are, unless they are beyond the model's data.
    """
    hatching = hatching or tr("Beyond the model's data")
    given = {"areas": areas, "stations": stations, "streams": streams, "lakes": lakes}
    located = {name: frame for name, frame in given.items() if has_places(frame)}
    if not located.keys() & {"areas", "stations"}:
        return
    crs = metric_crs(next(iter(located.values())))
    layers = {name: _drawable(frame, crs) for name, frame in located.items()}
    main = next(iter(layers.values()))
    west, south, east, north = main.total_bounds
    span = max(east - west, north - south, 100)
    keys: list[Any] = [Patch(color=colour, label=name) for name, colour in legend.items()]
    if main["fill"].hasnans:
        keys.append(Patch(color=UNKNOWN, label=tr("No data")))
    height = float(np.clip(8.6 * (north - south) / max(east - west, 1), 2.5, 6.2))
    with report.chart(caption, height=height + 0.12 * len(keys) + 0.4) as figure:
        axes = figure.subplots()
        for name, layer in layers.items():
            if name == "streams":
                keys += _draw_streams(axes, layer, span / PIXELS)
            elif name == "lakes":
                keys += _draw_lakes(axes, layer, span / PIXELS)
            elif shapely.get_dimensions(layer.geometry.array).min() == 2:
                keys += _draw_areas(axes, layer, span / PIXELS, hatching)
            else:
                keys += _draw_points(axes, layer, hatching, is_main=layer is main)
        margin = span / 50
        axes.set_xlim(west - margin, max(east, west + span / 3) + 3 * margin)
        axes.set_ylim(south - 3.5 * margin, north + margin)
        axes.set_aspect("equal")
        axes.set_axis_off()
        _draw_scale(axes, west, south - 2.6 * margin, span)
        figure.legend(handles=keys, loc="outside lower center", ncols=2)
        if "label" in layers.get("stations", ()):
            points = layers["stations"].representative_point()
            label_points(axes, layers["stations"]["label"], points.x, points.y)


def _drawable(frame: gpd.GeoDataFrame, crs: Any) -> gpd.GeoDataFrame:
    """Large shapes come first, so that the catchments nested in them stay visible."""
    frame = frame.to_crs(crs)
    frame = frame[np.isfinite(frame.bounds).all(axis=1)]
    return frame.iloc[np.argsort(-frame.area.to_numpy(), kind="stable")]


def _paths(layer: gpd.GeoDataFrame, pixel: float) -> list[Path]:
    shapes = shapely.normalize(layer.simplify(pixel / 2, preserve_topology=False).to_numpy())
    parts, owners = shapely.get_parts(shapes, return_index=True)
    rings, ring_parts = shapely.get_rings(parts, return_index=True)
    corners, corner_rings = shapely.get_coordinates(rings, return_index=True)
    codes = np.where(np.diff(corner_rings, prepend=-1), Path.MOVETO, Path.LINETO)
    edges = np.searchsorted(owners[ring_parts[corner_rings]], np.arange(len(layer) + 1))
    return [Path(corners[a:b], codes[a:b]) for a, b in pairwise(edges)]


def _flagged(layer: gpd.GeoDataFrame, name: str) -> np.ndarray:
    return np.flatnonzero(layer[name].eq(True).fillna(False)) if name in layer else np.empty(0, int)


def _draw_areas(axes: Axes, layer: gpd.GeoDataFrame, pixel: float, hatching: str) -> list[Any]:
    paths, fills, keys = _paths(layer, pixel), layer["fill"].fillna(UNKNOWN).to_numpy(), []
    outline = "#ffffffb0" if len(layer) <= MAX_OUTLINED else "face"
    drawn = PathCollection(paths, facecolors=fills, edgecolors=outline, linewidths=0.35)
    drawn.set_rasterized(True)
    axes.add_collection(drawn, autolim=False)

    def overlay(rows: np.ndarray, look: dict[str, Any]) -> None:
        if len(rows):
            shape = Path.make_compound_path(*(paths[k] for k in rows))
            axes.add_collection(PathCollection([shape], fc="none", rasterized=True, **look), False)

    rows = _flagged(layer, "measured")
    if len(rows):
        overlay(rows, OUTLINED)
        keys.append(Patch(label=tr("Measured"), fc="none", **OUTLINED))
    rows = _flagged(layer, "hatched")
    if len(rows):
        is_dark = to_rgba_array(fills[rows])[:, :3] @ LUMA < 0.45
        overlay(rows[~is_dark], HATCHED)
        overlay(rows[is_dark], HATCHED | {"ec": "#ffffffb0"})
        keys.append(Patch(label=hatching, fc="none", **HATCHED))
    return keys


def _draw_points(axes: Axes, layer: gpd.GeoDataFrame, hatching: str, is_main: bool) -> list[Any]:
    x, y = shapely.get_coordinates(layer.representative_point()).T
    size = 36 if len(layer) < 200 else 14
    if "rank" in layer and not is_main:
        size = 170
    look: dict[str, Any] = {"rasterized": len(layer) > 500, "zorder": 4, "linewidths": 0.6}
    axes.scatter(x, y, s=size, c=layer["fill"].fillna(UNKNOWN).to_numpy(), edgecolors=INK, **look)
    marker: dict[str, Any] = {"ls": "", "mfc": "white", "mec": INK}
    if "rank" in layer and not is_main:
        for k, rank in enumerate(layer["rank"]):
            axes.text(x[k], y[k], str(rank), ha="center", va="center_baseline", size=7.5, zorder=5)
        return [Line2D([], [], marker="o", ms=9, label=tr("Suggested station"), **marker)]
    keys = [] if is_main else [Line2D([], [], marker="o", label=tr("Station"), **marker)]
    crosses = {"doubtful": tr("Doubtfully placed"), "hatched": hatching}
    for name, label in crosses.items():
        rows = _flagged(layer, name)
        if len(rows):
            axes.scatter(x[rows], y[rows], s=size / 2, c=INK, marker="x", **look)
            keys.append(Line2D([], [], marker="x", label=label, **marker))
    return keys


def _draw_streams(axes: Axes, layer: gpd.GeoDataFrame, pixel: float) -> list[Any]:
    layer = layer[~layer["in_lake"]]
    lines = [shapely.get_coordinates(line) for line in layer.simplify(pixel / 2)]
    widths = 0.15 + 1.9 * (layer["up_km2"] / layer["up_km2"].max()).to_numpy(float) ** 0.45
    drawn = LineCollection(lines, colors=RIVER, linewidths=widths, alpha=0.8, rasterized=True)
    axes.add_collection(drawn, autolim=False)
    return [Line2D([], [], color=RIVER, linewidth=1, label=tr("Stream"))]


def _draw_lakes(axes: Axes, layer: gpd.GeoDataFrame, pixel: float) -> list[Any]:
    water: dict[str, Any] = {"facecolor": LAKE, "edgecolor": RIVER, "linewidth": 0.5}
    axes.add_collection(PathCollection(_paths(layer, pixel), zorder=3, **water), False)
    return [Patch(label=tr("Lake"), **water)]


def _draw_scale(axes: Axes, x: float, y: float, span: float) -> None:
    length = scale_bar_length(span)
    axes.plot([x, x + length], [y, y], color=INK, linewidth=2.5, solid_capstyle="butt")
    axes.text(x + length + span / 100, y, f"{length / 1000:g} km", va="center")
    arrow = {"arrowstyle": "-|>", "color": INK}
    top_right: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate("N", (0.99, 0.99), (0, -32), arrowprops=arrow, ha="center", **top_right)
