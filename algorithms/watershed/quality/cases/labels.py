"""The classes that were observed at stations: ours, GB 3838 grades, or the user's own."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....errors import InputError
from ....i18n import tr
from ....tables.schema.spelling import plain
from ....tables.table import Table
from ..legend import MAX_CLASSES, SOURCES, WaterClass, as_named, graded, lettered
from .stations import stations_in_basins

CLASS_HEADERS = "class", "label", "category", "cluster", "类别", "分类", "等级"
OUR_HEADERS = "wq_class", "wq_name"


@dataclass(frozen=True)
class ObservedClasses:
    source: Table  # the stations, or the basins themselves
    header: str
    stations: pd.DataFrame  # as from `stations_in_basins`, with the `value` of each one's class
    classes: list[WaterClass]  # those that occur
    ordered: bool  # whether they run from clean to polluted

    @property
    def labels(self) -> np.ndarray:
        """Each station's position in `classes`."""
        return np.searchsorted([each.value for each in self.classes], self.stations["value"])

    @property
    def indicator_keys(self) -> list[str]:
        """The indicators that made our own classes."""
        if SOURCES not in self.source.frame:
            return []
        texts = self.source.text(SOURCES).dropna().unique()
        return list(dict.fromkeys(key for text in texts for key in text.split("; ")))

    def indicator_scores(self) -> np.ndarray | None:
        """Those indicators as z-scores at each station, if the stations still carry them."""
        from ..clusters.scaling import standardise  # loads scikit-learn, which only training needs

        columns = []
        for key in self.indicator_keys:
            with suppress(InputError):  # the column is gone, or leaves a question open
                columns.append(self.source.variable(key).values[self.stations.index])
        columns = [column for column in columns if pd.Series(column).nunique() > 1]
        if self.header.lower() not in OUR_HEADERS or not columns:
            return None
        return standardise(np.column_stack(columns), published=False)[1]

    def of(self, stations: pd.DataFrame) -> "ObservedClasses":
        """For some of the stations, without the classes that none of them has."""
        classes = [each for each in self.classes if each.value in stations["value"].to_numpy()]
        return replace(self, stations=stations, classes=classes)

    def by_basin(self) -> pd.Series:
        """The typical class's name in each monitored basin, by its row."""
        values = _typical(self.stations, ["row"], self.ordered)
        return values.map({each.value: each.short for each in self.classes})


def observed_classes(basins: Table, source: Table, class_field: str | None) -> ObservedClasses:
    header = _class_header(source, class_field)
    values, classes, ordered = _classes(source, header)
    found = stations_in_basins(basins, source, np.isfinite(values))
    found = found.assign(value=values[found.index])
    keys = ["station", "row"]
    if found.duplicated(keys).any():  # such as monthly grades
        typical = _typical(found, keys, ordered)
        found = found.drop_duplicates(keys).drop(columns="value").join(typical, on=keys)
    return ObservedClasses(source, header, found, classes, ordered).of(found)


def _typical(stations: pd.DataFrame, keys: list[str], ordered: bool) -> pd.Series:
    """Each group's median class, the worse of two; or its commonest, if they have no order."""
    values = stations.groupby(keys)["value"]
    return values.quantile(0.5, "higher") if ordered else values.agg(lambda v: v.mode().iloc[0])


def _class_header(source: Table, field: str | None) -> str:
    if field:
        return source.header(field)
    columns = {name.lower(): name for name in source.frame}
    if {"wq_class", "confidence", "applicable"} <= columns.keys():
        raise InputError(
            tr(
                "The classes in {name} are a forest's predictions, not observations. Give the "
                "classed stations in Stations (STATIONS).",
                name=source.name,
            )
        )
    if "wq_class" in columns:
        return str(columns["wq_class"])
    if "grade" in columns or source.has("grade"):
        return source.header("grade")
    named = [columns[name] for name in CLASS_HEADERS if name in columns]
    if len(named) == 1:
        source.note(tr("{column} was taken to hold the classes.", column=named[0]))
        return str(named[0])
    raise InputError(
        tr(
            "{name} has no wq_class or grade. Give classed or graded stations in Stations "
            "(STATIONS), or choose the Class field (CLASS_FIELD).",
            name=source.name,
        )
    )


def _classes(source: Table, header: str) -> tuple[np.ndarray, list[WaterClass], bool]:
    """Each row's class or NaN, the classes, and whether they run from clean to polluted."""
    if header == "grade" or (source.has("grade") and header == source.header("grade")):
        grades = source.grades(header)
        return grades, graded(np.unique(grades[np.isfinite(grades)]).astype(int).tolist()), True
    text = _one_spelling_each(source.text(header).astype(object))
    distinct = sorted(text.dropna().unique())
    if not 0 < len(distinct) <= MAX_CLASSES:
        raise InputError(
            tr(
                "The class field {field} has {count} different {count:value|values}. Choose a "
                "field with 2 to {most} classes.",
                field=header,
                count=len(distinct),
                most=MAX_CLASSES,
            )
        )
    whole = all(word.removeprefix("-").isdecimal() and len(word) < 10 for word in distinct)
    codes = {word: int(word) if whole else place for place, word in enumerate(distinct, 1)}
    values = text.map(codes).to_numpy(float)
    is_ours = header.lower() in OUR_HEADERS
    if not is_ours or not set(codes.values()) <= set(range(1, MAX_CLASSES + 1)):
        return values, as_named({code: word for word, code in codes.items()}), False
    names = dict.fromkeys(codes.values(), "")
    if "wq_name" in source.frame:
        names |= source.text("wq_name").astype(object).groupby(values).first().dropna().to_dict()
    return values, lettered(names), True


def _one_spelling_each(text: pd.Series) -> pd.Series:
    """Good, GOOD and good. are one class, which goes by its commonest spelling."""
    words = text.value_counts().index
    usual = {plain(word).rstrip(".。"): word for word in reversed(words)}
    return text.map({word: usual[plain(word).rstrip(".。")] for word in words})
