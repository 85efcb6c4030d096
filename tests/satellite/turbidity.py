"""Match-ups of water whose turbidity follows a known law."""

import numpy as np
import pandas as pd

from envirogauge.algorithms.satellite.sensors.catalog import BANDS
from envirogauge.tests.satellite import lake

TARGET = "Turbidity (NTU)"


def spectrum(turbidity):
    """Clean water at 4 NTU, and dirty water at 64."""
    share = np.log(np.divide(turbidity, 4))[..., None] / np.log(16)
    return np.multiply(lake.CLEAN, np.divide(lake.DIRTY, lake.CLEAN) ** share)


def matchups(dates=6, size=12, seed=0):
    rng = np.random.default_rng(seed)
    turbidity = np.exp(rng.uniform(np.log(3), np.log(80), dates * size))
    noise = rng.lognormal(0, 0.01, (len(turbidity), 4))
    days = pd.Timestamp("2021-04-25") + pd.to_timedelta(np.arange(dates).repeat(size), "D")
    table = pd.DataFrame(spectrum(turbidity) * noise, columns=BANDS)
    return table.assign(date=days, level="surface", **{TARGET: turbidity})
