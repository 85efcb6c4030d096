from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingParameterFile

from ...algorithms.i18n import mark, tr
from ...algorithms.satellite.sensors.catalog import SENSORS
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterPicture
from . import shared


class FileOrFolder(QgsProcessingParameterFile):
    """A file, or a folder whose path is typed or dropped in."""

    def clone(self) -> "FileOrFolder":
        return FileOrFolder(self)

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        is_folder = isinstance(value, str) and bool(value) and Path(value).is_dir()
        return is_folder or bool(super().checkValueIsAcceptable(value, context))


class ImportScene(Algorithm):
    title = mark("Import scene")
    summary = mark("Turns a Sentinel-2 or Landsat product, or any stack of bands, into a scene.")
    help = mark(
        "Choose the product as it was delivered: Sentinel-2's zip or its MTD_MSIL….xml, or "
        "Landsat's tar or its MTL file. Its scale, offset, date, level and cloud layer are read "
        "from it. A whole Sentinel-2 tile takes about 3 GB of disk, so set an extent a few "
        "kilometres around your water.\n\n"
        "A stack made elsewhere, such as a corrected GF-6 scene, must say which band is which and "
        "how it is scaled. If its file does not, you are asked for the sensor or the bands, and "
        "for the scale and offset.\n\n"
        "The result has blue, green, red and near infrared, then the sensor's other bands, and a "
        "quality band if there is a cloud layer or a mask."
    )
    keywords = mark("Sentinel-2,Landsat,GF-6,SAFE,MTL,stack,reflectance,cloud mask,satellite")

    def declare(self) -> list[p.Definition]:
        scaling = [
            p.number(
                "SCALE",
                tr("Scale"),
                tr("Of a stack: reflectance = value × scale + offset. 10000 is read as 0.0001."),
                low=0,
            ),
            p.number(
                "OFFSET",
                tr("Offset"),
                tr(
                    "Of a stack: -0.1 (or -1000) for Sentinel-2 processed since 2022, and -0.2 for "
                    "Landsat level 2."
                ),
                low=-100_000,
                high=100_000,
            ),
        ]
        for number in scaling:
            number.setMetadata({"widget_wrapper": {"decimals": 8}})
        return [
            p.finish(
                FileOrFolder("INPUT", tr("Product or stack")),
                tr(
                    "A zip, tar, XML or MTL file as delivered, or a raster of bands. For a SAFE "
                    "folder, choose the XML file in it."
                ),
            ),
            shared.extent(),
            shared.mask(),
            p.choice(
                "SENSOR",
                tr("Sensor"),
                tr("Of a stack whose bands are numbered, or ordered, as that sensor's are."),
                [sensor.title for sensor in SENSORS.values()],
            ),
            p.text(
                "BANDS",
                tr("Bands"),
                tr(
                    "Of a stack: positions such as blue=2, green=3, red=4, nir=8, swir1=11; or a "
                    "name for each band in order, with - for one to skip."
                ),
            ),
            *scaling,
            p.choice(
                "LEVEL",
                tr("Level"),
                tr(
                    "Of a stack. Left empty, it is told from the file's name or its darkest pixels."
                ),
                [tr("Surface reflectance"), tr("Top-of-atmosphere reflectance")],
                advanced=True,
            ),
            p.text(
                "DATE",
                tr("Date"),
                tr("Of a stack that has none in its name, such as 2021-05-01."),
                advanced=True,
            ),
            shared.compress(),
            p.raster_output("OUTPUT", tr("Prepared scene"), tr("Reflectance, as a GeoTIFF.")),
            p.report_output(tr("Pictures of the scene, and how each band was read.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.gf1.product import protect_products
        from ...algorithms.satellite.importing import import_scene, scene_in
        from ...algorithms.satellite.pictures import TRUE_COLOUR, stretch
        from ...algorithms.satellite.sensors.layout import LEVELS
        from .styling import looks

        protect_products(job.destination("OUTPUT"))
        scene = import_scene(
            scene_in(job["INPUT"], job.destination("OUTPUT")),
            job.path("OUTPUT"),
            sensor=None if job["SENSOR"] is None else list(SENSORS)[job["SENSOR"]],
            bands=job["BANDS"],
            scale=job["SCALE"],
            offset=job["OFFSET"],
            level=None if job["LEVEL"] is None else LEVELS[job["LEVEL"]],
            date=job["DATE"],
            mask=job["MASK"],
            extent=job["EXTENT"],
            compress=job["COMPRESS"],
            progress=job.progress,
        )
        limits = stretch(scene.preview, TRUE_COLOUR, scene.level)
        dated = looks.on_date(scene.date, scene.caption)
        job.styles["OUTPUT"] = RasterPicture(TRUE_COLOUR, limits, title=tr("True colour"), **dated)
        job.save_report(scene.report)
