"""A table of pixels or match-ups, read for training."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ...learning.baselines import group_means
from ...learning.folds import Fold, group_folds, out_of_fold
from ...learning.inputs import ModelInput
from ...tables.schema.spelling import plain
from ...tables.table import Table
from ...vectors.places import global_places
from ...vectors.writing import beside_input
from ..methods.regions import RegionalBias
from ..sensors.catalog import BANDS, WAVELENGTHS
from ..sensors.layout import LEVELS, RADIANCE

# Up to this many dates, each is left out in turn, as published. More are dealt into ten folds.
FEW_DATES, DATE_FOLDS = 20, 10
# As ENVI and QGIS's Sample raster values head the bands of a scene.
_NUMBERED = re.compile(r"(?:b|band|sample|波段)[ _]?0?(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class TrainingPixels:
    """The usable rows of a table."""

    table: Table
    rows: np.ndarray  # their positions in it
    values: pd.DataFrame
    targets: np.ndarray  # 1 for polluted and 0 for normal, or a concentration
    dates: np.ndarray
    stations: np.ndarray | None
    level: str | None
    places: np.ndarray  # as from `global_places`

    @property
    def months(self) -> list[int]:
        return sorted(set(pd.DatetimeIndex(self.dates).month))

    def inputs(self) -> list[ModelInput]:
        return [ModelInput.of(str(name), band.to_numpy()) for name, band in self.values.items()]

    def beside(self, **results: np.ndarray) -> pd.DataFrame:
        """These rows of the table, with their `observed` target and a column for each result."""
        rows = self.table.frame.iloc[self.rows].reset_index(drop=True)
        return beside_input(rows, pd.DataFrame({"observed": self.targets, **results}))

    def without_places(self) -> "TrainingPixels":
        return replace(self, places=np.full_like(self.places, np.nan))

    def date_folds(self, count: int | None, seed: int) -> list[Fold]:
        dates = len(np.unique(self.dates))
        return group_folds(self.dates, count or (dates if dates <= FEW_DATES else DATE_FOLDS), seed)

    def usual_values(self, values: np.ndarray, folds: list[Fold]) -> dict[str, np.ndarray]:
        """Each row's mean on other dates at its "station" and in its "region", if several.

        A model that knows where it is has skill only if its bands add to these.
        """
        keys = {}
        if self.stations is not None and len(np.unique(self.stations)) > 1:
            keys["station"] = self.stations
        if regions := RegionalBias.around(self.places):
            keys["region"] = regions.nearest(self.places)
        means = {name: partial(group_means, values, [key]) for name, key in keys.items()}
        return {name: out_of_fold(np.asarray, means[name], folds).predicted for name in keys}


def read_bands(
    table: Table,
    fields: Sequence[str] | None,
    target_header: str,
    targets: np.ndarray,
    date_field: str | None,
    extras: Sequence[str] = (),
) -> TrainingPixels:
    """Without `fields`, the four usual bands, and those `extras` that every row has."""
    numbered = _numbered_bands(table)
    variables = table.variables(fields or list(numbered) or BANDS)
    if not fields:
        others = table.variables(filter(table.has, extras))
        seen = np.isfinite(variables[0].values)
        variables += [other for other in others if np.isfinite(other.values[seen]).all()]
    if target_header in [variable.header for variable in variables]:
        raise InputError(
            tr("{column} is the label, so it cannot also be among the bands.", column=target_header)
        )
    values = pd.DataFrame({numbered.get(v.header, v.key): v.values for v in variables})
    # What extractbands writes comes before the columns that it passed through.
    is_ours = {"station", "date", "level"} <= set(map(plain, table.columns.cells))
    dates = table.times(date_field or ("date" if is_ours else None)).dt.normalize()
    stations = table.stations("station" if is_ours else None) if table.has("station") else None
    usable = np.isfinite(values).all(axis=1) & ~np.isnan(targets) & dates.notna()
    rows = np.flatnonzero(usable & table.in_service)
    if len(rows) < len(table):
        table.warn(
            tr(
                "{count:,} {count:row was|rows were} left out: {count:it lacks|they lack} a band, "
                "a date or a value of {column}, or {count:its|their} station was out of service.",
                count=len(table) - len(rows),
                column=target_header,
            )
        )
    pixels = TrainingPixels(
        table,
        rows,
        values.iloc[rows].reset_index(drop=True),
        targets[rows],
        dates.to_numpy()[rows],
        None if stations is None else stations.cat.codes.to_numpy()[rows],
        _level(table, rows),
        _places(table, rows),
    )
    _require_one_scale(pixels)
    return pixels


def _numbered_bands(table: Table) -> dict[str, str]:
    """By header, the bands of a table that numbers exactly four, as WFV's are numbered."""
    matches = filter(None, map(_NUMBERED.fullmatch, table.columns.cells))
    found = sorted((int(match[1]), match[0]) for match in matches)
    if [number for number, _ in found] != [1, 2, 3, 4] or any(map(table.has, BANDS)):
        return {}
    headers = [header for _, header in found]
    table.warn(
        tr(
            "{columns} were taken to be blue, green, red and near infrared.",
            columns=listing(headers),
        )
    )
    return dict(zip(headers, BANDS, strict=True))


def _places(table: Table, rows: np.ndarray) -> np.ndarray:
    if table.usable_places is None:
        return np.full((len(rows), 3), np.nan)
    return global_places(gpd.GeoDataFrame(geometry=table.usable_places.iloc[rows].array))


def _level(table: Table, rows: np.ndarray) -> str | None:
    header = next((header for header in table.columns.cells if plain(header) == "level"), None)
    if header is None:
        return None
    stated = {word.lower() for word in table.text(header).iloc[rows].dropna().unique()}
    levels = sorted(stated & set(LEVELS))
    if len(levels) > 1 or RADIANCE in levels:
        raise InputError(
            tr(
                "The pixels of {table} are at the levels {levels}. A model needs either surface or "
                "top-of-atmosphere reflectance alone: prepare all scenes alike, or select the "
                "rows of one level.",
                table=table.name,
                levels=listing(levels),
            )
        )
    return levels[0] if levels else None


def _require_one_scale(pixels: TrainingPixels) -> None:
    brightest = pixels.values[[name for name in pixels.values if name in WAVELENGTHS]].max(axis=1)
    typical = brightest.groupby(pixels.dates).median()
    if typical.min() < 1.5 and typical.max() > 50:
        raise InputError(
            tr(
                "{table} mixes scales: the bands are about {low:.3g} on {first:%Y-%m-%d} and about "
                "{high:.0f} on {second:%Y-%m-%d}. Give all as reflectance from 0 to 1.",
                table=pixels.table.name,
                low=typical.min(),
                first=typical.idxmin(),
                high=typical.max(),
                second=typical.idxmax(),
            )
        )
