"""Which layers lie above which, in the Layers panel and on a printed map."""

from qgis.core import Qgis, QgsMapLayer, QgsVectorLayer

RASTER, POLYGONS, PICKED, LINES, POINTS = range(5)
IS_PICKED = "envirogauge/picked"  # set on a layer of a few areas, which a whole map would hide


def height(layer: QgsMapLayer) -> int:
    """The higher lies on top. A table counts as a raster."""
    kinds = Qgis.GeometryType
    areas = PICKED if layer.customProperty(IS_PICKED) else POLYGONS
    heights = {kinds.Polygon: areas, kinds.Line: LINES, kinds.Point: POINTS}
    is_vector = isinstance(layer, QgsVectorLayer)
    return heights.get(layer.geometryType(), RASTER) if is_vector else RASTER


def point_layers(layers: list[QgsMapLayer]) -> list[QgsVectorLayer]:
    return [layer for layer in layers if height(layer) == POINTS]
