"""The whole bulletin: from a folder of exports to a Word document, a workbook and layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from ..i18n import sentences, tr
from ..progress import SILENT, Progress
from ..results import Result, public
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource
from ..tables.water_body import UNSTATED, WaterBodies
from ..vectors.reading import Layer
from . import bulletin_workbook
from .bulletins.contents import Bulletin, make_bulletin
from .bulletins.wording import paragraphs, ranking_cautions
from .inputs.groups import (
    REGIONS,
    by_field,
    by_level,
    by_water,
    overall,
    ranked_grouping,
    recognised,
)
from .inputs.records import ARGUMENTS, read_records
from .inputs.zones import read_zones
from .layers import means_output, zone_statuses
from .methods.reported import choose_periods

if TYPE_CHECKING:
    from ..reports.document import Document
    from ..reports.page import Report


@dataclass(frozen=True, repr=False)
class WaterBulletin(Result):
    """A bulletin of surface water quality, and the layers behind it.

    Attributes
    ----------
    bulletin : Bulletin
        The status of each group, and its change.
    stations : DataFrame
        Each station's means and class, and whether it is `failing`: off its target or, without
        one, beyond class III. A GeoDataFrame if the stations have places.
    zones : GeoDataFrame or None
        Each zone's `status`, from 1 (excellent) to 5 (heavily polluted), and its `rank`.
    """

    bulletin: Bulletin
    stations: pd.DataFrame
    zones: gpd.GeoDataFrame | None
    issuer: str | None
    approval_number: str | None

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        message = tr("Graded for {period} by GB 3838-2002 and 环办〔2011〕22号.")
        method = message.format(period=self.bulletin.period_title)
        return sentences(method, *self.bulletin.undetected)

    def document(
        self, template: str | Path | None = None, progress: Progress = SILENT
    ) -> "Document":
        """The Word document, to `save`."""
        from ..reports.document import Document
        from .bulletins.chapters import heading

        fields = {"period": self.bulletin.period_title, "issuer": self.issuer or ""}
        document = Document(heading(self.bulletin.span.period), fields, template, progress)
        self._write(document, progress)
        return document

    def report(self) -> "Report":
        """The same chapters as a web page, and what was read from each file."""
        from ..reports.page import Report
        from ..tables.reports.reading import add_reading
        from .bulletins.chapters import heading

        bulletin = self.bulletin
        report = Report(
            heading(bulletin.span.period), paragraphs(bulletin, bulletin.current[:1])[0]
        )
        self._write(report, SILENT)
        add_reading(report, bulletin.records.table)
        return report

    def _write(self, report: "Report", progress: Progress) -> None:
        from .bulletins.chapters import Chapters

        Chapters(report, self.bulletin, self.stations, self.zones, self.approval_number).write(
            progress
        )


@public("output", "workbook", **ARGUMENTS, INPUT_FOLDER="source")
def write_bulletin(
    source: TableSource | Sequence[TableSource],
    output: str | Path | None = None,
    water: WaterBodies | str = UNSTATED,
    *,
    workbook: str | Path | None = None,
    template: str | Path | None = None,
    issuer: str | None = None,
    approval_number: str | None = None,
    group_fields: Sequence[str] = (),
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
) -> WaterBulletin:
    """Write the bulletin of a month, quarter, year or cumulative period as a Word document.

    Parameters
    ----------
    source : path, DataFrame or Table, or a list of them
        The monitoring records: files, or a folder of them. Earlier periods give the comparisons.
    output : path, optional
        The .docx file to write.
    water : {"river", "lake"} or WaterBodies, optional
        Needed if the records have phosphorus and no column says which stations are on lakes.
    workbook : path, optional
        An .xlsx file to write, with every figure and list.
    template : path, optional
        A .docx file whose styles, margins, header and footer are used, such as an earlier bulletin.
    issuer, approval_number : str, optional
        The issuing unit, and the map's approval number (审图号).
    group_fields : list of str, optional
        The columns that each get a chapter. By default those of provinces, cities and districts.
    zones : path or GeoDataFrame, optional
        Polygons for the map. They are matched to a column of groups by name, or else group the
        stations that lie in them.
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
    WaterBulletin

    Raises
    ------
    InputError
        If the period has no classes, the template cannot be read, or the records leave a question
        open, such as the water body or the year.
    """
    group_fields = [group_fields] if isinstance(group_fields, str) else group_fields
    records = read_records(
        source,
        water,
        stations,
        options,
        progress.part(0, 0.5),
        station_field=station_field,
        time_field=time_field,
        group_fields=group_fields,
        target=target,
        target_field=target_field,
    )
    series, span, base = choose_periods(records, bulletin_period, base_period, levels)
    fields = [by_field(records, name) for name in group_fields or recognised(records, REGIONS)]
    shapes = None
    if zones is not None:
        chosen = {grouping.key for grouping in fields}
        others = recognised(records, [k for k in (*REGIONS, "basin", "river") if k not in chosen])
        candidates = [*fields, *(by_field(records, key) for key in others)]
        shapes = read_zones(zones, records, candidates, by_place=True)
        if shapes.grouping not in fields:
            fields.append(shapes.grouping)
    groupings = [overall(records), *by_level(records), *by_water(records), *fields]
    bulletin = make_bulletin(series, span, groupings, base, ranked_grouping(fields))
    series.warn_of_thin_means(bulletin.means, span)
    for caution in ranking_cautions(bulletin.ranks) if bulletin.ranks else ():
        records.table.warn(caution)
    progress.step(0.6)

    rows = bulletin.means.rows_of(span)
    frame = means_output(bulletin.means, records, bulletin.headers, rows, failing=True).frame
    statuses = zone_statuses(bulletin, shapes) if shapes else None
    result = WaterBulletin(bulletin, frame, statuses, issuer, approval_number)
    if output:
        result.document(template, progress.part(0.6, 0.9)).save(output)
    if workbook:
        bulletin_workbook.write_bulletin(bulletin, workbook, progress)
    progress.step(1)
    return result
