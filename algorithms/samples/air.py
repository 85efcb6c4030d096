"""A roadside station in each of six towns: readings with faults, cameras, weather and roads."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..i18n import tr
from ..progress import Progress
from ..vectors.writing import write_layer
from .region import Region
from .roads import make_roads

START, HOURS, AHEAD = pd.Timestamp("2021-10-04"), 56 * 24, 24
CONTROLS = pd.Timestamp("2021-11-20"), pd.Timestamp("2021-11-23")  # half the lorries stay away
# For the towns from the largest down: heavy vehicles an hour, and the road's bearing from the
# station.
STATIONS = ((20, 290), (15, 200), (11, 20), (8, 110), (6, 250), (4, 60))
WS, WD, TEMP, HUMIDITY = "ws (m/s)", "wd (°)", "air_temp (°C)", "humidity (%)"
NO, NO2, CO, O3, PM10 = "NO (µg/m³)", "NO2 (µg/m³)", "CO (mg/m³)", "O3 (µg/m³)", "PM10 (µg/m³)"


def write(region: Region, folder: Path, rng: np.random.Generator, progress: Progress) -> None:
    names = [
        *(tr("Ring Road"), tr("North Road"), tr("Canal Street")),
        *(tr("Market Street"), tr("Bridge Road"), tr("Park Lane")),
    ]
    weather = _weather(pd.date_range(START, periods=HOURS + AHEAD, freq="h"), rng)
    past, haze = weather[:HOURS], np.exp(0.3 * _wander(HOURS, 40, rng))
    series, captures = [], []
    for name, (flow, road), town in zip(names, STATIONS, region.towns, strict=False):
        progress.check()
        counts = rng.poisson(flow * _busyness(past["time"]) * np.exp(0.15 * _wander(HOURS, 8, rng)))
        lon, lat = region.lon_lat(*town)
        readings = _readings(past, counts, road, haze, rng)
        series.append(pd.DataFrame({"station": name, "lon": lon, "lat": lat, **past, **readings}))
        captures.append(_captures(name, past["time"], counts, rng))
    write_layer(_minutes(series[0], rng), folder / "air_minutes.csv")
    write_layer(pd.concat(_with_faults(part, rng) for part in series), folder / "air_series.csv")
    write_layer(pd.concat(captures).sort_values("time"), folder / "camera_records.csv")
    still = weather.assign(**{WS: (0.3 * weather[WS]).round(1)})  # a day worth forecasting
    write_layer(still[HOURS:], folder / "weather_ahead.csv")
    write_layer(make_roads(region, rng), folder / "roads.gpkg")


def _wander(count: int, memory: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of deviation 1 that takes about `memory` steps to change."""
    kernel = np.exp(-np.arange(int(5 * memory)) / memory)
    noise = rng.standard_normal(count + len(kernel) - 1)
    return np.convolve(noise, kernel / np.linalg.norm(kernel), "valid")


def _weather(times: pd.DatetimeIndex, rng: np.random.Generator) -> pd.DataFrame:
    count, sun = len(times), np.cos(2 * np.pi * (times.hour.to_numpy() - 14) / 24)
    wind = 1.7 * (_wander(count, 20, rng) + 1j * _wander(count, 20, rng)) + 0.6
    warmth = _wander(count, 60, rng)
    return pd.DataFrame(
        {
            "time": times,
            WS: (np.abs(wind) * (1 + 0.25 * sun)).round(1),
            WD: np.degrees(np.angle(wind)).round() % 360,
            TEMP: (np.linspace(21, 11, count) + 4 * sun + 2.2 * warmth).round(1),
            HUMIDITY: (70 - 15 * sun + 9 * _wander(count, 25, rng)).clip(20, 99).round(),
        }
    )


