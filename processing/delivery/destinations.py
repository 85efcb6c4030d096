"""The kinds of place that an output can go to. Nothing changes there until the run succeeds."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsExpressionContext,
    QgsFeature,
    QgsFields,
    QgsProcessingContext,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsRemappingProxyFeatureSink,
    QgsVectorLayer,
)

from ...algorithms import files
from ...algorithms.errors import InputError
from ...algorithms.i18n import tr
from ...algorithms.progress import Progress
from ...algorithms.vectors import contents
from ..parameters import Definition
from . import geopackage, postgres
from .loaded import loaded_layers
from .places import Place, file_of, file_place, own_places, table_places

FEATURES_AT_ONCE = 2000


class Destination:
    """The output is written to `staging.path`. Then come `prepare` and `delivering`."""

    path: Path | None = None
    layer: str | None = None  # its name in a GeoPackage
    replaces = True

    def __init__(self, definition: Definition, value: Any, context: QgsProcessingContext) -> None:
        self.definition, self.value, self.context = definition, value, context

    @cached_property
    def staging(self) -> files.Staging:
        return files.Staging(self.path or Path(QgsProcessingUtils.tempFolder(), "output.gpkg"))

    def places(self) -> list[Place]:
        """All that it will change."""
        return []

    def check(self, is_loaded: bool) -> None:
        """Refuse now what would fail after the work. `is_loaded` if QGIS has it open."""

    def prepare(self, progress: Progress) -> None:
        """The slow part of the delivery, which can be cancelled and changes nothing yet."""

    def is_final(self) -> bool:
        """Whether its delivery cannot be taken back."""
        return False

    def delivering(self, progress: Progress) -> Any:
        """A context that gives the output's address, and is undone if its block fails."""
        raise NotImplementedError

    def close(self) -> None:
        if "staging" in vars(self):
            self.staging.discard()

    def _load_on_completion(self, address: str) -> str:
        hints = QgsProcessingUtils.LayerHint
        hint = {"sink": hints.Vector, "rasterDestination": hints.Raster}.get(self.definition.type())
        if hint is not None and (project := getattr(self.value, "destinationProject", None)):
            name = self.value.destinationName or self.definition.description()
            details = QgsProcessingContext.LayerDetails(name, project, self.definition.name(), hint)
            self.context.addLayerToLoadOnCompletion(address, details)
        return address

    def _written_rows(
        self, progress: Progress
    ) -> tuple[QgsVectorLayer, QgsFields, Iterator[list[QgsFeature]]]:
        """The written layer, and its fields and rows without the GeoPackage's own row number."""
        layer = QgsVectorLayer(str(self.staging.path), "", "ogr")
        fields, features = layer.fields(), layer.getFeatures()
        fields.remove(0)

        def batches() -> Iterator[list[QgsFeature]]:
            while batch := list(islice(features, FEATURES_AT_ONCE)):
                progress.check()
                for feature in batch:
                    feature.deleteAttribute(0)
                    feature.setFields(fields, False)
                yield batch

        return layer, fields, batches()


