"""The parameters that the algorithms on scenes share."""

from pathlib import Path

from qgis.core import QgsProcessingParameterMapLayer

from ...algorithms.errors import InputError
from ...algorithms.i18n import tr
from .. import parameters as p
from ..job import Job


def scene() -> p.Definition:
    return p.raster(
        "INPUT",
        tr("Scene"),
        tr(
            "From Prepare GF-1 scene or Import scene, or any raster of blue, green, red and "
            "near-infrared reflectance, from 0 to 1 or from 0 to 10000."
        ),
    )


def archive() -> list[p.Definition]:
    return [
        p.files(
            "SCENES",
            tr("Scenes"),
            tr(
                "GF-1, Sentinel-2 or Landsat products as delivered, prepared scenes, or four-band "
                "rasters with the date in their names. Give these, a folder, or both."
            ),
            optional=True,
        ),
        p.folder(
            "SCENE_FOLDER",
            tr("Scene folder"),
            tr("All scenes in this folder and the folders inside it are used."),
            optional=True,
        ),
    ]


def advanced(definitions: list[p.Definition]) -> list[p.Definition]:
    return [p.finish(definition, definition.help(), advanced=True) for definition in definitions]


def scenes_of(job: Job) -> list[Path]:
    paths = [*(job["SCENES"] or []), *filter(None, [job["SCENE_FOLDER"]])]
    if not paths:
        raise InputError(tr("Choose Scenes (SCENES) or a Scene folder (SCENE_FOLDER)."))
    return paths


def water() -> p.Definition:
    help = tr(
        "Outlines of the lakes and rivers. All that lies inside them and is clear of cloud counts "
        "as water. Without them water is told by its spectrum, and scum along a shore is lost."
    )
    return p.features("WATER", tr("Water polygons"), help, p.POLYGONS, optional=True)


def mask_water() -> p.Definition:
    help = tr("Turn this off to classify every pixel, for a scene that is already masked.")
    return p.flag("MASK_WATER", tr("Leave out land and cloud"), help, True, advanced=True)


def zones() -> p.Definition:
    help = tr(
        "Lakes, bays or districts to summarise. They may overlap and may include land. Without "
        "them all the water is one zone."
    )
    return p.features("ZONES", tr("Zones"), help, p.POLYGONS, optional=True)


def mask() -> p.Definition:
    help = tr(
        "More to hide, such as reeds, fish pens or cloud that was missed: polygons, or a raster "
        "that is not zero there."
    )
    kinds = [p.POLYGONS, p.Kind.Raster]
    definition = QgsProcessingParameterMapLayer("MASK", tr("Mask"), None, False, kinds)
    return p.finish(definition, help, optional=True)


def extent() -> p.Definition:
    return p.extent("EXTENT", tr("Extent"), tr("Only this area is prepared. Empty means all."))


def compress() -> p.Definition:
    help = tr("The file is about half the size, without loss, and slower to write and read.")
    return p.flag("COMPRESS", tr("Compress the output"), help, advanced=True)


def ndvi_threshold() -> p.Definition:
    help = tr("Lower it to take in thinner scum, at the risk of false alarms.")
    return p.number("NDVI_THRESHOLD", tr("NDVI threshold"), help, 0.2, -1, 1)


def shore_cells() -> p.Definition:
    help = tr(
        "This near the shore a high NDVI may be the bank. It counts as scum only where scum "
        "reaches in from further out. Use 0 on a narrow river."
    )
    label = tr("Doubtful pixels along the shore")
    return p.number("SHORE_CELLS", label, help, 2, 0, 20, whole=True, advanced=True)
