"""The bulletin's sentences, for the document, the workbook and the report alike."""

from typing import Any

import numpy as np
import pandas as pd

from ...i18n import joined, listing, sentences, tr
from ...standards.limits import COUNTED, INDICATORS
from ...standards.scale import GRADES, STATUSES, grade_name
from ...tables.schema.indicators import unrecognised_columns
from ..inputs.groups import GroupKind
from ..methods.cwqi import Ranks
from ..methods.rounding import round_half_even
from ..methods.status import COUNTS
from ..methods.suspects import describe_suspects
from .contents import Bulletin


def title(bulletin: Bulletin) -> str:
    return tr("Surface water quality: {period}", period=bulletin.period_title)


def shares(values: Any) -> Any:
    """Shares as they are printed, so that a spreadsheet and a difference of two show the same."""
    return round_half_even(np.atleast_1d(np.asarray(values, float)), 3).reshape(np.shape(values))


def change_name(levels: float) -> str:
    """From -2 to 2. The two ways of judging change can also conflict, which is NaN."""
    if pd.isna(levels):
        return tr("mixed")
    names = tr("much better"), tr("better"), tr("much the same"), tr("worse"), tr("much worse")
    return names[int(levels) + 2]


def paragraphs(bulletin: Bulletin, verdicts: pd.DataFrame | None = None) -> list[str]:
    """A paragraph for each group: its status, its stations' classes, and what has changed."""
    rows = bulletin.current if verdicts is None else verdicts
    return [
        sentences(status_text(bulletin, row), *change_texts(bulletin, row))
        for row in rows.itertuples()
    ]


def status_text(bulletin: Bulletin, row: Any) -> str:
    grouping, group = bulletin.groupings[row.grouping], row.group
    if grouping.key == "basin":
        group = _basin_title(group, grouping.kind)
    fields = {"group": group, "status": tr(STATUSES[row.status])}
    if grouping.kind in (GroupKind.OVERALL, GroupKind.WATER):  # these open a chapter
        message = tr("{group}, {period}: the water is {status}.")
        parts = [message.format(period=bulletin.period_title, **fields)]
    else:
        parts = [tr("{group}: the water is {status}.", **fields)]
    if row.stations == 1:
        parts.append(tr("Its one station is in class {grade}.", grade=grade_name(row.grade)))
    else:
        if pd.notna(row.grade):
            parts.append(
                tr("The mean of its stations is in class {grade}.", grade=grade_name(row.grade))
            )
        classes = (
            tr("{grade} {share:.1%}", grade=grade_name(grade), share=shares(count / row.stations))
            for grade, count in zip(GRADES, (getattr(row, name) for name in COUNTS), strict=True)
            if count
        )
        parts.append(
            tr(
                "Of {count:,} stations, {good:.1%} are in classes I to III ({shares}).",
                count=row.stations,
                good=shares(row.good),
                shares=listing(classes),
            )
        )
    if row.pollutants and row.status <= 1:
        parts.append(tr("Most often beyond class III: {indicators}.", indicators=row.pollutants))
    elif row.pollutants:
        parts.append(tr("Main pollutants: {pollutants}.", pollutants=row.pollutants))
    if row.with_target:
        message = (
            tr("The target is met at {share:.1%} of stations.")
            if row.with_target == row.stations
            else tr("Of the stations that have a target ({count:,}), {share:.1%} meet it.")
        )
        parts.append(message.format(count=row.with_target, share=shares(row.compliance)))
    if pd.notna(row.tn_class):
        parts.append(
            tr(
                "Total nitrogen in the lake, judged apart, is in class {grade} ({value:g} mg/L).",
                grade=grade_name(row.tn_class),
                value=row.tn,
            )
        )
    if pd.notna(row.tli):
        parts.append(
            tr("The trophic level index is {tli:.2f}: {state}.", tli=row.tli, state=row.trophic)
        )
    return sentences(*parts)


def _basin_title(basin: str, kind: GroupKind) -> str:
    """A basin's rivers or its lakes. Some are named after their rivers: 浙闽片河流, 西北诸河."""
    if kind is GroupKind.LAKES:
        return tr("{basin} (lakes)", basin=basin.removesuffix("河流"))
    if kind is GroupKind.RIVERS and not basin.lower().endswith(("河流", "诸河", "rivers")):
        return tr("{basin} (rivers)", basin=basin)
    return basin


