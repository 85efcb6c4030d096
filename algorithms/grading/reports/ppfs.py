"""The report of projection pursuit: weights, curve, and agreement with the single-factor class."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...colours import BLUE, GREY, INK
from ...i18n import listing, sentences, tr
from ...learning.metrics import Confusion
from ...progress import SILENT, Progress
from ...reports import charts
from ...reports.page import Report
from ...reports.panels import confusion_matrix
from ...standards.limits import INDICATORS
from ...standards.scale import COLOURS, GRADES, grade_name
from ...tables.reports.reading import add_reading
from ..methods.projection import Projection
from ..ppfs import Pursuit, PursuitGrading


def ppfs_report(grading: PursuitGrading, progress: Progress = SILENT) -> Report:
    title = tr("Water quality by projection pursuit")
    pursuit = grading.of_samples(grading.published, progress)
    counts = pursuit.agreement
    if counts.counts.sum() == 0:
        report = Report(title, tr("No station in service has a class."), doubtful=True)
    else:
        report = Report(title, _verdict(counts))
        for caution in grading.records.undetected:
            report.caution(caution)
        _add_agreement(report, pursuit)
        other = grading.of_samples(not grading.published, progress).agreement
        _add_methods(report, grading, counts, other)
    for lake, model in grading.rows.models.items():
        heading = tr("The model for lakes") if lake else tr("The model for rivers")
        report.section(heading if "tp" in model.keys else tr("The model"))
        _add_model(report, model)
    add_reading(report, grading.records.table)
    return report


def _shares(counts: Confusion) -> tuple[float, float, float]:
    """The shares of samples whose class is better, worse, and within one of the single factor's."""
    cells = counts.counts / counts.counts.sum()
    near = sum(np.trace(cells, offset) for offset in (-1, 0, 1))
    return np.tril(cells, -1).sum(), np.triu(cells, 1).sum(), near


def _verdict(counts: Confusion) -> str:
    better, worse, _ = _shares(counts)
    below_baseline = tr("That agrees less often than always naming the commonest class.")
    return sentences(
        tr(
            "Projection pursuit gives the single-factor class in {same:.0%} of {count:,} "
            "{count:sample|samples}, a better class in {better:.0%} and a worse one in "
            "{worse:.0%}.",
            same=counts.accuracy,
            count=counts.counts.sum(),
            better=better,
            worse=worse,
        ),
        below_baseline if counts.accuracy < counts.majority_share else "",
        tr(
            "It weighs all indicators together, so clean ones offset a polluted one: use it to "
            "rank water, and the single-factor class for compliance."
        ),
    )


def _add_agreement(report: Report, pursuit: Pursuit) -> None:
    counts, graded = pursuit.agreement, pursuit.single_factor > 0
    grades, names = pursuit.grades[graded], [*map(grade_name, GRADES)]
    low, middle, high = np.percentile(grades, [10, 50, 90])
    spread = tr("80% lie between {low:.2f} and {high:.2f}", low=low, high=high)
    report.numbers(
        (tr("Median grade"), f"{middle:.2f}", spread),
        (tr("Same class"), f"{counts.accuracy:.0%}", tr("as by the single factor")),
    )
    report.section(tr("Agreement with the single-factor class"))
    caption = tr(
        "Left: samples by both classes. Right: the continuous grades within each single-factor "
        "class, as the middle half and the middle 90%."
    )
    matrix = confusion_matrix(counts.counts, names, tr("Single factor"), tr("Projection pursuit"))
    with report.chart(caption, 4.5) as figure:
        _draw_spread(figure.subplots(), grades, pursuit.single_factor[graded])
    report.to_the_left(matrix)


def _add_methods(
    report: Report, grading: PursuitGrading, counts: Confusion, other: Confusion
) -> None:
    scored = [other, counts] if grading.published else [counts, other]
    rows = [
        [name, score.accuracy, _shares(score)[2], score.kappa]
        for name, score in zip([tr("Recommended"), tr("As published")], scored, strict=True)
    ]
    rows.append([tr("Always the commonest class"), counts.majority_share, np.nan, 0])
    headers = [tr("Method"), tr("Same class"), tr("Within one class"), tr("Kappa")]
    report.table(
        pd.DataFrame(rows, columns=headers),
        tr(
            "All on {indicators}. The models learn from the standard alone, never from these "
            "samples.",
            indicators=listing((INDICATORS[key].name for key in grading.records.values), 30),
        ),
        dict(zip(headers[1:], (".1%", ".1%", ".2f"), strict=True)),
        strong=[int(grading.published)],
    )


