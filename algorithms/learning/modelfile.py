"""The .egmodel file: a zip of a JSON manifest and .npy arrays. Opening one runs no code."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError
from ..files import staged
from ..i18n import tr
from .evaluation import Evaluation
from .inputs import ModelInput

FORMAT = 2
MANIFEST = "manifest.json"
MAX_BYTES = 2**30  # unpacked; real models are a few megabytes

# Each kind of model, and the algorithm that trains it.
KINDS = {
    "forest": "trainforest",
    "elm": "trainelm",
    "retrieval": "trainretrieval",
    "bloom": "trainbloom",
    "nox": "trainnox",
}

Model = TypeVar("Model")


@dataclass(frozen=True)
class ModelFile:
    kind: str
    variables: list[ModelInput]
    settings: dict[str, Any] = field(default_factory=dict)  # preprocessing and the like, as JSON
    scores: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    evaluation: Evaluation | None = None  # format 1 has none
    format: int = FORMAT

    def array(self, name: str, *shape: int | None) -> np.ndarray:
        """A stored array as finite floats of this shape, in which None stands for any length."""
        array = self.arrays[name].astype(float)
        require(
            all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)),
            np.isfinite(array).all(),
        )
        return array

    def save(self, path: str | Path) -> None:
        manifest = {
            "format": FORMAT,
            "kind": self.kind,
            "variables": [asdict(variable) for variable in self.variables],
            "settings": self.settings,
            "scores": _without_nan(self.scores),
            "evaluation": self.evaluation and _without_nan(asdict(self.evaluation)),
        }
        text = json.dumps(manifest, indent=1, ensure_ascii=False, default=lambda x: x.tolist())
        members = {MANIFEST: text.encode()}
        for name, array in self.arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        with staged(path) as target, zipfile.ZipFile(target, "w") as archive:
            for name, content in members.items():
                # A ZipInfo has a fixed date, so equal models give equal files.
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: str | Path, kind: str | None, build: Callable[[ModelFile], Model]) -> Model:
    """Read a model of one kind, or of any. `build` makes the predictor, and raises on damage."""
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            return build(_read(archive, kind, name))
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(tr("There is no file {path}.", path=path)) from error
    except (
        *(ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError),
        *(EOFError, OSError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            tr("{name} is damaged or is not an EnviroGauge model. Train it again.", name=name)
        ) from error


def _read(archive: zipfile.ZipFile, kind: str | None, name: str) -> ModelFile:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise ValueError("too large")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("unknown compression")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise InputError(
            tr("{name} was made by a newer EnviroGauge. Update the plugin.", name=name)
        )
    if kind and manifest["kind"] != kind:
        raise InputError(
            tr(
                "{name} was trained by {other}. This algorithm needs a model from {wanted}.",
                name=name,
                other=KINDS[manifest["kind"]],
                wanted=KINDS[kind],
            )
        )
    return ModelFile(
        manifest["kind"],
        [ModelInput.from_json(variable) for variable in manifest["variables"]],
        dict(manifest["settings"]),
        {k: math.nan if v is None else float(v) for k, v in manifest["scores"].items()},
        {
            member.filename.removesuffix(".npy"): _array(archive.read(member))
            for member in members
            if member.filename.endswith(".npy")
        },
        Evaluation.from_json(manifest["evaluation"]) if manifest.get("evaluation") else None,
        int(manifest["format"]),
    )


def _without_nan(values: Any) -> Any:
    """JSON has no NaN, so a score that could not be computed is stored as null."""
    if isinstance(values, dict):
        return {key: _without_nan(value) for key, value in values.items()}
    return None if isinstance(values, float) and not math.isfinite(values) else values


def require(*conditions: object) -> None:
    """For a `build` function: the file is damaged unless all of these hold."""
    if not all(conditions):
        raise ValueError("the parts of the model do not fit together")


def _array(content: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates nothing on the word of the header."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf":
        raise ValueError("not numbers")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if by_column else "C").copy()


def check_reproduces(stored: np.ndarray, fitted: np.ndarray, tolerance: float = 1e-6) -> None:
    """Before saving: the stored arrays must predict what the fitted estimator does."""
    if not np.allclose(stored, fitted, rtol=tolerance, atol=tolerance, equal_nan=True):
        raise RuntimeError("The stored model does not reproduce the fitted estimator.")
