"""The report of a comparison: what changed, and each station against its limit."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK, RED
from ...i18n import sentences, text_width, tr
from ...reports.page import Report
from ...reports.panels import Drawing, confusion_matrix
from ...standards.limits import INDICATORS, PH_RANGE
from ...standards.scale import GOOD, GRADES, grade_name
from ...standards.single_factor import indicator_class, limit_of
from ...tables.reports.reading import add_reading
from ..bulletins import tables, wording
from ..comparison import WaterComparison
from ..methods.trend import MIN_PERIODS, deciding_values
from ..periods import LAST_YEAR

MAX_PARAGRAPHS = 14
MAX_PANELS = 2000
_DOTS = (
    "stroke-width:4.5;stroke-linecap:round"  # a style, as matplotlib's charts set the page's caps
)
_COLUMNS, _WIDTH, _HEIGHT = 4, 221, 128  # panels in a row, and the pixels of each


def comparison_report(comparison: WaterComparison) -> Report:
    bulletin, periods = comparison.bulletin, {"period": comparison.period, "base": comparison.base}
    changes = tables.worst_first(pd.DataFrame(comparison.frame).astype({"station": object}))
    title = tr("Water quality of {period} against {base}", **periods)
    report = Report(title, wording.stations_summary(changes, **periods))
    cautions = [*wording.cautions(bulletin), *wording.suspect_readings(bulletin)]
    lacking = bulletin.current["stations"].iloc[0] - len(changes)
    if lacking:
        cautions.append(
            tr(
                "Stations without a class in {base}: {count:,}.",
                count=lacking,
                base=comparison.base,
            )
        )
    if cautions:
        report.caution(sentences(*cautions))
    _add_groups(report, comparison)
    _add_matrix(report, changes.dropna(subset="change"), **periods)
    steps = changes["change"]
    for heading, rows in (
        (tr("Stations that got worse"), changes[steps.fillna(0) > 0]),
        (tr("Stations that got better"), changes[steps.fillna(0) < 0][::-1]),
        (
            tr("Stations that keep their class but are worsening"),
            changes[steps.fillna(1).eq(0) & changes["trend"].fillna(0).gt(0)],
        ),
        (tr("Stations that cannot be compared"), changes[steps.isna()]),
    ):
        if len(rows):
            report.section(heading)
            groups = tables.station_groups(bulletin, rows["station"])
            tables.station_changes_table(rows, title, groups).add_to(report, 1000)
    report.note(
        tr(
            "The deciding indicator sets the worse of a station's two classes. Its trend is "
            "Spearman's rank correlation with time at the one-sided 5% level, over at least "
            "{count} periods up to {period}; the test does not tell a trend from a season.",
            count=MIN_PERIODS,
            period=bulletin.span.title,
        )
    )
    _add_panels(report, comparison, changes)
    add_reading(report, bulletin.records.table)
    return report


def _add_groups(report: Report, comparison: WaterComparison) -> None:
    bulletin = comparison.bulletin
    compared = bulletin.current[bulletin.current.index.isin(bulletin.changes[LAST_YEAR].index)]
    if len(compared):
        report.section(tr("Groups"))
        for row in (compared if len(compared) <= MAX_PARAGRAPHS else compared[:1]).itertuples():
            report.text(
                tr("{group}: {text}", group=row.group, text=wording.change_texts(bulletin, row)[-1])
            )
        tables.groups_table(bulletin, compared, wording.title(bulletin), brief=True).add_to(
            report, 400
        )


def _add_matrix(report: Report, changes: pd.DataFrame, period: str, base: str) -> None:
    counts = np.zeros((len(GRADES), len(GRADES)), int)
    np.add.at(counts, tuple(changes[["before", "after"]].to_numpy(int).T - 1), 1)
    caption = tr("Stations by their two classes. Those above the diagonal got worse.")
    report.figure(caption, confusion_matrix(counts, [*map(grade_name, GRADES)], base, period))


def _add_panels(report: Report, comparison: WaterComparison, changes: pd.DataFrame) -> None:
    """Drawn as plain SVG: a thousand matplotlib axes would take a minute."""
    report.section(
        tr("Each station against its limit"),
        tr(
            "The deciding indicator over time, worst changes first. The dashed line is the limit "
            "of the station's target class, or of class III; values that fail it are red."
        ),
    )
    if len(changes) > MAX_PANELS:
        report.text(tr("The worst {count:,} are shown.", count=MAX_PANELS))
    history, changes = comparison.history, changes[:MAX_PANELS]
    values = deciding_values(history, changes.set_index("station")["indicator"])
    rows = values.groupby("station").indices
    spans, levels = values["span"].to_numpy(), values["value"].to_numpy()
    lakes = history.attributes.groupby("station", observed=True)["lake"].any().to_dict()
    targets = changes.get("target", pd.Series(GOOD, changes.index)).fillna(GOOD)
    codes = [span.code for span in history.spans]
    places = np.array([span.last for span in history.spans])
    panels = []
    for row, target in zip(changes.itertuples(), targets, strict=True):
        own = rows.get(row.station, [])
        if len(own):
            series = pd.Series(levels[own], places[spans[own]])
            ends = codes[spans[own[0]]], codes[spans[own[-1]]]
            panels.append(_panel(row, series, ends, int(target), lakes[row.station]))
    for start in range(0, len(panels), 5 * _COLUMNS):
        block = panels[start : start + 5 * _COLUMNS]
        drawn = ""
        for place, panel in enumerate(block):
            line, column = divmod(place, _COLUMNS)
            drawn += f'<g transform="translate({column * _WIDTH} {line * _HEIGHT})">{panel}</g>'
        size = f"{_COLUMNS * _WIDTH} {-(-len(block) // _COLUMNS) * _HEIGHT}"
        svg = f'<svg viewBox="0 0 {size}" font-size="10" fill="{INK}">{drawn}</svg>'
        report.figure("", Drawing(svg))


def _panel(row: Any, series: pd.Series, ends: tuple[str, str], target: int, lake: bool) -> str:
    key, values = row.indicator, series.to_numpy()
    limit = float(limit_of(key, target, lake))
    if key == "ph" and values.mean() < np.mean(PH_RANGE):
        limit = PH_RANGE[0]
    left, right, top, bottom = 38, _WIDTH - 14, 36, _HEIGHT - 24
    highest = max(values.max(), limit)
    xs = np.interp(series.index, [series.index[0] - 1e-9, series.index[-1]], [left + 4, right - 4])
    *ys, level = bottom - (bottom - top) * np.append(values, limit) / highest
    failed = indicator_class(key, values, lake) > target
    points = [f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True)]
    name = row.station if text_width(row.station) <= 32 else f"{row.station[:15]}…"
    unit = "" if key == "ph" else " (mg/L)"
    classes = f"{grade_name(row.before)} → {grade_name(row.after)}"
    parts = [
        f'<text y="11" font-size="11" font-weight="bold">{escape(name)}</text>',
        f'<text y="24">{escape(classes)} · {escape(INDICATORS[key].name)}{unit}</text>',
        f'<path d="M{left} {top - 4}V{bottom}H{right}" fill="none" stroke="{GREY}"/>',
        f'<path d="M{left} {level:.0f}H{right}" stroke="{RED}" stroke-dasharray="4 3"/>',
        f'<text x="{left - 3}" y="{level + 3:.0f}" text-anchor="end" fill="{RED}">{limit:g}</text>',
        f'<polyline points="{" ".join(points)}" fill="none" stroke="{GREY}"/>',
        f'<text x="{left}" y="{bottom + 12}">{ends[0]}</text>',
        f'<text x="{right}" y="{bottom + 12}" text-anchor="end">{ends[1]}</text>',
    ]
    if level - top > 10:
        parts.append(f'<text x="{left - 3}" y="{top + 3}" text-anchor="end">{highest:.3g}</text>')
    for colour, chosen in (BLUE, ~failed), (RED, failed):
        dots = "".join(f"M{points[k]}h0" for k in np.flatnonzero(chosen))
        parts.append(f'<path d="{dots}" stroke="{colour}" style="{_DOTS}"/>')
    return "".join(parts)
