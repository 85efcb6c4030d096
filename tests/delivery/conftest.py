import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingProvider
from shapely import Point

from envirogauge.tests.delivery import trial
from envirogauge.tests.helpers import make_layer, make_raster


@pytest.fixture(scope="module", autouse=True)
def provider(plugin):
    class Trial(QgsProcessingProvider):
        def id(self):
            return "trial"

        name = id

        def loadAlgorithms(self):
            self.addAlgorithm(trial.Copy())

    QgsApplication.processingRegistry().addProvider(added := Trial())
    yield
    QgsApplication.processingRegistry().removeProvider(added)


@pytest.fixture
def points(tmp_path):
    places = [Point(500_000 + step, 3_400_000) for step in (0, 100, 200)]
    return make_layer(tmp_path / "站 点.gpkg", places, kind=[1, 2, 3], name=["太湖", "=1+1", None])


@pytest.fixture
def dem(tmp_path):
    return make_raster(tmp_path / "dem.tif", np.ones((2, 2), "float32"))


@pytest.fixture(autouse=True)
def fresh_start(project):
    trial.started.clear()
