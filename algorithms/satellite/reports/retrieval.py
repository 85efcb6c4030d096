"""The report of a trained retrieval model."""

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK
from ...i18n import listing, mark, sentences, tr
from ...learning.report import score_card, score_table
from ...reports import charts
from ...reports.page import Report, show
from ...tables.reports.reading import add_reading
from ..methods.spectra import GLINT_BAND, removes_glint
from ..retrieval import RetrievalTraining
from .scope import BANDS_ALONE, scope_sentences

RIVALS = {"bands": BANDS_ALONE, "log_linear": mark("Log-linear fit"), "trees": mark("Extra trees")}


def retrieval_report(training: RetrievalTraining) -> Report:
    model, matchups = training.model, training.matchups
    title = tr("Retrieval of {target}", target=model.title)
    report = Report(title, model.verdict, training.evaluation.is_doubtful)
    errors = np.log(training.predicted / matchups.targets)
    dates = listing(model.campaign) or tr(
        "on {count} {count:date|dates}", count=len(np.unique(matchups.dates))
    )
    where = tr("at held-out stations") if model.campaign else tr("on held-out dates")
    report.numbers(
        score_card(training.evaluation),
        (tr("Typical error"), f"{np.expm1(np.median(abs(errors))):.0%}", where),
        (
            tr("Within a factor of 2"),
            f"{np.mean(abs(errors) < np.log(2)):.0%}",
            tr("of the samples"),
        ),
        (tr("Samples"), f"{len(errors):,}", dates),
    )
    report.section(tr("Beside other models"))
    rivals = {tr(RIVALS[key]): score for key, score in training.rivals.items()}
    score_table(report, training.evaluation, rivals)
    _held_out(report, training)
    facts = [
        tr(
            "An ELM ensemble reads the logarithms and ratios of: {bands}.",
            bands=listing([v.label for v in model.variables if v.name != GLINT_BAND], 12),
        ),
        scope_sentences(model),
        tr(
            "It learned from values of {low} to {high}. Maps hide water whose bands or band ratios "
            "lie well outside those of its samples.",
            low=show(model.target.low),
            high=show(model.target.high),
        ),
    ]
    if removes_glint(model.names):
        facts.insert(1, tr("The short-wave infrared is first subtracted, to remove glint."))
    report.section(tr("The model"), sentences(*facts))
    add_reading(report, matchups.table)
    return report


def _held_out(report: Report, training: RetrievalTraining) -> None:
    observed, predicted = training.matchups.targets, training.predicted
    if is_campaign := bool(training.model.campaign):
        report.section(tr("Held-out stations"))
        caption = tr(
            "Each sample, as predicted by a model that had not seen its block of stations. The "
            "dashed lines are a factor of 2 off."
        )
    else:
        report.section(tr("Held-out dates"))
        caption = tr(
            "Each sample, as predicted by a model that had not seen its date. The dashed lines are "
            "a factor of 2 off. A date that is off as a whole points to its haze or glint."
        )
    groups = training.folds if is_campaign else pd.DatetimeIndex(training.matchups.dates)
    with report.chart(caption, height=3.8) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[1, 1.3])
        ends = np.array([min(*observed, *predicted) / 1.2, max(*observed, *predicted) * 1.2])
        dots = {"color": BLUE, "alpha": 0.55, "ms": 4, "mew": 0, "rasterized": len(observed) > 3000}
        left.loglog(observed, predicted, "o", **dots)
        right.semilogy(groups, predicted / observed, "o", **dots)
        for factor, style, colour in ((1, "-", INK), (2, "--", GREY), (0.5, "--", GREY)):
            left.plot(ends, factor * ends, style, color=colour, lw=0.8)
            right.axhline(factor, ls=style, color=colour, lw=0.8)
        left.set(xlim=ends, ylim=ends, xlabel=tr("Observed"), ylabel=tr("Predicted"))
        left.set(title=training.model.title, aspect="equal")
        right.set(ylabel=tr("Predicted ÷ observed"))
        for axis in (left.xaxis, left.yaxis, right.yaxis):
            charts.plain_log_labels(axis)
            low, high = axis.get_view_interval()
            if high / low < 300:
                axis.get_major_locator().set_params(subs=(1, 2, 5))
        if is_campaign:
            right.set(xlabel=tr("Block of stations"))
            right.xaxis.get_major_locator().set_params(integer=True)
        else:
            charts.date_labels(right.xaxis)
