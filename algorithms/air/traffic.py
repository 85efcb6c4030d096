"""Vehicle counts from camera records. Number plates are read here and go no further."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..results import public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.stations.identity import normalized_name
from ..tables.stations.sites import at_stations
from ..tables.table import Table
from ..vectors.writing import beside_input
from .cleaning.plates import plate_codes, plate_header, shows_plates
from .series.clock import DAY, HOUR, MINUTE, times_of
from .series.source import SeriesResult, SeriesSource, read_series
from .series.stations import (
    UNNAMED,
    Timeline,
    Timelines,
    public_frame,
    station_timelines,
)

if TYPE_CHECKING:
    from ..reports.page import Report

REPEAT_SECONDS = 60
OUTAGE_HOURS = 6
MAX_SPAN = 400 * DAY  # of one silence; a longer one comes from a camera whose clock was reset


@dataclass(frozen=True, repr=False)
class TrafficCounts(SeriesResult):
    """What `count_traffic` returns. `train_nox` and `forecast_nox` take it as their series.

    Attributes
    ----------
    rows : DataFrame or GeoDataFrame
        `time` and `traffic` for each station, beside the series' columns if one was given.
    vehicles, repeats : int
        The captures that were counted, and those that were dropped as repeats.
    """

    vehicles: int
    repeats: int

    def report(self) -> "Report":
        from ..reports.page import Report

        summary = _summary(self.vehicles, self.repeats)
        report = Report(tr("Traffic counts"), summary)
        report.items(note for note in self.notes if note != summary)
        return report


@public(INPUT="source", PERIOD="minutes")
def count_traffic(
    source: TableSource,
    series: SeriesSource | None = None,
    *,
    time_field: str | None = None,
    station_field: str | None = None,
    plate_field: str | None = None,
    series_time_field: str | None = None,
    series_station_field: str | None = None,
    minutes: int = 1,
    repeat_seconds: float = REPEAT_SECONDS,
    outage_hours: float = OUTAGE_HOURS,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> TrafficCounts:
    """Count the vehicles in each period from camera records. No number plate is passed on.

    Parameters
    ----------
    source : path or DataFrame
        A row for each capture, with its time and, if possible, its plate and station.
    series : path, DataFrame, or the result of `repair_series`, optional
        A station series. Each of its rows gets the vehicles of the period that starts at its time.
    time_field, station_field, plate_field, series_time_field, series_station_field : str, optional
        The columns of the two tables, where they are not recognised.
    minutes : int
        The length of a period, without `series`.
    repeat_seconds : float
        A plate that is seen again this soon counts once.
    outage_hours : float
        A period without captures counts 0, unless the silence lasts longer than this.
    options : ReadOptions
        Answers to what a table leaves open, such as its units.
    progress : Progress
        Receives the log, and can cancel the run.

    Returns
    -------
    TrafficCounts

    Raises
    ------
    InputError
        If the records have no times of day, or share no station or time with the series.
    """
    if minutes < 1 or DAY % (minutes * MINUTE):
        raise InputError(tr("The period (PERIOD) must divide a day, as 1, 30 and 60 minutes do."))
    merged = None if series is None else read_series(series, options, progress.part(0, 0.2))
    targets = (
        {} if merged is None else station_timelines(merged, series_station_field, series_time_field)
    )
    fields = time_field, station_field, plate_field
    table, station, timelines, plates = _read_captures(
        source, fields, merged, options, progress.part(0.2, 0.7)
    )
    if plates is None:
        progress.warn(
            tr(
                "No column of number plates was recognised, so repeated captures cannot be "
                "dropped. Choose it in Number plate field (PLATE_FIELD)."
            )
        )
    passes = {
        name: _passes(timeline, plates, repeat_seconds) for name, timeline in timelines.items()
    }
    dated, vehicles = sum(len(t.rows) for t in timelines.values()), sum(map(len, passes.values()))
    if dated < len(table):
        progress.warn(
            tr(
                "{count:,} {count:row has|rows have} no time or no station and {count:was|were} "
                "not used.",
                count=len(table) - dated,
            )
        )
    progress.step(0.8, _summary(vehicles, dated - vehicles))
    outage = outage_hours * HOUR
    if merged is None:
        rows = _counts_by_period(passes, minutes * MINUTE, outage)
        if station or not table.has("station"):
            rows = at_stations(table, rows, station)
    else:
        rows = _series_with_counts(merged, targets, passes, outage, progress)
    return TrafficCounts(rows, vehicles, dated - vehicles)


def _summary(vehicles: int, repeats: int) -> str:
    return tr(
        "{vehicles:,} {vehicles:vehicle was|vehicles were} counted and {repeats:,} repeated "
        "{repeats:capture|captures} dropped.",
        vehicles=vehicles,
        repeats=repeats,
    )


def _read_captures(
    source: TableSource,
    fields: tuple[str | None, str | None, str | None],
    like: Table | None,
    options: ReadOptions,
    progress: Progress,
) -> tuple[Table, str | None, Timelines, np.ndarray | None]:
    """The reader's messages are dropped: they quote cells and headers, which could be plates."""
    time_field, station_field, plate_field = fields
    quiet = replace(progress, info=SILENT.info, warn=SILENT.warn)
    cause = tr(
        "The camera records cannot be read as a table. They need a header row, and a row for "
        "each capture with its time."
    )
    try:
        table = read_table(source, replace(options, private=True), quiet)
        cause = tr("The camera records have no column of that name. Choose the fields again.")
        plate = table.header(plate_field) if plate_field else plate_header(table)
        named = table.columns.holding("station") + table.columns.holding("station_id")
        station = table.header(station_field) if station_field else next(iter(named), None)
        cause = tr(
            "The times of the camera records cannot be read. Choose their column in Time field "
            "(TIME_FIELD), and set Year (YEAR), Date order (DATE_ORDER) or Time zone (TIME_ZONE) "
            "if they leave that open. No cell is quoted, since it could be a number plate."
        )
        timelines = station_timelines(
            table, station, time_field, like, by_station=station is not None
        )
    except InputError:
        timelines = {}
    if not timelines:  # raised out here, so that no traceback carries the reader's words
        raise InputError(cause)
    if station is not None and shows_plates(table, station, plate, list(timelines)):
        raise InputError(
            tr(
                "The station column of the camera records holds number plates, which must not "
                "reach the output. Choose another in Station field (STATION_FIELD), and check "
                "that no row has slipped by a column."
            )
        )
    if not any((timeline.seconds % DAY).any() for timeline in timelines.values()):
        raise InputError(
            tr(
                "The camera records have dates but no times of day. Choose their column in Time "
                "field (TIME_FIELD)."
            )
        )
    return table, station, timelines, None if plate is None else plate_codes(table, plate)


