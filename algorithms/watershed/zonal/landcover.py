"""The area of each land-cover class in each zone, and the names of the classes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...compiled import kernel
from ...errors import InputError
from ...i18n import mark, tr
from ...rasters.reading import Raster
from ...vectors.reading import Layer
from .spans import Spans
from .tally import Tally

Legend: TypeAlias = Layer | Mapping[int, str]

MAX_CLASSES = 256
SAMPLE_SIZE, FEW_CODES = 200, 12
SLOTS = 1024  # of the table in which codes are looked up; a power of two
# Words in the headers of a legend's two columns, the likeliest first.
CODE_WORDS = ("code", "value", "代码", "编码", "值", "编号", "id")
NAME_WORDS = ("name", "名称", "label", "class", "类型", "地类")
NOT_CLASSES = mark(
    "{name} does not hold land-cover codes: it has fractions, or more than {limit} different "
    "values. Give it among the other rasters, or, if it was resampled, resample it again by "
    "nearest neighbour."
)


class ClassAreas(Tally):
    """`areas` has, for each code that occurs in a zone, its square metres in every zone."""

    def __init__(self, raster: Raster, spans: Spans) -> None:
        super().__init__(raster, spans)
        self.areas: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(spans.zone_areas.size))

    def count(self, window: Window, part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        spans, values = self.spans, self.raster.read(window, 1, self.raster.exact_type(1))
        local, zones = pd.factorize(spans.zone[part])
        codes, areas = np.empty(MAX_CLASSES + 1), np.zeros((MAX_CLASSES, zones.size))
        runs = spans.runs[part], local, spans.weight[part]
        count = _tally(values, window.row_off, window.col_off, *runs, codes, areas)
        return codes[:count], zones, areas[:count]

    def add(self, counted: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
        codes, zones, areas = counted
        for code, area in zip(codes, areas, strict=False):
            self.areas[round(code)][zones] += area
        too_many = max(len(self.areas), codes.size) > MAX_CLASSES
        if too_many or (np.abs(codes - codes.round()) > 1e-4).any():
            raise InputError(tr(NOT_CLASSES, name=self.raster.name, limit=MAX_CLASSES))


def looks_like_classes(raster: Raster, band: int, spans: Spans) -> bool:
    """Whether a sample of the zones holds a few small whole numbers, but more than a mask's two."""
    row, column, _ = spans.runs[len(spans.runs) // 2].tolist()
    patch = Window(
        column - SAMPLE_SIZE // 2, row - SAMPLE_SIZE // 2, SAMPLE_SIZE, SAMPLE_SIZE
    ).crop(*raster.grid.shape)
    values = raster.read(patch, band)
    values = values[np.isfinite(values)]
    if values.size < 10 * FEW_CODES or values.max() >= MAX_CLASSES:
        return False
    return bool((values == values.round()).all()) and 2 < len(np.unique(values)) <= FEW_CODES


def read_legend(legend: Legend) -> dict[int, str]:
    """Names by code, from a table with a column of whole numbers and a column of text."""
    if isinstance(legend, Mapping):
        return dict(legend)
    from ...tables.reading import read_table

    table = read_table(legend)
    columns = {name: table.text(name).astype(object) for name in table.frame if name != "geometry"}
    numbers = {name: pd.to_numeric(cells, errors="coerce") for name, cells in columns.items()}
    text_columns = [name for name in columns if numbers[name].count() * 2 < columns[name].count()]
    code_columns = [
        name
        for name, found in numbers.items()
        if name not in text_columns and found.count() and (found.dropna() % 1 == 0).all()
        if found.dropna().is_unique
    ]
    if not (code_columns and text_columns):
        raise InputError(
            tr(
                "{name} needs a column of land-cover codes, each listed once, and a column of "
                "their names.",
                name=table.name,
            )
        )
    codes, names = _best_header(code_columns, CODE_WORDS), _best_header(text_columns, NAME_WORDS)
    pairs = zip(numbers[codes], columns[names], strict=True)
    first = {int(codes): names} if codes.isdecimal() else {}  # a legend may have no headers
    return first | {int(code): name for code, name in pairs if pd.notna(code) and pd.notna(name)}


def _best_header(headers: list[str], words: tuple[str, ...]) -> str:
    return next((name for word in words for name in headers if word in name.lower()), headers[0])


@kernel
def _tally(
    values: np.ndarray,
    top: int,
    left: int,
    runs: np.ndarray,
    zones: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    areas: np.ndarray,
) -> int:
    """Add each cell to `areas` by code and zone, listing `codes` as they are met; count those."""
    count, slots = 0, np.empty(MAX_CLASSES + 1, np.uint64)  # where each code is in the table
    table, cells = np.full(SLOTS, np.nan, values.dtype), np.zeros(SLOTS, np.int64)
    for i in range(zones.size):
        run = values[runs[i, 0] - top, runs[i, 1] - left : runs[i, 2] - left]
        for k in range(run.size):
            value = run[k]
            if np.isnan(value):
                continue
            slot = np.uint64(np.int64(value) & (SLOTS - 1))
            while table[slot] != value:
                if not np.isnan(table[slot]):
                    slot = np.uint64(np.int64(slot + 1) & (SLOTS - 1))
                    continue
                table[slot], codes[count], slots[count] = value, value, slot
                count += 1
                if count > MAX_CLASSES:
                    return count
            cells[slot] += 1
        for found in range(count):
            areas[found, zones[i]] += cells[slots[found]] * weights[i]
            cells[slots[found]] = 0
    return count
