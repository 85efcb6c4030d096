"""Run the workflows on the synthetic sample region, and write their maps, reports and a project."""

import argparse
import time
from pathlib import Path

from qgis.core import QgsProject

from ..algorithms.i18n import mark, set_language, tr
from ..desktop.sample import add_inputs, add_layers, open_layer, relief
from .headless import run, start_qgis
from .workflows import workflows

LAND = ["sample/rivers.gpkg", "sample/lake.gpkg", "sample/dem.tif"]
DEFAULT_FOLDER = Path(__file__).resolve().parents[1] / "demo"
# Each map's title and files, topmost first.
MAPS = {
    "watershed": (
        mark("Water quality of the sub-basins"),
        ["station_classes.gpkg", *LAND, "water_quality.gpkg"],
    ),
    "tracing": (
        mark("Reaches above a failing section"),
        ["upstream.gpkg", "sample/rivers.gpkg", "sample/lake.gpkg", "reaches.gpkg"],
    ),
    "concentrations": (
        mark("Phosphorus in the sub-basins"),
        ["sample/rivers.gpkg", "sample/lake.gpkg", "concentrations.gpkg"],
    ),
    "grading": (
        mark("River grades by GB 3838"),
        ["bulletin_stations.gpkg", "sample/rivers.gpkg", "bulletin_districts.gpkg"],
    ),
    "satellite": (mark("How often the lake was polluted"), ["frequency.tif"]),
    "bloom": (mark("Algal bloom warning"), ["bloom_warnings.gpkg", "sample/lake_zones.gpkg"]),
    "air": (
        mark("Roadside NO2 forecast"),
        ["air_days.gpkg", "sample/roads.gpkg", "sample/lake.gpkg"],
    ),
}
# The maps that are not named after their workflow.
MADE_BY = {"tracing": "watershed steps", "concentrations": "watershed steps"}


def run_demo(folder: Path, names: list[str]) -> None:
    sample, project = folder / "sample", QgsProject.instance()
    print("The first run also compiles, which adds half a minute. All the data are synthetic.")
    _run_step("sampledata", {"OUTPUT": sample})
    steps = workflows(sample, folder)
    for workflow in dict.fromkeys(MADE_BY.get(name, name) for name in names):
        for step in steps[workflow]:
            _run_step(step.algorithm, step.values(folder))
    # A group for each map comes first in the Layers panel, then the inputs, then the layouts' own.
    drawn = {}
    for name in names:
        title, files = MAPS[name]
        group = project.layerTreeRoot().addGroup(tr(title))
        group.setItemVisibilityChecked(name == names[0])
        drawn[name] = [
            (relief if file.endswith("dem.tif") else open_layer)(folder / file) for file in files
        ]
        add_layers(group, project, drawn[name])
    add_inputs(project, sample).setItemVisibilityChecked(False)
    for name in names:
        values = {
            "LAYERS": drawn[name],
            "TITLE": tr("{title} (synthetic data)", title=tr(MAPS[name][0])),
            "DPI": 200,
            "OUTPUT": folder / f"{name}-map.png",
        }
        _run_step("exportmap", values)
    project.write(str(folder / "demo.qgz"))
    project.clear()
    print(f"\nIn {folder}:")
    for pattern in "*.qgz", "*.png", "*.html", "*.xlsx", "*.docx":
        print(" ", *sorted(file.name for file in folder.glob(pattern)))


def _run_step(algorithm: str, values: dict[str, object]) -> None:
    print(f"  {algorithm:20}", end="", flush=True)
    start = time.perf_counter()
    run(algorithm, **values)
    print(f"{time.perf_counter() - start:6.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py demo", description=__doc__)
    parser.add_argument("workflows", nargs="*", help=f"any of {', '.join(MAPS)}; all by default")
    parser.add_argument("--output", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--language", choices=["en", "zh"], default="en")
    options = parser.parse_args()
    if unknown := set(options.workflows) - MAPS.keys():
        parser.error(f"no such workflow: {', '.join(unknown)}")
    start_qgis()
    set_language(options.language)
    run_demo(options.output.resolve(), options.workflows or list(MAPS))


if __name__ == "__main__":
    main()
