"""Which sampling round a bulletin is issued from: not a stray date, nor a round just begun."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ...periods import period_code, period_starts
from .event import PERIODS, Event

RECENT_ROUNDS = 6  # these say how large a round usually is
MIN_SHARE = 0.5  # of the usual stations, and of the usual samples
STRAY_DAYS = 183  # a lone sample can be a stray only after a gap this long


def current_round(visits: pd.DataFrame, period: str) -> int:
    """The number of the last complete period. `visits` has `station`, `time` and `period`."""
    days = visits.assign(
        station=pd.factorize(visits["station"])[0], time=visits["time"].dt.normalize()
    )
    grouped = days.drop_duplicates(["station", "time"]).groupby("period")
    rounds = pd.DataFrame(
        {
            "stations": grouped["station"].nunique(),
            "samples": grouped.size(),
            "last": grouped["time"].max(),
        }
    )
    rounds["start"] = period_starts(rounds.index, period)
    past = rounds[rounds["start"] <= pd.Timestamp.now()]
    if len(past):
        rounds = past
    while len(rounds) > 1 and (_is_stray(rounds) or _is_unfinished(rounds, period)):
        rounds = rounds.iloc[:-1]
    return int(rounds.index[-1])


def _is_stray(rounds: pd.DataFrame) -> bool:
    """A single sample, after a gap much longer than any before it."""
    *earlier, gap = rounds["start"].diff().dt.days.iloc[1:]
    return bool(
        rounds["samples"].iloc[-1] == 1 and gap > max([STRAY_DAYS, *(1.5 * g for g in earlier)])
    )


def _is_unfinished(rounds: pd.DataFrame, period: str) -> bool:
    """Few of the stations have reported, or only the first few days of the period."""
    last, days = rounds.iloc[-1], PERIODS[period].days
    counts = np.c_[rounds["stations"], rounds["samples"]]
    recent = np.quantile(counts[:-1][-RECENT_ROUNDS:], 0.5, axis=0, method="higher")
    # Many networks shrink in winter.
    last_year = counts[abs((last["start"] - rounds["start"]).dt.days.to_numpy() - 365) <= days / 2]
    few_stations, few_samples = counts[-1] < MIN_SHARE * np.vstack([recent, last_year]).min(0)
    is_early = (last["last"] - last["start"]).days < days / 2
    return bool(few_stations or (few_samples and is_early))


def chosen_round(visits: pd.DataFrame, event: Event, warned_of: str) -> int:
    """The number of the period whose records warn of the one with this code, such as 2021-06."""
    rounds = {period_code(n + event.lead, event.period): n for n in sorted(set(visits["period"]))}
    if warned_of.strip().upper() not in rounds:
        raise InputError(
            tr(
                "The records give no warnings for the bulletin's period (BULLETIN_PERIOD) "
                "{period}. Give one from {first} to {last}, or leave it empty.",
                period=warned_of,
                first=min(rounds),
                last=max(rounds),
            )
        )
    return int(rounds[warned_of.strip().upper()])
