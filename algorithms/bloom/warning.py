"""Warnings for every station and period of a table."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..i18n import listing, tr
from ..learning.inputs import check_months, find_column, match_inputs, refuse_missing
from ..periods import period_code, period_start, period_starts, period_title
from ..progress import SILENT, Progress
from ..results import Result, public
from ..standards.blooms import density_grade
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.schema.units import UNITS
from ..tables.table import Table
from ..tables.values.variables import Variable
from .model import BloomModel
from .series.cases import PeriodCases, make_cases, validity
from .series.event import RISKS
from .series.records import at_stations, read_records
from .series.rounds import chosen_round, current_round

if TYPE_CHECKING:
    from ..reports.page import Report

RETIRED_YEARS = 2


@dataclass(frozen=True, repr=False)
class BloomWarnings(Result):
    """What `warn_bloom` returns. Its report is the bulletin for the current period.

    Attributes
    ----------
    rows : DataFrame
        `station`, `valid_for`, `prob`, `warning` and `risk`, the last three null where unknown,
        with the `latest` value, the `normal` and the `expected` value from `low` to `high`.
    latest : DataFrame
        Every station in the bulletin's period, which the last complete sampling round warns of.
    issued : int
        The number of the period of that round.
    model : BloomModel
    retired : list of str
        The stations without records for two years before it.
    """

    rows: pd.DataFrame
    model: BloomModel
    issued: int
    retired: list[str]

    def report(self) -> "Report":
        from .reports.bulletin import bulletin

        return bulletin(self)

    @property
    def latest(self) -> pd.DataFrame:
        return self.rows[self.rows["current"] == 1]

    @property
    def latest_period(self) -> str:
        return period_title(self.issued + self.model.event.lead, self.model.event.period)


@public(INPUT="records")
def warn_bloom(
    records: TableSource,
    model: BloomModel | Path | str,
    *,
    station_field: str | None = None,
    date_field: str | None = None,
    gaps: int = 0,
    bulletin_period: str | None = None,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BloomWarnings:
    """Give the risk of a bloom for each station and period, from what was known by then.

    A station that has no records for the bulletin's period gets an unknown row there.

    Parameters
    ----------
    records : path, DataFrame or Table
        Dated samples with the variables that the model was trained on.
    model : BloomModel or path
        From `train_bloom`.
    station_field, date_field : str, optional
        The columns of stations and dates, if their headers are not recognised.
    gaps : int, default 0
        How many of its inputs a station may lack and still be called safe.
    bulletin_period : str, optional
        The period warned of, such as "2021-06". By default, that of the last complete round.
    stations : path, DataFrame or Table, optional
        The stations' places, if the records lack them.
    options : ReadOptions, optional
        Units, date order and the like, where the table does not say.
    progress : Progress, optional
        Receives the progress and the log, and can cancel.

    Returns
    -------
    BloomWarnings

    Raises
    ------
    InputError
        If the model file is damaged, or the table lacks an input or has it in another unit.
    """
    if not isinstance(model, BloomModel):
        model = BloomModel.load(model)
    model.evaluation.log(progress)
    table = read_table(records, options, progress.part(0, 0.5), stations)
    event, trained = model.event, model.columns
    station, date = (h if h and table.has(h) else None for h in (trained.station, trained.date))
    columns = replace(trained, station=station_field or station, date=date_field or date)
    target, variables = model.inputs[-1].name, _variables(table, model, progress)
    found = read_records(
        table, variables, columns, event.period, target, event.statistic, event.surface_only
    )
    progress.step(0.6)

    if bulletin_period:
        issued = chosen_round(found.visits, event, bulletin_period)
    else:
        issued = current_round(found.visits, event.period)
        later = found.visits[found.visits["period"] > issued]
        if len(later):
            progress.warn(_later_records(later, issued, event.period))
    last_seen = found.visits[found.visits["period"] <= issued].groupby("station")["period"].max()
    stale = last_seen[last_seen < issued]
    found = found.with_rows(pd.MultiIndex.from_product([stale.index, [issued]]))
    cases = make_cases(found, target, event)
    rows = _rows(cases, model, gaps, progress.part(0.6, 1))
    rows.insert(rows.columns.get_loc("note"), "current", (cases.issued == issued).astype(int))
    unsampled = (rows["current"] == 1) & rows["station"].isin(stale.index)
    rows.loc[unsampled, "note"] = [
        tr("No records since {date}", date=period_code(number, event.period)) for number in stale
    ]
    unknown = int(rows["warning"].isna().sum())
    if unknown:
        progress.warn(
            tr(
                "{unknown:,} of {count:,} {count:row|rows} {unknown:is|are} unknown for want of "
                "inputs. The note field says what each lacks.",
                unknown=unknown,
                count=len(rows),
            )
        )
    cutoff = period_start(issued, event.period) - pd.DateOffset(years=RETIRED_YEARS)
    retired = stale.index[period_starts(stale, event.period) < cutoff]
    return BloomWarnings(at_stations(rows, table, columns), model, issued, list(retired))


def _later_records(later: pd.DataFrame, issued: int, period: str) -> str:
    return tr(
        "The bulletin uses the records of {period}, the last complete round. Those of {later} look "
        "like a round just begun or a mistyped date. To use them, set the bulletin's period "
        "(BULLETIN_PERIOD).",
        period=period_code(issued, period),
        later=listing((period_code(number, period) for number in later["period"].unique()), 3),
    )


def _rows(cases: PeriodCases, model: BloomModel, gaps: int, progress: Progress) -> pd.DataFrame:
    event, answers = model.event, model.forecast(cases, gaps, progress)
    months, notes = pd.DatetimeIndex(cases.start).month, answers.pop("note").copy()
    check_months(months, model.months, progress.warn)
    notes[~months.isin(model.months) & (notes == "")] = tr("No training data for this month")
    if len(model.normals) and not model.published:
        is_new = ~pd.Index(cases.station).isin(model.normals.index)
        notes[is_new & (notes == "")] = tr("No training data for this station")
    came_true = {k: model.scores.get(f"came_true_at_{k}", np.nan) for k in range(len(RISKS))}
    rows = pd.DataFrame(
        {
            "station": cases.station,
            **({"reach": cases.reach} if model.columns.reach else {}),
            "issued": period_starts(cases.issued, event.period),
            **validity(cases.valid, event.period),
            **{name: answers.pop(name) for name in ("prob", "warning", "risk")},
        }
    )
    rows["came_true"] = rows["risk"].astype(float).map(came_true)
    rows = rows.assign(latest=cases.latest / event.factor, normal=model.normal(cases), **answers)
    unit = UNITS.get(event.unit)
    if unit and unit.family == "count":  # a cell density
        for field, value in {"grade_now": "latest", "grade": "expected"}.items():
            if value in rows:
                rows[field] = pd.array(density_grade((rows[value] * unit.size).round(3)), "Int32")
    return rows.assign(note=notes)


def _variables(table: Table, model: BloomModel, progress: Progress) -> list[Variable]:
    used, target = model.used, model.inputs[-1]
    # Judging the present is for when the algae have not been counted.
    if model.event.lead == 0 and target in used[1:] and not find_column(table, target):
        used.remove(target)
        progress.warn(
            tr(
                "{table} has no {column}, so the algae of earlier periods could not be used, and "
                "these warnings are less certain than the model's scores say.",
                table=table.name,
                column=target.header,
            )
        )
    if model.columns.reach and not table.has(model.columns.reach):
        refuse_missing(table, [model.columns.reach])
    return match_inputs(table, used)
