"""The report of a trace: where to look, the map, the profile, and the evidence."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK, RED
from ...i18n import listing, tr
from ...reports.labels import label_points
from ...reports.page import Report, show
from ...tables.reports.reading import add_reading
from ..maps import add_map
from .legend import REACH_CLASSES, reach_aliases, reach_class

if TYPE_CHECKING:
    from .trace import Trace

MAX_LABELS = 25


def trace_report(trace: "Trace") -> Report:
    stations, first = trace.stations, trace.reaches.iloc[0]
    title = tr("Upstream of {station}", station=stations["station"].iloc[0])
    report = Report(title, trace.verdict, not trace.is_clear)
    limit = "" if np.isnan(trace.limit) else tr("Class III limit {limit:g}", limit=trace.limit)
    cards = [
        (trace.variable.title, show(stations[trace.variable.key].iloc[0]), limit),
        (tr("Stations above"), f"{len(stations) - 1:,}", ""),
        (tr("Land to inspect first (km²)"), show(first["area_km2"]), first["station"]),
    ]
    if trace.sources is not None:
        cards.append((tr("Outfalls there"), f"{first['n_sources']:,}", ""))
    report.numbers(*cards)
    if stations["doubtful"].any():
        report.caution(
            tr(
                "These stations may be on the wrong stream, and so in the wrong order: {names}.",
                names=listing(stations["station"][stations["doubtful"]], 30),
            )
        )
    _add_map(report, trace)
    _add_profile(report, trace)
    _add_reaches(report, trace)
    if trace.sources is not None:
        report.section(
            tr("Outfalls"), tr("{count:,} lie above the section.", count=len(trace.sources))
        )
        names = {"name": tr("Outfall"), "rank": tr("Rank"), "station": tr("Reach ends at")}
        if len(trace.sources):
            report.table(pd.DataFrame(trace.sources)[list(names)].rename(columns=names))
    add_reading(report, trace.table)
    return report


def _add_map(report: Report, trace: "Trace") -> None:
    legend = {tr(label): colour for label, colour in REACH_CLASSES}
    fills = np.array(list(legend.values()))[reach_class(trace.reaches)]
    points = trace.stations.assign(
        fill="white", label=trace.stations["station"].where(_named(trace))
    )
    if trace.sources is not None and len(trace.sources):
        points = pd.concat(
            [trace.sources[["geometry"]].assign(fill=INK), points], ignore_index=True
        )
        legend[tr("Outfall")] = INK
    caption = tr("The land between each station and the stations next above it.")
    add_map(report, caption, legend, trace.reaches.assign(fill=fills), points)


def _named(trace: "Trace") -> pd.Series:
    """Which stations have room for their names: all, or the main stem and the first reach's."""
    stations, first = trace.stations, trace.reaches["station"].iloc[0]
    at_first = (stations["station"] == first) | (stations["next_down"] == first)
    on_stem = stations["main_stem"] & (stations["main_stem"].sum() <= MAX_LABELS)
    return on_stem | at_first | (stations["order"] == 0) | (len(stations) <= MAX_LABELS)


def _add_profile(report: Report, trace: "Trace") -> None:
    stations, key = trace.stations.set_index("station"), trace.variable.key
    first, named = trace.reaches.iloc[0], _named(trace).to_numpy()
    worst = first["station"] if first["effect"] > 0 else None
    report.section(tr("Along the river"))
    caption = tr(
        "The water flows from left to right. The main stem is blue, tributaries are grey, and the "
        "reach to inspect first is red."
    )
    with report.chart(caption) as figure:
        axes = figure.subplots()
        for name, station in stations.iloc[::-1].iterrows():
            colour, width = (BLUE, 2.2) if station["main_stem"] else (GREY, 0.9)
            here = station["dist_km"], station[key]
            axes.plot(*here, "o", color=RED if name == worst else colour, ms=2.5 + width, zorder=3)
            if pd.notna(station["next_down"]):
                down = stations.loc[station["next_down"]]
                colour = RED if station["next_down"] == worst else colour
                axes.plot([here[0], down["dist_km"]], [here[1], down[key]], color=colour, lw=width)
        if not np.isnan(trace.limit):
            label = tr("Class III limit {limit:g}", limit=trace.limit)
            axes.axhline(trace.limit, color=INK, ls="--", lw=0.8, label=label)
            axes.legend()
        axes.margins(0.05, 0.12)
        axes.invert_xaxis()
        axes.set_xlabel(tr("Distance above the section, in straight lines between stations (km)"))
        axes.set_ylabel(trace.variable.title)
        label_points(axes, stations.index.where(named), stations["dist_km"], stations[key])


def _add_reaches(report: Report, trace: "Trace") -> None:
    report.section(
        tr("Reaches"),
        tr(
            "The inflow is the mean of the stations next above, weighted by drainage area, or the "
            "cleanest station if there is none. The effect is how much worse the jump makes the "
            "section after dilution, without decay. It shows where to look, and proves no source."
        ),
    )
    names = reach_aliases()
    table = pd.DataFrame(trace.reaches).filter(names).drop(columns="sources", errors="ignore")
    report.table(table.rename(columns=names), trace.variable.title, strong=[0])
