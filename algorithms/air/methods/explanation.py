"""Permutation importances, and the first rules of the published tree."""

import numpy as np

from ...i18n import tr
from ...learning.estimators.trees import Trees
from ...reports.page import show
from ..series.hours import TARGET, Hours, Roles, Selection
from .intervals import Predictor
from .published import Cart, published_keys

MAX_STATIONS, MAX_HOURS, RUN_IN = 4, 4000, 700  # that importance is measured on
RULE_DEPTH = 3


def importances(predictor: Predictor, roles: Roles, held_out: Selection) -> dict[str, float]:
    """How much the held-out error grows when each input is swapped for that of other days.

    Whole days are swapped, so that an input keeps its daily cycle and loses only its anomalies.
    """
    keys = (*roles.known, *roles.pollutants)
    if isinstance(predictor, Cart):
        keys = published_keys(roles)
    elif roles.lead:
        keys += (TARGET,)
    tests = held_out[:MAX_STATIONS]
    rng, totals, count = np.random.default_rng(0), dict.fromkeys(keys, 0.0), 0
    for whole, scored in tests:
        chosen = np.flatnonzero(scored)[-(MAX_HOURS // len(tests)) :]
        part = slice(max(chosen[0] - RUN_IN, 0), chosen[-1] + 1)
        hours, rows = whole.part(part), chosen - part.start
        usual = np.abs(predictor.predict(hours, rows)[0] ** 2 - hours.values[TARGET][rows])
        days = len(hours) // 24
        donors = (24 * rng.integers(days, size=days + 1)[:, None] + np.arange(24)).ravel()
        for key in keys:
            swapped = predictor.predict(_swapped(hours, key, donors[: len(hours)]), rows)[0] ** 2
            totals[key] += (np.abs(swapped - hours.values[TARGET][rows]) - usual).sum()
        count += len(rows)
    return {key: totals[key] / count for key in sorted(keys, key=lambda key: -totals[key])}


def _swapped(hours: Hours, key: str, donors: np.ndarray) -> Hours:
    def swap(own: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(own + own[donors]), own, own[donors])  # gaps stay in place

    return hours.map(swap, [key])


def rules(trees: Trees, names: list[str]) -> str:
    """The tree's first splits as indented lines, each ending in the mean of its training rows."""

    def lines(node: int, level: int) -> list[str]:
        if trees.left[node] < 0 or level == RULE_DEPTH:
            return []
        name, limit = names[trees.feature[node]], show(float(trees.threshold[node]))
        found = []
        for sign, child in (("≤", trees.left[node]), (">", trees.right[node])):
            rule = f"{'    ' * level}{name} {sign} {limit}"
            below = lines(child, level + 1)
            mean = tr("mean {value}", value=show(float(trees.value[child, 0])))
            found += [rule, *below] if below else [f"{rule}  →  {mean}"]
        return found

    return "\n".join(lines(0, 0))
