"""The recommended model: boosted trees and a neural network on top of each station's regression.

They learn the regression's residuals from the weather, the calendar and the residuals of the
recent past. Those carry what no input measures, such as roadworks or a cleaner fleet, so the
model follows a changing street without being trained again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...learning.estimators.boosting import fit_boosting
from ...learning.estimators.network import Network, fit_network
from ...learning.estimators.trees import Trees
from ...learning.modelfile import ModelFile, require
from ...periods import WEEK_HOURS
from ...progress import Progress
from ...threads import side_by_side
from ..series.hours import TARGET, Hours, Roles, Selection
from .predictors import Encoding, Predictors, predictor_count, predictors_of
from .regression import StationRegression, fit_regression, weight_count

MAX_ROWS = 150_000  # that the trees and the network learn from
SAMPLE_ROWS = 8000  # that set the inputs' ranges and the spread
MIN_ROUNDS, MAX_ROUNDS, ROWS_PER_ROUND = 100, 200, 80
LEARNING_RATE = 0.085
NETWORK_SHARE, MIN_NETWORK_ROWS = 0.35, 3000  # with fewer, the trees answer alone
SPREAD_PENALTY, MAX_LOG_SPREAD = 2000.0, 0.85
# The trees start from this share of the regression's swings. Left to learn the rest for themselves,
# they make other errors than it does, and the two partly cancel.
BASE_SHARE = 0.8


@dataclass(frozen=True)
class Boosted:
    roles: Roles
    regressions: dict[str, StationRegression]
    start: np.ndarray  # the weights of the base's swings and of its last residual
    trees: Trees
    encoding: Encoding
    network: Network
    spread: np.ndarray  # the weights of the encoded predictors in the log of the errors' size

    def has_fresh_readings(self, hours: Hours) -> np.ndarray:
        keys = [TARGET] if self.roles.lead else self.roles.pollutants
        return hours.has_fresh_readings(keys, self.roles.lead)

    def predict(self, hours: Hours, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forecasts' square roots, and the scale of each one's error."""
        regression = self.regressions[hours.station]
        number = list(self.regressions).index(hours.station)
        hours, rows = hours.up_to(rows)
        conditions = regression.conditions(hours, self.roles)
        found = predictors_of(conditions, regression.expected(conditions), rows, regression, number)
        roots, spreads = self.forecasts(found)
        scale = np.sqrt(regression.means[0])
        return scale * roots, scale * spreads

    def forecasts(self, found: Predictors) -> tuple[np.ndarray, np.ndarray]:
        """The same, in units of the station's mean."""
        inputs = self.encoding.rows(found.columns)
        learned = self.trees.sum(found.columns.T)[:, 0] + self.network.predict(inputs)
        roots = np.maximum(_start(found, self.start) + learned, 0)
        difficulty = np.exp((inputs @ self.spread).clip(-MAX_LOG_SPREAD, MAX_LOG_SPREAD))
        return roots, difficulty * found.volatility * np.sqrt(roots + 0.05)

    def arrays(self) -> dict[str, np.ndarray]:
        parts = pd.DataFrame(map(vars, self.regressions.values()))
        stacked = {name: np.stack(parts[name]) for name in parts}
        shared = {"start": self.start, "encoding": self.encoding.ranges, "spread": self.spread}
        return stacked | shared | self.trees.arrays("trees") | self.network.arrays()

    @classmethod
    def from_file(cls, file: ModelFile, roles: Roles, stations: Sequence[str]) -> "Boosted":
        count, present, past = len(stations), len(roles.present), len(roles.past)
        means = file.array("means", count, 3)
        ranges = file.array("ranges", count, 4, present + past)
        require((means > 0).all(), (ranges[:, 1] > 0).all())
        regressions = map(
            StationRegression,
            means,
            file.array("profile", count, WEEK_HOURS),
            file.array("usual", count, WEEK_HOURS, present),
            ranges,
            file.array("weights", count, weight_count(roles)),
            file.array("seasonal", count) > 0,
        )
        encoding = Encoding(file.array("encoding", 4, predictor_count(roles)), count)
        require((encoding.ranges[1] > 0).all())
        return cls(
            roles,
            dict(zip(stations, regressions, strict=True)),
            file.array("start", 2),
            Trees.of_arrays(file.arrays, "trees", predictor_count(roles)),
            encoding,
            Network.from_file(file, encoding.width),
            file.array("spread", encoding.width),
        )


