"""The chance that a basin's concentration breaks its GB 3838 limit."""

import numpy as np

from ....standards.limits import INDICATORS, PH_RANGE
from ....standards.single_factor import indicator_class, limit_of
from ....tables.values.variables import Basis, Variable
from ..cases.measurements import LogScale
from .intervals import chance_above


def has_limit(variable: Variable) -> bool:
    """A limit can be applied only to values whose unit is known."""
    return variable.key in INDICATORS and variable.basis is not Basis.IMPLAUSIBLE


def exceeds(key: str, grade: int, lakes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return indicator_class(key, values, lakes) > grade


def chance_of_exceeding(
    key: str, grade: int, lakes: np.ndarray, scale: LogScale, scores: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """`scores` are the estimates and `errors` the held-out errors, both on the `scale`."""

    def above(limit: np.ndarray | float) -> np.ndarray:
        return chance_above(scale.transform(np.asarray(limit, float)) - scores, errors)

    if key == "ph":
        return np.asarray(1 - above(PH_RANGE[0]) + above(PH_RANGE[1]))
    chance = above(limit_of(key, grade, lakes))
    return 1 - chance if key == "do" else chance
