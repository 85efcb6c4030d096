"""What grading takes from a table, row by row."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from ...i18n import sentences, tr
from ...progress import Progress
from ...standards.limits import INDICATORS
from ...standards.scale import LEVELS, WORSE_THAN_V
from ...standards.single_factor import single_factor
from ...tables.options import ReadOptions
from ...tables.reading import TableSource, read_table
from ...tables.schema.indicators import indicator_values
from ...tables.table import Table
from ...tables.water_body import WaterBodies, as_water_bodies
from ...vectors.reading import Layer
from ...vectors.writing import beside_input
from ..methods.assessment import assess
from ..methods.detection import describe_undetected, floors_of
from ..methods.trophic import FORMULAS
from ..periods import Period
from .stated import find_lakes, stated_grades, warn_of_stated_classes

# The arguments that stand for dialog keys of another name, in every function that grades.
ARGUMENTS = {
    "INPUT": "source",
    "WATER_BODY": "water",
    "WATER_BODY_FIELD": "water.field",
    "LAKES": "water.lakes",
    "TABLE_CRS": "options.crs",
}


@dataclass(frozen=True)
class Output:
    """A layer to write, and its columns that name and date the rows."""

    frame: pd.DataFrame
    station: str | None = None
    time: str | None = None
    until: str | None = None


@dataclass(frozen=True)
class Records:
    table: Table
    values: dict[str, np.ndarray]  # to compare with limits, by vocabulary key
    lake: np.ndarray
    station_field: str | None = None
    time_field: str | None = None
    target: np.ndarray | None = None  # a class for each row, 0 for none
    inferred_lakes: tuple[str, ...] = ()  # stations that are lakes by their stated classes alone
    register: Table | None = None
    lake_polygons: Layer | None = None
    _by_station: dict[str, pd.Series] = dataclasses.field(default_factory=dict)

    @property
    def has_stations(self) -> bool:
        return bool(self.station_field) or self.table.has("station")

    @cached_property
    def times(self) -> pd.Series | None:
        """Each row's time, or None. Dates that cannot be read give a warning, not an error."""
        if not (self.time_field or self.table.has("time")):
            return None
        try:
            times = self.table.times(self.time_field)
        except InputError as error:
            question = error.message.removeprefix(f"{self.table.name}: ")
            self.table.warn(tr("The dates were not used. {reason}", reason=question))
            return None
        return times if times.notna().any() else None

    @cached_property
    def knows_stations(self) -> bool:
        """Whether the stations are named, or the rows evidently come from a single one."""
        if self.has_stations or len(self.table) == 1:
            return True
        places = self.table.usable_places
        if places is not None:
            return len(places.bounds.dropna().drop_duplicates()) <= 1
        # Several stations would share their times. A few rows repeat in any table.
        return self.times is not None and self.times.nunique() > 0.6 * self.times.count()

    @property
    def station_header(self) -> str | None:
        return self.table.header(self.station_field or "station") if self.has_stations else None

    @property
    def resolution(self) -> Period:
        """The shortest of month, quarter and year that the table's dates tell apart."""
        if self.time_field:
            return Period.MONTH
        by_headers = {("year",): Period.YEAR, ("quarter", "year"): Period.QUARTER}
        return by_headers.get(tuple(sorted(self.table.time_headers)), Period.MONTH)

    @cached_property
    def stations(self) -> pd.Series:
        """Each row's station."""
        return self.table.stations_or_sole(self.station_field)

    @cached_property
    def station_names(self) -> pd.Index:
        """In the order of the table."""
        return pd.Index(self.stations.dropna().unique(), object)

    def only_in_register(self) -> list[str]:
        """The stations of the register that no record names."""
        rows = self.table.station_rows
        if self.register is None or rows is None or not self.register.has("station"):
            return []
        names = self.register.stations()
        return list(names[~names.isin(names.iloc[rows[rows >= 0]])].dropna().unique())

    def by_station(self, name: str) -> pd.Series:
        """A column's text for each station: its latest, since registers are revised."""
        header = self.table.header(name)
        if header not in self._by_station:
            rows = pd.DataFrame({"station": self.stations, "text": self.table.text(header)})
            if self.times is not None:
                rows = rows.iloc[self._oldest_first]
            texts = rows.groupby("station", observed=True)["text"].last().astype(object)
            self._by_station[header] = texts.set_axis(texts.index.astype(object)).reindex(
                self.station_names
            )
        return self._by_station[header]

    @cached_property
    def _oldest_first(self) -> np.ndarray:
        return np.argsort(np.asarray(self.times).view("i8"), kind="stable")  # NaT is the lowest

    @cached_property
    def levels(self) -> pd.Series | None:
        """Each station's network, as a key of LEVELS. One that is in two counts in the higher."""
        if not self.table.has("section_level"):
            return None

        def level(text: str) -> str | None:
            matching = (key for key, (_, words) in LEVELS.items() if re.search(words, text, re.I))
            return next(matching, None)

        levels = self.by_station("section_level").map(level, na_action="ignore")
        return levels if levels.notna().any() else None

    @cached_property
    def stated(self) -> pd.DataFrame | None:
        """The rows that have both a class of the table's own (`stated`) and ours (`grade`)."""
        stated = stated_grades(self.table)
        if stated is None:
            return None
        both = pd.DataFrame({"stated": stated, "grade": single_factor(self.values, self.lake)})
        return both[(both > 0).all(axis=1)]

    @cached_property
    def floors(self) -> dict[str, np.ndarray]:
        """The values with results below a coarse detection limit at zero, where there are any."""
        return floors_of(self.table.variables(self.values), self.lake)

    @cached_property
    def undetected(self) -> list[str]:
        """A sentence on the samples whose class rests on a detection limit, if there are any."""
        if not self.floors:
            return []
        results = assess(self.values, self.lake, floors=self.floors)
        return describe_undetected(results, tr("samples"))

    def beside_rows(self, results: pd.DataFrame) -> Output:
        """The table's own rows with their results."""
        frame, time = self.table.frame, None
        if not self.table.in_service.all():
            results = results.assign(in_service=self.table.in_service)
        if self.table.usable_places is not None and self.times is not None:
            time = self.table.header(self.time_field or "time")
            is_typed = pd.api.types.is_datetime64_dtype(frame[time])
            if not (is_typed and np.array_equal(frame[time], self.times, equal_nan=True)):
                time, results = "time", results.assign(time=self.times)
        return Output(beside_input(frame, results), self.station_header, time)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """What enters statistics: rows in service, one for each station and time."""
        if not self.knows_stations:  # then nothing shows that two rows are one sample
            return pd.DataFrame(self.values)[self.table.in_service]
        variables = self.table.variables(self.values)
        return self.table.samples(variables, self.station_field, self.time_field, graded=True)

    @property
    def sample_values(self) -> dict[str, np.ndarray]:
        return {key: self.samples[key].to_numpy() for key in self.values}