def _passes(timeline: Timeline, plates: np.ndarray | None, window: float) -> np.ndarray:
    """The times at which vehicles passed. One that queues under the camera counts once."""
    if plates is None or window <= 0:
        return timeline.seconds
    own = plates[timeline.rows]
    order = np.argsort(own, kind="stable")
    same = (np.diff(own[order]) == 0) & (own[order][1:] >= 0)
    return np.delete(
        timeline.seconds, order[1:][same & (np.diff(timeline.seconds[order]) <= window)]
    )


def _counts(passes: np.ndarray, starts: np.ndarray, size: int, outage: float) -> np.ndarray:
    """NaN for an empty period that lies in an outage, or before or after the records."""
    first, after = np.searchsorted(passes, starts), np.searchsorted(passes, starts + size)
    silences = np.diff(np.r_[-np.inf, passes, np.inf])
    return np.where((after == first) & (silences[first] > outage), np.nan, after - first)


def _counts_by_period(passes: dict[str, np.ndarray], size: int, outage: float) -> pd.DataFrame:
    parts = []
    for name, times in passes.items():
        spells = np.split(times // size, np.flatnonzero(np.diff(times) > MAX_SPAN) + 1)
        starts = size * np.concatenate([np.arange(spell[0], spell[-1] + 1) for spell in spells])
        counts = pd.array(_counts(times, starts, size, outage), "Int64")
        station = {} if name == UNNAMED else {"station": name}
        parts.append(pd.DataFrame(station | {"time": times_of(starts), "traffic": counts}))
    return pd.concat(parts, ignore_index=True)


def _series_with_counts(
    series: Table,
    timelines: Timelines,
    passes: dict[str, np.ndarray],
    outage: float,
    progress: Progress,
) -> pd.DataFrame:
    spellings: dict[str, list[np.ndarray]] = {}
    for name, seconds in passes.items():
        spellings.setdefault(normalized_name(name), []).append(seconds)
    cameras = {
        name: [np.sort(np.concatenate(spellings[normalized_name(name)]))]
        for name in timelines
        if normalized_name(name) in spellings
    }
    unused = len(spellings.keys() - set(map(normalized_name, timelines)))
    if cameras and unused:
        progress.warn(
            tr(
                "{count:,} {count:camera bears|cameras bear} the name of no station, and "
                "{count:was|were} left out. To count a camera, give it its station's name.",
                count=unused,
            )
        )
    if not cameras and len(timelines) == 1:  # the paper's case: a camera for each direction
        cameras = {next(iter(timelines)): list(passes.values())}
        progress.info(tr("All the cameras were counted for the one station of the series."))
    if not cameras:
        raise InputError(
            tr(
                "The camera records name none of the stations of {table}: {stations}. Choose a "
                "column with those names in Station field (STATION_FIELD).",
                table=series.name,
                stations=listing(timelines),
            )
        )
    lacking = [name for name in timelines if name not in cameras]
    if lacking:
        progress.warn(tr("There are no camera records for {stations}.", stations=listing(lacking)))
    traffic, times = np.full(len(series), np.nan), np.full(len(series), "NaT", "datetime64[ns]")
    for name, timeline in timelines.items():
        times[timeline.rows] = times_of(timeline.seconds)
        if name in cameras:
            traffic[timeline.rows] = sum(
                _counts(c, timeline.seconds, timeline.step, outage) for c in cameras[name]
            )
    if np.isnan(traffic).all():
        raise InputError(
            tr("The camera records and {table} have no time in common.", table=series.name)
        )
    if series.has("traffic"):  # two columns of one variable would stop the next step
        progress.warn(tr("The series already had traffic, which is kept as old_count."))
    frame = public_frame(series)
    frame = frame.rename(columns=dict.fromkeys(series.columns.holding("traffic")[:1], "old_count"))
    ours = pd.DataFrame({"time": times, "traffic": pd.array(traffic, "Int64")})
    has_ours = "time" in frame and pd.Series(frame["time"]).astype(object).equals(
        ours["time"].astype(object)
    )
    return beside_input(frame, ours.drop(columns="time") if has_ours else ours)
