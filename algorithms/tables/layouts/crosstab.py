"""Tables with a column for each station, date or hour, as long ones with a row for each value."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ..formats.data_rows import SUMMARY
from ..formats.sheet import Sheet
from ..schema.columns import Columns
from ..schema.headers import Meaning, is_identifier, meaning_of
from ..schema.spelling import plain
from ..stations.identity import station_header
from ..values.cells import joined, recoded

_NO_SAMPLE = re.compile(
    r"标准|限值|检[出测]限|方法|均值|最[大小高低]|超标|范围|^[iv]+类?$|^field_\d+$"
    r"|\b(?:limits?|standards?|methods?|mdl|lod|loq)\b"
)
_DATE = re.compile(r"\d{4}[-/.年]\d|\d\d?[-/.月]\d\d?[-/.日]|(?:19|20)\d\d年?$")
_NEXT_PART = {"date": "hour", "day": "hour", "month": "day", "year": "month"}
_NUMBERED = re.compile(r"[hd]?(\d\d?)(?::00(?::00)?|[h时点日号月])?")


def sample_columns(columns: Columns, naming: str | None) -> list[str]:
    """The unknown columns that hold some numbers, and are no limits or means."""
    found = []
    for header in columns.meanings:
        word = plain(header)
        is_other = columns.key(header) or header == naming or is_identifier(header)
        if is_other or meaning_of(header).key == "unit":
            continue
        if not (_NO_SAMPLE.search(word) or SUMMARY.fullmatch(word)):
            cells = columns.cells[header].dropna().iloc[:100].astype(str)
            is_value = cells.str.fullmatch(r"\s*(?:[<＜>-]?\s*\d[\d.,eE+-]*\s*\D{0,6}|未检出|ND)")
            if is_value.sum() > len(cells) / 4:
                found.append(header)
    return found


def are_times(headers: list[str]) -> bool:
    """Whether the headers read as dates, or as numbered hours, days or months."""
    return all(_DATE.match(header) or _NUMBERED.fullmatch(plain(header)) for header in headers)


def melt(columns: Columns, across: list[str]) -> Sheet:
    """`across` are the columns of values. Their headers become a column of their own."""
    values = {header: columns.cells[header] for header in across}
    across = [header for header in across if pd.notna(values[header].array).any()] or across
    role, labels = _labels(columns, across)
    kept = [header for header in columns.meanings if columns.key(header) not in (None, "value")]
    kept = list(dict.fromkeys(filter(None, [*kept, station_header(columns)])))
    count = len(columns.cells)
    down = np.tile(np.arange(count), len(across))
    cells = columns.cells[kept].iloc[down].reset_index(drop=True)
    label, value = (_free_name(name, kept) for name in (role or "sample", "value"))
    cells[label] = recoded(np.arange(len(across)).repeat(count), labels)
    cells[value] = joined([values[header] for header in across], lambda cell: cell)
    columns.notes.add(
        tr("These columns were read as stations or times: {columns}.", columns=listing(across))
    )
    meanings = {header: columns.meanings[header] for header in kept}
    meanings |= {label: Meaning(role), value: Meaning("value")}
    return replace(columns.sheet.take(down, cells), typed=False, meanings=meanings)


def _free_name(name: str, taken: list[str]) -> str:
    return _free_name(name + "_", taken) if name in taken else name


def _labels(columns: Columns, across: list[str]) -> tuple[str | None, list[str]]:
    """What the headers are, and each as a cell. Numbers count the part that the dates lack."""
    if all(map(_DATE.match, across)) and not columns.holding("date"):
        return "date", across
    numbered = [_NUMBERED.fullmatch(plain(header)) for header in across]
    numbers = [found[1] for found in numbered if found]
    has_stations = station_header(columns) is not None
    # Stations too may be numbered from 1.
    is_time = has_stations or len(across) == 24 or not across[0].isdigit()
    if len(numbers) == len(across) and is_time:
        if across[0].endswith("月"):
            return "month", numbers
        for present, role in _NEXT_PART.items():
            if columns.holding(present) and not columns.holding(role):
                return role, numbers
    return None if has_stations else "station", across
