"""The declared layouts of publishers' exports. publishers.ini says how they are written."""

import configparser
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import tr
from ..formats.sheet import Sheet, no_rows
from ..notes import Notes
from ..options import DateOrder, ReadOptions
from ..schema.answers import Answers, comparable, entries, matches
from ..values.cells import joined, mapped

OWN_LAYOUTS = "layouts.ini"  # the user's, in the folder of their tables
_SETTINGS = {"known by", "columns", "skip rows", "cells", "date order", "crs", "hour ending"}


@dataclass(frozen=True)
class Publisher:
    name: str
    known_by: list[str]
    columns: Answers
    skip_rows: list[str]
    cells: dict[str, str]
    date_order: DateOrder
    crs: str | None
    hour_ending: bool


def with_layout(
    sheet: Sheet, options: ReadOptions, notes: Notes, folder: Path | None
) -> tuple[Sheet, ReadOptions]:
    """The sheet and options with what the first fitting layout declares. The user's options win."""
    own = folder / OWN_LAYOUTS if folder else None
    publishers = [*(read_layouts(own) if own and own.is_file() else ()), *built_in_layouts()]
    headers = {comparable(header): header for header in sheet.cells}

    def rows_with(condition: str) -> np.ndarray:
        """The rows that meet a condition such as `type = *_24h`."""
        name, _, pattern = condition.partition("=")
        if (header := headers.get(comparable(name))) is None:
            return np.zeros(1, bool)
        return np.asarray(mapped(sheet.cells[header], partial(matches, pattern)) == 1)

    def shows(sign: str) -> bool:
        return bool(rows_with(sign).any()) if "=" in sign else comparable(sign) in headers

    publisher = next((p for p in publishers if all(map(shows, p.known_by))), None)
    if publisher is None:
        return sheet, options
    notes.add(tr("It was read in the layout of {publisher}.", publisher=publisher.name))
    skipped = np.zeros(len(sheet.cells), bool)
    for condition in publisher.skip_rows:
        skipped |= rows_with(condition)
    if skipped.all():
        raise no_rows(notes.name)
    if skipped.any():
        notes.add(
            tr(
                "{count:,} {count:row is no sample|rows are no samples}, and {count:was|were} "
                "skipped.",
                count=skipped.sum(),
            )
        )
        sheet = sheet.take(np.flatnonzero(~skipped))
    if publisher.cells:
        cells = {
            header: joined([column], lambda cell: publisher.cells.get(cell, cell))
            for header, column in sheet.cells.items()
        }
        sheet = replace(sheet, cells=pd.DataFrame(cells), typed=False)
    return (
        replace(sheet, declared=publisher.columns, hour_ending=publisher.hour_ending),
        replace(
            options,
            date_order=options.date_order or publisher.date_order,
            crs=options.crs or publisher.crs,
        ),
    )


@cache
def built_in_layouts() -> list[Publisher]:
    return read_layouts(Path(__file__).with_name("publishers.ini"))


def read_layouts(path: Path) -> list[Publisher]:
    parser = configparser.ConfigParser(interpolation=None, comment_prefixes=("#",))
    try:
        parser.read_string(path.read_text("utf-8-sig"), path.name)
        return [_publisher(parser[name]) for name in parser.sections()]
    except (configparser.Error, OSError, KeyError, ValueError) as error:
        cause = error.message if isinstance(error, InputError) else error
        raise InputError(tr("Cannot read {name}: {cause}", name=path.name, cause=cause)) from error


def _publisher(section: configparser.SectionProxy) -> Publisher:
    known_by = list(entries(section.get("known by")))
    if set(section) - _SETTINGS or not known_by:
        raise InputError(
            tr(
                "[{layout}] needs “known by”, and may have only these settings: {settings}.",
                layout=section.name,
                settings=", ".join(sorted(_SETTINGS)),
            )
        )
    replacements = (entry.partition("=") for entry in entries(section.get("cells")))
    return Publisher(
        section.name,
        known_by,
        Answers.parse(section.get("columns")),
        list(entries(section.get("skip rows"))),
        {old.strip(): new.strip() for old, _, new in replacements},
        DateOrder[section.get("date order", "detect").upper().replace(" ", "_")],
        section.get("crs"),
        section.getboolean("hour ending", False),
    )
