"""How reaches are coloured and their fields named, in the report and in QGIS."""

from typing import Any

from ...i18n import mark, tr

# By the number that `reach_class` and the expression give.
REACH_CLASSES = (
    (mark("Inspect first"), "#e8583a"),
    (mark("Water gets worse"), "#fdd9a0"),
    (mark("Water gets no worse"), "#e9e9e4"),  # not blue, which a map keeps for lakes
)
REACH_CLASS = 'if("effect" > 0, if("rank" = 1, 0, 1), 2)'


def reach_class(reaches: Any) -> Any:
    return (reaches["rank"] > 1).astype(int).where(reaches["effect"] > 0, 2)


def reach_aliases() -> dict[str, str]:
    return {
        "rank": tr("Rank"),
        "station": tr("Reach ends at"),
        "above": tr("Stations next above"),
        "inflow": tr("Inflow"),
        "outflow": tr("Outflow"),
        "jump": tr("Jump"),
        "effect": tr("Effect at the section"),
        "n_worse": tr("Times worse"),
        "n_compared": tr("Times compared"),
        "area_km2": tr("Area (km²)"),
        "n_sources": tr("Outfalls"),
        "sources": tr("Names of the outfalls"),
    }
