"""A model's held-out record in words, for both the training report and the bulletin."""

import math

import pandas as pd

from ...i18n import listing, sentences, tr
from ...reports.page import Report, show
from ..model import BloomModel
from ..series.event import RISKS


def _score(model: BloomModel, name: str, spec: str) -> str:
    return show(model.scores.get(name), spec)


def _share(model: BloomModel, name: str) -> str:
    """A small share is not shown as none."""
    return _score(model, name, ".1%" if 0 < model.scores.get(name, 0) < 0.01 else ".0%")


def warning_record(model: BloomModel) -> str:
    if math.isnan(model.scores.get("precision", math.nan)):
        return ""
    return tr("In testing, {share} of the warnings came true.", share=_share(model, "precision"))


def level_record(model: BloomModel) -> str:
    """How often a bloom followed each level of risk."""
    caught = tr(
        "The warnings caught {recall} of the blooms, with false alarms in {false_alarms} of "
        "bloom-free cases.",
        recall=_share(model, "recall"),
        false_alarms=_share(model, "false_alarms"),
    )
    if "cases_at_0" not in model.scores:
        return sentences(
            caught, tr("Train the model again to learn how often each level came true.")
        )
    levels = [
        tr(
            "{level} {share} of {count}",
            level=tr(name),
            share=_share(model, f"came_true_at_{risk}"),
            count=_score(model, f"cases_at_{risk}", ",.0f"),
        )
        for risk, (name, _) in enumerate(RISKS)
    ]
    followed = tr(
        "How often a bloom followed each level in testing: {levels}.", levels=listing(levels[::-1])
    )
    return sentences(followed, caught)


def probability_record(model: BloomModel) -> str:
    if math.isnan(model.scores.get("brier_skill", math.nan)):
        return ""
    text = tr(
        "Its Brier skill over each station's own calendar is {skill} (95% interval {low} to "
        "{high}), where 0 is no gain and 1 is perfect.",
        skill=_score(model, "brier_skill", ".2f"),
        low=_score(model, "brier_skill_low", ".2f"),
        high=_score(model, "brier_skill_high", ".2f"),
    )
    if "coverage" not in model.scores:
        return text
    held = tr("The 80% range held {share} of the outcomes.", share=_share(model, "coverage"))
    return sentences(text, held)


def add_risk_levels(report: Report, model: BloomModel) -> None:
    """A table of the risk levels, and one of the thresholds if there are several."""
    scores, event = model.scores, model.event
    levels = [
        [tr(name), int(scores[f"cases_at_{risk}"]), scores[f"came_true_at_{risk}"]]
        for risk, (name, _) in enumerate(RISKS)
    ]
    bloomed = tr("Share that bloomed")
    report.table(
        pd.DataFrame(levels[::-1], columns=[tr("Risk"), tr("Cases"), bloomed]),
        formats={bloomed: ".0%"},
        colours={tr(name): colour for name, colour in RISKS},
    )
    if event.other_thresholds:
        titles = {
            "recall": tr("Blooms caught"),
            "false_alarms": tr("False alarms"),
            "precision": tr("Warnings that came true"),
        }
        rows = [
            [event.stated(threshold), *(scores[name + suffix] for name in titles)]
            for threshold, suffix in sorted(zip(event.thresholds, event.suffixes, strict=True))
        ]
        table = pd.DataFrame(rows, columns=[tr("Threshold"), *titles.values()])
        report.table(table, formats=dict.fromkeys(titles.values(), ".0%"))
