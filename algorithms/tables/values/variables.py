"""A column as a cleaned variable: in its standard unit, with a flag for each cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import listing, sentences, tr
from ..schema.units import SPECIES, UNITS, Unit, unit_named
from ..schema.vocabulary import MOLAR_MASSES, Kind, Term
from .cells import Flag, Numbers

# How flags and an unknown unit are written in `<variable>_flag` and `<variable>_unit` columns.
FLAG_WORDS = {flag.name.lower(): flag for flag in Flag if flag > Flag.MISSING}
NO_UNIT = "unknown"
_SENTINELS = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -32768)
_BLANK_NOISE = 0.002  # about the detection limit of nutrients in mg/L


class Basis(Enum):
    """What the unit rests on."""

    STATED = auto()  # in the table or by the user
    ASSUMED = auto()  # the standard unit, in which the median is plausible
    IMPLAUSIBLE = auto()  # not stated, and unlikely to be the standard one: left as it is
    UNKNOWN = auto()  # not stated, and there is no standard one to assume


@dataclass(frozen=True)
class Variable:
    key: str  # of the vocabulary, or else the header
    header: str
    table: str
    term: Term | None
    values: np.ndarray  # for statistics
    flags: np.ndarray
    basis: Basis
    own_unit: Unit | None = None
    standard_unit: Unit | None = None

    @property
    def label(self) -> str:
        return tr(self.term.name) if self.term else self.header

    @property
    def unit(self) -> str:
        """Of the values; empty if it is not known."""
        return self.standard_unit.symbol if self.standard_unit else ""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit and self.term else self.label

    @property
    def factor(self) -> float:
        """From the column's own unit to that of the values."""
        if self.own_unit is None or self.standard_unit is None:
            return 1.0
        return self.own_unit.factor_to(self.standard_unit)

    @property
    def flag_counts(self) -> np.ndarray:
        return np.bincount(self.flags, minlength=len(Flag))

    def to_standard(self, value: float) -> float:
        """A value in the column's own unit, such as a threshold, in the unit of the values."""
        if self.own_unit is None or self.standard_unit is None:
            return value
        return float(self.own_unit.convert(np.array([value], float), self.standard_unit)[0])

    def in_unit(self, symbol: str) -> "Variable":
        """The same in another unit of its family, and otherwise as it is."""
        old, new = self.standard_unit, UNITS.get(symbol)
        if old is None or new is None or old.family != new.family:
            return self
        return replace(self, values=old.convert(self.values, new), standard_unit=new)

    def graded(self) -> np.ndarray:
        """The values to compare with limits. The unit matters here, so a doubtful one is asked."""
        if self.basis is Basis.IMPLAUSIBLE:
            raise self.unit_question()
        return np.where(self.flags == Flag.NOT_DETECTED, 0.0, self.values)

    def unit_question(self) -> InputError:
        standard = self.term.unit if self.term else ""
        likely = {"mg/L": "µg/L", "µg/L": "mg/L", "m": "cm", "°C": "°F", "µS/cm": "mS/cm"}
        return InputError(
            tr(
                "{table}: the column {column} states no unit, and its median of {median:g} is "
                "unlikely in {unit}. Give its unit in Units (UNITS), such as {example}.",
                table=self.table,
                column=self.header,
                median=_median(self.values),
                unit=standard,
                example=f"{self.header}={likely.get(standard, standard)}",
            )
        )


def units_given(text: str | None) -> dict[str, str]:
    """The UNITS option by column name. A unit on its own is under the empty name."""
    given = {}
    for part in filter(str.strip, re.split(r"[;,\n；，]", text or "")):
        name, unit = re.fullmatch(r"(?:(.*)[=:＝：])?(.*)", part).groups("")  # type: ignore[union-attr]
        if unit_named(unit) is None:
            raise InputError(
                tr(
                    "Units (UNITS) cannot be read at “{part}”. Write it like TP=µg/L; Zn=µg/L.",
                    part=part.strip(),
                )
            )
        given[name.strip()] = unit.strip()
    return given


