"""Grouping stream links into basins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...compiled import kernel
from .links import Links

# Land that drains off the DEM and is under this share of the threshold joins the basin beside it.
FRAGMENT_SHARE = 0.1


@dataclass(frozen=True)
class Partition:
    """A division into basins. The arrays have an entry for each link."""

    threshold: float  # the square metres at which a stream begins, and the minimum area of a basin
    owner: np.ndarray  # the link that ends its basin, or 0 if it is left out
    order: np.ndarray  # Strahler's, or 0 where there is no stream

    @cached_property
    def ends(self) -> np.ndarray:
        return np.flatnonzero(self.owner == np.arange(self.owner.size))[1:]

    @property
    def basin_ids(self) -> np.ndarray:
        """Each link's `basin_id`, or 0. A basin's id is lower than that of the basin below it."""
        return np.searchsorted(np.append(0, self.ends), self.owner).astype(np.int32)


def partition(links: Links, threshold: float, only_upstream: bool) -> Partition:
    """Cut at outlets, confluences and shores. Basins under `threshold` merge where they can."""
    owner, order, highest, mouth = np.zeros((4, links.area.size), np.int32)
    gauged, own_area = links.at_outlet.copy(), links.area.copy()
    _order_streams(links.below, links.area, links.at_outlet, threshold, order, highest)
    streams_in = np.bincount(links.below[order > 0], minlength=order.size)
    may_end = links.on_shore | ((streams_in[links.below] > 1) & ~links.in_lake)
    _cut(
        links.below, links.area, links.at_outlet, may_end, threshold, own_area, owner, mouth, gauged
    )
    if only_upstream:
        return Partition(threshold, owner * gauged, order)
    has_stream = order[mouth] > 0
    _merge_edge_slopes(links.edge_pairs.copy(), has_stream, gauged, threshold, own_area, owner)
    return Partition(threshold, owner, order)


def partition_into(links: Links, count: int, smallest: float, only_upstream: bool) -> Partition:
    """The partition nearest to `count` basins, by bisection of the threshold."""
    low, high = smallest, max(smallest, float(links.area[-1]))
    best = partition(links, low, only_upstream)
    while best.ends.size != count and high > low * 1.0001:
        tried = partition(links, (low * high) ** 0.5, only_upstream)
        low, high = (tried.threshold, high) if tried.ends.size > count else (low, tried.threshold)
        best = min(best, tried, key=lambda found: abs(found.ends.size - count))
    return best


@kernel
def _order_streams(
    below: np.ndarray,
    area: np.ndarray,
    at_outlet: np.ndarray,
    threshold: float,
    order: np.ndarray,
    highest: np.ndarray,
) -> None:
    """Strahler's order. A stream also runs from every outlet, however little drains to it."""
    for link in range(1, area.size):
        if order[link] == 0 and (area[link] >= threshold or at_outlet[link]):
            order[link] = 1
        down = below[link]
        if order[link] and down:
            order[down] = max(order[down], order[link] + (order[link] == highest[down]))
            highest[down] = max(highest[down], order[link])


@kernel
def _cut(
    below: np.ndarray,
    area: np.ndarray,
    at_outlet: np.ndarray,
    may_end: np.ndarray,
    threshold: float,
    own_area: np.ndarray,
    owner: np.ndarray,
    mouth: np.ndarray,
    gauged: np.ndarray,
) -> None:
    """Find each link's `owner`, its `mouth` at the DEM's edge, and whether it drains to an outlet.

    `own_area` starts as `area`, and ends as the area of the basin that a link ends.
    """
    for link in range(1, area.size):
        down = below[link]
        if at_outlet[link] or down == 0 or (may_end[link] and own_area[link] >= threshold):
            owner[link] = link
            own_area[down] -= area[link]
        else:
            own_area[down] -= area[link] - own_area[link]
    for link in range(area.size - 1, 0, -1):
        down = below[link]
        mouth[link] = mouth[down] if down else link
        gauged[link] |= gauged[down]
        if owner[link] == 0:
            owner[link] = owner[down]
        elif down and not at_outlet[link] and own_area[owner[down]] < threshold:
            # A sliver that ends at an outlet cannot merge downstream, so it takes in its main stem.
            owner[link] = owner[down]
            own_area[owner[down]] += own_area[link]


@kernel
def _find(owner: np.ndarray, link: int) -> int:
    at = np.uint32(link)
    while owner[at] != at:
        owner[at] = owner[np.uint32(owner[at])]
        at = np.uint32(owner[at])
    return int(at)


@kernel
def _merge_edge_slopes(
    pairs: np.ndarray,
    has_stream: np.ndarray,
    gauged: np.ndarray,
    threshold: float,
    own_area: np.ndarray,
    owner: np.ndarray,
) -> None:
    """Group the slopes that drain off the DEM without a stream.

    First they grow to the size of other basins, then those left small join a neighbouring group.
    Last, fragments join any basin whose area no outlet measures.
    """

    def joins(small: int, large: int, stage: int) -> bool:
        if has_stream[large]:
            return stage == 2 and own_area[small] < FRAGMENT_SHARE * threshold and not gauged[large]
        if stage == 0:
            return bool(own_area[small] + own_area[large] < 3 * threshold)
        return bool(own_area[small] < threshold)

    count = len(pairs)
    for stage in range(3):
        kept = 0  # the pairs that are still apart move to the front
        for pair in range(count):
            first, second = _find(owner, pairs[pair, 0]), _find(owner, pairs[pair, 1])
            if first == second:
                continue
            for small, large in ((first, second), (second, first)):
                if not has_stream[small] and joins(small, large, stage):
                    owner[small] = large
                    own_area[large] += own_area[small]
                    break
            else:
                pairs[kept, 0], pairs[kept, 1] = first, second
                kept += 1
        count = kept
    for link in range(owner.size):
        owner[link] = _find(owner, np.int32(link))
