"""The map of water-quality classes in a report."""

from collections.abc import Sequence

import pandas as pd

from ....reports.page import Report
from ...maps import add_map, to_draw
from ..legend import WaterClass


def add_class_map(
    report: Report,
    caption: str,
    classes: Sequence[WaterClass],
    areas: pd.DataFrame | None = None,
    stations: pd.DataFrame | None = None,
    streams: pd.DataFrame | None = None,
    lakes: pd.DataFrame | None = None,
) -> None:
    """Coloured by `wq_class`. Areas are tinted, so that stations stand out on them."""
    tints, colours = {c.value: c.tint for c in classes}, {c.value: c.colour for c in classes}
    legend = {c.name: c.colour if areas is None else c.tint for c in classes}
    if areas is not None:
        areas = to_draw(areas, areas["wq_class"].astype(float).map(tints), "measured", "hatched")
    if stations is not None:
        stations = to_draw(stations, stations["wq_class"].astype(float).map(colours), "doubtful")
    add_map(report, caption, legend, areas, stations, streams, lakes)