def trees_alone(roles: Roles, stations: int) -> dict[str, np.ndarray]:
    """The arrays with which the trees start from the whole regression, and nothing else counts."""
    encoding = Encoding.of(np.zeros((predictor_count(roles), 1)), stations)
    arrays = {"encoding": encoding.ranges, "spread": np.zeros(encoding.width)}
    return arrays | {"start": np.array([1.0, 0.0])} | Network.silent(encoding.width).arrays()


def fit_boosted(
    selection: Selection, roles: Roles, seed: int, progress: Progress, max_rows: int = MAX_ROWS
) -> Boosted:
    regressions, found, target, weights = _first_stage(selection, roles, seed, progress, max_rows)
    last = found.last_residual
    persistence = np.clip((target - found.base) @ last / (last @ last + 1e-9), 0, 1)
    start = np.array([BASE_SHARE + (1 - BASE_SHARE) * persistence, persistence])
    residuals = target - _start(found, start)
    chosen = np.random.default_rng(seed).permutation(len(target))[:SAMPLE_ROWS]
    sample = Predictors(*(part[..., chosen] for part in vars(found).values()))
    encoding = Encoding.of(sample.columns, len(regressions))
    share = NETWORK_SHARE if len(target) >= MIN_NETWORK_ROWS else 0.0

    def grow_trees() -> Trees:
        rounds = int(np.clip(len(target) / ROWS_PER_ROUND, MIN_ROUNDS, MAX_ROUNDS))
        trees = fit_boosting(
            found.columns, residuals, weights, rounds, LEARNING_RATE, seed, progress
        )
        return replace(trees, value=(1 - share) * trees.value)

    def train_network() -> Network:
        if not share:
            return Network.silent(encoding.width)
        return fit_network(encoding.rows(found.columns), residuals, seed, progress).times(share)

    trees, network = side_by_side(grow_trees, train_network)
    model = Boosted(roles, regressions, start, trees, encoding, network, np.zeros(encoding.width))
    roots, spreads = model.forecasts(sample)
    errors = (target[chosen] - roots) / spreads
    return replace(model, spread=_fit_spread(encoding.rows(sample.columns), errors))


def _first_stage(
    selection: Selection, roles: Roles, seed: int, progress: Progress, max_rows: int
) -> tuple[dict[str, StationRegression], Predictors, np.ndarray, np.ndarray]:
    """The regressions, and the predictors, targets and weights of the hours to learn from."""
    share = max_rows / sum(training.sum() for _, training in selection)
    regressions, parts, targets, weights = {}, [], [], []
    for number, (whole, chosen) in enumerate(selection):
        progress.check()
        hours, training = whole.up_to(chosen)
        regression, conditions, expected = fit_regression(hours, roles, training)
        kept = training[np.random.default_rng([seed, number]).random(len(training)) < share]
        regressions[hours.station] = regression
        parts.append(predictors_of(conditions, expected, kept, regression, number))
        targets.append(regression.target(hours)[kept])
        # An error in a square root costs more where the concentration is higher.
        weights.append((parts[-1].base + 0.2) * regression.means[0])
    found = Predictors(*map(np.hstack, zip(*(vars(part).values() for part in parts), strict=True)))
    return regressions, found, np.concatenate(targets), np.concatenate(weights)


def _fit_spread(inputs: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """A ridge regression of the errors' log size, which tells still nights from windy days."""
    sizes = np.abs(errors) / (np.abs(errors).mean() + 1e-12)
    # The floor keeps the smallest errors from ruling the fit. It flattens the slopes by a sixth.
    logs = 1.2 * np.log(sizes + 0.3)
    gram = inputs.T @ inputs + SPREAD_PENALTY * np.eye(inputs.shape[1])
    return np.asarray(np.linalg.solve(gram, (logs - logs.mean()) @ inputs))


def _start(found: Predictors, weights: np.ndarray) -> np.ndarray:
    swings = found.base - found.level
    return np.asarray(found.level + weights[0] * swings + weights[1] * found.last_residual)
