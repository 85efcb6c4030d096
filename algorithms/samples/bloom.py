"""Ten years of monthly lake records, in which warm, calm months and phosphorus bring blooms."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from scipy.signal import lfilter

from ..progress import Progress
from ..vectors.writing import write_layer
from .region import Region

# The record ends in early summer, when a warning is most wanted.
MONTHS = pd.date_range("2011-06-01", "2021-05-01", freq="MS")
PER_REACH = 3


def write(region: Region, folder: Path, rng: np.random.Generator, progress: Progress) -> None:
    places = np.concatenate([_spread_over(zone) for zone in region.zones.geometry])
    shape = len(places), len(MONTHS)
    # The rivers bring their phosphorus to the west.
    west = np.interp(places[:, :1], region.lake.bounds[::2], [1, 0])
    angle = 2 * np.pi * (MONTHS.month.to_numpy() - 1) / 12

    def drift(lake: float, station: float, memory: float) -> np.ndarray:
        """Noise that lasts from month to month, some of it shared by the whole lake."""
        shocks = rng.normal(0, lake, len(MONTHS)) + rng.normal(0, station, shape)
        return np.asarray(lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks))

    warmth, calm, load = drift(1.7, 0.4, 0.6), drift(0.22, 0.1, 0.4), drift(0.3, 0.22, 0.8)
    temperature = 17.5 - 11.5 * np.cos(angle - 0.25) + warmth
    phosphorus = 0.04 * np.exp(1.1 * west + load - 0.12 * np.cos(angle))
    growth = 0.085 * (temperature - 17) + 0.9 * np.log(phosphorus / 0.07) + 0.9 * calm
    # Algae answer to this month and the last.
    algae = 0.4 * growth + 0.6 * np.roll(growth, 1, axis=1) + drift(0.16, 0.2, 0.5)

    def read(values: np.ndarray, error: float, decimals: int) -> np.ndarray:
        return np.asarray((values * np.exp(rng.normal(0, error, shape))).round(decimals).ravel())

    lon, lat = region.lon_lat(*places.T)
    days = pd.to_timedelta(rng.integers(3, 10, len(MONTHS)), "D")
    records = pd.DataFrame(
        {
            "station": np.repeat([f"L{k + 1}" for k in range(len(places))], len(MONTHS)),
            "reach": np.repeat(region.zones["name"].to_numpy(), PER_REACH * len(MONTHS)),
            "date": np.tile((MONTHS + days).strftime("%Y-%m-%d"), len(places)),
            "lon": np.repeat(lon, len(MONTHS)),
            "lat": np.repeat(lat, len(MONTHS)),
            "Water temperature (°C)": read(temperature, 0.02, 1),
            "Wind speed (m/s)": read(3.1 * np.exp(-calm), 0.1, 1),
            "pH": read(8 + 0.22 * algae, 0.025, 2),
            "DO (mg/L)": read(12.6 - 0.19 * temperature + 0.6 * algae, 0.08, 2),
            "Secchi depth (m)": read(0.85 * np.exp(-0.22 * algae - 0.35 * west), 0.2, 2),
            "CODMn (mg/L)": read(3.4 * np.exp(0.14 * algae + 0.3 * west), 0.16, 1),
            "TN (mg/L)": read(1.2 * np.exp(0.6 * west + 0.4 * load + 0.3 * np.sin(angle)), 0.2, 2),
            "TP (mg/L)": read(phosphorus, 0.12, 3),
            "Chla (µg/L)": read(17 * np.exp(algae), 0.15, 1),
        }
    )
    # As in real tables, a probe fails now and then, and one station has missed the last round.
    records["DO (mg/L)"] = records["DO (mg/L)"].mask(rng.random(len(records)) < 0.01)
    progress.check()
    write_layer(records.drop(index=5 * len(MONTHS) - 1), folder / "bloom_records.csv")


def _spread_over(zone: shapely.Geometry) -> np.ndarray:
    """Points well inside a part of the lake, in a zigzag from north to south."""
    inner = zone.buffer(-700)
    west, south, east, north = inner.bounds
    x = np.interp([0.7, 0.2, 0.65], [0, 1], [west, east])
    y = np.linspace(north, south, 2 * PER_REACH + 1)[1::2]
    return np.asarray(
        shapely.get_coordinates(shapely.shortest_line(inner, shapely.points(x, y)))[::2]
    )
