"""A layout as PDF, PNG or SVG files."""

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsLayoutExporter, QgsPrintLayout

from ...algorithms.errors import InputError
from ...algorithms.files import unwritable
from ...algorithms.i18n import tr

# The last bytes of a whole file of each kind. Qt reports no full disk.
ENDINGS = {".pdf": b"%%EOF", ".png": b"IEND", ".svg": b"</svg>"}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(tr("The map's file name must end in .pdf, .png or .svg."))


def print_layout(layout: QgsPrintLayout, path: Path, dpi: int, feedback: Any) -> None:
    """An atlas gives one PDF, or pictures named map.png, map_2.png and so on."""
    kind, atlas = path.suffix.lower(), layout.atlas()
    settings = {
        ".pdf": QgsLayoutExporter.PdfExportSettings,
        ".png": QgsLayoutExporter.ImageExportSettings,
        ".svg": QgsLayoutExporter.SvgExportSettings,
    }[kind]()
    settings.dpi = dpi
    if kind != ".png":  # so that text can be searched and edited
        settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
    exporter = QgsLayoutExporter(layout)
    export = {
        ".pdf": exporter.exportToPdf,
        ".png": exporter.exportToImage,
        ".svg": exporter.exportToSvg,
    }[kind]
    if not atlas.enabled():
        _check(export(str(path), settings), path)
    elif kind == ".pdf":
        result, _ = QgsLayoutExporter.exportToPdf(atlas, str(path), settings, feedback)
        if not feedback.isCanceled():
            _check(result, path)
    else:
        atlas.beginRender()
        page = path
        while not feedback.isCanceled() and atlas.next():
            _check(export(str(page), settings), page)
            done = atlas.currentFeatureNumber() + 1
            page = path.with_stem(f"{path.stem}_{done + 1}")
            feedback.setProgress(100 * done / atlas.count())
        atlas.endRender()


def _check(result: Any, path: Path) -> None:
    succeeded = result == QgsLayoutExporter.ExportResult.Success and path.is_file()
    if not succeeded or ENDINGS[path.suffix.lower()] not in path.read_bytes()[-32:]:
        raise unwritable(path, tr("the file is incomplete"))
