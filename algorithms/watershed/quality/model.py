"""A trained forest with all that it needs to label other basins, and its .egmodel file."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ...i18n import sentences, tr
from ...learning.applicability import Domain
from ...learning.estimators.kernel import KernelRegression
from ...learning.estimators.trees import Forest, Trees
from ...learning.evaluation import Evaluation
from ...learning.inputs import ModelInput
from ...learning.modelfile import ModelFile, load_model, require
from ...progress import SILENT, Progress
from ...results import Brief
from ...threads import in_threads
from .legend import WaterClass
from .methods.classifier import Classifier
from .methods.preparation import Preparation

ROWS_PER_BLOCK = 256
SCORES = ("oob", "accuracy", "kappa", "majority")


@dataclass(frozen=True, repr=False)
class BasinModel(Brief):
    """A forest that gives basins a water-quality class. Apply it with `predict_basins`.

    Attributes
    ----------
    variables : list of ModelInput
        The features.
    labels : list of str
        Their readable names.
    classes : list of WaterClass
    published : bool
        Whether the method is the published one.
    stations : int
        How many it was trained on.
    scores : dict
        The held-out "accuracy" and "kappa", the "oob" score, and the "majority" class's share.
    evaluation : Evaluation
        The held-out kappa beside the naive baselines.
    classifier, domain
        What predicts the classes, and its area of applicability.
    """

    variables: list[ModelInput]
    labels: list[str]
    classes: list[WaterClass]
    published: bool
    stations: int
    scores: dict[str, float]
    evaluation: Evaluation
    classifier: Classifier
    domain: Domain

    @property
    def caption(self) -> str:
        method = tr(
            "Random forest on {stations:,} stations, with a held-out accuracy of {accuracy:.0%}.",
            stations=self.stations,
            **self.scores,
        )
        return sentences(method, self.evaluation.verdict)

    def predict(
        self, rows: np.ndarray, places: np.ndarray, progress: Progress = SILENT
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class shares, and whether it is like the training basins."""

        def block(start: int) -> tuple[np.ndarray, np.ndarray]:
            part = slice(start, start + ROWS_PER_BLOCK)
            familiar = self.classifier.preparation.within(self.domain, rows[part])
            return self.classifier.shares(rows[part], places[part]), familiar

        blocks = in_threads(block, range(0, len(rows), ROWS_PER_BLOCK), progress)
        shares, familiar = zip(*blocks, strict=True)
        return np.concatenate(shares), np.concatenate(familiar)

    def save(self, path: str | Path) -> None:
        settings = {
            "labels": self.labels,
            "classes": [asdict(each) for each in self.classes],
            "published": self.published,
            "stations": self.stations,
            "threshold": self.domain.threshold,
            "margin": self.domain.margin,
        }
        forest, regression = self.classifier.forest, self.classifier.regression
        arrays = forest.trees.arrays("forest") | vars(self.classifier.preparation)
        arrays |= {"rows": self.domain.rows, "weights": self.domain.weights}
        if len(forest.gradients):
            arrays["gradients"] = forest.gradients
        if self.classifier.class_weights is not None:
            arrays["class_weights"] = self.classifier.class_weights
        if regression:
            arrays |= {
                f"kernel_{name}": np.asarray(part) for name, part in vars(regression).items()
            }
        file = ModelFile("forest", self.variables, settings, self.scores, arrays, self.evaluation)
        file.save(path)

    @classmethod
    def load(cls, path: str | Path) -> "BasinModel":
        return load_model(path, "forest", cls.from_file)

    @classmethod
    def from_file(cls, file: ModelFile) -> "BasinModel":
        settings, variables, width = file.settings, file.variables, len(file.variables)
        parts = ("median", "knee", "mean", "spread")
        preparation = Preparation(*(file.array(name, width) for name in parts))
        rows, gradients = file.array("rows", None, width), np.empty((0, width))
        if "gradients" in file.arrays:
            gradients = file.array("gradients", None, width)
        trees = Trees.of_arrays(file.arrays, "forest", width + len(gradients))
        classes = [
            WaterClass(int(each["value"]), str(each["short"]), str(each["name"]), each["colour"])
            for each in settings["classes"]
        ]
        labels = [str(label) for label in settings["labels"]]
        require(
            width == len(labels) > 0 and len(rows) > 0,
            (preparation.spread > 0).all(),
            trees.value.shape[1] == len(classes) > 1,
            ((trees.value >= 0) & (trees.value <= 1)).all(),
            all(abs(c.value) < 2**31 and re.fullmatch("#[0-9a-f]{6}", c.colour) for c in classes),
        )
        regression = None
        if "kernel_rows" in file.arrays:
            centres = file.array("kernel_rows", None, width)
            places, reach = (
                file.array("kernel_places", len(centres), None),
                file.array("kernel_reach"),
            )
            require(places.shape[1] in (0, 3), reach > 0)
            weights = file.array("kernel_weights", len(centres), len(classes))
            intercept = file.array("kernel_intercept", len(classes))
            regression = KernelRegression(centres, places, float(reach), weights, intercept)
        class_weights = None
        if "class_weights" in file.arrays:
            class_weights = file.array("class_weights", len(classes))
            require((class_weights > 0).all())
        margin = None if settings.get("margin") is None else float(settings["margin"])
        if file.format == 1:  # it lacks the features' typical sizes, which its training rows give
            columns = zip(variables, preparation.inverse_transform(rows).T, strict=True)
            variables = [ModelInput.of(each.name, values, each.unit) for each, values in columns]
        return cls(
            variables,
            labels,
            classes,
            bool(settings["published"]),
            int(settings["stations"]),
            {name: file.scores[name] for name in SCORES},
            file.evaluation or Evaluation("kappa", file.scores["kappa"], {"commonest": 0.0}),
            Classifier(preparation, Forest(trees, gradients), regression, class_weights),
            Domain(rows, file.array("weights", width), float(settings["threshold"]), margin),
        )
