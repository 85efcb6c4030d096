"""Five real records: train on the early years, and warn of the later ones."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, brier_score_loss

from ...scripts.headless import run
from . import Check

BLOOMS = {"Chla": 20, "part_microcystin": 1}
PREDICTORS = "Secchi Surf_Temp SpCond DO Turbidity TP TDP SRP NH4 NO3 TSS"
TEST_FROM, TARGET = "2017-01-01", 0.80


# The file, the target, its threshold, and the first year that is tested.
RECORDS = {
    "Lake Erie": ("erie_monthly.csv", "Chla", 20, 2017),
    "Cheney Reservoir": ("cheney.csv", "Cyanobacteria (cells/mL)", 10_000, 2011),
    "River Murray": ("murray.csv", "Cyanobacteria (cells/mL)", 5_000, 2011),
    "Tampa Bay": ("tampa.csv", "Chla (µg/L)", 20, 2015),
    "Chesapeake Bay": ("chesapeake.csv", "Chla (µg/L)", 20, 2007),
}
BRIER_SKILL, MONTH = 0.15, 3


def checks(data: Path, folder: Path) -> Iterator[Check]:
    for name, (file, target, threshold, year) in RECORDS.items():
        yield from _month_ahead(name, data / "bloom" / file, target, threshold, year, folder)
    yield from _erie(data, folder)


def _warnings(early: pd.DataFrame, source: Path, folder: Path, **settings: object) -> pd.DataFrame:
    early.to_csv(folder / "early.csv", index=False)
    model = run("trainbloom", INPUT=folder / "early.csv", MODEL=folder / "m.egmodel", **settings)
    output = run("warnbloom", INPUT=source, MODEL=model["MODEL"], OUTPUT=folder / "warned.csv")
    answers = pd.read_csv(output["OUTPUT"], parse_dates=["valid_for"])
    return answers.set_index(["station", "valid_for"])


def _month_ahead(
    name: str, source: Path, target: str, threshold: float, year: int, folder: Path
) -> Iterator[Check]:
    """A case is a sampled month whose station was also sampled a month earlier."""
    records = pd.read_csv(source, parse_dates=["date"])
    months = records["date"].dt.to_period("M").dt.start_time
    means = records.groupby(["station", months]).mean(numeric_only=True)
    values = means[target].dropna()
    values = values[_earlier(values, 1).isin(means.index)]
    blooms, dates = values >= threshold, values.index.get_level_values(1)
    stations, tested = values.index.get_level_values(0), dates.year >= year
    past, observed = blooms.where(~tested).astype(float), blooms[tested]
    calendar = past.groupby([stations, dates.month]).transform("mean")
    calendar = calendar.fillna(past.groupby(dates.month).transform("mean")).fillna(past.mean())
    lags = [means[target].reindex(_earlier(values, lag)) for lag in (2, 3, 12)]
    inputs = np.column_stack(
        [means.reindex(_earlier(values, 1)), *lags, dates.month, pd.factorize(stations)[0]]
    )
    forest = RandomForestClassifier(300, min_samples_leaf=5, random_state=0)
    forest.fit(inputs[~tested], blooms[~tested])

    early = records[records["date"].dt.year < year]
    settings = {"TARGET_FIELD": target, "THRESHOLD": threshold, "PERIOD": MONTH}
    ours, published = (
        _warnings(early, source, folder, **settings, METHOD=method).reindex(observed.index)
        for method in (0, 1)
    )
    chances = {  # a station that is unknown is given its calendar's probability
        "ours": ours["prob"].fillna(calendar),
        "a forest with lags": forest.predict_proba(inputs[tested])[:, 1],
        "published": published["prob"].fillna(calendar),
        "one probability for all": np.full(len(observed), past.mean()),
    }
    reference = brier_score_loss(observed, calendar[tested])
    skills = {k: 1 - brier_score_loss(observed, each) / reference for k, each in chances.items()}
    what = f"{name}, {target} ≥ {threshold:,}, a month ahead from {year}: {len(observed):,} cases"
    yield _check(f"{what}; Brier skill over the station's calendar", skills, BRIER_SKILL)

    warned = {
        "a forest with lags": chances["a forest with lags"] > past.mean(),
        "published": published["warning"] == 1,
        "the station's calendar": calendar[tested] > past.mean(),
        "persistence": means[target].reindex(_earlier(observed, 1)) >= threshold,
    }
    known = ours.dropna(subset="low")
    held = values[known.index].between(known["low"], known["high"]).mean()
    yield Check(
        f"{name}: balanced accuracy; warnings that came true; outcomes in the 80% range",
        f"{balanced_accuracy_score(observed, ours['warning'] == 1):.3f}; "
        f"{observed[ours['warning'] == 1].mean():.0%}; {held:.0%}",
        "; ".join(f"{k} {balanced_accuracy_score(observed, w):.3f}" for k, w in warned.items()),
    )


def _erie(data: Path, folder: Path) -> Iterator[Check]:
    source = data / "bloom" / "erie_monthly.csv"
    records = pd.read_csv(source, parse_dates=["date"])
    early = records[records["date"] < TEST_FROM]
    rows = []
    for (target, threshold), lead in product(BLOOMS.items(), (0, 1)):
        known = records.dropna(subset=target).set_index(["station", "date"])[target] >= threshold
        settings = {"TARGET_FIELD": target, "THRESHOLD": threshold, "FIELDS": PREDICTORS.split()}
        warned = {
            name: _warnings(early, source, folder, **settings, LEAD=lead, METHOD=method)["warning"]
            for method, name in enumerate(["ours", "published"])
        }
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
