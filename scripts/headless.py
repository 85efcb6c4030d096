"""QGIS without a window, for the demo, the tests and the benchmarks."""

import atexit
from functools import cache, partial
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtCore import QEventLoop

from ..algorithms.i18n import language, set_language
from ..plugin import Plugin

_alive: list[Any] = []


@cache
def start_qgis() -> Plugin:
    """Start QGIS with its own algorithms and ours. The language stays as it was set."""
    chosen = language()
    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = Plugin(None)
    plugin.initProcessing()
    set_language(chosen)
    _alive.append(application)
    # Left to C++, the cached transforms are freed after PROJ is, which can abort the process.
    atexit.register(QgsCoordinateTransform.invalidateCache)
    return plugin


def full_id(name: str) -> str:
    return name if ":" in name else f"envirogauge:{name}"


def as_qgis(value: Any) -> Any:
    """Paths as text, also within lists and dictionaries."""
    if isinstance(value, dict):
        return {key: as_qgis(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_qgis(item) for item in value]
    return str(value) if hasattr(value, "__fspath__") else value


def run(name: str, feedback: Any = None, context: Any = None, **values: Any) -> dict[str, Any]:
    """`processing.run`, taking paths as they are. It starts QGIS if need be."""
    start_qgis()
    import processing

    return dict(processing.run(full_id(name), as_qgis(values), feedback=feedback, context=context))


def run_as_tasks(*runs: tuple[str, dict[str, Any], Any]) -> list[dict[str, Any]]:
    """Run each (name, values, feedback) at once in background tasks, as the Toolbox does."""
    if QgsApplication.instance() is None:  # else we may be inside the desktop
        start_qgis()
    loop, contexts = QEventLoop(), []
    ended: dict[int, tuple[bool, Any]] = {}

    def note(number: int, succeeded: bool, results: Any) -> None:
        ended[number] = succeeded, results
        if len(ended) == len(runs):
            loop.quit()

    for number, (name, values, feedback) in enumerate(runs):
        algorithm = QgsApplication.processingRegistry().algorithmById(full_id(name))
        contexts.append(QgsProcessingContext())
        task = QgsProcessingAlgRunnerTask(algorithm, as_qgis(values), contexts[-1], feedback)
        if task.isCanceled():  # it could not be prepared, and would never end
            raise QgsProcessingException(feedback.textLog())
        task.executed.connect(partial(note, number))
        QgsApplication.taskManager().addTask(task)
    loop.exec()
    for number, (*_, feedback) in enumerate(runs):
        if not ended[number][0]:
            raise QgsProcessingException(feedback.textLog())
    return [dict(ended[number][1]) for number in range(len(runs))]


def run_as_task(name: str, feedback: Any = None, **values: Any) -> dict[str, Any]:
    return run_as_tasks((name, values, feedback or QgsProcessingFeedback()))[0]
