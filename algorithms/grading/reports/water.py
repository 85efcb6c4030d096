"""The report of single-factor grading."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...i18n import listing, sentences, tr
from ...ranges import span_label
from ...reports.page import Report
from ...reports.panels import BarColumn, Bars
from ...standards.limits import INDICATORS
from ...standards.scale import COLOURS, GOOD, GRADES, grade_name
from ...tables.reports.reading import add_reading
from ..bulletins import wording
from ..bulletins.annexes import stated_table
from ..bulletins.contents import Bulletin
from ..bulletins.tables import groups_table
from ..methods.assessment import class_counts, class_field
from ..periods import Period
from ..water import WaterGrading
from .timeline import ClassTimeline, add_timeline, make_timeline

MAX_PARAGRAPHS = 13


def water_report(grading: WaterGrading) -> Report:
    records, results = grading.records, grading.counted
    title = tr("Water quality by GB 3838-2002")
    if results.empty:
        report = Report(title, tr("No station in service has a class."), doubtful=True)
        add_reading(report, records.table)
        return report
    by_indicator, timeline = _by_indicator(results), _timeline(grading, results)
    summary = _summary(results, by_indicator, grading.rows_name)
    if records.knows_stations:
        bulletin = grading.bulletin
        report = Report(title, wording.status_text(bulletin, next(bulletin.current.itertuples())))
        _add_bulletin(report, bulletin, grading.undetected)
        report.section(tr("All records together: {period}", period=_extent(grading)), summary)
    else:
        report = Report(title, summary)
        for caution in grading.undetected:
            report.caution(caution)
    _add_shares(report, results, by_indicator, timeline)
    add_reading(report, records.table)
    if timeline is not None:
        report.section(tr("Each station over time"))
        median = tr("Where several samples share a step, it shows their middle class.")
        caption = tr("The most polluted stations come first. Pale grey is no data.")
        if timeline.counts.sum(axis=2).max() > 1:
            caption = sentences(caption, median)
        add_timeline(report, timeline, caption)
    return report


def _extent(grading: WaterGrading) -> str:
    """The first and last days of the records."""
    attributes = grading.series.attributes
    if attributes["first"].isna().all():
        return tr("undated")
    return span_label(attributes["first"].min().date(), attributes["last"].max().date())


def _by_indicator(results: pd.DataFrame) -> pd.DataFrame:
    """For each indicator, its rows by class."""
    keys = [key for key in INDICATORS if class_field(key) in results]
    counts = pd.DataFrame([class_counts(results[class_field(key)]) for key in keys], keys, GRADES)
    return counts[counts.sum(axis=1) > 0]


def _summary(results: pd.DataFrame, by_indicator: pd.DataFrame, rows: str) -> str:
    counts = class_counts(results["grade"]) / len(results)
    shares = tr(
        "Of {count:,} {rows}, {good:.1%} are in classes I to III and {worst:.1%} are worse than V.",
        count=len(results),
        rows=rows,
        good=counts[:GOOD].sum(),
        worst=counts[-1],
    )
    failures = by_indicator.iloc[:, GOOD:].sum(axis=1).sort_values(ascending=False, kind="stable")
    names = [INDICATORS[k].name for k in failures.index[failures > 0] if INDICATORS[k].counts]
    causes = tr("Most often beyond class III: {indicators}.", indicators=listing(names[:3]))
    return sentences(shares, causes if names else "")


def _timeline(grading: WaterGrading, results: pd.DataFrame) -> ClassTimeline | None:
    records, rows = grading.records, results.index
    if grading.period.is_dated:
        stations, times = grading.frame["station"], grading.frame["time"]
    elif grading.period is Period.SAMPLE and records.knows_stations and records.times is not None:
        stations, times = records.samples["station"], records.times
        rows = rows[times[rows].notna()]
    else:
        return None
    if len(rows) == 0:
        return None
    grades = results["grade"][rows].to_numpy(int)
    return make_timeline(stations.loc[rows], times[rows], grades, grading.period)


def _add_shares(
    report: Report,
    results: pd.DataFrame,
    by_indicator: pd.DataFrame,
    timeline: ClassTimeline | None,
) -> None:
    counts = class_counts(results["grade"])
    names = [*map(grade_name, GRADES)]
    overall = Bars(names, BarColumn(counts / counts.sum(), ".1%", list(COLOURS.values())))
    caption = tr("The share of each class.")
    if timeline is not None and len(timeline.steps) > 1:
        caption = sentences(caption, tr("A date with under a tenth of the stations is left blank."))
        with report.chart(caption, 6.2, 2.9) as figure:
            _draw_over_time(figure.subplots(), timeline)
        report.to_the_left(overall)
    else:
        report.figure(caption, overall)
    shares = by_indicator.div(by_indicator.sum(axis=1), axis=0).set_axis(names, axis=1)
    labels = [
        INDICATORS[key].name
        if INDICATORS[key].counts
        else tr("{name} (apart)", name=INDICATORS[key].name)
        for key in by_indicator.index
    ]
    table = pd.DataFrame({tr("Indicator"): labels, tr("Values"): by_indicator.sum(axis=1)})
    table = table.join(shares.where(shares > 0))
    table[tr("Beyond III")] = shares.iloc[:, GOOD:].sum(axis=1)
    caption = tr("The classes of each indicator. The worst of them sets the class of the water.")
    report.table(table, caption, dict.fromkeys(table.columns[2:], ".1%") | {tr("Values"): ","})


def _draw_over_time(axes: Axes, timeline: ClassTimeline) -> None:
    counts, stations = timeline.counts.sum(axis=0), timeline.counts.any(axis=2).sum(axis=0)
    counts[10 * stations < stations.max()] = 0
    tops = 100 * counts.cumsum(axis=1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(tops) + 1) - 0.5
    for grade in reversed(GRADES):
        axes.stairs(tops[:, grade - 1], edges, fill=True, color=COLOURS[grade], lw=0)
    axes.vlines(edges, 0, 100, "white", lw=0.8)
    each = len(tops) // 7 + 1
    axes.set_xticks(range(0, len(tops), each), timeline.steps[::each])
    axes.set(xlim=edges[[0, -1]], ylim=(0, 100))
    axes.yaxis.set_major_formatter("{x:.0f}%")


def _add_bulletin(report: Report, bulletin: Bulletin, of_all_records: list[str]) -> None:
    everything, period = bulletin.current.iloc[0], bulletin.period_title
    cards = [(tr("Stations graded"), f"{everything['stations']}", period)]
    for label, name in (
        (tr("In I to III"), "good"),
        (tr("Share worse than V"), "worst"),
        (tr("Meeting the target"), "compliance"),
    ):
        if pd.notna(everything[name]):
            cards.append((label, f"{wording.shares(everything[name]):.1%}", period))
    report.numbers(*cards)
    cautions = [*wording.cautions(bulletin), *wording.suspect_readings(bulletin)]
    for texts in filter(None, (cautions, of_all_records)):
        report.caution(sentences(*texts))
    report.section(wording.title(bulletin))
    shown = bulletin.current if len(bulletin.current) <= MAX_PARAGRAPHS else bulletin.current[:1]
    for paragraph in wording.paragraphs(bulletin, shown):
        report.text(paragraph)
    groups_table(bulletin, bulletin.current, wording.title(bulletin), brief=True).add_to(
        report, 300
    )
    report.note(sentences(*wording.method_notes()))
    stated_table(bulletin).add_to(report, 20)
