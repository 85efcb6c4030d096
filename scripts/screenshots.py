"""Rewrite docs/images from the demo, the real desktop and the reports.

Needs a screen or `xvfb-run`, and Chromium on the path.
"""

import os
import shutil
import subprocess  # nosec B404
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

DIALOGS = ["mapwaterquality", "gradewater", "monitorscenes", "trainbloom", "trainnox", "exportmap"]
USUALLY_MISSING = ["minisom", "numba", "python-calamine", "rasterio", "scikit-learn", "xlsxwriter"]
REPORTS = {
    "watershed": "water_quality",
    "grading": "grades",
    "satellite": "monitoring",
    "scum": "scum",
    "bloom": "bloom_warnings",
    "air": "nox_forecast",
}


def save(picture: Any, name: str, width: int = 1100) -> None:
    """As a palette PNG, which is a third of the size."""
    from PIL import Image

    import envirogauge

    with Image.open(picture) as image:
        image.thumbnail((width, 4 * width), Image.Resampling.LANCZOS)
        small = image.convert("RGB").quantize(255, Image.Quantize.FASTOCTREE)
    folder = Path(envirogauge.__file__).resolve().parent / "docs" / "images"
    folder.mkdir(exist_ok=True)
    small.save(folder / f"{name}.png", optimize=True)


def picture_report(report: Path, name: str) -> None:
    options = [
        *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1000,1150",
        f"--user-data-dir={report.parent / 'browser'}",
        f"--screenshot={report.with_suffix('.png')}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    browser = shutil.which("chromium") or sys.exit("Chromium is not on the path.")
    subprocess.run([browser, *options, report.as_uri()], check=True, capture_output=True)  # nosec B603
    save(report.with_suffix(".png"), f"{name}-report")


def picture_bulletin(document: Path) -> None:
    """Its first three pages, side by side."""
    from PIL import Image

    office = shutil.which("soffice") or sys.exit("LibreOffice is not on the path.")
    profile = f"-env:UserInstallation={(document.parent / 'office').as_uri()}"
    for command in (
        [office, profile, "--headless", "--convert-to", "pdf", document.name],
        ["pdftoppm", "-png", "-r", "75", "-l", "3", f"{document.stem}.pdf", "page"],
    ):
        subprocess.run(command, cwd=document.parent, check=True, capture_output=True)  # nosec B603
    pages = [Image.open(file) for file in sorted(document.parent.glob("page-*.png"))]
    row = Image.new("RGB", (sum(page.width for page in pages), pages[0].height))
    for place, page in enumerate(pages):
        row.paste(page, (place * page.width, 0))
    row.save(document.with_suffix(".png"))
    save(document.with_suffix(".png"), "bulletin", 1500)


def main() -> None:
    from .in_desktop import call_in_desktop

    with tempfile.TemporaryDirectory() as scratch:
        demo = [sys.executable, "-m", "envirogauge.scripts.demo", "--output"]
        subprocess.run([*demo, f"{scratch}/zh", "--language", "zh", "watershed"], check=True)  # nosec B603
        save(f"{scratch}/zh/watershed-map.png", "watershed-map-zh", 1400)
        folder = Path(scratch, "demo")
        subprocess.run([*demo, folder], check=True)  # nosec B603
        for page in folder.glob("*-map.png"):
            save(page, page.stem, 1400)
        for name, report in REPORTS.items():
            picture_report(folder / f"{report}.html", name)
        picture_bulletin(folder / "monthly_bulletin.docx")
        call_in_desktop(__file__, "picture_desktop", folder)


def picture_desktop(folder: Path) -> None:
    import processing
    from processing.modeler.ModelerDialog import ModelerDialog
    from qgis.core import QgsProcessingModelAlgorithm
    from qgis.PyQt.QtTest import QTest
    from qgis.PyQt.QtWidgets import QDockWidget
    from qgis.utils import iface

    from envirogauge import dependencies
    from envirogauge.desktop.installer import Installer
    from envirogauge.desktop.sample import show_toolbox
    from envirogauge.processing.chains import FOLDER
    from envirogauge.scripts.workflows import steps_by_algorithm

    def grab(window: Any, name: str, width: int, height: int, wait: int = 500) -> None:
        window.show()
        window.resize(width, height)
        QTest.qWait(wait)
        window.grab().save(str(folder / "window.png"))
        save(folder / "window.png", name, width)

    iface.addProject(str(folder / "demo.qgz"))
    show_toolbox(iface)
    iface.mainWindow().findChild(QDockWidget, "Browser").close()
    iface.messageBar().clearWidgets()
    grab(iface.mainWindow(), "desktop", 1500, 900, wait=4000)
    steps = steps_by_algorithm(folder / "sample", folder)
    for name in DIALOGS:
        given = steps[name].inputs if name in steps else {}
        values = {key: _dialog_value(value, folder) for key, value in given.items()}
        dialog = processing.createAlgorithmDialog(f"envirogauge:{name}", values)
        grab(dialog, name, 980, 720)
        dialog.hide()
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(FOLDER / "watershedworkflow.model3"))
    grab(ModelerDialog.create(model), "model", 1600, 900)
    with patch.object(dependencies, "unmet", lambda: USUALLY_MISSING):
        installer = Installer(Path("<your profile>", "python", "envirogauge-packages-3.12"))
    grab(installer, "installer", 640, 400)


def _dialog_value(value: Any, folder: Path) -> Any:
    """A layer of the project where there is one, or else a relative path."""
    from qgis.core import QgsProject

    if isinstance(value, list):
        return [_dialog_value(item, folder) for item in value]
    if not isinstance(value, Path):
        return value
    layers = QgsProject.instance().mapLayersByName(value.stem)
    return layers[0].id() if layers else str(value.relative_to(folder))


if __name__ == "__main__":
    main()
