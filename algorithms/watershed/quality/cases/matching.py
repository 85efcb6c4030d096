"""Finding a model's features among the columns of other basins."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....errors import InputError
from ....i18n import listing, tr
from ....learning.inputs import ModelInput, check_values, find_column, refuse_missing
from ....tables.table import Table
from ....vectors.field_names import fits_shapefile, is_truncation, truncated
from ...zonal.statistics import LOW_COVERAGE
from .features import LAND_COVER, SHARE, UPSTREAM, feature_values, is_local


def match_features(basins: Table, inputs: Sequence[ModelInput]) -> pd.DataFrame:
    """A column for each input. Raises if one is missing or in another unit."""
    names, columns = [each.name for each in inputs], {}
    for wanted in inputs:
        header = _header(basins, wanted, names)
        if header is None:
            columns[wanted.name] = _absent_cover(basins, wanted.name)
            continue
        if header.lower() != wanted.name.lower():
            basins.warn(tr("{column} was taken for {feature}.", column=header, feature=wanted.name))
        columns[wanted.name] = values = feature_values(basins, header)
        if wanted.unit != "%" and wanted.name != "up_km2":  # these rightly vary a thousandfold
            check_values(values, wanted, header, basins)
    refuse_missing(basins, [name for name in names if columns[name] is None])
    features = pd.DataFrame(columns)
    percentages = [each.name for each in inputs if each.unit == "%" and each.high > 10]
    _refuse_fractions(features[percentages], basins.name)
    return features


def check_gaps(
    basins: Table, values: pd.DataFrame, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which basins have enough of the features for an answer, and which have them all in full."""
    gaps = values.isna().to_numpy()
    known = (gaps @ weights <= weights.sum() / 2) & ~gaps.all(1)
    if gaps.any():
        basins.warn(
            tr(
                "{count:,} {count:basin lacks|basins lack} values of {features} and "
                "{count:is|are} marked as not applicable. Of those, {unknown:,} "
                "{unknown:lacks|lack} too much to have a result.",
                count=gaps.any(1).sum(),
                features=listing(values.columns[gaps.any(0)]),
                unknown=(~known).sum(),
            )
        )
    poor = _poorly_covered(basins, list(values)) & ~gaps.any(1)
    if poor.any():
        basins.warn(
            tr(
                "{count:,} {count:basin is|basins are} marked as not applicable, because a raster "
                "covers less than half of {count:it|them} or of the land upstream.",
                count=poor.sum(),
            )
        )
    cut_off = basins.true_rows("cut_off") & (not all(map(is_local, values)))
    if cut_off.any():
        basins.warn(
            tr(
                "{count:,} {count:basin is|basins are} marked as not applicable, because the "
                "DEM's edge cuts off {count:its catchment|their catchments}, and the model uses "
                "the land upstream.",
                count=cut_off.sum(),
            )
        )
    return known, ~gaps.any(1) & ~poor & ~cut_off


def _poorly_covered(basins: Table, names: Sequence[str]) -> np.ndarray:
    """The basins of which a feature's raster covers too little, by their `cov_` fields."""
    poor = np.zeros(len(basins), bool)
    for name in names:
        raster = "lc" if LAND_COVER.fullmatch(name) else name.removeprefix(UPSTREAM)
        raster = "elev" if raster == "slope" else raster
        coverage = f"cov_{raster}" if is_local(name) else f"cov_up{raster}"
        for header in {coverage, truncated(coverage)} & set(basins.frame):
            poor |= feature_values(basins, header) < LOW_COVERAGE
    return poor


def _header(basins: Table, wanted: ModelInput, names: list[str]) -> str | None:
    """The column of that name, or the one whose name a shapefile cut, if that leaves no doubt."""
    if wanted.name in basins.frame:
        return wanted.name
    if found := find_column(basins, wanted):
        header = basins.header(found)
        if header not in names and is_local(header) == is_local(wanted.name):
            return header
    headers = list(basins.columns.cells)
    alike = []
    if all(map(fits_shapefile, headers)):
        alike = [h for h in headers if sum(is_truncation(h, name) for name in names) == 1]
        alike = [h for h in alike if is_truncation(h, wanted.name)]
    elif all(map(fits_shapefile, names)):
        alike = [h for h in headers if is_truncation(wanted.name, h)]
    return alike[0] if len(alike) == 1 else None


def _absent_cover(basins: Table, name: str) -> np.ndarray | None:
    """Zeros for a land-cover class that this region lacks: the other shares then add up to 100."""
    if not SHARE.fullmatch(name):
        return None
    others = [h for h in basins.frame if SHARE.fullmatch(h) and is_local(h) == is_local(name)]
    total = sum((feature_values(basins, header) for header in others), np.zeros(len(basins)))
    return None if (abs(total - 100) > 0.1).any() else total * 0


def _refuse_fractions(shares: pd.DataFrame, name: str) -> None:
    if shares.shape[1] > 1 and shares.max(axis=None) <= 1 and shares.sum(axis=1).median() > 0.3:
        raise InputError(
            tr(
                "The model learnt {features} in percent, and {name} gives them from 0 to 1. "
                "Multiply them by 100.",
                features=listing(shares),
                name=name,
            )
        )
