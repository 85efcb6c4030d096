"""Reading outlets, with what is known of each: its drainage area and its river's name."""

import re
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...i18n import listing, tr
from ...progress import Progress
from ...sources import TABLE_SUFFIXES, LayerSource
from ...tables.options import ReadOptions
from ...tables.reading import read_table
from ...tables.schema.headers import meaning_of
from ...tables.schema.name_fields import name_field
from ...tables.schema.spelling import plain, squeezed
from ...vectors.reading import Layer, name_of, read_features, read_layer

# Words that one layer may add to a river's name, and the other leave out.
_GENERIC = re.compile(r"^(the |r\. ?|river )+| river$|干流$")
_RIVER_HEADERS = ("river", "stream", "streamname", "watercourse")
# Square kilometres in the units that a header of areas may end with.
_AREA_UNITS = {
    "ha|hm2|公顷": 0.01,
    "mi2|sq ?mi": 2.589988,
    "m2|平方米": 1e-6,
    "万 ?(km2|平方公里)": 1e4,
}


@dataclass(frozen=True)
class Outlets:
    """The arrays have an entry for each outlet."""

    sites: gpd.GeoDataFrame
    known_km2: np.ndarray  # or NaN

    def match_rivers(
        self, rivers: gpd.GeoDataFrame | None, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """A number for the river's name of each outlet and of each line, or -1 for none.

        The lines' names are in the field that holds most of the outlets' river names.
        """
        unnamed = np.full(len(self.sites), -1), np.full(0 if rivers is None else len(rivers), -1)
        header = next(filter(_names_rivers, self.sites.columns), None)
        if rivers is None or header is None:
            return unnamed
        ours = _spelled_alike(self.sites[header])
        texts = rivers.drop(columns=rivers.geometry.name).select_dtypes(exclude=["number", "bool"])
        fields = {field: _spelled_alike(names) for field, names in texts.items()}
        matches = {field: ours.dropna().isin(names).sum() for field, names in fields.items()}
        if not any(matches.values()):
            return unnamed
        field = max(matches, key=matches.__getitem__)
        progress.info(
            tr(
                "{count:,} {count:point has|points have} a river in {column} that the field "
                "{field} of {rivers} names too, and {count:is|are} placed on that river.",
                count=matches[field],
                column=header,
                field=field,
                rivers=name_of(rivers),
            )
        )
        numbers, names = pd.factorize(fields[field])
        return names.get_indexer(ours), numbers


def feature_names(frame: gpd.GeoDataFrame) -> pd.Series:
    """A column of stations or names, or the first text that tells rows apart, or their numbers."""
    columns = frame.drop(columns=frame.geometry.name)
    texts = columns.select_dtypes(exclude=["number", "bool"])
    distinct = [name for name in texts if texts[name].is_unique and texts[name].notna().all()]
    numbers = pd.Series(np.arange(len(frame)) + 1, frame.index).astype(str)
    field = name_field(columns) or next(iter(distinct), None)
    return numbers if field is None else columns[field].astype("string").fillna(numbers)


def read_outlets(
    outlets: Layer | None, area_field: str | None, options: ReadOptions, progress: Progress
) -> Outlets:
    """From points, or from a table with coordinates."""
    if outlets is None:
        return Outlets(gpd.GeoDataFrame(geometry=[], crs=4326), np.empty(0))
    path = outlets.path if isinstance(outlets, LayerSource) else outlets
    if not (isinstance(path, str | Path) and Path(path).suffix.lower() in TABLE_SUFFIXES):
        outlets = read_layer(outlets)
    if isinstance(outlets, gpd.GeoDataFrame):
        sites = read_features(outlets)
    else:
        table = read_table(outlets, options, progress.without_fractions())
        sites, area_field = table.located(), area_field and table.header(area_field)
    if (shapely.get_num_coordinates(sites.geometry.to_numpy()) > 1).any():
        raise InputError(tr("Each feature of {name} must be one point.", name=name_of(sites)))
    if not area_field:
        return Outlets(sites, np.full(len(sites), np.nan))
    return Outlets(sites, _known_areas(sites, area_field, progress))


def _known_areas(sites: gpd.GeoDataFrame, field: str, progress: Progress) -> np.ndarray:
    """In km². Blanks, zeros and fills such as -999 are unknown."""
    cells = sites[field] if field in sites else pd.Series(dtype=object)
    text = cells.astype("string").str.strip().str.replace(r",(?=\d{3}(\D|$))", "", regex=True)
    areas = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (areas > 0).any():
        raise InputError(
            tr(
                "{name} has no areas in {field}. Choose a field of km² as Known drainage area "
                "(AREA_FIELD), or leave that empty.",
                name=name_of(sites),
                field=field,
            )
        )
    unread = text[np.isnan(areas) & (text.fillna("") != "").to_numpy(bool)]
    if len(unread):
        values = listing(unread.unique())
        progress.warn(
            tr("These values of {field} are no areas: {values}.", field=field, values=values)
        )
    header = plain(field)
    factors = (km2 for unit, km2 in _AREA_UNITS.items() if re.search(rf"[\W_]({unit})\W*$", header))
    return np.where(np.isfinite(areas) & (areas > 0), areas * next(factors, 1), np.nan)


def _names_rivers(header: object) -> bool:
    return meaning_of(str(header)).key == "river" or squeezed(str(header)) in _RIVER_HEADERS


def _spelled_alike(names: pd.Series) -> pd.Series:
    text = names.astype("string")
    spellings = {name: squeezed(_GENERIC.sub("", plain(name))) for name in text.dropna().unique()}
    return text.astype(object).map({name: short for name, short in spellings.items() if short})
