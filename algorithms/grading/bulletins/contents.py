"""Every figure of a bulletin. Its text, tables and charts only show these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...i18n import tr
from ...results import Brief
from ..inputs.groups import Grouping, lake_names
from ..inputs.records import Records
from ..methods.change import group_change, pair_stations, station_changes
from ..methods.cwqi import Ranks, rank_groups
from ..methods.detection import describe_undetected
from ..methods.means import Means
from ..methods.series import StationSeries
from ..methods.status import group_verdicts
from ..periods import LAST_YEAR, Span


@dataclass(frozen=True, repr=False)
class Bulletin(Brief):
    """The status of each group in one period, and in the earlier ones of its kind.

    Attributes
    ----------
    span : Span
        The period that it reports.
    earlier : dict of Span
        The periods that it is compared with: "before" and "last_year", where its kind has those.
    verdicts : DataFrame
        A row for each group and period: `grouping` (a position in `groupings`), `group`, `span` (a
        position in `means.spans`) and the columns of `group_verdicts`.
    changes : dict of DataFrame
        For each comparison, the columns of `group_change` under the index of `verdicts`.
    """

    span: Span
    earlier: dict[str, Span]
    verdicts: pd.DataFrame
    changes: dict[str, pd.DataFrame]
    groupings: tuple[Grouping, ...]  # the first is all stations together
    series: StationSeries
    means: Means
    ranked: Grouping | None = None

    @property
    def records(self) -> Records:
        return self.series.records

    @property
    def headers(self) -> list[str]:
        """The table's columns that group the stations."""
        return [grouping.header for grouping in self.groupings if grouping.header]

    @cached_property
    def in_period(self) -> np.ndarray:
        """The table's rows of the bulletin's stations and period."""
        rows, times = self.records.stations.isin(self.series.stations), self.records.times
        if self.span.period.is_dated and times is not None:
            rows &= times.between(self.span.start, self.span.end, "left")
        return np.asarray(rows)

    @cached_property
    def inferred_lakes(self) -> list[str]:
        """The stations of the period that are lakes by their stated classes alone."""
        graded = set(self.means.stations_of(self.span))
        return [station for station in self.records.inferred_lakes if station in graded]

    @cached_property
    def undetected(self) -> list[str]:
        """A sentence on the stations whose class rests on a detection limit, if there are any."""
        results = self.means.results.iloc[self.means.rows_of(self.span)]
        return describe_undetected(results, tr("stations"))

    @cached_property
    def period_title(self) -> str:
        return self.means.title(self.span)

    @cached_property
    def earlier_titles(self) -> dict[str, str]:
        return {when: self.means.title(span) for when, span in self.earlier.items()}

    @cached_property
    def current(self) -> pd.DataFrame:
        return self.verdicts[self.verdicts["span"] == self.means.spans.index(self.span)]

    def of(self, grouping: Grouping) -> pd.DataFrame:
        """The current verdicts on the groups of one grouping."""
        return self.current[self.current["grouping"] == self.groupings.index(grouping)]

    @cached_property
    def station_changes(self) -> dict[str, pd.DataFrame]:
        """For the earlier periods that have records."""
        return {
            when: station_changes(self.means, pair_stations(self.means, {self.span: span}))
            for when, span in self.earlier.items()
            if len(self.means.rows_of(span))
        }

    @cached_property
    def ranks(self) -> Ranks | None:
        if self.ranked is None:
            return None
        base = self.earlier.get(LAST_YEAR) or self.span.earlier(LAST_YEAR)
        return rank_groups(self.means, self.ranked.labels, self.span, base)

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The suspect readings of the period."""
        suspects = self.series.suspects
        return suspects[suspects["step"].between(self.span.first, self.span.last)]


def make_bulletin(
    series: StationSeries,
    span: Span,
    groupings: Sequence[Grouping],
    base: Span | None = None,
    ranked: Grouping | None = None,
    round_singles: bool = True,
) -> Bulletin:
    """`base` takes the place of the same period a year earlier."""
    history = span.series(series.steps)
    means = series.over(list(dict.fromkeys([*history, base or span])), round_singles)
    graded = means.attributes[["station", "span"]][means.grades > 0].astype({"station": object})
    graded = graded[graded["span"] < len(history)].reset_index(names="row")
    lakes = lake_names(series.records, groupings)
    members = pd.concat(
        pd.DataFrame(
            {
                "grouping": position,
                "group": grouping.labels,
                "lake_name": lakes[grouping.labels.index],
            }
        ).merge(graded, left_index=True, right_on="station")
        for position, grouping in enumerate(groupings)
    ).reset_index(drop=True)
    keys = ["grouping", "group", "span"]
    order = members.groupby(keys[:2], sort=False).ngroup()  # groups keep their order in each period
    members["cell"] = members["span"] * (order.max() + 1) + order
    verdicts = members.groupby("cell")[keys].first().join(group_verdicts(means, members))

    earlier, changes = {}, {}
    for when in span.period.comparisons:
        partners = {later: later.earlier(when) for later in history}
        if when == LAST_YEAR and base:
            partners[span] = base
        earlier[when] = partners[span]
        changes[when] = group_change(pair_stations(means, partners), members)
    return Bulletin(span, earlier, verdicts, changes, tuple(groupings), series, means, ranked)
