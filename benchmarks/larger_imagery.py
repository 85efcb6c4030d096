"""The imagery algorithms' inputs, with many times the sample's cells, stations or scenes."""

import datetime
import shutil
import tarfile
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
from rasterio.enums import Resampling

from ..algorithms.samples.landsat import write_landsat
from ..algorithms.satellite.gf1.prepare import Options, prepare_gf1
from ..algorithms.satellite.scene import Scene
from .gf1_products import edited, pack, write_product


def refine(path: Path, times: int, resampling: Resampling) -> None:
    """Give a raster so many times the cells, over the same ground."""
    with rasterio.open(path) as source:
        height, width = (round(size * times**0.5) for size in source.shape)
        values = source.read(out_shape=(source.count, height, width), resampling=resampling)
        place = rasterio.transform.from_bounds(*source.bounds, width, height)
        profile = source.profile | {"height": height, "width": width, "transform": place}
        tags, names, scales = source.tags(), source.descriptions, source.scales
    with rasterio.open(path, "w", **profile) as finer:
        finer.write(values)
        finer.update_tags(**tags)
        finer.descriptions, finer.scales = names, scales


def larger_inputs(sample: Path, product: Path, times: int) -> dict[str, dict[str, Any]]:
    """By algorithm, the inputs to replace. Training reads what `extractbands` then gives."""
    scene = sample / "fine_scene.tif"
    prepare_gf1(product, scene, Options(dem=sample / "dem.tif"))
    refine(scene, times, Resampling.nearest)
    with Scene(scene) as opened:
        grid, bands, clear = opened.grid, opened.read(), np.zeros(opened.grid.shape, bool)
    landsat = write_landsat(sample, datetime.date(2021, 8, 30), grid, bands, clear, clear)
    return {
        "preparegf1": {"INPUT": _wider_product(product, times, sample / "wide")},
        "extractbands": _more_stations(sample, times),
        "importscene": {"INPUT": landsat},
        "monitorscenes": {"SCENE_FOLDER": _more_scenes(product.parent, times, sample / "many")},
    } | {name: {"INPUT": scene} for name in ("classifyscene", "bloomextent", "retrievescene")}


def _wider_product(product: Path, times: int, folder: Path) -> Path:
    name = product.name.removesuffix(".tar.gz")
    with tarfile.open(product) as archive:
        archive.extractall(folder, filter="data")
    with rasterio.open(folder / f"{name}.tiff") as image:
        counts = np.tile(image.read(), (2, times // 2))
    xml, rpb = ((folder / f"{name}.{ending}").read_text() for ending in ("xml", "rpb"))
    xml = edited(xml, HeightInPixels=counts.shape[1], WidthInPixels=counts.shape[2])
    write_product(folder, name, counts, xml, rpb)
    return pack(folder, folder.with_name(product.name))


def _more_stations(sample: Path, times: int) -> dict[str, Path]:
    files = {"STATIONS": sample / "many_stations.gpkg", "RECORDS": sample / "many_records.csv"}

    def copies(table: pd.DataFrame) -> Any:
        return pd.concat(table.assign(station=table["station"] + f"-{k}") for k in range(times))

    stations = copies(gpd.read_file(sample / "lake_stations.gpkg", layer=0))
    stations.to_file(files["STATIONS"], index=False)
    copies(pd.read_csv(sample / "lake_records.csv")).to_csv(files["RECORDS"], index=False)
    return files


def _more_scenes(products: Path, times: int, folder: Path) -> Path:
    folder.mkdir()
    for product in products.iterdir():
        for k in range(times):
            shutil.copy(product, folder / product.name.replace("L1A0", f"L1A{k}"))
    return folder
