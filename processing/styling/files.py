"""Saving a layer's style with its file, without replacing the style of another."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsMapLayer, QgsObjectCustomProperties
from qgis.PyQt.QtXml import QDomDocument

from ...algorithms.files import RASTER_SUFFIXES
from ...algorithms.i18n import tr
from ...algorithms.vectors.contents import STYLE_NAME, holds_more_than, layer_names
from ..parameters import Definition

# Layer properties: the output that made a layer, and the file that a .qml was saved for.
ORIGIN, FILE = "envirogauge/origin", "envirogauge/file"
# QGIS looks for the style of a.shp and of a.tif alike in a.qml.
STYLE_FILE_SUFFIXES = (".shp", ".geojson", ".fgb", ".kml", *RASTER_SUFFIXES)
_PRAGMA = "OGR_SQLITE_PRAGMA"


def origin_of(output: Definition) -> str:
    return f"{output.algorithm().name()}:{output.name()}"


def was_written_by(output: Definition, file: Path) -> bool:
    saved = _saved_properties(file.with_suffix(".qml"))
    return (saved.value(ORIGIN), saved.value(FILE)) == (origin_of(output), file.name)


def save_style(layer: QgsMapLayer) -> bool:
    """False if its .qml file is the user's own, or serves another dataset."""
    file = Path(layer.source().partition("|")[0])
    if layer.providerType() == "ogr" and layer.storageType() == "GPKG":
        save = getattr(layer, "saveStyleToDatabaseV2", None) or layer.saveStyleToDatabase  # 3.44
        with _updating(layer, file):
            save(STYLE_NAME, "", True, "")
    elif layer.providerType() in ("ogr", "gdal") and layer.isSpatial():
        style = Path(layer.styleURI())
        if style.exists() and not _is_replaceable(style, file):
            return False
        layer.setCustomProperty(FILE, file.name)
        layer.saveNamedStyle(str(style))
    return True


@contextmanager
def _updating(layer: QgsMapLayer, file: Path) -> Iterator[None]:
    """Saving alone would switch the file to a write-ahead log, and the layer then reads no rows.

    SQLite waits for the disk at each step, first until the whole file is on it. That protects a
    shared file from a power cut. One that holds only this result is written like any other output.
    """
    pragma = gdal.GetThreadLocalConfigOption(_PRAGMA)
    if not holds_more_than(file, layer_names(file)[0]):
        gdal.SetThreadLocalConfigOption(_PRAGMA, "synchronous=OFF")
    try:
        layer.dataProvider().enterUpdateMode()
        yield
        layer.dataProvider().leaveUpdateMode()
    finally:
        gdal.SetThreadLocalConfigOption(_PRAGMA, pragma)


def style_not_saved(layer: QgsMapLayer) -> str:
    return tr(
        "{file} is another style, so it was kept. To open this result with its own style later, "
        "save the result under another name.",
        file=Path(layer.styleURI()).name,
    )


def _is_replaceable(style: Path, file: Path) -> bool:
    saved = _saved_properties(style)
    is_ours = any(key.startswith("envirogauge/") for key in saved.keys())  # noqa: SIM118
    owner = style.parent / saved.value(FILE, file.name)
    return is_ours and (not owner.exists() or owner.samefile(file))


def _saved_properties(style: Path) -> QgsObjectCustomProperties:
    document, properties = QDomDocument(), QgsObjectCustomProperties()
    if style.is_file():
        document.setContent(style.read_bytes())
        properties.readXml(document.documentElement())
    return properties
