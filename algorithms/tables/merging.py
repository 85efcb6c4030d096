"""Many tables as one, under the vocabulary's names and in standard units.

The result reads back to the same values and flags. A variable gets a `_flag` column only if some
value is flagged, and a `_unit` column only if its name alone would not give its unit.
"""

import re
from collections.abc import Iterator, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from .formats.sheet import Sheet, unique_names
from .notes import Notes
from .options import ReadOptions
from .schema.columns import Columns
from .schema.headers import IGNORED, meaning_of
from .schema.spelling import plain
from .schema.vocabulary import TERMS
from .stations.identity import station_header, station_names
from .stations.places import coordinate_headers
from .table import Table
from .values.cells import Flag, constant, joined, recoded
from .values.dtypes import as_strings, typed_column
from .values.variables import FLAG_WORDS, NO_UNIT, Basis, Variable, basis_of, exceeds_pm10

_LEADING = ["station", "station_id", "time", "time_zone", "province", "city", "district", "basin"]
_LEADING += ["river", "water_body", "lon", "lat", "status", "grade", "target"]
_PERIOD_OR_PAGE = re.compile(
    r"[\W\d]*|(?:sheet|page|table|part|week|q|工作表|表)\W*\d*|.*(?:\d\s*[年月日周季页]|续表|(?:19|20)\d\d).*"
    r"|\d*[春夏秋冬]季?|.*(?:[月页]|季度|月份|水期|半年)|spring|summer|autumn|fall|winter"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|ober)?"
)


def merge(parts: list[Table], notes: Notes) -> Table:
    """The parts' own notes say what became of their columns."""
    clock = next((part for part in parts if part.is_dated), None)
    frames = []
    for part in parts:
        part.notes.progress.check()
        frames.append(_standard_columns(part, clock))
    _name_stations(frames, parts)
    merged = _concatenate(frames, parts)
    count, variables = sum(map(len, parts)), _check_units(parts)
    for key, variable in variables.items():
        if (unit := _unit_to_write(key, merged[key].to_numpy(float), variable, parts)) is not None:
            merged[f"{key}_unit"] = constant(unit, count)
    if {"pm25", "pm10"} <= variables.keys() and variables["pm25"].basis is Basis.STATED:
        fine, coarse = merged["pm25"].to_numpy(float), merged["pm10"].to_numpy(float)
        if exceeds_pm10(fine, coarse):  # without its unit, it would be taken for an index
            merged["pm25_unit"] = constant(variables["pm25"].unit, count)
    places = _places(parts)
    if places is not None and (places.dropna().geom_type == "Point").all():
        merged["lon"], merged["lat"] = places.x.round(7), places.y.round(7)
    names = _in_order(list(merged), list(variables))
    sheet = Sheet(
        pd.DataFrame(dict(zip(unique_names(names), map(merged.get, names), strict=True))),
        np.arange(1, count + 1),
        typed=True,
        aliases={old: new for part in parts for old, new in _new_names(part) if new in merged},
        attributes=frozenset(name for part in parts for name in part.columns.sheet.attributes),
        vouched=_vouched(parts),
    )
    options = ReadOptions(private=parts[0].columns.options.private)
    return Table(Columns(sheet, options, notes), places)


def _vouched(parts: list[Table]) -> frozenset[str]:
    variables = [v for part in parts for v in part.variables(part.measured())]
    unstated = {v.key for v in variables if v.basis is not Basis.STATED}
    return frozenset({"source", *(v.key for v in variables if v.term)} - unstated)


def _new_names(table: Table) -> Iterator[tuple[str, str]]:
    """So that a field parameter can still name a column as its file has it."""
    columns = table.columns
    renamed = {header: meaning.key or header for header, meaning in columns.meanings.items()}
    renamed |= dict.fromkeys(table.time_headers.values() if table.is_dated else (), "time")
    yield from renamed.items()
    yield from ((alias, renamed.get(h, h)) for alias, h in columns.sheet.aliases.items())


def _name_stations(frames: list[dict[str, pd.Series]], parts: list[Table]) -> None:
    """Parts that name no station, yet measure the same things, may each be one.

    They are if they share their times, or if they are sheets or blocks named after no period.
    """
    unnamed = [(f, part) for f, part in zip(frames, parts, strict=True) if "station" not in f]
    keys = [key for _, part in unnamed for key in part.keys()]  # noqa: SIM118
    if len(unnamed) < 2 or len(keys) < 1.5 * len(set(keys)):
        return
    labels = [part.columns.sheet.label for _, part in unnamed]
    times = [frame["time"].dropna().drop_duplicates() for frame, _ in unnamed if "time" in frame]
    share_times = bool(times) and pd.concat(times).duplicated().mean() > 0.25
    if not share_times and any(_PERIOD_OR_PAGE.fullmatch(plain(label)) for label in labels):
        return
    names = [label or part.name for label, (_, part) in zip(labels, unnamed, strict=True)]
    for name, (frame, part) in zip(names, unnamed, strict=True):
        frame["station"] = constant(name, len(part))
    unnamed[0][1].warn(
        tr("Each of these was taken to be a station of that name: {names}.", names=listing(names))
    )


