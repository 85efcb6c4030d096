"""The report of a model: held-out scores beside the baselines, and the inputs' importance."""

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, INK, ORANGE, SKY
from ...i18n import mark, sentences, tr
from ...learning.metrics import errors
from ...learning.report import evaluation_report, score_card, score_table
from ...periods import WEEK_HOURS
from ...reports.page import Report, show
from ...reports.panels import BarColumn, Bars
from ...tables.reports.reading import add_reading
from ..methods.boosting import MAX_ROWS
from ..methods.explanation import importances, rules
from ..methods.published import BP_ROWS, SVR_ROWS, published_keys
from ..methods.validation import coverage, evaluate_hours
from ..series.hours import TARGET
from ..training import SPECIAL_IS_NO_EFFECT, NoxTraining
from .episodes import add_episodes
from .hours import calendar_sentence, errors_table, hours_chart

RIVALS = {
    "boosted": mark("Boosted trees"),
    "cart": mark("CART, as published"),
    "svr": mark("Support vector regression"),
    "bp": mark("BP network"),
}
MAX_DOTS = 1500


def training_report(training: NoxTraining) -> Report:
    model = training.model
    report = evaluation_report(tr("{name} model", name=model.pollutant.name), training.evaluation)
    report.numbers(
        score_card(training.evaluation),
        (tr("R²"), show(model.scores["r2"], ".2f"), tr("on the held-out hours")),
        (
            tr("Within the 80% interval"),
            f"{model.scores['coverage']:.0%}",
            tr("of the held-out hours"),
        ),
        (tr("Lead"), tr("{hours} h", hours=model.roles.lead), model.name),
    )
    if model.roles.lead and model.roles.known:
        report.caution(
            tr(
                "These scores use the weather and traffic that were observed. Real forecasts of "
                "them have errors of their own, so the scores are an upper bound."
            )
        )
    _comparison(report, training)
    _horizons(report, training.horizons)
    _episodes(report, training)
    _fit(report, training)
    if training.special is not None:
        _special(report, training, training.special)
    _inputs(report, training)
    add_reading(report, training.table)
    return report


def _comparison(report: Report, training: NoxTraining) -> None:
    rows = training.validation
    split = tr(
        "All methods learned from {count:,} earlier hours, and were scored on those from "
        "{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}.",
        count=len(training.backtest.fold[0]),
        first=rows["time"].min(),
        last=rows["time"].max(),
    )
    again = sentences(
        tr("The saved model then learned again from the whole record."),
        calendar_sentence(training.model.roles.holidays),
    )
    report.section(tr("Comparison"), sentences(split, "" if training.model.is_published else again))
    rivals = _rival_errors(rows)
    score_table(report, training.evaluation, rivals)
    if rivals:
        report.text(
            tr(
                "To save time, the support vector regression learns from a random {svr:,} rows at "
                "most, the BP network from {bp:,} and the boosted trees from {trees:,}.",
                svr=SVR_ROWS,
                bp=BP_ROWS,
                trees=MAX_ROWS,
            )
        )
    if rows["station"].nunique() > 1:
        errors_table(report, tr("Station"), dict(list(rows.groupby("station"))))


def _horizons(report: Report, horizons: pd.DataFrame) -> None:
    if horizons.empty:
        return
    text = tr(
        "Nearer hours are updated by the freshest readings. These are the same held-out hours."
    )
    report.section(tr("The next hours"), text)
    within = tr("Within the 80% interval")
    columns = [
        tr("Hours ahead"),
        tr("Mean absolute error"),
        tr("Error of the last reading"),
        within,
    ]
    report.table(horizons.reset_index().set_axis(columns, axis=1), formats={within: ".0%"})


def _episodes(report: Report, training: NoxTraining) -> None:
    text = tr(
        "A forecast is a median, so it seldom reaches a rare peak. Warn by the chance of passing "
        "the limit instead. A day is warned at a station if any of its hours is."
    )
    report.section(tr("Episodes"), text)
    names = {
        "standard": tr("The limit of GB 3095"),
        "top_tenth": tr("The top tenth of the training hours"),
    }
    for key, episodes in training.episodes.items():
        add_episodes(report, episodes, names[key], training.model.target.unit)


def _rival_errors(rows: pd.DataFrame) -> dict[str, float]:
    return {
        tr(RIVALS[key]): errors(rows["observed"], rows[key]).mae for key in RIVALS if key in rows
    }


def _fullest_station(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["station"] == rows["station"].mode()[0]]


