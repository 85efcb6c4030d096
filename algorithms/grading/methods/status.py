"""The status of a river, lake or district from its stations' classes, by 环办〔2011〕22号."""

import numpy as np
import pandas as pd

from ...i18n import listing
from ...standards.limits import COUNTED, INDICATORS
from ...standards.scale import GOOD, GRADES, WORSE_THAN_V
from ...standards.single_factor import single_factor
from .assessment import as_grades, assess, class_field
from .means import Means, average, round_means
from .pollutants import MAX_NAMED

MIN_FOR_SHARES = 5  # stations
COUNTS = [f"n{grade}" for grade in GRADES]


def status_by_shares(counts: np.ndarray) -> np.ndarray:
    """Positions in `STATUSES`, from rows of station counts by class. Whole numbers are exact."""
    total, good, worst = counts.sum(1), counts[:, :GOOD].sum(1), counts[:, WORSE_THAN_V - 1]
    tests = [
        10 * good >= 9 * total,
        4 * good >= 3 * total,
        5 * worst < total,
        5 * worst < 2 * total,
    ]
    return np.select(tests, [0, 1, 2, 3], 4)


def group_status(means: Means, members: pd.DataFrame) -> pd.DataFrame:
    """A row for each group of graded rows of `means`, under the group's number.

    `members` has `row`, the `cell` that numbers its group, and its `lake_name`. The result has
    stations, n1 to n6, good and worst (the shares in classes I to III and worse than V), status (a
    position in `STATUSES`) and grade (where the status rests on means).
    """
    return _Groups(means, members).status()


def group_verdicts(means: Means, members: pd.DataFrame) -> pd.DataFrame:
    """The same with pollutants, partial, thin, tn, tn_class, tli, trophic, with_target (a count of
    stations) and compliance (a share of those).
    """
    groups = _Groups(means, members)
    return groups.status().join(groups.details())


class _Groups:
    def __init__(self, means: Means, members: pd.DataFrame) -> None:
        self.means, self.rows = means, members["row"].to_numpy()
        self.cells, self.numbers = cells, _ = pd.factorize(members["cell"], sort=True)
        self.stations = np.bincount(cells)
        self.lake = means.attributes["lake"].to_numpy()[self.rows]
        self.values = means.values.iloc[self.rows]
        # One lake is judged on its stations' means, and so is a river with few stations. Separate
        # lakes, and concentrations under two sets of limits, cannot be averaged: they go by shares.
        lakes = np.bincount(cells, self.lake)
        names = members["lake_name"].where(self.lake)
        self.one_lake = names.groupby(cells).nunique().to_numpy() == 1
        self.is_lake = self.one_lake & (lakes == self.stations)
        self.by_means = self.is_lake | ((lakes == 0) & (self.stations < MIN_FOR_SHARES))
        alone = self.rows[np.unique(cells, return_index=True)[1]]
        self.pooled = {
            key: np.where(self.stations == 1, means.rounded[key].to_numpy()[alone], pooled)
            for key, pooled in round_means(average(self.values, cells)).items()
        }

    def status(self) -> pd.DataFrame:
        counts = np.zeros((len(self.numbers), len(GRADES)), int)
        np.add.at(counts, (self.cells, self.means.grades[self.rows] - 1), 1)
        grades = single_factor(self.pooled, self.is_lake)
        columns = {
            "stations": self.stations,
            "good": counts[:, :GOOD].sum(1) / self.stations,
            "worst": counts[:, -1] / self.stations,
            "status": np.where(self.by_means, np.maximum(grades - 2, 0), status_by_shares(counts)),
            "grade": as_grades(grades * self.by_means),
        }
        return pd.DataFrame(dict(zip(COUNTS, counts.T, strict=True)) | columns, self.numbers)

    def details(self) -> pd.DataFrame:
        cells, results = self.cells, self.means.results.iloc[self.rows]
        of_means = assess(self.pooled, self.is_lake)["pollutants"]
        # TN and the trophic state are judged for one lake at a time.
        weights = np.where(self.lake & self.one_lake[cells], 1, np.nan)
        in_lake = round_means(average(self.values.mul(weights, 0), cells))
        judged = assess(in_lake, np.ones(len(self.numbers), bool))
        compliant = results.get("compliant", pd.Series(np.nan, results.index)).astype(float)
        columns = {
            "partial": results["partial"].groupby(cells).sum(),
            "thin": self.means.attributes["thin"].iloc[self.rows].groupby(cells).sum(),
            "pollutants": np.where(self.by_means, of_means, _commonest(results, cells)),
            "tn": in_lake.get("tn", np.nan),
            "tn_class": judged.get(class_field("tn"), np.nan),
            "tli": judged["tli"],
            "trophic": judged.get("trophic"),
            "compliance": compliant.groupby(cells).mean(),
            "with_target": compliant.groupby(cells).count(),
        }
        return pd.DataFrame(columns).set_axis(self.numbers)


def _commonest(results: pd.DataFrame, cells: np.ndarray) -> list[str]:
    """The indicators that are beyond class III at the most stations."""
    keys = [key for key in COUNTED if class_field(key) in results]
    beyond = results[[*map(class_field, keys)]].to_numpy(int, na_value=0) > GOOD
    counts = pd.DataFrame(beyond).groupby(cells).sum().to_numpy(int)
    order = np.argsort(-counts, axis=1, kind="stable")[:, :MAX_NAMED]
    names = [INDICATORS[key].name for key in keys]
    return [
        listing(names[place] for place in places if count[place])
        for places, count in zip(order, counts, strict=True)
    ]
