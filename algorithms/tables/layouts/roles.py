"""Decide once what each column of a sheet is, and bring the sheet to a row for each sample.

The user's answers count first, then a publisher's declared layout, then the vocabulary, then an
inference that the cells confirm. If a table of named variables is still unclear, the run asks.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..formats.sheet import Sheet
from ..notes import Notes
from ..options import ReadOptions
from ..schema.answers import entries
from ..schema.columns import Columns
from ..schema.headers import Meaning, meaning_of
from ..schema.spelling import plain
from ..schema.units import unit_named
from ..stations.identity import station_header
from ..values.cells import as_text, distinct, is_missing
from ..values.groups import groups_of
from ..values.time_columns import sampling_date_column
from .crosstab import are_times, melt, sample_columns
from .footnotes import named_in
from .long import pivot
from .preamble import says_hour_ending, stated_fields, with_fields
from .publishers import with_layout
from .results import holds_signs, with_signs

_VALUE_WORD = re.compile(r"result|value|measure|conc|reading|结果|测值|定值|浓度|数值")
_OF_STATIONS = ("station", "station_id", "province", "city", "river", "lon", "lat")
_TIME_KEYS = ("date", "time", "year", "month", "day", "hour")


def arrange(sheet: Sheet, options: ReadOptions, notes: Notes, folder: Path | None) -> Columns:
    """`folder` may hold the user's own layouts."""
    sheet, options = with_layout(sheet, options, notes, folder)
    sheet = replace(sheet, hour_ending=sheet.hour_ending or says_hour_ending(sheet.title))
    ignored = list(entries(options.ignore))
    if "*" not in ignored:
        return _arranged(Columns(sheet, options, notes))
    # IGNORE=* is for what is still unknown at the end, not for columns that prove to hold values.
    named = replace(options, ignore=";".join(name for name in ignored if name != "*"))
    return Columns(_arranged(Columns(sheet, named, notes)).sheet, options, notes)


def _arranged(columns: Columns) -> Columns:
    if header := sampling_date_column(columns):
        columns.notes.add(tr("{column} was taken to hold the dates.", column=header))
        columns = columns.with_meanings({header: Meaning("date")})
    columns = _with_long_roles(columns)
    columns = _filled_down(columns)
    values = columns.holding("value")
    if values and _is_crosstab(columns, values):
        columns = columns.of(melt(columns, values))
    if columns.holding("parameter") and columns.holding("value"):
        columns = columns.of(pivot(columns))
    else:
        columns = with_signs(columns)
    return _with_preamble(columns)


def _is_crosstab(columns: Columns, values: list[str]) -> bool:
    """Whether the headers of the value columns are stations or times."""
    named = all(meaning_of(h).key == "value" or _VALUE_WORD.search(plain(h)) for h in values)
    has_labels = len(values) > 1 or are_times(values)
    return has_labels and not named and bool(columns.holding("parameter"))


def _with_long_roles(columns: Columns) -> Columns:
    """Find the columns of names, values, units and qualifiers, if the table has a row for each
    variable rather than a column.
    """
    is_wide = any(m.is_measurement and m.key != "depth" for m in columns.recognised)
    naming = next(iter(columns.holding("parameter")), None)
    if naming and is_wide and not _count_variables(columns, naming)[0]:
        return columns.with_meanings({naming: Meaning()})
    if naming is None and is_wide:
        return columns
    naming = naming or _naming_column(columns)
    if naming is None:
        return _with_titled_variable(columns)
    roles = {naming: Meaning("parameter")}
    if len(values := columns.holding("value")) > 1 and not _is_crosstab(columns, values):
        raise _which_values(columns, naming, values)
    if not values:
        values = _value_columns(columns, naming)
        if not values:
            return columns
        roles |= {header: Meaning("value", meaning_of(header).unit) for header in values}
    columns = columns.with_meanings(roles)
    return columns.with_meanings(_confirmed_roles(columns))