def read_records(
    source: TableSource | Sequence[TableSource],
    water: WaterBodies | str,
    stations: TableSource | None,
    options: ReadOptions,
    progress: Progress,
    *,
    station_field: str | None = None,
    time_field: str | None = None,
    group_fields: Sequence[str] = (),
    target: int | None = None,
    target_field: str | None = None,
) -> Records:
    """One table, or several merged. A name that two of the groups share is two stations."""
    register = None if stations is None else read_table(stations, options)
    table = read_table(source, options, progress, register)
    for field in filter(None, (station_field, time_field)):
        table.header(field)  # a wrong name is an error even where the column is not needed
    for field in group_fields:
        table = table.split_by(field)
    if group_fields and not (station_field or table.has("station")):
        station_field = group_fields[0]
    values = indicator_values(table, tuple(INDICATORS))
    if all(key in values or (key not in INDICATORS and table.has(key)) for key in FORMULAS):
        values |= {key: table.variable(key).graded() for key in FORMULAS if key not in values}
    lake, inferred = find_lakes(table, water, values, station_field)
    targets = _targets(table, target, target_field)
    polygons = as_water_bodies(water).lakes
    records = Records(
        table, values, lake, station_field, time_field, targets, inferred, register, polygons
    )
    warn_of_stated_classes(table, records.stated)
    for caution in records.undetected:
        remedy = tr("To grade without a column, put it in Columns to ignore (IGNORE).")
        table.warn(sentences(caution, remedy))
    return records


def _targets(table: Table, target: int | None, field: str | None) -> np.ndarray | None:
    """Each row's target class, 0 for none. A named column takes precedence over `target`."""
    if target is not None and not 1 <= target < WORSE_THAN_V:
        raise InputError(tr("The target class must be one of I to V."))
    if not (field or (target is None and table.has("target"))):
        return None if target is None else np.full(len(table), target, np.int8)
    stated = table.grades(field or "target")
    if np.isnan(stated).all() and not field:
        return None
    return np.where(stated < WORSE_THAN_V, stated, target or 0).astype(np.int8)