def conversion(written: str, term: Term | None) -> tuple[Unit, Unit] | None:
    """A written unit as it applies to a term, and the unit to convert to. None if it cannot fit."""
    unit = unit_named(written)
    if term is None or not term.unit:
        if term and term.key == "ph" and unit and unit.family != "none":
            return None
        unit = unit or Unit(written, written)
        return unit, unit
    standard = UNITS[term.unit]
    if unit is None:
        return None
    if unit.species and term.kind is Kind.WATER and unit.family != "moles":
        element, share = SPECIES[unit.species]
        if term.molar_mass != MOLAR_MASSES[element]:
            return None
        unit = replace(unit, size=unit.size * share)
    if unit.family == "ratio" and term.kind is Kind.WATER:  # by mass, and a litre weighs a kilogram
        unit = Unit(unit.symbol, "mass", unit.size / 1000)
    elif unit.family == "ratio" and is_gas(term):  # to a mass only at a known temperature
        standard = UNITS["ppm" if term.key == "co" else "ppb"]
    elif unit.family == "moles" and term.molar_mass:
        unit = Unit(unit.symbol, "mass", unit.size * term.molar_mass)
    elif unit.family == "count" and unit.size == 1:  # 个/L, cells/L and CFU/L are one unit
        unit = standard if standard.family == "count" else unit
    elif unit.family == "angle" and standard.family in ("temperature", "turbidity"):  # 度
        unit = standard
    return (unit, standard) if unit.family == standard.family else None


def is_gas(term: Term) -> bool:
    return term.kind is Kind.AIR and not term.key.startswith("pm")


def all_graded(variables: Sequence[Variable]) -> dict[str, np.ndarray]:
    """`graded` for each, by its key. Their doubtful units are all asked at once."""
    doubtful = [variable for variable in variables if variable.basis is Basis.IMPLAUSIBLE]
    if len(doubtful) > 1:
        others = listing((variable.header for variable in doubtful[1:]), len(doubtful))
        more = tr("Give those of these columns too: {columns}.", columns=others)
        raise InputError(sentences(doubtful[0].unit_question().message, more))
    return {variable.key: variable.graded() for variable in variables}


def clean(
    header: str,
    table: str,
    term: Term | None,
    read: Numbers,
    units: pd.Series | str,
    fallback_unit: str = "",
    known_flags: np.ndarray | None = None,
) -> Variable:
    """`units` is the column's or each row's. `known_flags` come from an earlier cleaning."""
    values, flags = read.values.copy(), read.flags.copy()
    with np.errstate(invalid="ignore"):
        void = np.isin(values, _SENTINELS) | (np.abs(values) > 1e30)
        if term and term.possible[0] >= 0:
            if term.pollutant and term.kind is Kind.WATER:
                tiny = _tiny_negatives(values)
                values[tiny], flags[tiny] = np.nan, Flag.NOT_DETECTED
            void |= values < 0
        if term and (term.pollutant or term.kind is Kind.WEATHER):
            void |= np.isin(values, (9999, 99999))
    values[void], flags[void] = np.nan, Flag.IMPOSSIBLE

    own, standard = _convert(values, units, header, table, term)
    bare = np.full(len(values), not standard)
    if not isinstance(units, str):
        bare |= (units.isna() | (units == NO_UNIT)).to_numpy()
    basis = basis_of(values[bare], term)
    if not isinstance(units, str) and (units == NO_UNIT).any():
        basis = Basis.IMPLAUSIBLE
    if basis is Basis.IMPLAUSIBLE and fallback_unit and conversion(fallback_unit, term):
        rows = pd.Series(pd.Categorical.from_codes(bare - np.int8(1), [fallback_unit]))
        own, standard = _convert(values, rows, header, table, term)
        basis = Basis.STATED
    elif standard and basis is not Basis.IMPLAUSIBLE:
        basis = Basis.STATED
    elif basis is Basis.ASSUMED and term:
        own = standard = UNITS.get(term.unit)

    if term and basis is not Basis.IMPLAUSIBLE:
        low, high = term.possible
        if basis is Basis.UNKNOWN and term.key == "co":
            high *= 1000  # it may be in µg/m³ or ppb
        void = (values < low) | (values > high)
        values[void], flags[void] = np.nan, Flag.IMPOSSIBLE
    values[flags == Flag.BELOW] /= 2
    absent = flags == Flag.NOT_DETECTED
    if absent.any():
        # A column that we do not know is taken for a concentration if it is hardly ever negative.
        if term.pollutant if term else (values < 0).sum() <= (values > 0).sum() / 20:
            found = values[(flags == Flag.OK) & (values > 0)]
            found = found if len(found) else 2 * values[flags == Flag.BELOW]
            values[absent] = found.min() / 2 if len(found) else 0
        else:
            flags[absent] = Flag.MISSING
    if known_flags is not None:
        dropped = known_flags >= Flag.IMPOSSIBLE
        fitting = np.where(dropped, flags == Flag.MISSING, flags == Flag.OK) & (known_flags > 0)
        flags[fitting] = known_flags[fitting]
    key = term.key if term else header
    return Variable(key, header, table, term, values, flags, basis, own, standard)


