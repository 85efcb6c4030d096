"""The EnviroGauge entry in the Toolbox."""

import inspect
import pkgutil
from importlib import import_module
from typing import Any

from qgis import core
from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..algorithms.files import LAYER_SUFFIXES, RASTER_SUFFIXES
from .base import Algorithm
from .chains import CHAINS, ListedChain
from .groups import GROUPS, icon, icon_path


def algorithm_classes() -> list[type[Algorithm]]:
    """Every algorithm that a module of a group's package defines."""
    found = []
    for group in GROUPS:
        package = import_module(f"{__package__}.{group}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            for kind in filter(inspect.isclass, vars(import_module(module.name)).values()):
                if kind.__module__ == module.name and issubclass(kind, Algorithm):
                    found.append(kind)
    return found


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "envirogauge"

    def name(self) -> str:
        return "EnviroGauge"

    def icon(self) -> QIcon:
        return icon("envirogauge")

    def svgIconPath(self) -> str:
        return icon_path("envirogauge")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in RASTER_SUFFIXES]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """QGIS 4 asks this instead. Its pairs are tuples, or a class where it has one."""
        pair = getattr(core, "QgsProcessingFormatExtensionPair", lambda *parts: parts)
        return [pair("GTiff", suffix[1:]) for suffix in RASTER_SUFFIXES]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in LAYER_SUFFIXES]

    def supportedOutputTableExtensions(self) -> list[str]:
        return ["gpkg", "csv", "xlsx"]

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
        for name in CHAINS:
            self.addAlgorithm(ListedChain(name))
