"""What every algorithm shares: the dependency check, the worker, errors, safe writing, styles.

This is loaded at every start of QGIS, so what only a run needs is imported by the run.
"""

from abc import abstractmethod
from contextlib import closing
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from .. import dependencies
from ..algorithms.errors import CancelledError, InputError
from ..algorithms.files import RASTER_SUFFIXES, is_in_use, unwritable
from ..algorithms.i18n import listing, tr
from .groups import GROUPS, icon, icon_path
from .job import Job
from .parameters import Definition
from .preloading import preload_behind_dialog
from .styling.style import CAPTION, SYNTHETIC, Style
from .worker import Worker, running


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's module gives its id, and its package its group.

    `title`, `summary` (one sentence), `help` (paragraphs) and `keywords` (comma-separated) are
    marked for translation.
    """

    title = summary = help = keywords = ""

    @abstractmethod
    def declare(self) -> list[Definition | QgsProcessingOutputDefinition]:
        """The parameters in the dialog's order, and any number outputs."""

    def work(self, job: Job) -> None:
        """Call the science and hand its results to the job. This runs on the worker thread."""
        raise NotImplementedError

    def name(self) -> str:
        return self.__module__.split(".")[-1]

    def groupId(self) -> str:
        return self.__module__.split(".")[-2]

    def group(self) -> str:
        return tr(GROUPS[self.groupId()])

    def displayName(self) -> str:
        return tr(self.title)

    def shortDescription(self) -> str:
        return tr(self.summary)

    def shortHelpString(self) -> str:
        return f"{tr(self.summary)}\n\n{tr(self.help)}"

    def tags(self) -> list[str]:
        """Searches find an algorithm by its English words in every language."""
        words = f"{self.keywords},{tr(self.keywords)},{self.name()}".split(",")
        return list(dict.fromkeys(word.strip() for word in words))

    def icon(self) -> QIcon:
        return icon(self.groupId())

    def svgIconPath(self) -> str:
        return icon_path(self.groupId())

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """QGIS asks this just before it builds the usual dialog."""
        preload_behind_dialog()

    def initAlgorithm(self, config: dict[str, Any] | None = None) -> None:
        self._styled: dict[str, tuple[str, Style]] = {}  # keys and styles, by address
        for definition in self.declare():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: Any
    ) -> dict[str, Any]:
        try:
            with running():
                return self.perform(parameters, context, feedback or QgsProcessingFeedback())
        except InputError as error:
            message = error.message
        except CancelledError:
            message = tr("Cancelled.")
        except MemoryError:
            message = tr("The computer ran out of memory. Try a smaller area or fewer rows.")
        except Exception as error:
            if dependencies.is_import_failure(error):
                message = tr(
                    "A Python package does not work: {cause}. This can follow an update of QGIS. "
                    "To repair it, choose Plugins > EnviroGauge > Install missing packages.",
                    cause=str(error).strip().rstrip("."),
                )
            elif isinstance(error, OSError):
                message = str(unwritable(error.filename or tr("the output"), error))
            else:
                raise
        # Raised out here, so that the failed run's arrays are freed.
        raise QgsProcessingException(message)

    def perform(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: Any
    ) -> dict[str, Any]:
        from ..algorithms.threads import one_blas_thread
        from .delivery.guard import check_run
        from .delivery.loaded import detached
        from .delivery.transfer import maps_in_folders

        if unmet := dependencies.unmet():
            raise InputError(
                tr(
                    "EnviroGauge needs these Python packages: {packages}. To get them, choose "
                    "Plugins > EnviroGauge > Install missing packages.",
                    packages=listing(unmet, len(unmet)),
                )
            )
        worker = Worker(feedback)
        job = Job(self.parameterDefinitions(), parameters, context, worker.progress)

        def work() -> None:
            with one_blas_thread():
                self.work(job)
            job.label_outputs()

        with closing(job):
            check_run(self.parameterDefinitions(), parameters, job.destinations, context)
            maps = maps_in_folders(job.destinations, context)
            with detached([layer for layer in maps if is_in_use(Path(layer.source()))]):
                worker.run(work, clean_up=job.close)
            results = job.deliver()
        self._synthetic = bool(job.styles) and job.synthetic
        self._styled = {results[k]: (k, style) for k, style in job.styles.items() if k in results}
        for name, style in job.file_styles.items():
            self._styled[str(Path(results["OUTPUT"], name))] = "OUTPUT", style
        feedback.setProgress(100)
        return results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: Any) -> dict[str, Any]:
        """Styling here holds in the Toolbox, in models, in memory and in files opened later."""
        from .delivery.geopackage import locked
        from .delivery.loaded import layers_of_same_data
        from .layers import quiet_gdal
        from .styling.files import ORIGIN, origin_of, style_not_saved
        from .styling.stacking import height

        for address, (key, style) in self._styled.items():
            file, hints = Path(address.partition("|layername=")[0]), QgsProcessingUtils.LayerHint
            hint = hints.Raster if file.suffix.lower() in RASTER_SUFFIXES else hints.Vector
            with locked([file]), quiet_gdal():
                if layer := QgsProcessingUtils.mapLayerFromString(address, context, True, hint):
                    layer.setCustomProperty(ORIGIN, origin_of(self.parameterDefinition(key)))
                    layer.setCustomProperty(SYNTHETIC, self._synthetic or "")
                    if not style.apply(layer):
                        feedback.pushWarning(style_not_saved(layer))
                    # Layers of an earlier run keep their look, but not its period or accuracy.
                    for other in layers_of_same_data(layer, context):
                        other.setCustomProperty(CAPTION, style.caption)
            if layer and context.willLoadLayerOnCompletion(address):
                context.layerToLoadOnCompletionDetails(address).layerSortKey = height(layer)
        return {}
