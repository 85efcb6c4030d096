import pytest

from envirogauge.algorithms.satellite.training import train_elm
from envirogauge.tests.satellite import lake


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A model that tells the synthetic lake's dirty water from its clean water."""
    path = tmp_path_factory.mktemp("model") / "lake.egmodel"
    train_elm(lake.pixel_table(), folds=2).model.save(path)
    return path


@pytest.fixture
def archive(tmp_path):
    """Four dates: the west is polluted on three, and the east on one of the three that saw it."""
    (folder := tmp_path / "archive").mkdir()
    west, east = (lake.WEST, lake.DIRTY), (lake.EAST, lake.DIRTY)
    for day, patches in enumerate([[west], [west, east], [], [west, (lake.EAST, lake.CLOUD)]], 1):
        lake.make_scene(folder / f"{day}.tif", lake.paint(*patches), f"2021-05-0{day}")
    return folder
