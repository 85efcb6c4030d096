"""The sample project: the synthetic region's inputs, ready for the Toolbox."""

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsHillshadeRenderer,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QPainter
from qgis.PyQt.QtWidgets import QDockWidget, QFileDialog, QLineEdit

from ..algorithms.i18n import tr

VISIBLE = ["stations.gpkg", "lake.gpkg", "rivers.gpkg", "landcover.tif"]


def open_layer(file: Path) -> QgsMapLayer:
    """Named after its file, as the walk-throughs call it."""
    layer = (QgsRasterLayer if file.suffix == ".tif" else QgsVectorLayer)(str(file), file.stem)
    layer.loadDefaultStyle()  # the constructor drops its dates
    return layer


def add_layers(group: QgsLayerTreeGroup, project: QgsProject, layers: list[QgsMapLayer]) -> None:
    for layer in project.addMapLayers(layers, False):
        group.addLayer(layer).setExpanded(False)


def relief(dem: Path) -> QgsRasterLayer:
    """Shading that darkens whatever lies under it."""
    layer = QgsRasterLayer(str(dem), tr("Relief"))
    layer.setRenderer(QgsHillshadeRenderer(layer.dataProvider(), 1, 315, 55))
    layer.brightnessFilter().setBrightness(75)
    layer.brightnessFilter().setContrast(10)
    layer.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
    layer.setOpacity(0.5)
    layer.dataProvider().enableProviderResampling(True)
    layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)
    return layer


def add_inputs(project: QgsProject, folder: Path) -> QgsLayerTreeGroup:
    """Add the sample's inputs to the project, and return the group that is visible."""
    root = project.layerTreeRoot()
    visible = root.addGroup(tr("Synthetic region"))
    *above, land = (open_layer(folder / name) for name in VISIBLE)
    add_layers(visible, project, [*above, relief(folder / "dem.tif"), land])
    others = [file for file in sorted(folder.iterdir()) if file.name not in VISIBLE]
    for title, suffixes in (tr("Records"), [".csv"]), (tr("More inputs"), [".gpkg", ".tif"]):
        group = root.addGroup(title)
        add_layers(group, project, [open_layer(file) for file in others if file.suffix in suffixes])
        group.setItemVisibilityCheckedRecursive(False)
        group.setExpanded(False)
    project.setTitle(tr("EnviroGauge sample (synthetic)"))
    project.setCrs(land.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(land.extent(), land.crs()))
    return visible


def show_toolbox(iface: Any) -> None:
    """With our algorithms listed. It is closed in a new profile."""
    if toolbox := iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox"):
        toolbox.show()
        toolbox.findChild(QLineEdit, "searchBox").setText("EnviroGauge")


def open_sample_project(iface: Any) -> None:
    title = tr("Choose where to put the sample folder (about 30 MB)")
    if parent := QFileDialog.getExistingDirectory(iface.mainWindow(), title, str(Path.home())):
        make_and_open(iface, Path(parent))


def make_and_open(iface: Any, parent: Path) -> QgsProcessingAlgRunnerTask:
    """Into a new folder, so that work saved in an earlier sample is safe."""
    names = (f"envirogauge-sample-{number}" for number in count(1))
    folder = next(parent / name for name in names if not (parent / name).exists())
    algorithm = QgsApplication.processingRegistry().algorithmById("envirogauge:sampledata")
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    task = QgsProcessingAlgRunnerTask(algorithm, {"OUTPUT": str(folder)}, context, feedback)

    def finished(succeeded: bool, _: object) -> None:
        context.temporaryLayerStore().removeAllMapLayers()
        if not succeeded:
            if not feedback.isCanceled():
                iface.messageBar().pushWarning("EnviroGauge", feedback.textLog().splitlines()[-1])
            return
        project, file = QgsProject(), folder / "sample.qgz"
        add_inputs(project, folder)
        project.write(str(file))
        project.clear()
        if iface.newProject(True):  # offers to save the open project
            iface.addProject(str(file))
            show_toolbox(iface)

    task.executed.connect(finished)
    QgsApplication.taskManager().addTask(task)
    return task
