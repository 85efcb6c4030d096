"""Which columns describe a basin, and which would give the answer away."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ....errors import InputError
from ....i18n import joined, listing, mark, tr
from ....learning.inputs import ModelInput
from ....tables.schema.headers import Meaning, is_identifier, meaning_of
from ....tables.schema.non_indicators import is_water_chemistry
from ....tables.schema.spelling import squeezed
from ....tables.schema.units import unit_named
from ....tables.schema.vocabulary import Kind
from ....tables.table import Table
from ...zonal.landcover import Legend, read_legend

if TYPE_CHECKING:
    from .stations import StationCases

UPSTREAM = "up_"
SHARE = re.compile(r"(up_)?lc_m?\d+")
LAND_COVER = re.compile(r"(up_)?(lc_m?\d+|shannon)|cov_(up)?lc")
MAX_FEATURES = 200
_NO_DATA = (-999, -9999, -32768, -99999)

IDENTIFIER = mark("an identifier, a date or a coordinate")
INDICATOR = mark("a water-quality measurement")
RESULT = mark("a class, or another result about water quality")
BOOKKEEPING = mark("describes the data or the outline, not the land")
NOT_LOCAL = mark("the published method uses local features only")
CUT_OFF = mark("the DEM's edge cuts off the land upstream of many stations")
SPARSE = mark("missing at most stations")
CONSTANT = mark("the same at every station")

# Matched whole, in lower case, without the `_in` that a clash adds.
_NEVER = {
    IDENTIFIER: r"next_?down|fid_?\d*|[gu]id|(hybas|pfaf|huc)\w*|comid|(from|to)_?node"
    r"|(ds|us)?linkno\d?|(cent(roid|er|re)?|point|coord|utm|inside)_?(x|y|lon|lat)|中心[经纬]度"
    r"|(x|y|lon|lat)(_?(c|cent\w*|coord\w*|m|km|utm|dd|deg|min|max))?",
    RESULT: r"wq_\w+|pp_\w+|grade(_\w+)?|confidence|applicable|observed|predicted|fold|tli|n_used"
    r"|partial|pollutants|g_\w+|sf_class|trophic|compliant|exceeded|correct|measured|pred_class",
}
# Unless the user chooses them. A delineated basin's own size depends on where stations cut it.
_UNLESS_CHOSEN = {
    IDENTIFIER: r"value|gridcode|dn|cat|subbasin|left|right|top|bottom|unnamed.*",
    BOOKKEEPING: r"cov_.+|truncated|cut_off|doubtful|snap_m|n_samples|in_service|.+_flag|area_km2"
    r"|shape_\w+|perimeter|count",
}
_LABELS = {
    "elev": mark("Elevation"),
    "slope": mark("Slope (°)"),
    "shannon": mark("Shannon diversity"),
    "up_km2": mark("Upstream area (km²)"),
    "strahler": mark("Strahler order"),
}


def choose_features(
    basins: Table,
    cases: "StationCases",
    fields: Sequence[str] | None,
    target_columns: Collection[str],
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The features of each case, and why each other numeric column is none.

    `target_columns` hold what is to be learnt, or made it.
    """
    frame = basins.frame
    if fields:
        offered = list(dict.fromkeys(map(basins.header, fields)))
    else:
        offered = [
            name
            for name in basins.columns.meanings
            if name in frame and (is_numeric_dtype(frame[name]) or basins.columns.is_numeric(name))
        ]
    targets = {squeezed(name) for name in target_columns}
    reasons = {
        name: _reason_to_exclude(basins, name, cases, targets, bool(fields)) for name in offered
    }
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if fields and left_out:
        basins.warn(
            tr(
                "These chosen fields were not used as features: {fields}. If one does describe "
                "the land, give it a plainer name, such as soil_ph for pH.",
                fields=with_reasons(left_out),
            )
        )
    names = [name for name in offered if name not in left_out]
    require_features(basins, names, left_out)
    return pd.DataFrame(
        {name: feature_values(basins, name)[cases.rows] for name in names}
    ), left_out


def require_features(basins: Table, names: list[str], left_out: Mapping[str, str]) -> None:
    if not names:
        raise InputError(
            tr(
                "{name} has no feature to learn from. Describe the basins by terrain, land cover "
                "or other rasters first. Columns left out: {columns}.",
                name=basins.name,
                columns=with_reasons(left_out) or "–",
            )
        )
    if len(names) > MAX_FEATURES:
        raise InputError(
            tr("A model takes up to {count} features. Choose fewer.", count=MAX_FEATURES)
        )


def _reason_to_exclude(
    basins: Table, name: str, cases: "StationCases", targets: set[str], chosen: bool
) -> str | None:
    if reason := _matching(name, _NEVER) or (not chosen and _matching(name, _UNLESS_CHOSEN)):
        return reason
    if cases.cut_off and not is_local(name):
        return CUT_OFF
    values, stem = feature_values(basins, name), _stem(name).removeprefix(UPSTREAM)
    monitored = pd.Series(values[cases.rows])
    if not is_from_raster(basins, stem):  # which may well be of soil pH
        term = basins.columns.meanings.get(name, Meaning()).term or meaning_of(_stem(name)).term
        key, kind = (term.key, term.kind) if term else ("", None)
        if key in ("grade", "target") or is_estimate(basins, name):
            return RESULT
        is_water = (kind is Kind.WATER and key != "temp") or _has_water_unit(name)
        is_water |= not chosen and is_water_chemistry(stem)
        if is_water or squeezed(stem) in targets or (key and squeezed(key) in targets):
            return INDICATOR
        # A column “city” or “lake” holds either codes or the share of such land.
        is_code = (is_identifier(name) or kind is Kind.ROLE) and not np.any(values % 1 > 0)
        counts_rows = not chosen and np.all(np.diff(np.sort(values)) == 1)
        if key in ("lon", "lat", "x", "y") or is_code or counts_rows:
            return IDENTIFIER
        if not chosen and _repeats_a_coordinate(monitored, cases.places):
            return IDENTIFIER
    if monitored.notna().mean() < 0.5:
        return SPARSE
    return CONSTANT if monitored.nunique() < 2 else None


