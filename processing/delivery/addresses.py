"""Which kind of destination an output's value stands for."""

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameters,
)

from ...algorithms import files
from ...algorithms.errors import InputError
from ...algorithms.i18n import tr
from ..layers import to_python
from ..parameters import Definition
from .destinations import (
    AppendedLayer,
    DatabaseTable,
    Destination,
    File,
    Folder,
    GeoPackageLayer,
    MemoryLayer,
)


def read_destination(
    definition: Definition, values: dict[str, Any], context: QgsProcessingContext
) -> Destination | None:
    """None if the output is skipped."""
    value = to_python(values.get(definition.name()))
    if value in (None, ""):
        return None
    if definition.type() in ("fileDestination", "folderDestination"):
        address = QgsProcessingParameters.parameterAsFileOutput(definition, value, context)
    else:
        address = QgsProcessingParameters.parameterAsOutputLayer(definition, value, context, True)
    if not address:
        return None
    arguments = definition, value, context
    if definition.type() != "sink":
        kind = Folder if definition.type() == "folderDestination" else File
        return kind(Path(address).absolute(), *arguments)
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping():
        return AppendedLayer(address, *arguments)
    return _layer_destination(address, arguments)


def _layer_destination(address: str, arguments: tuple[Any, ...]) -> Destination:
    name, _, layer = address.partition("|layername=")
    if found := re.fullmatch(r"(memory|\w{3,}(?=:(?://)?\w+=)):(?://)?(.*)", address, re.DOTALL):
        provider, uri = found[1], QgsDataSourceUri(found[2])
        if provider == "memory":
            return MemoryLayer(*arguments)
        if provider in ("postgres", "postgis"):
            return DatabaseTable(uri, *arguments)
        if provider != "ogr" or not uri.database().lower().endswith(".gpkg"):
            raise InputError(
                tr(
                    "Of databases, only GeoPackage and PostgreSQL can be written safely. Save the "
                    "result in one of them, and export it from there."
                )
            )
        name, layer = uri.database(), uri.table()
    path = Path(name).absolute()
    if not path.suffix:
        path = path.with_suffix(".gpkg")
    if path.suffix.lower() == ".gpkg":
        return GeoPackageLayer(path, layer, *arguments)
    if layer:  # the file's other sheets or layers would be lost
        files.require_format(path, [".gpkg"])
    if path.suffix.lower() == ".shp" and not path.suffix.isupper():  # GDAL opens no mixed case
        path = path.with_suffix(".shp")
    return File(path, *arguments)
