"""Grading a monitoring table by GB 3838-2002 and the national assessment method."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from ..i18n import listing, sentences, tr
from ..progress import SILENT, Progress
from ..results import Result, public
from ..standards.limits import COUNTED, INDICATORS
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.schema.indicators import lacking_indicators
from ..tables.water_body import UNSTATED, WaterBodies
from .bulletins.contents import Bulletin, make_bulletin
from .inputs.groups import Grouping, usual_groupings
from .inputs.records import ARGUMENTS, Output, Records, read_records
from .layers import means_output
from .methods.assessment import assess
from .methods.detection import describe_undetected
from .methods.means import Means
from .methods.reported import choose_periods
from .methods.series import StationSeries, station_series
from .methods.trophic import FORMULAS
from .periods import Period

if TYPE_CHECKING:
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class WaterGrading(Result):
    """The classes of a monitoring table. Means and the bulletin are computed when first used.

    Attributes
    ----------
    frame : DataFrame
        A row for each sample, or for each station and period; a GeoDataFrame if they have places.
    bulletin : Bulletin
        The status of each group, for `write_bulletin`.
    period : Period
        What each row of `frame` stands for.
    """

    records: Records
    period: Period
    group_field: str | None
    bulletin_period: str | None

    @cached_property
    def results(self) -> pd.DataFrame:
        """The columns that grading adds, for each sample or for each station and period."""
        if self.period is not Period.SAMPLE:
            return self.means.results
        records = self.records
        statistics = {k: records.table.variable(k).values for k in FORMULAS if k in records.values}
        return assess(records.values, records.lake, records.target, statistics, records.floors)

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The results that enter class shares: each graded sample in service, counted once."""
        results, records = self.results, self.records
        if self.period is Period.SAMPLE and len(records.samples.index) < len(results):
            rows = records.samples.index
            target = None if records.target is None else records.target[rows]
            results = assess(records.sample_values, records.lake[rows], target).set_axis(rows)
        return results[results["grade"].notna()]

    @cached_property
    def groupings(self) -> list[Grouping]:
        return usual_groupings(self.records, self.group_field)

    @property
    def _averaged(self) -> Period:
        """The period of the means. Single samples enter the bulletin as monthly means."""
        if self.period is not Period.SAMPLE:
            return self.period
        return Period.WHOLE if self.records.times is None else Period.MONTH

    @cached_property
    def series(self) -> StationSeries:
        return station_series(self.records, self._averaged)

    @cached_property
    def means(self) -> Means:
        return self.series.over(self._averaged.spans(self.series.attributes["step"]))

    @cached_property
    def bulletin(self) -> Bulletin:
        def build() -> Bulletin:
            series, span, _ = choose_periods(
                self.records, self.bulletin_period, usual=self._averaged, series=self.series
            )
            is_rounded = self.period is not Period.SAMPLE
            return make_bulletin(series, span, self.groupings, round_singles=is_rounded)

        # This runs after `grade_water` has returned, but its errors name that call's arguments.
        return public(**vars(grade_water)["argument_names"])(build)()

    @cached_property
    def output(self) -> Output:
        if self.period is Period.SAMPLE:
            return self.records.beside_rows(self.results)
        headers = [grouping.header for grouping in self.groupings if grouping.header]
        return means_output(self.means, self.records, headers)

    @property
    def frame(self) -> pd.DataFrame:
        return self.output.frame

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        names = listing((INDICATORS[key].name for key in COUNTED if key in self.records.values), 8)
        if self.period is Period.SAMPLE:
            method = tr("GB 3838-2002, the worst of {indicators} in each sample.", indicators=names)
        else:
            method = tr("GB 3838-2002, the worst of the means of {indicators}.", indicators=names)
        return sentences(method, *self.undetected)

    @property
    def rows_name(self) -> str:
        return tr("samples") if self.period is Period.SAMPLE else tr("station means")

    @property
    def undetected(self) -> list[str]:
        """A sentence on the rows whose class rests on a detection limit, if there are any."""
        return describe_undetected(self.results, self.rows_name)

    def report(self) -> "Report":
        """Class shares, the indicators behind them, the bulletin, and each station over time."""
        from .reports.water import water_report

        return water_report(self)


@public(**ARGUMENTS)
def grade_water(
    source: TableSource,
    water: WaterBodies | str = UNSTATED,
    *,
    period: Period | str = Period.SAMPLE,
    group_field: str | None = None,
    target: int | None = None,
    target_field: str | None = None,
    bulletin_period: str | None = None,
    stations: TableSource | None = None,
    station_field: str | None = None,
    time_field: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> WaterGrading:
    """Give each sample, or each station's means over a period, its class by GB 3838-2002.

    Parameters
    ----------
    source : path, DataFrame or Table
        The monitoring records.
    water : {"river", "lake"} or WaterBodies, optional
        Lakes have stricter limits for total phosphorus. Needed if the records have phosphorus
        and no column says which stations are on lakes.
    period : {"sample", "week", "month", "quarter", "year", "cumulative", "whole"} or Period
        Grade each sample, or each station's means over this period. Cumulative periods run from
        January to each month.
    group_field : str, optional
        The column of rivers, lakes or districts for the bulletin. By default it is recognised.
    target : int, optional
        The class, 1 to 5, that stations should meet where `target_field` gives none.
    target_field : str, optional
        The column with each station's target class.
    bulletin_period : str, optional
        The period that the bulletin reports, such as "2021-04". By default the latest.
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
    WaterGrading

    Raises
    ------
    InputError
        If the records have no indicator that sets the class, or leave a question open, such as
        the water body or a unit. The message names the argument that answers it.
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
    grading = WaterGrading(records, Period.of(period), group_field, bulletin_period)
    progress.step(0.85)
    _note_missing_indicators(grading)
    if grading.period.is_dated:
        grading.series.warn_of_thin_means(grading.means)
    progress.step(1)
    return grading


def _note_missing_indicators(grading: WaterGrading) -> None:
    results, records, table = grading.results, grading.records, grading.records.table
    graded = results["grade"].notna()
    if not graded.all():
        table.note(
            tr(
                "{count:,} {count:row has|rows have} no indicator, and no class.",
                count=(~graded).sum(),
            )
        )
    if lacking := lacking_indicators(records.values):
        message = tr(
            "The table has no values of {indicators}, so its classes may be too good.",
            indicators=listing(lacking),
        )
        table.warn(message)
    partial = (results["partial"] & graded).sum()
    if partial:
        table.warn(
            tr(
                "{count:,} graded {count:row lacks|rows lack} indicators that others have. "
                "{count:It is|They are} marked partial: {count:its|their} true class may be worse.",
                count=partial,
            )
        )
