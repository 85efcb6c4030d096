"""Write processing/models/*.model3. Inputs take their labels and help from the algorithms."""

from dataclasses import dataclass, field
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
from ..processing.chains import CHAINS, FOLDER, GROUP
from .headless import start_qgis

Source = QgsProcessingModelChildParameterSource


@dataclass(frozen=True)
class Step:
    """Keys are the algorithm's. KEY=NAME gives the model's name for one, where that differs."""

    algorithm: str
    asks: str = ""  # inputs of the model
    takes: str = ""  # KEY=algorithm.OUTPUT
    gives: dict[str, str] = field(default_factory=dict)  # labels of the model's outputs


# QGIS makes an output's key from its label, so "Water quality" is `water_quality` in scripts.
MODEL = {"MODEL": mark("Model"), "REPORT": mark("Model report")}
STEPS = {
    "watershedworkflow": [
        Step("summarizestations", "INPUT STATIONS"),
        Step(
            "clusterstations",
            "CLASSES",
            "INPUT=summarizestations.OUTPUT",
            {"OUTPUT": mark("Classed stations"), "REPORT": mark("Class report")},
        ),
        Step(
            "delineate",
            "DEM RIVERS BASIN_COUNT",
            "OUTLETS=clusterstations.OUTPUT",
            {"STREAMS": mark("Streams")},
        ),
        Step("basinstatistics", "DEM RASTERS LANDCOVER LEGEND", "INPUT=delineate.OUTPUT"),
        Step(
            "trainforest",
            "LEGEND",
            "INPUT=basinstatistics.OUTPUT STATIONS=delineate.SNAPPED",
            MODEL,
        ),
        Step(
            "predictbasins",
            "",
            "INPUT=basinstatistics.OUTPUT MODEL=trainforest.MODEL",
            {"OUTPUT": mark("Water quality"), "REPORT": mark("Report")},
        ),
    ],
    "gradingworkflow": [
        Step(
            "importtable",
            "INPUT STATIONS UNITS YEAR DATE_ORDER",
            "",
            {"REPORT": mark("Import report")},
        ),
        Step(
            "gradewater",
            "WATER_BODY LAKES PERIOD",
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Grades"), "BULLETIN": mark("Bulletin"), "REPORT": mark("Report")},
        ),
        Step(
            "gradeppfs",
            "WATER_BODY LAKES",
            "INPUT=importtable.OUTPUT",
            {"OUTPUT": mark("Projection pursuit grades")},
        ),
    ],
    "satelliteworkflow": [
        Step("extractbands", "SCENE_FOLDER STATIONS RECORDS WATER WATER_BODY DEM GAINS"),
        Step("trainelm", "", "INPUT=extractbands.OUTPUT", MODEL),
        Step(
            "monitorscenes",
            "SCENE_FOLDER WATER ZONES DEM GAINS",
            "MODEL=trainelm.MODEL",
            {
                "OUTPUT": mark("Folder of maps"),
                "FREQUENCY": mark("Pollution frequency"),
                "SUMMARY": mark("Zones by date"),
                "REPORT": mark("Report"),
            },
        ),
    ],
    "bloomworkflow": [
        Step("trainbloom", "INPUT TARGET_FIELD THRESHOLD LEAD GROUP_FIELD STATIONS", "", MODEL),
        Step(
            "warnbloom",
            "INPUT STATIONS",
            "MODEL=trainbloom.MODEL",
            {"OUTPUT": mark("Bloom warnings"), "REPORT": mark("Report")},
        ),
    ],
    "airworkflow": [
        Step("repairseries", "INPUT"),
        Step("counttraffic", "INPUT=CAMERAS", "SERIES=repairseries.OUTPUT"),
        Step("trainnox", "LEAD", "INPUT=counttraffic.OUTPUT", MODEL),
        Step(
            "forecastnox",
            "FUTURE STATIONS",
            "INPUT=counttraffic.OUTPUT MODEL=trainnox.MODEL",
            {"OUTPUT": mark("NOx forecast"), "REPORT": mark("Report")},
        ),
    ],
}
BOX = QSizeF(250, 34)


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(word.split("=")[0], word.split("=")[-1]) for word in text.split()]


def _placed(component: Any, column: int, y: float) -> Any:
    component.setPosition(QPointF(160 + 360 * column, y))
    component.setSize(BOX)
    return component


def build(name: str) -> QgsProcessingModelAlgorithm:
    """Inputs stand on the left, steps in the middle and outputs on the right."""
    title, summary = CHAINS[name]
    model = QgsProcessingModelAlgorithm(title, GROUP)
    helps = {"ALG_DESC": summary, "SHORT_DESCRIPTION": summary}
    asked: list[str] = []
    y = 60
    for step in STEPS[name]:
        child = QgsProcessingModelChildAlgorithm(f"envirogauge:{step.algorithm}")
        algorithm = QgsApplication.processingRegistry().algorithmById(child.algorithmId())
        child.setChildId(step.algorithm)
        child.setDescription(algorithm.displayName())
        for key, own in _pairs(step.asks):
            if own not in asked:
                stored = algorithm.parameterDefinition(key).toVariantMap() | {"name": own}
                place = _placed(QgsProcessingModelParameter(own), 0, 60 + 64 * len(asked))
                model.addModelParameter(
                    QgsProcessingParameters.parameterFromVariantMap(stored), place
                )
                asked.append(own)
                helps[own] = algorithm.parameterDefinition(key).help()
            child.addParameterSources(key, [Source.fromModelParameter(own)])
        for key, origin in _pairs(step.takes):
            child.addParameterSources(key, [Source.fromChildOutput(*origin.split("."))])
        outputs = {}
        for row, (key, label) in enumerate(step.gives.items()):
            definition = algorithm.parameterDefinition(key)
            helps[model.safeName(label)] = definition.help()
            output = outputs[label] = _placed(
                QgsProcessingModelOutput(label, label), 2, y + 50 * row
            )
            output.setChildId(step.algorithm)
            output.setChildOutputName(key)
            output.setMandatory(not definition.flags() & Qgis.ProcessingParameterFlag.Optional)
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(_placed(child, 1, y))
        y += max(120, 50 * len(outputs) + 20)
    model.setHelpContent(helps)
    model.setParameterOrder(asked)
    model.updateDestinationParameters()
    return model


if __name__ == "__main__":
    start_qgis()
    for name in CHAINS:
        build(name).toFile(str(FOLDER / f"{name}.model3"))
