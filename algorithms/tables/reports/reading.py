"""The section of a report that tells what was read, converted and dropped."""

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...reports.page import Report
from ..schema.vocabulary import Kind
from ..table import Table
from ..values.cells import Flag
from ..values.variables import Basis, Variable


def add_reading(report: Report, *tables: Table) -> None:
    """Call it after the work, since it lists the columns that were used."""
    report.section(tr("What was read"))
    for table in tables:
        columns, vouched = table.columns, table.columns.sheet.vouched
        report.text(tr("{table}: {count:,} {count:row|rows}.", table=table.name, count=len(table)))
        if used := [table.cleaned[h] for h in columns.cells if h in table.cleaned]:
            counts = pd.DataFrame(_row(each, each.header in vouched) for each in used)
            formats = dict.fromkeys(counts.select_dtypes("number"), ",")
            report.table(counts.loc[:, (counts != 0).any()], _caption(used), formats)
        roles = [
            f"{header} → {tr(meaning.term.name)}"
            for header, meaning in columns.meanings.items()
            if meaning.term and meaning.term.kind is Kind.ROLE and meaning.key != "derived"
        ]
        known = {*table.cleaned, *table.texts, *vouched}
        unknown = [h for h, m in columns.meanings.items() if not m.key and h not in known]
        lines = [line for line, warning in table.notes.lines.items() if not warning]
        if unknown:
            lines.insert(0, tr("Not recognised: {columns}.", columns=columns.shown(unknown)))
        if columns.ignored:
            lines.insert(0, tr("Ignored: {columns}.", columns=columns.shown(columns.ignored)))
        if roles:
            lines.insert(0, tr("Also recognised: {columns}.", columns=listing(roles, 30)))
        report.items([line for line, warning in table.notes.lines.items() if warning] + lines)


def _row(variable: Variable, is_vouched: bool) -> dict[str, object]:
    counts = variable.flag_counts
    return {
        tr("Column"): variable.header,
        tr("Read as"): variable.label,
        tr("Unit"): _unit(variable, is_vouched),
        tr("Values"): int((~np.isnan(variable.values)).sum()),
        tr("Missing"): counts[Flag.MISSING],
        tr("Below detection"): counts[Flag.BELOW] + counts[Flag.NOT_DETECTED],
        tr("Above range"): counts[Flag.ABOVE],
        tr("Dropped"): counts[Flag.IMPOSSIBLE] + counts[Flag.TEXT],
    }


def _unit(variable: Variable, is_vouched: bool) -> str:
    if variable.basis is Basis.IMPLAUSIBLE:
        return tr("not stated")
    if not variable.unit or variable.own_unit is None:
        return "–"
    if variable.basis is Basis.ASSUMED and not is_vouched:
        return tr("{unit} (assumed)", unit=variable.unit)
    return " → ".join(dict.fromkeys((variable.own_unit.symbol, variable.unit)))


def _caption(variables: list[Variable]) -> str:
    if not any(np.isin(v.flags, (Flag.BELOW, Flag.NOT_DETECTED)).any() for v in variables):
        return ""
    return tr(
        "In statistics, a value below detection counts as half its limit or, where no limit is "
        "given, half the lowest value of its column."
    )
