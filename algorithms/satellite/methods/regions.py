"""What the bands miss in each region: the same colour means other water in another lake.

Places are rows of Earth-centred kilometres, as from `global_places`, and NaN where unknown.
"""

from dataclasses import dataclass, field, replace

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...learning.modelfile import ModelFile
from ...rasters.grid import Grid
from ...vectors.places import global_places

REACH = 100  # km, over which a region's bias falls to 1/e
RADIUS = 20  # km; closer samples share a centre, so that no station marks the map with itself
# With fewer regions, a bias would be little more than one station's usual value.
MIN_REGIONS, MAX_REGIONS = 5, 300
SHARED = 0.5  # the share of its error that a row has in common with its date's others in a region
LATTICE = 1000  # metres between the cells of a scene at which the bias is worked out


@dataclass(frozen=True)
class RegionalBias:
    """A smooth surface that is added to a network's scores, and is zero far from the samples."""

    centres: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    heights: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.centres)

    @classmethod
    def around(cls, places: np.ndarray | None) -> "RegionalBias":
        """A level surface with a centre near every place, or with none if they are all close."""
        known = np.empty((0, 3)) if places is None else places[np.isfinite(places).all(1)]
        known = np.unique(pd.DataFrame(known).drop_duplicates(), axis=0)  # fewer to sort
        centres: list[np.ndarray] = []
        gaps = np.full(len(known), np.inf)
        while gaps.max(initial=0) > RADIUS and len(centres) < MAX_REGIONS:
            centres.append(known[gaps.argmax()])
            gaps = np.minimum(gaps, np.linalg.norm(known - centres[-1], axis=1))
        if len(centres) < MIN_REGIONS:
            return cls()
        return cls(np.array(centres), np.zeros(len(centres)))

    @classmethod
    def from_file(cls, file: ModelFile) -> "RegionalBias":
        if "region_centres" not in file.arrays and "region_heights" not in file.arrays:
            return cls()
        centres = file.array("region_centres", None, 3)
        return cls(centres, file.array("region_heights", len(centres)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"region_centres": self.centres, "region_heights": self.heights} if self else {}

    def features(self, places: np.ndarray) -> np.ndarray:
        """Columns on which ridge regression is kriging with an exponential covariance."""
        return np.asarray(np.linalg.solve(self._root(), self._nearness(places).T).T)

    def with_weights(self, weights: np.ndarray) -> "RegionalBias":
        """The surface that these weights of the `features` give."""
        return replace(self, heights=np.linalg.solve(self._root().T, weights))

    def fitted(
        self, places: np.ndarray, residuals: np.ndarray, weights: np.ndarray, dates: np.ndarray
    ) -> "RegionalBias":
        """Through what a network leaves unexplained. The `weights` average 1."""
        sites, at = np.unique(np.nan_to_num(places), axis=0, return_inverse=True)
        at = at.ravel()
        regions = self.nearest(sites)[at]
        alike = pd.Series(at).groupby([dates, regions]).transform("size").to_numpy()
        weights = weights / (1 + SHARED * (alike - 1))
        features = self.features(sites)
        gram = features.T @ (features * np.bincount(at, weights)[:, None]) + np.eye(len(self))
        moments = features.T @ np.bincount(at, weights * residuals)
        return self.with_weights(np.linalg.solve(gram, moments))

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """The number of each place's region."""
        return np.asarray(self._nearness(places).argmax(1))

    def at(self, places: np.ndarray | None) -> np.ndarray | float:
        return self._nearness(places) @ self.heights if self and places is not None else 0.0

    def over(self, grid: Grid, window: Window) -> np.ndarray:
        """For each cell of a window, between the nodes of a lattice that all windows share."""
        step = max(1, round(LATTICE / grid.part(Window(0, 0, 1, 1)).cell_areas()[0] ** 0.5))
        rows, columns = (np.arange(*span) / step for span in window.toranges())
        down, across = (np.arange(int(each[0]), int(each[-1]) + 2) for each in (rows, columns))
        nodes = _places(grid, step * across + 0.5, step * down + 0.5)
        lattice = np.reshape(self.at(nodes), (len(down), -1))
        lines = np.array([np.interp(columns, across, line) for line in lattice], np.float32)
        above = rows.astype(int) - down[0]
        cells = np.diff(lines, axis=0)[above]
        cells *= (rows % 1).astype(np.float32)[:, None]
        cells += lines[above]
        return np.asarray(cells)

    def distance_from(self, grid: Grid, window: Window) -> float:
        """Roughly how many kilometres lie between a window and the nearest region."""
        down, across = (np.linspace(start, stop, 9) for start, stop in window.toranges())
        return float(
            np.linalg.norm(_places(grid, across, down)[:, None] - self.centres, axis=2).min()
        )

    def _nearness(self, places: np.ndarray) -> np.ndarray:
        squares = sum((places[:, [k]] - self.centres[:, k]) ** 2 for k in range(3))
        return np.asarray(np.nan_to_num(np.exp(-np.sqrt(squares) / REACH)))

    def _root(self) -> np.ndarray:
        return np.linalg.cholesky(self._nearness(self.centres))


def _places(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of every crossing of these columns and rows, row by row."""
    nodes = grid.on_map(*(each.ravel() for each in np.meshgrid(columns, rows)))
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*nodes.T), crs=grid.crs)
    return np.asarray(global_places(points))
