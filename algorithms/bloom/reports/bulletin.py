"""The bulletin: the current period's warnings, on one printed page unless there are many."""

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...colours import INK, UNKNOWN
from ...i18n import listing, sentences, tr
from ...periods import period_title
from ...reports.labels import label_points
from ...reports.page import Report, show
from ...standards.blooms import NUMERALS, bloom_grade_label
from ..series.cases import period_codes
from ..series.event import RISKS
from ..warning import RETIRED_YEARS, BloomWarnings
from .record import level_record, probability_record, warning_record

# What fits the page.
MAX_ROWS, MAX_NAMES, MAX_LABELS, MAX_NAME_LENGTH, RECENT_PERIODS = 12, 5, 20, 24, 12


def bulletin(result: BloomWarnings) -> Report:
    model, latest = result.model, result.latest.sort_values("prob", ascending=False, kind="stable")
    latest = latest[~latest["station"].isin(result.retired)]
    warned, unknown = latest[_is_warned(latest)], latest[latest["warning"].isna()]
    verdict = _verdict(len(latest), _short(warned["station"]), _short(unknown["station"]))
    report = Report(
        tr("Bloom bulletin for {period}", period=result.latest_period),
        sentences(verdict, warning_record(model) if len(warned) else ""),
        doubtful=len(warned) + len(unknown) > 0,
        compact=True,
    )
    _add_dates(report, result)
    caption = tr("Stations at each level of risk in recent periods.")
    mapped = isinstance(latest, gpd.GeoDataFrame) and latest.geometry.notna().any()
    with report.chart(caption, height=2.5) as figure:
        panels = figure.subplots(1, 1 + mapped, squeeze=False)[0]
        _history(panels[-1], result)
        figure.legend(loc="outside upper center", ncols=len(RISKS) + 1)
        if mapped:
            _map(panels[0], latest)
            figure.set_layout_engine(None)  # placing the names has laid it out already
    # Only stations without a warning are ever cut from the page.
    rows = pd.concat([warned, unknown, latest.drop(warned.index.union(unknown.index))])
    _add_table(report, rows, result, max(MAX_ROWS, len(warned) + len(unknown)))
    report.text(level_record(model))
    report.text(sentences(model.caption, probability_record(model)), model.evaluation.is_doubtful)
    return report


def _add_dates(report: Report, result: BloomWarnings) -> None:
    """What the bulletin rests on, and which records and stations it leaves out."""
    period, current = result.model.event.period, result.latest.iloc[0]
    lines = [
        tr(
            "This bulletin uses the records of {period}.",
            period=period_title(result.issued, period),
        )
    ]
    if current["valid_end"] <= pd.Timestamp.now():
        lines.append(tr("The period warned of has passed."))
    if result.retired:
        lines.append(
            tr(
                "Left out for having no records in {years} years: {names}.",
                years=RETIRED_YEARS,
                names=listing(_short(pd.Series(result.retired)), 3),
            )
        )
    report.text(sentences(*lines))
    later = result.rows[result.rows["issued"] > current["issued"]]
    if len(later):
        dates = listing(dict.fromkeys(period_codes(later["issued"], period)), 3)
        names = listing(_short(later["station"]).unique(), MAX_NAMES)
        text = tr(
            "Later records, dated {dates}, are not used here: {names}.", dates=dates, names=names
        )
        warned = later.loc[_is_warned(later), "station"].unique()
        if len(warned):
            text = sentences(text, tr("They give a warning at {names}.", names=listing(warned)))
        report.caution(text)


def _is_warned(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows["warning"].fillna(0).to_numpy(bool))


def _short(names: pd.Series) -> pd.Series:
    """Long names lose their middle, since it is often the end that tells them apart."""
    half = MAX_NAME_LENGTH // 2
    return names.map(lambda n: n if len(n) <= MAX_NAME_LENGTH else f"{n[:half]}…{n[1 - half :]}")


def _verdict(count: int, warned: pd.Series, unknown: pd.Series) -> str:
    if len(unknown) == count:
        return tr("The risk is unknown at every station, because inputs are stale or missing.")
    if len(warned):
        first = tr(
            "Bloom warning at {warned} of {count} {count:station|stations}: {names}.",
            warned=len(warned),
            count=count,
            names=listing(warned, MAX_NAMES),
        )
    else:
        first = tr("No bloom warning at the stations that could be assessed.")
    if not len(unknown):
        return first
    second = tr("Unknown, which does not mean safe: {names}.", names=listing(unknown, MAX_NAMES))
    return sentences(first, second)


def _levels() -> tuple[list[str], list[str]]:
    """The names and colours of the risks, then of unknown."""
    names, colours = zip(*RISKS, strict=True)
    return [*map(tr, names), tr("Unknown")], [*colours, UNKNOWN]


