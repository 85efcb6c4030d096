"""What the public functions share: their results, their notes, and the wording of their errors."""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from numbers import Integral
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from .errors import InputError
from .files import already_taken
from .i18n import tr
from .progress import SILENT, Progress
from .sources import flattened, named_file, tables_in
from .synthetic import is_from_sample
from .threads import one_blas_thread

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

MAX_SEED = 2**32 - 1  # scikit-learn takes no larger
_KEY = re.compile(r"(?<=[(（])[A-Z][A-Z_0-9]+(?=[)）])")  # as in "Station field (STATION_FIELD)"
_MAX_SHOWN = 40  # characters of one field in a repr
_LISTS_OF_NAMES = Sequence[str], Sequence[str] | None


class Brief:
    """A repr that fits a few lines. Declare the dataclass with `repr=False`."""

    def __repr__(self) -> str:
        names = (field.name for field in dataclasses.fields(self))  # type: ignore[arg-type]
        fields = ", ".join(f"{name}={_brief(getattr(self, name))}" for name in names)
        return f"{type(self).__name__}({fields})"


class Result(Brief):
    """What a public function returns. Each has a `report()`, to `save` as one HTML file.

    Attributes
    ----------
    notes : tuple of str
        What the run assumed, converted and left out, as the Processing log shows it. Parts that
        are made on demand, such as a report, add theirs.
    synthetic : bool
        Whether an input came from the synthetic sample. The report then says so.
    """

    _logged: Sequence[str] = ()
    synthetic: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._logged))

    def __init_subclass__(cls) -> None:
        if render := vars(cls).get("report"):
            cls.report = _labelling(render)  # type: ignore[attr-defined]


def _labelling(render: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(render)
    def report(result: Result, *args: Any, **kwargs: Any) -> Any:
        page = render(result, *args, **kwargs)
        page.synthetic = result.synthetic
        return page

    return report


def _brief(value: Any) -> str:
    if shape := getattr(value, "shape", None):
        return f"<{type(value).__name__} {' x '.join(map(str, shape))}>"
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, list | tuple | dict) and len(value) > 3:
        return f"<{len(value)} items>"
    text = repr(value)
    return text if len(text) <= _MAX_SHOWN else f"<{type(value).__name__}>"


def public(
    *outputs: str,
    **arguments: str,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Mark a function of the public API.

    Its Result gets the run's notes, and its errors name its own arguments. Messages name the key
    of a dialog's parameter, and the argument is that key in lower case, or a field of an argument
    such as `options`. Give the others here, as in `@public(INPUT="source")`.

    `outputs` are the arguments that name files to write. None may be another argument's file.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        signature = inspect.signature(function)
        names = dict(_arguments_by_key(signature)) | arguments
        lists = [p.name for p in signature.parameters.values() if p.annotation in _LISTS_OF_NAMES]

        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            call, notes = signature.bind(*args, **kwargs), list[str]()
            for name in lists:
                given = call.arguments.get(name)
                if isinstance(given, str) and given:  # one name, not its letters
                    call.arguments[name] = [given]
            _refuse_clash(call.arguments, outputs)
            _check_seed(call.arguments.get("seed"))
            if "progress" in signature.parameters:
                call.arguments["progress"] = _recording(
                    call.arguments.get("progress", SILENT), notes
                )
            try:
                with one_blas_thread():
                    result = function(*call.args, **call.kwargs)
            except InputError as error:
                error.args = (_KEY.sub(lambda key: names.get(key[0], key[0]), error.message),)
                raise
            if isinstance(result, Result):  # frozen, and complete only now
                object.__setattr__(result, "_logged", notes)
                object.__setattr__(result, "synthetic", is_from_sample(call.arguments.values()))
            return result

        run.argument_names = names  # type: ignore[attr-defined]
        return run

    return decorate


def _check_seed(seed: Any) -> None:
    if seed is not None and not (isinstance(seed, Integral) and 0 <= int(seed) <= MAX_SEED):
        raise InputError(tr("The seed must be a whole number from 0 to {most}.", most=MAX_SEED))


def _refuse_clash(values: Mapping[str, Any], outputs: Iterable[str]) -> None:
    for output in outputs:
        others = [value for name, value in values.items() if name != output]
        for written in _files_of([values.get(output)]):
            if os.path.realpath(written) in map(os.path.realpath, _files_of(others)):
                raise already_taken(written.name)


def _files_of(values: Iterable[Any]) -> Iterator[Path]:
    """A folder stands for its tables."""
    for path, _ in filter(None, map(named_file, flattened(values))):
        yield from tables_in(path) if os.path.isdir(path) else [path]  # noqa: PTH112  any text


def _arguments_by_key(signature: inspect.Signature) -> Iterable[tuple[str, str]]:
    for name, parameter in signature.parameters.items():
        if name != "progress" and dataclasses.is_dataclass(parameter.annotation):
            for field in dataclasses.fields(parameter.annotation):
                yield field.metadata.get("key", field.name.upper()), f"{name}.{field.name}"
    for name in signature.parameters:
        yield name.upper(), name


def _recording(progress: Progress, notes: list[str]) -> Progress:
    def info(text: str) -> None:
        notes.append(text)
        progress.info(text)

    def warn(text: str) -> None:
        notes.append(text)
        progress.warn(text)

    return dataclasses.replace(progress, info=info, warn=warn)
