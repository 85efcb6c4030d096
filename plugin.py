"""What QGIS loads: the Processing provider and the menu."""

import sys
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtGui import QAction

from . import dependencies
from .algorithms.i18n import set_language, tr
from .processing.groups import icon
from .processing.provider import Provider
from .processing.worker import stop_runs

MENU = "&EnviroGauge"


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.actions: list[QAction] = []
        self.packages = dependencies.use_own_folder(QgsApplication.qgisSettingsDirPath())
        set_language(QgsApplication.locale())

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

    def unload(self) -> None:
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

        Installer(self.packages, self.iface.mainWindow()).exec()

    def open_sample(self) -> None:
        from .desktop.sample import open_sample_project

        if dependencies.unmet():
            self.offer_packages()
        if not dependencies.unmet():
            open_sample_project(self.iface)
