"""The bulletin's results under readable headers, for the document, workbook and report alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...fields import field_title
from ...i18n import tr
from ...reports.page import Report
from ...standards.limits import INDICATORS
from ...standards.scale import GRADES, STATUSES, colours_by_name, grade_name
from ..inputs.groups import GroupKind
from ..methods.cwqi import Ranks
from ..methods.status import COUNTS
from ..periods import BEFORE
from .contents import Bulletin
from .wording import change_name, shares

Column = tuple[str, Any, str]  # a header, its values and their format


@dataclass(frozen=True)
class Tabulation:
    title: str  # it names the period
    frame: pd.DataFrame
    formats: dict[str, str]

    @classmethod
    def of(cls, title: str, index: pd.Index, columns: Sequence[Column]) -> "Tabulation":
        """Empty columns are left out."""
        given = {header: values for header, values, _ in columns if values is not None}
        frame = pd.DataFrame(given, index)
        cells = frame.to_numpy(object, na_value="")
        frame = frame.loc[:, (cells != "").any(axis=0)]
        return cls(title, frame, {header: spec for header, _, spec in columns if spec})

    def rows(self, positions: Any, title: str | None = None) -> "Tabulation":
        return replace(self, frame=self.frame.iloc[positions], title=title or self.title)

    def add_to(self, report: Report, max_rows: int = 100) -> None:
        frame, title = self.frame[:max_rows], self.title
        if len(frame) < len(self.frame):
            title = tr(
                "{title} (the first {count} of {total:,})",
                title=title,
                count=max_rows,
                total=len(self.frame),
            )
        if len(frame):
            report.table(frame, title, self.formats, colours_by_name(), (), max_rows)


def class_names(grades: Any) -> pd.Series:
    return pd.Series(grades).astype(float).map({grade: grade_name(grade) for grade in GRADES})


def indicator_names(keys: pd.Series) -> pd.Series:
    return keys.map({key: indicator.name for key, indicator in INDICATORS.items()})


def yes_no(flags: Any) -> Any:
    return None if flags is None else flags.map({True: tr("yes"), False: tr("no")})


def _statuses(positions: pd.Series) -> pd.Series:
    return positions.map(dict(enumerate(map(tr, STATUSES))))


def _groups(bulletin: Bulletin, verdicts: pd.DataFrame) -> list[Column]:
    """The column of groups, and of their grouping if there are several."""
    titles = verdicts["grouping"].map(dict(enumerate(g.title for g in bulletin.groupings)))
    several = titles[verdicts["grouping"] > 0].nunique() > 1
    return [
        (tr("Group"), verdicts["group"], ""),
        (tr("Grouped by"), titles if several else None, ""),
    ]


def _against(bulletin: Bulletin, when: str, usual: str) -> str:
    """A header for a comparison, which names its period unless that is the usual one."""
    if bulletin.earlier[when] == bulletin.span.earlier(when):
        return usual
    return tr("Against {period}", period=bulletin.earlier_titles[when])


def groups_table(
    bulletin: Bulletin, verdicts: pd.DataFrame, title: str, brief: bool = False
) -> Tabulation:
    """With `brief`, as many columns as fit a page."""
    counts = [(grade_name(g), verdicts[name], "") for g, name in zip(GRADES, COUNTS, strict=True)]
    nitrogen = [(tr("Lake TN (mg/L)"), verdicts["tn"], ".2f")]
    columns = [
        *_groups(bulletin, verdicts),
        (tr("Water status"), _statuses(verdicts["status"]), ""),
        (tr("Class"), class_names(verdicts["grade"]), ""),
        (tr("Stations graded"), verdicts["stations"], ""),
        *([] if brief else counts),
        (tr("In I to III"), shares(verdicts["good"]), ".1%"),
        (tr("Share worse than V"), shares(verdicts["worst"]), ".1%"),
        (tr("Meeting the target"), shares(verdicts["compliance"]), ".1%"),
        (tr("Main pollutants"), verdicts["pollutants"], ""),
        *([] if brief else nitrogen),
        (tr("Lake TN class"), None if brief else class_names(verdicts["tn_class"]), ""),
        (tr("Trophic level index"), verdicts["tli"], ".2f"),
        (tr("Trophic state"), verdicts["trophic"].astype(object), ""),
    ]
    for when, changes in bulletin.changes.items():
        changes = changes[changes.index.isin(verdicts.index)]
        if len(changes):
            header = tr("On last period") if when == BEFORE else tr("On last year")
            columns.append(
                (_against(bulletin, when, header), changes["verdict"].map(change_name), "")
            )
            if not brief:
                header = tr("{comparison}: I to III (points)", comparison=columns[-1][0])
                columns.append((header, _points(changes, "good"), "+.1f"))
    return Tabulation.of(title, verdicts.index, columns)


def _points(changes: pd.DataFrame, share: str) -> pd.Series:
    points = 100 * (shares(changes[f"{share}_after"]) - shares(changes[f"{share}_before"]))
    return pd.Series(points.round(1), changes.index)


def history_table(bulletin: Bulletin) -> Tabulation:
    verdicts = bulletin.verdicts.sort_values("span", ascending=False, kind="stable")
    table = groups_table(bulletin, verdicts, tr("All periods"))
    codes = dict(enumerate(span.code for span in bulletin.means.spans))
    table.frame.insert(0, tr("Period"), verdicts["span"].map(codes))
    return table


def comparisons_table(bulletin: Bulletin) -> Tabulation:
    """Each group's comparable stations in both periods, and the change by both rules."""
    parts = [
        changes.join(bulletin.current[["grouping", "group"]], how="inner").assign(
            base=bulletin.earlier_titles[when]
        )
        for when, changes in bulletin.changes.items()
        if changes.index.isin(bulletin.current.index).any()
    ]
    title = tr("Change at the comparable stations: {period}", period=bulletin.period_title)
    if not parts:
        return Tabulation(title, pd.DataFrame(), {})
    rows = pd.concat(parts, ignore_index=True)
    columns = [
        *_groups(bulletin, rows),
        (tr("Base period"), rows["base"], ""),
        (tr("Comparable stations"), rows["pairs"], ""),
        (tr("Change"), rows["verdict"].map(change_name), ""),
        (tr("By status"), rows["by_status"].map(change_name), ""),
        (tr("By shares"), rows["by_shares"].map(change_name, na_action="ignore"), ""),
    ]
    for name, header, show, spec in (
        ("status", tr("Water status"), _statuses, ""),
        ("grade", tr("Class"), class_names, ""),
        ("good", tr("In I to III"), shares, ".1%"),
        ("worst", tr("Share worse than V"), shares, ".1%"),
    ):
        columns.append((tr("{name}, before", name=header), show(rows[f"{name}_before"]), spec))
        columns.append((tr("{name}, now", name=header), show(rows[f"{name}_after"]), spec))
        if spec:
            columns.append((tr("{name} (points)", name=header), _points(rows, name), "+.1f"))
    return Tabulation.of(title, rows.index, columns)


