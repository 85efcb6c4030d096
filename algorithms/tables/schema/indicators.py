"""What grading by GB 3838 needs of a table: its indicators, and which rows are lakes."""

import re
from collections.abc import Container

import numpy as np

from ...errors import InputError
from ...i18n import listing, tr
from ...standards.limits import COUNTED, INDICATORS
from ..table import Table
from ..values.variables import all_graded
from ..water_body import WaterBodies, lake_rows
from .non_indicators import is_non_indicator
from .spelling import plain

_NOT_SURFACE_WATER = re.compile(r"effluent|sewage|waste|ground|\bsea\b|[废污海]水|地下水")
# What nearly every programme measures. Either of a pair will do.
_USUAL = (("ph",), ("do",), ("codmn", "cod"), ("nh3n",), ("tp",))


def can_grade(table: Table) -> bool:
    """Whether the table has a column for any indicator that sets the class."""
    return any(map(table.has, COUNTED))


def indicator_values(table: Table, keys: tuple[str, ...] = COUNTED) -> dict[str, np.ndarray]:
    """The values to compare with limits, for those of `keys` of which the table has any."""
    columns = all_graded([table.variable(key) for key in keys if table.has(key)])
    values = {key: column for key, column in columns.items() if not np.isnan(column).all()}
    _check_unrecognised(table)
    _check_media(table)
    if not values.keys() & set(COUNTED):
        raise InputError(
            tr(
                "{table} has no values of any indicator that sets the class: {indicators}. "
                "Check the headers of its columns.",
                table=table.name,
                indicators=listing(INDICATORS[key].name for key in COUNTED),
            )
        )
    return values


def lacking_indicators(keys: Container[str]) -> list[str]:
    """The names of the usual indicators that are not among these."""
    return [INDICATORS[own[0]].name for own in _USUAL if not any(key in keys for key in own)]


def unrecognised_columns(table: Table) -> list[str]:
    """The numeric columns that could be indicators under a header that we do not know."""
    columns = table.columns
    return [
        name
        for name in table.measured()
        if name in columns.meanings
        and not (columns.key(name) or name in columns.sheet.attributes or is_non_indicator(name))
    ]


def _check_unrecognised(table: Table) -> None:
    """A class from some of the indicators is too good, so none may be left out in silence."""
    if not (unknown := unrecognised_columns(table)):
        return
    if lacking := lacking_indicators(table.keys()):
        raise InputError(
            tr(
                "{table} has no column for {indicators}, and these numeric columns were not "
                "recognised: {columns}. Say what they hold in Column meanings (COLUMNS), such as "
                "Oxy=DO. If none is an indicator, put * in Columns to ignore (IGNORE).",
                table=table.name,
                indicators=listing(lacking),
                columns=listing(unknown, 30),
            )
        )
    table.warn(
        tr(
            "These numeric columns were not recognised, and do not count towards the class: "
            "{columns}. If one is an indicator, say so in Column meanings (COLUMNS).",
            columns=listing(unknown, 30),
        )
    )


def _check_media(table: Table) -> None:
    for header in table.columns.holding("medium"):
        media = table.columns.text(header).cat.categories
        if others := [medium for medium in media if _NOT_SURFACE_WATER.search(plain(medium))]:
            message = tr(
                "GB 3838 is for rivers and lakes, but some rows are of {media}.",
                media=listing(others),
            )
            table.warn(message)


def lakes_for(table: Table, water: WaterBodies, values: dict[str, np.ndarray]) -> np.ndarray:
    """Which rows take the limits for lakes. That must be known wherever there is phosphorus."""
    return lake_rows(table, water, "tp" in values and ~np.isnan(values["tp"]))
