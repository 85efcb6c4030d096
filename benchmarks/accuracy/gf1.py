"""preparegf1 against independent references. None of them holds real GF-1 pixels."""

import datetime
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...algorithms.samples.products import Pass
from ...algorithms.satellite.gf1.metadata import BEIJING
from ...algorithms.satellite.gf1.prepare import Options, prepare_gf1
from ...algorithms.satellite.gf1.rpc import read_rpc
from ...algorithms.satellite.gf1.sun import sun_position
from ...algorithms.satellite.scene import Scene
from .. import gf1_products as products
from . import Check

USUAL_AOT = 0.145  # 40 km visibility, which open scripts for GF-1 assume for every scene
CROPS = [0.03, 0.06, 0.04, 0.35]
# The darkest thing in each made-up scene.
TARGETS = {
    "clear water": [0.02, 0.025, 0.008, 0.002],
    "dense forest": [0.015, 0.035, 0.018, 0.30],
    "conifers": [0.01, 0.025, 0.012, 0.22],
    "crops and turbid water": [0.04, 0.07, 0.06, 0.02],
}


def checks(data: Path, folder: Path) -> Iterator[Check]:
    cases = [case for _, case in pd.read_csv(data / "gf1/sixs_reference.csv").groupby("case")]
    yield _sun(data)
    yield _positions(data)
    yield _hills(data, folder)
    yield _reflectance(data, folder, cases)
    for name in TARGETS:
        yield _aerosol(data, folder, cases[::3], name)
    yield _harsha(data, folder)


def _sun(data: Path) -> Check:
    errors = []
    for row in pd.read_csv(data / "gf1/sun_check.csv").itertuples():
        time = datetime.datetime.fromisoformat(row.CenterTime).replace(tzinfo=BEIJING)
        found = sun_position(time, row.lon, row.lat)
        errors.append(np.subtract(found, [row.xml_SolarZenith, row.xml_SolarAzimuth]))
    zenith, azimuth = np.abs(errors).max(axis=0)
    measured = f"zenith within {zenith:.3f}°, azimuth within {azimuth:.3f}°"
    return Check(
        "Sun angles in 5 real Gaofen products", measured, "", "0.05°", max(zenith, azimuth) < 0.05
    )


def _positions(data: Path) -> Check:
    points = pd.read_csv(data / "gf1/rpc_checkpoints.csv").to_numpy().T
    rpc = read_rpc(products.real_part(data, 0, 0, (1, 1))[1], "")
    error = np.hypot(*(rpc.pixels(points[3], points[4], points[2]) + 0.5 - points[:2])).max()
    what = "18 checkpoints of a real RPC, from GDAL's iterated inverse"
    return Check(what, f"within {error:.3f} pixel", "", "0.1 pixel", error < 0.1)


def _hills(data: Path, folder: Path) -> Check:
    shape = 1500, 1500
    xml, rpb = products.real_part(data, 12_000, 10_400, shape)
    image = products.write_product(folder, "hills", products.ramps(shape), xml, rpb)
    lon, lat = read_rpc(rpb, "").ground(750, 750, 0)
    dem = products.write_hills(folder / "dem.tif", lon, lat, 0.4)
    prepare_gf1(image, ours := folder / "ours.tif", Options(dem, level="radiance"))
    warped = products.gdalwarp(image, ours, folder / "gdal.tif", f"RPC_DEM={dem}")
    shift, _ = products.displacement(ours, warped)
    what = "A real RPC over 3,000 m of synthetic relief, against exact gdalwarp"
    return Check(what, f"within {shift:.3f} pixel", "", "0.1 pixel", shift < 0.1)


def _reflectance(data: Path, folder: Path, cases: list[pd.DataFrame]) -> Check:
    errors = []
    for case in cases:
        toa = case[["toa_rho_0p02", "toa_rho_0p30"]].to_numpy()[:, None].repeat(32, 1).repeat(16, 2)
        image = products.sixs_product(data, folder, case, toa)
        for aot in (case.aot550.iloc[0], USUAL_AOT):
            options = Options(aot=aot, elevation=0, nearest=True)
            values = prepare_gf1(image, folder / "out.tif", options).pixels
            dark = values[3] < (values[3].min() + values[3].max()) / 2
            errors.append([values[:, dark].mean(1) - 0.02, values[:, ~dark].mean(1) - 0.3])
    ours, usual = (np.abs(errors[k::2]).max(axis=(1, 2)) for k in (0, 1))
    share = float(np.mean(ours <= 0.005))
    return Check(
        f"Surface reflectance 0.02 and 0.30 from counts, {len(cases)} cases of 6S, AOT given",
        f"all four bands within 0.005 in {share:.0%}; largest error {ours.max():.4f}",
        f"AOT fixed at {USUAL_AOT}: {np.mean(usual <= 0.005):.0%}",
        "95%",
        share >= 0.95,
    )


def _aerosol(data: Path, folder: Path, cases: list[pd.DataFrame], target: str) -> Check:
    ground = np.empty((4, 64, 64))
    ground.T[:], ground.T[:16] = CROPS, TARGETS[target]
    true, found = np.array([case.aot550.iloc[0] for case in cases]), []
    for case in cases:
        image = products.sixs_product(data, folder, case, products.through_sixs(case, ground))
        found.append(prepare_gf1(image, folder / "out.tif", Options(elevation=0)).aot)
    error = np.array(found) - true
    return Check(
        f"Automatic AOT, {len(cases)} synthetic scenes through 6S; darkest target: {target}",
        f"mean absolute error {np.abs(error).mean():.3f}, bias {error.mean():+.3f}",
        f"AOT fixed at {USUAL_AOT}: {np.abs(true - USUAL_AOT).mean():.3f}",
    )


def _harsha(data: Path, folder: Path) -> Check:
    """Sentinel-2 stands in for WFV3. The files state no time or view, so those are assumed.

    They are cut to the lake, so the aerosol depth has no dark vegetation to go by.
    """
    toa, surface = (
        _read(data / f"gf1/imagery/harsha_s2_{level}_bgrn.tif") for level in ("toa", "sr")
    )
    time = datetime.datetime(2016, 8, 8, 16, 25, tzinfo=datetime.timezone.utc)
    look = Pass("WFV3", time, -84.13, 39.02, 223, toa.shape[1:], 0)
    sun = float(sun_position(time, look.lon, look.lat)[0])
    counts = products.as_counts(data, toa, look.camera, time, sun)
    image = products.write_product(folder, "harsha", counts, look.xml(0), look.rpb())
    ours, usual = (
        prepare_gf1(image, folder / "out.tif", Options(aot=aot, nearest=True))
        for aot in (None, USUAL_AOT)
    )

    def off(values: np.ndarray) -> str:
        medians = np.nanmedian(values, axis=(1, 2)) - np.nanmedian(surface, axis=(1, 2))
        return ", ".join(f"{median:+.3f}" for median in medians)

    return Check(
        "Harsha Lake, Sentinel-2 as a stand-in: median blue, green, red and NIR, less those of "
        "its surface product",
        f"{off(ours.preview)} (automatic AOT {ours.aot:.2f})",
        f"uncorrected {off(toa)}; AOT fixed at {USUAL_AOT}: {off(usual.preview)}",
    )


def _read(path: Path) -> np.ndarray:
    with Scene(path) as scene:
        return scene.read()
