#!/usr/bin/env python3
"""Set up real QGIS beside the checkout and run things in it. Needs only Python 3.10 or later."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess  # nosec B404
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
DEV = ROOT / ".dev"
# QGIS, mypy and Python all find the checkout through this link, under its package name.
PLUGINS = DEV / "plugins"
WINDOWS = os.name == "nt"

COMMANDS = {
    "demo": "run every workflow on the synthetic sample region, into demo/",
    "test": "run the tests; further arguments go to pytest",
    "lint": "run ruff, mypy and Bandit",
    "run": "run any command in the environment, offscreen, with the plugin enabled",
    "qgis": "open the QGIS desktop with the plugin enabled",
    "bench": "time the algorithms beside their peers",
    "accuracy": "measure accuracy on a folder of validation data",
    "wheels": "install the zip in a bare QGIS desktop, and run every workflow on PyPI's wheels",
    "windows": "run the library on Windows Python under Wine; needs root and debootstrap",
    "package": "build the plugin zip, into dist/",
}

# The profile stays offline and has the plugin switched on.
SETTINGS = """\
[PythonPlugins]
envirogauge=true
processing=true
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[plugins]
automatically-check-for-updates=false
[qgis]
checkVersion=false
"""


def call(*command: str | Path, env: dict[str, str] | None = None, cwd: Path | None = None) -> None:
    """Run a command, and stop with its exit code if it fails."""
    program = shutil.which(str(command[0]), path=(env or os.environ)["PATH"])
    if program is None:
        sys.exit(f"dev.py: no such command: {command[0]}")
    if code := subprocess.call([program, *map(str, command[1:])], env=env, cwd=cwd):  # nosec B603
        sys.exit(code)


def build_environment(file: Path) -> dict[str, str]:
    """Build the environment if its file has changed, and return the variables that activate it."""
    prefix = DEV / file.stem
    digest = hashlib.sha256(file.read_bytes() + bytes(prefix)).hexdigest()[:16]
    variables = prefix / f"variables-{digest}.json"
    if not variables.exists():
        print(f"Building {prefix} from {file.name}. With QGIS that is about 1 GB to download.")
        venv = DEV / "bootstrap"
        python = venv / ("Scripts/python.exe" if WINDOWS else "bin/python")
        if not python.exists():  # the tests call this too, from another Python
            call(sys.executable, "-m", "venv", venv)
        call(python, "-m", "pip", "install", "--quiet", "py-rattler==0.30.*", "pyyaml==6.*")
        for outdated in prefix.glob("variables-*.json"):
            outdated.unlink()
        call(python, "-I", ROOT / "scripts" / "build_environment.py", file, prefix, variables)
    found: dict[str, str] = json.loads(variables.read_text(encoding="utf-8"))
    return found | {"PATH": found["PATH"] + os.environ["PATH"]}


def link_plugin() -> None:
    link = PLUGINS / "envirogauge"
    if link.resolve() != ROOT:
        PLUGINS.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        if WINDOWS:  # a junction, unlike a symbolic link, needs no privilege
            call("cmd", "/c", "mklink", "/J", link, ROOT)
        else:
            link.symlink_to(Path("..", ".."))


def make_profile(name: str) -> Path:
    folder = DEV / f"{name}-profile"
    settings = folder / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    if not settings.exists():
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(SETTINGS, encoding="utf-8")
    return folder


def environment(file: Path) -> dict[str, str]:
    # These are meant for another Python. Without bytecode, each start would take seconds longer.
    foreign = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in foreign}
    env = inherited | build_environment(file)
    link_plugin()
    paths = [str(PLUGINS), *env.get("PYTHONPATH", "").split(os.pathsep), str(DEV / "peers")]
    return env | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "PROJ_NETWORK": "OFF",
        "PYTHONNOUSERSITE": "1",
        # With the checkout on the path, our processing/ would hide QGIS's own.
        "PYTHONSAFEPATH": "1",
        "QGIS_PLUGINPATH": str(PLUGINS),
        "QGIS_CUSTOM_CONFIG_PATH": env.get("QGIS_CUSTOM_CONFIG_PATH", str(make_profile(file.stem))),
    }


def lint(env: dict[str, str]) -> None:
    call("ruff", "check", ".", env=env, cwd=ROOT)
    call("ruff", "format", "--check", ".", env=env, cwd=ROOT)
    typed = env | {"MYPYPATH": str(PLUGINS), "PYTHONPATH": ""}
    call("mypy", "--config-file", ROOT / "pyproject.toml", "-p", "envirogauge", env=typed, cwd=DEV)
    call("bandit", "--quiet", "-c", "pyproject.toml", "-r", ".", env=env, cwd=ROOT)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"  {name:9} {text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--environment", type=Path, default=ROOT / "environment.yml", help="another conda file"
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    command, arguments = options.command, options.arguments
    if command == "run" and not arguments:
        parser.error("run needs a command, such as: run qgis_process list")

    bare = ROOT / "scripts" / "qgis-3.40-bare.yml"
    env = environment(bare if command == "wheels" else options.environment.resolve())
    if command == "qgis":
        profiles = env["QGIS_CUSTOM_CONFIG_PATH"]
        call("qgis", "--noversioncheck", "--profiles-path", profiles, *arguments, env=env)
        return
    env["QT_QPA_PLATFORM"] = "offscreen"
    if command == "run":
        call(*arguments, env=env)
    elif command == "test":
        call("pytest", *(arguments or ["-n", "auto", "--dist", "loadfile"]), env=env, cwd=ROOT)
    elif command == "lint":
        lint(env)
    elif command in ("bench", "accuracy"):
        peers = ROOT / "benchmarks" / "peers.txt"
        installed = DEV / "peers" / peers.name
        if not installed.exists() or installed.read_bytes() != peers.read_bytes():
            call("pip", "install", "-q", "--no-deps", "-t", installed.parent, "-r", peers, env=env)
            shutil.copy(peers, installed)
        module = "speed" if command == "bench" else "accuracy"
        call("python", "-m", f"envirogauge.benchmarks.{module}", *arguments, env=env)
    elif command in ("wheels", "windows"):
        call("python", "-m", f"envirogauge.scripts.try_{command}", env=env)
    else:
        call("python", "-m", f"envirogauge.scripts.{command}", *arguments, env=env)


if __name__ == "__main__":
    main()
