"""From a table's columns to what a model reads: measured values only, in known units."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...i18n import listing, tr
from ...tables.schema.units import UNITS
from ...tables.schema.vocabulary import TERMS, Kind
from ...tables.table import Table
from ...tables.values.variables import Variable
from ..cleaning.faults import State, earlier_states, never_zero, zeros_are_faults
from ..methods.published import NITROGEN_OXIDES
from .clock import AMOUNTS, HOUR, period_means
from .hours import TARGET, Hours, Readings, Roles, hourly, require_room
from .stations import Timeline, Timelines

# In g/mol. NOx counts as NO2.
MOLAR_MASSES = {
    "no": 30.006,
    "no2": 46.006,
    "nox": 46.006,
    "o3": 47.998,
    "so2": 64.064,
    "co": 28.01,
}
MOLAR_VOLUME = 24.465  # litres at 25 °C and 1013 hPa, the reference state of GB 3095-2012
_NITROGEN = re.compile(r"(?<![a-z])no[x2₂ₓ]?(?![a-z])|氧化氮|氮氧化物|nitr(ic|ogen)", re.IGNORECASE)


def measured(table: Table, name: str, timelines: Timelines) -> Variable:
    """A column without its repaired values and faulty zeros, and with amounts per hour.

    A repaired value was estimated from later hours and from the target, so it would leak both.
    """
    variable = table.variable(name)
    repaired = earlier_states(table, variable) == State.REPAIRED
    if repaired.any():
        note = tr(
            "{count:,} repaired {count:value|values} of {column} {count:was|were} not used.",
            count=int(repaired.sum()),
            column=variable.header,
        )
        table.note(note)
    values = np.where(repaired, np.nan, variable.values)
    for timeline in timelines.values():
        if never_zero(variable) and zeros_are_faults("minute_data", timeline.step):
            values[timeline.rows[values[timeline.rows] == 0]] = np.nan
        if is_amount(variable):
            values[timeline.rows] *= HOUR / min(timeline.step, HOUR)
    return replace(variable, values=values)


def training_target(table: Table, timelines: Timelines, field: str | None) -> Variable:
    """The named column, else NOx or its parts, else NO2, else the only pollutant."""
    if not (field or has_nox(table)):
        keys = ["no2"] if table.has("no2") else table.keys(Kind.AIR)
        if len(keys) != 1:
            raise InputError(
                tr(
                    "{table} has no column of NOx or NO2. Choose the pollutant in Pollutant field "
                    "(TARGET_FIELD).",
                    table=table.name,
                )
            )
        field = keys[0]
        table.note(tr("{column} was taken as the pollutant.", column=table.header(field)))
    target = target_of(table, timelines, field)
    if np.isnan(target.values).all() or np.nanmin(target.values) == np.nanmax(target.values):
        raise InputError(
            tr(
                "{column} is empty or never changes, so there is nothing to learn.",
                column=target.header,
            )
        )
    if np.nanmin(target.values) < 0:
        raise InputError(
            tr(
                "{column} has negative values, so it is not a concentration. Repair it first.",
                column=target.header,
            )
        )
    return target


def has_nox(table: Table) -> bool:
    return table.has("nox") or (table.has("no") and table.has("no2"))


def target_of(table: Table, timelines: Timelines, field: str | None) -> Variable:
    """The named column, else the NOx column, else NO plus NO2."""
    if field or table.has("nox"):
        return measured(table, field or "nox", timelines)
    no, no2 = measured(table, "no", timelines), measured(table, "no2", timelines)
    total = no.values * _as_nitrogen_dioxide(no, no2, table) + no2.values
    return replace(
        no2, key="nox", header=f"{no.header} + {no2.header}", term=TERMS["nox"], values=total
    )


def _as_nitrogen_dioxide(no: Variable, no2: Variable, table: Table) -> float:
    """What NO is multiplied by to count molecule for molecule in the unit of NO2."""
    if not (no.unit and no2.unit):
        # Adding masses as if they were volumes would understate roadside NOx by a quarter.
        if no.unit or no2.unit:
            raise InputError(
                tr(
                    "{table}: only one of NO and NO2 states its unit. Give both in Units (UNITS), "
                    "such as NO=µg/m³; NO2=µg/m³.",
                    table=table.name,
                )
            )
        table.warn(
            tr(
                "NO and NO2 state no unit, and were added as they are, which is right for ppb. "
                "If they are masses, write NO=µg/m³; NO2=µg/m³ in Units (UNITS)."
            )
        )
        return 1.0
    per_ppb = [
        MOLAR_MASSES[gas.key] / MOLAR_VOLUME if UNITS[gas.unit].family == "mass" else 1.0
        for gas in (no, no2)
    ]
    factor = per_ppb[1] / per_ppb[0]
    table.note(tr("NOx is {factor:.4g} × NO + NO2, in {unit}.", factor=factor, unit=no2.unit))
    return factor


def choose_predictors(
    table: Table,
    timelines: Timelines,
    target: Variable,
    known_fields: Sequence[str] | None,
    pollutant_fields: Sequence[str] | None,
    lead: int,
) -> tuple[Roles, dict[str, Variable]]:
    """The predictors' roles, and every variable by its key. None takes all that are recognised."""
    if known_fields is None:
        known_fields = table.keys(Kind.WEATHER, Kind.TRAFFIC)
    known = [measured(table, name, timelines) for name in known_fields]
    misplaced = [v.header for v in known if v.key == target.key or _is_pollutant(v)]
    if misplaced:
        raise InputError(
            tr(
                "{columns} cannot be known ahead of time. Move them from Weather and traffic "
                "fields (KNOWN_FIELDS) to Other pollutant fields (POLLUTANT_FIELDS).",
                columns=listing(misplaced),
            )
        )
    others = [key for key in table.keys(Kind.AIR) if key != target.key]
    names = others if pollutant_fields is None else pollutant_fields
    pollutants = [measured(table, name, timelines) for name in names]
    if not lead:
        barred = [v.header for v in pollutants if _gives_away(v, target)]
        if barred and pollutant_fields:
            table.warn(
                tr(
                    "{columns} would give the answer away at a lead of 0, and were not used.",
                    columns=listing(barred),
                )
            )
        pollutants = [v for v in pollutants if v.header not in barred]
    variables = {TARGET: target}
    groups: list[list[str]] = [[], []]
    for group, members in zip(groups, (known, pollutants), strict=True):
        for variable in members:
            if variable.key in variables or variable.key == target.key:
                continue
            if np.isnan(variable.values[~np.isnan(target.values)]).mean() > 0.9:
                table.warn(tr("{column} is almost empty and was not used.", column=variable.header))
                continue
            group.append(variable.key)
            variables[variable.key] = variable
    return Roles(tuple(groups[0]), tuple(groups[1]), lead), variables


