"""The one way in for monitoring tables, whether they come as files, layers or frames."""

from collections.abc import Sequence
from pathlib import Path

from ..i18n import listing
from ..progress import SILENT, Progress
from ..results import public
from ..sources import LayerSource
from .merging import merge
from .notes import Notes
from .options import DEFAULTS, ReadOptions
from .parts import TableSource, read_parts
from .stations.joining import join_stations
from .table import Table

__all__ = ["TableSource", "read_table"]


@public(INPUT="source", TABLE_CRS="options.crs")
def read_table(
    source: TableSource | Sequence[TableSource],
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
    stations: TableSource | None = None,
) -> Table:
    """Read a monitoring table as every algorithm does.

    Parameters
    ----------
    source : path, DataFrame or Table, or a list of them
        A CSV file, a workbook, a layer or a folder. Several files or sheets are merged under
        standard names. A Table is not changed: the result is a view of it.
    options : ReadOptions
        The answers to questions that a table can leave open, such as its units or year.
    progress : Progress
        Receives the log, and can cancel.
    stations : path, DataFrame or Table, optional
        A row for each station. Its places and attributes are joined by station name or code.

    Returns
    -------
    Table
        Its `variable`, `times`, `stations` and `samples` give cleaned values. Any algorithm takes
        it in place of a path.

    Raises
    ------
    InputError
        If the source cannot be read, or if none of its stations is among `stations`.
    """
    sources = list(source) if isinstance(source, list | tuple) else [source]
    table, *others = parts = read_parts(sources, options, progress)
    if others:
        notes = Notes(listing(map(_name_of, sources), 2), progress)
        merged = merge(parts, notes)
        notes.include(*(part.notes for part in parts))
        table = Table(merged.columns, merged.places)
    if stations is not None:
        [table] = join_stations([table], read_table(stations, options, progress.part(1, 1)))
    progress.step(1)
    return table


def _name_of(source: TableSource) -> str:
    if isinstance(source, LayerSource | Table):
        return source.name
    return Path(source).name if isinstance(source, str | Path) else source.attrs.get("name", "…")
