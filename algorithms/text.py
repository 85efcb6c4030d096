"""Bytes to text."""

import re

import charset_normalizer

from .errors import InputError
from .i18n import tr

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_UNIT = re.compile(r"[\s(,;][µμ][gS]/|[\s(,;]°[CF]\b")


def encoding_of(content: bytes, name: str) -> str:
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    if not matches:
        raise InputError(tr("{name} is not text in UTF-8, UTF-16, GBK or Windows-1252.", name=name))

    def doubt(encoding: str) -> tuple[bool, bool]:
        # Where µg/L or °C is all that lies beyond ASCII, the library's ranking is a toss-up.
        return encoding != "utf_8", not _UNIT.search(content[:10_000].decode(encoding, "ignore"))

    return min((match.encoding for match in matches), key=doubt)