def _level_of(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows["risk"].fillna(len(RISKS)).to_numpy(int))


def _history(axes: Axes, result: BloomWarnings) -> None:
    rows = result.rows[["station", "valid_for", "risk"]]
    rows = rows[rows["valid_for"] <= result.latest["valid_for"].iloc[0]]
    rows = rows[rows["valid_for"].isin(rows["valid_for"].unique()[-RECENT_PERIODS:])]
    rows = rows[~rows["station"].isin(result.retired)]
    places, starts = pd.factorize(rows["valid_for"], sort=True)
    (names, colours), below = _levels(), np.zeros(len(starts))
    edges = np.arange(len(starts) + 1) - 0.5
    # One shape for each level, cut into bars by white lines, is far quicker than a shape a bar.
    for level in [*reversed(range(len(RISKS))), len(RISKS)]:
        top = below + np.bincount(places, _level_of(rows) == level)
        axes.stairs(top, edges, baseline=below, fill=True, fc=colours[level], label=names[level])
        below = top
    axes.vlines(edges, 0, below.max(), "white", lw=4)
    dates = period_codes(starts, result.model.event.period)
    axes.set_xticks(range(len(starts)), dates, rotation=40, ha="right", size=7.5)
    axes.set(ylabel=tr("Stations"), xlim=(-0.6, RECENT_PERIODS - 0.4), ylim=0)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _map(axes: Axes, latest: gpd.GeoDataFrame) -> None:
    rows = latest[latest.geometry.notna() & ~latest.geometry.is_empty].iloc[::-1]
    points = rows.geometry.representative_point()
    colours, few = np.array(_levels()[1])[_level_of(rows)], len(rows) <= MAX_LABELS
    axes.scatter(points.x, points.y, 70 if few else 22, colours, edgecolors=INK, linewidths=0.5)
    in_degrees = rows.crs is not None and rows.crs.is_geographic
    axes.set_aspect(1 / np.cos(np.radians(points.y.mean())) if in_degrees else 1, "datalim")
    axes.set(xticks=[], yticks=[], xlabel=tr("Stations in this period, north up"))
    axes.margins(0.14)
    axes.spines[:].set_visible(True)
    # Among many stations only those of the first sentence are named.
    named = few | _is_warned(rows)
    names = _short(rows["station"]).where(named)
    label_points(axes, names[::-1], points.x[::-1], points.y[::-1], None if few else MAX_NAMES)


def _add_table(report: Report, rows: pd.DataFrame, result: BloomWarnings, max_rows: int) -> None:
    (names, colours), event = _levels(), result.model.event
    chances = {
        tr("Chance of ≥ {threshold}", threshold=event.stated(threshold).split()[0]): rows[field]
        for threshold, field in sorted(zip(event.thresholds, event.fields("prob"), strict=True))
    }
    table = {
        tr("Station"): rows["station"],
        **({tr("Reach"): _short(rows["reach"])} if "reach" in rows else {}),
        tr("Risk"): np.array(names)[_level_of(rows)],
        **chances,
        tr("Latest"): rows["latest"],
        tr("Monthly normal"): rows["normal"],
    }
    caption = [
        tr(
            "Values are of {target}. The normal is the station's median for this month in the "
            "training years.",
            target=f"{event.target} ({event.unit})" if event.unit else event.target,
        )
    ]
    if "expected" in rows:
        ranges = [
            f"{show(_rounded(a))}–{show(_rounded(b))}"
            for a, b in zip(rows["low"], rows["high"], strict=True)
        ]
        table[tr("Expected")] = rows["expected"].map(_rounded)
        table[tr("80% range")] = pd.Series(ranges, rows.index).where(rows["low"].notna())
    if "grade_now" in rows:
        grades = rows.filter(["grade_now", "grade"])
        table[tr("Bloom grade")] = [" → ".join(map(_numeral, pair)) for pair in grades.to_numpy()]
        caption.append(
            tr(
                "Grades are of the latest value, then of any expected one, by HJ 1098-2020, whose "
                "limits are for all algae together: {grades}.",
                grades=listing(bloom_grade_label(grade + 1) for grade in range(len(NUMERALS))),
            )
        )
    if (rows["note"] != "").any():
        table[tr("Note")] = rows["note"]
    report.table(
        pd.DataFrame(table),
        sentences(*caption),
        dict.fromkeys(chances, ".0%"),
        dict(zip(names, colours, strict=True)),
        max_rows=max_rows,
    )


def _numeral(grade: int) -> str:
    return "–" if pd.isna(grade) else NUMERALS[int(grade) - 1]


def _rounded(value: float) -> float:
    """Two significant digits, which is all that a forecast has."""
    return float(f"{value:.2g}")
