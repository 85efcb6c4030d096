"""The report of a forecast: the peak ahead, the chance of passing the limit, and the days."""

import numpy as np
import pandas as pd

from ...i18n import listing, sentences, tr
from ...reports.page import Report, show
from ...standards import air
from ...tables.reports.reading import add_reading
from ..assessment.daily import peak_note
from ..assessment.episodes import score_episodes
from ..forecast import NoxForecast
from .episodes import add_episodes
from .hours import errors_table, hours_chart

MAX_CHARTS = 8
PAST = pd.Timedelta(days=4)  # drawn before the forecast


def forecast_report(forecast: NoxForecast) -> Report:
    model, title = forecast.model, forecast.pollutant.title
    rows = forecast.rows.rename(columns={"nox_pred": "predicted", "nox_obs": "observed"})
    ahead = rows[rows["kind"] == "forecast"]
    # While the analyser is down, hours that have passed are forecast too.
    if forecast.present is not None and (is_coming := ahead["time"] > forecast.present).any():
        ahead = ahead[is_coming]
    recent = ahead if len(ahead) else rows[rows["time"] > rows["time"].max() - pd.Timedelta(days=1)]
    peaks = recent.sort_values("predicted", ascending=False).drop_duplicates("station")
    days = forecast.daily[forecast.daily["date"] >= recent["time"].min().normalize()]
    verdict = sentences(
        _peak(peaks.iloc[0], forecast.pollutant.unit), _chance(recent, forecast), _daily_limit(days)
    )
    report = Report(tr("{name} forecast", name=model.pollutant.name), verdict, doubtful=ahead.empty)
    report.text(model.evaluation.verdict, model.evaluation.is_doubtful)
    for caution in forecast.cautions:
        report.caution(caution)
    stale, usual = (int((ahead["basis"] == b).sum()) for b in ("weather_only", "usual_traffic"))
    if stale:
        report.caution(
            tr(
                "{count:,} of the hours ahead {count:lies|lie} too far beyond the last "
                "measurement to draw on it. {count:It rests|They rest} on the weather and the "
                "calendar, and {count:has|have} an interval of {count:its|their} own.",
                count=stale,
            )
        )
    if usual:
        report.text(
            tr(
                "{count:,} of the hours ahead {count:assumes|assume} the usual traffic for "
                "{count:its|their} hour of the week.",
                count=usual,
            )
        )
    _stations(report, recent, peaks, title)
    _days(report, forecast, days)
    caption = tr(
        "{title} at the stations with the highest peaks. A dashed line marks where the "
        "measurements end. Fitted hours are those that the model was trained on: it fits them "
        "better than it forecasts.",
        title=title,
    )
    start = recent["time"].min()
    near = rows[rows["time"].between(start - PAST, start + 4 * PAST)].groupby("station")
    charted = [name for name in peaks["station"] if name in near.groups][:MAX_CHARTS]
    report.section(tr("Hour by hour"))
    hours_chart(report, caption, map(near.get_group, charted))
    _accuracy(report, forecast, rows[(rows["kind"] == "hindcast") & rows["observed"].notna()])
    add_reading(report, *forecast.tables)
    return report


def _peak(peak: pd.Series, unit: str) -> str:
    facts = {
        "value": f"{show(peak['predicted'])} {unit}".strip(),
        "station": peak["station"],
        "time": f"{peak['time']:%Y-%m-%d %H:%M}",
        "low": show(peak["nox_low"]),
        "high": show(peak["nox_high"]),
    }
    if peak["kind"] == "forecast":
        return tr(
            "The highest hour ahead is {value} at {station} on {time} (80% interval {low} to "
            "{high}).",
            **facts,
        )
    return tr(
        "There is no weather beyond the last measurement, so this is a hindcast only. Its "
        "highest hour on the last day is {value} at {station} on {time} (80% interval {low} to "
        "{high}).",
        **facts,
    )