def is_estimate(basins: Table, name: str) -> bool:
    """Whether `basin_concentrations` wrote the column: it puts `_lo` beside each estimate."""
    stems = name, re.sub(r"_(lo|hi|p|chg|clo|chi|obs)(_in)*$", "", name)
    return any(f"{stem}_lo" in basins.frame for stem in stems)


def _has_water_unit(header: str) -> bool:
    """A header in mg/L or the like is a measurement of water, whatever the substance."""
    unit = unit_named(meaning_of(header).unit)
    return unit is not None and unit.symbol.endswith(("/L", "S/cm", "NTU"))


def _repeats_a_coordinate(values: pd.Series, places: np.ndarray | None) -> bool:
    if places is None or values.nunique() < 2:
        return False
    correlations = pd.DataFrame(np.column_stack([values, places])).corr().to_numpy()[0, 1:]
    return bool((abs(correlations) > 0.998).any())


def with_reasons(left_out: Mapping[str, str]) -> str:
    """The columns, grouped by the reason for leaving them out."""
    groups = pd.Series(list(left_out), dtype=object).groupby(list(left_out.values()), sort=False)
    return joined(
        tr("{name} ({why})", name=listing(names, 20), why=tr(why)) for why, names in groups
    )


def is_from_raster(basins: Table, name: str) -> bool:
    """Describe basins puts a coverage column beside each raster's mean."""
    return any(header.lower() == f"cov_{name.lower()}" for header in basins.frame)


def is_land_cover(name: str) -> bool:
    return LAND_COVER.fullmatch(_stem(str(name))) is not None


def is_local(name: str) -> bool:
    return not name.lower().startswith(UPSTREAM) and name != "strahler"


def _stem(name: str) -> str:
    return re.sub(r"(_in)+$", "", name.lower())


def _matching(name: str, patterns: dict[str, str]) -> str | None:
    return next((why for why, text in patterns.items() if re.fullmatch(text, _stem(name))), None)


def feature_values(table: Table, header: str) -> np.ndarray:
    """A column as it stands: the limits that suit water samples do not suit a basin's features."""
    if not is_numeric_dtype(table.frame[header]):
        return table.variable(header).values
    values = table.frame[header].to_numpy(float, na_value=np.nan)
    return np.where((abs(values) < 1e30) & ~np.isin(values, _NO_DATA), values, np.nan)


def feature_labels(
    names: Iterable[str], legend: Legend | None, given: Mapping[str, str] | None
) -> dict[str, str]:
    """Readable names: those given, or else those of the fields that Describe basins makes."""
    covers = {} if legend is None else read_legend(legend)
    return {name: (given or {}).get(name) or _label_of(name, covers) for name in names}


def _label_of(name: str, covers: Mapping[int, str]) -> str:
    local = name.removeprefix(UPSTREAM)
    if name in _LABELS:
        return tr(_LABELS[name])
    if local != name:
        return tr("{name}, upstream", name=_label_of(local, covers))
    if SHARE.fullmatch(name):
        code = int(name.removeprefix("lc_").replace("m", "-"))
        return tr("{name} (%)", name=covers.get(code) or tr("Land cover {code}", code=code))
    return name


def model_input(basins: Table, name: str) -> ModelInput:
    """A feature as it is in all the basins, monitored or not, to check its unit elsewhere."""
    return ModelInput.of(name, feature_values(basins, name), _unit(name))


def compressible(values: pd.DataFrame) -> np.ndarray:
    """Which features may count by their logarithms: all but shares, which mix in proportion.

    In logarithms, the loss of a basin's last few fields would outweigh the town built on them.
    """
    shares = _parts_of_a_whole(values, 100) | _parts_of_a_whole(values, 1)
    return np.array([_unit(name) != "%" and name not in shares for name in values])


def _parts_of_a_whole(values: pd.DataFrame, whole: float) -> set[str]:
    """Columns that together never pass the whole and often nearly fill it, whatever their names.

    There may be several such sets, as of land cover and of rock.
    """
    limit, peaks = 1.01 * whole, values.max()  # shares are rounded
    fitting = peaks[(values.min() >= 0) & peaks.between(0.2 * whole, limit)]
    names, found = list(fitting.sort_values(ascending=False, kind="stable").index), set[str]()
    columns = {name: values[name].fillna(0).to_numpy(float) for name in names}
    for first in names:
        members, total = {first}, columns[first]
        for name in names:
            if name not in members and (total + columns[name]).max() <= limit:
                members, total = members | {name}, total + columns[name]
        if len(members) > 1 and np.quantile(total, 0.8) >= 0.9 * whole:
            found |= members
    return found


def _unit(name: str) -> str:
    is_share = SHARE.fullmatch(name) or re.search("percent|pct|占比", name.lower())
    return "%" if is_share else meaning_of(name).unit
