"""Warnings for every station and period of a table."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..i18n import tr
from ..learning.series import period_starts
from ..progress import SILENT, Progress
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.table import Table
from .cases import make_cases, span
from .model import BloomModel, load_bloom_model
from .predictors import matched
from .question import PERIODS
from .records import at_stations, read_records

RETIRED_YEARS = 2


@dataclass(frozen=True)
class BloomWarnings:
    # `station`, `valid_for`, `prob`, `warning` and `risk`, the last three null where unknown.
    # In order of time, so that a map draws the latest on top.
    rows: pd.DataFrame
    model: BloomModel
    table: Table
    retired: list[str]  # stations without records for RETIRED_YEARS before the latest period

    @property
    def latest(self) -> pd.DataFrame:
        """Every station in the last period warned of."""
        return self.rows[self.rows["valid_for"] == self.rows["valid_for"].max()]

    @property
    def latest_period(self) -> str:
        return self.period_name(self.rows["valid_for"].max())

    def period_name(self, start: pd.Timestamp) -> str:
        period = self.model.question.period
        date = start.strftime(PERIODS[period].date_format)
        return tr("the week from {date}", date=date) if period == "W" else str(date)


def warn_bloom(
    records: TableSource,
    model: BloomModel | Path | str,
    *,
    station_field: str | None = None,
    date_field: str | None = None,
    gaps: int = 0,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> BloomWarnings:
    """A row for each station and period of the records, made only from what was known by then.

    A station that has no records in the latest period gets an unknown row there. `gaps` is how
    many of its inputs a station may lack and still be called safe.
    """
    if not isinstance(model, BloomModel):
        model = load_bloom_model(model)
    table = read_table(records, options, progress.part(0, 0.5), stations)
    question, trained = model.question, model.columns
    station, date = (h if h and table.has(h) else None for h in (trained.station, trained.date))
    columns = replace(trained, station=station_field or station, date=date_field or date)
    found = read_records(table, matched(table, model), columns, question.period)
    progress.step(0.6)

    sampled = found.values.index
    last_seen = sampled.to_frame(index=False).groupby("station")["period"].max()
    stale = last_seen[last_seen < last_seen.max()]
    index = sampled.union(pd.MultiIndex.from_product([stale.index, [last_seen.max()]]))
    values = found.values.reindex(index, columns=[m.key for m in model.measurements]).sort_index()
    reach = found.reach.reindex(values.index).groupby(level=0).ffill()
    cases = make_cases(values.iloc[:, :-1], values.iloc[:, -1], reach, question)
    answers = model.forecast(cases, gaps, progress.part(0.6, 1))

    months = pd.DatetimeIndex(cases.start).month
    untried = ~months.isin(model.months) & (answers["note"] == "")
    answers.loc[untried, "note"] = tr("No training data for this month")
    since = period_starts(stale.to_numpy(), question.period)
    answers.loc[~values.index.isin(sampled), "note"] = [
        tr("No records since {date}", date=date)
        for date in since.strftime(PERIODS[question.period].date_format)
    ]
    rows = pd.DataFrame(
        {
            "station": cases.station,
            **({"reach": cases.reach} if columns.reach else {}),
            "issued": period_starts(cases.valid - question.lead, question.period),
            **span(cases.valid, question.period),
            **answers,
        }
    ).sort_values(["valid_for", "station"], ignore_index=True)
    if unknown := int(rows["warning"].isna().sum()):
        progress.warn(
            tr(
                "{unknown:,} of {count:,} rows are unknown for want of inputs. "
                "The note field says what each lacks.",
                unknown=unknown,
                count=len(rows),
            )
        )
    retired = stale.index[since < rows["issued"].max() - pd.DateOffset(years=RETIRED_YEARS)]
    return BloomWarnings(at_stations(rows, table, columns.station), model, table, list(retired))
