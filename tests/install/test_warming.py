"""Compiling after an install, and importing while a dialog is open."""

import gc
import os
import sys
import tempfile
import threading
import time

import pytest

from envirogauge import dependencies
from envirogauge.algorithms.errors import CancelledError
from envirogauge.desktop import compiling
from envirogauge.processing.worker import between_runs, running
from envirogauge.tests.helpers import run_python


@pytest.fixture
def compile_with(monkeypatch, tmp_path):
    """Starts a Compiling whose process runs this code instead of the long rehearsal."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def start(code, when_compiled=bool):
        monkeypatch.setattr(compiling, "_REHEARSE", code)
        return compiling.Compiling(when_compiled)

    return start


def has_compiled(start, code="pass"):
    calls = []
    job = start(code, lambda: calls.append(True))
    while job.is_running:
        time.sleep(0.01)
    return bool(calls)


def test_it_compiles_once_for_each_cache_and_version(compile_with, monkeypatch, tmp_path):
    assert has_compiled(compile_with)
    assert not has_compiled(compile_with)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "another"))
    assert has_compiled(compile_with)
    monkeypatch.setattr(sys, "version", "a later Python")
    assert has_compiled(compile_with)


def test_it_waits_for_the_packages(compile_with, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(dependencies, "unmet", lambda: ["numba"])
        assert not has_compiled(compile_with)
    assert has_compiled(compile_with)


def test_a_failure_is_not_repeated_at_every_start(compile_with):
    assert not has_compiled(compile_with, "raise SystemExit(1)")
    assert not has_compiled(compile_with)


def test_a_cancel_ends_the_process_leaves_no_file_and_is_made_up_later(compile_with, tmp_path):
    code = "import os, sys, time; os.mkdir(f'{sys.argv[1]}/{os.getpid()}'); time.sleep(600)"
    job = compile_with(code)
    while not (made := list(tmp_path.glob("scratch/*/*"))):
        assert job.is_running
        time.sleep(0.01)
    job.cancel()
    with pytest.raises(ProcessLookupError):
        os.getpriority(os.PRIO_PROCESS, int(made[0].name))
    assert list(tmp_path.glob("scratch/*")) == []
    assert has_compiled(compile_with)


UNUSED_FILES = """
from numba.core.dispatcher import Dispatcher
from envirogauge.processing.preloading import preload
preload().join()
used = {}
for name, module in list(sys.modules.items()):
    if name.startswith("envirogauge."):
        for kernel in vars(module).values():
            if isinstance(kernel, Dispatcher):
                home = kernel.py_func.__module__
                used[home] = used.get(home) or bool(kernel.signatures)
print(len(used), [home for home in used if not used[home]])
"""


def test_the_rehearsal_reaches_every_file_that_has_kernels(tmp_path):
    printed = run_python(compiling._REHEARSE + UNUSED_FILES, tmp_path, cwd=tmp_path)
    sources = (compiling.ROOT / "algorithms").rglob("*.py")
    count = sum("\n@kernel" in file.read_text("utf-8") for file in sources)
    assert printed.splitlines()[-1] == f"{count} []"
    assert list(tmp_path.iterdir()) == []


def test_preloading_and_runs_never_overlap():
    order = []

    def run():
        with running():
            order.append("run")

    with between_runs():
        (thread := threading.Thread(target=run)).start()
        thread.join(0.2)
        order.append("step")
    thread.join()
    assert order == ["step", "run"]
    with running(), pytest.raises(CancelledError), between_runs():
        pass


def test_the_last_run_gives_the_collector_back():
    before = gc.get_threshold()
    with running():
        with running():
            pass
        assert gc.get_threshold() != before
    assert gc.get_threshold() == before
