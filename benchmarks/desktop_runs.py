"""What speed/startup.py does inside the desktop. It runs as a script, so imports are absolute."""

import json
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from qgis import utils
from qgis.PyQt.QtCore import QEventLoop, QTimer

from envirogauge.scripts.headless import run_as_task

FILLING_IN_SECONDS = 10  # a quick user's time in the dialog


def longest_freeze(is_over: Callable[[], bool]) -> float:
    """Leave the desktop to itself, and see how long Python's part of it is kept waiting."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if is_over():
            loop.quit()

    timer = QTimer(interval=10, timeout=tick)
    timer.start()
    loop.exec()
    timer.stop()
    return max(later - earlier for earlier, later in pairwise(ticks))


def run_twice(folder: Path) -> None:
    """Reads the inputs of `mapwaterquality` from values.json, and writes times.json."""
    import processing

    plugin = utils.plugins["envirogauge"]
    longest_freeze(lambda: plugin.compiling is not None)  # QGIS's own start
    start = time.perf_counter()
    freezes = [longest_freeze(lambda: not plugin.compiling.is_running)]
    times = {"compiling": time.perf_counter() - start}
    dialog = processing.createAlgorithmDialog("envirogauge:mapwaterquality")
    dialog.show()
    start = time.perf_counter()
    freezes.append(longest_freeze(lambda: time.perf_counter() - start > FILLING_IN_SECONDS))
    for run in "first", "second":
        values = json.loads((folder / "values.json").read_bytes())[run]
        start = time.perf_counter()
        run_as_task("mapwaterquality", **values)
        times[run] = time.perf_counter() - start
    (folder / "times.json").write_text(json.dumps(times | {"freeze": max(freezes)}))
