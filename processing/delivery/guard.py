"""Refusing, before the work, a run that would replace something that it reads or writes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext

from ...algorithms.files import RASTER_SUFFIXES, already_taken
from ...algorithms.sources import flattened, tables_in
from ..parameters import Definition
from ..styling.files import STYLE_FILE_SUFFIXES, was_written_by
from .destinations import Destination
from .loaded import layers_showing
from .places import Place, file_place, places_read

_DATA_TYPES = ("source", "vector", "raster", "multilayer", "layer", "file")


def check_run(
    definitions: Sequence[Definition],
    values: Mapping[str, Any],
    destinations: Iterable[Destination],
    context: QgsProcessingContext,
) -> None:
    inputs = [values.get(d.name()) for d in definitions if d.type() in _DATA_TYPES]
    folders = [Path(x).resolve() for x in flattened(inputs) if _is_folder(x)]
    taken = list(places_read(inputs, context))
    for destination in destinations:
        places = destination.places()
        if destination.path and destination.path.suffix.lower() in STYLE_FILE_SUFFIXES:
            # a.shp and a.tif would share it.
            places.append(file_place(destination.path.with_suffix(".qml")))
        refuse_overlap(places, taken)
        _refuse_file_of_input_folder(destination, folders)
        taken += places
        destination.check(destination.replaces and bool(layers_showing(places, context)))


def refuse_overlap(written: Iterable[Place], taken: Sequence[Place]) -> None:
    for place in written:
        if any(map(place.overlaps, taken)):
            raise already_taken(place.name)


def _refuse_file_of_input_folder(destination: Destination, folders: list[Path]) -> None:
    """Tables are read from the top of a folder, and scenes from any depth."""
    path = destination.path
    if path is None or not path.is_file():
        return
    suffix, parents = path.suffix.lower(), path.resolve().parents
    is_table = parents[0] in folders and path.resolve() in tables_in(parents[0])
    is_raster = suffix in RASTER_SUFFIXES and any(folder in parents for folder in folders)
    if is_table or (is_raster and not was_written_by(destination.definition, path)):
        raise already_taken(path.name)


def _is_folder(value: object) -> bool:
    # pathlib raises for a long address.
    return isinstance(value, str) and os.path.isdir(value)  # noqa: PTH112
