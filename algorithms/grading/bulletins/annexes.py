"""The tables that say how complete a bulletin's data are, and what was doubted or left out."""

import numpy as np
import pandas as pd

from ...i18n import tr
from ...standards.limits import INDICATORS
from ...tables.values.cells import Flag
from ..inputs.groups import GroupKind
from .contents import Bulletin
from .tables import Tabulation, class_names, indicator_names, station_groups
from .wording import shares


def ungraded_table(bulletin: Bulletin) -> Tabulation:
    """The stations of the records or the register that have no class in the period."""
    records, graded = bulletin.records, bulletin.means.stations_of(bulletin.span)
    stations = pd.Series(bulletin.series.stations.difference(graded, sort=False), dtype=object)
    reported = stations.isin(records.stations[bulletin.in_period].unique())
    reasons = reported.map({True: tr("Out of service, or no values"), False: tr("No records")})
    all_levels = len(bulletin.series.stations) == len(records.station_names)
    absent = pd.Series(records.only_in_register() if all_levels else [], dtype=object)
    stations = pd.concat([stations, absent], ignore_index=True)
    columns = [
        (tr("Station name"), stations, ""),
        *station_groups(bulletin, stations),
        (tr("Reason"), reasons.reindex(stations.index).fillna(tr("Only in the register")), ""),
    ]
    title = tr("Stations without a class: {period}", period=bulletin.period_title)
    return Tabulation.of(title, stations.index, columns)


def completeness_table(bulletin: Bulletin) -> Tabulation:
    """For all stations, and for the groups of the first field."""
    fields = [grouping for grouping in bulletin.groupings if grouping.kind is GroupKind.FIELD]
    parts = []
    for grouping in [bulletin.groupings[0], *fields[:1]]:
        labels = grouping.labels[grouping.labels.index.isin(bulletin.series.stations)]
        known = labels.groupby(labels, sort=False).size().rename("known")
        verdicts = bulletin.of(grouping).set_index("group")[["stations", "partial", "thin"]]
        parts.append(verdicts.reindex(known.index, fill_value=0).join(known))
    rows = pd.concat(parts).rename_axis("group").reset_index()
    columns = [
        (tr("Group"), rows["group"], ""),
        (tr("Stations in the records"), rows["known"], ""),
        (tr("Stations graded"), rows["stations"], ""),
        (tr("Share graded"), shares(rows["stations"] / rows["known"]), ".1%"),
        (tr("Indicators missing"), rows["partial"], ""),
        (tr("Too few days or months"), rows["thin"], ""),
    ]
    title = tr("Completeness: {period}", period=bulletin.period_title)
    return Tabulation.of(title, rows.index, columns)


def excluded_table(bulletin: Bulletin) -> Tabulation:
    """How many rows or values each station lost, by reason."""
    records, table = bulletin.records, bulletin.records.table
    in_period = bulletin.in_period
    used = in_period & table.in_service
    reasons = {tr("Rows out of service"): in_period & ~table.in_service}
    if bulletin.span.period.is_dated and records.times is not None:
        ours = records.stations.isin(bulletin.series.stations)
        reasons[tr("Rows without a time, in any period")] = np.asarray(ours & records.times.isna())
        moments = pd.DataFrame({"station": records.stations, "time": records.times})[used]
        repeated = moments.duplicated().reindex(records.stations.index, fill_value=False)
        reasons[tr("Repeated rows, counted once")] = repeated.to_numpy()
    for key in (key for key in INDICATORS if key in records.values):
        reason = tr(
            "Impossible or unreadable values of {indicator}", indicator=INDICATORS[key].name
        )
        reasons[reason] = used & np.isin(table.variable(key).flags, (Flag.IMPOSSIBLE, Flag.TEXT))
    counts = pd.concat(
        {why: records.stations[rows].value_counts() for why, rows in reasons.items()}
    )
    rows = counts[counts > 0].rename_axis(["reason", "station"]).reset_index()
    columns = [
        (tr("Station name"), rows["station"].astype(object), ""),
        (tr("Reason"), rows["reason"], ""),
        (tr("Count"), rows["count"], ""),
    ]
    title = tr("Readings left out: {period}", period=bulletin.period_title)
    return Tabulation.of(title, rows.index, columns)


def excluded_totals(excluded: Tabulation) -> Tabulation:
    """That table summed by reason."""
    if excluded.frame.empty:
        return excluded
    counts = excluded.frame.groupby(tr("Reason"), sort=False)[tr("Count")]
    totals = pd.DataFrame({tr("Count"): counts.sum(), tr("Stations affected"): counts.size()})
    return Tabulation(excluded.title, totals.reset_index(), {})


def suspects_table(bulletin: Bulletin) -> Tabulation:
    rows = bulletin.suspects
    columns = [
        (tr("Station name"), rows["station"].astype(object), ""),
        (tr("Time"), pd.to_datetime(rows["time"]).dt.strftime("%Y-%m-%d %H:%M"), ""),
        (tr("Indicator"), indicator_names(rows["key"]), ""),
        (tr("Reading (mg/L)"), rows["value"].astype(float), "g"),
        (tr("Usual (mg/L)"), rows["usual"].astype(float).round(5), "g"),
        (tr("Class of the indicator"), class_names(rows["grade"]), ""),
        (tr("Without such readings"), class_names(rows["without"]), ""),
    ]
    title = tr("Suspect readings, kept in the means: {period}", period=bulletin.period_title)
    return Tabulation.of(title, rows.index, columns)


def stated_table(bulletin: Bulletin) -> Tabulation:
    """The stations whose rows state other classes than ours, or show them to be lakes."""
    records = bulletin.records
    title = tr("Against the records' own classes: {period}", period=bulletin.period_title)
    if records.stated is None:
        return Tabulation(title, pd.DataFrame(), {})
    both = records.stated[bulletin.in_period[records.stated.index]]
    signs = np.sign(both["grade"] - both["stated"])
    counts = pd.DataFrame({"rows": 1, "better": signs < 0, "worse": signs > 0})
    counts = counts.groupby(records.stations[both.index].astype(object)).sum()
    lake = counts.index.isin(bulletin.inferred_lakes)
    counts = counts.assign(
        lake=np.where(lake, tr("yes"), ""), differ=counts["better"] + counts["worse"]
    )
    rows = counts[lake | (counts["differ"] > 0)].sort_values(
        "differ", ascending=False, kind="stable"
    )
    columns = [
        (tr("Station name"), rows.index, ""),
        (tr("Rows with a stated class"), rows["rows"], ""),
        (tr("Graded better here"), rows["better"], ""),
        (tr("Graded worse here"), rows["worse"], ""),
        (tr("Taken for a lake"), rows["lake"], ""),
    ]
    return Tabulation.of(title, rows.index, columns)
