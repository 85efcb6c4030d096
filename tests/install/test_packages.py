"""The zip and the wheel, used from outside the checkout."""

import configparser
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from envirogauge.scripts.package import build_zip
from envirogauge.tests.helpers import ROOT


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with zipfile.ZipFile(build_zip(tmp_path_factory.mktemp("zip"), {"tracker": "x"})) as opened:
        yield opened


def test_the_zip_meets_the_repositorys_rules(archive):
    names = archive.namelist()
    assert {name.split("/")[0] for name in names} == {"envirogauge"}
    assert {"envirogauge/LICENSE", "envirogauge/__init__.py"} <= set(names)
    assert not any("/." in name for name in names)
    assert [name for name in names if b"\0" in archive.read(name)] == ["envirogauge/i18n/zh_CN.mo"]
    (metadata := configparser.ConfigParser()).read_string(
        archive.read("envirogauge/metadata.txt").decode()
    )
    assert metadata["general"]["tracker"] == "x"
    assert f'version = "{metadata["general"]["version"]}"' in (ROOT / "pyproject.toml").read_text()
    for line in (ROOT / "requirements.txt").read_text().split():
        assert line.partition(">")[0] in metadata["general"]["about"].lower()


def test_a_git_install_has_all_that_the_zip_has_and_runs_the_main_job(archive, sample, tmp_path):
    """pip builds a wheel from the clone, so this tries the wheel too."""
    clone, site = tmp_path / "clone", tmp_path / "site"
    archive.extractall(tmp_path)
    (tmp_path / "envirogauge").rename(clone)
    shutil.copy(ROOT / "pyproject.toml", clone)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init"], ["add", "."], [*identity, "commit", "-m", "All"]:
        subprocess.run(["git", *command], cwd=clone, check=True, capture_output=True)
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", site]
    subprocess.run([*pip, f"git+{clone.as_uri()}"], check=True, cwd=tmp_path)
    assert [n for n in archive.namelist() if not (site / n).exists() and ".md" not in n] == []

    paths = [
        p for p in os.environ["PYTHONPATH"].split(os.pathsep) if not Path(p, "envirogauge").exists()
    ]
    env = os.environ | {"QGIS_PLUGINPATH": str(site), "PYTHONPATH": os.pathsep.join(paths)}
    inputs = {"INPUT": "water_records.csv", "DEM": "dem.tif", "LANDCOVER": "landcover.tif"}
    values = {key: str(sample / name) for key, name in inputs.items()}
    values |= {"OUTPUT": "map.gpkg", "MODEL": "map.egmodel", "REPORT": "map.html"}
    printed = subprocess.run(
        ["qgis_process", "run", "envirogauge:mapwaterquality", "-"],
        input=json.dumps({"inputs": values}),
        env=env,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert printed.returncode == 0, printed.stderr
    assert json.loads(printed.stdout)["results"]["KAPPA"] > 0.5
    assert list(site.rglob("*.nbi")), "the installed copy did the work"
