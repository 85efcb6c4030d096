"""Match-ups: for each water sample, its concentration and the reflectance at its station."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...i18n import listing, tr
from ...tables.table import Table
from ...tables.values.variables import Variable
from ..sensors.layout import LEVEL_NAMES, SURFACE, TOA
from .pixels import TrainingPixels, read_bands

RRS = "rrs"  # remote-sensing reflectance, which is the water's reflectance divided by pi
# The red edge shows chlorophyll, and the short-wave infrared shows glint.
EXTRA_BANDS = ("rededge1", "swir1")
MIN_MATCHUPS = 12


def read_matchups(
    table: Table,
    target: Variable,
    fields: Sequence[str] | None,
    date_field: str | None,
    level: str | None,
) -> TrainingPixels:
    """The pixels of one station's sample become one row, with their median reflectance."""
    if (target.values <= 0).any():
        table.warn(
            tr(
                "{count:,} {count:value|values} of {column} {count:is|are} not above zero. "
                "{count:It has|They have} no logarithm, and {count:was|were} left out.",
                count=np.count_nonzero(target.values <= 0),
                column=target.header,
            )
        )
    values = np.where((target.values > 0) & table.surface_rows(), target.values, np.nan)
    pixels = read_bands(table, fields, target.header, values, date_field, EXTRA_BANDS)
    matchups = _at_level(_window_medians(pixels), level)
    if len(matchups.rows) < MIN_MATCHUPS or np.ptp(matchups.targets) == 0:
        raise InputError(
            tr(
                "{table} has too few samples of {column}: {count}. To test a model on samples that "
                "it has not seen, at least {min_count} differing ones are needed. Add the samples "
                "and scenes of other dates.",
                table=table.name,
                count=len(matchups.rows),
                column=target.header,
                min_count=MIN_MATCHUPS,
            )
        )
    return matchups


def _window_medians(pixels: TrainingPixels) -> TrainingPixels:
    if pixels.stations is None:
        return pixels
    windows = pixels.values.groupby([pixels.dates, pixels.stations, pixels.targets], sort=False)
    first = np.flatnonzero(windows.cumcount() == 0)
    return replace(
        pixels,
        rows=pixels.rows[first],
        values=windows.median().reset_index(drop=True),
        targets=pixels.targets[first],
        dates=pixels.dates[first],
        stations=pixels.stations[first],
        places=pixels.places[first],
    )


def _at_level(pixels: TrainingPixels, level: str | None) -> TrainingPixels:
    if level not in (None, SURFACE, TOA, RRS):
        names = listing([SURFACE, TOA, RRS])
        raise InputError(tr("Level (LEVEL) must be one of: {names}.", names=names))
    if level and pixels.level and level != pixels.level:
        raise InputError(
            tr(
                "{table} says that it holds {level}. Leave Level (LEVEL) empty.",
                table=pixels.table.name,
                level=tr(LEVEL_NAMES[pixels.level]),
            )
        )
    if level == RRS:
        return replace(pixels, values=pixels.values * np.pi, level=SURFACE)
    return replace(pixels, level=level or pixels.level)
