"""Classes that rest on half a detection limit.

A result below the limit counts as half of it (环办监测函〔2020〕82号). If the laboratory's
method is coarse, that half lies beyond class I, and lowers a class although nothing was found.
An indicator's *floors* are its values with such results at zero.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...standards.limits import COUNTED, INDICATORS
from ...standards.single_factor import indicator_class, worst_class
from ...tables.values.cells import Flag
from ...tables.values.variables import Variable


def floors_of(variables: Iterable[Variable], lake: np.ndarray) -> dict[str, np.ndarray]:
    """For those indicators that have such results."""
    floors = {}
    for variable in variables:
        if variable.key in COUNTED and variable.key not in ("ph", "do"):
            coarse = variable.flags == Flag.BELOW
            coarse[coarse] = (
                indicator_class(variable.key, variable.values[coarse], lake[coarse]) > 1
            )
            if coarse.any():
                unseen = coarse | (variable.flags == Flag.NOT_DETECTED)
                floors[variable.key] = np.where(unseen, 0, variable.values)
    return floors


def undetected(
    classes: Mapping[str, np.ndarray], floors: Mapping[str, np.ndarray], lake: np.ndarray
) -> pd.Categorical:
    """The indicator whose detection limit sets each row's class, or missing."""
    grades = worst_class(classes)
    lowest = {key: indicator_class(key, values, lake) for key, values in floors.items()}
    is_lowered = worst_class({**classes, **lowest}) < grades
    deciding = [is_lowered & (classes[key] == grades) for key in floors]
    codes = np.select(deciding, list(range(len(floors))), -1)
    return pd.Categorical.from_codes(codes, [INDICATORS[key].name for key in floors])


def describe_undetected(results: pd.DataFrame, rows: str) -> list[str]:
    """A sentence, if any result of `assess` has such a class. `rows` says what they are."""
    names = results["undetected"].dropna() if "undetected" in results else ()
    if len(names) == 0:
        return []
    message = tr(
        "Half the detection limit of {indicators} sets the class of {count:,} of the {total:,} "
        "{rows}. {count:Its|Their} true class may be better.",
        indicators=listing(dict.fromkeys(names)),
        count=len(names),
        total=results["grade"].count(),
        rows=rows,
    )
    return [message]
