"""A scenario: the same basins, described otherwise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....errors import InputError
from ....i18n import listing, tr
from ....learning.inputs import ModelInput
from ....progress import SILENT
from ....tables.table import Table
from ....vectors.places import centres, has_places, metric_crs
from ...joining import BASIN_ID, look_up
from ...network import basin_areas, read_network
from ...topology import sum_upstream
from .features import UPSTREAM
from .matching import match_features

MAX_SHIFT = 100  # metres between a basin's centres in the two layers
MARGIN = 0.05  # of the monitored range, by which a change may pass it


def scenario_features(
    basins: Table, scenario: Table, inputs: Sequence[ModelInput], present: pd.DataFrame
) -> pd.DataFrame:
    """The features under the scenario, in the order of the basins, which have them as `present`."""
    values = match_features(scenario, inputs).iloc[_same_basins(basins, scenario)]
    values = values.reset_index(drop=True)
    changes = (values - present).where(~np.isclose(values, present), 0).fillna(0)
    changed = list(changes.columns[changes.any()])
    if not changed:
        scenario.warn(tr("No feature of the model differs from the present one."))
    stale = [
        name for name in changed if UPSTREAM + name in values and UPSTREAM + name not in changed
    ]
    if stale:
        values[[UPSTREAM + name for name in stale]] += _upstream(basins, scenario, changes[stale])
    return values


def passes_range(
    monitored: pd.DataFrame, present: pd.DataFrame, future: pd.DataFrame
) -> np.ndarray:
    """The basins in which the scenario moves a feature past the range of the monitored ones.

    An estimate a little past that range is still near the truth. A change is not, since the trees
    give no effect to the part of it that lies outside.
    """
    low, high = monitored.min(), monitored.max()
    slack = MARGIN * (high - low)
    outside = future.lt(low - slack) | future.gt(high + slack)
    return np.asarray((outside & ~np.isclose(future, present)).any(axis=1))


def _same_basins(basins: Table, scenario: Table) -> np.ndarray:
    """Each basin's row in the scenario: by its id or its station, or else in the same order."""
    rows = np.arange(len(basins)) if len(basins) == len(scenario) else np.full(len(basins), -1)
    for key in ("station", BASIN_ID):  # the last that both have decides
        if basins.has(key) and scenario.has(key) and basins.text(key).is_unique:
            rows = look_up(scenario.text(key), basins.text(key))
    is_same = rows >= 0
    if has_places(basins.frame) and has_places(scenario.frame):
        crs = metric_crs(basins.frame)
        shifts = centres(basins.frame, crs) - centres(scenario.frame, crs)[rows]
        is_same &= ~(np.hypot(*shifts.T) > MAX_SHIFT)
    if not is_same.all():
        raise InputError(
            tr(
                "{scenario} lacks {count:,} of the basins, or has them in other places. The "
                "Scenario (SCENARIO) must hold the same basins, described otherwise.",
                scenario=scenario.name,
                count=(~is_same).sum(),
            )
        )
    return rows


def _upstream(basins: Table, scenario: Table, changes: pd.DataFrame) -> np.ndarray:
    """An edit of a basin's own values must also reach the upstream means of the basins below."""
    network = read_network(basins.frame, basins.frame, SILENT)
    areas = basin_areas(basins.frame)[:, None]
    if network is None or np.isnan(areas).any():
        raise InputError(
            tr(
                "{scenario} changes {features}, but not their upstream values. Change those too, "
                "or give every basin its basin_id, next_down and area_km2, or describe the basins "
                "again with the scenario's rasters.",
                scenario=scenario.name,
                features=listing(changes),
            )
        )
    scenario.note(
        tr(
            "Changes of {features} were carried into their upstream values.",
            features=listing(changes),
        )
    )
    totals = sum_upstream(network.below, np.hstack([changes.to_numpy() * areas, areas]))
    return np.asarray(totals[:, :-1] / totals[:, -1:])
