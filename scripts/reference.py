"""Write docs/algorithms.md from the algorithms themselves."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import Qgis

from ..processing import tables
from ..processing.chains import CHAINS, GROUP, Chain
from ..processing.groups import GROUPS
from ..processing.provider import algorithm_classes
from .build_models import STEPS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "algorithms.md"
HEAD = """\
# Algorithm reference

Written from the code by `python3 dev.py run python -m envirogauge.scripts.reference`.

The full id of an algorithm is `envirogauge:<id>`. Required parameters are in **bold**, and †
marks those under Advanced. Choices are passed by number. Parameters that several algorithms have
in common are described once, under [Shared parameters](#shared-parameters).
"""
READING = """\
## Reading parameters

These answer [the reader's questions](tables.md#questions). All are optional and under Advanced.
"""
MODELS = """\
A model's inputs and outputs mean what they do in its steps.
"""
KINDS = {
    "source": "layer",
    "vector": "layer",
    "sink": "layer",
    "multilayer": "list",
    "boolean": "yes or no",
    "enum": "choice",
    "string": "text",
    "datetime": "date",
    "rasterDestination": "raster",
    "fileDestination": "file",
    "folderDestination": "folder",
}


def _has_default(definition: Any) -> bool:
    return definition.defaultValue() not in (None, "")


def _is_required(definition: Any) -> bool:
    optional = definition.flags() & Qgis.ProcessingParameterFlag.Optional
    return not (optional or _has_default(definition))


def _key(definition: Any) -> str:
    key = f"**`{definition.name()}`**" if _is_required(definition) else f"`{definition.name()}`"
    return f"{key} †" if definition.flags() & Qgis.ProcessingParameterFlag.Advanced else key


def _description(definition: Any) -> str:
    """The cells for its type and its meaning."""
    kind = definition.type()
    words = [f"{definition.description()}.", definition.help()]
    if kind == "enum":
        words.append("; ".join(f"{k} {name}" for k, name in enumerate(definition.options())) + ".")
    default = f", default {definition.defaultValue()}" if _has_default(definition) else ""
    meaning = " ".join(words).replace("|", "&#124;").replace("<", "&lt;")
    return f"{KINDS.get(kind, kind)}{default} | {meaning}"


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    body = "".join(f"| {key} | {description} |\n" for key, description in rows)
    return f"| {heading} | Type | Meaning |\n|---|---|---|\n{body}"


def _inputs(algorithm: Any) -> list[Any]:
    return [found for found in algorithm.parameterDefinitions() if not found.isDestination()]


def _shared(algorithms: list[Any]) -> dict[str, str]:
    """Each key's commonest description, if several algorithms have it. Main inputs stay put."""
    counts = Counter(
        (definition.name(), _description(definition))
        for algorithm in algorithms
        for definition in _inputs(algorithm)
        if not _is_required(definition) and definition.name() != "INPUT"
    )
    # The commonest comes last, and so replaces its key's others.
    return dict(pair for pair, count in reversed(counts.most_common()) if count > 1)


def _section(algorithm: Any, shared: dict[str, str], reading: list[str]) -> list[str]:
    own, common = [], {}
    for definition in _inputs(algorithm):
        if shared.get(definition.name()) == _description(definition):
            common[definition.name()] = _key(definition)
        else:
            own.append((_key(definition), _description(definition)))
    if common.keys() >= set(reading):
        common = {name: key for name, key in common.items() if name not in reading}
        common["reading"] = "the [reading parameters](#reading-parameters)"
    outputs = [(_key(d), _description(d)) for d in algorithm.destinationParameterDefinitions()]
    numbers = [out for out in algorithm.outputDefinitions() if out.type() == "outputNumber"]
    outputs += [(f"`{out.name()}`", f"number | {out.description()}.") for out in numbers]
    return [
        f"### {algorithm.name()}\n",
        f"**{algorithm.displayName()}.** {algorithm.shortHelpString().replace('<', '&lt;')}\n",
        *([_table("Input", own)] if own else []),
        *([f"[Shared](#shared-parameters): {', '.join(common.values())}.\n"] if common else []),
        _table("Output", outputs),
    ]


def _model_section(model: Any, reading: list[str]) -> list[str]:
    keys = [_key(found) for found in _inputs(model) if found.name() not in reading]
    answers = {found.name() for found in _inputs(model)} & set(reading)
    if answers:
        lacking = "".join(f" but `{key}`" for key in reading if key not in answers)
        keys.append(f"the [reading parameters](#reading-parameters){lacking}")
    return [
        f"### {model.name()}\n",
        f"**{model.displayName()}.** {model.shortDescription()}\n",
        f"- Steps: {_links(step.algorithm for step in STEPS[model.name()])}.",
        f"- Inputs: {', '.join(keys)}.",
        f"- Outputs: {', '.join(map(_key, model.destinationParameterDefinitions()))}.\n",
    ]


def _links(names: Iterable[str]) -> str:
    return ", ".join(f"[{name}](#{name})" for name in names)


def reference() -> str:
    algorithms = [kind().create() for kind in algorithm_classes()]
    shared, reading = _shared(algorithms), [found.name() for found in tables.reading()]
    lines, sections = [HEAD, "| Group | Algorithms |\n|---|---|"], []
    for group, title in GROUPS.items():
        members = [algorithm for algorithm in algorithms if algorithm.groupId() == group]
        lines.append(f"| {title} | {_links(algorithm.name() for algorithm in members)} |")
        sections.append(f"## {title}\n")
        for algorithm in members:
            sections += _section(algorithm, shared, reading)
    lines.append(f"| {GROUP} | {_links(CHAINS)} |")
    sections += f"## {GROUP}\n", MODELS
    for name in CHAINS:
        sections += _model_section(Chain(name).create(), reading)
    others = sorted(shared.keys() - reading)
    for head, keys in ("## Shared parameters\n", others), (READING, reading):
        sections += head, _table("Input", [(f"`{key}`", shared[key]) for key in keys])
    return "\n".join([*lines, "", *sections])


if __name__ == "__main__":
    from .headless import start_qgis

    start_qgis()
    PAGE.write_text(reference(), encoding="utf-8")
