"""A pollutant's name, and the standards' figures in the unit of its forecasts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...standards import air
from ...tables.schema.units import UNITS
from ...tables.schema.vocabulary import TERMS
from ..series.variables import MOLAR_MASSES, MOLAR_VOLUME

_FORMULAS = {
    name.lower().replace(".", ""): name
    for name in ("NO", "NO2", "NOx", "O3", "CO", "SO2", "PM10", "PM2.5")
}


@dataclass(frozen=True)
class Pollutant:
    key: str  # of the vocabulary, or else the header
    unit: str  # a mass per volume or a mixing ratio, or empty if not known

    @property
    def name(self) -> str:
        """As monitoring reports write it in every language."""
        return _FORMULAS.get(self.key, self.key)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.key in _FORMULAS else self.name

    @property
    def has_limits(self) -> bool:
        return self.key in air.DAILY_LIMITS and self.unit in UNITS

    @property
    def has_index(self) -> bool:
        return self.has_limits and air.has_index(self.key)

    @property
    def to_standard(self) -> float:
        """The factor to the standard's unit, at its reference state for gases."""
        unit, standard = UNITS[self.unit], UNITS[TERMS[self.key].unit]
        if unit.family == "mass":
            return unit.factor_to(standard)
        per_ppb = MOLAR_MASSES[self.key] / MOLAR_VOLUME * UNITS["µg/m³"].factor_to(standard)
        return unit.factor_to(UNITS["ppb"]) * per_ppb

    def limits(self, times: ArrayLike, hourly: bool = True) -> np.ndarray:
        """GB 3095's limit at each time, or NaN."""
        if not self.has_limits:
            return np.full(np.shape(times), np.nan)
        return air.limits(self.key, times, hourly) / self.to_standard

    def iaqi(self, values: ArrayLike, times: ArrayLike, hourly: bool) -> np.ndarray:
        """HJ 633's index of each value, or NaN."""
        if not self.has_index:
            return np.full(np.shape(times), np.nan)
        return air.iaqi(self.key, np.asarray(values) * self.to_standard, times, hourly)
