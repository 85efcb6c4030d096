"""The recipe of Liu, Yang, Zhang and Zhang: a Spearman screen, PCA and an RBF SVM."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from ...learning.estimators.svm import SVCSearchCV
from ...progress import Progress
from ..series.cases import PeriodCases, is_usable
from .classifier import Features, Scorer, SvmClassifier, platt, usable_scaler

MIN_RHO, SIGNIFICANCE, VARIANCE = 0.3, 0.05, 0.9
KERNELS = ("linear", "poly", "rbf", "sigmoid")
MAX_SEARCH_ROWS, MAX_SVM_ROWS, MAX_NETWORK_ROWS = 300, 2000, 1000


@dataclass(frozen=True)
class Screen:
    """Each measurement's Spearman correlation with the target in the period warned of."""

    rho: np.ndarray
    p: np.ndarray

    @property
    def passed(self) -> np.ndarray:
        return np.asarray((abs(self.rho) > MIN_RHO) & (self.p < SIGNIFICANCE))

    @property
    def kept(self) -> np.ndarray:
        """If none passes, on which the paper is silent, the strongest is kept."""
        if self.passed.any():
            return self.passed
        return np.asarray(np.arange(len(self.rho)) == np.nan_to_num(abs(self.rho)).argmax())


def screen(measured: np.ndarray, outcome: np.ndarray) -> Screen:
    rho, p = np.full((2, measured.shape[1]), np.nan)
    for column in np.flatnonzero(is_usable(measured)):
        known = np.isfinite(measured[:, column])
        if np.ptp(outcome[known]) > 0:
            rho[column], p[column] = spearmanr(measured[known, column], outcome[known])
    return Screen(rho, p)


@dataclass(frozen=True)
class PublishedFit:
    forecaster: SvmClassifier
    screen: Screen
    variance: np.ndarray  # the share of each component, kept or not
    search: SVCSearchCV
    components: np.ndarray  # of the training rows
    blooms: np.ndarray
    searched: np.ndarray  # the rows that the searches used

    def compare_kernels(self, progress: Progress) -> list[float]:
        """The best cross-validated accuracy of each of KERNELS, on one small grid."""
        rows, labels = self.components[self.searched], self.blooms[self.searched]
        # Gamma is scaled to the data, as the polynomial kernel needs.
        unit = -np.log2(max(rows.var(0).sum(), 1))
        grid = [(-2, 0, 2), (unit - 2, unit)]
        searches = (SVCSearchCV(kernel, grid, cv=self.search.cv) for kernel in KERNELS)
        return [search.fit(rows, labels, progress).best_score_ for search in searches]

    def network_warnings(self, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What the paper's rival answers: a BP network on the same components."""
        rows = _subsample(self.blooms, MAX_NETWORK_ROWS, rng)
        network = MLPClassifier(
            (2 * self.components.shape[1] + 1,),
            activation="logistic",
            solver="lbfgs",
            max_iter=100,
            random_state=rng.integers(2**31),
        )
        # Stopping early is meant. catch_warnings is not safe while other threads run.
        warnings.filterwarnings("ignore", "lbfgs failed", ConvergenceWarning, "sklearn.neural_net")
        network.fit(self.components[rows], self.blooms[rows])
        return np.asarray(network.predict(self.forecaster.features(inputs)))


def _subsample(blooms: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """At most `limit` row numbers, stratified, since an SVM's cost grows as n²."""
    rare, common = sorted((np.flatnonzero(blooms), np.flatnonzero(~blooms)), key=len)
    rare = rng.permutation(rare)[: max(10, round(limit * len(rare) / len(blooms)))]
    return np.sort(np.r_[rare, rng.permutation(common)[: limit - len(rare)]])


def fit_published(
    cases: PeriodCases, threshold: float, rng: np.random.Generator, progress: Progress
) -> PublishedFit:
    """It sees neither the season nor the target's past."""
    blooms, count = cases.outcome >= threshold, cases.inputs.shape[1]
    screened = screen(cases.inputs[:, :-1], cases.outcome)
    needs = np.r_[screened.kept, False]
    selection, scaler = np.eye(count)[:, needs], usable_scaler(cases.inputs)
    features = Features(np.full(count, np.nan), scaler, np.full(count, np.inf), selection)
    with np.errstate(invalid="ignore"):  # a variable may be constant in a reach
        pca = PCA(svd_solver="full").fit(features(cases.inputs))
    variance = np.nan_to_num(pca.explained_variance_ratio_, nan=1)
    width = np.searchsorted(variance.cumsum(), VARIANCE) + 1
    features = replace(features, projection=selection @ pca.components_[:width].T)
    rows = features(cases.inputs)

    searched = _subsample(blooms, MAX_SEARCH_ROWS, rng)
    splitter = StratifiedKFold(3, shuffle=True, random_state=rng.integers(2**31))
    search = SVCSearchCV(heuristics=True, cv=splitter, random_state=rng)
    search.fit(rows[searched], blooms[searched], progress)

    used = _subsample(blooms, MAX_SVM_ROWS, rng)
    scorer = Scorer.of_svm(SVC(**search.best_params_).fit(rows[used], blooms[used]), rows)
    slope, intercept = platt(search.held_out_, blooms[searched])
    # The paper warns by the sign of the decision value, which is the probability at the intercept.
    intercept = float(np.clip(intercept, -20, 20))
    classifier = SvmClassifier(features, scorer, needs, slope, intercept, float(expit(intercept)))
    return PublishedFit(classifier, screened, variance, search, rows, blooms, searched)
