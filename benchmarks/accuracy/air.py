"""Forecasts on five air records beside their rivals, and the effect of Madrid's lockdown."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...algorithms.air.controls import ControlsEffect, evaluate_controls
from ...algorithms.air.training import NoxTraining, train_nox
from .. import air_peer
from . import Check

# By name: the file, the column to forecast, and the first day of the test.
RECORDS = {
    "Beijing NO2": ("beijing.csv.gz", "NO2 (µg/m³)", "2016-03-01"),
    "Beijing PM2.5": ("beijing.csv.gz", "PM2.5 (µg/m³)", "2016-03-01"),
    "Beijing O3": ("beijing.csv.gz", "O3 (µg/m³)", "2016-03-01"),
    "London NOx": ("london2020.csv.gz", "NOx (µg/m³)", "2020-10-01"),
    "Madrid NO2": ("madrid.csv", "NO2 (µg/m³)", "2020-01-01"),
    "Marseille NO2": ("marseille.csv.gz", "NO2 (µg/m³)", "2015-10-01"),
    "Marylebone Road NOx (ppb)": ("marylebone.csv", "nox", "2004-02-01"),
}
RIVALS = {
    "lightgbm": "LightGBM",
    "cart": "published CART",
    "svr": "SVR",
    "bp": "BP",
    "persist": "persistence",
    "profile": "hour of week",
}
LOCKDOWN = "2020-03-16", "2020-05-03"
ORDINARY = [
    ("madrid.csv", "2019-05"),
    ("madrid.csv", "2019-06"),
    ("marseille.csv.gz", "2016-04"),
    ("beijing.csv.gz", "2016-06"),
]


def unpacked(data: Path, name: str, folder: Path) -> Path:
    source = data / "air" / name
    if source.suffix != ".gz":
        return source
    (folder / source.stem).write_bytes(gzip.decompress(source.read_bytes()))
    return folder / source.stem


def checks(data: Path, folder: Path) -> Iterator[Check]:
    trainings, gains = {}, []
    for name, (file, target, start) in RECORDS.items():
        source = unpacked(data, file, folder)
        trainings[name] = train_nox(source, target_field=target, test_start=start, rivals=True)
        rows = pd.DataFrame(trainings[name].validation).set_index(["station", "time"])
        rows["lightgbm"] = air_peer.forecasts(source, target, start).reindex(rows.index).to_numpy()
        errors = rows[["predicted", *RIVALS]].sub(rows["observed"], axis=0).abs().mean(skipna=False)
        gains.append(1 - errors["predicted"] / errors["lightgbm"])
        yield Check(
            f"{name}, 24 h ahead, MAE on {len(rows):,} hours from {start[:7]}",
            f"{errors['predicted']:.1f}",
            "; ".join(f"{label} {errors[key]:.1f}" for key, label in RIVALS.items()),
            "no worse than LightGBM",
            gains[-1] >= 0,
        )
    spread = f"from {min(gains):.0%} to {max(gains):.0%}"
    mean = np.mean(gains)
    yield Check("The mean gain over LightGBM", f"{mean:.1%}", spread, "10%", bool(mean >= 0.1))
    yield from _other_scores(trainings)
    yield from _controls(data, folder)


def _other_scores(trainings: dict[str, NoxTraining]) -> Iterator[Check]:
    def each(scores: list[float], spec: str) -> str:
        return ", ".join(format(score, spec) for score in scores)

    coverages = [training.model.scores["coverage"] for training in trainings.values()]
    yield Check(
        "Hours within the 80% interval, in the order above",
        each(coverages, ".0%"),
        target="75-85%",
        met=all(0.75 <= share <= 0.85 for share in coverages),
    )
    first = pd.DataFrame([training.horizons.loc[1] for training in trainings.values()])
    yield Check(
        "One hour ahead by the same models, MAE",
        each(first["mae"], ".1f"),
        f"the last reading {each(first['persistence'], '.1f')}",
        "under the last reading's",
        (first["mae"] < first["persistence"]).all(),
    )
    skills = [training.episodes["top_tenth"].brier_skill for training in trainings.values()]
    yield Check(
        "The chance of passing the top tenth of the training hours, Brier skill",
        each(skills, ".2f"),
        "the test's own share of such hours, 0",
        "0.3",
        min(skills) >= 0.3,
    )
    episodes = trainings["Beijing NO2"].episodes["standard"]
    warned, days, hours = episodes.warnings.loc[0.1]
    yield Check(
        "Beijing's NO2 above 200 µg/m³, warning at a chance of 10%",
        f"{hours} of {episodes.hours} hours caught, and {days} of {episodes.days} station days",
        f"{warned} station days warned",
    )
    rows = trainings["Beijing NO2"].validation
    festival = rows[rows["time"].between("2017-01-27", "2017-02-02 23:00")]
    bias = festival["predicted"].mean() / festival["observed"].mean() - 1
    yield Check("Beijing's NO2 at the Spring Festival of 2017, mean error", f"{bias:+.0%}")


def _controls(data: Path, folder: Path) -> Iterator[Check]:
    def effect(file: str, first: str, last: str) -> ControlsEffect:
        return evaluate_controls(unpacked(data, file, folder), first, last, target_field="no2")

    def described(result: ControlsEffect) -> str:
        return f"{result.effect:+.0f}% ({result.low:+.0f} to {result.high:+.0f})"

    lockdown = effect("madrid.csv", *LOCKDOWN)
    yield Check(
        f"Madrid's lockdown, NO2 from {LOCKDOWN[0]} to {LOCKDOWN[1]}",
        described(lockdown),
        target="-50 to -72%",
        met=-72 <= lockdown.effect <= -50,
    )
    months = {
        f"{file.partition('.')[0].title()} {month}": effect(file, f"{month}-01", f"{month}-30")
        for file, month in ORDINARY
    }
    yield Check(
        "The same test on ordinary months",
        "; ".join(f"{name} {described(result)}" for name, result in months.items()),
        target="each interval holds zero",
        met=not any(result.is_clear for result in months.values()),
    )
