"""Summing continuous rasters over spans, a block at a time."""

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ...compiled import kernel
from ...rasters.reading import Raster
from ..topology import sum_upstream
from .spans import Spans
from .tally import Tally


@dataclass(frozen=True)
class Sums:
    """By zone, over the cells that have a value. All of them combine across zones."""

    area: np.ndarray  # square metres
    weighted: np.ndarray  # of value times area
    squares: np.ndarray  # of area times the squared difference from the zone's mean
    total: np.ndarray  # of value times the share of the cell
    low: np.ndarray
    high: np.ndarray

    def statistic(self, name: str) -> np.ndarray:
        """The mean, sum, min, max or std (of the population); NaN for a zone without values."""
        with np.errstate(invalid="ignore", divide="ignore"):
            found = {
                "mean": self.weighted / self.area,
                "sum": self.total,
                "min": self.low,
                "max": self.high,
                "std": np.sqrt(self.squares / self.area),
            }[name]
        return np.where(self.area > 0, found, np.nan)

    def upstream(self, below: np.ndarray, with_spread: bool) -> "Sums":
        """The sums of each zone with all above it. Without `with_spread`, only for the mean."""
        centre = self.weighted.sum() / max(self.area.sum(), 1e-300)  # keeps the squares precise
        offsets = np.nan_to_num(self.statistic("mean") - centre)
        columns = [self.area, self.weighted, self.total, self.squares + self.area * offsets**2]
        area, weighted, total, squares = sum_upstream(below, np.column_stack(columns)).T
        squares = squares - (weighted - area * centre) ** 2 / np.maximum(area, 1e-300)
        low, high = self.low, self.high
        if with_spread:
            low, high = sum_upstream(below, low, np.minimum), sum_upstream(below, high, np.maximum)
        return Sums(area, weighted, np.maximum(squares, 0), total, low, high)


class BandSums(Tally):
    """`with_spread` asks for the minimum, the maximum and the squares as well."""

    LAYERS = 1  # how many `read` gives

    def __init__(self, raster: Raster, spans: Spans, with_spread: bool, band: int = 1) -> None:
        super().__init__(raster, spans)
        self.band, self._with_spread = band, with_spread
        self._totals = self._nothing()

    @property
    def sums(self) -> list[Sums]:
        return [Sums(*layer.T) for layer in self._totals]

    def read(self, window: Window) -> list[np.ndarray]:
        return [self.raster.read(window, self.band, self.raster.exact_type(self.band))]

    def count(self, window: Window, part: slice) -> np.ndarray:
        found, corner, spans = self._nothing(), (window.row_off, window.col_off), self.spans
        runs = spans.runs[part], spans.zone[part], spans.share[part], spans.weight[part]
        for values, sums in zip(self.read(window), found, strict=True):
            _sum_runs(values, *corner, *runs, self._with_spread, sums)
        return found

    def add(self, counted: np.ndarray) -> None:
        _add_all(self._totals.reshape(-1, 6), counted.reshape(-1, 6))

    def _nothing(self) -> np.ndarray:
        sums = np.zeros((self.LAYERS, self.spans.zone_areas.size, 6))
        sums[..., 4], sums[..., 5] = np.inf, -np.inf
        return sums


class TerrainSums(BandSums):
    """Of elevation and of slope in degrees, from one reading."""

    LAYERS = 2

    def __init__(self, dem: Raster, spans: Spans, with_spread: bool) -> None:
        super().__init__(dem, spans, with_spread)
        self._across, self._along = (dem.height_unit() / np.array(dem.grid.cell_sizes())).astype(
            "f4"
        )

    def read(self, window: Window) -> list[np.ndarray]:
        z, rows = self.raster.read_around(window), window.toslices()[0]
        slope = np.empty((window.height, window.width), np.float32)
        _gradient(z, self._across[rows], self._along[rows], slope)
        np.arctan(slope, out=slope)
        slope *= np.float32(180 / np.pi)
        return [np.ascontiguousarray(z[1:-1, 1:-1]), slope]


@kernel(inline="always")
def _add(sums: np.ndarray, row: int, more: tuple[float, ...]) -> None:
    """Add to a row of the fields of `Sums`. Squares are pooled about the means, stably."""
    area, weighted, squares, total, low, high = more
    if area > 0:
        if sums[row, 0] > 0 and low <= high:  # else no spread was asked for
            gap = weighted / area - sums[row, 1] / sums[row, 0]
            squares += gap * gap * area * sums[row, 0] / (area + sums[row, 0])
        sums[row, 0] += area
        sums[row, 1] += weighted
        sums[row, 2] += squares
        sums[row, 3] += total
        sums[row, 4], sums[row, 5] = min(sums[row, 4], low), max(sums[row, 5], high)


@kernel
def _add_all(sums: np.ndarray, more: np.ndarray) -> None:
    for i in range(len(sums)):
        _add(sums, i, (more[i, 0], more[i, 1], more[i, 2], more[i, 3], more[i, 4], more[i, 5]))


@kernel(fastmath={"reassoc"})
def _sum_runs(
    values: np.ndarray,
    top: int,
    left: int,
    runs: np.ndarray,
    zones: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    with_spread: bool,
    sums: np.ndarray,
) -> None:
    for i in range(zones.size):
        # Unsigned indices need no check for counting from the end.
        row = np.uint64(runs[i, 0] - top)
        start, stop = np.uint64(runs[i, 1] - left), np.uint64(runs[i, 2] - left)
        count, total, squares, low, high = runs[i, 2] - runs[i, 1], 0.0, 0.0, np.inf, -np.inf
        for k in range(start, stop):
            total += values[row, k]
        if np.isnan(total):  # few runs have gaps, and looking for them takes twice as long
            total = 0.0
            for k in range(start, stop):
                count -= np.isnan(values[row, k])
                total += 0.0 if np.isnan(values[row, k]) else values[row, k]
        if with_spread:
            mean = total / count
            for value in values[row, start:stop]:
                if not np.isnan(value):
                    squares += (value - mean) ** 2
                    low, high = min(low, value), max(high, value)
        area = weights[i]
        more = count * area, total * area, squares * area, total * shares[i], low, high
        _add(sums, zones[i], more)


@kernel
def _rise(before: float, here: float, after: float) -> float:
    """The change over one cell, from whichever neighbours are known."""
    if np.isnan(before):
        return 0.0 if np.isnan(after) else after - here
    return here - before if np.isnan(after) else (after - before) / 2


@kernel
def _gradient(z: np.ndarray, across: np.ndarray, along: np.ndarray, out: np.ndarray) -> None:
    """Rise over run by Horn's formula, or from the four nearest cells where one is missing.

    `z` has a ring around `out`. `across` and `along` are one over each row's cell sizes.
    """
    for row in range(out.shape[0]):
        above, level, below, found = z[row], z[row + 1], z[row + 2], out[row]
        per_x, per_y = across[row] * np.float32(0.125), along[row] * np.float32(0.125)
        for i in range(found.size):
            falling, rising = below[i + 2] - above[i], above[i + 2] - below[i]
            east, south = level[i + 2] - level[i], below[i + 1] - above[i + 1]
            x = (falling + rising + east + east) * per_x
            y = (falling - rising + south + south) * per_y
            found[i] = np.sqrt(x * x + y * y)
        for i in range(found.size):
            here = level[i + 1]
            if np.isnan(here):
                found[i] = np.nan
            elif np.isnan(found[i]):
                dx = _rise(level[i], here, level[i + 2]) * across[row]
                dy = _rise(above[i + 1], here, below[i + 1]) * along[row]
                found[i] = np.sqrt(dx * dx + dy * dy)
