"""Which layers lie above which, in the Layers panel and on a printed map."""

from qgis.core import Qgis, QgsMapLayer, QgsVectorLayer

RASTER, POLYGONS, LINES, POINTS = range(4)


def height(layer: QgsMapLayer) -> int:
    """The higher lies on top. A table counts as a raster."""
    kinds = Qgis.GeometryType
    heights = {kinds.Polygon: POLYGONS, kinds.Line: LINES, kinds.Point: POINTS}
    is_vector = isinstance(layer, QgsVectorLayer)
    return heights.get(layer.geometryType(), RASTER) if is_vector else RASTER


def point_layers(layers: list[QgsMapLayer]) -> list[QgsVectorLayer]:
    return [layer for layer in layers if height(layer) == POINTS]
