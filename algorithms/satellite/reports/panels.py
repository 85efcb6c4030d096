"""Scenes and their maps as the panels of a figure."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...colours import GREY
from ...i18n import tr
from ...rasters.grid import Grid
from ...reports.page import Report
from ...tables.schema.vocabulary import TERMS
from ..maps.legends import Legend
from ..maps.one_scene import Preview
from ..masks.overview import Overview
from ..pictures import FALSE_COLOUR, TRUE_COLOUR, picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def band_labels(names: Iterable[str]) -> list[str]:
    return [tr(TERMS[name].name) for name in names]


def colour_views(
    report: Report,
    bands: np.ndarray,
    level: str,
    grid: Grid,
    hidden: np.ndarray | None = None,
    legend: Legend | None = None,
) -> None:
    """A whole scene in true and false colour, and with what its quality layer hides."""
    size = np.array([grid.width, grid.height]) * np.mean(grid.cell_sizes(), axis=1) / 1000
    views = [(tr("True colour"), TRUE_COLOUR), (tr("False colour"), FALSE_COLOUR)]
    if legend:
        views.append((tr("Hidden by the quality band"), TRUE_COLOUR))
    caption = tr("In false colour, plants and algal scum are red, and water is dark or blue.")
    height = float(np.clip(8 / len(views) * size[1] / size[0] + 0.9, 2, 5.5))
    place: dict[str, Any] = {
        "extent": (0, size[0], 0, size[1]),
        "origin": "lower" if grid.transform.e > 0 else "upper",
        "interpolation": "none",
    }
    with report.chart(caption, height=height) as figure:
        for axes, (title, shown) in zip(figure.subplots(1, len(views)), views, strict=True):
            axes.imshow(picture(bands, shown, level), **place)
            axes.set(title=title, xlabel=tr("km"), yticks=[])
        if legend and hidden is not None:
            axes.imshow(_painted(hidden, legend), **place)
            _add_legend(axes, legend)


def beside_true_colour(
    report: Report,
    preview: Preview,
    title: str,
    legend: Legend,
    caption: str,
    draw_values: Callable[["Axes", np.ndarray, dict[str, Any]], None] | None = None,
) -> None:
    """The water's surroundings in true colour on the left, and the map over them on the right."""
    grid, window = preview.grid, preview.map.window
    cell = np.mean(grid.cell_sizes(), axis=1) / 1000

    def place(overview: Overview) -> dict[str, Any]:
        corner = np.array([overview.window.col_off, overview.window.row_off])
        left, top = (corner - (window.col_off, window.row_off)) * cell
        width, height = np.array(overview.values.shape[:0:-1]) * overview.step * cell
        return {"extent": (left, left + width, top + height, top), "interpolation": "nearest"}

    width, height = window.width * cell[0], window.height * cell[1]
    with report.chart(
        caption, height=float(np.clip(4.3 * height / width + 1.2, 2.4, 4.8))
    ) as figure:
        figure.set_layout_engine("compressed", h_pad=0.1)
        left, right = figure.subplots(1, 2)
        if preview.bands:
            bands = preview.bands.around(window)
            colours = picture(bands.values, TRUE_COLOUR, preview.level)
            left.imshow(colours, **place(bands))
            # White where there is no data, and elsewhere darker than the legend's cloud.
            greys = np.where(np.isfinite(bands.values[0]), 130 + colours.mean(axis=2) / 4, 255)
            right.imshow(greys, "gray", vmin=0, vmax=255, **place(bands))
        right.imshow(_painted(preview.map.values[0], legend), **place(preview.map))
        if draw_values:
            draw_values(right, preview.map.values[1], place(preview.map))
        rows = (0, height) if grid.transform.e > 0 else (height, 0)
        for axes, heading in ((left, tr("True colour")), (right, title)):
            axes.set(title=heading, xlim=(0, width), ylim=rows, yticks=[], xlabel=tr("km"))
            axes.spines[:].set_visible(True)
        _add_legend(right, legend)


def _painted(cover: np.ndarray, legend: Legend) -> np.ndarray:
    """Rows x columns x 4 bytes, transparent but for the legend's codes."""
    colours = np.zeros((256, 4), np.uint8)
    for code, _, colour in legend:
        colours[code] = list(bytes.fromhex(colour[1:] + "ff"))
    return np.asarray(colours[np.nan_to_num(cover).astype(np.uint8)])


def _add_legend(axes: "Axes", legend: Legend) -> None:
    from matplotlib.patches import Patch

    patches = [Patch(fc=colour, ec=GREY, lw=0.4, label=label) for _, label, colour in legend]
    axes.figure.legend(handles=patches, loc="outside lower right", ncols=len(patches))
