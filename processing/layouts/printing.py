"""A layout as PDF, PNG or SVG files."""

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsLayoutExporter, QgsPrintLayout

from ...algorithms.errors import InputError
from ...algorithms.files import unwritable
from ...algorithms.i18n import tr

# The last bytes of a whole file of each kind. Qt reports no full disk.
ENDINGS = {".pdf": b"%%EOF", ".png": b"IEND", ".svg": b"</svg>"}
SUCCESS = QgsLayoutExporter.ExportResult.Success


def check_format(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(tr("The map's file name must end in .pdf, .png or .svg."))


def print_layout(layout: QgsPrintLayout, path: Path, dpi: int, feedback: Any) -> None:
    """An atlas gives one PDF, or pictures named map.png, map_2.png and so on."""
    kind, atlas = path.suffix.lower(), layout.atlas()
    exporter = QgsLayoutExporter(layout)
    settings = exporter.PdfExportSettings() if kind == ".pdf" else exporter.SvgExportSettings()
    settings.dpi = dpi
    settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText  # to be searched and edited

    def export(file: Path) -> None:
        if kind == ".png":  # exportToImage would try, noisily, to georeference it
            _check(exporter.renderPageToImage(0, dpi=dpi).save(str(file)), file)
        else:
            write = exporter.exportToPdf if kind == ".pdf" else exporter.exportToSvg
            _check(write(str(file), settings) == SUCCESS, file)

    if not atlas.enabled():
        export(path)
    elif kind == ".pdf":
        result, _ = QgsLayoutExporter.exportToPdf(atlas, str(path), settings, feedback)
        if not feedback.isCanceled():
            _check(result == SUCCESS, path)
    else:
        atlas.beginRender()
        page = path
        while not feedback.isCanceled() and atlas.next():
            export(page)
            done = atlas.currentFeatureNumber() + 1
            page = path.with_stem(f"{path.stem}_{done + 1}")
            feedback.setProgress(100 * done / atlas.count())
        atlas.endRender()


def _check(succeeded: bool, path: Path) -> None:
    if not succeeded or ENDINGS[path.suffix.lower()] not in path.read_bytes()[-32:]:
        raise unwritable(path, tr("the file is incomplete"))
