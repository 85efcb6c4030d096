"""The parts of the training report that show what each method made of the data."""

import numpy as np
import pandas as pd

from ...colours import BLUE, GREY, RED
from ...i18n import listing, sentences, tr
from ...reports.page import Report
from ...reports.panels import BarColumn, Bars, correlation_matrix
from ..methods.anomalies import ALL_ALGAE, OWN_ALGAE, SEASON
from ..methods.fitting import Fitted
from ..methods.published import PublishedFit
from ..methods.recommended import RecommendedFit
from ..training import BloomTraining

MAX_PANELS, MAX_BARS = 3, 14


def _name(reach: str) -> str:
    return reach or tr("All stations")


def add_recommended(report: Report, result: BloomTraining) -> None:
    fits = {r: fit for r, fit in result.final.fits.items() if isinstance(fit, RecommendedFit)}
    report.section(
        tr("What the model goes by"),
        tr(
            "It starts from each station's usual course through the year, and adds what follows "
            "from recent departures from it, by ridge regression. It warns from a probability of "
            "{cut:.0%}. To warn less or more readily, set the cost of a missed bloom (MISS_COST).",
            cut=next(iter(fits.values())).forecaster.cuts[0],
        ),
    )
    others = {
        SEASON: tr("Station and season"),
        OWN_ALGAE: tr("Recent algae at the station"),
        ALL_ALGAE: tr("Recent algae at all stations"),
    }
    names = {variable.key: variable.label for variable in result.predictors} | others
    effects = pd.DataFrame({reach: fit.effects for reach, fit in fits.items()}).iloc[:, :MAX_PANELS]
    effects = effects.loc[effects.abs().mean(axis=1).nlargest(MAX_BARS).index]
    caption = tr(
        "How far each input typically moves the expected value, in per cent. Red: values above the "
        "usual raise it. Blue: they lower it. These are associations, not causes."
    )
    sizes, columns = 100 * np.expm1(effects.abs()), []
    for reach, effect in effects.items():
        colours = np.where(effect.index.isin(list(others)), GREY, np.where(effect > 0, RED, BLUE))
        columns.append(BarColumn(sizes[reach], ".0f", colours, _name(reach), sizes.max(axis=None)))
    report.figure(caption, Bars([names[key] for key in effects.index], *columns))


def add_published(report: Report, result: BloomTraining, fitted: Fitted) -> None:
    fits = {_name(r): fit for r, fit in fitted.fits.items() if isinstance(fit, PublishedFit)}
    report.section(
        tr("The published recipe"),
        sentences(
            tr(
                "Liu, Yang, Zhang and Zhang keep the variables whose Spearman correlation with the "
                "target is significant and above 0.3, reduce them to the principal components that "
                "hold 90% of the variance, and fit an RBF support vector machine."
            ),
            ""
            if fitted is result.final
            else tr("This is the recipe as trained for the last span of the test."),
        ),
    )
    lacking = [name for name, fit in fits.items() if not fit.screen.passed.any()]
    if lacking:
        report.caution(
            tr(
                "No variable passed the screen, so the strongest stands in: {reaches}.",
                reaches=listing(lacking),
            )
        )
    labels = np.array([each.header for each in fitted.model.inputs[:-1]], object)
    caption = tr("Spearman correlation with the target in the period warned of.")
    rho = np.column_stack([fit.screen.rho for fit in fits.values()])
    report.figure(caption, correlation_matrix(rho, list(labels), list(fits)))
    components = [
        {
            tr("Reach"): name,
            tr("Variables kept"): listing(labels[fit.screen.kept], 30),
            tr("Components"): fit.components.shape[1],
            tr("Variance of each"): listing(
                f"{share:.0%}" for share in fit.variance[: fit.components.shape[1]]
            ),
            tr("Together"): fit.variance[: fit.components.shape[1]].sum(),
        }
        for name, fit in fits.items()
    ]
    report.table(pd.DataFrame(components), tr("Principal components."), {tr("Together"): ".0%"})

    accuracy, searches = tr("Accuracy"), [tr("Grid"), tr("Genetic"), tr("Particle swarm")]
    found = [
        {
            tr("Reach"): name,
            tr("Search"): search,
            tr("Settings tried"): len(trials.scores),
            "C": 2 ** trials.best[0],
            "γ": 2 ** trials.best[1],
            accuracy: trials.best_score,
        }
        for name, fit in fits.items()
        for search, trials in zip(searches, fit.search.trials_, strict=True)
    ]
    report.table(
        pd.DataFrame(found),
        tr(
            "The best setting of each search; the one used is in bold. These accuracies come from "
            "cross-validation within the training data, and flatter."
        ),
        {accuracy: ".1%"},
        strong=[len(searches) * k + fit.search.best_search_ for k, fit in enumerate(fits.values())],
    )
    if result.rivals is None:
        return
    kernels = [tr("Linear"), tr("Polynomial"), "RBF", "Sigmoid"]
    compared = [[name, *row] for name, row in zip(fits, result.rivals.kernels, strict=True)]
    report.table(
        pd.DataFrame(compared, columns=[tr("Reach"), *kernels]),
        tr(
            "Cross-validated accuracy by kernel, on one small grid. The recipe uses RBF, which "
            "won in the paper."
        ),
        dict.fromkeys(kernels, ".1%"),
    )
