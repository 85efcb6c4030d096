"""The shipped models, batches, and chains with QGIS's own algorithms."""

import json
import subprocess

import geopandas as gpd
import pandas as pd
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from envirogauge.processing.chains import CHAINS, FOLDER, ListedChain
from envirogauge.processing.styling.style import TITLE
from envirogauge.scripts.build_models import build
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.scripts.workflows import chain_inputs, steps_by_algorithm

Source = QgsProcessingModelChildParameterSource
# The main output of each, and the rows that the sample must give.
RESULTS = {
    "watershedworkflow": ("water_quality", range(250, 400)),
    "basinworkflow": ("concentrations_by_basin", range(250, 400)),
    "tracingworkflow": ("stations_upstream", range(3, 71)),
    "gradingworkflow": ("grades", [71 * 36]),
    "bulletinworkflow": ("changes", [71]),
    "satelliteworkflow": ("zones_by_date", range(3 * 8, 3 * 20)),
    "scumworkflow": ("summary_by_zone", [3]),
    "retrievalworkflow": ("zones_by_date", range(3 * 8, 3 * 20)),
    "concentrationworkflow": ("summary_by_zone", [3]),
    "bloomworkflow": ("bloom_warnings", range(900, 1300)),
    "airworkflow": ("nox_forecast", range(4 * 24, 10**5)),
    "trafficworkflow": ("nox_forecast", range(4 * 24, 10**5)),
    "controlsworkflow": ("observed_and_expected", range(5 * 72, 6 * 72 + 1)),
}


def run_steps(sample, folder, *names):
    steps = steps_by_algorithm(sample, folder)
    for name in names:
        run(name, **steps[name].values(folder))


@pytest.mark.parametrize("name", CHAINS)
def test_a_shipped_model_runs_with_its_styles(name, sample, tmp_path):
    key, rows = RESULTS[name]
    model = QgsApplication.processingRegistry().algorithmById(f"envirogauge:{name}")
    outputs = {
        output.name(): "TEMPORARY_OUTPUT" for output in model.destinationParameterDefinitions()
    }
    outputs |= {key: tmp_path / "a.gpkg", "report": tmp_path / "report.html"}
    assert all(definition.help() for definition in model.parameterDefinitions())
    if name == "concentrationworkflow":
        run_steps(sample, tmp_path, "extractbands", "trainretrieval")
    results = run_as_task(name, **chain_inputs(sample, tmp_path)[name], **outputs)
    layer = QgsVectorLayer(results[key])
    assert layer.featureCount() in rows
    assert layer.customProperty(TITLE) and layer.renderer().type() != "singleSymbol"
    assert (tmp_path / "report.html").exists()
    if "pollution_frequency" in results:
        assert QgsRasterLayer(results["pollution_frequency"]).customProperty(TITLE)


@pytest.mark.parametrize("name", CHAINS)
def test_a_shipped_model_is_valid_and_up_to_date(name):
    def described(model):
        return model.helpContent(), {
            p.name(): p.description() for p in model.parameterDefinitions()
        }

    stored = QgsProcessingModelAlgorithm()
    assert stored.fromFile(str(FOLDER / f"{name}.model3"))
    assert stored.validate() == (True, [])
    assert described(stored) == described(build(name)), "run scripts.build_models"


def test_a_model_is_listed_without_its_file_and_read_when_used(monkeypatch, tmp_path):
    monkeypatch.setattr("envirogauge.processing.chains.FOLDER", tmp_path)
    model = ListedChain("bloomworkflow")
    assert model.id() and model.displayName() and model.group() and model.tags()
    monkeypatch.undo()
    assert set(model.childAlgorithms()) == {"trainbloom", "warnbloom"}


def test_qgis_process_sees_the_parameters_of_a_model():
    model = "envirogauge:gradingworkflow"
    described = json.loads(subprocess.check_output(["qgis_process", "help", model, "--json"]))
    assert {"INPUT", "grades"} <= described["parameters"].keys()
    refused = subprocess.run(["qgis_process", "run", model], capture_output=True, text=True)
    assert "mandatory parameters" in refused.stderr and "grades" in refused.stderr


def test_the_monthly_model_gives_what_its_steps_give_alone(sample, tmp_path):
    run_steps(sample, tmp_path, "comparewater", "rankwater")
    outputs = {key: tmp_path / f"model_{key}.gpkg" for key in ("changes", "ranking")}
    inputs = chain_inputs(sample, tmp_path)["bulletinworkflow"]
    run("bulletinworkflow", **inputs, **outputs, bulletin_document=tmp_path / "bulletin.docx")
    for key, fields in (
        ("changes", ["station", "change", "new_fail"]),
        ("ranking", ["group", "cwqi"]),
    ):
        files = tmp_path / f"{key}.gpkg", outputs[key]
        alone, chained = (gpd.read_file(file, layer=0) for file in files)
        pd.testing.assert_frame_equal(chained[fields], alone[fields])