def _chance(rows: pd.DataFrame, forecast: NoxForecast) -> str:
    if rows["exceed"].isna().all():
        return ""
    likeliest = rows.loc[rows["exceed"].idxmax()]
    limit = f"{show(likeliest['limit'])} {forecast.pollutant.unit}".strip()
    if likeliest["exceed"] < 0.01:
        return tr("No hour has a chance of even 1% of passing {limit}.", limit=limit)
    return tr(
        "The chance of passing {limit} is highest at {station} on {time:%Y-%m-%d %H:%M}: "
        "{chance:.0%}.",
        limit=limit,
        station=likeliest["station"],
        time=likeliest["time"],
        chance=likeliest["exceed"],
    )


def _daily_limit(days: pd.DataFrame) -> str:
    """A day can pass its limit although no hour comes near the hourly one."""
    above = days["station"][days["value"] > days["limit"]]
    if above.empty:
        return ""
    return tr(
        "The daily limit of GB 3095 is passed at {stations}.", stations=listing(above.unique())
    )


def _stations(report: Report, rows: pd.DataFrame, peaks: pd.DataFrame, title: str) -> None:
    by_station, chance = rows.groupby("station"), tr("Highest chance of passing the limit")
    table = {
        tr("Station"): peaks["station"],
        tr("Mean"): peaks["station"].map(by_station["predicted"].mean()),
        tr("Highest hour"): peaks["predicted"],
        tr("Lower bound"): peaks["nox_low"],
        tr("Upper bound"): peaks["nox_high"],
        tr("Time"): peaks["time"].dt.strftime("%Y-%m-%d %H:%M"),
        chance: peaks["station"].map(by_station["exceed"].max()),
    }
    caption = tr(
        "{title}, from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}.",
        title=title,
        first=rows["time"].min(),
        last=rows["time"].max(),
    )
    report.section(tr("Stations"))
    report.table(pd.DataFrame(table).dropna(axis=1, how="all"), caption, {chance: ".0%"})


def _days(report: Report, forecast: NoxForecast, days: pd.DataFrame) -> None:
    if days.empty:
        return
    names = {level: tr(name) for level, (name, _) in enumerate(air.LEVELS, 1)}
    is_ozone = forecast.pollutant.key == "o3"
    table = {
        tr("Date"): days["date"],
        tr("Station"): days["station"],
        tr("Highest 8-hour mean") if is_ozone else tr("Daily mean"): days["value"],
        tr("Daily limit"): days["limit"],
        "IAQI": days["iaqi"],
        tr("Level of the day"): days["level"].map(names),
        tr("Highest hour"): days["peak"],
        tr("Level of the peak"): days["peak_level"].map(names),
    }
    caption = ""
    if forecast.pollutant.has_index:
        caption = tr(
            "By {standard}. This is one pollutant's index; the AQI is the largest of six.",
            standard=", ".join(np.unique(air.edition(days["date"]))),
        )
        caption = sentences(caption, peak_note(forecast.pollutant, days["date"].min()))
    elif forecast.pollutant.key == "nox":
        caption = tr("HJ 633 has no index for NOx. For levels, train a model of NO2.")
    report.section(tr("Day by day"))
    colours = {tr(name): colour for name, colour in air.LEVELS}
    report.table(pd.DataFrame(table).dropna(axis=1, how="all"), caption, colours=colours)


def _accuracy(report: Report, forecast: NoxForecast, scored: pd.DataFrame) -> None:
    if len(scored) < 24:
        return
    method = tr(
        "{method}, {lead} h ahead. Hours that the model learned from are not scored, since it "
        "fits them better than it forecasts. Scores on observed weather are an upper bound.",
        method=forecast.model.name,
        lead=forecast.model.roles.lead,
    )
    report.section(tr("Accuracy"), method)
    errors_table(report, tr("Station"), dict(list(scored.groupby("station"))))
    if scored["exceed"].notna().all():
        episodes = score_episodes(scored, scored["exceed"], scored["limit"])
        add_episodes(report, episodes, tr("The limit"), forecast.pollutant.unit)
