"""Refusing a job that cannot fit, before anything is allocated."""

import ctypes
import os
import sys
from pathlib import Path

from .errors import InputError
from .i18n import sentences, tr

GIGABYTE = 2**30


def memory_limit() -> int:
    """The bytes that a job may use: ENVIROGAUGE_MEMORY_GB, or 90% of what this process can have."""
    if gigabytes := os.environ.get("ENVIROGAUGE_MEMORY_GB"):
        return int(float(gigabytes) * GIGABYTE)
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        caps = [kilobytes.value * 1024]  # 0 in some virtual machines
    else:
        import resource

        caps = [
            os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
            resource.getrlimit(resource.RLIMIT_AS)[0],
        ]
        container = Path("/sys/fs/cgroup/memory.max")
        stated = container.read_text().strip() if container.exists() else ""
        if stated.isdigit():
            caps.append(int(stated))
    return int(0.9 * min((cap for cap in caps if cap > 0), default=sys.maxsize))


def require_memory(needed: float, remedy: str) -> None:
    """Refuse a job that needs more bytes than there are. `remedy` says what would fit."""
    limit = memory_limit()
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
