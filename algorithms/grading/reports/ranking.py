"""The report of a ranking by the water quality index."""

import pandas as pd

from ...colours import BLUE, GREY, RED, SERIES
from ...i18n import sentences, tr
from ...reports.page import Report
from ...reports.panels import BarColumn, Bars
from ...standards.limits import INDICATORS
from ...tables.reports.reading import add_reading
from ..bulletins import wording
from ..bulletins.tables import ranking_table
from ..methods.cwqi import Ranks
from ..ranking import WaterRanking

MAX_BARS = 60


def ranking_report(ranking: WaterRanking) -> Report:
    ranks, period, base = ranking.ranks, ranking.period, ranking.base
    title = tr("Ranking by the water quality index: {period}", period=period)
    report = Report(title, wording.ranking_summary(ranks, period, base))
    cautions = wording.ranking_cautions(ranks)
    if cautions:
        report.caution(sentences(*cautions))
    ranking_table(ranks, ranking.grouped_by, period, base).add_to(report, 1000)
    report.note(wording.ranking_note())
    ranked = _ends(ranks.table.dropna(subset="rank"))
    if len(ranked):
        report.section(tr("What makes up the index"))
        _add_terms(report, ranks, list(ranked["group"]), period)
    changed = _ends(ranks.table.dropna(subset="chg_rank").sort_values("change"))
    if len(changed):
        report.section(tr("Against {period}", period=base))
        caption = tr(
            "The change of the index in percent, {period}. A fall is for the better.", period=period
        )
        colours = [RED if change > 0 else BLUE for change in changed["change"]]
        bars = BarColumn(changed["change"], "+.2f", colours)
        report.figure(caption, Bars(list(changed["group"]), bars))
    add_reading(report, ranking.records.table)
    return report


def _ends(rows: pd.DataFrame) -> pd.DataFrame:
    """The first and the last rows, if there are too many to draw."""
    half = MAX_BARS // 2
    return rows if len(rows) <= MAX_BARS else pd.concat([rows[:half], rows[-half:]])


def _add_terms(report: Report, ranks: Ranks, groups: list[str], period: str) -> None:
    terms = ranks.terms.loc[groups]
    largest = terms.sum().nlargest(len(SERIES)).index
    parts = {INDICATORS[key].name: terms[key] for key in largest}
    if len(largest) < terms.shape[1]:
        parts[tr("The others")] = terms.drop(columns=largest).sum(axis=1)
    caption = tr(
        "Each indicator's mean over its class III limit, {period}. The best is on top.",
        period=period,
    )
    with report.chart(caption, height=1 + 0.22 * len(groups)) as figure:
        axes, left = figure.subplots(), 0
        for (name, values), colour in zip(parts.items(), [*SERIES, GREY], strict=False):
            axes.barh(range(len(groups)), values, 0.7, left, color=colour, label=name)
            left += values.to_numpy()
        axes.set_yticks(range(len(groups)), groups)
        axes.set(ylim=(len(groups) - 0.4, -0.6), xlabel=tr("Index (CWQI)"))
        figure.legend(loc="outside upper center", ncols=4 if len(parts) > 5 else 5)
