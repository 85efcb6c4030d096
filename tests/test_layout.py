"""Imports run downwards only."""

import ast
from importlib.util import resolve_name

from envirogauge.tests.helpers import ROOT, run_python

SUBJECTS = ["air", "bloom", "grading", "satellite", "watershed"]
# A package imports those of lower floors, and the plain modules of algorithms/, which are floor 0.
FLOORS = [
    ["standards"],
    ["vectors"],
    ["reports", "rasters"],
    ["tables"],
    ["learning"],
    SUBJECTS,
    ["samples", "models.py"],
]
FLOOR = {name: floor for floor, names in enumerate(FLOORS, 1) for name in names}


def imports(file):
    package = ".".join(["envirogauge", *file.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_the_science_imports_only_downwards():
    wrong = []
    for file in (ROOT / "algorithms").rglob("*.py"):
        home = file.relative_to(ROOT).parts[1]
        for name in imports(file):
            if name[0] in ("qgis", "processing", "PyQt5", "PyQt6", "osgeo"):
                wrong.append((file.name, name))
            elif name[0] == "envirogauge":
                below = name[2] not in FLOOR or FLOOR[name[2]] < FLOOR.get(home, 0)
                if name[1] != "algorithms" or not (below or name[2] == home):
                    wrong.append((file.name, name))
    assert wrong == []


def test_tracing_and_quality_share_only_what_lies_below_both():
    for package, other in (("tracing", "quality"), ("quality", "tracing")):
        files = (ROOT / "algorithms" / "watershed" / package).rglob("*.py")
        assert [name for file in files for name in imports(file) if other in name] == []


def test_loading_the_plugin_imports_no_scientific_package():
    code = (
        "import sys, qgis.core; app = qgis.core.QgsApplication([], False)\n"
        "known = set(sys.modules)\n"
        "import envirogauge; plugin = envirogauge.classFactory(None); plugin.initProcessing()\n"
        "print(sorted((set(sys.modules) - known) & set(envirogauge.dependencies.requirements())))"
    )
    assert run_python(code) == "[]"


def test_applying_a_model_with_its_report_does_not_import_scikit_learn():
    reports = [
        "watershed.quality.reports.prediction",
        "watershed.quality.reports.suggestions",
        "satellite.reports.retrieval",
        "bloom.reports.bulletin",
        "air.reports.forecast",
    ]
    modules = ", ".join(f"envirogauge.algorithms.{name}" for name in reports)
    code = f"import sys, {modules}; print('sklearn' in sys.modules)"
    assert run_python(code) == "False"