def _busyness(times: pd.Series) -> np.ndarray:
    hour = times.dt.hour.to_numpy()
    peaks = sum(
        size * np.exp(-(((hour - at) / wide) ** 2))
        for at, wide, size in ((8, 2, 1.1), (13, 4.5, 0.8), (18, 2.2, 0.9))
    )
    quiet = np.where(times.dt.dayofweek >= 5, 0.7, 1) * np.where(times.between(*CONTROLS), 0.5, 1)
    return np.asarray((0.35 + peaks) * quiet)


def _readings(
    weather: pd.DataFrame,
    counts: np.ndarray,
    road: float,
    haze: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Exhaust lingers in calm air, and reaches the station most when the wind crosses the road."""
    speed, direction, temperature = (weather[name].to_numpy() for name in (WS, WD, TEMP))
    sun = np.maximum(np.cos(2 * np.pi * (weather["time"].dt.hour.to_numpy() - 14) / 24), 0)
    downwind = 1 + 0.55 * np.cos(np.radians(direction - road)) * speed / (speed + 0.7)
    emitted = np.convolve(counts + 4, [0.65, 0.25, 0.1])[: len(counts)]
    exhaust = 15 * emitted * downwind / (1.1 + 0.55 * speed + 0.4 * sun)

    def noisy(values: np.ndarray, share: float) -> np.ndarray:
        return np.asarray(values * np.exp(share * _wander(len(counts), 2, rng)))

    nox = noisy(22 * haze + exhaust, 0.17)
    no2 = noisy(nox * (0.2 + 0.7 / (1 + nox / 75)), 0.04)
    ozone = noisy((45 + 4.5 * temperature * sun) / (1 + nox / 110), 0.15)
    return {
        NO: (np.maximum(nox - no2, 1.5) * 30 / 46).round(1),
        NO2: no2.round(1),
        CO: noisy(0.4 * haze + exhaust / 260, 0.12).round(2),
        O3: ozone.round(),
        PM10: noisy(48 * haze + exhaust / 9, 0.12).round(),
    }


def _with_faults(series: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Negative readings, single blanks, and half a day's outage for each instrument."""
    faulty = series.copy()
    for name in (NO, NO2, CO, O3, PM10):
        start = rng.integers(HOURS - 100)
        faulty.loc[start : start + rng.integers(5, 14), name] = np.nan
        faulty.loc[rng.integers(HOURS - 30, size=8), name] = np.nan
    faulty.loc[rng.integers(HOURS, size=9), PM10] = -rng.integers(2, 20, 9)
    return faulty


def _minutes(series: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A day of one station's minute data, with the zeros of rain showers and of maintenance."""
    minutes = np.arange(24 * 60)
    table = series.loc[[0] * len(minutes), ["station", "lon", "lat"]].reset_index(drop=True)
    table["time"] = START + pd.to_timedelta(minutes, "min")
    for name, share in {WS: 0.15, TEMP: 0.005, NO: 0.12, NO2: 0.05, CO: 0.05, PM10: 0.05}.items():
        smooth = np.interp(minutes / 60 - 0.5, np.arange(25), series[name][:25])
        table[name] = (smooth * np.exp(share * _wander(len(minutes), 6, rng))).round(2)
    zeros = (PM10, 520, 4), (PM10, 548, 7), (PM10, 600, 55), (CO, 840, 35), (NO2, 300, 3)
    for name, start, length in zeros:
        table.loc[start : start + length - 1, name] = 0
    table.loc[[519, 524, 555], PM10] = [-6, -11, -4]
    return table


def _captures(
    station: str, hours: pd.Series, counts: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Heavy vehicles with plates that no authority issues. A few are caught twice."""
    seconds = rng.integers(3590, size=counts.sum())
    plates = np.array([f"DEMO-{number:04}" for number in range(10_000)], object)
    first = pd.DataFrame(
        {
            "time": hours.to_numpy().repeat(counts) + seconds.astype("timedelta64[s]"),
            "station": station,
            "plate": rng.choice(plates, len(seconds)),
        }
    )
    again = first[rng.random(len(first)) < 0.03]
    return pd.concat([first, again.assign(time=again["time"] + pd.Timedelta(seconds=2))])
