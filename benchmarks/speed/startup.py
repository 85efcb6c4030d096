"""What users wait for before any science: loading the plugin, its imports, and the compiler."""

import json
import subprocess  # nosec B404
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import geopandas as gpd
from geopandas.testing import assert_geodataframe_equal

from ...scripts.headless import as_qgis, run
from ...scripts.in_desktop import call_in_desktop
from ...scripts.workflows import Step, workflows
from ..process import as_process
from ..timing import Race, Timed

LOAD_BUDGET = 0.05  # seconds
LOAD = """
import time, qgis.core, qgis.utils, processing  # QGIS loads these before any plugin
application = qgis.core.QgsApplication([], False)
application.initQgis()
start = time.perf_counter()
import envirogauge
(plugin := envirogauge.classFactory(None)).initProcessing()
print(time.perf_counter() - start, len(plugin.provider.algorithms()))
"""


def races(folder: Path) -> Iterator[Race]:
    run("sampledata", OUTPUT=(sample := folder / "sample"))
    [step] = workflows(sample, folder)["watershed"]
    yield Race(
        "Loading the plugin",
        1,
        _load,
        {"allowed": lambda: Timed(LOAD_BUDGET, None)},
        lambda count, _: f"{count} algorithms and models are listed",
    )
    run(step.algorithm, **step.values(expected := folder / "expected"))
    centroids = {"INPUT": sample / "districts.gpkg", "OUTPUT": folder / "centroids.gpkg"}
    yield Race(
        "`mapwaterquality` on the sample with its report, through `qgis_process`, in at most 3 "
        "times the time of `native:centroids`",
        0.33,
        lambda: as_process(step.algorithm, step.values(folder)),
        {"centroids": lambda: as_process("native:centroids", centroids)},
        lambda *_: _same_map(step, folder, expected),
    )
    yield _first_run(step, folder)


def _load() -> Timed:
    command = [sys.executable, "-c", LOAD]
    seconds, count = subprocess.check_output(command, stderr=subprocess.DEVNULL).split()  # nosec B603
    return Timed(float(seconds), int(count))


def _first_run(step: Step, folder: Path) -> Race:
    @cache
    def session() -> dict[str, Any]:
        values = {name: as_qgis(step.values(folder / name)) for name in ("first", "second")}
        (folder / "values.json").write_text(json.dumps(values))
        script = str(Path(__file__).parents[1] / "desktop_runs.py")
        call_in_desktop(script, "run_twice", folder, NUMBA_CACHE_DIR=str(folder / "empty"))
        return dict(json.loads((folder / "times.json").read_bytes()))

    def agreement(*_: Any) -> str:
        return (
            f"{_same_map(step, folder / 'first', folder / 'second')}; compiling had taken "
            f"{session()['compiling']:.0f} s, and the longest freeze {session()['freeze']:.1f} s"
        )

    return Race(
        "The desktop's first `mapwaterquality` after an install, within a fifth of its second",
        0.83,
        lambda: Timed(session()["first"], None),
        {"second": lambda: Timed(session()["second"], None)},
        agreement,
    )


def _same_map(step: Step, *folders: Path) -> str:
    name = step.outputs["OUTPUT"]
    ours, other = (gpd.read_file(folder / name, layer=Path(name).stem) for folder in folders)
    assert_geodataframe_equal(ours, other)
    return f"the same {len(ours)} basins as from another run"
