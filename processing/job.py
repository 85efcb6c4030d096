"""One run of an algorithm, as its `work` method sees it."""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext

from ..algorithms.progress import Progress
from .parameters import Definition
from .styling.style import Style

if TYPE_CHECKING:
    import pandas as pd

    from ..algorithms.reports.page import Report
    from .delivery.destinations import Destination


class Job:
    """Plain input values by key, and places to put outputs. They are delivered only on success."""

    def __init__(
        self,
        definitions: list[Definition],
        values: dict[str, Any],
        context: QgsProcessingContext,
        progress: Progress,
    ) -> None:
        from .delivery.addresses import read_destination
        from .inputs import describe_input, read_input

        self.progress = progress
        self.numbers: dict[str, float] = {}
        self.styles: dict[str, Style] = {}
        self.file_styles: dict[str, Style] = {}  # for files in the OUTPUT folder, by name
        self._context = context
        self._inputs: dict[str, Any] = {}
        self._settings: dict[str, str] = {}
        self._destinations: dict[str, Destination] = {}
        self._written: dict[str, Destination] = {}
        for definition in definitions:
            key = definition.name()
            if definition.isDestination():
                if destination := read_destination(definition, values, context):
                    self._destinations[key] = destination
            else:
                self._inputs[key] = value = read_input(definition, values, context, progress)
                if value is not None:
                    self._settings[definition.description()] = describe_input(definition, value)

    @property
    def destinations(self) -> "list[Destination]":
        return list(self._destinations.values())

    def __getitem__(self, key: str) -> Any:
        return self._inputs[key]

    def wants(self, key: str) -> bool:
        return key in self._destinations

    @property
    def wants_rivals(self) -> bool:
        """Rival methods are trained only for the report."""
        return bool(self["RIVALS"]) and self.wants("REPORT")

    def path(self, key: str, style: Style | None = None) -> Any:
        """Where to write a file, raster or folder output: a Path, or None if it is skipped."""
        if (destination := self._destinations.get(key)) is None:
            return None
        if style is not None and destination.replaces:  # a layer appended to keeps its look
            self.styles[key] = style
        self._written[key] = destination
        return destination.staging.path

    def destination(self, key: str) -> Path:
        """Where a file, raster or folder output will end up."""
        if (path := self._destinations[key].path) is None:
            raise TypeError(f"{key} is not a file")
        return path

    def live_folder(self, key: str) -> Path:
        """The output folder itself, for work that keeps its finished parts and resumes."""
        self._written[key] = self._destinations[key]
        return self.destination(key)

    def save_layer(self, key: str, frame: "pd.DataFrame", style: Style | None = None) -> None:
        from ..algorithms.tables.schema.short_names import for_shapefile
        from ..algorithms.vectors.writing import write_layer

        self.progress.check()
        if path := self.path(key, style):
            if path.suffix.lower() == ".shp":
                frame = for_shapefile(frame, self.progress)
            layer = self._destinations[key].layer
            write_layer(frame, path, layer, self.progress.without_fractions())

    def save_report(self, build: "Callable[[], Report]") -> None:
        """The report is built only if it is wanted. It ends with this run's settings."""
        self.progress.check()
        if path := self.path("REPORT"):
            report = build()
            report.synthetic = self.synthetic
            report.save(path, self._settings)

    @cached_property
    def synthetic(self) -> bool:
        from ..algorithms.synthetic import is_from_sample

        return is_from_sample(self._inputs.values())

    def label_outputs(self) -> None:
        """Pass the synthetic label on to the outputs that later runs can read."""
        from ..algorithms.synthetic import label_synthetic

        for key, output in self._written.items():
            if key != "REPORT" and output.staging.path.is_file() and self.synthetic:
                label_synthetic(output.staging.path)

    def deliver(self) -> dict[str, Any]:
        from .delivery.transfer import deliver

        self.progress.check()
        numbers = {k: float(v) if math.isfinite(v) else None for k, v in self.numbers.items()}
        return deliver(self._written, self._context, self.progress) | numbers

    def close(self) -> None:
        """Remove whatever was written and not delivered."""
        for destination in self.destinations:
            destination.close()
