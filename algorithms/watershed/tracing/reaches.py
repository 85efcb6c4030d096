"""How much each reach changes the water, and what that means at the section."""

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ...i18n import listing
from .catchment import Catchment

SIGNIFICANCE = 0.05


def compare_reaches(
    catchment: Catchment, series: pd.DataFrame, lower_is_worse: bool
) -> gpd.GeoDataFrame:
    """The reaches by rank. `series` has a row for each month and a column for each station.

    Drainage area stands in for flow. So the water that enters a reach is the mean of the stations
    next above it, weighted by their areas, and a jump is diluted on its way to the section. A reach
    with no station above it is compared with the cleanest station.
    """
    reaches, sign = catchment.reaches, -1 if lower_is_worse else 1
    ends = pd.DataFrame(
        {row: series[names].mean(axis=1) for row, names in reaches["stations"].items()}
    )
    cleanest = (sign * ends.mean()).idxmin()
    rows = []
    for row, reach in reaches.iterrows():
        above = reaches[reaches["below"] == row]
        weights = above["up_km2"] if len(above) else pd.Series({cleanest: 1.0})
        pairs = _paired(ends[weights.index], weights / weights.sum(), ends[row])
        inflow, outflow = pairs.mean()
        changes = sign * (pairs["outflow"] - pairs["inflow"])
        rows.append(
            {
                "station": listing(reach["stations"]),
                "above": listing(above["stations"].explode()),
                "inflow": inflow,
                "outflow": outflow,
                "jump": outflow - inflow,
                "effect": changes.mean() * reach["up_km2"] / reaches["up_km2"][0],
                "n_compared": len(pairs),
                "n_worse": int((changes > 0).sum()),
                "area_km2": reach["area_km2"],
            }
        )
    ranked = gpd.GeoDataFrame(rows, geometry=reaches.geometry.array).round(12)
    ranked = ranked.sort_values("effect", ascending=False, kind="stable", ignore_index=True)
    ranked.insert(0, "rank", np.arange(len(ranked)) + 1)
    return ranked


def _paired(above: pd.DataFrame, weights: pd.Series, below: pd.Series) -> pd.DataFrame:
    """The months with samples at both ends, so that seasons cancel; or else the overall means."""
    inflow = above.fillna(above.mean()) @ weights
    shared = below.notna() & (above.notna() @ weights >= 0.5)
    if shared.any():
        return pd.DataFrame({"inflow": inflow, "outflow": below})[shared]
    return pd.DataFrame({"inflow": [above.mean() @ weights], "outflow": [below.mean()]})


def is_consistent(reaches: pd.DataFrame) -> bool:
    """Whether the first reach has too many worse months for chance, among so many reaches."""
    worse, months = reaches.loc[0, ["n_worse", "n_compared"]]
    return bool(worse and bdtrc(worse - 1, months, 0.5) * len(reaches) < SIGNIFICANCE)
