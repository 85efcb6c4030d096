"""Calling a function inside the real QGIS desktop. On Linux, needs a screen or `xvfb-run`."""

import os
import subprocess  # nosec B404
import sys
from pathlib import Path

# The desktop hides Python's own output and errors, and would ask about unsaved work on quitting.
STARTER = """
import os, pathlib, runpy, sys, traceback
from qgis.PyQt.QtCore import QTimer

def call():
    sys.stdout = open(1, "w", buffering=1, encoding="utf-8")
    try:
        runpy.run_path({file!r})[{function!r}](pathlib.Path.cwd())
    except Exception:
        traceback.print_exc(file=sys.stdout)
        os._exit(1)
    os._exit(0)

QTimer.singleShot(0, call)
"""


def call_in_desktop(file: str, function: str, folder: Path, **variables: str) -> None:
    """The function takes the folder, which is also the working directory."""
    starter = folder / "starter.py"
    starter.write_text(STARTER.format(file=file, function=function), encoding="utf-8")
    env = os.environ | variables
    del env["QT_QPA_PLATFORM"]  # the desktop crashes offscreen
    profiles = ["--profiles-path", env["QGIS_CUSTOM_CONFIG_PATH"]]
    command = ["qgis", "--nologo", "--noversioncheck", *profiles, "--code", str(starter)]
    if sys.platform == "linux" and "DISPLAY" not in env:
        command = ["xvfb-run", "--auto-servernum", *command]
    subprocess.run(command, env=env, cwd=folder, check=True)  # nosec B603
