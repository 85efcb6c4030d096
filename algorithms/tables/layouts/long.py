"""Long tables, with a row for each value, as wide ones with a row for each sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...i18n import tr
from ..formats.sheet import Sheet, unique_names
from ..schema.answers import Answer, Answers
from ..schema.columns import Columns
from ..schema.headers import VALUE_ROLES
from ..values.categories import in_service
from ..values.cells import distinct
from ..values.groups import first_rows, groups_of
from .results import variables_of, written_values

_STATIONS = ("station", "station_id")
_TIMES = ("time", "date", "year", "month", "day", "hour", "minute")
_PLACES = ("province", "city", "depth", "layer", "lon", "lat", "x", "y", "medium")
_MAX_SPLIT = 1.5  # an unknown column that makes this many times more samples describes values


def pivot(columns: Columns) -> Sheet:
    """A value that is given twice for one sample starts another row, as in a wide table."""
    cells = columns.cells
    values, units = written_values(columns)
    codes, variables, units = variables_of(columns, units)
    of_values = {*VALUE_ROLES, "serial"} - {"medium"}
    others = {h: distinct(cells[h])[0] for h in cells if columns.key(h) not in of_values}
    rows = _sample_rows(columns, codes, others)
    first = first_rows(rows)

    # Each column of the result, with its header and meaning. Units have none of their own.
    described = [
        header
        for header, own in others.items()
        if (own >= 0).any() or columns.key(header) in _STATIONS
        if columns.key(header) == "status" or (own == own[first][rows]).all()
    ]
    headers = unique_names([*described, *(variable.header for variable in variables)])
    wide = {header: cells[header].iloc[first].reset_index(drop=True) for header in described}
    meanings: dict[str, Answer] = {h: columns.meanings[h] for h in described if columns.key(h)}
    meanings |= dict.fromkeys(columns.ignored)
    aliases = dict(columns.sheet.aliases)
    for code, header in enumerate(headers[len(described) :]):
        columns.notes.progress.check()
        source, given = np.full(len(first), -1), np.flatnonzero(codes == code)
        source[rows[given]] = given
        wide[header] = pd.Series(values.array.take(source, allow_fill=True))
        meanings[header] = variables[code].meaning
        aliases.setdefault(variables[code].name, header)
        if variables[code].mixes_units:
            wide[f"{header}_unit"] = pd.Series(units.array.take(source, allow_fill=True))
    columns.notes.add(
        tr(
            "The table has a row for each value. They make {count:,} {count:sample|samples}.",
            count=len(first),
        )
    )
    sheet = columns.sheet.take(first, pd.DataFrame(wide))
    return replace(
        sheet,
        declared=Answers(),
        meanings=meanings,
        aliases=aliases,
        attributes=frozenset(described),
    )


def _sample_rows(
    columns: Columns, variables: np.ndarray, others: dict[str, np.ndarray]
) -> np.ndarray:
    """For each value, its row of the result."""

    def rows_of(samples: np.ndarray) -> np.ndarray:
        cells = groups_of(samples, variables)
        if cells.max() + 1 == len(cells):  # no value is given twice
            return samples
        repeat = pd.Series(samples).groupby(cells).cumcount()
        return groups_of(samples, repeat.to_numpy())

    keys = {h: own for h, own in others.items() if columns.key(h) in _STATIONS + _TIMES + _PLACES}
    samples = groups_of(in_service(columns), *keys.values())
    rows = rows_of(samples)
    known = {columns.key(header) for header, own in keys.items() if (own >= 0).any()}
    if known.isdisjoint(_STATIONS) or known.isdisjoint(_TIMES):
        # Some unknown column may name the station or the visit. A method or a limit does not:
        # it goes with the variable.
        for header, own in others.items():
            if header in keys or columns.key(header) or _follows(own, variables):
                continue
            split = groups_of(samples, own)
            if (tried := rows_of(split)).max() + 1 <= _MAX_SPLIT * (rows.max() + 1):
                samples, rows = split, tried
    return rows


def _follows(column: np.ndarray, variables: np.ndarray) -> bool:
    return bool(groups_of(variables, column).max() == groups_of(variables).max())