def _fit(report: Report, training: NoxTraining) -> None:
    rows, title = training.validation, training.model.pollutant.title
    report.section(tr("Held-out hours"))
    week = _fullest_station(rows).tail(WEEK_HOURS)
    hours_chart(report, tr("{title} in the last held-out week.", title=title), [week])
    caption = tr(
        "Left: the mean daily cycle. Middle: a sample of the hours. Right: residuals, observed "
        "less predicted."
    )
    with report.chart(caption, height=3) as figure:
        cycle, dots, spread = figure.subplots(1, 3)
        means = rows[["observed", "predicted"]].groupby(rows["time"].dt.hour).mean()
        cycle.plot(means["observed"], color=INK, label=tr("Observed"))
        cycle.plot(means["predicted"], color=BLUE, label=tr("Predicted"))
        cycle.set(
            xlabel=tr("Hour of the day"), ylabel=title, xticks=range(0, 24, 6), ylim=(0, None)
        )
        cycle.legend(loc="lower right")
        some = rows.iloc[:: len(rows) // MAX_DOTS + 1]
        dots.plot(some["observed"], some["predicted"], "o", ms=2, mew=0, alpha=0.4, color=BLUE)
        dots.axline((0, 0), slope=1, color=GREY, lw=0.8)
        dots.set(xlabel=tr("Observed"), ylabel=tr("Predicted"))
        reach = max(np.percentile((rows["observed"] - rows["profile"]).abs(), 99), 1e-6)
        shades = {"predicted": BLUE, "boosted": ORANGE, "cart": ORANGE, "svr": SKY, "bp": GREY}
        for key in (key for key in shades if key in rows):
            label = (
                key.upper() if key in ("svr", "bp") else tr(RIVALS.get(key, training.model.name))
            )
            counts = np.histogram(rows["observed"] - rows[key], 41, (-reach, reach))
            spread.stairs(*counts, color=shades[key], label=label)
        spread.set(xlabel=tr("Residual"), ylabel=tr("Hours"), ylim=(0, 1.6 * spread.get_ylim()[1]))
        spread.legend(loc="upper left", fontsize=7.5, handlelength=1)


def _special(report: Report, training: NoxTraining, rows: pd.DataFrame) -> None:
    report.section(
        tr("Special period"),
        tr(
            "These {count:,} hours, from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}, were "
            "predicted by models that learned only from earlier hours, and the saved model did not "
            "learn from them. {share:.0%} lie within the 80% interval.",
            count=len(rows),
            first=rows["time"].min(),
            last=rows["time"].max(),
            share=coverage(rows),
        ),
    )
    report.caution(tr(SPECIAL_IS_NO_EFFECT))
    score_table(report, evaluate_hours(rows, training.model.target.unit), _rival_errors(rows))
    title, fortnight = training.model.pollutant.title, _fullest_station(rows).head(2 * WEEK_HOURS)
    hours_chart(report, tr("{title} in the special period.", title=title), [fortnight])


def _inputs(report: Report, training: NoxTraining) -> None:
    cases, variables, (train, test) = training.cases, training.variables, training.backtest.fold
    roles, labels = cases.roles, {key: variable.label for key, variable in variables.items()}
    report.section(tr("Importance of the inputs"))
    weights = importances(training.backtest.predictor, roles, cases.by_station(test))
    if weights:
        own_past = labels | {TARGET: tr("{name}, its own past", name=labels[TARGET])}
        caption = tr(
            "How much the mean absolute error grows when an input is swapped for that of other "
            "days. The hour and weekday are not swapped."
        )
        rises = [round(rise, 2) + 0.0 for rise in weights.values()]  # never -0.00
        report.figure(caption, Bars([own_past[key] for key in weights], BarColumn(rises, ".2f")))
    keys = published_keys(roles)[:12]
    if keys:
        inputs = pd.DataFrame({key: cases.values(key)[train] for key in (TARGET, *keys)})
        _correlations(report, inputs, training)
    cart = training.backtest.cart
    if cart:
        report.section(
            tr("The published tree's first rules"),
            tr("Pollutants are those at the issue time. Traffic and rain are per hour."),
        )
        names = [variables[key].title for key in published_keys(roles)]
        report.verbatim(rules(cart.trees, [*names, tr("The station's mean")]))


def _correlations(report: Report, inputs: pd.DataFrame, training: NoxTraining) -> None:
    keys, some = list(inputs.columns[1:]), inputs.iloc[:: len(inputs) // 350 + 1]
    with np.errstate(all="ignore"):
        pearson = inputs.corr()[TARGET]
    across = min(len(keys), 4 if len(keys) <= 8 else 6)
    down = -(-len(keys) // across)
    caption = tr(
        "The pollutant against each input in the same hour, with Pearson's r over the training "
        "hours. For wind direction, r depends on where the circle is cut."
    )
    with report.chart(caption, height=0.2 + 1.6 * down) as figure:
        panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
        for key, axes in zip(keys, panels, strict=False):
            axes.plot(some[key], some[TARGET], "o", ms=2, mew=0, alpha=0.45, color=BLUE)
            axes.set_title(
                f"{training.variables[key].label}\nr = {show(pearson[key], '.2f')}", size=8.5
            )
            axes.locator_params(nbins=3)
        for axes in panels[len(keys) :]:
            axes.remove()
