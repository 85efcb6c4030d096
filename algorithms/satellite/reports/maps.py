"""One page on the map of one scene: true colour beside the result, and each zone's figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...i18n import sentences, tr
from ...ranges import span_label
from ...reports.page import Report, show
from ..mapping import PollutionMap, ScumMap
from ..maps import legends
from ..maps.fields import field_labels
from ..maps.one_scene import SceneMap
from ..masks.cover import HIDDEN
from ..retrieval import ConcentrationMap
from .panels import beside_true_colour


def scum_report(result: ScumMap) -> Report:
    total = None if result.total is None else result.total.iloc[0]
    is_graded = total is not None and pd.notna(total.grade)
    report = _page(
        tr("Algal bloom report"), result, _scum_verdict(total) or result.caption, not is_graded
    )
    if total is not None:
        report.numbers(
            (tr("Bloom grade"), total.verdict, tr("by area share, after HJ 1098-2020")),
            (tr("Scum area (km²)"), show(total.scum_km2), _share_of_observed(total.scum_pct)),
            _observed_card(total),
        )
    legend = legends.scum_legend() + _hidden(result)
    caption = sentences(result.caption, tr("Reeds and floating plants look the same."))
    beside_true_colour(report, result.preview, tr("Algal scum"), legend, caption)
    return _with_zones(report, result, ["scum_km2", "scum_pct", "verdict"], legends.grade_colours())


def _scum_verdict(total: Any) -> str:
    if total is None:
        return ""
    if pd.isna(total.grade):
        return tr(
            "Only {share:.0f}% of the water could be observed, which is too little to grade the "
            "bloom. {area} km² of scum was seen.",
            share=total.obs_pct,
            area=show(np.nan_to_num(total.scum_km2)),
        )
    return tr(
        "Algal scum covers {area} km², or {share}% of the observed water. The bloom's grade is "
        "{grade}.",
        area=show(total.scum_km2),
        share=show(total.scum_pct),
        grade=total.verdict,
    )


def pollution_report(result: PollutionMap) -> Report:
    report = _page(tr("Polluted water"), result, result.caption, result.evaluation.is_doubtful)
    if result.total is not None:
        total = result.total.iloc[0]
        area = tr("Polluted area (km²)"), show(total.pol_km2), _share_of_observed(total.pol_pct)
        report.numbers(area, _observed_card(total))
    legend = legends.pollution_legend() + _hidden(result)
    beside_true_colour(report, result.preview, tr("Polluted water"), legend, "")
    return _with_zones(report, result, ["pol_km2", "pol_pct", "verdict"])


def concentration_report(result: ConcentrationMap) -> Report:
    from matplotlib.colors import BoundaryNorm, ListedColormap

    model = result.model
    report = _page(model.title, result, result.caption, model.evaluation.is_doubtful)
    if result.total is not None:
        total = result.total.iloc[0]
        span = span_label(show(total["min"]), show(total["max"]))
        report.numbers((tr("Mean"), show(total["mean"]), span), _observed_card(total))
    edges, colours = legends.concentration_steps(model.target)

    def draw(axes: Any, values: np.ndarray, place: dict[str, Any]) -> None:
        norm = BoundaryNorm([0, *edges, 1e30], len(colours))
        image = axes.imshow(values, ListedColormap(colours), norm, **place)
        axes.figure.colorbar(image, axes.inset_axes([1.03, 0, 0.04, 1]), ticks=edges, format="%g")

    caption = tr("Doubtful water is unlike any that the model was trained on, and has no value.")
    beside_true_colour(report, result.preview, model.title, _hidden(result), caption, draw)
    return _with_zones(report, result, ["mean", "min", "max"])


def _page(title: str, result: SceneMap, verdict: str, doubtful: bool) -> Report:
    if result.date:
        title = tr("{title}, {date}", title=title, date=result.date)
    return Report(title, verdict, doubtful, compact=True)


def _share_of_observed(share: float) -> str:
    return tr("{share}% of the observed water", share=show(share))


def _observed_card(total: Any) -> tuple[str, str, str]:
    of_all = tr("of {area} km²", area=show(total.water_km2))
    return tr("Observed water"), f"{total.obs_pct:.1f}%", of_all


def _hidden(result: SceneMap) -> legends.Legend:
    return legends.hidden_legend(result.preview.codes)


def _with_zones(
    report: Report, result: SceneMap, fields: list[str], colours: Mapping[str, str] | None = None
) -> Report:
    summary = result.summary
    if summary is not None:
        hidden = [field for field, _, _ in HIDDEN.values() if summary[field].any()]
        table = pd.DataFrame(summary[["zone", "water_km2", "obs_pct", *hidden, *fields]])
        labels = field_labels()
        formats = {labels[field]: ".2f" for field in table if field.endswith("_km2")}
        formats |= {labels[field]: ".1f" for field in table if field.endswith("_pct")}
        caption = tr("Scene: {name}", name=result.name)
        report.table(table.rename(columns=labels), caption, formats, colours)
    report.items(note for note in result.notes if note != result.caption)
    return report
