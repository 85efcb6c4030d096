"""Try a user's first hour in a QGIS that lacks our packages. It downloads them.

Installs the zip into a new profile, opens the desktop, uses the menu's installer, and runs every
workflow. Needs a screen or `xvfb-run`.
"""

import os
import tempfile
import zipfile
from pathlib import Path


def open_desktop() -> None:
    from .in_desktop import call_in_desktop
    from .package import build_zip

    with tempfile.TemporaryDirectory() as home:
        profile = Path(home, "profiles", "default")
        (profile / "QGIS").mkdir(parents=True)
        settings = Path(os.environ["QGIS_CUSTOM_CONFIG_PATH"], "profiles/default/QGIS/QGIS3.ini")
        (profile / "QGIS" / "QGIS3.ini").write_bytes(settings.read_bytes())
        with zipfile.ZipFile(build_zip(Path(home), {})) as archive:
            archive.extractall(profile / "python" / "plugins")
        checkout = os.environ["QGIS_PLUGINPATH"]
        paths = [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if path != checkout]
        variables = {"QGIS_PLUGINPATH": "", "QGIS_CUSTOM_CONFIG_PATH": home}
        variables["PYTHONPATH"] = os.pathsep.join(paths)
        call_in_desktop(__file__, "press_buttons", Path(home), **variables)


def press_buttons(folder: Path) -> None:
    import importlib
    import runpy

    import processing
    from qgis.core import QgsApplication, QgsProcessingException
    from qgis.PyQt.QtCore import QTimer
    from qgis.PyQt.QtWidgets import QApplication
    from qgis.utils import plugins

    plugin = plugins["envirogauge"]
    print(f"Listed: {len(plugin.provider.algorithms())} algorithms")
    try:
        processing.run("envirogauge:sampledata", {"OUTPUT": str(folder / "sample")})
        raise RuntimeError("This QGIS lacks nothing. Use scripts/qgis-3.40-bare.yml.")
    except QgsProcessingException as error:
        print(f"Before: {error}")

    def install() -> None:
        dialog = QApplication.activeModalWidget()
        dialog.start.click()
        print(dialog.log.toPlainText()[-600:])
        dialog.reject()

    QTimer.singleShot(0, install)
    plugin.actions[-1].trigger()
    processing.run("envirogauge:sampledata", {"OUTPUT": str(folder / "sample")})
    workflows = runpy.run_path(str(Path(__file__).with_name("workflows.py")))["workflows"]
    for steps in workflows(folder / "sample", folder).values():
        for step in steps:
            values = {
                key: [*map(str, value)] if isinstance(value, list) else str(value)
                for key, value in step.values(folder).items()
            }
            processing.run(f"envirogauge:{step.algorithm}", values)
            print(f"Ran {step.algorithm}")
    print(
        f"Profile: {QgsApplication.qgisSettingsDirPath()}; PROJ_DATA={os.environ.get('PROJ_DATA')}"
    )
    for name in "numpy", "rasterio":
        print(f"{name}: {importlib.import_module(name).__file__}")


if __name__ == "__main__":
    open_desktop()
