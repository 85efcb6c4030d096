"""EnviroGauge: water and air quality assessment for QGIS."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import is late so that the library works without QGIS."""
    from .plugin import Plugin

    return Plugin(iface)
