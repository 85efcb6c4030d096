"""The report on an archive: the latest date, each zone's series, and the scenes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK, RED, UNKNOWN
from ...i18n import listing, sentences, tr
from ...ranges import span_label
from ...reports import charts
from ...reports.page import Report, show
from ...standards.blooms import AREA_SHARES
from ..archives.scenes import count_left_out
from ..maps.concentration import ConcentrationMethod
from ..maps.legends import grade_colours
from ..maps.method import MapMethod
from ..maps.pollution import POLLUTED_ABOVE, VERDICTS, PollutionMethod
from ..monitoring import SceneMonitoring, SceneOutcome
from ..zonal.zones import MIN_OBSERVED

MAX_CHARTS = 8
MAX_ROWS = 2000


@dataclass(frozen=True)
class _Series:
    """What the report follows through the dates."""

    title: str
    field: str  # of the summary
    label: str
    rule: str  # by which a zone is judged
    limits: tuple[float, ...]  # between the verdicts
    colours: dict[str, str]  # of the verdicts
    # A sentence from a date, its zones that count (the highest first), and whether it has several.
    verdict: Callable[[str, pd.DataFrame, bool], str]


def _series_of(method: MapMethod) -> _Series:
    if isinstance(method, ConcentrationMethod):
        title = tr("{target} over time", target=method.model.title)
        rule = tr("A zone's value is the mean of its observed water.")
        return _Series(title, "mean", method.model.title, rule, (), {}, _mean_verdict)
    if isinstance(method, PollutionMethod):
        rule = tr("A zone is polluted when more than 60% of its observed water is.")
        colours = dict(zip(map(tr, VERDICTS.values()), (BLUE, RED, UNKNOWN), strict=True))
        title, label = tr("Polluted water over time"), tr("Polluted share (%)")
        return _Series(
            title, "pol_pct", label, rule, (POLLUTED_ABOVE,), colours, _pollution_verdict
        )
    rule = tr(
        "A bloom is slight from 10% of the observed water, moderate from 30% and severe from 60%."
    )
    title, label = tr("Algal scum over time"), tr("Scum share (%)")
    return _Series(title, "scum_pct", label, rule, AREA_SHARES[1:], grade_colours(), _scum_verdict)


def monitoring_report(monitoring: SceneMonitoring) -> Report:
    summary, series = monitoring.summary, _series_of(monitoring.method)
    if summary is None:
        raise ValueError("A report needs the summary.")
    outcomes, dates = monitoring.outcomes, list(monitoring.maps)
    failed = [outcome for outcome in outcomes if outcome.failure]
    count = len(summary) // len(dates)
    zones = [pd.DataFrame(summary.iloc[k::count]) for k in range(count)]  # names can repeat
    verdict = _latest_verdict(summary.tail(count), series)
    if failed:
        verdict = sentences(verdict, count_left_out(len(failed), len(outcomes)))
    report = Report(series.title, verdict, bool(failed))
    seen = summary.obs_km2.sum() / (summary.water_km2.sum() or 1)
    used = str(len(outcomes) - len(failed))
    report.numbers(
        (tr("Dates"), str(len(dates)), span_label(dates[0], dates[-1])),
        (tr("Scenes used"), used, tr("of {count}", count=len(outcomes))),
        (tr("Observed water"), f"{seen:.0%}", tr("over all dates")),
    )
    is_doubtful = monitoring.evaluation is not None and monitoring.evaluation.is_doubtful
    report.text(monitoring.method.caption, is_doubtful)
    for caution in monitoring.cautions:
        report.caution(caution)
    unseen = tr("A date counts only if at least half of the zone's water was observed.")
    report.section(tr("Zones"), sentences(series.rule, unseen))
    table = pd.DataFrame(_zone_row(zone, series) for zone in zones)
    report.table(table, series.label, colours=series.colours, max_rows=MAX_ROWS)
    highest = sorted(zones, key=lambda zone: -np.nan_to_num(_counted(zone)[series.field].mean()))
    _chart(report, highest[:MAX_CHARTS], series)
    report.section(tr("Scenes"))
    ordered = sorted(outcomes, key=lambda o: str(o.result.date) if o.result else "")
    report.items(monitoring.scene_notes)
    header = [tr("Scene"), tr("Date"), tr("Result")]
    report.table(pd.DataFrame(map(_scene_row, ordered), columns=header), max_rows=MAX_ROWS)
    return report


def _counted(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows.obs_pct >= MIN_OBSERVED]


def _latest_verdict(latest: pd.DataFrame, series: _Series) -> str:
    date, known = f"{latest.date.iloc[0]:%Y-%m-%d}", _counted(latest)
    if known.empty:
        return tr(
            "On the latest date, {date}, too little water was observed for a verdict.", date=date
        )
    ranked = known.sort_values(series.field, ascending=False, kind="stable")
    verdict = series.verdict(date, ranked, len(latest) > 1)
    unknown = listing(latest.zone[latest.water_km2 > 0].drop(known.index))
    if not unknown:
        return verdict
    return sentences(
        verdict, tr("Too little water was observed for a verdict in: {zones}.", zones=unknown)
    )


def _mean_verdict(date: str, ranked: pd.DataFrame, has_zones: bool) -> str:
    top = ranked.iloc[0]
    value = f"{show(top['mean'])} {top.unit}".strip()
    if not has_zones:
        return tr("On the latest date, {date}, the mean was {value}.", date=date, value=value)
    return tr(
        "On the latest date, {date}, the mean was highest in {zone}: {value}.",
        date=date,
        zone=top.zone,
        value=value,
    )


def _scum_verdict(date: str, ranked: pd.DataFrame, has_zones: bool) -> str:
    top = ranked.iloc[0]
    if top.scum_pct == 0:
        return tr("On the latest date, {date}, no scum was seen.", date=date)
    facts = {"date": date, "zone": top.zone, "grade": top.verdict}
    if not has_zones:
        return tr("On the latest date, {date}, the bloom's grade was {grade}.", **facts)
    return tr(
        "On the latest date, {date}, the bloom was worst in {zone}, at grade {grade}.", **facts
    )


def _pollution_verdict(date: str, ranked: pd.DataFrame, has_zones: bool) -> str:
    if zones := listing(ranked.zone[ranked.polluted == 1]):
        return tr(
            "On the latest date, {date}, the water was polluted in: {zones}.",
            date=date,
            zones=zones,
        )
    return tr("On the latest date, {date}, no zone was found polluted.", date=date)


def _zone_row(zone: pd.DataFrame, series: _Series) -> dict[str, object]:
    known = _counted(zone)
    values = known[series.field]
    row = {
        tr("Zone"): zone.zone.iloc[0],
        tr("Dates observed"): len(known),
        tr("Mean"): values.mean(),
        tr("Highest"): values.max(),
        tr("Date of the highest"): known.date[values.idxmax()] if values.any() else None,
    }
    if series.field == "pol_pct":
        row[tr("Polluted dates")] = zone.polluted.sum()
    if series.colours:
        row[tr("Latest verdict")] = zone.verdict.iloc[-1]
    return row


def _chart(report: Report, zones: list[pd.DataFrame], series: _Series) -> None:
    caption = tr(
        "{label}, in the zones where it is highest. Hollow points saw less than half of the water.",
        label=series.label,
    )
    with report.chart(caption, height=0.6 + 1.3 * len(zones)) as figure:
        panels = figure.subplots(len(zones), sharex=True, sharey=True, squeeze=False)[:, 0]
        for axes, zone in zip(panels, zones, strict=True):
            known = _counted(zone)
            unknown = zone.drop(known.index)
            for limit in series.limits:
                axes.axhline(limit, color=INK, lw=0.6, ls="--")
            axes.plot(known.date, known[series.field], color=GREY, lw=1)
            colours = known.verdict.map(series.colours).tolist() if series.colours else BLUE
            axes.scatter(known.date, known[series.field], 22, colours, zorder=3)
            axes.plot(unknown.date, unknown[series.field], "o", color=GREY, mfc="white", ms=4.5)
            axes.set_title(zone.zone.iloc[0], loc="left")
            axes.margins(y=0.1)
        if series.limits:
            panels[0].set(ylim=(-8, 108), yticks=[0, *series.limits[-2:], 100])
        charts.date_labels(panels[-1].xaxis)


def _scene_row(outcome: SceneOutcome) -> tuple[object, ...]:
    if outcome.result is None:
        return outcome.scene.name, None, sentences(tr("Left out."), outcome.failure or "")
    state = tr("Kept from an earlier run") if outcome.reused else tr("Processed")
    return outcome.scene.name, outcome.result.date, state
