"""QGIS without a window, for the demo, the tests and the benchmarks."""

from functools import cache
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtCore import QEventLoop

from ..plugin import Plugin

_alive: list[Any] = []


@cache
def start_qgis() -> Plugin:
    """Start QGIS with its own algorithms and ours."""
    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = Plugin(None)
    plugin.initProcessing()
    _alive.append(application)
    return plugin


def _full_id(name: str) -> str:
    return name if ":" in name else f"envirogauge:{name}"


def _as_qgis(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_qgis(item) for item in value]
    return str(value) if hasattr(value, "__fspath__") else value


def run(name: str, feedback: Any = None, context: Any = None, **values: Any) -> dict[str, Any]:
    """`processing.run`, taking paths as they are."""
    import processing

    values = {key: _as_qgis(value) for key, value in values.items()}
    return dict(processing.run(_full_id(name), values, feedback=feedback, context=context))


def run_as_task(name: str, feedback: Any = None, **values: Any) -> dict[str, Any]:
    """Run in a background task, as the Toolbox does."""
    algorithm = QgsApplication.processingRegistry().algorithmById(_full_id(name))
    context, feedback = QgsProcessingContext(), feedback or QgsProcessingFeedback()
    values = {key: _as_qgis(value) for key, value in values.items()}
    task = QgsProcessingAlgRunnerTask(algorithm, values, context, feedback)
    loop, outcome = QEventLoop(), []
    task.executed.connect(lambda *ended: (outcome.extend(ended), loop.quit()))  # type: ignore[func-returns-value]
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    if not outcome[0]:
        raise QgsProcessingException(feedback.textLog())
    return dict(outcome[1])