def statuses_text(verdicts: pd.DataFrame) -> str:
    """Many groups in a few words: their names under each status."""
    return sentences(
        *(
            tr(
                "The water is {status} in {count:,}: {groups}.",
                status=tr(STATUSES[status]),
                count=len(groups),
                groups=listing(groups, 40),
            )
            for status, groups in verdicts.groupby("status")["group"]
        )
    )


def change_texts(bulletin: Bulletin, row: Any) -> list[str]:
    """A sentence for each earlier period that the group can be compared with."""
    return [
        _change_text(period, bulletin.changes[when].loc[row.Index])
        for when, period in bulletin.earlier_titles.items()
        if row.Index in bulletin.changes[when].index
    ]


def _change_text(period: str, change: pd.Series) -> str:
    clauses = []
    if pd.notna(change["grade_after"]):
        before, after = (grade_name(int(change[f"grade_{side}"])) for side in ("before", "after"))
        moved = tr("the class went from {before} to {after}", before=before, after=after)
        clauses.append(tr("the class stayed {grade}", grade=after) if before == after else moved)
    else:
        if change["by_status"]:
            before, after = (tr(STATUSES[int(change[f"status_{s}"])]) for s in ("before", "after"))
            clauses.append(
                tr("the status went from {before} to {after}", before=before, after=after)
            )
        clauses.append(tr("the share in I to III {moved}", moved=_moved(change, "good")))
        if change["worst_before"] or change["worst_after"]:
            clauses.append(tr("the share worse than V {moved}", moved=_moved(change, "worst")))
    return tr(
        "Against {period}, at the comparable stations ({count:,}), quality is {change}: {details}.",
        period=period,
        count=int(change["pairs"]),
        change=change_name(change["verdict"]),
        details=joined(clauses),
    )


def _moved(change: pd.Series, share: str) -> str:
    before, after = shares([change[f"{share}_before"], change[f"{share}_after"]])
    fields = {"before": before, "after": after, "points": 100 * abs(after - before)}
    if after > before:
        return tr("rose by {points:.1f} points, from {before:.1%} to {after:.1%}", **fields)
    if after < before:
        return tr("fell by {points:.1f} points, from {before:.1%} to {after:.1%}", **fields)
    return tr("stayed at {after:.1%}", **fields)


def cautions(bulletin: Bulletin) -> list[str]:
    """What a reader must know before quoting the figures."""
    everything, records = bulletin.current.iloc[0], bulletin.records
    values = bulletin.means.values.iloc[bulletin.means.rows_of(bulletin.span)]
    keys = [key for key in COUNTED if key in values and values[key].notna().any()]
    found, graded, known = [], int(everything["stations"]), len(bulletin.series.stations)
    if graded < 0.9 * known:  # in any month a few stations are silent
        message = tr(
            "Only {graded:,} of the records' {known:,} stations {graded:has|have} a class this "
            "period.",
            graded=graded,
            known=known,
        )
        found.append(message)
    found += bulletin.undetected
    if len(keys) < len(COUNTED):
        found.append(
            tr(
                "The classes rest on {count} of the standard's 21 indicators ({indicators}), so "
                "they may be better than a full assessment would give.",
                count=len(keys),
                indicators=listing((INDICATORS[key].name for key in keys), len(keys)),
            )
        )
    for count, message in (
        (everything["partial"], tr("Stations that lack indicators which others have: {count:,}.")),
        (everything["thin"], tr("Stations with too few days or months of data: {count:,}.")),
        (len(bulletin.suspects), tr("Suspect readings that decide a class: {count:,}.")),
    ):
        if count:
            found.append(message.format(count=count))
    lakes = len(bulletin.inferred_lakes)
    if lakes:
        found.append(
            tr("Stations taken for lakes by their stated classes: {count:,}.", count=lakes)
        )
    unrecognised = unrecognised_columns(records.table)
    if unrecognised:
        message = tr("These columns were not recognised, and set no class: {columns}.")
        found.append(message.format(columns=listing(unrecognised, 30)))
    return found


def suspect_readings(bulletin: Bulletin) -> list[str]:
    return [describe_suspects(bulletin.suspects)] if len(bulletin.suspects) else []


