"""Which station each row belongs to, and counting each sample once."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ..schema.columns import Columns
from ..schema.headers import is_identifier
from ..schema.spelling import plain
from ..values.cells import as_text, distinct, recoded, texts

_NAME = re.compile(r"name|名称|locations?|地点|位置|监测位置")
_NOT_A_STATION = re.compile(
    r"sampl|record|event|lab|measur|observ|result|method|param|^@|样品|样本|记录|报告|批|任务"
)
_LONGER_NAME = re.compile(
    r"(?:site|station|location|point|beach|well|gauge|monitor)[\W_]*(?:name|label)$|(?:monitoring|sampling)[\W_]*location$"
)
_OF_SITES = "station station_id province city district basin river water_body target section_level"


def _station_headers(columns: Columns) -> Iterator[str]:
    """The columns of station names or codes, then those that look like it. None is empty."""
    unknown = [h for h, meaning in columns.meanings.items() if meaning.key is None]
    names = (header for header in unknown if _NAME.fullmatch(plain(header)))
    codes = (h for h in unknown if is_identifier(h) and not _NOT_A_STATION.search(plain(h)))
    others = (h for h in unknown if _LONGER_NAME.search(plain(h)))
    known = columns.holding("station") + columns.holding("station_id")
    for header in chain(known, names, codes, (h for h in others if not columns.is_numeric(h))):
        if columns.cells[header].notna().any() and columns.text(header).notna().any():
            yield header


def station_header(columns: Columns) -> str | None:
    return next(_station_headers(columns), None)


def station_names(columns: Columns, header: str) -> pd.Series:
    """The column's names or codes. A row without one takes that of another such column."""
    names = columns.text(header)
    for other in _station_headers(columns) if names.isna().any() else ():
        if other != header and (columns.key(other) or _NAME.fullmatch(plain(other))):
            filled = names.astype(object).mask(names.isna(), columns.text(other).astype(object))
            names = texts(filled)
    return names


def groups_of(*keys: np.ndarray) -> np.ndarray:
    """One number for each distinct combination of the keys, counted from 0 as they first appear."""
    groups, count = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        if count > 2**31:  # the next product could overflow
            groups, count = pd.factorize(groups)[0], len(groups)
        is_coded = key.dtype in (bool, np.int8, np.int16)  # as categories are, with -1 for blank
        codes = key if is_coded else pd.factorize(key, use_na_sentinel=False)[0]
        size = int(codes.max(initial=0)) - int(codes.min(initial=0)) + 1
        groups *= size
        groups += codes
        count *= size
    return np.asarray(pd.factorize(groups)[0])


def first_rows(groups: np.ndarray) -> np.ndarray:
    """The first row of each group that `groups_of` made."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def normalized_name(name: str) -> str:
    """What two spellings of one station's name share: 闸口（国） is 闸口(国)."""
    return "".join(plain(name).split())


def station_labels(columns: Columns, header: str, split_by: tuple[str, ...]) -> pd.Series:
    """Each row's station. A shared name gets its province, city, river or code in brackets."""
    codes, names = distinct(station_names(columns, header))
    spelled: dict[str, str] = {}
    labels = recoded(codes, (spelled.setdefault(normalized_name(name), name) for name in names))
    keys = (
        () if columns.key(header) == "station_id" else ("province", "city", "river", "station_id")
    )
    for other in dict.fromkeys([*(h for key in keys for h in columns.holding(key)[:1]), *split_by]):
        codes, names = distinct(labels)
        places, place_names = distinct(columns.text(other))
        groups = groups_of(codes, places)
        first = first_rows(groups)
        pairs = pd.DataFrame({"name": codes[first], "place": places[first]})
        stated = pairs[(pairs.name >= 0) & (pairs.place >= 0)]
        shared = set(stated.name[stated.name.duplicated()])
        if not shared:
            continue
        names.append("")  # for the code -1
        qualified = (
            f"{names[n]} ({place_names[p]})" if n in shared and p >= 0 else names[n]
            for n, p in zip(pairs.name, pairs.place, strict=True)
        )
        labels = recoded(groups, qualified)
        columns.notes.add(
            tr(
                "These names stand for several stations, which {column} tells apart: {names}.",
                column=other,
                names=listing(names[name] for name in sorted(shared)),
            )
        )
    return labels


def constant_attributes(columns: Columns, codes: np.ndarray) -> pd.DataFrame:
    """The columns of text that never vary within a station, by the station's code."""
    kept = {}
    for header, meaning in columns.meanings.items():
        describes = (
            meaning.key in _OF_SITES.split() if meaning.key else not columns.is_numeric(header)
        )
        if describes:
            cells, words = distinct(columns.text(header))
            first = first_rows(groups_of(codes, cells))
            first = first[(codes[first] >= 0) & (cells[first] >= 0)]
            if len(first) and len(set(codes[first])) == len(first):
                kept[header] = pd.Series([words[c] for c in cells[first]], codes[first], object)
    return pd.DataFrame(kept)


def merge_duplicates(
    values: pd.DataFrame, groups: np.ndarray, columns: Columns, naming: list[str]
) -> pd.DataFrame:
    """One row for each group, under the index of its first: the mean of the rows that differ.

    `naming` are the columns that name a sample in the list of conflicts.
    """
    first = first_rows(groups)
    if len(first) == len(groups):
        return values
    repeated = np.bincount(groups)[groups] > 1
    rows = values[repeated].set_axis(range(values.shape[1]), axis=1).assign(group=groups[repeated])
    rows = rows.drop_duplicates()
    rows = rows[rows.group.duplicated(keep=False)]
    once = values.iloc[first].copy()
    columns.notes.add(
        tr(
            "{count:,} {count:row repeats|rows repeat} a station and time. Each sample counts "
            "once, as the mean of its rows that differ.",
            count=len(groups) - len(first),
        )
    )
    if len(rows):
        grouped = rows.groupby("group")
        means, lowest, highest = grouped.mean(), grouped.min(), grouped.max()
        once.iloc[means.index] = means.where(highest > lowest, lowest).to_numpy()
        if len(conflicts := means.index[(highest > lowest).any(axis=1)]):
            shown = rows[rows.group.isin(conflicts[:20])].groupby("group").groups.values()
            columns.notes.warn(
                tr(
                    "Some rows of one station and time disagree ({count:,} in all): {samples}.",
                    count=len(conflicts),
                    samples=listing((_sample_name(columns, naming, same) for same in shown), 20),
                )
            )
    return once


def _sample_name(columns: Columns, naming: list[str], rows: pd.Index) -> str:
    cells = columns.cells[[] if columns.options.private else naming].iloc[rows[0]].dropna()
    numbers = "/".join(map(str, columns.sheet.rows[rows][:4]))
    return tr("{sample} (rows {rows})", sample=" ".join(map(as_text, cells)), rows=numbers).strip()