def _tiny_negatives(values: np.ndarray) -> np.ndarray:
    """Subtracting the blank can take a reading just below zero. -1 and beyond are codes."""
    negative = (values < 0) & (values > -1)
    if not (negative.any() and (values > 0).any()):
        return np.zeros(len(values), bool)
    high = np.percentile(values[values > 0], 90)
    return np.asarray(negative & (-values <= max(high / 20, min(high / 2, _BLANK_NOISE))))


def _convert(
    values: np.ndarray, units: pd.Series | str, header: str, table: str, term: Term | None
) -> tuple[Unit | None, Unit | None]:
    """Convert in place. Returns the commonest unit of the rows, and the unit that they now have."""
    if isinstance(units, str):
        groups = {units: slice(None)} if units else {}
    else:
        common = units[~np.isnan(values)].value_counts()
        groups = {unit: (units == unit).to_numpy() for unit in common.index[common > 0]}
    pairs = []
    for written, rows in groups.items():
        if written == NO_UNIT:
            continue
        if (pair := conversion(written, term)) is None:
            raise InputError(
                tr(
                    "{table}: the unit {unit} does not fit the column {column}, which holds "
                    "{variable}. Correct the table, or give the right unit in Units (UNITS).",
                    table=table,
                    unit=written,
                    column=header,
                    variable=tr(term.name) if term else header,
                )
            )
        pairs.append(pair)
        if pair[1].family != pairs[0][1].family:
            raise InputError(
                tr(
                    "{table}: the column {column} mixes {one} and {other}, which cannot be "
                    "converted into each other. Give it one unit.",
                    table=table,
                    column=header,
                    one=pairs[0][0].symbol,
                    other=pair[0].symbol,
                )
            )
        values[rows] = pair[0].convert(values[rows], pairs[0][1])
    if not pairs or pairs[0][1].family == "none":
        return None, None
    return pairs[0]


def exceeds_pm10(pm25: np.ndarray, pm10: np.ndarray) -> bool:
    """Whether PM2.5 is mostly the higher, as its index is. As a mass, it is part of PM10."""
    pairs = np.count_nonzero((pm25 > 0) & (pm10 > 0))
    return bool(pairs >= 20 and 3 * np.count_nonzero((pm25 > pm10) & (pm10 > 0)) > 2 * pairs)


def basis_of(values: np.ndarray, term: Term | None) -> Basis:
    """For values that state no unit."""
    if term is None or is_gas(term) or not (term.unit or term.key == "ph"):
        return Basis.UNKNOWN
    low, high = term.typical
    # Zeros read the same in any unit, and nothing is a hundred degrees below freezing.
    median = _median(values[(values != 0) & (values > -100)])
    return Basis.IMPLAUSIBLE if median < low or median > high else Basis.ASSUMED


def _median(values: np.ndarray) -> float:
    """The lower of two middle values, so that one spike in two rows does not count."""
    found = values[~np.isnan(values)]
    middle = (len(found) - 1) // 2
    return float(np.partition(found, middle)[middle]) if len(found) else np.nan
