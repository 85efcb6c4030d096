"""Write processing/models/*.model3. Inputs take their labels and help from the algorithms."""

import re
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameters,
)
from qgis.PyQt.QtCore import QPointF, QSizeF

from ..algorithms.i18n import mark
from ..processing import parameters as p
from ..processing.chains import CHAINS, FOLDER, GROUP
from .headless import start_qgis

Source = QgsProcessingModelChildParameterSource


@dataclass(frozen=True)
class ModelStep:
    """Keys are the algorithm's. KEY=NAME gives the model's name for one, where that differs."""

    algorithm: str
    inputs: str = ""  # inputs of the model
    links: str = ""  # KEY=algorithm.OUTPUT
    outputs: dict[str, str] = field(default_factory=dict)  # labels of the model's outputs


# QGIS makes an output's key from its label, so "Water quality" is `water_quality` in scripts.
MODEL = {"MODEL": mark("Model"), "REPORT": mark("Model report")}
BY_ZONE = {"SUMMARY": mark("Summary by zone"), "REPORT": mark("Report")}
# Answers to the reader's questions, for each step that reads a user's table. COORDINATES is apart:
# it also moves points that an earlier step made, so only one step on a path may have it.
READING = "UNITS YEAR DATE_ORDER TIME_ZONE TABLE_CRS DECIMAL_MARK IGNORE COLUMNS ENCODING"
SCENES = "SCENE_FOLDER WATER DEM GAINS LATEST_GAINS ELEVATION AOT"
LAKE_RECORDS = f"STATIONS STATION_FIELD DATE_FIELD {READING} COORDINATES"
REPAIR = ModelStep("repairseries", f"INPUT TIME_FIELD STATION_FIELD {READING}")
IMPORT = ModelStep(
    "importtable",
    f"INPUT INPUT_FOLDER STATIONS {READING} COORDINATES",
    outputs={"REPORT": mark("Import report")},
)
SUMMARIZE = ModelStep("summarizestations", f"INPUT STATIONS STATION_FIELD {READING} COORDINATES")
CLUSTER = ModelStep("clusterstations", "CLASSES WATER_BODY LAKES", "INPUT=summarizestations.OUTPUT")
DELINEATE = ModelStep(
    "delineate",
    "DEM RIVERS AREA_FIELD BASIN_COUNT",
    "OUTLETS=clusterstations.OUTPUT",
    {"STREAMS": mark("Streams"), "REPORT": mark("Placement report")},
)
DESCRIBE = ModelStep("basinstatistics", "DEM RASTERS LANDCOVER LEGEND", "INPUT=delineate.OUTPUT")
DESCRIBED = "INPUT=basinstatistics.OUTPUT STATIONS=delineate.SNAPPED"
PERIODS = "WATER_BODY LAKES BULLETIN_PERIOD BASE_PERIOD LEVELS TARGET"
EXTRACT = ModelStep("extractbands", f"STATIONS RECORDS WATER_BODY {SCENES} {READING} COORDINATES")
IMPORT_SCENE = ModelStep(
    "importscene", "INPUT EXTENT MASK", outputs={"OUTPUT": mark("Prepared scene")}
)


def _forecast_from(series: str) -> list[ModelStep]:
    return [
        ModelStep("trainnox", "TARGET_FIELD LEAD HOLIDAYS", f"INPUT={series}.OUTPUT", MODEL),
        ModelStep(
            "forecastnox",
            f"FUTURE STATIONS LIMIT {READING} COORDINATES",
            f"INPUT={series}.OUTPUT MODEL=trainnox.MODEL",
            {
                "OUTPUT": mark("NOx forecast"),
                "DAILY": mark("Daily forecast"),
                "REPORT": mark("Report"),
            },
        ),
    ]


