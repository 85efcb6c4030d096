"""Running the science on a thread that Python made.

Processing runs algorithms on pooled Qt threads, where pyproj 3.7 crashes the process on its
second use (https://github.com/qgis/QGIS/issues/63339).
"""

import gc
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from qgis.core import QgsProcessingFeedback
from qgis.PyQt.QtCore import QCoreApplication

from ..algorithms.errors import CancelledError
from ..algorithms.progress import Progress

POLL_SECONDS = 0.05
# A library call that cannot be interrupted is abandoned this long after a cancel.
CANCEL_TIMEOUT_SECONDS = 1.0

STOP_TIMEOUT_SECONDS = 30
FULL_COLLECTION_INTERVAL = 1000  # in collections of the middle generation; Python's own is 10

_Calls = queue.SimpleQueue[Callable[[], None] | None]  # for one thread to make, until None

_runs: list[object] = []
_stopping = threading.Event()
_preparing = threading.Lock()
_idle_threads: queue.SimpleQueue[_Calls] = queue.SimpleQueue()
_host_thresholds = gc.get_threshold()


@contextmanager
def running() -> Iterator[None]:
    """Count a run as under way, for `stop_runs`."""
    if _stopping.is_set():  # it was still queued
        raise CancelledError
    run = object()
    _runs.append(run)
    try:
        with _preparing:  # see `between_runs`
            pass
        # Imports make so many lasting objects that Python would search them all again and again,
        # for half a second. Young garbage is collected as ever.
        gc.set_threshold(*_host_thresholds[:2], FULL_COLLECTION_INTERVAL)
        yield
    finally:
        _runs.remove(run)
        if not _runs:
            gc.set_threshold(*_host_thresholds)


@contextmanager
def between_runs() -> Iterator[None]:
    """A short step that prepares for runs. It is cancelled by one, and a new one waits for it.

    Two threads that import the same packages at once can each meet half-made modules.
    """
    with _preparing:
        if _runs or _stopping.is_set():
            raise CancelledError
        yield


def stop_runs() -> None:
    """Cancel all runs and wait for them, before the modules that they use are unloaded."""
    _stopping.set()
    deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
    while (_runs or _preparing.locked()) and time.monotonic() < deadline:
        QCoreApplication.processEvents()  # a run may be waiting for the main thread
        time.sleep(POLL_SECONDS)
    while not _idle_threads.empty():
        _idle_threads.get().put(None)


def _start(work: Callable[[], None]) -> None:
    """On a thread that an earlier run has left, if any, since PROJ starts anew in each thread."""
    try:
        calls = _idle_threads.get_nowait()
    except queue.Empty:
        calls = _Calls()
        threading.Thread(target=_serve, args=[calls], name="EnviroGauge", daemon=True).start()
    calls.put(work)


def _serve(calls: _Calls) -> None:
    while work := calls.get():
        work()
        del work  # and with it the run's data
        _idle_threads.put(calls)


class Worker:
    """The worker touches no Qt object: its messages are queued for the calling thread."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._messages = _Calls()
        self._cancelled = threading.Event()
        self._caller = threading.get_ident()
        self.progress = Progress(
            on_fraction=lambda fraction: self._send(feedback.setProgress, 100 * fraction),
            info=partial(self._send, feedback.pushInfo),
            warn=partial(self._send, feedback.pushWarning),
            is_cancelled=self._is_cancelled,
        )

    def _send(self, receiver: Callable[[Any], None], value: Any) -> None:
        self._messages.put(partial(receiver, value))

    def _is_cancelled(self) -> bool:
        if threading.get_ident() == self._caller and self._feedback.isCanceled():
            self._cancelled.set()
        return self._cancelled.is_set() or _stopping.is_set()

    def run(
        self,
        work: Callable[[], None],
        clean_up: Callable[[], object] = lambda: None,
        while_waiting: Callable[[], object] = lambda: None,
    ) -> None:
        """Do the work and raise what it raises.

        `clean_up` runs when cancelled work ends, which can be after this has returned.
        """
        raised: list[BaseException] = []

        def target() -> None:
            try:
                work()
            except BaseException as error:
                raised.append(error)
            if self._is_cancelled():
                clean_up()
            self._messages.put(None)

        _start(target)
        last_uncancelled = time.monotonic()
        while True:
            while_waiting()
            if not self._is_cancelled():
                last_uncancelled = time.monotonic()
            elif time.monotonic() - last_uncancelled > CANCEL_TIMEOUT_SECONDS:
                raise CancelledError
            try:
                message = self._messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if message is None:
                break
            message()
        self.progress.check()
        if raised:
            raise raised.pop()
