"""Fixtures for all tests. Real QGIS is started when a test first needs it."""

import os
import re
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
# With the checkout on the path, our processing/ would hide QGIS's own.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["GDAL_PAM_ENABLED"] = "NO"  # write nothing beside the validation data


@pytest.fixture(scope="session")
def plugin():
    from envirogauge.scripts.headless import start_qgis

    return start_qgis()


@pytest.fixture(scope="module", autouse=True)
def plugin_for_qgis_classes(request):
    """`run` starts QGIS by itself. A module that uses QGIS's classes needs it from the start."""
    harmless = {"QgsProcessingException", "QgsProcessingFeedback"}
    if any(re.match("Qgs|Q[A-Z][a-z]", name) for name in vars(request.module).keys() - harmless):
        request.getfixturevalue("plugin")


@pytest.fixture(scope="session")
def data():
    """The folder of real validation data; see docs/validation.md."""
    folder = Path(os.environ.get("ENVIROGAUGE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no validation data: set ENVIROGAUGE_DATA")
    return folder


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The synthetic sample folder. Tests only read it."""
    from envirogauge.algorithms.samples.folder import write_samples

    folder = tmp_path_factory.mktemp("sample") / "样本 data"
    write_samples(folder)
    return folder


@pytest.fixture
def chinese():
    from envirogauge.algorithms.i18n import set_language

    set_language("zh_CN")
    yield
    set_language("en")


@pytest.fixture
def project(plugin):
    """QGIS's current project, which is emptied afterwards."""
    from qgis.core import QgsProject

    yield QgsProject.instance()
    QgsProject.instance().clear()
