"""The Python packages that the algorithms need, and which of them this QGIS lacks."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

MODULE_NAMES = {"scikit-learn": "sklearn"}


def requirements() -> dict[str, str]:
    """Each package's line in requirements.txt, by the name of its module."""
    lines = (Path(__file__).parent / "requirements.txt").read_text(encoding="utf-8").split()
    return {MODULE_NAMES.get(name_of(x), name_of(x).replace("-", "_")): x for x in lines}


def name_of(requirement: str) -> str:
    return requirement.partition(">")[0]


def missing() -> list[str]:
    """The requirements whose packages cannot be found. None of them is imported."""
    return [line for module, line in requirements().items() if find_spec(module) is None]


def is_older(requirement: str) -> bool:
    """Whether the package is here, at a version below the requirement's."""
    from importlib import metadata  # slow to import, and only the installer asks

    name, _, least = requirement.partition(">=")
    try:
        return _numbers(metadata.version(name)) < _numbers(least)
    except metadata.PackageNotFoundError:
        return False


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def use_own_folder(profile: str) -> Path:
    """Where we install. It comes last on the path, so QGIS's own packages always win."""
    version = "{}.{}".format(*sys.version_info)  # compiled packages fit one Python only
    folder = Path(profile, "python", f"envirogauge-packages-{version}")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return folder
