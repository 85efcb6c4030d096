"""Build the zip that QGIS installs."""

import argparse
import zipfile
from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
AT_THE_TOP = ["__init__.py", "plugin.py", "dependencies.py", "requirements.txt", "LICENSE"]
FOLDERS = ["algorithms", "desktop", "i18n", "icons", "processing"]
SUFFIXES = {".py", ".csv", ".html", ".ini", ".json", ".mo", ".model3", ".svg"}
MAX_BYTES = 25 * 10**6
# The plugin repository wants these of whoever publishes the plugin.
CONTACT = ["email", "homepage", "repository", "tracker"]


def build_zip(folder: Path, contact: dict[str, str]) -> Path:
    metadata = (ROOT / "metadata.txt").read_text(encoding="utf-8")
    metadata += "".join(f"{key}={value}\n" for key, value in contact.items())
    parsed = ConfigParser(interpolation=None)
    parsed.read_string(metadata)
    files = [ROOT / name for name in AT_THE_TOP] + sorted(ROOT.glob("README*.md"))
    for name in FOLDERS:
        files += sorted(file for file in (ROOT / name).rglob("*") if file.suffix in SUFFIXES)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"envirogauge-{parsed['general']['version']}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("envirogauge/metadata.txt", metadata)
        for file in files:
            archive.write(file, "envirogauge" / file.relative_to(ROOT))
    if path.stat().st_size > MAX_BYTES:
        raise SystemExit(f"{path} is larger than the plugin repository allows.")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py package", description=__doc__)
    for key in CONTACT:
        parser.add_argument(f"--{key}", help="required by the plugin repository")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="a folder")
    options = parser.parse_args()
    contact = {key: value for key in CONTACT if (value := getattr(options, key))}
    print(build_zip(options.output, contact))
    if lacking := [f"--{key}" for key in CONTACT if key not in contact]:
        print(f"It installs as it is. To publish it, also give {', '.join(lacking)}.")


if __name__ == "__main__":
    main()
