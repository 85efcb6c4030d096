"""What QGIS loads: the Processing provider and the menu."""

import sys
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QAction

from . import dependencies
from .algorithms.i18n import set_language, tr
from .processing.groups import icon
from .processing.preloading import preload
from .processing.provider import Provider
from .processing.worker import stop_runs

if TYPE_CHECKING:
    from .desktop.compiling import Compiling

MENU = "&EnviroGauge"
START_MILLISECONDS = 3000  # left to QGIS's own start, before we compile


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.actions: list[QAction] = []
        self.compiling: Compiling | None = None
        self._after_start = QTimer(singleShot=True, timeout=self.start_compiling)
        self.packages = dependencies.use_own_folder(QgsApplication.qgisSettingsDirPath())
        # Only the translation knows of `qgis --lang`, and qgis_process has none.
        set_language(QgsApplication.instance().translation() or QgsApplication.locale())

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        for label, picture, slot in (
            (tr("Open the sample project"), "envirogauge", self.open_sample),
            (tr("Install missing packages"), "data", self.offer_packages),
        ):
            action = QAction(icon(picture), label + "…", self.iface.mainWindow())
            action.triggered.connect(slot)
            self.iface.addPluginToMenu(MENU, action)
            self.actions.append(action)
        self._after_start.start(START_MILLISECONDS)

    def start_compiling(self) -> None:
        """Whoever has just installed or upgraded is about to try it, so we then preload too."""
        from .desktop.compiling import Compiling

        self.compiling = Compiling(when_compiled=preload)

    def stop_compiling(self) -> None:
        self._after_start.stop()
        if self.compiling:
            self.compiling.cancel()

    def unload(self) -> None:
        self.stop_compiling()
        stop_runs()
        for action in self.actions:
            self.iface.removePluginMenu(MENU, action)
            action.deleteLater()
        QgsApplication.processingRegistry().removeProvider(self.provider)
        # QGIS forgets only the modules that an import statement named. The others would outlive
        # an upgrade, and their algorithms would descend from a base class that is gone.
        for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
            del sys.modules[name]

    def offer_packages(self) -> None:
        from .desktop.installer import Installer

        self.stop_compiling()  # its process holds the files that a repair replaces
        Installer(self.packages, self.iface.mainWindow()).exec()
        self.start_compiling()

    def open_sample(self) -> None:
        from .desktop.sample import open_sample_project

        if dependencies.unmet():
            self.offer_packages()
        if not dependencies.unmet():
            open_sample_project(self.iface)
