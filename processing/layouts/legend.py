"""A legend that fits its place on the page."""

import re

from qgis.core import (
    QgsColorRampLegendNode,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutSize,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayerLegendUtils,
    QgsSimpleLegendNode,
)
from qgis.PyQt.QtCore import QSizeF, Qt

from ...algorithms.i18n import text_width
from ..styling.labels import escape_expressions, text_format
from .content import main_layer

POINTS = 8.5
LETTER_MM = 1.55  # the width of an average letter at that size
SYMBOL_MM = 11
MAX_MM = 110  # the height to which a legend may outgrow its room
RAMP = QSizeF(6.5, 28)


def add_legend(map_item: QgsLayoutItemMap, room: QSizeF, columns: int) -> QgsLayoutItemLegend:
    """As high as it needs to be. Its text shrinks until that is within `room`."""
    layout = map_item.layout()
    legend = QgsLayoutItemLegend(layout)
    layout.addLayoutItem(legend)
    legend.setId("legend")
    legend.setLinkedMap(map_item)
    legend.setAutoUpdateModel(False)
    legend.setBackgroundEnabled(False)
    legend.setBoxSpace(0)
    legend.setColumnCount(columns)
    legend.setColumnSpace(6)
    legend.setSplitLayer(len(map_item.layers()) < columns)
    legend.setResizeToContents(False)
    words = "".join(layer.name() for layer in map_item.layers())
    for scale in (1, 0.88, 0.76, 0.64):
        _fill(
            legend, map_item, int((room.width() / columns - SYMBOL_MM) / LETTER_MM / scale), scale
        )
        _set_sizes(legend, scale, words)
        needed = _needed(legend)
        if needed.height() <= room.height():
            break
    height = min(needed.height() + 2, max(room.height(), MAX_MM))
    legend.attemptResize(QgsLayoutSize(room.width(), height))
    return legend


def is_cut_short(legend: QgsLayoutItemLegend) -> bool:
    return bool(_needed(legend).height() > legend.rect().height())


def _needed(legend: QgsLayoutItemLegend) -> QSizeF:
    return QgsLegendRenderer(legend.model(), legend.legendSettings()).minimumSize()


def _fill(
    legend: QgsLayoutItemLegend, map_item: QgsLayoutItemMap, letters: int, scale: float
) -> None:
    model = legend.model()
    model.rootGroup().removeAllChildren()
    listed = set()
    main = main_layer(map_item.layers())
    for layer in sorted(map_item.layers(), key=lambda layer: layer is not main):
        # Relief shading has no key, and one key serves the dates of a series.
        kind = layer.renderer().type() if hasattr(layer, "renderer") and layer.renderer() else ""
        key = layer.name(), kind
        if kind in ("hillshade", "singlebandcolordata", "multibandcolor", "") or key in listed:
            continue
        listed.add(key)
        node = model.rootGroup().addLayer(layer)
        node.setCustomProperty("legend/title-label", wrap(layer.name(), letters))
        entries = model.layerOriginalLegendNodes(node)
        # The plain entries are a raster's "Band 1".
        kept = [k for k, entry in enumerate(entries) if not isinstance(entry, QgsSimpleLegendNode)]
        for k in kept:
            if isinstance(entries[k], QgsColorRampLegendNode):
                QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, k, RAMP * scale)
            label = entries[k].data(Qt.ItemDataRole.DisplayRole) or ""
            wrapped = escape_expressions(_wrap_clauses(label, letters))
            if wrapped != label and not entries[k].isEmbeddedInParent():
                QgsMapLayerLegendUtils.setLegendNodeUserLabel(node, k, wrapped)
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, kept)
        model.refreshLayerLegend(node)


def _set_sizes(legend: QgsLayoutItemLegend, scale: float, words: str) -> None:
    parts = QgsLegendStyle.Style
    legend.rstyle(parts.Subgroup).setTextFormat(text_format(POINTS * scale, bold=True, words=words))
    legend.rstyle(parts.SymbolLabel).setTextFormat(text_format(POINTS * scale, words=words))
    legend.rstyle(parts.Subgroup).setMargin(QgsLegendStyle.Side.Top, 4.5 * scale)
    legend.rstyle(parts.Symbol).setMargin(QgsLegendStyle.Side.Top, 2 * scale)
    legend.setSymbolWidth(6.5 * scale)
    legend.setSymbolHeight(4 * scale)


def _wrap_clauses(text: str, letters: float) -> str:
    """Break between clauses where that is enough, so that a figure stays beside its name."""
    clauses = re.split(r"(?<=[,:;] )|(?<=[，：；、])|(?<= )(?=\()", text)
    return "\n".join(wrap(line, letters) for line in _lines(clauses, letters))


def wrap(text: str, letters: float) -> str:
    """Break at spaces, or between Chinese characters, which are two letters wide."""
    words = re.findall(r"[\u2e80-\u9fff（][，。；：、）]*|[^\s\u2e80-\u9fff（]+\s*|\s+", text)
    return "\n".join(line.rstrip() for line in _lines(words, letters))


def _lines(pieces: list[str], letters: float) -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and text_width(lines[-1] + piece.rstrip()) > letters:
            lines.append("")
        lines[-1] += piece
    return lines