def _count_variables(columns: Columns, header: str) -> tuple[int, int]:
    """How many of a column's distinct cells name a measurement, and how many there are."""
    column = columns.cells[header]
    if column.dtype.kind != "O":
        return 0, 0
    cells = pd.concat([column.iloc[:100], column.iloc[:: len(column) // 101 + 1]])
    names = [name for name in cells.dropna().astype(str).unique() if not name[:1].isdigit()]
    meanings = columns.meanings_of_names(names).values()
    return sum(bool(meaning and meaning.is_measurement) for meaning in meanings), len(names)


def _naming_column(columns: Columns) -> str | None:
    """The column whose cells name most variables. Its header need not say so."""
    counts = {}
    has_values = any(_VALUE_WORD.search(plain(header)) for header in columns.meanings)
    for place, header in enumerate(columns.meanings):
        key = columns.key(header)
        if key is None or (place == 0 and key in ("station", "date", "time")):  # a corner cell
            known, total = _count_variables(columns, header)
            if meaning_of(header).key == "parameter":
                needed: float = 0 if has_values else 1
            else:
                needed = max(2, total / 3)
            if total and known >= needed:
                counts[header] = known
    return max(counts, key=counts.__getitem__, default=None)


def _value_columns(columns: Columns, naming: str) -> list[str]:
    """One column of values, or one for each station or time. Asks if the cells confirm neither."""
    numeric = sample_columns(columns, naming)
    named = [h for h in numeric if meaning_of(h).key == "value"]
    named = named or [header for header in numeric if _VALUE_WORD.search(plain(header))]
    if len(named) == 1 or len(numeric) < 2:
        return named or numeric
    is_dated = are_times(numeric)
    station = station_header(columns)
    may_be_stations = station in (None, naming)
    # Under a column for each station or time, the other columns name each row only once.
    keys = [h for h in columns.meanings if columns.key(h) not in (None, "serial") or h == station]
    rows = groups_of(*(distinct(columns.cells[h])[0] for h in dict.fromkeys([naming, *keys])))
    is_unique = rows.max() + 1 >= 0.9 * len(rows)
    if not named and is_unique and (is_dated or may_be_stations):
        return numeric
    raise _which_values(columns, naming, named or numeric)


def _which_values(columns: Columns, naming: str, candidates: list[str]) -> InputError:
    return InputError(
        tr(
            "{table}: the column {column} names variables, but it is not clear which of {columns} "
            "holds their values. Say so in Column meanings (COLUMNS), such as {example}=value, and "
            "likewise for the station and the date if they are not recognised.",
            table=columns.name,
            column=naming,
            columns=listing(candidates),
            example=candidates[0],
        )
    )


def _with_titled_variable(columns: Columns) -> Columns:
    """A table of one variable, which its title names, with a column for each station or time."""
    titled = named_in(columns.sheet.title)
    if len(titled) != 1 or columns.sheet.declared.by_header:
        return columns
    values = sample_columns(columns, None)
    is_dated = are_times(values)
    has_station, has_time = columns.holding("station"), any(map(columns.holding, _TIME_KEYS))
    if not values or not (has_station or has_time) or (station_header(columns) and not is_dated):
        return columns
    columns.notes.warn(tr("The title was taken to name the variable: {key}.", key=titled[0]))
    sheet = with_fields(columns.sheet, {"parameter": titled[0]})
    return columns.of(sheet).with_meanings(
        {"parameter": Meaning("parameter")} | dict.fromkeys(values, Meaning("value"))
    )


def _confirmed_roles(columns: Columns) -> dict[str, Meaning]:
    """The columns of a long table that show by their cells that they hold units or qualifiers."""
    roles, units = {}, {}
    for header in columns.meanings:
        if columns.key(header) not in (None, "remark") or columns.cells[header].dtype.kind != "O":
            continue
        column = columns.cells[header]
        cells = [cell for cell in map(as_text, distinct(column)[1][:200]) if not is_missing(cell)]
        if holds_signs(column):
            roles[header] = Meaning("qualifier")
        elif 2 * sum(len(cell) > 1 and bool(unit_named(cell)) for cell in cells) > len(cells):
            units[header] = column.count()
    if units and not columns.holding("unit"):
        roles[max(units, key=units.__getitem__)] = Meaning("unit")
    return roles


def _filled_down(columns: Columns) -> Columns:
    """Merged cells, once saved as text, leave a station's name in its first row only.

    Filling is confirmed if the rows then differ in their time or variable.
    """
    cells, is_long = columns.cells, bool(columns.holding("parameter"))
    keys = ["station", "station_id", "province", "city", *(("date", "time") if is_long else ())]
    merged = [h for key in keys for h in columns.holding(key) if _looks_merged(cells[h])]
    telling = [h for key in (*_TIME_KEYS, "parameter") for h in columns.holding(key)]
    station = station_header(columns)
    if station not in merged or not telling or columns.sheet.geometry is not None:
        return columns
    cells = cells.assign(**{header: cells[header].ffill() for header in merged})
    if cells.duplicated([station, *telling]).any():
        return columns
    columns.notes.add(
        tr("Blank cells of {columns} were filled from the row above.", columns=listing(merged))
    )
    return columns.of(replace(columns.sheet, cells=cells))


def _looks_merged(column: pd.Series) -> bool:
    blank = column.isna().to_numpy()
    if blank[0] or blank.mean() < 1 / 3:
        return False
    codes = distinct(column)[0]
    return not np.any((codes[1:] == codes[:-1]) & ~blank[1:])


def _with_preamble(columns: Columns) -> Columns:
    fields = stated_fields(columns.sheet.title)
    is_dated = any(map(columns.holding, _TIME_KEYS))
    station = station_header(columns)
    if station and columns.text(station).nunique() > 1:  # the title then speaks of the office
        fields = {key: text for key, text in fields.items() if key not in _OF_STATIONS}
    fields = {
        key: text
        for key, text in fields.items()
        if key not in columns.cells
        and not (is_dated if key in _TIME_KEYS else columns.holding(key))
    }
    if not fields or columns.options.private:
        return columns
    stated = listing(f"{key} = {text}" for key, text in fields.items())
    columns.notes.add(tr("Taken from the lines above the header: {fields}.", fields=stated))
    return columns.of(with_fields(columns.sheet, fields))
