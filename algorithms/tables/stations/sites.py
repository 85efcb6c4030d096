"""A table's stations themselves: where each lies, and what never varies there."""

import geopandas as gpd
import numpy as np
import pandas as pd

from ..schema.columns import Columns
from ..table import Table
from ..values.cells import distinct
from ..values.groups import first_rows, groups_of
from .places import with_places

_OF_SITES = "station station_id province city district basin river water_body target section_level"


def station_places(table: Table, field: str | None = None) -> gpd.GeoSeries | None:
    """Each station's first place, by its label. None if the table has no usable places."""
    if (places := table.usable_places) is None:
        return None
    codes, labels = distinct(table.stations_or_sole(field))
    rows = np.flatnonzero((codes >= 0) & places.notna().to_numpy())
    rows = rows[first_rows(groups_of(codes[rows]))]
    first = places.iloc[rows].set_axis(codes[rows]).reindex(range(len(labels)))
    return first.set_axis(pd.Index(labels, object))


def at_stations(table: Table, frame: pd.DataFrame, field: str | None = None) -> pd.DataFrame:
    """The frame, with each row at the place of its `station` if the table has places."""
    places = station_places(table, field)
    if places is not None:
        if field or table.has("station"):
            places = places.reindex(frame["station"].astype(object))
        else:
            places = places.iloc[np.zeros(len(frame), int)]
        places = places.set_axis(frame.index)
    return with_places(frame, places, table.name)


def sites_of(table: Table, field: str | None = None) -> pd.DataFrame:
    """One row for each station, by its label: its place, and the text that never varies."""
    codes, labels = distinct(table.stations(field))
    frame = _constant_attributes(table.columns, codes).reindex(range(len(labels)))
    frame = frame.set_axis(pd.Index(labels, object))
    return with_places(frame, station_places(table, field), table.name)


def _constant_attributes(columns: Columns, codes: np.ndarray) -> pd.DataFrame:
    """The columns of text that never vary within a station, by the station's code."""
    kept = {}
    for header, meaning in columns.meanings.items():
        describes = (
            meaning.key in _OF_SITES.split() if meaning.key else not columns.is_numeric(header)
        )
        if describes:
            cells, words = distinct(columns.text(header))
            first = first_rows(groups_of(codes, cells))
            first = first[(codes[first] >= 0) & (cells[first] >= 0)]
            if len(first) and len(set(codes[first])) == len(first):
                kept[header] = pd.Series([words[c] for c in cells[first]], codes[first], object)
    return pd.DataFrame(kept)
