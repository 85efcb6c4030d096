"""How the basins of a layer drain into each other."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..i18n import tr
from ..progress import Progress
from ..sources import LayerSource
from ..vectors.places import has_places, metric_crs
from ..vectors.reading import Layer, name_of, read_layer
from .topology import sum_upstream, upstream_first

# The fields for id, own area and upstream area, and the km2 by which their rounding may miss:
# ours, and those of HydroBASINS.
SCHEMES = (("basin_id", "area_km2", "up_km2", 0.0), ("hybas_id", "sub_area", "up_area", 0.5))


@dataclass(frozen=True)
class BasinNetwork:
    below: np.ndarray  # the row that each row drains to, or -1
    incomplete: np.ndarray  # whether basins upstream of it are missing from the layer


def read_network(basins: pd.DataFrame, source: Layer, progress: Progress) -> BasinNetwork | None:
    """None if the layer has no `next_down`, or one that makes no tree."""
    fields = {str(name).lower(): name for name in basins}
    if "next_down" not in fields:
        return None
    key, own, above, rounding = next((s for s in SCHEMES if s[0] in fields), SCHEMES[0])
    ids = pd.Index(_as_ids(basins[fields[key]])) if key in fields else None
    below = None
    if ids is not None and ids.is_unique and not ids.hasnans:
        below = ids.get_indexer(_as_ids(basins[fields["next_down"]]))
        below[below == np.arange(below.size)] = -1  # some tools point a mouth at itself
    if ids is None or below is None or len(upstream_first(below)) < below.size:
        progress.warn(
            tr(
                "{name} gets no upstream values: each basin needs its own basin_id, and next_down "
                "must not lead in a circle.",
                name=name_of(basins),
            )
        )
        return None

    missing_inflow = np.zeros(below.size, bool)
    if own in fields and above in fields:
        area, total = (
            pd.to_numeric(basins[fields[name]], errors="coerce").to_numpy(float, na_value=np.nan)
            for name in (own, above)
        )
        inflow = np.bincount(below + 1, total, below.size + 1)[1:]
        missing_inflow = total - area - inflow > rounding + 1e-6 * total + 1e-8
    elif isinstance(source, LayerSource) and source.ids is not None:
        whole = read_layer(replace(source, ids=None))
        left_out = whole[~_as_ids(whole[fields[key]]).isin(ids)]
        missing_inflow = ids.isin(_as_ids(left_out[fields["next_down"]]))
    incomplete = sum_upstream(below, missing_inflow) > 0
    if incomplete.any():
        progress.warn(
            tr(
                "{count:,} {count:basin gets|basins get} no upstream values, because basins above "
                "{count:it|them} are missing from {name}.",
                count=incomplete.sum(),
                name=name_of(basins),
            )
        )
    return BasinNetwork(below, incomplete)


def basin_areas(basins: pd.DataFrame) -> np.ndarray:
    """Each basin's `area_km2`, or else that of its polygon; NaN where it has neither."""
    areas = pd.to_numeric(basins.reindex(columns=["area_km2"])["area_km2"], errors="coerce")
    areas = areas.to_numpy(float, na_value=np.nan)
    if not (areas > 0).all() and has_places(basins):
        areas = np.where(areas > 0, areas, basins.geometry.to_crs(metric_crs(basins)).area / 1e6)
    return np.where(areas > 0, areas, np.nan)


def _as_ids(values: pd.Series) -> pd.Series:
    """As text, in which 7, 7.0 and "7" are the same."""
    return values.astype("string").str.strip().str.removesuffix(".0").astype(object)
