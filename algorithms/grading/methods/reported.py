"""The period that a job reports, and the one that it is compared with."""

from collections.abc import Sequence

import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ..inputs.records import Records
from ..periods import Period, Span, parse_span
from .series import StationSeries, station_series


def choose_periods(
    records: Records,
    text: str | None,
    base_text: str | None = None,
    levels: Sequence[str] = (),
    usual: Period | None = None,
    series: StationSeries | None = None,
) -> tuple[StationSeries, Span, Span | None]:
    """The series, the period to report (by default the latest), and the base if one is named.

    `usual` is the kind of period if `text` names none, and `series` one that is at hand for it.
    """
    if usual is None:
        is_dated = records.time_field or records.table.has("time") or text or base_text
        usual = records.resolution if is_dated else Period.WHOLE
    label = tr("Period of the bulletin (BULLETIN_PERIOD)")
    span = _read_period(text, usual, label) if text else None
    period = span.period if span else usual
    if series is None or (period.is_dated, period.step) != (usual.is_dated, usual.step):
        series = station_series(records, period, levels)
    span = require_values(series, span, label) if span else _latest(series, period)
    if not base_text:
        return series, span, None
    base = _read_period(base_text, period, base_label())
    if base.period.step != period.step or (base.last >= span.last and base.first >= span.first):
        raise InputError(
            tr(
                "{parameter} must be earlier than {period}, and a week only goes with a week.",
                parameter=base_label(),
                period=span.code,
            )
        )
    return series, span, require_values(series, base, base_label())


def base_label() -> str:
    return tr("Base period (BASE_PERIOD)")


def _read_period(text: str, usual: Period, parameter: str) -> Span:
    span = parse_span(text, usual)
    if span is None:
        raise InputError(
            tr(
                "{parameter} cannot be read as a period: {text}. Write it like 2021-04, 2021-Q2, "
                "2021, 2021-W13, or 2021-01~09 for January to September.",
                parameter=parameter,
                text=text,
            )
        )
    return span


def _latest(series: StationSeries, period: Period) -> Span:
    """The last period with a tenth of the fullest one's stations: misdated rows make none."""
    if len(series.steps) == 0:
        raise InputError(tr("No station in service has a class."))
    counts = pd.Series(series.steps).value_counts().sort_index()
    span = period.containing(counts.index[10 * counts >= counts.max()][-1])
    later = [s.code for s in period.spans(counts.index[counts.index > span.last])]
    if later:
        series.records.table.warn(
            tr(
                "The period reported is {period}. Later ones have too few stations: {later}.",
                period=span.code,
                later=listing(later),
            )
        )
    return span


def require_values(series: StationSeries, span: Span, parameter: str) -> Span:
    """The period, if it has any values. `parameter` is the label and key that chose it."""
    if not ((series.steps >= span.first) & (series.steps <= span.last)).any():
        known = span.series(series.steps) or span.period.spans(series.steps)
        raise InputError(
            tr(
                "There are no classes for {period}. Set {parameter} to one of: {periods}.",
                period=span.code,
                parameter=parameter,
                periods=listing((other.code for other in reversed(known)), 24),
            )
        )
    return span