def test_a_model_takes_typed_headers_past_the_steps_that_rename_them(sample, tmp_path):
    records = pd.read_csv(sample / "water_records.csv")
    records["Catchment (km²)"] = records["station"].map({"S01": 10**6})
    records.to_csv(path := tmp_path / "records.csv", index=False)
    header = next(name for name in records if name.startswith("TN"))
    typed = {"INPUT": [path], "AREA_FIELD": "Catchment (km²)", "FIELD": header}
    outputs = {"stations_upstream": tmp_path / "up.gpkg", "placement_report": tmp_path / "p.html"}
    run("tracingworkflow", **chain_inputs(sample, tmp_path)["tracingworkflow"] | typed, **outputs)
    assert "tn" in gpd.read_file(outputs["stations_upstream"], layer=0)
    assert "Differs from the known area" in outputs["placement_report"].read_text(encoding="utf-8")


def test_a_model_keeps_its_id_in_chinese(chinese):
    model = QgsApplication.processingRegistry().createAlgorithmById("envirogauge:gradingworkflow")
    assert model.name() == "gradingworkflow"
    assert not any(p.description().isascii() for p in model.parameterDefinitions())


def test_a_model_passes_on_the_answers_and_converts_coordinates_once(sample, tmp_path):
    series = pd.read_csv(sample / "air_series.csv")
    series = series[series["station"] == series["station"][0]]
    series["time"] = pd.to_datetime(series["time"]).dt.strftime("%m-%d %H:%M")
    series.to_csv(path := tmp_path / "series.csv", index=False)
    answers = {"YEAR": 2021, "COORDINATES": 1}
    outputs = {"model": tmp_path / "m.egmodel", "nox_forecast": tmp_path / "f.gpkg"}
    run("airworkflow", INPUT=path, **answers, **outputs)
    run("importtable", INPUT=[path], OUTPUT=tmp_path / "once.gpkg", **answers)
    forecast, once = (
        gpd.read_file(tmp_path / name, layer=name[:-5]) for name in ("f.gpkg", "once.gpkg")
    )
    assert set(forecast["time"].dt.year) == {2021}
    assert forecast.geometry[0].distance(once.geometry[0]) < 1e-7


def test_a_model_loads_its_basins_under_the_stations():
    order = [output.name() for output in ListedChain("watershedworkflow").orderedOutputs()]
    assert order.index("Water quality") < order.index("Streams") < order.index("Classed stations")


def test_native_algorithms_before_and_after_ours(sample):
    import processing

    model = QgsProcessingModelAlgorithm("chain")
    chain = {
        "native:extractbyexpression": {
            "INPUT": str(sample / "water_records.csv"),
            "EXPRESSION": "station IN ('S01', 'S02')",
        },
        "envirogauge:gradewater": {"WATER_BODY": 0, "PERIOD": 3},
        "native:buffer": {"DISTANCE": 0.01},
    }
    previous = None
    for name, values in chain.items():
        child = QgsProcessingModelChildAlgorithm(name)
        child.setChildId(short := name.partition(":")[2])
        for key, value in values.items():
            child.addParameterSources(key, [Source.fromStaticValue(value)])
        if previous:
            child.addParameterSources("INPUT", [Source.fromChildOutput(previous, "OUTPUT")])
            (output := QgsProcessingModelOutput(short, short)).setChildOutputName("OUTPUT")
            child.setModelOutputs({short: output})
        previous = model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    results = processing.run(model, {"gradewater": "memory:", "buffer": "memory:"})
    assert results["gradewater"].renderer().type() == "categorizedSymbol"
    grades = [feature["grade"] for feature in results["buffer"].getFeatures()]
    assert len(grades) == 2 * 3 and set(grades) <= {1, 2}  # both lie in the forest


def test_a_saved_output_can_be_read_as_it_is_loaded(sample, tmp_path):
    """The dialog and later steps get the very layer that was styled."""
    context = QgsProcessingContext()
    values = {"INPUT": sample / "water_records.csv", "WATER_BODY": 0, "PERIOD": 3}
    address = run("gradewater", None, context, OUTPUT=tmp_path / "a.gpkg", **values)["OUTPUT"]
    layer = QgsProcessingUtils.mapLayerFromString(address, context)
    assert layer.customProperty(TITLE) and len(list(layer.getFeatures())) == 71 * 3


def test_a_batch_runs_each_row(sample, tmp_path):
    """The batch dialog makes an instance for each row, and keeps a row's failure to itself."""
    from qgis.core import QgsProcessingBatchFeedback, QgsProcessingException, QgsProcessingFeedback

    feedback = QgsProcessingBatchFeedback(3, whole := QgsProcessingFeedback())
    counts = []
    for row, body in enumerate([0, None, 1]):
        feedback.setCurrentStep(row)
        values = {"INPUT": sample / "water_records.csv", "OUTPUT": tmp_path / f"{row}.gpkg"}
        try:
            layer = QgsVectorLayer(run("gradewater", feedback, WATER_BODY=body, **values)["OUTPUT"])
            counts.append(sum(feature["grade"] <= 3 for feature in layer.getFeatures()))
        except QgsProcessingException:
            counts.append(None)
    assert counts[1] is None and counts[0] > counts[2]  # lakes have stricter limits
    assert whole.progress() == 100
