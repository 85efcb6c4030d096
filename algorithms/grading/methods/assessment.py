"""Everything that the national method says of a set of concentrations, as columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...i18n import tr
from ...standards.limits import COUNTED, INDICATORS
from ...standards.scale import GOOD, GRADES, WORSE_THAN_V, grade_name
from ...standards.single_factor import indicator_class, worst_class
from .detection import undetected
from .pollutants import main_pollutants
from .trophic import FORMULAS, trophic_index, trophic_state


def class_field(key: str) -> str:
    """The column of one indicator's class. It fits a shapefile's ten characters."""
    return "g_coliform" if key == "fecal_coliform" else f"g_{key}"


def as_grades(classes: np.ndarray) -> Any:
    """Classes as a column of whole numbers, missing in place of 0."""
    return pd.arrays.IntegerArray(classes.astype(np.int32), classes == 0)


def as_names(classes: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(classes - 1, [*map(grade_name, GRADES)])


def coverage(values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """How many of these indicators each row has, and whether it lacks any."""
    used = np.add.reduce([~np.isnan(column) for column in values.values()], dtype=np.int32)
    return {"n_used": used, "partial": used < len(values)}


def assess(
    values: Mapping[str, np.ndarray],
    lake: np.ndarray,
    target: np.ndarray | None = None,
    statistics: Mapping[str, np.ndarray] | None = None,
    floors: Mapping[str, np.ndarray] | None = None,
) -> pd.DataFrame:
    """The grade of each row, its main pollutants, its trophic state and its compliance.

    `values` are by indicator, in standard units. `target` is a class for each row, 0 for none.
    The trophic index takes `statistics` in place of `values`, if they are given. `floors` mark the
    classes that rest on a detection limit.
    """
    classes = {key: indicator_class(key, values[key], lake) for key in INDICATORS if key in values}
    if "tn" in classes:
        classes["tn"] *= lake  # the standard has no limit for rivers
    grades, statistics = worst_class(classes), statistics or values
    has_index = FORMULAS.keys() <= statistics.keys()
    index = trophic_index(statistics) if has_index else np.full(len(lake), np.nan)
    columns = {
        "grade": as_grades(grades),
        "grade_name": as_names(grades),
        "pollutants": main_pollutants(values, classes, lake, np.full(len(lake), GOOD)),
        "tli": index,
    }
    if has_index:
        columns["trophic"] = trophic_state(index)
    columns |= coverage({key: values[key] for key in COUNTED if key in values})
    if floors:
        columns["undetected"] = undetected(classes, floors, lake)
    if target is not None:
        columns["target"] = as_grades(target)
        columns["compliant"] = pd.arrays.BooleanArray(
            grades <= target, (grades == 0) | (target == 0)
        )
        columns["exceeded"] = main_pollutants(values, classes, lake, target, len(COUNTED))
    if "tp" in values:
        columns["limits"] = pd.Categorical.from_codes(lake.astype(int), [tr("river"), tr("lake")])
    columns |= {class_field(key): as_grades(column) for key, column in classes.items()}
    return pd.DataFrame(columns, copy=False)


def class_counts(grades: pd.Series | np.ndarray) -> np.ndarray:
    """How many rows there are of each of the six classes."""
    whole = pd.Series(grades).to_numpy(int, na_value=0)
    return np.bincount(whole, minlength=WORSE_THAN_V + 1)[1:]
