import pytest

from envirogauge.algorithms.watershed.quality.training import train_forest
from envirogauge.tests.quality.landscape import make_landscape


@pytest.fixture(scope="session")
def land():
    return make_landscape()


@pytest.fixture(scope="session")
def trained(land):
    return train_forest(land.basins, land.stations)
