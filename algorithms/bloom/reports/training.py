"""The training report: how well the warnings would have done, beside rivals and baselines."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...colours import BLUE, GREY, RED, UNKNOWN
from ...i18n import tr
from ...learning.evaluation import evaluate
from ...learning.metrics import confusion
from ...learning.report import evaluation_report, score_card, score_table
from ...periods import period_numbers
from ...reports import charts
from ...reports.page import Report, show
from ...reports.panels import confusion_matrix
from ...tables.reports.reading import add_reading
from ..methods.validation import evaluate_chances, warning_scores
from ..series.cases import period_codes
from ..series.event import PERIODS
from ..training import BloomTraining
from .methods import add_published, add_recommended
from .record import add_risk_levels, probability_record

FEW_BLOOMS = 20


def training_report(result: BloomTraining) -> Report:
    report = evaluation_report(tr("Bloom-warning model"), result.evaluation)
    _add_headline(report, result)
    _add_comparison(report, result)
    _add_probabilities(report, result)
    _add_reaches(report, result)
    if result.model.published:
        add_published(report, result, result.final)
    else:
        add_recommended(report, result)
        if result.rivals:
            add_published(report, result, result.rivals.published)
    add_reading(report, result.table)
    return report


def _share_warned(label: str, rows: pd.DataFrame) -> tuple[str, str, str]:
    """A headline figure: the share of these cases that were warned of."""
    if rows.empty:
        return label, "–", ""
    every, months = np.ones(len(rows), int), period_numbers(rows["valid_for"], "M")
    share = evaluate("accuracy", every, rows["predicted"], {"constant": every}, months, "months")
    low, high = show(share.low, ".0%"), show(share.high, ".0%")
    return label, f"{share.score:.0%}", tr("95% interval {low} to {high}", low=low, high=high)


def _add_headline(report: Report, result: BloomTraining) -> None:
    rows, event = result.validation, result.model.event
    if np.isnan(result.balanced_accuracy):
        report.caution(
            tr(
                "This model could not be tested: the later periods that were held out had no "
                "bloom, or nothing but blooms. Treat its warnings as unproven."
            )
        )
    bloomed = rows["observed"] == 1
    report.numbers(
        score_card(result.evaluation),
        _share_warned(tr("Blooms caught"), rows[bloomed]),
        _share_warned(tr("False alarms"), rows[~bloomed]),
        _share_warned(tr("New blooms caught"), rows[bloomed & (rows["onset"] == 1)]),
    )
    first, last = period_codes(rows["valid_for"].iloc[[0, -1]], event.period)
    blooms = bloomed.sum()
    report.text(
        tr(
            "A bloom is {bloom}. Period warned of: {horizon}. The test covers "
            "{cases:,} cases from {first} to {last}, {blooms:,} of them blooms. Each span of it "
            "was warned of by a model that was screened, tuned and trained on earlier periods "
            "alone. The saved model was then trained on all {total:,} cases.",
            bloom=event.bloom,
            horizon=event.horizon,
            cases=len(rows),
            first=first,
            last=last,
            blooms=blooms,
            total=result.cases.labelled.sum(),
        )
    )
    if 0 < blooms < FEW_BLOOMS:
        report.caution(tr("The test held few blooms, so all of these scores are rough."))
    unknown = rows["warning"].isna().sum()
    if unknown:
        report.text(
            tr(
                "Cases that were unknown for want of inputs: {count:,}. They count as no warning.",
                count=unknown,
            )
        )


def _scores(rows: pd.DataFrame, warned: pd.Series) -> dict[str, float]:
    """A row of the tables by method and by reach."""
    scores, onset = warning_scores(rows["observed"], warned), rows["onset"] == 1
    at_onset = warning_scores(rows["observed"][onset], warned[onset])
    return {
        tr("Blooms caught"): scores["recall"],
        tr("False alarms"): scores["false_alarms"],
        tr("Warnings that came true"): scores["precision"],
        tr("Plain accuracy"): scores["accuracy"],
        tr("Balanced accuracy"): scores["balanced_accuracy"],
        tr("New blooms caught"): at_onset["recall"],
        tr("Balanced accuracy at onset"): at_onset["balanced_accuracy"],
    }


def _add_scores(report: Report, rows: list[dict[str, object]], caption: str) -> None:
    table = pd.DataFrame(rows)
    report.table(table, caption, dict.fromkeys(table.select_dtypes(float), ".0%"))


def _add_comparison(report: Report, result: BloomTraining) -> None:
    rows, rivals = result.validation, result.rivals.warnings if result.rivals else {}
    warned = {
        tr("This model"): rows["predicted"],
        **rivals,
        tr("Calendar"): rows["calendar"],
        tr("Station's calendar"): rows["own_cal"],
        tr("Persistence"): rows["persist"],
    }
    report.section(
        tr("Beside other methods"),
        tr(
            "All were tested on the same cases. The Brier score is the mean squared error of the "
            "probabilities, so lower is better. A calendar goes by how common blooms were in that "
            "month. Persistence goes by the last period known, so it cannot foresee a new bloom."
        ),
    )
    chances = result.rivals.chances if result.rivals else {}
    calendar = {"calendar": rows["cal_prob"]}
    scores = {name: evaluate_chances(rows, each, calendar).score for name, each in chances.items()}
    score_table(report, result.evaluation, scores)
    _add_scores(
        report,
        [{tr("Method"): name, **_scores(rows, answers)} for name, answers in warned.items()],
        tr(
            "Balanced accuracy is the mean of the shares of blooms and of bloom-free cases that "
            "were classed rightly; chance gives 0.5. Onset counts only the cases whose last period "
            "known was clear. The first row is the saved model."
        ),
    )
    classes = [tr("Clear"), tr("Bloom")]
    matrices = [
        confusion_matrix(confusion(rows["observed"], answers, [0, 1]).counts, classes, title=name)
        for name, answers in warned.items()
    ]
    report.figure(tr("Confusion matrices of the held-out cases."), *matrices)


def _add_probabilities(report: Report, result: BloomTraining) -> None:
    report.section(tr("Can the probabilities be trusted?"), probability_record(result.model))
    add_risk_levels(report, result.model)
    rows = result.validation.dropna(subset="prob")
    caption = tr(
        "Left: the share of stations with a bloom, and the mean probability given for them. "
        "Right: the reliability curve. Where it follows the diagonal, a probability of 30% comes "
        "true three times in ten. Larger dots hold more cases."
    )
    with report.chart(caption, height=3) as figure:
        timeline, curve = figure.subplots(1, 2, width_ratios=[2.3, 1])
        _timeline(timeline, rows, result.model.event.period)
        _reliability(curve, rows)


def _timeline(axes: Axes, rows: pd.DataFrame, period: str) -> None:
    if rows.empty:
        return
    step = "M" if rows["valid_for"].nunique() > 400 else period
    means = rows.groupby(rows["valid_for"].dt.to_period(step))[["observed", "prob"]].mean()
    means = means.reindex(pd.period_range(means.index[0], means.index[-1]))  # gaps stay gaps
    starts = means.index.start_time.to_numpy()
    axes.bar(
        starts, means["observed"], 0.85 * PERIODS[step].days, color=UNKNOWN, label=tr("Observed")
    )
    axes.plot(starts, means["prob"], ".-", color=RED, ms=3, lw=1.1, label=tr("Probability"))
    axes.set_ylim(0, 1.14)
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    charts.date_labels(axes.xaxis)
    axes.legend(ncols=2, loc="upper left", borderaxespad=0)


def _reliability(axes: Axes, rows: pd.DataFrame) -> None:
    bins = rows.groupby(np.digitize(rows["prob"], [0.1, 0.25, 0.4, 0.6, 0.8]))
    means = bins[["prob", "observed"]].mean()
    axes.plot([0, 1], [0, 1], "--", color=GREY, lw=1)
    axes.plot(means["prob"], means["observed"], color=BLUE)
    sizes = 12 + 220 * bins.size() / max(len(rows), 1)
    axes.scatter(means["prob"], means["observed"], sizes, BLUE, clip_on=False)
    axes.set(xlabel=tr("Probability"), ylabel=tr("Share that bloomed"), xlim=(0, 1), ylim=(0, 1))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))


def _add_reaches(report: Report, result: BloomTraining) -> None:
    if "reach" not in result.validation:
        return
    report.section(tr("By reach"))
    rows = [
        {
            tr("Reach"): reach or "–",
            tr("Model of its own"): bool(reach) and reach in result.model.forecasters,
            tr("Cases"): len(part),
            tr("Blooms"): part["observed"].sum(),
            **_scores(part, part["predicted"]),
        }
        for reach, part in result.validation.groupby("reach")
    ]
    caption = tr(
        "A reach with too few blooms for a model of its own uses one trained on all reaches."
    )
    _add_scores(report, rows, caption)
