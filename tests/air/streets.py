"""Made-up roadside records whose NOx follows a known rule."""

import numpy as np
import pandas as pd


def street(days=40, minutes=60, seed=0, road=200, size=1.0):
    rng = np.random.default_rng(seed)
    times = pd.date_range("2021-03-01", periods=days * 1440 // minutes, freq=f"{minutes}min")
    hours = np.arange(len(times)) * minutes / 60

    def wander(every):
        knots = np.arange(0, days * 24 + every, every)
        return np.interp(hours, knots, rng.normal(size=len(knots)))

    wind = 2.5 * (wander(9) + 1j * wander(9))
    ws, wd = np.abs(wind), np.degrees(np.angle(wind)) % 360
    flow = 600 * (1.2 - np.cos(2 * np.pi * hours / 24)) * np.exp(0.2 * wander(5))
    clean = 20 + 0.3 * size * flow * (1 + 0.5 * np.cos(np.radians(wd - road))) / (1 + 0.5 * ws)
    nox = clean * np.exp(0.12 * wander(1))
    columns = {
        "ws": ws,
        "wd": wd,
        "traffic": flow * minutes / 60,
        "nox": nox,
        "no2": 0.4 * nox,
        "co": 0.3 + nox / 200 * np.exp(0.05 * wander(1)),
        "pm10": 50 + 8 * wander(30),
    }
    return pd.DataFrame({"time": times, **{k: v.round(3) for k, v in columns.items()}})


def town(days=40):
    stations = [("东路", 120.1, 200, 1.0), ("<b>=West", 120.2, 20, 2.0)]
    return pd.concat(
        [
            street(days, 60, seed, road, size).assign(station=name, lon=lon, lat=30.2)
            for seed, (name, lon, road, size) in enumerate(stations)
        ],
        ignore_index=True,
    )


def saved(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path
