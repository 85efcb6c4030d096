"""The installer, on a folder of tiny wheels made here."""

import sys
import zipfile
from importlib import import_module

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QTimer

from envirogauge import dependencies
from envirogauge.desktop.installer import Installer
from envirogauge.scripts.headless import run


def make_wheel(folder, name, version, needs=()):
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", f"VERSION = '{version}'")
        wheel.writestr(
            f"{info}/METADATA", "\n".join(lines + [f"Requires-Dist: {n}" for n in needs])
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def dialog(tmp_path, monkeypatch):
    needed = dependencies.requirements() | {"lacking": "lacking>=1"}
    monkeypatch.setattr(dependencies, "requirements", lambda: needed)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PIP_FIND_LINKS", "")
    (tmp_path / "wheels").mkdir()
    installer = Installer(dependencies.use_own_folder(str(tmp_path)))
    installer.wheels.setFilePath(str(tmp_path / "wheels"))
    yield installer
    sys.modules.pop("lacking", None)


def test_an_algorithm_names_what_is_missing(dialog, tmp_path):
    with pytest.raises(
        QgsProcessingException, match=r"packages: lacking\..*Install missing packages"
    ):
        run("sampledata", OUTPUT=tmp_path / "sample")
    assert "lacks lacking" in dialog.status.text()


def test_only_what_is_missing_is_installed_at_a_version_that_suits(dialog, tmp_path):
    wheels = tmp_path / "wheels"
    make_wheel(wheels, "numpy", "99")
    make_wheel(wheels, "lacking", "2", ["numpy>=99"])
    make_wheel(wheels, "lacking", "1", [f"numpy>={np.__version__}", "beneath"])
    make_wheel(wheels, "beneath", "1")
    dialog.start.click()
    assert dependencies.missing() == [], dialog.log.toPlainText()
    assert import_module("lacking").VERSION == "1"
    installed = {path.parent.name for path in (tmp_path / "python").glob("*/*/__init__.py")}
    assert installed == {"lacking", "beneath"}
    assert not dialog.start.isEnabled()


def test_a_failure_is_told_and_changes_nothing(dialog, tmp_path):
    dialog.start.click()
    assert "could not be installed" in dialog.log.toPlainText()
    assert list((tmp_path / "python").iterdir()) == []
    assert dialog.start.isEnabled()


def test_cancel_keeps_the_dialog_open_and_changes_nothing(dialog, tmp_path):
    make_wheel(tmp_path / "wheels", "lacking", "1")
    QTimer.singleShot(0, dialog.stop.click)
    dialog.start.click()
    assert dialog.log.toPlainText().endswith("Cancelled.")
    assert dependencies.missing() == ["lacking>=1"] and dialog.start.isEnabled()


def test_a_package_that_is_too_old_is_named(monkeypatch, tmp_path):
    needed = {"numpy": "numpy>=99.1", "pandas": "pandas>=0.25.10"}
    monkeypatch.setattr(dependencies, "requirements", lambda: needed)
    installer = Installer(tmp_path)
    assert "numpy>=99.1" in installer.status.text() and "pandas" not in installer.status.text()
    assert not installer.start.isEnabled()
