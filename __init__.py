"""EnviroGauge: water and air quality assessment for QGIS."""

import sys
from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import is late so that the library works without QGIS."""
    if sys.version_info < (3, 10):  # noqa: UP036  QGIS 3.40's installer for macOS has 3.9
        raise RuntimeError(
            "EnviroGauge needs a QGIS with Python 3.10 or later: see Help > About. "
            "EnviroGauge 需要内置 Python 3.10 或更高版本的 QGIS。"
        )
    from .plugin import Plugin

    return Plugin(iface)
