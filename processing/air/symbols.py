"""The styles of the air layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...algorithms.colours import CLEAN_TO_POLLUTED, LOW_TO_HIGH, spread
from ...algorithms.i18n import sentences, tr
from ...algorithms.ranges import UNBOUNDED
from ..styling.style import Style
from ..styling.vectors import Class, Classes, Overlay, Ranges, ranges_between

if TYPE_CHECKING:
    import pandas as pd

    from ...algorithms.air.assessment.limits import Pollutant
    from ...algorithms.air.controls import ControlsEffect
    from ...algorithms.air.forecast import NoxForecast
    from ...algorithms.air.model import NoxModel

MARKER = 5.5  # millimetres


def hourly_style(
    field: str, rows: "pd.DataFrame", model: "NoxModel", pollutant: "Pollutant"
) -> Ranges:
    last = rows["time"].max()
    return Ranges(
        field,
        _concentrations(pollutant, model, last),
        title=tr("{name}, predicted", name=pollutant.title),
        caption=sentences(
            model.evaluation.verdict,
            tr(
                "{method}, {lead} h ahead. Hours up to {last:%Y-%m-%d %H:%M}.",
                method=model.name,
                lead=model.roles.lead,
                last=last,
            ),
        ),
        labels="station",
        time="time",
        days=1 / 24,
        aliases={field: tr("Predicted"), "limit": tr("Limit"), **_aliases()},
    )


def daily_style(forecast: "NoxForecast") -> Style:
    from ...algorithms.standards import air

    model, pollutant, last = forecast.model, forecast.pollutant, forecast.daily["date"].max()
    aliases = _aliases() | {
        "value": tr("Daily value"),
        "limit": tr("Daily limit"),
        "iaqi": "IAQI",
        "level": tr("Level of the day"),
        "peak": tr("Highest hour"),
        "peak_time": tr("Time of the peak"),
        "peak_iaqi": tr("IAQI of the peak"),
        "peak_level": tr("Level of the peak"),
    }
    shown = forecast.day_map
    common: dict[str, Any] = {
        "title": shown.title,
        "labels": "station",
        "time": "date",
        "aliases": aliases,
    }
    ranges = _concentrations(pollutant, model, last, shown.is_hourly)
    caption = model.evaluation.verdict
    if not pollutant.has_index:
        return Ranges(shown.field, ranges, caption=caption, **common)
    # Daily limits are far stricter than hourly ones, so a day can fail with a good worst hour.
    failing = Overlay('"value" > "limit"', tr("Above the daily limit"), doubt=False)
    any_fails = (forecast.daily["value"] > forecast.daily["limit"]).any()
    standard = tr("Levels by {standard}.", standard=air.edition(last))
    return Classes(
        shown.field,
        [replace(each, value=level) for level, each in enumerate(ranges, 1)],
        tr("No index") if forecast.daily[shown.field].isna().any() else None,
        [failing] if any_fails and shown.is_hourly else [],
        caption=sentences(standard, shown.note, caption),
        **common,
    )


def effect_style(result: "ControlsEffect") -> Ranges:
    colours = ["#2166ac", *CLEAN_TO_POLLUTED[:2], "#f7f7f7", *CLEAN_TO_POLLUTED[3:]]
    return Ranges(
        "effect",
        _ranges([-100, -50, -25, -10, 10, 25], colours, "{:+g}%"),
        [Overlay('NOT ("low" > 0 OR "high" < 0)', tr("Ordinary periods differ as much"))],
        title=tr("Effect of controls on {name}", name=result.pollutant.name),
        caption=result.verdict,
        drawn='"first_hour"',  # every hour of a station has the same effect
        labels="station",
        aliases=_aliases()
        | {"expected": tr("Expected without controls"), "effect": tr("Effect (%)")}
        | {"low": tr("Lower bound"), "high": tr("Upper bound")}
        | {"first_hour": tr("The station's first hour")},
    )


def _concentrations(
    pollutant: "Pollutant", model: "NoxModel", last: "pd.Timestamp", hourly: bool = True
) -> list[Class]:
    """HJ 633's levels, or else shares of the limit, or else the percentiles of the training."""
    from ...algorithms.standards import air

    if pollutant.has_index:
        points = air.breakpoints(pollutant.key, hourly, bool(air.is_revised(last)))
        edges = [point / pollutant.to_standard for point in points[: len(air.LEVELS)]]
        names, colours = zip(*air.LEVELS, strict=True)
        ranges = zip(_ranges(edges, colours), names, strict=False)
        return [replace(each, label=f"{tr(name)} ({each.label})") for each, name in ranges]
    if pollutant.has_limits:
        limit = float(pollutant.limits(last))
        return _ranges([share * limit for share in (0, 0.25, 0.5, 1, 2)], LOW_TO_HIGH)
    edges = sorted({0.0, *(float(f"{level:.2g}") for level in model.levels)})
    return _ranges(edges, spread(LOW_TO_HIGH, len(edges)))


def _ranges(edges: Sequence[float], colours: Sequence[str], form: str = "{:g}") -> list[Class]:
    """The last class is open above."""

    def show(edge: float) -> str:
        return form.format(float(f"{edge:.4g}"))

    return ranges_between([*edges, UNBOUNDED], colours, show, MARKER)


def _aliases() -> dict[str, str]:
    return {
        "station": tr("Station"),
        "time": tr("Time"),
        "date": tr("Date"),
        "hours": tr("Hours"),
        "kind": tr("Forecast, hindcast or fitted"),
        "basis": tr("Basis of the forecast"),
        "nox_low": tr("Lower bound"),
        "nox_high": tr("Upper bound"),
        "profile": tr("Baseline: the weekly profile"),
        "median": tr("Baseline: the median"),
        "boosted": tr("Rival: boosted trees"),
        "cart": tr("Rival: regression tree"),
        "svr": tr("Rival: support vector regression"),
        "bp": tr("Rival: BP network"),
        "nox_obs": tr("Observed"),
        "exceed": tr("Chance of passing the limit"),
    }
