"""The models that read a scene's bands, and their .egmodel files."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, sentences, tr
from ..learning.evaluation import Evaluation
from ..learning.inputs import ModelInput
from ..learning.modelfile import ModelFile, load_model, require
from ..progress import Progress
from ..results import Brief
from ..tables.schema.vocabulary import TERMS
from ..vectors.places import global_places
from .methods.network import ElmNetwork
from .methods.radial import RadialNetwork
from .methods.regions import RegionalBias
from .methods.spectra import SpectralRange, removes_glint, without_glint
from .sensors.catalog import WAVELENGTHS
from .sensors.layout import SURFACE, TOA

# A value is unfamiliar if it lies this share of the training range beyond that range.
MARGIN = 0.25
ALL_MONTHS = range(1, 13)

Model = TypeVar("Model", bound="BandModel")


@dataclass(frozen=True, repr=False)
class BandModel(Brief):
    """An ELM ensemble on reflectance.

    Attributes
    ----------
    network : ElmNetwork or RadialNetwork
        The members, merged into one network.
    regions : RegionalBias
        What each region adds to its scores. It is empty unless the training spanned several.
    variables : list of ModelInput
        The bands, with their ranges in training.
    level : str or None
        "surface" or "toa", if the training table said.
    months : list of int
        The months of the year that it was trained on.
    evaluation : Evaluation
        Its score on held-out dates, beside the naive baselines.
    """

    KIND: ClassVar[str]

    network: ElmNetwork | RadialNetwork
    regions: RegionalBias
    variables: list[ModelInput]
    level: str | None
    months: list[int]
    evaluation: Evaluation

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def verdict(self) -> str:
        scope = tr("The score holds for the regions of its samples.") if self.regions else ""
        return sentences(self.evaluation.verdict, scope)

    def log(self, progress: Progress) -> None:
        """Tell the verdict, as a warning unless the model has skill."""
        (progress.warn if self.evaluation.is_doubtful else progress.info)(self.verdict)

    def _bias(self, pixels: pd.DataFrame) -> np.ndarray | float:
        return self.regions.at(global_places(pixels)) if self.regions else 0.0

    def require_reflectance(self) -> None:
        """Refuse a model that cannot read a scene."""
        others = [name for name in self.names if name not in WAVELENGTHS]
        if others:
            raise InputError(
                tr(
                    "The model uses {fields}, which a scene does not hold. Train it on bands "
                    "alone, such as blue, green, red and nir.",
                    fields=listing(others),
                )
            )
        high = max(variable.high for variable in self.variables)
        if not 0.003 < high <= 2:
            raise InputError(
                tr(
                    "The model was trained on values up to {high:g}, which is another scale than a "
                    "scene's reflectance from 0 to 1. Train it on reflectance from 0 to 1, as "
                    "Extract bands at stations gives.",
                    high=high,
                )
            )

    def warn_if_unusable(self, progress: Progress) -> None:
        try:
            self.require_reflectance()
        except InputError as error:
            progress.warn(sentences(tr("This model cannot be applied to scenes."), error.message))

    def to_file(self) -> ModelFile:
        settings = {"method": self.network.method, "level": self.level, "months": self.months}
        arrays = self.network.arrays() | self.regions.arrays()
        return ModelFile(self.KIND, self.variables, settings, {}, arrays, self.evaluation)

    def save(self, path: str | Path) -> None:
        self.to_file().save(path)

    @classmethod
    def load(cls: type[Model], source: Model | str | Path) -> Model:
        if isinstance(source, str | Path):
            return load_model(source, cls.KIND, cls.from_file)
        if not isinstance(source, cls):
            raise TypeError(f"Expected a {cls.__name__} or its file, not {type(source).__name__}.")
        return source

    @classmethod
    def from_file(cls: type[Model], file: ModelFile) -> Model:
        raise NotImplementedError


def _shared_fields(file: ModelFile) -> dict[str, Any]:
    """Those of a `BandModel`, but for its network."""
    level = file.settings["level"]
    require(
        level in (None, SURFACE, TOA),
        len({variable.name for variable in file.variables}) == len(file.variables),
    )
    # Format 1 has neither the months nor an evaluation.
    months = [int(month) for month in file.settings.get("months", ALL_MONTHS)]
    evaluation = file.evaluation or Evaluation(
        "balanced_accuracy", file.scores["balanced_accuracy"], {"commonest": 0.5}
    )
    return {
        "regions": RegionalBias.from_file(file),
        "variables": file.variables,
        "level": level,
        "months": months,
        "evaluation": evaluation,
    }


@dataclass(frozen=True, repr=False)
class PollutionModel(BandModel):
    """Tells polluted from normal water. Its attributes are those of `BandModel`."""

    KIND = "elm"

    network: ElmNetwork

    def scores(self, pixels: pd.DataFrame) -> np.ndarray:
        """Positive for polluted water, in float64. Columns are matched by name.

        The regions' bias is added if the pixels are a GeoDataFrame.
        """
        return self.network.scores(pixels[self.names].to_numpy(float))[:, 0] + self._bias(pixels)

    def unfamiliar(self, values: np.ndarray) -> np.ndarray:
        """Which of variables x pixels lie well outside the training range."""
        pairs = zip(self.variables, values, strict=True)
        return np.asarray(np.any([variable.outside(band, MARGIN) for variable, band in pairs], 0))

    @classmethod
    def from_file(cls, file: ModelFile) -> "PollutionModel":
        return cls(ElmNetwork.from_file(file, len(file.variables)), **_shared_fields(file))


@dataclass(frozen=True, repr=False)
class RetrievalModel(BandModel):
    """Gives a concentration or the Secchi depth. It has the attributes of `BandModel`, and:

    Attributes
    ----------
    target : ModelInput
        What it gives, with its unit and its range in training.
    bounds : numpy.ndarray
        The lowest and highest logarithm that it answers.
    spectra : SpectralRange
        The water that it knows.
    campaign : list of str
        If it learned from one or two dates, these: it holds for no other.
    """

    KIND = "retrieval"

    network: RadialNetwork
    target: ModelInput
    bounds: np.ndarray
    spectra: SpectralRange
    campaign: list[str]

    @property
    def title(self) -> str:
        """The target's name and unit, for legends."""
        name, unit = self.target.name, self.target.unit
        if name not in TERMS:
            return name
        return f"{tr(TERMS[name].name)} ({unit})" if unit else tr(TERMS[name].name)

    @property
    def verdict(self) -> str:
        if not self.campaign:
            return super().verdict
        scope = tr(
            "It holds only for {dates}: it was not tested on any other date.",
            dates=listing(self.campaign),
        )
        return sentences(super().verdict, scope)

    def predict(self, pixels: pd.DataFrame) -> np.ndarray:
        """In float64, also for unfamiliar water. Columns are matched by name.

        The regions' bias is added if the pixels are a GeoDataFrame.
        """
        bands = without_glint(pixels[self.names].to_numpy(float).T, self.names)
        logs = self.network.scores(bands.T) + self._bias(pixels)
        return np.asarray(np.exp(logs.clip(*self.bounds)))

    def retrieve(self, bands: np.ndarray, bias: np.ndarray | float = 0.0) -> np.ndarray:
        """For variables x pixels of a scene; NaN where the water is unlike the training's."""
        inputs = self.network.inputs(without_glint(bands, self.names).T).T
        logs = self.network.input_scores(inputs)
        logs += bias
        values = np.exp(logs.clip(*self.bounds.astype(np.float32)))
        values[self.spectra.outside(inputs)] = np.nan
        return np.asarray(values)

    def to_file(self) -> ModelFile:
        file = super().to_file()
        file.settings.update(target=vars(self.target), campaign=self.campaign)
        file.arrays.update(bounds=self.bounds, spectra=self.spectra.limits)
        return file

    @classmethod
    def from_file(cls, file: ModelFile) -> "RetrievalModel":
        names = [variable.name for variable in file.variables]
        inputs = len(names) - removes_glint(names)
        target = ModelInput.from_json(file.settings["target"])
        bounds = file.array("bounds", 2)
        require(0 < target.low < target.high, bounds[0] < bounds[1], abs(bounds).max() < 80)
        spectra = SpectralRange(file.array("spectra", 2, inputs, inputs))
        campaign = [
            datetime.date.fromisoformat(day).isoformat() for day in file.settings["campaign"]
        ]
        return cls(
            RadialNetwork.from_file(file, inputs),
            **_shared_fields(file),
            target=target,
            bounds=bounds,
            spectra=spectra,
            campaign=campaign,
        )


def load_band_model(source: BandModel | str | Path) -> BandModel:
    """A model of either kind."""
    if isinstance(source, BandModel):
        return source
    kind = load_model(source, None, lambda file: file.kind)
    return (RetrievalModel if kind == RetrievalModel.KIND else PollutionModel).load(source)
