"""The report of an import: what the merged table holds, and what became of each input."""

import numpy as np
import pandas as pd

from ...i18n import listing, sentences, tr
from ...ranges import span_label
from ...reports.page import Report, show
from ..table import Table
from ..values.cells import Flag
from ..values.variables import Basis, Variable
from .reading import add_reading


def import_report(table: Table, parts: list[Table]) -> Report:
    variables = list(table.cleaned.values())
    doubtful = [v.label for v in variables if v.basis is Basis.IMPLAUSIBLE]
    verdict = tr(
        "{rows:,} {rows:row|rows} with {count} {count:variable|variables} {rows:was|were} "
        "imported.",
        rows=len(table),
        count=len(variables),
    )
    if doubtful:
        unknown = tr(
            "The unit of {variables} is not known: give it in Units before grading.",
            variables=listing(doubtful),
        )
        verdict = sentences(verdict, unknown)
    report = Report(tr("Imported monitoring tables"), verdict, bool(doubtful) or not variables)
    report.numbers(*_cards(table, variables))
    if variables:
        report.section(tr("Variables"))
        caption = tr(
            "Check that the lowest, median and highest values are what you expect in each unit."
        )
        report.table(pd.DataFrame(map(_summary, variables)), caption, {tr("Values"): ","})
    if table.notes.lines:
        report.section(
            tr("Samples"),
            tr("Every row is kept. Row numbers here are those of the imported table."),
        )
        report.items(table.notes.lines)
    add_reading(report, *parts)
    return report


def _cards(table: Table, variables: list[Variable]) -> list[tuple[str, str, str]]:
    span = ""
    if table.has("time") and (times := table.times()).notna().any():
        span = span_label(show(times.min().normalize()), show(times.max().normalize()))
    cards = [(tr("Rows"), f"{len(table):,}", span)]
    if table.has("station"):
        stations, places = table.stations(), table.places
        located = 0 if places is None else stations[places.notna()].nunique()
        note = tr("{count:,} with a location", count=located)
        cards.append((tr("Stations"), f"{stations.nunique():,}", note))
    counts = sum((v.flag_counts for v in variables), np.zeros(len(Flag), int))
    below = counts[Flag.BELOW] + counts[Flag.NOT_DETECTED]
    dropped = counts[Flag.IMPOSSIBLE] + counts[Flag.TEXT]
    return [
        *cards,
        (tr("Below detection"), f"{below:,}", tr("values, kept and flagged")),
        (tr("Dropped"), f"{dropped:,}", tr("impossible values and stray words")),
    ]


def _summary(variable: Variable) -> dict[str, object]:
    values = pd.Series(variable.values).dropna()
    return {
        tr("Variable"): variable.label,
        tr("Field"): variable.header,
        tr("Unit"): tr("unknown") if variable.basis is Basis.IMPLAUSIBLE else variable.unit or "–",
        tr("Values"): len(values),
        tr("Lowest"): values.min(),
        tr("Median"): values.median(),
        tr("Highest"): values.max(),
    }
