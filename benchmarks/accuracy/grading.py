"""Our classes against the national network's official ones, and PPFS against its paper."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio

from ...algorithms.grading.methods.projection import fit_projection
from ...algorithms.grading.ppfs import PUBLISHED_KEYS, grade_ppfs
from ...algorithms.grading.water import grade_water
from ...algorithms.standards.limits import COUNTED
from ...algorithms.standards.scale import parse_grade
from ...algorithms.standards.single_factor import single_factor
from ...algorithms.tables.options import ReadOptions
from ...scripts.headless import run
from . import Check

PUBLISHED_DIRECTION = (-0.5337, 0.5931, 0.6029)
STATED = "水质类别"  # hidden from the algorithms, which would tell lakes by it
SEEDS = range(30)


def official_matches(source: Path, folder: Path) -> pd.DataFrame:
    """For each officially graded row, whether our river class and our lake class equal it."""
    matches = {}
    for body, name in enumerate(["river", "lake"]):
        run(
            "gradewater",
            INPUT=source,
            WATER_BODY=body,
            IGNORE=STATED,
            OUTPUT=folder / f"{name}.gpkg",
        )
        graded = pyogrio.read_dataframe(folder / f"{name}.gpkg", layer=name)
        official = graded[STATED].map(parse_grade).dropna()
        matches[name] = graded["grade"][official.index] == official
    return pd.DataFrame(matches)


def _inferred_lakes(folder: Path) -> Check:
    """Lakes are inferred from one file's stated classes, and judged on those of the other."""
    files = (folder / "cnemc_2021_04.csv", folder / "cnemc_2020_05_08.csv")
    lakes = grade_water(files[0], "river").records.inferred_lakes
    records = grade_water(files[1], "river", options=ReadOptions(ignore=STATED)).records
    official = records.table.frame[STATED].map(parse_grade).to_numpy(float)
    inferred, rivers = (
        (single_factor(records.values, lake) == official).sum()
        for lake in (records.stations.isin(lakes).to_numpy(), False)
    )
    return Check(
        f"8 May 2020, with the {len(lakes)} lakes that the stated classes of April 2021 show",
        f"{inferred:,} of {(official > 0).sum():,} rows",
        f"river limits alone {rivers:,}",
    )


def checks(data: Path, folder: Path) -> Iterator[Check]:
    source = data / "stations" / "cnemc_2020_05_08.csv"
    matches = official_matches(source, folder)
    either = matches.any(axis=1)
    yield Check(
        "National stations, 8 May 2020: the official class equals our river or lake class",
        f"{either.sum():,} of {len(either):,} rows",
        f"river limits alone {matches['river'].sum():,}",
        "all",
        bool(either.all()),
    )
    either = official_matches(data / "stations" / "cnemc_2021_04.csv", folder).any(axis=1)
    yield Check(
        "The same for 1-5 April 2021, whose values are rounded and some of whose classes are stale",
        f"{either.mean():.1%} of {len(either):,} rows",
    )
    yield _inferred_lakes(data / "stations")

    three = [fit_projection(PUBLISHED_KEYS, published=True, seed=seed) for seed in SEEDS]
    twenty = [fit_projection(COUNTED[1:], published=True, seed=seed) for seed in SEEDS]
    gap = max(np.abs(m.direction - m.exact_direction).max() for m in three + twenty)
    yield Check(
        f"Free Search against the closed-form optimum: 3 and 20 indicators, {len(SEEDS)} seeds",
        f"within {gap:.0e}",
        target="1e-03",
        met=gap < 1e-3,
    )
    gap = max(np.abs(model.direction - PUBLISHED_DIRECTION).max() for model in three)
    yield Check(
        f"The direction against the published one, the worst of {len(SEEDS)} seeds",
        f"within {gap:.3f}",
        target="0.03",
        met=gap < 0.03,
    )
    grading = grade_ppfs(source, "river", options=ReadOptions(ignore=STATED))
    ours, published = (grading.of_samples(flag).agreement for flag in (False, True))
    yield Check(
        "Projection pursuit equals the single-factor class, 8 May 2020; it is meant to differ",
        f"{ours.accuracy:.1%}, kappa {ours.kappa:.2f}",
        f"as published {published.accuracy:.1%}, kappa {published.kappa:.2f}; "
        f"commonest class {ours.majority_share:.1%}",
    )
