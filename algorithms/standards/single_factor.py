"""The single-factor rule of 环办〔2011〕22号: water takes the class of its worst indicator.

Values are arrays in the standard's units, NaN where missing. Classes are 1 to 6, and 0 for none.
`lake` is one flag, or one for each value.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .limits import COUNTED, INDICATORS, PH_RANGE
from .scale import WORSE_THAN_V

# A value on a limit stays on it after a change of unit, or storage in single precision.
ON_LIMIT = 1e-7


def indicator_class(key: str, values: ArrayLike, lake: ArrayLike = False) -> np.ndarray:
    """The best class whose limit each value meets."""
    values = np.asarray(values, dtype=float)
    classes = (~np.isnan(values)).astype(np.int8)
    if key == "ph":
        low, high = PH_RANGE
        classes[(values < low * (1 - ON_LIMIT)) | (values > high * (1 + ON_LIMIT))] = WORSE_THAN_V
        return classes
    for grade in range(1, WORSE_THAN_V):
        limit = limit_of(key, grade, lake)
        failed = values < limit * (1 - ON_LIMIT) if key == "do" else values > limit * (1 + ON_LIMIT)
        classes += failed
    return classes


def limit_of(key: str, grade: ArrayLike, lake: ArrayLike = False) -> np.ndarray:
    """An indicator's limit for classes 1 to 5."""
    indicator, position = INDICATORS[key], np.asarray(grade) - 1
    river = np.take(indicator.limits, position)
    if indicator.lake_limits is None:
        return np.asarray(river)
    return np.where(lake, np.take(indicator.lake_limits, position), river)


def worst_class(classes: Mapping[str, np.ndarray]) -> np.ndarray:
    """The grade from the classes of the indicators. TN and faecal coliforms do not count."""
    return np.maximum.reduce([classes[key] for key in COUNTED if key in classes])


def single_factor(values: Mapping[str, ArrayLike], lake: ArrayLike = False) -> np.ndarray:
    """The grade of each sample, from columns of which at least one is in `COUNTED`."""
    return worst_class({k: indicator_class(k, values[k], lake) for k in COUNTED if k in values})
