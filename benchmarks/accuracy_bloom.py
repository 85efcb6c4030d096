"""Lake Erie: train on the years to 2016, and warn of 2017 and 2018."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from ..scripts.headless import run
from .accuracy import Check

BLOOMS = {"Chla": 20, "part_microcystin": 1}
PREDICTORS = "Secchi Surf_Temp SpCond DO Turbidity TP TDP SRP NH4 NO3 TSS"
TEST_FROM, TARGET = "2017-01-01", 0.80


def checks(data: Path, folder: Path) -> Iterator[Check]:
    source = data / "bloom" / "erie_monthly.csv"
    records = pd.read_csv(source, parse_dates=["date"])
    early = records[records["date"] < TEST_FROM]
    early.to_csv(folder / "early.csv", index=False)
    rows = []
    for (target, threshold), lead in product(BLOOMS.items(), (0, 1)):
        known = records.dropna(subset=target).set_index(["station", "date"])[target] >= threshold
        warned = {}
        for method, name in enumerate(["ours", "published"]):
            model = run(
                "trainbloom",
                INPUT=folder / "early.csv",
                TARGET_FIELD=target,
                THRESHOLD=threshold,
                FIELDS=PREDICTORS.split(),
                LEAD=lead,
                METHOD=method,
                MODEL=folder / "erie.egmodel",
            )["MODEL"]
            output = run("warnbloom", INPUT=source, MODEL=model, OUTPUT=folder / "erie.csv")
            answers = pd.read_csv(output["OUTPUT"], parse_dates=["valid_for"])
            warned[name] = answers.set_index(["station", "valid_for"])["warning"]
        # A case is a sampled month whose station was also sampled `lead` months earlier.
        tested = known[known.index.get_level_values(1) >= TEST_FROM]
        tested = tested[_earlier(tested, lead).isin(pd.MultiIndex.from_frame(records.iloc[:, :2]))]
        past = early.dropna(subset=target)
        usual = (past[target] >= threshold).groupby(past["date"].dt.month).mean()
        months = tested.index.get_level_values(1).month
        answered = {name: found.reindex(tested.index) == 1 for name, found in warned.items()} | {
            "calendar": usual.reindex(months) > (past[target] >= threshold).mean(),
            "persistence": known.reindex(_earlier(tested, max(lead, 1)), fill_value=False),
        }
        rows.append({k: balanced_accuracy_score(tested, found) for k, found in answered.items()})
        unknown = warned["ours"].reindex(tested.index).isna().sum()
        what = f"Lake Erie, {target} ≥ {threshold}, lead {lead}: {len(tested)} cases"
        yield _check(f"{what}, {unknown} unknown", rows[-1])
    means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    yield _check("Lake Erie, mean balanced accuracy", means, TARGET)


def _earlier(values: pd.Series, months: int) -> pd.MultiIndex:
    stations, dates = (values.index.get_level_values(k) for k in (0, 1))
    return pd.MultiIndex.from_arrays([stations, dates - pd.DateOffset(months=months)])


def _check(what: str, scores: dict[str, float], target: float = 0) -> Check:
    others = "; ".join(f"{name} {score:.3f}" for name, score in scores.items() if name != "ours")
    wanted = f"{target:.2f}" if target else ""
    return Check(what, f"{scores['ours']:.3f}", others, wanted, scores["ours"] >= target)
