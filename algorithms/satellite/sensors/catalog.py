"""The bands, sensors and quality layers that sensors.json declares. The dialogs import this."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_DECLARED = json.loads(Path(__file__).with_name("sensors.json").read_bytes())


class Wavelengths(NamedTuple):
    """Of the centres that sensors give a band, in nm."""

    shortest: float
    longest: float
    usual: float


BANDS = ("blue", "green", "red", "nir")  # every scene has these
WAVELENGTHS = {name: Wavelengths(*nm) for name, nm in _DECLARED["bands"].items()}  # by our name
QUALITY_LAYERS: dict[str, Any] = _DECLARED["quality"]


@dataclass(frozen=True)
class Sensor:
    title: str
    bands: dict[str, Any]  # by label, our name and the centre in nm; None if it is of no use
    stacks: list[str]

    def named(self, labels: list[str]) -> dict[str, tuple[int, float]]:
        """By our name, the position from 1 and the wavelength of each useful band of a stack."""
        known = [(k, self.bands.get(label)) for k, label in enumerate(labels, 1)]
        found = {band[0]: (k, band[1]) for k, band in known if band}
        if "nir" not in found and "nir2" in found:  # Sentinel-2 at 20 and 60 m has only B8A
            found["nir"] = found.pop("nir2")
        return found


SENSORS = {key: Sensor(**sensor) for key, sensor in _DECLARED["sensors"].items()}
