"""The bulletin's chapters, in the order of the national monthly bulletin (全国地表水水质月报)."""

from collections.abc import Callable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from ...i18n import listing, ordinal_heading, sentences, tr
from ...progress import Progress
from ...reports.page import Report
from ...standards.scale import WORSE_THAN_V
from ...tables.schema.vocabulary import TERMS
from ..inputs.groups import Grouping, GroupKind
from ..methods.status import COUNTS
from ..methods.trophic import FORMULAS
from ..periods import LAST_YEAR, Period
from . import annexes, figures, tables, wording
from .contents import Bulletin

MAX_PARAGRAPHS = 22  # in a chapter; more groups share one
MAX_ROWS = 30  # of a list of stations; the workbook has them all


def heading(period: Period) -> str:
    return {
        Period.WEEK: tr("Weekly bulletin of surface water quality"),
        Period.MONTH: tr("Monthly bulletin of surface water quality"),
        Period.QUARTER: tr("Quarterly bulletin of surface water quality"),
        Period.YEAR: tr("Annual bulletin of surface water quality"),
    }.get(period, tr("Bulletin of surface water quality"))


@dataclass
class Chapters:
    """Writes a bulletin into a report or a Word document."""

    report: Report
    bulletin: Bulletin
    stations: pd.DataFrame
    zones: gpd.GeoDataFrame | None
    approval_number: str | None
    number: int = 0  # of the last chapter

    def write(self, progress: Progress) -> None:
        steps: list[Callable[[], None]] = [self.overview, self.rivers, self.lakes, self.regions]
        steps += [self.changes, self.ranking, self.method, self.completeness, self.exclusions]
        for done, step in enumerate(steps):
            progress.step(done / len(steps))
            step()

    def _chapter(self, title: str) -> None:
        self.number += 1
        self.report.section(ordinal_heading(self.number, title))

    def _dated(self, title: str) -> str:
        return tr("{title}: {period}", title=title, period=self.bulletin.period_title)

    def _of_kind(self, kind: GroupKind) -> list[Grouping]:
        return [grouping for grouping in self.bulletin.groupings if grouping.kind is kind]

    def _groups(self, grouping: Grouping, title: str, chart: bool = False) -> None:
        verdicts = self.bulletin.of(grouping)
        if len(verdicts) <= MAX_PARAGRAPHS:
            for paragraph in wording.paragraphs(self.bulletin, verdicts):
                self.report.text(paragraph)
        else:
            self.report.text(wording.statuses_text(verdicts))
        if chart:
            caption = self._dated(tr("{title}, shares of the classes", title=title))
            figures.add_stacked_bars(self.report, verdicts, caption)
        table = tables.groups_table(self.bulletin, verdicts, self._dated(title), brief=True)
        table.add_to(self.report, max_rows=400)

    def overview(self) -> None:
        bulletin, report = self.bulletin, self.report
        self._chapter(tr("Overview"))
        everything = next(bulletin.current.itertuples())
        report.text(wording.status_text(bulletin, everything))
        for text in wording.change_texts(bulletin, everything):
            report.text(text)
        cautions = wording.cautions(bulletin)
        if cautions:
            report.caution(sentences(*cautions, tr("See the annexes.")))
        counts = bulletin.current[COUNTS].to_numpy()[0]
        figures.add_pie(report, counts, self._dated(tr("Stations by class")))
        for grouping in self._of_kind(GroupKind.LEVEL):
            self._groups(grouping, tr("Water quality by network level"))
        self._worst_stations()
        self._map()

    def _map(self) -> None:
        stations = self.stations
        placed = stations.geometry.notna().sum() if isinstance(stations, gpd.GeoDataFrame) else 0
        if placed and stations.crs is None:
            placed = 0
        if not placed and self.zones is None:
            return
        figures.add_map(
            self.report, stations if placed else None, self.zones, self._dated(tr("Water quality"))
        )
        notes = [tr("Failing stations are named where there is room.") if placed else ""]
        if placed < len(stations):
            message = tr("Stations not drawn, for lack of a location: {count:,} of {total:,}.")
            notes.append(message.format(count=len(stations) - placed, total=len(stations)))
        if self.approval_number:
            notes.append(tr("Map approval number: {number}", number=self.approval_number))
        self.report.note(sentences(*notes))

    def _worst_stations(self) -> None:
        stations = self.stations.sort_values("grade", ascending=False, kind="stable")
        lists = {
            tr("Stations worse than V ({count:,}): {stations}."): stations["grade"] == WORSE_THAN_V
        }
        if "compliant" in stations:
            message = tr("Stations off target ({count:,}): {stations}.")
            lists[message] = ~stations["compliant"].fillna(True)
        for message, chosen in lists.items():
            names = stations["station"][chosen]
            if len(names):
                self.report.text(
                    message.format(count=len(names), stations=listing(names, 2 * MAX_ROWS))
                )

    def _waters(self, kind: GroupKind, name: str) -> Grouping | None:
        """Open the chapter on rivers or lakes, if there are any. Returns their grouping."""
        waters = self.bulletin.of(self._of_kind(GroupKind.WATER)[0])
        verdict = waters[waters["group"] == name]
        grouping = next((g for g in self._of_kind(kind) if len(self.bulletin.of(g))), None)
        # With nothing to divide, the chapter would repeat the overview.
        if verdict.empty or (len(waters) == 1 and grouping is None):
            return None
        self._chapter(name)
        if len(waters) > 1:
            self.report.text(wording.paragraphs(self.bulletin, verdict)[0])
        return grouping

    def rivers(self) -> None:
        grouping = self._waters(GroupKind.RIVERS, tr("Rivers"))
        if grouping:
            title = tr("Rivers by basin") if grouping.key == "basin" else tr("Each river")
            self._groups(grouping, title, chart=True)

    def lakes(self) -> None:
        number = self.number
        grouping = self._waters(GroupKind.LAKES, tr("Lakes and reservoirs"))
        if number == self.number:
            return
        if grouping:
            by_basin = grouping.key == "basin"
            if by_basin:
                self.report.text(
                    tr("The records do not name the lakes, so they are grouped by basin.")
                )
            self._groups(grouping, tr("Lake stations by basin") if by_basin else tr("Each lake"))
            judged = (
                self.bulletin.of(grouping).dropna(subset="tli").sort_values("tli", ascending=False)
            )
            caption = self._dated(tr("Trophic level index; above 50 is eutrophic"))
            figures.add_bars(
                self.report, list(judged["group"]), list(judged["tli"]), ".2f", caption
            )
        lacking = [
            tr(TERMS[key].name) for key in FORMULAS if not self.bulletin.records.table.has(key)
        ]
        if lacking:
            message = tr("The trophic state is not assessed, since the records lack: {indicators}.")
            self.report.text(message.format(indicators=listing(lacking)))

    def regions(self) -> None:
        # Basins and named waters have had their chapters.
        shown = {
            g.key for g in self.bulletin.groupings if g.kind in (GroupKind.RIVERS, GroupKind.LAKES)
        }
        for grouping in (g for g in self._of_kind(GroupKind.FIELD) if g.key not in shown):
            title = tr(
                "By {grouping}", grouping=grouping.title.lower() if grouping.key else grouping.title
            )
            self._chapter(title)
            self._groups(grouping, title, chart=True)

    def changes(self) -> None:
        bulletin, report = self.bulletin, self.report
        if bulletin.earlier:
            self._chapter(tr("Changes at the stations"))
        for when, span in bulletin.earlier.items():
            changes, base = bulletin.station_changes.get(when), bulletin.earlier_titles[when]
            if changes is None:
                message = tr("There are no records of {base} to compare with.")
                report.text(message.format(base=span.title))
                continue
            if bulletin.current.index[0] not in bulletin.changes[when].index:
                report.text(
                    tr(
                        "There is no overall comparison with {base}: only {count:,} of the "
                        "{total:,} stations {count:is|are} comparable.",
                        base=span.title,
                        count=changes["change"].count(),
                        total=len(self.stations),
                    )
                )
                continue
            report.subsection(tr("Against {period}", period=base))
            report.text(wording.stations_summary(changes, bulletin.period_title, base))
            worse = tables.worst_first(changes[changes["change"].fillna(0) > 0])
            title = tr(
                "Stations that got worse: {period} against {base}",
                period=bulletin.period_title,
                base=base,
            )
            groups = tables.station_groups(bulletin, worse["station"])[:1]
            tables.station_changes_table(worse, title, groups).add_to(report, MAX_ROWS)

    def ranking(self) -> None:
        bulletin, report, ranks = self.bulletin, self.report, self.bulletin.ranks
        if ranks is None or bulletin.ranked is None or len(ranks.table) < 2:
            return
        self._chapter(tr("Ranking"))
        period, base = bulletin.period_title, bulletin.earlier_titles.get(LAST_YEAR, "")
        report.text(wording.ranking_summary(ranks, period, base))
        for caution in wording.ranking_cautions(ranks):
            report.caution(caution)
        ranked = ranks.table.dropna(subset="rank")
        caption = self._dated(tr("Water quality index; lower is better"))
        figures.add_bars(report, list(ranked["group"]), list(ranked["cwqi"]), ".4f", caption)
        table = tables.ranking_table(ranks, bulletin.ranked.title, period, base)
        if len(ranked) > 2 * MAX_ROWS:
            ends = np.r_[:MAX_ROWS, len(ranked) - MAX_ROWS : len(ranked)]
            message = tr("{title}: the best and the worst {count}")
            table = table.rows(ends, message.format(title=table.title, count=MAX_ROWS))
        table.add_to(report)

    def method(self) -> None:
        self.report.section(tr("Annex 1. Method"))
        notes = wording.method_notes()
        if self.bulletin.ranks is not None:
            notes.append(wording.ranking_note())
        for note in notes:
            self.report.text(note)

    def completeness(self) -> None:
        self.report.section(
            tr("Annex 2. Completeness"),
            tr(
                "An automatic station has too few days if it reports on under 60% of a month's "
                "days. A longer period has too few months if under two thirds of them are "
                "complete. Such stations are graded all the same."
            ),
        )
        annexes.completeness_table(self.bulletin).add_to(self.report, 400)
        ungraded = annexes.ungraded_table(self.bulletin).frame
        if len(ungraded):
            for reason, rows in ungraded.groupby(tr("Reason"), sort=False):
                message = tr("Not graded. {reason} ({count:,}): {stations}.")
                names = listing(rows[tr("Station name")], MAX_ROWS)
                self.report.text(message.format(reason=reason, count=len(rows), stations=names))

    def exclusions(self) -> None:
        bulletin, report = self.bulletin, self.report
        report.section(tr("Annex 3. Excluded and suspect readings"))
        excluded = annexes.excluded_totals(annexes.excluded_table(bulletin))
        excluded.add_to(report)
        if excluded.frame.empty:
            report.text(tr("No reading of the period was left out."))
        if len(bulletin.suspects):
            report.text(
                tr(
                    "The readings below are over ten times their station's usual level, and decide "
                    "the class of their indicator for the month. Check them before issuing."
                )
            )
            annexes.suspects_table(bulletin).add_to(report, MAX_ROWS)
        if bulletin.undetected:
            names = self.stations["station"][self.stations["undetected"].notna()]
            message = tr("These take their class from half a detection limit: {stations}.")
            report.text(message.format(stations=listing(names, 300)))
        if bulletin.inferred_lakes:
            message = tr(
                "These stations are graded as lakes, since the classes stated in the records fit "
                "only the limits for lakes ({count:,}): {stations}."
            )
            lakes = bulletin.inferred_lakes
            report.text(message.format(count=len(lakes), stations=listing(lakes, 300)))
            report.text(
                tr(
                    "A lake whose class never turns on phosphorus cannot be told in this way, and "
                    "counts as a river. A register with the water bodies settles it."
                )
            )
        stated = annexes.stated_table(bulletin).frame
        if len(stated):
            better, worse = stated[tr("Graded better here")], stated[tr("Graded worse here")]
            if (better + worse).any():
                report.text(
                    tr(
                        "At {count:,} {count:station|stations} some samples get another class "
                        "than the records state: a better one in {better:,} {better:row|rows}, "
                        "and a worse one in {worse:,}.",
                        count=(better + worse > 0).sum(),
                        better=better.sum(),
                        worse=worse.sum(),
                    )
                )
        report.note(tr("The workbook of this bulletin has every list in full."))
