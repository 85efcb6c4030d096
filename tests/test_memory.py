"""The memory that a job may use."""

import sys

import pytest

from .helpers import run_python

UNDER_A_CAP = """
import resource, numpy
from pathlib import Path
from envirogauge import InputError
from envirogauge.algorithms.limits import GIGABYTE, memory_limit, require_memory
host = numpy.empty(3 * GIGABYTE, "u1")  # as QGIS, which reserves much and uses little
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + GIGABYTE, -1))
try:
    require_memory(1.1 * GIGABYTE, "Too large.")
except InputError as error:
    print(error)
allowed = memory_limit()
job = numpy.empty(allowed, "u1")
require_memory(allowed, "What the job holds was counted twice.", held=allowed)
print(allowed > 0.4 * GIGABYTE)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
def test_under_a_cap_a_job_gets_what_its_host_leaves():
    refusal, is_usable = run_python(UNDER_A_CAP).splitlines()
    assert refusal.endswith("Too large.") and is_usable == "True"
