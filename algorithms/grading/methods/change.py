"""Change between two periods, on the same stations and the same indicators (环办〔2011〕22号).

Every change is the later value minus the earlier, so a positive one is for the worse.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...standards.limits import COUNTED
from ...standards.scale import GOOD, WORSE_THAN_V
from ...standards.single_factor import indicator_class, limit_of
from ..periods import Span
from .assessment import as_grades
from .means import Means
from .status import COUNTS, MIN_FOR_SHARES, group_status


@dataclass(frozen=True)
class Pairs:
    """The stations that have a class in both periods. All parts share their rows."""

    rows: np.ndarray  # of the later period, in the means that were paired
    earlier_rows: np.ndarray
    after: Means  # without the indicators that either period lacks
    before: Means
    comparable: np.ndarray  # false where such an indicator sets the class


def pair_stations(means: Means, earlier: Mapping[Span, Span]) -> Pairs:
    """`earlier` gives the period that each later one is compared with."""
    positions = {span: position for position, span in enumerate(means.spans)}
    wanted = np.array([positions.get(earlier.get(span), -1) for span in means.spans])  # type: ignore[arg-type]
    graded = means.attributes[["station", "span"]][means.grades > 0].reset_index()
    found = graded.assign(span=wanted[graded["span"]]).merge(graded, on=["station", "span"])
    rows, earlier_rows = found["index_x"].to_numpy(), found["index_y"].to_numpy()
    measured = means.values.notna().to_numpy()
    shared = measured[rows] & measured[earlier_rows]
    after, before = means.take(rows, shared), means.take(earlier_rows, shared)
    same = np.ones(len(rows), bool)
    if (measured[rows] != measured[earlier_rows]).any():
        same = (after.grades == means.grades[rows]) & (before.grades == means.grades[earlier_rows])
    return Pairs(rows, earlier_rows, after, before, same)


def change_by_shares(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """-2 (markedly better) to 2, from rows of the same stations' counts by class.

    The share in classes I to III less the share worse than V must move by over 10 percentage
    points for a change, and by over 20 for a marked one.
    """
    moved = after - before
    loss, total = moved[:, WORSE_THAN_V - 1] - moved[:, :GOOD].sum(1), after.sum(1)
    return np.asarray(
        np.sign(loss) * np.add(10 * abs(loss) > total, 5 * abs(loss) > total, dtype=int)
    )


def group_change(pairs: Pairs, members: pd.DataFrame) -> pd.DataFrame:
    """A row for each group of which at least half of the stations are comparable.

    It has `pairs`; `status`, `grade`, `good` and `worst`, each with `_before` and `_after`; and
    `by_status`, `by_shares` and their joint `verdict`, which is missing where they conflict.
    """
    positions = pd.Series(np.flatnonzero(pairs.comparable), pairs.rows[pairs.comparable])
    paired = members.assign(row=members["row"].map(positions))
    enough = paired["row"].notna().groupby(paired["cell"]).transform("mean") >= 0.5
    paired = paired[enough].dropna(subset="row").astype({"row": int})
    if paired.empty:
        return pd.DataFrame()
    before, after = group_status(pairs.before, paired), group_status(pairs.after, paired)
    shown = ["status", "grade", "good", "worst"]
    table = before[shown].join(after[shown], lsuffix="_before", rsuffix="_after")
    table["pairs"] = after["stations"]
    table["by_status"] = by_status = (after["status"] - before["status"]).clip(-2, 2)
    has_shares = after["grade"].isna() & (after["stations"] >= MIN_FOR_SHARES)
    by_shares = change_by_shares(before[COUNTS].to_numpy(), after[COUNTS].to_numpy())
    table["by_shares"] = pd.Series(by_shares, table.index).where(has_shares)
    # The method ranks neither way above the other, so a change by either counts.
    stronger = by_status.where(~(table["by_shares"].abs() > by_status.abs()), table["by_shares"])
    loss = (after["worst"] - before["worst"] - after["good"] + before["good"]).round(9)
    table["verdict"] = stronger.mask(has_shares & (by_status * loss < 0))
    return table


def station_changes(means: Means, pairs: Pairs) -> pd.DataFrame:
    """A row for each pair: its classes, and the indicator that sets the worse of the two."""
    before, after = means.grades[pairs.earlier_rows], means.grades[pairs.rows]
    keys = [key for key in COUNTED if key in means.values]
    improved = (after < before)[:, None]
    severity = np.where(improved, _severity(pairs.before, keys), _severity(pairs.after, keys))
    whole = _severity(means, keys)[np.where(after < before, pairs.earlier_rows, pairs.rows)]
    deciding = np.where(pairs.comparable[:, None], severity, whole).argmax(axis=1)
    values = means.rounded[keys].to_numpy()
    earlier, later = values[pairs.earlier_rows, deciding], values[pairs.rows, deciding]
    table = pd.DataFrame(
        {
            "station": pairs.after.attributes["station"].astype(object),
            "before": as_grades(before),
            "after": as_grades(after),
            "change": pd.arrays.IntegerArray((after - before).astype(np.int32), ~pairs.comparable),
            "indicator": np.array(keys, object)[deciding],
            "val_before": earlier,
            "val_after": later,
            "val_change": (100 * (later / np.where(earlier > 0, earlier, np.nan) - 1)).round(1),
            "new_worst": pairs.comparable & (after == WORSE_THAN_V) & (before < WORSE_THAN_V),
            "thin": pairs.after.attributes["thin"] | pairs.before.attributes["thin"],
        }
    )
    table.loc[table["indicator"] == "ph", "val_change"] = np.nan  # a logarithm has no percentages
    if "target" in means.attributes:
        target = pairs.after.attributes["target"].to_numpy()
        table["target"] = as_grades(target)
        table["new_fail"] = pairs.comparable & (after > target) & (before <= target)
    return table


def _severity(means: Means, keys: list[str]) -> np.ndarray:
    """Each indicator's class and, as a fraction, how far it is past the limit that it broke."""
    lake, columns = means.attributes["lake"].to_numpy(), []
    for key in keys:
        classes = indicator_class(key, means.rounded[key], lake)
        values = np.nan_to_num(means.rounded[key].to_numpy())
        limits = limit_of(key, np.maximum(classes - 1, 1), lake)
        past = (limits if key == "do" else values) / (values + limits)
        columns.append(np.where(classes > 0, classes + (0 if key == "ph" else 0.99 * past), 0))
    return np.column_stack(columns)
