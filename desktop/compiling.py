"""Compiling the kernels once after an install or upgrade, so that no run has to wait for it.

A Python process of its own does it, which takes neither QGIS's memory nor its interpreter lock.
"""

import os
import platform
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from qgis.core import Qgis, QgsApplication, QgsMessageLog

from .. import dependencies
from ..algorithms.errors import CancelledError, InputError
from ..algorithms.progress import Progress
from .pip import run_python

ROOT = Path(__file__).parents[1]
# The cache is named after the package, so the plugin must be imported as QGIS imports it.
# If QGIS has crashed, printing fails, and that ends the process.
_REHEARSE = f"""
import sys
from {dependencies.__package__} import Progress
from {dependencies.__package__}.algorithms.samples.rehearsal import rehearse
rehearse(sys.argv[1], Progress(info=print))
"""


class Compiling:
    """Starts at once, in the background. `when_compiled` is called there, if there was work."""

    def __init__(self, when_compiled: Callable[[], object]) -> None:
        self._when_compiled = when_compiled
        self._profile = Path(QgsApplication.qgisSettingsDirPath())
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, name="EnviroGauge compiling", daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        """What is compiled stays so, and the next start goes on from there."""
        self._cancelled.set()
        self._thread.join()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def _run(self) -> None:
        # Whatever goes wrong, each run still compiles what it needs.
        with suppress(CancelledError, InputError, OSError):
            stamp, versions = self._stamp(), _versions()
            if stamp.read_text(encoding="utf-8") == versions or dependencies.unmet():
                return
            succeeded = self._rehearse()
            stamp.write_text(versions, encoding="utf-8")  # a failure would only come again
            if succeeded:
                self._when_compiled()

    def _stamp(self) -> Path:
        """The file that says what was compiled. Beside the cache, it is deleted with the cache."""
        stamp = Path(os.environ.get("NUMBA_CACHE_DIR") or ROOT / "__pycache__", "envirogauge.stamp")
        try:
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.touch()
        except OSError:  # numba then keeps its cache in the user's home
            stamp = self._profile / stamp.name
            stamp.touch()
        return stamp

    def _rehearse(self) -> bool:
        lines: list[str] = []
        progress = Progress(is_cancelled=self._cancelled.is_set)
        with tempfile.TemporaryDirectory(prefix="envirogauge-") as folder:
            command, path = ["-u", "-c", _REHEARSE, folder], list(filter(None, sys.path))
            code = run_python(command, path, lines.append, progress, idle=True)
        if code:
            QgsMessageLog.logMessage("\n".join(lines), "EnviroGauge", Qgis.MessageLevel.Info, False)
        return not code


def _versions() -> str:
    """All that numba's cache depends on."""
    changed = max(file.stat().st_mtime for file in (ROOT / "algorithms").rglob("*.py"))
    _, numba = dependencies.installed("numba", tuple(sys.path))
    return repr((str(ROOT), changed, numba, sys.version, platform.node()))
