"""Running work on every core. Threads only: inside QGIS a new process would be another QGIS."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from .progress import SILENT, Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_limits: list[Any] = []  # an entry for each job that is running


def thread_count() -> int:
    """ENVIROGAUGE_THREADS, or the number of cores up to eight: each thread holds a block."""
    return int(os.environ.get("ENVIROGAUGE_THREADS", 0)) or min(os.cpu_count() or 1, 8)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  only libraries that are loaded can be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin against ours, many times slower, and change the last digits.

    The setting is the whole process's, so the last job to end puts it back.
    """
    with _lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress = SILENT
) -> Generator[Result, None, None]:
    """Yield `work(item)` in the order of the items, holding only a few results at a time.

    Use `contextlib.closing` where the threads read something that an error would close.
    """
    waiting = deque(items)
    total, threads = len(waiting), thread_count()
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    with one_blas_thread():
        try:
            for done in range(total):
                while waiting and len(running) < 2 * threads:
                    running.append(pool.submit(work, waiting.popleft()))
                yield running.popleft().result()
                progress.step((done + 1) / total)
        finally:
            pool.shutdown(cancel_futures=True)


def side_by_side(*jobs: Callable[[], Any], progress: Progress = SILENT) -> list[Any]:
    """The results of jobs of different kinds."""
    return list(in_threads(lambda job: job(), jobs, progress))
