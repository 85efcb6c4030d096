"""The section of a report that scores the chance of passing a limit."""

import pandas as pd

from ...i18n import tr
from ...reports.page import Report, show
from ..assessment.episodes import Episodes


def add_episodes(report: Report, episodes: Episodes, name: str, unit: str) -> None:
    """`name` says which limit it is."""
    facts = {"name": name, "limit": f"{show(episodes.limit)} {unit}".strip()}
    if not episodes.hours:
        report.text(tr("{name}, {limit}: no scored hour passed it.", **facts))
        return
    report.text(
        tr(
            "{name}, {limit}: {hours:,} scored {hours:hour|hours} passed it, on {days:,} station "
            "{days:day|days}. The chance of passing it has a Brier skill of {skill}, where 1 is "
            "perfect and 0 is no better than always giving the usual share.",
            hours=episodes.hours,
            days=episodes.days,
            skill=show(episodes.brier_skill, ".2f"),
            **facts,
        )
    )
    counts = episodes.warnings
    shares = {
        tr("Warn at a chance of"): counts.index.to_series(),
        tr("Warned days that passed it"): counts["days_caught"] / counts["warned"],
        tr("Days caught"): counts["days_caught"] / episodes.days,
        tr("Hours caught"): counts["hours_caught"] / episodes.hours,
    }
    table = pd.DataFrame(shares)
    table.insert(1, tr("Days warned"), counts["warned"])
    report.table(table, formats=dict.fromkeys(shares, ".0%"))
