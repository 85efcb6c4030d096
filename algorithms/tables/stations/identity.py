"""Which station each row belongs to."""

import re
from collections.abc import Iterator
from itertools import chain

import pandas as pd

from ...i18n import listing, tr
from ..schema.columns import Columns
from ..schema.headers import is_identifier
from ..schema.spelling import plain
from ..values.cells import distinct, recoded, texts
from ..values.groups import first_rows, groups_of

_NAME = re.compile(r"name|名称|locations?|地点|位置|监测位置")
_NOT_A_STATION = re.compile(
    r"sampl|record|event|lab|measur|observ|result|method|param|^@|样品|样本|记录|报告|批|任务"
)
_LONGER_NAME = re.compile(
    r"(?:site|station|location|point|beach|well|gauge|monitor)[\W_]*(?:name|label)$|(?:monitoring|sampling)[\W_]*location$"
)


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
