"""The concentrations that were measured in basins, and the scale on which they are modelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....errors import InputError
from ....i18n import listing, tr
from ....learning.folds import Fold
from ....progress import Progress
from ....tables.reading import read_table
from ....tables.table import Table
from ....tables.values.variables import Variable
from ..summary import summarize, water_indicators
from .features import is_estimate, is_from_raster
from .stations import MIN_BASINS, StationCases, cases_of, fit_to_train, stations_in_basins

NOT_LOGGED = "ph", "temp"


@dataclass(frozen=True)
class LogScale:
    """Z-scores of an indicator's logarithms, or of its values where those make no sense."""

    floor: float | None  # half the lowest value above 0, which stands for 0; None for no logs
    mean: float = 0
    spread: float = 1

    @classmethod
    def of(cls, key: str, values: np.ndarray) -> "LogScale":
        is_logged = key not in NOT_LOGGED and np.nanmin(values) >= 0
        floor = float(values[values > 0].min() / 2) if is_logged else None
        logs = cls(floor).transform(values)
        return cls(floor, float(np.nanmean(logs)), float(np.nanstd(logs)))

    def transform(self, values: np.ndarray) -> np.ndarray:
        logs = values if self.floor is None else np.log(np.where(values == 0, self.floor, values))
        return (logs - self.mean) / self.spread

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        logs = scores * self.spread + self.mean
        return logs if self.floor is None else np.exp(logs)


def measured_cases(
    basins: Table,
    stations: Table | None,
    fields: Sequence[str] | None,
    features: Sequence[str] | None,
    progress: Progress,
) -> tuple[StationCases, list[Variable], pd.DataFrame, pd.DataFrame]:
    """The cases, the indicators, and the medians by their keys: of each case, and of each basin."""
    table = basins if stations is None else stations
    keys = fields or [key for key in water_indicators(table) if not is_from_raster(table, key)]
    if not keys or any(is_estimate(table, key) for key in keys):
        raise InputError(
            tr(
                "{name} holds no measured water-quality indicator that is recognised. Give the "
                "samples in Stations (STATIONS), or choose the Indicators (FIELDS).",
                name=table.name,
            )
        )
    if stations is None:
        source, variables = basins, basins.variables(keys)
        values = pd.DataFrame({variable.key: variable.values for variable in variables})
    else:
        summary = summarize(stations, None, keys)
        variables, values = summary.variables, summary.medians.reset_index(drop=True)
        sites = summary.stations.drop(columns=list(values))
        sites.attrs["name"] = stations.name
        source = read_table(sites, progress=Progress(warn=progress.warn))
    found = stations_in_basins(basins, source, values.notna().any(axis=1).to_numpy())
    by_basin = values.iloc[found.index].groupby(found["row"].to_numpy()).median()
    found = fit_to_train(basins, source, found, features)
    if stations is not None:
        stations.notes.lines.update({k: v for k, v in source.notes.lines.items() if v})
    cases = cases_of(basins, source, found)
    return cases, variables, values.iloc[found.index].reset_index(drop=True), by_basin


def usable_indicators(
    table: Table, variables: list[Variable], values: pd.DataFrame, blocks: list[Fold]
) -> list[Variable]:
    """Those that vary, and that enough stations in at least two blocks have measured."""
    in_blocks = sum(values.iloc[test].notna().any().astype(int) for _, test in blocks)
    usable = (values.count() >= MIN_BASINS) & (values.nunique() > 1) & (in_blocks > 1)
    if not usable.all():
        message = tr(
            "These indicators are the same everywhere, or were measured at under {fewest} "
            "stations or in one part of the area only, and cannot be estimated: {indicators}.",
            fewest=MIN_BASINS,
            indicators=listing(v.label for v in variables if not usable[v.key]),
        )
        if not usable.any():
            raise InputError(message)
        table.warn(message)
    return [variable for variable in variables if usable[variable.key]]
