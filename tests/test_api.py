"""`import envirogauge as eg`."""

import inspect
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

import envirogauge as eg
from envirogauge.algorithms.results import Result
from envirogauge.tests.helpers import ROOT, run_python

FUNCTIONS = [name for name in eg.__all__ if name.islower() and name != "set_language"]
# Algorithms whose function has another name than their id. Printing needs QGIS, and has none.
OTHER_NAMES = {"sampledata": "write_samples", "importtable": "import_tables", "exportmap": None}


def algorithms():
    listed = QgsApplication.processingRegistry().providerById("envirogauge").algorithms()
    by_id = {name.replace("_", ""): name for name in FUNCTIONS} | OTHER_NAMES
    for algorithm in listed:
        if not isinstance(algorithm, QgsProcessingModelAlgorithm) and by_id[algorithm.name()]:
            yield algorithm, getattr(eg, by_id[algorithm.name()])


def test_importing_is_lazy():
    code = "import sys, envirogauge; print({'numpy', 'pandas', 'qgis'} & set(sys.modules))"
    assert run_python(code) == "set()"


def test_a_script_can_write_compressed_rasters(tmp_path):
    code = f"""
import envirogauge as eg
folder = {str(ROOT / "tests" / "released" / "format1")!r}
for _ in range(5):
    eg.classify_scene(folder + "/scene.tif", folder + "/elm_recommended.egmodel",
                      {str(tmp_path / "map.tif")!r}, mask_water=False)
print("done")
"""
    assert run_python(code) == "done"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_documents_its_arguments_and_its_result(name):
    function = getattr(eg, name)
    text, signature = inspect.getdoc(function), inspect.signature(function)
    headings = re.findall(r"^(\w[\w, ]*?)(?: : .*)?$", text, re.MULTILINE)
    documented = {word for heading in headings for word in heading.split(", ")}
    assert {"Parameters", "Returns", *signature.parameters} - documented == set()
    if name not in ("read_table", "load_model"):
        assert issubclass(signature.return_annotation, Result)
        assert signature.return_annotation.__repr__ is Result.__repr__
        assert callable(signature.return_annotation.report)


def test_errors_have_an_argument_for_each_key_that_messages_name(plugin):
    source = "".join(f.read_text(encoding="utf-8") for f in (ROOT / "algorithms").rglob("*.py"))
    named = set(re.findall(r"\(([A-Z][A-Z_0-9]+)\)[ .,:;\"]", source))
    lacking = [
        (algorithm.name(), key)
        for algorithm, function in algorithms()
        for definition in algorithm.parameterDefinitions()
        if (key := definition.name()) in named and not definition.isDestination()
        if key not in function.argument_names
    ]
    assert lacking == []


def test_an_error_names_the_argument_that_the_caller_types():
    table = pd.DataFrame({"station": ["a", "b"], "TP": [120, 85], "DO": [8, 9]})
    with pytest.raises(eg.InputError, match=r"\(options\.units\)") as raised:
        eg.grade_water(table, "river")
    assert "(UNITS)" in raised.value.message


def test_a_result_has_its_notes_a_short_repr_and_a_report(tmp_path):
    table = pd.DataFrame({"station": ["a", "b"], "TP (µg/L)": [120, 85], "DO": [8, 9]})
    result = eg.grade_water(table, "river")
    assert any("µg/L" in note for note in result.notes)
    assert len(repr(result)) < 400
    result.report().save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1" in page
    assert "Synthetic" not in page


def test_a_note_made_for_the_report_joins_the_results_notes():
    dates = ["01/02/2021", "03/04/2021"]  # in either order
    table = pd.DataFrame({"station": "a", "date": dates, "TP (mg/L)": [0.1, 0.2]})
    warned = []
    result = eg.grade_water(table, "river", progress=eg.Progress(warn=warned.append))
    result.report()
    assert any("dates were not used" in note for note in result.notes)
    assert set(warned) <= set(result.notes)


@pytest.mark.parametrize("seed", [-1, 2**32, 0.5, "1"])
def test_a_bad_seed_is_refused_before_any_work(tmp_path, seed):
    with pytest.raises(eg.InputError, match="seed must be a whole number"):
        eg.train_forest(tmp_path / "unread.csv", seed=seed)


def test_a_report_of_sample_data_is_labelled_synthetic(sample):
    assert "Synthetic" in eg.grade_water(sample / "water_records.csv", "river").report().html()


def test_a_layer_of_a_sample_file_is_synthetic_too(sample):
    records = pd.DataFrame({"station": ["S01"], "TP (mg/L)": [0.1], "synthetic": [1]})
    assert not eg.summarize_stations(records).synthetic
    stations = f"{sample / 'stations.gpkg'}|layername=stations"
    assert eg.summarize_stations(records, stations=stations).synthetic


def test_one_field_needs_no_list():
    records = pd.DataFrame({"station": ["A"], "TP (mg/L)": [0.1], "TN (mg/L)": [1]})
    assert list(eg.summarize_stations(records, fields="TP").medians) == ["tp"]


def test_numbers_that_a_dialog_would_refuse_are_refused_by_name():
    basins = pd.DataFrame({"wq_class": [1, 2] * 6, "slope": [1.5, 7.5] * 6})
    with pytest.raises(eg.InputError, match=r"\(folds\)"):
        eg.train_forest(basins, folds=1)
    with pytest.raises(eg.InputError, match=r"\(miss_cost\)"):
        eg.train_bloom(basins, "Chla", 20, miss_cost=-1)
    with pytest.raises(eg.InputError, match=r"\(neighbours\)"):
        eg.repair_series(basins, neighbours=0)


def test_one_sheet_of_a_workbook_is_named_as_in_qgis(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        for sheet in "May", "June":
            rows = pd.DataFrame({"station": [f"{sheet} bridge"], "TP (mg/L)": [0.1]})
            rows.to_excel(writer, sheet_name=sheet, index=False)
    assert eg.read_table(f"{book}|layername=June").stations().tolist() == ["June bridge"]


def test_the_examples_of_this_manual_and_the_released_one_run(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sample, tmp_path / "sample"))
    pages = [ROOT / "tests" / "released" / "examples-0.1.0.md", *sorted(ROOT.glob("docs/**/*.md"))]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    for example in dict.fromkeys(re.findall(r"```python\n(.*?)```", text, re.DOTALL)):
        exec(example, {})
    assert {"bulletin.xlsx", "frequency.tif", "nox.egmodel", "report.html"} <= {
        path.name for path in Path().iterdir()
    }
