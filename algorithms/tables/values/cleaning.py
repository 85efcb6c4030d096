"""Decide each column's unit, clean it when it is first used, and note what changed."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..layouts.footnotes import ALL, units_stated
from ..schema.columns import Columns
from ..schema.headers import Meaning
from ..schema.spelling import plain
from ..schema.units import unit_named
from ..schema.vocabulary import Kind
from .cells import Flag, Numbers, distinct, mapped, recoded
from .variables import (
    FLAG_WORDS,
    NO_UNIT,
    Basis,
    Variable,
    basis_of,
    clean,
    conversion,
    exceeds_pm10,
)

_AMMONIUM = re.compile(r"(?:nh4\+?|ammonium)\s*(?:\(.?g/l\))?")
_HIGHEST_CODE = -99  # -1 or -9 may be a code in one column, and a temperature in the next


class Cleaner:
    def __init__(self, columns: Columns) -> None:
        self.columns, self.notes = columns, columns.notes
        self.cleaned: dict[str, Variable] = {}

    @cached_property
    def _footnote_units(self) -> dict[str, str]:
        units, unclear = units_stated(self.columns.sheet.title, self.columns.sheet.footnotes)
        if unclear := [unit for unit in unclear if unit != "mg/l"]:
            message = tr(
                "A title or footnote mentions {unit}, but names no known column for it. If it "
                "applies to one, say so in Units (UNITS).",
                unit=unclear[0],
            )
            self.notes.warn(message)
        return units

    def _footnote_unit(self, meaning: Meaning) -> str:
        """The unit that a title or footnote gives for this very variable."""
        unit = self._footnote_units.get(meaning.key, "") if meaning.key else ""
        return unit if unit and conversion(unit, meaning.term) else ""

    def _units_of(self, header: str, read: Numbers) -> pd.Series | str:
        """The unit of each row, or one for all: what the table states counts before UNITS."""
        meaning = self.columns.meanings.get(header, Meaning())
        given = self.columns.unit_given(header, meaning.key)
        stated = meaning.unit or self._footnote_unit(meaning)
        if given and not (stated and conversion(stated, meaning.term)):
            stated = given
        elif given and unit_named(given) != unit_named(stated):
            if header in self.columns.units:  # named with its stated unit, so that one is wrong
                stated = given
            else:
                message = tr(
                    "{column} states its own unit, so Units (UNITS) was not applied to it.",
                    column=header,
                )
                self.notes.warn(message)
        if not stated and _is_bare_solute(meaning) and meaning.key not in self._footnote_units:
            # A general mg/L is often true of most columns only, so their medians are still judged.
            general = self._footnote_units.get(ALL, "")
            pair = conversion(general, meaning.term)
            if pair and pair[0].size != pair[1].size:
                stated = general
        companion = self.columns.companions.get((header, "unit"))
        if (rows := self.columns.text(companion) if companion else read.suffixes) is None:
            return stated
        if not stated:
            return rows
        codes, cells = distinct(rows)
        labels = [stated if cell == NO_UNIT else cell for cell in cells]
        return recoded(np.where(codes < 0, len(labels), codes), [*labels, stated])

    @cached_property
    def _uses_micrograms(self) -> bool:
        """Whether some column without a unit is far too high for mg/L. Others are then suspect."""
        for header, meaning in self.columns.meanings.items():
            has_unit = (header, "unit") in self.columns.companions or self._footnote_unit(meaning)
            if _is_bare_solute(meaning) and not has_unit:
                with suppress(InputError):
                    read = self.columns.numbers(header)
                    basis = basis_of(read.values, meaning.term)
                    if read.suffixes is None and basis is Basis.IMPLAUSIBLE:
                        return True
        return False

    @cached_property
    def _missing_codes(self) -> list[float]:
        """Codes such as -200, which show by recurring where no value can be negative."""
        found = [np.zeros(0)]
        for header, meaning in self.columns.meanings.items():
            if meaning.term and meaning.term.possible[0] >= 0:
                with suppress(InputError):
                    values = self.columns.numbers(header).values
                    found.append(values[values <= _HIGHEST_CODE])
        codes, counts = np.unique(np.concatenate(found), return_counts=True)
        return list(codes[counts > 1])

    def _without_codes(self, read: Numbers) -> Numbers:
        """For a column that we do not know, and whose possible values we cannot tell."""
        if not (read.values <= _HIGHEST_CODE).any():
            return read
        void = np.isin(read.values, self._missing_codes)
        flags = np.where(void, np.uint8(Flag.IMPOSSIBLE), read.flags)
        return replace(read, values=np.where(void, np.nan, read.values), flags=flags)

    @cached_property
    def _may_hold_indices(self) -> bool:
        """Whether air pollutants without a unit look like the index values that some sites give."""
        fine, coarse = self.columns.holding("pm25"), self.columns.holding("pm10")
        if not (fine and coarse) or "" in self.columns.units:
            return False
        pm25, pm10 = self.columns.numbers(fine[0]), self.columns.numbers(coarse[0])
        units = self._units_of(fine[0], pm25)
        return isinstance(units, str) and not units and exceeds_pm10(pm25.values, pm10.values)

    def variable(self, header: str) -> Variable:
        if header in self.cleaned:
            return self.cleaned[header]
        term, read = self.columns.meanings.get(header, Meaning()).term, self.columns.numbers(header)
        stray = read.flags == Flag.TEXT
        cells = self.columns.cells[header]
        if 2 * stray.sum() > cells.count() or cells.dtype.kind in "mM":
            raise InputError(
                tr(
                    "{table}: the column {column} holds mostly text rather than numbers: "
                    "{examples}. Correct it, or name it in Columns to ignore (IGNORE).",
                    table=self.columns.name,
                    column=header,
                    examples=listing(self.columns.examples(header, stray), 3),
                )
            )
        known = None
        if companion := self.columns.companions.get((header, "flag")):
            known = np.nan_to_num(
                mapped(self.columns.cells[companion], lambda w: FLAG_WORDS.get(w, 0))
            )
        term = term if term and term.kind is not Kind.ROLE else None
        if term is None:
            read = self._without_codes(read)
        units = self._units_of(header, read)
        if term and term.kind is Kind.AIR and self._may_hold_indices:
            raise InputError(
                tr(
                    "{table}: PM2.5 exceeds PM10 in most rows and states no unit, so the table may "
                    "hold index values (AQI), which cannot be used. If they are concentrations, "
                    "say so in Units (UNITS): PM2.5=µg/m³.",
                    table=self.columns.name,
                )
            )
        judged = term
        if term and _is_bare_solute(self.columns.meanings[header]) and self._uses_micrograms:
            judged = replace(term, typical=(0, term.typical[1] / 5))
        variable = clean(
            header, self.columns.name, judged, read, units, self.columns.units.get("", ""), known
        )
        variable = replace(variable, term=term)
        self.cleaned[header] = variable
        self._note_changes(variable)
        return variable

    def _note_changes(self, variable: Variable) -> None:
        header, flags = variable.header, variable.flags
        if variable.own_unit and variable.own_unit.symbol != variable.unit:
            message = tr(
                "{column} was converted from {old} to {new}.",
                column=header,
                old=variable.own_unit.symbol,
                new=variable.unit,
            )
            self.notes.add(message)
        is_bare_ion = variable.key == "nh3n" and _AMMONIUM.fullmatch(plain(header))
        if is_bare_ion and not (variable.own_unit and variable.own_unit.species):
            message = tr(
                "{column} was taken to be given as nitrogen. If it is the whole ion, say so in "
                "Column meanings (COLUMNS): {column}=NH4 as NH4.",
                column=header,
            )
            self.notes.add(message)
        if variable.basis is Basis.IMPLAUSIBLE and variable.term:
            self.notes.warn(
                tr(
                    "{column} states no unit and is unlikely to be in {unit}, so it was left as "
                    "it is. Units (UNITS) converts it.",
                    column=header,
                    unit=variable.term.unit,
                )
            )
        dropped = (flags >= Flag.IMPOSSIBLE) & self.columns.cells[header].notna().to_numpy()
        if dropped.any():
            self.notes.warn(
                tr(
                    "{column}: impossible values and stray words count as missing ({count:,} in "
                    "all): {examples}.",
                    column=header,
                    count=dropped.sum(),
                    examples=listing(self.columns.examples(header, dropped)),
                )
            )


def _is_bare_solute(meaning: Meaning) -> bool:
    term = meaning.term
    return term is not None and term.pollutant and term.unit == "mg/L" and not meaning.unit
