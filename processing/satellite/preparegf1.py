"""Prepare a GF-1 scene."""

from typing import Any

from qgis.core import QgsProcessingParameterCrs

from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterPicture
from . import shared
from .preparation import preparation_options, preparation_parameters


class PrepareGf1(Algorithm):
    title = mark("Prepare GF-1 scene")
    summary = mark("Turns a GF-1 WFV level 1A product into surface reflectance on the map.")
    help = mark(
        "Choose the .tar.gz as it was delivered: it need not be unpacked. The counts are "
        "calibrated with the gains of their camera and year, corrected for the atmosphere with a "
        "6S table, and orthorectified by the product's RPC.\n\n"
        "The result has blue, green, red and near-infrared bands in 16 m cells, and states its own "
        "date, level and scale. A whole scene takes about 2 GB of disk, so set an extent around "
        "your water if that is all you need.\n\n"
        "Gains are built in for 2013 to 2022. For a later year they come from the product if it "
        "carries them. Otherwise enter them under Gains."
    )
    keywords = mark(
        "Gaofen,WFV,radiometric calibration,atmospheric correction,6S,FLAASH,orthorectification,RPC"
    )

    def declare(self) -> list[Any]:
        dem, *others = preparation_parameters()
        return [
            p.file(
                "INPUT",
                tr("GF-1 WFV product"),
                tr("The delivered .tar.gz, or any file of the unpacked product."),
                tr("GF-1 products")
                + " (*.gz *.tgz *.tar *.tiff *.tif *.xml *.rpb);;"
                + tr("All files")
                + " (*.*)",
            ),
            dem,
            shared.extent(),
            p.choice(
                "LEVEL",
                tr("Level"),
                tr(
                    "Surface reflectance compares best between dates. A model must be used on the "
                    "level that it was trained on, and cannot use radiance."
                ),
                [tr("Surface reflectance"), tr("Top-of-atmosphere reflectance"), tr("Radiance")],
                0,
            ),
            *others,
            p.finish(
                QgsProcessingParameterCrs("CRS", tr("Output coordinate system")),
                tr("A projected system in metres. Empty means the UTM zone on WGS 84."),
                optional=True,
                advanced=True,
            ),
            p.choice(
                "RESAMPLING",
                tr("Resampling"),
                tr("Nearest neighbour never mixes water with its bank, but makes edges jagged."),
                [tr("Bilinear"), tr("Nearest neighbour")],
                0,
                advanced=True,
            ),
            shared.compress(),
            p.raster_output(
                "OUTPUT",
                tr("Prepared scene"),
                tr("Blue, green, red and near infrared, as a GeoTIFF."),
            ),
            p.report_output(tr("Pictures of the scene, and the gains, aerosol and angles used.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.gf1.prepare import prepare_gf1
        from ...algorithms.satellite.gf1.product import protect_products
        from ...algorithms.satellite.pictures import TRUE_COLOUR
        from ...algorithms.satellite.sensors.layout import LEVELS

        options = preparation_options(
            job,
            many=False,
            extent=job["EXTENT"],
            level=LEVELS[job["LEVEL"]],
            crs=job["CRS"],
            nearest=job["RESAMPLING"] == 1,
            compress=job["COMPRESS"],
        )
        protect_products(job.destination("OUTPUT"))
        scene = prepare_gf1(job["INPUT"], job.path("OUTPUT"), options, job.progress)
        title = tr("GF-1 true colour, {date}", date=scene.date)
        job.styles["OUTPUT"] = RasterPicture(
            TRUE_COLOUR,
            scene.stretch(TRUE_COLOUR),
            title=title,
            caption=scene.caption,
            taken=scene.time,
        )
        job.save_report(scene.report)
