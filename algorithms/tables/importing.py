"""Import monitoring tables: merge them, and report what each held."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..reports.page import Report
from ..results import Result, public
from .merging import merge
from .notes import Notes
from .options import DEFAULTS, ReadOptions
from .parts import TableSource, read_parts
from .reading import read_table
from .reports.importing import import_report
from .stations.joining import join_stations
from .stations.places import with_places
from .table import Table


@dataclass(frozen=True, repr=False)
class TableImport(Result):
    """Monitoring tables, merged and cleaned.

    Attributes
    ----------
    frame : DataFrame
        Every row, under standard names and in standard units. A GeoDataFrame if any has a place.
    table : Table
        The same rows, to hand to other algorithms.
    parts : list of Table
        The inputs, each with its notes.
    titles : dict of str
        The label and unit of each variable's column.
    """

    frame: pd.DataFrame
    table: Table
    parts: list[Table]
    titles: dict[str, str]

    def report(self) -> Report:
        """Each variable's range, and what was recognised, converted and dropped in each input."""
        return import_report(self.table, self.parts)


@public(INPUT="sources", TABLE_CRS="options.crs")
def import_tables(
    sources: TableSource | Sequence[TableSource],
    options: ReadOptions = DEFAULTS,
    stations: TableSource | None = None,
    progress: Progress = SILENT,
) -> TableImport:
    """Merge monitoring tables into one, with standard names and units.

    Parameters
    ----------
    sources : path, DataFrame or Table, or a list of them
        Files or folders. Each sheet of a workbook that holds samples counts as a table.
    options : ReadOptions
        The answers to questions that a table can leave open, such as its units or year.
    stations : path, DataFrame or Table, optional
        A row for each station. Its places and attributes are joined by station name or code.
    progress : Progress
        Receives the log, and can cancel.

    Returns
    -------
    TableImport

    Raises
    ------
    InputError
        If a table cannot be read, or if the tables' units or clocks cannot be reconciled.
    """
    if not isinstance(sources, list | tuple):
        sources = [sources]
    if not sources:
        raise InputError(tr("Choose at least one table."))
    parts = read_parts(sources, options, progress.part(0, 0.5))
    for part in parts:
        if not part.keys():
            message = tr(
                "No variable was recognised among the columns {columns}. Say what they hold in "
                "Column meanings (COLUMNS), such as Oxy=DO.",
                columns=part.columns.shown(part.columns.cells),
            )
            part.warn(message)
    if stations is not None:
        parts = join_stations(parts, read_table(stations, options, progress.part(0.5, 0.5)))
    table = merge(parts, Notes(tr("Imported table"), progress))
    progress.step(0.8)
    frame = table.columns.cells
    if "plate" in frame:  # personal data: a number for each vehicle still tells repeats
        codes = pd.factorize(frame["plate"])[0]
        frame["plate"] = pd.Series(codes + 1, dtype="Int64").where(codes >= 0)
    names = {variable.key for part in parts for variable in part.cleaned.values()}
    table.notes.progress = SILENT
    variables = table.variables(name for name in table.measured() if name in names)
    table.notes.lines.clear()  # the inputs' notes have said all that
    table.notes.progress = progress
    table.samples(variables)
    titles = {variable.key: variable.title for variable in variables}
    return TableImport(with_places(frame, table.places, table.name), table, parts, titles)
