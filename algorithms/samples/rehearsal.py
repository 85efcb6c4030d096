"""Each subject's main road on the sample, which leaves numba's cache filled.

Running the real functions compiles the kernels for just the types that real runs give them.
"""

import tempfile
from pathlib import Path

import rasterio

from ..air.forecast import forecast_nox
from ..air.training import train_nox
from ..bloom.training import train_bloom
from ..compiled import start_numba
from ..progress import SILENT, Progress
from ..satellite.extraction import extract_bands
from ..satellite.gf1.prepare import Options, prepare_gf1
from ..satellite.importing import import_scene
from ..satellite.mapping import bloom_extent, classify_scene
from ..satellite.retrieval import retrieve_scene, train_retrieval
from ..satellite.training import train_elm
from ..watershed.drainage.delineation import delineate
from ..watershed.quality.workflow import map_water_quality
from ..watershed.zonal.statistics import basin_statistics
from .folder import write_samples


def rehearse(parent: str | Path, progress: Progress = SILENT) -> None:
    """In a temporary folder inside `parent`."""
    start_numba()
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        sample = write_samples(folder).folder
        for subject in _watershed, _satellite, _air, _bloom:
            progress.info(subject.__name__)
            subject(sample)


def _watershed(sample: Path) -> None:
    dem, cover = sample / "dem.tif", sample / "landcover.tif"
    records, drainage = sample / "water_records.csv", {"rivers": sample / "rivers.gpkg"}
    map_water_quality(records, dem, rasters=[dem], landcover=cover, drainage=drainage).report()
    # Rasters of 32-bit integers or of doubles are read as doubles, and all others as floats.
    with rasterio.open(cover) as source:
        values, profile = source.read(), source.profile | {"dtype": "float64"}
    doubles = sample / "doubles.tif"
    with rasterio.open(doubles, "w", **profile) as copy:
        copy.write(values)
    basins = delineate(dem, keep_filled=True).basins
    basin_statistics(basins, rasters=[doubles], landcover=doubles)


def _satellite(sample: Path) -> None:
    scene, water, output = sample / "scene.tif", sample / "lake.gpkg", sample / "map.tif"
    import_scene(next(sample.glob("landsat/*.tar")), scene)
    bloom_extent(scene, water, output)
    options = Options(dem=sample / "dem.tif")
    prepare_gf1(next(sample.glob("gf1/*_20210822_*")), scene, options)
    records = sample / "lake_stations.gpkg", sample / "lake_records.csv"
    pixels = extract_bands(sample / "gf1", *records, water=water).pixels
    classify_scene(scene, train_elm(pixels).model, output, water=water)
    retrieve_scene(scene, train_retrieval(pixels, "turbidity").model, output, water=water)


def _air(sample: Path) -> None:
    series = sample / "air_series.csv"
    model = train_nox(series, target_field="NO2").model
    forecast_nox(series, model, sample / "weather_ahead.csv")


def _bloom(sample: Path) -> None:
    train_bloom(sample / "bloom_records.csv", "Chla (µg/L)", 40, rivals=True)
