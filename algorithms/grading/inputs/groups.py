"""The ways in which a bulletin divides its stations: by basin, lake, district, level or zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from ...i18n import tr
from ...standards.scale import LEVELS
from ...tables.water_body import lake_numbers
from .records import Records

REGIONS = ("province", "city", "district")
_AREAS = ("basin", *REGIONS)
_NAMED_LAKE = r"(^.+?(?:水库|[湖淀荡池])|^lake \w+|^.+? (?:lake|reservoir)\b)"  # 太湖 of 太湖湖心


class GroupKind(Enum):
    OVERALL = auto()
    LEVEL = auto()
    WATER = auto()  # all rivers, and all lakes
    RIVERS = auto()
    LAKES = auto()
    FIELD = auto()


@dataclass(frozen=True, eq=False)
class Grouping:
    kind: GroupKind
    title: str
    labels: pd.Series  # the group of each station, missing for those that take no part
    key: str | None = None  # of the vocabulary, for a column that it knows
    header: str | None = None


def overall(records: Records) -> Grouping:
    return Grouping(
        GroupKind.OVERALL, tr("Overall"), pd.Series(tr("Overall"), records.station_names)
    )


def by_field(records: Records, field: str) -> Grouping:
    header = records.table.header(field)
    term = records.table.columns.meanings[header].term
    labels = records.by_station(header).fillna(tr("No group"))
    title, key = (tr(term.name), term.key) if term else (header, None)
    return Grouping(GroupKind.FIELD, title, labels, key, header)


def recognised(records: Records, keys: Sequence[str]) -> list[str]:
    """Those of the keys whose columns divide the stations."""
    table = records.table
    return [key for key in keys if table.has(key) and records.by_station(key).nunique() > 1]


def by_level(records: Records) -> list[Grouping]:
    """National, provincial, city and county stations, if the table tells them apart."""
    if records.levels is None:
        return []
    ranks = records.levels.map({key: rank for rank, key in enumerate(LEVELS)})
    names = {key: tr(name) for key, (name, _) in LEVELS.items()}
    labels = records.levels[ranks.sort_values(kind="stable").index].map(names)
    return [Grouping(GroupKind.LEVEL, tr("Network level"), labels.fillna(tr("Other stations")))]


def by_water(records: Records) -> list[Grouping]:
    """Rivers and lakes apart; then rivers by basin, and lakes by name or else by basin."""
    lake = pd.Series(records.lake).groupby(records.stations, observed=True).any()
    lake = lake.set_axis(lake.index.astype(object)).sort_values(kind="stable")
    kinds = lake.map({False: tr("Rivers"), True: tr("Lakes and reservoirs")})
    found = [Grouping(GroupKind.WATER, tr("Water body"), kinds)]
    for kind, title, members, keys in (
        (
            GroupKind.RIVERS,
            tr("Rivers"),
            ~lake,
            [*recognised(records, ["basin"]), "river", "basin"],
        ),
        (GroupKind.LAKES, tr("Lakes and reservoirs"), lake, ["river", "basin"]),
    ):
        key = next(filter(records.table.has, keys), None)
        if key and members.any():
            labels = by_field(records, key).labels
            labels = labels[members[labels.index]]
            largest_first = np.argsort(-labels.map(labels.value_counts()).to_numpy(), kind="stable")
            found.append(Grouping(kind, title, labels.iloc[largest_first], key))
    return found


def lake_names(records: Records, groupings: Sequence[Grouping]) -> pd.Series:
    """For each station, a label that is shared only by the stations that are shown to be on one
    lake: by a column, by polygons, or by their own names.
    """
    table, stations = records.table, records.station_names.to_series()
    if table.has("river"):
        return records.by_station("river").fillna(stations)
    names = stations.str.lower().str.extract(_NAMED_LAKE, expand=False)
    if records.lake_polygons is not None:
        numbers = pd.Series(lake_numbers(table, records.lake_polygons)).replace(0, np.nan)
        firsts = numbers.groupby(records.stations.astype(object)).first().reindex(stations)
        names = names.mask(firsts.notna(), firsts.astype(str))
    elif records.lake.all() and names.nunique() < 2 and not any(map(table.has, _AREAS)):
        names[:] = ""  # the table is about a lake, and not about an area
    elif chosen := [g.labels for g in groupings if g.header and not g.key]:
        names = chosen[0].mask(chosen[0] == tr("No group"))  # the user's field may name lakes
    names, on_lakes = names.fillna(stations), records.stations[records.lake].dropna().unique()
    if len(on_lakes) > 1:
        table.note(
            tr(
                "The lake stations were taken to be on {count:,} {count:lake|separate lakes}. To "
                "say which stations to average, add a column of lake names (湖库名称).",
                count=names[list(on_lakes)].nunique(),
            )
        )
    return names


def usual_groupings(records: Records, field: str | None) -> list[Grouping]:
    """All stations, their levels, and the chosen column or else the first one that divides them."""
    fields = [field] if field else recognised(records, ("river", "basin", *REGIONS))[:1]
    return [overall(records), *by_level(records), *(by_field(records, name) for name in fields)]


def ranked_grouping(groupings: Sequence[Grouping]) -> Grouping | None:
    """Cities, as in the national ranking, or else the first."""
    return min(groupings, key=lambda grouping: grouping.key != "city", default=None)
