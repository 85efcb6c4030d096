"""Each station's class over time, as a strip of colours beside its name."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from ...colours import INK
from ...i18n import sentences, text_width, tr
from ...periods import period_code, period_numbers
from ...reports.page import Report
from ...reports.panels import Drawing
from ...standards.scale import COLOURS, GRADES, grade_name
from ..periods import Period

MAX_STEPS = 60
MAX_STATIONS = 5000
_LETTER = 6  # pixels, roughly
_WIDTH, _ROW, _HEAD, _ROWS_IN_BLOCK = 884, 14, 18, 60  # pixels of the page, and rows


@dataclass(frozen=True)
class ClassTimeline:
    """`counts` has the rows of each class for each station and step in time."""

    stations: list[str]
    steps: list[str]
    counts: np.ndarray
    outside: int  # rows before or after those steps

    @property
    def medians(self) -> np.ndarray:
        """The middle class of each station and step, the worse of two, and 0 for none."""
        totals = self.counts.sum(axis=2, keepdims=True)
        passed = (2 * self.counts.cumsum(axis=2) <= totals).sum(axis=2)
        return np.where(totals[..., 0] > 0, passed + 1, 0)


def make_timeline(
    stations: pd.Series, times: pd.Series, grades: np.ndarray, period: Period
) -> ClassTimeline:
    """Single samples go into the finest steps that fit the page. The latest steps are kept."""
    positions, steps = _steps(times, period)
    # A few stale or misdated rows at either end would get as much room as all the rest.
    sizes = np.bincount(positions)
    first, last = np.flatnonzero(50 * sizes >= sizes.max())[[0, -1]]
    first = max(first, last - MAX_STEPS + 1)
    shown = (positions >= first) & (positions <= last)
    codes, names = pd.factorize(stations[shown])
    shape = len(names), last - first + 1, len(GRADES)
    cells = np.ravel_multi_index((codes, positions[shown] - first, grades[shown] - 1), shape)
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    return ClassTimeline([*map(str, names)], steps[first : last + 1], counts, int((~shown).sum()))


def _steps(times: pd.Series, period: Period) -> tuple[np.ndarray, list[str]]:
    """The step of each time, and the steps' labels."""
    if period is Period.SAMPLE:
        codes, moments = pd.factorize(times)
        dense = pd.Series(moments)
        for step, spec in ((dense, "%m-%d %H:%M"), (dense.dt.normalize(), "%Y-%m-%d")):
            places, found = pd.factorize(step, sort=True)
            is_short = (found[-1] - found[0]).days < MAX_STEPS
            if is_short and len(found) <= MAX_STEPS and (step is not dense or found.hour.any()):
                return places[codes], list(found.strftime(spec))
        for period in (Period.WEEK, Period.MONTH, Period.QUARTER, Period.YEAR):
            numbers = period_numbers(dense, period.unit)
            # Monthly samples would leave most weeks empty.
            sparse = period is Period.WEEK and len(set(numbers)) < 0.8 * np.ptp(numbers)
            if np.ptp(numbers) < MAX_STEPS and not sparse:
                break
    numbers = period_numbers(times, period.unit)
    first = numbers.min()
    return numbers - first, [period_code(n, period.unit) for n in range(first, numbers.max() + 1)]


def add_timeline(report: Report, timeline: ClassTimeline, caption: str) -> None:
    """Names are text, so that the browser's search finds a station among thousands."""
    medians = timeline.medians
    mean_class = medians.sum(axis=1) / np.maximum((medians > 0).sum(axis=1), 1)
    order = np.argsort(-mean_class, kind="stable")[:MAX_STATIONS]
    if len(order) < len(medians):
        caption = sentences(caption, tr("The worst {count:,} are shown.", count=len(order)))
    if timeline.outside:
        outside = tr(
            "{count:,} earlier or later {count:class is|classes are} not shown.",
            count=timeline.outside,
        )
        caption = sentences(caption, outside)
    report.text(caption)
    report.figure("", Drawing(_legend()))
    columns = 1 if len(order) <= 30 else 2 if len(order) <= 240 else 3
    for start in range(0, len(order), columns * _ROWS_IN_BLOCK):
        parts = np.array_split(order[start : start + columns * _ROWS_IN_BLOCK], columns)
        width = _WIDTH / columns
        drawn = []
        for place, part in enumerate(parts[: len(order) - start]):
            column = _column(
                [timeline.stations[k] for k in part], medians[part], timeline.steps, width
            )
            drawn.append(f'<g transform="translate({place * width:.0f})">{column}</g>')
        report.figure("", Drawing(_svg("".join(drawn), _HEAD + _ROW * len(parts[0]))))


def _svg(content: str, height: float) -> str:
    return f'<svg viewBox="0 0 {_WIDTH} {height}" font-size="11" fill="{INK}">{content}</svg>'


def _legend() -> str:
    entries = (
        f'<rect x="{60 * place}" width="12" height="12" fill="{colour}"/>'
        f'<text x="{60 * place + 17}" y="10">{escape(grade_name(grade))}</text>'
        for place, (grade, colour) in enumerate(COLOURS.items())
    )
    return _svg("".join(entries), _ROW)


def _column(names: list[str], grades: np.ndarray, steps: list[str], width: float) -> str:
    left = min(150, 0.42 * width, 12 + max(_LETTER * text_width(name) for name in names))
    cell = (width - left - 12) / len(steps)
    parts = []
    # Labels start at their step, as many as fit.
    each = int(np.ceil((_LETTER * text_width(steps[0]) + 14) / cell))
    for place in range(0, max(len(steps) - each + 1, 1), each):
        x = left + place * cell
        parts.append(f'<path d="M{x:.1f} 3v14" stroke="#8a96a3"/>')
        parts.append(f'<text x="{x + 3:.1f}" y="12" font-size="10">{escape(steps[place])}</text>')
    for row, name in enumerate(names):
        squeezed = ""
        if _LETTER * text_width(name) > left - 4:
            squeezed = f' textLength="{left - 6:.0f}" lengthAdjust="spacingAndGlyphs"'
        parts.append(
            f'<text x="{left - 4:.0f}" y="{_HEAD + _ROW * row + 10}" text-anchor="end"'
            f"{squeezed}>{escape(name)}</text>"
        )
    parts.append(f'<g transform="translate({left:.0f} {_HEAD}) scale({cell:.4f} {_ROW})">')
    for grade, colour in {0: "#f1f3f6", **COLOURS}.items():
        edges = np.diff(np.pad(grades == grade, ((0, 0), (1, 1))).astype(int))
        (rows, starts), ends = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
        runs = zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
        path = "".join(f"M{start} {row}H{end}v.86H{start}" for row, start, end in runs)
        parts.append(f'<path fill="{colour}" d="{path}"/>')
    return "".join(parts) + "</g>"
