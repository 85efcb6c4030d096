"""Putting a run's outputs in their places, all together."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingContext

from ...algorithms.progress import SILENT, Progress
from ..styling.files import ORIGIN, origin_of
from . import geopackage
from .destinations import Destination, Folder, GeoPackageLayer
from .loaded import detached, layers_showing, loaded_layers
from .places import file_of


def deliver(
    outputs: Mapping[str, Destination], context: QgsProcessingContext, progress: Progress
) -> dict[str, str]:
    """Returns their addresses. Those that can be taken back go first, in case the rest fail."""
    addresses, to_load = {}, context.layersToLoadOnCompletion()
    shared = [output.path for output in outputs.values() if isinstance(output, GeoPackageLayer)]
    try:
        for output in outputs.values():
            output.prepare(progress)
        replaced = [place for out in outputs.values() if out.replaces for place in out.places()]
        shown = layers_showing(replaced, context) + maps_in_folders(outputs.values(), context)
        # The lock is taken second: the main thread, which detaches, may be waiting for it.
        with (
            detached(shown),
            geopackage.locked(shared, progress),
            ExitStack() as delivered,
        ):
            progress.check()
            is_final = {key: output.is_final() for key, output in outputs.items()}
            for key in sorted(outputs, key=is_final.__getitem__):
                addresses[key] = delivered.enter_context(outputs[key].delivering(progress))
                if is_final[key]:  # a cancel would now leave half of the outputs
                    progress = SILENT
    except BaseException:
        context.setLayersToLoadOnCompletion(to_load)
        raise
    return addresses


def maps_in_folders(
    outputs: Iterable[Destination], context: QgsProcessingContext
) -> list[QgsMapLayer]:
    """The loaded rasters of an output folder, which the work itself may replace as it goes."""
    return [
        layer
        for folder in outputs
        if isinstance(folder, Folder)
        for layer in loaded_layers(context)
        if layer.providerType() == "gdal"
        and layer.customProperty(ORIGIN) == origin_of(folder.definition)
        and (file_of(layer) or Path()).parent.resolve() == folder.path.resolve()
    ]
