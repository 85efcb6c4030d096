"""Try a user's first hour in a QGIS that lacks our packages. It downloads them.

Installs the zip into a new profile, opens the desktop, uses the menu's installer, and runs every
workflow. The desktop runs this same file, to press the buttons.
"""

import os
import subprocess  # nosec B404
import sys
import tempfile
import traceback
import zipfile
from pathlib import Path

SCRIPTS = "ENVIROGAUGE_SCRIPTS"


def open_desktop() -> None:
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
        env = os.environ | {
            "PYTHONPATH": os.pathsep.join(paths),
            "QGIS_PLUGINPATH": "",
            "QGIS_CUSTOM_CONFIG_PATH": home,
            SCRIPTS: str(Path(__file__).resolve().parent),
        }
        command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", home]
        sys.exit(subprocess.call([*command, "--code", __file__], env=env, cwd=home))  # nosec B603


def say(text: str) -> None:
    os.write(1, f"{text}\n".encode())


def press_buttons() -> None:
    import importlib
    import runpy

    import processing
    from qgis.core import QgsApplication, QgsProcessingException
    from qgis.PyQt.QtCore import QTimer
    from qgis.PyQt.QtWidgets import QApplication
    from qgis.utils import plugins

    plugin, folder = plugins["envirogauge"], Path.cwd()
    say(f"Listed: {len(plugin.provider.algorithms())} algorithms")
    try:
        processing.run("envirogauge:sampledata", {"OUTPUT": str(folder / "sample")})
        raise RuntimeError("This QGIS lacks nothing. Use scripts/qgis-3.40-bare.yml.")
    except QgsProcessingException as error:
        say(f"Before: {error}")

    def install() -> None:
        dialog = QApplication.activeModalWidget()
        dialog.start.click()
        say(dialog.log.toPlainText()[-600:])
        dialog.reject()

    QTimer.singleShot(0, install)
    plugin.actions[-1].trigger()
    processing.run("envirogauge:sampledata", {"OUTPUT": str(folder / "sample")})
    workflows = runpy.run_path(f"{os.environ[SCRIPTS]}/workflows.py")["workflows"]
    for steps in workflows(folder / "sample", folder).values():
        for step in steps:
            values = {
                key: [*map(str, value)] if isinstance(value, list) else str(value)
                for key, value in step.values(folder).items()
            }
            processing.run(f"envirogauge:{step.algorithm}", values)
            say(f"Ran {step.algorithm}")
    say(f"Profile: {QgsApplication.qgisSettingsDirPath()}; PROJ_DATA={os.environ.get('PROJ_DATA')}")
    for name in "numpy", "rasterio":
        say(f"{name}: {importlib.import_module(name).__file__}")


def press_and_quit() -> None:
    try:
        press_buttons()
    except Exception:
        say(traceback.format_exc())
        os._exit(1)
    os._exit(0)


if SCRIPTS in os.environ:
    from qgis.PyQt.QtCore import QTimer

    QTimer.singleShot(0, press_and_quit)
elif __name__ == "__main__":
    open_desktop()
