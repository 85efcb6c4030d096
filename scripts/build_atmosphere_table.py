"""Build algorithms/satellite/gf1/atmosphere.json by running 6SV 1.1 (conda-forge's `sixs`).

Scattering changes smoothly with wavelength, so it is run at four wavelengths and integrated over
each band's response. Gas absorption does not, so it is run for each band.
"""

import argparse
import csv
import itertools
import json
import re
import subprocess  # nosec B404
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

TABLE = Path(__file__).parents[1] / "algorithms" / "satellite" / "gf1" / "atmosphere.json"
WAVELENGTHS = [0.47, 0.55, 0.67, 0.86]  # µm
AOTS = [0, 0.2, 0.55, 1.1, 2]
HEIGHTS = [0, 4]  # km
SUNS, VIEWS, AZIMUTHS = [0, 30, 50, 65, 76], [0, 24, 45], [0, 90, 180]
ANGLES = [*range(50, 150, 10), *range(150, 170, 4), *range(170, 181, 2)]  # of scattering
PROFILES = {"tropical": 1, "midlat_summer": 2, "midlat_winter": 3}
GAS_HEIGHTS, AIR_MASSES = [0, 1.5, 4], [2, 3.4, 5.6]
STEP = 0.0025  # µm: the only one at which 6S takes a response
SPECTRUM = np.arange(170, 376) * STEP


@cache
def run_sixs(program: str, cards: str) -> str:
    done = subprocess.run([program], input=cards, capture_output=True, text=True, check=True)  # nosec B603
    return done.stdout


class SixS:
    """One run: continental aerosol over black Lambertian ground, seen from orbit."""

    def __init__(
        self,
        program: str,
        spectrum: float | np.ndarray,
        aot: float = 0,
        height: float = 0,
        sun: float = 0,
        view: float = 0,
        azimuth: float = 0,
        profile: int = 0,
    ) -> None:
        if isinstance(spectrum, np.ndarray):
            first, last = np.flatnonzero(spectrum)[[0, -1]]
            response = "\n".join(f"{value:.5f}" for value in spectrum[first : last + 1])
            band = f"1\n{SPECTRUM[first]:.4f} {SPECTRUM[last]:.4f}\n{response}"
        else:
            band = f"-1\n{spectrum:.4f}"
        geometry = f"0\n{sun} 0 {view} {azimuth if sun and view else 0} 1 1"
        aerosol = f"1\n0\n{aot}" if aot else "0\n-1"
        cards = [geometry, profile, aerosol, -height, -1000, band, "0\n0\n0\n0.0\n-1\n"]
        self.text = run_sixs(program, "\n".join(map(str, cards)))

    def __getitem__(self, label: str) -> list[float]:
        """The numbers that follow a label in the printout."""
        found = re.search(re.escape(label).replace(r"\ ", " +") + r"[\s*:]+([-\d. ]+)", self.text)
        if found is None:
            raise RuntimeError(f"6S printed no {label}:\n{self.text}")
        return [float(number) for number in found[1].split()]


def tabulate(value: Any, *axes: Any) -> list[Any]:
    values = [value(*point) for point in itertools.product(*axes)]
    return list(np.reshape(values, [len(axis) for axis in axes]).round(5).tolist())


def scattering(program: str) -> dict[str, Any]:
    def column(label: str, index: int, *axes: Any) -> list[Any]:
        return tabulate(lambda *point: SixS(program, *point)[label][index], WAVELENGTHS, *axes)

    def phase(wavelength: float, angle: float) -> float:
        half = (180 - angle) / 2
        run = SixS(program, wavelength, 0.01, 0, half, half, 180)
        return run["phase function I"][1] * run["sing. scat. albedo"][1]

    return {
        "path": column("reflectance I", 2, AOTS, HEIGHTS, SUNS, VIEWS, AZIMUTHS),
        "transmittance": column('total sca. "', 0, AOTS, HEIGHTS, SUNS),
        "spherical_albedo": column("spherical albedo", 2, AOTS, HEIGHTS),
        "rayleigh_depth": column("optical depth total", 0, [0], HEIGHTS),
        "aerosol_depth": column("optical depth total", 1, [1]),
        "aerosol_phase": tabulate(phase, WAVELENGTHS, ANGLES),
    }


def read_responses(path: Path) -> dict[str, list[np.ndarray]]:
    """Each camera's four responses on `SPECTRUM`, cut at 1% of their peaks."""
    points = defaultdict(list)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["satellite"] == "GF1":
                point = float(row["wavelength_nm"]) / 1000, float(row["response"])
                points[row["camera"], row["band"]].append(point)
    responses = defaultdict(list)
    for (camera, _), curve in sorted(points.items()):
        response = np.interp(SPECTRUM, *np.array(sorted(curve)).T)
        responses[camera].append(np.where(response > 0.01 * response.max(), response, 0))
    return responses


def band_weights(response: np.ndarray, sunlight: np.ndarray) -> list[float]:
    """Weights of `WAVELENGTHS` that give a band's mean of any sum of these four powers."""
    powers = np.array([[0], [-1], [-2], [-4]])
    means = np.average(SPECTRUM**powers, axis=1, weights=response * sunlight)
    return list(np.linalg.solve(np.array(WAVELENGTHS) ** powers, means).round(6).tolist())


def bands(program: str, responses: dict[str, list[np.ndarray]]) -> dict[str, Any]:
    def gas(response: np.ndarray, profile: int, height: float, air_mass: float) -> float:
        zenith = round(float(np.degrees(np.arccos(2 / air_mass))), 3)
        run = SixS(program, response, 0, height, zenith, zenith, 0, profile)
        return run["global gas. trans."][2]

    sunlight = np.array([SixS(program, w)["sol. spect (in w/m2/mic)"][0] for w in SPECTRUM])
    return {
        camera: {
            "weights": [band_weights(response, sunlight) for response in four],
            "gas": tabulate(gas, four, PROFILES.values(), GAS_HEIGHTS, AIR_MASSES),
        }
        for camera, four in responses.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "responses", type=Path, help="CSV: satellite, camera, band, wavelength_nm, response"
    )
    parser.add_argument("--sixs", default="sixs", help="the 6S program")
    options = parser.parse_args()
    table = {
        "about": "6SV 1.1, continental aerosol. Made by scripts/build_atmosphere_table.py.",
        "wavelengths": WAVELENGTHS,
        "aots": AOTS,
        "heights": HEIGHTS,
        "suns": SUNS,
        "views": VIEWS,
        "azimuths": AZIMUTHS,
        "angles": ANGLES,
        "profiles": list(PROFILES),
        "gas_heights": GAS_HEIGHTS,
        "air_masses": AIR_MASSES,
        **scattering(options.sixs),
        **bands(options.sixs, read_responses(options.responses)),
    }
    lines = [f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in table.items()]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
