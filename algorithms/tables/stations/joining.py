"""Adding what a table of stations says: locations, water bodies and other attributes."""

from collections.abc import Iterable
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..schema.columns import Columns
from ..schema.headers import is_identifier
from ..schema.spelling import plain
from ..schema.vocabulary import Kind
from ..table import Table
from ..values.cells import distinct, spread
from ..values.groups import first_rows, groups_of
from .identity import normalized_name, station_header
from .places import coordinate_headers

_NOT_JOINED = "time date year month day hour minute time_zone status in_service grade serial remark"


def join_stations(tables: list[Table], stations: Table) -> list[Table]:
    """A table's own columns and places count first. Rows without a match are kept."""
    pairs = [_join_columns(table.columns, stations.columns) for table in tables]
    if not any(pairs):
        raise InputError(
            tr(
                "No station of {table} was found in {stations}. Both need a column of station "
                "names or codes that are spelled alike.",
                table=listing(table.name for table in tables),
                stations=stations.name,
            )
        )
    return [_joined(table, stations, pair) for table, pair in zip(tables, pairs, strict=True)]


def _joined(table: Table, stations: Table, pair: tuple[str, str] | None) -> Table:
    if pair is None:
        _warn_unmatched(table, stations, table.stations().cat.categories)
        return table
    ours, theirs, (header, their_header) = table.columns, stations.columns, pair
    rows = _matches(table, header, stations, their_header)
    taken = {plain(name) for name in ours.cells} | {m.key for m in ours.meanings.values() if m.key}
    skipped = {their_header, *(coordinate_headers(theirs) or ())}
    added = {
        name: pd.Series(stations.frame[name].array.take(rows, allow_fill=True))
        for name, meaning in theirs.meanings.items()
        if name not in skipped
        and name != "geometry"
        and not {plain(name), meaning.key} & taken
        and meaning.key not in _NOT_JOINED.split()
        and (meaning.term is None or meaning.term.kind is Kind.ROLE)
    }
    places = table.usable_places
    if stations.places is not None:
        found = gpd.GeoSeries(stations.places.array.take(rows, allow_fill=True))
        if places is not None and places.crs is not None and found.crs is not None:
            found = places.where(places.notna(), found.to_crs(places.crs))
        places = found
    table.notes.include(stations.notes)
    table.note(
        tr(
            "{stations} was joined where its {theirs} equals {ours}.",
            stations=stations.name,
            theirs=their_header,
            ours=header,
        )
    )
    sheet = replace(
        ours.sheet,
        cells=pd.concat([ours.cells, pd.DataFrame(added, ours.cells.index)], axis=1),
        meanings=ours.meanings | dict.fromkeys(ours.ignored),
        attributes=ours.sheet.attributes | set(added),
    )
    return Table(Columns(sheet, ours.options, table.notes), places, rows)


def _warn_unmatched(table: Table, stations: Table, names: Iterable[str]) -> None:
    shown = listing(dict.fromkeys(names), 50)
    table.warn(
        tr("These stations are not in {stations}: {names}.", stations=stations.name, names=shown)
    )


def _without_zeros(name: str) -> str:
    """A spreadsheet turns 001 into 1."""
    return name.lstrip("0") or "0" if name.isdigit() else name


def _names(columns: Columns, header: str) -> set[str]:
    return {_without_zeros(normalized_name(name)) for name in distinct(columns.text(header))[1]}


def _join_columns(ours: Columns, theirs: Columns) -> tuple[str, str] | None:
    """The pair of columns that matches most stations, among the likeliest kind that matches any."""

    def identifiers(columns: Columns) -> list[str]:
        found = [*columns.holding("station_id"), station_header(columns)]
        found += [h for h in columns.meanings if not columns.key(h) and is_identifier(h)]
        return list(dict.fromkeys(filter(None, found)))

    def text_columns(columns: Columns) -> list[str]:
        return [h for h in columns.meanings if not (columns.key(h) or columns.is_numeric(h))]

    named = [(one, other) for one in identifiers(ours) for other in identifiers(theirs)]
    alike = [(a, b) for a, b in named if (ours.key(a) or plain(a)) == (theirs.key(b) or plain(b))]
    loose = [
        (a, b)
        for a in identifiers(ours) or text_columns(ours)
        for b in theirs.meanings
        if not theirs.key(b)
    ]
    for pairs in (alike, named, loose):
        shares = {
            (a, b): len(mine & _names(theirs, b)) / len(mine)
            for a, b in pairs
            if (mine := _names(ours, a))
        }
        if any(shares.values()):
            return max(shares, key=shares.__getitem__)
    return None


def _matches(table: Table, header: str, stations: Table, their_header: str) -> np.ndarray:
    """For each row, the row of its station, or -1."""
    regions = [key for key in ("province", "city") if table.has(key) and stations.has(key)]
    ours, theirs = (
        [distinct(source.text(name)) for name in (first, *regions)]
        for source, first in ((table, header), (stations, their_header))
    )

    def cells(columns: list[tuple[np.ndarray, list[str]]], row: int) -> list[str]:
        return [
            normalized_name(names[codes[row]]) if codes[row] >= 0 else ""
            for codes, names in columns
        ]

    where = np.zeros(len(stations), int)
    if stations.places is not None:
        where = groups_of(stations.places.to_wkb().to_numpy())
    listed: dict[str, list[tuple[int, list[str]]]] = {}
    for row in first_rows(groups_of(*(codes for codes, _ in theirs), where)):
        entry = cells(theirs, row)
        if entry[0]:
            listed.setdefault(_without_zeros(entry[0]), []).append((row, entry))

    groups = groups_of(*(codes for codes, _ in ours))
    found: list[int] = []
    absent: list[str] = []
    doubtful: list[str] = []
    for row in first_rows(groups):
        name, *region = cells(ours, row)
        fitting = [
            (place, entry)
            for place, entry in listed.get(_without_zeros(name), [])
            # 江苏 is 江苏省
            if all(
                a.startswith(b) or b.startswith(a) for a, b in zip(region, entry[1:], strict=True)
            )
        ]
        places = [place for place, entry in fitting if entry[0] == name] or [p for p, _ in fitting]
        certain = len({where[place] for place in places}) == 1
        found.append(places[0] if certain else -1)
        if name and not certain:
            (doubtful if places else absent).append(ours[0][1][ours[0][0][row]])
    if absent:
        _warn_unmatched(table, stations, absent)
    if doubtful:
        table.warn(
            tr(
                "These stations are at several places in {stations}, so they were not joined: "
                "{names}. Add a province or a code to both tables.",
                stations=stations.name,
                names=listing(dict.fromkeys(doubtful), 50),
            )
        )
    return spread(np.array(found, int), groups, -1)
