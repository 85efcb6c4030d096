"""Importing the science in the background, while the user fills in one of our dialogs."""

import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from qgis.PyQt.QtCore import QTimer

from .. import dependencies
from .worker import between_runs

ROOT = Path(__file__).parents[1]
DIALOG_MILLISECONDS = 300


def preload_behind_dialog() -> None:
    """The dialog is built and painted first: it is Python too, and imports would slow it."""
    QTimer.singleShot(DIALOG_MILLISECONDS, preload)


def preload() -> threading.Thread:
    """It ends early if a run starts, or the plugin is unloaded."""
    thread = threading.Thread(target=_preload, name="EnviroGauge preloading", daemon=True)
    thread.start()
    return thread


def _preload() -> None:
    with suppress(Exception):  # a package that is broken is reported by the run that needs it
        if dependencies.unmet():
            return
        files = [*ROOT.glob("algorithms/**/[!_]*.py"), *ROOT.glob("processing/**/[!_]*.py")]
        for file in sorted(files):
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
            with between_runs():
                import_module(f"..{name}", __package__)
        with between_runs():
            _use_once()


def _use_once() -> None:
    """These libraries load much of themselves only when they are first used."""
    from ..algorithms.compiled import start_numba
    from ..algorithms.reports.page import Report
    from ..algorithms.text import encoding_of
    from ..algorithms.threads import one_blas_thread

    with one_blas_thread():
        start_numba()
    encoding_of("µg/L".encode())
    report = Report("", "")
    with report.chart("") as figure:
        figure.subplots()
    report.html()
