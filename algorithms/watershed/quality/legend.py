"""The classes that a forest learns, with their names and colours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd

from ...colours import CLEAN_TO_POLLUTED, SERIES, spread
from ...i18n import listing, sentences, tr
from ...learning.evaluation import Evaluation, Skill
from ...standards import scale

MAX_CLASSES = 12
SOURCES = "wq_from"  # names the indicators, so that the forest can refuse them as features


@dataclass(frozen=True)
class WaterClass:
    value: int  # as in the field wq_class
    short: str  # for charts and tables
    name: str  # for legends
    colour: str

    @property
    def tint(self) -> str:
        """For areas, so that stations in the full colour stand out on them."""
        return spread((self.colour, "#ffffff"), 6)[2]


def lettered(names: Mapping[int, str]) -> list[WaterClass]:
    """SOM classes from 1, the cleanest. Letters keep them apart from GB 3838's numerals."""
    colours = spread(CLEAN_TO_POLLUTED, max(2, *names))
    letters = {value: ascii_uppercase[value - 1] for value in sorted(names)}
    return [WaterClass(k, each, names[k] or each, colours[k - 1]) for k, each in letters.items()]


def graded(grades: Sequence[int]) -> list[WaterClass]:
    return [
        WaterClass(grade, scale.grade_name(grade), scale.grade_label(grade), scale.COLOURS[grade])
        for grade in grades
    ]


def as_named(names: Mapping[int, str]) -> list[WaterClass]:
    """The user's own classes, whose order may mean nothing."""
    colours = spread(SERIES, max(len(names), len(SERIES)))
    return [
        WaterClass(value, name, name, colour)
        for (value, name), colour in zip(sorted(names.items()), colours, strict=False)
    ]


def describe(position: int, count: int, medians: Sequence[tuple[str, float, str]]) -> str:
    """One of `count` classes, from 0 for the cleanest, by indicators' names, medians and units."""
    if position == 0:
        standing = tr("cleanest")
    elif position == count - 1:
        standing = tr("most polluted")
    else:
        standing = tr("intermediate")
    figures = []
    for place, (name, median, unit) in enumerate(medians):
        number = np.format_float_positional(median, 2, fractional=False, trim="-")
        shares_unit = place + 1 < len(medians) and len({each[2] for each in medians}) == 1
        figures.append(f"{name} {number} {'' if shares_unit else unit}".strip())
    facts = {"letter": ascii_uppercase[position], "standing": standing}
    if not figures:
        return tr("{letter}, {standing}", **facts)
    return tr("{letter}, {standing}: typically {medians}", medians=listing(figures), **facts)


def swatches(classes: Sequence[WaterClass]) -> dict[str, str]:
    """Colours by name, for a report's tables."""
    return {text: each.colour for each in classes for text in (each.short, each.name)}


def trust_note(accuracy: float, evaluation: Evaluation) -> str:
    """The verdict on a forest in plain words."""
    if not evaluation.groups:  # a model file of format 1
        return evaluation.verdict
    judgement = {
        Skill.BETTER: tr("That is clearly better than simple guesses."),
        Skill.NOT_DISTINGUISHABLE: tr(
            "That is not clearly better than a simple guess, so do not rely on the estimates."
        ),
        Skill.WORSE: tr("That is worse than a simple guess, so do not use the estimates."),
    }[evaluation.skill]
    test = tr(
        "The estimate was right at {accuracy:.0%} of the stations when they were hidden from it "
        "(kappa {kappa}).",
        accuracy=accuracy,
        kappa=evaluation.format(evaluation.score),
    )
    return sentences(test, judgement)


def hatching_note(hatched: pd.Series) -> str:
    """For a map's caption, so that it claims no accuracy for the basins that are guessed."""
    if not hatched.any():
        return ""
    return tr(
        "That score does not hold for the hatched basins, {count:,} of {total:,}.",
        count=hatched.sum(),
        total=len(hatched),
    )


def method_name(published: bool) -> str:
    return tr("As published") if published else tr("Recommended")
