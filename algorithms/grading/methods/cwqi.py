"""The city water quality index (CWQI) of 环办监测〔2017〕51号, and the rankings by it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...i18n import tr
from ...standards.limits import COUNTED
from ...standards.scale import GOOD
from ...standards.single_factor import limit_of
from ..periods import Span
from .change import pair_stations
from .means import Means, arrays

MIN_OXYGEN = 0.01  # mg/L: none at all would give an infinite index


@dataclass(frozen=True)
class Ranks:
    """`table` has group, cwqi, rank, change, chg_rank, n_used, n_rivers, n_lakes and n_pairs."""

    table: pd.DataFrame
    terms: pd.DataFrame  # each indicator's part of the index, by group
    undetected: list[str]  # the indicators whose terms count a coarse detection limit

    @property
    def keys(self) -> list[str]:
        return list(self.terms)

    @property
    def is_official(self) -> bool:
        return len(self.keys) == len(COUNTED)


def index_terms(values: pd.DataFrame, lake: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Each indicator's term for each group. The index is their sum.

    Rivers and lakes are each averaged first, and their terms are weighted by their stations.
    """
    grouped = values.groupby([groups, lake])
    means = grouped.mean()
    is_lake = means.index.get_level_values(1).to_numpy(bool)
    columns = {}
    for key, mean in arrays(means).items():
        if key == "ph":
            columns[key] = np.where(mean <= 7, 7 - mean, (mean - 7) / 2)
        elif key == "do":
            columns[key] = limit_of(key, GOOD) / np.maximum(mean, MIN_OXYGEN)
        else:
            columns[key] = mean / limit_of(key, GOOD, is_lake)
    terms = pd.DataFrame(columns, means.index)
    weights = terms.notna().mul(grouped.size(), axis=0)
    return (terms * weights).groupby(level=0).sum() / weights.groupby(level=0).sum()


def rank_groups(means: Means, labels: pd.Series, span: Span, base: Span) -> Ranks:
    """`labels` gives each station's group."""
    labels = labels[labels != tr("No group")]
    everywhere = means.attributes["station"].astype(object).map(labels).to_numpy()
    rows = means.rows_of(span)
    rows = rows[pd.notna(everywhere[rows])]
    groups, lake = everywhere[rows], means.attributes["lake"].to_numpy()[rows]
    values = means.values.iloc[rows][[key for key in COUNTED if key in means.values]]
    terms = index_terms(values, lake, groups)
    # A sum of fewer terms is lower. So all groups are ranked on the indicators that most of them
    # have, and one that lacks any of those gets no rank.
    terms = terms.loc[:, terms.notna().mean() > 0.5]
    table = pd.DataFrame({"cwqi": terms.sum(axis=1, min_count=1).round(4)})
    complete = terms.notna().all(axis=1)
    table["rank"] = _rank(table["cwqi"].where(complete))

    pairs = pair_stations(means, {span: base})
    paired = everywhere[pairs.rows]
    paired_lake = pairs.after.attributes["lake"].to_numpy()
    after, before = (
        index_terms(side.values[list(terms)], paired_lake, paired).sum(axis=1, min_count=1)
        for side in (pairs.after, pairs.before)
    )
    sizes = pd.Series(groups).value_counts()
    n_pairs = pd.Series(paired).value_counts().reindex(table.index, fill_value=0)
    change = (100 * (after / before.where(before > 0) - 1)).round(2).reindex(table.index)
    table["change"] = change.where(2 * n_pairs >= sizes[table.index])
    # Where all water was and is in class II or better, and meets its targets, change is not ranked.
    clean = means.grades <= 2
    if "compliant" in means.results:
        clean &= means.results["compliant"].fillna(True).to_numpy(bool)
    both = np.concatenate([rows, pairs.earlier_rows])
    exempt = pd.Series(clean[both]).groupby(everywhere[both]).all()
    table["chg_rank"] = _rank(table["change"].where(complete & ~exempt[table.index]))
    table["n_used"] = terms.notna().sum(axis=1).astype(int)
    table["n_rivers"] = pd.Series(~lake).groupby(groups).sum()
    table["n_lakes"] = pd.Series(lake).groupby(groups).sum()
    table["n_pairs"] = n_pairs
    table = table.sort_values(["rank", "cwqi"], kind="stable")
    floors = means.floors.iloc[rows]
    undetected = [key for key in floors if key in terms and (floors[key] < values[key]).any()]
    return Ranks(table.rename_axis("group").reset_index(), terms.loc[table.index], undetected)


def _rank(values: pd.Series) -> pd.Series:
    """The lowest is first, and equal values share a rank."""
    return values.rank(method="min").astype("Int32")
