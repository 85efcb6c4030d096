"""Whatever a file holds, reading it gives a table or a plain error."""

import random
from contextlib import suppress

import pandas as pd
import pytest

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.reports.importing import import_report
from envirogauge.algorithms.tables.importing import import_tables
from envirogauge.algorithms.tables.options import ReadOptions
from envirogauge.algorithms.tables.reading import read_table
from envirogauge.tests.tables.making import workbook
from envirogauge.tests.tables.test_files import FORMS
from envirogauge.tests.tables.test_importtable import MESSY

PIECES = [
    *"0123456789" * 3,
    *"-/.,:;+<>eETZL% \t\n\"'()年月日时分°′²٣",
    *["2021", "44287", "12", "24:00", "Apr", "pm", "ND", "mg/L", "1e999", "9" * 30, "nan", "\0"],
]
ROUNDS = 30


def noise(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 9)))


@pytest.mark.parametrize("header", ["TP", "wd", "other", "date", "hour", "month", "lon", "grade"])
def test_cells(header):
    rng = random.Random(header)
    for _ in range(ROUNDS):
        sound = {"date": "2021-04-01", "lon": "120"}.get(header, "2")
        frame = {
            "site": "A",
            "year": 2021,
            "lat": 31,
            header: [noise(rng), noise(rng), sound, sound],
        }
        with suppress(InputError):
            table = read_table(pd.DataFrame(frame), ReadOptions(year=2021))
            assert len(import_tables([table]).frame) == 4


def test_files(tmp_path):
    rng = random.Random(0)
    for _ in range(2 * ROUNDS):
        text = rng.choice([MESSY, *FORMS.values()])
        for _ in range(rng.randint(1, 5)):
            cut = rng.randrange(len(text))
            text = text[:cut] + noise(rng) + text[cut + rng.choice([0, 1, 5, 40]) :] or "x"
        (path := tmp_path / "t.csv").write_text(text, encoding=rng.choice(["utf-8", "gb18030"]))
        with suppress(InputError):
            assert "What was read" in import_report(import_tables([path])).html()


def test_damaged_workbooks(tmp_path):
    rng = random.Random(0)
    rows = [line.split(",") for line in MESSY.splitlines()]
    sound = workbook(tmp_path / "t.xlsx", data=rows).read_bytes()
    for _ in range(ROUNDS):
        cut = rng.randrange(len(sound))
        (path := tmp_path / "t.xlsx").write_bytes(sound[:cut] + rng.randbytes(3) + sound[cut + 3 :])
        with suppress(InputError):
            assert len(read_table(path)) == 4
