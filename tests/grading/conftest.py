import textwrap

import pyogrio
import pytest

from envirogauge.scripts.headless import run


@pytest.fixture
def graded(tmp_path):
    """Run an algorithm on a file, or on the text of a CSV file, and read its output."""

    def grade(source, algorithm="gradewater", **values):
        if isinstance(source, str):
            text, source = textwrap.dedent(source).lstrip(), tmp_path / "records.csv"
            source.write_text(text, encoding="utf-8")
        run(algorithm, INPUT=source, OUTPUT=tmp_path / "out.gpkg", **values)
        return pyogrio.read_dataframe(tmp_path / "out.gpkg", layer="out")

    return grade
