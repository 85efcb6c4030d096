"""Which field of a layer holds the names of its features."""

import re
from collections.abc import Collection, Sequence

from .headers import meaning_of
from .spelling import plain

_NAME = re.compile("^name$|^名称$|(排[污放]?口|企业|单位)名称")


def name_field(headers: Collection[str], kinds: Sequence[str] = ("station", "name")) -> str | None:
    """The first header of the first kind that the layer has.

    A kind is "station" or "name", in any of their spellings, or else a header in lower case.
    """
    return next((header for kind in kinds for header in headers if _kind(header) == kind), None)


def _kind(header: object) -> str:
    if meaning_of(str(header)).key == "station":
        return "station"
    text = plain(str(header))
    return "name" if _NAME.search(text) else text
