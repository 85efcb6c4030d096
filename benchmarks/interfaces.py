"""Time every algorithm on the sample through each interface, and on a sample ten times larger."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)
from rasterio.enums import Resampling

from ..algorithms.samples.rehearsal import rehearse
from ..processing.preloading import preload
from ..processing.worker import Worker
from ..scripts.headless import as_qgis, run, run_as_task, start_qgis
from ..scripts.workflows import Step, workflows
from .larger_imagery import larger_inputs, refine
from .process import as_process

TIMES = 10


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def as_task(step: Step, folder: Path) -> tuple[float, float]:
    """The whole task, and the part of it spent in calls to the Python API."""
    inside, real = [], Worker.run

    def timed(worker: Worker, work: Callable[[], None], **options: Any) -> None:
        real(worker, lambda: inside.append(seconds(work)), **options)

    with patch.object(Worker, "run", timed):
        return seconds(lambda: run_as_task(step.algorithm, **step.values(folder))), sum(inside)


def as_model(step: Step, folder: Path) -> float:
    import processing

    model = QgsProcessingModelAlgorithm("one step")
    child = QgsProcessingModelChildAlgorithm(f"envirogauge:{step.algorithm}")
    child.setChildId("step")
    fixed = QgsProcessingModelChildParameterSource.fromStaticValue
    for key, value in as_qgis(step.inputs).items():
        child.addParameterSources(key, [fixed(value)])
    outputs = {key: QgsProcessingModelOutput(key, key) for key in step.outputs}
    for key, output in outputs.items():
        output.setChildOutputName(key)
    child.setModelOutputs(outputs)
    model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    files = {key.lower(): str(folder / name) for key, name in step.outputs.items()}
    if files.keys() != {output.name() for output in model.destinationParameterDefinitions()}:
        raise RuntimeError("The model would skip outputs.")
    return seconds(lambda: processing.run(model, files))


def enlarge(sample: Path) -> None:
    """Ten times the stations, rows and terrain cells."""
    rng = np.random.default_rng(0)
    for name in "water_records", "bloom_records", "air_series", "camera_records", "weather_ahead":
        table = pd.read_csv(sample / f"{name}.csv")
        if "station" not in table:
            continue
        copies = [table]
        for number in range(1, TIMES):
            copy = table.assign(station=table["station"] + f"-{number}")
            for column in table.select_dtypes(float):
                if column in ("lon", "lat"):
                    copy[column] += rng.normal(0, 0.002)
                else:
                    copy[column] = (copy[column] * rng.uniform(0.97, 1, len(copy))).round(3)
            copies.append(copy)
        pd.concat(copies).to_csv(sample / f"{name}.csv", index=False)
    refine(sample / "dem.tif", TIMES, Resampling.bilinear)
    refine(sample / "landcover.tif", TIMES, Resampling.nearest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflows", nargs="*")
    wanted = parser.parse_args().workflows
    start_qgis()
    preload().join()  # as while a dialog is open
    print("| Algorithm | API | Task | Model | `qgis_process` | Peak MB | Task, 10x |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        for interface in "process", "model":  # each has its own outputs, so none resumes another's
            Path(scratch, interface).mkdir()
        rehearse(scratch)  # compiles, as the desktop does after an install
        run("sampledata", OUTPUT=small / "sample")
        shutil.copytree(small / "sample", large / "sample")
        enlarge(large / "sample")
        larger = workflows(large / "sample", large)
        imagery = larger_inputs(large / "sample", larger["satellite"][0].inputs["INPUT"], TIMES)
        for name, steps in workflows(small / "sample", small).items():
            if wanted and name not in wanted:
                continue
            for step, big in zip(steps, larger[name], strict=True):
                task, inside = as_task(step, small)
                process = as_process(step.algorithm, step.values(Path(scratch, "process")))
                model = as_model(step, Path(scratch, "model"))
                if "RIVERS" in big.inputs:
                    big.inputs["BASIN_COUNT"] = 300 * TIMES
                big.inputs.update(imagery.get(big.algorithm, {}))
                tenfold = f"{as_task(big, large)[0]:.1f}"
                times = [f"{t:.1f}" for t in (inside, task, model, process.seconds)]
                cells = [f"`{step.algorithm}`", *times, f"{process.megabytes:.0f}", tenfold]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
