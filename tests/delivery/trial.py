"""A small algorithm that copies a layer, on which to try what all algorithms share."""

import threading

import numpy as np
from qgis.core import QgsProcessingOutputLayerDefinition, QgsProperty, QgsRemappingSinkDefinition

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.rasters.reading import Raster
from envirogauge.algorithms.rasters.writing import write_raster
from envirogauge.algorithms.reports.page import Report
from envirogauge.algorithms.vectors.reading import read_features
from envirogauge.processing import parameters as p
from envirogauge.processing.base import Algorithm
from envirogauge.processing.styling.rasters import RasterRamp
from envirogauge.processing.styling.vectors import Class, Classes

started = []  # an entry for each run that got past the guard
release = threading.Event()


class Copy(Algorithm):
    __module__ = "data.copy"
    title = "Copy"

    def declare(self):
        return [
            p.features("INPUT", "Layer", ""),
            p.raster("DEM", "DEM", "", optional=True),
            p.folder("FOLDER", "Folder", "", optional=True),
            p.text("THEN", "Then", ""),
            p.number("EMPTY", "Empty", ""),
            p.layer_output("OUTPUT", "Copy", ""),
            p.layer_output("SECOND", "Second", ""),
            p.raster_output("RASTER", "Raster", ""),
            p.report_output(""),
            p.number_output("ROWS", "Rows"),
        ]

    def work(self, job):
        started.append(self)
        assert job["EMPTY"] is None
        frame = read_features(job["INPUT"], "EPSG:4326")
        style = Classes("kind", [Class(1, "<one>", "#ff0000")], title="Kinds", caption="How")
        job.save_layer("OUTPUT", frame, style)
        job.save_layer("SECOND", frame)
        if job["DEM"] and job.wants("RASTER"):
            with Raster(job["DEM"]) as dem:
                ramp = RasterRamp(0, 9, ["#000000", "#ffffff"], title="Height")
                write_raster(job.path("RASTER", ramp), dem.read(), dem.grid, np.nan)
        job.save_report(lambda: Report("<b>", "Done"))
        job.numbers["ROWS"] = len(frame)
        if job["THEN"] == "fail":
            raise InputError("Plain words.")
        if job["THEN"] == "hang":
            job.progress.step(0.5)
            release.wait(30)
            release.set()


def appending(address, layer):
    """An output that adds each row's `kind` to a layer."""
    mapping = QgsRemappingSinkDefinition()
    mapping.addMappedField("kind", QgsProperty.fromField("kind"))
    mapping.setDestinationFields(layer.fields())
    mapping.setDestinationWkbType(layer.wkbType())
    output = QgsProcessingOutputLayerDefinition(address)
    output.setRemappingDefinition(mapping)
    return output
