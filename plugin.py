"""What QGIS loads: the Processing provider and the menu."""

from typing import Any

from qgis.core import QgsApplication

from .algorithms.i18n import set_language
from .processing.provider import Provider


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        set_language(QgsApplication.locale())

    def initProcessing(self) -> None:
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)
