"""What the stations measured, and why medians stand for them."""

import math

import numpy as np
import pandas as pd
from scipy.stats import shapiro

from ....i18n import sentences, tr
from ....reports.page import Report
from ....tables.reports.reading import add_reading
from ..summary import COUNT, StationSummary

MIN_TESTED = 8  # samples; with fewer the test has no power
MAX_TESTED = 100  # stations, at even steps through the table
MAX_DRAWN = 12


def summary_report(summary: StationSummary) -> Report:
    verdict = tr(
        "{samples:,} samples are summarised as medians for {stations:,} "
        "{stations:station|stations}.",
        samples=len(summary.samples),
        stations=len(summary.medians),
    )
    report = Report(tr("Station summary"), verdict)
    add_indicators(report, summary)
    _add_spread(report, summary)
    report.section(tr("Stations"))
    table = summary.medians.rename(columns={v.key: v.title for v in summary.variables})
    table.insert(0, tr("Times sampled"), summary.stations[COUNT].to_numpy(), allow_duplicates=True)
    table.insert(0, tr("Station"), table.index, allow_duplicates=True)
    report.table(table, tr("The median of each indicator at each station."))
    add_reading(report, summary.table)
    return report


def add_indicators(report: Report, summary: StationSummary) -> None:
    medians, skewed = summary.medians, not_normal(summary)
    table = pd.DataFrame(
        {
            tr("Indicator"): [variable.title for variable in summary.variables],
            tr("Stations"): medians.count().to_numpy(),
            tr("Lowest"): medians.min().to_numpy(),
            tr("Median"): medians.median().to_numpy(),
            tr("Highest"): medians.max().to_numpy(),
        }
    )
    caption = tr("The range of the stations' medians. A median is not moved by a few spikes.")
    if skewed.notna().any():
        table[tr("Not normal")] = skewed.to_numpy()
        tested = tr(
            "“Not normal” is the share of stations whose samples fail the Shapiro-Wilk test at "
            "the 5% level, among up to {most} with at least {fewest} samples.",
            most=MAX_TESTED,
            fewest=MIN_TESTED,
        )
        caption = sentences(caption, tested)
    report.section(tr("Indicators"))
    report.table(table, caption, {tr("Not normal"): ".0%"})


def not_normal(summary: StationSummary) -> pd.Series:
    """For each indicator, the share of stations that fail the Shapiro-Wilk test."""
    groups = summary.samples.groupby("station", observed=True).indices.values()
    long = [rows[:5000] for rows in groups if len(rows) >= MIN_TESTED]  # the test's own limit
    long = long[:: math.ceil(len(long) / MAX_TESTED) or 1]
    shares = {}
    for key in summary.medians:
        values = summary.samples[key].to_numpy(float)
        series = (values[rows][np.isfinite(values[rows])] for rows in long)
        testable = [each for each in series if len(each) >= MIN_TESTED and np.ptp(each) > 1e-15]
        failed = [shapiro(each).pvalue < 0.05 for each in testable]
        shares[key] = np.mean(failed) if failed else np.nan
    return pd.Series(shares)


def _add_spread(report: Report, summary: StationSummary) -> None:
    drawn = [v for v in summary.variables if summary.medians[v.key].count()][:MAX_DRAWN]
    rows = math.ceil(len(drawn) / 4)
    with report.chart(tr("How many stations have each median."), height=1.9 * rows) as figure:
        for place, variable in enumerate(drawn, 1):
            axes = figure.add_subplot(rows, min(len(drawn), 4), place)
            axes.stairs(*np.histogram(summary.medians[variable.key].dropna(), 12), fill=True)
            axes.set_xlabel(variable.title)
            axes.locator_params(nbins=4)
            axes.locator_params(axis="y", integer=True)
