"""Columns that give the outcome away: the target restated, or its values from later periods."""

from functools import cache

import numpy as np
import pandas as pd

from ...i18n import listing, tr
from ...tables.table import Table
from ...tables.values.variables import Variable
from .cases import shifted
from .records import PeriodRecords

# Rank agreement, from 0 to 1. Two instruments for one quantity reach about 0.8.
RESTATED = 0.95
# No measurement foretells algae this well, so the bar is lower for later periods.
FORETOLD, SUSPECT = 0.9, 0.8
PAIRS = 20_000
# Most columns are seen to be far from those bars after this many pairs that differ.
FEW_PAIRS, FAR_BELOW = 500, 0.6
MIN_ROWS, MIN_UNUSUAL = 12, 4  # with fewer, a perfect agreement can be chance


def without_leaks(
    table: Table,
    records: PeriodRecords,
    predictors: list[Variable],
    target: str,
    lead: int,
    named: bool,
) -> list[Variable]:
    """This reads the whole record, since it can only take from a model, and never add to it."""
    present, later = _references(records, target, lead)
    restated, foretold, suspect = [], [], []
    for variable in predictors:
        column = records.samples[variable.key].to_numpy(float)
        now, ahead = (max(_agreement(column, each) for each in part) for part in (present, later))
        if ahead > now and ahead >= (RESTATED if named else FORETOLD):
            foretold.append(variable.header)
        elif now >= RESTATED and not (named and lead):
            restated.append(variable.header)
        elif ahead > now and ahead >= SUSPECT:
            suspect.append(variable.header)
    if restated:
        tell = table.warn if named else table.note
        tell(tr("Left out for restating the target: {names}.", names=listing(restated, 30)))
    if foretold:
        table.warn(
            tr(
                "Left out for holding later values of the target, which nobody knows when a "
                "warning is issued: {names}.",
                names=listing(foretold, 30),
            )
        )
    if suspect:
        table.warn(
            tr(
                "These columns follow later values of the target unusually closely: {names}. If "
                "they were not known on their row's date, the scores are too good: remove them.",
                names=listing(suspect, 30),
            )
        )
    return [variable for variable in predictors if variable.header not in restated + foretold]


def _references(
    records: PeriodRecords, target: str, lead: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each sample, the usual summaries of the target: of its own period, and of later ones."""
    own, where = records.samples[target], records.visits.loc[records.samples.index]
    stations = pd.factorize(where["station"])[0]
    by_period = own.groupby([stations, where["period"]])
    rows = by_period.ngroup().to_numpy()
    present = [own, own.groupby(where["period"]).transform("mean")]
    later = [
        own.groupby(stations).shift(-1),
        own.groupby([stations, where["time"].dt.year]).transform("mean"),
    ]
    for summary in by_period.mean(), by_period.max():
        ahead = [shifted(summary, k) for k in {1, 2, 3, max(lead, 1)}]
        present.append(summary.to_numpy()[rows])
        later += [each[rows] for each in (*ahead, summary.groupby(level=0).shift(-1).to_numpy())]
    return [np.asarray(each, float) for each in present], [np.asarray(x, float) for x in later]


def _agreement(column: np.ndarray, reference: np.ndarray) -> float:
    """Somers' D, without its sign, on a fixed sample of the pairs of rows.

    It is 1 for any column that only rises or only falls with the reference, such as a flag, a
    class or a logarithm, and a few wrong cells hardly change it.
    """
    known = np.isfinite(column) & np.isfinite(reference)
    column, reference = column[known], reference[known]
    if len(column) < MIN_ROWS or (column != np.median(column)).sum() < MIN_UNUSUAL:
        return 0
    for count in 2 * FEW_PAIRS, PAIRS:
        one, other = (_draws()[:, :count] * len(column)).astype(int)
        order = np.sign(column[one] - column[other])
        agreeing = (order * np.sign(reference[one] - reference[other])).sum()
        differing = np.count_nonzero(order)
        agreement = abs(agreeing) / max(differing, 1)
        if differing >= FEW_PAIRS and agreement < FAR_BELOW:
            break
    return float(agreement)


@cache
def _draws() -> np.ndarray:
    """The two rows of each pair, as shares of the number of rows."""
    return np.random.default_rng(0).random((2, PAIRS))
