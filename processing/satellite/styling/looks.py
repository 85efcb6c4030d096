"""The styles of the maps and summaries of scenes. Import it inside `work`: it needs numpy."""

import datetime
from collections.abc import Collection
from typing import Any

from ....algorithms.colours import BLUE, RED
from ....algorithms.i18n import sentences, tr
from ....algorithms.ranges import UNBOUNDED
from ....algorithms.satellite.maps import legends
from ....algorithms.satellite.maps.fields import field_labels
from ....algorithms.satellite.model import RetrievalModel
from ....algorithms.standards.blooms import bloom_grade_label
from ...styling.rasters import RasterClasses, RasterSteps
from ...styling.style import Style
from ...styling.vectors import Class, ranges_between
from .symbols import ZoneClasses, ZoneRanges


def pollution_classes() -> list[Class]:
    """Of a field that is 0 or 1."""
    return [Class(0, tr("Normal"), BLUE), Class(1, tr("Polluted"), RED)]


def on_date(date: datetime.date | None, caption: str) -> dict[str, Any]:
    """The options of a raster's style that tell its date."""
    if date is None:
        return {"caption": caption}
    taken = datetime.datetime.combine(date, datetime.time())
    return {"caption": sentences(caption, tr("Scene of {date}.", date=date)), "taken": taken}


def cover_map(
    title: str, observed: legends.Legend, codes: Collection[float], **options: Any
) -> Style:
    """A map's second band, which also shows what was hidden."""
    classes = [Class(*entry) for entry in observed + legends.hidden_legend(codes)]
    return RasterClasses(classes, 2, title=title, **options)


def pollution_map(codes: Collection[float], **options: Any) -> Style:
    return cover_map(tr("Water quality"), legends.pollution_legend(), codes, **options)


def scum_map(codes: Collection[float], **options: Any) -> Style:
    return cover_map(tr("Algal scum"), legends.scum_legend(), codes, **options)


def concentration_map(model: RetrievalModel, **options: Any) -> Style:
    options.setdefault("title", model.title)
    return RasterSteps(_steps(model), **options)


def _steps(model: RetrievalModel) -> list[Class]:
    edges, colours = legends.concentration_steps(model.target)
    return ranges_between([-UNBOUNDED, *edges, UNBOUNDED], colours)


def pollution_zones(caption: str, **options: Any) -> Style:
    classes = [
        Class(0, tr("Normal"), BLUE),
        Class(1, tr("Polluted (more than 60% of the water)"), RED),
    ]
    options |= _zone_options(caption)
    return ZoneClasses("polluted", classes, _unknown(), title=tr("Verdict by zone"), **options)


def scum_zones(caption: str, **options: Any) -> Style:
    classes = [
        Class(k, bloom_grade_label(k), colour) for k, colour in legends.GRADE_COLOURS.items()
    ]
    options |= _zone_options(caption)
    return ZoneClasses("grade", classes, _unknown(), title=tr("Bloom grade"), **options)


def concentration_zones(model: RetrievalModel, caption: str, **options: Any) -> Style:
    options |= _zone_options(caption)
    return ZoneRanges("mean", _steps(model), title=tr("Mean by zone"), **options)


def _unknown() -> str:
    return tr("Unknown (less than half observed)")


def _zone_options(caption: str) -> dict[str, Any]:
    return {"caption": caption, "labels": "zone", "aliases": field_labels()}


def pixel_aliases() -> dict[str, str]:
    return {"level": tr("Processing level"), "score": tr("Score")}
