"""Bytes to text."""

import charset_normalizer

from .errors import InputError
from .i18n import tr

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def encoding_of(content: bytes, name: str) -> str:
    match = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(tr("{name} is not text in UTF-8, UTF-16, GBK or Windows-1252.", name=name))
    return match.encoding
