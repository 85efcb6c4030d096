"""The one way in which hot loops are compiled."""

import zlib
from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with numba, releasing the GIL and caching the result. Options go to `njit`.

    A kernel calls only kernels of its own file, since the cache misses changes in other files.
    Run kernels side by side with `in_threads`: `parallel=True` aborts QGIS when two jobs overlap.
    """
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    # The cache is named after this, and must not outlive a renaming of the plugin's folder.
    # The module's name is hashed, since Windows allows paths of only 260 characters.
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(function.__module__.encode()):x}"
    # Nothing calls a kernel from C, and the wrapper for that takes time to compile.
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)


@kernel
def start_numba() -> None:
    """The first call of any kernel, even from the cache, takes numba a third of a second."""