def station_groups(bulletin: Bulletin, stations: pd.Series) -> list[Column]:
    """The groups that these stations belong to."""
    fields = [g for g in bulletin.groupings if g.kind in (GroupKind.FIELD, GroupKind.LEVEL)]
    headers = [tr("Group")] if len(fields) == 1 else [g.title for g in fields]
    return [(h, stations.map(g.labels), "") for h, g in zip(headers, fields, strict=True)]


def stations_table(bulletin: Bulletin) -> Tabulation:
    means = bulletin.means
    rows = means.rows_of(bulletin.span)
    attributes, results = means.attributes.iloc[rows], means.results.iloc[rows]
    stations = attributes["station"].astype(object)
    groups = station_groups(bulletin, stations)
    columns = [(tr("Station name"), stations, ""), *groups]
    columns.append((field_title("grade_name"), class_names(results["grade"]), ""))
    for when, span in bulletin.earlier.items():
        grades = dict(zip(means.stations_of(span), means.grades[means.rows_of(span)], strict=True))
        header = _against(bulletin, when, tr("Last period") if when == BEFORE else tr("Last year"))
        columns.append((header, class_names(stations.map(grades)), ""))
    columns.append((field_title("pollutants"), results["pollutants"], ""))
    columns.append((field_title("undetected"), results.get("undetected"), ""))
    if "target" in results:
        columns.append((field_title("target"), class_names(results["target"]), ""))
        columns.append((field_title("compliant"), yes_no(results["compliant"]), ""))
        columns.append((field_title("exceeded"), results["exceeded"], ""))
    for key in (key for key in means.rounded if key in INDICATORS):
        unit = {"ph": "", "fecal_coliform": " (/L)"}.get(key, " (mg/L)")
        columns.append((INDICATORS[key].name + unit, means.rounded[key].iloc[rows], ""))
    suspect = stations.isin(bulletin.suspects["station"])
    columns += [
        (field_title("tli"), results["tli"], ".2f"),
        *((field_title(key), results.get(key), "") for key in ("trophic", "limits")),
        (field_title("n_samples"), attributes["n_samples"], ""),
        (field_title("n_months"), attributes["n_months"] if bulletin.span.steps > 1 else None, ""),
        (field_title("partial"), yes_no(results["partial"]), ""),
        (field_title("thin"), yes_no(attributes["thin"]), ""),
        (tr("Suspect reading"), yes_no(suspect) if suspect.any() else None, ""),
    ]
    title = tr("Stations: {period}", period=bulletin.period_title)
    table = Tabulation.of(title, stations.index, columns)
    return table.rows(pd.factorize(groups[0][1])[0].argsort(kind="stable")) if groups else table


