"""A map of each indicator or of its change, and how far each can be trusted."""

import math

import numpy as np
import pandas as pd

from ....colours import BLUE, GREY
from ....i18n import sentences, tr
from ....learning.evaluation import Skill
from ....learning.report import evaluation_report, score_card
from ....reports import charts
from ....reports.page import Report
from ....standards.scale import grade_name
from ....tables.reports.reading import add_reading
from ...maps import add_map, to_draw
from ..concentrations import BasinConcentrations
from ..methods.limits import exceeds, has_limit
from ..methods.scoring import IndicatorScore
from ..ranges import NO_CHANGE
from .training import add_notes, add_pareto

MAX_MAPS = 12


def concentrations_report(found: BasinConcentrations) -> Report:
    report = evaluation_report(tr("Concentrations by basin"), found.evaluation)
    coverage = np.mean([each.coverage for each in found.indicators])
    report.numbers(
        score_card(found.evaluation),
        (tr("Within the 80% interval"), f"{coverage:.0%}", tr("of held-out stations")),
        (tr("Beyond the model's data"), f"{found.hatched.mean():.0%}", tr("of the basins")),
    )
    add_concentrations(report, found)
    _add_scatter(report, found.indicators[:MAX_MAPS])
    report.section(
        tr("What the concentrations go with"),
        tr("The features go with water quality here, which does not prove that they cause it."),
    )
    importance = found.importance.sort_values(ascending=False, kind="stable")
    names = [found.labels[name] for name in importance.index]
    add_pareto(report, names, importance.to_numpy(), np.ones(len(names), bool))
    add_notes(report, *found.tables, left_out=found.left_out)
    add_reading(report, *(table for table in found.tables if table.cleaned))
    return report


def add_concentrations(report: Report, found: BasinConcentrations) -> None:
    """The table of estimates, a map of each indicator, and the table of scores."""
    _add_estimates(report, found)
    for each in found.indicators[:MAX_MAPS]:
        values, ranges = found.mapped(each)
        edges, colours = [ranges[0].low, *(r.high for r in ranges)], [r.colour for r in ranges]
        fills = pd.cut(values, edges, labels=colours).astype(object)
        measured = found.basins[f"{each.variable.key}_obs"].notna() & (not found.has_scenario)
        hatched = found.hatched | found.undecided(each)
        areas = to_draw(found.basins, fills).assign(hatched=hatched, measured=measured)
        report.section(found.title(each))
        if each.evaluation.is_doubtful:
            report.caution(tr("Do not rely on this map: the model has shown no skill for it."))
        legend = {r.label: r.colour for r in ranges}
        add_map(report, found.caption(each), legend, areas, hatching=found.hatching)
    _add_scores(report, found.indicators)


def _add_estimates(report: Report, found: BasinConcentrations) -> None:
    basins, rows = found.basins, []
    counted = ~found.hatched | basins["measured"]
    over_limit = tr("Basins likely over the limit")
    rises, falls = tr("Basins with a clear rise"), tr("Basins with a clear fall")
    for each in found.indicators:
        key, medians = each.variable.key, found.medians(each).where(counted)
        row = {tr("Indicator"): each.variable.title, tr("Lowest"): medians.min()}
        row |= {tr("Median"): medians.median(), tr("Highest"): medians.max()}
        row[over_limit] = np.nan
        if has_limit(each.variable):
            row[over_limit] = exceeds(key, found.target, found.lakes, medians.to_numpy()).sum()
        if found.has_scenario:
            row[tr("Mean change (%)")] = basins[f"{key}_chg"][~found.hatched].mean()
            clear = basins[f"{key}_chg"][~found.hatched & ~found.undecided(each)]
            row[rises], row[falls] = (clear >= NO_CHANGE).sum(), (clear <= -NO_CHANGE).sum()
        row[tr("Commonest driver")] = found.labels[basins[f"{key}_drv"][counted].mode()[0]]
        rows.append(row)
    caption = tr(
        "Each basin's median concentration, as measured or else as estimated. Limits are those of "
        "GB 3838 class {grade}, for rivers unless a basin is given as a lake. A basin's driver is "
        "the feature that moves its estimate furthest from that of a typical basin.",
        grade=grade_name(found.target),
    )
    if not counted.all():
        guessed = tr(
            "Unmonitored basins beyond the model's data are not counted: {count:,} of {total:,}.",
            count=(~counted).sum(),
            total=len(counted),
        )
        caption = sentences(caption, guessed)
    table = pd.DataFrame(rows).dropna(axis=1, how="all")
    report.table(table, caption, {over_limit: ",.0f"})
    if found.has_scenario:
        report.caution(
            tr(
                "A change is the difference between basins that now have the one land and basins "
                "that now have the other. It is not a measured effect. Where the scenario leaves "
                "the data, the basin is hatched and is left out of the mean change. A rise or a "
                "fall is clear if it is 5% or more and not hatched."
            )
        )


def _add_scores(report: Report, indicators: list[IndicatorScore]) -> None:
    verdicts = {
        Skill.BETTER: tr("better than the baselines"),
        Skill.NOT_DISTINGUISHABLE: tr("not clearly better"),
        Skill.WORSE: tr("worse than a baseline"),
    }
    scores = [tr("This model"), tr("Plain extra trees"), tr("Nearest station")]
    rows = [
        {
            tr("Indicator"): each.variable.label,
            tr("Stations"): len(each.held_out),
            scores[0]: each.evaluation.score,
            scores[1]: each.rival_r2,
            scores[2]: each.evaluation.baselines.get("nearest_station", np.nan),
            tr("Verdict"): verdicts[each.evaluation.skill],
            tr("Within the 80% interval"): each.coverage,
        }
        for each in indicators
    ]
    caption = sentences(
        tr("R² of the logarithms in blocks of stations that were held out. pH has no logarithm."),
        tr("The usual value everywhere scores 0."),
    )
    formats = dict.fromkeys(scores, ".2f") | {tr("Within the 80% interval"): ".0%"}
    report.section(tr("How far to trust the concentrations"))
    report.table(pd.DataFrame(rows).dropna(axis=1, how="all"), caption, formats)


def _add_scatter(report: Report, indicators: list[IndicatorScore]) -> None:
    across = min(len(indicators), 3)
    down = math.ceil(len(indicators) / across)
    caption = tr("Each station's estimate while it was held out, against its measured median.")
    with report.chart(caption, 3 * across, 2.8 * down) as figure:
        for place, each in enumerate(indicators, 1):
            axes = figure.add_subplot(down, across, place)
            pairs = each.scale.inverse_transform(
                each.held_out[["observed", "predicted"]].to_numpy()
            )
            axes.plot(*pairs.T, "o", c=BLUE, ms=3, mew=0, alpha=0.5, rasterized=len(pairs) > 300)
            axes.plot(*[[pairs.min(), pairs.max()]] * 2, color=GREY, linewidth=1)
            axes.set(title=each.variable.title, xlabel=tr("Observed"), ylabel=tr("Predicted"))
            if each.scale.floor is not None and pairs.max() > 30 * pairs.min():
                axes.set(xscale="log", yscale="log")
                charts.plain_log_labels(axes.xaxis)
                charts.plain_log_labels(axes.yaxis)
