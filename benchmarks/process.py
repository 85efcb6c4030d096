"""Running an algorithm in a `qgis_process` of its own, to see its time and memory. Linux only."""

import json
import subprocess  # nosec B404
import sys
import time
from dataclasses import dataclass
from typing import Any

from ..scripts.headless import as_qgis, full_id

# A child's peak starts from its parent's size, so a small parent starts it.
PARENT = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]), -1))
code = subprocess.call(sys.argv[2:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
sys.exit(code)
"""


@dataclass(frozen=True)
class Outcome:
    """Both figures include QGIS itself."""

    seconds: float
    megabytes: float
    refusal: str


def as_process(name: str, values: dict[str, Any], cap: int = -1) -> Outcome:
    """`cap` limits the address space, in bytes. Only a capped run may fail."""
    command = [sys.executable, "-c", PARENT, str(cap), "qgis_process", "run", full_id(name)]
    start = time.perf_counter()
    done = subprocess.run(  # nosec B603
        [*command, "-"],
        input=json.dumps({"inputs": as_qgis(values)}),
        capture_output=True,
        text=True,
    )
    if done.returncode and cap < 0:
        raise RuntimeError(done.stderr)
    refusal = (
        done.stderr.strip().splitlines()[-1].removeprefix("ERROR:\t") if done.returncode else ""
    )
    return Outcome(time.perf_counter() - start, float(done.stdout), refusal)
