"""Bytes to text."""

import re

import chardet

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_EXAMINED = 2**18  # bytes; chardet takes a tenth of a second for each megabyte


def encoding_of(content: bytes) -> str:
    """The Python codec that fits the content, judged from where it first leaves ASCII."""
    first = None if content.isascii() else re.search(rb"[\x80-\xff]", content)
    start = max(first.start() - 1000, 0) // 2 * 2 if first else 0
    found = chardet.detect(
        content[start : start + (_EXAMINED if first else 2000)],  # ASCII may still be UTF-16
        max_bytes=_EXAMINED,
        include_encodings=ENCODINGS,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