STEPS = {
    "watershedworkflow": [
        SUMMARIZE,
        replace(
            CLUSTER, outputs={"OUTPUT": mark("Classed stations"), "REPORT": mark("Class report")}
        ),
        DELINEATE,
        DESCRIBE,
        ModelStep("trainforest", "LEGEND", DESCRIBED, MODEL),
        ModelStep(
            "predictbasins",
            "",
            f"{DESCRIBED} MODEL=trainforest.MODEL",
            {"OUTPUT": mark("Water quality"), "REPORT": mark("Report")},
        ),
    ],
    # QGIS runs every step, so in the model above these could not be skipped, and might stop it.
    "basinworkflow": [
        SUMMARIZE,
        CLUSTER,
        DELINEATE,
        DESCRIBE,
        ModelStep("trainforest", "LEGEND", DESCRIBED),
        ModelStep(
            "suggeststations",
            "COUNT",
            "INPUT=basinstatistics.OUTPUT MODEL=trainforest.MODEL",
            {"OUTPUT": mark("Suggested stations"), "REPORT": mark("Suggestion report")},
        ),
        ModelStep(
            "basinconcentrations",
            "TARGET LEGEND WATER_BODY LAKES",
            DESCRIBED,
            {"OUTPUT": mark("Concentrations by basin"), "REPORT": mark("Report")},
        ),
    ],
    "tracingworkflow": [
        IMPORT,
        ModelStep("summarizestations", "", "INPUT=importtable.OUTPUT"),
        replace(DELINEATE, links="OUTLETS=summarizestations.OUTPUT"),
        ModelStep(
            "traceupstream",
            "STATION FIELD SOURCES START END",
            "INPUT=importtable.OUTPUT BASINS=delineate.OUTPUT STATIONS=delineate.SNAPPED",
            {
                "OUTPUT": mark("Stations upstream"),
                "REACHES": mark("Reaches"),
                "REPORT": mark("Report"),
            },
        ),
    ],
    "gradingworkflow": [
        IMPORT,
        ModelStep(
            "gradewater",
            "WATER_BODY LAKES PERIOD",
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Grades"), "BULLETIN": mark("Bulletin"), "REPORT": mark("Report")},
        ),
        ModelStep(
            "gradeppfs",
            "WATER_BODY LAKES",
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Projection pursuit grades")},
        ),
    ],
    "bulletinworkflow": [
        IMPORT,
        ModelStep(
            "comparewater",
            PERIODS,
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Changes"), "REPORT": mark("Report")},
        ),
        ModelStep(
            "rankwater",
            f"{PERIODS} ZONES GROUP_FIELD",
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Ranking"), "REPORT": mark("Ranking report")},
        ),
        ModelStep(  # It reads the files itself, since its annexes list what was left out of them.
            "writebulletin",
            f"{IMPORT.inputs} {PERIODS} ZONES GROUP_FIELDS=GROUP_FIELD "
            "ISSUER APPROVAL_NUMBER TEMPLATE",
            "",
            {"OUTPUT": mark("Bulletin document"), "BULLETIN": mark("Bulletin workbook")},
        ),
    ],
    "satelliteworkflow": [
        EXTRACT,
        ModelStep("trainelm", "", "INPUT=extractbands.OUTPUT", MODEL),
        ModelStep(
            "monitorscenes",
            f"ZONES {SCENES}",
            "MODEL=trainelm.MODEL",
            {
                "OUTPUT": mark("Folder of maps"),
                "FREQUENCY": mark("Pollution frequency"),
                "SUMMARY": mark("Zones by date"),
                "REPORT": mark("Report"),
            },
        ),
    ],
    "scumworkflow": [
        IMPORT_SCENE,
        ModelStep(
            "bloomextent",
            "WATER ZONES NDVI_THRESHOLD SHORE_CELLS",
            "INPUT=importscene.OUTPUT",
            {"OUTPUT": mark("Algal scum"), **BY_ZONE},
        ),
    ],
    "retrievalworkflow": [
        EXTRACT,
        ModelStep("trainretrieval", "TARGET_FIELD", "INPUT=extractbands.OUTPUT", MODEL),
        ModelStep(
            "monitorscenes",
            f"ZONES {SCENES}",
            "MODEL=trainretrieval.MODEL",
            {
                "OUTPUT": mark("Folder of maps"),
                "FREQUENCY": mark("Mean concentration"),
                "SUMMARY": mark("Zones by date"),
                "REPORT": mark("Report"),
            },
        ),
    ],
    "concentrationworkflow": [
        IMPORT_SCENE,
        ModelStep(
            "retrievescene",
            "MODEL WATER ZONES",
            "INPUT=importscene.OUTPUT",
            {"OUTPUT": mark("Concentration"), **BY_ZONE},
        ),
    ],
    "bloomworkflow": [
        ModelStep(
            "trainbloom", f"INPUT TARGET_FIELD THRESHOLD LEAD GROUP_FIELD {LAKE_RECORDS}", "", MODEL
        ),
        ModelStep(
            "warnbloom",
            f"INPUT {LAKE_RECORDS}",
            "MODEL=trainbloom.MODEL",
            {"OUTPUT": mark("Bloom warnings"), "REPORT": mark("Report")},
        ),
    ],
    "airworkflow": [REPAIR, *_forecast_from("repairseries")],
    "trafficworkflow": [
        REPAIR,
        ModelStep("counttraffic", f"INPUT=CAMERAS {READING}", "SERIES=repairseries.OUTPUT"),
        *_forecast_from("counttraffic"),
    ],
    "controlsworkflow": [
        REPAIR,
        ModelStep(
            "evaluatecontrols",
            f"START END TARGET_FIELD HOLIDAYS STATIONS {READING} COORDINATES",
            "INPUT=repairseries.OUTPUT",
            {"OUTPUT": mark("Observed and expected"), "REPORT": mark("Report")},
        ),
    ],
}
BOX = QSizeF(250, 34)


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(word.split("=")[0], word.split("=")[-1]) for word in text.split()]


