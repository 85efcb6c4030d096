"""Cities, or any groups of stations, ranked by the water quality index and by its change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ..errors import InputError
from ..i18n import sentences, tr
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.water_body import UNSTATED, WaterBodies
from ..vectors.reading import Layer
from .bulletins.wording import ranking_cautions
from .inputs.groups import REGIONS, by_field, ranked_grouping, recognised
from .inputs.records import ARGUMENTS, Records, read_records
from .inputs.zones import read_zones
from .methods.cwqi import Ranks, rank_groups
from .methods.reported import choose_periods
from .periods import LAST_YEAR

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class WaterRanking(Result):
    """Groups of stations by their water quality index, the best first.

    Attributes
    ----------
    frame : DataFrame
        `group`, `cwqi`, `rank`, `change` in percent (negative is better), `chg_rank` and `n_used`;
        a GeoDataFrame if zones were given.
    period, base : str
        The two periods, as a bulletin names them.
    grouped_by : str
        What the groups are, such as cities.
    ranks : Ranks
        Its `terms` are each indicator's part of the index, and `is_official` is false if the index
        sums fewer than the 21 indicators.
    """

    frame: pd.DataFrame
    period: str
    base: str
    grouped_by: str
    ranks: Ranks
    records: Records

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        method = tr(
            "Water quality index (CWQI) of {period}; rank 1 is the best.", period=self.period
        )
        if self.ranks.is_official:
            return method
        return sentences(
            method, tr("Unofficial: {count} of 21 indicators.", count=len(self.ranks.keys))
        )

    def report(self) -> "Report":
        """Both rankings, and each indicator's part of the index."""
        from .reports.ranking import ranking_report

        return ranking_report(self)


@public(**ARGUMENTS)
def rank_water(
    source: TableSource | Sequence[TableSource],
    water: WaterBodies | str = UNSTATED,
    *,
    group_field: str | None = None,
    zones: Layer | None = None,
    bulletin_period: str | None = None,
    base_period: str | None = None,
    levels: Sequence[str] = (),
    target: int | None = None,
    target_field: str | None = None,
    stations: TableSource | None = None,
    station_field: str | None = None,
    time_field: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> WaterRanking:
    """Rank cities, or any groups of stations, by the water quality index (CWQI) and its change.

    Parameters
    ----------
    source : path, DataFrame or Table, or a list of them
        The monitoring records.
    water : {"river", "lake"} or WaterBodies, optional
        Needed if the records have phosphorus and no column says which stations are on lakes.
    group_field : str, optional
        The column that names each station's group. By default a column of cities, districts or
        provinces, or else the zone that the station lies in.
    zones : path or GeoDataFrame, optional
        The groups' polygons, matched by name.
    bulletin_period : str, optional
        Such as "2021-04", "2021-Q2", "2021", "2021-W13" or "2021-01~09". By default the latest
        month.
    base_period : str, optional
        The period to compare with. By default the same one a year earlier.
    levels : list of {"national", "provincial", "city", "county"}, optional
        Use only the stations of these networks.
    target : int, optional
        The class, 1 to 5, that stations should meet where `target_field` gives none.
    target_field : str, optional
        The column with each station's target class.
    stations : path, DataFrame or Table, optional
        A register whose places and attributes are joined to the records.
    station_field, time_field : str, optional
        The columns that name and date the rows. By default they are recognised.
    options : ReadOptions
        Units, year and the like, for a table that does not state them.
    progress : Progress
        Receives notes and warnings, and can cancel the run.

    Returns
    -------
    WaterRanking

    Raises
    ------
    InputError
        If nothing groups the stations, a period has no classes, or the records leave a question
        open.
    """
    records = read_records(
        source,
        water,
        stations,
        options,
        progress.part(0, 0.7),
        station_field=station_field,
        time_field=time_field,
        group_fields=[group_field] if group_field else [],
        target=target,
        target_field=target_field,
    )
    series, span, base = choose_periods(records, bulletin_period, base_period, levels)
    base = base or span.earlier(LAST_YEAR)
    fields = [group_field] if group_field else recognised(records, REGIONS)
    fields = fields or [*filter(records.table.has, REGIONS)]
    groupings = [by_field(records, field) for field in fields]
    shapes = None if zones is None else read_zones(zones, records, groupings, not group_field)
    grouping = shapes.grouping if shapes else ranked_grouping(groupings)
    means = series.over([span, base])
    graded = means.stations_of(span)
    if grouping is None or grouping.labels[graded].eq(tr("No group")).all():
        raise InputError(
            tr(
                "Nothing says which city or group the stations of {table} belong to. Choose Group "
                "field (GROUP_FIELD), or give Zones (ZONES).",
                table=records.table.name,
            )
        )
    ranks = rank_groups(means, grouping.labels, span, base)
    for caution in ranking_cautions(ranks):
        records.table.warn(caution)
    ungrouped = grouping.labels[graded].eq(tr("No group")).sum()
    if ungrouped:
        records.table.warn(
            tr(
                "{count:,} {count:station is|stations are} in no group, and {count:is|are} left "
                "out.",
                count=ungrouped,
            )
        )
    if span.period.is_dated and ranks.table["change"].isna().all():
        message = tr("Too few stations have values in {base} to give the change of the index.")
        records.table.warn(message.format(base=base.code))
    series.warn_of_thin_means(means, span)
    frame = shapes.beside(ranks.table) if shapes else ranks.table
    progress.step(1)
    return WaterRanking(frame, means.title(span), means.title(base), grouping.title, ranks, records)
