"""Grading a million rows, against GDAL merely copying them; and a bulletin against grading.

The bulletin is of real records, if ENVIROGAUGE_DATA names the folder of validation data.
"""

import os
import sqlite3
import subprocess  # nosec B404
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...scripts.headless import run
from ..timing import Race

ROWS, STATIONS = 1_000_000, 2000
# Median, spread of the logarithm, and decimals.
COLUMNS = {
    "水温(℃)": (17, 0.25, 1),
    "pH(无量纲)": (7.8, 0.05, 2),
    "溶解氧(mg/L)": (8.5, 0.3, 2),
    "电导率(μS/cm)": (450, 0.7, 1),
    "浊度(NTU)": (20, 1, 1),
    "高锰酸盐指数(mg/L)": (3.2, 0.6, 2),
    "氨氮(mg/L)": (0.12, 1.2, 3),
    "总磷(mg/L)": (0.06, 0.9, 3),
    "总氮(mg/L)": (2, 0.7, 2),
}


def portal_table(rows: int, located: bool) -> pd.DataFrame:
    """Synthetic four-hourly records, spelt as the national portal spells them."""
    rng = np.random.default_rng(0)
    step, station = np.divmod(np.arange(rows), STATIONS)
    times = pd.date_range("2021-01-01", periods=step[-1] + 1, freq="4h").strftime("%Y-%m-%d %H:%M")
    table = pd.DataFrame(
        {
            "省份": np.array([f"省{number}" for number in range(31)])[station % 31],
            "断面名称": np.array([f"断面{number}" for number in range(STATIONS)])[station],
            "监测时间": times[step],
        }
    )
    if located:
        table["经度"] = rng.uniform(100, 121, STATIONS).round(5)[station]
        table["纬度"] = rng.uniform(23, 42, STATIONS).round(5)[station]
    for header, (median, spread, decimals) in COLUMNS.items():
        values = rng.lognormal(np.log(median), spread, rows).round(decimals)
        table[header] = np.where(rng.random(rows) < 0.02, np.nan, values)
    return table.assign(站点情况=np.where(rng.random(rows) < 0.05, "维护", "正常"))


def ours(source: Path, output: Path) -> Path:
    run("gradewater", INPUT=source, WATER_BODY=0, OUTPUT=output)
    return output


def ogr2ogr(source: Path, output: Path) -> Path:
    """Like ours, it makes indexed points where the table has coordinates."""
    output.unlink(missing_ok=True)
    points = ["-oo", "X_POSSIBLE_NAMES=经度", "-oo", "Y_POSSIBLE_NAMES=纬度"]
    subprocess.run(["ogr2ogr", "-nln", "copy", *points, output, source], check=True)  # nosec B603 B607
    return output


def agreement(graded: Path, peers: dict[str, Any]) -> str:
    """The copy's ammonia, graded in SQL, against our class of it."""
    with closing(sqlite3.connect(graded)) as database:
        database.execute("ATTACH ? AS peer", [str(peers["ogr2ogr"])])
        (same,) = database.execute(
            """SELECT count(*) FROM graded JOIN (
                SELECT fid, CAST(nullif("氨氮(mg/L)", '--') AS REAL) AS n FROM peer.copy
            ) USING (fid)
            WHERE g_nh3n IS 1 + (n > 0.15) + (n > 0.5) + (n > 1) + (n > 1.5) + (n > 2)"""
        ).fetchone()
    if same != ROWS:
        raise ValueError(f"only {same} rows agree")
    return f"the class of ammonia equals SQL's in all {same:,} rows"


def bulletin(source: Path, folder: Path) -> Path:
    outputs = {"OUTPUT": folder / "b.docx", "BULLETIN": folder / "b.xlsx"}
    run("writebulletin", INPUT=[source], WATER_BODY=0, STATIONS_OUT=folder / "b.gpkg", **outputs)
    return folder / "b.xlsx"


def grades_with_report(source: Path, folder: Path) -> Path:
    outputs = {"OUTPUT": folder / "g.gpkg", "REPORT": folder / "g.html"}
    run("gradewater", INPUT=source, WATER_BODY=0, **outputs)
    return folder / "g.html"


def same_headline(workbook: Path, peers: dict[str, Any]) -> str:
    share = pd.read_excel(workbook, header=1, engine="calamine")["In I to III"][0]
    if f"<b>{share:.1%}</b>" not in peers["gradewater"].read_text(encoding="utf-8"):
        raise ValueError("the shares in classes I to III differ")
    return "the same share in classes I to III"


def races(folder: Path) -> Iterator[Race]:
    source = folder / "records.csv"
    for located, remark in ((False, ""), (True, ", as indexed points")):
        portal_table(ROWS, located).to_csv(source, index=False, na_rep="--")
        yield Race(
            f"`gradewater`, {ROWS:,} rows{remark}",
            1 / 1.5,
            partial(ours, source, folder / "graded.gpkg"),
            {"ogr2ogr": partial(ogr2ogr, source, folder / "copy.gpkg")},
            agreement,
        )
    if "ENVIROGAUGE_DATA" in os.environ:
        source = Path(os.environ["ENVIROGAUGE_DATA"], "stations", "cnemc_2021_04.csv")
        records = "the national portal's real export of April 2021"
    else:
        portal_table(46_000, False).to_csv(source, index=False, na_rep="--")
        records = "46,000 synthetic rows of 2,000 stations"
    yield Race(
        f"`writebulletin`, {records}; each side writes its default outputs",
        0.5,
        partial(bulletin, source, folder),
        {"gradewater": partial(grades_with_report, source, folder)},
        same_headline,
    )
