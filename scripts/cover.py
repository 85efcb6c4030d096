"""Rewrite the map at the top of the README, in both languages, from the real data of the Rhine."""

import argparse
import os
import tempfile
from pathlib import Path

from ..algorithms.i18n import sentences, set_language, tr
from ..desktop.sample import open_layer
from ..processing.styling.style import CAPTION
from .headless import run
from .screenshots import save


def print_rhine(rhine: Path, folder: Path) -> Path:
    """With default settings."""
    inputs = {"INPUT": rhine / "samples.csv", "DEM": rhine / "rhine_elv0.tif"}
    layers = {key: folder / f"{key}.gpkg" for key in ("STATIONS_OUT", "STREAMS", "OUTPUT")}
    run("mapwaterquality", **inputs, **layers, MODEL=folder / "forest.egmodel", RIVALS=False)
    credit = tr("Samples: European Environment Agency, Waterbase. Elevation: Deltares, pyflwdir.")
    page = {
        "TITLE": tr("Water quality of the Rhine and Meuse basins, 2000–2019"),
        "NOTE": sentences(open_layer(layers["OUTPUT"]).customProperty(CAPTION), credit),
        "LABELS": False,
        "KEEP_LAYOUT": False,
    }
    run("exportmap", LAYERS=list(layers.values()), OUTPUT=folder / "map.png", **page)
    return folder / "map.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="laid out as docs/validation.md says")
    rhine = parser.parse_args().data.resolve() / "basins" / "rhine"
    os.environ["GDAL_PAM_ENABLED"] = "NO"  # write nothing beside the data
    for language, name in ("en", "rhine-map"), ("zh", "rhine-map-zh"):
        set_language(language)
        with tempfile.TemporaryDirectory() as folder:
            save(print_rhine(rhine, Path(folder)), name, 1500)


if __name__ == "__main__":
    main()
