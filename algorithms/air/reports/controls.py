"""The report on a period of controls: its effect beside those of the placebo periods."""

import pandas as pd

from ...colours import BLUE, GREY, INK, ORANGE
from ...i18n import sentences, tr
from ...learning.report import score_table
from ...reports import charts
from ...reports.page import Report, show
from ...reports.panels import BarColumn, Bars
from ...tables.reports.reading import add_reading
from ..controls import ControlsEffect
from .hours import calendar_sentence

MAX_HOURLY_DAYS = 10  # a longer period is charted by the day


def controls_report(result: ControlsEffect) -> Report:
    rows, unit = pd.DataFrame(result.rows), result.pollutant.unit
    report = Report(
        tr("Effect of controls on {name}", name=result.pollutant.name),
        result.verdict,
        not result.is_clear,
    )
    interval = tr(
        "95% interval {low} to {high}", low=f"{result.low:+.0f}%", high=f"{result.high:+.0f}%"
    )
    report.numbers(
        (tr("Effect"), f"{result.effect:+.0f}%", interval),
        (tr("Mean observed"), show(rows["observed"].mean()), unit),
        (tr("Mean expected"), show(rows["expected"].mean()), unit),
    )
    report.caution(
        tr(
            "The effect includes everything but the weather and the calendar that changed in the "
            "period, such as emissions elsewhere or a new instrument."
        )
    )
    for caution in result.cautions:
        report.caution(caution)
    _chart(report, result)
    if len(result.stations) > 1:
        means = rows.groupby("station")[["observed", "expected"]].mean()
        table = means.join(result.stations / 100).sort_values("effect").reset_index()
        shares = [tr("Effect"), tr("Lower bound"), tr("Upper bound")]
        table.columns = [tr("Station"), tr("Mean observed"), tr("Mean expected"), *shares]
        report.section(tr("Stations"))
        report.table(table, formats=dict.fromkeys(shares, "+.0%"))
    _placebos(report, result)
    add_reading(report, result.table)
    return report


def _chart(report: Report, result: ControlsEffect) -> None:
    rows, start = pd.DataFrame(result.rows), result.rows["time"].min()
    length = max(rows["time"].max() - start, pd.Timedelta(days=4))
    before = result.placebos.drop_duplicates(["station", "time"], keep="last")
    before = before[before["time"] >= start - length].rename(columns={"predicted": "expected"})
    step = "h" if length <= pd.Timedelta(days=MAX_HOURLY_DAYS) else "D"
    means = pd.concat([before, rows]).resample(step, on="time")[["observed", "expected"]].mean()
    caption = tr(
        "The mean of the stations. The period of the controls is shaded; before it are any placebo "
        "hours of those days."
    )
    with report.chart(caption, height=3) as figure:
        axes, times = figure.subplots(), means.index.to_numpy()
        axes.axvspan(start, rows["time"].max(), color=ORANGE, alpha=0.12, lw=0)
        axes.plot(times, means["observed"], color=INK, label=tr("Observed"))
        axes.plot(times, means["expected"], color=BLUE, label=tr("Expected without controls"))
        axes.set(ylabel=result.pollutant.title, ylim=(0, None), xmargin=0.01)
        axes.grid(axis="y")
        charts.date_labels(axes.xaxis, 10)
        figure.legend(loc="outside upper right", ncols=2)


def _placebos(report: Report, result: ControlsEffect) -> None:
    method = tr(
        "The same test was made on earlier periods without the controls, each by a model that was "
        "trained only on the hours before it. Their effects are errors, and set the interval."
    )
    report.section(tr("Placebo periods"), sentences(method, calendar_sentence(result.holidays)))
    names, effects = [], []
    for _, own in result.placebos.groupby("period"):
        names.append(f"{own['time'].min():%Y-%m-%d} – {own['time'].max():%Y-%m-%d}")
        effects.append(own["observed"].sum() / own["predicted"].sum() - 1)
    bars = BarColumn([*effects, result.effect / 100], "+.0%", [*[GREY] * len(names), ORANGE])
    caption = tr("Observed against expected, in each period.")
    report.figure(caption, Bars([*names, tr("The controls")], bars))
    report.text(result.evaluation.verdict, result.evaluation.is_doubtful)
    score_table(report, result.evaluation, {})