def _placed(component: Any, column: int, y: float) -> Any:
    component.setPosition(QPointF(160 + 320 * column, y))
    component.setSize(BOX)
    return component


def _as_input(definition: Any, name: str, model: QgsProcessingModelAlgorithm) -> Any:
    """A field is typed where the model has no one layer whose columns QGIS could list."""
    if definition.type() == "field":
        parent = model.parameterDefinition(definition.parentLayerParameterName())
        if parent is None or parent.type() != "source":
            optional = bool(definition.flags() & Qgis.ProcessingParameterFlag.Optional)
            return p.text(name, definition.description(), definition.help(), optional=optional)
    stored = definition.toVariantMap() | {"name": name}
    return QgsProcessingParameters.parameterFromVariantMap(stored)


def build(name: str) -> QgsProcessingModelAlgorithm:
    """From the left: advanced inputs, other inputs, steps and outputs."""
    title, summary = CHAINS[name]
    model = QgsProcessingModelAlgorithm(title, GROUP)
    helps = {"ALG_DESC": summary, "SHORT_DESCRIPTION": summary}
    input_names: list[str] = []
    y, rows = 60, (count(), count())
    for step in STEPS[name]:
        child = QgsProcessingModelChildAlgorithm(f"envirogauge:{step.algorithm}")
        algorithm = QgsApplication.processingRegistry().algorithmById(child.algorithmId())
        child.setChildId(step.algorithm)
        child.setDescription(algorithm.displayName())
        for key, input_name in _pairs(step.inputs):
            if input_name not in input_names:
                definition = _as_input(algorithm.parameterDefinition(key), input_name, model)
                advanced = bool(definition.flags() & Qgis.ProcessingParameterFlag.Advanced)
                column = 0 if advanced else 1
                top = 60 + 64 * next(rows[column])
                place = _placed(QgsProcessingModelParameter(input_name), column, top)
                model.addModelParameter(definition, place)
                input_names.append(input_name)
                helps[input_name] = algorithm.parameterDefinition(key).help()
            child.addParameterSources(key, [Source.fromModelParameter(input_name)])
        for key, origin in _pairs(step.links):
            child.addParameterSources(key, [Source.fromChildOutput(*origin.split("."))])
        outputs = {}
        for row, (key, label) in enumerate(step.outputs.items()):
            definition = algorithm.parameterDefinition(key)
            helps[model.safeName(label)] = definition.help()
            output = outputs[label] = _placed(
                QgsProcessingModelOutput(label, label), 3, y + 50 * row
            )
            output.setChildId(step.algorithm)
            output.setChildOutputName(key)
            output.setMandatory(not definition.flags() & Qgis.ProcessingParameterFlag.Optional)
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(_placed(child, 2, y))
        y += max(120, 50 * len(outputs) + 20)
    model.setHelpContent(helps)
    model.setParameterOrder(input_names)
    # Layers load in this order from the bottom, so the basins lie under streams and stations.
    model.setOutputOrder([f"{s.algorithm}:{key}" for s in STEPS[name][::-1] for key in s.outputs])
    model.updateDestinationParameters()
    return model


def save(model: QgsProcessingModelAlgorithm, path: Path) -> None:
    """Qt writes XML attributes in a random order. Sorting them gives the same bytes on each run."""
    model.toFile(str(path))
    attribute = r' [\w-]+="[^"]*"'

    def in_order(attributes: re.Match[str]) -> str:
        return "".join(sorted(re.findall(attribute, attributes[0])))

    text = re.sub(f"(?:{attribute})+", in_order, path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    start_qgis()
    for name in CHAINS:
        save(build(name), FOLDER / f"{name}.model3")