def stations_summary(changes: pd.DataFrame, period: str, base: str) -> str:
    """How many stations changed class, from the table of `station_changes`."""
    change = changes["change"].dropna()
    parts = [
        tr(
            "From {base} to {period}, of {count:,} comparable {count:station|stations} {better:,} "
            "moved to a better class, {worse:,} to a worse one, and {same:,} kept theirs.",
            base=base,
            period=period,
            count=len(change),
            better=(change < 0).sum(),
            worse=(change > 0).sum(),
            same=(change == 0).sum(),
        )
    ]
    for field, message in (
        ("new_worst", tr("Newly worse than V ({count:,}): {stations}.")),
        ("new_fail", tr("Newly off target ({count:,}): {stations}.")),
    ):
        if field in changes and changes[field].any():
            names = changes["station"][changes[field]]
            parts.append(message.format(count=len(names), stations=listing(names, 20)))
    if len(change) < len(changes):
        parts.append(
            tr(
                "Not compared, since an indicator measured in only one period sets their class: "
                "{count:,} more.",
                count=len(changes) - len(change),
            )
        )
    return sentences(*parts)


def ranking_summary(ranks: Ranks, period: str, base: str) -> str:
    table = ranks.table.dropna(subset="rank")
    if table.empty:
        return tr("No group has enough indicators for a rank.")

    def first(rows: pd.DataFrame, field: str) -> str:
        return listing(rows["group"][rows[field] == rows[field].min()], 3)

    parts = [
        tr(
            "{period}: of {count:,} ranked by the water quality index, the best is {best} and the "
            "worst {worst}.",
            period=period,
            count=len(table),
            best=first(table, "cwqi"),
            worst=first(table.assign(cwqi=-table["cwqi"]), "cwqi"),
        )
    ]
    changed = table.dropna(subset="change")
    if (changed["change"] < 0).any():
        message = tr("Against {base} the index fell most in {group}, by {change:.2f}%.")
        group, change = first(changed, "change"), -changed["change"].min()
        parts.append(message.format(base=base, group=group, change=change))
    if (changed["change"] > 0).any():
        message = tr(
            "Against {base} it rose most, which is for the worse, in {group}, by {change:.2f}%."
        )
        group = first(changed.assign(change=-changed["change"]), "change")
        parts.append(message.format(base=base, group=group, change=changed["change"].max()))
    return sentences(*parts)


def ranking_cautions(ranks: Ranks) -> list[str]:
    found = []
    if not ranks.is_official:
        found.append(
            tr(
                "This ranking is unofficial: the index sums {count} of the 21 indicators "
                "({indicators}), so it is lower than published figures and cannot be set beside "
                "them.",
                count=len(ranks.keys),
                indicators=listing((INDICATORS[key].name for key in ranks.keys), 21),
            )
        )
    if ranks.undetected:
        message = tr(
            "The index counts half the detection limit of {indicators}, which lies beyond class I, "
            "so it may be too high.",
            indicators=listing(INDICATORS[key].name for key in ranks.undetected),
        )
        found.append(message)
    unranked = ranks.table["group"][ranks.table["rank"].isna()]
    if len(unranked):
        message = tr("These lack an indicator that most have, and get no rank: {groups}.")
        found.append(message.format(groups=listing(unranked, 30)))
    return found


def ranking_note() -> str:
    index = tr(
        "The index (CWQI, 环办监测〔2017〕51号) is the sum of each indicator's mean over its class "
        "III limit; lower is better. Its change is measured on the stations and indicators of both "
        "periods. A group whose stations were and are all in class II or better, and on target, is "
        "not ranked by change. Pollution from upstream is not deducted."
    )
    return sentences(
        index, tr("The index follows concentrations, so it can move against the classes.")
    )


def method_notes() -> list[str]:
    return [
        tr(
            "Stations are graded by GB 3838-2002 and 环办〔2011〕22号 on their rounded means, "
            "without rows taken out of service. Longer periods average their months. Total "
            "nitrogen, water temperature and faecal coliforms do not set the class. A pollutant's "
            "multiple is (value − limit) / limit, for the limit of class III."
        ),
        tr(
            "One lake, or a group of fewer than five river stations, is graded on the mean of its "
            "stations. Any other group is judged by the shares of its stations' classes."
        ),
        tr(
            "Periods are compared on the stations and indicators that both have, if those are at "
            "least half of a group's stations; their shares can differ from those of all stations. "
            "Quality has changed if the status moves by a step, or if the share in I to III less "
            "the share worse than V moves by over 10 points; markedly so at two steps or 20 points."
        ),
    ]