def worst_first(changes: pd.DataFrame) -> pd.DataFrame:
    return changes.sort_values(["change", "after", "val_change"], ascending=False, kind="stable")


def station_changes_table(
    changes: pd.DataFrame, title: str, extra: Sequence[Column] = ()
) -> Tabulation:
    """From rows of `station_changes`."""
    trends = {1: tr("worsening"), 0: tr("no trend"), -1: tr("improving")}
    columns = [
        (tr("Station name"), changes["station"], ""),
        *extra,
        (tr("Class before"), class_names(changes["before"]), ""),
        (tr("Class now"), class_names(changes["after"]), ""),
        (tr("Target class"), class_names(changes["target"]) if "target" in changes else None, ""),
        (tr("Deciding indicator"), indicator_names(changes["indicator"]), ""),
        (tr("Before (mg/L)"), changes["val_before"], "g"),
        (tr("Now (mg/L)"), changes["val_after"], "g"),
        (tr("Change (%)"), changes["val_change"], "+.1f"),
        (tr("Trend"), changes["trend"].map(trends) if "trend" in changes else None, ""),
    ]
    return Tabulation.of(title, changes.index, columns)


def ranking_table(ranks: Ranks, name: str, period: str, base: str) -> Tabulation:
    """`name` heads the groups."""
    table = ranks.table
    compared = table["change"].notna()
    columns = [
        (tr("Rank"), table["rank"], "d"),
        (name, table["group"], ""),
        (tr("Index (CWQI)"), table["cwqi"], ".4f"),
        (tr("River stations"), table["n_rivers"] if table["n_rivers"].any() else None, ""),
        (
            tr("Lake and reservoir stations"),
            table["n_lakes"] if table["n_lakes"].any() else None,
            "",
        ),
        (tr("Change (%)"), table["change"], "+.2f"),
        (tr("Rank by change"), table["chg_rank"], "d"),
        (tr("Stations in both periods"), table["n_pairs"] if compared.any() else None, ""),
    ]
    title = tr("Ranking by the water quality index: {period}", period=period)
    if np.any(compared):
        title = tr("{title}, against {base}", title=title, base=base)
    return Tabulation.of(title, table.index, columns)
