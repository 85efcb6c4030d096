"""The promises that hold for every algorithm, tried on the sample data."""

import contextlib
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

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

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.synthetic import is_synthetic
from envirogauge.processing.job import Job
from envirogauge.processing.layouts import printing
from envirogauge.processing.provider import algorithm_classes
from envirogauge.processing.styling.style import TITLE
from envirogauge.scripts.headless import run, run_as_tasks
from envirogauge.scripts.workflows import RASTERS, Step, steps_by_algorithm
from envirogauge.tests.helpers import files_in, unzipped

NAMES = [kind.__module__.split(".")[-1] for kind in algorithm_classes()]
every_algorithm = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return tmp_path_factory.mktemp("结果 first")


class Steps:
    """Every algorithm's step. Asking for one first runs it, and what it needs, into `folder`."""

    def __init__(self, sample, folder):
        self.folder, self.done = folder, set()
        layers = [folder / "water_quality.gpkg", folder / "station_classes.gpkg"]
        steps = [
            *steps_by_algorithm(sample, folder).values(),
            Step("sampledata", {}, {"OUTPUT": "sample"}),
            Step("exportmap", {"LAYERS": layers, "KEEP_LAYOUT": False}, {"OUTPUT": "map.pdf"}),
        ]
        self.steps = {step.algorithm: step for step in steps}
        self.writers = {folder / file: s.algorithm for s in steps for file in s.outputs.values()}

    def __getitem__(self, name):
        self.run(name)
        return self.steps[name]

    def run(self, name):
        if name in self.done:
            return
        step = self.steps[name]
        for value in step.inputs.values():
            for item in value if isinstance(value, list) else [value]:
                if item in self.writers:
                    self.run(self.writers[item])
        run(name, **step.values(self.folder))
        self.done.add(name)


@pytest.fixture(scope="module")
def steps(sample, first):
    return Steps(sample, first)


def with_old_files(step, folder):
    for name in step.outputs.values():
        if Path(name).suffix:
            (folder / name).write_text("The user's earlier work.")
    return step.values(folder)


def assert_same(path, other):
    if path.is_dir():
        names = sorted(file.name for file in path.iterdir())
        assert names == sorted(file.name for file in other.iterdir())
        for name in names:
            assert_same(path / name, other / name)
    elif path.suffix == ".gpkg":
        pd.testing.assert_frame_equal(*(pyogrio.read_dataframe(p, layer=0) for p in (path, other)))
    else:
        same = content(path) == content(other)  # pytest would take minutes to show the difference
        assert same, f"{path} differs from {other}"


def content(path):
    """What a file holds, apart from time stamps, random ids and the order of its parts."""
    match path.suffix:
        case ".tif":
            with rasterio.open(path) as raster:
                return raster.read().tobytes(), raster.transform, raster.crs
        case ".xlsx" | ".docx":
            return unzipped(path) | {"docProps/core.xml": None}
        case ".pdf":
            changing = rb"D:\d{14}|\d{4}-\d\d-\d\dT[\d:]{8}|[\da-f-]{32,}"
            return re.sub(changing, b"", path.read_bytes())
        case ".qml":  # its other parts have random colours
            renderers = ElementTree.parse(path).iterfind(".//rasterrenderer")
            return [ElementTree.canonicalize(ElementTree.tostring(part)) for part in renderers]
    return path.read_bytes()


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


@every_algorithm
def test_its_fields_have_aliases(name, steps, first):
    """But for the fields that are named after the sample's own columns and rasters."""
    files = [file for file in steps[name].outputs.values() if file.endswith(".gpkg")]
    layers = [QgsVectorLayer(str(first / file), file) for file in files]
    bare = [field.name() for layer in layers for field in layer.fields() if not field.alias()]
    assert {name for name in bare if re.fullmatch(r"[a-z\d_]+", name)} - {
        "fid",
        "name",
        *RASTERS,
    } == set()


@every_algorithm
def test_what_it_makes_from_the_sample_is_labelled_synthetic(name, steps, first):
    for file in (first / file for file in steps[name].outputs.values()):
        if file.suffix == ".html":
            assert "Synthetic sample data" in file.read_text(encoding="utf-8")
        elif file.suffix in (".gpkg", ".tif", ".egmodel"):
            assert is_synthetic(file), file.name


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
def test_a_failure_after_all_is_written_changes_nothing(name, steps, tmp_path, monkeypatch):
    def fail(*_):
        assert list(tmp_path.rglob(".envirogauge*"))
        raise InputError("The last step failed.")

    values, before = with_old_files(steps[name], tmp_path), files_in(tmp_path)
    monkeypatch.setattr(Job, "deliver", fail)
    print_layout = printing.print_layout  # exportmap has no job
    monkeypatch.setattr(printing, "print_layout", lambda *given: fail(print_layout(*given)))
    with pytest.raises(QgsProcessingException, match=r"^The last step failed"):
        run(name, **values)
    assert left_in(tmp_path, name) == before


@pytest.mark.parametrize("name", [name for name in NAMES if name != "sampledata"])
def test_a_damaged_input_gets_a_message_and_changes_nothing(name, steps, tmp_path):
    """The first file that it reads is all zeros, as after a download that failed."""
    values = with_old_files(steps[name], tmp_path)
    for key, value in values.items():
        path = value[0] if isinstance(value, list) else value
        if isinstance(path, Path) and path.is_file():
            (damaged := tmp_path / f"damaged{path.suffix}").write_bytes(bytes(4096))
            values[key] = [damaged] if isinstance(value, list) else damaged
            break
    before = files_in(tmp_path)
    with pytest.raises(QgsProcessingException) as raised:
        run(name, **values)
    assert "Traceback" not in str(raised.value)
    assert re.search(rf"damaged|{key}|The camera records cannot", str(raised.value))
    assert left_in(tmp_path, name) == before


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