class File(Destination):
    path: Path

    def __init__(self, path: Path, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.path = path

    def places(self) -> list[Place]:
        return [file_place(file) for file in files.with_companions(self.path)]

    def check(self, is_loaded: bool) -> None:
        if suffixes := self._suffixes():
            files.require_format(self.path, suffixes)
        (files.require_writable if is_loaded else files.require_replaceable)(self.path)
        _ = self.staging  # making it shows that the folder is writable

    def _suffixes(self) -> list[str]:
        if self.definition.type() == "sink":
            return list(files.LAYER_SUFFIXES)
        if self.definition.type() == "rasterDestination":
            return list(files.RASTER_SUFFIXES)
        offered = re.findall(r"\*(\.\w+)", self.definition.fileFilter())
        if ".html" in offered:
            offered.append(".htm")
        return offered if self.path.suffix else []

    @contextmanager
    def delivering(self, progress: Progress) -> Iterator[str]:
        with self.staging.committing():
            yield self._load_on_completion(str(self.path))


class Folder(File):
    def places(self) -> list[Place]:
        return [file_place(file) for file in [self.path, *self.staging.targets()]]

    def check(self, is_loaded: bool) -> None:
        if self.path.is_file():
            raise files.not_ours(self.path)


class GeoPackageLayer(File):
    """The whole file is replaced only when this layer is all that it holds, and it is not open."""

    layer: str

    def __init__(self, path: Path, layer: str, *arguments: Any) -> None:
        super().__init__(path, *arguments)
        self._is_named = bool(layer)
        with geopackage.locked([path]):
            self.layer = layer or contents.default_layer_name(path)

    def places(self) -> list[Place]:
        return [file_place(self.path, self.layer)]

    def check(self, is_loaded: bool) -> None:
        _ = self.staging  # making it shows that the folder is writable
        with geopackage.locked([self.path]):
            files.require_writable(self.path)
            contents.require_layer_replaceable(self.path, self.layer)
            if contents.is_database(self.path):
                geopackage.require_unlocked(self.path)

    def is_final(self) -> bool:
        if not contents.is_database(self.path):
            return False
        loaded = filter(None, map(file_of, loaded_layers(self.context)))
        return (
            contents.holds_more_than(self.path, self.layer)
            or contents.is_open(self.path)
            or files.is_in_use(self.path)
            or any(file.samefile(self.path) for file in loaded)
        )

    @contextmanager
    def delivering(self, progress: Progress) -> Iterator[str]:
        if self.is_final():
            contents.require_layer_replaceable(self.path, self.layer)
            geopackage.put_layer(self.staging.path, self.path, self.layer, progress)
            yield self._load_on_completion(self._address())
        else:
            with self.staging.committing():
                yield self._load_on_completion(self._address())

    def _address(self) -> str:
        if self._is_named or len(contents.layer_names(self.path)) > 1:
            return f"{self.path}|layername={self.layer}"
        return str(self.path)


class MemoryLayer(Destination):
    def prepare(self, progress: Progress) -> None:
        layer, fields, batches = self._written_rows(progress)
        values = {self.definition.name(): self.value}
        sink, self._address = QgsProcessingParameters.parameterAsSink(
            self.definition, values, fields, layer.wkbType(), layer.crs(), self.context
        )
        if not all(map(sink.addFeatures, batches)):
            raise files.unwritable(self.definition.description(), sink.lastError())

    @contextmanager
    def delivering(self, progress: Progress) -> Iterator[str]:
        yield str(self._address)


class DatabaseTable(Destination):
    def __init__(self, uri: QgsDataSourceUri, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._table = postgres.Replacement(uri)

    def places(self) -> list[Place]:
        return table_places(self._table.uri)

    def check(self, is_loaded: bool) -> None:
        self._table.check()

    def prepare(self, progress: Progress) -> None:
        self._table.upload(*self._written_rows(progress))

    def is_final(self) -> bool:
        return True

    @contextmanager
    def delivering(self, progress: Progress) -> Iterator[str]:
        self._table.commit()
        layer = QgsVectorLayer(self._table.uri.uri(False), self._table.uri.table(), "postgres")
        self.context.temporaryLayerStore().addMapLayer(layer)
        yield self._load_on_completion(layer.id())

    def close(self) -> None:
        super().close()
        self._table.discard()


class AppendedLayer(Destination):
    """The rows are added in one call, which GeoPackage and PostgreSQL make one transaction."""

    replaces = False

    def __init__(self, address: str, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._address = address
        self._target = QgsProcessingUtils.mapLayerFromString(address, self.context)
        if not isinstance(self._target, QgsVectorLayer):
            raise InputError(tr("{name} cannot be opened as a layer.", name=Path(address).name))

    def places(self) -> list[Place]:
        return own_places(self._target)

    def prepare(self, progress: Progress) -> None:
        layer, fields, batches = self._written_rows(progress)
        mapping = self.value.remappingDefinition()
        mapping.setSourceCrs(layer.crs())
        proxy = QgsRemappingProxyFeatureSink(mapping, self._target.dataProvider())
        proxy.setTransformContext(self.context.transformContext())
        scope = QgsExpressionContext(self.context.expressionContext())
        scope.setFields(fields)
        proxy.setExpressionContext(scope)
        self._rows = [new for batch in batches for row in batch for new in proxy.remapFeature(row)]

    def is_final(self) -> bool:
        return True

    @contextmanager
    def delivering(self, progress: Progress) -> Iterator[str]:
        provider = self._target.dataProvider()
        if not provider.addFeatures(self._rows, provider.Flag.RollBackOnErrors)[0]:
            raise files.unwritable(self._target.name(), provider.lastError())
        self._target.triggerRepaint()
        yield self._address
