"""What the stations' classes are, how the map found them, and how they compare with GB 3838."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import cm, colors
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ....colours import INK, RED
from ....errors import InputError
from ....i18n import listing, sentences, tr
from ....ranges import span_label
from ....reports.page import Report, show
from ....standards.scale import GRADES, grade_name
from ....standards.single_factor import single_factor
from ....tables.reports.reading import add_reading
from ....tables.schema.indicators import can_grade, indicator_values, lakes_for
from ....tables.water_body import lake_rows
from ..classes import StationClasses
from ..clusters.som import codebook, unit_places
from ..legend import method_name, swatches
from .maps import add_class_map

MIN_STABILITY = 0.6  # adjusted Rand index
_CORNERS = np.exp(1j * np.radians(np.arange(30, 390, 60))) / np.sqrt(3)
HEXAGON = np.column_stack([_CORNERS.real, _CORNERS.imag])


def classes_report(found: StationClasses) -> Report:
    sizes = np.bincount(found.clustering.labels)
    verdict = tr(
        "The {stations:,} stations fall into {count} classes of water quality: {first} in the "
        "cleanest, A, and {last} in the most polluted, {letter}.",
        stations=sizes.sum(),
        count=len(sizes),
        first=sizes[0],
        last=sizes[-1],
        letter=found.classes[-1].short,
    )
    report = Report(tr("Water-quality classes of the stations"), verdict)
    add_class_map(report, found.caption, found.classes, stations=found.stations)
    add_classes(report, found)
    add_som(report, found)
    add_reading(report, found.summary.table)
    return report


def add_classes(report: Report, found: StationClasses) -> None:
    report.section(
        tr("What the classes mean"),
        tr(
            "Stations with similar water form a class. The letters rank these stations against "
            "each other, from clean to polluted: they are not GB 3838 grades."
        ),
    )
    labels = found.clustering.labels
    table = (
        found.medians.groupby(labels).median().set_axis([v.title for v in found.variables], axis=1)
    )
    table.insert(0, tr("Stations"), np.bincount(labels), allow_duplicates=True)
    table.insert(
        0, tr("Quality class"), [each.short for each in found.classes], allow_duplicates=True
    )
    report.items(each.name for each in found.classes)
    report.table(table, tr("The median station of each class."), colours=swatches(found.classes))
    if can_grade(found.summary.table):
        try:
            _add_grades(report, found)
        except InputError as error:  # the classes stand without this table
            report.caution(
                sentences(tr("The classes were not compared with GB 3838."), error.message)
            )


def _add_grades(report: Report, found: StationClasses) -> None:
    summary, table, water = found.summary, found.summary.table, found.water
    values = indicator_values(table)
    caption = tr(
        "The share of each class's stations in each GB 3838 grade, by the worst of their median "
        "indicators. Total nitrogen does not count."
    )
    try:
        cases = {"": lakes_for(table, water, values)}
    except InputError:
        cases = {
            tr("as rivers"): lake_rows(table, water, False),
            tr("as lakes"): lake_rows(table, replace(water, lake=True), False),
        }
        unstated = tr(
            "The water body was not given and lakes have stricter limits for total phosphorus, "
            "so both are shown. Set Water body to choose."
        )
        caption = sentences(caption, unstated)
    rows = pd.DataFrame(values).iloc[summary.samples.index]
    medians = rows.groupby(summary.samples["station"], sort=False, observed=True).median()
    parts = []
    for case, lakes in cases.items():
        grades = single_factor(medians, lakes[summary.first_rows])[found.classed]
        counts = np.zeros((len(found.classes), len(GRADES) + 1))
        np.add.at(counts, (found.clustering.labels, grades), 1)
        graded = counts[:, 1:].sum(1)
        shares = np.where(counts > 0, counts, np.nan)[:, 1:] / np.maximum(graded, 1)[:, None]
        part = pd.DataFrame(shares, columns=[grade_name(grade) for grade in GRADES])
        part.insert(0, tr("Stations"), graded.astype(int))
        if case:
            part.insert(0, tr("Graded"), case)
        part.insert(0, tr("Quality class"), [each.short for each in found.classes])
        parts.append(part)
    formats = {grade_name(grade): ".0%" for grade in GRADES}
    report.table(pd.concat(parts), caption, formats, swatches(found.classes))


def add_som(report: Report, found: StationClasses) -> None:
    across, down, _ = found.clustering.som.get_weights().shape
    method = tr(
        "A self-organising map of {across} × {down} units lays the stations out so that similar "
        "ones lie together, and k-means divides its units into classes.",
        across=across,
        down=down,
    )
    logged = [found.variables[k].label for k in np.flatnonzero(found.scaling.logged)]
    if logged:
        logarithms = tr(
            "These are skewed, so their logarithms were used: {names}.", names=listing(logged)
        )
        method = sentences(method, logarithms)
    report.section(tr("How the classes were found"), method)
    _add_planes(report, found)
    _add_cluster_map(report, found)
    if found.stability:
        _add_comparison(report, found)


def _hexagons(axes: Axes, places: np.ndarray, fills: Any) -> None:
    shapes = PolyCollection(places[:, None] + HEXAGON, facecolors=fills, ec="white", lw=0.4)
    shapes.set_rasterized(len(places) > 600)
    axes.add_collection(shapes)
    axes.set_aspect("equal")
    axes.margins(0.01)
    axes.autoscale()
    axes.set_axis_off()


def _add_planes(report: Report, found: StationClasses) -> None:
    """All on one set of axes: a layout of many, each with a colour bar, takes seconds."""
    places, scores = unit_places(found.clustering.som), codebook(found.clustering.som)
    values = found.scaling.inverse_transform(scores)
    size = np.ptp(places, axis=0) + 1
    count = len(found.variables)
    across = 3 if count in (1, 2, 3, 5, 6, 9) else 4
    rows, columns = np.divmod(np.arange(count), across)
    corners = np.column_stack([columns, -rows]) * (size * [1.12, 1.5])
    shades = (scores - scores.min(0)) / np.maximum(np.ptp(scores, axis=0), 1e-12)
    ramp = cm.ScalarMappable(colors.Normalize(0, 1), "viridis")
    caption = tr(
        "Component planes: the same map, shaded by each indicator over the range given. "
        "Indicators with a like pattern rise and fall together."
    )
    with report.chart(caption, height=6.4 / across * (rows[-1] + 1)) as figure:
        axes = figure.subplots()
        _hexagons(axes, (corners[:, None] + places).reshape(-1, 2), ramp.to_rgba(shades.T.ravel()))
        for variable, corner, column in zip(found.variables, corners, values.T, strict=True):
            span = span_label(show(column.min()), show(column.max()))
            x, y = corner[0] + places[:, 0].mean(), corner[1] + size[1] - 0.2
            text = f"{variable.label}\n{span} {variable.unit}"
            axes.text(x, y, text, ha="center", va="bottom", size=8.5)
        bar = figure.colorbar(ramp, ax=axes, shrink=0.5, aspect=14, pad=0.01)
        bar.set_ticks([0, 1], labels=[tr("Low"), tr("High")])


def _add_cluster_map(report: Report, found: StationClasses) -> None:
    clustering = found.clustering
    caption = tr("The map's units by class, and on small maps their stations.")
    compared = len(clustering.davies_bouldin) > 1
    if compared:
        choice = tr("The dot marks the number of classes that was chosen; a low index is better.")
        caption = sentences(caption, choice)
    with report.chart(caption, height=2.9) as figure:
        panels = figure.add_gridspec(1, 1 + compared, wspace=0.12)
        axes = figure.add_subplot(panels[0])
        places = unit_places(clustering.som)
        _hexagons(axes, places, [found.classes[label].tint for label in clustering.unit_labels])
        hits = np.bincount(clustering.winners)
        for unit in np.flatnonzero(hits) if len(places) <= 120 else ():
            letter = found.classes[clustering.unit_labels[unit]].short
            centred: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "size": 8 if len(places) < 60 else 5,
            }
            x, y = places[unit]
            axes.text(x, y, f"{letter}\n{hits[unit]}", in_layout=False, **centred)
        if compared:
            axes = figure.add_subplot(panels[1])
            counts, indexes = zip(*clustering.davies_bouldin.items(), strict=True)
            axes.plot(counts, indexes, "o-", color=INK, markersize=4)
            axes.plot(
                len(found.classes),
                clustering.davies_bouldin[len(found.classes)],
                "o",
                color=RED,
                markersize=9,
            )
            axes.set_xticks(counts)
            axes.set(xlabel=tr("Number of classes"), ylabel=tr("Davies-Bouldin index"))


def _add_comparison(report: Report, found: StationClasses) -> None:
    rows = [
        {
            tr("Method"): method_name(published),
            tr("Classes"): len(sizes),
            tr("Smallest class"): sizes.min(),
            tr("Largest class"): sizes.max(),
            tr("Stability"): agreement,
        }
        for published, (sizes, agreement) in found.stability.items()
    ]
    if len(rows) == 1:
        report.text(tr("The other method finds no classes in these stations."))
    caption = tr(
        "Stability is the agreement (adjusted Rand index) with the classes found again without a "
        "tenth of the stations: 1 is the same classes, and 0 is chance. The method in bold was "
        "used."
    )
    report.table(pd.DataFrame(rows), caption, {tr("Stability"): ".2f"}, strong=[0])
    if found.stability[found.published][1] < MIN_STABILITY:
        report.caution(
            tr(
                "The classes shift when a few stations are left out: the water changes gradually "
                "from one to the next, so read their borders loosely."
            )
        )
