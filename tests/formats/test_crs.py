"""What is read from QGIS's layers."""

import threading

import pyproj
from qgis.core import Qgis, QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QThreadPool

from envirogauge.processing.layers import wkt


def test_a_crs_outlives_the_thread_that_first_used_it():
    code, used, shared = "EPSG:4549", threading.Event(), threading.Event()

    def task():
        QgsCoordinateReferenceSystem(code)
        used.set()
        shared.wait(10)

    QgsCoordinateReferenceSystem.invalidateCache()
    pool = QThreadPool()
    pool.start(task)
    used.wait(10)
    crs = QgsCoordinateReferenceSystem(code)
    crs.toWkt(Qgis.CrsWktVariant.Wkt1Gdal)
    shared.set()
    pool.waitForDone()  # which also ends the pool's threads

    assert pyproj.CRS(wkt(crs)).to_epsg() == 4549
