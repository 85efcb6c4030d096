"""Small synthetic lakes."""

import numpy as np
import pandas as pd


def make_lake(seed=0, stations=4, periods=72, step="MS"):
    """Chlorophyll answers to temperature and phosphorus. About a quarter of it is above 30."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2015-01-05", periods=periods, freq=step)
    index = pd.MultiIndex.from_product([range(stations), dates], names=["number", "date"])
    lake = index.to_frame(index=False)
    number, count = lake.pop("number"), len(lake)
    lake.insert(0, "station", "S" + number.astype(str))
    lake["reach"] = np.where(number % 2, "east", "west")
    lake["lon"], lake["lat"] = 120 + number / 50, 31 + number % 3 / 50
    season = -np.cos(2 * np.pi * lake["date"].dt.dayofyear / 365)
    lake["temp"] = (17 + 9 * season + rng.normal(0, 2, count)).round(1)
    lake["TP (mg/L)"] = (0.05 * rng.lognormal(0.2 * (number % 5), 0.4)).round(4)
    lake["ph"] = rng.normal(8, 0.3, count).round(2)
    growth = 0.1 * (lake["temp"] - 17) + np.log(lake["TP (mg/L)"] / 0.07)
    lake["chla"] = (17 * np.exp(growth + rng.normal(0, 0.25, count))).round(2)
    return lake
