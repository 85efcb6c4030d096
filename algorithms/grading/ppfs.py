"""A continuous grade for each sample by projection pursuit with Free Search (PPFS)."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..learning.metrics import Confusion, confusion
from ..progress import SILENT, Progress
from ..results import Result, public
from ..standards.limits import COUNTED, INDICATORS
from ..standards.scale import GRADES, WORSE_THAN_V
from ..standards.single_factor import indicator_class
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.schema.indicators import indicator_values
from ..tables.table import Table
from ..tables.values.variables import all_graded
from ..tables.water_body import UNSTATED, WaterBodies
from .inputs.records import ARGUMENTS, Output, Records
from .inputs.stated import find_lakes
from .methods.assessment import as_grades, as_names, coverage
from .methods.projection import Projection, capped_oxygen, fit_projection

if TYPE_CHECKING:
    from ..reports.page import Report

PUBLISHED_KEYS = ("do", "codmn", "nh3n")
BLOCK_ROWS = 5000


@dataclass(frozen=True)
class Pursuit:
    """The models, and the continuous grade that they give each row: NaN without data."""

    models: dict[bool, Projection]  # by whether the limits are those of lakes
    grades: np.ndarray
    single_factor: np.ndarray  # the class of the worst of the same indicators

    @property
    def classes(self) -> np.ndarray:
        """The rounded grades, from 1 to 6, and 0 without data."""
        return np.nan_to_num(np.clip(np.rint(self.grades), 1, WORSE_THAN_V)).astype(np.int8)

    @property
    def agreement(self) -> Confusion:
        """Single-factor classes, as rows, against these."""
        graded = self.single_factor > 0
        return confusion(self.single_factor[graded], self.classes[graded], GRADES)


@dataclass(frozen=True, repr=False)
class PursuitGrading(Result):
    """The continuous grades of a monitoring table.

    Attributes
    ----------
    frame : DataFrame
        The samples with `pp_grade`, `pp_class` and `sf_class`; a GeoDataFrame if they have places.
    rows : Pursuit
        The fitted projections, and the grade of each row as an array.
    """

    records: Records
    published: bool
    seed: int
    rows: Pursuit

    def of_samples(self, published: bool, progress: Progress = SILENT) -> Pursuit:
        """The grades, by either method, of the samples in service, each counted once."""
        records, rows = self.records, self.records.samples.index
        if published == self.published and len(rows) == len(records.table):
            return self.rows
        temperature = _temperature(records.table, published)[rows]
        values, lake = records.sample_values, records.lake[rows]
        return pursue(values, lake, temperature, published, self.seed, progress)

    @cached_property
    def output(self) -> Output:
        classes = self.rows.classes
        columns = {
            "pp_grade": self.rows.grades,
            "pp_class": as_grades(classes),
            "pp_name": as_names(classes),
            "sf_class": as_grades(self.rows.single_factor),
        }
        return self.records.beside_rows(pd.DataFrame(columns | coverage(self.records.values)))

    @property
    def frame(self) -> pd.DataFrame:
        return self.output.frame

    @property
    def caption(self) -> str:
        """The method in a line, for a printed map."""
        return tr(
            "Projection pursuit of {indicators} against GB 3838-2002. Not the official class.",
            indicators=listing((INDICATORS[key].name for key in self.records.values), 8),
        )

    def report(self, progress: Progress = SILENT) -> "Report":
        """The weights, the curve, and agreement with the single-factor class."""
        from .reports.ppfs import ppfs_report

        return ppfs_report(self, progress)


@public(**ARGUMENTS)
def grade_ppfs(
    source: TableSource,
    water: WaterBodies | str = UNSTATED,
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
    """Give each sample a continuous grade that weighs all its indicators together.

    Parameters
    ----------
    source : path, DataFrame or Table
        The monitoring records.
    water : {"river", "lake"} or WaterBodies, optional
        Needed if phosphorus is used and no column says which stations are on lakes.
    fields : list of str, optional
        Any indicators of GB 3838. By default those that set the official class or, for the
        published recipe, DO, CODMn and NH3-N.
    published : bool
        Follow the paper's recipe instead of the recommended one.
    seed : int
        Seeds the synthetic samples and the search.
    stations : path, DataFrame or Table, optional
        A register whose places and attributes are joined to the records.
    station_field, time_field : str, optional
        The columns that name and date the rows. By default they are recognised.
    options : ReadOptions
        Units, year and the like, for a table that does not state them.
    progress : Progress
        Receives notes and warnings, and can cancel the run.

    Returns
    -------
    PursuitGrading

    Raises
    ------
    InputError
        If there is no indicator to project, a field has no limits in GB 3838, or the records
        leave a question open, such as the water body or a unit.
    """
    table = read_table(source, options, progress.part(0, 0.6), stations)
    as_in_paper = published and all(map(table.has, PUBLISHED_KEYS))
    keys = PUBLISHED_KEYS if as_in_paper else COUNTED
    values = _named_values(table, fields) if fields else indicator_values(table, keys)
    # The table's own classes tell lakes from rivers only beside all the indicators that set them.
    lake, _ = find_lakes(table, water, values, station_field, infer=not fields)
    values.pop("ph", None)
    if not values:
        raise InputError(
            tr(
                "{table} has no indicator values to project. pH alone will not do, since all "
                "classes share its limits.",
                table=table.name,
            )
        )
    records = Records(table, values, lake, station_field, time_field)
    temperature = _temperature(table, published)
    rows = pursue(values, records.lake, temperature, published, seed, progress.part(0.6, 1))
    return PursuitGrading(records, published, seed, rows)


def _named_values(table: Table, fields: Sequence[str]) -> dict[str, np.ndarray]:
    variables = {variable.key: variable for variable in table.variables(fields)}
    others = [variable.header for key, variable in variables.items() if key not in INDICATORS]
    if others:
        raise InputError(
            tr(
                "GB 3838 has no class limits for {columns}. Choose other indicators (FIELDS).",
                columns=listing(others),
            )
        )
    if "ph" in variables:
        table.note(tr("pH is left out, since all classes share its limits."))
    values = all_graded([variables[key] for key in INDICATORS if key in variables])
    return {key: column for key, column in values.items() if not np.isnan(column).all()}


def pursue(
    values: Mapping[str, np.ndarray],
    lake: np.ndarray,
    temperature: np.ndarray,
    published: bool,
    seed: int,
    progress: Progress = SILENT,
) -> Pursuit:
    """Fit a model for each kind of water body that needs its own, and grade the rows."""
    worst = np.maximum.reduce([indicator_class(key, values[key], lake) for key in values])
    if "do" in values:
        values = {**values, "do": capped_oxygen(values["do"], temperature, published)}
    matrix = np.column_stack(list(values.values()))
    lake = lake & ("tp" in values)
    models, grades = {}, np.full(len(matrix), np.nan)
    for kind in np.unique(lake[worst > 0]).tolist():
        models[kind] = fit_projection(list(values), kind, published, seed)
        rows = np.flatnonzero((worst > 0) & (lake == kind))
        for start in range(0, len(rows), BLOCK_ROWS):
            progress.check()
            block = rows[start : start + BLOCK_ROWS]
            grades[block] = models[kind].grade(matrix[block])
    return Pursuit(models, grades.round(4), worst)


def _temperature(table: Table, published: bool) -> np.ndarray:
    """Water temperature only refines the cap on oxygen, so an unreadable column is ignored."""
    if published and table.has("temp"):
        with suppress(InputError):
            return table.variable("temp").graded()
    return np.full(len(table), np.nan)
