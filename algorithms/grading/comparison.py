"""Which stations got better or worse between two periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.water_body import UNSTATED, WaterBodies
from .bulletins.contents import Bulletin, make_bulletin
from .inputs.groups import usual_groupings
from .inputs.records import ARGUMENTS, read_records
from .layers import with_sites
from .methods.means import Means
from .methods.reported import base_label, choose_periods, require_values
from .methods.trend import history_up_to, rank_trends
from .periods import LAST_YEAR

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class WaterComparison(Result):
    """The change at each station that has a class in both periods.

    Attributes
    ----------
    frame : DataFrame
        `station`, `before`, `after`, `change` (positive is worse), the deciding `indicator` and its
        values, `new_worst`, `new_fail` and `trend`; a GeoDataFrame if the stations have places.
    period, base : str
        The two periods, as a bulletin names them.
    bulletin : Bulletin
        The status of each group, and its change.
    history : Means
        The values that the trend test ranked.
    """

    frame: pd.DataFrame
    period: str
    base: str
    bulletin: Bulletin
    history: Means

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        message = tr("GB 3838-2002 classes of {period} against {base}, on the same indicators.")
        return message.format(period=self.period, base=self.base)

    def report(self) -> "Report":
        """What got worse and better, and each station's concentrations against its limit."""
        from .reports.comparison import comparison_report

        return comparison_report(self)


@public(**ARGUMENTS)
def compare_water(
    source: TableSource | Sequence[TableSource],
    water: WaterBodies | str = UNSTATED,
    *,
    group_field: str | None = None,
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
) -> WaterComparison:
    """Compare each station's class in two periods, and test its deciding indicator for a trend.

    Parameters
    ----------
    source : path, DataFrame or Table, or a list of them
        Monitoring records that cover both periods.
    water : {"river", "lake"} or WaterBodies, optional
        Needed if the records have phosphorus and no column says which stations are on lakes.
    group_field : str, optional
        The column of rivers, lakes or districts for the report. By default it is recognised.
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
    WaterComparison

    Raises
    ------
    InputError
        If no station has a class in both periods, or the records leave a question open.
    """
    records = read_records(
        source,
        water,
        stations,
        options,
        progress.part(0, 0.6),
        station_field=station_field,
        time_field=time_field,
        group_fields=[group_field] if group_field else [],
        target=target,
        target_field=target_field,
    )
    series, span, base = choose_periods(
        records, bulletin_period, base_period, levels, records.resolution
    )
    if span.first <= series.steps.min() and series.steps.max() <= span.last and not base:
        raise InputError(
            tr(
                "The records cover only {period}. Add those of an earlier period to compare with.",
                period=span.code,
            )
        )
    base = require_values(series, base or span.earlier(LAST_YEAR), base_label())
    bulletin = make_bulletin(series, span, usual_groupings(records, group_field), base)
    changes, total = bulletin.station_changes[LAST_YEAR], bulletin.current["stations"].iloc[0]
    counts = {"count": len(changes), "total": total, "period": span.code, "base": base.code}
    if 2 * len(changes) < total:
        message = tr(
            "Only {count:,} of the {total:,} stations of {period} {count:has|have} a class in "
            "{base}. Another Base period (BASE_PERIOD) may have more.",
            **counts,
        )
        if changes.empty:
            raise InputError(message)
        records.table.warn(message)
    progress.step(0.8)
    history = history_up_to(series, span)
    trends = rank_trends(history, changes.set_index("station")["indicator"])
    frame = with_sites(changes.join(trends, "station"), records, bulletin.headers)
    progress.step(1)
    return WaterComparison(
        frame, bulletin.period_title, bulletin.means.title(base), bulletin, history
    )
