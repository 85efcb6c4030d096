"""The alias of a field in an attribute table, in the user's language."""

import re

from ...algorithms.fields import field_title
from ...algorithms.i18n import mark, tr
from ...algorithms.standards.limits import INDICATORS
from ...algorithms.tables.schema.vocabulary import TERMS

# Fields that are named after another field, or after one of the user's rasters.
_DERIVED = {
    r"(.+)_flag": mark("{name}: flag"),
    r"(.+)_unit": mark("{name}: unit"),
    r"(.+)_in": mark("{name} in the input"),
    r"cov_up(.+)": mark("Upstream coverage of {name} (%)"),
    r"cov_(.+)": mark("Coverage of {name} (%)"),
    r"up_(.+)": mark("{name}, upstream"),
}


def alias_of(name: str) -> str:
    """Empty for a name that is not ours, such as a column of the user's own table."""
    if field_title(name):
        return field_title(name)
    if name in TERMS:
        return tr(TERMS[name].name)
    key = name.removeprefix("g_").replace("coliform", "fecal_coliform")
    if name.startswith("g_") and key in INDICATORS:
        return tr("Class of {indicator}", indicator=INDICATORS[key].name)
    if re.fullmatch(r"lc_\d+", name):
        return tr("{name} (%)", name=tr("Land cover {code}", code=name[3:]))
    for pattern, title in _DERIVED.items():
        match = re.fullmatch(pattern, name)
        # Endings are common in users' own columns, so they count only after a name that we know.
        if match and (alias_of(match[1]) or not pattern.startswith("(")):
            return tr(title, name=alias_of(match[1]) or match[1])
    return ""
