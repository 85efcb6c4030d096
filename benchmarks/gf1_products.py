"""GF-1 products for checks: a real product's XML and RPB around pixels whose truth is known."""

import datetime
import re
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from osgeo import gdal
from scipy import optimize

from ..algorithms.samples.noise import smooth_noise
from ..algorithms.satellite.gf1.metadata import BEIJING
from ..algorithms.satellite.gf1.rpc import EARTH, read_rpc
from ..algorithms.satellite.gf1.sun import sun_position

REAL = "GF1_WFV3_E89.0_N23.9_20200523_L1A0004819525"
SLOPE = 20  # counts per pixel in `ramps`


def write_product(
    folder: Path, name: str, counts: np.ndarray, xml: str, rpb: str, **layout: Any
) -> Path:
    """An unpacked product. Returns its image."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.xml").write_text(xml, "utf-8")
    (folder / f"{name}.rpb").write_text(rpb, "utf-8")
    bands, height, width = counts.shape
    image = folder / "image.tiff"  # GDAL would delete the .rpb of a file that it replaces
    with rasterio.open(
        image, "w", "GTiff", width, height, bands, dtype=counts.dtype, **layout
    ) as file:
        file.write(counts)
    return image.replace(folder / f"{name}.tiff")


def pack(folder: Path, archive: Path) -> Path:
    with tarfile.open(archive, "w:gz", compresslevel=1) as file:
        file.add(folder, "")
    return archive


def noisy_water(shape: tuple[int, int]) -> np.ndarray:
    """Counts that gzip shrinks only to about half."""
    counts = np.random.default_rng(0).integers(0, 30, (4, *shape), np.uint16)
    counts += np.array([330, 250, 150, 60], np.uint16)[:, None, None]
    return counts


def edited(xml: str, **fields: object) -> str:
    for key, value in fields.items():
        xml = re.sub(f"(?<=<{key}>)[^<]*", str(value), xml)
    return xml


def real_part(data: Path, top: int, left: int, shape: tuple[int, ...]) -> tuple[str, str]:
    """The XML and RPB of a window of the real scene."""
    xml, rpb = (
        (data / "gf1/products" / REAL / f"{REAL}.{end}").read_text() for end in ("xml", "rpb")
    )
    rpb = _added(_added(rpb, "lineOffset", 0, -top), "sampOffset", 0, -left)
    return edited(xml, HeightInPixels=shape[0], WidthInPixels=shape[1]), rpb


def _added(rpb: str, key: str, index: int, amount: float) -> str:
    number = list(re.compile(r"[-+]?\d[\d.]*(E[-+]\d+)?").finditer(rpb, rpb.index(key)))[index]
    return f"{rpb[: number.start()]}{float(number[0]) + amount:+.15E}{rpb[number.end() :]}"


def as_counts(
    data: Path, toa: np.ndarray, camera: str, time: datetime.datetime, sun: float
) -> np.ndarray:
    """Reflectance (4 x rows x columns) as counts, rounded at random so that means stay true."""
    gains = pd.read_csv(data / "gf1/calibration.csv").query(
        f"camera == '{camera}' and year == {time.year}"
    )
    esun = pd.read_csv(data / "gf1/esun.csv").query(f"camera == '{camera}'").esun.to_numpy()
    distance = 1 - 0.01672 * np.cos(np.radians(0.9856 * (time.timetuple().tm_yday - 4)))
    per_unit = esun * np.cos(np.radians(sun)) / (np.pi * distance**2 * gains.gain.to_numpy())
    counts = toa * per_unit[:, None, None] + np.random.default_rng(0).random(toa.shape)
    return np.asarray(np.nan_to_num(counts).astype(np.uint16))


def through_sixs(case: pd.DataFrame, ground: np.ndarray) -> np.ndarray:
    """Top-of-atmosphere reflectance by the terms of one case of the 6S reference."""
    terms = case[["t_gas", "path_reflectance", "t_scat", "spherical_albedo"]].to_numpy()
    gas, path, transmittance, albedo = terms.T[..., None, None]
    return np.asarray(gas * (path + transmittance * ground / (1 - albedo * ground)))


def sixs_product(data: Path, folder: Path, case: pd.DataFrame, toa: np.ndarray) -> Path:
    """The real product, moved in time and latitude and tilted to a case's angles and season."""
    first, (rows, columns) = case.iloc[0], toa.shape[1:]
    xml, rpb = real_part(data, 7130 - rows // 2, 6027 - columns // 2, (rows, columns))
    rpb = _added(rpb, "latOffset", 0, -8)  # where the winter sun gets high enough
    rpc = read_rpc(rpb, "")
    lon, lat = rpc.ground(columns / 2, rows / 2, 0)
    month = 7 if first.atmosphere == "midlat_summer" else 3
    midnight = datetime.datetime(2020, month, 28, tzinfo=BEIJING)

    def at(hours: float) -> datetime.datetime:
        return midnight + datetime.timedelta(hours=hours)

    time = at(
        optimize.brentq(lambda h: sun_position(at(h), lon, lat)[0] - first.sun_zenith, 6, 14.1)
    )
    azimuth = sun_position(time, lon, lat)[1] + first.rel_azimuth
    # A point 1000 m up the line of sight must fall on the same pixel.
    up = EARTH.fwd(lon, lat, azimuth, 1000 * np.tan(np.radians(first.view_zenith)))[:2]
    miss = (rpc.pixels(lon, lat, 0) - rpc.pixels(up[0], up[1], 1000)) / rpc.scales[3:]
    for key, amount in zip(("sampNumCoef", "lineNumCoef"), miss, strict=True):
        rpb = _added(rpb, key, 3, amount * rpc.scales[2] / 1000)
    fields = {"CenterTime": f"{time:%Y-%m-%d %H:%M:%S}", "SolarZenith": first.sun_zenith}
    counts = as_counts(data, toa, "WFV1", time, first.sun_zenith)
    return write_product(folder, "case", counts, edited(xml, SensorID="WFV1", **fields), rpb)


def ramps(shape: tuple[int, int]) -> np.ndarray:
    """Counts that zigzag along columns in bands 1 and 3, and along rows in 2 and 4."""
    rows, columns = (
        200 + SLOPE * abs(np.arange(side) % 80 - 40).astype(np.uint16) for side in shape
    )
    across, down = np.broadcast_arrays(columns, rows[:, None])
    return np.array([across, down, across, down])


def write_hills(path: Path, lon: float, lat: float, degrees: float) -> Path:
    """A DEM of one-second cells around a place, from 0 to 3,000 m."""
    side = round(degrees * 3600)
    heights = smooth_noise((side, side), 250, np.random.default_rng(0), 1.4)
    heights = ((heights - heights.min()) / np.ptp(heights) * 3000).astype(np.int16)
    corner = Affine(1 / 3600, 0, lon - degrees / 2, 0, -1 / 3600, lat + degrees / 2)
    with rasterio.open(
        path, "w", "GTiff", side, side, 1, "EPSG:4326", corner, "int16", tiled=True
    ) as file:
        file.write(heights, 1)
    return path


def gdalwarp(image: Path, like: Path, output: Path, heights: str) -> Path:
    """GDAL's exact orthorectification on all cores. `heights` is RPC_DEM=... or RPC_HEIGHT=..."""
    with rasterio.open(like) as grid, gdal.ExceptionMgr(useExceptions=True):
        output.unlink(missing_ok=True)
        options = ["-rpc", "-to", heights, "-et", "0", "-r", "bilinear", "-dstnodata", "0"]
        options += ["-t_srs", grid.crs.to_string(), "-tr", "16", "16"]
        options += ["-te", *map(str, grid.bounds)]
        options += ["-multi", "-wm", "512", "-co", "TILED=YES"]
        for option in ("NUM_THREADS=ALL_CPUS", "XSCALE=1", "YSCALE=1"):
            options += ["-wo", option]
        gdal.Warp(str(output), str(image), options=options).Close()
    return output


def displacement(radiance: Path, warped: Path) -> tuple[float, float]:
    """Between two maps of `ramps`: the largest shift in pixels, and the share in only one."""
    with rasterio.open(radiance) as ours, rasterio.open(warped) as theirs:
        gains = np.array(ours.tags()["GAINS"].split()[:2], np.float32)[:, None, None]
        counts, expected = ours.read([1, 2]) * (ours.scales[0] / gains), theirs.read([1, 2])
    has, should = counts[0] > 0, expected[0] > 0
    shift = np.hypot(*(counts - expected))[has & should] / SLOPE
    return float(shift.max()), float((has ^ should).sum() / should.sum())