def _standard_columns(table: Table, clock: Table | None) -> dict[str, pd.Series]:
    """A table's columns under their standard names. Others keep theirs."""
    columns, found = table.columns, {}
    done = {*(coordinate_headers(columns) or ())} if table.places is not None else set()
    if table.is_dated and clock is not None:
        found["time"] = table.times(like=clock)
        if (zone := clock.time_zone()) is not None:
            found["time_zone"] = constant(str(zone), len(table))
        done |= {*table.time_headers.values(), *columns.holding("time_zone")}
    if (header := station_header(columns)) is not None:
        table.note_station_column(header)
        found["station"] = station_names(columns, header)
        done |= {header} if columns.key(header) == "station" else set()
    for variable in table.variables(table.measured()):
        found |= _with_flags(variable, table)
        done |= {variable.header, *columns.holding(variable.key)}
        done |= {columns.companions.get((variable.header, role), "") for role in ("flag", "unit")}
    for header in columns.cells:
        if header in done:
            continue
        key = columns.key(header)
        name = key if key in (*_LEADING, "plate") and key not in found and key != "time" else header
        if header in columns.ignored and (meaning_of(header).key or columns.is_numeric(header)):
            name = header if header.startswith(IGNORED) else IGNORED + header
        elif key in ("layer", "remark", "in_service", "x", "y") and meaning_of(header).key != key:
            name = key
        while name in found:
            name += "_in"
        if name in ("grade", "target"):
            found[name] = pd.Series(table.grades(header)).astype("Int64")
        elif name in (*_LEADING, "plate"):
            found[name] = columns.text(header)
        elif key != "plate":
            found[name] = typed_column(columns, header)
    return found


def _with_flags(variable: Variable, table: Table) -> Iterator[tuple[str, pd.Series]]:
    flagged = variable.flags > Flag.MISSING
    if variable.term is None and not flagged.any():  # whole numbers stay whole
        own = typed_column(table.columns, variable.header)
        yield variable.key, own if own.dtype.kind in "iu" else pd.Series(variable.values)
    else:
        yield variable.key, pd.Series(variable.values)
    if flagged.any():
        words = {flag: word for word, flag in FLAG_WORDS.items()}
        yield f"{variable.key}_flag", recoded(variable.flags, map(words.get, Flag))


def _concatenate(frames: list[dict[str, pd.Series]], parts: list[Table]) -> dict[str, pd.Series]:
    if len(frames) == 1:
        return frames[0]
    for frame, part in zip(frames, parts, strict=True):
        frame.setdefault("source", constant(part.name, len(part)))
    stacked = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        held = [frame[name] for frame in frames if name in frame and frame[name].notna().any()]
        kinds = {column.dtype.kind.replace("i", "f") for column in held}
        pieces = [
            frame.get(name, pd.Series(np.nan, range(len(part))))
            for frame, part in zip(frames, parts, strict=True)
        ]
        if kinds <= {"f"} or kinds == {"M"}:
            dtypes = {column.dtype for column in held}
            dtype = dtypes.pop() if len(dtypes) == 1 else float
            if kinds == {"M"}:
                dtype = "M8[ns]"
            pieces = [
                p if p.notna().any() else pd.Series(index=p.index, dtype=dtype) for p in pieces
            ]
            stacked[name] = pd.concat([p.astype(dtype) for p in pieces], ignore_index=True)
        else:
            stacked[name] = joined([as_strings(piece) for piece in pieces])
    return stacked


def _check_units(parts: list[Table]) -> dict[str, Variable]:
    """Each variable as the first table that has values for it gives it. All must share its unit."""
    first: dict[str, Variable] = {}
    for variable in (v for part in parts for v in part.variables(part.measured())):
        if np.isnan(first.setdefault(variable.key, variable).values).all():
            first[variable.key] = variable
        known = first[variable.key]
        if variable.unit == known.unit or np.isnan(variable.values).all():
            continue
        if doubtful := [v for v in (known, variable) if v.basis is Basis.IMPLAUSIBLE]:
            raise doubtful[0].unit_question()
        raise InputError(
            tr(
                "{variable} is in {one} in {first} and in {other} in {second}, so the tables "
                "cannot be merged. Give a missing unit in Units (UNITS), or convert one table.",
                variable=variable.label,
                one=known.unit or tr("an unknown unit"),
                first=known.table,
                other=variable.unit or tr("an unknown unit"),
                second=variable.table,
            )
        )
    return first


def _unit_to_write(
    key: str, values: np.ndarray, variable: Variable, parts: list[Table]
) -> str | None:
    if variable.basis is Basis.IMPLAUSIBLE:
        return NO_UNIT
    if variable.term is None:
        return variable.unit if variable.unit and not meaning_of(key).unit else None
    # Or the same UNITS, given again, would convert the values a second time.
    converted = any(
        v.key == key and v.factor != 1 and not meaning_of(v.header).unit
        for part in parts
        for v in part.cleaned.values()
    )
    assumed = basis_of(values, variable.term) is Basis.ASSUMED
    return variable.unit if variable.unit and (converted or not assumed) else None


def _places(parts: list[Table]) -> gpd.GeoSeries | None:
    if all(part.places is None for part in parts):
        return None
    pieces = [
        np.full(len(part), None)
        if part.places is None
        else part.places_with_crs().to_crs(4326).to_numpy()
        for part in parts
    ]
    return gpd.GeoSeries(np.concatenate(pieces), crs=4326)


def _in_order(names: Sequence[str], variables: list[str]) -> list[str]:
    ordered = sorted(variables, key=lambda key: key not in TERMS)
    wanted = [*_LEADING, *(key + end for key in ordered for end in ("", "_flag", "_unit"))]
    return [name for name in dict.fromkeys([*wanted, *names]) if name in names]
