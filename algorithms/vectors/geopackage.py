"""Filling a GeoPackage with very many points or plain rows.

GDAL makes the empty layer. Without pyarrow it would take the rows a cell at a time, so they go
straight into SQLite, in the encodings of the OGC GeoPackage standard.
"""

import math
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..progress import Progress

Cells = Callable[[slice], Any]  # a column's values for a run of rows

BLOCK_CELLS = 20_000  # few enough to stay in the processor's cache
STATEMENT_CELLS = 999  # the most that every SQLite takes in one statement
PAGE_BYTES = 32768  # larger pages are written faster
NODE_CELLS = 51  # the most that a node of SQLite's R-tree holds
NULL = math.nan  # SQLite stores it as NULL, and Python binds it much faster than None

_POINT = np.dtype(
    [("head", "S4"), ("srs", "<i4"), ("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)]
)
_INDEX_CELL = np.dtype([("id", ">i8"), ("box", ">f4", 4)])  # west, east, south, north


def is_plain(frame: pd.DataFrame) -> bool:
    """Whether the frame holds no geometry but flat points."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return True
    shapes = frame.geometry.to_numpy()
    return shapely.get_type_id(shapes).max() == 0 and not shapely.has_z(shapes).any()


def fill(path: Path, layer: str, frame: pd.DataFrame, progress: Progress) -> None:
    """Put the rows of a plain frame into the only layer of a new file."""
    with closing(sqlite3.connect(path)) as database, database:
        # A file that fails is thrown away, so it needs no journal.
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        database.executescript(f"PRAGMA page_size = {PAGE_BYTES}; VACUUM; BEGIN")
        # The triggers call functions that only GDAL has.
        triggers = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        definitions = dict(triggers.fetchall())
        for name in definitions:
            database.execute(f"DROP TRIGGER {_quoted(name)}")
        columns: dict[str, Cells] = {}
        for name, values in frame.items():
            progress.check()
            if values.dtype == "geometry":
                columns |= _add_points(database, layer, values.to_numpy(), progress)
            elif values.first_valid_index() is not None or not columns:
                columns[str(name)] = _cells(values)
        _insert(database, layer, columns, len(frame), progress)
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = ?", [len(frame)])
        for definition in definitions.values():
            database.execute(definition)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cells(values: pd.Series) -> Cells:
    if values.dtype.kind == "f":
        return values.to_numpy(float, na_value=NULL).__getitem__
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.cat.codes.to_numpy(), values.cat.categories
    else:
        codes, distinct = pd.factorize(values)
    if values.dtype.kind == "M":
        zone = "naive" if distinct.tz is None else "UTC"
        moments = distinct.to_numpy("datetime64[ms]")
        words = np.datetime_as_string(moments, timezone=zone).tolist()  # type: ignore[call-overload]
    else:
        words = (distinct.astype(int) if values.dtype.kind == "b" else distinct).tolist()
    lookup = np.array([*words, NULL], dtype=object)
    codes = codes.astype(np.min_scalar_type(-len(lookup)))
    return lambda rows: lookup.take(codes[rows])


def _insert(
    database: sqlite3.Connection,
    table: str,
    columns: Mapping[str, Cells],
    count: int,
    progress: Progress,
) -> None:
    """Many rows to a statement, which saves most of SQLite's cost for each."""
    width = len(columns)
    together = max(STATEMENT_CELLS // width, 1)
    step = together * max(BLOCK_CELLS // (together * width), 1)
    names = ",".join(map(_quoted, columns))
    # Names cannot be bound, so they are quoted. What is replaced is the index's empty root.
    head = f"INSERT OR REPLACE INTO {_quoted(table)} ({names}) VALUES "
    row = f"({','.join('?' * width)})"
    for start in range(0, count, step):
        block = np.empty((min(step, count - start), width), dtype=object)
        for position, cells in enumerate(columns.values()):
            block[:, position] = cells(slice(start, start + step))
        whole = len(block) // together * together
        statement = head + ",".join([row] * together)
        database.executemany(statement, block[:whole].reshape(-1, together * width).tolist())
        database.executemany(head + row, block[whole:].tolist())
        progress.step((start + len(block)) / count)


def _add_points(
    database: sqlite3.Connection, layer: str, points: np.ndarray, progress: Progress
) -> dict[str, Cells]:
    """Write the extent and the spatial index, and return the geometry column."""
    name, srs = database.execute("SELECT column_name, srs_id FROM gpkg_geometry_columns").fetchone()
    xy = shapely.bounds(points)[:, :2]
    located = np.isfinite(xy).all(axis=1)
    if located.any():
        extent = [*xy[located].min(axis=0), *xy[located].max(axis=0)]
        database.execute("UPDATE gpkg_contents SET min_x=?, min_y=?, max_x=?, max_y=?", extent)
        rows = np.flatnonzero(located) + 1
        _pack_index(database, f"rtree_{layer}_{name}", rows, xy[located], progress)
    # Records of one station share a place, which is encoded once.
    codes, places = pd.factorize(xy[:, 0] + 1j * xy[:, 1])
    records = np.empty(len(places), _POINT)
    records[["head", "srs", "order", "type"]] = (b"GP\x00\x01", srs, 1, 1)
    records["xy"] = np.column_stack([places.real, places.imag])
    blobs = map(bytearray, records.view(f"V{_POINT.itemsize}").tolist())
    lookup = np.fromiter([*blobs, NULL], object)
    return {name: lambda rows: lookup[np.where(located[rows], codes[rows], -1)]}


def _pack_index(
    database: sqlite3.Connection, index: str, ids: np.ndarray, xy: np.ndarray, progress: Progress
) -> None:
    """Build SQLite's R-tree from its leaves up by sort-tile-recursive packing, as GDAL does.

    Inserting the points one by one would take longer than all the rest of the writing.
    """

    def insert(suffix: str, names: Sequence[str], *arrays: np.ndarray) -> None:
        columns = {name: array.__getitem__ for name, array in zip(names, arrays, strict=True)}
        _insert(database, f"{index}_{suffix}", columns, len(arrays[0]), progress.part(0, 0))

    capacity = NODE_CELLS
    size = 4 + capacity * _INDEX_CELL.itemsize  # SQLite takes the size of nodes from the root
    # Boxes are in single precision, rounded outwards.
    boxes = np.nextafter(xy.astype("f4").repeat(2, axis=1), np.array([-np.inf, np.inf] * 2, "f4"))
    depth, free = 0, 2
    while True:
        starts = np.arange(0, len(ids), capacity)
        is_root = len(starts) == 1
        numbers = np.array([1]) if is_root else free + np.arange(len(starts))
        order = np.argsort(boxes[:, 0])
        for strip in np.split(order, starts[:: math.isqrt(len(starts))][1:]):
            strip[:] = strip[np.argsort(boxes[strip, 2])]
        owners = np.empty_like(ids)
        owners[order] = numbers.repeat(capacity)[: len(ids)]
        if depth:
            insert("parent", ["nodeno", "parentnode"], ids, owners)
        else:
            insert("rowid", ["rowid", "nodeno"], ids, owners)
        boxes = boxes.take(order, axis=0)
        cells = np.zeros(len(starts) * capacity, _INDEX_CELL)
        cells["id"][: len(ids)], cells["box"][: len(ids)] = ids[order], boxes
        pages = np.zeros((len(starts), size), np.uint8)
        heads = pages[:, :4].view(">u2")
        heads[:, 0], heads[:, 1] = depth * is_root, np.diff(starts, append=len(ids))
        content = cells.view(np.uint8).reshape(len(starts), -1)
        pages[:, 4 : 4 + content.shape[1]] = content
        data = pages.view(f"V{size}").ravel().astype(object)
        insert("node", ["nodeno", "data"], numbers, data)
        if is_root:
            return
        lowest, highest = (f.reduceat(boxes, starts) for f in (np.minimum, np.maximum))
        boxes = np.where([True, False, True, False], lowest, highest)
        ids, depth, free = numbers, depth + 1, free + len(numbers)
