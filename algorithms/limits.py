"""Refusing a job that cannot fit, before anything is allocated."""

import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .errors import InputError
from .i18n import sentences, tr
from .threads import thread_count

GIGABYTE = 2**30
THREAD_SPACE = 2**27  # the addresses that a thread reserves for its stack, heap and blocks


def memory_limit(held: float = 0) -> int:
    """The bytes that a job may use: ENVIROGAUGE_MEMORY_GB, or 90% of what it can have.

    They include those that it has `held` so far.
    """
    if gigabytes := os.environ.get("ENVIROGAUGE_MEMORY_GB"):
        return int(float(gigabytes) * GIGABYTE)
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        installed = kilobytes.value * 1024 or sys.maxsize  # 0 in some virtual machines
    else:
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return int(0.9 * min([installed, *(max(room, 0) for room in _room_under_caps(held))]))


def _room_under_caps(held: float) -> Iterator[float]:
    """What `ulimit -v` and a container leave. QGIS alone takes gigabytes of address space."""
    if sys.platform == "linux":
        import resource

        pages = Path("/proc/self/statm").read_text().split()[:3]
        mapped, resident, shared = (int(count) * resource.getpagesize() for count in pages)
        cap = resource.getrlimit(resource.RLIMIT_AS)[0]
        if cap != resource.RLIM_INFINITY:
            # A new job has yet to start its threads. Where addresses are short, they share a heap.
            threads = 0 if held else min(THREAD_SPACE * thread_count(), (cap - mapped) / 2)
            yield cap - mapped - threads + held
        container = Path("/sys/fs/cgroup/memory.max")
        stated = container.read_text().strip() if container.exists() else ""
        if stated.isdigit():
            yield int(stated) - (resident - shared) + held


def require_memory(needed: float, remedy: str, held: float = 0) -> None:
    """Refuse a job that needs more bytes than there are, of which some may be `held` already.

    `remedy` says what would fit.
    """
    limit = memory_limit(held)
    if needed > limit:
        cause = tr(
            "This job needs about {needed:.1f} GB of memory, and {limit:.1f} GB can be used.",
            needed=needed / GIGABYTE,
            limit=limit / GIGABYTE,
        )
        raise InputError(sentences(cause, remedy))


def release_memory() -> None:
    """Hand freed arrays back to the system. Only glibc keeps them, if they are under 32 MB."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        if hasattr(libc, "malloc_trim"):
            libc.malloc_trim(0)
