"""The report of a trained ELM ensemble."""

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK, RED, SKY
from ...i18n import mark, sentences, tr
from ...learning.metrics import confusion
from ...learning.report import evaluation_report, score_card, score_table
from ...reports import charts
from ...reports.page import Report
from ...reports.panels import confusion_matrix
from ...tables.reports.reading import add_reading
from ..maps.pollution import POLLUTED_ABOVE
from ..sensors.catalog import BANDS
from ..training import ElmTraining
from .panels import band_labels
from .scope import BANDS_ALONE, scope_sentences

RIVALS = {
    "bands": BANDS_ALONE,
    "recommended": mark("ELM ensemble, recommended"),
    "published": mark("ELM ensemble, as published"),
    "single": mark("One ELM"),
    "svm": mark("SVM"),
}


def training_report(training: ElmTraining) -> Report:
    pixels, evaluation = training.pixels, training.evaluation
    report = evaluation_report(tr("ELM ensemble for polluted water"), evaluation)
    counts, days = confusion(pixels.targets, training.predicted), _station_days(training)
    right = int((days.observed == (days.percent > POLLUTED_ABOVE)).sum())
    report.numbers(
        score_card(evaluation),
        (tr("Polluted pixels found"), f"{counts.recalls[1]:.0%}", tr("of the polluted ones")),
        (tr("False alarms"), f"{1 - counts.recalls[0]:.0%}", tr("of the normal pixels")),
        (tr("Station days right"), f"{right} / {len(days)}", tr("by the 60% rule")),
    )
    _comparison(report, training)
    report.section(tr("Held-out dates"))
    caption = tr(
        "Left: all pixels. Right: the share of each station's pixels that was called polluted, on "
        "a date that the model had not seen. Above the line the day's verdict is polluted."
    )
    with report.chart(caption, 6.4) as figure:
        axes = figure.subplots()
        for value, colour, marker, label in (
            (0, BLUE, "o", tr("Normal at the station")),
            (1, RED, "^", tr("Polluted at the station")),
        ):
            some = days[days.observed == value]
            axes.plot(some.date, some.percent, marker, color=colour, alpha=0.6, label=label)
        axes.axhline(POLLUTED_ABOVE, color=INK, lw=0.8, ls="--")
        axes.set(ylabel=tr("Pixels called polluted (%)"), ylim=(-4, 104))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        charts.date_labels(axes.xaxis)
    report.to_the_left(confusion_matrix(counts.counts, [tr("Normal"), tr("Polluted")]))
    _model(report, training)
    add_reading(report, pixels.table)
    return report


def _station_days(training: ElmTraining) -> pd.DataFrame:
    """Each station's day: its date, its label, and the per cent of its pixels called polluted.

    Without stations, the pixels of a date that share a label stand for one window.
    """
    pixels = training.pixels
    rows = {"date": pixels.dates, "observed": pixels.targets, "percent": 100 * training.predicted}
    frame = pd.DataFrame(rows).assign(station=0 if pixels.stations is None else pixels.stations)
    return frame.groupby(["date", "station", "observed"], as_index=False).percent.mean()


def _comparison(report: Report, training: ElmTraining) -> None:
    report.section(
        tr("Beside other models"),
        tr(
            "Balanced accuracy is the mean of the shares of polluted and of normal pixels that "
            "were recognised."
        ),
    )
    scores = training.rivals
    rivals = {tr(name): scores[key] for key, name in RIVALS.items() if key in scores}
    score_table(report, training.evaluation, rivals)
    if scores:
        report.text(
            tr(
                "In four random folds of pixels, as in the literature, this model scores "
                "{score:.2f}. That flatters: pixels of one window are near copies, and fall on "
                "both sides of the split.",
                score=scores["pixel_folds"],
            )
        )


def _model(report: Report, training: ElmTraining) -> None:
    pixels, estimator = training.pixels, training.estimator
    facts = [
        tr(
            "It learned from {count:,} pixels on {dates} {dates:date|dates}, {share:.0%} of them "
            "polluted, and was tested in {folds} folds of whole dates.",
            count=len(pixels.targets),
            dates=len(np.unique(pixels.dates)),
            share=pixels.targets.mean(),
            folds=training.folds.max(),
        ),
        tr(
            "The best {kept} of {members} ELMs vote, each with {hidden} hidden units and a ridge "
            "of {ridge:g}.",
            kept=len(estimator.kept_),
            members=estimator.n_members,
            hidden=estimator.n_hidden_,
            ridge=estimator.ridge_,
        ),
        scope_sentences(training.model),
    ]
    report.section(tr("The model"), sentences(*facts))
    bands = [name for name in BANDS if name in pixels.values]
    caption = tr("The members' accuracies, with those that vote in dark blue.")
    if bands:
        spectra = tr(
            "The spectra of the two classes: the median and the middle half of the pixels."
        )
        caption = sentences(caption, spectra)
    with report.chart(caption, height=2.8) as figure:
        members, *spectrum = figure.subplots(1, 1 + bool(bands), squeeze=False)[0]
        numbers = np.arange(estimator.n_members)
        colours = np.where(np.isin(numbers, estimator.kept_), BLUE, SKY)
        members.scatter(numbers + 1, estimator.accuracies_, c=colours, edgecolors=GREY, lw=0.3)
        members.set(xlabel=tr("Member"), ylabel=tr("Accuracy"))
        members.xaxis.get_major_locator().set_params(integer=True)
        for axes in spectrum:
            names = band_labels(bands)
            for value, colour, label in ((0, BLUE, tr("Normal")), (1, RED, tr("Polluted"))):
                values = pixels.values.loc[pixels.targets == value, bands]
                low, middle, high = np.percentile(values, [25, 50, 75], axis=0)
                axes.fill_between(names, low, high, color=colour, alpha=0.15, lw=0)
                axes.plot(names, middle, "o-", color=colour, label=label)
            axes.set(ylabel=tr("Reflectance"))
            axes.legend()
