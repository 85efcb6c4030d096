"""Measure accuracy on a folder of validation data, and print a Markdown table."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from ...scripts.headless import start_qgis


def main() -> None:
    known = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="laid out as docs/validation.md says")
    parser.add_argument("names", nargs="*", help=", ".join(known))
    options = parser.parse_args()
    os.environ["GDAL_PAM_ENABLED"] = "NO"  # write nothing beside the data
    start_qgis()
    print("| Check | Measured | Beside | Target |\n|---|---|---|---|")
    for name in options.names or known:
        module = import_module(f"{__package__}.{name}")
        with tempfile.TemporaryDirectory() as folder:
            for check in module.checks(options.data.resolve(), Path(folder)):
                target = check.target + ("" if check.met else ", **missed**")
                row = [check.what, check.measured, check.baseline, target]
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
