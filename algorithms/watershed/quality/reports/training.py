"""How well the forest does on stations that it has not seen, and which features it leans on."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....colours import BLUE, INK, RED, SKY, UNKNOWN
from ....i18n import joined, sentences, tr
from ....learning.report import evaluation_report, score_card, score_table
from ....reports.page import Report
from ....reports.panels import BarColumn, Bars, confusion_matrix, correlation_matrix
from ....tables.table import Table
from ..cases.features import with_reasons
from ..legend import method_name, swatches
from ..model import BasinModel

if TYPE_CHECKING:  # the reports of applying a model use parts of this, and need no scikit-learn
    from ..training import ForestTraining

MAX_RANKED = 24
MAX_CORRELATED = 10


def training_report(training: "ForestTraining") -> Report:
    report = evaluation_report(tr("Random forest of water quality"), training.evaluation)
    report.numbers(*score_cards(training.model))
    add_accuracy(report, training)
    add_features(report, training)
    add_disagreements(report, training)
    add_notes(report, *training.tables, left_out=training.left_out)
    return report


def score_cards(model: BasinModel) -> list[tuple[str, str, str]]:
    scores = model.scores
    baseline = tr("commonest class: {share:.0%}", share=scores["majority"])
    return [
        (tr("Held-out accuracy"), f"{scores['accuracy']:.0%}", baseline),
        score_card(model.evaluation),
    ]


def add_accuracy(report: Report, training: "ForestTraining") -> None:
    model, validated = training.model, training.validated
    method = tr(
        "Each block of stations in turn was held out, and the whole method was run on the rest. "
        "Stations of one basin stayed together. The forest's out-of-bag score, which holds out "
        "single stations and so flatters, is {oob:.0%}.",
        oob=model.scores["oob"],
    )
    report.section(tr("How far to trust it"), method)
    rivals = {}
    if training.rival:
        rivals[method_name(not model.published)] = training.rival.confusion.kappa
    score_table(report, training.evaluation, rivals)
    names = [each.short for each in model.classes]
    caption = tr("Held-out stations by class, and the share of each class that was found.")
    colours = [each.colour for each in model.classes]
    recalls = BarColumn(validated.confusion.recalls, ".0%", colours, tr("Found"), reach=1)
    matrix = confusion_matrix(validated.confusion.counts, names)
    report.figure(caption, matrix, Bars(names, recalls))


def add_features(report: Report, training: "ForestTraining") -> None:
    fit, offered = training.validated.fit, training.offered
    labels = [training.labels[name] for name in offered]
    ranking = np.argsort(-fit.importance, kind="stable")
    kept = np.isin(ranking, fit.columns)
    report.section(
        tr("What the classes go with"),
        tr(
            "The forest uses {kept} of {offered} features. The most important are: {names}. "
            "They go with water quality here, which does not prove that they cause it.",
            kept=len(fit.columns),
            offered=len(offered),
            names=joined(labels[column] for column in ranking[kept][:4]),
        ),
    )
    add_pareto(report, [labels[k] for k in ranking], fit.importance[ranking], kept)
    if len(offered) == 1:
        return
    if fit.elimination:
        _add_elimination(report, fit.elimination)
    leading = ranking[:MAX_CORRELATED]
    caption = tr("Spearman correlations between the leading features.")
    if fit.redundant:
        pruned = tr(
            "Dropped for repeating a more important feature: {names}.",
            names=joined(labels[column] for column in fit.redundant),
        )
        caption = sentences(caption, pruned)
    correlations = training.values[offered].iloc[:, leading].corr("spearman").to_numpy()
    numbers = [f"({place + 1})" for place in range(len(leading))]
    names = [f"{labels[k]} {number}" for k, number in zip(leading, numbers, strict=True)]
    report.figure(caption, correlation_matrix(correlations, names, numbers))


def _add_elimination(report: Report, curve: dict[int, float]) -> None:
    caption = tr(
        "The out-of-bag score as the weakest features are dropped. The dot is the chosen set."
    )
    peak = max(curve, key=curve.__getitem__)
    with report.chart(caption, height=2.4) as figure:
        axes = figure.subplots()
        axes.plot(list(curve), list(curve.values()), "o-", color=INK, markersize=3.5)
        axes.plot(peak, curve[peak], "o", color=RED, ms=9)
        axes.set(xlabel=tr("Number of features"), ylabel=tr("Out-of-bag score"))
        axes.locator_params(axis="x", integer=True)
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.invert_xaxis()
        axes.grid(axis="y")


def add_pareto(report: Report, names: list[str], shares: np.ndarray, kept: np.ndarray) -> None:
    names, shares, kept = names[:MAX_RANKED], shares[:MAX_RANKED], kept[:MAX_RANKED]
    caption = tr("Pareto chart of the leading features' importance.")
    if not kept.all():
        caption = sentences(caption, tr("Grey features were dropped."))
    own = BarColumn(shares, ".1%", np.where(kept, SKY, UNKNOWN), tr("Importance"))
    total = BarColumn(shares.cumsum(), ".0%", BLUE, tr("Running total"), reach=1)
    report.figure(caption, Bars(names, own, total))


def add_disagreements(report: Report, training: "ForestTraining") -> None:
    checked, classes = training.validation, training.model.classes
    short = {each.value: each.short for each in classes}
    table = pd.DataFrame({tr("Station"): checked["station"]})
    if "basin_id" in checked:
        table[tr("Sub-basin")] = checked["basin_id"].astype(str)
    table[tr("Observed")] = checked["observed"].map(short)
    table[tr("Predicted when held out")] = checked["predicted"].map(short)
    table[tr("Confidence")] = checked["confidence"]
    differs = checked["correct"] == 0
    report.section(tr("Stations that disagree with their basin"))
    if not differs.any():
        report.text(tr("Every station has the class that its basin suggests."))
        return
    report.text(
        tr(
            "At {count:,} of {stations:,} stations the water is not what the basin's features "
            "suggest. Where it is worse, look for an outfall, inflow from outside the area or "
            "backflow from a lake.",
            count=differs.sum(),
            stations=len(differs),
        )
    )
    table = table[differs].sort_values(tr("Confidence"), ascending=False, kind="stable")
    caption = tr("The most confident disagreements come first.")
    report.table(table, caption, {tr("Confidence"): ".0%"}, swatches(classes), max_rows=30)


def add_notes(report: Report, *tables: Table, left_out: dict[str, str] | None = None) -> None:
    """The columns that are not features, and what was noted of the basins and stations."""
    lines = [line for table in tables for line in table.notes.lines]
    if left_out:
        lines.append(tr("Not used as features: {columns}.", columns=with_reasons(left_out)))
    if lines:
        report.section(tr("Notes on the basins and stations"))
        report.items(dict.fromkeys(lines))
