"""A sheet's columns by name: what each means, and its cells as text or as numbers."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..formats.sheet import Sheet
from ..notes import Notes
from ..options import DecimalMark, ReadOptions
from ..values.cells import (
    AmbiguousNumberError,
    Numbers,
    as_text,
    distinct,
    holds_numbers,
    mark_shown_by,
    numbers,
    recoded,
    texts,
)
from ..values.variables import units_given
from ..values.words import wind_in_degrees
from .answers import Answer, Answers, decide_meanings
from .companions import named_companions, unit_columns
from .headers import IGNORED, VALUE_ROLES, Meaning, is_identifier, key_in_unit, meaning_of
from .spelling import plain, squeezed
from .vocabulary import TERMS, Kind


class Columns:
    """`meanings` has every column but those that are ignored, or give another's flags or units."""

    def __init__(self, sheet: Sheet, options: ReadOptions, notes: Notes) -> None:
        self.sheet, self.cells, self.options, self.notes = sheet, sheet.cells, options, notes
        self.name = notes.name
        self.units = units_given(options.units)
        self._numbers: dict[str, Numbers] = {}
        self._numeric: dict[str, bool] = {}
        self._texts: dict[str, pd.Series] = {}
        self._given = Answers.parse(options.columns, options.ignore)
        self.companions = named_companions(self.cells, lambda: self._decide(list(self.cells)))
        decided = self._decide([h for h in self.cells if h not in self.companions.values()])
        self.ignored = [header for header, meaning in decided.items() if meaning is None]
        self.meanings = {header: meaning for header, meaning in decided.items() if meaning}
        for owner, header in unit_columns(self.cells, self.meanings, self.companions):
            self.companions[owner, "unit"] = header
            del self.meanings[header]

    def of(self, sheet: Sheet) -> "Columns":
        return Columns(sheet, self.options, self.notes)

    def with_meanings(self, meanings: dict[str, Meaning]) -> "Columns":
        if all(self.meanings.get(header) == meaning for header, meaning in meanings.items()):
            return self
        return self.of(replace(self.sheet, meanings={**self.sheet.meanings, **meanings}))

    def _decide(self, headers: list[str]) -> dict[str, Answer]:
        sheet = self.sheet
        settled = {**sheet.meanings, **dict.fromkeys(h for h in headers if h.startswith(IGNORED))}
        meanings = decide_meanings(
            headers, self._given, sheet.declared, sheet.aliases, self.is_numeric, settled
        )
        for header, meaning in meanings.items():
            if meaning is None:
                continue
            if meaning.key == "no" and self._counts_rows(header):
                meanings[header] = Meaning("serial")
            elif (
                meaning.key == "depth"
                and self.cells[header].count()
                and not self.is_numeric(header)
            ):
                meanings[header] = Meaning("layer")
            elif not meaning.unit:
                given = self.unit_given(header, meaning.key)
                meanings[header] = Meaning(key_in_unit(meaning.key, given))
        return meanings

    def meanings_of_names(self, names: list[str]) -> dict[str, Answer]:
        """What the names of variables in a long table mean. Answers apply as they do to headers."""
        meanings = decide_meanings(names, self._given, self.sheet.declared, {}, exclusive=False)
        return {
            name: Meaning(None, meaning.unit) if meaning and meaning.key in VALUE_ROLES else meaning
            for name, meaning in meanings.items()
        }

    @property
    def recognised(self) -> list[Meaning]:
        return [meaning for meaning in self.meanings.values() if meaning.key]

    @property
    def holds_values(self) -> bool:
        """Whether some recognised variable, apart from the depth, has numbers."""
        return any(
            meaning.is_measurement and meaning.key != "depth" and self.is_numeric(header)
            for header, meaning in self.meanings.items()
        )

    @property
    def year(self) -> int | None:
        """Of dates that have none: as the user gives it, or else as the file's name does."""
        return self.options.year or (self.sheet.named_period or (None,))[0]

    def _counts_rows(self, header: str) -> bool:
        start = pd.to_numeric(self.cells[header].iloc[:50].astype(object), errors="coerce")
        return len(start) > 2 and bool((start.diff().iloc[1:] == 1).all())

    def key(self, header: str) -> str | None:
        return self.meanings.get(header, Meaning()).key

    def holding(self, key: str) -> list[str]:
        """The columns that a key names. The time of sampling comes before that of testing."""
        found = [header for header, meaning in self.meanings.items() if meaning.key == key]
        return sorted(
            found, key=lambda h: (h != key, not re.search("采样|sampl|名|name", plain(h)))
        )

    def find(self, name: str) -> str | None:
        """By header, then as a word of the vocabulary, then by its place in QGIS's list."""
        key = name if name in TERMS else meaning_of(name).key
        found = self.holding(key) if key else []
        # Algorithms ask by key, and must not get one of two rivals because of how it is spelled.
        if name in self.cells and name not in TERMS:
            return name
        if len(found) > 1 and TERMS[key or ""].kind is not Kind.ROLE:
            found = [header for header in found if self.cells[header].notna().any()] or found[:1]
            if name not in TERMS and self.sheet.aliases.get(name) in found:
                return self.sheet.aliases[name]
            if len(found) > 1:
                raise self.twice(found)
        if name in TERMS:  # a header that only looks like the key, such as NO for a row number
            return next(iter(found), name if name in self.meanings else None)
        alike = [header for header in self.cells if plain(header) == plain(name)]
        return next(iter(alike + found), self.sheet.aliases.get(name))

    def twice(self, headers: list[str]) -> InputError:
        return InputError(
            tr(
                "{table}: the columns {columns} hold the same variable. Name the one to leave "
                "out in Columns to ignore (IGNORE).",
                table=self.name,
                columns=listing(headers),
            )
        )

    def header(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                tr(
                    "{table} has no column for {name}. Its columns are: {columns}.",
                    table=self.name,
                    name=f"{tr(TERMS[name].name)} ({name})" if name in TERMS else name,
                    columns=self.shown(self.cells),
                )
            )
        return found

    def shown(self, headers: Iterable[str]) -> str:
        """Headers for a message. In a file without a header row they are cells too."""
        return listing((h if self.key(h) or not self.options.private else "…" for h in headers), 30)

    def text(self, header: str) -> pd.Series:
        if header not in self._texts:
            self._texts[header] = texts(self.cells[header])
        return self._texts[header]

    def examples(self, header: str, rows: np.ndarray) -> list[str]:
        """Distinct cells among these rows, each with its row. Number plates are never shown."""
        places = np.flatnonzero(rows)[:2000]
        cells = self.cells[header].iloc[places].astype(object).map(as_text)
        first = ~cells.duplicated().to_numpy()
        private = self.options.private or self.holding("plate")
        return [
            tr("“{cell}” in row {row}", cell="…" if private else cell[:40], row=row)
            for cell, row in zip(cells[first], self.sheet.rows[places[first]], strict=True)
        ][:5]

    @cached_property
    def _mark(self) -> DecimalMark:
        marks: set[DecimalMark] = set()
        for header, column in self.cells.items():
            term = self.meanings.get(header, Meaning()).term
            if term is None or term.kind is not Kind.ROLE:
                marks |= mark_shown_by(column.iloc[:500].dropna().astype(object).unique())
        return marks.pop() if len(marks) == 1 else self.sheet.mark

    def numbers(self, header: str) -> Numbers:
        if header not in self._numbers:
            self.notes.progress.check()
            column = self.cells[header]
            if self.key(header) == "wd" and not pd.api.types.is_numeric_dtype(column.dtype):
                codes, cells = distinct(column)
                column = recoded(codes, (wind_in_degrees(as_text(cell)) for cell in cells))
            try:
                self._numbers[header] = numbers(
                    column, self.options.decimal_mark, lambda: self._mark
                )
            except AmbiguousNumberError as error:
                raise InputError(
                    tr(
                        "{table}: the comma of {cell} in the column {column} may mark decimals or "
                        "thousands. Choose in Decimal mark (DECIMAL_MARK).",
                        table=self.name,
                        cell=error,
                        column=header,
                    )
                ) from error
        return self._numbers[header]

    def is_numeric(self, header: str) -> bool:
        """Whether a column that we do not know holds measurements, rather than names or codes."""
        if header not in self._numeric:
            self._numeric[header] = not is_identifier(header) and holds_numbers(self.cells[header])
        return self._numeric[header]

    def unit_given(self, header: str, key: str | None) -> str:
        for name, unit in self.units.items():
            same = meaning_of(name).key in {key, meaning_of(header).key} - {None}
            if name and (same or squeezed(name) == squeezed(header)):
                return unit
        return ""
