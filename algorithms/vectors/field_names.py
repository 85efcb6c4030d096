"""Making field names unique, fitting them into a shapefile, and recognising them afterwards."""

from collections.abc import Iterable
from itertools import count

SHAPEFILE_BYTES = 10  # in a field's name


def claim_name(wanted: str, taken: set[str], separator: str = "_") -> str:
    """The name, numbered if it is taken in any case. It joins `taken`, which is in lower case."""
    name, number = wanted, 1
    while name.lower() in taken:
        number += 1
        name = f"{wanted}{separator}{number}"
    taken.add(name.lower())
    return name


def fits_shapefile(name: str) -> bool:
    return len(name.encode()) <= SHAPEFILE_BYTES


def truncated(name: str, suffix: str = "") -> str:
    """The name and suffix in ten bytes. GDAL would cut in the middle of a Chinese character."""
    start = name.encode()[: SHAPEFILE_BYTES - len(suffix)].decode(errors="ignore")
    return (start + suffix).rstrip()  # GDAL drops a last space, and the name could then clash


def shapefile_names(names: Iterable[str]) -> dict[str, str]:
    """A new name for each that is too long. Those that would clash are numbered."""
    names = list(names)
    taken, short = {name.lower() for name in names}, {}
    for name in names:
        if not fits_shapefile(name):
            candidates = (truncated(name, str(number or "")) for number in count())
            short[name] = next(c for c in candidates if c.lower() not in taken)
            taken.add(short[name].lower())
    return short


def is_truncation(short: str, name: str) -> bool:
    """Whether `shapefile_names` could have made `short` from `name`."""
    digits = len(short) - len(short.rstrip("0123456789"))
    suffixes = (short[len(short) - size :] for size in range(digits + 1))
    return not fits_shapefile(name) and any(
        truncated(name, suffix).lower() == short.lower() for suffix in suffixes
    )
