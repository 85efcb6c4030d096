"""A continuous grade for each sample by projection pursuit with Free Search (PPFS)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..standards.limits import COUNTED, INDICATORS
from ..standards.scale import WORSE_THAN_V
from ..standards.single_factor import indicator_class
from ..tables.grades import indicator_values, lakes_for
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.table import Table
from ..tables.water_body import UNSTATED, WaterBodies
from .assessment import as_grades, as_names, coverage
from .projection import Projection, fit_projection, useful_oxygen
from .records import Output, Records

PUBLISHED_KEYS = ("do", "codmn", "nh3n")


@dataclass(frozen=True)
class PursuitGrading:
    records: Records
    published: bool
    seed: int
    models: dict[bool, Projection]  # by whether the limits are those of lakes
    grades: np.ndarray  # continuous; NaN without data

    @property
    def classes(self) -> np.ndarray:
        """The rounded grades, from 1 to 6, and 0 without data."""
        return np.nan_to_num(np.clip(np.rint(self.grades), 1, WORSE_THAN_V)).astype(np.int8)

    @cached_property
    def single_factor(self) -> np.ndarray:
        """The class of the worst of the same indicators."""
        values, lake = self.records.values, self.records.lake
        return np.maximum.reduce([indicator_class(key, values[key], lake) for key in values])

    @cached_property
    def compared(self) -> np.ndarray:
        """The graded rows that enter statistics."""
        rows = self.records.counted
        return np.asarray(rows[~np.isnan(self.grades[rows])])

    @property
    def agreement(self) -> float:
        """The share of samples in which the class is the single-factor one."""
        same = (self.classes == self.single_factor)[self.compared]
        return float(same.mean()) if len(same) else np.nan

    @cached_property
    def output(self) -> Output:
        classes = self.classes
        columns = {
            "pp_grade": self.grades,
            "pp_class": as_grades(classes),
            "pp_name": as_names(classes),
            "sf_class": as_grades(self.single_factor),
        }
        return self.records.beside_rows(pd.DataFrame(columns | coverage(self.records.values)))

    @property
    def frame(self) -> pd.DataFrame:
        """The results beside the input's columns; a GeoDataFrame if the stations have places."""
        return self.output.frame

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        return tr(
            "Projection pursuit of {indicators} against GB 3838-2002. Not the official class.",
            indicators=listing((INDICATORS[key].name for key in self.records.values), 8),
        )


def grade_ppfs(
    source: TableSource,
    water: WaterBodies = UNSTATED,
    *,
    fields: Sequence[str] | None = None,
    published: bool = False,
    seed: int = 0,
    stations: TableSource | None = None,
    station_field: str | None = None,
    time_field: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> PursuitGrading:
    """Grade each sample on all of its indicators together.

    `fields` may name any indicators of GB 3838. By default they are those that set the official
    class or, for the `published` recipe, the paper's three.
    """
    table = read_table(source, options, progress.part(0, 0.6), stations)
    values = _named_values(table, fields) if fields else _usual_values(table, published)
    values.pop("ph", None)
    if not values:
        raise InputError(
            tr(
                "{table} has no indicator values to project. pH alone will not do, since all "
                "classes share its limits.",
                table=table.name,
            )
        )
    records = Records(table, values, lakes_for(table, water, values), station_field, time_field)
    return pursue(records, published, seed, progress.part(0.6, 1))


def _usual_values(table: Table, published: bool) -> dict[str, np.ndarray]:
    as_in_paper = published and all(map(table.has, PUBLISHED_KEYS))
    return indicator_values(table, PUBLISHED_KEYS if as_in_paper else COUNTED)


def _named_values(table: Table, fields: Sequence[str]) -> dict[str, np.ndarray]:
    variables = {variable.key: variable for variable in table.variables(fields)}
    if others := [variable.header for key, variable in variables.items() if key not in INDICATORS]:
        raise InputError(
            tr(
                "GB 3838 has no class limits for {columns}. Choose other indicators (FIELDS).",
                columns=listing(others),
            )
        )
    if "ph" in variables:
        table.note(tr("pH is left out, since all classes share its limits."))
    values = {key: variables[key].graded() for key in INDICATORS if key in variables}
    return {key: column for key, column in values.items() if not np.isnan(column).all()}


def pursue(
    records: Records, published: bool, seed: int, progress: Progress = SILENT
) -> PursuitGrading:
    """A row that lacks some indicators is graded by the model of those that it has."""
    values = dict(records.values)
    if "do" in values:
        values["do"] = useful_oxygen(
            values["do"], _temperature(records.table, published), published
        )
    matrix = np.column_stack(list(values.values()))
    present = ~np.isnan(matrix)
    lake = records.lake & ("tp" in values)
    kinds = np.unique(lake[present.any(axis=1)]).tolist()
    models = {kind: fit_projection(list(values), kind, published, seed) for kind in kinds}
    patterns = np.column_stack([lake, present]) @ (1 << np.arange(len(values) + 1))
    groups = pd.Series(patterns).groupby(patterns).indices.values()
    grades = np.full(len(matrix), np.nan)
    for done, rows in enumerate(groups):
        progress.check()
        if (has := present[rows[0]]).any():
            model = models[lake[rows[0]]].only(has)
            grades[rows] = model.curve(model.project(matrix[np.ix_(rows, has)]))
        if done % 100 == 0:
            progress.step(done / len(groups))
    return PursuitGrading(records, published, seed, models, grades.round(4))


def _temperature(table: Table, published: bool) -> np.ndarray:
    if published and table.has("temp"):
        return table.variable("temp").graded()
    return np.full(len(table), np.nan)
