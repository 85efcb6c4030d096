"""The promises that hold for every algorithm, tried on the sample data."""

import contextlib
import shutil
from pathlib import Path

import pandas as pd
import pyogrio
import pytest
import rasterio
from qgis.core import (
    QgsApplication,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)

from envirogauge.processing.provider import algorithm_classes
from envirogauge.processing.styles import TITLE
from envirogauge.scripts.headless import run, run_as_tasks
from envirogauge.scripts.workflows import Step, workflows
from envirogauge.tests.helpers import files_in

NAMES = [kind.__module__.split(".")[-1] for kind in algorithm_classes()]
every_algorithm = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return tmp_path_factory.mktemp("结果 first")


@pytest.fixture(scope="module")
def steps(sample, first):
    """Every algorithm's step, after a first run of each into `first`."""
    found = [step for workflow in workflows(sample, first).values() for step in workflow]
    found.append(Step("sampledata", {}, {"OUTPUT": "sample"}))
    layers = [first / "water_quality.gpkg", first / "station_classes.gpkg"]
    found.append(Step("exportmap", {"LAYERS": layers, "KEEP_LAYOUT": False}, {"OUTPUT": "map.pdf"}))
    for step in found:
        run(step.algorithm, **step.values(first))
    return {step.algorithm: step for step in found}


def with_old_files(step, folder):
    for name in step.outputs.values():
        if Path(name).suffix:
            (folder / name).write_text("The user's earlier work.")
    return step.values(folder)


def assert_same(path, other):
    if path.suffix == ".gpkg":
        pd.testing.assert_frame_equal(*(pyogrio.read_dataframe(p, layer=0) for p in (path, other)))
    elif path.suffix == ".tif":
        with rasterio.open(path) as ours, rasterio.open(other) as theirs:
            assert ours.read().tobytes() == theirs.read().tobytes()
    elif path.suffix == ".egmodel":
        assert path.read_bytes() == other.read_bytes()
    else:
        assert path.is_dir() or path.stat().st_size == pytest.approx(other.stat().st_size, rel=0.05)


@every_algorithm
def test_it_explains_itself(name):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"envirogauge:{name}")
    assert len(algorithm.shortHelpString()) > 150 and len(algorithm.tags()) > 3
    assert [p.name() for p in algorithm.parameterDefinitions() if not p.help()] == []


@every_algorithm
def test_its_layers_open_styled(name, steps, first):
    layers = [
        (QgsRasterLayer if file.endswith(".tif") else QgsVectorLayer)(str(first / file), file)
        for file in steps[name].outputs.values()
        if file.endswith((".tif", ".gpkg"))
    ]
    assert all(layer.isValid() for layer in layers)
    assert [x.name() for x in layers if x.isSpatial() and not x.customProperty(TITLE)] == []


def test_reports_on_the_sample_say_that_it_is_synthetic(steps, first):
    for name in "water_quality", "grades", "scene", "monitoring", "bloom":
        assert "Synthetic sample data" in (first / f"{name}.html").read_text(encoding="utf-8")


@every_algorithm
def test_two_runs_at_once_overwrite_and_agree_at_any_thread_count(
    name, steps, first, tmp_path, monkeypatch
):
    monkeypatch.setenv("ENVIROGAUGE_THREADS", "3")
    step, fresh = steps[name], tmp_path / "fresh"
    runs = [with_old_files(step, tmp_path), step.values(fresh)]
    if name == "exportmap":  # QGIS runs it on the main thread
        for values in runs:
            run(name, **values)
    else:
        run_as_tasks(*((name, values, QgsProcessingFeedback()) for values in runs))
    for file in step.outputs.values():
        for folder in tmp_path, fresh:
            assert_same(folder / file, first / file)
    assert list(tmp_path.rglob(".envirogauge*")) == []


@every_algorithm
def test_a_cancel_changes_nothing(name, steps, tmp_path):
    values, before = with_old_files(steps[name], tmp_path), files_in(tmp_path)
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    with pytest.raises(QgsProcessingException, match=r"^Cancelled"):
        run(name, feedback, **values)
    assert left_in(tmp_path, name) == before


def left_in(folder, name):
    """monitorscenes keeps the scenes that it finished, to resume from."""
    if name == "monitorscenes":
        shutil.rmtree(folder / "monitoring", ignore_errors=True)
    return files_in(folder)


@every_algorithm
def test_an_unwritable_destination_is_named(name, steps, tmp_path):
    (tmp_path / "file").write_text("Not a folder.")
    with pytest.raises(QgsProcessingException, match=r"^Cannot write"):
        run(name, **steps[name].values(tmp_path / "file"))


@contextlib.contextmanager
def disk_full_at(size):
    """Writes past this size of a file fail, as they do on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@every_algorithm
def test_a_disk_that_fills_midway_changes_nothing(name, steps, first, tmp_path):
    step = steps[name]
    values, before = with_old_files(step, tmp_path), files_in(tmp_path)
    written = [
        p for file in step.outputs.values() for p in [first / file, *(first / file).glob("*")]
    ]
    room = max(path.stat().st_size for path in written) // 3
    with pytest.raises(QgsProcessingException, match=r"^Cannot write"), disk_full_at(room):
        run(name, **values)
    assert left_in(tmp_path, name) == before
