"""Switching the plugin off and on, as an upgrade does, and its sample project."""

from qgis.core import QgsProject

from envirogauge.desktop.sample import add_inputs
from envirogauge.scripts.headless import run
from envirogauge.tests.helpers import run_python

RELOAD = """
from qgis import utils
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
utils.available_plugins = ["envirogauge"]
for _ in range(2):
    assert utils.loadPlugin("envirogauge") and utils.startProcessingPlugin("envirogauge")
    print(len(application.processingRegistry().providerById("envirogauge").algorithms()))
    assert utils.unloadPlugin("envirogauge")
"""


def test_every_algorithm_comes_back_after_a_reload(tmp_path):
    first, second = map(int, run_python(RELOAD, cwd=tmp_path).split())
    assert first == second > 25


RELOAD_DURING_A_RUN = """
from qgis import utils
from qgis.core import *
from qgis.PyQt.QtCore import QEventLoop, Qt
application = QgsApplication([], False)
application.initQgis()
utils.available_plugins = ["envirogauge"]
assert utils.loadPlugin("envirogauge") and utils.startProcessingPlugin("envirogauge")
algorithm = application.processingRegistry().algorithmById("envirogauge:sampledata")
loop, context, feedback = QEventLoop(), QgsProcessingContext(), QgsProcessingFeedback()
task = QgsProcessingAlgRunnerTask(algorithm, {"OUTPUT": "sample"}, context, feedback)
def reload():
    feedback.progressChanged.disconnect(reload)
    assert utils.unloadPlugin("envirogauge")
    assert utils.loadPlugin("envirogauge") and utils.startProcessingPlugin("envirogauge")
feedback.progressChanged.connect(reload, Qt.ConnectionType.QueuedConnection)
task.executed.connect(loop.quit)
application.taskManager().addTask(task)
loop.exec()
print(feedback.textLog().splitlines()[-1])
"""


def test_a_reload_during_a_run_cancels_it_cleanly(tmp_path):
    assert run_python(RELOAD_DURING_A_RUN, cwd=tmp_path) == "Cancelled."
    assert list(tmp_path.iterdir()) == []


def test_the_sample_project_holds_every_input(tmp_path):
    run("sampledata", OUTPUT=tmp_path)
    add_inputs(project := QgsProject(), tmp_path)
    layers = {layer.name(): layer for layer in project.mapLayers().values()}
    assert {"dem", "rivers", "water_records", "lake_zones", "air_series"} <= layers.keys()
    assert all(layer.isValid() for layer in layers.values())
    assert layers["landcover"].renderer().type() == "paletted"
