"""A table that has been read. Each part is worked out, and may ask a question, when first used."""

import copy
import datetime
from collections.abc import Iterable, Sequence
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd

from ..errors import InputError, no_crs
from ..i18n import mark, tr
from ..progress import Progress
from .sampling import deep_rows, graded_values, samples_of
from .schema.columns import Columns
from .schema.vocabulary import Kind
from .stations.identity import station_header, station_labels
from .stations.places import read_places, with_places
from .values.categories import in_service, parse_words
from .values.cells import constant
from .values.cleaning import Cleaner
from .values.clock import Clock
from .values.dtypes import typed_frame
from .values.times import aligned
from .values.variables import Variable
from .values.words import grade_of, lake_of

UNNAMED_TABLE = mark("The table")


class Table:
    """Rows are numbered from 0 in every array and frame that it gives.

    A `name` or `field` is a header, a word of the vocabulary, or a name in QGIS's field list.
    A `field` of None is recognised from the headers.

    Its contents never change. Each run works on a view of its own, which collects its notes.
    """

    def __init__(
        self,
        columns: Columns,
        places: gpd.GeoSeries | None = None,
        station_rows: np.ndarray | None = None,
        split_by: tuple[str, ...] = (),
    ) -> None:
        self.columns, self.name, self.notes = columns, columns.name, columns.notes
        self.note, self.warn = self.notes.add, self.notes.warn
        self._given_places, self._cleaner = places, Cleaner(columns)
        self.cleaned = self._cleaner.cleaned  # the variables that were asked for, by header
        self.texts: set[str] = set()  # the headers that were asked for as text
        self.station_rows = station_rows  # each row's row in the joined table of stations, or -1
        self._split_by, self._notes_as_read = split_by, self.notes.copy()
        self._stations: dict[str, pd.Series] = {}
        self.clock = Clock(columns)

    def __len__(self) -> int:
        return len(self.columns.cells)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows of {', '.join(self.keys()) or '–'}>"

    def view(self, progress: Progress) -> "Table":
        """The same cells for another run, with only the notes that reading them gave."""
        columns = copy.copy(self.columns)
        columns.notes = self._notes_as_read.copy(progress)
        return Table(columns, self._given_places, self.station_rows, self._split_by)

    def split_by(self, field: str) -> "Table":
        """This run's table with stations of one name kept separate where this column differs."""
        headers = (*self._split_by, self.columns.header(field))
        return Table(self.columns, self._given_places, self.station_rows, headers)

    def has(self, name: str) -> bool:
        if name == "station":
            return station_header(self.columns) is not None
        if name == "time":
            return bool(self.time_headers)
        return bool(self.columns.holding(name)) or self.columns.find(name) is not None

    def header(self, name: str) -> str:
        """The column of `frame` that a name stands for."""
        if name == "station" and (header := station_header(self.columns)):
            return header
        if name == "time" and self.time_headers:
            return next(iter(self.time_headers.values()))
        return self.columns.header(name)

    def keys(self, *kinds: Kind) -> list[str]:
        """The keys of the recognised measurements, of these kinds or of all."""
        terms = (meaning.term for meaning in self.columns.meanings.values() if meaning.term)
        wanted = set(kinds or Kind) - {Kind.ROLE}
        return list(dict.fromkeys(term.key for term in terms if term.kind in wanted))

    def measured(self) -> list[str]:
        """Those keys, and the headers of other numeric columns but ids, places and dates."""
        station = station_header(self.columns)
        names = [
            meaning.key or header
            for header, meaning in self.columns.meanings.items()
            if meaning.is_measurement
            or (not meaning.key and header != station and self.columns.is_numeric(header))
        ]
        return list(dict.fromkeys(names))

    def variable(self, name: str) -> Variable:
        return self._cleaner.variable(self.columns.header(name))

    def variables(self, names: Iterable[str]) -> list[Variable]:
        found: dict[str, Variable] = {}
        for variable in map(self.variable, names):
            if (first := found.setdefault(variable.key, variable)) is not variable:
                raise self.columns.twice([first.header, variable.header])
        return list(found.values())

    def text(self, name: str) -> pd.Series:
        """A column as trimmed text, in a categorical Series."""
        header = self.header(name)
        self.texts.add(header)
        return self.columns.text(header)

    def true_rows(self, header: str) -> np.ndarray:
        """One of our yes-or-no fields, which a shapefile or CSV file turns into digits or words."""
        if header not in self.frame:
            return np.zeros(len(self), bool)
        return np.asarray(self.text(header).astype(str).str.lower().isin(["true", "1"]))

    def stations(self, field: str | None = None) -> pd.Series:
        """Each row's station, in a categorical Series. Namesakes are told apart: 江口 (湖南省)."""
        header = self.columns.header(field) if field else station_header(self.columns)
        if header is None:
            raise InputError(
                tr(
                    "{table}: no column of stations was recognised. Name it “station”, or choose "
                    "it in Station field (STATION_FIELD).",
                    table=self.name,
                )
            )
        if header not in self._stations:
            if not field:
                self.note_station_column(header)
            self._stations[header] = station_labels(self.columns, header, self._split_by)
        return self._stations[header]

    def note_station_column(self, header: str) -> None:
        if not self.columns.key(header):
            self.note(tr("{column} was taken to name the stations.", column=header))

    @property
    def sole_station(self) -> str:
        """The label of the one station of a table that names none."""
        return tr("Station 1") if self.name == tr(UNNAMED_TABLE) else self.name

    def stations_or_sole(self, field: str | None = None) -> pd.Series:
        """As `stations`, but a table that names no stations is one station."""
        if field or self.has("station"):
            return self.stations(field)
        is_blank = self.columns.holding("station") or self.columns.holding("station_id")
        moments = self.clock.moments() if is_blank and len(self) > 1 else np.arange(1)
        if moments is None or len(pd.unique(moments)) < 0.6 * len(moments):
            raise InputError(
                tr(
                    "{table}: its column of stations is empty, and the rows are not one series. "
                    "Fill it in, or choose another column in Station field (STATION_FIELD).",
                    table=self.name,
                )
            )
        return constant(self.sole_station, len(self))

    @property
    def time_headers(self) -> dict[str, str]:
        return self.clock.headers

    @property
    def is_dated(self) -> bool:
        return self.clock.is_dated

    def times(self, field: str | None = None, like: "Table | None" = None) -> pd.Series:
        """Local clock times; with `like`, on the clock of that table, so that the two can merge."""
        times = self.clock.read(field)
        for line, warning in times.notes.lines.items():
            self.note(line, warning)
        theirs = None if like is None else like.clock.in_use()
        if like is None or theirs is None:
            return pd.Series(times.local, name="time")
        return pd.Series(aligned(times, self.name, theirs, like.name), name="time")

    def time_zone(self, field: str | None = None) -> datetime.tzinfo | None:
        """Of the clock that `times` gives, if the table or TIME_ZONE tells it."""
        return self.clock.read(field).zone

    @cached_property
    def in_service(self) -> np.ndarray:
        """False for rows taken while the station was under maintenance or stopped."""
        return in_service(self.columns)

    @cached_property
    def at_surface(self) -> np.ndarray:
        """False for rows that a layer or a depth places below the surface sample."""
        return ~deep_rows(self)

    def grades(self, field: str | None = None) -> np.ndarray:
        """1 to 6, or NaN."""
        return parse_words(self.columns, field or "grade", grade_of)

    def lakes(self, field: str | None = None) -> np.ndarray:
        """1 for a lake or reservoir, 0 for a river, or NaN."""
        return parse_words(self.columns, field or "water_body", lake_of)

    @cached_property
    def places(self) -> gpd.GeoSeries | None:
        """Each row's geometry, or None. Raises if the coordinates cannot be placed."""
        return read_places(self.columns) if self._given_places is None else self._given_places

    @cached_property
    def usable_places(self) -> gpd.GeoSeries | None:
        """For jobs that can do without places."""
        try:
            return self.places
        except InputError as error:
            self.warn(error.message.removeprefix(f"{self.name}: "))
            return None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The input's own columns; a GeoDataFrame if the rows have places."""
        return with_places(typed_frame(self.columns, self.clock), self.usable_places, self.name)

    def located(self) -> gpd.GeoDataFrame:
        """`frame`, for jobs that need places and their CRS."""
        self.places_with_crs()
        return self.frame

    def places_with_crs(self) -> gpd.GeoSeries:
        if self.places is None:
            raise InputError(
                tr(
                    "{table} has no locations. Add longitude and latitude columns, or give a "
                    "table or layer of the stations (STATIONS).",
                    table=self.name,
                )
            )
        if self.places.crs is None:
            raise no_crs(self.name)
        return self.places

    def samples(
        self,
        variables: Sequence[Variable],
        station_field: str | None = None,
        time_field: str | None = None,
        dated: bool = False,
        graded: bool = False,
        surface: bool = False,
    ) -> pd.DataFrame:
        """What statistics and training use: rows in service, one for each station and time.

        The index is each sample's first row. The columns are `station`, `time` if `dated`, and
        each variable's key. A table that names no stations is one station.

        With `surface`, deeper rows are left out. Otherwise the depths of a sample are averaged,
        but if it is `graded`, oxygen and petroleum are taken at the surface alone.
        """
        values = graded_values(self, variables) if graded else {v.key: v.values for v in variables}
        return samples_of(self, values, station_field, time_field, dated, surface)

    def surface_rows(self) -> np.ndarray:
        """`at_surface`, for a job that leaves the other rows out. It notes how many."""
        if count := np.count_nonzero(~self.at_surface):
            self.note(
                tr(
                    "{count:,} {count:row|rows} from below the surface {count:was|were} left out.",
                    count=count,
                )
            )
        return self.at_surface