def _draw_spread(axes: Axes, grades: np.ndarray, classes: np.ndarray) -> None:
    for grade in np.unique(classes):
        low, q1, median, q3, high = np.percentile(grades[classes == grade], [5, 25, 50, 75, 95])
        axes.plot([low, high], [grade, grade], color=GREY, zorder=1)
        axes.barh(grade, q3 - q1, 0.6, q1, color=COLOURS[grade], zorder=2)
        axes.plot([median, median], [grade - 0.3, grade + 0.3], color=INK, zorder=3)
    axes.set_yticks(GRADES, [*map(grade_name, GRADES)])
    axes.set(xlim=(0.5, np.clip(axes.get_xlim()[1], 6.5, 9)), ylim=(6.5, 0.5))
    axes.set_xlabel(tr("Continuous grade"))
    axes.grid(axis="x")


def _add_model(report: Report, model: Projection) -> None:
    names = [INDICATORS[key].name for key in model.keys]
    caption = tr(
        "Left: the {count} synthetic samples of the standard, and the curve from projection to "
        "grade. Right: the search for the direction.",
        count=len(model.classes),
    )
    with report.chart(caption, height=3) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        _draw_curve(left, model)
        right.plot(np.arange(1, len(model.search.history) + 1), model.search.history)
        right.set(xscale="log", xlabel=tr("Generation"), ylabel=tr("Projection index"))
        right.ticklabel_format(axis="y", useOffset=False)
        charts.plain_log_labels(right.xaxis)
    numbers = {
        tr("Direction"): model.direction,
        tr("Exact optimum"): model.exact_direction,
        tr("Weight"): model.weights,
        tr("Mean of samples"): model.scaler.centre,
        tr("Standard deviation"): model.scaler.spread,
    }
    report.table(
        pd.DataFrame({tr("Indicator"): names} | numbers),
        tr(
            "The projection z is the sum of direction × (value − mean) / standard deviation. "
            "Weights are the squares of the direction. Free Search came within {gap:.0e} of the "
            "exact optimum.",
            gap=np.abs(model.direction - model.exact_direction).max(),
        ),
        dict(zip(numbers, (".4f", ".4f", ".1%", ".4g", ".4g"), strict=True)),
    )
    report.text(_curve_in_words(model))


def _draw_curve(axes: Axes, model: Projection) -> None:
    projected = model.project(model.samples)
    beyond = 0.25 * np.ptp(projected)
    places = np.linspace(projected.min(), projected.max() + beyond, 400)
    axes.plot(projected, model.classes, "o", ms=3.5, mew=0, color=BLUE, alpha=0.6)
    axes.plot(places, model.curve(places), color=INK, label=tr("Curve used"))
    if model.published:
        axes.plot(places, np.polyval(model.cubic, places), "--", color=GREY, label=tr("Cubic"))
        axes.legend()
    axes.set_yticks(GRADES, [*map(grade_name, GRADES)])
    axes.set(xlabel=tr("Projection z"), ylim=(0.3, 6.9))
    axes.grid(axis="y")


def _curve_in_words(model: Projection) -> str:
    if not model.published:
        return tr(
            "The curve runs straight between the limits of classes I to V, which lie at z = "
            "{limits}, and goes on rising beyond them. No grade is better than that of oxygen, "
            "organic matter and nutrients alone, or over two classes better than any indicator's.",
            limits=listing(f"{z:.3f}" for z in model.project(model.samples[1:6])),
        )
    terms = zip(model.cubic, [" z³", " z²", " z", ""][-len(model.cubic) :], strict=True)
    return tr(
        "The fitted cubic is y = {formula}. It is held level where it would turn back, and goes "
        "on as a rising line beyond the samples.",
        formula=" + ".join(f"{factor:.4f}{power}" for factor, power in terms).replace("+ -", "- "),
    )
