"""Running work on every core. Threads only: inside QGIS a new process would be another QGIS."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .progress import SILENT, Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """ENVIROGAUGE_THREADS, or the number of cores up to eight: each thread holds a block."""
    return int(os.environ.get("ENVIROGAUGE_THREADS", 0)) or min(os.cpu_count() or 1, 8)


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
    try:
        for done in range(total):
            while waiting and len(running) < 2 * threads:
                running.append(pool.submit(work, waiting.popleft()))
            yield running.popleft().result()
            progress.step((done + 1) / total)
    finally:
        pool.shutdown(cancel_futures=True)
