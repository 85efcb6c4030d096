"""The hours that a model can learn from or be scored on, and their folds forward in time."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ...learning.folds import Fold
from ...tables.table import Table
from ..series.clock import HOUR
from ..series.hours import TARGET, Hours, Roles, Selection
from ..series.spans import Span, within

TRAINING_SHARE = 0.8
MIN_TRAINING_HOURS = 72  # of one station


class HourlyCases:
    """Every hour that has its weather and a measured target, station after station.

    No model is trained on the hours of the `special` span.
    """

    def __init__(self, stations: list[Hours], roles: Roles, special: Span) -> None:
        self.stations, self.roles = stations, roles
        usable = [h.with_weather(roles) & ~np.isnan(h.values[TARGET]) for h in stations]
        self.station = np.repeat(np.arange(len(stations)), [rows.sum() for rows in usable])
        self.position = np.concatenate([np.flatnonzero(rows) for rows in usable])
        self.hour = self.gather([hours.numbers for hours in stations])
        self.observed = self.values(TARGET)
        self.is_ordinary = ~within(self.hour, special)

    def gather(self, parts: list[np.ndarray]) -> np.ndarray:
        """Each case's entry of its station's hourly array."""
        starts = np.cumsum([0, *map(len, parts)])
        return np.asarray(np.concatenate(parts)[starts[self.station] + self.position])

    def values(self, key: str) -> np.ndarray:
        return self.gather([hours.values[key] for hours in self.stations])

    def by_station(self, rows: np.ndarray) -> Selection:
        selection = []
        for number in np.unique(self.station[rows]):
            hours = self.stations[number]
            chosen = np.zeros(len(hours), bool)
            chosen[self.position[rows[self.station[rows] == number]]] = True
            selection.append((hours, chosen))
        return selection

    def last_fifth(self, end: int) -> int:
        """The hour at which the last fifth of the ordinary hours before `end` begins."""
        hours = np.unique(self.hour[self.is_ordinary & (self.hour < end)])
        if len(hours) < MIN_TRAINING_HOURS:
            raise too_short(end)
        return int(hours[int(TRAINING_SHARE * len(hours))])

    def training(self, start: int) -> np.ndarray:
        """What had been measured when the forecast for `start` was issued."""
        lags = np.array([hours.lag(self.roles.lead) for hours in self.stations])
        known = self.is_ordinary & (self.hour < start - lags[self.station])
        counts = np.bincount(self.station, known)
        return np.flatnonzero(known & (counts >= MIN_TRAINING_HOURS)[self.station])

    def fold(self, span: Span) -> Fold:
        """Tests a span at the stations that have enough training hours before it."""
        train = self.training(span[0])
        test = np.flatnonzero(within(self.hour, span) & np.isin(self.station, self.station[train]))
        if not len(test):
            raise too_short(span[0])
        return train, test


def warn_of_left_out(table: Table, stations: list[str]) -> None:
    if stations:
        table.warn(
            tr(
                "These stations have too few readings with weather, and were left out: {stations}.",
                stations=listing(stations),
            )
        )


def too_short(start: int) -> InputError:
    return InputError(
        tr(
            "The record is too short around {time:%Y-%m-%d %H:%M}, where a test begins. A station "
            "needs at least a week of readings with weather before that time, and some after it.",
            time=pd.Timestamp(start * HOUR, unit="s"),
        )
    )
