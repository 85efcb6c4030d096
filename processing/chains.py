"""The shipped .model3 files, as the Toolbox shows them. scripts/build_models.py writes them."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingModelAlgorithm

from ..algorithms.errors import InputError
from ..algorithms.i18n import mark, tr
from .preloading import preload_behind_dialog

FOLDER = Path(__file__).parent / "models"
GROUP = mark("Whole workflows (models)")
# File name and id: title, summary.
CHAINS = {
    "watershedworkflow": (
        mark("Watershed map, step by step"),
        mark("From a DEM, land cover and samples to a map of every sub-basin's water quality."),
    ),
    "basinworkflow": (
        mark("Basin concentrations and new stations"),
        mark("From a DEM, land cover and samples to concentrations and where to monitor next."),
    ),
    "tracingworkflow": (
        mark("Delineate and trace upstream"),
        mark("From a DEM and monitoring files to the reach in which the water gets worse."),
    ),
    "gradingworkflow": (
        mark("Import and grade"),
        mark("From monitoring files to grades by GB 3838 and projection pursuit, and a bulletin."),
    ),
    "bulletinworkflow": (
        mark("Monthly bulletin, changes and ranking"),
        mark("From files that cover both periods to the bulletin, the changes and the ranking."),
    ),
    "satelliteworkflow": (
        mark("GF-1 archives to pollution maps"),
        mark(
            "From a folder of scenes and station records to a map of polluted water for each date."
        ),
    ),
    "scumworkflow": (
        mark("Product to daily bloom report"),
        mark("From a Sentinel-2 or Landsat product to the map of scum and the day's report."),
    ),
    "retrievalworkflow": (
        mark("Scenes and samples to concentration maps"),
        mark("From a folder of scenes and station records to a model and a map for each date."),
    ),
    "concentrationworkflow": (
        mark("Product to concentration map"),
        mark("From a Sentinel-2 or Landsat product and a retrieval model to the day's map."),
    ),
    "bloomworkflow": (
        mark("Train and warn of blooms"),
        mark("From lake records to a bloom-warning model, its warnings and a bulletin."),
    ),
    "airworkflow": (
        mark("Repair, train and forecast air quality"),
        mark("From roadside series, with or without a traffic column, to hourly forecasts."),
    ),
    "trafficworkflow": (
        mark("Count traffic and forecast air quality"),
        mark("From roadside series and camera records to hourly forecasts."),
    ),
    "controlsworkflow": (
        mark("Repair series and evaluate controls"),
        mark("From a station's raw export to the effect of traffic controls or a lockdown."),
    ),
}
# What the Toolbox and the menus ask of every algorithm when QGIS starts.
ENTRY_METHODS = {
    *("id", "name", "displayName", "shortDescription", "tags", "group", "groupId"),
    *("icon", "svgIconPath", "provider", "create", "createInstance"),
}


class Chain(QgsProcessingModelAlgorithm):
    """A model whose id stays the same in every language. It is empty until `read`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def read(self) -> None:
        self.fromFile(str(FOLDER / f"{self._name}.model3"))
        self._translate()
        self._sort_outputs()  # which also hands the translated labels to the Results Viewer

    def _sort_outputs(self) -> None:
        """From top to bottom as in the designer. QGIS would list them by the steps' ids."""
        for output in sorted(self.orderedOutputs(), key=lambda output: output.position().y()):
            definition = self.parameterDefinition(self.safeName(output.name())).clone()
            self.removeParameter(definition.name())
            self.addParameter(definition)

    def _translate(self) -> None:
        helps = {key: tr(text) for key, text in self.helpContent().items()}
        self.setHelpContent(helps)
        for name, step in self.childAlgorithms().items():
            self.childAlgorithm(name).setDescription(tr(step.description()))
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(definition.description()))
            definition.setHelp(helps.get(definition.name(), ""))
            if definition.type() == "enum":
                definition.setOptions([tr(option) for option in definition.options()])

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: Any
    ) -> bool:
        """A late step does not know what an early one read, so the whole model is guarded too."""
        from .delivery.addresses import read_destination
        from .delivery.guard import check_run

        try:
            with ExitStack() as stack:
                outputs = self.destinationParameterDefinitions()
                chosen = filter(None, (read_destination(d, parameters, context) for d in outputs))
                destinations = [stack.enter_context(closing(output)) for output in chosen]
                check_run(self.parameterDefinitions(), parameters, destinations, context)
        except InputError as error:
            raise QgsProcessingException(error.message) from None
        return True

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: Any) -> dict[str, Any]:
        """QGIS names a model's layers after its outputs' keys, which are English."""
        for address, details in context.layersToLoadOnCompletion().items():
            context.layerToLoadOnCompletionDetails(address).name = tr(details.name)
        return {}

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        preload_behind_dialog()

    def createInstance(self) -> "Chain":
        chain = Chain(self._name)
        chain.read()
        return chain

    def name(self) -> str:
        return self._name

    def displayName(self) -> str:
        return tr(CHAINS[self._name][0])

    def shortDescription(self) -> str:
        return tr(CHAINS[self._name][1])

    def shortHelpString(self) -> str:
        return f"{self.shortDescription()}\n\n" + tr(
            "This model chains EnviroGauge's single steps with their default settings. To change "
            "it, open {file} from the plugin's processing/models folder in the model designer, "
            "and save a copy.",
            file=f"{self._name}.model3",
        )

    def tags(self) -> list[str]:
        return ["model", "workflow", *tr("model,workflow").split(",")]

    def group(self) -> str:
        return tr(GROUP)

    def groupId(self) -> str:
        return "models"


class ListedChain(Chain):
    """The provider's copy, which is never run: QGIS runs what `createInstance` gives.

    A file takes about 10 ms to read, too long for each start of QGIS. So this copy reads its own
    only when it is asked for more than its entry in the Toolbox.
    """

    _is_read = False

    def _read_once(self) -> None:
        if not self._is_read:
            self._is_read = True
            self.read()

    def __getattribute__(self, name: str) -> Any:
        """A script may call any of a model's methods, such as `parameterDefinitions`."""
        if not name.startswith("_") and name not in ENTRY_METHODS:
            self._read_once()
        return super().__getattribute__(name)

    # C++ reads the parameters without calling Python, but always calls one of these two first.

    def flags(self) -> Any:
        self._read_once()
        return super().flags()

    def shortHelpString(self) -> str:
        self._read_once()
        return super().shortHelpString()