def _is_pollutant(variable: Variable) -> bool:
    return _is_nitrogen(variable) if variable.term is None else variable.term.kind is Kind.AIR


def _gives_away(variable: Variable, target: Variable) -> bool:
    """Whether it is the target or, for a nitrogen oxide, another of them."""
    return variable.key == target.key or (_is_nitrogen(variable) and _is_nitrogen(target))


def _is_nitrogen(variable: Variable) -> bool:
    if variable.term is None:
        return bool(_NITROGEN.search(variable.header))
    return variable.key in NITROGEN_OXIDES


def station_hours(
    timelines: Timelines, variables: dict[str, Variable], roles: Roles
) -> list[Hours]:
    records = {name: readings_of(timeline, variables) for name, timeline in timelines.items()}
    require_room(records.values())
    return [hourly(name, record, roles) for name, record in records.items()]


def readings_of(timeline: Timeline, variables: dict[str, Variable]) -> Readings:
    """Rows that share a time count once, as their mean."""
    seconds, moments = np.unique(timeline.seconds, return_inverse=True)
    values = {key: variable.values[timeline.rows] for key, variable in variables.items()}
    if len(seconds) < len(moments):
        for key, column in values.items():
            values[key] = period_means(moments, column, len(seconds), key == "wd")[0]
    return Readings(seconds, min(timeline.step, HOUR), values)


def is_amount(variable: Variable) -> bool:
    """Whether it is counted per row, unlike a rate such as vehicles/h."""
    return variable.key in AMOUNTS and not re.search(
        r"/\s*(h|小?时)|h-1|per h", variable.header.lower()
    )
