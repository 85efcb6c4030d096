"""Running QGIS's own Python and its pip."""

import json
import os
import subprocess  # nosec B404
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from ..algorithms.errors import InputError
from ..algorithms.i18n import sentences, tr
from ..algorithms.progress import Progress
from ..dependencies import is_older

# Building these needs a compiler, so an older wheel is better than a newer source.
COMPILED = (
    "isal,llvmlite,lxml,numba,numpy,pandas,pyarrow,pyogrio,pyproj,python-calamine,rasterio,"
    "scikit-learn,scipy,shapely"
)


def resolve(
    wanted: list[str],
    held: list[str],
    scratch: Path,
    path: Sequence[str],
    source: str,
    progress: Progress,
) -> dict[str, str]:
    """The versions to install, by name, given the packages on `path` and keeping those `held`."""
    if find_spec("pip") is None or is_older("pip>=22.2"):
        raise InputError(
            tr(
                "Installing needs pip 22.2 or later in QGIS's Python. On Debian and Ubuntu, that "
                "is the system package python3-pip."
            )
        )
    constraints, report = scratch / "held.txt", scratch / "plan.json"
    constraints.write_text("\n".join(held), encoding="utf-8")
    options = ["--dry-run", "--report", str(report), "--constraint", str(constraints)]
    _pip([*options, *wanted], path, source, progress)
    found = [item["metadata"] for item in json.loads(report.read_bytes())["install"]]
    return {item["name"]: item["version"] for item in found}


def download(
    pins: list[str], target: Path, path: Sequence[str], source: str, progress: Progress
) -> None:
    if pins:
        _pip(["--no-deps", "--target", str(target), *pins], path, source, progress)


def _pip(arguments: list[str], path: Sequence[str], source: str, progress: Progress) -> None:
    command = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-user"]
    options = ["--prefer-binary", "--only-binary", COMPILED, *_source_options(source)]
    if run_python([*command, *options, *arguments], path, progress.info, progress):
        raise InputError(
            sentences(
                tr("The packages could not be installed, and nothing was changed."),
                tr("If the log blames the network, try a mirror or a folder of wheels."),
            )
        )


def _source_options(source: str) -> list[str]:
    if not source:
        return []
    if source.startswith(("https://", "http://")):
        return ["--index-url", source]
    if not Path(source).is_dir():
        raise InputError(tr("{source} is neither a mirror's address nor a folder.", source=source))
    return ["--no-index", "--find-links", source]


def _python() -> Path:
    """`sys.executable` is QGIS itself on Windows and macOS."""
    versioned = "python{}.{}".format(*sys.version_info)
    beside = Path(sys.executable).parent
    for candidate in (
        Path(sys.prefix, "python.exe"),
        Path(sys.prefix, "bin", versioned),
        beside / "python",
        beside / versioned,
        beside / "bin" / "python3",
    ):
        if candidate.is_file():
            return candidate
    raise InputError(tr("The Python program of this QGIS was not found."))


def run_python(
    arguments: list[str],
    path: Sequence[str],
    on_line: Callable[[str], None],
    progress: Progress,
    idle: bool = False,
) -> int:
    """Run with this search path for packages, and return the exit code.

    An `idle` process gives way to all other work.
    """
    priority = getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) if idle else 0
    with subprocess.Popen(  # nosec B603
        [str(_python()), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(path), "PYTHONUTF8": "1", "PYTHONSAFEPATH": "1"},
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) | priority,
    ) as process:
        if idle and sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, process.pid, 19)

        def relay() -> None:
            for line in process.stdout or ():
                on_line(line.rstrip())

        reader = threading.Thread(target=relay)
        reader.start()
        while reader.is_alive():
            reader.join(0.1)
            if progress.is_cancelled():
                process.kill()
    progress.check()
    return process.returncode
